"""Everything that is worked out about one question before its readings are ranked."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from everask.answering.alignment import Alignment
from everask.answering.features import Features, Featurizer
from everask.answering.linking import Mention, link
from everask.answering.matching import Matches, Meaning
from everask.answering.moves import Moves
from everask.answering.pool import Offer, Pool
from everask.answering.replay import Guide, Replay
from everask.answering.search import Search
from everask.answering.seeds import Seeds
from everask.answering.states import Proposal
from everask.answering.vocabulary import Strengths, Vocabulary
from everask.errors import EveraskError
from everask.graph.arrays import Nodes
from everask.graph.graph import Graph
from everask.language.question import Question
from everask.language.tokens import words
from everask.query import algebra as q

MOST_WORDS, MOST_CHARACTERS = 80, 1000
WIDE = 2
"""How many times wider the beam is when it is steered, or in a second round."""


def check_length(text: str) -> None:
    if len(text) > MOST_CHARACTERS or len(words(text)) > MOST_WORDS:
        raise EveraskError(
            f'The question "{text[:40]}..." is longer than {MOST_WORDS} words or {MOST_CHARACTERS} '
            "characters. Ask one short question at a time."
        )


@dataclass(eq=False, slots=True)
class Reading:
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
        lexicon: Callable[[Question], Iterable[Meaning]] = lambda question: (),
    ) -> None:
        check_length(text)
        self.graph = graph
        self.question = question = Question(text, vocabulary.language, vocabulary)
        self.mentions: list[Mention] = link(question, graph)
        self.clear = [
            mention
            for mention in self.mentions
            if mention.quality > (0.8 if mention.ordinary else 0.6)
            and (not mention.ordinary or len(mention.span) > 1 or mention is self.mentions[0])
        ]
        """The mentions that are hardly in doubt."""
        names = {at for mention in self.clear for at in mention.span}
        question.parse(names)
        self.matches = Matches(question, vocabulary, lexicon(question))
        # Names would drown the words that ask.
        masked = " ".join(
            text for at, text in enumerate(question.texts) if at >= question.start and at not in names
        )
        self._gist: Strengths = (vocabulary.slot_vectors @ vocabulary.encoder.encode(masked))[
            vocabulary.slot_of
        ]
        self.featurizer = Featurizer(graph, self.matches, self.mentions, self._gist)

    def readings(
        self,
        goal: Nodes | None = None,
        guides: Sequence[Guide] = (),
        width: int = 1,
        variants: bool = False,
        wanted: Callable[[Proposal], bool] = lambda proposal: True,
    ) -> list[Reading]:
        """What the guides and the search propose. `goal` steers it, and a `width` of 0 leaves it out."""
        if not self.question.words:
            return []
        graph, matches = self.graph, self.matches
        pool, moves, seeds = (
            Pool(graph, matches, goal),
            Moves(graph, matches, self._gist, goal),
            Seeds(graph, matches),
        )
        starts = pool.settle(seeds.all(self.mentions))
        replay = Replay(graph, matches, seeds, moves, pool, [state for state in starts if state.named])
        offers: list[tuple[Offer, Guide | None]] = [
            (o, guide) for guide in guides for o in replay.offers(guide)
        ]
        if width:
            counts = goal is not None and (not len(goal) or bool((graph.store.magnitudes[goal] >= 0).all()))
            search = Search(graph.schema, matches, moves, pool, width, counts)
            offers = [*((offer, None) for offer in search.run(starts, variants or goal is not None)), *offers]
        readings: dict[object, Reading] = {}
        for offer, guide in offers:
            key = _unordered(offer.query), offer.state.covered
            if key not in readings:
                if not wanted(proposal := pool.proposal(offer)):
                    continue
                readings[key] = Reading(proposal, *self.featurizer.describe(proposal))
            if guide:
                readings[key].guides.append(guide)
            else:
                readings[key].searched = True
        return list(readings.values())


def _unordered(query: q.Query) -> object:
    if isinstance(query, q.Count | q.Ask):
        return type(query), _unordered(query.source)
    return frozenset(query.parts) if isinstance(query, q.And) else query
