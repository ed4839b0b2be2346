"""What the readers of the three workbook formats share."""

import io
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import defusedxml.ElementTree

from everask.sources.tables.sheets import too_large

MAX_UNPACKED_BYTES = 1000 * 2**20
MAX_SPAN = 60_000_000
"""Cells from A1 to the farthest value. calamine allocates them at once, and ends the process if it cannot."""


class Merge(NamedTuple):
    rows: range
    columns: range


class Grid(NamedTuple):
    rows: Iterable[list[str]]
    """From A1, each a new list of `width` cells."""
    width: int
    merges: list[Merge]
    hidden_columns: list[range]


class Tab(NamedTuple):
    name: str
    is_hidden: bool
    read: Callable[[], Grid]


def origin_of(path: Path, tab_name: str) -> str:
    return f'{path}, sheet "{tab_name}"'


def check_span(origin: object, height: int, width: int) -> None:
    if height * width > MAX_SPAN:
        letters = ""
        while width:
            width, letter = divmod(width - 1, 26)
            letters = chr(ord("A") + letter) + letters
        raise too_large(f"{origin}, which reaches cell {letters}{height},", f"{MAX_SPAN:,} cells")


def open_archive(path: Path, content: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise too_large(path, f"{MAX_UNPACKED_BYTES // 2**20} MB unpacked")
    return archive


def xml_elements(xml: bytes) -> Iterator[tuple[str, ElementTree.Element]]:
    """Each element as it closes, with its name less its namespace. XML that declares entities is refused."""
    # Entities can be declared only before the root, so the far slower defusedxml need read no further.
    next(defusedxml.ElementTree.iterparse(io.BytesIO(xml), events=("start",)))
    for _, element in ElementTree.iterparse(io.BytesIO(xml)):
        yield element.tag.rpartition("}")[2], element


def attributes(element: ElementTree.Element) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.items()}
