"""From a question to a reply."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from uuid import uuid4

from everask.answering import followups
from everask.answering.analysis import Analysis, GraphParse, check_length
from everask.answering.linking.categories import Categories
from everask.answering.linking.mined_lexicon import MinedLexicon
from everask.answering.linking.vocabulary import Vocabulary, vector_of
from everask.answering.memory import Memory
from everask.answering.memory.anchoring import Anchoring
from everask.answering.memory.model import Model
from everask.answering.proposers.parser.accounting import Account
from everask.answering.proposers.parser.proposer import Parse, Parsed, Parser
from everask.answering.proposers.retrieval import Options, Retrieval
from everask.answering.ranking.abstention.tables import TableDoubts
from everask.answering.ranking.choice import Choice, Ranked
from everask.answering.ranking.clarification import assumed_spans, clarified
from everask.answering.ranking.options import parsed_options
from everask.answering.replies.graph_candidate import GraphCandidate
from everask.answering.replies.marks import Span, span_marks
from everask.answering.replies.naming import GraphNamer
from everask.answering.replies.reply import Candidate, Reply
from everask.answering.replies.select_candidate import SelectCandidate
from everask.answering.searching import MOST_CANDIDATES, SETTLED, WORTH_A_REQUEST, room_after, searched
from everask.engines.graph import rdf
from everask.engines.graph.graph import ENDPOINT, SAMPLE, Graph
from everask.engines.sql.relations import relations_of
from everask.engines.sql.selecting import Selected
from everask.errors import Incomplete
from everask.language.detection import language_of
from everask.language.language import Language, english
from everask.query import algebra as q
from everask.query.checks import parts
from everask.query.clauses import is_path
from everask.query.relational import Select
from everask.query.wording import Wording
from everask.query.wording_select import SelectWording

_GOES_ON = 0.5
"""From this probability of a parse that keeps the last conditions, the question is not also read alone."""
_LENT, _HISTORY, _WORTH_RUNNING = 0.5, 200, 0.015


def _open_graph(snapshot: Path) -> Graph:
    if (snapshot / SAMPLE).exists():
        from everask.engines.large_tables.graph import LargeTableGraph  # DuckDB is slow to import

        return LargeTableGraph(snapshot)
    if not (snapshot / ENDPOINT).exists():
        return Graph(snapshot)
    from everask.engines.graph.endpoint.remote import RemoteGraph  # its HTTP client is slow to import

    return RemoteGraph(snapshot)


def _size(query: q.Query | Select) -> int:
    return len(list(parts(query) if isinstance(query, Select) else q.subqueries(query)))


class Answerer:
    def __init__(self, snapshot: Path) -> None:
        self.graph, self.language, self.options = _open_graph(snapshot), english(), Options()
        self.vocabulary = Vocabulary(snapshot, self.graph.index, self.language)
        self.anchoring = Anchoring(self.graph, self.vocabulary)
        self.memory = Memory(vector_of, Model(), [], self.anchoring)
        self.mined_lexicon = MinedLexicon(self.graph, self.vocabulary)
        self._parser = Parser(self.graph)
        self._categories = Categories(snapshot, self.graph.index)

    @cached_property
    def _has_rdf(self) -> bool:
        """Whether there are facts beside the tables', which only the graph search sees whole."""
        known = {*self.graph.model.owners, rdf.TYPE}
        return any(info.askable and info.iri not in known for info in self.graph.schema.properties)

    def analyse(self, question: str) -> Analysis:
        check_length(question)
        self.graph.look_up(question)
        return Analysis(
            question, self.graph, self.vocabulary, self.memory, self.mined_lexicon, self._categories
        )

    def retrieve(self, analysis: Analysis) -> Retrieval:
        return Retrieval(analysis, self.memory, self.options)

    def namer(self, language: Language, things: Iterable[int] = ()) -> GraphNamer:
        """Namesakes among `things` are told apart."""
        return GraphNamer(self.graph, self.vocabulary, things, language)

    def wording(self, language: Language) -> Wording:
        return Wording(self.namer(language), language)

    def candidate(
        self,
        query: q.Query | Select,
        language: Language | None = None,
        confidence: float = 0,
        source: str = "lesson",
        *,
        result: Selected | None = None,
        question: str = "",
        spans: Sequence[Span] = (),
    ) -> Candidate:
        """A `Select` runs when it is first read, unless its `result` is given. `spans` mark the `question`."""
        language = language or self.language
        if not isinstance(query, Select):
            found = self.graph.walk().run(query)
            return GraphCandidate(
                query, found, confidence, source, self.graph, language, self.wording(language)
            )
        marked = partial(span_marks, question, spans, SelectWording(relations_of(self.graph).model, language))
        return SelectCandidate(query, self.graph, language, confidence, source, result, marked)

    def run(self, select: Select) -> Selected:
        return relations_of(self.graph).run(select)

    def parses(self, analysis: Analysis) -> list[Select]:
        """What the question may mean, likeliest first. A typed answer is explained by one of these."""
        if not (self.graph.model.tables or self._parser.reads_graph):
            return []
        queries = (parse.query for parse in self.parsed(analysis).parses)
        return [query for query in queries if self.graph.model.tables or not is_path(query)]

    def parsed(self, analysis: Analysis, previous: Select | None = None) -> Parsed:
        """With the queries that similar questions lend."""
        parsed = self._parser.parse(analysis, previous, self.memory.formulas(analysis.question))
        lent = [
            Parse(select, _LENT * strength, Account(select, parsed.scene), "similar")
            for select, strength, _ in (() if previous else self.memory.selects(analysis))
        ]
        return parsed._replace(parses=sorted([*parsed.parses, *lent], key=lambda parse: -parse.probability))

    def choice(self, analysis: Analysis, parsed: Parsed | None = None) -> Choice:
        parsed, language = parsed or self.parsed(analysis), analysis.question.language

        def offer(parse: Parse) -> Candidate:
            spans = [*parse.account.spans, *assumed_spans(parse, parsed)]
            return self.candidate(parse.query, language, 0, parse.source, question=analysis.text, spans=spans)

        least = WORTH_A_REQUEST if self.graph.is_searched_roughly else _WORTH_RUNNING
        return Choice(analysis, parsed_options(parsed.parses, least, offer), parsed.unanswerable)

    def _given(self, query: q.Query | Select | None, language: Language) -> list[str]:
        """The names of up to two of the things that a query gives."""
        if isinstance(query, Select):
            return [row[0] for row in self.run(query).rows[:2] if isinstance(row[0], str)]
        if not (isinstance(query, q.Selection) and self.graph.supports(query)):
            return []
        return [cell.label for row in self.candidate(query, language).head(2).rows for cell in row if cell]

    def follow_up(self, question: str, earlier: str, query: q.Query | Select | None) -> Reply:
        """`query` is what the earlier question was taken to ask."""
        analysis, given = self.analyse(question), self._given(query, language_of(question))
        texts = followups.rewritings(analysis, self.analyse(earlier), given)
        pronoun = followups.dangling(analysis)
        is_about_many = pronoun in analysis.question.cues["plural_pronoun"]
        if not isinstance(query, Select):
            return self._rewritten(question, texts)
        # A rewriting puts one thing in the place of another well, but loses what "them" stood for.
        rewritten = self._rewritten(question, texts) if texts and not is_about_many else None
        if rewritten and rewritten.confident and pronoun:
            return rewritten
        alone, after = self.parsed(analysis), self.parsed(analysis, query)
        if not after.parses or (not pronoun and after.parses[0].query in [p.query for p in alone.parses[:1]]):
            return rewritten or self.ask(question)
        # A lesson is kept under the reply's question, which must therefore stand alone.
        whole = analysis.question.language.wording["then"].format(x=earlier[-_HISTORY:], y=question)
        reply = self._guarded(whole, lambda: self._reply(whole, self.choice(analysis, after).ranked()))
        if pronoun and is_about_many and followups.drops(after.parses[0].query, query):
            lost = analysis.question.language.doubts["unplaced"].format(x=analysis.question.quoted(pronoun))
            reply = replace(reply, reason=reply.reason or lost, wants_feedback=True)
        goes_on = pronoun or (
            after.parses[0].probability > _GOES_ON and followups.keeps(after.parses[0].query, query)
        )
        rival = rewritten or (None if goes_on else self.ask(question))
        agrees = bool(rival) and len({c.identity for r in (reply, rival) if r for c in r.candidates[:1]}) == 1
        return rival if rival and rival.confident and (agrees or not reply.confident) else reply

    def _rewritten(self, question: str, texts: list[str]) -> Reply:
        replies = [self.ask(text) for text in texts or [question]]
        if sure := [reply for reply in replies if reply.confident and reply.candidates[0].size]:
            # "Its vet" is that of the pet, which has one, and not of the owner, whose pets have.
            return min(sure, key=lambda reply: _size(reply.candidates[0].query))
        return max(replies, key=lambda reply: sum(c.confidence for c in reply.candidates[:1]))

    def _guarded(self, question: str, work: Callable[[], Reply]) -> Reply:
        try:
            with self.graph.asking():
                return work()
        except Incomplete as error:
            reason = language_of(question).doubts["incomplete"].format(x=error.args[0])
            return Reply(uuid4().hex, question, [], reason, wants_feedback=False)

    def ask(self, question: str) -> Reply:
        return self._guarded(question, partial(self._answer, question))

    def _answer(self, question: str) -> Reply:
        return (self._over_tables if self.graph.model.tables else self._over_graph)(question)

    def _over_graph(self, question: str) -> Reply:
        """The search follows paths better than the parser, which is left the questions that need more."""
        analysis, retrieval, readings = self.graph.gathered(partial(self.search, question, rough=True))
        found = searched(self, analysis, retrieval, readings)
        ranked = found.ranked
        if ranked.reason and not found.is_taught and self._parser.reads_graph:
            parsed = self.parsed(analysis)
            if parsed.parses and not is_path(parsed.parses[0].query):
                ranked = self.choice(analysis, parsed).without(found.settled).ranked(ranked)
        return self._reply(question, ranked, found.leading)

    def _over_tables(self, question: str) -> Reply:
        analysis = self.analyse(question)
        choice = self.choice(analysis, parsed := self.parsed(analysis))
        alone = choice.ranked()
        if not (self.memory.digests or self._has_rdf or choice.needs_search(not alone.reason)):
            return clarified(self._reply(question, alone), parsed)
        found = searched(self, *self._search(analysis, rough=True))
        ranked = choice.without(found.settled).ranked(found.ranked)
        if found.is_taught:
            ranked = Ranked(ranked.candidates, found.ranked.reason)
        reply = self._reply(question, ranked, found.leading)
        return reply if found.leading else clarified(reply, parsed)

    def search(self, question: str, rough: bool = False) -> tuple[Analysis, Retrieval, list[GraphParse]]:
        return self._search(self.analyse(question), rough)

    def _search(self, analysis: Analysis, rough: bool) -> tuple[Analysis, Retrieval, list[GraphParse]]:
        analysis.rough, retrieval = rough, self.retrieve(analysis)
        return analysis, retrieval, retrieval.readings()

    def _reply(self, question: str, ranked: Ranked, leading: Sequence[Candidate] = ()) -> Reply:
        (found, reason, _), room = ranked, room_after(leading)
        for candidate in found:
            candidate.confidence *= room
        candidates = [*leading, *found][:MOST_CANDIDATES]
        doubts = TableDoubts(self.graph, language_of(question))
        if candidates and (doubt := doubts.reason(question, candidates[0])):
            reason = f"{reason} {doubt}" if reason else doubt
        instructive = bool(candidates) and candidates[0].confidence < SETTLED
        return Reply(uuid4().hex, question, candidates, reason, wants_feedback=bool(reason) or instructive)
