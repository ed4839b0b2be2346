"""From files to tables, one decision after another."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from everask.errors import EveraskError
from everask.progress import Progress, silent
from everask.sources.tables.cells import clean
from everask.sources.tables.corrections import Corrections
from everask.sources.tables.headers import squeezed
from everask.sources.tables.joins import set_joins
from everask.sources.tables.keys import set_key_and_names, set_noun, settle
from everask.sources.tables.labels import set_labels
from everask.sources.tables.layout import read_table
from everask.sources.tables.mapping import description, mapping_text
from everask.sources.tables.model import Table
from everask.sources.tables.readers import MAX_CELLS, Sheet, sheets_of, too_large
from everask.sources.tables.triples import Triple, table_triples
from everask.sources.tables.types import set_types


@dataclass(frozen=True)
class Tables:
    mapping: str
    """Everything inferred, as commented TOML. Pass it back, edited or not, as the next load's corrections."""
    _tables: list[Table]

    def triples(self) -> Iterator[Triple]:
        """Every statement, as three terms in N-Triples form."""
        return table_triples([table for table in self._tables if not table.left_out])

    def describe(self) -> list[str]:
        return [line for table in self._tables for line in description(table)]


def load_tables(files: Sequence[Path], corrections: str | None = None, progress: Progress = silent) -> Tables:
    """Read the files together, since joins and the spelling of dates and numbers reach across them."""
    chosen = Corrections(corrections)
    found = _read(files, chosen, progress)
    tables = [table for table in found if not table.left_out]
    progress("Finding the columns' types", None)
    set_types(tables)
    progress("Finding keys and joins", None)
    for table in tables:
        set_noun(table)
    for table in tables:
        set_key_and_names(table, tables)
    set_joins(tables)
    for table in tables:
        settle(table)
        set_labels(table)
    return Tables(mapping_text(found, chosen), found)


def _read(files: Sequence[Path], corrections: Corrections, progress: Progress) -> list[Table]:
    sheets = [sheet for path in files for sheet in sheets_of(path)]
    names = _names(sheets)
    corrections.check_tables(names)
    tables: list[Table] = []
    for done, (sheet, name) in enumerate(zip(sheets, names, strict=True)):
        progress(f"Reading {sheet.path.name}", done / len(sheets))
        table = Table(name, sheet.origin, str(sheet.path), corrections.table(name), delimiter=sheet.delimiter)
        table.declared_key, table.references, table.notes = sheet.key, sheet.references, list(sheet.notes)
        if sheet.is_aside:
            table.entry.chosen.setdefault("leave_out", True)
        if not table.left_out:
            read_table(sheet, table, progress)
            corrections.attach(table)
        if table.left_out or table.columns:
            tables.append(table)
        if sum(table.size * len(table.columns) for table in tables) > MAX_CELLS:
            raise too_large(f"With {sheet.origin}, the data", f"{MAX_CELLS:,} cells")
    for path in files:
        if not any(table.file == str(path) for table in tables):
            raise EveraskError(f"{path} is empty. Export it again, or leave it out.")
    return tables


def _names(sheets: Sequence[Sheet]) -> list[str]:
    """Each sheet's name, after as much of its path as tells it from the others."""
    names = [_printable(sheet.name) for sheet in sheets]
    paths = [list(sheet.path.absolute().parts) for sheet in sheets]
    while max((uses := Counter(map(squeezed, names))).values(), default=0) > 1:
        for index, name in enumerate(names):
            if uses[squeezed(name)] > 1:
                names[index] = f"{_printable(paths[index].pop()) if paths[index] else index}/{name}"
    return names


def _printable(name: str) -> str:
    return " ".join(clean(name.encode(errors="replace").decode()).split()) or "table"
