"""What is made of one lesson: a term's definition, a `Select` with its template, and what the rule search finds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from everask.answering.answerer import Answerer
from everask.answering.memory import question_key
from everask.answering.memory.anchoring import Lost
from everask.answering.memory.digest import Digest
from everask.answering.memory.terms import Definition
from everask.engines.graph.user_sparql import SparqlRunner
from everask.errors import EveraskError, Incomplete, Unavailable
from everask.journal import Lesson
from everask.learning.cases import Case
from everask.learning.selects import Meant, SelectLesson
from everask.learning.supervision import ENOUGH, Supervisor
from everask.query import algebra as q
from everask.query import codec
from everask.query.relational import Select
from everask.query.uses import is_look_up

Digested = tuple[Digest, Case | None]


def phrase_of(term: Lesson, answerer: Answerer) -> str:
    return " ".join(answerer.analyse(term.question).question.lemmas)


def _blank(lesson: Lesson) -> Digest:
    return Digest(lesson.id, question_key(lesson.question), ())


class Digester:
    def __init__(self, answerer: Answerer, sparql: SparqlRunner) -> None:
        self._answerer, self._graph, self._anchoring = answerer, answerer.graph, answerer.anchoring
        self._supervisor, self._sparql = Supervisor(answerer, sparql), sparql

    def digest(self, lesson: Lesson) -> Digested:
        """A lesson that nothing explains gets a digest that says why."""
        try:
            if lesson.kind == "defined":
                return _blank(lesson)._replace(definition=self._definition(lesson)), None
            return self._rejection(lesson) if lesson.kind == "rejected" else self._confirmation(lesson)
        except Lost:
            # The `Select` is kept as it is until what it names returns.
            return self._imported(lesson) or (_blank(lesson)._replace(f1=1, select=lesson.queries[0]), None)
        except Incomplete as error:
            return _blank(lesson)._replace(problem=error.args[0]), None
        except Unavailable:
            raise  # the lesson is not at fault, so it is tried again
        except EveraskError as error:
            return _blank(lesson)._replace(problem=str(error)), None

    def _rejection(self, lesson: Lesson) -> Digested:
        digest, case = self._supervisor.explain(lesson)
        against = tuple(SelectLesson(lesson, self._answerer).against(self._supervisor.queries(lesson)))
        return digest._replace(selects=against, problem=None if against else digest.problem), case

    def _confirmation(self, lesson: Lesson) -> Digested:
        selects = SelectLesson(lesson, self._answerer)
        if meant := selects.stated():
            digest, case = self._beside(meant, lesson, selects)
        else:
            digest, case = self._supervisor.explain(lesson)
            meant = None if lesson.queries else self._rival(digest, selects, self._answers(lesson))
            if meant and digest.f1 < 0.99:
                digest, case = _blank(lesson), None
        if meant:
            own = tuple(filter(None, [selects.template(meant)]))
            digest = digest._replace(f1=meant.f1, problem=None, select=meant.stored, selects=own)
        if digest.f1 > 0.99 and digest.queries and (digest.selects or case):
            against = selects.against(selects.contradicted(digest.queries[0]))
            digest = digest._replace(selects=(*digest.selects, *against))
        return digest, case

    def _answers(self, lesson: Lesson) -> Sequence[str] | None:
        """What its SPARQL gives comes first, with things by their names, as a `Select` gives them."""
        with suppress(EveraskError):  # the search has said why
            if lesson.sparql and (cells := self._sparql.answers(lesson.sparql)):
                things = ((cell, self._graph.store.find(q.Entity(cell)).tolist()) for cell in cells)
                return [self._graph.labels.term(nodes[0]).label if nodes else cell for cell, nodes in things]
        return lesson.answers

    @staticmethod
    def _rival(searched: Digest, selects: SelectLesson, answers: Sequence[str] | None) -> Meant | None:
        """A parse that gives the answers, unless the search explains them better."""
        meant, is_sound = selects.parsed(answers, ENOUGH), searched.f1 > 0.99 and not searched.fits[0].chancy
        found = codec.loads(searched.fits[0].query) if is_sound else None
        if found and not isinstance(found, Select) and is_look_up(found):
            return None  # the graph's query follows its row by key
        return None if not meant or meant.f1 < searched.f1 or (is_sound and meant.is_common) else meant

    def _beside(self, meant: Meant, lesson: Lesson, selects: SelectLesson) -> Digested:
        """What the rule search learns from a `Select`: as from its answer typed in, but on its columns only."""
        if meant.is_searchable and selects.template(meant):
            typed = replace(lesson, kind="example", answers=meant.cells, queries=[], sparql=None)
            digest, case = self._supervisor.explain(typed, partial(selects.agrees, meant))
            if digest.f1 > 0.99:
                return digest, case
        return _blank(lesson), None

    def _imported(self, lesson: Lesson) -> Digested | None:
        """Where a picked `Select` was exported from another schema, its answers may still serve."""
        is_imported = lesson.kind == "picked" and lesson.answers is not None
        if not is_imported or self._anchoring.supports(codec.loads(lesson.queries[0])):
            return None
        digest, case = self.digest(replace(lesson, kind="example", queries=[], sparql=None, sql=None))
        return (digest, case) if digest.f1 > 0.99 else None

    def _definition(self, lesson: Lesson) -> Definition:
        """From the query that its meaning was read as when it was stated."""
        query, select = self._anchoring.usable(lesson.queries[0]), "".join(lesson.queries[1:2])
        term = Definition(phrase_of(lesson, self._answerer), lesson.queries[0], "", False, select)
        if not isinstance(query, q.Selection) or isinstance(query, q.Entity | q.Value):
            return term
        members, schema = self._graph.walk().members(query), self._graph.schema
        outermost = (part for part in q.subqueries(query) if isinstance(part, q.Follow | q.Class))
        first = next(outermost, None)
        if classes := schema.common_classes(members):
            return term._replace(iri=self._graph.iri_of(classes[0]))
        if isinstance(first, q.Follow):
            return term._replace(iri=first.step.property, inverse=not first.step.inverse)
        return term._replace(iri=first.iri if first else "")
