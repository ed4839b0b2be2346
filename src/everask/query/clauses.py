"""Taking the clauses of a relational query apart, and putting them together."""

from collections.abc import Iterable

from everask.query.checks import COMPARISONS, conjuncts, has_aggregate, parts, rows_in
from everask.query.data_model import DataModel
from everask.query.functions import FUNCTIONS
from everask.query.relational import Aggregate, Call, Constant, Expression, Field, Row, Select

_PLAIN_FIGURES = ("count", "count_distinct", "sum", "mean", "minimum", "maximum")


def all_of(conditions: Iterable[Expression | None]) -> Expression | None:
    tests = tuple(dict.fromkeys(test for condition in conditions for test in conjuncts(condition)))
    return Call("and", tests) if len(tests) > 1 else next(iter(tests), None)


def outputs(select: Select) -> list[Expression]:
    """What is worked out for each row of the result, whether or not it is shown."""
    return [*select.keys, *select.measures, *conjuncts(select.having), *(order.by for order in select.order)]


def is_listing(select: Select) -> bool:
    return not select.keys and not has_aggregate(*outputs(select))


def is_path(select: Select) -> bool:
    """Whether it gives one set of things or one plain figure of them, as following a graph's properties does."""

    def is_plain(part: Expression) -> bool:
        if isinstance(part, Aggregate):
            return part.function in _PLAIN_FIGURES and not (part.where or part.per)
        if not isinstance(part, Call):
            return True
        compares_columns = (
            part.function in COMPARISONS and sum(bool(rows_in([a])) for a in part.arguments) > 1
        )
        return FUNCTIONS[part.function].gives == "boolean" and not compares_columns

    return (
        len({*select.keys, *select.measures}) == 1
        and not select.limit_per
        and (select.limit is not None or not select.order)
        and all(map(is_plain, parts(select)))
    )


def is_pinned(row: Row, select: Select, model: DataModel) -> bool:
    """Whether the conditions already say which row it is."""
    table = model.table(row.table)
    own = {row, *(Field(row.table, name, row.via) for name in (*table.names, *table.key))}
    return any(
        isinstance(test, Call)
        and test.function == "="
        and test.arguments[0] in own
        and isinstance(test.arguments[1], Constant)
        for test in conjuncts(select.where)
    )
