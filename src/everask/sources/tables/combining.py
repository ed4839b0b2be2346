"""From files to tables. Sheets with the same columns are one table, with their origin as a column."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PurePath

from everask.errors import EveraskError
from everask.progress import Progress
from everask.query.sql_text import text
from everask.sources.tables import words
from everask.sources.tables.blocks import blocks_of
from everask.sources.tables.corrections import READING, Corrections, Entry, original_name
from everask.sources.tables.drafts import Column, Table
from everask.sources.tables.formats import SUFFIXES
from everask.sources.tables.grids import Block, Source
from everask.sources.tables.headers import noun_of, singular, split_words, squeezed
from everask.sources.tables.periods import read_period
from everask.sources.tables.readers import sources_in
from everask.sources.tables.rows import SECTION, Body
from everask.sources.tables.sheets import MAX_CELLS, too_large
from everask.sources.tables.staging import Staging


def gather(files: Sequence[Path], corrections: Corrections, db: Staging, progress: Progress) -> list[Table]:
    """Each table with its columns, and their entries in the mapping."""
    sources = [source for path in files for source in sources_in(path, db)]
    unread, blocks, entries = list[Table](), list[Block](), dict[str, Entry]()
    for done, (source, name) in enumerate(zip(sources, _names(sources, db), strict=True)):
        progress(f"Reading {source.path.name}", done / len(sources))
        entry = entries[name] = corrections.part(name)
        if source.is_aside:
            entry.chosen.setdefault("leave_out", True)
        if entry.chosen.get("leave_out") and not corrections.parts_of(name):
            unread.append(Table(name, entry, db, unread=source))
            files = [path for path in files if path != source.path]
            continue
        inherited = {} if corrections.table(name) is entry else entry.remembered
        reading = Entry(entry.heading, inherited | entry.chosen)
        blocks += blocks_of(grid := source.read(reading.chosen.get("encoding")), name, reading)
        if sum(grid.height * grid.width for grid in {block.grid for block in blocks}) > MAX_CELLS:
            raise too_large(f"With {grid.origin}, the data", f"{MAX_CELLS:,} cells")
    if empty := [path for path in files if not any(block.grid.path == path for block in blocks)]:
        raise EveraskError(f"{empty[0]} is empty. Export it again, or leave it out.")
    tables, present = (
        list[Table](),
        [*entries, *(name.rsplit("/", 1)[-1] for name in (t.name for t in unread))],
    )
    groups = _groups(blocks, corrections)
    taken = {
        squeezed(name) for name in (*(t.name for t in unread), *(g[0].name for g in groups if not g[1:]))
    }
    for group in groups:
        names = _table_names(group, corrections, taken)
        present += names
        table = Table(names[0], corrections.combined(names[0], names[1:]), db, group)
        table.entry_for, table.former_names = partial(corrections.column, names), names
        own = {name: entries[name] for name in names[1:] if name in entries}.values()
        table.part_entries = [
            Entry(e.heading, {s: e.chosen[s] for s in READING if s in e.chosen}) for e in own
        ]
        _set_columns(table)
        tables.append(table)
    corrections.check_tables(present, [table.name for table in (*tables, *unread)])
    _keep_copies_out(tables)
    return tables + unread


def _names(sources: Sequence[Source], db: Staging) -> list[str]:
    """Each sheet's name, after as much of its path as tells it from the others."""

    def printable(name: str) -> str:
        return " ".join(db.tidied([name.encode(errors="replace").decode()])[0].split()) or "table"

    names = [printable(source.name) for source in sources]
    paths = [list(source.path.absolute().parts) for source in sources]
    while max((uses := Counter(map(squeezed, names))).values(), default=0) > 1:
        for index, name in enumerate(names):
            if uses[squeezed(name)] > 1:
                names[index] = f"{printable(paths[index].pop()) if paths[index] else index}/{name}"
    return names


def _fixed_headers(block: Block) -> set[str]:
    """Those that are not periods, which change from one year's sheet to the next."""
    return {squeezed(header.text) for header in block.headers if not read_period(header.text)}


