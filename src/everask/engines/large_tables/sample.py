"""The record, in a snapshot, of which rows its index holds."""

import json
from dataclasses import asdict, dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from everask.engines.graph import arrays
from everask.engines.graph.graph import SAMPLE
from everask.query.data_model import DataModel


def first_positions(model: DataModel) -> dict[str, int]:
    """A row's *position* counts the rows of all tables in turn."""
    firsts = accumulate((table.rows for table in model.tables), initial=0)
    return dict(zip((table.name for table in model.tables), firsts, strict=False))


@dataclass(frozen=True)
class Sample:
    covered: dict[str, list[int]]
    """For each large table, by their place among its edges, those whose every value is in the index."""
    rows_left_out: int
    facts_left_out: int

    def write(self, folder: Path, positions: list[int], nodes: list[int]) -> None:
        """With the position and the node of each row that the index names."""
        (folder / SAMPLE).write_text(json.dumps(asdict(self)), encoding="utf-8")
        order = np.argsort(positions)
        arrays.save(folder, indexed_rows=np.array([positions, nodes], np.int32)[:, order])

    @classmethod
    def read(cls, folder: Path) -> "Sample":
        return cls(**json.loads((folder / SAMPLE).read_text(encoding="utf-8")))

    @staticmethod
    def indexed_rows(folder: Path) -> NDArray[np.int32]:
        """Their positions, in order, and their nodes."""
        return arrays.load(folder, "indexed_rows")
