"""The conditions of a reading, and the query that results from dropping or changing one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeVar

from everask.answering.answerer import Answerer
from everask.answering.proposers.graph_search.steering import Target
from everask.engines.graph import arrays
from everask.engines.graph.store import Kind
from everask.errors import EveraskError
from everask.language.language import Language
from everask.language.tokens import words
from everask.query import algebra as q
from everask.query.patterns import swapped
from everask.query.terms import Term

Change = Literal["name", "number", "date", "text", "order", "ranking", "limit", "column"]
"""An order can be reversed, a limit be another number, and a ranking both; a column is a measure or key."""
Item = TypeVar("Item")
MOST_OPTIONS = 8


@dataclass(frozen=True)
class Edit:
    condition: int
    """Its index among the reading's conditions."""
    to: str | None = None
    """A name, an IRI, a value, a column, a comparison such as "over 20", or for a ranking "reverse" or its
    length. None drops it."""


@dataclass(frozen=True)
class Condition:
    part: q.Selection
    change: Change | None
    dropped: q.Query | None
    """The whole query without it, where that leaves a question."""


class Offer(NamedTuple):
    """A condition as it is shown, with what can be done to it."""

    text: str
    droppable: bool
    change: Change | None
    options: list[Term]


def chosen(conditions: Sequence[Item], edit: Edit) -> Item:
    if not 0 <= edit.condition < len(conditions):
        raise EveraskError(f"This reading has {len(conditions)} conditions. Choose one of them.")
    return conditions[edit.condition]


def _is_name(part: object) -> bool:
    return all(map(_is_name, part.parts)) if isinstance(part, q.Or) else isinstance(part, q.Entity | q.Value)


def _change(part: q.Query | q.Test) -> Change | None:
    match part:
        case q.Follow(_, q.Compare(_, dates) | q.Than(_, _, dates)) | q.Having(_, _, q.Compare(_, dates)):
            return "date" if dates else "number"
        case q.Follow(_, q.Containing()):
            return "text"
        case q.Follow(_, source) if _is_name(source):
            return "name"
    return "order" if isinstance(part, q.Top) else None


