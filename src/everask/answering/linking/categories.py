"""Values that a question may put in other words, as "still to pay" does for a status of Open."""

import json
from collections.abc import Iterator, Sequence
from heapq import nlargest
from pathlib import Path

import numpy as np

from everask.answering.linking.matching import Matches
from everask.answering.linking.mentions import Mention, Spelling
from everask.answering.linking.vocabulary import Vocabulary, vector_of
from everask.engines.graph import arrays, rdf
from everask.engines.graph.graph import Graph
from everask.engines.graph.store import Kind
from everask.language.language import Language
from everask.language.tokens import has_han, words

_FILE = "categories.json"
_FEW_VALUES, _MOST_VALUES, _LONGEST_VALUE = 20, 400, 30
_LEAST_LIKENESS, _WELL_NAMED, _PER_WORD, _MOST_GUESSES = 0.45, 0.7, 2, 3
_SAME_MEANING = 0.8
_CODE_WORDS = {"f": "female", "m": "male"}


def _meanings(graph: Graph, vocabulary: Vocabulary, language: Language) -> Iterator[tuple[str, str]]:
    """Each value of a property that has few, and what it means."""
    for index, info in enumerate(graph.schema.properties):
        if (
            not info.askable
            or info.iri == rdf.TYPE
            or info.kind > Kind.TEXT
            or not 1 < info.objects <= min(_FEW_VALUES, info.count - 1)
        ):
            continue
        values = [graph.labels.term(node).label for node in graph.store.sources(2 * index + 1).tolist()]
        label, lowered = vocabulary.labels(2 * index)[0].text, {value.lower() for value in values}
        is_flag = all(text in language.truth["yes"] or text in language.truth["no"] for text in lowered)
        for value in values if graph.schema.mediated[2 * index] < 0.5 else ():
            if is_flag:
                yield value, "not " * (value.lower() in language.truth["no"]) + label
            elif lowered == set(_CODE_WORDS):
                yield value, _CODE_WORDS[value.lower()]
            elif len(value) <= _LONGEST_VALUE and _is_everyday(value, language):
                yield value, value


def _is_everyday(value: str, language: Language) -> bool:
    """A proper name has no other words."""
    return has_han(value) or all(
        language.lexicon.bases(word) or word in language.function for word in words(value)
    )


def write_categories(folder: Path, graph: Graph, language: Language) -> None:
    found = list(dict.fromkeys(_meanings(graph, Vocabulary(folder, graph, language), language)))
    if 0 < len(found) <= _MOST_VALUES:  # among more, something is always a little like a word
        arrays.save(folder, category_vectors=np.array([vector_of(meaning) for _, meaning in found]))
        (folder / _FILE).write_text(json.dumps(found), encoding="utf-8")


class Categories:
    def __init__(self, folder: Path, graph: Graph) -> None:
        self._graph, path = graph, folder / _FILE
        self._values: list[list[str]] = json.loads(path.read_text(encoding="utf-8")) if path.exists() else []
        self._vectors = arrays.load(folder, "category_vectors") if self._values else np.zeros(0)

    def guesses(self, matches: Matches, linked: Sequence[Mention]) -> list[Mention]:
        """For words that name nothing else."""
        question, found = matches.question, list[tuple[float, int, str]]()
        taken = {at for mention in linked if mention.quality > 0.7 for at in mention.span}
        taken |= {at for quantity in question.quantities for at in quantity.span}
        taken |= {word.position for word in question.superlatives}
        taken |= {at for at, text in enumerate(question.texts) if len(text) == 1}
        for at, word in enumerate(question.words) if self._values else ():
            if word.weight == 1 and word.known and at not in taken and matches.best[at] < _WELL_NAMED:
                related = question.language.lexicon.relatives(question.lemmas[at])
                likeness = [
                    (
                        max(
                            cosine, 0.8 * related[key].strength if (key := meaning.lower()) in related else 0
                        ),
                        at,
                        value,
                    )
                    for cosine, (value, meaning) in zip(
                        (self._vectors @ vector_of(word.text)).tolist(), self._values, strict=True
                    )
                ]
                closest = nlargest(_PER_WORD, likeness)
                found += closest[: 1 if closest[0][0] > _SAME_MEANING else None]  # its opposite comes next
        best = nlargest(
            _MOST_GUESSES,
            (guess for guess in found if guess[0] > max(_LEAST_LIKENESS, matches.best[guess[1]])),
        )
        return [mention for guess in best for mention in self._mentions(*guess)]

    def _mentions(self, likeness: float, at: int, value: str) -> Iterator[Mention]:
        names = self._graph.names
        for name in names.spelled(words(value))[:1]:
            for node, role in dict.fromkeys(bearer[:2] for bearer in names.bearers(name, 2)):
                yield Mention(
                    range(at, at + 1),
                    (node,),
                    role,
                    Spelling.LIKENED,
                    1,
                    False,
                    True,
                    True,
                    likeness=likeness,
                )
