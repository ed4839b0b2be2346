"""The part of a migration that needs the data: giving anchors to the queries of an earlier release."""

from collections.abc import Callable
from dataclasses import fields
from typing import Protocol

import sqlalchemy as sa

from everask.journal import tables
from everask.journal.database import Database
from everask.journal.lessons import Lesson

_CHORE = tables.chores.c.name == "anchors"


class Upgrade(Protocol):
    def queries(self, lesson: Lesson) -> list[str]: ...

    def digest(self, lesson: Lesson, digest: str) -> str: ...


def add_anchors(database: Database, prepare: Callable[[list[Lesson]], Upgrade]) -> None:
    """All or nothing, and once. `prepare` is given the lessons."""
    with database.transaction() as connection:
        if not connection.scalar(tables.chores.select().where(_CHORE)):
            return
    with database.transaction(writes=True) as connection:
        if not connection.execute(tables.chores.delete().where(_CHORE)).rowcount:
            return  # another process has just done it

        def change(key: sa.Column[object], value: object, **values: object) -> None:
            connection.execute(key.table.update().where(key == value).values(values))

        stored = sa.select(*(tables.lessons.c[column.name] for column in fields(Lesson)))
        lessons = {row.id: Lesson(*row) for row in connection.execute(stored)}
        upgrade = prepare(list(lessons.values()))
        for lesson in lessons.values():
            change(tables.lessons.c.id, lesson.id, queries=upgrade.queries(lesson))
        digests = tables.digests.c
        for number, digest in connection.execute(sa.select(digests.lesson, digests.digest)).all():
            change(digests.lesson, number, digest=upgrade.digest(lessons[number], digest))
        for row in connection.execute(tables.suggestions.select()).all():
            queries = upgrade.queries(Lesson(**row.lesson))
            change(tables.suggestions.c.id, row.id, lesson=row.lesson | {"queries": queries})
        for row in connection.execute(tables.questions.select()).all():
            reply = Lesson("own", row.text, queries=row.queries, given=row.asked)
            change(tables.questions.c.number, row.number, queries=upgrade.queries(reply))
