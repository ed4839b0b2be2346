"""The `Select` that a lesson means, and the templates that follow from it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from everask.answering.analysis import Analysis
from everask.answering.answerer import Answerer
from everask.answering.memory.answers import Answers, cell_texts, fit_of
from everask.answering.memory.select_templates import SelectTemplate, Slots
from everask.engines.sql.relations import relations_of
from everask.errors import EveraskError
from everask.journal import Lesson
from everask.query import algebra as q
from everask.query import codec
from everask.query.codec import AnyQuery
from everask.query.from_sql import from_sql
from everask.query.relational import Aggregate, Call, Field, Select

_SEARCHED = frozenset(
    "count count_distinct sum mean minimum maximum = <> < <= > >= between in contains starts ends blank known "
    "not and or lower record month year month_of_year - / percent".split()
)
"""The functions that the rule search has too."""
_MOST_SEARCHED_CELLS, _LIKELIEST, _SMALL, _BY_CHANCE = 2_000, 3, 50, 0.5


class Meant(NamedTuple):
    select: Select
    stored: str
    cells: list[str]
    """Of its answer on today's data."""
    f1: float = 1

    @property
    def is_common(self) -> bool:
        """Whether many queries give this answer: none, yes, no or a small count."""
        return len(self.cells) < 2 and all(
            cell in ("true", "false") or (cell.isdecimal() and int(cell) < _SMALL) for cell in self.cells
        )

    @property
    def is_searchable(self) -> bool:
        """If not, a reading of the rule search could give its answer only by chance."""
        calls = (part for part in codec.parts(self.select) if isinstance(part, Call | Aggregate))
        return 0 < len(self.cells) <= _MOST_SEARCHED_CELLS and all(c.function in _SEARCHED for c in calls)


def translated(sql: str, question: str, answerer: Answerer) -> str:
    """The stored query for a lesson's SQL. Raises EveraskError, naming what cannot be translated."""
    if not (model := relations_of(answerer.graph).model).tables:
        raise EveraskError("its SQL needs tables, and this workspace has none; give SPARQL or the answers")
    return answerer.anchoring.stored(from_sql(sql, model), [question])


class SelectLesson:
    def __init__(self, lesson: Lesson, answerer: Answerer) -> None:
        self._lesson, self._answerer, self._anchoring = lesson, answerer, answerer.anchoring

    @cached_property
    def _analysis(self) -> Analysis:
        return self._answerer.analyse(self._lesson.question)

    @cached_property
    def _slots(self) -> Slots:
        return Slots(self._analysis, self._anchoring.cells)

    def stated(self) -> Meant | None:
        """The one that was picked or written. Raises `Lost` if it no longer holds."""
        lesson = self._lesson
        stored = lesson.queries[0] if lesson.queries and lesson.kind != "rejected" else None
        if lesson.sql and not stored:
            try:
                stored = translated(lesson.sql, lesson.question, self._answerer)
            except EveraskError:
                if lesson.answers is None and not lesson.sparql:
                    raise
        if not (
            stored and codec.is_select(stored) and isinstance(s := self._anchoring.followed(stored), Select)
        ):
            return None
        return Meant(s, stored, cell_texts(self._answerer.run(s)))

    def parsed(self, answers: Sequence[str] | None, enough: float) -> Meant | None:
        """The first of the question's parses that comes closest to these answers."""
        found = list[Meant]()
        for rank, select in enumerate(self._answerer.parses(self._analysis) if answers is not None else ()):
            try:
                result = self._answerer.run(select)
            except EveraskError:
                continue  # nobody chose it, so it is only one guess fewer
            meant = Meant(select, "", cell_texts(result), fit_of(result, answers or ()))
            found += [meant] * (meant.f1 >= enough and (rank < _LIKELIEST or not meant.is_common))
            if found and found[-1].f1 > 0.99:
                break
        best = max(found, key=lambda meant: meant.f1, default=None)
        return best and best._replace(stored=self._stored(best.select))

    def _stored(self, select: Select) -> str:
        return self._anchoring.stored(
            select, [self._lesson.question, *self._answerer.memory.terms.dated_texts()]
        )

    def template(self, meant: Meant) -> SelectTemplate | None:
        """None if it holds for this question alone, as when a condition that the words state was changed."""
        lesson = self._lesson
        is_inferred = lesson.kind in ("typed", "example") and not lesson.sql
        weight = _BY_CHANCE if is_inferred and meant.is_common else 1
        # What is stored may be of older data, in which a value was spelled in another way.
        template = self._slots.template(meant.select, self._stored(meant.select), weight)
        return (
            template
            if meant.f1 > 0.99 and (lesson.kind != "edited" or self._slots.covers(template))
            else None
        )

    def against(self, wrong: list[AnyQuery]) -> Iterator[SelectTemplate]:
        for select in (query for query in wrong if isinstance(query, Select)):
            yield self._slots.template(select, self._stored(select), -1)

    def contradicted(self, right: str) -> list[AnyQuery]:
        """What earlier lessons propose for this wording, where it does not give this stored query's answer."""
        memory, answers = self._answerer.memory, Answers(self._answerer.graph)
        proposed = (
            [r.select for r in memory.selects(self._analysis) if r.is_exact] if memory.select_bank else []
        )
        if not (proposed and (query := self._anchoring.usable(right))):
            return []
        answers.add(self._anchoring.result(query))
        wrong: list[AnyQuery] = []
        for select in proposed:
            with suppress(EveraskError):  # one that cannot run leads no reply
                wrong += [select] * (self._answerer.run(select) not in answers)
        return wrong

    def agrees(self, meant: Meant, query: q.Query) -> bool:
        """Whether a reading of the rule search keeps to the `Select`'s columns, besides names and joins."""
        model = relations_of(self._answerer.graph).model
        own = {part.column for part in codec.parts(meant.select) if isinstance(part, Field)}
        steps = (part for part in codec.parts(query) if isinstance(part, q.Step))
        return all(
            column.name
            in (*own, *table.names, *table.key, *(c for join in table.joins for c in join.columns))
            for table, column in filter(None, (model.columns.get(step.property) for step in steps))
        )
