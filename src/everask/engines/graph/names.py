"""The index from words to the things and values that they name."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import marisa_trie
import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from everask.engines.graph import arrays, rdf
from everask.engines.graph.arrays import NO_NODES, Nodes
from everask.engines.graph.labels import Labels, Naming
from everask.engines.graph.schema import Schema
from everask.engines.graph.store import Kind, Store
from everask.language.tokens import spaced, squeezed, words

LONGEST_NAME = 30
_LONGEST_VALUE = 12
_SEGMENTED = re.compile(r"(\S*\d\S*) - (.+)|(.+) \([^()]*\)")


class Role(IntEnum):
    NAME = 0
    ALIAS = 1
    VALUE = 2


class Bearer(NamedTuple):
    node: int
    role: Role
    spelling: int
    """The node whose text or IRI spells the name."""


def halves(name: str) -> list[str]:
    """People say one half of "AB12 - Gear box", and leave the bracket off "Norden (Sweden)"."""
    found = _SEGMENTED.fullmatch(name) if " - " in name or name.endswith(")") else None
    return [part for part in found.groups() if part] if found else []


def _entries(
    store: Store, labels: Labels, schema: Schema, things: NDArray[np.bool_]
) -> Iterator[tuple[str, int, Role, int]]:
    for index, (info, naming) in enumerate(zip(schema.properties, labels.namings, strict=True)):
        if naming in (Naming.GIVEN, Naming.FAMILY):
            for node in store.sources(2 * index).tolist():
                yield labels.term(node).label, node, Role.NAME, node
        elif naming != Naming.NONE:
            subjects, values = store.pairs(info.iri)
            wanted = things[subjects] & (store.kinds[values] > Kind.BLANK)
            for node, value in zip(subjects[wanted].tolist(), values[wanted].tolist(), strict=True):
                text = store.text(value)
                yield text, node, Role.ALIAS if naming == Naming.ALIAS else Role.NAME, value
                yield from ((part, node, Role.ALIAS, value) for part in halves(text))
        elif info.askable:
            values = store.sources(2 * index + 1)
            kinds = store.kinds[values]
            for value in values[
                kinds > Kind.BLANK if info.kind == Kind.TEXT else kinds == Kind.TEXT
            ].tolist():
                yield store.text(value), value, Role.VALUE, value
    for node in np.flatnonzero(things & (store.kinds == Kind.IRI) & ~labels.labelled()).tolist():
        name = rdf.name_from_iri(store.text(node))
        yield name if schema.mediators[node] else spaced(name), node, Role.NAME, node


def _write_lists(folder: Path, name: str, lists: dict[str, list[int]]) -> None:
    trie = marisa_trie.Trie(lists)
    arrays.save_trie(trie, folder / f"{name}.trie")
    ordered = [lists[key] for key in sorted(lists, key=trie.key_id)]
    items = np.fromiter((item for items in ordered for item in items), np.int32)
    arrays.save(folder, **{f"{name}_items": items, f"{name}_starts": np.cumsum([0, *map(len, ordered)])})


def write_names(
    folder: Path, store: Store, labels: Labels, schema: Schema, things: NDArray[np.bool_]
) -> None:
    bearers: defaultdict[str, list[int]] = defaultdict(list)
    for text, node, role, spelling in _entries(store, labels, schema, things):
        parts = words(text) if len(text) < 20 * LONGEST_NAME else []
        if 0 < len(parts) <= (_LONGEST_VALUE if role == Role.VALUE else LONGEST_NAME):
            bearers[" ".join(parts)] += (node, role, spelling)
    _write_lists(folder, "names", bearers)
    name_ids = marisa_trie.Trie().mmap(str(folder / "names.trie"))
    by_word: defaultdict[str, list[int]] = defaultdict(list)
    by_letters: defaultdict[str, list[int]] = defaultdict(list)
    lengths = np.zeros(len(bearers), np.int8)
    for name, name_id in sorted(name_ids.items(), key=lambda item: item[1]):
        parts = name.split()
        lengths[name_id] = len(parts)
        by_letters[squeezed(parts)].append(name_id)
        for word in set(parts):
            by_word[word].append(name_id)
    _write_lists(folder, "words", by_word)
    _write_lists(folder, "letters", by_letters)
    arrays.save(folder, name_lengths=lengths)
    spellable = sorted((word for word in by_word if word.isalpha() and len(word) > 2), key=len)
    (folder / "spellable.txt").write_text("\n".join(spellable), encoding="utf-8")


class _Lists:
    def __init__(self, folder: Path, name: str) -> None:
        self.keys = marisa_trie.Trie().mmap(str(folder / f"{name}.trie"))
        self._items, self._starts = (
            arrays.load(folder, f"{name}_items"),
            arrays.load(folder, f"{name}_starts"),
        )

    def at(self, index: int) -> NDArray[np.int32]:
        items: NDArray[np.int32] = self._items[self._starts[index] : self._starts[index + 1]]
        return items

    def get(self, key: str) -> NDArray[np.int32]:
        index = self.keys.get(key)
        return NO_NODES if index is None else self.at(index)


def typos_allowed(word: str) -> int:
    return 0 if len(word) < 4 else 1 if len(word) < 9 else 2


class Names:
    """A name is a sequence of folded words, known by its id."""

    def __init__(self, folder: Path) -> None:
        self._names, self._words, self._letters = (
            _Lists(folder, name) for name in ("names", "words", "letters")
        )
        self._lengths = arrays.load(folder, "name_lengths")
        self._spellable = (folder / "spellable.txt").read_text(encoding="utf-8").split()
        self.words_of = lru_cache(100_000)(self._words_of)

    def containing(self, word: str) -> Nodes:
        return self._words.get(word)

    def beginning(self, letters: str) -> list[str]:
        """Some of the words in names that begin so."""
        return list(islice(self._words.keys.iterkeys(letters), 60))

    def starting(self, letters: str, limit: int) -> list[int]:
        """Some of the names that begin so."""
        return [name for _, name in islice(self._names.keys.iteritems(letters), limit)]

    def spelled(self, parts: Sequence[str]) -> list[int]:
        """The names with these letters, however they are spaced or punctuated."""
        names: list[int] = self._letters.get(squeezed(parts)).tolist()
        return names

    def shortest(self, names: Nodes, limit: int) -> list[int]:
        if len(names) > limit:
            names = names[np.argsort(self._lengths[names], kind="stable")[:limit]]
        ids: list[int] = names.tolist()
        return ids

    def _words_of(self, name: int) -> tuple[str, ...]:
        return tuple(self._names.keys.restore_key(name).split())

    def bearers(self, name: int, limit: int) -> list[Bearer]:
        rows = self._names.at(name)[: 3 * limit].reshape(-1, 3).tolist()
        return [Bearer(node, Role(role), spelling) for node, role, spelling in rows]

    def near(self, word: str) -> list[str]:
        """The words in names that are the fewest slips of the keyboard away, if that is few enough."""
        slips = typos_allowed(word)
        low, high = (bisect_left(self._spellable, len(word) + d, key=len) for d in (-slips, slips + 1))
        found = process.extract(
            word, self._spellable[low:high], scorer=OSA.distance, score_cutoff=slips, limit=6
        )
        return [other for other, distance, _ in found if 0 < distance <= max(1, found[0][1])]
