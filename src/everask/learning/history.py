"""What has been learned, in plain words."""

from dataclasses import dataclass
from typing import Any

from everask.answering.answerer import Answerer
from everask.answering.memory.anchoring import Lost
from everask.answering.memory.lexicon import Entry
from everask.answering.memory.select_templates import SelectTemplate
from everask.answering.memory.templates import Template, pattern_of
from everask.answering.replies.naming import GraphNamer
from everask.engines.graph import rdf
from everask.journal import Lesson
from everask.language.detection import language_of
from everask.language.labels import Form, Label
from everask.query import algebra as q
from everask.query.codec import AnyQuery
from everask.query.patterns import is_hole
from everask.query.relational import Select
from everask.query.wording import Wording


@dataclass(frozen=True)
class Outcome:
    """What came of one lesson."""

    lesson: Lesson
    reading: str | None
    """How the question is read from now on; None for a rejection, or if no query was found."""
    problem: str | None
    phrases: list[str]
    """The new meanings that it gave to words."""
    exact: bool = True
    """False where the reading gives only part of the lesson's answer, or more."""

    def as_json(self) -> dict[str, Any]:
        lesson = self.lesson
        given = {
            name: getattr(lesson, name)
            for name in ("id", "given", "user", "kind", "question", "answers", "sparql", "sql")
        }
        return given | {
            "reading": self.reading,
            "problem": self.problem,
            "phrases": self.phrases,
            "exact": self.exact,
        }


@dataclass(frozen=True)
class History:
    lessons: list[Outcome]
    templates: list[tuple[str, str, float]]
    """The words, their reading and the number of lessons behind it, most used first."""
    lexicon: list[tuple[str, str, float]]
    """A phrase, the property or class that it means, and its weight."""
    withheld: int = 0
    """How many lessons are not listed, as they show data that is left out."""

    def as_json(self) -> dict[str, Any]:
        return {
            "lessons": [outcome.as_json() for outcome in self.lessons],
            "templates": [
                dict(zip(("words", "reading", "lessons"), row, strict=True)) for row in self.templates
            ],
            "lexicon": [dict(zip(("phrase", "meaning", "weight"), row, strict=True)) for row in self.lexicon],
        } | ({"withheld": self.withheld} if self.withheld else {})


class _HoleNamer(GraphNamer):
    def name(self, selection: q.Selection) -> str | None:
        is_open = isinstance(selection, q.Entity) and is_hole(selection.iri)
        return self._hole(selection.iri) if is_open else super().name(selection)  # type: ignore[union-attr]

    def label(self, iri: str) -> Label:
        return Label(self._hole(iri), (), Form.NOUN, "", ()) if is_hole(iri) else super().label(iri)

    def kind(self, step: q.Step) -> str | None:
        return None if is_hole(step.property) else super().kind(step)

    def _hole(self, hole: str) -> str:
        return self._language.wording[f"hole_{hole[1]}"].format(n=int(hole[2:]) + 1)


class Historian:
    def __init__(self, answerer: Answerer) -> None:
        self._answerer, self._graph = answerer, answerer.graph
        self._namer = _HoleNamer(answerer.graph, answerer.vocabulary, [], answerer.language)

    def _wording(self, text: str) -> Wording:
        """In the language of this text."""
        language = language_of(text)
        return Wording(_HoleNamer(self._graph, self._answerer.vocabulary, [], language), language)

    def _reading(self, query: AnyQuery, text: str) -> str:
        if isinstance(query, Select):
            return self._answerer.candidate(query, language_of(text)).reading
        return self._wording(text).query(query)

    def outcome(self, lesson: Lesson) -> Outcome:
        if lesson.kind == "topic":
            return Outcome(
                lesson,
                language_of(lesson.question).problems["topic"].format(x=" > ".join(lesson.answers or ())),
                None,
                [],
            )
        if (digest := self._answerer.memory.digests.get(lesson.id)) is None:
            return Outcome(lesson, None, "a later lesson on the same question replaces it", [])
        fits = [pair for pair in self._answerer.memory.fits(digest) if pair[1] > 0]
        try:
            if digest.is_withheld:
                raise Lost("withheld")
            if digest.definition:
                meaning = self._answerer.memory.terms.meaning(digest.definition)
                return Outcome(lesson, self._reading(meaning, lesson.question), None, [])
            if not (stored := self._answerer.memory.best_query(digest)):
                return Outcome(lesson, None, digest.problem, [])
            query = self._answerer.anchoring.followed(stored)
        except Lost as lost:
            return Outcome(lesson, None, lost.in_words(language_of(lesson.question)), [])
        means = language_of(lesson.question).problems["means"]
        entries = max(fits, key=lambda pair: pair[1])[0].entries if fits else ()
        phrases = [means.format(x=e.phrase, p=self._meaning(e)) for e in entries if self._is_news(e)]
        return Outcome(lesson, self._reading(query, lesson.question), None, phrases, digest.f1 > 0.99)

    def history(self, lessons: list[Lesson], withheld: int) -> History:
        memory = self._answerer.memory
        templates = [
            (*self._template(t), round(weight, 1))
            for t, weight in memory.templates.weights.items()
            if self._fits_data(t)
        ]
        for template, weight in memory.select_bank.confirmed():
            if select := self._answerer.anchoring.usable(template.query):
                words = self._with_slots(template)
                templates.append((words, self._reading(select, words), round(weight, 1)))
        lexicon = [
            (e.phrase, self._meaning(e), round(w, 2)) for e, w in memory.lexicon.entries() if self._is_news(e)
        ]
        limits = [(word, query) for word, query in memory.terms.thresholds() if self._graph.supports(query)]
        lexicon += [(word, self._wording(word).query(query), 1.0) for word, query in limits]
        return History(
            [self.outcome(lesson) for lesson in sorted(lessons, key=lambda lesson: lesson.id)],
            sorted(templates, key=lambda row: -row[2]),
            sorted(lexicon, key=lambda row: -row[2]),
            withheld,
        )

    def _meaning(self, entry: Entry) -> str:
        return (
            self._namer.label(entry.iri).text
            if self._graph.traits_of(entry.iri)
            else rdf.local_name(entry.iri)
        )

    def _is_news(self, entry: Entry) -> bool:
        stem = self._answerer.language.lexicon.stem
        words = set(entry.phrase.split()) - self._answerer.language.function
        return not set(map(stem, words)) <= set(map(stem, self._meaning(entry).lower().split()))

    def _fits_data(self, template: Template) -> bool:
        parts = list(q.subqueries(pattern_of(template.pattern)))
        iris = [step.property for part in parts for step in q.steps_of(part)]
        iris += [part.iri for part in parts if isinstance(part, q.Class)]
        return all(is_hole(iri) or self._graph.traits_of(iri) for iri in iris)

    def _with_slots(self, template: SelectTemplate) -> str:
        holes = (f"?{'e' if slot.column else 'n'}{number}" for number, slot in enumerate(template.slots))
        names = [*(self._namer.label(hole).text for hole in holes), ""]
        return "".join(piece + name for piece, name in zip(template.pieces, names, strict=True))

    def _template(self, template: Template) -> tuple[str, str]:
        nodes = sorted(template.nodes, key=lambda node: node.position)
        words = " ".join(
            self._namer.label(node.label).text if is_hole(node.label) else node.label for node in nodes
        )
        return words, self._wording("").query(pattern_of(template.pattern))
