"""The template bank: fragments of syntax trees, each with the pattern that it stands for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, islice
from typing import NamedTuple, cast

from everask.answering.proposers.graph_search.replay import Guide
from everask.language.question import Question
from everask.language.syntax import Tree
from everask.query import algebra as q
from everask.query import codec
from everask.query.patterns import HOLE, is_hole

NAME_HOLE, PROPERTY_HOLE, CLASS_HOLE, NUMBER_HOLE = (HOLE + letter for letter in "epcn")
_MOST_TRIED, _MOST_USED, _PER_TEMPLATE = 40, 8, 2


@lru_cache(20_000)
def pattern_of(stored: str) -> q.Query:
    return cast(q.Query, codec.loads(stored))


class Node(NamedTuple):
    label: str
    """A base form or a numbered hole."""
    parent: int
    """An earlier node; -1 for the first."""
    relation: str
    position: int
    """Its place in the sentence among the template's nodes."""


class Template(NamedTuple):
    kind: str
    nodes: tuple[Node, ...]
    pattern: str


class Collapsed:
    """A tree in which each of some spans has become one node, at the word that heads it."""

    def __init__(self, tree: Tree, spans: Sequence[range]) -> None:
        self.kind, self.relations = tree.kind, tree.relations
        self.node_of = list(range(len(tree.heads)))
        for span in spans:
            head = min(span, key=lambda at: len(list(self._ancestors(tree.heads, at))))
            self.node_of[span.start : span.stop] = [head] * len(span)
        self.heads = {
            at: next(
                (self.node_of[up] for up in self._ancestors(tree.heads, at) if self.node_of[up] != at), -1
            )
            for at in set(self.node_of)
        }
        self.children: defaultdict[int, list[int]] = defaultdict(list)
        for at, head in sorted(self.heads.items()):
            self.children[head].append(at)

    @staticmethod
    def _ancestors(heads: Sequence[int], at: int) -> Iterator[int]:
        while (at := heads[at]) >= 0:
            yield at


class TemplateBank:
    def __init__(self) -> None:
        self.weights: defaultdict[Template, float] = defaultdict(float)
        self.kinds: set[str] = set()
        self._by_word: defaultdict[str, list[tuple[Template, frozenset[str]]]] = defaultdict(list)

    def add(self, template: Template, weight: float) -> None:
        if template not in self.weights:
            words = frozenset(node.label for node in template.nodes if not is_hole(node.label))
            self._by_word[max(words, key=len, default="")].append((template, words))
        self.weights[template] += weight
        self.kinds.add(template.kind)

    def guides(
        self, question: Question, tree: Tree, names: Sequence[range], phrases: Sequence[range]
    ) -> list[Guide]:
        """Single matches, then pairs of them: one inside the other, or both about the answer."""
        numbers = [
            quantity.span for quantity in question.quantities if not any(quantity.span[0] in n for n in names)
        ]
        matcher = _Matcher(question, Collapsed(tree, [*phrases, *numbers, *names]), names, numbers)
        present = {"", *question.lemmas}
        fitting = [
            t
            for word in present
            for t, words in self._by_word.get(word, ())
            if words <= present and t.kind == tree.kind
        ]
        fitting = sorted(fitting, key=lambda t: (-self.weights[t] * len(t.nodes), t))[:_MOST_TRIED]

        def matches(inner: Sequence[Guide]) -> list[Guide]:
            found = [
                g for t in fitting for g in islice(matcher.match(t, self.weights[t], inner), _PER_TEMPLATE)
            ]
            found.sort(key=lambda guide: (-guide.words.bit_count(), -guide.weight))
            distinct = {(g.pattern, *g.places.items(), *g.inner.values()): g for g in reversed(found)}
            return list(distinct.values())[::-1][:_MOST_USED]

        single = matches([])
        holes = (NAME_HOLE + "0", NAME_HOLE + "1")
        joined = [
            Guide(
                q.And(tuple(map(q.Entity, holes))),
                "template",
                min(first.weight, second.weight),
                inner=dict(zip(holes, (first, second), strict=True)),
                words=first.words | second.words,
            )
            for first, second in combinations(single, 2)
            if not any(matcher.is_name(at) for at in set(first.places.values()) & set(second.places.values()))
        ]
        return [*single, *(matches(single) if single else []), *joined[: _MOST_USED // 2]]


class _Matcher:
    def __init__(
        self, question: Question, tree: Collapsed, names: Sequence[range], numbers: Sequence[range]
    ) -> None:
        self._question, self._tree = question, tree
        self._holes = {
            tree.node_of[span[0]]: hole
            for hole, spans in ((NUMBER_HOLE, numbers), (NAME_HOLE, names))
            for span in spans
        }

    def is_name(self, at: int) -> bool:
        return self._holes.get(at) == NAME_HOLE

    def match(self, template: Template, weight: float, inner: Sequence[Guide]) -> Iterator[Guide]:
        """Each subtree that fits. Given `inner` guides, a name's hole must be filled by one of them."""
        clause_at = {
            at: guide for guide in reversed(inner) for at in guide.places.values() if at not in self._holes
        }
        for places in self._embeddings(template.nodes, [], clause_at):
            holes = {
                node.label: at for node, at in zip(template.nodes, places, strict=True) if is_hole(node.label)
            }
            filled = {
                h: clause_at[at]
                for h, at in holes.items()
                if h.startswith(NAME_HOLE) and not self.is_name(at)
            }
            own = sum(1 << at for at in places if at not in map(holes.get, filled))
            nested = sum(guide.words for guide in filled.values())
            if len(filled) == bool(inner) and not own & nested:
                least = min([weight, *(guide.weight for guide in filled.values())])
                yield Guide(pattern_of(template.pattern), "template", least, holes, filled, own | nested)

    def _embeddings(
        self, nodes: Sequence[Node], places: list[int], clause_at: dict[int, Guide]
    ) -> Iterator[list[int]]:
        if len(places) == len(nodes):
            yield places
            return
        node, tree = nodes[len(places)], self._tree
        for at in tree.children[places[node.parent]] if places else tree.heads:
            if at in places or (places and tree.relations[at] != node.relation):
                continue
            if node.label.startswith((NAME_HOLE, NUMBER_HOLE)):
                fits = self._holes.get(at) == node.label[:2] or (
                    at in clause_at and node.label[:2] == NAME_HOLE
                )
            elif is_hole(node.label):
                fits = at not in self._holes and self._question.words[at].weight > 0
            else:
                fits = at not in self._holes and self._question.lemmas[at] == node.label
            if fits:
                yield from self._embeddings(nodes, [*places, at], clause_at)
