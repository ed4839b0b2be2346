"""Finds the data files among what the user named, and unpacks and streams the RDF ones."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO, Any

from everask.engines.graph.rdf_parsing import SUFFIXES, Document, Statement, may_be_rdf, parse
from everask.errors import EveraskError
from everask.progress import Progress, silent
from everask.sources.own_files import enclosing_workspace, is_journal, is_workspace
from everask.sources.tables import formats as tables

MAX_EXPANSION = 500
EXPANSION_ALLOWANCE = 128 * 2**20

_BLOCK = 2**20
_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_UNPACKING_ERRORS = (EOFError, OSError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)
_AMBIGUOUS_SUFFIXES = {".json", ".xml"}
_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_FORMATS = (
    f"{', '.join(sorted(tables.SUFFIXES))}; or {', '.join(SUFFIXES)}, plain or as .gz, .bz2, .xz or .zip"
)


def find_files(sources: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """List the RDF files and tables that these files and folders hold, each once, in a repeatable order."""
    found: dict[Path, Path] = {}
    for source in sources:
        try:
            for path in _files_of(os.fspath(source)):
                found.setdefault(path.resolve(), path)
        except OSError as error:
            raise _unreadable(error.filename or source, error) from error
    if not found:
        raise EveraskError(f"No data was given. Name a file or a folder ({_FORMATS}).")
    return list(found.values())


def read_triples(files: Sequence[Path], progress: Progress = silent) -> Iterator[Statement]:
    """Stream every statement as three terms in N-Triples form; graph names are dropped, repeats are not."""
    sizes = [_size(path) for path in files]
    total, finished, documents = sum(sizes) or 1, 0, 0

    def report(position: int) -> None:
        progress(f"Reading {path.name}", min(1.0, (finished + position) / total))

    for path, size in zip(files, sizes, strict=True):
        report(0)
        with _documents_in(path, report) as contents:
            for document in contents:
                yield from parse(document, blank_prefix=f"f{documents}b")
                documents += 1
        report(size)
        finished += size


def _files_of(source: str) -> list[Path]:
    if _URL.match(source):
        raise EveraskError(
            f"{source} is a URL. Give one SPARQL endpoint alone, by http or https, or download the file and "
            "give its path."
        )
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises on a name like ~draft.ttl)
    if not source or not path.exists():
        raise EveraskError(
            f"{source or 'An empty path'} does not exist. Check the path; a URL begins with http:// or https://."
        )
    if workspace := enclosing_workspace(path):
        raise EveraskError(
            f"{path} belongs to the workspace {workspace}, which is never loaded as data. "
            "Keep your data outside that folder and name it, or name nothing to reload."
        )
    if path.is_dir():
        return _data_in_folder(path)
    if is_journal(path):
        raise EveraskError(
            f"{path} is a workspace's journal, which is never loaded as data. "
            "For its lessons, run: everask export"
        )
    suffix = _format_suffix(path)
    if is_table(path):
        return [path]
    if suffix in tables.SUFFIXES:
        raise EveraskError(f"{path} is a packed table. Unpack it and give the result.")
    if suffix in {".tar", ".tgz", ".7z", ".rar", ".zst"}:
        raise EveraskError(f"{path} is packed in a way that is not supported. Unpack it and give the result.")
    if path.suffix.lower() == ".zip":
        if not _holds_rdf(path):
            raise EveraskError(f"{path} holds no RDF files. Give an archive of these: {', '.join(SUFFIXES)}.")
    elif suffix not in SUFFIXES:
        raise EveraskError(
            f"{path} has an unknown format. End its name with the format's suffix ({_FORMATS})."
        )
    return [path]


def is_table(path: Path) -> bool:
    return path.suffix.lower() in tables.SUFFIXES


def _data_in_folder(folder: Path) -> list[Path]:
    if files := [path for path in _walk(folder, visited=set()) if _holds_rdf(path) or _holds_table(path)]:
        return files
    raise EveraskError(f"{folder} holds no RDF files or tables. Give a folder that has some ({_FORMATS}).")


def _holds_table(path: Path) -> bool:
    """Excel's lock files and other programs' .db files only look like tables."""
    if path.suffix.lower() == ".db":
        return tables.database_kind(path) is not None
    return is_table(path) and not path.name.startswith("~$")


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    visited.add(folder.resolve())  # links can form a loop
    for path in sorted(folder.iterdir()):
        if _is_hidden(path.name) or (path.is_symlink() and path.exists() and enclosing_workspace(path)):
            continue
        if path.is_dir():
            if path.resolve() not in visited and not is_workspace(path):
                yield from _walk(path, visited)
        # A dead link to data is reported, not passed over.
        elif not path.exists() or (path.is_file() and not is_journal(path)):
            yield path


def _is_hidden(name: str) -> bool:
    return (name.startswith(".") and name not in {".", ".."}) or name == "__MACOSX"


def _format_suffix(name: PurePath) -> str:
    return (PurePath(name.stem) if name.suffix.lower() in _DECOMPRESSORS else name).suffix.lower()


def _holds_rdf(path: Path) -> bool:
    is_archive = path.suffix.lower() == ".zip"
    if not is_archive and _format_suffix(path) not in _AMBIGUOUS_SUFFIXES:
        return _format_suffix(path) in SUFFIXES
    with _documents_in(path, lambda position: None) as documents:
        return bool(documents) and (is_archive or may_be_rdf(documents[0]))


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError as error:
        raise _unreadable(path, error) from error


def _unreadable(path: object, error: OSError) -> EveraskError:
    return EveraskError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.")


@dataclass
class _Meter:
    """Compares the bytes that a file has given with the bytes read from disk."""

    path: Path
    file: IO[bytes]
    report: Callable[[int], None]
    unpacked: int = 0
    next_report: int = _BLOCK

    def count(self, size: int) -> None:
        self.unpacked += size
        if self.unpacked < self.next_report:
            return
        self.next_report = self.unpacked + _BLOCK
        position = self.file.tell()
        if self.unpacked > max(EXPANSION_ALLOWANCE, MAX_EXPANSION * position):
            raise EveraskError(
                f"{self.path} unpacks to more than {MAX_EXPANSION} times its size, which real data does not. "
                "If you trust it, unpack it and give the result."
            )
        self.report(position)


class _MeteredStream(io.RawIOBase):
    """Unpacked bytes, counted, with a failure to unpack placed at its line."""

    def __init__(self, name: str, stream: io.BufferedIOBase, meter: _Meter) -> None:
        self._name, self._stream, self._meter = name, stream, meter
        self._line = 1

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            block = self._stream.read1(len(buffer))
        except _UNPACKING_ERRORS as error:
            raise _damaged(f"{self._name}, line {self._line}", error) from error
        self._line += block.count(b"\n")
        self._meter.count(len(block))
        buffer[: len(block)] = block
        return len(block)


def _damaged(place: str, error: Exception) -> EveraskError:
    return EveraskError(
        f"{place}: the file is cut short, damaged or not packed as its name says ({error}). "
        "Get a fresh copy, or correct its suffix."
    )


@contextmanager
def _documents_in(path: Path, report: Callable[[int], None]) -> Iterator[list[Document]]:
    """Give the file itself, or the RDF members of an archive."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise _unreadable(path, error) from error
    with file:
        meter = _Meter(path, file, report)
        if path.suffix.lower() == ".zip":
            yield _archive_members(path, file, meter)
        else:
            yield [_document(str(path), path, partial(_rewound, file), meter)]


