"""The IRIs of rows. Lessons hold them, so they must not change."""

import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

from everask.query.data_model import Table

_UNSAFE = re.compile(r"[^\w.-]|^\.+$")
_FOR_A_DIGIT = "(1)"


def segment(text: str) -> str:
    return _UNSAFE.sub(lambda found: quote(found[0], safe="").replace(".", "%2E"), text)


def row_iri(table: Table, row: int, key: Sequence[str]) -> str:
    """By its position, counted from 0, if it has no key of its own."""
    if not key:
        return f"{table.iri}/number/{segment(table.noun.lower().replace(' ', '-'))}-{row + 1}"
    name = ",".join(map(segment, key))
    if not table.names:
        # The engine knows an unnamed row by an IRI that has a digit and does not read like a name.
        text = ",".join(key)
        name = name.lower() if re.search(r"[A-Z][a-z]+[_ ]", text) else name
        name = name if re.search(r"\d", text) else name + _FOR_A_DIGIT
    return f"{table.iri}/row/{name}"


def position_or_key(table: Table, iri: str) -> int | list[str] | None:
    """What `row_iri` made this of, if it may be a row of the table. A key may have lost its capitals."""
    if not iri.startswith(table.iri):
        return None
    if numbered := re.fullmatch(r"/number/.*-([0-9]{1,10})", rest := iri.removeprefix(table.iri)):
        return int(numbered[1]) - 1
    key = list(map(unquote, rest.removeprefix("/row/").removesuffix(_FOR_A_DIGIT).split(",")))
    return key if rest.startswith("/row/") and len(key) == len(table.key) else None
