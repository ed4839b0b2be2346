"""Who may use a served workspace. Only a digest of each token is kept."""

import hashlib
import secrets
from enum import StrEnum
from typing import NamedTuple

import sqlalchemy as sa

from everask.errors import EveraskError, NotFound
from everask.journal import tables
from everask.journal.database import Database, now

_COLUMNS = tables.tokens.c
_LONGEST_NAME = 80


class Role(StrEnum):
    """Each may do all that the one before may."""

    ASK = "ask"
    TEACH = "teach"
    ADMIN = "admin"

    def allows(self, needed: "Role") -> bool:
        return list(Role).index(self) >= list(Role).index(needed)


class Holder(NamedTuple):
    name: str
    role: Role


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, name: str, role: Role) -> str:
        if not (name.isprintable() and name == name.strip() and 0 < len(name) <= _LONGEST_NAME):
            raise EveraskError(
                f"{name[:100]!r} cannot name a token. Use 1 to {_LONGEST_NAME} printable characters."
            )
        token = f"ea_{secrets.token_urlsafe(24)}"
        with self._database.transaction(writes=True) as connection:
            if connection.execute(sa.select(_COLUMNS.name).where(_COLUMNS.name == name)).first():
                raise EveraskError(f'"{name}" already has a token. Revoke it first, or choose another name.')
            row = {"name": name, "role": role.value, "digest": _digest(token), "made": now()}
            connection.execute(tables.tokens.insert(), row)
        return token

    def revoke(self, name: str) -> None:
        with self._database.transaction(writes=True) as connection:
            if not connection.execute(tables.tokens.delete().where(_COLUMNS.name == name)).rowcount:
                raise NotFound(f'No token is named "{name}". See the names with: everask token list')

    def holders(self) -> list[Holder]:
        return self._holders(sa.true())

    def holder(self, token: str) -> Holder | None:
        return next(iter(self._holders(_COLUMNS.digest == _digest(token))), None)

    def _holders(self, wanted: sa.ColumnElement[bool]) -> list[Holder]:
        query = sa.select(_COLUMNS.name, _COLUMNS.role).where(wanted).order_by(_COLUMNS.name)
        with self._database.transaction() as connection:
            return [Holder(name, Role(role)) for name, role in connection.execute(query)]
