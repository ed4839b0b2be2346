"""The RDF of a table."""

import re
from collections.abc import Iterator, Sequence
from itertools import repeat
from urllib.parse import quote

from everask.graph import rdf
from everask.query.algebra import Value
from everask.sources.tables import words
from everask.sources.tables.headers import split_words
from everask.sources.tables.model import Column, Table

BASE = "https://everask.invalid/table/"

Triple = tuple[str, str, str]
_TYPE, _LABEL, _ALIAS = f"<{rdf.TYPE}>", f"<{rdf.LABEL}>", f"<{rdf.SKOS}altLabel>"
_NAMING = re.compile(
    "(name|title|label|headline|alias|aka|nick|synonym|abbreviation|acronym|alternative|^(has)?fn)$"
)
_UNSAFE = re.compile(r"[^\w.-]|^\.+$")
_NEEDS_ESCAPES = re.compile(r'["\\\x00-\x1f\x7f\ufffe\uffff]')
_DATATYPES_BY_LENGTH = {7: "gYearMonth", 10: "date"}
_BATCH = 50_000


def table_triples(tables: Sequence[Table]) -> Iterator[Triple]:
    rows = {table: _row_iris(table) for table in tables}
    for table in (table for table in tables if table.size):
        subjects, kind = rows[table], f"<{BASE}{_segment(table.name)}>"
        yield from _declaration(kind, rdf.RDFS + "Class", table.noun, table.entry.chosen.get("aliases", []))
        yield from zip(subjects, repeat(_TYPE), repeat(kind))
        name = table.full_name()
        for predicate, columns in ((_LABEL, [name] if name else []), (_ALIAS, table.other_names)):
            for column in columns:
                yield from _facts(subjects, predicate, column, [_literal(value) for value in column.values])
        for column in table.kept:
            if column.values and not _is_only_name(table, column):
                iri, aliases = _property(table, column), column.entry.chosen.get("aliases", [])
                yield from _declaration(iri, rdf.RDF + "Property", column.label, aliases)
                yield from _facts(subjects, iri, column, _objects(column, rows))


def _is_only_name(table: Table, column: Column) -> bool:
    """A column called "name" says no more than the label does. One called "callsign" may be asked for."""
    if table.names != [column] or column.join or {"label", "aliases"} & set(column.entry.chosen):
        return False
    header = column.header
    is_the_noun = "".join(header.stem) == table.noun.replace(" ", "") and not header.is_id
    return header.joined in words.FULL_NAME or is_the_noun


def _declaration(iri: str, kind: str, label: str, aliases: list[str]) -> Iterator[Triple]:
    yield iri, _TYPE, f"<{kind}>"
    yield iri, _LABEL, _literal(label)
    yield from ((iri, _ALIAS, _literal(alias)) for alias in aliases)


def _facts(subjects: list[str], predicate: str, column: Column, objects: list[str]) -> Iterator[Triple]:
    for start in range(0, len(column.rows), _BATCH):
        rows, codes = (side[start : start + _BATCH].tolist() for side in (column.rows, column.codes))
        yield from (
            (subjects[r], predicate, objects[c]) for r, c in zip(rows, codes, strict=True) if objects[c]
        )


def _literal(text: str) -> str:
    return rdf.encode(Value(text)) if _NEEDS_ESCAPES.search(text) else f'"{text}"'


def _objects(column: Column, rows: dict[Table, list[str]]) -> list[str]:
    def typed(value: str) -> str:
        if column.type == "text" or value in column.strays:
            return _literal(value)
        is_date = column.type in ("date", "datetime")
        datatype = _DATATYPES_BY_LENGTH.get(len(value), "dateTime") if is_date else column.type
        return f'"{value}"^^<{rdf.XSD}{datatype}>'

    if column.join is None:
        return [typed(value) for value in column.values]
    # A reference that finds no row keeps its text, unless that is of a kind that was left out.
    targets, hidden = rows[column.join.table], column.join.column.left_out
    return [
        targets[row] if row >= 0 else "" if hidden else _literal(value)
        for value, row in zip(column.values, column.join.rows.tolist(), strict=True)
    ]


def _segment(text: str) -> str:
    return _UNSAFE.sub(lambda found: quote(found[0], safe="").replace(".", "%2E"), text)


def _property(table: Table, column: Column) -> str:
    name = "_".join(split_words(column.header.text)) or column.header.text
    if sum(split_words(other.header.text) == split_words(column.header.text) for other in table.columns) > 1:
        name = column.header.text
    # labels.py takes an IRI that ends in "name" or "title" to name its subject, but reads only past the last dot.
    mark = "." if _NAMING.search(re.sub("[^a-z]", "", name.lower())) else ""
    return f"<{BASE}{_segment(table.name)}/column/{_segment(name)}{mark}>"


def _row_iris(table: Table) -> list[str]:
    base = f"<{BASE}{_segment(table.name)}"
    prefix = _segment(table.noun.lower().replace(" ", "-"))
    if not table.key or any(column.left_out for column in table.key):
        return [f"{base}/number/{prefix}-{row}>" for row in range(1, table.size + 1)]
    iris, seen = [], set()
    for row, parts in enumerate(zip(*(_key_part(table, column) for column in table.key), strict=True), 1):
        key = _segment(parts[0]) if len(parts) == 1 else ",".join(map(_segment, parts))
        if not table.names:
            # The engine knows an unnamed row by an IRI that has a digit and does not read like a name.
            text = ",".join(parts)
            key = key.lower() if re.search(r"[A-Z][a-z]+[_ ]", text) else key
            key = key if re.search(r"\d", text) else f"{key}(1)"
        iri = f"{base}/row/{key}>"
        iris.append(iri if all(parts) and iri not in seen else f"{base}/number/{prefix}-{row}>")
        seen.add(iri)
    return iris


def _key_part(table: Table, column: Column) -> list[str]:
    hidden = column.join and column.join.column.left_out
    return [""] * table.size if hidden else column.by_row(table.size)
