"""Reading a column of dates, times of day or durations."""

import datetime
import re
from collections import Counter
from collections.abc import Callable

from everask.query.sql_text import text
from everask.sources.tables import dates, words
from everask.sources.tables.conventions import Choice
from everask.sources.tables.drafts import EVERY_USE, Column, Table
from everask.sources.tables.headers import Header, ends_in
from everask.sources.tables.staging import tallied, telling_cells

_USUAL_LAST_YEAR = 2049
_RECENT_DAYS = (32_874, 51_136)
"""1990 to 2039, as a spreadsheet counts them."""


def is_monthly(header: Header) -> bool:
    return header.has(frozenset({"month", "period", "月份"}))


def counts_for(header: Header) -> list[dates.Count]:
    """The ways in which a bare number under this header may be a moment. "Sales to date" is no date."""
    if header.is_id:  # a warehouse's DateKey spells out the day; other numbers there are only ids
        return [dates.COUNTS[0]] * bool(ends_in(header.stem, words.DATE))
    is_named = header.ends_in(words.DATE) or header.words[0] in ("date", "timestamp")
    is_as_of = header.words[-2:] in (["to", "date"], ["at", "date"])
    if is_as_of or header.words[0] in (
        "days",
        "number",
        "count",
        "total",
    ):
        return []
    if is_named:
        return list(dates.COUNTS)
    is_amount = header.has(words.FIGURE | words.DURATION) and header.words[-1] not in ("at", "on")
    if not header.ends_in(words.DATED) or is_amount:
        return []
    days = dates.COUNTS[1]._replace(least=_RECENT_DAYS[0], greatest=_RECENT_DAYS[1])
    return [dates.COUNTS[0], *[days] * (header.words[-1] != "time"), *dates.COUNTS[2:]]


