"""What identifies a table's rows, and what they are called."""

import math
import re
from collections.abc import Sequence
from itertools import combinations

from everask.errors import EveraskError
from everask.language.lexicon import shared_lexicon
from everask.sources.tables import words
from everask.sources.tables.drafts import Column, Table
from everask.sources.tables.headers import ends_in, noun_of, singular, split_words

_KINDS, _PARTS_OF_NAMES = words.PEOPLE | words.EVENT, words.GIVEN | words.FAMILY | {"full", "row"}
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])([A-Z\d]+([-_/ ][A-Z\d]+)*|[a-z\d-]+)")


def set_noun(table: Table) -> None:
    """What one row is. A file called data.csv, or after a department, says less than its own id or name column."""
    columns = [column for column in table.kept if column.header.joined not in words.ROW_NUMBER]
    unique = [column for column in columns if column.distinct >= 0.98 * table.size]
    named, own = noun_of(table.name), _noun_in_headers(unique[:4])
    if named and own != _noun_in_headers([c for c in unique[:4] if c.distinct == table.size]):
        own = ""  # a user who seldom returns is still no booking
    last = "".join(split_words(table.name.rsplit("/", 1)[-1])[-1:])
    is_kind = (singular(last) != last and _is_noun(singular(last))) or ends_in(split_words(named), _KINDS)
    is_vouched = any(c.header.mentions(named) or set(named.split()) & set(c.header.stem) for c in unique)
    is_vouched |= any(c.header.joined == "name" for c in columns[:3]) and named.isascii() and _is_noun(named)
    if table.layout.get("unpivot"):
        noun = "record" if table.name.isascii() else "记录"
    elif named and (is_kind or is_vouched or not own or table.blocks[0].grid.headers is not None):
        noun = named
    else:
        telling = [c for c in columns[:1] if c in unique or c.header.is_id or c.header.ends_in(words.DATE)]
        noun = own or noun_of(
            " ".join(word for c in telling for word in c.header.stem if word not in words.DATE)
        )
    table.noun = table.entry.chosen.get("class") or noun or "row"


def _noun_in_headers(unique: list[Column]) -> str:
    """As in Employee_Name, or else in TicketID."""
    headers = sorted((c.header for c in unique if c.header.is_id or c.header.is_name), key=lambda h: h.is_id)
    stems = (header.stem for header in headers if "".join(header.stem) not in _PARTS_OF_NAMES)
    return next((" ".join(stem) for stem in stems if stem and _is_noun(stem[-1])), "")


def _is_noun(word: str) -> bool:
    return len(word) > 1 if not word.isascii() else len(word) > 2 and bool(shared_lexicon().category(word))


def set_key_and_names(table: Table, tables: Sequence[Table]) -> None:
    """A first decision, which joins need. `settle` revises it in their light."""
    others = [other.noun for other in tables if other.noun != table.noun]
    own = [
        column
        for column in table.columns
        if column.filled and not column.separator and not _refers_elsewhere(column, table.noun, others)
    ]
    key = table.chosen_columns("key")
    if key and not _identifies(key, table):
        raise EveraskError(
            f"In the mapping, {table.entry.heading} key: some rows of {table.origin} share that key or lack it. "
            "Add a column to the key, or set key = [] to number the rows."
        )
    declared = [c for header in table.blocks[0].grid.key for c in table.columns if c.header.text == header]
    table.key = key if key is not None else declared or _key(table, own)
    names = table.chosen_columns("name")
    table.names = names if names is not None else _names(table, [c for c in own if not c.left_out])
    if key is None and not table.key and len(table.names) == 1 and _identifies(table.names, table):
        table.key = table.names


def settle(table: Table) -> None:
    chosen = table.entry.chosen
    if "name" not in chosen and any(column.join for column in table.names):
        table.names = []  # it is another thing's name
    if "key" not in chosen and not table.key:
        table.key = _composite_key(table)
    if "name" not in chosen and not table.names and len(table.key) == 1 and _key_is_name(table, table.key[0]):
        table.names = table.key
    other_names = table.chosen_columns("other_names")
    table.other_names = _other_names(table) if other_names is None else other_names


def _refers_elsewhere(column: Column, noun: str, others: list[str]) -> bool:
    header = column.header
    if "".join(header.stem) == noun.replace(" ", ""):
        return False
    return any(
        header.mentions(other) and (not header.mentions(noun) or " ".join(header.stem) == other)
        for other in others
    )


def is_event(table: Table) -> bool:
    return bool(ends_in(split_words(table.noun), words.EVENT))


def _is_code(column: Column) -> bool:
    return all(map(_CODE.fullmatch, column.sample))


def _identifies(columns: Sequence[Column], table: Table) -> bool:
    if any(column.separator or column.filled != table.size for column in columns):
        return False
    if len(columns) == 1 or math.prod(column.distinct for column in columns) < table.size:
        return columns[0].distinct == table.size
    return table.count_distinct(list(columns)) == table.size


def is_own_id(column: Column, table: Table) -> bool:
    header = column.header
    return header.joined == table.noun.replace(" ", "") + "id" or (
        header.is_id and (header.stem in ([], [table.prefix]) or header.mentions(table.noun))
    )