class Conditions:
    def __init__(self, query: q.Query, answerer: Answerer, language: Language) -> None:
        self._query, self._answerer, self._language = query, answerer, language
        self._graph, self._wording = answerer.graph, answerer.wording(language)
        self.all = list(self._find())

    def _find(self) -> Iterator[Condition]:
        parts = list(dict.fromkeys(q.subqueries(self._query)))
        # Widening what is left out, or what is compared with, would narrow the answer instead.
        inner = [p.removed for p in parts if isinstance(p, q.Without)]
        inner += [p.source for p in parts if isinstance(p, q.Ask)]
        fixed = {part for whole in inner for part in q.subqueries(whole)}
        for part in parts:
            if isinstance(part, q.Selection) and not _is_name(part):
                dropped = None if part in fixed else self._without(part, parts)
                if dropped or _change(part):
                    yield Condition(part, _change(part), dropped)

    def _without(self, part: q.Selection, parts: list[q.Query | q.Test]) -> q.Query | None:
        whole = next((p for p in parts if isinstance(p, q.And) and part in p.parts), None)
        old: q.Selection = part
        if isinstance(part, q.Without | q.Top | q.Having):
            new = part.source
        elif whole:
            rest = tuple(other for other in whole.parts if other != part)
            old, new = whole, rest[0] if len(rest) == 1 else q.And(rest)
        elif isinstance(part, q.Follow) and part.step.inverse and _change(part):
            trait = self._graph.schema.usual_class(self._graph.store.step_ids[part.step] ^ 1)
            new = q.Class(self._graph.iri_of(trait)) if trait else q.Follow(part.step, q.Anything())
        else:
            return None
        dropped: q.Query = swapped(self._query, old, new)
        return dropped

    def text(self, condition: Condition) -> str:
        return self._wording.condition(condition.part)

    def offers(self) -> list[Offer]:
        return [Offer(self.text(c), bool(c.dropped), c.change, self.options(c)) for c in self.all]

    def options(self, condition: Condition) -> list[Term]:
        """What a name could be changed to: all its peers if they are few, else its namesakes."""
        part, graph, code = condition.part, self._graph, self._language.code
        if not (isinstance(part, q.Follow) and isinstance(part.source, q.Entity | q.Value)):
            return []
        peers, own = (
            graph.store.sources(graph.store.step_ids[part.step]),
            graph.store.find(part.source).tolist(),
        )
        if len(peers) > MOST_OPTIONS + 1:
            named = Target([graph.labels.term(node, code).label for node in own], graph, self._language)
            peers = arrays.intersect(peers, named.nodes)
        others = [n for n in peers.tolist() if n not in own and graph.store.kinds[n] != Kind.BLANK]
        namer = self._answerer.namer(self._language, [*own, *others[:MOST_OPTIONS]])
        terms = (Term(namer.thing(node), graph.store.text(node)) for node in others[:MOST_OPTIONS])
        return sorted(terms, key=lambda term: term.label)

    def edited(self, edit: Edit) -> q.Query:
        condition = chosen(self.all, edit)
        if edit.to is None and condition.dropped:
            return condition.dropped
        if edit.to is None or not condition.change:
            verb = "dropped" if edit.to is None else "changed"
            raise EveraskError(f'"{self.text(condition)}" cannot be {verb}. Give the right answer instead.')
        changed: q.Query = swapped(self._query, condition.part, self._changed(condition, edit.to.strip()))
        return changed

    def _changed(self, condition: Condition, to: str) -> q.Selection:
        match condition.part, condition.change:
            case q.Top(_, measure, largest) as top, _:
                opposite = {"maximum": "minimum", "minimum": "maximum"}.get(
                    measure.function, measure.function
                )
                return replace(top, measure=replace(measure, function=opposite), largest=not largest)  # type: ignore[arg-type]
            case q.Having(_, _, q.Compare() as test) as having, _:
                return replace(having, test=self._comparison(to, test, having.measure.path[-1]))
            case q.Follow(step, q.Compare() | q.Than() as test), _:
                return q.Follow(step, self._comparison(to, test, step))
            case q.Follow(step, q.Containing(_, place)), _ if words(to):
                return q.Follow(step, q.Containing(to.lower(), place))
            case q.Follow(step), "name":
                return q.Follow(step, self._named(to, step))
        raise EveraskError(f'"{to[:60]}" cannot replace "{self.text(condition)}". Type a word or more.')

    def _comparison(self, text: str, old: q.Compare | q.Than, step: q.Step) -> q.Compare:
        """A bare number keeps the old sign."""
        question, vocabulary = self._answerer.analyse(text).question, self._answerer.vocabulary
        signs = [old.sign] if isinstance(old, q.Than) else [sign for sign, _ in old.bounds]
        label = vocabulary.labels(self._graph.store.step_ids[step])[0].content
        for quantity in question.quantities[:1]:
            bare = quantity.sign == "=" and len(signs) == 1 and "=" not in text
            meant = (replace(quantity, sign=signs[0]) if bare else quantity).in_unit_of(
                label, question.language
            )
            if meant and (bounds := meant.bounds(old.dates)):
                return q.Compare(bounds, old.dates)
        raise EveraskError(
            self._language.problems["no_date" if old.dates else "no_number"].format(x=text[:60])
        )

    def _named(self, text: str, step: q.Step) -> q.Selection:
        graph, problems = self._graph, self._language.problems
        nodes = Target([text], graph, self._language).nodes
        fitting = graph.leaving(nodes, step).tolist()
        if not fitting:
            label = self._answerer.namer(self._language).label(step.property).text
            raise EveraskError(problems["no_peer"].format(x=text[:60], p=label))
        if sum(graph.store.kinds[node] <= Kind.BLANK for node in fitting) > 1:
            options = ", ".join(graph.store.text(node) for node in fitting[:MOST_OPTIONS])
            raise EveraskError(problems["namesakes"].format(x=text[:60], options=options))
        return q.either([graph.selection(node) for node in fitting])
