"""Conditions on dates, in their many spellings."""

import calendar
from datetime import date, timedelta

from everask.query.relational import Call, Expression, Period, Relative

from .phrasing import GAP, Unfit
from .quantities import in_words
from .subjects import Attribute
from .writer import Writer, call

Point = tuple[Expression, str]
_UNITS = ("day", "week", "month", "quarter", "year")
_BOUNDS = {"since": ">=", "after": ">", "before": "<", "until": "<="}
_SPANS = {
    "day": (7, 10, 14, 30, 30, 45, 60, 90, 180),
    "week": (2, 3, 4, 6, 8),
    "month": (2, 3, 6, 12, 18),
    "year": (2, 3, 5, 10),
}


def _ordinal(number: int) -> str:
    return f"{number}{'th' if 10 < number < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def _slots(w: Writer, day: date, with_year: bool = True) -> dict[str, str | None]:
    quarter = (day.month + 2) // 3
    slots = {
        "m": str(day.month),
        "mm": f"{day.month:02}",
        "d": str(day.day),
        "dd": f"{day.day:02}",
        "q": str(quarter),
    }
    if w.language == "en":
        month = w.one_of([calendar.month_name[day.month], calendar.month_abbr[day.month]])
        slots |= {
            "month": month,
            "dth": _ordinal(day.day),
            "qth": ("first", "second", "third", "fourth")[quarter - 1],
        }
    else:
        slots |= {"month": in_words(w, day.month, 0.2), "qth": in_words(w, quarter, 0.8)}
    if with_year:
        slots |= {"y": str(day.year), "yy": str(day.year)[2:] if 2010 <= day.year < 2035 else None}
    # 3/5/2024 has the month first, so the day comes first only where it can be no month.
    return slots | {"late": slots["d"] if day.day > 12 else None}


def some_day(w: Writer, attribute: Attribute) -> date:
    value = w.one_of(attribute.values)
    return date(value.year, value.month, value.day) + timedelta(w.random.randint(-200, 200) * w.chance(0.4))


