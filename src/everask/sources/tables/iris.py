"""The IRIs of tables and columns. Lessons hold them, so they must not change."""

import re
from collections.abc import Sequence

from everask.query.row_iris import segment
from everask.sources.tables.headers import split_words

BASE = "https://everask.invalid/table/"
_NAMING = re.compile(
    "(name|title|label|headline|alias|aka|nick|synonym|abbreviation|acronym|alternative|^(has)?fn)$"
)


def class_iri(table: str) -> str:
    return BASE + segment(table)


def join_iri(table: str, target: str) -> str:
    return f"{class_iri(table)}/join/{segment(target)}."


def property_iri(table: str, header: str, headers: Sequence[str]) -> str:
    name = "_".join(split_words(header)) or header
    if sum(split_words(other) == split_words(header) for other in headers) > 1:
        name = header
    # labels.py takes an IRI that ends in "name" or "title" to name its subject, but reads only past the last dot.
    mark = "." if _NAMING.search(re.sub("[^a-z]", "", name.lower())) else ""
    return f"{class_iri(table)}/column/{segment(name)}{mark}"
