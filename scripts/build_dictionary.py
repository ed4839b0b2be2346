"""Build the English dictionary from a WordNet 3.0 dict folder, such as /usr/share/wordnet.

Each line has seven tab-separated columns: word, base of an irregular form, parts of speech (nvar, most
frequent first), tag count, noun category, related words (word:strength) and a demonym's places.
"""

import argparse
import gzip
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

OUT = Path(__file__).resolve().parents[1] / "src/everask/language/en"
FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
NOUN_FILES = (
    "tops act animal artifact attribute body cognition communication event feeling food group location "
    "motive object person phenomenon plant possession process quantity relation shape state substance time"
)
CATEGORIES = dict(enumerate(NOUN_FILES.split(), start=3))
# WordNet files the roots of its categories under "Tops"; these roots are named unlike their category.
ROOTS = {"measure": "quantity", "natural_object": "object", "psychological_feature": "cognition"}
UNLISTED_FORMS = {"people": "person", "women": "woman"}
UNLISTED_PLACES = {"british": ["United Kingdom", "UK", "Britain"]}
LINKS = {"+": 9.0, "=": 7.4, "\\": 7.4, "@": 5.4}  # derivation, attribute, pertainym, hypernym
SYNONYM, DERIVED_SYNONYM, DERIVED_HYPERNYM = 9.0, 6.4, 4.4
MOST_RELATED = 14

Key = tuple[str, str]  # part of speech, offset


@dataclass
class Synset:
    kind: str
    file: int
    words: list[str]
    ids: list[int]
    pointers: list[tuple[str, Key, int, int]]  # symbol, target, source word, target word (0: all words)


def rows(path: Path) -> Iterator[list[str]]:
    for line in path.read_text("utf-8").splitlines():
        if not line.startswith(" "):
            yield line.partition("|")[0].split()


def unmarked(text: str) -> str:
    return re.sub(r"\((a|p|ip)\)", "", text)


