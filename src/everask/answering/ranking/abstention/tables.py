"""Why an answer from tables may be wrong though the question was read rightly. The data model says."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from everask.answering.linking.grain import spelled
from everask.answering.replies.reply import Candidate
from everask.answering.replies.row_probes import GraphProbe, Probe, SelectProbe
from everask.answering.replies.select_candidate import SelectCandidate
from everask.engines.graph.graph import Graph
from everask.language.language import Language
from everask.query.data_model import Column, Doubt, Table
from everask.query.relational import Select

_CHECKED_ROWS = 2_000


class TableDoubts:
    def __init__(self, graph: Graph, language: Language) -> None:
        self._graph, self._model, self._texts = graph, graph.model, language.table_doubts

    def reason(self, question: str, best: Candidate) -> str | None:
        if not self._model.tables:
            return None
        used = list(self._probes(best))
        # Whoever taught it has said that this arithmetic is what they mean.
        calculated = (
            doubt for probe in used if best.source != "lesson" for doubt in self._of_arithmetic(probe)
        )
        found = chain(self._of_the_file(best, used), self._of_absent_columns(question, used), calculated)
        return next((doubt.in_words(self._texts) for doubt in found), None)

    def _probes(self, best: Candidate) -> Iterator[Probe]:
        if isinstance(best, SelectCandidate):
            return SelectProbe.each(best, best.relations.model)
        assert not isinstance(best.query, Select)
        return GraphProbe.each(best.query, self._graph)

    def _of_the_file(self, best: Candidate, used: list[Probe]) -> Iterator[Doubt]:
        for probe in used:
            for doubt in probe.table.doubts:
                if doubt.cause == "encoding":
                    shown = "".join(
                        cell.label for row in best.head(_CHECKED_ROWS).rows for cell in row if cell
                    )
                    yield from [doubt] * any(letter in shown for letter in doubt.details["letters"])
                elif probe.use not in doubt.uses:
                    continue
                elif doubt.column is None:
                    yield from [doubt] * (not probe.is_look_up())
                elif probe.column and probe.column.name == doubt.column:
                    yield from self._within(doubt, probe, probe.column)

    def _within(self, doubt: Doubt, probe: Probe, column: Column) -> Iterator[Doubt]:
        """Cells that are no numbers matter only among the rows in question."""
        is_unread = column.strays and doubt.cause in ("strays", "unsaved") and column.aggregation
        count = probe.unread_cells(column) if is_unread else None
        if count is None:
            yield doubt
        elif count:
            yield replace(doubt, details=doubt.details | {"count": f"{count:,}"})

    def _of_absent_columns(self, question: str, used: list[Probe]) -> Iterator[Doubt]:
        """Another column must not stand in for one that the question names, and that has no values."""
        said = spelled(question)
        present = [probe.column.label for probe in used if probe.column]

        def is_named(label: str) -> bool:
            return spelled(label) in said and not any(label in other for other in present)

        for table in {probe.table.name: probe.table for probe in used}.values():
            for label in filter(is_named, table.left_out.values()):
                yield Doubt("left_out", {"column": label, "table": table.name}, ())
            for doubt in table.doubts:
                yield from [doubt] * (
                    doubt.cause == "unsaved" and is_named(table.column(str(doubt.column)).label)
                )

    def _of_arithmetic(self, probe: Probe) -> Iterator[Doubt]:
        if not (column := probe.column) or probe.use in ("show", "count"):
            return
        table = probe.table

        def doubt(cause: str, setting: str = "", **details: str) -> Doubt:
            lines = f"{column.heading}\n{setting}" if setting else ""
            return Doubt(
                cause, {"column": column.name, "table": table.name, **details}, (), column.name, lines
            )

        if column.unit_column and probe.mixes(column.unit_column):
            yield doubt("units", 'unit_column = ""', other=column.unit_column)
        if probe.use != "sum" or not probe.function:
            return
        is_total, found = probe.function == "sum", None
        if column.type == "text":
            found = doubt("text", 'type = "decimal"')
        elif thing := self._owner(table, column):
            found = doubt("once_per", 'once_per = ""', thing=thing)
        elif column.ratio_of:
            found = doubt("ratio", 'adds_up = "mean"', above=column.ratio_of[0], below=column.ratio_of[1])
        elif is_total and column.aggregation == "mean":
            found = doubt("mean", 'adds_up = "sum"')
        elif is_total and column.role != "measure":
            found = None if column.role == "dimension" else doubt("no_measure", 'role = "measure"')
        elif (
            is_total
            and column.aggregation == "balance"
            and table.period
            and probe.mixes_periods(table.period)
        ):
            found = doubt("balance", 'adds_up = "sum"', other=table.period)
        if found and probe.has_several_rows():
            yield found

    def _owner(self, table: Table, column: Column) -> str | None:
        """The thing whose figure the column repeats on each row, as with the shipping on an order's lines."""
        things = (self._model.table(join.table) for join in table.joins)
        owners = (
            t.noun for t in things if t.is_derived and any(c.name == column.name for c in t.columns[1:])
        )
        return next(owners, None)
