"""Giving each column its type, and turning the cells into values."""

import re
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from everask.errors import EveraskError
from everask.query.data_model import Type
from everask.query.sql_text import text, texts
from everask.sources.tables import cells, conventions, dates, numbers, words
from everask.sources.tables.date_columns import (
    DateColumn,
    clock_type,
    counts_for,
    duration_conversion,
    is_monthly,
    time_conversion,
)
from everask.sources.tables.drafts import ARITHMETIC, EVERY_USE, Column, Table
from everask.sources.tables.number_columns import NumberColumn
from everask.sources.tables.sheets import UNSAVED

_FITTING_SHARE, _SAMPLED_ROWS, _SAMPLE = 0.7, 5_000, 500
_TRUE, _FALSE = "true t yes y 1 是".split(), "false f no n 0 否".split()
_SENTINEL = re.compile(r"-9{2,}(\.0+)?|(1900-01-01|9999-12-31)([ T][\d:.]+)?")
_ZERO_CENTS = r"[.,]00?$"


class _Cell(NamedTuple):
    uses: int
    unadorned: str
    """As it would be read as a date; empty if it has no digit."""


Sample = dict[str, _Cell]


def set_types(tables: Sequence[Table]) -> None:
    """Together, since the spelling of one table's dates and numbers is evidence for another's."""
    typings = [
        _Typing(table, column, sample)
        for table in tables
        for column, sample in _samples(table, table.columns, table.size // _SAMPLED_ROWS + 1).items()
    ]
    conventions.settle([typing.reader.choice() for typing in typings if typing.reader])
    for table in tables:
        _convert(table, [typing for typing in typings if typing.table is table])


def _samples(table: Table, columns: Sequence[Column], step: int) -> dict[Column, Sample]:
    listed, rows = (
        ", ".join(column.cell for column in columns),
        f"FROM {table.relation} WHERE hash(line) % {step} = 0",
    )
    some = f"SELECT unnest(range({len(columns)})) AS place, unnest([{listed}]) AS cell FROM ({rows})"
    distinct = (
        f"SELECT place, cell, count(*) AS n FROM ({some}) WHERE cell IS NOT NULL "
        f"GROUP BY place, cell QUALIFY row_number() OVER (PARTITION BY place ORDER BY hash(cell)) <= {_SAMPLE}"
    )
    bare = f"CASE WHEN regexp_matches(cell, '[0-9０-９]') THEN {dates.unadorned('cell')} ELSE '' END"
    found: dict[Column, Sample] = {column: {} for column in columns}
    for place, cell, uses, unadorned in table.db.rows(
        f"SELECT place, tidy(cell) AS tidied, sum(n), min({bare}) FROM ({distinct}) WHERE tidied IS NOT NULL "
        "GROUP BY ALL ORDER BY ALL"
    ):
        found[columns[place]][cell] = _Cell(uses, unadorned)
    sparse = [column for column, sample in found.items() if not sample]
    return found | (_samples(table, sparse, 1) if sparse and step > 1 else {})


def _sentinel(sample: Sample) -> str | None:
    """A figure or date that programs write for none, where no other value comes near it."""
    found = [cell for cell in sample if _SENTINEL.fullmatch(cell)]
    has_negatives = any(cell.startswith("-") for cell in sample if cell not in found and len(cell) > 1)
    return found[0] if found and len(found) < len(sample) and not has_negatives else None


class _Typing:
    def __init__(self, table: Table, column: Column, sample: Sample) -> None:
        self.table, self.column, chosen = table, column, column.entry.chosen
        self.reader: NumberColumn | DateColumn | None = None
        self._sample = sample
        if column.left_out:
            return
        if missing := chosen.get("missing"):
            plain = f"regexp_replace(tidy({column.cell}), '{_ZERO_CENTS}', '')"
            listed = texts([re.sub(_ZERO_CENTS, "", value) for value in missing])
            blanked = f"CASE WHEN {plain} NOT IN {listed} THEN {column.cell} END"
            table.relation = table.db.view(
                f"SELECT * REPLACE ({blanked} AS {column.cell}) FROM {table.relation}"
            )
        elif "missing" not in chosen and (sentinel := _sentinel(sample)):
            table.doubt(
                "sentinel", ARITHMETIC, column, (("missing", [sentinel]), ("missing", [])), value=sentinel
            )
        kind = self._kind()
        may_be_list = (kind == "text" or column.header.words[-1] == "ids") and not column.is_added
        present = [cell for cell in self._sample if cell not in words.MISSING]
        if separator := chosen.get(
            "list_separator", cells.list_separator(column.header, present) * may_be_list
        ):
            parts = f"list_transform(string_split(tidy({column.cell}), {text(separator)}), lambda item: trim(item))"
            table.relation = table.db.view(
                f"SELECT * REPLACE ({parts} AS {column.cell}) FROM {table.relation}"
            )
            column.separator, kind = separator, "text"
        column.type = chosen.get("type", kind)
        if column.type in ("date", "datetime"):
            self.reader = DateColumn(table, column)
        elif column.type in ("integer", "decimal"):
            self.reader = NumberColumn(table, column)
            if "type" not in chosen and not self.reader.holds_quantities():
                self.reader, column.type = None, "text"

    def _kind(self) -> Type:
        header, bare = self.column.header, {cell: found.unadorned for cell, found in self._sample.items()}
        sample = {
            cell: uses
            for cell, (uses, _) in self._sample.items()
            if cell not in words.MISSING and cell.lower() not in words.NO_VALUE
            if not (cell.startswith("#") and cell.endswith(("!", "?"))) and cell != UNSAVED
        }
        if not sample or header.ends_in(words.CODE) or (header.is_id and header.has(words.CODE)):
            return "decimal" if UNSAVED in self._sample and not sample else "text"

        def fits(read: Callable[[str], object], share: float = _FITTING_SHARE) -> bool:
            misfits = accumulate(uses for cell, uses in sample.items() if not read(cell))
            allowed = (1 - share) * sum(sample.values()) + 1e-9
            return all(count <= allowed for count in misfits)

        if all(cell.lower() in ("true", "false") for cell in sample):
            return "boolean"
        counts, monthly = counts_for(header), is_monthly(header)
        if not header.is_id or header.has(words.DATE):
            if fits(lambda c: dates.is_date(bare[c], monthly) or any(n.fits(c) for n in counts)):
                return "date"
            if fits(
                lambda c: dates.CLOCK.fullmatch(c) or re.match(dates.ISO_DURATION, c) or dates.time_format(c)
            ):
                return (
                    "duration" if clock_type(header, [c for c in sample if bare[c]]) == "duration" else "time"
                )
        share = 1 if header.is_id else 0.5 if header.has(words.AMOUNT | words.QUANTITY) else _FITTING_SHARE
        return (
            "decimal"
            if fits(lambda c: any(numbers.read_number(c, m) for m in numbers.MARKS), share)
            else "text"
        )

    def _conversion(self) -> Callable[[str], str]:
        column = self.column
        if self.reader:
            return self.reader.conversion()
        if column.type == "time":
            return time_conversion(self.table, column)
        if column.type == "duration":
            return duration_conversion(
                self.table, column, [c for c in self._sample if c not in words.MISSING]
            )
        if column.type == "boolean":
            column.stored_as = "BOOLEAN"
            return lambda cell: (
                f"CASE WHEN lower(tidy({cell})) IN {texts(_TRUE)} THEN true "
                f"WHEN lower(tidy({cell})) IN {texts(_FALSE)} THEN false END"
            )
        repeats = sum(cell.uses for cell in self._sample.values()) > 2 * len(self._sample)
        return cells.text_conversion(self.table, column, self._sample, repeats)

    def select(self) -> list[str]:
        """SQL for its values, for the text of the cells that do not fit, and for any column that it adds."""
        column, convert = self.column, self._conversion()
        cell, added = column.cell, self.reader.added if self.reader else []
        if column.separator:
            items = f"list_transform({cell}, lambda item: {convert('item')})"
            items = f"list_filter({items}, lambda item: item IS NOT NULL)"
            return [f"nullif({items}, []) AS {cell}", f"NULL::VARCHAR AS {column.stray}"]
        nothing = words.NO_FIGURE if column.is_number and column.header.is_figure else words.NO_VALUE
        silent = texts(sorted({word.lower() for word in words.MISSING | nothing}))
        lost = f"list_filter([tidy({cell})], lambda c: NOT list_contains({silent}, lower(c)))[1]"
        lost = f"CASE WHEN {cells.is_error(cell)} THEN {cell} END" if column.type == "text" else lost
        stray = f"CASE WHEN {cell}_value IS NULL AND {cell} IS NOT NULL THEN {lost} END"
        return [f"{convert(cell)} AS {cell}_value", f"{stray} AS {column.stray}", *added]


def _convert(table: Table, typings: list[_Typing]) -> None:
    db, selects = table.db, [sql for typing in typings for sql in typing.select()]
    values = [f"{t.column.cell}_value AS {t.column.cell}" for t in typings if not t.column.separator]
    inner = f"SELECT {', '.join(['block', 'line', *selects])} FROM {table.relation}"
    renamed = f"RENAME ({', '.join(values)})" if values else ""
    table.relation = db.table(f"SELECT * {renamed} FROM ({inner})")
    for column in table.columns[len(typings) :]:
        db.rows(f"ALTER TABLE {table.relation} ADD COLUMN {column.stray} VARCHAR")
    for column in table.columns:
        _narrow_type(table, column)
        take_stock(table, column)
        if column.type == "text" and not column.left_out and cells.merge_spellings(table, column):
            take_stock(table, column)
        _report_strays(table, column)


def _narrow_type(table: Table, column: Column) -> None:
    """A whole number or a bare date shows only in the values."""
    chosen, values = column.entry.chosen.get("type"), f"(SELECT {column.items} AS v FROM {table.relation})"
    if column.type in ("integer", "decimal"):
        is_whole = table.db.value(
            f"SELECT bool_and(v = trunc(v) AND abs(v) < 1e18) IS NOT FALSE FROM {values}"
        )
        if chosen == "integer" and not is_whole and not column.separator:
            table.db.rows(
                f"UPDATE {table.relation} SET {column.stray} = {column.cell}::VARCHAR, {column.cell} = NULL "
                f"WHERE {column.cell} != trunc({column.cell}) OR abs({column.cell}) >= 1e18"
            )
        column.type = chosen or ("integer" if is_whole else "decimal")
        column.stored_as = "BIGINT" if column.type == "integer" else column.stored_as
    elif column.type in ("date", "datetime"):
        is_timed = table.db.value(f"SELECT bool_or(v != v::DATE) FROM {values}")
        column.type = chosen or ("datetime" if is_timed else "date")
        column.stored_as = "DATE" if column.type == "date" else "TIMESTAMP"


def take_stock(table: Table, column: Column) -> None:
    values = f"SELECT rowid AS row, {column.items} AS v FROM {table.relation}"
    is_continuous = column.type in ("decimal", "datetime", "duration") and table.size > _SAMPLED_ROWS
    distinct = "least(approx_count_distinct(v), count(v))" if is_continuous else "count(DISTINCT v)"
    column.filled, column.distinct = table.db.row(f"SELECT count(v), {distinct} FROM ({values})")
    step = column.filled // _SAMPLED_ROWS + 1
    some = f"SELECT v FROM ({values} WHERE hash(row) % {step} = 0) WHERE v IS NOT NULL GROUP BY v"
    column.sample = table.db.values(
        f"SELECT v::{column.stored_as}::VARCHAR FROM ({some} ORDER BY hash(v) LIMIT {_SAMPLE}) ORDER BY v"
    )


def _report_strays(table: Table, column: Column) -> None:
    column.strays, example, unsaved = table.db.row(
        f"SELECT count({column.stray}), first({column.stray} ORDER BY rowid), count(*) FILTER ({column.stray} = ?) "
        f"FROM {table.relation} WHERE {column.stray} IS NOT NULL",
        UNSAVED,
    )
    if unsaved:
        table.db.rows(f"UPDATE {table.relation} SET {column.stray} = '=?' WHERE {column.stray} = ?", UNSAVED)
        table.doubt("unsaved", column=column, count=column.strays, file=table.blocks[0].grid.path.name)
    elif column.strays and not column.filled and "type" in column.entry.chosen:
        raise EveraskError(
            f'{table.origin}, column "{column.header.text}": "{example}" is no {column.type}, nor is any other '
            f"value. In the mapping, correct the settings under {column.entry.heading}."
        )
    elif column.strays and "type" in column.entry.chosen:
        table.notes.append(
            f'{column.header.text}: {column.strays:,} not read as {column.type}, such as "{example}"'
        )
    elif column.strays:
        settings = ("type", column.type), *[("type", "text")] * (column.type != "text")
        table.doubt(
            "strays",
            ARITHMETIC if column.is_number else EVERY_USE,
            column,
            settings,
            count=column.strays,
            value=example[:40],
        )
