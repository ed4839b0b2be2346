"""From a query to the parser's actions: the previous query of a conversation, or a target to learn."""

import re
from dataclasses import replace

from everask.answering.proposers.parser import grammar
from everask.answering.proposers.parser.building import tidy
from everask.answering.proposers.parser.grammar import FACTORS, MOST_SHOWN, PLACES, PRODUCTIONS, Type
from everask.answering.proposers.parser.numbers import Number
from everask.answering.proposers.parser.scene import Scene, Value
from everask.answering.proposers.parser.tensors import Action, Kind
from everask.query.checks import conjuncts
from everask.query.relational import (
    Aggregate,
    Call,
    Constant,
    Expression,
    Field,
    Period,
    Relative,
    Row,
    Select,
)

_MATCHING = ("contains", "starts", "ends", "like")
_SAID_AS = {elapsed: between for between, elapsed in grammar.ELAPSED.items()}


class Unsayable(ValueError):
    """The grammar lacks something in the query, or the question lacks one of its constants."""


def with_slots(actions: list[Action]) -> list[tuple[int, int, int]]:
    stack, steps = (0,), []
    for action in actions:
        steps.append((stack[-1], *action))
        stack = grammar.advanced(stack, *action)  # type: ignore[assignment]
    return steps


def spelled(query: Select | None, scene: Scene) -> list[Action]:
    speller = _Speller(scene, is_previous=False)
    speller.expression(query) if query else speller.produce("unanswerable")
    return speller.actions


def follow(previous: Select, scene: Scene) -> None:
    """Let the scene's question go on from this query, whose constants it may then point at."""
    speller = _Speller(scene, is_previous=True)
    speller.expression(previous)
    scene.previous = with_slots(speller.actions)


