"""A lesson's readings, as training needs them."""

import json
import zlib
from typing import NamedTuple

import numpy as np

from everask.answering.memory.model import Sketch
from everask.answering.ranking.ranker import Floats


class Case(NamedTuple):
    sketches: list[Sketch]
    own: Floats
    """The features in `model.OWN`, as they were before the lesson could affect them."""
    scores: Floats
    """Each answer's F1; NaN where a rejection leaves it unknown."""
    doubts: Floats
    answers: list[int]
    """Equal for readings with one answer."""
    unaided: int
    """How many of the readings, from the first, were found without knowing the answer."""
    fits: list[int]
    """The reading behind each of the digest's fits."""

    def to_bytes(self) -> bytes:
        numbers = np.column_stack([self.own, self.scores, self.doubts]).astype(np.float16)
        return zlib.compress(
            json.dumps([self.sketches, self.answers, self.unaided, self.fits]).encode()
            + b"\n"
            + numbers.tobytes()
        )

    @staticmethod
    def from_bytes(data: bytes) -> "Case":
        text, _, binary = zlib.decompress(data).partition(b"\n")
        rows, answers, unaided, fits = json.loads(text)
        numbers = np.frombuffer(binary, np.float16).reshape(len(rows), -1).astype(np.float32)
        sketches = [Sketch(tuple(form), pattern, tuple(steps), names) for form, pattern, steps, names in rows]
        return Case(sketches, numbers[:, :-2], numbers[:, -2], numbers[:, -1], answers, unaided, fits)
