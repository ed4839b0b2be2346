"""Generated questions over any loaded tables, each with its query. See README.md."""

from collections.abc import Iterator
from random import Random
from typing import Any, NamedTuple

from everask.query.data_model import DataModel
from everask.query.relational import Select

from . import breakdowns, calculated, rankings, simple
from .conditions import how_many_conditions, some_conditions, with_conditions
from .followups import FOLLOW_UPS, Earlier
from .phrasing import Unfit
from .subjects import Subject, read_subjects
from .typing_habits import typed
from .unanswerable import unanswerable, words_of
from .vocabulary import is_chinese
from .writer import Writer

__all__ = ["Generated", "Generator", "generate"]

_SHAPES = simple.SHAPES | rankings.SHAPES | breakdowns.SHAPES | calculated.SHAPES
_WEIGHTS = {shape: weight for shape, (_, weight) in _SHAPES.items()}
_FORMS = {"single": 84, "followup": 9, "fresh": 3, "unanswerable": 4}
_TRIES = 30


class Generated(NamedTuple):
    kind: str
    text: str
    query: Select | None
    """None where the data cannot answer."""
    follows: Select | None = None
    """The query of the question before."""


class Generator:
    """It reads its samples once, and then needs no database."""

    def __init__(self, model: DataModel, database: Any) -> None:
        self._subjects = read_subjects(model, database)
        self._sizes = [
            min(40, sum(map(len, s.attributes.values()))) * min(s.table.rows, 100) ** 0.5
            for s in self._subjects
        ]
        self._known = words_of(model, self._subjects)
        labels = [column.label for table in model.tables for column in table.columns]
        self._chinese_share = 0.93 if 2 * sum(map(is_chinese, labels)) > len(labels) else 0.28

    def generate(self, count: int, seed: int) -> Iterator[Generated]:
        """`count` questions, or none if the tables have no column to ask about."""
        random = Random(f"{seed} {[subject.table.name for subject in self._subjects]}")
        for _ in range(count if self._subjects else 0):
            language = "zh" if random.random() < self._chinese_share else "en"
            form = random.choices(list(_FORMS), list(_FORMS.values()))[0]
            for tried in range(100 * _TRIES):
                try:
                    yield self._question(random, language, form if tried < _TRIES else "single")
                    break
                except Unfit:
                    continue

    def _writer(self, random: Random, language: str) -> Writer:
        subject: Subject = random.choices(self._subjects, self._sizes)[0]
        return Writer(random, language, subject)

    def _question(self, random: Random, language: str, form: str) -> Generated:
        w = self._writer(random, language)
        if form == "unanswerable":
            return Generated(form, typed(w, unanswerable(w, self._known)), None)
        text, earlier = _single(w)
        if form == "single":
            return Generated(earlier.kind, typed(w, text), earlier.query)
        if form == "fresh":
            return Generated(
                earlier.kind, typed(w, text), earlier.query, _single(self._writer(random, language))[1].query
            )
        text, query = w.attempt(
            {(lambda w, go_on=go_on: go_on(w, earlier)): weight for go_on, weight in FOLLOW_UPS.items()}
        )
        if query == earlier.query:
            raise Unfit
        return Generated(form, typed(w, text, is_whole=False), query, earlier.query)


def _single(w: Writer) -> tuple[str, Earlier]:
    shape = w.weighted(_WEIGHTS)
    draft = shape(w)
    conditions = some_conditions(w, how_many_conditions(w, draft))
    text, query = with_conditions(w, draft, conditions)
    return text, Earlier(_SHAPES[shape][0], query, conditions)


def generate(model: DataModel, database: Any, count: int, seed: int) -> Iterator[Generated]:
    """`database` is a snapshot's `Database`, or a DuckDB connection to its tables. A seed always gives the same."""
    return Generator(model, database).generate(count, seed)
