"""The estimator."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from everask.errors import EveraskError
from everask.progress import Progress, silent
from everask.topics.description import BATCH, Matrix
from everask.topics.expansion import expander_of
from everask.topics.explanation import explained
from everask.topics.hierarchy import Topic
from everask.topics.method import Method
from everask.topics.model import Model
from everask.topics.storage import load_model, save_model
from everask.topics.taxonomy import TopicPath, as_path
from everask.topics.training import Material, Pairs, train

__all__ = ["Topic", "TopicClassifier"]
Paths = Iterable[Iterable[str]]
"""Each is a sequence of names, top first, or text such as "Health > Teeth"."""


class TopicClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`concepts` is a concept store's path, and `taxonomy` has paths that may lack examples."""

    def __init__(
        self, concepts: str | Path | None = None, taxonomy: Paths | None = None, method: Method | None = None
    ) -> None:
        self.concepts, self.taxonomy, self.method = concepts, taxonomy, method

    def fit(
        self,
        questions: Iterable[str],
        paths: Paths,
        borrowed: tuple[Iterable[str], Paths] | None = None,
        unlabelled: Iterable[str] | None = None,
        progress: Progress = silent,
    ) -> Self:
        """A question with an empty path counts as unlabelled. `borrowing_` then reports on the transfer."""
        own = _pairs(questions, paths)
        material = Material(
            [pair for pair in own if pair[1]],
            [] if borrowed is None else [pair for pair in _pairs(*borrowed) if pair[1]],
            _texts(() if unlabelled is None else unlabelled) + [text for text, path in own if not path],
            [] if self.taxonomy is None else [path for path in map(as_path, self.taxonomy) if path],
        )
        self.model_, self.borrowing_ = train(
            material, self.method or Method(), expander_of(self.concepts), progress
        )
        return self

    @property
    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            raise EveraskError("The topic classifier is not trained. Call fit or load first.")
        return self.model_

    @property
    def paths(self) -> list[TopicPath]:
        """Every leaf, in the order of the columns of `predict_proba`."""
        return list(self._model.tree.leaves)

    def predict(self, questions: Iterable[str]) -> list[TopicPath]:
        """The likeliest leaf of each question, however unsure."""
        return [topic.leaf for topic in self.classify(questions, explain=False)]

    def predict_proba(self, questions: Iterable[str]) -> Matrix:
        none = np.zeros((0, len(self.paths)), np.float32)
        return np.vstack([none, *map(self._model.probabilities, _batches(questions, silent))])

    def classify(
        self, questions: Iterable[str], explain: bool = True, progress: Progress = silent
    ) -> list[Topic]:
        """Finding the deciding words takes longer than the rest; `explain=False` leaves them out."""
        model, found = self._model, list[Topic]()
        for batch in _batches(questions, progress):
            topics = model.tree.topics(model.probabilities(batch))
            found += explained(model, batch, topics) if explain else topics
        return found

    def score(self, questions: Iterable[str], paths: Paths) -> float:
        """The share of questions whose leaf is, or lies below, the given path."""
        pairs = _pairs(questions, paths)
        leaves = self.predict(question for question, _ in pairs)
        return float(
            np.mean([leaf[: len(path)] == path for leaf, (_, path) in zip(leaves, pairs, strict=True)])
        )

    def save(self, path: str | Path) -> None:
        save_model(self._model, self.concepts, Path(path))

    @classmethod
    def load(cls, path: str | Path, concepts: str | Path | None = None) -> Self:
        """`concepts` is where the model's concept store is now, if it has moved."""
        model, store = load_model(Path(path), concepts)
        classifier = cls(store, model.tree.leaves, model.describer.method)
        classifier.model_, classifier.borrowing_ = model, None
        return classifier


def _texts(questions: Iterable[Any]) -> list[str]:
    if isinstance(questions, str):
        raise EveraskError("The questions are one text. Put it in a list.")
    texts = list(questions)
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise EveraskError(f"Question {number} is {text!r:.40}, which is not text. Correct or remove it.")
    return texts


def _pairs(questions: Iterable[str], paths: Paths) -> Pairs:
    texts, topics = _texts(questions), list(map(as_path, paths))
    if len(texts) != len(topics):
        raise EveraskError(
            f"There are {len(texts):,} questions and {len(topics):,} topics. Give one for each."
        )
    return list(zip(texts, topics, strict=True))


def _batches(questions: Iterable[str], progress: Progress) -> Iterator[list[str]]:
    texts = _texts(questions)
    for start in range(0, len(texts), BATCH):
        progress("Sorting questions", start / len(texts))
        yield texts[start : start + BATCH]
