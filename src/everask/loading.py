"""Building a workspace's next snapshot: from its sources, or from the last one when accepted facts change."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path

from everask.answering.linking.categories import write_categories
from everask.answering.linking.vocabulary import write_vocabulary
from everask.answering.proposers.parser.decoding import encoder_files
from everask.answering.ranking.cross_encoder import cross_encoder_files
from everask.engines.graph.graph import SAMPLE, TABLE_NOTES, Graph
from everask.engines.graph.rdf import Statement
from everask.journal.withheld import WITHHELD
from everask.language.language import english
from everask.learning.placement import Placement
from everask.learning.withholding import mark_withheld
from everask.models.encoder import shared_encoder
from everask.progress import Progress
from everask.query.data_model import DATA_MODEL, DATABASE
from everask.snapshots import MAPPING, PAGES, next_snapshot, read_manifest, read_mapping
from everask.sources.building import read_sources, write_graph
from everask.sources.files import find_files
from everask.sources.tables.corrections import Corrections
from everask.sources.tables.triples import TableTriples, apart_from_rows

_PATIENCE_SECONDS = 600


def load(
    workspace: Path,
    sources: Sequence[str | os.PathLike[str]],
    mapping: Path | None,
    accepted: Callable[[Path], Placement],
    progress: Progress,
) -> None:
    if len(sources) == 1 and re.match("(?i)https?://", url := str(sources[0])):
        _load_endpoint(workspace, url, accepted, progress)
        return
    files = find_files(sources)
    corrections = Corrections(
        read_mapping(workspace, mapping), read_mapping(workspace, None) if mapping else None
    )
    progress("Loading the language model", None)
    shared_encoder()
    with next_snapshot(
        workspace, [str(Path(source).expanduser().absolute()) for source in sources]
    ) as folder:
        placement = cache(partial(accepted, folder))  # it needs to know what is withheld
        triples, tables, inferred = read_sources(
            folder,
            files,
            corrections,
            progress,
            lambda left_out: mark_withheld(workspace, folder, left_out.shown_in),
            lambda: placement().things,
        )
        if inferred:
            (folder / MAPPING).write_text(inferred, encoding="utf-8")
        _write_index(folder, placement().after(triples, folder), tables, progress)


def _load_endpoint(
    workspace: Path, url: str, accepted: Callable[[Path], Placement], progress: Progress
) -> None:
    from everask.engines.graph.endpoint.indexing import Indexer

    shared_encoder()
    with next_snapshot(workspace, [url]) as folder:
        indexer = Indexer(url, workspace / PAGES, progress)
        indexer.download()
        (folder / TABLE_NOTES).touch()
        accepted(folder).quotes_only(folder)
        write_graph(folder, indexer.statements(), english(), progress, indexer.census)
        _write_words(folder, progress)
        indexer.description.write(folder)
    indexer.discard_pages()


def add_accepted(workspace: Path, accepted: Callable[[], Placement], progress: Progress, wait: bool) -> None:
    """The sources are not read again: they may have changed, or be gone."""
    with next_snapshot(workspace, None, _PATIENCE_SECONDS * wait) as folder:
        old = Graph(read_manifest(workspace).folder(workspace))
        for name in (TABLE_NOTES, DATABASE, DATA_MODEL, WITHHELD):
            if (old.folder / name).exists():
                shutil.copy(old.folder / name, folder)
        imported, placement = old.additions.taken_from(old.store.statements()), accepted()
        tables = None
        if (old.folder / SAMPLE).exists():  # it may lack the rows that the facts are about
            tables = TableTriples(folder, placement.things)
            imported = chain(apart_from_rows(imported, old), tables)
        _write_index(folder, placement.after(imported, folder), tables, progress)


def _write_index(
    folder: Path, triples: Iterable[Statement], tables: TableTriples | None, progress: Progress
) -> None:
    write_graph(folder, triples, english(), progress, tables.census if tables else None)
    if tables:
        tables.record_sample()
    _write_words(folder, progress)


def _write_words(folder: Path, progress: Progress) -> None:
    graph = Graph(folder)
    write_vocabulary(folder, graph, english(), progress)
    write_categories(folder, graph, english())
    cross_encoder_files(progress)  # so that asking needs no network
    encoder_files(progress)
