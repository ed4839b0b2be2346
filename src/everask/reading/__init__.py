"""Facts from text."""

from typing import TYPE_CHECKING

from everask.reading.pairs import Pair, Relation

if TYPE_CHECKING:
    from everask.reading.classifier import RelationClassifier

__all__ = ["Pair", "Relation", "RelationClassifier"]


def __getattr__(name: str) -> object:
    """The classifier is imported on use, since it brings in SciPy's optimisers."""
    if name != "RelationClassifier":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from everask.reading.classifier import RelationClassifier

    return RelationClassifier
