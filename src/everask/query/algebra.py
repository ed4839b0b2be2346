"""The queries of the graph search. A `Selection` denotes a set of things or values; a `Query` may also sum one up.

Tables and calculations are `relational.Select`s.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple


class Step(NamedTuple):
    """A property, walked from subject to object or, if `inverse`, back."""

    property: str
    inverse: bool = False

    def reversed(self) -> Step:
        return Step(self.property, not self.inverse)


Path = tuple[Step, ...]
Sign = Literal["<", "<=", "=", ">=", ">"]
Function = Literal["sum", "average", "maximum", "minimum"]


@dataclass(frozen=True, slots=True)
class Entity:
    iri: str


@dataclass(frozen=True, slots=True)
class Value:
    """A literal, exactly as the data has it."""

    text: str
    datatype: str | None = None
    language: str | None = None


@dataclass(frozen=True, slots=True)
class Class:
    """The instances of a class and of its subclasses."""

    iri: str


@dataclass(frozen=True, slots=True)
class Anything:
    """No condition; only a source for `Follow`."""


@dataclass(frozen=True, slots=True)
class Compare:
    """The numbers or dates that meet every bound; only a source for `Follow`. See `terms.magnitude`."""

    bounds: tuple[tuple[Sign, float], ...]
    dates: bool = False

    @property
    def in_any_year(self) -> bool:
        """Dates of the year 0 stand for that month or day in every year."""
        return self.dates and bool(self.bounds) and all(0 < bound < 1 for _, bound in self.bounds)


@dataclass(frozen=True, slots=True)
class Than:
    """The numbers or dates beyond every one in `reference`; only a source for `Follow`."""

    sign: Sign
    reference: Selection | Aggregate
    dates: bool = False


@dataclass(frozen=True, slots=True)
class Containing:
    """The texts that hold this one, which is in lower case; only a source for `Follow`."""

    text: str
    place: Literal["anywhere", "start", "end"] = "anywhere"


@dataclass(frozen=True, slots=True)
class Follow:
    step: Step
    source: Selection | Test


@dataclass(frozen=True, slots=True)
class And:
    parts: tuple[Selection, ...]


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple[Selection, ...]


@dataclass(frozen=True, slots=True)
class Without:
    """Negation: the members of `source` that are not in `removed`."""

    source: Selection
    removed: Selection


@dataclass(frozen=True, slots=True)
class Measure:
    """Of each member of a set: the count of the values at the end of `path`, or a function of them."""

    path: Path
    function: Function | Literal["count"]
    dates: bool = False
    within: Selection | None = None
    depth: int = 0
    """Only things `within` count, where the path has taken this many steps after its first."""


@dataclass(frozen=True, slots=True)
class Top:
    """The `size` members with the largest or smallest measure, and any that tie with the last."""

    source: Selection
    measure: Measure
    largest: bool
    size: int = 1
    alone: bool = False
    """Only those with the last of `size` distinct measures, as in "the second largest"."""


@dataclass(frozen=True, slots=True)
class Having:
    source: Selection
    measure: Measure
    test: Compare


@dataclass(frozen=True, slots=True)
class Count:
    source: Selection


@dataclass(frozen=True, slots=True)
class Aggregate:
    """Over one value for each fact, so that two members with the same value both count."""

    function: Function
    source: Selection
    step: Step


@dataclass(frozen=True, slots=True)
class Ask:
    """Whether `source` has a member."""

    source: Selection


Test = Anything | Compare | Than | Containing
Selection = Entity | Value | Class | Follow | And | Or | Without | Top | Having
Query = Selection | Count | Aggregate | Ask


def both(first: Selection, second: Selection) -> And:
    return And(tuple(p for q in (first, second) for p in (q.parts if isinstance(q, And) else (q,))))


def either(parts: list[Selection]) -> Selection:
    return parts[0] if len(parts) == 1 else Or(tuple(parts))


def steps_of(query: Query | Test) -> Path:
    """The steps that the query's outermost operation takes."""
    if isinstance(query, Follow | Aggregate):
        return (query.step,)
    return query.measure.path if isinstance(query, Top | Having) else ()


def subqueries(query: Query | Test) -> Iterator[Query | Test]:
    """The query and everything inside it, outermost first."""
    yield query
    inner: list[Query | Test] = []
    match query:
        case And(parts) | Or(parts):
            inner += parts
        case Top(source, measure) | Having(source, measure):
            inner += [measure.within, source] if measure.within else [source]
        case Without(source, removed):
            inner += [source, removed]
        case Than(_, reference):
            inner.append(reference)
        case Follow() | Count() | Aggregate() | Ask():
            inner.append(query.source)
    for part in inner:
        yield from subqueries(part)
