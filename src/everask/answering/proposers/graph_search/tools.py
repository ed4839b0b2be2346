"""Everything that builds the readings of one question, for the beam and for learned patterns alike."""

from everask.answering.linking.matching import Matches
from everask.answering.linking.vocabulary import Strengths
from everask.answering.proposers.graph_search.finishing import Finisher
from everask.answering.proposers.graph_search.hopping import Hopper
from everask.answering.proposers.graph_search.joining import Joiner
from everask.answering.proposers.graph_search.measuring import Measurer
from everask.answering.proposers.graph_search.pool import Pool
from everask.answering.proposers.graph_search.seeds import Seeds
from everask.answering.proposers.graph_search.selecting import Selector
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.graph import Graph


class Tools:
    def __init__(
        self, graph: Graph, matches: Matches, gist: Strengths, goal: Nodes | None, rough: bool
    ) -> None:
        self.graph, self.matches, measurer = graph, matches, Measurer(graph, matches)
        self.pool, self.seeds = Pool(graph, matches, goal, rough), Seeds(graph, matches)
        self.hopper, self.joiner = Hopper(graph, matches, gist, goal), Joiner(graph, matches)
        self.selector = Selector(graph, matches, measurer, self.hopper.leanings)
        self.finisher = Finisher(graph, matches)
