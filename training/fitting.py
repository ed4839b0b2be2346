"""Fitting the networks."""

import re
from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from everask.answering.ranking.ranker import RULED_OUT, Floats, Ranker
from training.collection import Sample
from training.folds import FOLDS, fold_of, weights_of

_NETWORKS_PER_FOLD = 3
_HIDDEN, _EPOCHS, _BATCH, _RATE, _DECAY = 64, 14, 32, 0.004, 0.15
_PRIOR = 1.0
# Features that can only count against a reading, or only for it. Fixing their signs, and starting them
# away from zero, keeps the networks sensible on kinds of graph that training has not seen.
_AGAINST = re.compile(
    r".*(left|placeable|unplaced|uncalled|unsaid|unshared|unasked|unused|unmet|denied|broken|misfit|misplaced).*"
    r"|name_(doubt|behind|minor|outdone|cut_short|unlike)|off_link_.*|gap_(among_many|rivalled)|detour|missing|echo_of_name|gist_behind"
)
_FOR = re.compile(r".*(kept|given|hint).*|gist_(mean|last|least)|focus_(class|run|values)|claim_direction")


def _rows(sample: Sample, names: list[str]) -> Floats:
    rows = np.zeros((len(sample.rows), len(names)), np.float32)
    known = [index for index, name in enumerate(sample.names) if name in names]
    rows[:, [names.index(sample.names[index]) for index in known]] = sample.rows[:, known]
    return rows


def listwise(scores: Floats, starts: Sequence[int], rewards: Floats, weights: Floats) -> tuple[float, Floats]:
    """Minus the log of the expected reward, and its slope. "None is right" scores 0, and earns 1 where that is so."""
    owner = np.repeat(np.arange(len(starts)), np.diff([*starts, len(scores)]))
    top = np.maximum(np.maximum.reduceat(scores, starts), 0)
    odds, none = np.exp(scores - top[owner]), np.exp(-top)
    total = np.add.reduceat(odds, starts) + none
    earned = (
        np.add.reduceat(odds * rewards, starts) + none * (np.maximum.reduceat(rewards, starts) < 0.1) + 1e-12
    )
    slope = odds * (1 / total[owner] - rewards / earned[owner]) * weights[owner]
    return float(weights @ np.log(total / earned)), slope


def loss_and_gradients(
    parameters: list[Floats], rows: Floats, starts: Sequence[int], rewards: Floats, weights: Floats
) -> tuple[float, list[Floats]]:
    hidden, bias, output, linear, offset = parameters
    active = np.maximum(rows @ hidden + bias, 0)
    loss, slope = listwise(active @ output + rows @ linear + offset, starts, rewards, weights)
    back = np.outer(slope, output) * (active > 0)
    gradients = [rows.T @ back, back.sum(axis=0), slope @ active, slope @ rows, slope.sum(keepdims=True)]
    return loss, gradients


def _network(samples: list[Sample], names: list[str], seed: int) -> list[Floats]:
    rng, rows, weights = (
        np.random.default_rng(seed),
        [_rows(sample, names) for sample in samples],
        weights_of(samples),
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


def _fold_ranker(samples: list[Sample], names: list[str], fold: int) -> Ranker:
    networks = [_network(samples, names, fold + FOLDS * index) for index in range(_NETWORKS_PER_FOLD)]
    hidden, bias, output, linear, offset = (np.stack(arrays) for arrays in zip(*networks, strict=True))
    return Ranker(names, hidden, bias, output, linear, offset[:, 0])


def fit(samples: list[Sample], pool: Executor) -> list[Ranker]:
    """For each fold, networks that never saw its graphs."""
    names = sorted({name for sample in samples for name in sample.names} - {RULED_OUT})
    subsets = [[sample for sample in samples if fold_of(sample.graph) != fold] for fold in range(FOLDS)]
    return list(pool.map(_fold_ranker, subsets, [names] * FOLDS, range(FOLDS)))


def odds_of(sample: Sample, ranker: Ranker) -> Floats:
    return ranker.log_odds([sample.features(index) for index in range(len(sample.rows))])


def together(rankers: Sequence[Ranker]) -> Ranker:
    parts = ("hidden", "bias", "output", "linear", "offset")
    return Ranker(rankers[0].names, *(np.concatenate([getattr(r, part) for r in rankers]) for part in parts))
