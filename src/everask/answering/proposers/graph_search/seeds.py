"""Where the search starts: the names, numbers, classes and properties in a question."""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import combinations, pairwise, takewhile
from operator import or_

import numpy as np

from everask.answering.linking.matching import Matches
from everask.answering.linking.mentions import Mention
from everask.answering.proposers.graph_search.states import OUT_OF_CLAUSE, Defined, Part, State, Use
from everask.answering.proposers.graph_search.units import as_stored, in_said_unit
from everask.engines.graph import arrays, rdf
from everask.engines.graph.graph import Graph
from everask.engines.graph.names import Role
from everask.engines.graph.store import Kind
from everask.language.contrasts import Contrast
from everask.language.passages import find_passages
from everask.language.quantities import FEW, Quantity
from everask.language.question import mask_of
from everask.query import algebra as q

_CLASSES, _PROPERTIES, _COMPARISONS, _TEXTS = 5, 4, 8, 30
_LABELLED, _FAINT, _OUTDONE = 0.7, 0.4, 0.35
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
        return [*named, *self._lists(named), *unnamed.values(), *conditions]

    def _over(self, query: q.Selection, span: range, credit: float) -> State:
        weights = self._matches.weights.copy()
        weights[span.start : span.stop] = 0
        return State(query, self._blank, weights, self._blank, credit, mask_of(span), anchor=span)

    def _named(self, mention: Mention) -> State:
        query = q.either([self._graph.selection(node) for node in mention.nodes])
        mass = min(float(self._matches.weights[mention.span.start : mention.span.stop].sum()), 4)
        state = self._over(query, mention.span, mention.quality * mention.likeness * (0.85 + 0.25 * mass))
        state.mentions, state.root, state.named = (mention,), mention, True
        return state

    def _lists(self, named: list[State]) -> Iterator[State]:
        """Names of one kind that are listed together, or whose difference is asked for."""
        question, schema = self._question, self._graph.schema
        ordered = sorted(named[:7], key=lambda state: state.mentions[0].span.start)
        for group in (group for size in (2, 3, 4) for group in combinations(ordered, size)):
            mentions = tuple(state.mentions[0] for state in group)
            if any(a.span.stop > b.span.start or a.nodes == b.nodes for a, b in pairwise(mentions)):
                continue
            gaps = [range(a.span.stop, b.span.start) for a, b in pairwise(mentions)]
            links = [
                [at for at in gap if question.texts[at] not in question.language.determiners] for gap in gaps
            ]
            joined = [
                len(link) == 1 and question.texts[link[0]] in question.language.cues["conjunction"]
                for link in links
            ]
            is_list = joined[-1] and all(joins or not link for joins, link in zip(joined, links, strict=True))
            if not is_list:
                continue
            if len(reduce(arrays.intersect, (schema.traits(np.array(m.nodes, np.int32)) for m in mentions))):
                query = q.either(
                    [self._graph.selection(node) for mention in mentions for node in mention.nodes]
                )
                span = range(mentions[0].span.start, mentions[-1].span.stop) if is_list else mentions[0].span
                state = self._over(query, span, sum(s.credit for s in group))
                state.covered, state.open = (
                    state.covered | group[-1].covered,
                    np.minimum(state.open, group[-1].open),
                )
                state.mentions, state.named, state.placed = mentions, True, sum(map(mask_of, gaps)) * is_list
                state.root = mentions[0] if mentions[0].role == Role.VALUE else None
                yield state

    def _called(self, query: q.Selection, trait: int, use: Use, cost: float) -> State:
        row = self._weighted[trait]
        # In "deposit unpaid", the last word is the one that is negated.
        at = len(row) - 1 - int(row[::-1].argmax()) if use == Use.FLAG else int(row.argmax())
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
            info, at = schema.properties[step // 2], int(self._weighted[step].argmax())
            if self._matches.named[step, at] < self._matches.best[at] - _OUTDONE and not self._truths(
                step, True
            ):
                continue
            if info.askable and info.iri != rdf.TYPE and step not in self._matches.vocabulary.key_steps:
                owners = schema.usual_class(step)
                # If a whole class has it, having it says nothing, and the word is better left for another part.
                whole = (
                    owners is not None
                    and schema.class_info(owners).count == info.subjects
                    and info.kind > Kind.BLANK
                )
                whole |= info.kind == Kind.NUMBER and not self._question.may_ask_for_presence(at)
                holders = self.of_class(owners) if owners and whole else self.reached(step ^ 1)
                # Stadiums are the whole class, and not only those that are the stadium of something.
                is_class = self._matches.ends[step, at] >= max(self._matches.named[step, at], _LABELLED)
                yield from self.flagged(step ^ 1) or (
                    [holders] if is_class else [self.reached(step), holders]
                )

    def reached(self, step: int) -> State:
        """Whatever has a property, or is one."""
        state = self._called(q.Follow(self._graph.store.steps[step], q.Anything()), step, Use.HAS, 0.25)
        state.chain = (step,)
        return state

    def flagged(self, step: int) -> list[State]:
        """Whatever a yes/no property is true of, and false of, if it is one. The likelier comes first."""
        at, states = int(self._weighted[step].argmax()), list[State]()
        lacking = [
            cue
            for cue in self._question.cues["lacking"]  # "still need testing" is "tested: no"
            if 0 <= at - cue.stop <= 2 and self._matches.named[step, cue.start] < 0.9
        ]
        for holds in (not lacking, bool(lacking)):
            if values := self._truths(step ^ 1, holds):
                query, opposite = (
                    q.Follow(self._graph.store.steps[step], q.either(values)),
                    holds == bool(lacking),
                )
                state = self._called(query, step, Use.FLAG, 0.4 if opposite else 0.05)
                state.parts = (state.parts[0]._replace(opposite=opposite),)
                state.placed = sum(map(mask_of, lacking[:1])) * (not opposite)
                states.append(state)
        return states

    def _truths(self, step: int, holds: bool) -> list[q.Selection]:
        store, truth = self._graph.store, self._question.language.truth
        values = store.sources(step ^ 1)
        if len(values) > 6 or (store.kinds[values] <= Kind.BLANK).any():
            return []
        texts = {node: store.text(node).lower() for node in values.tolist()}
        yes = [node for node, text in texts.items() if text in truth["yes"] or text == "1"]
        no = [node for node, text in texts.items() if text in truth["no"] or text == "0"]
        is_flag = len(yes) + len(no) == len(texts)
        return [self._graph.selection(node) for node in (yes if holds else no)] if is_flag else []

    def _comparisons(self) -> Iterator[State]:
        figures = [
            2 * index + 1 for index, info in enumerate(self._graph.schema.properties) if info.kind in _FIGURES
        ]
        for quantity in self._question.quantities[:4]:
            options = [state for step in figures for state in self.compared(step, quantity)]
            options = self._as_labelled(options, quantity)
            yield from sorted(options, key=lambda state: -state.explained.sum() - state.credit)[:_COMPARISONS]

    def _as_labelled(self, options: list[State], quantity: Quantity) -> list[State]:
        """In "age over 20", no other figure is meant, even if nobody is that old."""
        words, named = self._question.words, self._matches.named
        clause, span = self._question.clause_of(quantity), quantity.span
        before = [at for at in range(max(span.start - 3, clause.start), span.start) if words[at].weight == 1]
        is_dated = (
            "".join(self._question.texts[span.start - 1 : span.start])
            in self._question.language.numbers["dating"]
        )
        if quantity.period and is_dated:  # "cost in 2026" is not a cost of 2026
            return [state for state in options if self._is_dated(state.parts[0].trait)] or options
        options = [
            s
            for s in options
            if self._matches.counts_things(span, s.parts[0].trait) < _LABELLED or quantity.period
        ]
        labels = before[-1:] if quantity.sign != "=" and not quantity.period else []
        is_labelled = any(named[s.parts[0].trait, at] >= _LABELLED for s in options for at in labels)
        if is_labelled or self._is_a_count(quantity):
            return [state for state in options if named[state.parts[0].trait, clause].max() > _FAINT]
        return options

    def _is_a_count(self, quantity: Quantity) -> bool:
        """As in "twice" or "three unpaid invoices", unless a word calls for a figure."""
        question, span = self._question, quantity.span
        if quantity.unit or not quantity.number or quantity.number[1] >= FEW:
            return False
        ahead = range(span.stop, min(span.stop + 3, len(question.words)))
        nouns = takewhile(lambda at: question.words[at].weight or question.is_prefix(at), ahead)
        return any(cue.start in span for cue in question.cues["times"]) or any(map(question.is_plural, nouns))

    def _is_dated(self, step: int) -> bool:
        return self._graph.schema.properties[step // 2].kind != Kind.NUMBER or self._matches.counts_years(
            step
        )

    def compared(self, step: int, quantity: Quantity) -> list[State]:
        info = self._graph.schema.properties[step // 2]
        dates = info.kind != Kind.NUMBER
        labels, language = self._matches.vocabulary.labels, self._question.language
        place = self._graph.model.columns.get(info.iri)
        if (
            place
            and place.column.aggregation
            and (quantity.unit or place.column.unit or place.column.scale != 1)
        ):
            greatest = np.nanmax(
                np.abs(self._graph.store.magnitudes[self._graph.store.sources(step)]), initial=0
            )
            converted = as_stored(quantity, self._question, place, float(greatest))
            if converted and not place.column.unit and converted == quantity:
                converted = quantity.in_unit_of(
                    [w for label in labels(step) for w in label.content], language
                )
        else:
            converted = quantity.in_unit_of(
                [word for label in labels(step) for word in label.content], language
            )
        if dates and converted and not converted.period and self._matches.hinted("age")[1][step] > 0.8:
            says_born = self._question.cues["born"] and not (converted.age or converted.unit)
            is_in_years = not converted.unit or language.units[converted.unit] == language.units["year"]
            converted = converted.as_birth_date() if is_in_years and not says_born else None
        bounds = converted and converted.bounds(dates)
        if not bounds or not info.askable or info.kind not in _FIGURES:
            return []
        if not self._matches.vocabulary.is_figure(step ^ 1) and quantity.sign != "=":
            return []
        test = q.Compare(bounds, dates)
        if test.in_any_year and (
            info.kind != Kind.DATE or (quantity.sign != "=" and self._spans_years(step))
        ):
            return []  # "since March" does not say of which year
        state = self._tested(step, test, quantity.span, Use.COMPARE, self._question.clause_of(quantity))
        if place and (alike := in_said_unit(quantity, self._question, place, self._graph)):
            state.query = q.both(state.query, alike)
        state.credit -= 0.3 * (
            dates != (quantity.period is not None) and not self._matches.counts_years(step)
        )
        state.credit -= 0 if dates else 0.5 * self._matches.counts_things(quantity.span, step)
        return [state]

    def _spans_years(self, step: int) -> bool:
        years = self._graph.store.magnitudes[self._graph.store.sources(step)] // 1
        return bool(np.nanmin(years) != np.nanmax(years))

    def _tested(self, step: int, test: q.Test, span: range, use: Use, clause: range | None = None) -> State:
        state = self._over(q.Follow(self._graph.store.steps[step], test), span, 0.9)
        gains = self._matches.named[step] * state.open
        if clause:
            gains[: clause.start] *= OUT_OF_CLAUSE
            gains[clause.stop :] *= OUT_OF_CLAUSE
        state.explained = gains * (np.arange(len(gains)) == gains.argmax())
        state.parts, state.end = (Part(step, use, span, clause=clause),), step ^ 1
        return state

    def _contrasts(self, named: list[State]) -> Iterator[State]:
        """Whatever has a greater or smaller figure than a named thing has, or than the average."""
        store, schema = self._graph.store, self._graph.schema
        for contrast in self._question.contrasts[:2]:
            near = (s for s in named if s.anchor and 0 <= s.anchor.start - contrast.cue.stop <= 5)
            others = [bearers for state in near for bearers in self._with_figures(state)][:3]
            for other in [None] if contrast.against == "average" else others:
                steps = sorted(other.traits) if other else range(schema.first_class)
                yield from self._held_contrasts(contrast, other) if other else ()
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
                    if other or not dates:
                        yield self._against(state, other) if other else state

    @staticmethod
    def _against(state: State, other: State) -> State:
        state.mentions, state.covered = other.mentions, state.covered | other.covered
        state.parts = (*other.parts, *state.parts)
        state.open, state.credit = np.minimum(state.open, other.open), state.credit + other.credit
        return state

    def _held_contrasts(self, contrast: Contrast, other: State) -> Iterator[State]:
        """By a figure in a node of its own, such as the amount of a price."""
        schema, ways = self._graph.schema, self._graph.store.steps
        for step in (trait for trait in sorted(other.traits) if trait < schema.first_class):
            for figure in (f for f in schema.held(step) if schema.properties[f // 2].kind == Kind.NUMBER):
                than = q.Than(contrast.sign, q.Follow(ways[figure], q.Follow(ways[step], other.query)))
                state = self._tested(step ^ 1, than, contrast.cue, Use.CONTRAST)
                state.query = q.Follow(ways[step ^ 1], q.Follow(ways[figure ^ 1], than))
                yield self._against(state, other)

    def _with_figures(self, named: State) -> Iterator[State]:
        """The thing named or, as in "than any captain", the things that have the value named."""
        store, schema, mention = self._graph.store, self._graph.schema, named.mentions[0]
        traits = schema.traits(np.array(mention.nodes, np.int32)).tolist()
        if any(
            self._matches.vocabulary.is_figure(t) or (t < schema.first_class and schema.held(t))
            for t in traits
        ):
            yield named.but(traits=frozenset(traits))
            return
        for step in [trait for trait in traits if trait < schema.first_class and trait % 2][:2]:
            query, part = q.Follow(store.steps[step], named.query), Part(step, Use.FREE, named.anchor)
            yield named.but(query=query, parts=(part,), traits=frozenset(schema.beside(step ^ 1)))

    def _texts(self) -> Iterator[State]:
        """Whatever has a text that holds some quoted words, or those after "mentions"."""
        question, properties = self._question, self._graph.schema.properties
        texts = [
            2 * i + 1
            for i, info in enumerate(properties)
            if info.kind == Kind.TEXT and (info.askable or len(properties) < 200)
        ]
        for span, place, cues in find_passages(question):
            for step in sorted(texts, key=lambda step: -self._strengths[step])[:_TEXTS]:
                state = self._tested(step, q.Containing(question.quote(span).lower(), place), span, Use.TEXT)
                state.placed = reduce(or_, map(mask_of, cues)) & ~state.covered
                state.credit += 0.2 * len(span) + 0.6 * (place != "anywhere" or len(cues) > 1)
                yield state

    def _term(self, term: Defined) -> State:
        state = self._over(term.query, term.span, 1.1 + 0.3 * len(term.span))
        is_class = term.trait >= self._graph.schema.first_class
        state.parts, state.end = (Part(term.trait ^ (not is_class), Use.TERM, term.span),), term.trait
        return state
