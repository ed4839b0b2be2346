"""Everything that is worked out about one question before its readings are ranked."""

from typing import NamedTuple

from everask.answering.alignment import Alignment
from everask.answering.features import Features, Featurizer
from everask.answering.linking import Mention, link
from everask.answering.matching import Matches
from everask.answering.search import Search
from everask.answering.states import Proposal
from everask.answering.vocabulary import Strengths, Vocabulary
from everask.errors import EveraskError
from everask.graph.arrays import Nodes
from everask.graph.graph import Graph
from everask.language.question import Question
from everask.language.tokens import words

MOST_WORDS, MOST_CHARACTERS = 80, 1000


class Reading(NamedTuple):
    proposal: Proposal
    features: Features
    alignment: Alignment


class Analysis:
    def __init__(self, text: str, graph: Graph, vocabulary: Vocabulary) -> None:
        if len(text) > MOST_CHARACTERS or len(words(text)) > MOST_WORDS:
            raise EveraskError(
                f'The question "{text[:40]}..." is longer than {MOST_WORDS} words or {MOST_CHARACTERS} characters. '
                "Ask one short question at a time."
            )
        self._graph = graph
        self.question = Question(text, vocabulary.language, vocabulary)
        self.mentions: list[Mention] = link(self.question, graph)
        clear = {at for m in self.mentions if m.quality > 0.6 and not m.ordinary for at in m.span}
        clear |= {
            at
            for m in self.mentions
            if m.quality > 0.8 and (len(m.span) > 1 or m is self.mentions[0])
            for at in m.span
        }
        self.question.parse(clear)
        self.matches = Matches(self.question, vocabulary)
        # Names would drown the words that ask.
        masked = " ".join(
            text
            for at, text in enumerate(self.question.texts)
            if at >= self.question.start and at not in clear
        )
        self._gist: Strengths = (vocabulary.slot_vectors @ vocabulary.encoder.encode(masked))[
            vocabulary.slot_of
        ]
        self.featurizer = Featurizer(graph, self.matches, self.mentions, self._gist)

    def readings(self, goal: Nodes | None = None) -> list[Reading]:
        """What the search proposes; with the nodes of a known answer as `goal`, it is steered towards them."""
        if not self.question.words:
            return []
        proposals = Search(self._graph, self.matches, self._gist, goal).run(self.mentions)
        return [Reading(proposal, *self.featurizer.describe(proposal)) for proposal in proposals]
