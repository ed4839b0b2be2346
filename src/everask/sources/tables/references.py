"""The evidence that a column refers to a table's rows: its header, its values, and the shape that they form."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cache, lru_cache

from everask.sources.tables import words
from everask.sources.tables.drafts import Column, Join, Table
from everask.sources.tables.headers import Header, ends_in, noun_of, split_words
from everask.sources.tables.keys import is_own_id
from everask.sources.tables.links import Target, loose_sample
from everask.sources.tables.parties import holds_parties, holds_people, names_party

# The share of a column's values that must be found, with and without clear support from its header.
_HALF, NEARLY_ALL = 0.5, 0.9
_CHANCE = 0.002
_MEASURED = words.FIGURE | words.TRAIT | words.DURATION | {"per"}
_NO_REFERENCE = _MEASURED | words.PERIOD | words.DATE | words.PAST | words.CODE | words.ROW_NUMBER


class _Support(IntEnum):
    """How clearly a header says that its column holds the target's rows."""

    NONE = 0
    HINT = 1
    ROLE = 2
    HIERARCHY = 3
    SAME_HEADER = 4
    MENTION = 5
    NAMED = 6


def targets_of(table: Table) -> Iterator[Target]:
    codes = [
        column
        for column in table.columns
        if column.type == "text" and column.distinctness == 1 and not column.separator
        if column.header.is_id and (not column.header.stem or column.header.mentions(table.noun))
    ]
    # Other tables may repeat a left-out column's values. Joined, they point at the row and show nothing.
    hidden = [c for c in table.columns if c.left_out and c.distinctness == 1 and not _is_numeric(c)]
    key, name = table.key * (len(table.key) == 1), [table.full_name()] if table.names else []
    columns = dict.fromkeys([*key, *name, *codes, *hidden, *_spare_key(table)])
    return (Target(table, column) for column in columns)


def _spare_key(table: Table) -> list[Column]:
    """In a short table with no id for a key, a leading column that tells the rows apart may be one."""
    if table.key not in ([], table.names) or not Target.is_short(table):
        return []
    return [
        column
        for position, column in enumerate(table.columns[:2])
        if column.type in ("text", "integer") and column.distinct == table.size > 1 and not column.separator
        if column.header.is_id or not (position or column.header.has(_NO_REFERENCE | words.PROSE))
        if column.header.joined not in words.ROW_NUMBER
    ][:1]


def fullness(table: Table, column: Column) -> tuple[int, bool, bool, int, str]:
    """Of two tables that list the same things, the fuller is their home."""
    has_names = table.names not in ([], [column])
    return column.distinct, has_names, is_own_id(column, table), len(table.columns), table.name


def inferred_join(table: Table, column: Column, targets: list[Target]) -> Join | None:
    """None where nothing fits, or two tables fit alike."""
    is_date_key = column.type == "date" and column.header.is_id
    if not (column.type in ("text", "integer") or is_date_key) or not column.sample:
        return None
    loosely = cache(lambda: loose_sample(table, column))
    scores: dict[Target, tuple[int, float, bool]] = {}
    for target in targets:
        if not _may_refer(table, column, target):
            continue
        support = _support(table, column, target)
        if not support and not _is_distinctive(column, target):
            continue
        is_meant = support > _Support.NONE and target.table.noun == noun_of(target.table.name)
        home = target if is_meant and support != _Support.SAME_HEADER else _home(target, targets)
        share = home.share_of(column, loosely())
        if share >= (_HALF if support > _Support.HINT else NEARLY_ALL) and home.column is not column:
            score = int(support), share, home.table is table
            scores[home] = max(score, scores.get(home, score))
    for target, score in sorted(scores.items(), key=lambda item: item[1], reverse=True):
        rivals = [t.table.name for t, s in scores.items() if s == score and t.table is not target.table]
        if rivals:
            names = " and ".join([target.table.name, *rivals])
            table.notes.append(f"{column.header.text} is not joined, as it fits {names} alike")
            return None
        join = target.join(table, column)
        # A second spelling of the row's own name refers to nothing.
        if target.table is not table or target.share_of_own_rows(join) < 0.5:
            return join
    return None


