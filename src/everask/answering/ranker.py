"""The shipped ranker: small networks that score readings, and the calibration of their verdict."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
OVERRIDE = "EVERASK_RANKER"
"""The environment variable that names another weights file, such as one trained without a graph."""

# What calibration sees of the best reading, beside how likely the networks find it.
_DOUBTFUL = (
    *("left_most", "left_loosely_most", "left_verb", "left_modifier", "left_complement", "left_names"),
    *("placeable_most", "name_doubt", "name_unused", "name_rivals", "first_unsaid", "later_unsaid"),
    *("focus_unmet", "empty", "yes_no", "hops", "time_denied", "number_denied", "place_denied", "detour"),
)


def expit(odds: float) -> float:
    return float(1 / (1 + np.exp(-odds)))


def matrix(rows: Sequence[Mapping[str, float]], names: Sequence[str]) -> Floats:
    columns = {name: index for index, name in enumerate(names)}
    values = [0.0] * (len(rows) * len(names))
    for start, row in zip(range(0, len(values), len(names)), rows, strict=True):
        for name, value in row.items():
            if name in columns:
                values[start + columns[name]] = value
    return np.array(values, np.float32).reshape(len(rows), len(names))


def evidence(share: float, rival: float, features: Mapping[str, float]) -> list[float]:
    """Calibration's input, from the probability of an answer and of the likeliest other."""
    odds = np.log((share + 1e-3) / (1 - min(share, 1) + 1e-3))
    return [1, odds, share, rival, *(min(features.get(name, 0), 3) for name in _DOUBTFUL)]


@dataclass(frozen=True)
class Ranker:
    """Arrays have one leading entry for each network."""

    names: list[str]
    hidden: Floats
    bias: Floats
    output: Floats
    linear: Floats
    offset: Floats
    calibration: Floats

    def probabilities(self, rows: Floats) -> Floats:
        """For each reading of one question. What they leave of 1 is the chance that none is right."""
        hidden = np.maximum(rows @ self.hidden + self.bias[:, None], 0)
        scores = (hidden @ self.output[:, :, None])[:, :, 0] + self.linear @ rows.T + self.offset[:, None]
        top = scores.max(axis=1, keepdims=True, initial=0)
        weights = np.exp(scores - top)
        shares: Floats = (weights / (weights.sum(axis=1, keepdims=True) + np.exp(-top))).mean(axis=0)
        return shares

    def log_odds(self, rows: Floats) -> Floats:
        """Of each reading against "none is right"."""
        shares = self.probabilities(rows).astype(np.float64)
        odds: Floats = np.log((shares + 1e-9) / max(1 - shares.sum(), 1e-5)).astype(np.float32)
        return odds

    def doubt(self, features: Mapping[str, float]) -> float:
        """What a reading's own faults add to the log odds of its being right."""
        return float(self.calibration[4:] @ evidence(0, 0, features)[4:])

    def confidence_odds(self, share: float, rival: float, doubt: float) -> float:
        return float(self.calibration[:4] @ evidence(share, rival, {})[:4]) + doubt

    def save(self, path: Path) -> None:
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
