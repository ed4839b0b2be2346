"""Pointing a workspace at a journal that other servers may use too."""

from everask.answering.memory.anchoring import Anchoring
from everask.errors import EveraskError
from everask.journal import Journal
from everask.query import codec

_PRECIOUS = {"lessons", "reviews", "suggestions", "taxonomies", "tokens"}


def move_or_join(own: Journal, shared: Journal, anchoring: Anchoring, is_private: bool) -> None:
    """An empty journal is filled. One in use is joined, unless that would leave something behind or mix data."""
    if not shared.filled_tables():
        own.copy_to(shared)
        return
    if is_private and (left := own.filled_tables() & _PRECIOUS):
        raise EveraskError(
            f"That journal is in use, and this workspace has {' and '.join(sorted(left))} of its own. "
            "Join it from a new workspace; everask export and teach carry lessons over."
        )
    fits = [anchoring.supports(codec.loads(query)) for query in shared.questions.latest_queries(50)]
    if fits and not any(fits):
        raise EveraskError(
            "That journal's questions are about other data. Load the same data, or use a new database."
        )
