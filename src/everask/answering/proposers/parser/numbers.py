"""The numbers in a question. What each is for, such as a limit, a day or a bound, is left to the parser."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from everask.answering.proposers.parser.catalogue import Item
from everask.language.chinese_quantities import value_of
from everask.language.question import Question
from everask.query.data_model import FRACTION

DIGITS = re.compile(r"[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+")
_CHARACTERS = re.compile("(?<![0-9])[一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]*")
_SCALE = re.compile(r" ?([a-z]+|[十百千万亿]+)")
_PERCENT = re.compile(r" ?(%|％|percent|per cent|pct|个点)")
_MARKS = {"k": 1e3, "w": 1e4, "m": 1e6, "mm": 1e6, "mn": 1e6, "mil": 1e6, "b": 1e9, "bn": 1e9, "grand": 1e3}
_LAST_CENTURY, _LONGEST = 50, 18


class Number(NamedTuple):
    value: float
    start: int = 0
    stop: int = 0
    """In characters; 0 for one that is only in the previous query."""
    is_percent: bool = False
    is_scaled: bool = False
    """Whether a word such as million multiplied it."""

    @property
    def year(self) -> float:
        """'24 is 2024."""
        return (
            self.value if self.value >= 100 else self.value + (1900 if self.value > _LAST_CENTURY else 2000)
        )

    def against(self, item: Item | None) -> float:
        """In the terms that a column is stored in."""
        if not (item and item.column and self.stop):
            return self.value
        if self.is_percent and item.column.unit == FRACTION:
            return self.value / 100
        if item.column.scale > 1 and (self.is_scaled or self.value >= item.column.scale):
            return self.value / item.column.scale
        return self.value

    def features(self, text: str) -> list[float]:
        value, before, after = self.value, text[: self.start][-1:], text[self.stop :][:1]
        is_whole = value % 1 == 0
        features = [
            is_whole,
            is_whole and 1900 <= value <= 2100,
            is_whole and 1 <= value <= 12,
            is_whole and 1 <= value <= 31,
            self.is_percent,
            self.is_scaled,
            value < 0,
            round(math.log10(1 + abs(value)) / 6, 2),
            not self.stop,
            before.isascii() and before.isalpha(),
            before in ("-", "/", ":"),
            bool(self.stop) and after in ("-", "/", ":"),
        ]
        return list(map(float, features))


def _in_digits(question: Question, text: str) -> Iterator[Number]:
    for found in (found for found in DIGITS.finditer(text) if len(found[0]) <= _LONGEST):
        sign = -1 if re.search(r"(^|[^0-9a-z])[-−][$£€¥]?$|minus $|负$", text[: found.start()]) else 1
        value = sign * float(found[0].replace(",", ""))
        yield Number(value, *found.span(), bool(_PERCENT.match(text, found.end())))
        if word := _SCALE.match(text, found.end()):
            scale = question.language.scales.get(word[1]) or _MARKS.get(word[1])
            if scale := scale or (None if word[1].isascii() else value_of(f"1{word[1]}")):
                yield Number(round(value * scale, 6), found.start(), word.end(), is_scaled=True)


def numbers_in(question: Question, text: str) -> list[Number]:
    """`text` is the question's, in lower case. 5m gives both 5 and five million."""
    found = list(_in_digits(question, text))
    for said in _CHARACTERS.finditer(text):
        if said[0] != "一" and len(said[0]) <= _LONGEST and (value := value_of(said[0])) is not None:
            is_percent = text[: said.start()].endswith("百分之")
            found.append(Number(value, *said.span(), is_percent, said[0][-1] in "万亿"))
    for quantity in question.quantities:
        start, stop = question.words[quantity.span.start].start, question.words[quantity.span[-1]].end
        if quantity.number and not any(start < number.stop and number.start < stop for number in found):
            is_percent = bool(_PERCENT.match(text, stop))
            found += [Number(value, start, stop, is_percent) for value in dict.fromkeys(quantity.number)]
    return found
