"""The files that everask writes, and telling them from data: they hold users' questions and tokens."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

JOURNAL, MAPPING, READING, CONCEPTS = "journal.sqlite", "mapping.toml", "reading", "concepts.sqlite"
PAGES, JOURNAL_URL = "endpoint-pages", "journal.url"
MANIFEST, LOCK, SNAPSHOTS = "workspace.json", "workspace.lock", "snapshots"
SNAPSHOT_NAME = "[0-9a-f]" * 32


def is_own_name(name: str) -> bool:
    """The files have companions, such as `journal.sqlite-wal`."""
    return name in (SNAPSHOTS, READING, PAGES) or name.startswith(
        (LOCK, JOURNAL, MAPPING, CONCEPTS, JOURNAL_URL)
    )


def is_workspace(folder: Path) -> bool:
    """Also one whose manifest is damaged, or was never written because the first load failed."""
    try:
        if (folder / SNAPSHOTS).is_dir() and any((folder / n).exists() for n in (LOCK, JOURNAL, PAGES)):
            snapshots = (folder / SNAPSHOTS).glob("[!.]*")
            if all(snapshot.match(SNAPSHOT_NAME) for snapshot in snapshots):
                return True
        # Editors and build tools write a workspace.json too.
        return {"format", "sources", "snapshot"} <= set(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return False


def enclosing_workspace(path: Path) -> Path | None:
    """The workspace that the path is or lies in, once links are followed."""
    real = path.resolve()
    return next(filter(is_workspace, (real, *real.parents)), None)


def is_journal(path: Path) -> bool:
    """By its columns, since a copy may have any name."""
    if not path.suffix.lower().startswith((".sqlite", ".db")):
        return False
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, timeout=0)) as database:
            database.execute(
                "SELECT lessons.queries, lessons.forgotten, questions.confident FROM lessons, questions LIMIT 0"
            )
    except sqlite3.Error:
        return False
    return True
