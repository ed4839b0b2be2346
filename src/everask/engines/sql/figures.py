"""The graph search's measures, rankings and totals as SQL."""

from dataclasses import replace

from everask.engines.sql.edges import Edge, Side
from everask.engines.sql.sets import MEMBER, Data, Part, Parts, Sets, meets, union
from everask.engines.sql.sorts import NO_FIGURE, Sort
from everask.query import algebra as q

FIGURE, _OWNER, _END = '"·figure"', '"·owner"', '"·end"'
_REDUCED = {"sum": "sum", "average": "sum", "maximum": "max", "minimum": "min"}


def pairs(way: Edge, distinct: bool = False) -> str:
    columns = f"{way.start.cell} AS {_OWNER}, {way.end.cell} AS {_END}"
    return f"SELECT {'DISTINCT ' * distinct}{columns} FROM {way.relation} WHERE {way.where}"


def _reduced(ways: list[Edge], function: q.Function, dates: bool, grouped: bool) -> str:
    """Each way is reduced in its own type first, so a stray text does not make money a binary fraction."""
    name, owner, group = _REDUCED[function], f"{_OWNER}, " * grouped, f" GROUP BY {_OWNER}" * grouped
    each = (
        f"SELECT {owner}{name}({figure})::DOUBLE AS part, count({figure}) AS n FROM ({pairs(way)}){group}"
        for way in ways
        for figure in [way.end.sort.magnitude(_END, dates)]
    )
    whole = f"{name}(part){' / sum(n)' * (function == 'average')}"
    if grouped:
        whole = f"round({whole}, 9)" if name == "sum" else whole  # so that equal totals tie
        whole = f"{_OWNER} AS {MEMBER}, {whole}"
    return f"SELECT {whole} AS {FIGURE} FROM {union(each)} WHERE n > 0{group}"


