"""Sorted integer arrays as sets, and arrays on disk."""

from pathlib import Path
from typing import Any

import marisa_trie
import numpy as np
from numpy.typing import NDArray

Nodes = NDArray[np.int32]
"""Ids of things or values: sorted, each once."""

NO_NODES: Nodes = np.empty(0, np.int32)
_FEW = 40
"""Below this, NumPy's overhead outweighs its speed."""


def save(folder: Path, **arrays: NDArray[Any]) -> None:
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)


def save_trie(trie: marisa_trie.Trie, path: Path) -> None:
    """Its own `save` reports a full disk as a RuntimeError with no cause."""
    path.write_bytes(trie.tobytes())


def load(folder: Path, name: str) -> NDArray[Any]:
    # A plain view of the memory map: the memmap subclass triples the cost of small look-ups.
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))


def distinct(ids: NDArray[np.int32]) -> Nodes:
    if len(ids) < 2:
        return ids
    if len(ids) < _FEW:
        return np.array(sorted(set(ids.tolist())), ids.dtype)
    ids = np.sort(ids)
    return ids[starts_of_runs(ids)]


def starts_of_runs(values: NDArray[Any]) -> NDArray[np.bool_]:
    first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return first


def among(ids: NDArray[np.int32], nodes: Nodes) -> NDArray[np.bool_]:
    """Which of `ids` are in `nodes`, without reading all of `nodes`."""
    if not len(nodes):
        return np.zeros(len(ids), bool)
    found: NDArray[np.bool_] = nodes.take(nodes.searchsorted(ids), mode="clip") == ids
    return found


def intersect(first: Nodes, second: Nodes) -> Nodes:
    small, large = (first, second) if len(first) <= len(second) else (second, first)
    return small[among(small, large)]


def ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.int64]:
    """The concatenation of `range(start, start + length)` for each pair."""
    ends = lengths.cumsum()
    offsets: NDArray[np.int64] = np.repeat(starts - ends + lengths, lengths)
    return offsets + np.arange(ends[-1] if len(ends) else 0)


def sample(nodes: Nodes, size: int) -> Nodes:
    """At most `size` members, evenly spread."""
    return nodes[:: -(-len(nodes) // size)] if len(nodes) > size else nodes
