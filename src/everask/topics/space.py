"""The space in which questions are compared: weighted terms, centred vectors and a low-rank kernel."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from everask.topics.description import BATCH, Description, Matrix
from everask.topics.terms import GROUPS, SUBJECT

Indices = NDArray[np.intp]
_LEAST_RANK, _MOST_RANK, _MOST_COORDINATES = 1_000, 3_000, 100_000_000
_AXES, _KERNEL_SHARPNESS, _JITTER = 128, 1.5, 1e-3
_MOST_WEIGHTS, _RARE_CHARACTER = 30_000_000, 10
_FIRST_VIEW_SHARE, _CENTRE_DOUBT = 0.4, 3


class Rows(NamedTuple):
    """Questions as features; or, a row for each category, the weights of a linear model."""

    terms: sparse.csr_matrix
    vectors: Matrix

    def take(self, rows: Indices | slice) -> "Rows":
        return Rows(self.terms[rows], self.vectors[rows])


class Columns(NamedTuple):
    """Where the parts lie: the first three among the terms, and the rest among the vectors."""

    subject: slice
    typed: slice
    """The subject and the typography."""
    form: slice
    """The typography and the way of asking."""
    meaning: slice
    focus: slice
    gist: slice
    """The meaning along its leading axes, for an expert that is too slow with all of it."""
    kernel: slice


@dataclass(frozen=True)
class Space:
    hashes: NDArray[np.int32]
    """The terms that are kept, sorted within each group."""
    starts: NDArray[np.int64]
    """Where each group begins."""
    rarities: Matrix
    """Inverse document frequencies, and last that of an unseen term."""
    centres: Matrix
    """The views' means, end to end."""
    axes: Matrix
    landmarks: Matrix
    whitening: Matrix
    """Turns likeness to the landmarks into coordinates whose products are the kernel (Nyström's method)."""

    @classmethod
    def of(
        cls, texts: Description, target: Indices, labelled: int, categories: int, refined: bool
    ) -> "Space":
        """`target` are the rows that are like those to be predicted."""
        size = len(texts.views[0])
        counted = [np.unique(terms.indices, return_counts=True) for terms in texts.terms]
        all_counts = np.sort(np.concatenate([counts for _, counts in counted]))[::-1]
        affordable = _MOST_WEIGHTS // categories
        too_few = all_counts[affordable] if affordable < len(all_counts) else 0
        hashes, counts = [], []
        for group, (found, times) in zip(GROUPS, counted, strict=True):
            kept = times > max(too_few, (_RARE_CHARACTER - 1) * (refined and group.name == "lone characters"))
            hashes.append(found[kept])
            counts.append(times[kept])
        nothing = np.zeros((0, 0), np.float32)
        space = cls(
            np.concatenate(hashes).astype(np.int32),
            np.cumsum([0, *map(len, hashes)]),
            (1 + np.log((1 + size) / (1 + np.concatenate([*counts, [1]])))).astype(np.float32),
            np.concatenate([view[target].sum(axis=0) for view in texts.views])
            / (len(target) + _CENTRE_DOUBT),
            nothing,
            nothing,
            nothing,
        )
        chosen = np.random.default_rng(0).permutation(size)[: _rank(labelled, size)]
        landmarks = space._centred([view[chosen] for view in texts.views])[0]
        likeness = _kernel(landmarks, landmarks).astype(np.float64) + _JITTER * np.eye(len(chosen))
        whitening = linalg.lapack.dtrtri(linalg.cholesky(likeness))[0].astype(np.float32)
        axes = randomized_svd(landmarks, min(_AXES, len(landmarks)), n_iter=2, random_state=0)[2].T
        return replace(space, axes=axes, landmarks=landmarks, whitening=whitening)

    @property
    def columns(self) -> Columns:
        typography, form = self.starts[len(SUBJECT) : len(SUBJECT) + 2].tolist()
        edges = [0, len(self.axes), len(self.centres), len(self.centres) + self.axes.shape[1], None]
        among_vectors = (slice(start, stop) for start, stop in pairwise(edges))
        return Columns(slice(0, typography), slice(0, form), slice(typography, None), *among_vectors)

    def rows(self, texts: Description) -> Rows:
        terms = sparse.hstack([self._weighted(at, terms) for at, terms in enumerate(texts.terms)], "csr")
        vectors = np.empty((terms.shape[0], self.columns.kernel.start + len(self.landmarks)), np.float32)
        for start in range(0, len(vectors), BATCH):
            meaning, focus = self._centred([view[start : start + BATCH] for view in texts.views])
            mapped = _kernel(meaning, self.landmarks) @ self.whitening
            vectors[start : start + BATCH] = np.hstack([meaning, focus, meaning @ self.axes, mapped])
        return Rows(terms, vectors)

    def _centred(self, views: list[Matrix]) -> tuple[Matrix, Matrix]:
        centres = np.split(self.centres, np.cumsum([view.shape[1] for view in views[:-1]]))
        *wholes, focus = (normalize(view - centre) for view, centre in zip(views, centres, strict=True))
        shares = (1.0,) if len(wholes) == 1 else (_FIRST_VIEW_SHARE, 1 - _FIRST_VIEW_SHARE)
        return np.hstack([view * share**0.5 for view, share in zip(wholes, shares, strict=True)]), focus

    def _weighted(self, group: int, terms: sparse.csr_matrix) -> sparse.csr_matrix:
        """Unknown terms count towards the length, so that a mostly unknown question gives weak evidence."""
        start, stop = self.starts[group : group + 2]
        known, size = np.append(self.hashes[start:stop], np.int32(-1)), terms.shape[0]
        columns = known[:-1].searchsorted(terms.indices)
        is_known = known[columns] == terms.indices
        values = terms.data * self.rarities[np.where(is_known, start + columns, -1)]
        rows = np.repeat(np.arange(size, dtype=np.int32), np.diff(terms.indptr))
        values *= np.sqrt(GROUPS[group].weight / np.bincount(rows, values**2, size).clip(1e-9))[rows]
        return sparse.csr_matrix(
            (values[is_known], (rows[is_known], columns[is_known])), (size, stop - start)
        )


def _rank(labelled: int, size: int) -> int:
    """A landmark for each label, as far as memory allows."""
    return max(_LEAST_RANK, min(labelled, _MOST_RANK, _MOST_COORDINATES // size))


def _kernel(vectors: Matrix, landmarks: Matrix) -> Matrix:
    """The Gaussian kernel, for unit vectors."""
    return np.exp(_KERNEL_SHARPNESS * (vectors @ landmarks.T - 1))
