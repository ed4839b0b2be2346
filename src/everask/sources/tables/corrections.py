"""Reading the mapping back: what the user changed in it, checked."""

import json
import re
import tomllib
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from everask.errors import EveraskError
from everask.sources.tables.dates import ORDERS
from everask.sources.tables.headers import squeezed
from everask.sources.tables.model import Column, Entry, Table

TYPES = ("text", "integer", "decimal", "date", "datetime", "boolean")


class _Rule(NamedTuple):
    allows: Callable[[Any], bool]
    expected: str


def _one_of(*options: str) -> _Rule:
    return _Rule(lambda value: value in options, " or ".join(f'"{option}"' for option in options))


_TEXT = _Rule(lambda value: isinstance(value, str), "text in quotes")
_WORDS = _Rule(lambda value: isinstance(value, str) and bool(value.strip()), "some words in quotes")
_LIST = _Rule(
    lambda value: isinstance(value, list) and all(map(_WORDS.allows, value)), 'a list, as ["a", "b"]'
)
_FLAG = _Rule(lambda value: isinstance(value, bool), "true or false")
_ROW = _Rule(lambda value: type(value) is int and 0 <= value <= 10_000, "a row's number, or 0 for none")
_TABLE_RULES = {"class": _WORDS, "header_row": _ROW, "leave_out": _FLAG}
_TABLE_RULES |= dict.fromkeys(("aliases", "name", "other_names", "key"), _LIST)
_COLUMN_RULES = {
    "label": _WORDS,
    "aliases": _LIST,
    "type": _one_of(*TYPES),
    "date_order": _one_of(*ORDERS),
    "decimal_mark": _one_of(".", ","),
    "list_separator": _TEXT,
    "join": _TEXT,
    "leave_out": _FLAG,
}


def toml(value: object) -> str:
    """JSON's strings, lists, numbers and booleans are TOML's too."""
    return json.dumps(value, ensure_ascii=False)


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else toml(name)


def _heading(table: str, column: str | None = None) -> str:
    return f"[tables.{toml_key(table)}{'' if column is None else f'.columns.{toml_key(column)}'}]"


def _section(value: Any, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise EveraskError(
            f"In the mapping, {place} must be a section, not {value!r}. Put settings under it."
        )
    return value


def _entry(heading: str, settings: dict[str, Any], inferred: Any, rules: dict[str, _Rule]) -> Entry:
    entry = Entry(heading, remembered=_section(inferred, "each line of [inferred]"))
    for setting, value in settings.items():
        if setting not in rules:
            raise EveraskError(
                f'In the mapping, {heading} has the unknown setting "{setting}". Use one of: {", ".join(rules)}.'
            )
        if rules[setting] is _LIST and isinstance(value, str):
            value = [value] if value else []
        if not rules[setting].allows(value):
            raise EveraskError(
                f"In the mapping, {heading} {setting} cannot be {value!r}. Write {rules[setting].expected}."
            )
        if value != entry.remembered.get(setting) or (setting == "leave_out" and value):
            entry.chosen[setting] = value
    return entry


class Corrections:
    """Entries are matched to tables and columns whatever the case and spacing of their names."""

    def __init__(self, text: str | None) -> None:
        try:
            document = tomllib.loads((text or "").lstrip("\ufeff"))
        except tomllib.TOMLDecodeError as error:
            raise EveraskError(f"The mapping is not valid TOML: {error}. Correct that line.") from error
        if unknown := sorted(set(document) - {"tables", "inferred"}):
            raise EveraskError(
                f'The mapping has the unknown entry "{unknown[0]}". Put it under [tables.NAME].'
            )
        self._tables: dict[str, Entry] = {}
        self._columns: dict[str, dict[str, Entry]] = {}
        inferred = _section(document.get("inferred", {}), "inferred")
        for name, section in _section(document.get("tables", {}), "tables").items():
            settings = dict(_section(section, _heading(name)))
            columns = _section(settings.pop("columns", {}), f"{_heading(name)} columns")
            before = _section(inferred.get(name, {}), "each line of [inferred]")
            _add(self._tables, name, _entry(_heading(name), settings, before.get("table", {}), _TABLE_RULES))
            entries = self._columns.setdefault(squeezed(name), {})
            remembered = _section(before.get("columns", {}), "each line of [inferred]")
            for header, section in columns.items():
                heading = _heading(name, header)
                entry = _entry(heading, _section(section, heading), remembered.get(header, {}), _COLUMN_RULES)
                _add(entries, header, entry)

    def check_tables(self, names: Collection[str]) -> None:
        present = set(map(squeezed, names))
        for name, entry in self._tables.items():
            if name not in present:
                _refuse_lost([*self._columns[name].values(), entry], "table", names)

    def table(self, name: str) -> Entry:
        return self._tables.get(squeezed(name)) or Entry(_heading(name))

    def unread_columns(self, table: Table) -> list[Entry]:
        """The corrections to a table that is left out, which must outlast that."""
        return [entry for entry in self._columns.get(squeezed(table.name), {}).values() if entry.chosen]

    def attach(self, table: Table) -> None:
        entries = self._columns.get(squeezed(table.name), {})
        headers = [column.header.text for column in table.columns]
        present = set(map(squeezed, headers))
        _refuse_lost([entry for name, entry in entries.items() if name not in present], "column", headers)
        for column, header in zip(table.columns, headers, strict=True):
            entry = entries.get(squeezed(header))
            if entry is None:
                # A new second "Salary" is numbered, and may be the one that was left out.
                twin = entries.get(squeezed(re.sub(r" \d+$", "", header)))
                entry = Entry("", {"leave_out": True} if twin and twin.chosen.get("leave_out") else {})
            column.entry = Entry(_heading(table.name, header), entry.chosen, entry.remembered)
        table.entry.heading = _heading(table.name)


def _add(entries: dict[str, Entry], name: str, entry: Entry) -> None:
    if (first := entries.setdefault(squeezed(name), entry)) is not entry:
        raise EveraskError(f"In the mapping, {first.heading} and {entry.heading} are the same. Keep one.")


def _refuse_lost(entries: Sequence[Entry], kind: str, present: Collection[str]) -> None:
    """Passing over a correction whose column was renamed would bring a left-out column back."""
    for entry in entries:
        if entry.chosen not in ({}, {"leave_out": False}):
            raise EveraskError(
                f"In the mapping, {entry.heading} sets {', '.join(entry.chosen)}, but the data has no such {kind}. "
                f"Rename the entry, or delete it if the {kind} is gone. There are: {', '.join(present)}."
            )


def chosen_columns(table: Table, setting: str) -> list[Column] | None:
    """The columns that the user listed under the setting, if they set it."""
    if setting not in table.entry.chosen:
        return None
    known = {squeezed(column.header.text): column for column in table.kept}
    for header in table.entry.chosen[setting]:
        if squeezed(header) not in known:
            raise EveraskError(
                f'In the mapping, {table.entry.heading} {setting} lists "{header}", which is left out or no column. '
                f"Choose among: {', '.join(column.header.text for column in table.kept)}."
            )
    return [known[squeezed(header)] for header in table.entry.chosen[setting]]
