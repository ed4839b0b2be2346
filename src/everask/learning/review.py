"""Reviewing what documents propose. Nothing enters the graph unless someone accepts it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from everask.answering.analysis import Analysis
from everask.answering.answerer import Answerer
from everask.answering.linking.vocabulary import vector_of
from everask.answering.memory.anchoring import Lost
from everask.answering.memory.anchoring.things import Things, row_of
from everask.errors import EveraskError, NotFound
from everask.journal import Journal
from everask.language.tokens import words
from everask.learning import decision_files
from everask.learning.teacher import Teacher, named
from everask.learning.word_sources import WordSources
from everask.progress import Progress, silent
from everask.query.algebra import Entity, Step
from everask.query.anchors import Thing
from everask.query.terms import Term
from everask.reading.facts import Decision, Fact
from everask.reading.pairs import Relation
from everask.reading.reader import Reader
from everask.snapshots import READING, loaded_at

_CALLED_FOR, _QUESTIONS = 0.5, 200
Chosen = Iterable[Fact | str]
"""Facts, or their ids."""


class Proposal(NamedTuple):
    fact: Fact
    questions: list[str]
    """The open questions that it may answer."""
    clash: str | None = None
    """What the data gives instead, for a property with one value a thing."""


class Counts(NamedTuple):
    accepted: int
    rejected: int
    withdrawn: int


class Reviewer:
    def __init__(self, workspace: Path, answerer: Answerer, journal: Journal, teacher: Teacher) -> None:
        self._workspace, self._answerer, self._journal, self._teacher = workspace, answerer, journal, teacher
        self.reader = Reader(workspace / READING, answerer)
        self.word_sources = WordSources(workspace, answerer, self.reader)

    def decisions(self) -> list[Decision]:
        return [Decision(Fact.from_json(r.fact), r.accepted) for r in self._journal.reviews.standing()]

    def read(
        self,
        paths: Sequence[str | PathLike[str]] | str | PathLike[str],
        relations: Sequence[Relation] = (),
        cluster: str | None = None,
        entailment: str | None = None,
        progress: Progress = silent,
    ) -> list[Fact]:
        self.reader.read(paths, relations, self._decisions_here(), cluster, progress, entailment)
        self.word_sources.renew()
        return self.waiting()

    def _moved(self, fact: Fact, things: Things) -> Fact | None:
        """A fact of earlier data, about the same things in this; None if one is gone or cannot be told."""

        def moved(term: Term) -> Term:
            if not (row := row_of(term.value)):
                return term
            is_named = bool(things.name(term.value) or things.named(term.label, row.table))
            return Term(term.label, things.found(term.value, Thing(term.label * is_named, False, {})))

        try:
            return replace(fact, subject=moved(fact.subject), object=moved(fact.object))
        except Lost:
            return None

    def _decisions_here(self) -> list[Decision]:
        things, loaded = Things(self._answerer.graph.index), self._teacher.loaded
        decided = ((Fact.from_json(review.fact), review) for review in self._journal.reviews.standing())
        moved = ((self._moved(fact, things) if r.given <= loaded else fact, r) for fact, r in decided)
        return [Decision(fact, review.accepted) for fact, review in moved if fact]

    def _proposed(self) -> dict[str, Fact]:
        """The last reading's facts as they stand in today's data, by the ids that they had then."""
        facts = [f for f in self.reader.proposals() if not self._journal.withheld.hides_fact(f.as_json())]
        if self.word_sources.renewed_at() > loaded_at(self._workspace).timestamp():
            return {fact.id: fact for fact in facts}
        things = Things(self._answerer.graph.index)
        return {fact.id: moved for fact in facts if (moved := self._moved(fact, things))}

    def waiting(self) -> list[Fact]:
        """The proposals that nobody has decided on, most confident first."""
        decided = {decision.fact.triple for decision in self._decisions_here()}
        return [fact for fact in self._proposed().values() if fact.triple not in decided]

    def count_withheld(self) -> int:
        hidden = {f.id for f in self.reader.proposals() if self._journal.withheld.hides_fact(f.as_json())}
        return len(hidden | {review.fact["id"] for review in self._journal.reviews.withheld()})

    def proposals(self) -> list[Proposal]:
        """Those that would answer the most askings of open questions come first, then the most confident."""
        facts = self.waiting()
        by_name, wanted = defaultdict[str, list[Fact]](list), defaultdict[Fact, dict[str, int]](dict)
        for fact in facts:
            for term in (fact.subject, fact.object):
                for key in {term.value, "".join(words(term.label))}:
                    by_name[key].append(fact)
        for entry in self._teacher.open_questions.listed()[:_QUESTIONS] if facts else ():
            with self._teacher.learner.lock:
                analysis = self._answerer.analyse(entry.question)
            for fact in {fact for key in self._names_in(analysis) for fact in by_name.get(key, ())}:
                if self._calls_for(analysis, fact):
                    wanted[fact][entry.question] = entry.times
        facts.sort(key=lambda fact: (-sum(wanted[fact].values()), -fact.confidence))
        return [Proposal(fact, list(wanted[fact]), self._clash(fact)) for fact in facts]

    def _clash(self, fact: Fact) -> str | None:
        graph = self._answerer.graph.index
        step = graph.store.step_ids.get(Step(fact.predicate.value))
        if step is None or graph.schema.branches(step):
            return None
        held = graph.store.follow(graph.store.find(Entity(fact.subject.value)), step).tolist()
        return next((graph.labels.term(node).label for node in held), None)

    def _names_in(self, analysis: Analysis) -> Iterator[str]:
        """The things that were linked, and every run of words, for names that the graph still lacks."""
        yield from (self._answerer.graph.store.text(mention.nodes[0]) for mention in analysis.clear)
        typed = [word.typed for word in analysis.question.words]
        yield from ("".join(typed[at : at + size]) for at in range(len(typed)) for size in range(1, 7))

    def _calls_for(self, analysis: Analysis, fact: Fact) -> bool:
        if traits := self._answerer.graph.traits_of(fact.predicate.value):
            return bool(analysis.matches.named[traits].max(initial=0) >= _CALLED_FOR)
        label = vector_of(fact.predicate.label)
        return any(vector_of(w.text) @ label >= _CALLED_FOR for w in analysis.question.words if w.weight == 1)

    def decide(self, accept: Chosen, reject: Chosen, withdraw: Chosen, user: str | None) -> Counts:
        proposed = self._proposed()
        known = proposed | {f.id: f for f in (*proposed.values(), *(d.fact for d in self.decisions()))}
        try:
            accepted, rejected, withdrawn = (
                dict.fromkeys(
                    known[fact] if isinstance(fact, str) else known.get(fact.id, fact) for fact in facts
                )
                for facts in (accept, reject, withdraw)
            )
        except KeyError as error:
            raise NotFound(f"No fact has the id {error}. See the ids with: everask facts") from error
        if both := accepted.keys() & rejected.keys():
            raise EveraskError(f"The fact {both.pop().id} was both accepted and rejected. Choose one.")
        decided = [(fact.as_json(), fact in accepted) for fact in (*accepted, *rejected)]
        self._journal.reviews.change(decided, [fact.id for fact in withdrawn], named(user))
        return Counts(len(accepted), len(rejected), len(withdrawn))

    def export(self) -> list[dict[str, Any]]:
        """The decisions in force, oldest first, as JSON."""
        return list(map(decision_files.as_json, self._journal.reviews.standing()))

    def restore(self, file: Path) -> Counts:
        """In order, since the later of two clashing facts is used. A faulty file changes nothing."""
        decisions = decision_files.read_decisions(file)
        for user, own in groupby(decisions, lambda decision: decision.user):
            self._journal.reviews.change([(d.fact.as_json(), d.accepted) for d in own], [], user)
        accepted = sum(decision.accepted for decision in decisions)
        return Counts(accepted, len(decisions) - accepted, 0)

    def remove_relations(self, names: Sequence[str], progress: Progress = silent) -> None:
        """Their proposals go with them."""
        self.reader.remove_relations(names)
        self.train(progress)

    def train(self, progress: Progress = silent) -> None:
        """Score what was read again, in the light of the decisions."""
        if (self._workspace / READING).exists():
            self.read((), progress=progress)
