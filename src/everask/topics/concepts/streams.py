"""Reading a file that may be compressed, with progress and a limit on how far it swells."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from everask.errors import EveraskError
from everask.progress import Progress

OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {".bz2": bz2.open, ".gz": gzip.open, ".xz": lzma.open}
_MOST_SWELLING, _ALLOWANCE = 200, 8 * 2**20


class _Metered(io.RawIOBase):
    def __init__(self, path: Path, file: IO[bytes], progress: Progress) -> None:
        self._path, self._file, self._progress = path, file, progress
        opener = OPENERS.get(path.suffix.lower())
        self._content: Any = opener(file) if opener else file
        self._size, self._given = path.stat().st_size, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._content.readinto(buffer)
        self._given += count
        if self._given > _ALLOWANCE + _MOST_SWELLING * self._file.tell():
            raise EveraskError(
                f"{self._path} unpacks to over {_MOST_SWELLING} times its size, which real text does not. "
                "If you trust it, unpack it first."
            )
        self._progress(f"Reading {self._path.name}", self._file.tell() / max(self._size, 1))
        return count


@contextmanager
def unpacked(path: Path, progress: Progress) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield io.BufferedReader(_Metered(path, file, progress), 2**18)
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise EveraskError(
            f"Cannot read {path}: {cause}. Check the path, and that the file is whole."
        ) from error