def _groups(blocks: list[Block], corrections: Corrections) -> list[list[Block]]:
    def stays_apart(block: Block) -> bool:
        entries = map(corrections.table, corrections.known_names([block.name]))
        is_database = block.grid.headers is not None and block.grid.path.suffix.lower() != ".parquet"
        choices = [entry.chosen["combine"] for entry in entries if "combine" in entry.chosen]
        return not all(choices) if choices else is_database

    groups: list[list[Block]] = []
    open_groups: list[list[Block]] = []
    for block in blocks:
        is_forced = corrections.table(block.name).chosen.get("combine")
        kin = (group for group in open_groups if _belong_together(group[0], block, bool(is_forced)))
        if not stays_apart(block) and (group := next(kin, None)):
            group.append(block)
        else:
            groups.append([block])
            open_groups += groups[-1:] * (not stays_apart(block))
    return groups


def _belong_together(first: Block, second: Block, is_forced: bool) -> bool:
    names = [(b.title if first.grid is second.grid else _last(b.name)).lower() for b in (first, second)]
    nouns = [split_words(noun_of(original_name(name))) for name in names]
    differing = set(split_words(names[0])) ^ set(split_words(names[1]))
    if differing & words.SCENARIO and not is_forced:
        return False
    is_series = is_forced or (nouns[0] == nouns[1] and (first.grid is not second.grid or bool(differing)))
    own, other = _fixed_headers(first), _fixed_headers(second)
    if own != other or (len(own) < len(first.headers)) != (len(other) < len(second.headers)):
        return is_series and len(own & other) >= max(0.75 * len(own | other), 2)  # an export gains a column
    are_plural = all(name and singular(name.split()[-1]) != name.split()[-1] for name in names)
    return is_series or not ((are_plural and nouns[0][-1:] != nouns[1][-1:]) or _share_ids(first, second))


def _last(name: str) -> str:
    return name.rsplit("/", 1)[-1]


def _share_ids(first: Block, second: Block) -> bool:
    """Two lists that each number their own things from 1."""
    header = first.headers[0]
    if not header.is_id or header.stem or header != second.headers[0] or len(first.headers) > 3:
        return False
    ids = (f"SELECT {block.cells[0]} FROM {block.body}" for block in (first, second))
    return bool(first.grid.db.rows(f"{' INTERSECT '.join(ids)} LIMIT 1"))


def _table_names(group: list[Block], corrections: Corrections, taken: set[str]) -> list[str]:
    """Its own, then the others that it has had in the mapping. It keeps its name when a part is added."""
    parts = [block.name for block in group]
    if len(group) == 1:
        known = [name for name in corrections.known_names(parts) if squeezed(name) not in taken]
        is_last_part = known and corrections.table(known[0]).chosen.get("combine") is not False
        return known[:1] + parts if is_last_part else parts + known
    lasts = [original_name(_last(part)) for part in parts]
    known, pieces = corrections.known_names([*parts, *lasts]), list(map(_pieces, lasts))
    stem = " ".join(
        piece for piece in pieces[0] if all(piece.lower() in map(str.lower, own) for own in pieces)
    )
    paths = {block.grid.path for block in group}
    home = group[0].grid.path.stem if len(paths) == 1 else "data"
    whole = [name for name in known if corrections.parts_of(name) or len(known) == 1]
    options = [
        *whole,
        *[parts[0]] * (len({block.grid for block in group}) == 1),
        stem,
        home,
        " + ".join(parts[:2]),
    ]
    name = next(name for name in options if name and squeezed(name) not in taken)
    taken.add(squeezed(name))
    return [name, *(other for other in dict.fromkeys([*known, *parts]) if squeezed(other) != squeezed(name))]


