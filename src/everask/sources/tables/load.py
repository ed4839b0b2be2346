"""From files to tables, one decision after another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from everask.progress import Progress, silent
from everask.query.data_model import DataModel
from everask.sources.tables.combining import find_rows
from everask.sources.tables.corrections import Corrections
from everask.sources.tables.description import description
from everask.sources.tables.drafts import Table
from everask.sources.tables.duplicates import weigh_repeats
from everask.sources.tables.gathering import gather
from everask.sources.tables.joins import set_composite_joins, set_joins
from everask.sources.tables.keys import set_key_and_names, settle
from everask.sources.tables.labels import set_labels
from everask.sources.tables.left_out import LeftOut
from everask.sources.tables.links import report_loose_ends
from everask.sources.tables.mapping import mapping_text
from everask.sources.tables.margins import weigh_margins
from everask.sources.tables.measures import set_measures
from everask.sources.tables.nouns import set_noun
from everask.sources.tables.roles import set_roles
from everask.sources.tables.staging import staging
from everask.sources.tables.storing import store
from everask.sources.tables.things import set_things
from everask.sources.tables.types import set_types
from everask.sources.tables.unpivoting import unpivot


@dataclass(frozen=True)
class Loaded:
    model: DataModel
    mapping: str
    """Everything inferred, as commented TOML. Pass it back, edited or not, as the next load's corrections."""
    description: list[str]


def load_tables(
    files: Sequence[Path],
    folder: Path,
    corrections: Corrections,
    progress: Progress = silent,
    withhold: Callable[[LeftOut], None] | None = None,
) -> Loaded:
    """Into the snapshot `folder`; together, since joins and the spelling of dates and numbers reach across files."""
    with staging(folder, files) as db:
        found = gather(files, corrections, db, progress)
        tables = [table for table in found if not table.left_out]
        for done, table in enumerate(tables):
            progress(f"Finding the rows of {table.name}", done / len(tables))
            find_rows(table)
            unpivot(table)
        progress("Finding the columns' types", None)
        set_types(tables)
        for table in tables:
            corrections.check_columns(
                table.former_names, [c.header.text for c in (*table.columns, *table.folded)]
            )
        progress("Finding keys and joins", None)
        things = _infer_meaning(tables)
        progress("Storing the tables", None)
        model = store([*found, *things], db, folder)
        if withhold and (left_out := LeftOut(found, db)):
            withhold(left_out)
    return Loaded(
        model, mapping_text(found, corrections), [line for table in found for line in description(table)]
    )


def _infer_meaning(tables: list[Table]) -> list[Table]:
    """Returns the tables of the things behind repeated keys."""
    for table in tables:
        set_noun(table, tables)
        weigh_repeats(table)
        weigh_margins(table)
    for table in tables:
        set_key_and_names(table, tables)
    set_joins(tables)
    for table in tables:
        settle(table, tables)
    set_composite_joins(tables)
    things = []
    for table in tables:
        set_roles(table)
        set_measures(table)
        things += set_things(table)
        for join in table.joins:
            report_loose_ends(table, join)
    for table in (*tables, *things):
        set_labels(table)
    return things
