"""Concepts, their names and their links, in one SQLite file."""

import re
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from enum import IntEnum
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

from everask.errors import EveraskError
from everask.language.tokens import words
from everask.snapshots import CONCEPTS

STORE_NAME = CONCEPTS
MOST_LINKS = 30
_FORMAT, _APPLICATION = 1, 0x45564B43
_BATCH, _MOST_SENSES, _MOST_SYNONYMS, _LONGEST_KEY = 20_000, 12, 20, 100
_SPACE_BY_HAN = re.compile(r"(?<=[\u3400-\u9fff]) | (?=[\u3400-\u9fff])")
_TABLES = f"""
BEGIN;
CREATE TABLE sources (id INTEGER PRIMARY KEY, name TEXT UNIQUE);
CREATE TABLE names (
    key TEXT, concept TEXT, relation INT, source INT, text TEXT, count INT,
    PRIMARY KEY (key, concept, relation, source)
) WITHOUT ROWID;
CREATE INDEX names_of_concept ON names (concept);
CREATE TABLE links (
    concept TEXT, relation INT, target TEXT, source INT, rank INT,
    PRIMARY KEY (concept, relation, target, source)
) WITHOUT ROWID;
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {_FORMAT};
COMMIT;
"""


class Relation(IntEnum):
    """The first four give a concept a name, and the last two link it to another."""

    TITLE = 0
    SYNONYM = 1
    ANCHOR = 2
    SENSE = 3
    HYPERNYM = 4
    ASSOCIATION = 5


class Fact(NamedTuple):
    concept: str
    relation: Relation
    value: str
    """A name, or another concept."""


def name_key(text: str) -> str:
    return joined(words(text))


def joined(parts: Iterable[str]) -> str:
    """The key of a name whose words are already folded."""
    return _SPACE_BY_HAN.sub("", " ".join(parts))


class ConceptStore:
    """It may be shared by threads. Only `create=True` makes a missing file."""

    def __init__(self, path: str | Path, *, create: bool = False) -> None:
        self.path, self._lock = Path(path), threading.Lock()
        if not create and not self.path.is_file():
            raise EveraskError(
                f"There is no concept store at {path}. Make one with: everask topics wiki FILE"
            )
        with self._explained():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self.path, check_same_thread=False)
            if create and not self._rows("SELECT 1 FROM sqlite_master"):
                self._database.executescript(_TABLES)
        [(application,)], [(version,)] = map(self._rows, ("PRAGMA application_id", "PRAGMA user_version"))
        if application != _APPLICATION:
            raise EveraskError(f"{path} is not a concept store. Name a file made by everask topics wiki.")
        if version > _FORMAT:
            raise EveraskError(f"The concept store {path} was written by a newer everask. Upgrade everask.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise EveraskError(
                f"Cannot use the concept store {self.path} ({error}). Check the path, the free space, and "
                "that nothing else is writing to it."
            ) from error

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._lock, self._explained():
            return self._database.execute(query, values).fetchall()

    def replace(self, source: str, facts: Iterable[Fact]) -> dict[Relation, int]:
        """Store one source's facts in place of its earlier ones, all or nothing, and count them."""
        counts, numbered = dict.fromkeys(Relation, 0), enumerate(facts)
        with self._explained(), closing(sqlite3.connect(self.path)) as database, database:
            added = database.execute("INSERT OR IGNORE INTO sources (name) VALUES (?)", (source,)).rowcount
            [number] = database.execute("SELECT id FROM sources WHERE name = ?", (source,)).fetchone()
            for table in () if added else ("names", "links"):
                database.execute(f"DELETE FROM {table} WHERE source = ?", (number,))
            while batch := list(islice(numbered, _BATCH)):
                names, links = [], []
                for rank, (concept, relation, value) in batch:
                    counts[relation] += 1
                    if relation > Relation.SENSE:
                        links.append((concept, int(relation), value, number, rank))
                    elif 0 < len(key := name_key(value[: 2 * _LONGEST_KEY])) <= _LONGEST_KEY:
                        names.append((key, concept, int(relation), number, value))
                database.executemany(
                    "INSERT INTO names VALUES (?, ?, ?, ?, ?, 1) ON CONFLICT DO UPDATE SET count = count + 1",
                    names,
                )
                database.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, ?, ?, ?)", links)
        return counts

    def synonyms(self, phrase: str) -> list[str]:
        """Other names from titles, redirects and lists. A name with several meanings has none and is none."""
        key = name_key(phrase)
        meanings = self._rows(
            "SELECT concept, min(relation) FROM names WHERE key = ? AND relation != ? GROUP BY concept LIMIT 2",
            key,
            Relation.ANCHOR,
        )
        if len(meanings) != 1 or meanings[0][1] > Relation.SYNONYM:
            return []
        found = self._rows(
            """SELECT min(text) FROM names AS name WHERE concept = ?1 AND relation <= ?2 AND key != ?3
            AND NOT EXISTS (SELECT 1 FROM names WHERE key = name.key AND concept != ?1 AND relation != ?4)
            GROUP BY key ORDER BY min(relation), key LIMIT ?5""",
            meanings[0][0],
            Relation.SYNONYM,
            key,
            Relation.ANCHOR,
            _MOST_SYNONYMS,
        )
        return [text for (text,) in found]

    def begins_a_name(self, key: str) -> bool:
        following = self._rows("SELECT key FROM names WHERE key >= ? ORDER BY key LIMIT 1", key)
        return bool(following) and following[0][0].startswith(key)

    def senses(self, key: str) -> list[tuple[str, float]]:
        """The concepts with this name, each with how often the name is used for it. A title counts as 3."""
        return self._rows(
            """SELECT concept, sum(CASE WHEN relation <= ? THEN 3 ELSE count END) AS uses FROM names
            WHERE key = ? GROUP BY concept ORDER BY uses DESC, concept LIMIT ?""",
            Relation.SYNONYM,
            key,
            _MOST_SENSES,
        )

    def linked(self, concept: str, relation: Relation) -> list[str]:
        found = self._rows(
            "SELECT target FROM links WHERE concept = ? AND relation = ? GROUP BY target ORDER BY min(rank) LIMIT ?",
            concept,
            relation,
            MOST_LINKS,
        )
        return [target for (target,) in found]
