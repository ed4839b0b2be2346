"""Reading the mapping back: what the user changed in it, checked."""

import codecs
import json
import re
import tomllib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, get_args

from everask.errors import EveraskError
from everask.query.data_model import Aggregation, Role, Type
from everask.sources.tables.dates import ORDERS
from everask.sources.tables.headers import noun_of, squeezed

READING = ("encoding", "header_row", "header_rows", "split", "combine")
"""The settings that concern one file or sheet, even where it is part of a greater table."""
_COPY = re.compile(r"(?i)^copy of |[ _-]*(\(\d+\)|(?<![a-z])(copy|backup|bak|old)( ?\d+)?|副本)(?=$|\.| \()")


@dataclass
class Entry:
    """One section of the mapping."""

    heading: str
    chosen: dict[str, Any] = field(default_factory=dict)
    """What the user set, which overrides inference."""
    remembered: dict[str, Any] = field(default_factory=dict)
    """What the last load inferred."""
    unsettled: dict[str, str] = field(default_factory=dict)
    """The settings that are in doubt, each with its options."""


def original_name(name: str) -> str:
    """Without the marks of a copy."""
    return _COPY.sub("", name)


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
_TABLE_RULES = {
    "class": _WORDS,
    **dict.fromkeys(("aliases", "name", "other_names", "key"), _LIST),
    "date": _TEXT,
    "joins": _Rule(
        lambda value: isinstance(value, dict) and all(map(_LIST.allows, value.values())),
        'the columns that refer to each table\'s key, as { stock = ["Site", "Part"] }',
    ),
    "encoding": _Rule(lambda value: _is_encoding(value), 'the name of one, such as "Windows-1250"'),
    "header_row": _ROW,
    "header_rows": _Rule(lambda value: type(value) is int and 0 < value < 4, "1, 2 or 3"),
    **dict.fromkeys(("split", "combine", "totals", "sections", "unpivot"), _FLAG),
    "repeats": _one_of("keep", "drop"),
    "leave_out": _FLAG,
}
_COLUMN_RULES = {
    "label": _WORDS,
    "aliases": _LIST,
    "type": _one_of(*get_args(Type)),
    "role": _one_of(*get_args(Role)),
    "adds_up": _one_of(*get_args(Aggregation)),
    "ratio_of": _Rule(
        lambda value: _LIST.allows(value) and len(value) == 2, 'two columns, as ["Profit", "Sales"]'
    ),
    **dict.fromkeys(("unit", "unit_column", "once_per"), _TEXT),
    "scale": _Rule(lambda value: type(value) in (int, float) and 0 < value < 1e18, "a number, such as 1000"),
    "date_order": _one_of(*ORDERS),
    "last_year": _Rule(lambda value: type(value) is int and 1900 < value < 2200, "a year, such as 2030"),
    "time_zone": _Rule(
        lambda value: isinstance(value, str) and bool(re.fullmatch(r"[-+][01]\d:[0-5]\d|local", value)),
        'an offset such as "+01:00", or "local" for times as they are written',
    ),
    "clock": _one_of("h:mm", "m:ss"),
    "decimal_mark": _one_of(".", ","),
    "list_separator": _TEXT,
    "missing": _LIST,
    "fill_down": _FLAG,
    "join": _TEXT,
    "leave_out": _FLAG,
}


def _is_encoding(value: object) -> bool:
    try:
        return isinstance(value, str) and isinstance(b"a".decode(codecs.lookup(value).name, "ignore"), str)
    except (LookupError, ValueError):
        return False


