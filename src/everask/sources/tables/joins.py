"""Which columns refer to the rows of a table."""

from collections.abc import Iterator, Sequence

from everask.errors import EveraskError
from everask.language.lexicon import shared_lexicon
from everask.sources.tables import words
from everask.sources.tables.drafts import Column, Join, Table
from everask.sources.tables.headers import ends_in, singular, split_words, squeezed
from everask.sources.tables.links import Target, loose_sample

# The share of a column's values that must be found, with and without support from its header.
_SUPPORTED, _UNSUPPORTED = 0.5, 0.9


def _is_numeric(column: Column) -> bool:
    return column.type == "integer" or all(value.isdigit() for value in column.sample)


def set_joins(tables: Sequence[Table]) -> None:
    targets = [target for table in tables for target in _targets(table)]
    for table in tables:
        for column in table.kept:
            if "join" in column.entry.chosen:
                column.join = _chosen(table, column, tables, targets)
            elif not column.is_added:
                column.join = next(_declared(table, tables, [column]), None) or _inferred(
                    table, column, targets
                )
        table.joins = [column.join for column in table.kept if column.join]


def set_composite_joins(tables: Sequence[Table]) -> None:
    """Over several columns, once every key is known."""
    for table in tables:
        if (chosen := table.entry.chosen.get("joins")) is not None:
            table.joins += [_chosen_composite(table, tables, *pair) for pair in chosen.items()]
            continue
        declared = list(_declared(table, tables, None))
        others = [
            other for other in tables if other is not table and all(j.table is not other for j in declared)
        ]
        table.joins += [*declared, *filter(None, (_composite(table, other) for other in others))]


def _composite(table: Table, other: Table) -> Join | None:
    """By the columns that two tables share, if they tell the rows of one apart and no single one does."""
    if any(join.table is table for join in other.joins) or any(join.table is other for join in table.joins):
        return None
    own = {squeezed(c.header.text): c for c in table.kept if not (c.separator or c.is_added)}
    shared = [c for c in other.kept if squeezed(c.header.text) in own and not (c.separator or c.is_added)]
    shared = [c for c in shared if c.type != "decimal" and not (c.is_number and c.header.has(words.FIGURE))]
    theirs = other.key if len(other.key) > 1 and set(other.key) <= set(shared) else shared
    if not 1 < len(theirs) < 4 or len(theirs) == len(other.kept):
        return None
    if (
        any(c.distinct == other.size or c.filled < other.size for c in theirs)
        or other.count_distinct(theirs) < other.size
    ):
        return None
    columns = [own[squeezed(column.header.text)] for column in theirs]
    target = Target(other, *theirs)
    join = target.join(table, *columns)
    return join._replace(label=other.noun) if target.share(join) >= _UNSUPPORTED else None


def _chosen_composite(table: Table, tables: Sequence[Table], name: str, headers: list[str]) -> Join:
    columns = table.named_columns(table.entry, "joins", headers)
    other = next((other for other in tables if squeezed(other.name) == squeezed(name)), None)
    theirs = [
        c for h in headers for c in (other.kept if other else ()) if squeezed(c.header.text) == squeezed(h)
    ]
    theirs = theirs if len(theirs) == len(columns) or not other else other.key
    if not other or len(theirs) != len(columns) or not columns:
        raise EveraskError(
            f'In the mapping, {table.entry.heading} joins names "{name}", which is no table that has those columns, '
            f"or a key of as many. The tables are: {', '.join(table.name for table in tables)}."
        )
    return Target(other, *theirs).join(table, *columns)._replace(label=other.noun)


def _targets(table: Table) -> Iterator[Target]:
    codes = [
        column
        for column in table.columns
        if column.type == "text" and column.distinctness == 1 and not column.separator
        if column.header.is_id and (not column.header.stem or column.header.mentions(table.noun))
    ]
    # Other tables may repeat a left-out column's values. Joined, they point at the row and show nothing.
    hidden = [c for c in table.columns if c.left_out and c.distinctness == 1 and not _is_numeric(c)]
    key, name = table.key * (len(table.key) == 1), [table.full_name()] if table.names else []
    return (Target(table, column) for column in dict.fromkeys([*key, *name, *codes, *hidden]))


