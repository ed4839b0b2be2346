"""What a stored query meant when it was stored, so that it can be followed into other data and another day."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from everask.query.algebra import Sign

Bounds = tuple[tuple[Sign, float], ...]


class Thing(NamedTuple):
    """How to know a thing whose IRI may come to mean another."""

    name: str
    has_namesakes: bool
    facts: dict[str, str]
    """By property, the few values that told it from its namesakes."""


class SaidDate(NamedTuple):
    bounds: Bounds
    """What the words meant that day."""
    text: str
    reading: int
    """Which of the text's readings as a date gave them; -1 if that is not known."""


class SaidConstant(NamedTuple):
    """A fixed date in a `Select` whose words were relative, as 2026 in a column of years for "last year"."""

    constant: str
    text: str
    quantity: int
    """Which of the text's numbers and dates gave it."""
    way: str
    """How that is written as this constant."""


@dataclass(frozen=True)
class Anchors:
    snapshot: str = ""
    """The one in which the query holds as it stands."""
    things: dict[str, Thing] = field(default_factory=dict)
    """By IRI; in a `Select`, by the cells that it looks for."""
    forms: dict[str, str] = field(default_factory=dict)
    """By IRI: what a property's values were, and what a class was called."""
    dates: list[SaidDate] = field(default_factory=list)
    answer: str = ""
    """The IRI of the one thing that a reply gave, which a follow-up may mean; for a `Select`, its label."""
    rejected: list[str] | None = None
    """The answer that it gave when it was marked wrong."""
    constants: list[SaidConstant] = field(default_factory=list)

    @property
    def texts(self) -> list[str]:
        """The words in which its dates were said."""
        return [said.text for said in self.dates] + [said.text for said in self.constants]

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Anchors":
        things = {iri: Thing(*thing) for iri, thing in stored.get("things", {}).items()}
        dates = [SaidDate(tuple(map(tuple, bounds)), *rest) for bounds, *rest in stored.get("dates", ())]
        constants = [SaidConstant(*said) for said in stored.get("constants", ())]
        return replace(cls(**stored), things=things, dates=dates, constants=constants)

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value != getattr(_NONE, name)}


_NONE = Anchors()
