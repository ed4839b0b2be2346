"""A column for each period becomes a row for each period."""

import datetime
import re
from collections import defaultdict

from everask.errors import EveraskError
from everask.language.tokens import has_han
from everask.query.sql_text import texts
from everask.sources.tables import numbers, words
from everask.sources.tables.drafts import Column, Table
from everask.sources.tables.headers import Header, noun_of, split_words
from everask.sources.tables.periods import Period, read_period

_TOTALS = frozenset("total totals sum ytd gesamt summe annual overall fy 合计 总计 全年 合計 總計".split())
_CHINESE = {"year": "年份", "quarter": "季度", "month": "月份", "week": "周", "date": "日期", "value": "数值"}


def _parts(header: Header) -> tuple[Period, str] | None:
    """The period that it names, and what else it says."""
    if period := read_period(header.text):
        return period, ""
    pieces = header.levels if len(header.levels) > 1 else tuple(header.text.replace("_", " ").split())
    for cut in range(1, len(pieces)):
        first, second = " ".join(pieces[:cut]), " ".join(pieces[cut:])
        for named, rest in ((second, first), (first, second)):
            if (period := read_period(named)) and not read_period(rest):
                return period, rest
    return None


def _by_figure(table: Table) -> dict[str, dict[Period, Column]]:
    """Empty unless there is a full grid: every figure for every period."""
    found = defaultdict[str, dict[Period, Column]](dict)
    for column in table.kept:
        if not column.is_added and (parts := _parts(column.header)):
            if parts[0] in found[parts[1]]:
                return {}
            found[parts[1]][parts[0]] = column
    units = [period.unit for periods in found.values() for period in periods]
    finest = max(units, key=units.count, default=None)
    kept = {name: {p: c for p, c in periods.items() if p.unit == finest} for name, periods in found.items()}
    kept = {name: periods for name, periods in kept.items() if len(periods) > 1}
    is_plain = all(not name or len(c.header.levels) > 1 for name, some in kept.items() for c in some.values())
    sizes = {len(periods) for periods in kept.values()}
    return (
        kept if len(sizes) == 1 and (is_plain or min(sizes) > 2 or table.entry.chosen.get("unpivot")) else {}
    )


def _holds_figures(table: Table, column: Column) -> bool:
    cells = table.db.values(
        f"SELECT tidy({column.cell}) AS c FROM {table.relation} WHERE c IS NOT NULL LIMIT 20"
    )
    cells = [cell for cell in cells if cell not in words.MISSING]
    return 2 * sum(any(numbers.read_number(cell, mark) for mark in numbers.MARKS) for cell in cells) >= len(
        cells
    )


def _are_questions(table: Table, folded: list[Column]) -> bool:
    """In a survey, Q1 is no quarter."""
    if not all(re.fullmatch("(?i)q[1-4]", column.header.text) for column in folded):
        return False
    names = [table.name, *(column.header.text for column in table.columns)]
    return any(re.search(r"(?i)^q[5-9]|respon|survey|student|participant", name) for name in names)


def unpivot(table: Table) -> None:
    figures = {} if table.entry.chosen.get("unpivot") is False else _by_figure(table)
    folded = [column for periods in figures.values() for column in periods.values()]
    if not folded and table.entry.chosen.get("unpivot"):
        raise EveraskError(
            f"In the mapping, {table.entry.heading} unpivot = true needs columns named after periods, such as Jan "
            f"or 2024, and {table.origin} has none. Remove that line."
        )
    is_corrected = any(set(column.entry.chosen) - {"leave_out"} for column in folded)
    is_database = table.blocks[0].grid.headers is not None and "unpivot" not in table.entry.chosen
    if not folded or is_corrected or is_database or not all(_holds_figures(table, c) for c in folded[:3]):
        return
    if "unpivot" not in table.entry.chosen and _are_questions(table, folded):
        return
    # What is left beside the periods, and is named after a total or a longer period, would count them twice.
    sums = [c for c in table.kept if c not in folded and (_parts(c.header) or _TOTALS & set(c.header.words))]
    sums = [column for column in sums if not column.is_added and _holds_figures(table, column)]
    table.folded = folded + sums
    table.columns = [column for column in table.columns if column not in table.folded]
    beside, periods = list(table.columns), list(dict.fromkeys(p for some in figures.values() for p in some))
    unit, values = _named(periods)
    in_chinese = any(has_han(column.header.text) for column in (*beside, *folded))
    word = (lambda name: _CHINESE[name]) if in_chinese else str
    cells = [f"unnest({texts(values)}) AS {table.add_column(word(unit)).cell}"]
    for name, own in figures.items():
        listed = ", ".join(own[period].cell if period in own else "NULL" for period in periods)
        cells.append(
            f"unnest([{listed}]) AS {table.add_column(name or _figure_name(table) or word('value')).cell}"
        )
    some = " OR ".join(f"NOT is_blank({column.cell})" for column in table.columns[len(beside) + 1 :])
    kept = ", ".join(["block", "line", *(column.cell for column in beside), *cells])
    table.relation = table.db.view(f"FROM (SELECT {kept} FROM {table.relation}) WHERE {some}")
    table.size = table.db.value(f"SELECT count(*) FROM {table.relation}")
    table.layout["unpivot"] = True
    note = f"the columns {folded[0].header.text} to {folded[-1].header.text} became rows"
    table.notes.append(
        note + (f"; passed over as their totals: {', '.join(c.header.text for c in sums)}" * bool(sums))
    )


def _named(periods: list[Period]) -> tuple[str, list[str]]:
    """A workbook stores the header Jan-24 as a day."""
    days = [datetime.date.fromisoformat(p.text) for p in periods if p.unit == "date" and p.text[-2:] <= "28"]
    if len(days) == len(periods) and all(day.day == 1 for day in days):
        return "month", [period.text[:7] for period in periods]
    return periods[0].unit, [period.text for period in periods]


def _figure_name(table: Table) -> str:
    """What the file's name or title says the figures are, unless it names the rows."""
    taken = {word for column in table.columns for word in column.header.words}
    for name in (table.name.rsplit("/", 1)[-1], table.blocks[0].title):
        parts = [
            p
            for p in split_words(name)
            if noun_of(p) and p not in ("monthly", "annual", "yearly", "quarterly")
        ]
        parts = parts[: next((at for at, part in enumerate(parts) if part in ("by", "per")), None)]
        if 0 < len(parts) < 4 and not {noun_of(part) for part in parts} <= taken:
            return " ".join(part if part.isascii() else noun_of(part) for part in parts)
    return ""