def _rewound(file: IO[bytes]) -> IO[bytes]:
    file.seek(0)
    return file


def _archive_members(path: Path, file: IO[bytes], meter: _Meter) -> list[Document]:
    try:
        archive = zipfile.ZipFile(file)
    except (*_UNPACKING_ERRORS, NotImplementedError, UnicodeDecodeError) as error:
        raise _damaged(str(path), error) from error
    documents = []
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        name = PurePath(member.filename)
        if member.is_dir() or _format_suffix(name) not in SUFFIXES or any(map(_is_hidden, name.parts)):
            continue
        label = f"{member.filename} in {path}"
        document = _document(label, name, partial(_open_member, archive, member, label), meter)
        if document.suffix not in _AMBIGUOUS_SUFFIXES or may_be_rdf(document):
            documents.append(document)
    return documents


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, label: str) -> IO[bytes]:
    try:
        return archive.open(member)
    except RuntimeError as error:
        raise EveraskError(
            f"{label} needs a password, or is packed in a way that is not supported. "
            "Unpack the archive and give the result."
        ) from error
    except _UNPACKING_ERRORS as error:
        raise _damaged(label, error) from error


def _document(label: str, name: PurePath, open_packed: Callable[[], IO[bytes]], meter: _Meter) -> Document:
    def open_unpacked() -> io.BufferedReader:
        stream: Any = open_packed()
        if decompress := _DECOMPRESSORS.get(name.suffix.lower()):
            stream = decompress(stream)
        return io.BufferedReader(_MeteredStream(label, stream, meter), _BLOCK)

    return Document(label, _format_suffix(name), open_unpacked)
