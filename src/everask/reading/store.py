"""What was read, in one SQLite file. Each step commits, so a kill loses only the step in hand."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from everask.errors import EveraskError

VERSION = 1
_TABLES = """
create table if not exists documents (path text primary key, stamp text not null, chunks text not null);
create table if not exists chunks (digest text primary key, passages blob not null);
create table if not exists judgements (key blob primary key, log_odds real not null) without rowid;
create table if not exists results (name text primary key, value blob not null);
"""


def _packed(value: object) -> bytes:
    return zlib.compress(json.dumps(value).encode(), 3)


class Store:
    """A *chunk* is some paragraphs with their mentions, known by the digest of its text and of the graph's names."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def _one(self, query: str, key: object) -> Any:
        return next((row[0] for row in self._db.execute(query, [key])), None)

    def stamp(self, path: str) -> str | None:
        stamp: str | None = self._one("select stamp from documents where path = ?", path)
        return stamp

    def paths(self) -> list[str]:
        return [path for (path,) in self._db.execute("select path from documents order by path")]

    def has_chunk(self, digest: str) -> bool:
        return bool(self._one("select 1 from chunks where digest = ?", digest))

    def add_chunk(self, digest: str, passages: object) -> None:
        self._db.execute("insert or replace into chunks values (?, ?)", (digest, _packed(passages)))

    def set_document(self, path: str, stamp: str, chunks: list[str]) -> None:
        self._db.execute(
            "insert or replace into documents values (?, ?, ?)", (path, stamp, json.dumps(chunks))
        )

    def forget(self, paths: Iterable[str]) -> None:
        """These documents, and every chunk that no document has any longer."""
        self._db.executemany("delete from documents where path = ?", ([path] for path in paths))
        self._db.execute(
            "delete from chunks where digest not in (select value from documents, json_each(chunks))"
        )

    def passages(self) -> Iterator[tuple[str, Any]]:
        """Each with its document's path, in an order that does not depend on how they were read."""
        for path, chunks in self._db.execute("select path, chunks from documents order by path").fetchall():
            for digest in json.loads(chunks):
                packed = self._one("select passages from chunks where digest = ?", digest)
                yield from ((path, passage) for passage in json.loads(zlib.decompress(packed)))

    def judgement(self, key: bytes) -> float | None:
        found: float | None = self._one("select log_odds from judgements where key = ?", key)
        return found

    def add_judgements(self, rows: Iterable[tuple[bytes, float]]) -> None:
        self._db.execute("begin")
        with self._db:
            self._db.executemany("insert or replace into judgements values (?, ?)", rows)

    def result(self, name: str) -> Any:
        packed = self._one("select value from results where name = ?", name)
        return packed and json.loads(zlib.decompress(packed))

    def set_results(self, **values: object) -> None:
        """All or none."""
        self._db.execute("begin")
        with self._db:
            rows = [(name, _packed(value)) for name, value in values.items()]
            self._db.executemany("insert or replace into results values (?, ?)", rows)


@contextmanager
def opened(path: Path) -> Iterator[Store]:
    advice = "Delete it and read the documents again; accepted facts are kept elsewhere."
    try:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as connection:
            version = connection.execute("pragma user_version").fetchone()[0]
            if version not in (0, VERSION):
                raise EveraskError(
                    f"{path} has format {version}, and this everask reads format {VERSION}. {advice}"
                )
            if not version:
                connection.executescript(
                    f"pragma journal_mode = wal; {_TABLES} pragma user_version = {VERSION};"
                )
            connection.execute("pragma synchronous = normal")
            yield Store(connection)
    except sqlite3.Error as error:
        raise EveraskError(f"{path} cannot be used ({error}). {advice}") from error
