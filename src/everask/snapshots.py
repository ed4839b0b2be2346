"""A workspace's folder: immutable snapshots of the data, and a manifest that points to the current one."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from everask.errors import Busy, EveraskError, Unavailable
from everask.sources import own_files
from everask.sources.own_files import CONCEPTS as CONCEPTS
from everask.sources.own_files import JOURNAL as JOURNAL
from everask.sources.own_files import JOURNAL_URL, LOCK, MANIFEST, SNAPSHOTS
from everask.sources.own_files import MAPPING as MAPPING
from everask.sources.own_files import PAGES as PAGES
from everask.sources.own_files import READING as READING
from everask.sources.permissions import Readers, restrict_like

FORMAT = 1
_STAMPS = "source-stamps.json"


@dataclass(frozen=True)
class Manifest:
    format: int
    sources: list[str]
    snapshot: str

    def folder(self, workspace: Path) -> Path:
        return workspace / SNAPSHOTS / self.snapshot


def has_workspace(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def read_manifest(workspace: Path) -> Manifest:
    path = workspace / MANIFEST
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
    link = workspace / JOURNAL_URL
    return link.read_text(encoding="utf-8").strip() if link.exists() else workspace / JOURNAL


def has_journal(workspace: Path) -> bool:
    return isinstance(place := journal_place(workspace), str) or place.exists()


def link_journal(workspace: Path, url: str) -> None:
    draft = workspace / f"{JOURNAL_URL}.draft"
    draft.write_text(url, encoding="utf-8")
    draft.replace(workspace / JOURNAL_URL)


def read_mapping(workspace: Path, given: Path | None) -> str | None:
    path = given or workspace / MAPPING
    try:
        return path.read_text(encoding="utf-8-sig") if given or path.is_file() else None
    except (OSError, UnicodeError) as error:
        raise EveraskError(
            f"Cannot read the mapping {path} ({error}). Check the path, and save it as UTF-8."
        ) from error


def loaded_at(workspace: Path) -> datetime:
    return datetime.fromtimestamp((workspace / MANIFEST).stat().st_mtime, UTC)


def _local(sources: list[str]) -> list[Path]:
    return [Path(source) for source in sources if "://" not in source]


def changed_source(workspace: Path) -> str | None:
    """A file that was saved after it was loaded, or a folder that has gained or lost one."""
    from everask.sources.changes import first_change

    mapping, manifest = workspace / MAPPING, read_manifest(workspace)
    if mapping.is_file() and mapping.stat().st_mtime_ns > (workspace / MANIFEST).stat().st_mtime_ns:
        return str(mapping)
    try:
        stamps = json.loads((manifest.folder(workspace) / _STAMPS).read_bytes())
    except (OSError, ValueError):  # an older everask loaded it, or another process has just replaced it
        return None
    changed = first_change(_local(manifest.sources), stamps)
    return str(changed) if changed else None


def is_loading(workspace: Path) -> bool:
    from filelock import FileLock, Timeout

    try:
        with FileLock(workspace / LOCK, timeout=0):
            return False
    except Timeout:
        return True


def _check_usable(workspace: Path, sources: list[Path]) -> None:
    if workspace.is_file():
        raise EveraskError(f"{workspace} is a file, and a workspace is a folder. Choose another name.")
    if has_workspace(workspace) and own_files.is_workspace(workspace):
        read_manifest(workspace)
        return
    holds_data = any(source.resolve().is_relative_to(workspace.resolve()) for source in sources)
    if holds_data or not all(own_files.is_own_name(entry.name) for entry in workspace.iterdir()):
        raise EveraskError(
            f"{workspace} holds other files and is no workspace. Choose a new or empty folder."
        )


def _prepare(workspace: Path, folder: Path, earlier: Path | None, sources: list[str] | None) -> Readers:
    """Before anything is read, close the new snapshot to strangers and note the state of its sources."""
    from everask.sources.changes import stamps_of
    from everask.sources.files import find_files

    files = find_files(paths) if (paths := _local(sources or [])) else []
    readers = Readers(files, workspace)
    readers.restrict(folder)
    if earlier:
        restrict_like(folder, earlier)
    if sources:
        (folder / _STAMPS).write_text(json.dumps(stamps_of(files)), encoding="utf-8")
    elif earlier and (earlier / _STAMPS).exists():
        shutil.copy(earlier / _STAMPS, folder)
    return readers


def _publish(workspace: Path, folder: Path, readers: Readers) -> None:
    """Each file is restricted as well as the folder, which may be someone else's."""
    if isinstance(journal := journal_place(workspace), Path) and not journal.exists():
        journal.touch(0o644)  # now, so that it is restricted too
    for path in (workspace, *workspace.rglob("*")):
        readers.restrict(path)
    for name in (MAPPING, MANIFEST):
        if (folder / name).exists():
            restrict_like(folder / name, workspace / name)
            (folder / name).replace(workspace / name)


@contextmanager
def next_snapshot(workspace: Path, sources: list[str] | None, patience: float = 0) -> Iterator[Path]:
    """An empty folder to build in. It becomes the current snapshot only if the block succeeds.

    Without `sources` it holds the same import, and keeps its time of loading.
    """
    from filelock import FileLock, Timeout

    is_new = not workspace.exists()
    try:
        if not is_new:
            _check_usable(workspace, _local(sources or []))
        workspace.mkdir(parents=True, exist_ok=True)
        with FileLock(workspace / LOCK, timeout=patience):
            earlier = read_manifest(workspace).folder(workspace) if has_workspace(workspace) else None
            manifest = Manifest(FORMAT, sources or read_manifest(workspace).sources, uuid4().hex)
            folder = manifest.folder(workspace)
            folder.mkdir(parents=True)
            try:
                readers = _prepare(workspace, folder, earlier, sources)
                yield folder
                (folder / MANIFEST).write_text(json.dumps(asdict(manifest), indent=2), encoding="utf-8")
                if not sources:
                    shutil.copystat(workspace / MANIFEST, folder / MANIFEST)
            except BaseException:
                shutil.rmtree(
                    workspace if is_new and not (workspace / PAGES).exists() else folder, ignore_errors=True
                )
                raise
            _publish(workspace, folder, readers)
            # Open workspaces have mapped their files, which outlive their names.
            for old in folder.parent.glob(own_files.SNAPSHOT_NAME):
                if old != folder:
                    shutil.rmtree(old, ignore_errors=True)
    except Timeout as error:
        raise Busy(f"Another everask is loading data into {workspace}. Wait for it to finish.") from error
    except OSError as error:
        raise Unavailable(
            f"Cannot write the workspace {workspace}: {error.strerror or error}. "
            "Choose another folder, or free some space."
        ) from error
