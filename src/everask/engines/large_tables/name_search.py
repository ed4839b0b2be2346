"""Finding a question's names in the columns that have too many to index."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import groupby
from typing import NamedTuple

from everask.engines.graph import rdf
from everask.engines.graph.found_names import FoundNames, spans
from everask.engines.graph.names import Bearer, Role, halves
from everask.engines.graph.schema import ClassInfo, PropertyInfo
from everask.engines.large_tables.data import TableData
from everask.engines.sql.edges import ALIAS, ROW_NUMBER, Edge, Side, edges_of
from everask.engines.sql.sorts import TEXT, Sort, sort_of
from everask.language.detection import language_of
from everask.language.tokens import Token, fold, has_han, tokens, words
from everask.query.algebra import Step
from everask.query.sql_text import name as quoted
from everask.query.sql_text import text as literal

_NAMESAKES, _MOST_SPANS, _MOST_SEARCHES, _MOST_WHOLE = 40, 400, 3, 10_000
_JOINERS = (" ", "", "-", "_", "/")
_INTEGER = Sort("integer")


class _Source(NamedTuple):
    edge: Edge
    role: Role
    """Whether the text names its row, or is a value."""

    @property
    def folded(self) -> str:
        return f"lower(strip_accents({self.edge.end.sort.lexical(self.edge.end.cell)}))"


def _sources(data: TableData) -> Iterator[_Source]:
    """As `write_names` reads them: a row without a name goes by its key."""
    for edge in data.uncovered:
        if edge.end.sort == TEXT:
            yield _Source(edge, {rdf.LABEL: Role.NAME, ALIAS: Role.ALIAS}.get(edge.property, Role.VALUE))
    for table in data.index.model.tables:
        if table.iri in data.sampled and len(table.key) == 1 and not (table.names or table.is_numbered):
            typing, key = next(edges_of(table)), table.column(table.key[0])
            where = f"NOT {quoted(table.unkeyed)}" if table.unkeyed else "true"
            end = Side(sort_of(key), quoted(key.name))
            yield _Source(Edge("", typing.relation, where, typing.start, end), Role.NAME)


def _spellings(span: str) -> set[str]:
    """However a code is parted: SO-19, SO 19 or SO19."""
    parts = re.findall(r"[^\W\d_]+|\d+", fold(span))
    is_code = 1 < len(parts) <= 3 and not span.replace(" ", "").isalpha() and not all(map(str.isdigit, parts))
    respelled = (joiner.join(parts) for joiner in (_JOINERS if is_code else ()))
    return {
        span.lower(),
        fold(span),
        *respelled,
        *([span.replace(" ", "-").lower()] if len(parts) == 2 else ()),
    }


class TableNames(FoundNames):
    def __init__(self, data: TableData) -> None:
        super().__init__(data.index.folder)
        self._data, self._terms, self._lock = data, data.terms, threading.RLock()
        self._sources = list(_sources(data))
        infos: list[ClassInfo | PropertyInfo] = [*data.index.schema.classes, *data.index.schema.properties]
        labels = (label for info in infos for label in (info.label, *info.aliases))
        self._schema_words = {word.removesuffix("s") for label in labels for word in words(label)}
        self.look_up = lru_cache(2_000)(self._look_up)

    def _look_up(self, question: str) -> None:
        said = spans(question, _MOST_SPANS)
        self.look_up_whole(said)
        for wanted in self._searches(question, said)[:_MOST_SEARCHES]:
            self._add_found(partial(_has_words, wanted), every=False)

    def look_up_whole(self, names: Sequence[str]) -> None:
        spellings = sorted({spelling for name in names[:_MOST_WHOLE] for spelling in _spellings(name)})
        numbers = [spelling for spelling in spellings if re.fullmatch("0|[1-9][0-9]{0,17}", spelling)]

        def is_spelled(source: _Source) -> str | None:
            if source.edge.end.sort == _INTEGER:
                return _INTEGER.among(source.edge.end.cell, numbers) if numbers else None
            return TEXT.among(source.folded, spellings)

        if spellings:
            self._add_found(is_spelled, every=True)

    def _searches(self, question: str, said: list[str]) -> list[list[str]]:
        """Runs of words that may be part of a name. The index's few names with them must not seem to be all."""
        language, found = language_of(question), list(tokens(question))
        named = {word for span in said if self.spelled(parts := words(span)) for word in parts}

        def may_be_part(token: Token) -> bool:
            word = token.text
            if word in named or word in language.function or word.removesuffix("s") in self._schema_words:
                return False
            is_marked = token.start > 0 and question[token.start].isupper()
            is_strange = len(word) > 2 and not has_han(word) and not language.lexicon.bases(word)
            return (
                is_marked
                or is_strange
                or any(len(self.containing(w)) for w in {word, word.removesuffix("s")})
            )

        runs = [[token.text for token in run] for is_part, run in groupby(found, may_be_part) if is_part]
        return [*runs, *([word] for run in runs if len(run) > 1 and not has_han(run[0]) for word in run)]

    def _add_found(self, test: Callable[[_Source], str | None], every: bool) -> None:
        """Every name that passes, or only the shortest. A key is scanned once, as value and as name."""
        scans = dict[str, list[tuple[list[int], str]]]()
        for source in self._sources:
            if not (where := test(source)):
                continue
            edge = source.edge
            rows = f"SELECT {ROW_NUMBER} AS row, {edge.end.sort.lexical(edge.end.cell)} AS name"
            rows += f" FROM {edge.relation} WHERE {where}"
            named = f"SELECT min(row, {_NAMESAKES}), name FROM ({rows}) GROUP BY name"
            sql = named if every else f"{named} ORDER BY length(name), name LIMIT {_NAMESAKES}"
            scans[sql] = scans[sql] if sql in scans else self._data.database.rows(sql)
            with self._lock:
                self._keep(source, scans[sql])

    def _keep(self, source: _Source, found: list[tuple[list[int], str]]) -> None:
        edge, terms = source.edge, self._terms
        for rows, name in found:
            if source.role == Role.VALUE:
                value = terms.node(TEXT.term(name))
                terms.steps_from[value].add(terms.index.step_ids[Step(edge.property, inverse=True)])
                self.add(name, Bearer(value, Role.VALUE, value))
                continue
            for node in terms.of_cells(edge.start.sort, rows).tolist():
                spelling = terms.node(TEXT.term(name)) if edge.property else node
                self.add(name, Bearer(node, source.role, spelling))
                for half in halves(name) if edge.property else ():
                    self.add(half, Bearer(node, Role.ALIAS, spelling))


def _has_words(wanted: list[str], source: _Source) -> str | None:
    if source.edge.end.sort != TEXT:
        return None
    stems = [word.removesuffix("s") if len(word) > 3 else word for word in wanted]
    tests = [f"contains({source.folded}, {literal(stem)})" for stem in stems]
    patterns = (rf"(^|[^\pL\pN]){re.escape(stem)}s?($|[^\pL\pN])" for stem in stems if not has_han(stem))
    return " AND ".join([*tests, *(f"regexp_matches({source.folded}, {literal(p)})" for p in patterns)])
