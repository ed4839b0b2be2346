"""The IRIs of tables, columns and rows. Lessons hold them, so they must not change."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from everask.query.data_model import Table
from everask.sources.tables.headers import split_words

BASE = "https://everask.invalid/table/"
_NAMING = re.compile(
    "(name|title|label|headline|alias|aka|nick|synonym|abbreviation|acronym|alternative|^(has)?fn)$"
)
_UNSAFE = re.compile(r"[^\w.-]|^\.+$")


def _segment(text: str) -> str:
    return _UNSAFE.sub(lambda found: quote(found[0], safe="").replace(".", "%2E"), text)


def class_iri(table: str) -> str:
    return BASE + _segment(table)


def join_iri(table: str, target: str) -> str:
    return f"{class_iri(table)}/join/{_segment(target)}."


def property_iri(table: str, header: str, headers: Sequence[str]) -> str:
    name = "_".join(split_words(header)) or header
    if sum(split_words(other) == split_words(header) for other in headers) > 1:
        name = header
    # labels.py takes an IRI that ends in "name" or "title" to name its subject, but reads only past the last dot.
    mark = "." if _NAMING.search(re.sub("[^a-z]", "", name.lower())) else ""
    return f"{class_iri(table)}/column/{_segment(name)}{mark}"


def row_iri(table: Table, row: int, key: Sequence[str]) -> str:
    """By its position, counted from 0, if it has no key of its own."""
    if not key:
        return f"{table.iri}/number/{_segment(table.noun.lower().replace(' ', '-'))}-{row + 1}"
    name = ",".join(map(_segment, key))
    if not table.names:
        # The engine knows an unnamed row by an IRI that has a digit and does not read like a name.
        text = ",".join(key)
        name = name.lower() if re.search(r"[A-Z][a-z]+[_ ]", text) else name
        name = name if re.search(r"\d", text) else f"{name}(1)"
    return f"{table.iri}/row/{name}"
