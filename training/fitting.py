"""Fitting the networks and their calibration."""

import re
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from everask.answering.ranker import Floats, Ranker, evidence
from everask.answering.verdicts import pooled
from training.collection import Sample

_FOLDS, _NETWORKS_PER_FOLD = 4, 3
_HIDDEN, _EPOCHS, _BATCH, _RATE, _DECAY = 48, 14, 32, 0.004, 0.15
_FULL_WEIGHT = 250
"""A set with more questions than this counts as much as one with this many."""


_PRIOR = 1.0
# Features that can only count against a reading, or only for it. Fixing their signs, and starting them
# away from zero, keeps the networks sensible on kinds of graph that training has not seen.
_AGAINST = re.compile(
    r".*(left|placeable|unplaced|uncalled|unsaid|unshared|unasked|unused|unmet|denied|broken|misfit|misplaced).*"
    r"|name_(doubt|behind|minor|outdone|cut_short)|off_link_.*|gap_(among_many|rivalled)|detour|missing|echo_of_name|gist_behind"
)
_FOR = re.compile(r".*(kept|given|hint).*|gist_(mean|last|least)|focus_(class|run|values)|claim_direction")


class Outcome(NamedTuple):
    """A question's best answer, by networks that never saw its graph."""

    sample: Sample
    reading: int
    share: float
    rival: float

    @property
    def score(self) -> float:
        return float(self.sample.scores[self.reading])

    def confidence(self, ranker: Ranker) -> float:
        return float(
            expit(
                ranker.confidence_odds(
                    self.share, self.rival, ranker.doubt(self.sample.features(self.reading))
                )
            )
        )


def _rows(sample: Sample, names: list[str]) -> Floats:
    rows = np.zeros((len(sample.rows), len(names)), np.float32)
    known = [index for index, name in enumerate(sample.names) if name in names]
    rows[:, [names.index(sample.names[index]) for index in known]] = sample.rows[:, known]
    return rows


def _weights(samples: Sequence[Sample]) -> Floats:
    _, graphs, sizes = np.unique(
        [sample.graph for sample in samples], return_inverse=True, return_counts=True
    )
    return np.minimum(1, _FULL_WEIGHT / sizes[graphs]).astype(np.float32)


def loss_and_gradients(
    parameters: list[Floats], rows: Floats, starts: Sequence[int], rewards: Floats, weights: Floats
) -> tuple[float, list[Floats]]:
    """Minus the log of the expected reward. "None is right" scores 0, and earns 1 where that is so."""
    hidden, bias, output, linear, offset = parameters
    active = np.maximum(rows @ hidden + bias, 0)
    scores = active @ output + rows @ linear + offset
    owner = np.repeat(np.arange(len(starts)), np.diff([*starts, len(rows)]))
    top = np.maximum(np.maximum.reduceat(scores, starts), 0)
    odds, none = np.exp(scores - top[owner]), np.exp(-top)
    total = np.add.reduceat(odds, starts) + none
    earned = (
        np.add.reduceat(odds * rewards, starts) + none * (np.maximum.reduceat(rewards, starts) < 0.1) + 1e-12
    )
    slope = odds * (1 / total[owner] - rewards / earned[owner]) * weights[owner]
    back = np.outer(slope, output) * (active > 0)
    gradients = [rows.T @ back, back.sum(axis=0), slope @ active, slope @ rows, slope.sum(keepdims=True)]
    return float(weights @ np.log(total / earned)), gradients


