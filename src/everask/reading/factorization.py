"""A second-order factorization machine (Rendle 2010), trained with a pairwise ranking loss (Rendle et al. 2009)."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

Floats = NDArray[np.floating]


def predictions(rows: sparse.csr_array, weights: Floats, factors: Floats) -> Floats:
    """w·x + Σ_{i<j} <v_i, v_j> x_i x_j for each row, in time linear in its features."""
    sums = rows @ factors
    scores: Floats = rows @ weights + ((sums**2).sum(axis=1) - rows.power(2) @ (factors**2).sum(axis=1)) / 2
    return scores


def ranking_loss(
    rows: sparse.csr_array, weights: Floats, factors: Floats, penalty: float
) -> tuple[float, Floats, Floats]:
    """The loss and its gradients, where each row of the first half should outscore its fellow in the second.

    The penalty is on each parameter each time that it is used, as in stochastic gradient descent.
    """
    better, worse = np.split(predictions(rows, weights, factors), 2)
    slopes = expit(worse - better)
    slopes = np.concatenate([-slopes, slopes])
    squares = rows.power(2).T
    uses = penalty * (squares @ np.ones_like(slopes))
    loss = np.logaddexp(0, worse - better).sum() + uses @ (weights**2 + (factors**2).sum(axis=1)) / 2
    by_factors = rows.T @ (slopes[:, None] * (rows @ factors)) + (uses - squares @ slopes)[:, None] * factors
    return float(loss), rows.T @ slopes + uses * weights, by_factors


class FactorizationMachine:
    def __init__(self, features: int, rank: int, chance: np.random.Generator) -> None:
        self.weights = np.zeros(features, np.float32)
        self.factors = chance.normal(0, 0.02, (features, rank)).astype(np.float32)
        self._seen = np.full((2, features), 1e-2, np.float32)

    def learn(self, rows: sparse.csr_array, rate: float, penalty: float) -> float:
        """One AdaGrad step on `ranking_loss`, touching only the features that the rows have."""
        used, columns = np.unique(rows.indices, return_inverse=True)
        compact = sparse.csr_array((rows.data, columns, rows.indptr), shape=(rows.shape[0], len(used)))
        loss, by_weights, by_factors = ranking_loss(compact, self.weights[used], self.factors[used], penalty)
        self._seen[:, used] += by_weights**2, (by_factors**2).mean(axis=1)
        steps = rate / np.sqrt(self._seen[:, used])
        self.weights[used] -= steps[0] * by_weights
        self.factors[used] -= steps[1][:, None] * by_factors
        return loss
