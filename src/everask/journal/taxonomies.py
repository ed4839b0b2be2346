"""The one taxonomy that a workspace's questions are sorted into."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import uuid4

import sqlalchemy as sa

from everask.journal import tables
from everask.journal.database import Database

TopicPath = tuple[str, ...]
Labelled = Sequence[tuple[str, TopicPath]]
_COLUMNS = tables.taxonomies.c


class Taxonomies:
    def __init__(self, database: Database) -> None:
        self._database = database

    def replace(self, owners: Mapping[TopicPath, str | None], examples: Labelled, borrowed: Labelled) -> None:
        row = {"id": uuid4().hex, "topics": list(owners.items()), "examples": examples, "borrowed": borrowed}
        with self._database.transaction(writes=True) as connection:
            connection.execute(tables.taxonomies.delete())
            if owners:
                connection.execute(tables.taxonomies.insert(), row)

    def _stored(self, column: str) -> Any:
        with self._database.transaction() as connection:
            return connection.execute(sa.select(_COLUMNS[column])).scalar()

    def stamp(self) -> str:
        return str(self._stored("id") or "")

    def owners(self) -> dict[TopicPath, str | None]:
        return {tuple(path): owner for path, owner in self._stored("topics") or ()}

    def labelled(self, borrowed: bool) -> list[tuple[str, TopicPath]]:
        return [
            (text, tuple(path)) for text, path in self._stored("borrowed" if borrowed else "examples") or ()
        ]
