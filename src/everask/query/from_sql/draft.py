"""A query while it is being translated: its tables are still told apart by number, and it can still be merged."""

from dataclasses import dataclass, field, replace
from itertools import count

from everask.errors import EveraskError
from everask.query.checks import has_aggregate
from everask.query.from_sql.trees import Change, has_window, rewritten
from everask.query.relational import Expression, Link, Order, Row

Columns = list[tuple[str, Expression]]


_NUMBERS = count()


def numbered(table: str) -> Row:
    """One mention of a table in a FROM. `links` later puts a real join, or none, in place of the number."""
    return Row(table, Link("", (), str(next(_NUMBERS)), ()))


@dataclass
class Draft:
    rows: list[Row] = field(default_factory=list)
    optional: set[Row] = field(default_factory=set)
    """Those of an outer join."""
    where: list[Expression] = field(default_factory=list)
    """With the conditions of the joins."""
    outputs: Columns = field(default_factory=list)
    groups: list[Expression] = field(default_factory=list)
    is_distinct: bool = False
    having: list[Expression] = field(default_factory=list)
    order: list[Order] = field(default_factory=list)
    limit: int | None = None
    offset: int = 0

    @property
    def shown(self) -> list[Expression]:
        return [expression for _, expression in self.outputs]

    @property
    def expressions(self) -> list[Expression]:
        return [*self.where, *self.shown, *self.groups, *self.having, *(order.by for order in self.order)]

    def rewritten(self, change: Change) -> "Draft":
        def each(expressions: list[Expression]) -> list[Expression]:
            return [rewritten(expression, change) for expression in expressions]

        return replace(
            self,
            rows=list(self.rows),
            where=each(self.where),
            outputs=[(name, rewritten(expression, change)) for name, expression in self.outputs],
            groups=each(self.groups),
            having=each(self.having),
            order=[Order(rewritten(order.by, change), order.descending) for order in self.order],
        )

    @property
    def is_grouped(self) -> bool:
        return bool(self.groups) or has_aggregate(*self.expressions)

    @property
    def is_cut(self) -> bool:
        return self.limit is not None or self.offset > 0

    @property
    def is_plain(self) -> bool:
        """Whether it only joins, filters and computes rows."""
        return not (self.is_grouped or self.is_cut or self.having or has_window(*self.shown))


@dataclass
class Scope:
    """What the names in one SELECT mean."""

    outer: "Scope | None" = None
    draft: Draft = field(default_factory=Draft)
    sources: dict[str, Columns] = field(default_factory=dict)
    """By the lower case of the table's alias."""
    shared: set[str] = field(default_factory=set)
    """The columns in USING, which are not ambiguous."""
    aliases: dict[str, Expression] = field(default_factory=dict)
    per: list[Expression] = field(default_factory=list)
    """Where FROM is a subquery whose rows are groups, their keys."""
    group_filters: list[Expression] = field(default_factory=list)
    """Conditions on the aggregates and windows of such a subquery."""
    row_filters: list[Expression] = field(default_factory=list)
    """Conditions of outer joins, which narrow what is aggregated but drop no row."""
    aggregates: bool = False
    """Whether this SELECT has called an aggregate itself."""
    window_filters: list[Expression] | None = None
    """Where a correlated subquery became a window, the conditions on the rows that it saw."""

    def column(self, table: str, name: str) -> Expression | None:
        folded = name.lower()
        sources = [self.sources.get(table.lower(), [])] if table else self.sources.values()
        found = [column for columns in sources for label, column in columns if label.lower() == folded]
        if len(set(found)) > 1 and not table and folded not in self.shared:
            if folded in self.aliases:
                return self.aliases[folded]
            raise EveraskError(f"Several tables have a column “{name}”. Put the table's name before it.")
        if found:
            return found[0]
        if not table and folded in self.aliases:
            return self.aliases[folded]
        return self.outer.column(table, name) if self.outer else None
