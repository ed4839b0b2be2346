"""Everything that builds the readings of one question, for the beam and for learned patterns alike."""

from everask.answering.matching import Matches
from everask.answering.search.comparing import Comparer
from everask.answering.search.finishing import Finisher
from everask.answering.search.hopping import Hopper
from everask.answering.search.joining import Joiner
from everask.answering.search.measuring import Measurer
from everask.answering.search.pool import Pool
from everask.answering.search.seeds import Seeds
from everask.answering.search.selecting import Selector
from everask.answering.vocabulary import Strengths
from everask.graph.arrays import Nodes
from everask.graph.graph import Graph


class Tools:
    def __init__(
        self, graph: Graph, matches: Matches, gist: Strengths, goal: Nodes | None, rough: bool
    ) -> None:
        self.graph, self.matches, measurer = graph, matches, Measurer(graph, matches)
        self.pool, self.seeds = Pool(graph, matches, goal, rough), Seeds(graph, matches)
        self.hopper, self.joiner = Hopper(graph, matches, gist, goal), Joiner(graph, matches)
        self.selector = Selector(graph, matches, measurer, self.hopper.leanings)
        self.comparer, self.finisher = Comparer(graph, matches, measurer), Finisher(graph, matches, measurer)