def toml(value: object) -> str:
    """JSON's strings, lists, numbers and booleans are TOML's too."""
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{toml_key(name)} = {toml(item)}' for name, item in value.items())} }}"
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

    def __init__(self, text: str | None, earlier: str | None = None) -> None:
        """Where `text` replaces an `earlier` mapping, what that left out stays out unless `text` brings it back."""
        try:
            document = tomllib.loads((text or "").lstrip("\ufeff"))
        except tomllib.TOMLDecodeError as error:
            raise EveraskError(f"The mapping is not valid TOML: {error}. Correct that line.") from error
        if unknown := sorted(set(document) - {"tables", "inferred"}):
            raise EveraskError(
                f'The mapping has the unknown entry "{unknown[0]}". Put it under [tables.NAME].'
            )
        self._names: dict[str, str] = {}
        self._tables: dict[str, Entry] = {}
        self._columns: dict[str, dict[str, Entry]] = {}
        inferred = _section(document.get("inferred", {}), "inferred")
        for name, section in _section(document.get("tables", {}), "tables").items():
            self._names[squeezed(name)] = name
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

        if earlier:
            self._carry_over(Corrections(earlier))

    def _carry_over(self, earlier: "Corrections") -> None:
        def carry(entries: dict[str, Entry], name: str, old: Entry) -> None:
            entry = entries.setdefault(name, Entry(old.heading))
            entry.remembered = old.remembered or entry.remembered
            if old.chosen.get("leave_out"):
                entry.chosen.setdefault("leave_out", True)

        self._names = earlier._names | self._names
        for table, old in earlier._tables.items():
            carry(self._tables, table, old)
            for header, column in earlier._columns[table].items():
                carry(self._columns.setdefault(table, {}), header, column)

    def check_tables(self, names: Collection[str], shown: Collection[str]) -> None:
        present = set(map(squeezed, names))
        for name, entry in self._tables.items():
            if name not in present:
                _refuse_lost([*self._columns[name].values(), entry], "table", shown)

    def parts_of(self, name: str) -> set[str]:
        """The files and sheets that a table was combined from at the last load."""
        parts = self.table(name).remembered.get("parts", [])
        return {squeezed(str(part)) for part in parts} if isinstance(parts, list) else set()

    def known_names(self, parts: Collection[str]) -> list[str]:
        """The tables in the mapping that are one of these files or sheets, or were combined from one."""
        wanted = set(map(squeezed, parts))
        return [name for key, name in self._names.items() if wanted & {key, *self.parts_of(name)}]

    def table(self, name: str) -> Entry:
        return self._tables.get(squeezed(name)) or Entry(_heading(name))

    def part(self, name: str) -> Entry:
        """For one file or sheet. A new one is read like its kin, and a copy of one that is left out stays out."""
        if squeezed(name) in self._tables:
            return self.table(name)
        entry = Entry(_heading(name))
        for key, other in self._names.items():
            parts, chosen = self.parts_of(other), self._tables[key].chosen
            if parts and key not in parts and (squeezed(name) in parts or noun_of(name) == noun_of(other)):
                entry.remembered |= {setting: chosen[setting] for setting in READING if setting in chosen}
            elif chosen.get("leave_out") and key == squeezed(original_name(name.rsplit("/", 1)[-1])):
                entry.chosen["leave_out"] = True
        return entry

    def combined(self, name: str, others: Sequence[str]) -> Entry:
        """For a table, with what was set for its parts under these other names."""
        entry = self._tables.get(squeezed(name)) or Entry(_heading(name))
        for other in map(self.table, others):
            shared = {s: value for s, value in other.chosen.items() if s not in (*READING, "leave_out")}
            shared |= {"combine": False} if other.chosen.get("combine") is False else {}
            entry.chosen, entry.remembered = shared | entry.chosen, other.remembered | entry.remembered
        return Entry(_heading(name), entry.chosen, entry.remembered)

    def unread_columns(self, name: str) -> list[Entry]:
        """The corrections to a table that is left out, which must outlast that."""
        return [entry for entry in self._columns.get(squeezed(name), {}).values() if entry.chosen]

    def column(self, names: Sequence[str], header: str) -> Entry:
        """`names` are the table's own, then any that its parts had."""
        found = Entry(_heading(names[0], header))
        entries = [self._columns.get(squeezed(name), {}) for name in reversed(names)]
        own = [some[squeezed(header)] for some in entries if squeezed(header) in some]
        for entry in own:
            is_out = found.chosen.get("leave_out")
            found.chosen |= entry.chosen | ({"leave_out": True} if is_out else {})
            found.remembered |= entry.remembered
        # A new second "Salary" is numbered, and may be the one that was left out.
        twins = (some.get(squeezed(re.sub(r" \d+$", "", header))) for some in entries if not own)
        if any(twin and twin.chosen.get("leave_out") for twin in twins):
            found.chosen["leave_out"] = True
        return found

    def check_columns(self, names: Sequence[str], headers: Collection[str]) -> None:
        present = set(map(squeezed, headers))
        for name in names:
            entries = self._columns.get(squeezed(name), {})
            _refuse_lost(
                [entry for header, entry in entries.items() if header not in present], "column", headers
            )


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