def _network(samples: list[Sample], names: list[str], seed: int) -> list[Floats]:
    rng, rows, weights = (
        np.random.default_rng(seed),
        [_rows(sample, names) for sample in samples],
        _weights(samples),
    )
    shapes = [(len(names), _HIDDEN), (_HIDDEN,), (_HIDDEN,), (len(names),), (1,)]
    parameters = [
        rng.normal(0, 0.1 * (i in (0, 2)), shape).astype(np.float32) for i, shape in enumerate(shapes)
    ]
    signs = np.array(
        [bool(_FOR.fullmatch(name)) - bool(_AGAINST.fullmatch(name)) for name in names], np.float32
    )
    unit_signs = np.sign(parameters[2])
    allowed = {0: np.outer(signs, unit_signs), 2: unit_signs, 3: signs}
    parameters[3] += _PRIOR * signs
    first, second = ([np.zeros_like(p) for p in parameters] for _ in range(2))
    order = np.concatenate([rng.permutation(len(samples)) for _ in range(_EPOCHS)])
    batches = np.array_split(order, len(order) // _BATCH + 1)
    for step, batch in enumerate(
        batches, 1
    ):  # AdamW; the linear part is not decayed, so it carries what it can
        starts = np.cumsum([0, *(len(rows[i]) for i in batch[:-1])]).tolist()
        inputs, rewards = (
            np.concatenate([rows[i] for i in batch]),
            np.concatenate([samples[i].rewards for i in batch]),
        )
        gradients = loss_and_gradients(
            parameters, inputs, starts, rewards.astype(np.float32), weights[batch]
        )[1]
        rate = _RATE * min(1, 2 * (1 - step / len(batches)))
        for index, (value, gradient) in enumerate(zip(parameters, gradients, strict=True)):
            first[index] += 0.1 * (gradient - first[index])
            second[index] += 0.01 * (gradient**2 - second[index])
            change = first[index] / (1 - 0.9**step) / (np.sqrt(second[index] / (1 - 0.99**step)) + 1e-3)
            value -= rate * (change * (3 if index >= 3 else 1) + _DECAY * value * (index < 3))
            if index in allowed:
                value[value * allowed[index] < 0] = 0
    return parameters


def _networks(samples: list[Sample], names: list[str], fold: int) -> list[list[Floats]]:
    return [_network(samples, names, fold + _FOLDS * index) for index in range(_NETWORKS_PER_FOLD)]


def _ranker(names: list[str], networks: Sequence[list[Floats]], calibration: Floats) -> Ranker:
    hidden, bias, output, linear, offset = (np.stack(arrays) for arrays in zip(*networks, strict=True))
    return Ranker(names, hidden, bias, output, linear, offset[:, 0], calibration)


def outcome(sample: Sample, ranker: Ranker) -> Outcome:
    probabilities = ranker.probabilities(_rows(sample, ranker.names)[: sample.unaided])
    best, *others = pooled(sample.answers[: sample.unaided], probabilities.tolist())
    return Outcome(sample, *best, others[0][1] if others else 0)


def _calibration(outcomes: list[Outcome]) -> Floats:
    """A logistic regression of the answer's F1."""
    inputs = np.array([evidence(o.share, o.rival, o.sample.features(o.reading)) for o in outcomes])
    scores, weights = np.array([o.score for o in outcomes]), _weights([o.sample for o in outcomes])

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        odds = inputs @ coefficients
        value = weights @ (np.logaddexp(0, odds) - scores * odds) + coefficients @ coefficients
        return value, inputs.T @ (weights * (expit(odds) - scores)) + 2 * coefficients

    return minimize(loss, np.zeros(inputs.shape[1]), jac=True).x.astype(np.float32)


def fit(samples: list[Sample], pool: Executor) -> tuple[Ranker, list[Outcome]]:
    """Each network leaves out some graphs, and what it makes of those calibrates them all."""
    samples = [sample for sample in samples if sample.unaided]
    names = sorted({name for sample in samples for name in sample.names})
    graphs = list(dict.fromkeys(sample.graph for sample in samples))
    folds = [graphs[index::_FOLDS] for index in range(_FOLDS)]
    subsets = [[sample for sample in samples if sample.graph not in fold] for fold in folds]
    by_fold = list(pool.map(_networks, subsets, [names] * _FOLDS, range(_FOLDS)))
    networks = [network for group in by_fold for network in group]
    alone = [_ranker(names, group, np.zeros(0, np.float32)) for group in by_fold]
    outcomes = [
        outcome(s, ranker)
        for fold, ranker in zip(folds, alone, strict=True)
        for s in samples
        if s.graph in fold
    ]
    return _ranker(names, networks, _calibration(outcomes)), outcomes
