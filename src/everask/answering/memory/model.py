"""The workspace's own part of the ranker: a linear model on top of the shipped score."""

import io
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from everask.answering.memory.lexicon import phrases
from everask.answering.memory.similarity import Form, Mixture
from everask.answering.ranking.ranker import Floats, chances

Keys = NDArray[np.uint64]

# Each feature with the weight that it starts from. These are fixed when a reading is made.
OWN = {
    "shipped": 1.0,
    "constant": 0,
    "from_template": 0.3,
    "template_weight": 0.1,
    "template_reach": 0.5,
    "template_composed": 0,
    "unsearched": -0.3,
    "subject_dropped": -3,
    "subject_kept": -3,
}
RECALLED = {
    "same_form": 7.0,
    "same_keywords": 4,
    "vote": 2.5,
    "closest": 0.5,
    "vote_on_last_step": 0.5,
    "rejected": -5,
    "pattern_count": 0.1,
}
PRIOR = np.array([*RECALLED.values(), *OWN.values()], np.float32)
"""The shipped ranker's own features follow these, starting from 0."""
SUPPORT_PRIOR = np.array([0, 1, 0, 0, 1, 1.5, 0.5], np.float32)
"""For `support`: a confirmed wording raises confidence, and excuses what the shipped ranker doubts in it."""


_NAME_VALUE = 0.25


class Sketch(NamedTuple):
    """What learning keeps of a reading."""

    form: Form
    pattern: str
    steps: tuple[str, ...]
    """Its classes and steps as text, the last hop last."""
    names: str
    """The things that it starts from."""


@lru_cache(100_000)
def _hash(text: str) -> int:
    data = text.encode("utf-8", "surrogatepass")
    return zlib.crc32(data) << 32 | zlib.crc32(data[::-1]) | 1


@lru_cache(20_000)
def _phrase_keys(form: Form) -> Keys:
    return np.array([_hash(phrase) for phrase in {"", *(phrase for _, phrase in phrases(form))}], np.uint64)


@lru_cache(50_000)
def _part_keys(pattern: str, steps: tuple[str, ...]) -> Keys:
    placed = (f"{len(steps) - index} {step}" for index, step in enumerate(steps))
    return np.array([_hash(text) for text in {pattern, *steps, *placed}], np.uint64)


def crossed(sketches: Sequence[Sketch]) -> tuple[NDArray[np.int64], Keys, Floats]:
    """Word-by-predicate features, and which things are asked about: for each, its row, its key and its value."""
    keys = [np.multiply.outer(_phrase_keys(s.form), _part_keys(s.pattern, s.steps)).ravel() for s in sketches]
    about_names = [np.array([_hash(s.names), _hash(s.names + s.pattern)], np.uint64) for s in sketches]
    sizes = np.array([len(row) for row in keys])
    rows = np.concatenate([np.repeat(np.arange(len(keys)), sizes), np.repeat(np.arange(len(keys)), 2)])
    values = np.concatenate([np.repeat(sizes**-0.5, sizes), np.full(2 * len(keys), _NAME_VALUE)])
    return rows, np.concatenate(keys + about_names), values.astype(np.float32)


def support(shipped_odds: float, share: float, doubt: float, recalled: Floats) -> list[float]:
    """Calibration's input. `doubt` is the part of the shipped log odds that comes from the reading's faults."""
    same, vote = max(recalled[0], recalled[1]), recalled[2]
    return [1, shipped_odds, share, doubt, max(-doubt, 0) * same, same * share, vote * share]


@dataclass(frozen=True)
class Model:
    dense: Floats = field(default_factory=PRIOR.copy)
    keys: Keys = field(default_factory=lambda: np.zeros(1, np.uint64))
    sparse: Floats = field(default_factory=lambda: np.zeros(1, np.float32))
    calibration: Floats = field(default_factory=SUPPORT_PRIOR.copy)
    mixture: Mixture = field(default_factory=Mixture)
    shares: dict[int, list[float]] = field(default_factory=dict)
    """For a lesson that several queries fit, the chance of each in the light of the other lessons."""

    def probabilities(self, dense: Floats, sketches: Sequence[Sketch]) -> Floats:
        rows, keys, values = crossed(sketches)
        at = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        scores = dense[:, : len(self.dense)] @ self.dense + np.bincount(
            rows, values * self.sparse[at] * (self.keys[at] == keys)
        )
        return chances(scores)

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, **vars(replace(self, shares=json.dumps(self.shares).encode())))  # type: ignore[arg-type]
        return buffer.getvalue()

    @staticmethod
    def from_bytes(data: bytes) -> "Model":
        with np.load(io.BytesIO(data)) as stored:
            shares = {int(lesson): row for lesson, row in json.loads(stored["shares"].item()).items()}
            arrays = (stored[name] for name in ("dense", "keys", "sparse", "calibration"))
            return Model(*arrays, mixture=Mixture(*stored["mixture"].tolist()), shares=shares)  # type: ignore[misc]
