"""Telling the user what was inferred: as a mapping to correct, and in a few lines."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from everask.sources.tables.corrections import Corrections, toml, toml_key
from everask.sources.tables.model import Column, Entry, Table

_INTRODUCTION = """\
# How everask reads your tables. Change a value and load the data again.
# What you change is kept, and marked "yours"; delete such a line to have it inferred again.
# The rest is inferred afresh on every load.
#
# A table:   class           what one row is called; aliases are other words for it
#            name            the columns that name a row, joined in this order; [] for none
#            other_names     columns that a row is also known by
#            key             the columns that identify a row; [] numbers the rows
#            header_row      the row with the column names; 0 for none
# A column:  label           what it is called; aliases are other words for it
#            type            "text", "integer", "decimal", "date", "datetime" or "boolean"
#            date_order      "day-first", "month-first" or "year-first"
#            decimal_mark    "." or ","
#            list_separator  such as ";", or "" if a cell is one value
#            join            "table" or "table.column" that its values refer to, or "" for none
# Either:    leave_out       true keeps it out of the workspace altogether
"""
_RECORD = "# The values as they were inferred, by which your changes are recognised. Leave these as they are."


def _headers(columns: Sequence[Column]) -> list[str]:
    return [column.header.text for column in columns]


def _target(column: Column) -> str:
    return f"{column.join.table.name}.{column.join.column.header.text}" if column.join else ""


def _table_settings(table: Table) -> dict[str, Any]:
    if table.left_out:
        return {}
    settings: dict[str, Any] = {"class": table.noun, "aliases": [], "name": _headers(table.names)}
    settings |= {"other_names": _headers(table.other_names), "key": _headers(table.key)}
    if table.header_row is not None:
        settings["header_row"] = table.header_row
    return settings | {"leave_out": False}


def _column_settings(column: Column) -> dict[str, Any]:
    if column.left_out:
        return {}
    written = {"date_order": column.date_order, "decimal_mark": column.decimal_mark}
    return {
        "label": column.label,
        "aliases": [],
        "type": column.type,
        **{setting: value for setting, value in written.items() if value},
        "list_separator": column.separator,
        "join": _target(column),
        "leave_out": False,
    }


def mapping_text(tables: Sequence[Table], corrections: Corrections) -> str:
    lines, record = [_INTRODUCTION], [_RECORD, "[inferred]"]

    def add(entry: Entry, settings: dict[str, Any], path: str) -> None:
        lines.append(entry.heading)
        for setting, value in (settings | entry.chosen).items():
            lines.append(f"{setting} = {toml(value)}{'  # yours' if setting in entry.chosen else ''}")
        lines.append("")
        if inferred := [f"{s} = {toml(value)}" for s, value in settings.items() if s not in entry.chosen]:
            record.append(f"{path} = {{ {', '.join(inferred)} }}")

    for table in tables:
        lines.append(f"# {' '.join(table.origin.encode(errors='replace').decode().split())}")
        add(table.entry, _table_settings(table), f"{toml_key(table.name)}.table")
        for column in table.columns:
            path = f"{toml_key(table.name)}.columns.{toml_key(column.header.text)}"
            add(column.entry, _column_settings(column), path)
        for entry in corrections.unread_columns(table) if table.left_out else ():
            add(entry, {}, "")
    return "\n".join([*lines, *record, ""])


def description(table: Table) -> Iterator[str]:
    if table.left_out:
        yield f"{table.name}: left out"
        return
    name, key = (" + ".join(_headers(columns)) for columns in (table.names, table.key))
    yield (
        f'{table.name}: {table.size:,} {"row" if table.size == 1 else "rows"} of "{table.noun}", '
        f"{f'named by {name}' if name else 'unnamed'}, {f'key {key}' if key else 'no key'}"
    )
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for column in table.columns:
        header = column.header.text
        if column.left_out:
            groups["left out"].append(header)
        elif column.join:
            groups["joins"].append(f"{header} -> {_target(column)}")
        else:
            remark = column.date_order or ("decimal comma" if column.decimal_mark == "," else column.unit)
            groups[column.type if column.values else "empty"].append(
                f"{header} ({remark})" if remark else header
            )
        if column.separator:
            groups["lists"].append(f"{header} (split at {toml(column.separator)})")
    for group in sorted(groups, key=lambda group: (group != "joins", group in ("lists", "left out"), group)):
        yield f"  {group}: {', '.join(groups[group])}"
    yield from (f"  note: {note}" for note in table.notes)
