"""Storing a query with what it means, and following it into today's data.

`stored` is the only way into the journal for a query, and `followed` the only way out. Both see a query only as a
tree with things, values, steps, classes and dates at its leaves, or else with columns and constants.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from everask.answering.memory.anchoring.cells import Cells
from everask.answering.memory.anchoring.dates import Dates
from everask.answering.memory.anchoring.lost import Lost
from everask.answering.memory.anchoring.things import Things, row_of
from everask.answering.memory.anchoring.translation import Translator
from everask.answering.memory.answers import AnyResult, cell_text
from everask.answering.replies.graph_candidate import result_terms
from everask.engines.graph.graph import ENDPOINT, Graph
from everask.engines.graph.store import Kind
from everask.engines.sql.relations import relations_of
from everask.engines.sql.selecting import Selected
from everask.errors import Incomplete, TooLarge, Unavailable
from everask.language.language import english
from everask.language.question import Speller
from everask.query import algebra as q
from everask.query import codec, retired
from everask.query.anchors import Anchors
from everask.query.codec import AnyQuery, StoredQuery
from everask.query.relational import Relative, Select
from everask.query.uses import is_look_up

__all__ = ["Anchoring", "Lost"]

_FORMS = {Kind.IRI: "thing", Kind.BLANK: "thing", Kind.YEAR: "number"}
_FEW_ANSWERS, _MANY_ANSWERS = 20, 10_000
_OfGraph = q.Query | retired.Query


def iris_of(query: _OfGraph) -> list[str]:
    """Of its things."""
    return list(dict.fromkeys(part.iri for part in codec.parts(query) if isinstance(part, q.Entity)))


class Anchoring:
    def __init__(self, graph: Graph, speller: Speller) -> None:
        self.graph, self.dates = graph, Dates(speller)
        self._is_local = not (graph.folder / ENDPOINT).exists()
        """A server's IRIs are lasting names, and asking it about them would slow each reply."""

    @cached_property
    def cells(self) -> Cells:
        return Cells(relations_of(self.graph).model, lambda select: self.run(select).rows)

    def run(self, select: Select) -> Selected:
        return relations_of(self.graph).run(select)

    def result(self, query: AnyQuery) -> AnyResult:
        return self.run(query) if isinstance(query, Select) else self.graph.walk().run(query)

    def supports(self, query: StoredQuery) -> bool:
        """Whether the data has every table, column, property and class that the query uses."""
        return not self.cells.missing(query) if isinstance(query, Select) else self.graph.supports(query)

    def stored(self, query: AnyQuery, texts: Sequence[str], result: AnyResult = None) -> str:
        """`texts` are where its dates may have been said. Give `result` if a follow-up may refer to it."""
        return codec.dumps(query, self.anchors(query, texts, result))

    def anchors(self, query: StoredQuery, texts: Sequence[str], result: AnyResult = None) -> Anchors:
        if isinstance(query, Select):
            return self._of_select(query, texts, result)
        graph, dates = self.graph, list(self.dates.said(query, texts))
        if not self._is_local:
            return Anchors(graph.folder.name, dates=dates)
        lone = result.tolist() if isinstance(result, np.ndarray) and len(result) == 1 else []
        answer = [graph.store.text(node) for node in lone if graph.store.kinds[node] == Kind.IRI]
        things = Things(graph)
        described = {iri: things.described(iri) for iri in (*iris_of(query), *answer)}
        return Anchors(graph.folder.name, described, self._forms(query), dates, "".join(answer))

    def _of_select(self, select: Select, texts: Sequence[str], result: AnyResult) -> Anchors:
        cells, rows = self.cells, result.rows if isinstance(result, Selected) else ()
        try:
            cells.check(select)
        except Lost:
            return Anchors(forms=cells.forms(select))  # it came from other data, with no anchors of its own
        return Anchors(
            self.graph.folder.name,
            cells.things(select, texts),
            cells.forms(select),
            answer=lone if len(rows) == 1 and isinstance(lone := rows[0][0], str) else "",
            constants=list(self.dates.fixed_in(select, texts)),
        )

    def _forms(self, query: _OfGraph) -> dict[str, str]:
        graph, forms = self.graph, {}
        for part in codec.parts(query):
            if isinstance(part, q.Step) and part in graph.store.step_ids:
                kind = graph.schema.properties[graph.store.step_ids[part] // 2].kind
                forms[part.property] = _FORMS.get(kind, kind.name.lower())
            elif isinstance(part, q.Class) and part.iri in graph.schema.class_traits:
                forms[part.iri] = graph.schema.class_info(graph.schema.class_traits[part.iri]).label
        return forms

    def followed(self, stored: str) -> AnyQuery:
        """The query that asks the same of today's data. Raises `Lost` where none is sure to."""
        query, anchors = codec.loads(stored), codec.anchors_of(stored) or Anchors()
        if isinstance(query, Select):
            select = self.dates.moved(query, anchors.constants)
            if anchors.snapshot != self.graph.folder.name:
                return self.cells.moved(select, anchors)
            self.cells.check(select)
            return select
        dates = {said.bounds: self.dates.today(said) for said in anchors.dates}
        query = codec.rewritten(
            query,
            lambda p: (
                q.Compare(dates.get(p.bounds, p.bounds), True) if isinstance(p, q.Compare) and p.dates else p
            ),
        )
        if self._is_local and anchors.snapshot != self.graph.folder.name:
            query = self._moved(query, anchors)
        self._check_schema(query)
        return self._current(query, anchors)

    def _current(self, query: _OfGraph, anchors: Anchors) -> AnyQuery:
        """A retired kind is translated at each reading, since a new load may lay its facts out in other tables."""
        if not (isinstance(query, retired.Query) or codec.is_retired(query)):
            return query
        self.cells.check(select := self.translator(anchors).select(query))
        return select

    def translator(self, anchors: Anchors | None = None) -> Translator:
        """With a query's anchors, the dates that were said relative to today stay so."""
        return Translator(self.graph, self.cells, self.dates.moving(anchors.dates if anchors else []))

    def usable(self, stored: str) -> AnyQuery | None:
        try:
            return self.followed(stored)
        except Lost:
            return None

    def meant_by_follow_up(self, stored: str) -> AnyQuery:
        """The thing that the reply gave, though its query may give another by now."""
        anchors = codec.anchors_of(stored)
        if not (anchors and anchors.answer):
            return self.followed(stored)
        if codec.is_select(stored) and isinstance(select := self.followed(stored), Select):
            is_same = [row[0] for row in self.run(select).rows] == [anchors.answer]
            return (
                select
                if is_same
                else self.cells.row_called((*select.keys, *select.measures)[0], anchors.answer)
            )
        return self.followed(codec.dumps(q.Entity(anchors.answer), anchors))

    def _check_schema(self, query: _OfGraph) -> None:
        if not self.graph.supports(query):
            raise Lost("unfit")

    def _moved(self, query: _OfGraph, anchors: Anchors) -> _OfGraph:
        things = Things(self.graph)
        found = {
            iri: things.found(iri, anchors.things.get(iri) or things.described(iri)) for iri in iris_of(query)
        }
        # Where files were combined, a row's own cells go with it. A total over its old table has no successor.
        rows = ((row_of(old), row_of(new)) for old, new in found.items() if is_look_up(query))
        tables = {old.table: new.table for old, new in rows if old and new}

        def move(part: Any) -> Any:
            if isinstance(part, q.Step):
                table, column, name = part.property.rpartition("/column/")
                return part._replace(property=tables.get(table, table) + column + name)
            return q.Entity(found[part.iri]) if isinstance(part, q.Entity) else part

        query, mended = codec.rewritten(query, move), set[str]()
        self._check_schema(query)

        def mend(part: Any) -> Any:
            if not (isinstance(part, q.Follow) and (values := _values(part.source))):
                return part
            mended.add(part.step.property)
            now = (v if things.leads_on(part.step, v) else things.respelled(part.step, v) for v in values)
            return q.Follow(part.step, q.either(list(dict.fromkeys(now))))

        query = codec.rewritten(query, mend)
        if absent := [value for value in _values(query) if not len(self.graph.store.find(value))]:
            raise Lost("gone", absent[0].text)
        changed = [
            iri
            for iri, form in self._forms(query).items()
            if iri not in mended and self._differs(iri, anchors.forms.get(iri, form), form)
        ]
        if changed and not (is_look_up(query) and self.answer(self._current(query, anchors))):
            raise Lost("reshaped")
        return query

    def _differs(self, iri: str, before: str, now: str) -> bool:
        """A class may get a new name, unless its old one has gone to another, as "order" does from order lines."""
        schema = self.graph.schema
        is_taken = iri not in schema.class_traits or any(info.label == before for info in schema.classes)
        return before != now and is_taken

    def answer(self, query: AnyQuery) -> list[str]:
        """In a form that is the same in any snapshot. A long one is a checksum, and a huge one its size."""
        graph, result = self.graph, self.result(query)
        if isinstance(result, np.ndarray) and len(result) > _MANY_ANSWERS:
            return [f"{len(result)} answers"]
        if isinstance(result, Selected):
            texts = sorted(" | ".join(map(cell_text, row)) for row in result.rows)
        else:
            texts = sorted(term.label for term in result_terms(result, graph, english()))
        return texts if len(texts) <= _FEW_ANSWERS else [hashlib.sha256(repr(texts).encode()).hexdigest()]

    def as_rejected(self, stored: str) -> str:
        """With the answer that is wrong, since the query may give a right one once the data is corrected."""
        query, anchors = self.usable(stored), codec.anchors_of(stored) or Anchors()
        if query is None or anchors.rejected is not None:
            return stored
        try:
            return codec.dumps(codec.loads(stored), replace(anchors, rejected=self.answer(query)))
        except (Incomplete, TooLarge, Unavailable):
            return stored  # it then bans nothing, and keeps the reply unsure

    def is_still_wrong(self, stored: str, query: AnyQuery) -> bool:
        """Whether a rejected query, once followed, gives the answer that was rejected."""
        anchors = codec.anchors_of(stored) or Anchors()
        moves = anchors.texts or any(isinstance(part, Relative) for part in codec.parts(query))
        is_unchanged = self._is_local and anchors.snapshot == self.graph.folder.name and not moves
        return anchors.rejected is not None and (is_unchanged or anchors.rejected == self.answer(query))


def _values(query: _OfGraph | q.Test) -> list[q.Value]:
    """If it is nothing else."""
    parts = query.parts if isinstance(query, q.Or) else (query,)
    values = [part for part in parts if isinstance(part, q.Value)]
    return values if len(values) == len(parts) else []
