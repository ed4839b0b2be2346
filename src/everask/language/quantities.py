"""Numbers and dates in a question, with the comparison that they are part of."""

import datetime
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, cast

from everask.language.language import Language
from everask.language.tokens import Token

Sign = Literal["<", "<=", "=", ">=", ">"]
Bounds = tuple[tuple[Sign, float], ...]
_OPPOSITE: dict[Sign, Sign] = {"<": ">", "<=": ">=", "=": "=", ">=": "<=", ">": "<"}
_ISO_DATE = re.compile(r"(\d{4})[-/](0?[1-9]|1[0-2])(?:[-/]([0-3]?\d))?(?![\w/-])")
_NUMBER = re.compile(r"(\d{1,3}(?:,\d{3})+|\d{1,18})(\.\d+)?([a-z]*)(?!\w|[-/.:,]\d)", re.IGNORECASE)
FEW = 50
"""A number below this may well count things."""
_DAY_SECONDS, _LAST_YEAR = 86_400, 2200
_DAY = re.compile(r"([0-3]?\d)(st|nd|rd|th)?")


def mirrored(sign: Sign) -> Sign:
    return _OPPOSITE[sign]


@dataclass(frozen=True)
class Quantity:
    span: range
    number: tuple[float, float] | None
    """The first and last number meant; they differ only for a range."""
    period: tuple[float, float] | None
    """Its start and the start of what follows, as year.MMDD, if it may be a time."""
    sign: Sign = "="
    age: bool = False
    """Whether the sign is that of an age, which is the reverse of a date's."""
    unit: str = ""
    tail: range = range(0)
    """The last words of "three ships or more"."""

    def in_unit_of(self, label: Sequence[str], language: Language) -> "Quantity | None":
        """Converted to the unit that a property's label names, if any; None if it cannot be."""
        scale = max((language.scales.get(word, 1) for word in label), default=1)
        if self.number and self.number[0] >= scale > 1:  # "budget (million)"
            return replace(self, number=(self.number[0] / scale, self.number[1] / scale))
        stored = next((language.units[word] for word in reversed(label) if word in language.units), None)
        if not (self.unit and stored and self.number):
            return self
        said = language.units[self.unit]
        if any(language.units.get(word) == said for word in label):  # "days a week"
            return self
        factor = next((said[kind] / size for kind, size in stored.items() if kind in said), None)
        low, high = (float(f"{number * (factor or 0):.12g}") for number in self.number)
        return replace(self, number=(low, high)) if factor else None

    def as_birth_date(self) -> "Quantity | None":
        """The dates of birth of those who are this many years old today."""
        if not self.number or self.period or not all(0 <= age < 150 and age % 1 == 0 for age in self.number):
            return None
        today, (low, high) = datetime.date.today(), map(int, self.number)
        first, last = (period_of(today.year - age, today.month, today.day)[1] for age in (high + 1, low))
        return replace(self, number=None, period=(first, last), age=True)

    def bounds(self, dates: bool) -> Bounds | None:
        if dates:
            if self.period is None:
                return None
            sign, (start, end) = _OPPOSITE[self.sign] if self.age else self.sign, self.period
            if start >= end or (start < 1) != (end < 1):
                return None  # "November to February" does not say which years
            if sign == "=":
                return (">=", start), ("<", end)
            return ((">=" if ">" in sign else "<", end if sign in (">", "<=") else start),)
        if self.number is None:
            return None
        low, high = sorted(self.number)
        return ((self.sign, low),) if low == high else ((">=", low), ("<=", high))


def period_of(year: int, month: int = 0, day: int = 0) -> tuple[float, float]:
    following = (year, month, day + 1) if day else (year, month + 1, 0) if month else (year + 1, 0, 0)
    start, end = (float("{}.{:02}{:02}".format(*date)) for date in ((year, month, day), following))
    return start, end


def half_year(year: int, half: int) -> tuple[float, float]:
    return period_of(year, 6 * half + 1)[0], period_of(year, 6 * half + 6)[1]


