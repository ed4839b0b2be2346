"""The answers to model-written questions, from their queries: SPARQL over a graph, SQL over tables.

`python -m training.gold FOLDER` prints them, to check a new set.
"""

import csv
import re
import sqlite3
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import pyoxigraph

_GIVEN, _FAMILY = (
    re.compile(pattern, re.IGNORECASE) for pattern in ("first|fst|given|forename", "last|lst|family|surname")
)


class Gold(NamedTuple):
    kind: str
    question: str
    answers: list[str] | None
    """Every distinct cell; None if the data cannot answer."""
    uses: frozenset[str]
    """The IRIs in the query, or its columns as table.column."""


Runner = Callable[[str, bool], tuple[list[str], set[str]]]


def _over_graph(path: Path) -> Runner:
    turtle, store = path.read_text(encoding="utf-8"), pyoxigraph.Store()
    prefixes = dict(re.findall(r"@prefix\s+([\w-]*):\s*<([^>]*)>", turtle))
    store.load(turtle, pyoxigraph.RdfFormat.TURTLE)

    def run(sparql: str, _: bool) -> tuple[list[str], set[str]]:
        found = store.query(sparql, prefixes=prefixes)
        names = re.findall(r"(?<![\w/])([\w-]*):([\w.-]*\w)", sparql)
        iris = {prefixes[prefix] + name for prefix, name in names if prefix in prefixes}
        iris |= set(re.findall(r"<(\S+?)>", sparql))
        if isinstance(found, pyoxigraph.QueryBoolean):
            return [str(bool(found)).lower()], iris
        return [cell.value for row in found for cell in row if cell is not None], iris

    return run


def _over_tables(folder: Path) -> Runner:
    database, columns = sqlite3.connect(":memory:", cached_statements=0), set[str]()
    for path in sorted(folder.glob("*.csv")):
        header, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
        declared = ", ".join(f'"{name}" NUMERIC' for name in header)
        database.execute(f'CREATE TABLE "{path.stem}" ({declared})')
        database.executemany(
            f'INSERT INTO "{path.stem}" VALUES ({",".join("?" * len(header))})',
            [[cell or None for cell in row] for row in rows],
        )

    def note(action: int, table: str | None, column: str | None, *_: str | None) -> int:
        if action == sqlite3.SQLITE_READ and column:
            columns.add(f"{table}.{column}")
        return sqlite3.SQLITE_OK

    database.set_authorizer(note)

    def run(sql: str, whole_names: bool) -> tuple[list[str], set[str]]:
        columns.clear()
        found = database.execute(sql)
        headers, rows = [column[0] for column in found.description], [list(row) for row in found]
        for at in range(len(headers) - 1) if whole_names else ():
            if _GIVEN.search(headers[at]) and _FAMILY.search(headers[at + 1]):
                rows = [[*row[:at], f"{row[at]} {row[at + 1]}", None, *row[at + 2 :]] for row in rows]
        return [str(cell) for row in rows for cell in row if cell is not None], set(columns)

    return run


def read_gold(folder: Path) -> Iterator[Gold]:
    """Each line of questions*.tsv has a kind, a question, and a query or "-". An empty query is the one above."""
    graph = folder / "graph.ttl"
    run, query = _over_graph(graph) if graph.exists() else _over_tables(folder / "tables"), "-"
    for path in sorted(folder.glob("questions*.tsv")):
        for line in path.read_text(encoding="utf-8").splitlines():
            kind, question, *own = line.split("\t")
            query = "".join(own) or query
            try:
                answers, uses = (None, set()) if query == "-" else run(query, not _GIVEN.search(question))
            except (sqlite3.Error, SyntaxError) as error:
                raise SystemExit(f"{path}: the query for {question!r} fails: {error}") from error
            yield Gold(kind, question, answers and list(dict.fromkeys(answers)), frozenset(uses))


if __name__ == "__main__":
    for gold in read_gold(Path(sys.argv[1])):
        cells = [cell.rsplit("/", 1)[-1][:24] for cell in gold.answers or ()]
        print(
            gold.question[:70], "=>", "-" if gold.answers is None else f"{len(cells)}: {'|'.join(cells[:3])}"
        )
