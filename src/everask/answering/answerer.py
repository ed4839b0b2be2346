"""From a question to a reply."""

from pathlib import Path
from uuid import uuid4

from everask.answering.analysis import Analysis
from everask.answering.doubts import Doubts
from everask.answering.naming import GraphNamer
from everask.answering.ranker import shipped_ranker
from everask.answering.reply import Candidate, Reply
from everask.answering.verdicts import judge
from everask.answering.vocabulary import Vocabulary
from everask.graph.graph import Graph
from everask.language.language import Language
from everask.models.encoder import shared_encoder
from everask.query.wording import Wording

MOST_CANDIDATES = 5


class Answerer:
    def __init__(self, snapshot: Path, language: Language) -> None:
        self.graph, self.language = Graph(snapshot), language
        self.vocabulary = Vocabulary(snapshot, self.graph, language, shared_encoder())

    def analyse(self, question: str) -> Analysis:
        return Analysis(question, self.graph, self.vocabulary)

    def ask(self, question: str) -> Reply:
        analysis = self.analyse(question)
        verdicts = judge(analysis.readings(), shipped_ranker())
        namer = GraphNamer(self.graph, self.vocabulary, analysis.mentions)
        wording = Wording(namer, self.language)
        candidates = [
            Candidate(
                v.reading.proposal.query,
                v.reading.proposal.result,
                v.confidence,
                self.graph,
                self.language,
                wording,
            )
            for v in verdicts[:MOST_CANDIDATES]
        ]
        return Reply(uuid4().hex, question, candidates, Doubts(analysis, verdicts, namer, wording).reason())
