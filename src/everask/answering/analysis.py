"""Everything that is worked out about one question before its readings are ranked."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Protocol

from everask.answering.linking.categories import Categories
from everask.answering.linking.matching import Matches, Meaning
from everask.answering.linking.mentions import Mention, link
from everask.answering.linking.mined_lexicon import MinedLexicon
from everask.answering.linking.vocabulary import Strengths, Vocabulary, vector_of
from everask.answering.proposers.graph_search.beam import Search
from everask.answering.proposers.graph_search.replay import Guide, Replay
from everask.answering.proposers.graph_search.states import Defined, Offer, Proposal
from everask.answering.proposers.graph_search.tools import Tools
from everask.answering.ranking.alignment import Alignment
from everask.answering.ranking.features import Features, Featurizer
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.graph import Graph
from everask.engines.graph.names import Role
from everask.errors import EveraskError
from everask.language.detection import read_question
from everask.language.question import Question
from everask.language.tokens import has_han, words
from everask.query import algebra as q

MOST_WORDS, MOST_CHARACTERS = 80, 1000
WIDE = 2
"""How many times wider the beam is when it is steered, or in a second round."""


def check_length(text: str) -> None:
    if len(text) > MOST_CHARACTERS or len(words(text)) > MOST_WORDS * (1 + has_han(text)):
        raise EveraskError(
            f'The question "{text[:40]}..." is longer than {MOST_WORDS} words or {MOST_CHARACTERS} '
            "characters. Ask one short question at a time."
        )


class Learned(Protocol):
    def meanings(self, question: Question, graph: Graph) -> Iterable[Meaning]: ...

    def conditions(self, question: Question, graph: Graph) -> Iterable[Defined]: ...

    def nicknames(self, question: Question, graph: Graph) -> Iterable[Mention]: ...


@dataclass(eq=False, slots=True)
class GraphParse:
    proposal: Proposal
    features: Features
    alignment: Alignment
    searched: bool = False
    guides: list[Guide] = field(default_factory=list)
    """The templates and similar questions that proposed it."""


class Analysis:
    def __init__(
        self,
        text: str,
        graph: Graph,
        vocabulary: Vocabulary,
        learned: Learned,
        mined_lexicon: MinedLexicon,
        categories: Categories,
    ) -> None:
        check_length(text)
        self.text, self.graph = text, graph
        self.rough = False
        """Whether the search may sample large sets, since its best readings will be run again."""
        self.question = question = read_question(text, vocabulary)
        linked = link(question, graph, vocabulary)
        self.mentions = [
            *learned.nicknames(question, graph),
            *mined_lexicon.other_names(question, linked),
            *linked,
        ]
        self.clear = [
            mention
            for mention in self.mentions
            if mention.quality > (0.8 if mention.ordinary else 0.6)
            and (not mention.ordinary or len(mention.span) > 1 or mention is self.mentions[0])
        ]
        """The mentions that are hardly in doubt."""
        names = {at for mention in self.clear for at in mention.span}
        question.parse(names)
        self.matches = Matches(
            question, vocabulary, chain(mined_lexicon.meanings(question), learned.meanings(question, graph))
        )
        values = [m for m in self.mentions if m.role == Role.VALUE and m.coverage == 1 and m.fit > 0.8]
        self.matches.prefer_values([at for mention in values for at in mention.span])
        self.matches.settle_operators()
        self._guesses = categories.guesses(self.matches, self.mentions)
        self.terms = list(learned.conditions(question, graph))
        # Names would drown the words that ask.
        masked = " ".join(
            text
            for at, text in enumerate(question.texts)
            if at >= question.start and at not in names and (question.words[at].weight or not has_han(text))
        )
        self._gist: Strengths = (vocabulary.slot_vectors @ vector_of(masked))[vocabulary.slot_of]
        self.featurizer = Featurizer(graph, self.matches, self.mentions, self._gist)

    def readings(
        self,
        goal: Nodes | None = None,
        guides: Sequence[Guide] = (),
        width: int = 1,
        variants: bool = False,
        wanted: Callable[[Proposal], bool] = lambda proposal: True,
    ) -> list[GraphParse]:
        """What the guides and the search propose. `goal` steers it, and a `width` of 0 leaves it out."""
        if not self.question.words:
            return []
        graph, tools = self.graph, Tools(self.graph, self.matches, self._gist, goal, self.rough)
        starts = tools.pool.settle(tools.seeds.all([*self.mentions, *self._guesses], self.terms))
        replay = Replay(tools, starts)
        offers: list[tuple[Offer, Guide | None]] = [
            (o, guide) for guide in guides for o in replay.offers(guide)
        ]
        if width:
            counts = goal is not None and (not len(goal) or bool((graph.store.magnitudes[goal] >= 0).all()))
            search = Search(tools, width, counts)
            offers = [*((offer, None) for offer in search.run(starts, variants or goal is not None)), *offers]
        readings: dict[object, GraphParse] = {}
        for offer, guide in offers:
            key = _unordered(offer.query), offer.state.covered
            if key not in readings:
                if not (proposal := tools.pool.proposal(offer)) or not wanted(proposal):
                    continue
                readings[key] = GraphParse(proposal, *self.featurizer.describe(proposal))
            if guide:
                readings[key].guides.append(guide)
            else:
                readings[key].searched = True
        return list(readings.values())


def _unordered(query: q.Query) -> object:
    if isinstance(query, q.Count | q.Ask):
        return type(query), _unordered(query.source)
    return frozenset(query.parts) if isinstance(query, q.And) else query
