"""Which columns refer to the rows of a table."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from everask.errors import EveraskError
from everask.language.lexicon import shared_lexicon
from everask.sources.tables import words
from everask.sources.tables.cells import folded
from everask.sources.tables.headers import ends_in, singular, split_words, squeezed
from everask.sources.tables.model import Column, Join, Table

# The share of a column's values that must be found, with and without support from its header.
_SUPPORTED, _UNSUPPORTED = 0.5, 0.9


def _loose(value: str) -> str:
    return value.lstrip("0") if value.isdigit() else folded(value)  # spreadsheets drop leading zeros


def _is_numeric(column: Column) -> bool:
    return column.type == "integer" or all(value.isdigit() for value in column.sample())


class _Target:
    """A column by whose values other columns may name this table's rows."""

    def __init__(self, table: Table, column: Column) -> None:
        self.table, self.column = table, column
        self.is_key = table.key == [column]

    @cached_property
    def _exact(self) -> dict[str, int]:
        column = self.column
        rows = column.rows[np.unique(column.codes, return_index=True)[1]]
        if not self.is_key:
            rows[column.counts() > 1] = -1  # a shared name does not say which row is meant
        return dict(zip(column.values, rows.tolist(), strict=True))

    @cached_property
    def _loosely(self) -> dict[str, int]:
        return {_loose(value): row for value, row in self._exact.items()}

    def rows(self, values: list[str]) -> list[int]:
        exact = self._exact
        return [exact[v] if v in exact else self._loosely.get(_loose(v), -1) for v in values]

    def join(self, column: Column) -> Join:
        return Join(self.table, self.column, np.array(self.rows(column.values), np.int32))


def set_joins(tables: Sequence[Table]) -> None:
    targets = [target for table in tables for target in _targets(table)]
    for table in tables:
        for column in table.kept:
            if "join" in column.entry.chosen:
                column.join = _chosen(column, tables, targets)
            else:
                column.join = _declared(table, column, tables) or _inferred(table, column, targets)
            if column.join and (lost := int((column.join.rows < 0).sum())):
                table.notes.append(
                    f"{column.header.text}: values that match no single row of {column.join.table.name}: {lost:,}"
                )


def _targets(table: Table) -> Iterator[_Target]:
    key = table.key if len(table.key) == 1 else []
    name = table.full_name()
    codes = [
        column
        for column in table.columns
        if column.type == "text" and column.distinctness == 1 and not column.separator
        if column.header.is_id and (not column.header.stem or column.header.mentions(table.noun))
    ]
    # Other tables may repeat a left-out column's values. Joined, they point at the row and show nothing.
    hidden = [c for c in table.columns if c.left_out and c.distinctness == 1 and not _is_numeric(c)]
    for column in dict.fromkeys([*key, *([name] if name else []), *codes, *hidden]):
        yield _Target(table, column)


def _chosen(column: Column, tables: Sequence[Table], targets: list[_Target]) -> Join | None:
    wanted = column.entry.chosen["join"]
    if not wanted:
        return None
    options = [target for target in targets if squeezed(target.table.name) == squeezed(wanted)] or [
        target
        for target in (*targets, *(_Target(table, other) for table in tables for other in table.columns))
        if squeezed(target.table.name + target.column.header.text) == squeezed(wanted)
    ]
    place = f'In the mapping, {column.entry.heading} join = "{wanted}"'
    if not options:
        raise EveraskError(
            f'{place} names no column, nor a table with a key. Write "table.column", or "" for no join. '
            f"The tables are: {', '.join(table.name for table in tables)}."
        )
    join = max((target.join(column) for target in options), key=lambda join: int((join.rows >= 0).sum()))
    if column.values and (join.rows < 0).all():
        raise EveraskError(
            f'{place}: no value, such as "{column.values[0]}", matches one row. Name another column.'
        )
    return join


def _declared(table: Table, column: Column, tables: Sequence[Table]) -> Join | None:
    for reference in (r for r in table.references if r.column.lower() == column.header.text.lower()):
        for other in tables:
            if other.file == table.file and other.name.rsplit("/", 1)[-1].lower() == reference.table.lower():
                wanted = (reference.target or "".join(other.declared_key)).lower()
                for target in (c for c in other.columns if c.header.text.lower() == wanted):
                    return _Target(other, target).join(column)
    return None


