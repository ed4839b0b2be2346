"""Sorting short questions into a taxonomy."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from everask.topics.classifier import TopicClassifier
    from everask.topics.hierarchy import Topic

__all__ = ["Topic", "TopicClassifier"]


def __getattr__(name: str) -> object:
    """Imported late, so that the concept store can be used without loading scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from everask.topics import classifier

    return getattr(classifier, name)