def point(w: Writer, day: date, unit: str, with_year: bool = True) -> Point:
    year = day.year if with_year or unit == "year" else None
    parts = {
        "quarter": {"quarter": (day.month + 2) // 3},
        "month": {"month": day.month},
        "day": {"month": day.month, "day": day.day},
    }
    text = w.say(f"{unit}.{'dated' if year else 'undated'}", **_slots(w, day))
    return Period(year, **parts.get(unit, {})), w.spaced(text)


def relative(w: Writer, unit: str, offset: int) -> Point:
    return Relative(unit, offset), w.say(
        f"{unit}.{ {-2: 'before_last', -1: 'last', 0: 'this', 1: 'next'}[offset] }"
    )


def _longer(w: Writer, weights: dict[str, float]) -> str:
    """A unit, if there is one, that holds several of those that the question groups by."""
    shortest = _UNITS.index(w.grain) + 1 if w.grain in _UNITS else 0
    return w.weighted(
        {unit: weight for unit, weight in weights.items() if unit in _UNITS[min(shortest, 4) :]}
    )


def some_unit(w: Writer, attribute: Attribute) -> str:
    return _longer(w, {"year": 5, "quarter": 2, "month": 5, "day": 0 if attribute.column.is_monthly else 2})


def two_periods(w: Writer, attribute: Attribute) -> tuple[Point, Point]:
    """The earlier and the later."""
    if attribute.kind == "year":
        year = w.one_of(attribute.values)
        return tuple((y, w.say("year.dated", y=str(y))) for y in (year - w.one_of((1, 1, 1, 2, 5)), year))
    if w.chance(0.2):
        unit = w.one_of(("year", "month", "month", "quarter", "week"))
        return relative(w, unit, -1), relative(w, unit, 0)
    day, unit = some_day(w, attribute), w.one_of(("year", "year", "quarter", "month", "month"))
    days = {"year": 365, "quarter": 91, "month": 30}[unit] * w.one_of((1, 1, 1, 2, 3))
    day = day.replace(day=15)
    earlier = day - timedelta(days)
    with_year = earlier.year != day.year or w.chance(0.5)
    return point(w, earlier, unit, with_year), point(w, day, unit, with_year)


def _range(w: Writer, attribute: Attribute) -> tuple[Call, str]:
    day, unit, with_year = some_day(w, attribute), some_unit(w, attribute), w.chance(0.65)
    if unit == "day" and day.day < 20 and w.chance(0.5):
        end, year = day.replace(day=w.random.randint(day.day + 1, 28)), day.year if with_year else None
        text = w.say(f"days.{'dated' if year else 'undated'}", **_slots(w, day), e=str(end.day))
        return call(
            "between", attribute.field, *(Period(year, None, d.month, d.day) for d in (day, end))
        ), text
    end = day + timedelta({"year": 366, "quarter": 92, "month": 31, "day": 9}[unit] * w.random.randint(1, 4))
    with_year |= end.year != day.year
    (first, a), (last, b) = point(w, day, unit, with_year), point(w, end, unit, with_year)
    if with_year and unit != "year" and end.year == day.year and w.chance(0.7):
        a, b = point(w, day, unit, False)[1], point(w, end, unit, False)[1]
        return call("between", attribute.field, first, last), w.say(
            "range.in_year", a=a, b=b, y=str(day.year)
        )
    return call("between", attribute.field, first, last), w.say("range", a=a, b=b)


def _moving(w: Writer, field: Expression) -> tuple[Call, str]:
    form = w.weighted({"last_n": 6, "next_n": 2, "to_date": 2, "ago": 1.5, "past": 0.5, "future": 0.5})
    if form == "to_date":
        unit = _longer(w, {"year": 5, "month": 2, "quarter": 1})
        return call("between", field, Relative(unit), Relative("day")), w.say(f"{unit}.to_date")
    if form in ("past", "future"):
        return call("<" if form == "past" else ">", field, Relative("day")), w.say(form)
    unit = _longer(w, {"day": 4, "week": 1, "month": 3, "year": 1})
    count = w.one_of(_SPANS[unit])
    text = w.say(form, span=w.say(f"{unit}.span", n=in_words(w, count, counts=True)))
    if form == "next_n":
        return call("between", field, Relative("day"), Relative(unit, count, whole=False)), text
    return call(">=" if form == "last_n" else "<", field, Relative(unit, -count, whole=False)), text


def _recurring(w: Writer, attribute: Attribute) -> tuple[Call, str]:
    if attribute.column.is_monthly:
        raise Unfit
    if attribute.has_times and w.chance(0.6):
        hour, number = call("hour", attribute.field), w.random.randint(6, 22)
        form = w.weighted({"hour.from": 3, "hour.before": 3, "morning": 1, "afternoon": 1})
        if form in ("morning", "afternoon"):
            return call("<", hour, 12) if form == "morning" else call("between", hour, 12, 17), w.say(form)
        half = {"am" if number < 12 else "pm" if number < 18 else "evening": str((number - 1) % 12 + 1)}
        return call(">=" if form == "hour.from" else "<", hour, number), w.say(form, h=str(number), **half)
    weekday, form = call("weekday", attribute.field), w.weighted({"weekend": 3, "workday": 1, "weekday": 3})
    if form == "weekday":
        name = calendar.day_name[w.random.randrange(7)]
        return call("=", weekday, name), w.say(form, day=w.say(name))
    weekend = call("in", weekday, "Saturday", "Sunday")
    return weekend if form == "weekend" else call("not", weekend), w.say(form)


def when(w: Writer, attribute: Attribute) -> tuple[Call, dict[str, str]]:
    """The slot `when` is an adverbial ("in May"); `period`, if there is one, is a noun ("May")."""
    field = attribute.field
    form = w.weighted(
        {
            "in": 10,
            "relative": 4,
            "bound": 4,
            "range": 2.5,
            "either": 0.8,
            "moving": 3,
            "half": 0.7,
            "recurring": 1,
            "outside": 0.3,
        }
    )
    if w.grain in ("year", "fiscal_year"):
        form = w.one_of(("bound", "range"))
    if attribute.kind == "year":
        return _when_in_years(w, attribute, form)
    if form in ("range", "moving", "recurring"):
        condition, text = (
            _moving(w, field)
            if form == "moving"
            else {"range": _range, "recurring": _recurring}[form](w, attribute)
        )
        return condition, {"when": text}
    day = some_day(w, attribute)
    if form == "half":
        start, year = w.one_of((1, 7)), day.year if w.chance(0.75) else None
        text = w.say("half.first" if start == 1 else "half.second")
        text = w.say("half.dated", half=text, y=str(year)) if year else text
        condition = call("between", field, Period(year, month=start), Period(year, month=start + 5))
        return condition, {"when": w.say("in", period=text), "period": text}
    if form == "either":
        (first, a), (second, b) = two_periods(w, attribute)
        return call("in", field, first, second), {"when": w.say("in", period=w.say("or", a=a, b=b))}
    if is_relative := form == "relative" or (form == "bound" and w.chance(0.15)):
        unit = _longer(w, {"day": 2, "week": 2, "month": 5, "quarter": 2, "year": 5})
        period, text = relative(w, unit, w.weighted({-1: 10, 0: 8, 1: 1.5, -2: 0.5}))
    else:
        unit = some_unit(w, attribute)
        period, text = point(w, day, unit, w.chance(0.65))
    if form == "bound":
        bound = w.one_of(list(_BOUNDS))
        return call(_BOUNDS[bound], field, period), {"when": w.say(bound, period=text)}
    if form == "outside":
        return call("<>", field, period), {"when": w.say(form, period=text)}
    adverbial = text if is_relative else w.say("on" if unit == "day" else "in", period=text)
    return call("=", field, period), {"when": adverbial, "period": text}


def _when_in_years(w: Writer, attribute: Attribute, form: str) -> tuple[Call, dict[str, str]]:
    (first, a), (year, text) = two_periods(w, attribute)
    if form in ("bound", "moving"):
        bound = w.one_of(list(_BOUNDS))
        return call(_BOUNDS[bound], attribute.field, year), {"when": w.say(bound, period=text)}
    if form == "range":
        return call("between", attribute.field, first, year), {"when": w.say("range", a=a, b=text)}
    if form == "either":
        return call("in", attribute.field, first, year), {
            "when": w.say("in", period=w.say("or", a=a, b=text))
        }
    return call("=", attribute.field, year), {"when": w.say("in", period=text), "period": text}


def main_date(w: Writer, kinds: str = "date year") -> tuple[Attribute, dict[str, object]]:
    """Mostly the table's default date. The slots are `c`, `did` if it has a verb, and `unsaid` if it needs neither."""
    attribute = w.subject.date
    if attribute is None or attribute.kind not in kinds or w.chance(0.2):
        attribute = w.pick(kinds, lambda a: not a.is_joined or w.chance(0.3))
    is_default = attribute is w.subject.date or attribute.column.label.lower() in ("year", "年份", "年度")
    sense = w.sense(attribute)
    if is_default and "named" not in sense and w.chance(0.8):
        return attribute, {"unsaid": GAP}
    return attribute, {"c": w.name(attribute), "did": sense.get("did")}
