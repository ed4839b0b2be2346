"""A light head: a softmax regression that corrects given scores from a few examples."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax

Floats = NDArray[np.float64]


def bags(rows: Iterable[Iterable[str]]) -> sparse.csr_array:
    """A unit row for each set of strings, in which the rarer weigh more."""
    ids: dict[str, int] = {}
    columns = [[ids.setdefault(item, len(ids)) for item in dict.fromkeys(row)] for row in rows]
    flat = np.array([column for row in columns for column in row], np.int64)
    owners = np.repeat(np.arange(len(columns)), list(map(len, columns)))
    values = np.log(1 + len(columns) / np.bincount(flat))[flat]
    values /= np.sqrt(np.bincount(owners, values**2))[owners]
    return sparse.csr_array((values, (owners, flat)), shape=(len(columns), len(ids)))


def loss(coefficients: Floats, kernel: Floats, offsets: Floats, wanted: Floats) -> tuple[float, Floats]:
    """Cross-entropy plus a Gaussian prior, and the gradient. `kernel` is a square root of the examples' kernel."""
    shaped = coefficients.reshape(-1, offsets.shape[1])
    logs = log_softmax(offsets + kernel @ shaped, axis=1)
    gradient = kernel.T @ (np.exp(logs) - wanted) + shaped
    return float((shaped**2).sum() / 2 - (wanted * logs).sum()), gradient.ravel()


def corrections(kernel: Floats, offsets: Floats, labels: Sequence[int]) -> Floats:
    """For each example and class, what to add to a new row's score for each unit of its likeness to the example.

    `kernel` holds the likeness of the examples to each other, and `offsets` their scores before learning.
    """
    values, vectors = np.linalg.eigh(kernel)
    root = vectors * np.sqrt(values.clip(0))
    wanted = np.eye(offsets.shape[1])[list(labels)]
    fitted = minimize(
        loss, np.zeros(wanted.size), (root, offsets, wanted), "L-BFGS-B", True, options={"maxiter": 150}
    )
    shares = np.exp(log_softmax(offsets + root @ fitted.x.reshape(wanted.shape), axis=1))
    residuals: Floats = wanted - shares
    return residuals
