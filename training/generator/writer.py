"""The state of one question while it is written, and short ways to build its query."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, TypeVar

from everask.query.relational import Aggregate, Call, Constant, Expression, Select

from .phrasing import AFTER, BEFORE, CLAUSE, GAP, Slots, Unfit, phrasing_of
from .subjects import Attribute, Subject
from .vocabulary import is_chinese, plural, value_synonyms

Item = TypeVar("Item")
_SINGULAR = {"are": "is", "were": "was", "have": "has", "aren't": "isn't", "don't": "doesn't", "do": "does"}
_NO_MARKS = dict.fromkeys(map(ord, BEFORE + AFTER + CLAUSE))


def call(function: str, *arguments: Any) -> Call:
    """Plain values among the arguments become constants."""
    return Call(function, tuple(Constant(a) if isinstance(a, str | int | float) else a for a in arguments))


def aggregate(function: str, argument: Expression, where: Expression | None = None) -> Aggregate:
    return Aggregate(function, (argument,), where)


def all_of(*conditions: Expression | None) -> Expression | None:
    parts: list[Expression] = []
    for condition in filter(None, conditions):
        parts += (
            condition.arguments
            if isinstance(condition, Call) and condition.function == "and"
            else [condition]
        )
    return Call("and", tuple(parts)) if len(parts) > 1 else parts[0] if parts else None


def singular(predicate: str) -> str:
    """An English predicate as it follows "who"."""
    verb, _, rest = predicate.partition(" ")
    return f"{_SINGULAR.get(verb, verb)} {rest}"


def unmarked(text: str) -> str:
    return text.translate(_NO_MARKS)


@dataclass(frozen=True)
class Draft:
    """A question before its conditions are put in."""

    text: str
    query: Select
    least: int = 0
    most: int = 3
    """How many conditions it takes."""


@dataclass
class Writer:
    random: Random
    language: str
    subject: Subject
    used: set[Attribute] = field(default_factory=set)
    """Those that the question has a use for already."""
    literals: list[str] = field(default_factory=list)
    """Texts that must stay as they are typed."""
    has_period: bool = False
    """Whether the question says when already."""
    grain: str = ""
    """The unit of time that it groups by. A period that it keeps to must be longer."""

    def __post_init__(self) -> None:
        self.phrasing = phrasing_of(self.language)
        noun = self.random.choice(self.subject.nouns[self.language])
        if self.chance(0.3 if len(noun.split()) > 2 else 0.04):
            noun = self.phrasing.say("row", {}, self.random) or noun
        self.nouns = {"row": self.spaced(noun), "rows": self.plural(noun)}
        if self.subject.is_people:
            self.nouns["people"] = GAP

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def one_of(self, items: Sequence[Item]) -> Item:
        if not items:
            raise Unfit
        return self.random.choice(items)

    def weighted(self, weights: dict[Item, float]) -> Item:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def attempt(self, weights: dict[Callable[["Writer"], Item], float]) -> Item:
        """What one of these makes, drawn by weight among those that the table allows."""
        weights = dict(weights)
        while weights:
            make, used = self.weighted(weights), set(self.used)
            try:
                return make(self)
            except Unfit:
                self.used = used
                del weights[make]
        raise Unfit

    def pick(self, kinds: str, such_that: Callable[[Attribute], Any] = bool) -> Attribute:
        """An attribute, of one of the kinds named, that the question has not used."""
        offered = (a for kind in kinds.split() for a in self.subject.attributes[kind])
        attribute = self.one_of([a for a in offered if a not in self.used and such_that(a)])
        self.used.add(attribute)
        return attribute

    def maybe(self, rule: str, slots: Slots) -> str | None:
        return self.phrasing.say(rule, {**self.nouns, **slots}, self.random)

    def say(self, rule: str, **slots: Any) -> str:
        if (text := self.maybe(rule, slots)) is None:
            raise Unfit
        return text

    def spaced(self, text: str) -> str:
        return f"{GAP}{text}{GAP}" if self.language == "zh" and not is_chinese(text) else text

    def plural(self, noun: str) -> str:
        return plural(noun) if self.language == "en" else self.spaced(noun)

    def name(self, attribute: Attribute) -> str:
        if self.chance(0.04) and attribute.kind not in ("flag", "name") and attribute.field.via is None:
            return self.spaced(attribute.column.name)
        return self.spaced(self.random.choice(attribute.names[self.language]))

    def sense(self, attribute: Attribute) -> dict[str, list[str]]:
        return attribute.sense[self.language]

    def value(self, attribute: Attribute, value: Any) -> str:
        """As a person would type it."""
        text = str(value)
        others = [o for o in value_synonyms(text, self.language) if o not in self.subject.homes]
        if others and attribute.kind == "dimension" and self.chance(0.4 if len(text) > 1 else 0.9):
            return self.random.choice(others)
        if attribute.kind == "name" and re.fullmatch(r"[A-Za-z]+, ?[A-Za-z]+", text) and self.chance(0.7):
            text = " ".join(part.strip() for part in reversed(text.split(",")))
        elif len(words := text.split()) in (2, 3) and self.chance(0.15):
            part = words[self.random.choice((0, -1))].lower()
            if len(part) > 3 and part.isalpha() and sum(part in other for other in self.subject.homes) == 1:
                text = part.title()
        if "_" in text and self.chance(0.7):
            text = text.replace("_", " ")
        if len(text) > 2 and self.chance(0.7 if text.isupper() else 0.3):
            text = text.lower() if len(text) < 5 or self.chance(0.8) else text.title()
        return self.spaced(self.say("quoted", text=text) if self.chance(0.03) else text)

    def speaks_for_itself(self, value: Any) -> bool:
        """Whether the value tells which column it is in."""
        if not isinstance(value, str) or self.subject.homes[value.lower()] != 1:
            return False
        is_word = len(value) > 1 or bool(value_synonyms(value, "en"))
        return (
            is_word
            and any(map(str.isalpha, value))
            and value.lower() not in ("yes", "no", "other", "none", "其他")
        )

    def listed(self, texts: Sequence[str], rule: str = "and") -> str:
        if len(texts) == 1:
            return texts[0]
        comma = ", " if self.language == "en" else "、"
        return self.say(rule, a=comma.join(texts[:-1]), b=texts[-1])
