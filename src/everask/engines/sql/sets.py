"""Sets of things and values as SQL. A set has one part for each sort of node that it may hold."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Protocol

from everask.engines.sql.edges import ROW_NUMBER, Edge, Side
from everask.engines.sql.sorts import NO_FIGURE, Sort
from everask.query import algebra as q
from everask.query.sql_text import text

MEMBER = '"·member"'
_HAS_TEXT = {"anywhere": "contains", "start": "starts_with", "end": "ends_with"}
Listed = Mapping[Sort, list[str]]
"""Given nodes, by their lexical forms."""


class Data(Protocol):
    """Where the facts are."""

    def relation(self, rows: Sort) -> str: ...

    def edges(self, step: q.Step) -> list[Edge]: ...

    def listed(self, selection: q.Entity | q.Value | q.Class) -> Listed:
        """Of a class, the members that are not the rows of its own table."""

    def rows_in(self, kind: q.Class) -> Sort | None: ...


@dataclass(frozen=True)
class Part:
    """Values may repeat. Rows are always a condition on their own table, so that conditions share a scan."""

    sort: Sort
    cell: str
    relation: str
    where: str = "true"
    listed: list[str] | None = None

    def select(self, distinct: bool = False) -> str:
        once = "DISTINCT " * (distinct and not self.sort.table)
        return f"SELECT {once}{self.cell} AS {MEMBER} FROM {self.relation} WHERE {self.where}"

    def holds(self, cell: str, relation: str) -> str:
        """Whether a cell of the relation is a member."""
        if self.sort.table and (cell, relation) == (self.cell, self.relation):
            return self.where
        if self.listed is not None:
            return self.sort.among(cell, self.listed)
        return "true" if self.sort.table and self.where == "true" else f"{cell} IN ({self.select()})"

    def narrowed(self, condition: str) -> "Part":
        return replace(self, where=f"({self.where}) AND ({condition})", listed=None)


Parts = dict[Sort, Part]
Source = q.Selection | q.Test | Parts


def union(selects: Iterable[str]) -> str:
    return f"({' UNION ALL '.join(f'({select})' for select in selects)})"


def meets(figure: str, test: q.Compare) -> str:
    return (
        " AND ".join(f"{figure}::DOUBLE {sign} '{float(bound)!r}'::DOUBLE" for sign, bound in test.bounds)
        or "true"
    )


class Sets(ABC):
    def __init__(self, data: Data) -> None:
        self._data = data

    def parts(self, selection: q.Selection) -> Parts:
        match selection:
            case q.Entity() | q.Value():
                return self.of_listed(self._data.listed(selection))
            case q.Class():
                rows = self._data.rows_in(selection)
                whole = [Part(rows, ROW_NUMBER, self._data.relation(rows))] if rows else []
                return self._united([*whole, *self.of_listed(self._data.listed(selection)).values()])
            case q.Follow(step, source):
                return self.follow(source, step)
            case q.Or(parts):
                return self._united(part for each in parts for part in self.parts(each).values())
            case q.And(parts):
                found, *others = map(self.parts, parts)
                for other in others:
                    found = self.within(found, other)
                return found
            case q.Without(source, removed):
                gone = self.parts(removed)
                return {
                    sort: part.narrowed(f"({gone[sort].holds(part.cell, part.relation)}) IS NOT TRUE")
                    if sort in gone
                    else part
                    for sort, part in self.parts(source).items()
                }
        return self._measured(selection)

    @abstractmethod
    def _measured(self, selection: q.Top | q.Having) -> Parts: ...

    @abstractmethod
    def _limit(self, test: q.Than) -> str: ...

    @staticmethod
    def within(parts: Parts, allowed: Parts) -> Parts:
        return {s: p.narrowed(allowed[s].holds(p.cell, p.relation)) for s, p in parts.items() if s in allowed}

    def of_listed(self, listed: Listed) -> Parts:
        return {
            sort: Part(sort, ROW_NUMBER, self._data.relation(sort), sort.among(ROW_NUMBER, some), some)
            if sort.table
            else Part(sort, MEMBER, f"(SELECT unnest({sort.constants(some)}) AS {MEMBER})", listed=some)
            for sort, some in listed.items()
        }

    def follow(self, source: Source, step: q.Step) -> Parts:
        return self.starts([edge.reversed() for edge in self.leaving(source, step)])

    def starts(self, edges: list[Edge]) -> Parts:
        return self._united(self._part(edge.start, edge.relation, edge.where) for edge in edges)

    def leaving(self, source: Source, step: q.Step) -> list[Edge]:
        """The facts along the step that start in the source."""
        return self._starting(self._data.edges(step), source)

    def ending(self, edges: list[Edge], source: Source) -> list[Edge]:
        return [edge.reversed() for edge in self._starting([edge.reversed() for edge in edges], source)]

    def _starting(self, edges: list[Edge], source: Source) -> list[Edge]:
        given = self.parts(source) if isinstance(source, q.Selection) else source
        tested = ((edge, self._admits(given, edge.start, edge.relation)) for edge in edges)
        return [replace(edge, where=f"({edge.where}) AND ({test})") for edge, test in tested if test]

    def _admits(self, source: Parts | q.Test, side: Side, relation: str) -> str | None:
        """None where nothing of that sort can pass."""
        sort, cell = side.sort, side.cell
        match source:
            case q.Anything():
                return "true"
            case q.Containing(wanted, place):
                return f"{_HAS_TEXT[place]}(lower({sort.literal_text(cell)}), {text(wanted)})"
            case q.Compare(_, dates):
                figure = sort.magnitude(cell, dates, source.in_any_year)
                return None if figure == NO_FIGURE else meets(figure, source)
            case q.Than(sign, _, dates):
                return f"{sort.magnitude(cell, dates)}::DOUBLE {sign} {self._limit(source)}"
        return source[sort].holds(cell, relation) if sort in source else None

    def _is_own_row(self, side: Side, relation: str) -> bool:
        return bool(side.sort.table) and (side.cell, relation) == (ROW_NUMBER, self._data.relation(side.sort))

    def _part(self, side: Side, relation: str, where: str) -> Part:
        part = Part(side.sort, side.cell, relation, where)
        if not side.sort.table or self._is_own_row(side, relation):
            return part
        return Part(
            side.sort, ROW_NUMBER, self._data.relation(side.sort), f"{ROW_NUMBER} IN ({part.select()})"
        )

    def _united(self, parts: Iterable[Part]) -> Parts:
        by_sort = defaultdict[Sort, list[Part]](list)
        for part in parts:
            by_sort[part.sort].append(part)
        return {sort: self._merged(sort, same) for sort, same in by_sort.items()}

    def _merged(self, sort: Sort, parts: list[Part]) -> Part:
        if len(parts) == 1:
            return parts[0]
        if all(part.listed is not None for part in parts):
            return self.of_listed({sort: [item for part in parts for item in part.listed or ()]})[sort]
        if sort.table:
            return replace(parts[0], where=" OR ".join(f"({part.where})" for part in parts), listed=None)
        return Part(sort, MEMBER, union(part.select() for part in parts))