def _inferred(table: Table, column: Column, targets: list[_Target]) -> Join | None:
    if column.type not in ("text", "integer") or not column.values:
        return None
    sample = column.sample()
    numeric = _is_numeric(column)
    scored = []
    for target in targets:
        if not _may_refer(table, column, target):
            continue
        support = _support(table, column, target)
        if not support and not _is_distinctive(column, sample, target, numeric):
            continue
        share = sum(row >= 0 for row in target.rows(sample)) / len(sample)
        if share >= (_SUPPORTED if support else _UNSUPPORTED):
            scored.append(((support, share, target.table is table), target))
    scored.sort(key=lambda item: item[0], reverse=True)
    for score, target in scored:
        rivals = [other.table.name for s, other in scored if s == score and other.table is not target.table]
        if rivals:
            names = " and ".join([target.table.name, *rivals])
            table.notes.append(f"{column.header.text} is not joined, as it fits {names} alike")
            return None
        join = target.join(column)
        # A second spelling of the row's own name refers to nothing.
        if target.table is not table or (join.rows[column.codes] == column.rows).mean() < 0.5:
            return join
    return None


def _is_distinctive(column: Column, sample: list[str], target: _Target, numeric: bool) -> bool:
    """Letters, and numbers counted from 1, are found in any key, so only a header can vouch for them."""
    if not numeric:
        return len(sample) > 1 and min(map(len, sample)) > 1
    is_id = column.header.is_id and not column.header.has(words.CODE)
    keys = target.column.sample()
    if len(sample) < 3 or (is_id and all(len(value) > 3 for value in keys)):
        return len(sample) > 2
    names_party = _names_party(column.header.stem)
    if not (target.is_key and (is_id or names_party) and all(map(str.isdecimal, sample + keys))):
        return False
    own, theirs = (sorted(map(int, values)) for values in (sample, keys))
    spans_key = 2 * (own[-1] - own[0]) > theirs[-1] - theirs[0]
    return spans_key and (theirs[0] > target.table.size or (names_party and _holds_parties(target.table)))


def _names_party(stem: list[str]) -> bool:
    """As holder and sold_by do. A plural would be a count."""
    last = "".join(stem[-1:])
    return (
        last in words.ROLE
        or (last == "by" and len(stem) > 1)
        or (last == singular(last) and shared_lexicon().category(last) == "person")
    )


def _holds_parties(table: Table) -> bool:
    noun = "".join(split_words(table.noun)[-1:])
    return (
        len(table.names) > 1
        or noun in words.PARTIES
        or shared_lexicon().category(noun) in ("person", "group")
    )


def _may_refer(table: Table, column: Column, target: _Target) -> bool:
    if [column] != table.key and column not in table.names:
        return column is not target.column
    if target.table is table or {c.header for c in table.columns} == {c.header for c in target.table.columns}:
        return False  # this year's and last year's sheets
    if column.header.joined == target.table.noun.replace(" ", "") + target.column.header.joined:
        return True  # ship_callsign, with one row for each ship

    def weight(table: Table, column: Column) -> tuple[int, bool, int, str]:
        return len(column.values), table.names not in ([], [column]), len(table.columns), table.name

    # Two tables about the same things: the lesser refers to the fuller, and never both ways.
    same_header = column.header.joined == target.column.header.joined
    has_own_id = column in table.names and table.key not in ([], [column])
    return same_header and not has_own_id and weight(table, column) < weight(target.table, target.column)


def _support(table: Table, column: Column, target: _Target) -> int:
    """How clearly the header says that it holds the target's rows."""
    header, theirs, noun = column.header, target.column.header, target.table.noun
    if "".join(header.stem) == noun.replace(" ", ""):
        return 4
    if header.mentions(noun) or (column.separator and header.words[-1] == noun + "s"):
        return 3
    own_kind = theirs.stem and (target.is_key or target.column.left_out) and theirs.joined not in words.TITLE
    if own_kind and any("".join(header.words[i:]) == theirs.joined for i in range(len(header.words))):
        return 3
    if not target.is_key:
        return 0

    def is_role(known: frozenset[str]) -> bool:
        return "".join(header.stem) in known or bool(ends_in(header.stem, known))

    is_self, are_people = target.table is table, bool(ends_in(split_words(noun), words.PEOPLE))
    if is_self and header.stem and (header.stem[0] in words.PARENT or is_role(words.PARENT)):
        return 2
    is_reference = header.is_id or header.joined not in ("lead", "head")
    if is_reference and are_people and (is_role(words.SUPERIOR) or is_role(words.ACTOR)):
        return 2
    # A teacher's supervisor is a teacher, but a shop's manager is no shop.
    return int(is_reference and is_self and is_role(words.SUPERIOR) and _forms_tree(column, target))


def _forms_tree(column: Column, target: _Target) -> bool:
    """Few rows are referred to, and some row has nobody above it."""
    above = target.join(column).rows[column.codes]
    has_top = len(column.rows) < target.table.size or bool((above == column.rows).any())
    return has_top and bool((above >= 0).all()) and column.distinctness < 1
