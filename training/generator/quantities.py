"""Numbers that suit a column, comparisons with them, and their spellings."""

import math
from functools import lru_cache

import cn2an

from everask.query.data_model import FRACTION
from everask.query.relational import Call, Expression

from .subjects import Attribute
from .writer import Writer, call

_WORDS = dict(enumerate("zero one two three four five six seven eight nine ten eleven twelve".split()))
_WORDS |= {15: "fifteen", 20: "twenty", 30: "thirty", 40: "forty", 50: "fifty", 100: "a hundred"}
_WORDS |= {500: "five hundred", 1000: "a thousand", 10**4: "ten thousand", 10**6: "a million"}
_STEPS = {
    "en": ((10**9, "billion"), (10**6, "million"), (1000, "thousand")),
    "zh": ((10**8, "hundred_million"), (10**4, "ten_thousand"), (1000, "thousand")),
}
_COMPARISONS = {
    "over": ">",
    "at_least": ">=",
    "under": "<",
    "at_most": "<=",
    "exactly": "=",
    "between": "between",
}


def digits(number: float) -> str:
    return f"{number:.8f}".rstrip("0").rstrip(".")


def rounded(number: float, figures: int) -> float:
    number = round(number, figures - 1 - math.floor(math.log10(abs(number)))) if number else 0
    return int(number) if number == int(number) else number


@lru_cache(10_000)
def _in_chinese(number: int) -> str:
    text = cn2an.an2cn(number)
    return "两" + text[1:] if text[0] == "二" and text[1:2] in ("百", "千", "万", "亿") else text


def in_words(w: Writer, number: int, probability: float = 0.25, counts: bool = False) -> str:
    """A whole number, now and then spelt out. Where it `counts` things, Chinese has 两 for 2."""
    if not w.chance(probability):
        return str(number)
    if w.language == "en":
        return _WORDS.get(number, str(number))
    return "两" if counts and number == 2 else _in_chinese(number)


def spell(w: Writer, number: float, attribute: Attribute | None = None) -> str:
    unit = attribute.column.unit if attribute else ""
    if unit == FRACTION and abs(number) <= 1 and w.chance(0.85):
        return w.say("percentage", n=digits(number * 100))
    if unit == "%" and w.chance(0.8):
        return w.say("percentage", n=digits(number))
    number *= attribute.column.scale if attribute else 1
    text = digits(number)
    size, step = next(((size, step) for size, step in _STEPS[w.language] if number >= size), (0, ""))
    if (
        size
        and len(digits(number / size)) < (4 if size == 1000 else 5)
        and w.chance(0.5 if number < 10**5 else 0.8)
    ):
        text = w.say(step, n=digits(number / size))
    elif number == int(number) and number >= 1000 and w.chance(0.4 if w.language == "en" else 0.05):
        text = f"{int(number):,}"
    elif number == int(number) and number >= 0 and number == rounded(number, 2):
        text = in_words(w, int(number), 0.12)
    if attribute and text[0] != "-" and w.chance(0.4) and (text[0].isdigit() or w.language == "zh"):
        units = w.sense(attribute).get("unit")
        return (
            w.maybe(f"unit.{unit}", {"n": text})
            or w.maybe("unit", {"n": text, "unit": unit if unit.isalpha() and unit != FRACTION else units})
            or text
        )
    return text


def threshold(w: Writer, attribute: Attribute, times: float = 1) -> float:
    number = w.one_of(attribute.values[1:-1]) * times
    number = rounded(number, w.weighted({1: 5, 2: 4, 3: 1}))
    return round(number) if attribute.column.type == "integer" else number


def comparison(
    w: Writer, left: Expression, attribute: Attribute | None, *numbers: float
) -> tuple[Call, dict[str, str]]:
    """Compares with the first number, or puts between the two. The slots are `cmp`, `n` and the comparison's name."""
    low, high = sorted(numbers)
    is_whole = attribute is None or attribute.column.type == "integer"
    weights = {
        "over": 8,
        "at_least": 4,
        "under": 4,
        "at_most": 2,
        "exactly": is_whole and high < 100,
        "between": 2 * (low < high),
    }
    name = w.weighted(weights)
    if name == "between":
        text = w.say(name, a=spell(w, low, attribute), b=spell(w, high, attribute))
        return call(name, left, low, high), {"cmp": text}
    number = spell(w, numbers[0], attribute)
    return call(_COMPARISONS[name], left, numbers[0]), {"cmp": w.say(name, n=number), name: number}
