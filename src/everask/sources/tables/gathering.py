"""From files to tables, each with its columns and its entries in the mapping."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path

from everask.errors import EveraskError
from everask.progress import Progress
from everask.sources.tables.blocks import blocks_of
from everask.sources.tables.combining import groups_of, table_names
from everask.sources.tables.corrections import READING, Corrections, Entry
from everask.sources.tables.drafts import ARITHMETIC, Column, Table
from everask.sources.tables.grids import Block, Source
from everask.sources.tables.headers import Header, squeezed
from everask.sources.tables.readers import sources_in
from everask.sources.tables.sheets import MAX_CELLS, too_large
from everask.sources.tables.staging import Staging
from everask.sources.tables.units import has_scale


def gather(files: Sequence[Path], corrections: Corrections, db: Staging, progress: Progress) -> list[Table]:
    sources = [source for path in files for source in sources_in(path, db)]
    named = dict(zip(_names(sources, db), sources, strict=True))
    entries = {name: corrections.part(name) for name in named}
    _set_aside(named, entries, corrections)
    unread, blocks = list[Table](), list[Block]()
    for done, (name, source) in enumerate(named.items()):
        progress(f"Reading {source.path.name}", done / len(named))
        entry = entries[name]
        if entry.chosen.get("leave_out") and not corrections.parts_of(name):
            unread.append(Table(name, entry, db, unread=source))
            continue
        inherited = {} if corrections.table(name) is entry else entry.remembered
        reading = Entry(entry.heading, inherited | entry.chosen)
        blocks += blocks_of(grid := source.read(reading.chosen.get("encoding")), name, reading)
        if sum(grid.height * grid.width for grid in {block.grid for block in blocks}) > MAX_CELLS:
            raise too_large(f"With {grid.origin}, the data", f"{MAX_CELLS:,} cells")
    used = {*(block.grid.path for block in blocks), *(named[table.name].path for table in unread)}
    if empty := [path for path in files if path not in used]:
        raise EveraskError(f"{empty[0]} is empty. Export it again, or leave it out.")
    groups = groups_of(blocks, corrections)
    taken = {squeezed(table.name) for table in unread} | {squeezed(g[0].name) for g in groups if not g[1:]}
    tables = [_table(group, table_names(group, corrections, taken), entries, corrections) for group in groups]
    present = [*named, *(name for table in tables for name in table.former_names)]
    present += [table.name.rsplit("/", 1)[-1] for table in unread]
    corrections.check_tables(present, [table.name for table in (*tables, *unread)])
    _keep_copies_out(tables)
    _refuse_headerless_copies(tables, entries)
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


def _set_aside(named: dict[str, Source], entries: dict[str, Entry], corrections: Corrections) -> None:
    """A view may show what is left out of its database under any name, so then it starts as left out too."""
    guarded = {
        source.path
        for name, source in named.items()
        if not source.is_view and not source.is_aside
        if any(entry.chosen.get("leave_out") for entry in (entries[name], *corrections.unread_columns(name)))
    }
    for name, source in named.items():
        if source.is_aside or (source.is_view and source.path in guarded):
            entries[name].chosen.setdefault("leave_out", True)


def _table(
    group: list[Block], names: list[str], entries: dict[str, Entry], corrections: Corrections
) -> Table:
    table = Table(names[0], corrections.combined(names[0], names[1:]), group[0].grid.db, group)
    table.entry_for, table.former_names = partial(corrections.column, names), names
    for entry in (entries[name] for name in names[1:] if name in entries):
        table.part_entries.append(
            Entry(entry.heading, {s: entry.chosen[s] for s in READING if s in entry.chosen})
        )
    _set_columns(table)
    return table


def _align_headers(table: Table) -> set[Header]:
    """Amount in one file is Amount ($) in the next. Returns those that differ in more than that."""
    spellings, unlike = defaultdict[str, set[Header]](set), set[Header]()
    for block in table.blocks:
        for header in block.headers:
            spellings[header.joined].add(header)
    for headers in spellings.values():
        if len({squeezed(h.text) for h in headers}) < 2 or any(
            len(headers & {*b.headers}) > 1 for b in table.blocks
        ):
            continue
        if len({squeezed(h.remark) for h in headers if h.remark}) > 1 or any(map(has_scale, headers)):
            unlike |= headers
            continue
        best = max(headers, key=lambda h: (bool(table.entry_for(h.text).chosen), h.remark, h.text))
        for block in table.blocks:
            block.headers = [best if header in headers else header for header in block.headers]
    return unlike


def _set_columns(table: Table) -> None:
    known, unlike = dict[str, Column](), _align_headers(table)
    for block in table.blocks:
        for position, header in zip(block.positions, block.headers, strict=True):
            if (key := squeezed(header.text)) not in known:
                known[key] = Column(header, f"c{len(known)}", table.entry_for(header.text))
            if position in block.grid.hidden_columns and "leave_out" not in known[key].entry.chosen:
                known[key].entry.chosen["leave_out"] = True
                table.notes.append(f"{header.text} is hidden in the workbook, so it starts as left out")
    table.columns = list(known.values())
    for column in (column for column in table.columns if column.header in unlike):
        other = min(h.text for h in unlike if h.joined == column.header.joined and h != column.header)
        table.doubt("renamed", ARITHMETIC, column, other=other)


def _keep_copies_out(tables: list[Table]) -> None:
    """A column that is left out of one table stays out of a table that is new, in the same sheet, or much like it."""
    for table in tables:
        hidden = {column.header.joined for column in table.columns if column.left_out}
        headers = {column.header.joined for column in table.columns}
        for other in tables if hidden else ():
            is_new = bool(table.entry.remembered) and not other.entry.remembered
            shared = headers & {column.header.joined for column in other.columns}
            is_alike = 2 * len(shared) > max(len(headers), 4) or other.blocks[0].grid is table.blocks[0].grid
            for column in other.columns:
                is_open = column.header.joined in hidden and "leave_out" not in column.entry.chosen
                if is_open and (is_new or is_alike or other is table):
                    column.entry.chosen["leave_out"] = True
                    other.notes.append(f"{column.header.text} starts as left out, as it is in {table.name}")


def _refuse_headerless_copies(tables: list[Table], entries: dict[str, Entry]) -> None:
    """With no header to know it by, a left-out column would load from the copy."""
    guarded = [b for table in tables if len(table.kept) < len(table.columns) for b in table.blocks]
    for block, table in product(guarded, tables):
        for copy in table.blocks:
            entry = entries.get(copy.name, table.entry)
            if copy is block or len(copy.cells) != len(block.cells) or "header_row" in entry.chosen:
                continue
            same = " AND ".join(f"coalesce(tidy({cell}), '') = ?" for cell in block.cells)
            first = [" ".join(header.levels) for header in copy.headers]
            is_row = any(first) and table.db.rows(f"FROM {block.body} WHERE {same} LIMIT 1", *first)
            if is_row and copy.headers != block.headers:
                raise EveraskError(
                    f"{copy.grid.origin}, row {copy.header_row} is a row of {block.grid.origin}, which has a "
                    "left-out column. Add the header row to the copy, or remove the file."
                )
