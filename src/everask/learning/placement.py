"""Fitting accepted facts into the imported data, which may have changed since they were accepted.

A row's id may now belong to another row, so a thing is known by its name too. Where a property has one value a
thing, the imported value stands.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePath

from everask.answering.memory.anchoring.things import row_of
from everask.engines.graph import rdf
from everask.engines.graph.additions import Additions
from everask.engines.graph.labels import may_name
from everask.engines.graph.rdf import Statement
from everask.journal import Journal
from everask.language.tokens import words
from everask.learning.provenance import statements_of
from everask.query.comparison import answer_key
from everask.query.terms import Term
from everask.reading.facts import MINTED, Fact


class _Misfit(Exception):
    """Its message says why a fact is left out."""


def _text(term: str) -> str:
    return rdf.decode_literal(term).text if term[0] == '"' else term[1:-1]


class Placement:
    def __init__(self, journal: Journal | None, loaded: str | None = None) -> None:
        """`loaded` is when the data was imported, unless that is now."""
        # The stamp comes first: a decision made meanwhile then causes one more build, and is never missed.
        self._found = Additions(journal.reviews.stamp() if journal else "")
        reviews = journal.reviews.standing() if journal else []
        self._facts = [Fact.from_json(review.fact) for review in reversed(reviews) if review.accepted]
        self._recent = {review.fact["id"] for review in reviews if loaded and review.given >= loaded}
        things = [term for fact in self._facts for term in (fact.subject, fact.predicate, fact.object)]
        self.things = things
        """What the facts speak of."""
        self._wanted, self._labels = {f"<{t.value}>" for t in things}, {t.label.casefold() for t in things}
        self._seen, self._names = set[str](), defaultdict[str, set[str]](set)
        self._bearers = defaultdict[str, set[str]](set)
        self._values = {f"<{fact.predicate.value}>": dict[str, str]() for fact in self._facts}
        self._several, self._imported = set[str](), set[Statement]()

    def quotes_only(self, folder: Path) -> None:
        """For a server, where facts count once the user has loaded them."""
        for fact in self._facts:
            self._quote(fact, statements_of(fact)[0])
        self._found.write(folder)

    def after(self, imported: Iterable[Statement], folder: Path) -> Iterator[Statement]:
        """The imported statements, then the accepted ones that fit. The newest claims a property first."""
        yield from self._watched(imported) if self._facts else imported
        found, taken = self._found, dict[tuple[str, str], str]()
        for fact in self._facts:
            try:
                statement, *labels = statements_of(self._relocated(fact))
                is_imported = self._check_room(statement, fact, taken)
            except _Misfit as misfit:
                found.dormant[fact.id] = str(misfit)
                continue
            found.placed[fact.id] = statement
            found.statements += labels if is_imported else [statement, *labels]
            self._quote(fact, statement)
        found.statements = list(dict.fromkeys(found.statements))
        yield from found.statements
        found.write(folder)

    def _watched(self, imported: Iterable[Statement]) -> Iterator[Statement]:
        is_naming = cache(lambda predicate: may_name(predicate[1:-1]))
        for statement in imported:
            subject, predicate, value = statement
            self._seen.update(self._wanted.intersection(statement))
            if value[0] == '"' and is_naming(predicate):
                if subject in self._wanted:
                    self._names[subject].update(words(_text(value)))
                if (name := _text(value).casefold()) in self._labels and subject[0] == "<":
                    self._bearers[name].add(subject)
            if predicate in self._values:
                self._imported.add(statement)
                if self._values[predicate].setdefault(subject, value) != value:
                    self._several.add(predicate)
            yield statement

    def _relocated(self, fact: Fact) -> Fact:
        if not fact.predicate.value.startswith(MINTED) and f"<{fact.predicate.value}>" not in self._seen:
            raise _Misfit(f'the data no longer has the property "{fact.predicate.label}"')
        value = fact.object if fact.datatype else self._thing(fact.object, fact)
        return replace(fact, subject=self._thing(fact.subject, fact), object=value)

    def _thing(self, term: Term, fact: Fact) -> Term:
        iri, bearers = f"<{term.value}>", self._bearers[term.label.casefold()]
        is_same = not self._names[iri] or self._names[iri].issuperset(words(term.label))
        if (row := row_of(term.value)) and fact.id not in self._recent:
            own = {bearer for bearer in bearers if bearer.startswith(f"<{row.table}/")}
            bearers = own or bearers
            if not row.key:  # a position tells nothing
                is_same = False
            elif row.may_move and self._names[iri]:
                is_same = iri in bearers
        if iri in self._seen and is_same:
            return term
        if len(bearers) == 1:
            return Term(term.label, next(iter(bearers))[1:-1])
        if term.value.startswith(MINTED):
            return term
        raise _Misfit(f'the data now has {"several things" if bearers else "nothing"} called "{term.label}"')

    def _check_room(self, statement: Statement, fact: Fact, taken: dict[tuple[str, str], str]) -> bool:
        """Returns whether the data states it already."""
        subject, predicate, value = statement
        imported = self._values[predicate]
        is_figure = fact.datatype not in (None, rdf.XSD + "string")
        if predicate in self._several or not (is_figure or len(imported) > 1):
            return statement in self._imported
        held = imported.get(subject) or taken.setdefault((subject, predicate), value)
        if answer_key(_text(held)) != answer_key(_text(value)):
            source = "the data" if subject in imported else "a fact that was accepted later"
            raise _Misfit(f"{source} gives another value" + (f", {_text(held)}" if held[0] == '"' else ""))
        return held != value or subject in imported

    def _quote(self, fact: Fact, statement: Statement) -> None:
        for sentence, document, place in fact.evidence[:1]:
            self._found.quotes[Additions.key(*map(_text, statement))] = [
                sentence,
                PurePath(document).name,
                place,
            ]
