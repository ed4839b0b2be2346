"""The kinds of query that earlier releases stored, and that are a `Select` today. Nothing makes or runs them."""

from dataclasses import dataclass
from typing import Literal

from everask.query import algebra as q

Figure = q.Count | q.Aggregate


@dataclass(frozen=True, slots=True)
class Values:
    """Of each member, those at the end of the path."""

    path: q.Path


@dataclass(frozen=True, slots=True)
class Tabulate:
    """Rows for each member. A column of None is the member itself."""

    source: q.Selection
    columns: tuple[q.Measure | Values | None, ...]
    order: q.Measure | Values | None = None
    descending: bool = False


@dataclass(frozen=True, slots=True)
class Figures:
    parts: tuple[Figure, ...]


@dataclass(frozen=True, slots=True)
class Arithmetic:
    """The first figure less the second, or as a percentage of it."""

    operation: Literal["difference", "share"]
    parts: tuple[Figure, Figure]


@dataclass(frozen=True, slots=True)
class Periods:
    """A figure for each month or year; with an `extreme`, only the periods that have it."""

    figure: Figure
    date: q.Step
    unit: Literal["month", "year"]
    extreme: Literal["maximum", "minimum"] | None = None


@dataclass(frozen=True, slots=True)
class Against:
    """A test of one measure against another of the same member."""

    sign: q.Sign
    measure: q.Measure


@dataclass(frozen=True, slots=True)
class HavingAgainst(q.Having):
    test: Against  # type: ignore[assignment]


@dataclass(frozen=True, slots=True)
class TopOfEach(q.Top):
    per: q.Step | None = None
    """The members that lead to each thing along it are ranked apart."""


Query = Tabulate | Figures | Arithmetic | Periods
Node = Query | HavingAgainst | TopOfEach
