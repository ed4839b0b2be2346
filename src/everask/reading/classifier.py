"""Which relation a text states between two mentions, from descriptions alone or with a few examples."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import softmax

from everask.errors import EveraskError
from everask.progress import Progress, silent
from everask.reading import head
from everask.reading.head import Floats
from everask.reading.hypotheses import wordings
from everask.reading.judge import Judge, answers
from everask.reading.likeness import Likeness
from everask.reading.meanings import Matrix, encoder_for
from everask.reading.pairs import Pair, Relation
from everask.reading.patterns import Stance

MOST_EXAMPLES = 5_000
_BLOCK, _SHORTLIST, _REWORDED, _NEIGHBOURS = 2_000, 12, 3, 10
_CLOSE, _UNLIKELY, _NONE, _SAID = 4.0, -5.0, 0.3, 10.0  # in log odds
_VAGUENESS, _LEANING = 0.3, 4.0
_TRUST, _LEARNING, _SHARED = 0.4, 6.0, 2.0
"""Given examples: what is left of the scores before them, how far they generalise, and how alike any two are."""


class RelationClassifier:
    """Entailment gives each relation a score. Examples correct it, and so do like pairs in the same call."""

    def __init__(self, relations: Sequence[Relation], entailment: str | None = None) -> None:
        """`entailment` is a model's hub name or folder; the default one judges English only."""
        self.relations, self._judge = list(relations), Judge(entailment)
        self._names = [*(relation.name for relation in self.relations), None]
        repeated = [str(name) for name, count in Counter(self._names).items() if count > 1]
        if repeated or not self.relations:
            cause = f"The relation {repeated[0]} is given twice" if repeated else "No relation is given"
            raise EveraskError(f"{cause}. Give one Relation for each name.")
        self._examples: list[Pair] = []
        self._labels: list[int] = []
        self._judged: dict[tuple[Pair, bool], tuple[Floats, Matrix]] = {}
        """What the entailment model made of each example."""

    def fit(self, pairs: Sequence[Pair], names: Sequence[str | None]) -> "RelationClassifier":
        """A name of None is no relation. These replace any earlier examples."""
        if len(pairs) != len(names):
            raise EveraskError(
                f"There are {len(pairs)} pairs but {len(names)} names. Give one name, or None, for each."
            )
        if len(pairs) > MOST_EXAMPLES:
            raise EveraskError(
                f"{len(pairs)} examples are more than {MOST_EXAMPLES}. Give a sample of each relation's."
            )
        if unknown := [name for name in names if name not in self._names]:
            raise EveraskError(
                f"An example has the relation {unknown[0]}, which the classifier was not given. Add it, or use None."
            )
        labels, converses = list(map(self._names.index, names)), _converses(self.relations)
        turned = [at for at, label in enumerate(labels) if label in converses]
        self._examples = [*pairs, *(pairs[at].reversed() for at in turned)]
        self._labels, self._judged = [*labels, *(converses[labels[at]] for at in turned)], {}
        return self

    def predict(
        self, pairs: Sequence[Pair], allow_none: bool = True, progress: Progress = silent
    ) -> list[str | None]:
        return [self._names[at] for at in self.probabilities(pairs, allow_none, progress).argmax(axis=1)]

    def probabilities(
        self, pairs: Sequence[Pair], allow_none: bool = True, progress: Progress = silent
    ) -> Floats:
        """A row for each pair, with a column for each relation and a last one for none."""
        found = np.zeros((len(pairs), len(self._names)))
        for start in range(0, len(pairs), _BLOCK):
            block, count = pairs[start : start + _BLOCK], len(self._examples)
            everything = [*self._examples, *block]
            likeness = Likeness(everything, encoder_for(pair.text for pair in everything))
            rows = []
            for row in self._unlearned(everything, likeness, allow_none):
                rows.append(row)
                progress("Classifying pairs", (start + len(block) * len(rows) / len(everything)) / len(pairs))
            scores = self._learned(np.array(rows), likeness, allow_none)
            own = range(count, len(everything))
            found[start : start + _BLOCK] = _agreeing(scores[count:], likeness.between(own, own))
        return found

    def _entailment(self, pair: Pair, hints: Floats, allow_none: bool) -> Floats:
        """The likeliest relations are judged in one wording, and those still in the running in a second too."""
        judge, scores = self._judge, np.full(len(self.relations), _UNLIKELY)
        chosen = np.argsort(-hints, kind="stable")[:_SHORTLIST].tolist()
        scores[chosen] = answers(judge.name, [judge.question(pair, self.relations[at]) for at in chosen])
        bar = max(scores.max(), 1 if allow_none else -np.inf) - _CLOSE
        for at in sorted(chosen, key=lambda at: -scores[at])[:_REWORDED]:
            if scores[at] > bar and len(wordings(relation := self.relations[at])) > 1:
                scores[at] = (scores[at] + answers(judge.name, [judge.question(pair, relation, 1)])[0]) / 2
        return scores

    def _unlearned(self, pairs: Sequence[Pair], likeness: Likeness, allow_none: bool) -> Iterator[Floats]:
        """Each pair's scores before any example counts. Without entailment, the label must be said."""
        said, hints = likeness.to_labels(self.relations)
        states = []
        for row, pair in enumerate(pairs):
            if self._judge.reads(pair.text):
                judged = self._judged.get((pair, allow_none))
                judged = judged or (self._entailment(pair, hints[row], allow_none), self._judge.states(pair))
                if row < len(self._examples):
                    self._judged[pair, allow_none] = judged
                states.append(judged[1])
                yield np.append(judged[0] + hints[row], _NONE)
            else:
                unstated = likeness.contexts[row].stance != Stance.STATED and not self._examples
                yield np.append(_SAID * (said[row] - 0.5) + hints[row], _NONE + _SAID * unstated)
        if len(states) == len(pairs):
            likeness.add_states(np.stack(states))

    def _learned(self, scores: Floats, likeness: Likeness, allow_none: bool) -> Floats:
        # A relation that scores high everywhere, as a vague one does, is marked down.
        usual = scores[:, :-1].sum(axis=0) / (len(scores) + 20)
        scores[:, :-1] -= _VAGUENESS * (usual - usual.mean())
        if count := len(self._examples):
            if not (allow_none or len(self.relations) in self._labels):
                scores[:, -1] = -100
            kernel = _LEARNING * (likeness.between(range(len(scores)), range(count)) + _SHARED)
            scores = _TRUST * scores + kernel @ head.corrections(
                kernel[:count], _TRUST * scores[:count], self._labels
            )
        scores[:, -1] -= 0 if allow_none else np.inf
        return scores


def _agreeing(scores: Floats, likeness: Floats) -> Floats:
    """Probabilities, with each pair leaning towards what its nearest neighbours have."""
    sizes = np.sqrt(likeness.diagonal().clip(1e-9))
    closeness = (likeness / sizes / sizes[:, None] - np.eye(len(scores))).clip(0)
    nearest = np.argsort(-closeness, axis=1, kind="stable")[:, :_NEIGHBOURS]
    weights = _LEANING / _NEIGHBOURS * np.take_along_axis(closeness, nearest, axis=1)[:, :, None]
    shares: Floats = softmax(scores, axis=1)
    for _ in range(3):
        shares = softmax(scores + (weights * shares[nearest]).sum(axis=1), axis=1)
    return shares


def _converses(relations: Sequence[Relation]) -> dict[int, int]:
    """Relations that are worded as each other's reverse, so that an example of one is one of the other too."""
    owners = {wording: at for at, relation in enumerate(relations) for wording in wordings(relation)}
    reversals = (wordings(relation)[0].format("{1}", "{0}") for relation in relations)
    found = {at: owners[wording] for at, wording in enumerate(reversals) if wording in owners}
    return found | {other: at for at, other in found.items()}