def _set_columns(table: Table) -> None:
    known: dict[str, Column] = {}
    for block in table.blocks:
        for position, header in zip(block.positions, block.headers, strict=True):
            if (key := squeezed(header.text)) not in known:
                known[key] = Column(header, f"c{len(known)}", table.entry_for(header.text))
            if position in block.grid.hidden_columns and "leave_out" not in known[key].entry.chosen:
                known[key].entry.chosen["leave_out"] = True
                table.notes.append(f"{header.text} is hidden in the workbook, so it starts as left out")
    table.columns = list(known.values())


def _keep_copies_out(tables: list[Table]) -> None:
    """A column that is left out of one table stays out of a table that is new, or much like that one."""
    for table in tables:
        hidden = {squeezed(column.header.text) for column in table.columns if column.left_out}
        headers = {squeezed(column.header.text) for column in table.columns}
        for other in tables if hidden and table.entry.remembered else ():
            is_new = not other.entry.remembered
            for column in other.columns:
                if squeezed(column.header.text) not in hidden or "leave_out" in column.entry.chosen:
                    continue
                is_alike = 2 * len(headers & {squeezed(c.header.text) for c in other.columns}) > len(headers)
                if is_new or (is_alike and not column.entry.remembered):
                    column.entry.chosen["leave_out"] = True
                    other.notes.append(f"{column.header.text} starts as left out, as it is in {table.name}")


def find_rows(table: Table) -> None:
    """Set the relation that holds the rows of all its parts, as text."""
    known = {squeezed(column.header.text): column for column in table.columns}
    selects = [
        Body(block, table, [known[squeezed(header.text)] for header in block.headers]).select()
        for block in table.blocks
    ]
    parts = (f"(SELECT {index} AS block, * FROM ({select}))" for index, select in enumerate(selects))
    added = ""
    if table.layout.get("sections"):
        added += f", {SECTION} AS {table.add_column(SECTION).cell}"
    if len(table.blocks) > 1:
        header, origins = _origins(table)
        table.origin_column = table.add_column(header)
        added += f", [{', '.join(map(text, origins))}][block + 1] AS {table.origin_column.cell}"
    table.relation = table.db.view(f"SELECT *{added} FROM ({' UNION ALL BY NAME '.join(parts)})")
    table.size = table.db.value(f"SELECT count(*) FROM {table.relation}")
    for grid in dict.fromkeys(block.grid for block in table.blocks):
        if grid.unsure_letters:
            settings = tuple(("encoding", encoding) for encoding in grid.encodings[:3])
            table.doubt(
                "encoding", ("show",), None, settings, file=grid.path.name, letters=grid.unsure_letters
            )


def _origins(table: Table) -> tuple[str, list[str]]:
    """The header of the column that says where each row came from, and its value for each part."""
    blocks = table.blocks
    if len({block.grid for block in blocks}) == 1:
        header, names = SECTION, [block.title or str(number) for number, block in enumerate(blocks, 1)]
    else:
        header = "sheet" if len({block.grid.path for block in blocks}) == 1 else "file"
        paths = [[_without_suffix(part) for part in block.name.split("/")] for block in blocks]
        names = [
            " ".join(dict.fromkeys(p for p in path if not all(p in o for o in paths))) or path[-1]
            for path in paths
        ]
    pieces = list(map(_pieces, names))
    periods = [
        read_period(" ".join(p for p in own if not all(p in other for other in pieces))) for own in pieces
    ]
    units = {period.unit if period else None for period in periods}
    is_dated = any(column.header.ends_in(words.DATE | words.PERIOD) for column in table.columns)
    if len(units) == 1 and (unit := units.pop()) and not is_dated:
        return unit, [period.text for period in periods if period]
    return header, names


def _pieces(name: str) -> list[str]:
    """Its words, with a date such as 2024-03 or 2024年3月 as one."""
    return re.findall(r"(?:\d+(?:[年月日]份?|-(?=\d)))+\d*|\d+|[A-Za-z]\d+|[^\W\d_]+", name)


def _without_suffix(name: str) -> str:
    return PurePath(name).stem if PurePath(name).suffix.lower() in SUFFIXES else name
