"""Where the search starts: the names, numbers, classes and properties in a question."""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from everask.answering.linking import Mention
from everask.answering.matching import Matches
from everask.answering.states import Defined, Part, State, Use
from everask.graph import arrays, rdf
from everask.graph.graph import Graph
from everask.graph.names import Role
from everask.graph.store import Kind
from everask.language.quantities import Quantity
from everask.language.question import mask_of
from everask.query import algebra as q

_CLASSES, _PROPERTIES, _COMPARISONS, _TEXTS = 5, 4, 8, 30
_FIGURES = (Kind.NUMBER, Kind.YEAR, Kind.DATE)


class Seeds:
    def __init__(self, graph: Graph, matches: Matches) -> None:
        self._graph, self._matches, self._question = graph, matches, matches.question
        self._blank = np.zeros_like(matches.weights)
        self._weighted = matches.named * matches.weights
        self._strengths = self._weighted.max(axis=1, initial=0)

    def all(self, mentions: list[Mention], terms: Iterable[Defined]) -> list[State]:
        named = [self._named(mention) for mention in mentions]
        conditions = [*self._comparisons(), *self._contrasts(named), *self._texts(), *map(self._term, terms)]
        unnamed = {state.query: state for state in (*self._classes(), *self._properties())}
        return [*named, *self._pairs(named), *unnamed.values(), *conditions]

    def _over(self, query: q.Selection, span: range, credit: float) -> State:
        weights = self._matches.weights.copy()
        weights[span.start : span.stop] = 0
        return State(query, self._blank, weights, self._blank, credit, mask_of(span), anchor=span)

    def _named(self, mention: Mention) -> State:
        query = q.either([self._graph.selection(node) for node in mention.nodes])
        mass = min(float(self._matches.weights[mention.span.start : mention.span.stop].sum()), 4)
        state = self._over(query, mention.span, mention.quality * (0.85 + 0.25 * mass))
        state.mentions, state.root, state.named = (mention,), mention, True
        return state

    def _pairs(self, named: list[State]) -> Iterator[State]:
        """Two names of one kind with only "and" or "or" between them."""
        question, schema = self._question, self._graph.schema
        for pair in combinations(named[:6], 2):
            first, second = sorted(
                (state.mentions[0] for state in pair), key=lambda mention: mention.span.start
            )
            gap = range(first.span.stop, second.span.start)
            between = [
                question.texts[at] for at in gap if question.texts[at] not in question.language.determiners
            ]
            if len(between) != 1 or between[0] not in question.language.cues["conjunction"]:
                continue
            traits = (schema.traits(np.array(mention.nodes, np.int32)) for mention in (first, second))
            if len(arrays.intersect(*traits)) and first.nodes != second.nodes:
                query = q.either([self._graph.selection(node) for node in first.nodes + second.nodes])
                state = self._over(
                    query, range(first.span.start, second.span.stop), sum(s.credit for s in pair)
                )
                state.mentions, state.named, state.placed = (first, second), True, mask_of(gap)
                state.root = first if first.role == Role.VALUE else None
                yield state

    def _called(self, query: q.Selection, trait: int, use: Use, cost: float) -> State:
        at = int(self._weighted[trait].argmax())
        explained = self._blank.copy()
        explained[at] = self._weighted[trait, at]
        state = State(query, explained, self._matches.weights, self._blank, -cost, parts=(Part(trait, use),))
        state.anchor, state.end = range(at, at + 1), trait if use == Use.CLASS else trait ^ 1
        return state

    def _strongest(self, traits: range, limit: int, floor: float) -> list[int]:
        order = np.argsort(-self._strengths[traits], kind="stable")[:limit].tolist()
        return [traits[index] for index in order if self._strengths[traits[index]] >= floor]

    def _classes(self) -> Iterator[State]:
        schema = self._graph.schema
        question = self._question  # in "who has been here longest", no word says of what
        floor = 0 if question.superlatives or question.cues["negation"] or question.asks == "count" else 0.12
        return map(
            self.of_class, self._strongest(range(schema.first_class, schema.trait_count), _CLASSES, floor)
        )

    def of_class(self, trait: int) -> State:
        return self._called(q.Class(self._graph.schema.class_info(trait).iri), trait, Use.CLASS, 0.05)

    def _properties(self) -> Iterator[State]:
        schema = self._graph.schema
        for step in self._strongest(range(0, schema.first_class, 2), _PROPERTIES, 0.22):
            info = schema.properties[step // 2]
            if info.askable and info.iri != rdf.TYPE and step not in self._matches.vocabulary.key_steps:
                owners = schema.usual_class(step)
                # If a whole class has it, having it says nothing, and the word is better left for another part.
                whole = (
                    owners is not None
                    and schema.class_info(owners).count == info.subjects
                    and info.kind > Kind.BLANK
                )
                holders = self.of_class(owners) if owners and whole else self.reached(step ^ 1)
                yield from self.flagged(step ^ 1) or (self.reached(step), holders)

    def reached(self, step: int) -> State:
        """Whatever has a property, or is one."""
        state = self._called(q.Follow(self._graph.store.steps[step], q.Anything()), step, Use.HAS, 0.25)
        state.chain = (step,)
        return state

    def flagged(self, step: int) -> list[State]:
        """Whatever a yes/no property is true of, if it is one."""
        truths = self._truths(step ^ 1)
        return (
            [self._called(q.Follow(self._graph.store.steps[step], q.either(truths)), step, Use.FLAG, 0.05)]
            if truths
            else []
        )

    def _truths(self, step: int) -> list[q.Selection]:
        store, truth = self._graph.store, self._question.language.truth
        values = store.sources(step ^ 1)
        if len(values) > 6 or (store.kinds[values] <= Kind.BLANK).any():
            return []
        texts = {node: store.text(node).lower() for node in values.tolist()}
        holds = [node for node, text in texts.items() if text in truth["yes"] or text == "1"]
        fails = [node for node, text in texts.items() if text in truth["no"] or text == "0"]
        return (
            [self._graph.selection(node) for node in holds] if len(holds) + len(fails) == len(texts) else []
        )

    def _comparisons(self) -> Iterator[State]:
        figures = [
            2 * index + 1 for index, info in enumerate(self._graph.schema.properties) if info.kind in _FIGURES
        ]
        for quantity in self._question.quantities[:4]:
            options = [state for step in figures for state in self.compared(step, quantity)]
            yield from sorted(options, key=lambda state: -state.explained.sum() - state.credit)[:_COMPARISONS]

    def compared(self, step: int, quantity: Quantity) -> list[State]:
        info = self._graph.schema.properties[step // 2]
        dates = info.kind != Kind.NUMBER
        labels, language = self._matches.vocabulary.labels, self._question.language
        converted = quantity.in_unit_of([word for label in labels(step) for word in label.content], language)
        bounds = converted and converted.bounds(dates)
        if not bounds or not info.askable or info.kind not in _FIGURES:
            return []
        if not self._matches.vocabulary.is_figure(step ^ 1) and quantity.sign != "=":
            return []
        state = self._tested(step, q.Compare(bounds, dates), quantity.span, Use.COMPARE)
        state.credit -= 0.3 * (dates != (quantity.period is not None))
        return [state]

    def _tested(self, step: int, test: q.Test, span: range, use: Use) -> State:
        state = self._over(q.Follow(self._graph.store.steps[step], test), span, 0.9)
        gains = self._matches.named[step] * state.open
        state.explained = gains * (np.arange(len(gains)) == gains.argmax())
        state.parts, state.end = (Part(step, use, span),), step ^ 1
        return state

    def _contrasts(self, named: list[State]) -> Iterator[State]:
        """Whatever has a greater or smaller figure than a named thing has, or than the average."""
        store, schema = self._graph.store, self._graph.schema
        for contrast in self._question.contrasts[:2]:
            others = [s for s in named if s.anchor and 0 <= s.anchor.start - contrast.cue.stop <= 3][:2]
            for other in [None] if contrast.average else others:
                nodes = np.array(other.mentions[0].nodes, np.int32) if other else None
                steps = range(schema.first_class) if nodes is None else schema.traits(nodes).tolist()
                figures = [step for step in steps if self._matches.vocabulary.is_figure(step)]
                for step in sorted(figures, key=lambda step: -self._strengths[step])[:_PROPERTIES]:
                    way, dates = store.steps[step], schema.properties[step // 2].kind != Kind.NUMBER
                    mean = q.Aggregate("average", q.Follow(way.reversed(), q.Anything()), way)
                    than = q.Than(
                        contrast.date_sign if dates else contrast.sign,
                        q.Follow(way, other.query) if other else mean,
                        dates,
                    )
                    state = self._tested(step ^ 1, than, contrast.cue, Use.CONTRAST)
                    if other:
                        state.mentions, state.covered = other.mentions, state.covered | other.covered
                        state.open, state.credit = (
                            np.minimum(state.open, other.open),
                            state.credit + other.credit,
                        )
                    if other or not dates:
                        yield state

    def _texts(self) -> Iterator[State]:
        """Whatever has a text that holds some quoted words, or those after "mentions"."""
        question, properties = self._question, self._graph.schema.properties
        texts = [
            2 * i + 1
            for i, info in enumerate(properties)
            if info.kind == Kind.TEXT and (info.askable or len(properties) < 200)
        ]
        for cue, span in question.passages():
            for step in sorted(texts, key=lambda step: -self._strengths[step])[:_TEXTS]:
                state = self._tested(step, q.Containing(question.quote(span).lower()), span, Use.TEXT)
                state.placed, state.credit = mask_of(cue), state.credit + 0.2 * len(span)
                yield state

    def _term(self, term: Defined) -> State:
        state = self._over(term.query, term.span, 1.1 + 0.3 * len(term.span))
        is_class = term.trait >= self._graph.schema.first_class
        state.parts, state.end = (Part(term.trait ^ (not is_class), Use.TERM, term.span),), term.trait
        return state
