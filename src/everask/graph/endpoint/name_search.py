"""Finding names on the server, where there are too many to copy."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from everask.graph import rdf
from everask.graph.arrays import Nodes
from everask.graph.endpoint.fetching import Part, Select, fetch
from everask.graph.endpoint.stores import Terms
from everask.graph.endpoint.strangers import FetchingLabels
from everask.graph.labels import Naming
from everask.graph.names import LONGEST_NAME, Bearer, Names, Role
from everask.graph.sparql import constant
from everask.language.detection import language_of
from everask.language.tokens import has_han, squeezed, tokens, words
from everask.query.algebra import Value

_LONGEST_SPAN, _MOST_SPANS, _SEARCHES, _FOUND = 8, 60, 8, 20
_FIRST_NEW = 2**30


def _spans(text: str) -> list[str]:
    """Runs of words that may be a name: not those of grammar alone. Short ones come first."""
    found, function = list(tokens(text)), language_of(text).function
    runs = (
        found[at : at + size] for size in range(1, _LONGEST_SPAN + 1) for at in range(len(found) - size + 1)
    )
    spans = (
        text[run[0].start : run[-1].end] for run in runs if run[-1].text not in function or has_han(text)
    )
    return list(dict.fromkeys(spans))[: _MOST_SPANS * (1 + 2 * has_han(text))]


def _searches(text: str) -> list[list[str]]:
    """Each content word, and each pair of neighbours, for the text index."""
    function = language_of(text).function
    kept = [word for word in re.findall(r"[a-z0-9]{2,}", " ".join(words(text))) if word not in function]
    return [*map(list, pairwise(kept)), *([word] for word in kept)][: 2 * _SEARCHES]


class SearchedNames(Names):
    """The index's names, and those that the server found for the questions so far."""

    def __init__(
        self, folder: Path, terms: Terms, labels: FetchingLabels, select: Select, text_index: bool
    ) -> None:
        super().__init__(folder)
        self._terms, self._labels, self._select, self._has_text_index = terms, labels, select, text_index
        self._found: dict[tuple[str, ...], int] = {}
        self._found_words: list[tuple[str, ...]] = []
        self._found_bearers = defaultdict[int, list[Bearer]](list)
        self._by_word, self._by_letters = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
        self.look_up = lru_cache(2_000)(self._look_up)

    def _look_up(self, text: str) -> None:
        """Exact spellings use any server's ordinary index; a text index also finds parts of names."""
        spellings = {
            form for span in _spans(text) for form in (span, span.title(), span.lower(), span.capitalize())
        }
        tags = (None, "mul", "zh" if has_han(text) else "en")
        values = " ".join(str(constant(Value(form, None, tag))) for form in sorted(spellings) for tag in tags)
        links = f"VALUES ?p {{ {' '.join(self._labels.naming_steps)} }} ?s ?p ?o"
        parts = [Part(f"VALUES ?o {{ {values} }} {links}", 50 * _FOUND, "?s ?p ?o")] if values else []
        for wanted in _searches(text) if self._has_text_index else ():
            search = " AND ".join(f'"{word}"' for word in wanted)
            parts.append(Part(f"{links} . ?o <bif:contains> '{search}'", _FOUND, "?s ?p ?o"))
        rows = (
            [row for rows in fetch(self._select, parts) for row in rows if row["s"][0] == "<"]
            if parts
            else []
        )
        for row in rows:
            is_alias = self._labels.namings[self._labels.naming_steps[row["p"]] // 2] == Naming.ALIAS
            role = Role.ALIAS if is_alias else Role.NAME
            self._add(row["o"], Bearer(self._terms.node(row["s"]), role, self._terms.node(row["o"])))
        self._labels.fetch(np.array([self._terms.node(row["s"]) for row in rows], np.int32))

    def _add(self, term: str, bearer: Bearer) -> None:
        parts = tuple(words(rdf.decode_literal(term).text))
        indexed = (b for name in super().spelled(parts) for b in Names.bearers(self, name, _FOUND))
        if not 0 < len(parts) <= LONGEST_NAME or bearer in indexed:
            return
        if parts not in self._found:
            name = self._found[parts] = _FIRST_NEW + len(self._found_words)
            self._found_words.append(parts)
            self._by_letters[squeezed(parts)].append(name)
            for word in set(parts):
                self._by_word[word].append(name)
        if bearer not in (bearers := self._found_bearers[self._found[parts]]):
            bearers.append(bearer)

    def containing(self, word: str) -> Nodes:
        return np.concatenate([super().containing(word), np.array(self._by_word.get(word, ()), np.int32)])

    def spelled(self, parts: Sequence[str]) -> list[int]:
        return [*super().spelled(parts), *self._by_letters.get(squeezed(parts), ())]

    def shortest(self, names: Nodes, limit: int) -> list[int]:
        some = [*super().shortest(names[names < _FIRST_NEW], limit), *names[names >= _FIRST_NEW].tolist()]
        return sorted(some, key=lambda name: len(self.words_of(name)))[:limit]

    def _words_of(self, name: int) -> tuple[str, ...]:
        return super()._words_of(name) if name < _FIRST_NEW else self._found_words[name - _FIRST_NEW]

    def bearers(self, name: int, limit: int) -> list[Bearer]:
        return super().bearers(name, limit) if name < _FIRST_NEW else self._found_bearers[name][:limit]
