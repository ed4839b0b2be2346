"""A pattern is a query with holes where a question's names and numbers go."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from everask.query import algebra as q

HOLE = "?"
"""What the IRI of a hole begins with; a number may follow, to tie it to a place in a template."""
TERM_HOLE = HOLE + "t0"


def is_hole(iri: str) -> bool:
    return iri.startswith(HOLE)


def swapped(tree: Any, old: object, new: object) -> Any:
    if tree == old:
        return new
    if type(tree) is tuple:
        return tuple(swapped(item, old, new) for item in tree)
    if is_dataclass(tree) and not isinstance(tree, type):
        return replace(tree, **{f.name: swapped(getattr(tree, f.name), old, new) for f in fields(tree)})
    return tree


def abstract(
    query: q.Query, names: Mapping[q.Selection, str], rename: Callable[[Any], Any] | None = None
) -> q.Query:
    """Replace each of `names` by its hole, and each step and class by what `rename` gives.

    Leaving out the question's subject is not part of a pattern: it shows only where the subject turns up.
    """
    renamed = rename or (lambda part: part)
    used: set[Any] = set()

    def visit(part: Any) -> Any:
        if part in names or (isinstance(part, q.Or) and part.parts[0] in names):
            name = part if part in names else part.parts[0]
            used.add(name)
            return q.Entity(names[name])
        match part:
            case q.Follow(step, source):
                source = visit(source)
                return q.Follow(renamed(step), source)
            case q.And(parts):
                return q.And(
                    tuple(sorted(map(visit, parts), key=lambda p: (not isinstance(p, q.Entity), repr(p))))
                )
            case q.Without(source, removed):
                kept = visit(source)
                return kept if removed in used else q.Without(kept, visit(removed))
            case q.Top(source, measure):
                source, function = (
                    visit(source),
                    "maximum" if measure.function == "minimum" else measure.function,
                )
                measure = q.Measure(tuple(map(renamed, measure.path)), function, measure.dates)
                return q.Top(source, measure, True)
            case q.Having(source, measure):
                return q.Having(visit(source), replace(measure, within=None, depth=0), q.Compare(()))
            case q.Or(parts):
                return q.Or(tuple(map(visit, parts)))
            case q.Than():
                return q.Than(">", q.Entity(HOLE + "e0"))
            case q.Containing():
                return replace(part, text="...")
            case q.Aggregate(function, source, step):
                return q.Aggregate(function, visit(source), renamed(step))
            case q.Count(source) | q.Ask(source):
                return type(part)(visit(source))
            case q.Compare(_, dates):
                return q.Compare((), dates)
            case q.Class():
                return renamed(part)
        return part

    pattern: q.Query = visit(query)
    return pattern
