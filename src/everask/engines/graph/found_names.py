"""Names that the index lacks, and that were found in the data for a question."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from everask.engines.graph.arrays import Nodes
from everask.engines.graph.names import LONGEST_NAME, Bearer, Names
from everask.language.detection import language_of
from everask.language.tokens import has_han, squeezed, tokens, words

_LONGEST_SPAN, _MOST_SPANS, _BEARERS = 8, 60, 100
_FIRST_NEW = 2**30


def spans(text: str, most: int = _MOST_SPANS) -> list[str]:
    """Runs of words that may be a name: not those of grammar alone. Short ones come first."""
    found, function = list(tokens(text)), language_of(text).function
    runs = (
        found[at : at + size] for size in range(1, _LONGEST_SPAN + 1) for at in range(len(found) - size + 1)
    )
    said = (text[run[0].start : run[-1].end] for run in runs if run[-1].text not in function or has_han(text))
    return list(dict.fromkeys(said))[: most * (1 + 2 * has_han(text))]


class FoundNames(Names):
    """The index's names, and those that were found for the questions so far."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._found: dict[tuple[str, ...], int] = {}
        self._found_words: list[tuple[str, ...]] = []
        self._found_bearers = defaultdict[int, list[Bearer]](list)
        self._by_word, self._by_letters = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)

    def add(self, text: str, bearer: Bearer) -> None:
        parts = tuple(words(text))
        indexed = (b for name in super().spelled(parts) for b in Names.bearers(self, name, _BEARERS))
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
