"""The constants in which a `Select` may write a number or a period that was said."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from everask.language.quantities import Quantity, period_of, quarter_of, relative_period
from everask.language.question import Question
from everask.query import codec
from everask.query.relational import Aggregate, Call, Constant, Period, Relative, Select

Written = Constant | Period | Relative
Ways = dict[str, Written]
LIMIT = "limit"
_COMPARISONS = ("=", "<>", "<", "<=", ">", ">=", "between", "in")
_PARTS_OF_A_DATE = ("year of month", "month", "month of any year", "year of quarter", "quarter")
_STAND_INS = {"period on that day": ("period",), "year": ("year", "number"), LIMIT: ("number",)}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}


def _parts(moment: float) -> tuple[int, int, int]:
    """Of year.MMDD."""
    digits = round(moment * 10_000)
    return digits // 10_000, digits // 100 % 100, digits % 100


def day_of(moment: float) -> date:
    """The day on which it falls. The end of a period may be a 13th month or a 32nd day."""
    year, month, day = _parts(moment)
    years, month = divmod(max(month, 1) - 1, 12)
    return date(year + years, month + 1, 1) + timedelta(max(day, 1) - 1)


def _fixed(period: tuple[float, float]) -> Period | None:
    year, month, day = _parts(period[0])
    if period == period_of(year, month, day):
        return Period(year or None, None, month or None, day or None)
    quarter = (month + 2) // 3
    return Period(year or None, quarter) if quarter and period == quarter_of(year, quarter) else None


def _relative(quantity: Quantity, question: Question) -> Relative | None:
    """If it was said as "last month" is."""
    said = " ".join(["", *question.texts[quantity.span.start : quantity.span.stop], ""])
    for phrase, (unit, offset) in question.language.relative.items():
        if f" {' '.join(phrase)} " in said and quantity.period == relative_period(unit, offset):
            return Relative(unit, offset)  # type: ignore[arg-type]
    return None


def moving_periods(quantity: Quantity, question: Question) -> tuple[Relative, Relative] | None:
    """Its first and last period, if it moves with the calendar as "last month" and "the past 30 days" do."""
    if whole := _relative(quantity, question):
        return whole, whole
    is_recent = question.texts[quantity.span.start] in question.language.numbers["recent"]
    first = ways_to_write(quantity, question).get("days back") if is_recent else None
    return (first, Relative("day")) if isinstance(first, Relative) else None


def _earlier(period: Period | Relative) -> Iterator[tuple[str, Written]]:
    """What growth is measured against."""
    if isinstance(period, Relative):
        yield "before", replace(period, offset=period.offset - 1)
    elif period.year:
        if period.quarter or period.month:
            yield "a year before", replace(period, year=period.year - 1)
        if period.quarter:
            year, quarter = divmod(4 * period.year + period.quarter - 2, 4)
            yield "before", Period(year, quarter + 1)
        elif period.month and not period.day:
            year, month = divmod(12 * period.year + period.month - 2, 12)
            yield "before", Period(year, None, month + 1)
        elif not period.month:
            yield "before", Period(period.year - 1)


def _of_days(first: date, last: date) -> Iterator[tuple[str, Written]]:
    after = last + timedelta(1)
    for name, day in (("first", first), ("last", last), ("next", after)):
        yield f"{name} day", Period(day.year, None, day.month, day.day)
        yield f"{name} day as text", Constant(day.isoformat())
    if (today := day_of(relative_period("day", 0)[0])) == last:
        yield "days back", Relative("day", (first - today).days)
        yield "day so many back", Relative("day", (first - today).days, whole=False)
    if first.day != 1 or after.day != 1:
        return
    if first.month == after.month == 1:
        if first.year == last.year:
            yield "year", Constant(first.year)
            yield "year before", Constant(first.year - 1)
        for name, day in (("first", first), ("last", last), ("next", after)):
            yield f"{name} year", Period(day.year)
        return
    months = 12 * (after.year - first.year) + after.month - first.month
    if months == 1:
        yield "year of month", Constant(first.year)
        yield "month", Constant(first.month)
        yield "month as text", Constant(first.isoformat()[:7])
    elif months == 3 and first.month % 3 == 1:
        yield "year of quarter", Constant(first.year)
        yield "quarter", Constant((first.month + 2) // 3)
    for name, day in (("first", first), ("last", last), ("next", after)):
        yield f"{name} month", Period(day.year, None, day.month)


def _of_period(quantity: Quantity, question: Question) -> Iterator[tuple[str, Written]]:
    if not quantity.period:
        return
    whole = _relative(quantity, question) or _fixed(quantity.period)
    if whole:
        yield "period", whole
    if isinstance(whole, Period) and not whole.year and whole.month and not whole.day:
        yield "month of any year", Constant(whole.month)
    if not 1 < quantity.period[0] < quantity.period[1] < 9_000:
        return
    first, after = map(day_of, quantity.period)
    if isinstance(whole, Relative) and (months := _MONTHS.get(whole.unit)):
        quarter, month = (first.month + 2) // 3 if months == 3 else None, first.month if months == 1 else None
        yield "period on that day", Period(first.year, quarter, month)
    yield from _of_days(first, after - timedelta(1))
    yield from _earlier(whole) if whole else ()


def ways_to_write(quantity: Quantity, question: Question) -> Ways:
    """Each way by its name, the plainest first, so that one quantity can take the place of another.

    For "March 2020", "period" is `Period(2020, month=3)` and "last day as text" is `Constant("2020-03-31")`.
    """
    ways = dict(_of_period(quantity, question))
    if quantity.number:
        low, high = quantity.number
        for name, number in (("number", low),) if low == high else (("low", low), ("high", high)):
            ways[name] = Constant(number)
            if "share" in question.language.units.get(quantity.unit, ()):
                ways[f"{name} as a fraction"] = Constant(float(f"{number / 100:.12g}"))
    return ways


def spelled(constant: Written) -> str:
    """For storage."""
    return json.dumps(codec.encode(constant), ensure_ascii=False)


def _is_written(part: object) -> bool:
    return isinstance(part, Written) and not isinstance(getattr(part, "value", None), bool)


def _places(select: Select) -> dict[Written, list[Call | Aggregate]]:
    """The calls that take each constant. Where one is compared with, its other uses are a formula's own."""
    places: dict[Any, list[Call | Aggregate]] = {}
    for call in (part for part in codec.parts(select) if isinstance(part, Call | Aggregate)):
        for constant in filter(_is_written, call.arguments):
            places.setdefault(constant, []).append(call)
    return {
        constant: [call for call in calls if call.function in _COMPARISONS] or calls
        for constant, calls in places.items()
    }


