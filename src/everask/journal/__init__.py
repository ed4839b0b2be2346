"""The record of what users asked and told us. Everything that is learned can be rebuilt from it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from everask.journal import tables
from everask.journal.database import Database
from everask.journal.derived import Derived
from everask.journal.lessons import Lesson, Lessons, Suggestions
from everask.journal.questions import Asked, Questions
from everask.journal.reviews import Reviews
from everask.journal.taxonomies import Taxonomies
from everask.journal.tokens import Tokens
from everask.journal.upgrades import Upgrade, add_anchors
from everask.journal.withheld import Withheld

__all__ = ["Asked", "Journal", "Lesson", "Position"]


class Position(NamedTuple):
    """Changes whenever any process adds or forgets a lesson, or stores a model."""

    newest: int
    forgotten: int
    model: str | None


_POSITION = sa.select(
    sa.select(sa.func.coalesce(sa.func.max(tables.lessons.c.id), 0)).scalar_subquery(),
    sa.select(sa.func.count()).where(tables.lessons.c.forgotten > "").scalar_subquery(),
    sa.select(sa.func.max(tables.models.c.id)).scalar_subquery(),
)


class Journal:
    def __init__(self, place: Path | str) -> None:
        """A SQLite file, or a PostgreSQL URL."""
        self._database = database = Database(place)
        self.questions, self.lessons = Questions(database), Lessons(database)
        self.suggestions, self.tokens = Suggestions(database), Tokens(database)
        self.reviews, self.taxonomies = Reviews(database), Taxonomies(database)
        self.derived = Derived(database)

    @property
    def withheld(self) -> Withheld:
        return self._database.withheld

    def withhold(self, snapshot: Path) -> None:
        """From now on, keep back the records that show what this snapshot leaves out."""
        self._database.withheld = Withheld.read(snapshot)

    def add_anchors(self, prepare: Callable[[list[Lesson]], Upgrade]) -> None:
        add_anchors(self._database, prepare)

    def close(self) -> None:
        self._database.close()

    def copy_to(self, other: "Journal") -> None:
        self._database.copy_to(other._database)

    def filled_tables(self) -> set[str]:
        return self._database.filled_tables()

    def retraining(self) -> AbstractContextManager[object]:
        """Held by the one process or thread that retrains."""
        return self._database.exclusive("retraining")

    def position(self) -> Position:
        with self._database.transaction() as connection:
            return Position(*connection.execute(_POSITION).one())
