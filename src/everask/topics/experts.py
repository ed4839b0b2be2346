"""Simple linear classifiers that err in different ways. A weighted sum of them is linear too."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse, special
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from everask.topics.description import BATCH, Matrix
from everask.topics.space import Columns, Indices, Rows

_SVM_COST, _RIDGE, _SMOOTHING, _SHRINKAGE, _FOCUS_SHRINKAGE = 0.6, 0.3, 0.1, 1_500, 3_000
_EXCLUSIVENESS, _FEW_USES = 0.7, 5
_SVM_TOLERANCE = 0.5
"""Rough, since further passes leave the committee's held-out likelihood as it is."""


class Linear(NamedTuple):
    """A column of weights for each class."""

    terms: Matrix
    vectors: Matrix
    bias: Matrix

    def scores(self, rows: Rows) -> Matrix:
        scores: Matrix = rows.terms @ self.terms + rows.vectors @ self.vectors + self.bias
        scores -= scores.mean(axis=1, keepdims=True)
        return scores

    def add(self, other: "Linear", weight: float) -> None:
        for own, others in zip(self, other, strict=True):
            own += np.float32(weight) * others


class Problem(NamedTuple):
    """All the texts at hand, and the classes. Row `c` is the name of class `c`."""

    rows: Rows
    columns: Columns
    classes: int
    refined: bool

    def blank(self) -> Linear:
        terms, vectors = (np.zeros((part.shape[1], self.classes), np.float32) for part in self.rows)
        return Linear(terms, vectors, np.zeros(self.classes, np.float32))


class Labelled(NamedTuple):
    rows: Indices
    labels: Indices
    weights: Matrix

    @classmethod
    def of(cls, rows: Indices, labels: Indices) -> "Labelled":
        return cls(rows, labels, np.ones(len(rows), np.float32))

    def take(self, chosen: Indices) -> "Labelled":
        return Labelled(self.rows[chosen], self.labels[chosen], self.weights[chosen])

    def beside(self, other: "Labelled") -> "Labelled":
        return Labelled(
            np.r_[self.rows, other.rows], np.r_[self.labels, other.labels], np.r_[self.weights, other.weights]
        )


@dataclass
class Lesson:
    """One training set, with the sums that several experts need. Each class's name is an example of it."""

    problem: Problem
    given: Labelled

    @cached_property
    def examples(self) -> Labelled:
        names = np.arange(self.problem.classes)
        return self.given.beside(Labelled.of(names, names))

    @cached_property
    def membership(self) -> sparse.csr_matrix:
        rows, labels, weights = self.examples
        return sparse.csr_matrix(
            (weights, (labels, rows)), (self.problem.classes, len(self.problem.rows.vectors))
        )

    @cached_property
    def sizes(self) -> Matrix:
        return np.bincount(self.examples.labels, self.examples.weights).astype(np.float32)

    @cached_property
    def sums(self) -> Rows:
        return Rows(*(self.membership @ part for part in self.problem.rows))

    @cached_property
    def favour(self) -> Matrix:
        """More for a term as its uses lie in fewer classes, and as there are enough of them to tell."""
        width = self.problem.rows.terms.shape[1]
        if not self.problem.refined:
            return np.ones(width, np.float32)
        shares = normalize(sparse.diags(1 / self.sizes) @ self.sums.terms, "l1", axis=0).tocsr()
        entropy = np.bincount(shares.indices, special.entr(shares.data), width)
        uses = self.problem.rows.terms[self.examples.rows].getnnz(axis=0)
        exclusive = (1 - entropy / np.log(max(self.problem.classes, 2))) * uses / (uses + _FEW_USES)
        return np.asarray(1 + _EXCLUSIVENESS * exclusive, np.float32)

    def products(self, columns: slice) -> Matrix:
        """The weighted Gram matrix, a batch at a time so that the vectors are never copied whole."""
        rows, _, weights = self.examples
        batches = (slice(start, start + BATCH) for start in range(0, len(rows), BATCH))
        parts = (self.problem.rows.vectors[rows[at], columns] * np.sqrt(weights[at, None]) for at in batches)
        return np.asarray(sum(part.T @ part for part in parts))


