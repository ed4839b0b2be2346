"""General knowledge of words: their base forms, and which mean nearly the same."""

import gzip
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import NamedTuple

import Stemmer

from everask.language.glossary import glossary
from everask.language.tokens import is_han

# Ending, its replacement, and the parts of speech that the base may have.
_ENDINGS = (
    ("s", "", "nv"), ("es", "", "nv"), ("ies", "y", "nv"), ("men", "man", "n"),
    ("ed", "e", "v"), ("ed", "", "v"), ("ied", "y", "v"), ("ing", "e", "v"), ("ing", "", "v"),
    ("est", "e", "a"), ("est", "", "a"), ("iest", "y", "a"),
    ("er", "e", "a"), ("er", "", "a"), ("ier", "y", "a"),
)  # fmt: skip
_SYNONYM, _LOOSE, _CONVERSE_FACTOR, _DICTIONARY_FACTOR = 0.8, 0.62, 0.85, 0.085


class Entry(NamedTuple):
    irregular_base: str
    classes: str
    """Letters of n, v, a, r (noun, verb, adjective, adverb), the commonest first."""
    frequency: int
    category: str
    related: str
    places: str


class Relative(NamedTuple):
    strength: float
    converse: bool = False
    """Whether the word names the relation from the other side, as pupil does for teacher."""


def _lines(file: Traversable) -> Iterator[list[list[str]]]:
    for line in file.read_text(encoding="utf-8").splitlines():
        if line.strip() and not line.startswith("#"):
            yield [side.split() for side in line.split("|")]


class Lexicon:
    def __init__(self, folder: Traversable, stemmer: str) -> None:
        text = gzip.decompress((folder / "dictionary.tsv.gz").read_bytes()).decode()
        self._rows = dict(line.split("\t", 1) for line in text.splitlines())
        self._stemmer = stemmer
        self._meanings: defaultdict[str, list[tuple[list[list[str]], int, bool]]] = defaultdict(list)
        for sides in _lines(folder / "thesaurus.txt"):
            for index, side in enumerate(sides):
                for word in side:
                    self._meanings[word.lstrip("~")].append((sides, index, word[0] == "~"))
        self._contrasts: defaultdict[str, set[str]] = defaultdict(set)
        for sides in _lines(folder / "contrasts.txt"):
            for side in sides:
                for word in side:
                    self._contrasts[word].update(w for other in sides if other is not side for w in other)
        self.entry = lru_cache(50_000)(self._entry)
        self.bases = lru_cache(50_000)(self._bases)
        self.stem = lru_cache(50_000)(self._stem)
        self.relatives = lru_cache(20_000)(self._relatives)

    @property
    def everyday_words(self) -> list[str]:
        return [word for word in self._meanings if word.isalpha()]

    def _entry(self, word: str) -> Entry | None:
        if is_han(word):
            meanings = glossary().meanings(word)
            english = meanings and self.entry(meanings[0][0].split()[-1])
            return (
                Entry("", glossary().part_of_speech(word), 1, english.category if english else "", "", "")
                if meanings
                else None
            )
        row = self._rows.get(word)
        if row is None:
            return None
        base, classes, frequency, category, related, places = row.split("\t")
        return Entry(base, classes, int(frequency), category, related, places)

    def _stem(self, word: str) -> str:
        stem: str = Stemmer.Stemmer(self._stemmer).stemWord(word)  # a stemmer cannot be shared by threads
        return re.sub(r"(?<=\w{3})is[tm]$", "", stem)  # it leaves cubist and cubism apart

    def _bases(self, word: str) -> tuple[str, ...]:
        """The dictionary words that this may be a form of; none if it is unknown."""
        entry = self.entry(word)
        bases = [entry.irregular_base] if entry and entry.irregular_base else []
        for ending, replacement, classes in () if bases else _ENDINGS:
            if word.endswith(ending) and len(word) > len(ending) + 1 and not word.endswith("ss"):
                base = word[: -len(ending)] + replacement
                found = self.entry(base)
                is_comparative = classes == "a" and not (entry and entry.classes[:1] in "nv")
                if found and set(classes) & set(found.classes) and (classes != "a" or is_comparative):
                    bases.append(base)
                    break
        return (*bases, word) if (entry and entry.classes) or word in self._meanings else tuple(bases)

    def graded(self, word: str) -> list[str]:
        """The adjectives that this may be the comparative or superlative of, even where it is a noun too."""
        stem = re.sub("(er|est)$", "", word)
        forms = (stem, stem + "e", stem[:-1], stem[:-1] + "y") if stem != word else ()
        return [form for form in forms if (entry := self.entry(form)) and "a" in entry.classes][:1]

    def classes(self, word: str) -> str:
        """The parts of speech of the word's likeliest base."""
        entries = [entry for base in self.bases(word) if (entry := self.entry(base))]
        return max(entries, key=lambda entry: entry.frequency).classes if entries else ""

    def frequency(self, word: str) -> int:
        return max((entry.frequency for base in self.bases(word) if (entry := self.entry(base))), default=0)

    def category(self, word: str) -> str:
        """What a noun names: person, group, location, time and so on."""
        entries = (self.entry(base) for base in self.bases(word))
        return next((entry.category for entry in entries if entry and "n" in entry.classes[:2]), "")

    def is_past(self, word: str) -> bool:
        bases = self.bases(word)
        entry = self.entry(bases[0]) if bases and bases[0] != word else None
        return bool(
            entry and "v" in entry.classes and not word.endswith(("s", "ing", "est", "people", "men"))
        )

    def other_names(self, word: str) -> list[str]:
        """What else the data may call it: the place for an adjective such as French, English for Chinese."""
        if is_han(word):
            nickname = [word[0]] if len(word) == 2 and word[1] in (word[0], *"子儿") else []
            return nickname + [gloss for gloss, _ in glossary().meanings(word)[:2] if len(word) > 1]
        entries = (self.entry(base) for base in self.bases(word))
        return [place for entry in entries if entry and entry.places for place in entry.places.split(";")]

    @cached_property
    def irregular_forms(self) -> dict[str, list[str]]:
        forms: dict[str, list[str]] = {}
        for word, row in self._rows.items():
            if row[0] != "\t":
                forms.setdefault(row.partition("\t")[0], []).append(word)
        return forms

    def contrasts(self, base: str) -> set[str]:
        return self._contrasts.get(base, set())

    def _relatives(self, base: str) -> dict[str, Relative]:
        """Base forms, and phrases joined by _, that may stand for this one."""
        entry = self.entry(base)
        pairs = (pair.split(":") for pair in entry.related.split()) if entry else ()
        found = {word: Relative(int(strength) * _DICTIONARY_FACTOR) for word, strength in pairs}
        for sides, own_side, own_loose in self._meanings.get(base, ()):
            for index, side in enumerate(sides):
                for marked in side:
                    word, loose = marked.lstrip("~"), marked[0] == "~"
                    strength = _LOOSE if loose or own_loose else _SYNONYM
                    strength *= 1 if index == own_side else _CONVERSE_FACTOR
                    if not (loose and own_loose) and strength > found.get(word, Relative(0)).strength:
                        found[word] = Relative(strength, index != own_side)
        return found


@cache
def shared_lexicon() -> Lexicon:
    """English, and Chinese through its glosses."""
    return Lexicon(files(__package__) / "en", "english")
