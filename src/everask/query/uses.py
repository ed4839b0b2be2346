"""What a query does with each class and property: whether it counts, adds up, compares, ranks or shows."""

from collections.abc import Iterator
from typing import NamedTuple

from everask.query import algebra as q
from everask.query import codec, retired
from everask.query.data_model import Use

_OF_MANY_ROWS = (
    q.Value | q.Class | q.Test | q.And | q.Without | q.Top | q.Having | q.Count | q.Aggregate | q.Ask
)


class Usage(NamedTuple):
    iri: str
    use: Use
    rows: q.Selection | None = None
    """The things whose values are used, where the query says."""
    function: str = ""
    """For a count, "rows" unless it is of a column's distinct values."""
    per: q.Path = ()
    """The way from each group to its rows."""


def usages(query: q.Query) -> Iterator[Usage]:
    for part in q.subqueries(query):
        match part:
            case q.Class(iri):
                yield Usage(iri, "show")
            case q.Follow(step, source):
                yield Usage(step.property, "compare" if step.inverse and source != q.Anything() else "show")
            case q.Count(source):
                yield from _counted(source)
            case q.Aggregate(function, source, step):
                yield Usage(
                    step.property, "sum" if function in ("sum", "average") else "rank", source, function
                )
            case q.Top(source, measure) | q.Having(source, measure):
                yield from _measured(source, measure, "compare" if isinstance(part, q.Having) else "rank")


def _ends_counted(step: q.Step) -> Usage:
    return Usage(step.property, "count", function="rows" if step.inverse else "values")


def _counted(selection: q.Selection) -> Iterator[Usage]:
    """By the classes and last steps that say what the members are."""
    match selection:
        case q.Class(iri):
            yield Usage(iri, "count", function="rows")
        case q.Follow(step):
            yield _ends_counted(step)
        case q.And(parts) | q.Or(parts):
            yield from (usage for part in parts for usage in _counted(part))
        case q.Without(source) | q.Top(source) | q.Having(source):
            yield from _counted(source)


def _measured(members: q.Selection, measure: q.Measure, use: Use) -> Iterator[Usage]:
    if measure.function == "count":
        yield from (Usage(step.property, "compare") for step in measure.path[:-1])
        yield _ends_counted(measure.path[-1])
        return
    *way, last = measure.path
    for depth, step in enumerate(way):
        yield Usage(step.property, "compare")
        members = q.Follow(step, members)
        members = q.both(members, measure.within) if measure.within and depth == measure.depth else members
    if way and measure.function in ("sum", "average"):
        yield Usage(last.property, "sum", members, measure.function, tuple(way))
    yield Usage(last.property, use, members, per=tuple(way) if measure.function in ("sum", "average") else ())


def is_look_up(query: q.Query | retired.Query) -> bool:
    """Whether it only follows named things forward, so that no other row can change its answer."""
    return not any(
        isinstance(part, _OF_MANY_ROWS) or (isinstance(part, q.Step) and part.inverse)
        for part in codec.parts(query)
    )
