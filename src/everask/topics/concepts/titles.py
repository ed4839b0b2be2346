"""Titles as concepts, so that dumps and lists meet where they name the same article."""

import re
from collections.abc import Iterator

from everask.language.tokens import fold
from everask.topics.concepts.store import Fact, Relation

_QUALIFIED = re.compile(r"(.{1,200}?) ?[(（]([^()（）]+)[)）]")


def concept_of(title: str) -> str:
    return " ".join(fold(title).replace("_", " ").split())


def titled(title: str) -> Iterator[Fact]:
    """The title "Mercury (planet)" also says that this is a sense of Mercury, and a planet."""
    concept = concept_of(title)
    yield Fact(concept, Relation.TITLE, title)
    if qualified := _QUALIFIED.fullmatch(title):
        yield Fact(concept, Relation.SENSE, qualified[1])
        yield Fact(concept, Relation.HYPERNYM, concept_of(qualified[2]))
