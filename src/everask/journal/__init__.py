"""The record of what users asked and told us. Everything that is learned can be rebuilt from it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

import sqlalchemy as sa

from everask.errors import EveraskError
from everask.journal import tables
from everask.journal.database import Database
from everask.journal.derived import Derived

Kind = Literal["picked", "rejected", "typed", "example", "own", "defined"]


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class Lesson:
    kind: Kind
    question: str
    answers: list[str] | None = None
    sparql: str | None = None
    queries: list[str] = field(default_factory=list)
    """The one picked, or all that were rejected."""
    user: str | None = None
    reply: str | None = None
    given: str = field(default_factory=_now)
    id: int = 0


class Asked(NamedTuple):
    id: str
    text: str
    queries: list[str]


class Position(NamedTuple):
    """Changes whenever any process adds or forgets a lesson, or stores a model."""

    newest: int
    forgotten: int
    model: str | None


_LESSONS = tables.lessons.c
_POSITION = sa.select(
    sa.select(sa.func.coalesce(sa.func.max(_LESSONS.id), 0)).scalar_subquery(),
    sa.select(sa.func.count()).where(_LESSONS.forgotten > "").scalar_subquery(),
    sa.select(sa.func.max(tables.models.c.id)).scalar_subquery(),
)


class Journal:
    def __init__(self, path: Path) -> None:
        self._database = Database(path)
        self.derived = Derived(self._database)

    def close(self) -> None:
        self._database.close()

    def copy_to(self, path: Path) -> None:
        self._database.copy_to(path)

    def record(self, asked: Asked, confident: bool, user: str | None) -> None:
        row = asked._asdict() | {"asked": _now(), "confident": confident, "user": user}
        with self._database.transaction(writes=True) as connection:
            connection.execute(tables.questions.insert(), row)

    def asked(self, reply: str | None, user: str | None) -> Asked:
        """The reply whose id begins so or, given None, the user's last."""
        columns = tables.questions.c
        wanted = columns.user == user if reply is None else columns.id.between(reply, f"{reply}g")
        query = (
            sa.select(columns.id, columns.text, columns.queries).where(wanted).order_by(columns.number.desc())
        )
        with self._database.transaction() as connection:
            rows = connection.execute(query.limit(1 if reply is None else 2)).all()
        if len(rows) != 1:
            which = (
                "You have asked nothing here yet"
                if reply is None
                else f'No single reply has the id "{reply}"'
            )
            raise EveraskError(f"{which}. Ask the question, then give feedback on its reply.")
        return Asked(*rows[0])

    def add(self, lessons: Sequence[Lesson]) -> list[Lesson]:
        """All or none; on return they are on disk, and have their ids."""
        rows = [{name: value for name, value in asdict(lesson).items() if name != "id"} for lesson in lessons]
        insert = tables.lessons.insert().returning(_LESSONS.id, sort_by_parameter_order=True)
        with self._database.transaction(writes=True) as connection:
            ids = connection.execute(insert, rows).scalars().all() if rows else []
        return [replace(lesson, id=number) for lesson, number in zip(lessons, ids, strict=True)]

    def lessons(self, after: int = 0) -> list[Lesson]:
        """Those not forgotten, oldest first."""
        query = sa.select(*(_LESSONS[column.name] for column in fields(Lesson)))
        query = query.where(_LESSONS.id > after, _LESSONS.forgotten.is_(None)).order_by(_LESSONS.id)
        with self._database.transaction() as connection:
            return [Lesson(*row) for row in connection.execute(query)]

    def forget(self, lesson: int | None, user: str | None) -> int:
        """One lesson, or else all of a user's. The model goes too, as it holds their traces."""
        wanted = _LESSONS.user == user if lesson is None else _LESSONS.id == min(max(lesson, 0), 2**31 - 1)
        update = tables.lessons.update().where(wanted, _LESSONS.forgotten.is_(None)).values(forgotten=_now())
        with self._database.transaction(writes=True) as connection:
            count = connection.execute(update).rowcount
            if count:
                connection.execute(tables.models.delete())
        return count

    def position(self) -> Position:
        with self._database.transaction() as connection:
            return Position(*connection.execute(_POSITION).one())
