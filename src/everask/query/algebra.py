"""The query algebra. A `Selection` denotes a set of things or values; a `Query` may also sum one up."""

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
By = Literal["number", "date", "count"]
Function = Literal["sum", "average"]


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

    bounds: tuple[tuple[Literal["<", "<=", "=", ">=", ">"], float], ...]
    dates: bool = False


@dataclass(frozen=True, slots=True)
class Follow:
    step: Step
    source: Selection | Anything | Compare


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
class Top:
    """The members with the largest or smallest value at the end of `path`, or count of ends; ties stay."""

    source: Selection
    path: Path
    largest: bool
    by: By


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


Selection = Entity | Value | Class | Follow | And | Or | Without | Top
Query = Selection | Count | Aggregate | Ask


def both(first: Selection, second: Selection) -> And:
    return And(tuple(p for q in (first, second) for p in (q.parts if isinstance(q, And) else (q,))))


def either(parts: list[Selection]) -> Selection:
    return parts[0] if len(parts) == 1 else Or(tuple(parts))


def steps_of(query: Query | Anything | Compare) -> Path:
    """The steps that the query's outermost operation takes."""
    return (
        (query.step,)
        if isinstance(query, Follow | Aggregate)
        else query.path
        if isinstance(query, Top)
        else ()
    )


def subqueries(query: Query | Anything | Compare) -> Iterator[Query | Anything | Compare]:
    """The query and everything inside it, outermost first."""
    yield query
    match query:
        case And(parts) | Or(parts):
            for part in parts:
                yield from subqueries(part)
        case Without(source, removed):
            yield from subqueries(source)
            yield from subqueries(removed)
        case Follow() | Top() | Count() | Aggregate() | Ask():
            yield from subqueries(query.source)