class Figures(Sets):
    """One statement. A *way* is an edge from each member to what a path leads to, once for each route."""

    def __init__(self, data: Data) -> None:
        super().__init__(data)
        self._shared: list[str] = []

    def statement(self, select: str) -> str:
        named = ", ".join(f"shared{at} AS ({sql})" for at, sql in enumerate(self._shared))
        return f"WITH {named} SELECT * FROM ({select})" if named else select

    def _share(self, select: str) -> str:
        self._shared.append(select)
        return f"shared{len(self._shared) - 1}"

    def total(self, query: q.Count | q.Aggregate) -> str:
        """An expression, NULL for the sum of nothing."""
        if isinstance(query, q.Count):
            counts = (f"(SELECT count(*) FROM ({p.select(True)}))" for p in self.parts(query.source).values())
            return f"({' + '.join(counts) or 0})::DOUBLE"
        ways = self.leaving(query.source, query.step)
        return f"({_reduced(ways, query.function, False, grouped=False)})" if ways else NO_FIGURE

    def ways(self, part: Part, measure: q.Measure) -> list[Edge]:
        ways = self.leaving({part.sort: part}, measure.path[0])
        for depth, step in enumerate(measure.path):
            ways = self._onward(ways, step) if depth else ways
            if measure.within and depth == measure.depth:
                ways = self.ending(ways, measure.within)
        return ways

    def _onward(self, ways: list[Edge], step: q.Step) -> list[Edge]:
        edges = self._data.edges(step)
        return [self._joined(way, edge) for way in ways for edge in edges if edge.start.sort == way.end.sort]

    def _joined(self, way: Edge, edge: Edge) -> Edge:
        if self._is_own_row(way.end, way.relation) and self._is_own_row(edge.start, edge.relation):
            return replace(way, where=f"({way.where}) AND ({edge.where})", end=edge.end)
        both = f"({pairs(way)}) AS a JOIN ({pairs(edge)}) AS b ON a.{_END} = b.{_OWNER}"
        relation = f"(SELECT a.{_OWNER}, b.{_END} FROM {both})"
        return Edge("", relation, "true", Side(way.start.sort, _OWNER), Side(edge.end.sort, _END))

    def figures(self, part: Part, measure: q.Measure) -> str:
        """Each member that has a figure, and the figure."""
        ways = self.ways(part, measure)
        if measure.function == "count":
            members = f"({part.select(distinct=True)})"
            if not ways:
                return f"SELECT {MEMBER}, 0::DOUBLE AS {FIGURE} FROM {members}"
            counts = self._counted(ways, are_distinct=len(measure.path) == len(ways) == 1)
            joined = f"{members} LEFT JOIN ({counts}) USING ({MEMBER})"
            return f"SELECT {MEMBER}, coalesce({FIGURE}, 0) AS {FIGURE} FROM {joined}"
        if not ways:
            return f"SELECT {MEMBER}, {NO_FIGURE} AS {FIGURE} FROM ({part.select()}) WHERE false"
        function = measure.function
        if len(ways) == 1 and self._is_own_row(ways[0].start, ways[0].relation):  # nothing to group
            figure = f"{ways[0].end.sort.magnitude(_END, measure.dates)}::DOUBLE"
            figure = f"round({figure}, 9)" if _REDUCED[function] == "sum" else figure
            own = f"SELECT {_OWNER} AS {MEMBER}, {figure} AS {FIGURE} FROM ({pairs(ways[0])})"
            return f"{own} WHERE {FIGURE} IS NOT NULL"
        return _reduced(ways, function, measure.dates, grouped=True)

    @staticmethod
    def _counted(ways: list[Edge], are_distinct: bool) -> str:
        count = "count(*)" if are_distinct else f"count(DISTINCT {_END})"
        each = (
            f"SELECT {_OWNER}, {count} AS n FROM {union(pairs(w) for w in ways if w.end.sort == sort)} GROUP BY 1"
            for sort in dict.fromkeys(way.end.sort for way in ways)
        )
        return f"SELECT {_OWNER} AS {MEMBER}, sum(n)::DOUBLE AS {FIGURE} FROM {union(each)} GROUP BY 1"

    def _measured(self, selection: q.Top | q.Having) -> Parts:
        parts = self.parts(selection.source)
        figures = {sort: self._share(self.figures(part, selection.measure)) for sort, part in parts.items()}
        if isinstance(selection, q.Having):
            test = meets(FIGURE, selection.test)
            kept = {sort: f"SELECT {MEMBER} FROM {own} WHERE {test}" for sort, own in figures.items()}
        else:
            kept = self._best(figures, selection) if figures else {}
        return {sort: self._part(Side(sort, MEMBER), f"({sql})", "true") for sort, sql in kept.items()}

    def _best(self, figures: dict[Sort, str], top: q.Top) -> dict[Sort, str]:
        order, last, sign = ("DESC", "min", ">=") if top.largest else ("ASC", "max", "<=")
        every = union(f"SELECT {FIGURE} FROM {own}" for own in figures.values())
        leading = (
            f"SELECT {'DISTINCT ' * top.alone}{FIGURE} FROM {every} ORDER BY 1 {order} LIMIT {top.size:d}"
        )
        bar = self._share(
            f"SELECT {last}({FIGURE}) FROM ({leading}){f' HAVING count(*) = {top.size:d}' * top.alone}"
        )
        test = f"{FIGURE} {'=' if top.alone else sign} (FROM {bar})"
        return {sort: f"SELECT {MEMBER} FROM {own} WHERE {test}" for sort, own in figures.items()}

    def _limit(self, test: q.Than) -> str:
        if isinstance(test.reference, q.Aggregate):
            return self.total(test.reference)
        each = [
            f"SELECT {sort.magnitude(MEMBER, test.dates)}::DOUBLE AS {FIGURE} FROM ({part.select()})"
            for sort, part in self.parts(test.reference).items()
        ]
        return (
            f"(SELECT {'max' if '>' in test.sign else 'min'}({FIGURE}) FROM {union(each)})"
            if each
            else NO_FIGURE
        )
