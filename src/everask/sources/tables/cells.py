"""Text cells: which are empty, which are the same value, and which hold a list."""

import re
from collections import Counter
from collections.abc import Callable, Collection

from everask.query.sql_text import text, texts
from everask.sources.tables import words
from everask.sources.tables.drafts import Column, Table
from everask.sources.tables.headers import Header, singular
from everask.sources.tables.sheets import UNSAVED
from everask.sources.tables.staging import UNTIDY, tallied

_SURE_SEPARATORS, _UNSURE_SEPARATORS = (";", "；", "|", "、"), (",", "，", "\n")
_ERRORS = frozenset({"#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", UNSAVED})


def text_conversion(
    table: Table, column: Column, sample: Collection[str], repeats: bool
) -> Callable[[str], str]:
    """Where values repeat, a look at the distinct ones shows cheaply that there is nothing to do."""
    missing = sorted((words.MISSING - ({"NA"} if _means_a_place(column.header, sample) else set())) | _ERRORS)
    needs_work = text(f"{UNTIDY}|^({'|'.join(re.escape(word) for word in missing if word.isascii())})?$")
    if repeats and not column.separator:
        is_untidy, spellings, values = table.db.row(
            f"SELECT bool_or(regexp_matches(cell, {needs_work})), count(cell), count(DISTINCT folded(cell)) "
            f"FROM {tallied(table.relation, column.cell)}"
        )
        if not is_untidy:
            column.is_spelled_alike = spellings == values
            return str
    return lambda cell: (
        f"CASE WHEN regexp_matches({cell}, {needs_work}) "
        f"THEN unless_among(replace(tidy({cell}), chr(10), ' '), {texts(missing)}) ELSE {cell} END"
    )


def is_error(cell: str) -> str:
    """SQL. Unlike an empty cell, these stand for a value that was lost."""
    return f"{cell} IN {texts(sorted(_ERRORS))}"


def _means_a_place(header: Header, sample: Collection[str]) -> bool:
    """Whether NA is North America or Namibia."""
    others = [value for value in sample if value not in words.MISSING]
    are_codes = bool(others) and all(re.fullmatch("[A-Z&/-]{2,6}", value) for value in others)
    if header.has(words.REGION):
        is_spelled_out = any(value.lower() in ("north america", "namibia", "americas") for value in others)
        is_wide = not header.has(frozenset({"country", "area", "zone"}))
        return are_codes or (
            is_wide and not is_spelled_out and any(map(words.WORLD.__contains__, map(str.lower, others)))
        )
    return are_codes and (min(map(len, others)) == 2 or any(value.lower() in words.WORLD for value in others))


def merge_spellings(table: Table, column: Column) -> bool:
    """Values that differ only in case take the commonest spelling. Among names and ids, case may tell two apart."""
    are_ids = column.header.is_id and (column.distinctness > 0.9 or column.distinct > 10_000)
    if column.is_spelled_alike or are_ids or (column.distinctness > 0.9 and column.filled > 50):
        return False
    db, cell = table.db, column.cell
    uses = f"SELECT value, count(*) AS n FROM (SELECT {column.items} AS value FROM {table.relation}) GROUP BY value"
    merit = "n DESC, value IN (lower(value), upper(value)), strlen(value), value"
    best = f"first_value(value) OVER (PARTITION BY folded(value) ORDER BY {merit})"
    changes = db.table(f"SELECT value, {best} AS best FROM ({uses}) QUALIFY value != best")
    if not db.value(f"SELECT count(*) FROM {changes}"):
        return False
    if column.separator:  # an UPDATE would move these rows to the end
        merged = f"list_transform({cell}, lambda item: coalesce(changes[item], item))"
        mapped = f"(SELECT map(list(value), list(best)) AS changes FROM {changes})"
        rows = f"{table.relation} AS own, {mapped} ORDER BY own.rowid"
        table.relation = db.table(f"SELECT own.* REPLACE ({merged} AS {cell}) FROM {rows}")
    else:
        db.rows(f"UPDATE {table.relation} SET {cell} = best FROM {changes} WHERE {cell} = value")
    return True


def list_separator(header: Header, sample: Collection[str]) -> str:
    """The separator, if the cells are lists of short items."""
    if header.has(words.PROSE) or header.is_name or header.ends_in(words.TITLE | words.GIVEN | words.FAMILY):
        return ""
    last = header.words[-1]
    plural = last == "ids" or (singular(last) != last and len(header.words) < 5)
    for separator in _SURE_SEPARATORS + _UNSURE_SEPARATORS:
        cells = [[p.strip() for p in value.casefold().split(separator)] for value in sample]
        lists = [cell for cell in cells if len(cell) > 1]
        if not lists or 50 * len(lists) < len(cells):
            continue
        items = [item for cell in lists for item in cell]
        if 10 * sum(map(_is_prose, items)) > len(items):
            continue
        if separator in _SURE_SEPARATORS:
            recurs = max(Counter(item for cell in cells for item in cell).values()) > 1
            if plural or recurs or 2 * len(lists) >= len(cells):
                return separator
        # In "Leeds, UK" and "Lind, Bo" each part keeps its place. The items of a list do not.
        firsts, others = {cell[0] for cell in cells}, {item for cell in lists for item in cell[1:]}
        roaming = len(firsts & others)
        if plural or (roaming > 1 and 3 * roaming >= len(set(items))):
            return separator
    return ""


def _is_prose(item: str) -> bool:
    too_long = len(item) > 12 if "\u4e00" <= item[:1] <= "\u9fff" else item.count(" ") > 3
    too_long |= any(link in item[1:-1] for link in "和及与與")  # one name, such as 酒、饮料和茶制造业
    return too_long or item.endswith((".", "!", "?", "。")) or "&amp" in item or item in ("inc", "ltd", "llc")
