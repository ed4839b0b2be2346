"""Fitting the workspace's model to its lessons, and deciding whether to adopt it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from everask.answering.memory import Memory
from everask.answering.memory.bank import Neighbourhood
from everask.answering.memory.digest import Digest
from everask.answering.memory.model import PRIOR, SUPPORT_PRIOR, Model, Sketch, crossed, support
from everask.answering.memory.similarity import Form, Mixture
from everask.answering.ranking.ranker import Floats, shipped_ranker
from everask.answering.ranking.verdicts import pooled
from everask.learning.cases import Case
from everask.learning.supervision import rewards
from everask.progress import Progress

_HELD_OUT_EVERY, _ROWS, _TUNING_LESSONS = 5, 24, 150
_MIXTURES = [Mixture(*pair) for pair in product((0.2, 0.4, 0.6, 0.8), (0.3, 0.6, 0.9))]
_DENSE_PULL, _SHIPPED_PULL, _SPARSE_PULL, _CALIBRATION_PULL = 0.3, 0.3, 0.06, 2.0
_SLIPS = 0.2
"""Added to the chance of every click, however absurd, so that wrong ones cannot dominate."""


class Rows(NamedTuple):
    """A lesson's likeliest readings, seen with that lesson left out of the banks."""

    digest: Digest
    case: Case
    kept: list[int]
    dense: Floats
    sketches: list[Sketch]
    rewards: Floats
    none_reward: float

    def chances(self, model: Model) -> Floats:
        return model.probabilities(self.dense, self.sketches)


class Trained(NamedTuple):
    model: Model
    trial: Model
    """Fitted without the held-out lessons, so that the next model can be compared with it fairly."""
    adopted: bool


def _around(memory: Memory, digest: Digest, mixture: Mixture, form: Form) -> Neighbourhood:
    return memory.bank.around(
        form, mixture, [(fit.form, fit.pattern, share) for fit, share in memory.fits(digest)]
    )


def _rows(memory: Memory, digest: Digest, case: Case, mixture: Mixture) -> Rows:
    likeliest = (-case.own[:, 0]).argsort().tolist()
    forms = list(dict.fromkeys(case.sketches[index].form for index in [*case.fits[:1], *likeliest]))[:4]
    around = cache(lambda form: _around(memory, digest, mixture, form) if form in forms else Neighbourhood())
    dense = np.hstack([memory.recall(case.sketches, around, digest), case.own])
    # A reading that only the answer led to counts if a neighbour would have proposed it.
    offered = [
        i for i in (-dense[:, : len(PRIOR)] @ PRIOR).argsort().tolist() if i < case.unaided or dense[i, 3] > 0
    ]
    earned = rewards(case.scores)
    is_rejection = bool(np.isnan(case.scores).any()) or not earned.any()
    kept = [i for rank, i in enumerate(offered) if rank < _ROWS or (i in case.fits and not is_rejection)]
    none_reward = is_rejection or not earned[kept].any()
    return Rows(digest, case, kept, dense[kept], [case.sketches[i] for i in kept], earned[kept], none_reward)


def _tuned(memory: Memory, lessons: Sequence[Digest]) -> Mixture:
    """The mixture under which the other lessons vote best for each lesson's own pattern."""

    def merit(mixture: Mixture) -> float:
        total = 0.0
        for digest in lessons[-_TUNING_LESSONS:]:
            fits = [(fit, share) for fit, share in memory.fits(digest) if share > 0]
            votes = _around(memory, digest, mixture, fits[0][0].form).votes if fits else {}
            total += 2 * sum(share * votes.get(fit.pattern, 0) for fit, share in fits) - sum(
                v * v for v in votes.values()
            )
        return total + 0.5 * (mixture == Mixture())

    return max(_MIXTURES, key=merit)