def _home(target: Target, targets: list[Target]) -> Target:
    """Where a key is itself a reference, as a link table's may be, the rows that it refers to."""
    onward = target.column.join
    return next((other for other in targets if onward and onward.targets == (other.column,)), target)


def _is_numeric(column: Column) -> bool:
    return column.type == "integer" or all(value.isdigit() for value in column.sample)


@lru_cache(maxsize=64)
def _unnumbered(header: Header) -> Header:
    """team_id_1 and team_id_2 both hold teams."""
    return Header(re.sub(r"(?<=[^\W\d_]{2})[ _]?\d$", "", header.text))


def _may_refer(table: Table, column: Column, target: Target) -> bool:
    header, home, theirs = column.header, target.table, target.column
    same_header = header.joined == theirs.header.joined
    if home is table and theirs.join and header.mentions(table.noun):
        return False  # the leg number of a flight leg, whose key is its flight's
    if column is theirs or (column.type == "date") != (theirs.type == "date" and header.is_id):
        return False
    if [column] != table.key and column not in table.names:
        is_rival = same_header and [column] == _spare_key(table) and not header.mentions(home.noun)
        return not is_rival or fullness(table, column) < fullness(home, theirs)
    if home is table or {c.header for c in table.columns} == {c.header for c in home.columns}:
        return False  # this year's and last year's sheets
    if header.joined == home.noun.replace(" ", "") + theirs.header.joined:
        return True  # ship_callsign, with one row for each ship
    # Two tables about the same things: the lesser refers to the fuller, and never both ways.
    if fullness(table, column) >= fullness(home, theirs):
        return False
    if column in table.names:
        return same_header and table.key in ([], [column])
    # Each table numbers its own rows, so under another header only scattered numbers are evidence.
    return same_header or _is_scattered(column, target) or _is_kind_of_person(table, target)


def _is_kind_of_person(table: Table, target: Target) -> bool:
    """As gymnasts are, who have no names but those in a table of people."""
    people = target.table
    if table.names or not (target.is_key and people.noun == "person" and people.names):
        return False
    has_reference = any(c.header.joined == target.column.header.joined for c in table.columns)
    return holds_people(table) and not (
        has_reference or any(c.header.mentions("person") for c in table.columns)
    )


def _support(table: Table, column: Column, target: Target) -> _Support:
    header, theirs, noun = _unnumbered(column.header), target.column.header, target.table.noun
    if "".join(header.stem) == noun.replace(" ", ""):
        return _Support.NAMED
    is_figure = column.type == "integer" and not header.is_id and header.has(_MEASURED)
    if not is_figure and (header.mentions(noun) or (column.separator and header.words[-1] == noun + "s")):
        return _Support.MENTION
    is_key = target.is_key or [target.column] == _spare_key(target.table)
    own_kind = theirs.stem and (is_key or target.column.left_out) and theirs.joined not in words.TITLE
    if own_kind and _ends_with(header, theirs):
        return _Support.SAME_HEADER
    if is_figure or not target.is_key:
        return _Support.NONE
    if [column] == table.key:
        return _Support.HINT if _is_kind_of_person(table, target) else _Support.NONE
    if target.table is table:
        return _support_within(column, header, target)
    if _is_role(header, words.STAFF_ROLE) and ends_in(split_words(noun), words.STAFF):
        return _Support.ROLE
    if _has_superior_or_actor(header, target.table):
        return _Support.ROLE
    return _Support.HINT if _hints_at(header, noun) else _Support.NONE


def _ends_with(header: Header, theirs: Header) -> bool:
    if not theirs.joined.isascii():
        return header.joined.endswith(theirs.joined)
    return any("".join(header.words[at:]) == theirs.joined for at in range(len(header.words)))


def _is_role(header: Header, known: frozenset[str]) -> bool:
    return "".join(header.stem) in known or bool(ends_in(header.stem, known))


