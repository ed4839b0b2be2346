"""What documents and a concept store say of words: phrases for the schema, and other names for things."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import dropwhile
from pathlib import Path
from uuid import uuid4

from everask.answering.linking.matching import Meaning
from everask.answering.linking.mentions import Mention, Spelling
from everask.answering.linking.vocabulary import Vocabulary
from everask.engines.graph.graph import Graph
from everask.language.detection import language_of
from everask.language.question import Question
from everask.language.tokens import has_han, words

PHRASES = "phrases.json"
_LONGEST, _MOST_TRUST, _SYNONYM, _NAMESAKES = 5, 0.9, 0.8, 3
Synonyms = Callable[[str], list[str]]


def _key(text: str) -> str:
    """The base forms of its content words. Chinese is split by character, so only its ends are trimmed."""
    language, parts = language_of(text), words(text)
    if has_han(text):
        for _ in range(2):
            parts = list(dropwhile(language.function.__contains__, parts))[::-1]
        return "".join(parts)
    return " ".join(
        (*language.lexicon.bases(part), part)[0] for part in parts if part not in language.function
    )


def write_phrases(folder: Path, phrases: Iterable[tuple[str, str, float]]) -> None:
    """Each is its text, the IRI of a property or class, and its weight."""
    entries = defaultdict[str, dict[str, float]](dict)
    for text, iri, weight in phrases:
        if key := _key(text):
            entries[key][iri] = max(min(weight, _MOST_TRUST), entries[key].get(iri, 0))
    draft = folder / f"{uuid4().hex}.draft"
    draft.write_text(json.dumps(entries), encoding="utf-8")
    draft.replace(folder / PHRASES)


def _spans(question: Question) -> Iterator[tuple[range, str]]:
    """Runs of words that begin and end with one that matters."""
    weighty = [at for at, word in enumerate(question.words) if word.weight]
    spans = (range(start, last + 1) for start in weighty for last in weighty if 0 <= last - start < _LONGEST)
    return ((span, question.quote(span)) for span in spans)


class MinedLexicon:
    def __init__(self, graph: Graph, vocabulary: Vocabulary) -> None:
        self._graph, self._vocabulary = graph, vocabulary
        self._phrases: dict[str, dict[str, float]] = {}
        self._synonyms: Synonyms | None = None
        self._labelled = defaultdict[str, list[int]](list)

    def load(self, folder: Path, synonyms: Synonyms | None) -> None:
        path, schema = folder / PHRASES, self._graph.schema
        self._phrases = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
        self._synonyms = synonyms
        for trait in range(schema.trait_count) if synonyms and not self._labelled else ():
            for label in self._vocabulary.labels(trait):
                self._labelled[_key(label.text)].append(trait)

    def meanings(self, question: Question) -> Iterator[Meaning]:
        for span, text in _spans(question) if self._phrases or self._synonyms else ():
            key = _key(text)
            for iri, weight in self._phrases.get(key, {}).items():
                yield Meaning(span, self._graph.traits_of(iri), weight, False)
            if self._synonyms and key not in self._labelled:
                for other in filter(None, map(_key, {*self._synonyms(text), *self._synonyms(key)})):
                    yield Meaning(span, self._labelled.get(other, []), _SYNONYM, False)

    def other_names(self, question: Question, linked: list[Mention]) -> Iterator[Mention]:
        """Only for words that are no name in the data themselves."""
        names, taken = (
            self._graph.names,
            {at for m in linked if m.coverage == 1 and m.fit > 0.85 for at in m.span},
        )
        for span, text in _spans(question) if self._synonyms else ():
            if self._synonyms and not taken.issuperset(span):
                ordinary = all(question.words[at].known and not question.words[at].capitalised for at in span)
                found = (name for other in self._synonyms(text) for name in names.spelled(words(other)))
                for node, role in dict.fromkeys(
                    b[:2] for name in found for b in names.bearers(name, _NAMESAKES)
                ):
                    yield Mention(span, (node,), role, Spelling.INFLECTED, 1, False, ordinary, verbatim=False)
