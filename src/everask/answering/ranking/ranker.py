"""The shipped ranker: small networks that score readings, and the calibration of their verdict."""

import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
OVERRIDE = "EVERASK_RANKER"
"""The environment variable that names another weights file, such as one trained without a graph."""

_MOST_HEARD, _MOST_BEHIND = 14, 4
RULED_OUT, _PENALTY = "ruled_out", 8
"""The feature that counts faults which grammar alone shows. They are too rare in training to earn a weight."""

# What calibration sees of the best reading, beside how likely the networks find it.
DOUBTFUL = (
    *("left_most", "left_loosely_most", "left_verb", "left_modifier", "left_complement", "left_names"),
    *("placeable_most", "name_doubt", "name_unused", "name_rivals", "first_unsaid", "later_unsaid"),
    *("focus_unmet", "empty", "yes_no", "hops", "time_denied", "number_denied", "place_denied", "detour"),
    *(
        "cross_encoder_for",
        "cross_encoder_against",
        "label_misfit",
        "bridge_unsaid",
        "label_unsaid",
        "left_strictly",
        "name_partial",
    ),
)
NO_FAULT = ("empty", "yes_no", "hops", "cross_encoder_for")
"""Of those, the ones that may raise confidence."""


def expit(odds: float) -> float:
    return float(1 / (1 + np.exp(-odds)))


def chances(odds: Floats) -> Floats:
    """For each reading of one question. What they leave of 1 is the chance that none is right."""
    weights = np.exp(odds - (top := odds.max(initial=0)))
    shares: Floats = weights / (weights.sum() + np.exp(-top))
    return shares


def shortlist(odds: Floats, answer_of: Callable[[int], Hashable]) -> list[int]:
    """The readings that are worth the cross-encoder's time: the best for each answer, and two for the first."""
    likeliest = (-odds).argsort()[:_MOST_HEARD]
    by_answer: dict[Hashable, list[int]] = {}
    for index in likeliest[odds[likeliest] > odds.max() - _MOST_BEHIND].tolist():
        by_answer.setdefault(answer_of(index), []).append(index)
    first, *others = by_answer.values()
    return first[:2] + [alike[0] for alike in others]


def cross_encoder_odds(size: int, listed: Sequence[int], heard: Floats) -> Floats:
    """A reading that was not heard gets the worst score of those that were."""
    odds = np.full(size, heard.min(), np.float32)
    odds[listed] = heard
    return odds


def cross_encoder_features(odds: float) -> dict[str, float]:
    return {"cross_encoder_for": max(odds, 0) / 2, "cross_encoder_against": max(-odds, 0) / 2}


def opinions(by_features: Floats, by_cross_encoder: Floats, glossed: bool) -> Floats:
    """What is blended into a reading's final log odds. The cross-encoder knows Chinese only through glosses.

    The best of each opinion is there since they rank better than they tell whether any reading is right.
    """
    ones = np.ones_like(by_features)
    columns = np.stack(
        [by_features, by_cross_encoder, ones, ones * by_features.max(), ones * by_cross_encoder.max()], axis=1
    )
    return np.hstack([columns * (not glossed), columns * glossed])


def matrix(rows: Sequence[Mapping[str, float]], names: Sequence[str]) -> Floats:
    columns = {name: index for index, name in enumerate(names)}
    table = np.zeros((len(rows), len(names) + 1), np.float32)  # the last column takes unknown names
    for cells, row in zip(table, rows, strict=True):
        cells[[columns.get(name, -1) for name in row]] = list(row.values())
    return table[:, :-1]


def evidence(share: float, rival: float, features: Mapping[str, float]) -> list[float]:
    """Calibration's input, from the probability of an answer and of the likeliest other."""
    odds = np.log((share + 1e-3) / (1 - min(share, 1) + 1e-3))
    return [1, odds, share, rival, *(min(features.get(name, 0), 3) for name in DOUBTFUL)]


@dataclass(frozen=True)
class Ranker:
    """Arrays have one leading entry for each network."""

    names: list[str]
    hidden: Floats
    bias: Floats
    output: Floats
    linear: Floats
    offset: Floats
    blend: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    """The weights of `opinions`."""
    calibration: Floats = field(default_factory=lambda: np.zeros(0, np.float32))

    def log_odds(self, readings: Sequence[Mapping[str, float]]) -> Floats:
        """Of each reading of one question against "none is right", by its features alone."""
        rows = matrix(readings, self.names)
        hidden = np.maximum(rows @ self.hidden + self.bias[:, None], 0)
        scores = (hidden @ self.output[:, :, None])[:, :, 0] + self.linear @ rows.T + self.offset[:, None]
        faults = np.array([features.get(RULED_OUT, 0) for features in readings], np.float32)
        odds: Floats = scores.mean(axis=0) - _PENALTY * faults
        return odds

    def doubt(self, features: Mapping[str, float]) -> float:
        """What a reading's own faults add to the log odds of its being right."""
        return float(self.calibration[4:] @ evidence(0, 0, features)[4:])

    def confidence_odds(self, share: float, rival: float, doubt: float) -> float:
        return float(self.calibration[:4] @ evidence(share, rival, {})[:4]) + doubt

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(path, **vars(self))

    @staticmethod
    def load(path: Path) -> "Ranker":
        with np.load(path) as stored:
            return Ranker(
                stored["names"].tolist(), **{name: stored[name] for name in stored if name != "names"}
            )


SHIPPED = Path(str(files(__package__) / "ranker.npz"))


@cache
def shipped_ranker() -> Ranker:
    return Ranker.load(Path(os.environ.get(OVERRIDE, SHIPPED)))
