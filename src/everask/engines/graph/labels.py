"""Which properties name things, and the one name that each thing is shown by."""

import re
from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from everask.engines.graph import arrays, rdf
from everask.engines.graph.store import Kind, Store
from everask.query.terms import Term, number_text


class Naming(IntEnum):
    """How a property names its subject, best first."""

    PREFERRED = 0
    LABEL = 1
    NAME = 2
    TITLE = 3
    GIVEN = 4
    FAMILY = 5
    ALIAS = 6
    NONE = 7


_BY_LOCAL_NAME = {
    Naming.PREFERRED: "preflabel preferredlabel preferredname",
    Naming.LABEL: "label",
    Naming.NAME: "name fullname displayname fn formattedname",
    Naming.TITLE: "title headline legalname officialname commonname",
    Naming.GIVEN: "givenname firstname forename",
    Naming.FAMILY: "familyname lastname surname",
    Naming.ALIAS: "altlabel hiddenlabel alternatename alternativename alternative alias aka nick nickname "
    "synonym exactsynonym shortname abbreviation acronym",
}
_NAMING = {name: naming for naming, names in _BY_LOCAL_NAME.items() for name in names.split()}
_LANGUAGE_RANKS = 4


def language_rank(tag: str | None, language: str) -> int:
    if tag == language:
        return 0
    if tag and re.split("[-_]", tag)[0] == language:
        return 1
    return 2 if tag in (None, "mul", "und") else 3


def _bare_name(iri: str) -> str:
    return re.sub("^has|[^a-z]", "", rdf.local_name(iri).rsplit(".", 1)[-1].lower())


def may_name(iri: str) -> bool:
    """Going by its IRI alone."""
    return _bare_name(iri) in _NAMING or _bare_name(iri).endswith(("name", "title"))


def _namings(store: Store) -> list[Naming]:
    namings = [_NAMING.get(_bare_name(iri), Naming.NONE) for iri in store.properties]
    for index, iri in enumerate(store.properties):
        if namings[index] == Naming.NONE and may_name(iri):
            namings[index] = Naming.TITLE
    named = np.zeros(store.size, bool)
    for index in sorted(range(len(namings)), key=namings.__getitem__):
        if namings[index] == Naming.NONE:
            break
        subjects, values = store.sources(2 * index), store.sources(2 * index + 1)
        # The title of someone who has a name is a fact about them, as is a title that many share.
        mere_fact = namings[index] == Naming.TITLE and (
            named[subjects].mean() > 0.5 or 2 * len(values) < len(subjects)
        )
        if mere_fact or (store.kinds[values] <= Kind.BLANK).mean() > 0.5:
            namings[index] = Naming.NONE
        elif namings[index] < Naming.ALIAS:
            named[subjects] = True
    return namings


def write_labels(folder: Path, store: Store, language: str) -> None:
    namings = _namings(store)
    shown = np.full(store.size, -1, np.int32)
    best, in_chinese = np.full(store.size, 127, np.int8), shown.copy()
    for iri, naming in zip(store.properties, namings, strict=True):
        if naming in (Naming.NONE, Naming.FAMILY):
            continue
        subjects, values = store.pairs(iri)
        literal = store.kinds[values] > Kind.BLANK
        subjects, values = subjects[literal], values[literal]
        tags = [rdf.decode_literal(store.term(value)).language for value in values.tolist()]
        for wanted in ("zh", "zh-") if naming < Naming.GIVEN else ():
            fresh = np.array([(tag or "")[:3] == wanted for tag in tags], bool) & (in_chinese[subjects] < 0)
            in_chinese[subjects[fresh]] = values[fresh]
        languages = np.fromiter((language_rank(tag, language) for tag in tags), np.int8)
        # A name that the user can read beats a better property in another language.
        ranks = (languages == _LANGUAGE_RANKS - 1) * 32 + naming * _LANGUAGE_RANKS + languages
        for rank in np.unique(ranks):
            better = (ranks == rank) & (best[subjects] > rank)
            shown[subjects[better]], best[subjects[better]] = values[better], rank
    by_given_name = best % 32 // _LANGUAGE_RANKS == Naming.GIVEN
    family = np.full(store.size, -1, np.int32)
    for iri in (
        iri for iri, naming in zip(store.properties, namings, strict=True) if naming == Naming.FAMILY
    ):
        subjects, values = store.pairs(iri)
        lacking = by_given_name[subjects] | (shown[subjects] < 0)
        family[subjects[lacking]] = values[lacking]
    arrays.save(
        folder,
        namings=np.array(namings, np.int8),
        labels=np.stack([shown, family], axis=1),
        chinese_labels=in_chinese,
    )


class Labels:
    def __init__(self, folder: Path, store: Store) -> None:
        self._store = store
        self.namings = [Naming(naming) for naming in arrays.load(folder, "namings").tolist()]
        self._parts: NDArray[np.int32] = arrays.load(folder, "labels")
        self._by_language: dict[str, NDArray[np.int32]] = {"zh": arrays.load(folder, "chinese_labels")}

    def labelled(self) -> NDArray[np.bool_]:
        """For every node, whether the data gives it a name."""
        labelled: NDArray[np.bool_] = self._parts.max(axis=1) >= 0
        return labelled

    def naming_steps_before(self, worse: Naming) -> list[int]:
        """Best first."""
        ranked = sorted((naming, at) for at, naming in enumerate(self.namings) if naming < worse)
        return [2 * at for _, at in ranked]

    def parts(self, nodes: NDArray[np.int32]) -> NDArray[np.int32]:
        """For each, the literals of its name and of the family name that follows it, or -1."""
        return self._parts[nodes]

    def prepare(self, nodes: NDArray[np.int32]) -> None:
        """Says that these are about to be named, in case their names are better read together."""

    def given(self, node: int) -> str | None:
        """The name that the data gives, if any."""
        return " ".join(self._store.text(part) for part in self._parts[node].tolist() if part >= 0) or None

    def term(self, node: int, language: str = "en") -> Term:
        value, kind = self._store.text(node), self._store.kinds[node]
        if language in self._by_language and (name := int(self._by_language[language][node])) >= 0:
            return Term(self._store.text(name), value)
        if kind > Kind.BLANK:
            scientific = kind == Kind.NUMBER and "E" in value  # as JSON-LD writes every fraction
            return Term(number_text(float(value)) if scientific else value, value)
        return Term(
            self.given(node) or (rdf.name_from_iri(value) if kind == Kind.IRI else f"[{value[2:]}]"), value
        )

    def names(self, node: int) -> Iterator[tuple[int, int]]:
        """Each step by which a thing is named, with the literal."""
        nodes = np.array([node], np.int32)
        for index in sorted(range(len(self.namings)), key=self.namings.__getitem__):
            if self.namings[index] == Naming.NONE:
                return
            for value in self._store.follow(nodes, 2 * index).tolist():
                if self._store.kinds[value] > Kind.BLANK:
                    yield 2 * index, value
