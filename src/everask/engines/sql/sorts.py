"""The sorts of node. An SQL column holds one sort, in its own type, so that nothing is compared as text."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from everask.engines.graph import rdf
from everask.query import terms
from everask.query.algebra import Value
from everask.query.data_model import Column, Table
from everask.query.sql_text import text, texts

_DAY, _CLOCK = "[0-9]{4}-[0-9]{2}-[0-9]{2}", "[0-9]{2}:[0-9]{2}:[0-9]{2}"
_CANONICAL = {
    "integer": "0|-?[1-9][0-9]{0,29}",
    "decimal": r"-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?",
    "double": r"-?[0-9](\.[0-9]+)?e[-+][0-9]+",
    "date": _DAY,
    "gYearMonth": "[0-9]{4}-[0-9]{2}",
    "dateTime": f"{_DAY}T{_CLOCK}",
    "time": _CLOCK + r"(\.[0-9]*[1-9])?",
    "boolean": "true|false",
}
"""By XSD datatype, how the tables spell their values."""
_DATE_FORMS = {"date": "%Y-%m-%d", "gYearMonth": "%Y-%m", "dateTime": "%Y-%m-%dT%H:%M:%S"}
_SQL_TYPES = {"gYearMonth": "DATE", "dateTime": "TIMESTAMP"}
_NEEDS_ESCAPES = re.compile(r'["\\\x00-\x1f\x7f\ufffe\uffff]')
_FEW_ROWS = 8
NO_FIGURE = "NULL::DOUBLE"


class Sort(NamedTuple):
    kind: str
    """An XSD datatype's local name, or that of one of the three sorts below, or "row"."""
    table: str = ""
    """The table, for rows. They are known by their `ROW`."""

    def lexical(self, cell: str) -> str:
        """SQL for a value's canonical text, so that 12.0 and 12 are one literal."""
        if self.kind == "decimal":
            return rf"regexp_replace({cell}::VARCHAR, '(\.\d*[1-9])0+$|\.0+$', '\1')"
        if self.kind in _DATE_FORMS:
            return f"strftime({cell}, '{_DATE_FORMS[self.kind]}')"
        return f"{cell}::VARCHAR"

    def term(self, lexical: str) -> str:
        """In the store's form. Rows have IRIs instead."""
        if self == TEXT:
            return rdf.encode(Value(lexical)) if _NEEDS_ESCAPES.search(lexical) else f'"{lexical}"'
        datatype = "double" if self.kind == "decimal" and "e" in lexical else self.kind
        return lexical if self == TERM else f'"{lexical}"^^<{rdf.XSD}{datatype}>'

    def constant(self, lexical: str) -> str:
        if self.table or self.kind in ("integer", "decimal", "boolean"):
            return lexical
        if self in (TEXT, TERM):
            return text(lexical)
        whole = lexical + "-01" * (self.kind == "gYearMonth")
        return f"TRY_CAST({text(whole)} AS {_SQL_TYPES.get(self.kind, self.kind)})"

    def constants(self, lexicals: Iterable[str]) -> str:
        """A list. One long text is parsed much faster than many numbers."""
        if self.table:
            return f"string_split('{','.join(lexicals)}', ',')::INTEGER[]"
        return texts(lexicals) if self in (TEXT, TERM) else f"[{', '.join(map(self.constant, lexicals))}]"

    def among(self, cell: str, lexicals: list[str]) -> str:
        if len(lexicals) > _FEW_ROWS:
            return f"{cell} IN (SELECT unnest({self.constants(lexicals)}))"
        return f"{cell} IN ({', '.join(map(self.constant, lexicals)) or 'NULL'})"

    def literal_text(self, cell: str) -> str:
        """NULL for things."""
        if self == TERM:
            inside = f"""regexp_extract({cell}, '^"(.*)"[^"]*$', 1)"""
            return rf"""CASE WHEN {cell}[1] = '"' THEN regexp_replace({inside}, '\\(["\\])', '\1', 'g') END"""
        return "NULL::VARCHAR" if self.table else self.lexical(cell)

    def number(self, cell: str) -> str:
        """Of its own type, so that money adds up to the cent. NULL for what is no number."""
        if self in (TEXT, TERM):
            said = self.literal_text(cell)
            is_number = f"regexp_full_match({said}, {text(terms.NUMBER.pattern)})"
            return f"CASE WHEN {is_number} THEN TRY_CAST({said} AS DOUBLE) END"
        return cell if self.kind in ("integer", "decimal") else NO_FIGURE

    def date(self, cell: str, in_any_year: bool = False) -> str:
        """As `terms.magnitude` gives it. NULL for what is no date."""
        if self in (TEXT, TERM):
            said, pattern = self.literal_text(cell), text(terms.DATE.pattern)
            form = (terms.DATE_IN_YEAR if in_any_year else terms.DATE_AS_NUMBER).replace("$", "\\")
            figure = f"TRY_CAST(regexp_replace({said}, {pattern}, '{form}') AS DOUBLE)"
            return f"CASE WHEN regexp_matches({said}, {pattern}) THEN {figure} END"
        if self.kind not in _DATE_FORMS:
            return NO_FIGURE
        parts = ("year", "month", "day", "hour", "minute")[: _DATE_FORMS[self.kind].count("%")]
        digits = [f"{part}({cell}) * {100 ** (4 - at)}" for at, part in enumerate(parts)]
        return f"(({' + '.join(digits[in_any_year:])})::DOUBLE / 1e8)"

    def magnitude(self, cell: str, dates: bool, in_any_year: bool = False) -> str:
        found = [self.number(cell), self.date(cell, in_any_year) if dates else NO_FIGURE]
        found = [figure for figure in found if figure != NO_FIGURE] or [NO_FIGURE]
        return found[0] if len(found) == 1 else f"coalesce({', '.join(found)})"


TEXT, DECIMAL = Sort("text"), Sort("decimal")
TERM = Sort("term")
"""Whatever no table can hold, such as a thing from an RDF file, in the store's form."""


def rows_of(table: Table) -> Sort:
    return Sort("row", table.name)


def sort_of(column: Column) -> Sort:
    kinds = {"datetime": "dateTime", "duration": "decimal"}
    return Sort("gYearMonth" if column.is_monthly else kinds.get(column.type, column.type))


def sorted_term(term: str) -> tuple[Sort, str]:
    """The reverse of `Sort.term`. Only text that has been checked becomes a bare number in SQL."""
    if term[0] != '"' or (literal := rdf.decode_literal(term)).language:
        return TERM, term
    if literal.datatype is None:
        return TEXT, literal.text
    kind = literal.datatype.removeprefix(rdf.XSD)
    if kind in _CANONICAL and re.fullmatch(_CANONICAL[kind], literal.text):
        return DECIMAL if kind == "double" else Sort(kind), literal.text
    return TERM, term