class DateColumn:
    def __init__(self, table: Table, column: Column) -> None:
        self._table, self._column, self._db = table, column, table.db
        self._cells = tallied(table.relation, column.items)
        self._telling = telling_cells(table.db, table.relation, column.items, table.size)
        self._examples: list[tuple[str, str, int]] = self._db.rows(
            f"SELECT raw, {dates.unadorned('raw')} AS bare, n FROM (SELECT max(cell) AS raw, sum(n)::BIGINT AS n "
            f"FROM {self._telling} GROUP BY shape(cell)) WHERE bare IS NOT NULL ORDER BY raw"
        )
        uses = Counter[bool]()
        for _, bare, cells in self._examples:
            if form := dates.date_format(bare, "day-first", is_monthly(column.header)):
                uses["%d" not in form] += cells
        column.is_monthly = uses[True] > uses[False]
        self._is_adorned = any(
            raw != bare and self._format(bare, "day-first") for raw, bare, _ in self._examples
        )
        self._is_zoned = any(re.search(dates.ZONE, raw.strip()) for raw, _, _ in self._examples)
        self.added: list[str] = []

    def _format(self, cell: str, order: str) -> str | None:
        """A month among days is no day, nor a day among months a month."""
        form = dates.date_format(cell, order, is_monthly(self._column.header))
        return form if form and ("%d" not in form) == self._column.is_monthly else None

    def _formats(self, *orders: str) -> list[str]:
        return [
            form for order in orders for _, cell, _ in self._examples if (form := self._format(cell, order))
        ]

    def _parsed(self, cell: str, *orders: str) -> str:
        return dates.parsed(dates.unadorned(cell) if self._is_adorned else cell, self._formats(*orders))

    def _votes(self, cells: str) -> tuple[int, int, str | None]:
        """How many cells can be read only day first, and only month first; and one that can be read both ways."""
        first, second = (self._parsed("cell", order) for order in dates.ORDERS[:2])
        return self._db.row(
            "SELECT count(*) FILTER (a IS NOT NULL AND b IS NULL), count(*) FILTER (a IS NULL AND b IS NOT NULL), "
            f"tidy(min(cell) FILTER (a != b)) FROM (SELECT cell, {first} AS a, {second} AS b FROM {cells})"
        )

    def choice(self) -> Choice:
        orders = dates.ORDERS[:2]
        found: tuple[int, int, str | None] = 0, 0, None
        if self._formats(orders[0]) != self._formats(orders[1]):
            found = self._votes(self._telling)
            # If a sample settles it, only the cells that its order cannot read may say otherwise.
            settled = [order for order, votes in zip(orders, found[:2], strict=True) if votes]
            unread = f"{self._parsed('cell', settled[0])} IS NULL" if len(settled) == 1 else "true"
            cells = f"SELECT {self._column.items} AS cell FROM {self._table.relation}"
            rest = self._votes(f"(FROM ({cells}) WHERE {unread})")
            found = found[0] + rest[0], found[1] + rest[1], found[2] or rest[2]

        def read(order: str) -> object:
            return self._db.value(f"SELECT {self._parsed(text(str(found[2])), order)}::DATE")

        return Choice(
            self._table, self._column, "date_order", dict(zip(orders, found[:2], strict=True)), found[2], read
        )

    def conversion(self) -> Callable[[str], str]:
        column, order = self._column, self._column.spelling.get("date_order", "day-first")
        orders = [order] if "date_order" in column.entry.chosen else [order, *dates.ORDERS[:2]]
        is_bare = any(
            re.fullmatch(r"[\d.]+", cell) and not self._format(cell, order) for _, cell, _ in self._examples
        )
        counts = (
            list(dates.COUNTS) if "type" in column.entry.chosen else counts_for(column.header)
        ) * is_bare
        if counts and not self._formats(*orders) and len(counts) > 1 and counts[1].least == _RECENT_DAYS[0]:
            self._doubt_days()
        last_year = self._last_year(orders) if any("%y" in form for form in self._formats(*orders)) else None
        zone = self._zone(orders) if self._is_zoned else None
        column.stored_as = "TIMESTAMP"
        self._doubt_swapping()

        def sql(cell: str) -> str:
            moment = self._parsed(cell, *orders)
            if last_year:
                short = [form for form in self._formats(*orders) if "%y" in form]
                is_short = (
                    f"{dates.parsed(dates.unadorned(cell) if self._is_adorned else cell, short)} IS NOT NULL"
                )
                years = f"{last_year} - ({last_year} - year({moment}) + 100) % 100 - year({moment})"
                moment = f"({moment} + to_years(CASE WHEN {is_short} THEN {years} ELSE 0 END::INT))"
            if zone is not None:
                moment = f"({moment} + to_minutes(coalesce({zone} - {dates.offset_minutes(cell)}, 0)))"
            return f"coalesce({moment}, {dates.counted(cell, counts)})" if counts else moment

        return sql

    def _doubt_swapping(self) -> None:
        """A spreadsheet that expects the other order takes what it can for dates, and leaves the rest as text."""
        grid, forms = self._table.blocks[0].grid, self._formats("day-first")
        is_mixed = len({form.startswith("%Y") for form in forms}) > 1 and forms != self._formats(
            "month-first"
        )
        if (
            is_mixed
            and not grid.delimiter
            and grid.headers is None
            and "type" not in self._column.entry.chosen
        ):
            days = f"SELECT max(day(TRY_CAST(cell AS DATE))) FROM {self._cells} WHERE cell LIKE '____-%'"
            if (self._db.value(days) or 31) <= 12:
                self._table.doubt("swapped", column=self._column, settings=(("type", "date"),))

    def _doubt_days(self) -> None:
        if days := [cell for _, cell, _ in self._examples if re.fullmatch(r"\d{5}", cell)]:
            day = datetime.date(1899, 12, 30) + datetime.timedelta(int(days[0]))
            settings = ("type", "date"), ("type", "integer")
            self._table.doubt(
                "two_ways", column=self._column, settings=settings, value=days[0], reading=day, other=days[0]
            )

    def _last_year(self, orders: list[str]) -> int:
        """The last that two digits can mean. Nobody was born, or hired, in the future."""
        column, now = self._column, datetime.date.today().year
        is_past = column.header.has(words.BIRTH | words.PAST)
        last: int = column.entry.chosen.get("last_year", now if is_past else _USUAL_LAST_YEAR)
        column.spelling["last_year"] = last
        years = sorted(
            last - (last - year) % 100
            for year in self._db.values(
                f"SELECT DISTINCT year({self._parsed('cell', *orders)}) AS y FROM {self._cells} WHERE y IS NOT NULL"
            )
        )
        # Where the years run up to both ends of the century, those at the top may belong at the bottom.
        wraps = years and years[0] + 100 - years[-1] <= 20 and years[-1] > now - (10 if is_past else -5)
        wraps = wraps or (years and years[0] < 2000 and years[-1] > now + 10)
        if (
            not is_past
            and years
            and years[-1] > now
            and years[0] < 1970
            and "last_year" not in column.entry.chosen
        ):
            early, settings = years[0], (("last_year", last), ("last_year", now + 60))
            details = {"value": str(early)[2:], "reading": str(early), "other": str(early + 100)}
            self._table.doubt("two_ways", EVERY_USE, column, settings, **details)
        elif wraps and "last_year" not in column.entry.chosen:
            settings = ("last_year", last), ("last_year", now - 10 if is_past else now)
            late = years[-1]
            self._table.doubt(
                "two_ways",
                column=column,
                settings=settings,
                value=str(late)[2:],
                reading=str(late),
                other=str(late - 100),
            )
        return last

    def _zone(self, orders: list[str]) -> int | None:
        """The offset, in minutes, to which every time is converted so that they compare; None to leave them."""
        table, column = self._table, self._column
        if chosen := column.entry.chosen.get("time_zone"):
            return (
                None
                if chosen == "local"
                else int(f"{chosen[0]}1") * (60 * int(chosen[1:3]) + int(chosen[4:]))
            )
        offset, moment = dates.offset_minutes("cell"), self._parsed("cell", *orders)
        uses = dict(
            self._db.rows(f"SELECT {offset} AS o, sum(n) FROM {self._cells} WHERE o IS NOT NULL GROUP BY o")
        )
        if len(uses) < 2:
            return None
        zone: int = next((minutes for minutes, cells in uses.items() if 2 * cells > sum(uses.values())), 0)
        column.spelling["time_zone"] = name = f"{'+-'[zone < 0]}{abs(zone) // 60:02}:{abs(zone) % 60:02}"
        moved = f"({moment} + to_minutes({zone} - {offset}))::DATE != {moment}::DATE"
        if count := self._db.value(f"SELECT sum(n)::BIGINT FROM {self._cells} WHERE {moved}"):
            settings = ("time_zone", name), ("time_zone", "local")
            table.doubt("zones", ("compare", "show"), column, settings, count=count, zone=name)
        return zone


