"""A reading whose query runs on tables."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from everask.answering.replies.cells import CellTerms
from everask.answering.replies.marks import Mark
from everask.answering.replies.reply import MOST_FACTS, Candidate
from everask.answering.replies.row_facts import facts_behind
from everask.engines.graph.graph import Graph
from everask.engines.sql.relations import relations_of
from everask.engines.sql.selecting import Selected
from everask.errors import EveraskError
from everask.language.language import Language
from everask.query.checks import has_aggregate
from everask.query.clauses import outputs
from everask.query.context import with_context
from everask.query.figures import Units, figure_text, units_of
from everask.query.relational import Select
from everask.query.terms import NUMBER, Fact, Table, Term
from everask.query.wording_select import Part, SelectWording


class SelectCandidate(Candidate):
    query: Select

    def __init__(
        self,
        query: Select,
        graph: Graph,
        language: Language,
        confidence: float = 0,
        source: str = "lesson",
        result: Selected | None = None,
        marks: Callable[[], list[Mark]] = list,
    ) -> None:
        """Without a `result`, one query gives both the answers and the table, when either is first read."""
        super().__init__(confidence, source, graph, language, marks)
        self.query, self._given, self.relations = query, result, relations_of(graph)
        self._model, self._run = self.relations.model, self.relations.run
        self._wording, self._cells = SelectWording(self._model, language), CellTerms(self.relations, language)

    def _asked(self, wider: Selected) -> Selected:
        """Without the columns that were added for context."""
        if self._context == self.query:
            return wider
        columns, asked = (
            (*self._context.keys, *self._context.measures),
            (*self.query.keys, *self.query.measures),
        )
        places = list(map(columns.index, asked))
        return replace(
            wider, columns=asked, rows=tuple(tuple(row[at] for at in places) for row in wider.rows)
        )

    @cached_property
    def _context(self) -> Select:
        return with_context(self.query, self._model)

    @cached_property
    def _in_context(self) -> Selected | None:
        """None where context adds nothing, costs too much, or breaks a tie another way than the given result."""
        if self._context != self.query:
            with suppress(EveraskError):
                wider = self._run(self._context)
                if not has_aggregate(*outputs(self.query)):  # a listing has no blank rows
                    pairs = zip(wider.rows, self._asked(wider).rows, strict=True)
                    wider = replace(wider, rows=tuple(row for row, asked in pairs if set(asked) != {None}))
                if self._given is None or Counter(self._asked(wider).rows) == Counter(self._given.rows):
                    return wider
        return None

    @cached_property
    def result(self) -> Selected:
        """Only the columns that were asked for."""
        if self._given is not None:
            return self._given
        return self._run(self.query) if self._in_context is None else self._asked(self._in_context)

    @cached_property
    def shown(self) -> Selected:
        """The rows of the table, with their context."""
        return self.result if self._in_context is None else self._in_context

    @cached_property
    def asked_rows(self) -> list[tuple[Term | None, ...]]:
        """The table without its context."""
        return self._cells.of(self.result.columns, self.result.rows)

    @cached_property
    def answers(self) -> list[Term]:
        return list(dict.fromkeys(cell for row in self.asked_rows for cell in row if cell))

    @cached_property
    def size(self) -> int:
        """The sum or average of nothing is one row of blanks, which is no answer."""
        rows = self.result.rows
        return 0 if len(rows) == 1 and all(cell is None for cell in rows[0]) else len(rows)

    @cached_property
    def table(self) -> Table:
        return self.head(len(self.shown.rows))

    def head(self, size: int) -> Table:
        columns, rows = self.shown.columns, self.shown.rows[: min(size, self.size)]
        return Table(self._wording.headings(columns), self._cells.of(columns, rows))

    @cached_property
    def units(self) -> list[Units | None]:
        """For each column of the table, what it measures; None for names, dates and codes."""
        return [units_of(column, self._model) for column in self.shown.columns]

    def _texts(self, units: Sequence[Units | None], row: Sequence[Term | None]) -> list[str]:
        def text(cell: Term | None, unit: Units | None) -> str:
            if cell and unit and NUMBER.fullmatch(cell.value):
                return figure_text(float(cell.value), unit, self.language.select_wording)
            return cell.label if cell else ""

        return list(map(text, row, units))

    def texts(self, table: Table) -> list[list[str]]:
        return [self._texts(self.units, row) for row in table.rows]

    def _brief_rows(self, size: int) -> list[list[str]]:
        columns, rows = self.result.columns, self.result.rows[: min(size, self.size)]
        units = [units_of(column, self._model) for column in columns]
        return [self._texts(units, row) for row in self._cells.of(columns, rows)]

    @cached_property
    def identity(self) -> Hashable:
        """Breakdowns that pair the same cells in other ways differ."""
        rows = self.result.rows
        return frozenset(map(frozenset, rows)) if len(rows) > 1 and len(rows[0]) > 1 else super().identity

    def _long_identity(self, most: int) -> Hashable | None:
        cells = frozenset(cell for row in self.result.rows for cell in row)
        return cells if len(cells) > most else None

    @cached_property
    def reading(self) -> str:
        return self._wording.reading(self.query)

    @cached_property
    def parts(self) -> list[Part]:
        return self._wording.parts(self.query)

    @cached_property
    def sql(self) -> str | None:
        return self.shown.sql or None

    @cached_property
    def sparql(self) -> str | None:
        return self.relations.sparql(self.query) or (self.twin.sparql if self.twin else None)

    @cached_property
    def evidence(self) -> list[Fact]:
        facts = facts_behind(self.query, self.result, self.relations, self._cells, self._wording)
        return facts[:MOST_FACTS]
