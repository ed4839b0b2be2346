"""One language's data behind one interface."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from everask.language.lexicon import shared_lexicon


class Phrases:
    """A set of words and short phrases, to be found in a list of words."""

    def __init__(self, entries: str) -> None:
        self._phrases = {tuple(entry.split("_")) for entry in entries.split()}
        self._lengths = sorted({len(phrase) for phrase in self._phrases}, reverse=True)
        self._firsts = {phrase[0] for phrase in self._phrases}

    def __contains__(self, word: str) -> bool:
        return (word,) in self._phrases

    def length_at(self, words: Sequence[str], start: int) -> int:
        """How many words the longest phrase beginning there has; 0 if none does."""
        if not 0 <= start < len(words) or words[start] not in self._firsts:
            return 0
        fitting = (n for n in self._lengths if start + n <= len(words))
        return next((n for n in fitting if tuple(words[start : start + n]) in self._phrases), 0)

    def length_before(self, words: Sequence[str], end: int) -> int:
        return next(
            (n for n in self._lengths if n <= end and tuple(words[end - n : end]) in self._phrases), 0
        )

    def spans(self, words: Sequence[str]) -> Iterator[range]:
        return (range(i, i + n) for i in range(len(words)) if (n := self.length_at(words, i)))


@cache
def _read(code: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / code / "words.toml").read_text(encoding="utf-8"))


class Language:
    """Tables that a language's file lacks, such as hints for matching schema words, come from English."""

    def __init__(self, code: str) -> None:
        data = _read("en") if code == "en" else _read("en") | _read(code)

        def phrases(table: str) -> dict[str, Phrases]:
            return {name: Phrases(entries) for name, entries in data[table].items()}

        self.code = code
        self.lexicon = shared_lexicon()
        classes = {name: frozenset(entries.split()) for name, entries in data["classes"].items()}
        self.light = classes.pop("light")
        self.active_past = classes.pop("active_past")
        self.function = frozenset[str]().union(*classes.values())
        self.determiners, self.prepositions = classes["determiners"], classes["prepositions"]
        self.be, self.do, self.relatives = classes["be"], classes["do"], classes["relatives"]
        self.auxiliaries = self.be | self.do | classes["auxiliaries"]
        self.articles = classes["articles"]
        self.empty = self.auxiliaries | self.determiners | classes["empty"]
        """Words that tell one question from another least."""
        self.pipeline: str = data["pipeline"]
        self.stand_in: str = data["stand_in"]
        self.stand_ins: list[str] = data["stand_ins"].split()
        self.in_english = {
            word: en for en, found in data.get("in_english", {}).items() for word in found.split()
        }
        self.openings, self.asks, self.cues = (
            phrases("openings"),
            phrases("asks"),
            dict.fromkeys(_read("en")["cues"], Phrases("")) | phrases("cues"),
        )
        self.superlatives = phrases("superlatives")
        self.comparisons, self.comparisons_after = phrases("comparisons"), phrases("comparisons_after")
        self.hints: dict[str, list[str]] = {name: entries.split() for name, entries in data["hints"].items()}
        self.numbers: dict[str, list[str]] = {
            name: entries.split() for name, entries in data["numbers"].items()
        }
        self.units: defaultdict[str, dict[str, float]] = defaultdict(dict)
        """For each word, its size for each kind of measure that it may be."""
        for kind, sizes in data["units"].items():
            for names, size in sizes.items():
                for name in names.split():
                    self.units[name][kind] = size
        for word, same in data.get("unit_names", {}).items():
            self.units[word] = self.units[same]
        self.relative: dict[tuple[str, ...], tuple[str, int]] = {
            tuple(k.split("_")): tuple(v) for k, v in data["relative"].items()
        }
        self.size_reach: int = data["size_reach"]
        tables = (
            "classes",
            "openings",
            "asks",
            "cues",
            "superlatives",
            "comparisons",
            "comparisons_after",
            "numbers",
        )
        listed = " ".join(entries for table in tables for entries in data[table].values())
        self.closed = frozenset(
            [
                *listed.replace("_", " ").replace("/", " ").split(),
                *data["relative"],
                *data.get("unit_names", ()),
            ]
        )
        """Every word in these lists."""
        self.expansions: dict[str, str] = data["expansions"]
        self.prefixes: dict[str, str] = data["prefixes"]
        self.categories: dict[str, dict[str, float]] = data["categories"]
        self.samples: dict[str, str] = data["samples"]
        self.wording: dict[str, str] = data["wording"]
        self.select_wording: dict[str, str] = data["select_wording"]
        self.doubts: dict[str, str] = data["doubts"]
        self.table_doubts: dict[str, str] = data["table_doubts"]
        self.problems: dict[str, str] = data["problems"]
        self.truth = phrases("truth")
        self.scales: dict[str, float] = data["scales"]
        self.suggestions: dict[str, str] = data["suggestions"]
        self._plurals: dict[str, str] = data["plurals"]

    def plural(self, noun: str) -> str:
        pattern = next(pattern for pattern in self._plurals if re.search(pattern, noun))
        return re.sub(pattern, self._plurals[pattern], noun, count=1)


@cache
def english() -> Language:
    return Language("en")


@cache
def chinese() -> Language:
    return Language("zh")
