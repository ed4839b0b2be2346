"""Why an answer from tables may be wrong though the question was read rightly. The data model says."""

from collections.abc import Iterator
from dataclasses import replace

from everask.answering.reply import Candidate
from everask.answering.soundness import spelled
from everask.graph.graph import Graph
from everask.language.language import Language
from everask.query import algebra as q
from everask.query.data_model import Column, Doubt, Table
from everask.query.uses import Usage, is_look_up, usages

_ANY_NUMBER = q.Compare(((">=", -1e308),))
_CHECKED_ROWS = 2_000


class TableDoubts:
    def __init__(self, graph: Graph, language: Language) -> None:
        self._graph, self._model, self._texts = graph, graph.model, language.table_doubts

    def reason(self, question: str, best: Candidate) -> str | None:
        if not self._model.tables:
            return None
        used = [usage for usage in usages(best.query) if usage.iri in self._model.owners]
        found = [*self._of_the_file(best, used), *self._of_absent_columns(question, used)]
        if best.source != "lesson":  # whoever taught it has said that this is what they mean
            found += [doubt for usage in used for doubt in self._of_arithmetic(best.query, usage)]
        return found[0].in_words(self._texts) if found else None

    def _count(self, selection: q.Selection) -> int:
        return int(self._graph.walk().run(q.Count(selection)))  # type: ignore[arg-type]

    def _of_the_file(self, best: Candidate, used: list[Usage]) -> Iterator[Doubt]:
        for usage in used:
            table, place = self._model.owners[usage.iri], self._model.columns.get(usage.iri)
            for doubt in table.doubts:
                if doubt.cause == "encoding":
                    shown = "".join(
                        cell.label for row in best.head(_CHECKED_ROWS).rows for cell in row if cell
                    )
                    yield from [doubt] * any(letter in shown for letter in doubt.details["letters"])
                elif usage.use not in doubt.uses:
                    continue
                elif doubt.column is None:
                    yield from [doubt] * (not is_look_up(best.query))
                elif place and place.column.name == doubt.column:
                    yield from self._within(doubt, usage, place.column)

    def _within(self, doubt: Doubt, usage: Usage, column: Column) -> Iterator[Doubt]:
        """Cells that are no numbers matter only among the rows in question."""
        if not (column.strays and usage.rows and doubt.cause in ("strays", "unsaved") and column.aggregation):
            yield doubt
            return
        back = q.Step(usage.iri, inverse=True)
        unread = q.Without(q.both(usage.rows, q.Follow(back, q.Anything())), q.Follow(back, _ANY_NUMBER))
        if count := self._count(unread):
            yield replace(doubt, details=doubt.details | {"count": f"{count:,}"})

    def _of_absent_columns(self, question: str, used: list[Usage]) -> Iterator[Doubt]:
        """Another column must not stand in for one that the question names, and that has no values."""
        said = spelled(question)
        present = [place.column.label for usage in used if (place := self._model.columns.get(usage.iri))]

        def is_named(label: str) -> bool:
            return spelled(label) in said and not any(label in other for other in present)

        for table in {
            self._model.owners[usage.iri].name: self._model.owners[usage.iri] for usage in used
        }.values():
            for label in filter(is_named, table.left_out.values()):
                yield Doubt("left_out", {"column": label, "table": table.name}, ())
            for doubt in table.doubts:
                yield from [doubt] * (
                    doubt.cause == "unsaved" and is_named(table.column(str(doubt.column)).label)
                )

    def _of_arithmetic(self, query: q.Query, usage: Usage) -> Iterator[Doubt]:
        if not (place := self._model.columns.get(usage.iri)) or usage.use in ("show", "count"):
            return
        table, column = place

        def doubt(cause: str, setting: str = "", **details: str) -> Doubt:
            lines = f"{column.heading}\n{setting}" if setting else ""
            return Doubt(
                cause, {"column": column.name, "table": table.name, **details}, (), column.name, lines
            )

        if column.unit_column and self._mixes(query, usage, table, column.unit_column):
            yield doubt("units", 'unit_column = ""', other=column.unit_column)
        if usage.use != "sum" or (usage.rows and self._count(usage.rows) < 2):
            return
        if column.type == "text":
            yield doubt("text", 'type = "decimal"')
        elif column.ratio_of:
            yield doubt("ratio", 'adds_up = "mean"', above=column.ratio_of[0], below=column.ratio_of[1])
        elif usage.function == "sum" and column.aggregation == "mean":
            yield doubt("mean", 'adds_up = "sum"')
        elif usage.function == "sum" and column.role != "measure":
            yield from [doubt("no_measure", 'role = "measure"')] * (column.role != "dimension")
        elif usage.function == "sum" and column.aggregation == "balance" and table.period:
            is_by_period = any(isinstance(part, q.Periods) for part in q.subqueries(query))
            if self._mixes(query, usage, table, table.period) and not (
                is_by_period and self._is_periodic(query, table)
            ):
                yield doubt("balance", 'adds_up = "sum"', other=table.period)

    def _mixes(self, query: q.Query, usage: Usage, table: Table, name: str) -> bool:
        """Whether the rows that are added up or compared differ in this column."""
        iri = table.column(name).iri
        if iri is None or usage.per[-1:] == (q.Step(iri, inverse=True),):
            return False
        fixes = (
            part
            for part in q.subqueries(query)
            if isinstance(part, q.Follow) and part.step == q.Step(iri, True)
        )
        if usage.rows is None:
            return not any(isinstance(part.source, q.Value | q.Entity) for part in fixes)
        return self._count(q.Follow(q.Step(iri), usage.rows)) > 1

    def _is_periodic(self, query: q.Query, table: Table) -> bool:
        """Whether each month or year of the answer holds one date."""
        assert isinstance(query, q.Periods)
        periods = self._graph.walk().run(replace(query, figure=q.Count(query.source), extreme=None))
        return self._count(q.Follow(query.date, query.source)) == len(periods.rows)  # type: ignore[union-attr]
