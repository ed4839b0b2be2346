"""Getting every row of a query. The server's own count is the proof that none is missing."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from everask.engines.graph import rdf
from everask.engines.graph.endpoint.client import Row
from everask.engines.graph.sparql import constant
from everask.errors import Incomplete
from everask.query.algebra import Entity

Select = Callable[[str], list[Row]]
_PAGE = 100_000


class Miscount(Incomplete):
    """The pages of a query do not add up."""


class Part(NamedTuple):
    """A pattern over ?s, ?p and ?o, of whose solutions at most `limit` are wanted."""

    pattern: str
    limit: int
    columns: str = "?s ?o"
    grouping: str = ""

    def query(self, tag: str = "") -> str:
        return f"SELECT DISTINCT {self.columns} {tag} WHERE {{ {self.pattern} }} {self.grouping}"


def number(term: str) -> int:
    return int(rdf.decode_literal(term).text)


def spelling(term: str) -> str | None:
    """How to write a stored term in a query, if it can be. To Virtuoso, a typed string is another term."""
    if term[0] != '"':
        return constant(Entity(term[1:-1])) if term[0] == "<" else None
    literal = rdf.decode_literal(term)
    text = constant(literal)
    return text if literal.datatype or literal.language else f"{text} {text}^^<{rdf.XSD}string>"


def _with_text(query: str) -> str:
    return f"SELECT * WHERE {{ {{ {query} }} BIND(STR(?o) AS ?o_text) }}"


def counted(select: Select, query: str) -> int:
    rows = select(f"SELECT (COUNT(*) AS ?n) WHERE {{ {{ {query} }} }}")
    if len(rows) != 1 or "n" not in rows[0]:
        raise Incomplete("the server did not count its rows")
    return number(rows[0]["n"])


def paged(select: Select, query: str, total: int) -> Iterator[Row]:
    """`query` has distinct rows. Pages are unsorted, since Virtuoso refuses to sort past row 10,000."""
    seen = array("q")
    while len(seen) < total:
        rows = select(_with_text(f"{query} LIMIT {min(_PAGE, total - len(seen))} OFFSET {len(seen)}"))
        if not rows:
            break
        seen.extend(hash(tuple(sorted(row.items()))) for row in rows)
        yield from rows
    if len(np.unique(seen)) != total:
        raise Miscount(
            f"the server counted {total:,} rows and gave {len(np.unique(seen)):,}; its data may be changing"
        )


def fetch(select: Select, parts: Sequence[Part]) -> list[list[Row]]:
    """Each part's rows, with one more than its limit if it has more. One request, unless the server caps it."""
    union = " UNION ".join(
        f"{{ {p.query(f'({at} AS ?k)')} LIMIT {p.limit + 1} }}" for at, p in enumerate(parts)
    )
    whole = f"SELECT (COUNT(*) AS ?total) WHERE {{ {union} }}"
    rows = select(
        f"SELECT * WHERE {{ {{ {whole} }} UNION {{ {_with_text(f'SELECT * WHERE {{ {union} }}')} }} }}"
    )
    totals = [number(row["total"]) for row in rows if "total" in row]
    if totals == [len(rows) - 1]:
        found: list[list[Row]] = [[] for _ in parts]
        for row in rows:
            if "total" not in row:
                found[number(row["k"])].append(row)
        return found
    if len(parts) > 1:
        return [*fetch(select, parts[: len(parts) // 2]), *fetch(select, parts[len(parts) // 2 :])]
    query = parts[0].query()
    return [
        list(
            paged(
                select, query, totals[0] if totals else counted(select, f"{query} LIMIT {parts[0].limit + 1}")
            )
        )
    ]
