"""What a defined term stands for, as an expression that a `Select` can hold."""

from collections.abc import Iterator

from everask.answering.memory.anchoring import Anchoring, Lost
from everask.query import codec
from everask.query.relational import (
    Aggregate,
    Call,
    Expression,
    Field,
    Row,
    Select,
)


def as_select(formula: Expression, is_condition: bool) -> Select:
    """How a formula is stored and worded: a named condition as the rows that meet it."""
    rows = (part.row if isinstance(part, Field) else part for part in codec.parts(formula))
    row = next((part for part in rows if isinstance(part, Row)), None)
    is_on_rows = not any(isinstance(part, Aggregate) for part in _outside_subqueries(formula))
    return (
        Select((row,), where=formula) if row and is_condition and is_on_rows else Select(measures=(formula,))
    )


def _outside_subqueries(expression: Expression) -> Iterator[Expression]:
    yield expression
    for argument in expression.arguments if isinstance(expression, Call) else ():
        yield from _outside_subqueries(argument)


def formula_of(select: Select) -> Expression | None:
    """The reverse of `as_select`. It also takes a reading that is one figure, one column or some rows."""
    shown = (*select.keys, *select.measures)
    if len(shown) != 1:
        return None
    (one,) = shown
    if select.having or select.limit:
        return Call("in", (one, select)) if select.keys else select
    if not select.where:
        return one
    if isinstance(one, Aggregate) and not (one.where or one.per):
        return Aggregate(one.function, one.arguments, select.where)
    return select.where if isinstance(one, Row | Field) else None


def formula_for(stored: str, anchoring: Anchoring) -> Expression | None:
    """In today's data; None if it is lost, or more than a column or a condition."""
    meaning = anchoring.usable(stored)
    if meaning is None or isinstance(meaning, Select):
        return meaning and formula_of(meaning)
    try:
        return anchoring.translator(codec.anchors_of(stored)).formula(meaning)
    except Lost:
        return None
