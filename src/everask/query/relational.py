"""The relational node of the algebra, and its expressions.

A query names no joins: they follow from the data model, and each aggregate is taken at the grain of its
own table, so that no join multiplies a total. "Top 5 regions by sales in 2020" is

    Select(
        keys=(Field("orders", "Region"),),
        where=Call("=", (Field("orders", "Order Date"), Period(2020))),
        order=(Order(Aggregate("sum", (Field("orders", "Sales"),)), descending=True),),
        limit=5,
    )
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Unit = Literal["day", "week", "month", "quarter", "year"]


@dataclass(frozen=True, slots=True)
class Link:
    """A join, from `columns` of `table` to `targets` of `target`."""

    table: str
    columns: tuple[str, ...]
    target: str
    targets: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Row:
    """A row of a table, as a thing: it is counted or grouped by its identity, and shown by its name."""

    table: str
    via: Link | None = None
    """The join that reaches the table, where the data model has several or none: the manager, of an employee."""


@dataclass(frozen=True, slots=True)
class Field:
    table: str
    column: str
    via: Link | None = None

    @property
    def row(self) -> Row:
        return Row(self.table, self.via)


@dataclass(frozen=True, slots=True)
class Constant:
    value: str | float | bool | None


@dataclass(frozen=True, slots=True)
class Period:
    """A year, quarter, month or day; without a year, that one of every year.

    A date equals a period that it falls in, is less than one that it precedes, and so on.
    """

    year: int | None = None
    quarter: int | None = None
    month: int | None = None
    day: int | None = None


@dataclass(frozen=True, slots=True)
class Relative:
    """A period as it was said, which moves with the calendar: last month is `Relative("month", -1)`."""

    unit: Unit
    offset: int = 0
    whole: bool = True
    """If not, it is the one day that lies so many units from today."""


@dataclass(frozen=True, slots=True)
class Call:
    """One of `functions.FUNCTIONS` that is no aggregate."""

    function: str
    arguments: tuple[Expression, ...]


@dataclass(frozen=True, slots=True)
class Aggregate:
    """One of the aggregates in `functions.FUNCTIONS`, over the rows that meet `where`."""

    function: str
    arguments: tuple[Expression, ...]
    where: Expression | None = None
    per: tuple[Expression, ...] = ()
    """If given, it is over the groups of these keys, and `arguments` and `where` may hold aggregates of each
    group: the mean, per order, of the sum of the lines."""


@dataclass(frozen=True, slots=True)
class Order:
    """Blanks come last either way."""

    by: Expression
    descending: bool = False


@dataclass(frozen=True, slots=True)
class Select:
    """A row for each combination of `keys`, showing the keys and then the `measures`.

    Without keys it is one row of aggregates or, if there are none, a listing of rows. Beside keys, a measure
    that is no aggregate groups too. Inside another query it stands for its first measure, else its first key:
    a set after `in`, and otherwise one value.
    """

    keys: tuple[Expression, ...] = ()
    measures: tuple[Expression, ...] = ()
    where: Expression | None = None
    having: Expression | None = None
    """A condition on the result's rows, which may use aggregates and windows."""
    order: tuple[Order, ...] = ()
    limit: int | None = None
    limit_per: tuple[Expression, ...] = ()
    """If given, the limit holds within each group of these."""
    offset: int = 0
    with_ties: bool = False
    """Whether rows that tie with one that is kept are kept too."""


Expression = Row | Field | Constant | Period | Relative | Call | Aggregate | Select