def read_synset(row: list[str]) -> Synset:
    end = 4 + 2 * int(row[3], 16)
    fields = [row[end + 1 + 4 * i : end + 5 + 4 * i] for i in range(int(row[end]))]
    pointers = [(s, (p.replace("s", "a"), o), int(w[:2], 16), int(w[2:], 16)) for s, o, p, w in fields]
    words = [unmarked(word) for word in row[4:end:2]]
    return Synset(row[2], int(row[1]), words, [int(i, 16) for i in row[5:end:2]], pointers)


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.synsets = {
            (pos, row[0]): read_synset(row)
            for pos, name in FILES.items()
            for row in rows(folder / f"data.{name}")
        }
        self.tags = {unmarked(row[0]): int(row[2]) for row in rows(folder / "cntlist.rev")}
        self.senses: dict[str, dict[Key, int]] = {}  # tag counts, in WordNet's sense order
        self.places: dict[str, list[str]] = defaultdict(list)
        for pos, name in FILES.items():
            for word, *row in rows(folder / f"index.{name}"):
                if word.isalpha():
                    for offset in row[-int(row[1]) :]:
                        self.add_sense(word, (pos, offset))
        self.weights = {word: self.weigh(word) for word in self.senses}
        self.bases = self.read_bases(folder)

    def add_sense(self, word: str, key: Key) -> None:
        synset = self.synsets[key]
        spellings = [w.lower() for w in synset.words]
        index = synset.words.index(word) if word in synset.words else spellings.index(word)
        if word not in synset.words:
            places = list(self.places_of(synset, index))
            if not places:
                return
            self.places[word] += places
        head = ":"
        if synset.kind == "s":
            first = next(self.synsets[target] for symbol, target, _, _ in synset.pointers if symbol == "&")
            head = f"{first.words[0].lower()}:{first.ids[0]:02}"
        sense = f"{word}%{'nvars'.index(synset.kind) + 1}:{synset.file:02}:{synset.ids[index]:02}:{head}"
        self.senses.setdefault(word, {})[key] = self.tags.get(sense, 0)

    def places_of(self, synset: Synset, index: int) -> Iterator[str]:
        """Names of the places that an adjective pertains to, or that a kind of person is a member of."""
        wanted = "#m" if CATEGORIES.get(synset.file) == "person" else "\\" if synset.kind in "as" else ""
        for symbol, target, source, _ in synset.pointers:
            place = self.synsets[target]
            if (
                symbol == wanted
                and source in (0, index + 1)
                and CATEGORIES.get(place.file) in ("location", "object")
                and any(pointer[0] == "@i" for pointer in place.pointers)
            ):
                yield from (name.replace("_", " ") for name in place.words)

    def weigh(self, word: str) -> dict[Key, float]:
        """How common each sense is: 1 for the word's commonest, falling with tag count and rank."""
        top = max(self.senses[word].values())
        ranks: Counter[str] = Counter()
        weights = {}
        for key, count in self.senses[word].items():
            rank = ranks[key[0]]
            ranks[key[0]] += 1
            weights[key] = ((count + 1) / (top + 1)) ** 0.2 * (0.65 + 0.35 / (1 + rank))
        return weights

    def read_bases(self, folder: Path) -> dict[str, str]:
        options = defaultdict(list)
        for pos, name in FILES.items():
            for form, *lemmas in rows(folder / f"{name}.exc"):
                for lemma in lemmas:
                    if form.isalpha() and lemma.isalpha() and form not in lemmas:
                        options[form].append((pos == "r", -self.counts(lemma)[pos], lemma))
        return {form: min(found)[2] for form, found in options.items()} | UNLISTED_FORMS

    def counts(self, word: str) -> Counter[str]:
        counts: Counter[str] = Counter()
        for (pos, _), count in self.senses.get(word, {}).items():
            counts[pos] += count
        return counts

    def category(self, word: str) -> str:
        noun = next((self.synsets[key] for key in self.senses.get(word, {}) if key[0] == "n"), None)
        if noun is None:
            return ""
        if CATEGORIES[noun.file] != "tops":
            return CATEGORIES[noun.file]
        names = (ROOTS.get(name, name) for name in noun.words)
        return next((name for name in names if name in CATEGORIES.values()), "tops")

    def links(self, word: str, key: Key) -> Iterator[tuple[str, Key, str]]:
        synset = self.synsets[key]
        for symbol, target, source, index in synset.pointers:
            if symbol in LINKS and (not source or synset.words[source - 1].lower() == word):
                words = self.synsets[target].words
                for other in [words[index - 1]] if index else words:
                    yield symbol, target, other

    def neighbours(self, word: str, key: Key) -> Iterator[tuple[str, Key, float]]:
        yield from ((other, key, SYNONYM) for other in self.synsets[key].words)
        for symbol, target, other in self.links(word, key):
            yield other, target, LINKS[symbol]
            if symbol == "+":
                yield from ((synonym, target, DERIVED_SYNONYM) for synonym in self.synsets[target].words)
                yield from ((w, k, DERIVED_HYPERNYM) for s, k, w in self.links(other, target) if s == "@")

    def related(self, word: str) -> str:
        best: dict[str, float] = {}
        for key, weight in self.weights.get(word, {}).items():
            for name, target, strength in self.neighbours(word, key):
                other = name.lower()
                both = weight * self.weights.get(other, {}).get(target, 0)
                score = strength * both if both == 1 else min(strength * both, 7.4)
                if other != word and score >= 2.5:
                    best[other] = max(score, best.get(other, 0))
        strengths = {other: int(score + 0.5) for other, score in best.items()}
        # A schema is unlikely to use a word never tagged, so such words are the first to be cut.
        kept = sorted(best, key=lambda w: (-best[w] - min(self.counts(w).total(), 8) / 4, w))[:MOST_RELATED]
        return " ".join(f"{w}:{strengths[w]}" for w in sorted(kept, key=lambda w: -strengths[w]))

    def line(self, word: str) -> str:
        counts = self.counts(word)
        parts = "".join(pos for pos, _ in counts.most_common())
        places = ";".join(dict.fromkeys(UNLISTED_PLACES.get(word, []) + self.places.get(word, [])))
        base, total = self.bases.get(word, ""), str(counts.total())
        return "\t".join([word, base, parts, total, self.category(word), self.related(word), places]) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a WordNet 3.0 dict folder")
    folder = parser.parse_args().folder
    if not (folder / "data.noun").is_file():
        parser.error(f"{folder} is not a WordNet dict folder: it has no data.noun")
    wordnet = WordNet(folder)
    text = "".join(wordnet.line(word) for word in sorted({*wordnet.senses, *wordnet.bases}))
    with (OUT / "dictionary.tsv.gz").open("wb") as raw, gzip.GzipFile("", "wb", 9, raw, mtime=0) as packed:
        packed.write(text.encode())
    licence = re.findall(r"(?m)^  \d+ (.*?) *$", (folder / "data.adv").read_text("utf-8"))
    (OUT / "WORDNET-LICENSE.txt").write_text("\n".join(licence) + "\n", "utf-8")


if __name__ == "__main__":
    main()