class _Speller:
    def __init__(self, scene: Scene, is_previous: bool) -> None:
        self._scene, self._is_previous, self.actions = scene, is_previous, list[Action]()
        self._item = -1
        self._aggregate: Aggregate | None = None
        self._shown: list[Expression] = []

    def produce(self, name: str, payload: object = None) -> None:
        if (place := PLACES.get((name, repr(payload)))) is None:
            raise Unsayable(f"{name} {payload}")
        self.actions.append(Action(Kind.PRODUCTION, place))

    def expression(self, part: Expression, is_pattern: bool = False) -> None:
        if isinstance(part, Call | Aggregate) and part in self._shown[:MOST_SHOWN]:
            return self.produce("shown", self._shown.index(part))
        match part:
            case Select():
                self._select(part)
            case Row() | Field():
                self._place(part)
            case Constant(str(text)):
                self._text(text, is_pattern)
            case Constant(None | bool() as word):
                self.produce("word", word)
            case Constant(number):
                self._figure(float(number))  # type: ignore[arg-type]
            case Period():
                self._period(part)
            case Relative(unit, offset, whole):
                names = ("last", "next") if whole or unit == "day" else ("ago", "ahead")
                self.produce(names[offset > 0], unit)
                self._number(abs(offset))
            case Aggregate(per=(*others, key)):
                self.produce("per")
                self.expression(replace(part, per=tuple(others)))
                self.expression(key)
            case Aggregate(where=condition) if condition:
                self.produce("filtered")
                self.expression(replace(part, where=None))
                self.expression(condition)
            case Aggregate() if part == self._aggregate:
                self.produce("again")
            case Aggregate(function, arguments) | Call(function, arguments):
                self.produce("function", _SAID_AS.get(function, function))
                opens = PRODUCTIONS[self.actions[-1].at].opens
                for argument in arguments:
                    self.expression(argument, function in _MATCHING)
                if opens[-1] == Type.MORE:
                    self.produce("end")
                self._aggregate = part if isinstance(part, Aggregate) else self._aggregate
        return None

    def _select(self, query: Select) -> None:
        outer, self._shown = self._shown, []
        self.produce("select")
        clauses: list[tuple[str, Expression | int]] = [
            *(("key", key) for key in query.keys),
            *(("measure", measure) for measure in query.measures),
            *(("descending" if order.descending else "ascending", order.by) for order in query.order),
            *((name, n) for name, n in (("limit", query.limit), ("offset", query.offset)) if n),
            *(("limit_per", key) for key in query.limit_per),
            *(("having", condition) for condition in conjuncts(query.having)),
            *(("where", condition) for condition in conjuncts(query.where)),
        ]
        for name, part in clauses:
            self.produce("clause", name)
            if isinstance(part, int):
                self._number(part)
                continue
            self.expression(part)
            self._shown += [part] * (name == "measure")
        self.produce("end")
        self._shown = outer

    def _place(self, part: Row | Field) -> None:
        catalogue = self._scene.catalogue
        if (item := catalogue.places.get(replace(part, via=None))) is None:
            raise Unsayable("a column that is gone")
        if link := next((at for at, link in catalogue.links.items() if link == part.via), None):
            self.produce("via")
            self.actions.append(Action(Kind.ITEM, link))
        self._item = item
        self.actions.append(Action(Kind.ITEM, item))

    def _text(self, text: str, is_pattern: bool) -> None:
        scene, item = self._scene, self._item
        if self._is_previous and text not in grammar.WEEKDAYS:
            scene.values.append(Value(item, text, 0, 0, 1, True))
        known = [value.text for value in scene.values if value.item == item]
        known += [value for at, value, _ in scene.catalogue.values if at == item]
        same = text if text in known else next((v for v in known if v.lower() == text.lower()), None)
        word = re.escape(text.lower())
        patterns = (rf"['\"‘“]({word})['\"’”]", rf"(?<![a-z])({word})(?![a-z])", rf"(?<![a-z])({word})")
        said = next(filter(None, (re.search(p, scene.text) for p in patterns if text.strip())), None)
        if same is not None and (self._is_previous or not (is_pattern and said)):
            self.actions.append(Action(Kind.VALUE, scene.value_place(item, same)))
        elif text in grammar.WEEKDAYS:
            self.produce("word", text)
        elif said and (span := scene.span(*said.span(1))):
            self.produce("text")
            self.actions += [Action(Kind.TOKEN, span[0]), Action(Kind.TOKEN, span[-1])]
        else:
            raise Unsayable("a text that the question lacks")

    def _pointed(self, values: list[float], wanted: float) -> bool:
        """At the first such number that has not been used, if there are several."""
        if self._is_previous:
            self._scene.numbers.append(Number(wanted))
            self.actions.append(Action(Kind.NUMBER, len(self._scene.numbers) - 1))
            return True
        same = [Action(Kind.NUMBER, at) for at, value in enumerate(values) if tidy(value) == tidy(wanted)]
        self.actions += sorted(same, key=self.actions.__contains__)[:1]
        return bool(same)

    def _implied(self, number: float) -> bool:
        place = next((n for n in grammar.NUMBERS if n == number), None)
        if place is not None:
            self.produce("constant", place)
        return place is not None

    def _number(self, number: float) -> None:
        if not (self._pointed([n.value for n in self._scene.numbers], number) or self._implied(number)):
            raise Unsayable("a number that the question lacks")

    def _figure(self, number: float) -> None:
        scene = self._scene
        item = scene.catalogue.items[self._item] if self._item >= 0 else None
        if self._pointed([n.against(item) for n in scene.numbers], number):
            return None
        for said in scene.numbers if number not in (0, 1, 12, 60, 100) else ():
            factor = next((f for f in FACTORS if tidy(said.value * f) == tidy(number)), None)
            if factor or said.year == number:
                self.produce("times", factor) if factor else self.produce("in full")
                return self._number(said.value)
        return self._number(number)

    def _period(self, period: Period) -> None:
        if period.day:
            self.produce("day")
            self._number(period.day)
        if period.month or period.day:
            self.produce("month", period.month)
        else:
            self.produce("quarter", period.quarter) if period.quarter else self.produce("year")
        if not period.year:
            return self.produce("end")
        years = [number.year if number.value > 12 else 0 for number in self._scene.numbers]
        if not self._pointed(years, period.year):
            back = next((n for n in (1, -1, -9) if period.year + n in years), None)
            self.produce("year before", back)
            self._pointed(years, period.year + (back or 0))
        return None
