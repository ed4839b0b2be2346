"""From a question to a reply."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from uuid import uuid4

from everask.answering.analysis import Analysis
from everask.answering.doubts import Doubts
from everask.answering.memory import Memory
from everask.answering.memory.model import Model
from everask.answering.naming import GraphNamer
from everask.answering.ranker import shipped_ranker
from everask.answering.recollection import Options, Recollection
from everask.answering.reply import Candidate, Reply
from everask.answering.verdicts import answer_identity, judge
from everask.answering.vocabulary import Vocabulary
from everask.graph.graph import Graph
from everask.language.language import Language
from everask.models.encoder import shared_encoder
from everask.query import algebra as q
from everask.query import codec
from everask.query.wording import Wording

MOST_CANDIDATES = 5
_SETTLED = 0.9
"""Above this confidence, confirming a reply would teach little."""


class Answerer:
    def __init__(self, snapshot: Path, language: Language) -> None:
        self.graph, self.language, self.options = Graph(snapshot), language, Options()
        self.vocabulary = Vocabulary(snapshot, self.graph, language, shared_encoder())
        self.memory = Memory(language, shared_encoder().encode, Model(), [])

    def analyse(self, question: str) -> Analysis:
        return Analysis(
            question, self.graph, self.vocabulary, partial(self.memory.lexicon.meanings, graph=self.graph)
        )

    def recollect(self, analysis: Analysis) -> Recollection:
        return Recollection(analysis, self.memory, self.options)

    def candidate(self, query: q.Query) -> Candidate:
        """A query that came from a lesson."""
        wording = Wording(GraphNamer(self.graph, self.vocabulary, []), self.language)
        return Candidate(query, self.graph.walk().run(query), 0, "lesson", self.graph, self.language, wording)

    def ask(self, question: str) -> Reply:
        analysis = self.analyse(question)
        recollection, namer = (
            self.recollect(analysis),
            GraphNamer(self.graph, self.vocabulary, analysis.mentions),
        )
        wording = Wording(namer, self.language)
        offer = partial(Candidate, graph=self.graph, language=self.language, wording=wording)
        taught, rejected = self._ruled(recollection, offer)
        settled = rejected | {answer_identity(candidate.result) for candidate in taught}
        readings = [r for r in recollection.readings() if answer_identity(r.proposal.result) not in settled]
        verdicts = judge(
            readings, shipped_ranker(), (recollection, self.memory.model) if self.memory.digests else None
        )
        room = 1 - taught[0].confidence if taught else 1
        found = [
            offer(v.reading.proposal.query, v.reading.proposal.result, room * v.confidence, v.source)
            for v in verdicts[:MOST_CANDIDATES]
        ]
        if taught:
            reason = None if taught[0].confidence > 0.75 else self.language.doubts["partly_taught"]
        elif recollection.lessons:
            reason = self.language.doubts["second_round" if recollection.second_round else "unexplained"]
        else:
            reason = Doubts(analysis, verdicts, namer, wording).reason()
        candidates = [*taught, *found][:MOST_CANDIDATES]
        instructive = bool(candidates) and not taught and candidates[0].confidence < _SETTLED
        return Reply(uuid4().hex, question, candidates, reason, wants_feedback=bool(reason) or instructive)

    def _ruled(
        self, recollection: Recollection, offer: Callable[..., Candidate]
    ) -> tuple[list[Candidate], set[object]]:
        """What users have said of this very question: the query to answer by, and the answers that are wrong."""
        walk, taught, rejected = self.graph.walk(), list[Candidate](), set[object]()
        for digest in recollection.lessons:
            fits = sorted(self.memory.fits(digest), key=lambda pair: -pair[1])
            usable = [
                (query, share) for fit, share in fits if self.graph.supports(query := codec.loads(fit.query))
            ]
            rejected |= {answer_identity(walk.run(query)) for query, share in usable if share < 0}
            if usable and usable[0][1] == fits[0][1] > 0:
                taught = [offer(usable[0][0], walk.run(usable[0][0]), 0.99 * digest.f1, "lesson")]
        return taught, rejected