def _has_superior_or_actor(header: Header, people: Table) -> bool:
    is_reference = header.is_id or header.joined not in ("lead", "head")
    are_people = bool(ends_in(split_words(people.noun), words.PEOPLE))
    return is_reference and are_people and _is_role(header, words.SUPERIOR | words.ACTOR)


def _hints_at(header: Header, noun: str) -> bool:
    """As claim_id does at claim headers, scope_id at telescopes and member_in_charge_id at members."""
    if not (header.is_id and header.stem and noun.isascii()):
        return False
    first, *rest = header.stem
    if rest:
        return first == noun and rest[0] in words.LINKS
    return len(first) > 3 and (noun.endswith(first) or noun.split()[0] == first)


def _support_within(column: Column, header: Header, target: Target) -> _Support:
    """For a reference to the column's own table. A teacher's mentor is a teacher, but a shop's manager is no shop."""
    table = target.table
    if header.stem and (header.stem[0] in words.PARENT or _is_role(header, words.PARENT)):
        return _Support.HIERARCHY
    is_superior = _is_role(header, words.SUPERIOR) and (header.is_id or header.joined not in ("lead", "head"))
    is_person = is_superior or (names_party(header.stem) and (header.is_id or header.stem[-1] == "by"))
    # Where most rows have a value, it is no accident if just those at the top lack one.
    is_mostly_filled = header.is_id and 2 * column.filled > table.size
    if ((is_person and holds_people(table)) or is_mostly_filled) and target.is_forest(column):
        return _Support.HIERARCHY if is_person else _Support.HINT
    if _has_superior_or_actor(header, table):
        return _Support.ROLE
    return _Support.HINT if is_superior and _has_top(column, target) else _Support.NONE


def _has_top(column: Column, target: Target) -> bool:
    """Few rows are referred to, and some row has nobody above it."""
    join = target.join(target.table, column)
    has_top = column.filled < target.table.size or target.share_of_own_rows(join) > 0
    return has_top and target.share(join) == 1 and column.distinctness < 1


def _is_distinctive(column: Column, target: Target) -> bool:
    """Letters, and numbers counted from 1, are found in any key, so only a header can vouch for them."""
    header, sample = _unnumbered(column.header), column.sample
    if not _is_numeric(column):
        return column.type == "text" and len(sample) > 1 and min(map(len, sample)) > 1
    is_id = header.is_id and not header.has(words.CODE)
    if is_id and len(sample) > 2 and all(len(value) > 3 for value in target.column.sample):
        return True
    if not (target.is_key and (keys := target.numbers) and len(sample) > 1):
        return False
    is_party, is_large = names_party(header.stem), keys[0] > 1000 and _may_hold_keys(header, target)
    if (is_id or is_party or is_large) and all(map(str.isdecimal, sample)):
        own = sorted(map(int, sample))
        spans_key = len(own) > 2 and 2 * (own[-1] - own[0]) > keys[-1] - keys[0]
        is_offset = (is_id or is_party) and keys[0] > target.table.size
        if spans_key and (is_offset or (is_party and holds_parties(target.table))):
            return True
        # Few numbers of this size are keys. A run from the first key may be another table's own numbering.
        is_rare = is_large and (target.table.size / keys[-1]) ** len(own) < _CHANCE
        if is_rare and (spans_key or own[0] > keys[0]):
            return True
    return _is_scattered(column, target)


def _may_hold_keys(header: Header, target: Target) -> bool:
    return Target.is_short(target.table) and (header.is_id or not header.has(_NO_REFERENCE))


def _is_scattered(column: Column, target: Target) -> bool:
    """Whether the key has such gaps that this many numbers would not all be found in it by chance."""
    if not (target.is_key and column.type == "integer" and (keys := target.numbers)):
        return False
    density = target.column.distinct / (keys[-1] - keys[0] + 1)
    if 2 * density >= 1 or not _may_hold_keys(column.header, target):
        return False
    own = set(map(int, column.sample))
    runs = sum(value - 1 not in own for value in own)  # neighbours are found together
    # Small numbers crowd together, among keys as among counts.
    return runs > 1 and density**runs < _CHANCE and 2 * sum(value > 100 for value in own) > len(own)
