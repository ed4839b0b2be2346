"""Filling a learned pattern with a new question's names, by the same moves that the search makes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from everask.answering.proposers.graph_search.states import Offer, Part, State, Use
from everask.answering.proposers.graph_search.tools import Tools
from everask.language.question import mask_of
from everask.query import algebra as q
from everask.query.patterns import TERM_HOLE, is_hole

_NAMES, _KEPT, _MEANINGS = 5, 4, 3
_WEAKEST = 0.25


@dataclass(frozen=True, eq=False)
class Guide:
    """A pattern to try. A template's guide also says which words, or other guides, fill its holes."""

    pattern: q.Query
    source: str
    weight: float = 1
    places: Mapping[str, int] = field(default_factory=dict)
    inner: Mapping[str, "Guide"] = field(default_factory=dict)
    words: int = 0
    """A bit for each word that its templates match."""


class Replay:
    def __init__(self, tools: Tools, starts: list[State]) -> None:
        self._tools, self._graph, self._pool = tools, tools.graph, tools.pool
        self._matches, self._question = tools.matches, tools.matches.question
        self._starts, self._named = starts, [state for state in starts if state.named]
        self._known: dict[object, list[State]] = {}

    def offers(self, guide: Guide) -> Iterator[Offer]:
        """A similar question says how to finish; a template leaves that to the question's own words."""
        pattern, finisher = guide.pattern, self._tools.finisher
        if guide.source == "similar" and isinstance(pattern, q.Ask) != self._question.yes_no:
            return
        for built in self._states(pattern if isinstance(pattern, q.Selection) else pattern.source, guide):
            for state in filter(None, (built, self._pool.contrary(built))):
                if guide.source != "similar" or isinstance(pattern, q.Ask):
                    yield from finisher.offers(state)
                elif isinstance(pattern, q.Aggregate):
                    yield from self._aggregates(pattern, state)
                elif state.parts:
                    yield Offer(
                        state.score,
                        q.Count(state.query) if isinstance(pattern, q.Count) else state.query,
                        state,
                    )

    def _aggregates(self, pattern: q.Aggregate, state: State) -> Iterator[Offer]:
        step, (cue, *_) = (
            self._graph.store.step_ids.get(pattern.step),
            self._question.cues.get(pattern.function) or [range(0)],
        )
        if step in state.traits:
            part = Part(step, Use.MEASURE, cue or None)
            yield Offer(
                state.score,
                q.Aggregate(pattern.function, state.query, pattern.step),
                state,
                (part,),
                mask_of(cue),
            )

    def _states(self, pattern: q.Selection, guide: Guide) -> list[State]:
        key = (pattern, guide if guide.source != "similar" else None)
        if key not in self._known:
            built = self._build(pattern, guide)
            is_seed = isinstance(pattern, q.Entity)
            self._known[key] = built if is_seed else self._pool.settle(built[: 2 * _KEPT])[:_KEPT]
        return self._known[key]

    def _build(self, pattern: q.Selection, guide: Guide) -> list[State]:
        seeds, hopper = self._tools.seeds, self._tools.hopper
        match pattern:
            case q.Entity(hole) if hole in guide.inner:
                inner = guide.inner[hole]
                assert isinstance(inner.pattern, q.Selection)
                return self._states(inner.pattern, inner)
            case q.Entity(hole) if hole == TERM_HOLE:
                return [state for state in self._starts if state.parts and state.parts[0].use == Use.TERM]
            case q.Entity(hole) if is_hole(hole):
                at = guide.places.get(hole)
                return [state for state in self._named if at is None or state.covered >> at & 1][:_NAMES]
            case q.Class(iri):
                return [seeds.of_class(trait) for trait in self._classes(iri, guide)]
            case q.Follow(step, q.Anything()):
                return [seeds.reached(way) for way in self._steps(step, guide)]
            case q.Follow(step, q.Compare()):
                quantities = self._question.quantities
                return [
                    s
                    for way in self._steps(step, guide)
                    for number in quantities
                    for s in seeds.compared(way, number)
                ]
            case q.Follow(step, q.Than() | q.Containing()):
                ways = self._steps(step, guide)
                return [
                    s
                    for s in self._starts
                    if s.parts and s.parts[0].use in (Use.CONTRAST, Use.TEXT) and s.parts[0].trait in ways
                ]
            case q.Follow(step, q.Value() | q.Or()):
                return [state for way in self._steps(step, guide) for state in seeds.flagged(way)]
            case q.Follow(step, source):
                assert isinstance(source, q.Selection)
                hops = [
                    grown
                    for state in self._states(source, guide)
                    for way in self._steps(step, guide, state)
                    for grown in hopper.hop(state, way)
                ]
                return [state for state in hops if not state.missing] or hops[:1]
            case q.And((*others, last)):
                first = others[0] if len(others) == 1 else q.And(tuple(others))
                return self._joins(first, last, guide, None)
            case q.Without(kept, removed) if self._question.cues["negation"]:
                return self._joins(kept, removed, guide, self._question.cues["negation"][0])
            case q.Top(source, measure):
                functions = (
                    (measure.function, "minimum") if measure.function == "maximum" else (measure.function,)
                )
                return [
                    ranked
                    for state in self._states(source, guide)
                    for first in self._steps(measure.path[0], guide, state)[:2]
                    for ranked in self._tools.selector.ranked_by(state, first, len(measure.path), functions)
                ]
        return []

    def _joins(
        self, first: q.Selection, second: q.Selection, guide: Guide, negation: range | None
    ) -> list[State]:
        pairs = ((a, b) for a in self._states(first, guide) for b in self._states(second, guide))
        return [joined for a, b in pairs for joined in self._tools.joiner.join(a, b, negation)]

    def _meanings(self, at: int, traits: Sequence[int]) -> list[int]:
        """The lexicon's best traits for a word."""
        strengths = self._matches.named[traits, at]
        return [traits[index] for index in (-strengths).argsort()[:_MEANINGS] if strengths[index] > _WEAKEST]

    def _classes(self, iri: str, guide: Guide) -> list[int]:
        schema = self._graph.schema
        if is_hole(iri):
            return self._meanings(guide.places[iri], range(schema.first_class, schema.trait_count))[:1]
        return [schema.class_traits[iri]] if iri in schema.class_traits else []

    def _steps(self, step: q.Step, guide: Guide, state: State | None = None) -> list[int]:
        """In a hole, `inverse` says whether the step leaves the party that acts, however a property is named."""
        store = self._graph.store
        if not is_hole(step.property):
            return [store.step_ids[step]] if step in store.step_ids else []
        steps = range(len(store.steps))
        found = self._meanings(
            guide.places[step.property], [t for t in state.traits if t in steps] if state else steps
        )
        agreeing = [way for way in found if self._matches.leaves_actor(way) == step.inverse]
        return [way for way in found if way in agreeing or way ^ 1 not in agreeing]
