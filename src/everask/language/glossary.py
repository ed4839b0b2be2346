"""Chinese words: their English meanings, through which they meet a schema in either language."""

import gzip
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from importlib.resources import files
from itertools import groupby

from everask.language.tokens import is_han, words

_LONGEST_WORD = 7
_FIRST_SENSE, _LATER_SENSE, _FADE = 0.95, 0.88, 0.08


def segment(text: str, worth: Callable[[str], float], longest: int) -> list[str]:
    """The split of greatest total worth. A piece worth 0 is no word, but a single character always is."""
    best: list[tuple[float, int]] = [(0, 0)]
    for stop in range(1, len(text) + 1):
        values = ((worth(text[start:stop]), start) for start in range(max(0, stop - longest), stop))
        best.append(
            max((best[start][0] + value, start) for value, start in values if value or start == stop - 1)
        )
    pieces, stop = [], len(text)
    while stop:
        pieces.append(text[best[stop][1] : stop])
        stop = best[stop][1]
    return pieces[::-1]


class Glossary:
    def __init__(self) -> None:
        folder = files(__package__) / "zh"
        text = gzip.decompress((folder / "glosses.tsv.gz").read_bytes()).decode()
        self._rows = dict(line.split("\t", 1) for line in text.splitlines())
        self.everyday: defaultdict[str, list[tuple[list[str], list[str]]]] = defaultdict(list)
        """The words that schemas and questions commonly use, each with its senses in English and Chinese."""
        for line in (folder / "glossary.txt").read_text(encoding="utf-8").splitlines():
            if "=" in line and not line.startswith("#"):
                english, chinese = (side.split() for side in line.split("="))
                for word in chinese:
                    self.everyday[word].append((english, chinese))
        self.meanings = lru_cache(50_000)(self._meanings)

    def __contains__(self, word: str) -> bool:
        return word in self._rows or word in self.everyday

    def part_of_speech(self, word: str) -> str:
        letter = self._rows.get(word, "n")[0]
        return letter if letter in "var" else "n"

    def is_proper(self, word: str) -> bool:
        return self._rows.get(word, "n")[0] == "p" and word not in self.everyday

    def _meanings(self, word: str) -> list[tuple[str, float]]:
        """English words and short phrases, with how far each can be trusted."""
        glosses = self._rows[word][2:].split(";") if word in self._rows else []
        found = {gloss: _LATER_SENSE - _FADE * rank for rank, gloss in enumerate(glosses)}
        for english, _ in self.everyday.get(word, ()):
            for rank, gloss in enumerate(gloss.replace("_", " ") for gloss in english):
                found[gloss] = max(found.get(gloss, 0), _LATER_SENSE if rank else _FIRST_SENSE) + 0.02 * (
                    gloss in glosses
                )
        return sorted(found.items(), key=lambda item: -item[1])

    def synonyms(self, word: str) -> Iterator[str]:
        return (other for _, chinese in self.everyday.get(word, ()) for other in chinese)

    def words(self, text: str) -> list[str]:
        """The words of a label or name."""
        runs = ((han, list(run)) for han, run in groupby(words(text), is_han))
        return [
            word
            for han, run in runs
            for word in (segment("".join(run), self.worth, _LONGEST_WORD) if han else run)
        ]

    def worth(self, piece: str) -> float:
        """Longer words first, and everyday ones before rare ones."""
        return (math.pow(len(piece), 1.5) + 0.3 * (piece in self.everyday)) * (piece in self)

    def in_english(self, text: str) -> str:
        """Word for word, for the encoder. A single word is given in two senses."""
        found = self.words(text)
        senses = ([gloss for gloss, _ in self.meanings(word)] if is_han(word) else [word] for word in found)
        return " ".join(gloss for glosses in senses for gloss in glosses[: 1 + (len(found) == 1)])


@cache
def glossary() -> Glossary:
    return Glossary()