def relative_period(unit: str, offset: int, length: int = 1) -> tuple[float, float]:
    """`length` days, weeks, months, quarters or years of the calendar, from `offset` of them after today's."""
    today = datetime.date.today()

    def start(count: int) -> float:
        if unit in ("day", "week"):
            days = count if unit == "day" else 7 * count - today.weekday()
            return period_of(*(today + datetime.timedelta(days)).timetuple()[:3])[0]
        size = {"month": 1, "quarter": 3, "year": 12}[unit]
        year, month = divmod(((12 * today.year + today.month - 1) // size + count) * size, 12)
        return period_of(year, month + 1 if month else 0)[0]

    return start(offset), start(offset + length)


def recent_period(count: float, unit: str, language: Language) -> tuple[float, float] | None:
    """The last so many days or months, up to and including today."""
    seconds = language.units.get(unit, {}).get("time", 0)
    days = (
        round(count * seconds / _DAY_SECONDS) if seconds >= _DAY_SECONDS else 0
    )  # past 4000 hours is a meter
    return relative_period("day", -days, days + 1) if 0 < days < 100_000 else None


def relative_date(words: Sequence[str], at: int, language: Language) -> Quantity | None:
    for phrase, (unit, offset) in language.relative.items():
        if tuple(words[at : at + len(phrase)]) == phrase:
            return Quantity(range(at, at + len(phrase)), None, relative_period(unit, offset))
    return None


def _month(word: str, language: Language) -> int:
    months = enumerate(language.numbers["months"], 1)
    return next((number for number, name in months if len(word) >= 3 and name.startswith(word)), 0)


def _spelled_date(words: Sequence[str], at: int, language: Language) -> Quantity | None:
    """5 March 2020, 5th of March 2020, March 5, 2020 or March 2020."""
    day = month = 0
    for position in range(at, min(at + 4, len(words))):
        word = words[position]
        if month and re.fullmatch(r"\d{4}", word):
            return Quantity(range(at, position + 1), None, period_of(int(word), month, day))
        if not day and (found := _DAY.fullmatch(word)):
            day = int(found[1])
        elif not month and _month(word, language):
            month = _month(word, language)
        elif word != "of" or position == at:
            break
    return None


def _date_without_year(words: Sequence[str], at: int, language: Language) -> Quantity | None:
    """March, 5 March or March 5; a preposition tells it from a name, and a verb from May."""
    ahead = [*(p for p in range(at, min(at + 3, len(words))) if words[p] != "of" or p == at)][:2]
    months = {p: month for p in ahead if (month := _month(words[p], language))}
    days = {p: int(found[1]) for p in ahead if (found := _DAY.fullmatch(words[p])) and int(found[1]) < 32}
    introduced = any(word in language.numbers["dating"] for word in words[max(at - 1, 0) : at])
    if months and days and (introduced or words[min(months)] != "may"):
        return Quantity(range(at, ahead[-1] + 1), None, period_of(0, *months.values(), *days.values()))
    is_plain = words[at] in language.numbers["months"] and words[at] != "may"
    if at in months and (is_plain or introduced):
        return Quantity(range(at, at + 1), None, period_of(0, months[at]))
    return None


def quarter_of(year: int, quarter: int) -> tuple[float, float]:
    return period_of(year, 3 * quarter - 2)[0], period_of(year, 3 * quarter)[1]


def _quarter(words: Sequence[str], at: int, language: Language) -> Quantity | None:
    """Q1 or "first quarter", with or without a year."""
    spelled = [n for n, names in enumerate(language.numbers["quarters"], 1) if words[at] in names.split("/")]
    if re.fullmatch("q[1-4]", words[at]):
        number, stop = int(words[at][1]), at + 1
    elif spelled and list(words[at + 1 : at + 2]) == language.numbers["quarter"]:
        number, stop = spelled[0], at + 2
    else:
        return None
    dated = stop + ("".join(words[stop : stop + 1]) in language.prepositions)
    if re.fullmatch(r"[0-9]{4}", year := "".join(words[dated : dated + 1])):
        return Quantity(range(at, dated + 1), None, quarter_of(int(year), number))
    return Quantity(range(at, stop), None, quarter_of(0, number))


def _spelled_number(words: Sequence[str], at: int, language: Language) -> tuple[float, range] | None:
    units, tens, times = (language.numbers[name] for name in ("units", "tens", "times"))
    word, (second, third) = words[at], [*words[at + 1 : at + 3], "", ""][:2]
    is_compared = at > 0 and words[at - 1] in ("than", "least", "exactly", "most", "only")
    if word in ("twenty", *tens):
        ones = units.index(second) if second in units[1:10] else 0
        return 10 * ["twenty", *tens].index(word) + 20 + ones, range(at, at + 1 + bool(ones))
    if word in units[1:] and (word not in language.function or is_compared):
        return units.index(word), range(at, at + 1)
    if word in times and (is_compared or word != times[0]):
        return times.index(word) + 1, range(at, at + 1)
    if word == units[0] and is_compared:
        return 0, range(at, at + 1)
    if word in language.numbers["half"] and second in language.articles and third in language.scales:
        return 0.5, range(at, at + 2)
    return (1, range(at, at + 1)) if word == "a" and second in language.scales else None


def _plain(text: str, tokens: Sequence[Token], at: int, language: Language) -> Quantity | None:
    words, start = [token.text for token in tokens], tokens[at].start

    def span_to(end: int) -> range:
        return range(at, next((i for i in range(at, len(tokens)) if tokens[i].start >= end), len(tokens)))

    if re.search(r"\w[-/:.]$", text[:start]):
        return None  # the tail of a code
    if date := _ISO_DATE.match(text, start):
        return Quantity(span_to(date.end()), None, period_of(*(int(part or 0) for part in date.groups())))
    if spelled := _spelled_date(words, at, language) or relative_date(words, at, language):
        return spelled
    if yearless := _date_without_year(words, at, language):
        return yearless
    if words[at] in language.numbers["recent"] and at + 2 < len(words):
        count = _plain(text, tokens, at + 1, language)
        if count and count.number and (recent := recent_period(count.number[0], count.unit, language)):
            return Quantity(range(at, count.span.stop + 1), None, recent)
    ahead = [word for word in words[at : at + 4] if word not in language.prepositions]
    if (
        len(ahead) > 2
        and words[at] in language.numbers["halves"]
        and ahead[1] in language.numbers["half"]
        and re.fullmatch(r"[0-9]{4}", ahead[2])
    ):
        return Quantity(
            range(at, words.index(ahead[2], at) + 1),
            None,
            half_year(int(ahead[2]), language.numbers["halves"].index(words[at])),
        )
    if quarter := _quarter(words, at, language):
        return quarter
    period = None
    if found := _NUMBER.match(text, start):
        digits, fraction, suffix = found[1], found[2] or "", found[3].lower()
        value, span = float(digits.replace(",", "") + fraction), span_to(found.end())
        if len(digits) == 4 and value <= _LAST_YEAR and not fraction and suffix in ("", "s"):
            period = (value, value + (10 if suffix else 1))
        if suffix == "s":
            return Quantity(span, None, period) if period else None
        if suffix and suffix not in (*language.scales, *language.units, "st", "nd", "rd", "th"):
            return None
        value *= language.scales.get(suffix, 1) * (-1 if text[:start].endswith("-") else 1)
    elif number := _spelled_number(words, at, language):
        value, span = float(number[0]), number[1]
    else:
        return None
    if span.stop < len(words) and words[span.stop] in language.scales:
        value, span, period = (
            round(value * language.scales[words[span.stop]], 6),
            range(at, span.stop + 1),
            None,
        )
    after = words[span.stop] if span.stop < len(words) else ""
    written = (
        after,
        found[3].lower() if found else "",
        text[:start].rstrip()[-1:],
        text[tokens[span[-1]].end :].lstrip()[:1],
    )
    unit = next(
        (mark for mark in written if mark in language.units and (mark.isalpha() == (mark in written[:2]))), ""
    )
    return Quantity(span, (value, value), None if unit else period, unit=unit)


def compared(quantity: Quantity, words: Sequence[str], language: Language) -> Quantity:
    start, stop = quantity.span.start, quantity.span.stop
    start -= start > 0 and words[start - 1] in language.numbers["fillers"]  # after the year 2008
    start -= start > 0 and words[start - 1] in language.determiners
    before = [(phrases.length_before(words, start), sign) for sign, phrases in language.comparisons.items()]
    length, sign = max(before)
    if length:
        return replace(quantity, span=range(start - length, stop), sign=cast(Sign, sign))
    if quantity.unit and start and words[start - 1] in language.numbers["within"]:
        return replace(quantity, span=range(start - 1, stop), sign="<=")
    counter = "".join(words[stop : stop + 1])
    after = stop + (
        bool(counter)
        and (counter == quantity.unit or (counter in language.determiners and not counter.isascii()))
    )
    for sign, phrases in language.comparisons_after.items():
        if length := phrases.length_at(words, after):
            return replace(quantity, span=range(quantity.span.start, after + length), sign=cast(Sign, sign))
        per = stop + 3 * any(word in language.articles for word in words[stop + 1 : stop + 2])  # hours a week
        for at in (stop + 1, per):
            if length := phrases.length_at(words, at):
                return replace(quantity, tail=range(at, at + length), sign=cast(Sign, sign))
    if start > 1 and words[start - 1] in language.numbers["than"]:
        bases, ends = [*language.lexicon.graded(words[start - 2]), words[start - 2]], language.superlatives
        less = any(base in ends["low"] or base in ends["earlier"] or base in ends["newer"] for base in bases)
        less ^= start > 2 and words[start - 3] == "less"
        age = any(base in ends["older"] or base in ends["newer"] for base in bases)
        return replace(quantity, span=range(start - 1, stop), sign="<" if less else ">", age=age)
    return quantity


def _date_sharing_end(words: Sequence[str], at: int, language: Language) -> Quantity | None:
    """The first date of "between March and May 2024", or of "from 1 to 10 May 2025"."""
    links = [p for p in range(at + 1, min(at + 4, len(words))) if words[p] in language.numbers["range_link"]]
    if not links or not (_opens_range(words, at, language) or words[links[0]] == "to"):
        return None
    later, own = _spelled_date(words, links[0] + 1, language), words[at : links[0]]
    if later is None or _spelled_date(own, 0, language):
        return None
    rest = [word for word in words[later.span.start : later.span.stop] if not _DAY.fullmatch(word)]
    whole = _spelled_date([*own, rest[-1]], 0, language) or _spelled_date([*own, *rest], 0, language)
    return replace(whole, span=range(at, links[0])) if whole else None


def _opens_range(words: Sequence[str], at: int, language: Language) -> bool:
    return at > 0 and words[at - 1] in language.numbers["range"]


def find_quantities(text: str, tokens: Sequence[Token], language: Language) -> Iterator[Quantity]:
    words, at = [token.text for token in tokens], 0
    while at < len(tokens):
        first = _date_sharing_end(words, at, language) or _plain(text, tokens, at, language)
        if first is None:
            at += 1
            continue
        link = first.span.stop
        opens = _opens_range(words, at, language)
        links = link + 1 < len(words) and words[link] in language.numbers["range_link"]
        if links and (opens or words[link] == "to") and (last := _plain(text, tokens, link + 1, language)):
            number = first.number and last.number and (first.number[0], last.number[1])
            period = first.period and last.period and (first.period[0], last.period[1])
            quantity = Quantity(
                range(at - opens, last.span.stop), number, period, unit=last.unit or first.unit
            )
        else:
            quantity = compared(first, words, language)
        yield quantity
        at = quantity.span.stop