def clock_type(header: Header, sample: list[str]) -> str:
    """Whether cells such as 9:45 are times of day, or durations."""
    hours = [abs(int(cell.split(":")[0])) for cell in sample if dates.CLOCK.fullmatch(cell)]
    if (
        any(cell.lstrip("-").startswith("PT") or cell.startswith("-") for cell in sample)
        or max(hours, default=0) > 23
    ):
        return "duration"
    if len(hours) < len(sample) or header.has(words.MOMENT):
        return "time"
    is_short = 2 * sum(hour < 5 for hour in hours) > len(hours)
    return "duration" if is_short or header.has(words.DURATION | words.IN_MINUTES) else "time"


def time_conversion(table: Table, column: Column) -> Callable[[str], str]:
    cells = f"SELECT max(cell) AS raw FROM {tallied(table.relation, column.items)} GROUP BY shape(cell)"
    examples = table.db.values(
        f"SELECT {dates.unadorned('raw')} AS bare FROM ({cells}) WHERE bare IS NOT NULL"
    )
    formats, column.stored_as = list(filter(None, map(dates.time_format, examples))), "TIME"
    return lambda cell: f"{dates.parsed(dates.unadorned(cell), formats)}::TIME"


def duration_conversion(table: Table, column: Column, sample: list[str]) -> Callable[[str], str]:
    header, short = column.header, [cell for cell in sample if cell.count(":") == 1]
    text_of_header = header.text.lower()
    in_minutes = header.has(words.IN_MINUTES) or "m:s" in text_of_header or len(short) < len(sample)
    clock = column.entry.chosen.get("clock", "m:ss" if in_minutes and "h:m" not in text_of_header else "h:mm")
    if short:
        column.spelling["clock"] = clock
        is_clear = header.has(words.IN_MINUTES | {"hours", "worked", "工时"}) or re.search(
            "h:m|m:s", text_of_header
        )
        if not is_clear and "clock" not in column.entry.chosen:
            settings = ("clock", "h:mm"), ("clock", "m:ss")
            uses = ("sum", "compare", "show", *["rank"] * (len(short) < len(sample)))
            table.doubt("clock", uses, column, settings, value=short[0])  # type: ignore[arg-type]
    usual = table.db.value(
        f"SELECT median({dates.duration_sql('c', clock, 60)}) FROM unnest(?) AS t(c)", sample
    )
    in_hours = header.has(frozenset({"hours", "hrs"})) or (
        (usual or 0) >= 60 and not header.has(words.IN_MINUTES)
    )
    column.unit, column.stored_as = "hours" if in_hours else "minutes", "DOUBLE"
    return lambda cell: dates.duration_sql(cell, clock, 3600 if in_hours else 60)
