"""A workspace's folder: immutable snapshots of the data, and a manifest that points to the current one."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from uuid import uuid4

from everask.errors import Busy, EveraskError, Unavailable

FORMAT = 1
JOURNAL, MAPPING, READING, CONCEPTS = "journal.sqlite", "mapping.toml", "reading", "concepts.sqlite"
PAGES, _JOURNAL_URL = "endpoint-pages", "journal.url"
_MANIFEST, _LOCK, _SNAPSHOTS = "workspace.json", "workspace.lock", "snapshots"
_OWN_FILES = (_LOCK, _SNAPSHOTS, JOURNAL, MAPPING, READING, CONCEPTS, PAGES, _JOURNAL_URL)


@dataclass(frozen=True)
class Manifest:
    format: int
    sources: list[str]
    snapshot: str

    def folder(self, workspace: Path) -> Path:
        return workspace / _SNAPSHOTS / self.snapshot


def has_workspace(folder: Path) -> bool:
    return (folder / _MANIFEST).is_file()


def read_manifest(workspace: Path) -> Manifest:
    path = workspace / _MANIFEST
    if not has_workspace(workspace):
        raise EveraskError(
            f"There is no workspace at {workspace}. Name another with -w, or make one with: everask init DATA"
        )
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
        if stored["format"] > FORMAT:
            raise EveraskError(f"The workspace {workspace} was written by a newer everask. Upgrade everask.")
        return Manifest(**stored)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise EveraskError(
            f"{path} cannot be read ({error}). Restore it, or delete it and run everask init."
        ) from error


def journal_place(workspace: Path) -> Path | str:
    """The workspace's own file, or the URL of a shared journal."""
    link = workspace / _JOURNAL_URL
    return link.read_text(encoding="utf-8").strip() if link.exists() else workspace / JOURNAL


def link_journal(workspace: Path, url: str) -> None:
    draft = workspace / f"{_JOURNAL_URL}.draft"
    draft.write_text(url, encoding="utf-8")
    draft.replace(workspace / _JOURNAL_URL)


def read_mapping(workspace: Path, given: Path | None) -> str | None:
    path = given or workspace / MAPPING
    try:
        return path.read_text(encoding="utf-8-sig") if given or path.is_file() else None
    except (OSError, UnicodeError) as error:
        raise EveraskError(
            f"Cannot read the mapping {path} ({error}). Check the path, and save it as UTF-8."
        ) from error


def loaded_at(workspace: Path) -> datetime:
    return datetime.fromtimestamp((workspace / _MANIFEST).stat().st_mtime, UTC)


def changed_source(workspace: Path) -> str | None:
    """A source that was saved after it was loaded."""
    loaded = loaded_at(workspace).timestamp()
    paths = [workspace / MAPPING, *(Path(s) for s in read_manifest(workspace).sources if "://" not in s)]
    files = (
        file for path in paths for file in (islice(path.glob("[!.]*"), 200) if path.is_dir() else [path])
    )
    return next((str(file) for file in files if file.is_file() and file.stat().st_mtime > loaded), None)


def is_loading(workspace: Path) -> bool:
    from filelock import FileLock, Timeout

    try:
        with FileLock(workspace / _LOCK, timeout=0):
            return False
    except Timeout:
        return True


@contextmanager
def next_snapshot(workspace: Path, sources: list[str] | None, patience: float = 0) -> Iterator[Path]:
    """An empty folder to build in. It becomes the current snapshot only if the block succeeds.

    Without `sources` it holds the same import, and keeps its time of loading.
    """
    from filelock import FileLock, Timeout

    is_new = not workspace.exists()
    try:
        if workspace.is_file():
            raise EveraskError(f"{workspace} is a file, and a workspace is a folder. Choose another name.")
        if has_workspace(workspace):
            read_manifest(workspace)
        elif not is_new and not all(entry.name.startswith(_OWN_FILES) for entry in workspace.iterdir()):
            raise EveraskError(
                f"{workspace} holds other files and is no workspace. Choose a new or empty folder."
            )
        workspace.mkdir(parents=True, exist_ok=True)
        with FileLock(workspace / _LOCK, timeout=patience):
            manifest = Manifest(FORMAT, sources or read_manifest(workspace).sources, uuid4().hex)
            folder = manifest.folder(workspace)
            folder.mkdir(parents=True)
            try:
                yield folder
                (folder / _MANIFEST).write_text(json.dumps(asdict(manifest), indent=2), encoding="utf-8")
                if not sources:
                    shutil.copystat(workspace / _MANIFEST, folder / _MANIFEST)
            except BaseException:
                shutil.rmtree(
                    workspace if is_new and not (workspace / PAGES).exists() else folder, ignore_errors=True
                )
                raise
            if (folder / MAPPING).exists():
                (folder / MAPPING).replace(workspace / MAPPING)
            (folder / _MANIFEST).replace(workspace / _MANIFEST)
            # Open workspaces have mapped their files, which outlive their names.
            for old in folder.parent.glob("[0-9a-f]" * 32):
                if old != folder:
                    shutil.rmtree(old, ignore_errors=True)
    except Timeout as error:
        raise Busy(f"Another everask is loading data into {workspace}. Wait for it to finish.") from error
    except OSError as error:
        raise Unavailable(
            f"Cannot write the workspace {workspace}: {error.strerror or error}. "
            "Choose another folder, or free some space."
        ) from error
