"""Text cells: which are empty, which are the same value, and which hold a list."""

import re
import unicodedata
from collections import Counter

from everask.sources.tables import words
from everask.sources.tables.headers import singular
from everask.sources.tables.model import Column

# By exact spelling: Na is sodium, and Nan and Null are names.
_MISSING = frozenset(
    {"NA", "N/A", "n/a", "N/a", "n.a.", "N.A.", "NULL", "null", "(null)", "\\N", "NaN", "nan", "NaT", "<NA>"}
    | {"-", "--", "---", "–", "—", "——", "/"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\ufeff]")
_SPACE = re.compile(r"(?<!\d) | (?!\d)")
_PUNCTUATION = str.maketrans("‘’“”–—", "''\"\"--")
_SURE_SEPARATORS, _UNSURE_SEPARATORS = (";", "；", "|", "、"), (",", "，", "\n")


def clean(cell: str) -> str:
    """Single spaces and line breaks, composed accents, and nothing invisible."""
    if not (cell.isascii() and cell.isprintable()):
        lines = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).splitlines()
        return "\n".join(filter(None, (" ".join(line.split()) for line in lines)))
    return " ".join(cell.split()) if " " in cell else cell


def folded(value: str) -> str:
    """What stays the same whatever the case, width and spacing."""
    if not value.isascii():
        value = unicodedata.normalize("NFKC", value).translate(_PUNCTUATION)
    return (_SPACE.sub("", value) if " " in value else value).casefold().rstrip(".") or value


def drop_missing(column: Column) -> None:
    missing = set(_MISSING.intersection(column.values))
    if "NA" in missing:
        others = [value for value in column.sample() if value not in missing]
        if others and all(re.fullmatch("[A-Z]{2,5}", v) for v in others) and min(map(len, others)) == 2:
            missing.remove("NA")  # among such codes it is Namibia or North America
    if missing:
        column.rewrite("" if value in missing else value for value in column.values)


def merge_spellings(column: Column) -> None:
    if any("\n" in value for value in column.values):
        column.rewrite(value.replace("\n", " ") for value in column.values)
    if column.header.is_id and column.distinctness == 1:
        return  # generated ids may differ only in case
    keys = [folded(value) for value in column.values]
    if len(set(keys)) == len(keys):
        return
    best: dict[str, tuple[tuple[int, bool, bool], str]] = {}
    for key, value, uses in zip(keys, column.values, column.counts().tolist(), strict=True):
        merit = uses, value not in (value.lower(), value.upper()), value.isascii() and value[-1] != "."
        if key not in best or merit > best[key][0]:
            best[key] = merit, value
    column.rewrite(best[key][1] for key in keys)


def list_separator(column: Column) -> str:
    """The separator, if the cells are lists of short items."""
    header = column.header
    if header.has(words.PROSE) or header.is_name or header.ends_in(words.TITLE | words.GIVEN | words.FAMILY):
        return ""
    plural = header.words[-1] == "ids" or singular(header.words[-1]) != header.words[-1]
    for separator in _SURE_SEPARATORS + _UNSURE_SEPARATORS:
        cells = [[p.strip() for p in value.casefold().split(separator)] for value in column.sample(2000)]
        lists = [cell for cell in cells if len(cell) > 1]
        if not lists or 50 * len(lists) < len(cells):
            continue
        items = [item for cell in lists for item in cell]
        if 10 * sum(map(_is_prose, items)) > len(items):
            continue
        if separator in _SURE_SEPARATORS:
            recurs = max(Counter(item for cell in cells for item in cell).values()) > 1
            if plural or recurs or separator == "、" or 2 * len(lists) >= len(cells):
                return separator
        # In "Leeds, UK" and "Lind, Bo" each part keeps its place. The items of a list do not.
        firsts, others = {cell[0] for cell in cells}, {item for cell in lists for item in cell[1:]}
        roaming = len(firsts & others)
        if plural or (roaming > 1 and 3 * roaming >= len(set(items))):
            return separator
    return ""


def _is_prose(item: str) -> bool:
    too_long = len(item) > 12 if "\u4e00" <= item[:1] <= "\u9fff" else item.count(" ") > 3
    return too_long or item.endswith((".", "!", "?", "。")) or "&amp" in item or item in ("inc", "ltd", "llc")