def is_date(constant: Written) -> bool:
    if not isinstance(constant, Constant):
        return True
    return bool(re.fullmatch(r"(19|20)\d\d(\.0|-\d\d.*)?", str(constant.value)))


def dates_in(select: Select) -> set[Written]:
    return set(filter(is_date, _places(select)))


def ways_used(select: Select, quantity: Quantity, question: Question) -> Ways:
    """The ways in which the query has the quantity; none if a like number in it may mean something else."""
    places, used = _places(select), Ways()
    own = {constant: constant for constant in places}  # 5 and 5.0 are equal, but are stored apart
    for name, constant in ways_to_write(quantity, question).items():
        # What follows a period can only bound it, and what precedes it is only compared with it.
        is_bound = all(call.function in ("<", ">=") for call in places.get(constant, ()))
        is_apt = is_bound if name.startswith("next") else bool(used) or not name.endswith("before")
        if constant in places and is_apt and constant not in used.values():
            used[name] = own[constant]
    if not all(isinstance(constant, Constant) for constant in used.values()):
        used = {name: constant for name, constant in used.items() if name not in _PARTS_OF_A_DATE}
    if any(len({call.arguments[0] for call in places[c]}) > 1 and not is_date(c) for c in used.values()):
        return {}
    limits = {part.limit for part in codec.parts(select) if isinstance(part, Select)} - {1}
    if quantity.sign == "=" and quantity.number and quantity.number[0] in limits:
        return {} if used else {LIMIT: Constant(int(quantity.number[0]))}
    return used


def in_place_of(used: Iterable[str], quantity: Quantity, question: Question) -> Ways | None:
    """The quantity in each of these ways, if it can be written in all."""
    ways, found = ways_to_write(quantity, question), Ways()
    for name in used:
        if not (options := [ways[other] for other in _STAND_INS.get(name, (name,)) if other in ways]):
            return None
        found[name] = options[0]
    if isinstance(limit := found.get(LIMIT), Constant):
        if not (isinstance(limit.value, int | float) and 1 <= limit.value < 2**31 and limit.value % 1 == 0):
            return None
        found[LIMIT] = Constant(int(limit.value))
    return found


def with_constants(select: Select, new: Mapping[str, Written], limits: Mapping[str, Written]) -> Select:
    """Both are by the old constant, `spelled`."""
    swaps = {old: new[spelled(old)] for old in _places(select) if spelled(old) in new}
    functions = {old: {call.function for call in calls} for old, calls in _places(select).items()}

    def change(part: Any) -> Any:
        if isinstance(part, Call | Aggregate):
            own: dict[Any, Written] = {
                old: to for old, to in swaps.items() if part.function in functions[old]
            }
            return replace(
                part, arguments=tuple(own.get(a, a) if _is_written(a) else a for a in part.arguments)
            )
        limit = limits.get(spelled(Constant(part.limit))) if isinstance(part, Select) else None
        return replace(part, limit=limit.value) if isinstance(limit, Constant) else part

    return codec.rewritten(select, change)
