"""Blending the networks with the cross-encoder, and calibrating the verdict, on graphs that neither saw."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from everask.answering.ranking import ranker as ranking
from everask.answering.ranking.cross_encoder import shared_cross_encoder
from everask.answering.ranking.ranker import Floats, Ranker
from everask.answering.ranking.verdicts import pooled
from everask.language.tokens import has_han
from training.collection import Sample
from training.fitting import listwise, odds_of
from training.folds import weights_of

_UNANSWERABLE_WEIGHT = 1.5
"""Users ask for what the data lacks more often than the public sets do."""


class Trial(NamedTuple):
    """Both opinions of the readings that the search found unaided."""

    sample: Sample
    by_features: Floats
    by_cross_encoder: Floats

    @property
    def opinions(self) -> Floats:
        return ranking.opinions(self.by_features, self.by_cross_encoder, has_han(self.sample.item.question))


class Outcome(NamedTuple):
    """A question's best answer."""

    sample: Sample
    reading: int
    evidence: list[float]

    @property
    def score(self) -> float:
        return float(self.sample.scores[self.reading])

    def confidence(self, ranker: Ranker) -> float:
        return float(expit(ranker.calibration @ self.evidence))


def trials(samples: Sequence[Sample], ranker: Ranker) -> list[Trial]:
    found = []
    for sample in samples:
        odds = odds_of(sample, ranker)[: sample.unaided]
        listed = ranking.shortlist(odds, sample.answers.__getitem__)
        heard = shared_cross_encoder().scores(sample.asked, [sample.statements[index] for index in listed])
        found.append(Trial(sample, odds, ranking.cross_encoder_odds(len(odds), listed, heard)))
    return found


def outcome(trial: Trial, blend: Floats) -> Outcome:
    sample = trial.sample
    (best, share), *others = pooled(
        sample.answers[: sample.unaided], ranking.chances(trial.opinions @ blend).tolist()
    )
    features = sample.features(best) | ranking.cross_encoder_features(float(trial.by_cross_encoder[best]))
    return Outcome(sample, best, ranking.evidence(share, others[0][1] if others else 0, features))


def _blend(found: Sequence[Trial]) -> Floats:
    inputs = np.concatenate([trial.opinions for trial in found]).astype(np.float64)
    rewards = np.concatenate([trial.sample.rewards[: trial.sample.unaided] for trial in found])
    starts = np.cumsum([0, *(trial.sample.unaided for trial in found[:-1])])
    weights, prior = weights_of([trial.sample for trial in found]), np.array([0.5, 0.5, 0, 0, 0] * 2)

    def loss(blend: Floats) -> tuple[float, Floats]:
        value, slope = listwise(inputs @ blend, starts, rewards, weights)
        return value + (blend - prior) @ (blend - prior), slope @ inputs + 2 * (blend - prior)

    return minimize(loss, prior, jac=True).x.astype(np.float32)


def _calibration(outcomes: Sequence[Outcome]) -> Floats:
    """A logistic regression of the answer's F1."""
    inputs, scores = np.array([o.evidence for o in outcomes]), np.array([o.score for o in outcomes])
    weights = weights_of([o.sample for o in outcomes])
    weights *= np.where([o.sample.item.answers is None for o in outcomes], _UNANSWERABLE_WEIGHT, 1)

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        odds = inputs @ coefficients
        value = weights @ (np.logaddexp(0, odds) - scores * odds) + coefficients @ coefficients
        return value, inputs.T @ (weights * (expit(odds) - scores)) + 2 * coefficients

    ceilings = [None if name in ranking.NO_FAULT else 0 for name in ranking.DOUBTFUL]
    bounds = [(None, ceiling) for ceiling in [None] * (inputs.shape[1] - len(ceilings)) + ceilings]
    return minimize(loss, np.zeros(inputs.shape[1]), jac=True, bounds=bounds).x.astype(np.float32)


def calibrated(ranker: Ranker, found: Sequence[Trial]) -> Ranker:
    blend = _blend(found)
    return replace(ranker, blend=blend, calibration=_calibration([outcome(trial, blend) for trial in found]))