def _has_lines(column: Column, table: Table) -> bool:
    """Whether the rows that share an id differ, as an order's lines do."""
    is_lined = ends_in(split_words(table.noun), words.LINED) and column.distinct < column.filled
    return (
        bool(is_lined) and table.count_distinct([c for c in table.kept if not c.is_added]) > column.distinct
    )


def _key(table: Table, own: list[Column]) -> list[Column]:
    def merit(column: Column) -> int:
        header, share = column.header, column.distinct / max(table.size, 1)
        if (
            is_own_id(column, table) and share >= 0.75 and not _has_lines(column, table)
        ):  # a row entered twice should not cost the table its joins
            return (4 if share == 1 else 2) + bool(header.stem or header.joined == "id")
        if share < 1 or header.has(words.CODE - words.ID_BY_ITSELF):
            return 0
        if column is table.columns[0] and (header.is_id or _is_code(column)):
            return 3
        return header.ends_in(words.ID_BY_ITSELF)

    candidates = [column for column in own if column.type in ("text", "integer") and merit(column)]
    return [max(candidates, key=merit)] if candidates else []


def _composite_key(table: Table) -> list[Column]:
    parts = [
        column
        for position, column in enumerate(table.columns)
        if not (column.left_out or column.is_added) and column.type not in ("decimal", "duration")
        if column.join or column.header.is_id or (position < 3 and _tells_rows_apart(column))
    ][:5]
    for size in (2, 3):
        for columns in combinations(parts, size):
            if any(c.join or c.header.is_id for c in columns) and _identifies(columns, table):
                return list(columns)
    return []


def _tells_rows_apart(column: Column) -> bool:
    return column.type != "integer" or column.header.words[-1] in ("year", "line", "年份", "年度")


def _names(table: Table, own: list[Column]) -> list[Column]:
    texts = [column for column in own if column.type == "text"]
    varied = [column for column in texts if 2 * column.distinct > table.size]
    noun = table.noun.replace(" ", "")

    def first(known: frozenset[str], among: list[Column]) -> list[Column]:
        spelled = known | {
            start + word for start in (noun, table.prefix, *table.noun.split()) for word in known
        }
        return [column for column in among if column.header.joined in spelled][:1]

    given, family = first(words.GIVEN, texts), first(words.FAMILY, texts)
    if is_event(table):  # the name on an order is the customer's
        own_names = [c for c in varied if c.header.is_name and "".join(c.header.stem) == noun]
        return own_names[:1] or _only_label(table, texts)
    if found := first(words.FULL_NAME, varied):
        return found + family if found[0].header.joined == "name" and not given else found
    if given and family:
        return given + family if given[0].header.text.isascii() else family + given
    for column in varied:
        header = column.header
        if header.joined == noun or (header.is_name and header.mentions(table.noun)):
            return [column]
    is_person = ends_in(split_words(table.noun), words.PEOPLE)
    if found := first(words.TITLE - {"title"} if is_person else words.TITLE, varied):
        return found
    if found := first(words.GIVEN | words.FAMILY, varied):
        return found
    # Otherwise people put the name first, or right after the id.
    leading = next((column for column in table.columns if column not in table.key), None)
    if leading not in texts or leading is None or leading.distinctness < 0.95 or leading not in varied:
        return []
    header = leading.header
    if header.is_id or header.has(words.PROSE | words.ATTRIBUTE | words.CODE | words.TITLE):
        return _only_label(table, texts)
    has_code_key = any(column.type == "text" and not column.header.is_id for column in table.key)
    is_short = all(len(value) <= 80 for value in leading.sample)
    return [leading] if is_short and (header.is_name or not has_code_key) else []


def _only_label(table: Table, texts: list[Column]) -> list[Column]:
    """Where rows have no key, people call them by a first column that tells them apart; a code, by its meaning."""
    first = table.columns[0]
    is_plain = not (
        table.key or first.header.is_name or first.header.is_id or first.header.has(words.PROSE | words.CODE)
    )
    is_short = all(len(value) <= 80 for value in first.sample)
    if is_plain and is_short and first in texts and _identifies([first], table):
        return [first]
    spelled_out = [
        c for c in texts if c.header.words[-1] in ("description", "desc") and _identifies([c], table)
    ]
    explains_code = table.key == [first] and first in texts and first.header.words[-1] == "code"
    return [c for c in spelled_out[:1] if explains_code and all(len(value) <= 40 for value in c.sample)]


def _key_is_name(table: Table, key: Column) -> bool:
    """A number plate or a part's code is what the thing is called; a ticket's number is only an id."""
    if key.type != "text" or key.left_out or key.join or is_event(table):
        return False
    return not key.header.ends_in(words.ID) or not any(re.search(r"\d", value) for value in key.sample)


def _other_names(table: Table) -> list[Column]:
    return [
        column
        for column in (table.kept if table.names else ())
        if column.type == "text" and column not in table.names and not column.join
        if column.header.joined in words.OTHER_NAME or ([column] == table.key and _is_code(column))
    ]
