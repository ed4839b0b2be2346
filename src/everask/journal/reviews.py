"""What people decided of the facts that documents proposed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from everask.errors import NotFound
from everask.journal import tables
from everask.journal.database import Database, now

_COLUMNS = tables.reviews.c
_STANDING = _COLUMNS.withdrawn.is_(None)


class Review(NamedTuple):
    fact: dict[str, Any]
    """Whole, with its sentences, so that it outlives the document."""
    accepted: bool
    user: str | None
    given: str


def _withdraw(connection: sa.Connection, fact: str) -> int:
    update = tables.reviews.update().where(_COLUMNS.fact_id == fact, _STANDING)
    return connection.execute(update.values(withdrawn=now())).rowcount


class Reviews:
    def __init__(self, database: Database) -> None:
        self._database = database

    def change(
        self, decided: Sequence[tuple[dict[str, Any], bool]], withdrawn: Sequence[str], user: str | None
    ) -> None:
        """All or none. A later decision on a fact replaces an earlier one."""
        with self._database.transaction(writes=True) as connection:
            for fact_id in withdrawn:
                if not _withdraw(connection, fact_id):
                    raise NotFound(
                        f'Nothing was decided of a fact "{fact_id}". See: everask facts --accepted'
                    )
            for fact, accepted in decided:
                _withdraw(connection, fact["id"])
                row = Review(fact, accepted, user, now())._asdict() | {"fact_id": fact["id"]}
                connection.execute(tables.reviews.insert(), row)

    def standing(self) -> list[Review]:
        return [review for review in self._all() if not self._database.withheld.hides_fact(review.fact)]

    def withheld(self) -> list[Review]:
        return [review for review in self._all() if self._database.withheld.hides_fact(review.fact)]

    def _all(self) -> list[Review]:
        query = sa.select(*(_COLUMNS[name] for name in Review._fields)).where(_STANDING).order_by(_COLUMNS.id)
        with self._database.transaction() as connection:
            return [Review(*row) for row in connection.execute(query)]

    def stamp(self) -> str:
        """Changes whenever the accepted facts do; empty if there are none."""
        query = sa.select(sa.func.count(), sa.func.max(_COLUMNS.id)).where(_STANDING, _COLUMNS.accepted)
        with self._database.transaction() as connection:
            count, newest = connection.execute(query).one()
        return f"{count} to {newest}" if count else ""
