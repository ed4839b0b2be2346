"""Noticing that the sources are no longer what was loaded."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from everask.errors import EveraskError
from everask.sources.files import find_files

Stamps = dict[str, list[int]]
"""For each file, its size and time of saving, then those of its write-ahead log."""


def stamps_of(files: Iterable[Path]) -> Stamps:
    return {str(file): _stamp(file) for file in files}


def _stamp(file: Path) -> list[int]:
    real, stamp = file.resolve(), list[int]()
    for ending in ("", "-wal", ".wal"):
        with suppress(OSError):
            status = Path(f"{real}{ending}").stat()
            if status.st_size:  # merely reading a SQLite database leaves an empty log
                stamp += status.st_size, status.st_mtime_ns
    return stamp


def first_change(sources: Sequence[Path], loaded: Stamps) -> Path | None:
    """A file that was saved, or a folder that gained or lost one. A workspace may outlive a whole source."""
    known = {Path(file).resolve() for file in loaded}
    present = [source for source in sources if os.path.exists(source)]  # noqa: PTH110 (never raises)
    for name, stamp in loaded.items():
        file = Path(name)
        if any(map(file.is_relative_to, present)) and (now := _stamp(file)) != stamp:
            return file if now or file in present else file.parent
    for folder in filter(Path.is_dir, present):
        with suppress(EveraskError):  # the reload will say what is wrong
            if added := [file for file in find_files([folder]) if file.resolve() not in known]:
                return added[0].parent
    return None
