"""What was inferred, as a mapping for the user to correct."""

from collections.abc import Sequence
from typing import Any

from everask.sources.tables.corrections import Corrections, Entry, toml, toml_key
from everask.sources.tables.drafts import Column, Table

_INTRODUCTION = """\
# How everask reads your tables. Change a value and load the data again.
# What you change is kept, and marked "yours"; delete such a line to have it inferred again.
# The rest is inferred afresh on every load. Where a line says "in doubt", choose one and remove the #.
#
# A table:   class           what one row is called; aliases are other words for it
#            name            the columns that name a row, joined in this order; [] for none
#            other_names     columns that a row is also known by
#            key             the columns that identify a row; [] numbers the rows
#            date            the date that "in March" refers to
#            header_row      the row with the column names; 0 for none
# A column:  label           what it is called; aliases are other words for it
#            type            "text", "integer", "decimal", "date", "datetime", "time", "duration" or "boolean"
#            role            "identifier", "row number", "name", "dimension", "date" or "measure"
#            adds_up         "sum", "mean", "ratio" (with ratio_of) or "balance" (never over dates)
#            unit, scale     such as "USD" and 1000 for thousands of dollars; "%", or "fraction" if 0.2 is 20%
#            date_order      "day-first", "month-first" or "year-first"
#            decimal_mark    "." or ","
#            list_separator  such as ";", or "" if a cell is one value
#            join            "table" or "table.column" that its values refer to, or "" for none
# Either:    leave_out       true keeps it out of the workspace altogether
# docs/tables.md has the settings for totals, sections, periods as columns, currencies and the like.
"""
_RECORD = "# The values as they were inferred, by which your changes are recognised. Leave these as they are."


def headers(columns: Sequence[Column | None]) -> list[str]:
    return [column.header.text for column in columns if column]


def target_of(column: Column) -> str:
    """Empty for the things behind a repeated key, whose table the user does not have."""
    join = column.join
    return f"{join.table.name}.{join.targets[0].header.text}" if join and join.table.blocks else ""


def _table_settings(table: Table) -> dict[str, Any]:
    if table.left_out:
        return {}
    settings: dict[str, Any] = {"class": table.noun, "aliases": [], "name": headers(table.names)}
    settings |= {"other_names": headers(table.other_names), "key": headers(table.key)}
    settings |= {"date": "".join(headers([table.date]))}
    if joins := {
        join.table.name: headers(join.columns) for join in table.joins if join.columns[0].join != join
    }:
        settings["joins"] = joins
    block = table.blocks[0]
    if len(table.blocks) > 1:
        settings["combine"] = True
    elif block.grid.headers is None:
        settings |= {"header_row": block.header_row} | (
            {"header_rows": block.header_rows} if block.header_rows > 1 else {}
        )
    if block.grid.encodings and not block.grid.encodings[0].lower().startswith(("utf", "ascii")):
        settings["encoding"] = block.grid.encodings[0]
    return settings | table.layout | {"leave_out": False}


def _memoranda(table: Table) -> dict[str, Any]:
    """What the next load needs to know of this one."""
    if len(table.blocks) > 1:
        return {"parts": [block.name for block in table.blocks]}
    grids = [block.grid for block in table.blocks if block.grid.delimiter]
    return {"bytes": grids[0].text_bytes, "line_end": not grids[0].ends_open} if grids else {}


def _column_settings(column: Column) -> dict[str, Any]:
    if column.left_out:
        return {}
    settings: dict[str, Any] = {
        "label": column.label,
        "aliases": [],
        "type": column.type,
        "role": column.role,
    }
    if column.aggregation:
        settings |= {"adds_up": column.aggregation, "unit": column.unit, "scale": column.scale}
        others = {"unit_column": column.unit_column, "once_per": column.once_per}
        settings |= {setting: other.header.text for setting, other in others.items() if other}
        settings |= {"ratio_of": headers(column.ratio_of)} if column.ratio_of else {}
    joined = {"join": target_of(column)} if target_of(column) or not column.join else {}
    return settings | column.spelling | {"list_separator": column.separator} | joined | {"leave_out": False}


def mapping_text(tables: Sequence[Table], corrections: Corrections) -> str:
    lines, record = [_INTRODUCTION], [_RECORD, "[inferred]"]

    def add(entry: Entry, settings: dict[str, Any], path: str, **memoranda: object) -> None:
        # A guess is not recorded, so that writing it down counts as the user's choice.
        settings = {setting: value for setting, value in settings.items() if setting not in entry.unsettled}
        lines.append(entry.heading)
        for setting, value in (settings | entry.chosen).items():
            lines.append(f"{setting} = {toml(value)}{'  # yours' if setting in entry.chosen else ''}")
        lines.extend(f"# {options}  # in doubt" for options in dict.fromkeys(entry.unsettled.values()))
        lines.append("")
        if inferred := {s: value for s, value in settings.items() if s not in entry.chosen} | memoranda:
            record.append(f"{path} = {toml(inferred)}")

    for table in tables:
        origins = dict.fromkeys(block.grid.origin for block in table.blocks)
        lines += [f"# {' '.join(origin.encode(errors='replace').decode().split())}" for origin in origins]
        add(table.entry, _table_settings(table), f"{toml_key(table.name)}.table", **_memoranda(table))
        for column in () if table.left_out else table.columns:
            add(
                column.entry,
                _column_settings(column),
                f"{toml_key(table.name)}.columns.{toml_key(column.header.text)}",
            )
        kept = corrections.unread_columns(table.name) if table.left_out else [c.entry for c in table.folded]
        for entry in (entry for entry in (*kept, *table.part_entries) if entry.chosen):
            add(entry, {}, "")
    return "\n".join([*lines, *record, ""])