def _machine(lesson: Lesson, among_terms: slice, among_vectors: slice) -> Linear:
    """A support vector machine."""
    problem, model, (rows, labels, weights) = lesson.problem, lesson.problem.blank(), lesson.examples
    if problem.classes == 1:
        return model
    favour = lesson.favour[among_terms]
    terms = problem.rows.terms[rows][:, among_terms] @ sparse.diags(favour)
    vectors = sparse.csr_matrix(problem.rows.vectors[rows, among_vectors])
    # It warns of many classes with few examples, and of a rough optimum: both are meant.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        warnings.simplefilter("ignore", ConvergenceWarning)
        machine = LinearSVC(C=_SVM_COST, dual=True, tol=_SVM_TOLERANCE, max_iter=50, random_state=0)
        machine.fit(sparse.hstack([terms, vectors], "csr", np.float64), labels, weights)
    signs = np.array([-0.5, 0.5] if problem.classes == 2 else [0.5], np.float32)  # two classes get one row
    model.terms[among_terms] = machine.coef_.T[: len(favour)]
    model.terms[among_terms] *= favour[:, None] * signs
    model.vectors[among_vectors] = machine.coef_.T[len(favour) :] * signs
    model.bias[:] = machine.intercept_ * signs
    return model


def subject_machine(lesson: Lesson) -> Linear:
    return _machine(lesson, lesson.problem.columns.typed, lesson.problem.columns.gist)


def form_machine(lesson: Lesson) -> Linear:
    return _machine(lesson, lesson.problem.columns.form, slice(0))


def complement_bayes(lesson: Lesson) -> Linear:
    """Rennie et al. 2003: a term counts for a class as far as the other classes lack it."""
    model, subject = lesson.problem.blank(), lesson.problem.columns.subject
    counts = lesson.sums.terms[:, subject].T.toarray()
    totals = counts.sum(axis=1, keepdims=True)
    np.subtract(totals + _SMOOTHING, counts, out=counts).clip(_SMOOTHING, out=counts)
    counts /= counts.sum(axis=0, where=totals > 0).clip(1e-9)
    model.terms[subject] = np.log(counts, out=counts)
    model.terms[subject] *= (totals > 0) * np.float32(-lesson.problem.classes / 100)
    return model


def meaning_centroids(lesson: Lesson) -> Linear:
    model, meaning = lesson.problem.blank(), lesson.problem.columns.meaning
    model.vectors[meaning] = normalize(lesson.sums.vectors[:, meaning]).T
    return model


def _discriminant(lesson: Lesson, columns: slice, shrinkage: float) -> Linear:
    """Fisher's, with the scatter shrunk towards a sphere as if by so many further examples."""
    model, sums = lesson.problem.blank(), lesson.sums.vectors[:, columns]
    means, width = sums / lesson.sizes[:, None], sums.shape[1]
    scatter = width * (lesson.products(columns) - sums.T @ means) + 0.7 * shrinkage * np.eye(
        width, dtype=np.float32
    )
    weights = linalg.cho_solve(linalg.cho_factor(scatter / (lesson.sizes.sum() + shrinkage)), 3 * means.T)
    model.vectors[columns], model.bias[:] = weights, -(means.T * weights).sum(axis=0) / 2
    return model


def meaning_discriminant(lesson: Lesson) -> Linear:
    return _discriminant(lesson, lesson.problem.columns.meaning, _SHRINKAGE)


def focus_discriminant(lesson: Lesson) -> Linear:
    return _discriminant(lesson, lesson.problem.columns.focus, _FOCUS_SHRINKAGE)


def kernel_ridge(lesson: Lesson) -> Linear:
    model, kernel = lesson.problem.blank(), lesson.problem.columns.kernel
    sums = lesson.sums.vectors[:, kernel]
    products = lesson.products(kernel) + _RIDGE * np.eye(sums.shape[1], dtype=np.float32)
    model.vectors[kernel] = linalg.cho_solve(linalg.cho_factor(products), (sums - sums.mean(axis=0)).T)
    return model


def own_name(lesson: Lesson) -> Linear:
    model, meaning = lesson.problem.blank(), lesson.problem.columns.meaning
    model.vectors[meaning] = lesson.problem.rows.vectors[: lesson.problem.classes, meaning].T
    return model


def frequency(lesson: Lesson) -> Linear:
    model = lesson.problem.blank()
    model.bias[:] = np.log(lesson.sizes) / 10
    return model


Expert = Callable[[Lesson], Linear]
EXPERTS: dict[Expert, float] = {
    subject_machine: 2.0,
    form_machine: 1.3,
    complement_bayes: 1.0,
    meaning_centroids: 2.0,
    meaning_discriminant: 4.5,
    focus_discriminant: 0.8,
    kernel_ridge: 1.0,
    own_name: 2.5,
    frequency: 1.5,
}
"""Each with the weight that it has until cross-validation says otherwise."""
