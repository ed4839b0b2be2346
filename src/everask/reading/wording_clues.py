"""How well the words around a pair match each relation's label."""

from collections.abc import Iterable, Sequence

import numpy as np

from everask.models.sentences import SentenceEncoder
from everask.reading.corpus import Corpus, Sighting
from everask.reading.meanings import Matrix, label_words, word_likeness
from everask.reading.pairs import Relation
from everask.reading.patterns import is_content


def _near(sighting: Sighting) -> list[str]:
    return sighting.context.near(second=sighting.forward)


def _around(sighting: Sighting) -> list[str]:
    return [*sighting.context.before, *sighting.context.between, *sighting.context.after]


class WordingClues:
    def __init__(self, corpus: Corpus, encoder: SentenceEncoder) -> None:
        self._corpus = corpus
        labels = [
            [
                label_words(relation)
                for relation in (target.relation, *(Relation(a, a) for a in target.aliases[:3]))
            ]
            for target in corpus.targets
        ]
        wanted = {
            word: at for at, word in enumerate(sorted({w for own in labels for label in own for w in label}))
        }
        contexts = (link.context for passage in corpus.passages for link in passage.links)
        said = {word for c in contexts for part in (c.before, c.between, c.after, c.path) for word in part}
        words = sorted(word for word in said if is_content(word) or word in wanted)
        self._rows = {word: row for row, word in enumerate(words)}
        self._likeness = word_likeness(words, list(wanted), encoder)
        flat = [[wanted[word] for word in label] for own in labels for label in own]
        self._columns, self._sizes = np.concatenate(flat), np.array(list(map(len, flat)), np.float32)
        self._label_starts = np.cumsum([0, *map(len, flat[:-1])])
        self._relation_starts = np.cumsum([0, *map(len, labels[:-1])])

    def _matches(self, groups: Sequence[Iterable[str]]) -> tuple[Matrix, Matrix]:
        """For each group of words and relation: the mean and the best of the matches of its label's words."""
        best = np.zeros((len(groups), self._likeness.shape[1]), np.float32)
        for at, words in enumerate(groups):
            if rows := [self._rows[word] for word in set(words) if word in self._rows]:
                best[at] = self._likeness[rows].max(axis=0)
        spread = best[:, self._columns]
        mean = np.add.reduceat(spread, self._label_starts, axis=1) / self._sizes
        top = np.maximum.reduceat(spread, self._label_starts, axis=1)
        return np.maximum.reduceat(mean, self._relation_starts, axis=1), np.maximum.reduceat(
            top, self._relation_starts, axis=1
        )

    def clues(self, pairs: Sequence[int]) -> dict[str, Matrix]:
        sightings = [self._corpus.sightings[pair] for pair in pairs]
        near, near_best = self._matches([(w for s in own for w in _near(s)) for own in sightings])
        around, _ = self._matches([(w for s in own for w in _around(s)) for own in sightings])
        return {"said near": near, "partly said near": near_best, "said": around}

    def by_sighting(self, sightings: Sequence[Sighting]) -> Matrix:
        """How well each says each relation."""
        near, around = (self._matches([words(s) for s in sightings])[0] for words in (_near, _around))
        return (near + around) / 2
