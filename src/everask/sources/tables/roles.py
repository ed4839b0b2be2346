"""What each column is for, and which date is the table's own."""

from everask.query.data_model import Role
from everask.sources.tables import words
from everask.sources.tables.drafts import Column, Table

_ZONES = frozenset({"timezone", "tz", "utcoffset", "时区"})


def set_roles(table: Table) -> None:
    for column in table.kept:
        column.role = column.entry.chosen.get("role") or _role(table, column)
    dates = [column for column in table.kept if column.role == "date" and column.filled]
    dates = [column for column in dates if not column.header.has(words.BIRTH)]
    chosen = table.chosen_columns("date")
    table.date = (
        next(iter(chosen), None)
        if chosen is not None
        else max(dates, key=lambda c: _merit(table, c), default=None)
    )
    for zones in (c for c in table.columns if c.header.joined in _ZONES and c.distinct > 1):
        for column in (c for c in dates if c.type == "datetime" and "time_zone" not in c.entry.chosen):
            table.doubt("zone_column", ("rank",), column, (("time_zone", "local"),), other=zones.header.text)


def _role(table: Table, column: Column) -> Role:
    header = column.header
    if column in table.names:
        return "name"
    if _numbers_rows(table, column):
        return "row number"
    is_date = column.type in ("date", "datetime")
    if column.join or table.key == [column] or ((header.is_id or header.ends_in(words.CODE)) and not is_date):
        return "identifier"
    if is_date or _holds_years(column):
        return "date"
    is_flag = column.type == "integer" and set(column.sample) == {"0", "1"} and not header.has(words.FIGURE)
    return (
        "measure"
        if column.is_number and header.is_figure and not (is_flag or column.separator)
        else "dimension"
    )


def _numbers_rows(table: Table, column: Column) -> bool:
    header = column.header
    is_first = column is table.columns[0] and (not header.levels or header.joined in ("no", "unnamed0"))
    if column.type != "integer" or column.separator or not (is_first or header.joined in words.ROW_NUMBER):
        return False
    rise = f"{column.cell} - lag({column.cell}) OVER (ORDER BY rowid)"
    rises = f"SELECT {rise} AS rise FROM {table.relation} WHERE rowid < 1000"
    share = table.db.value(f"SELECT avg((rise = 1)::INT) FROM ({rises})")
    return (share or 0) > 0.7 or (not is_first and column.distinct == table.size)


def _holds_years(column: Column) -> bool:
    header = column.header
    are_years = column.type == "integer" and all(1000 < int(value) < 2200 for value in column.sample)
    is_named = header.has(words.YEAR) and not header.has(words.AMOUNT | words.QUANTITY)
    return are_years and (is_named or header.joined in words.PAST or header.ends_in(words.YEAR))


def _merit(table: Table, column: Column) -> tuple[bool, ...]:
    """Among equals the first wins, since people put the main date first."""
    header = column.header
    is_own = header.joined in words.DATE or any(word in header.joined for word in table.noun.split()[:1])
    is_side = header.has(words.SIDE_DATE)
    return not is_side, column.type != "integer", 10 * column.filled >= 9 * table.size, is_own
