"""What answers are made of, and the value of a literal."""

import re
from dataclasses import dataclass
from typing import NamedTuple

NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")
# Valid in both Python and SPARQL, so that the store and the query shown read a date alike.
DATE = re.compile(
    "^(-?[0-9]{4})-([01][0-9])(-([0-3][0-9]))?([T ]([0-9]{2}):([0-9]{2}))?([:Z+].*|-[0-9]{2}:00)?$"
)
DATE_AS_NUMBER, DATE_IN_YEAR = "$1.$2$4$6$7", "0.$2$4$6$7"
_DATE_TEMPLATE = DATE_AS_NUMBER.replace("$", "\\")


@dataclass(frozen=True, slots=True)
class Term:
    """`label` is what a person reads; `value` is the IRI or the lexical form."""

    label: str
    value: str

    def as_json(self) -> dict[str, str]:
        return {"label": self.label, "value": self.value}


class Fact(NamedTuple):
    subject: Term
    predicate: Term
    object: Term


class Quote(NamedTuple):
    """The sentence that a fact was accepted from."""

    fact: Fact
    sentence: str
    document: str
    place: str


class Table(NamedTuple):
    columns: list[str]
    rows: list[tuple[Term | None, ...]]


def magnitude(text: str) -> float | None:
    """A number's value, or a date as year.MMDDhhmm, which puts years and full dates on one scale."""
    if NUMBER.fullmatch(text):
        return float(text)
    date = DATE.match(text)
    return float(date.expand(_DATE_TEMPLATE)) if date else None


def number_text(number: float) -> str:
    """Twelve significant digits hide the noise of summing binary fractions, but a great sum keeps its cents."""
    return f"{number:.12g}" if abs(number) < 1e10 else f"{number:.2f}".rstrip("0").rstrip(".")
