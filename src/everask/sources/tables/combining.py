"""Files or sheets with the same columns are one table, with their origin as a column."""

import re
from pathlib import PurePath

from everask.query.sql_text import text
from everask.sources.tables import words
from everask.sources.tables.body import Body
from everask.sources.tables.corrections import Corrections, original_name
from everask.sources.tables.drafts import Table
from everask.sources.tables.formats import SUFFIXES
from everask.sources.tables.grids import Block
from everask.sources.tables.headers import noun_of, singular, split_words, squeezed
from everask.sources.tables.periods import read_period
from everask.sources.tables.rows import SECTION, data_rows


def _fixed_headers(block: Block) -> set[str]:
    """Those that are not periods, which change from one year's sheet to the next."""
    return {squeezed(header.text) for header in block.headers if not read_period(header.text)}


def groups_of(blocks: list[Block], corrections: Corrections) -> list[list[Block]]:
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
        return is_series and _is_revision(first, second)
    are_plural = all(name and singular(name.split()[-1]) != name.split()[-1] for name in names)
    return is_series or not ((are_plural and nouns[0][-1:] != nouns[1][-1:]) or _share_ids(first, second))


def _is_revision(first: Block, second: Block) -> bool:
    """An export gains a column, or a header gains its unit."""
    own, other = ({h.joined for h in block.headers if not read_period(h.text)} for block in (first, second))
    share = 0.6 if own <= other or other <= own else 0.75
    return len(own & other) >= max(share * len(own | other), 2)


def _last(name: str) -> str:
    return name.rsplit("/", 1)[-1]


def _share_ids(first: Block, second: Block) -> bool:
    """Two lists that each number their own things from 1."""
    header = first.headers[0]
    if not header.is_id or header.stem or header != second.headers[0] or len(first.headers) > 3:
        return False
    ids = (f"SELECT {block.cells[0]} FROM {block.body}" for block in (first, second))
    return bool(first.grid.db.rows(f"{' INTERSECT '.join(ids)} LIMIT 1"))


def table_names(group: list[Block], corrections: Corrections, taken: set[str]) -> list[str]:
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


def find_rows(table: Table) -> None:
    """Set the relation that holds the rows of all its parts, as text."""
    known = {squeezed(column.header.text): column for column in table.columns}
    selects = [
        data_rows(Body(block, table, [known[squeezed(header.text)] for header in block.headers]))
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
    for line in filter(None, (block.doubtful_end for block in table.blocks)):
        table.doubt("split", settings=(("split", True), ("split", False)), row=line)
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
