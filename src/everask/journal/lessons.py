"""What users taught, and what waits for a teacher's approval."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Literal
from uuid import uuid4

import sqlalchemy as sa

from everask.errors import NotFound
from everask.journal import tables
from everask.journal.database import Database, now
from everask.journal.withheld import Withheld, lesson_mark

Kind = Literal["picked", "edited", "rejected", "typed", "example", "own", "defined", "topic"]
_LESSONS, _SUGGESTIONS = tables.lessons.c, tables.suggestions.c


@dataclass(frozen=True)
class Lesson:
    kind: Kind
    question: str
    answers: list[str] | None = None
    """Or, for a lesson on a topic, its path."""
    sparql: str | None = None
    queries: list[str] = field(default_factory=list)
    """The one picked, or all that were rejected."""
    user: str | None = None
    reply: str | None = None
    given: str = field(default_factory=now)
    id: int = 0
    sql: str | None = None
    """As it was given. It is never run: `queries` has its translation, if there is one."""

    def is_among(self, withheld: Withheld, suggestion: str | None = None) -> bool:
        """`suggestion` is its id, if it still waits."""
        if suggestion and self.answers and withheld.is_asked_for(self.question):
            return True
        if self.sql and not self.queries and withheld.is_asked_for(self.sql):
            return True
        mark = suggestion or lesson_mark(self.id, self.given)
        return mark in withheld.marks or withheld.is_used_by(self.sparql, *self.queries)


def _inserted(connection: sa.Connection, lessons: Sequence[Lesson]) -> list[Lesson]:
    rows = [{name: value for name, value in asdict(lesson).items() if name != "id"} for lesson in lessons]
    insert = tables.lessons.insert().returning(_LESSONS.id, sort_by_parameter_order=True)
    ids = connection.execute(insert, rows).scalars().all() if rows else []
    return [replace(lesson, id=number) for lesson, number in zip(lessons, ids, strict=True)]


class Lessons:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, lessons: Sequence[Lesson]) -> list[Lesson]:
        """All or none; on return they are on disk, and have their ids."""
        with self._database.transaction(writes=True) as connection:
            return _inserted(connection, lessons)

    def since(self, after: int = 0, topics: bool = False) -> list[Lesson]:
        """Those on answers, or on topics, that are not forgotten; oldest first. The withheld are among them."""
        query = sa.select(*(_LESSONS[column.name] for column in fields(Lesson)))
        query = query.where(_LESSONS.kind == "topic" if topics else _LESSONS.kind != "topic")
        query = query.where(_LESSONS.id > after, _LESSONS.forgotten.is_(None)).order_by(_LESSONS.id)
        with self._database.transaction() as connection:
            return [Lesson(*row) for row in connection.execute(query)]

    def forget(self, lesson: int | None, user: str | None) -> int:
        """One lesson, or else all of a user's. The model goes too, as it holds their traces."""
        wanted = _LESSONS.user == user if lesson is None else _LESSONS.id == min(max(lesson, 0), 2**31 - 1)
        update = tables.lessons.update().where(wanted, _LESSONS.forgotten.is_(None)).values(forgotten=now())
        with self._database.transaction(writes=True) as connection:
            count = connection.execute(update).rowcount
            if count:
                connection.execute(tables.models.delete())
        return count


class Suggestions:
    """Feedback from people who may only ask. It changes no answer until a teacher approves it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, lesson: Lesson) -> str:
        row = {"id": uuid4().hex, "given": lesson.given, "user": lesson.user, "lesson": asdict(lesson)}
        with self._database.transaction(writes=True) as connection:
            connection.execute(tables.suggestions.insert(), row)
        return str(row["id"])

    def _all(self) -> dict[str, Lesson]:
        query = sa.select(_SUGGESTIONS.id, _SUGGESTIONS.lesson).order_by(_SUGGESTIONS.given)
        with self._database.transaction() as connection:
            return {row.id: Lesson(**row.lesson) for row in connection.execute(query)}

    def waiting(self, limit: int | None = None) -> dict[str, Lesson]:
        shown = [
            pair for pair in self._all().items() if not pair[1].is_among(self._database.withheld, pair[0])
        ]
        return dict(shown[:limit])

    def count_withheld(self) -> int:
        return sum(lesson.is_among(self._database.withheld, number) for number, lesson in self._all().items())

    def approve(self, suggestion: str) -> Lesson:
        with self._database.transaction(writes=True) as connection:
            lesson = self._take(connection, suggestion)
            if lesson.is_among(self._database.withheld, suggestion):
                raise NotFound(
                    f'The suggestion "{suggestion}" is withheld, as it shows data that is left out.'
                )
            return _inserted(connection, [replace(lesson, given=now())])[0]

    def discard(self, suggestion: str, author: str | None = None) -> None:
        """Given an `author`, only if it is theirs."""
        with self._database.transaction(writes=True) as connection:
            self._take(connection, suggestion, author)

    @staticmethod
    def _take(connection: sa.Connection, suggestion: str, author: str | None = None) -> Lesson:
        delete = tables.suggestions.delete().where(_SUGGESTIONS.id == suggestion)
        delete = delete if author is None else delete.where(_SUGGESTIONS.user == author)
        stored = connection.execute(delete.returning(_SUGGESTIONS.lesson)).scalar()
        if stored is None:
            raise NotFound(f'No suggestion "{suggestion}" is waiting. A teacher may have settled it already.')
        return Lesson(**stored)
