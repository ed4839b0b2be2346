"""Keeping a query's dates as they were said, so that "last month" moves with the calendar."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import get_args

from everask.answering.memory import constants
from everask.answering.memory.anchoring.lost import Lost
from everask.language.detection import read_question
from everask.language.quantities import Quantity
from everask.language.question import Speller
from everask.query import algebra as q
from everask.query.anchors import Bounds, SaidConstant, SaidDate
from everask.query.codec import StoredQuery, parts
from everask.query.relational import Relative, Select


def _readings(quantity: Quantity) -> list[Bounds | None]:
    """As a date, as an age, and under the sign of a condition that it was typed into."""
    born = quantity.as_birth_date()
    signed = (replace(quantity, sign=sign).bounds(True) for sign in get_args(q.Sign))
    return [quantity.bounds(True), born.bounds(True) if born else None, *signed]


def _signs(bounds: Bounds | None) -> list[str]:
    return [sign for sign, _ in bounds or ()]


class Dates:
    def __init__(self, speller: Speller) -> None:
        self._speller = speller

    def _in(self, text: str) -> list[Bounds | None]:
        quantities = read_question(text, self._speller).quantities
        return [bounds for quantity in quantities for bounds in _readings(quantity)]

    def today(self, said: SaidDate) -> Bounds:
        readings = self._in(said.text)
        if not (0 <= said.reading < len(readings) and (bounds := readings[said.reading])):
            raise Lost("unknown_date")
        return bounds

    def said(self, query: StoredQuery, texts: Sequence[str]) -> Iterator[SaidDate]:
        """The query's dates that these texts give today."""
        for bounds in _dates_of(query):
            found = ((text, at) for text in texts for at, read in enumerate(self._in(text)) if read == bounds)
            if source := next(found, None):
                yield SaidDate(bounds, *source)

    def moving(self, dates: Sequence[SaidDate]) -> dict[Bounds, tuple[Relative, Relative]]:
        """The first and last period of each that moves with the calendar, by today's bounds."""
        found = {}
        for said in dates:
            question, bounds = read_question(said.text, self._speller), self.today(said)
            for quantity in question.quantities:
                is_it = quantity.sign == "=" and quantity.bounds(True) == bounds
                if is_it and (periods := constants.moving_periods(quantity, question)):
                    found[bounds] = periods
        return found

    def fixed_in(self, select: Select, texts: Sequence[str]) -> Iterator[SaidConstant]:
        """Its fixed dates that these texts give today, and will not give on another day."""
        for text in texts if any(not isinstance(d, Relative) for d in constants.dates_in(select)) else ():
            question = read_question(text, self._speller)
            used = [constants.ways_used(select, quantity, question) for quantity in question.quantities]
            every = [constant for ways in used for constant in ways.values()]
            for number, (quantity, ways) in enumerate(zip(question.quantities, used, strict=True)):
                for way, constant in ways.items() if constants.moving_periods(quantity, question) else ():
                    if not isinstance(constant, Relative) and every.count(constant) == 1:
                        yield SaidConstant(constants.spelled(constant), text, number, way)

    def moved(self, select: Select, fixed: Sequence[SaidConstant]) -> Select:
        """With what the words of its fixed dates give today."""
        new = {}
        for said in fixed:
            question = read_question(said.text, self._speller)
            quantities = question.quantities[said.quantity : said.quantity + 1]
            if not (quantities and (ways := constants.in_place_of([said.way], quantities[0], question))):
                raise Lost("unknown_date")
            new[said.constant] = ways[said.way]
        return constants.with_constants(select, new, {}) if new else select

    def said_once(self, query: StoredQuery, texts: Sequence[str], is_edited: bool) -> Iterator[SaidDate]:
        """For a query of an earlier day: a date that the texts no longer give is that of their relative words."""
        given = list(self.said(query, texts))
        yield from given
        dates = _dates_of(query)
        for bounds in (bounds for bounds in dates if all(bounds != said.bounds for said in given)):
            for text in texts:
                options = [
                    at
                    for at, read in self._relative(text)
                    if read not in dates and _signs(read) == _signs(bounds)
                ]
                if options:
                    yield SaidDate(bounds, text, options[0] if len(options) == 1 and not is_edited else -1)
                    break

    def _relative(self, text: str) -> Iterator[tuple[int, Bounds]]:
        question = read_question(text, self._speller)
        for number, quantity in enumerate(question.quantities):
            readings, is_age = _readings(quantity), not quantity.period
            bounds = readings[is_age]
            is_fixed = re.search(r"\d{4}", question.quote(quantity.span))
            if bounds and bounds[0][1] >= 1 and not is_fixed:
                yield number * len(readings) + is_age, bounds


def _dates_of(query: StoredQuery) -> list[Bounds]:
    return list(dict.fromkeys(p.bounds for p in parts(query) if isinstance(p, q.Compare) and p.dates))
