"""The unit of a column of results, and its figures as people write them."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from everask.query.checks import column_of
from everask.query.data_model import FRACTION, DataModel
from everask.query.functions import FUNCTIONS
from everask.query.relational import Aggregate, Call, Constant, Expression, Field, Select

_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£", "CNY": "¥", "JPY": "¥", "INR": "₹"}
_LABELS = frozenset({"year", "fiscal_year", "quarter_of_year", "month_of_year", "day_of_month", "hour"})
"""Functions whose numbers name something, and are no amounts."""
_SIGNIFICANT = 3


class Units(NamedTuple):
    unit: str = ""
    scale: float = 1
    """What 1 stands for."""


def units_of(expression: Expression, model: DataModel) -> Units | None:
    """What the expression's figures measure, or None if it gives no amounts, as for names, years and ids."""
    match expression:
        case Field():
            column = column_of(expression, model)
            is_amount = column.role == "measure" and column.type in ("integer", "decimal", "duration")
            return Units(column.unit, column.scale) if is_amount else None
        case Select(keys, measures):
            return units_of((measures or keys)[0], model)
        case Call("+" | "-" | "*" | "/" as sign, (first, second)):
            return _calculated(sign, first, second, model)
        case Call("if", (_, first, second)):
            return units_of(first, model) or units_of(second, model)
        case Call(name, arguments) | Aggregate(name, arguments) if name not in _LABELS:
            gives = FUNCTIONS[name].gives
            if gives == "same" or name == "band":
                is_new_figure = name in ("sum", "mean", "deviation")
                return units_of(arguments[0], model) or (Units() if is_new_figure else None)
            return {"percent": Units("%"), "number": Units()}.get(gives)
    return None


def _is_money(units: Units) -> bool:
    return len(units.unit) == 3 and units.unit.isupper()


def _calculated(sign: str, first: Expression, second: Expression, model: DataModel) -> Units:
    """A unit is kept only where it surely holds: a constant factor may well convert it."""
    left, right = (units_of(side, model) or Units() for side in (first, second))
    if sign in "+-":
        return left if left == right or isinstance(second, Constant) else Units()
    if isinstance(first, Constant) or isinstance(second, Constant):
        return Units()
    if sign == "*" and _is_money(right):
        left, right = right, left
    return left if _is_money(left) and right in (Units(), Units(FRACTION)) else Units()


def _digits(number: float, has_cents: bool) -> str:
    """Two decimals, or as many as a small number needs."""
    if number.is_integer():
        return f"{number:,.0f}"
    places = max(2, _SIGNIFICANT - 1 - math.floor(math.log10(number)))
    whole, _, fraction = f"{number:,.{places}f}".partition(".")
    return f"{whole}.{fraction.rstrip('0').ljust(2 * has_cents, '0')}".rstrip(".")


def figure_text(number: float, units: Units, words: Mapping[str, str], is_exact: bool = False) -> str:
    """Rounded unless `is_exact`, as in $733,215.26, 12.5% or ¥80万. `words` are a language's `select_wording`."""
    if not math.isfinite(number):
        return str(number)
    unit, scale = units
    if unit == FRACTION:
        unit, number = "%", 100 * number
    scale_name = words.get(f"scale {scale:.0f}", "")
    size = float(f"{abs(number) * (1 if scale_name else scale):.15g}")
    digits = f"{size:,.15g}" if is_exact else _digits(size, _is_money(units) and not scale_name)
    text = f"{'-' * (number < 0)}{_SIGNS.get(unit, '')}{digits}{scale_name}"
    if unit == "%":
        return text + unit
    return words["with_unit"].format(x=text, unit=unit) if unit and unit not in _SIGNS else text
