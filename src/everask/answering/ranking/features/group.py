"""What every group of features works from."""

from collections import defaultdict

from everask.answering.linking.matching import Matches
from everask.answering.linking.mentions import Mention
from everask.answering.linking.vocabulary import Strengths
from everask.answering.proposers.graph_search.states import Proposal
from everask.answering.ranking.alignment import Alignment
from everask.engines.graph.graph import Graph

Features = defaultdict[str, float]
"""A feature that is absent is 0."""


class Group:
    def __init__(self, graph: Graph, matches: Matches, mentions: list[Mention], gist: Strengths) -> None:
        self._schema, self._matches, self._mentions = graph.schema, matches, mentions
        self._store = graph.store
        self._question, self._vocabulary = matches.question, matches.vocabulary
        self._gist, self._best_gist = gist, float(gist.max(initial=0))

    def add(self, f: Features, proposal: Proposal, alignment: Alignment) -> None:
        raise NotImplementedError
