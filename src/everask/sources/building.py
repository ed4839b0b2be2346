"""Building a snapshot from the user's files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from everask.engines.graph.derive import Census, write_schema
from everask.engines.graph.graph import TABLE_NOTES
from everask.engines.graph.labels import Labels, write_labels
from everask.engines.graph.names import write_names
from everask.engines.graph.rdf import Statement
from everask.engines.graph.schema import Schema
from everask.engines.graph.store import Store, write_store
from everask.errors import EveraskError
from everask.language.language import Language
from everask.progress import Progress, silent
from everask.query.data_model import DataModel
from everask.query.terms import Term
from everask.sources.files import is_table, read_triples
from everask.sources.tables.corrections import Corrections
from everask.sources.tables.left_out import LeftOut
from everask.sources.tables.load import load_tables
from everask.sources.tables.triples import TableTriples


def read_sources(
    folder: Path,
    files: Sequence[Path],
    corrections: Corrections,
    progress: Progress = silent,
    withhold: Callable[[LeftOut], None] | None = None,
    wanted: Callable[[], Sequence[Term]] = tuple,
) -> tuple[Iterator[Statement], TableTriples | None, str | None]:
    """All the triples; and if there are tables, theirs and the mapping. A sample includes the `wanted` things."""
    table_files = [path for path in files if is_table(path)]
    tables = load_tables(table_files, folder, corrections, progress, withhold) if table_files else None
    mapping, description = (tables.mapping, tables.description) if tables else (None, [])
    (folder / TABLE_NOTES).write_text("\n".join(description), encoding="utf-8")
    of_tables = TableTriples(folder, wanted()) if tables else None
    triples = chain(read_triples([path for path in files if not is_table(path)], progress), of_tables or ())
    first = next(triples, None)
    if first is None:
        named = str(files[0]) if len(files) == 1 else f"The {len(files)} files from {files[0]} on"
        raise EveraskError(f"{named}: there are no facts to load. Check that this is the right data.")
    return chain([first], triples), of_tables, mapping


def write_graph(
    folder: Path,
    triples: Iterable[Statement],
    language: Language,
    progress: Progress = silent,
    census: Census | None = None,
) -> None:
    write_store(folder, triples, progress)
    store = Store(folder)
    progress("Deriving the schema", None)
    write_labels(folder, store, language.code)
    labels = Labels(folder, store)
    things = write_schema(folder, store, labels, census)
    progress("Indexing names", None)
    schema = Schema(folder)
    for table in DataModel.read(folder).tables:
        if table.is_numbered and table.rows:
            things[schema.members(schema.class_traits[table.iri])] = False
    write_names(folder, store, labels, schema, things)
