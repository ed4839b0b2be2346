"""Adding files and graphs to a concept store. Their readers are imported late, as looking up needs none."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from everask.errors import EveraskError
from everask.progress import Progress, silent
from everask.text_files import json_records, text_of
from everask.topics.concepts.lists import ListKind, kind_of, row_facts
from everask.topics.concepts.store import MOST_LINKS, ConceptStore, Fact, Relation
from everask.topics.concepts.streams import OPENERS, unpacked

if TYPE_CHECKING:
    from everask.engines.graph.graph import Graph

_DUMPS, _ARTICLES, _LISTS = (".xml",), (".jsonl", ".ndjson"), (".tsv", ".csv", ".txt")


def _format(path: Path) -> str:
    """Parts of a large dump have names such as pages-articles1.xml-p1p41242.bz2."""
    return (path.with_suffix("") if path.suffix.lower() in OPENERS else path).suffix.lower().partition("-")[0]


def files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = sorted(file for file in path.rglob("*") if _format(file) in _DUMPS + _ARTICLES + _LISTS)
    if not found:
        raise EveraskError(f"{path} holds no dumps or lists. Give XML, TSV, CSV or JSONL files.")
    return found


def add_file(
    store: ConceptStore, path: Path, kind: ListKind | None = None, progress: Progress = silent
) -> dict[Relation, int]:
    """A MediaWiki dump, a plain list, or articles as JSON Lines. Adding a file again replaces its facts."""
    return store.replace(str(path.resolve()), _file_facts(path, kind, progress))


def add_graph(store: ConceptStore, graph: "Graph", progress: Progress = silent) -> dict[Relation, int]:
    """The names, other labels, classes and neighbours of a graph's things, in place of any earlier graph's."""
    from everask.topics.concepts.graphs import graph_facts

    return store.replace("graph", graph_facts(graph, progress))


def _file_facts(path: Path, kind: ListKind | None, progress: Progress) -> Iterator[Fact]:
    with unpacked(path, progress) as stream:
        if _format(path) in _DUMPS:
            from everask.topics.concepts.wiki import dump_facts

            yield from dump_facts(stream, path)
        elif _format(path) in _ARTICLES:
            yield from _article_facts(text_of(stream, path), path)
        elif kind or _format(path) in _LISTS:
            yield from _list_facts(kind or kind_of(path), text_of(stream, path), path)
        else:
            raise EveraskError(
                f"{path} is not named as a dump or a list. Give an XML, TSV, CSV or JSONL file."
            )


def _list_facts(kind: ListKind, text: str, path: Path) -> Iterator[Fact]:
    """Titles hold commas and quotation marks, so a tab wins over any other separator."""
    separator = "\t" if "\t" in text else max(",;|", key=text.count)
    quoting: Any = csv.QUOTE_NONE if separator == "\t" and '"\t"' not in text else csv.QUOTE_MINIMAL
    rows, listed = csv.reader(io.StringIO(text, newline=None), delimiter=separator, quoting=quoting), 0
    try:
        for row in rows:
            if len(cells := [cell.strip() for cell in row if cell.strip()]) > 1:
                listed += 1
                yield from row_facts(kind, cells)
    except csv.Error as error:
        raise EveraskError(f"{path}, line {rows.line_num}: {error}. Check the quotation marks.") from error
    if not listed:
        raise EveraskError(f"{path} has no row of two or more cells. Separate the cells with tabs or commas.")


def _article_facts(text: str, path: Path) -> Iterator[Fact]:
    """Plain text has no links, so the nouns that open an article stand in for them."""
    from everask.topics.wording import wording_of

    for place, article in json_records(text, path):
        title, body = (article.get(name) if isinstance(article, dict) else None for name in ("title", "text"))
        if not (isinstance(title, str) and isinstance(body, str)):
            raise EveraskError(f'{place}: this is not an article. Give each a "title" and a "text".')
        nouns = dict.fromkeys(word.text for word in wording_of(body).words if word.is_noun)
        yield from row_facts(ListKind.LINKS, [title, *list(nouns)[:MOST_LINKS]])