def _fit(lessons: Sequence[Rows]) -> Model:
    from scipy import optimize, sparse  # slow to import

    dense, earned = (
        np.vstack([rows.dense for rows in lessons]),
        np.concatenate([rows.rewards for rows in lessons]),
    )
    sizes, none_rewards = (
        [len(rows.kept) for rows in lessons],
        np.array([rows.none_reward for rows in lessons]),
    )
    starts, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(sizes)), sizes)
    prior = np.pad(PRIOR, (0, dense.shape[1] - len(PRIOR)))
    row_of, keys, values = crossed([sketch for rows in lessons for sketch in rows.sketches])
    telling = np.where(none_rewards[owner], earned == 0, earned > 0.2) | np.isin(
        np.arange(len(owner)), starts
    )
    known = np.unique(keys[telling[row_of]])
    columns = known.searchsorted(keys).clip(max=len(known) - 1)
    found = known[columns] == keys
    crosses = sparse.csr_array(
        (values[found], (row_of[found], columns[found])), shape=(len(owner), len(known))
    )
    inputs = sparse.hstack(
        [sparse.csr_array(dense / (scale := 1 + np.abs(dense).mean(axis=0) * 3)), crosses]
    ).tocsr()
    base, pulls = (
        dense @ prior,
        np.concatenate(
            [
                np.where(np.arange(len(prior)) < len(PRIOR), _DENSE_PULL, _SHIPPED_PULL),
                np.full(len(known), _SPARSE_PULL),
            ]
        ),
    )

    def loss(change: Floats) -> tuple[float, Floats]:
        scores = base + inputs @ change
        top = np.maximum(np.maximum.reduceat(scores, starts), 0)
        odds = np.exp(scores - top[owner])
        total = np.add.reduceat(odds, starts) + np.exp(-top)
        chances = odds / total[owner]
        right = np.add.reduceat(chances * earned, starts) + none_rewards * np.exp(-top) / total
        slope = chances * (right[owner] - earned) / (right + _SLIPS)[owner]
        return float(pulls @ change**2 - np.log(right + _SLIPS).sum()), inputs.T @ slope + 2 * pulls * change

    options = {"maxiter": 120, "maxcor": 6}
    change = optimize.minimize(
        loss, np.zeros(len(pulls)), jac=True, method="L-BFGS-B", options=options
    ).x.astype(np.float32)
    used = np.abs(change[len(prior) :]) >= min(1e-3, np.abs(change[len(prior) :]).max())
    return Model(prior + change[: len(prior)] / scale, known[used], change[len(prior) :][used])


def _merit(model: Model, lessons: Sequence[Rows]) -> float:
    """The log likelihood of what the users said."""
    chances = ((rows, rows.chances(model)) for rows in lessons)
    return sum(
        float(np.log(p @ rows.rewards + rows.none_reward * (1 - p.sum()) + _SLIPS)) for rows, p in chances
    )


def _calibration(model: Model, lessons: Sequence[Rows]) -> Floats:
    from scipy import optimize, special

    ranker, inputs, outcomes = shipped_ranker(), [], []
    for rows in lessons:
        (best, share), *others = pooled(
            [rows.case.answers[i] for i in rows.kept], rows.chances(model).tolist()
        )
        score, doubt = rows.case.scores[rows.kept[best]], float(rows.case.doubts[rows.kept[best]])
        if not np.isnan(score):
            odds = ranker.confidence_odds(share, others[0][1] if others else 0, doubt)
            inputs.append(support(odds, share, doubt, rows.dense[best]))
            outcomes.append(score)
    table, scores = np.array(inputs).reshape(-1, len(SUPPORT_PRIOR)), np.array(outcomes)

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, change = table @ weights, weights - SUPPORT_PRIOR
        value = (np.logaddexp(0, odds) - scores * odds).sum() + _CALIBRATION_PULL * change @ change
        return value, table.T @ (special.expit(odds) - scores) + 2 * _CALIBRATION_PULL * change

    # Lessons are answerable questions, so they must not talk it out of doubting a reading's faults.
    bounds = [(None, 0.5), (0.3, 1.2), (None, 0.5), (0, None), (0, 1), (0, None), (0, None)]
    found: Floats = optimize.minimize(loss, SUPPORT_PRIOR, jac=True, bounds=bounds).x.astype(np.float32)
    return found


def _shares(model: Model, rows: Rows) -> list[float]:
    """Which of a lesson's queries was meant, now that the other lessons have a say."""
    chances = dict(zip(rows.kept, rows.chances(model) * rows.rewards, strict=True))
    odds = [
        np.sqrt(fit.share * (chances.get(i, 0) + 1e-9))
        for fit, i in zip(rows.digest.fits, rows.case.fits, strict=True)
    ]
    return [max(round(float(odd / sum(odds)), 4), 1e-4) for odd in odds]


def train(
    memory: Memory, cases: Sequence[tuple[Digest, Case]], incumbent: Trained, progress: Progress
) -> Trained:
    """Keeps the incumbent if the new model does worse on every fifth lesson, which neither was fitted on."""
    held_out = [digest for digest, _ in cases if digest.lesson % _HELD_OUT_EVERY == 0]
    progress("Tuning the similarity", None)
    mixture, lessons = _tuned(memory, held_out), list[Rows]()
    for done, (digest, case) in enumerate(cases):
        progress("Comparing lessons", done / len(cases))
        lessons += [rows] if (rows := _rows(memory, digest, case, mixture)).kept else []
    trying = [rows for rows in lessons if rows.digest.lesson % _HELD_OUT_EVERY]
    testing = [rows for rows in lessons if not rows.digest.lesson % _HELD_OUT_EVERY]
    if not trying or not testing:
        return incumbent._replace(adopted=False)
    progress("Training the ranker", None)
    trial = _fit(trying)
    if _merit(trial, testing) < _merit(incumbent.trial, testing):
        return incumbent._replace(adopted=False)
    model = _fit(lessons)
    undecided = (rows for rows in lessons if len(rows.digest.fits) > 1 and rows.digest.fits[0].share > 0)
    shares = {rows.digest.lesson: _shares(model, rows) for rows in undecided}
    return Trained(
        replace(model, calibration=_calibration(trial, testing), mixture=mixture, shares=shares), trial, True
    )
