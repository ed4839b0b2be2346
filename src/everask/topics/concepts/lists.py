"""Facts from plain lists: one row for each subject, with no header."""

import re
from collections.abc import Callable, Iterator
from enum import StrEnum
from pathlib import Path

from everask.errors import EveraskError
from everask.topics.concepts.store import MOST_LINKS, Fact, Relation
from everask.topics.concepts.titles import concept_of, titled

_CODE_PART = re.compile(r"\d+|[^\W\d_]")
_GROUP_KINDS = ("synonym", "related", "single")


class ListKind(StrEnum):
    SYNONYMS = "synonyms"
    SENSES = "senses"
    CATEGORIES = "categories"
    LINKS = "links"
    GROUPS = "groups"


_NAMED = {
    ListKind.SYNONYMS: "synonym|redirect|alias|translation|english|chinese",
    ListKind.SENSES: "sense|disambig",
    ListKind.CATEGORIES: "categor|hypernym",
    ListKind.LINKS: "link|association",
    ListKind.GROUPS: "group|thesaurus|cilin",
}


def kind_of(path: Path) -> ListKind:
    kinds = [kind for kind, pattern in _NAMED.items() if re.search(pattern, path.name.lower())]
    if len(kinds) != 1:
        raise EveraskError(f"The name of {path} does not say what it lists. Add --kind {'|'.join(ListKind)}.")
    return kinds[0]


def _synonyms(title: str, names: list[str]) -> Iterator[Fact]:
    yield from titled(title)
    yield from (Fact(concept_of(title), Relation.SYNONYM, name) for name in names)


def _senses(name: str, titles: list[str]) -> Iterator[Fact]:
    return (Fact(concept_of(title), Relation.SENSE, name) for title in titles)


def _linker(relation: Relation) -> Callable[[str, list[str]], Iterator[Fact]]:
    def facts(title: str, targets: list[str]) -> Iterator[Fact]:
        yield from titled(title)
        for target in targets:
            yield from titled(target)
            yield Fact(concept_of(title), relation, concept_of(target))

    return facts


def _group(code: str, cells: list[str]) -> Iterator[Fact]:
    """Each prefix of a thesaurus code, such as A, Aa and Aa01, is a wider class."""
    kind, names = (cells[0], cells[1:]) if cells[0] in _GROUP_KINDS else ("synonym", cells)
    yield from (Fact(f"#{code}", Relation.SENSE if kind == "related" else Relation.SYNONYM, n) for n in names)
    ends = [part.end() for part in _CODE_PART.finditer(code[:MOST_LINKS])][:-1]
    yield from (Fact(f"#{code}", Relation.HYPERNYM, f"#{code[:end]}") for end in reversed(ends))


_READERS = {
    ListKind.SYNONYMS: _synonyms,
    ListKind.SENSES: _senses,
    ListKind.CATEGORIES: _linker(Relation.HYPERNYM),
    ListKind.LINKS: _linker(Relation.ASSOCIATION),
    ListKind.GROUPS: _group,
}


def row_facts(kind: ListKind, cells: list[str]) -> Iterator[Fact]:
    return _READERS[kind](cells[0], cells[1:])
