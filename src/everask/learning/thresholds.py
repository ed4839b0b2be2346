"""Explaining an answer by a threshold that no number in the question gives, as in "major cities"."""

from collections.abc import Iterator

import numpy as np

from everask.answering.analysis import Analysis, GraphParse
from everask.answering.memory.terms import Gap
from everask.answering.proposers.graph_search.states import Use
from everask.engines.graph import arrays
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.store import Kind
from everask.query import algebra as q

_READINGS = 8


def gaps(analysis: Analysis, readings: list[GraphParse], answer: Nodes) -> Iterator[Gap]:
    """Where a reading gives the answer and more, and leaves an adjective over, a figure that parts the two."""
    question, graph = analysis.question, analysis.graph
    graded = {at for word in question.superlatives for at in (word.position, word.position + 1)}
    plain = [reading for reading in readings if all(part.use != Use.TERM for part in reading.proposal.parts)]
    for reading in sorted(plain, key=lambda reading: -reading.proposal.state.score)[:_READINGS]:
        state, members = reading.proposal.state, reading.proposal.result
        if not isinstance(members, np.ndarray) or not 0 < (
            wanted := arrays.among(members, answer)
        ).sum() < len(members):
            continue
        left = [
            at
            for at, word in enumerate(question.words[:-1])
            if word.weight and reading.alignment.strict[at] < 0.9
        ]
        adjectives = [at for at in left if "a" in question.language.lexicon.classes(question.texts[at])[:2]]
        adjectives = [
            at
            for at in adjectives
            if state.classes is not None and state.classes[at + 1 : at + 3].max() > 0.6
        ]
        adjectives = [at for at in adjectives if at not in graded]
        for step in filter(analysis.matches.vocabulary.is_figure, sorted(state.traits)) if adjectives else ():
            figures = graph.walk().figures(members, q.Measure((graph.store.steps[step],), "maximum"))
            inside, outside = figures[wanted], figures[~wanted & ~np.isnan(figures)]
            if (
                graph.schema.properties[step // 2].kind != Kind.NUMBER
                or np.isnan(inside).any()
                or not len(outside)
            ):
                continue
            word, iri = question.lemmas[adjectives[-1]], graph.iri_of(step)
            if outside.max() < inside.min():
                yield Gap(word, iri, True, float(outside.max()), float(inside.min()))
                return
            if inside.max() < outside.min():
                yield Gap(word, iri, False, float(inside.max()), float(outside.min()))
                return
