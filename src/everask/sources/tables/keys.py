"""What identifies a table's rows, and what they are called."""

import math
import re
from collections.abc import Sequence
from itertools import combinations

from everask.errors import EveraskError
from everask.sources.tables import words
from everask.sources.tables.drafts import Column, Table
from everask.sources.tables.headers import Header, ends_in, noun_of, shortens, split_words
from everask.sources.tables.parties import holds_parties, holds_people

_AFTER_INITIAL = frozenset({"id", "no", "nr", "num", "number", "code"})
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])([A-Z\d]+([-_/ ][A-Z\d]+)*|[a-z\d-]+)")


def set_key_and_names(table: Table, tables: Sequence[Table]) -> None:
    """A first decision, which joins need. `settle` revises it in their light."""
    others = [other for other in tables if other.noun != table.noun]
    own = [
        column
        for column in table.columns
        if column.filled and not column.separator
        if not any(_refers_elsewhere(column, table, other) for other in others)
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
    shown = [column for column in own if not column.left_out]
    table.names = names if names is not None else _names(table, shown) or _qualified_name(table, shown)
    if key is None and not table.key and len(table.names) == 1 and _identifies(table.names, table):
        table.key = table.names


def settle(table: Table, tables: Sequence[Table]) -> None:
    chosen = table.entry.chosen
    if "name" not in chosen and any(column.join for column in table.names):
        table.names = []  # it is another thing's name
    if len(table.key) == 1 and (key := table.key[0]).join:
        if "class" not in chosen and not table.names and table.noun == " ".join(key.header.stem):
            table.noun = noun_of(table.name) or table.noun  # those things have a table of their own
        if "key" not in chosen and key.distinct < table.size:
            table.key = []  # the friend_id of a table of friends
    if "key" not in chosen and not table.key:
        referred = {column for other in tables for join in other.joins for column in join.targets}
        found = [c for c in table.kept if c in referred and _identifies([c], table)]
        table.key = found[:1] or _composite_key(table)
        if found and "name" not in chosen and not table.names:
            table.names = _only_label(table, [c for c in table.kept if c.type == "text" and not c.join])
    if "name" not in chosen and not table.names and len(table.key) == 1 and _key_is_name(table, table.key[0]):
        table.names = table.key
    other_names = table.chosen_columns("other_names")
    table.other_names = _other_names(table) if other_names is None else other_names


def _refers_elsewhere(column: Column, table: Table, other: Table) -> bool:
    header, noun = column.header, table.noun
    if "".join(header.stem) == noun.replace(" ", ""):
        return False
    twin = next((c for c in other.columns if c.header.joined == header.joined), None)
    if twin and noun.startswith(f"{other.noun} ") and _is_initial_id(twin, other):
        return True  # the pid of a paper's keywords
    if not header.mentions(other.noun):
        return False
    if " ".join(header.stem) == other.noun:
        return True
    if twin and twin.distinctness < 1:
        return False  # "has allergy" refers to allergies too, and is not their home
    if twin and column.distinctness < 1 and column.distinct < twin.distinct:
        return True
    return not (header.mentions(noun) or (header.is_name and header.stem == noun.split()[:1]))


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
    if header.joined == table.noun.replace(" ", "") + "id" or _is_initial_id(column, table):
        return True
    return header.is_id and (header.stem in ([], [table.prefix]) or header.mentions(table.noun))


def _is_initial_id(column: Column, table: Table) -> bool:
    """As DNO is among departments, and aid among authors."""
    initial, rest = column.header.joined[:1], column.header.joined[1:]
    is_spelled_so = initial == table.noun[:1] and rest in _AFTER_INITIAL
    return (
        is_spelled_so
        and column.distinct == table.size
        and (column.header.is_id or column in table.columns[:2])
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
        if _is_initial_id(column, table):
            return 4
        if (
            is_own_id(column, table) and share >= 0.75 and not _has_lines(column, table)
        ):  # a row entered twice should not cost the table its joins
            return (4 if share == 1 else 2) + bool(header.stem or header.joined == "id")
        if share < 1 or header.has(words.CODE - words.ID_BY_ITSELF):
            return 0
        if column is table.columns[0] and (header.is_id or _is_code(column)):
            return 3
        return header.ends_in(words.ID_BY_ITSELF)

    candidates = [column for column in own if _may_be_key(column) and merit(column)]
    return [max(candidates, key=merit)] if candidates else []


def _may_be_key(column: Column) -> bool:
    return column.type in ("text", "integer") or (column.type == "date" and column.header.is_id)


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
    family = family or first(frozenset({"family"}), texts) * len(given)  # by itself, it may be a plant's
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


def _qualified_name(table: Table, own: list[Column]) -> list[Column]:
    """As ep_title and CName are, wherever they stand. A manager's name or a street's is not the row's."""
    is_party = holds_parties(table)

    def is_own(header: Header) -> bool:
        stem = header.stem if header.is_name else header.words[:-1]
        is_akin = any(stem == key.header.stem for key in table.key) or set(stem) & set(table.noun.split())
        if not stem or is_akin or (len(stem) == 1 and shortens(stem[0], table.noun)):
            return True
        if not header.is_name:
            return not is_party  # a person's title is a job
        return is_party and bool(ends_in(stem, words.PARTIES))

    return [
        column
        for column in (() if is_event(table) else own)
        if column.type == "text" and column.distinct >= 0.85 * table.size
        if (column.header.is_name or column.header.ends_in(words.TITLE)) and is_own(column.header)
        if not (column.header.ends_in(words.TITLE) and holds_people(table))
    ][:1]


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
