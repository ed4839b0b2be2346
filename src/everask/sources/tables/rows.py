"""The rows of a table on a sheet that are data, with every cell that stands for one above it filled in."""

import numpy as np

from everask.query.sql_text import text
from everask.sources.tables.body import Body, Rows
from everask.sources.tables.furniture import furniture, headings
from everask.sources.tables.ragged import check_ends
from everask.sources.tables.repeats import leaders
from everask.sources.tables.sheets import DITTO
from everask.sources.tables.totals import totals

SECTION = "section"


def data_rows(body: Body) -> str:
    """SQL for each `line`, its cells by their names in the table, and any `SECTION`."""
    block, borrowed = (
        body.block,
        _sort_out(body) if body.block.grid.headers is None and body.is_data.any() else {},
    )
    cells = {column.cell: f"own.{cell}" for column, cell in zip(body.columns, body.cells, strict=True)}
    joins = ""
    if borrowed or not body.is_data.all():
        lines = {name: block.first + rows for name, (_, rows) in borrowed.items()}
        joins = f" JOIN {body.db.table_of(line=block.first + body.rows, **lines)} AS kept USING (line)"
    for name, (cell, _) in borrowed.items():
        joins += f" LEFT JOIN {block.grid.lines} AS {name}_above ON {name}_above.line = kept.{name}"
        cells[name] = f"nullif({name}_above.{cell}, {text(DITTO)})"
    listed = ", ".join(f"{cell} AS {name}" for name, cell in cells.items())
    return f"SELECT own.line, {listed} FROM {block.body} AS own{joins}{' ORDER BY 1' * bool(joins)}"


def _sort_out(body: Body) -> dict[str, tuple[str, Rows]]:
    """Strikes out what is no data. Returns the columns that borrow cells: from which column, and which rows."""
    check_ends(body)
    skipped = furniture(body)
    body.is_data[list(skipped)] = False
    sections, at = headings(body)
    body.is_data[sections] = False
    if skipped := skipped | totals(body):
        body.is_data[list(skipped)] = False
        body.table.notes.append(
            f"passed over as totals, notes or a repeated header: row {body.listed(skipped)}"
        )
    borrowed = {
        body.columns[column].cell: (body.cells[column], rows) for column, rows in leaders(body).items()
    }
    if len(sections):
        borrowed[SECTION] = body.cells[at], sections[np.maximum(sections.searchsorted(body.rows) - 1, 0)]
    return borrowed
