"""Lexicon entries and a template, from an aligned question."""

from collections.abc import Iterator

from everask.answering.analysis import Analysis, GraphParse
from everask.answering.memory.lexicon import Entry
from everask.answering.memory.templates import (
    CLASS_HOLE,
    NAME_HOLE,
    NUMBER_HOLE,
    PROPERTY_HOLE,
    Collapsed,
    Node,
    Template,
)
from everask.answering.proposers.graph_search.states import Use
from everask.answering.proposers.retrieval import names_in
from everask.language.syntax import Tree
from everask.query import algebra as q
from everask.query import codec
from everask.query.patterns import TERM_HOLE, abstract

_MOST_NODES = 10


def entries(analysis: Analysis, reading: GraphParse, aligned: dict[int, range]) -> Iterator[Entry]:
    for index, span in aligned.items():
        part = reading.proposal.parts[index]
        first_hop = part.use == Use.HOP and not part.depth and part.anchor
        converse = bool(first_hop and analysis.matches.is_said_backwards(part.trait, span.start, first_hop))
        yield Entry(
            " ".join(analysis.question.lemmas[span.start : span.stop]),
            analysis.graph.iri_of(part.trait),
            converse,
        )


def template(
    analysis: Analysis, reading: GraphParse, aligned: dict[int, range], tree: Tree
) -> Template | None:
    """The smallest subtree that holds every aligned phrase, with holes in it and in the query.

    The question word is left out, so that the template also fits a clause of a longer question.
    """
    graph, state = analysis.graph, reading.proposal.state
    spans = {f"{NAME_HOLE}{number}": mention.span for number, mention in enumerate(state.mentions)}
    names = {
        name: hole
        for hole, group in zip(spans, names_in(reading.proposal, graph), strict=True)
        for name in group
    }
    spans |= {
        f"{NUMBER_HOLE}{i}": p.anchor for i, p in enumerate(state.parts) if p.use == Use.COMPARE and p.anchor
    }
    names |= {term.query: TERM_HOLE for term in analysis.terms}
    waiting = dict(enumerate(state.parts))

    def generalise(item: q.Step | q.Class) -> q.Step | q.Class:
        trait = (
            graph.store.step_ids[item] if isinstance(item, q.Step) else graph.schema.class_traits[item.iri]
        )
        index = next((index for index, part in waiting.items() if part.trait == trait), -1)
        if waiting.pop(index, None) is None or index not in aligned:
            return item
        hole = f"{PROPERTY_HOLE if isinstance(item, q.Step) else CLASS_HOLE}{index}"
        spans[hole] = aligned[index]
        if isinstance(item, q.Class):
            return q.Class(hole)
        return q.Step(hole, analysis.matches.leaves_actor(trait))

    pattern = codec.dumps(abstract(state.query, names, generalise))
    collapsed = Collapsed(tree, list(spans.values()))
    labels = {collapsed.node_of[span.start]: hole for hole, span in spans.items()}
    kept = _subtree(collapsed, list(labels))
    if not 1 < len(kept) <= _MOST_NODES:
        return None
    nodes = (
        Node(
            labels.get(at, analysis.question.lemmas[at]),
            kept.index(collapsed.heads[at]) if index else -1,
            tree.relations[at] if index else "",
            sorted(kept).index(at),
        )
        for index, at in enumerate(kept)
    )
    return Template(tree.kind, tuple(nodes), pattern)


def _subtree(tree: Collapsed, wanted: list[int]) -> list[int]:
    """The nodes on the paths between the wanted ones, parents first; none if they lie in different trees."""
    paths = []
    for at in wanted:
        path = [at]
        while tree.heads[path[-1]] >= 0:
            path.append(tree.heads[path[-1]])
        paths.append(path[::-1])
    shared = sum(len(set(level)) == 1 for level in zip(*paths, strict=False))
    return list(dict.fromkeys(at for path in sorted(paths) for at in path[shared - 1 :])) if shared else []
