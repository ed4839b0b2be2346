"""What the ranker sees of a reading. Every feature means the same on any graph."""

from collections import defaultdict

from everask.answering.linking.matching import Matches
from everask.answering.linking.mentions import Mention
from everask.answering.linking.vocabulary import Strengths
from everask.answering.proposers.graph_search.states import Proposal
from everask.answering.ranking.alignment import Aligner, Alignment
from everask.answering.ranking.features.answer import Answer
from everask.answering.ranking.features.grammar import Grammar
from everask.answering.ranking.features.group import Features
from everask.answering.ranking.features.names import Names
from everask.answering.ranking.features.operations import Operations
from everask.answering.ranking.features.parts import Parts
from everask.answering.ranking.features.words import Words
from everask.engines.graph.graph import Graph

__all__ = ["Features", "Featurizer"]


class Featurizer:
    def __init__(self, graph: Graph, matches: Matches, mentions: list[Mention], gist: Strengths) -> None:
        self._aligner = Aligner(matches)
        self.words = Words(graph, matches, mentions, gist)
        others = (
            group(graph, matches, mentions, gist) for group in (Names, Parts, Grammar, Answer, Operations)
        )
        self._groups = [self.words, *others]

    def describe(self, proposal: Proposal) -> tuple[Features, Alignment]:
        features: Features = defaultdict(float)
        alignment = self._aligner.align(proposal)
        for group in self._groups:
            group.add(features, proposal, alignment)
        return features, alignment
