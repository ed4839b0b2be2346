"""Weighing the experts by cross-validation. The likeliest weights also calibrate the probabilities."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from everask.progress import Progress
from everask.topics.description import Matrix
from everask.topics.experts import Expert, Labelled, Lesson, Linear, Problem
from everask.topics.space import Rows

_NEGLIGIBLE = 0.05
"""A share of the examples that is not worth training again for."""
_FOLDS, _ENOUGH_HELD_OUT, _PRIOR_STRENGTH = 5, 2_500, 1.0


class Folds(NamedTuple):
    training: list[Labelled]
    """What is left of each fold, and last the whole."""
    held: list[Labelled]

    @classmethod
    def of(cls, examples: Labelled) -> "Folds":
        """Stratified. With many examples, only as many folds are run as hold out enough."""
        size = len(examples.rows)
        order = np.lexsort((np.random.default_rng(0).permutation(size), examples.labels))
        stride = max(_FOLDS, size // _ENOUGH_HELD_OUT)
        count = min(_FOLDS, size, ceil(_ENOUGH_HELD_OUT * stride / max(size, 1)))
        parts = [slice(start, None, stride) for start in range(count)]
        training = [examples.take(np.delete(order, part)) for part in parts]
        return cls([*training, examples], [examples.take(order[part]) for part in parts])

    @property
    def labels(self) -> NDArray[np.intp]:
        return np.concatenate([np.zeros(0, np.intp), *(held.labels for held in self.held)])

    def extended(self, additions: Sequence[Labelled]) -> "Folds":
        return Folds(
            [own.beside(more) for own, more in zip(self.training, additions, strict=True)], self.held
        )


class Committee(NamedTuple):
    model: Linear
    held_scores: Matrix
    """Of each held-out example, by the fold that did not see it."""
    unlabelled_scores: Matrix
    """By each fold, and last by the whole."""


def likeliest_weights(
    scores: Matrix, labels: NDArray[np.intp], prior: Sequence[float], strength: float
) -> Matrix:
    """`scores` has an example, a class and a voter on its axes. No voter may count against its own opinion."""
    right, start = scores[np.arange(len(labels)), labels].sum(axis=0), np.array(prior)

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logits, moved = (scores @ weights.astype(np.float32)).astype(np.float64), weights - start
        totals = special.logsumexp(logits, axis=1, keepdims=True)
        expected = np.tensordot(np.exp(logits - totals).astype(np.float32), scores, 2)
        return (
            totals.sum() - right @ weights + strength / 2 * moved @ moved,
            expected - right + strength * moved,
        )

    if not len(labels):
        return start.astype(np.float32)
    found = optimize.minimize(loss, start, jac=True, bounds=[(0, None)] * len(start), options={"maxiter": 50})
    return np.asarray(found.x, np.float32)


def train_committee(
    problem: Problem, experts: Mapping[Expert, float], folds: Folds, unlabelled: Rows, progress: Progress
) -> Committee:
    held_scores = np.zeros((len(folds.labels), problem.classes, len(experts)), np.float32)
    guesses = np.zeros((len(folds.training), len(unlabelled.vectors), *held_scores.shape[1:]), np.float32)
    steps, start, opinions = len(folds.training) * len(experts), 0, list[Linear]()
    held_out, whole = len(folds.labels), len(folds.training[-1].rows)
    trains_once = _ENOUGH_HELD_OUT <= held_out < _NEGLIGIBLE * whole and len(folds.held) == 1
    for fold, (training, held) in enumerate(zip(folds.training, folds.held, strict=False)):
        lesson, rows = Lesson(problem, training), problem.rows.take(held.rows)
        for at, expert in enumerate(experts):
            progress("Cross-validating", (fold * len(experts) + at) / steps)
            opinion = expert(lesson)
            opinions += [opinion] * trains_once
            held_scores[start : start + len(held.rows), :, at] = opinion.scores(rows)
            guesses[fold, :, :, at] = opinion.scores(unlabelled)
        start += len(held.rows)
    weights = likeliest_weights(held_scores, folds.labels, list(experts.values()), _PRIOR_STRENGTH)
    model, lesson = problem.blank(), Lesson(problem, folds.training[-1])
    for at, (expert, weight) in enumerate(zip(experts, weights.tolist(), strict=True)):
        progress("Training", 1 - (len(experts) - at) / steps)
        if weight:
            model.add(opinions[at] if trains_once else expert(lesson), weight)
    unlabelled_scores = guesses @ weights
    unlabelled_scores[-1] = model.scores(unlabelled)
    return Committee(model, held_scores @ weights, unlabelled_scores)


def blend(
    committees: Sequence[Committee], folds: Folds, prior: Sequence[float], strength: float
) -> tuple[Committee, Matrix]:
    """The committees as one, and the weight that each got."""
    held_scores = np.stack([committee.held_scores for committee in committees], axis=-1)
    weights = likeliest_weights(held_scores, folds.labels, prior, strength)
    model = Linear(*map(np.zeros_like, committees[0].model))
    for committee, weight in zip(committees, weights.tolist(), strict=True):
        model.add(committee.model, weight)
    guesses = np.stack([committee.unlabelled_scores for committee in committees], axis=-1)
    return Committee(model, held_scores @ weights, guesses @ weights), weights
