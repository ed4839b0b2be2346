"""Readings that the data model rules out: those that add up rates, or work at the wrong grain."""

from everask.answering.linking.grain import says_noun, things_meant
from everask.language.question import Question
from everask.query import algebra as q
from everask.query.data_model import Column, DataModel, Table
from everask.query.uses import Usage, usages


class Soundness:
    def __init__(self, question: Question, model: DataModel) -> None:
        self._question, self._model = question, model
        self._about_things = things_meant(question.text, model)

    def allows(self, query: q.Query) -> bool:
        if not self._model.tables:
            return True
        used = [usage for usage in usages(query) if usage.iri in self._model.owners]
        return not (
            any(self._adds_rates(usage) or self._takes_lines_for_things(query, usage) for usage in used)
            or self._ranks_a_row_for_its_group(query)
        )

    def _column(self, iri: str) -> Column | None:
        return place.column if (place := self._model.columns.get(iri)) else None

    def _adds_rates(self, usage: Usage) -> bool:
        """Where a total was asked for in so many words, the reading stands, and is doubted."""
        column = self._column(usage.iri)
        is_level = column is not None and column.aggregation in ("mean", "ratio")
        return is_level and usage.function == "sum" and not self._question.cues["sum"]

    def _takes_lines_for_things(self, query: q.Query, usage: Usage) -> bool:
        table, column = self._model.owners[usage.iri], self._column(usage.iri)
        if table.name not in self._about_things or any(
            self._is_thing(part, table) for part in q.subqueries(query)
        ):
            return False
        if usage.use == "count":
            return usage.function == "rows"
        is_by_line = usage.use in ("rank", "compare") and not usage.per
        return (
            column is not None and column.aggregation == "sum" and (is_by_line or usage.function == "average")
        )

    def _is_thing(self, part: object, table: Table) -> bool:
        """One order, whose lines may well be counted or ranked."""
        return isinstance(part, q.Entity) and any(
            part.iri.startswith(f"{self._model.table(join.table).iri}/")
            and self._model.table(join.table).is_derived
            for join in table.joins
        )

    def _ranks_a_row_for_its_group(self, query: q.Query) -> bool:
        """The region with the highest sales has the highest total, unless the question speaks of one sale."""
        if not (
            isinstance(query, q.Follow) and isinstance(top := query.source, q.Top) and not query.step.inverse
        ):
            return False
        group, figure = (self._model.columns.get(step.property) for step in (query.step, top.measure.path[0]))
        if not group or not figure or top.measure.path[1:] or figure.column.aggregation != "sum":
            return False
        table = figure.table
        is_event = (
            not table.names
            and group.column.role in ("dimension", "identifier")
            and group.column.name not in table.key[:1]
        )
        return is_event and not says_noun(self._question.text, table.noun.split()[-1], table)
