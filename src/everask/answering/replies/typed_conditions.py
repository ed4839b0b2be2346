"""What someone types to change a condition of a relational query: "over 20", "last month", "before May 2020"."""

from everask.answering.linking.dates import period_test
from everask.language.quantities import Quantity
from everask.language.question import Question
from everask.query.data_model import FRACTION
from everask.query.figures import Units
from everask.query.relational import Call, Constant, Expression

_SIGNS = ("=", "<>", "<", "<=", ">", ">=")


def _sign(typed: Question, quantity: Quantity, old: Call) -> str:
    """A bare number or date keeps the old sign."""
    is_bare = quantity.sign == "=" and "=" not in typed.text
    return old.function if is_bare and old.function in _SIGNS else quantity.sign


def number_test(typed: Question, old: Call, units: Units | None, label: list[str]) -> Call | None:
    """None if no number was typed. `label` holds the words of the column's name, which may give its unit."""
    if not typed.quantities or not (said := typed.quantities[0]).number:
        return None
    unit, scale = units or Units()
    if unit == FRACTION:  # it is shown in per cent
        size = 100.0 if "%" in typed.text or max(map(abs, said.number)) > 1 else 1.0
    else:
        size = scale if min(map(abs, said.number)) >= scale > 1 or scale < 1 else 1
    meant = said if size != 1 else said.in_unit_of(label, typed.language)
    if not meant or not meant.number:
        return None
    low, high = (Constant(float(f"{number / size:.12g}")) for number in sorted(meant.number))
    subject = old.arguments[0]
    return (
        Call(_sign(typed, said, old), (subject, low))
        if low == high
        else Call("between", (subject, low, high))
    )


def date_test(typed: Question, old: Call, subject: Expression) -> Call | None:
    """None if no date was typed."""
    if not typed.quantities or not (said := typed.quantities[0]).period or not said.bounds(dates=True):
        return None
    test = period_test(typed, said.period, said.sign, subject)
    is_range = test.function == "between"
    return test if is_range else period_test(typed, said.period, _sign(typed, said, old), subject)
