"""Learning from other people's labels and from unlabelled questions, after Zhong et al. (KDD 2009).

Every step is repeated for each fold of the target's labels, so that the weight that each way of borrowing
gets is measured on labels that had no part in it. A way that harms gets none.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special
from sklearn.cluster import MiniBatchKMeans
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from everask.progress import Progress
from everask.topics.committee import Committee, Folds, blend, train_committee
from everask.topics.description import BATCH, Matrix
from everask.topics.experts import EXPERTS, Labelled, Problem
from everask.topics.method import Method
from everask.topics.space import Indices, Rows

_ROUNDS, _DIMENSIONS, _CLUSTERS_A_CLASS, _LEAST_CLUSTER = 2, 64, 4, 10
_LABEL_VOTES, _LEAST_AGREEMENT, _GUESS_WEIGHT = 3.0, 0.15, 0.3
_NEIGHBOURS, _SPREAD, _SPREADING_STEPS, _TERM_LIKENESS = 10, 0.6, 3, 0.7
_PRIOR_STRENGTH = 10.0
_PRIOR = {"own": 0.15, "pooled": 0.15, "guessed": 0.5, "selected": 0.2}


@dataclass(frozen=True)
class Borrowing:
    """What became of the borrowed and unlabelled questions."""

    offered: int
    usable: int
    """Those with a category of the taxonomy."""
    kept: int
    """Those that agreed with their cluster in most rounds."""
    unlabelled: int
    shares: dict[str, float]
    """Of the final vote: own labels alone; with all borrowed; with guessed labels; with both, once selected."""
    held_out: int
    right_alone: int
    right_with_borrowing: int
    """Of the held-out labels. The shares were fitted to these, so this is a little optimistic."""


class Transfer(NamedTuple):
    problem: Problem
    own: Labelled
    source: Labelled
    unlabelled: Indices
    method: Method

    def train(self, offered: int, progress: Progress) -> tuple[Committee, Borrowing]:
        folds, watched = Folds.of(self.own), self.problem.rows.take(self.unlabelled)
        members: list[tuple[str, Committee]] = []

        def add(kind: str, extended: Folds) -> None:
            def report(activity: str, share: float | None) -> None:
                progress(f"{activity} (step {len(members) + 1}: {kind} labels)", share)

            members.append((kind, train_committee(self.problem, EXPERTS, extended, watched, report)))

        add("own", folds)
        borrows, votes = bool(len(self.source.rows)), np.zeros(len(self.source.rows))
        if borrows:
            points = self._mapped()
            add("pooled", folds.extended([self.source] * len(folds.training)))
        neighbours = _neighbours(watched, self.problem.columns.meaning)
        for seed in range(_ROUNDS):
            beliefs = [_spread(scores, neighbours) for scores in _vote(members, folds)[0].unlabelled_scores]
            guessed = folds.extended(list(map(self._guesses, folds.training, beliefs)))
            if len(self.unlabelled):
                add("guessed", guessed)
            if borrows:
                clusters = self._clusters(points, seed)
                kept = [self._agreeing(clusters, *fold) for fold in zip(folds.training, beliefs, strict=True)]
                add(
                    "selected",
                    guessed.extended([self.source.take(np.flatnonzero(agrees)) for agrees in kept]),
                )
                votes += kept[-1]
        committee, shares = _vote(members, folds)
        alone, together = (
            (c.held_scores.argmax(axis=1) == folds.labels).sum() for c in (members[0][1], committee)
        )
        counts = len(votes), int((votes >= _ROUNDS / 2).sum()), len(self.unlabelled)
        return committee, Borrowing(offered, *counts, shares, len(folds.labels), int(alone), int(together))

    def _mapped(self) -> Matrix:
        """Move the source onto the target's mean, which ends their mean discrepancy; give the leading axes."""
        vectors, target = self.problem.rows.vectors, np.concatenate([self.own.rows, self.unlabelled])
        if self.method.mapping:
            direction = np.zeros(len(vectors), np.float32)
            direction[target], direction[self.source.rows] = (
                1 / max(len(target), 1),
                -1 / len(self.source.rows),
            )
            trust = len(target) / (len(target) + 100)  # the mean of a few questions is mostly chance
            vectors[self.source.rows] += trust * (direction @ vectors)
        kernel = vectors[:, self.problem.columns.kernel]
        sample = kernel[:: max(1, len(kernel) // BATCH)]
        axes = PCA(min(_DIMENSIONS, *sample.shape), random_state=0).fit(sample)
        return np.asarray(normalize(axes.transform(kernel)))

    def _clusters(self, points: Matrix, seed: int) -> Indices:
        count = max(1, min(_CLUSTERS_A_CLASS * self.problem.classes, len(points) // _LEAST_CLUSTER))
        return np.asarray(MiniBatchKMeans(count, n_init=1, random_state=seed).fit_predict(points))

    def _agreeing(self, clusters: Indices, own: Labelled, beliefs: Matrix) -> NDArray[np.bool_]:
        """Whether each source label is common among the target's in its cluster. With none there, it is."""
        votes = np.full((clusters.max() + 1, self.problem.classes), 0.1)
        if self.method.selection:
            np.add.at(votes, clusters[self.unlabelled], beliefs)
            np.add.at(votes, (clusters[own.rows], own.labels), _LABEL_VOTES)
        agreement = votes / votes.max(axis=1, keepdims=True)
        return np.asarray(agreement[clusters[self.source.rows], self.source.labels] >= _LEAST_AGREEMENT)

    def _guesses(self, own: Labelled, beliefs: Matrix) -> Labelled:
        """Drawn towards the classes' shares of the labels, as one guessed too often would grow each round."""
        expected = np.bincount(own.labels, minlength=self.problem.classes).astype(np.float32) + 1
        evened = beliefs * (expected / beliefs.sum(axis=0).clip(1e-6))
        evened /= evened.sum(axis=1, keepdims=True)
        return Labelled(self.unlabelled, evened.argmax(axis=1), _GUESS_WEIGHT * evened.max(axis=1))


def _neighbours(rows: Rows, meaning: slice) -> Indices:
    """Each question's nearest others; among a handful, near means little, so each has only itself."""
    size, vectors = len(rows.vectors), rows.vectors[:, meaning]
    if size < 10 * _NEIGHBOURS:
        return np.arange(size)[:, None]
    nearest = []
    for part in (slice(start, start + BATCH) for start in range(0, size, BATCH)):
        likeness = vectors[part] @ vectors.T + _TERM_LIKENESS * (rows.terms[part] @ rows.terms.T).toarray()
        np.fill_diagonal(likeness[:, part], -np.inf)
        nearest.append(np.argpartition(likeness, -_NEIGHBOURS)[:, -_NEIGHBOURS:].copy())
    return np.vstack(nearest)


def _spread(scores: Matrix, neighbours: Indices) -> Matrix:
    """Label spreading (Zhou et al. 2003), which corrects a guess that its neighbours contradict."""
    first = special.softmax(scores, axis=1)
    beliefs: Matrix = first
    for _ in range(_SPREADING_STEPS):
        beliefs = (1 - _SPREAD) * first + _SPREAD * beliefs[neighbours].mean(axis=1)
    return beliefs


def _vote(members: list[tuple[str, Committee]], folds: Folds) -> tuple[Committee, dict[str, float]]:
    kinds = [kind for kind, _ in members]
    prior = np.array([_PRIOR[kind] / kinds.count(kind) for kind in kinds])
    committee, weights = blend(
        [member for _, member in members], folds, list(prior / prior.sum()), _PRIOR_STRENGTH
    )
    shares = dict.fromkeys(kinds, 0.0)
    for kind, weight in zip(kinds, (weights / weights.sum().clip(1e-9)).tolist(), strict=True):
        shares[kind] += weight
    return committee, {kind: round(share, 3) for kind, share in shares.items()}