def _chosen(table: Table, column: Column, tables: Sequence[Table], targets: list[Target]) -> Join | None:
    wanted = column.entry.chosen["join"]
    if not wanted:
        return None
    options = [target for target in targets if squeezed(target.table.name) == squeezed(wanted)] or [
        target
        for target in (*targets, *(Target(some, other) for some in tables for other in some.columns))
        if squeezed(target.table.name + target.column.header.text) == squeezed(wanted)
    ]
    place = f'In the mapping, {column.entry.heading} join = "{wanted}"'
    if not options:
        raise EveraskError(
            f'{place} names no column, nor a table with a key. Write "table.column", or "" for no join. '
            f"The tables are: {', '.join(table.name for table in tables)}."
        )
    join = max((target.join(table, column) for target in options), key=options[0].share)
    if column.filled and not options[0].share(join):
        raise EveraskError(
            f'{place}: no value, such as "{column.sample[0]}", matches one row. Name another column.'
        )
    return join


def _declared(table: Table, tables: Sequence[Table], wanted: list[Column] | None) -> Iterator[Join]:
    """A database's foreign keys: that of the `wanted` column, or else those of several columns."""

    def named(some: Table, headers: Sequence[str]) -> list[Column]:
        return [c for header in headers for c in some.columns if c.header.text.lower() == header.lower()]

    grid = table.blocks[0].grid
    for reference in grid.references:
        columns = named(table, reference.columns)
        if columns != wanted and (wanted or len(columns) < 2 or any(c.left_out for c in columns)):
            continue
        for other in tables:
            theirs = named(other, reference.targets or other.blocks[0].grid.key)
            is_meant = other.name.rsplit("/", 1)[-1].lower() == reference.table.lower()
            if is_meant and other.blocks[0].grid.path == grid.path and len(theirs) == len(columns):
                yield Target(other, *theirs).join(table, *columns)._replace(label=other.noun)


def _inferred(table: Table, column: Column, targets: list[Target]) -> Join | None:
    if column.type not in ("text", "integer") or not column.sample:
        return None
    numeric, loosely = _is_numeric(column), loose_sample(table, column)
    scored = []
    for target in targets:
        if not _may_refer(table, column, target):
            continue
        support = _support(table, column, target)
        if not support and not _is_distinctive(column, column.sample, target, numeric):
            continue
        if (share := target.share_of(column, loosely)) >= (_SUPPORTED if support else _UNSUPPORTED):
            scored.append(((support, share, target.table is table), target))
    scored.sort(key=lambda item: item[0], reverse=True)
    for score, target in scored:
        rivals = [other.table.name for s, other in scored if s == score and other.table is not target.table]
        if rivals:
            names = " and ".join([target.table.name, *rivals])
            table.notes.append(f"{column.header.text} is not joined, as it fits {names} alike")
            return None
        join = target.join(table, column)
        # A second spelling of the row's own name refers to nothing.
        if target.table is not table or target.share_of_own_rows(join) < 0.5:
            return join
    return None


def _is_distinctive(column: Column, sample: list[str], target: Target, numeric: bool) -> bool:
    """Letters, and numbers counted from 1, are found in any key, so only a header can vouch for them."""
    if not numeric:
        return len(sample) > 1 and min(map(len, sample)) > 1
    is_id = column.header.is_id and not column.header.has(words.CODE)
    keys = target.column.sample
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


def _may_refer(table: Table, column: Column, target: Target) -> bool:
    if [column] != table.key and column not in table.names:
        return column is not target.column
    if target.table is table or {c.header for c in table.columns} == {c.header for c in target.table.columns}:
        return False  # this year's and last year's sheets
    if column.header.joined == target.table.noun.replace(" ", "") + target.column.header.joined:
        return True  # ship_callsign, with one row for each ship

    def weight(table: Table, column: Column) -> tuple[int, bool, int, str]:
        return column.distinct, table.names not in ([], [column]), len(table.columns), table.name

    # Two tables about the same things: the lesser refers to the fuller, and never both ways.
    same_header = column.header.joined == target.column.header.joined
    has_own_id = column in table.names and table.key not in ([], [column])
    return same_header and not has_own_id and weight(table, column) < weight(target.table, target.column)


def _support(table: Table, column: Column, target: Target) -> int:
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
    if is_role(words.STAFF_ROLE) and ends_in(split_words(noun), words.STAFF) and not is_self:
        return 2
    if is_reference and are_people and (is_role(words.SUPERIOR) or is_role(words.ACTOR)):
        return 2
    # A teacher's supervisor is a teacher, but a shop's manager is no shop.
    return int(is_reference and is_self and is_role(words.SUPERIOR) and _forms_tree(column, target))


def _forms_tree(column: Column, target: Target) -> bool:
    """Few rows are referred to, and some row has nobody above it."""
    join = target.join(target.table, column)
    has_top = column.filled < target.table.size or target.share_of_own_rows(join) > 0
    return has_top and target.share(join) == 1 and column.distinctness < 1
