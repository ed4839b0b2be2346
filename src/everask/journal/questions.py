"""The log of what was asked."""

from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from everask.errors import NotFound
from everask.journal import tables
from everask.journal.database import Database, now

_COLUMNS = tables.questions.c
_FIRST_HAND = sa.not_(_COLUMNS.repeated)


class Asked(NamedTuple):
    id: str
    text: str
    queries: list[str]
    asked: str = ""
    """When; it is set as it is recorded."""


class Tally(NamedTuple):
    """Every asking of one text."""

    text: str
    times: int
    last: str
    last_number: int
    unsure: int


class Day(NamedTuple):
    date: str
    asked: int
    confident: int
    judged: int
    """Replies that got feedback."""
    confirmed: int
    """Replies whose first reading was picked."""


def _count(condition: sa.ColumnElement[bool]) -> sa.ColumnElement[int]:
    return sa.func.count(sa.distinct(sa.case((condition, _COLUMNS.number))))


class Questions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, asked: Asked, confident: bool, user: str | None, repeated: bool = False) -> None:
        """A `repeated` question was asked by everask itself, to show what a lesson changed."""
        row = asked._asdict() | {"asked": now(), "confident": confident, "user": user, "repeated": repeated}
        with self._database.transaction(writes=True) as connection:
            connection.execute(tables.questions.insert(), row)

    def find(self, reply: str | None, user: str | None = None) -> Asked:
        """The reply whose id begins so or, given None, the user's last."""
        by_id = (
            _COLUMNS.id == reply
            if len(reply or "") == 32
            else _COLUMNS.id.startswith(reply or "", autoescape=True)
        )
        wanted = _COLUMNS.user == user if reply is None else by_id
        query = sa.select(_COLUMNS.id, _COLUMNS.text, _COLUMNS.queries, _COLUMNS.asked).where(wanted)
        with self._database.transaction() as connection:
            rows = connection.execute(
                query.order_by(_COLUMNS.number.desc()).limit(1 if reply is None else 2)
            ).all()
        if len(rows) != 1:
            which = (
                "You have asked nothing here yet"
                if reply is None
                else f'No single reply has the id "{reply}"'
            )
            raise NotFound(f"{which}. Ask the question, then give feedback on its reply.")
        if rows[0].id in self._database.withheld.marks:
            raise NotFound(
                "That reply is withheld, as it shows data that is left out. Ask the question again."
            )
        return Asked(*rows[0])

    def texts(self) -> dict[str, str]:
        """Of every question, by its reply's id."""
        with self._database.transaction() as connection:
            return dict(connection.execute(sa.select(_COLUMNS.id, _COLUMNS.text)).all())

    def withheld(self) -> set[str]:
        marks = self._database.withheld.marks
        return {text for reply, text in self.texts().items() if reply in marks} if marks else set()

    def latest_queries(self, limit: int) -> list[str]:
        query = sa.select(_COLUMNS.queries).order_by(_COLUMNS.number.desc()).limit(limit)
        with self._database.transaction() as connection:
            return [text for queries in connection.execute(query).scalars() for text in queries[:1]]

    def tallies(self, limit: int) -> list[Tally]:
        """The texts that were asked most lately."""
        last = sa.func.max(_COLUMNS.number)
        query = sa.select(
            _COLUMNS.text,
            sa.func.count(),
            sa.func.max(_COLUMNS.asked),
            last,
            _count(sa.not_(_COLUMNS.confident)),
        )
        query = query.where(_FIRST_HAND).group_by(_COLUMNS.text).order_by(last.desc()).limit(limit)
        withheld = self.withheld()
        with self._database.transaction() as connection:
            return [Tally(*row) for row in connection.execute(query) if row.text not in withheld]

    def totals(self) -> tuple[int, int]:
        """How many were asked, and how many of those got a confident reply."""
        query = sa.select(sa.func.count(), _count(_COLUMNS.confident)).where(_FIRST_HAND)
        with self._database.transaction() as connection:
            asked, confident = connection.execute(query).one()
        return asked, confident

    def days(self) -> list[Day]:
        lessons, date = tables.lessons.c, sa.func.substr(_COLUMNS.asked, 1, 10).label("date")
        on_it = sa.and_(lessons.reply == _COLUMNS.id, lessons.forgotten.is_(None), lessons.kind != "own")
        first = lessons.queries[0].as_string() == _COLUMNS.queries[0].as_string()
        query = sa.select(
            date,
            _count(sa.true()),
            _count(_COLUMNS.confident),
            _count(lessons.id.is_not(None)),
            _count(sa.and_(lessons.kind == "picked", first)),
        )
        query = query.select_from(tables.questions.outerjoin(tables.lessons, on_it)).where(_FIRST_HAND)
        with self._database.transaction() as connection:
            return [Day(*row) for row in connection.execute(query.group_by(date).order_by(date))]

    def dismiss(self, keys: Iterable[str]) -> None:
        """Leave these out of the open questions until they are asked again."""
        with self._database.transaction(writes=True) as connection:
            newest = connection.execute(sa.select(sa.func.max(_COLUMNS.number))).scalar() or 0
            for key in keys:
                connection.execute(tables.dismissals.delete().where(tables.dismissals.c.question == key))
                connection.execute(tables.dismissals.insert(), {"question": key, "up_to": newest})

    def dismissed(self) -> dict[str, int]:
        with self._database.transaction() as connection:
            return dict(connection.execute(tables.dismissals.select()).all())
