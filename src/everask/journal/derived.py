"""What is kept beside the journal only to save working it out again."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple
from uuid import uuid4

import sqlalchemy as sa

from everask.journal import tables
from everask.journal.database import Database


class StoredDigest(NamedTuple):
    lesson: int
    version: str
    digest: str
    readings: bytes


class StoredModel(NamedTuple):
    version: str
    newest_lesson: int
    weights: bytes
    trial_weights: bytes


class Derived:
    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, digests: Sequence[StoredDigest], vectors: Mapping[str, bytes]) -> None:
        rows = (
            [digest._asdict() for digest in digests],
            [{"word": w, "vector": v} for w, v in vectors.items()],
        )
        with self._database.transaction(writes=True) as connection:
            for table, fresh in zip((tables.digests, tables.word_vectors), rows, strict=True):
                (key,) = table.primary_key
                if fresh:
                    connection.execute(table.delete().where(key.in_([row[key.name] for row in fresh])))
                    connection.execute(table.insert(), fresh)

    def clear(self) -> None:
        with self._database.transaction(writes=True) as connection:
            for table in (tables.digests, tables.word_vectors, tables.models):
                connection.execute(table.delete())

    def digests(self, versions: Sequence[str] | None, after: int) -> dict[int, str]:
        """Given None, of any version."""
        columns = tables.digests.c
        query = sa.select(columns.lesson, columns.digest).where(columns.lesson > after)
        query = query if versions is None else query.where(columns.version.in_(versions))
        with self._database.transaction() as connection:
            return dict(connection.execute(query).all())

    def readings(self, first: int) -> dict[int, bytes]:
        columns = tables.digests.c
        with self._database.transaction() as connection:
            return dict(
                connection.execute(
                    sa.select(columns.lesson, columns.readings).where(columns.lesson >= first)
                ).all()
            )

    def vectors(self) -> dict[str, bytes]:
        with self._database.transaction() as connection:
            return dict(connection.execute(tables.word_vectors.select()).all())

    def model(self, version: str) -> StoredModel | None:
        columns = tables.models.c
        query = sa.select(*(columns[name] for name in StoredModel._fields)).where(columns.version == version)
        with self._database.transaction() as connection:
            row = connection.execute(query).first()
        return StoredModel(*row) if row else None

    def save_model(self, model: StoredModel, forgotten: int) -> None:
        """Unless more than `forgotten` lessons have been forgotten by now, for it may have learned from one."""
        count = sa.select(sa.func.count()).where(tables.lessons.c.forgotten > "")
        with self._database.transaction(writes=True) as connection:
            if connection.execute(count).scalar() == forgotten:
                connection.execute(tables.models.delete())
                connection.execute(tables.models.insert(), model._asdict() | {"id": uuid4().hex})
