"""What lessons and the graph search offer for a question."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from everask.answering.analysis import Analysis, GraphParse
from everask.answering.memory.answers import Answers
from everask.answering.memory.rulings import ruling
from everask.answering.proposers.descriptions import descriptions
from everask.answering.proposers.retrieval import Retrieval
from everask.answering.ranking.abstention.searches import SURE, Doubts
from everask.answering.ranking.choice import Ranked
from everask.answering.ranking.soundness import Soundness
from everask.answering.ranking.verdicts import Verdict, judge
from everask.answering.replies.graph_candidate import GraphCandidate
from everask.answering.replies.marks import marks
from everask.answering.replies.reply import Candidate
from everask.engines.graph.executor import Result, answer_identity
from everask.engines.graph.graph import Graph
from everask.engines.graph.names import Role
from everask.query import algebra as q
from everask.query.relational import Select
from everask.query.wording import Wording

if TYPE_CHECKING:
    from everask.answering.answerer import Answerer

MOST_CANDIDATES, WORTH_A_REQUEST = 5, 0.05
SETTLED = 0.9
"""Above this confidence, confirming a reply would teach little."""


def _reading_of(query: q.Query, readings: list[GraphParse]) -> GraphParse | None:
    alike = (reading for reading in readings if reading.proposal.query == query)
    return max(alike, key=lambda reading: sum(reading.alignment.explained), default=None)


def room_after(leading: Sequence[Candidate]) -> float:
    """The confidence that is left for the candidates after these."""
    return min([1 - sum(c.confidence for c in leading), *(c.confidence for c in leading)])


class Searched(NamedTuple):
    """What lessons and the graph search offer."""

    leading: list[Candidate]
    ranked: Ranked
    settled: Answers
    """Those that lead, or were marked wrong."""
    is_taught: bool
    """Whether lessons decide how sure the reply is."""


def _confirmed(graph: Graph, verdicts: list[Verdict], settled: Answers) -> list[Verdict]:
    """The search may have seen only a sample of the facts, or older ones."""
    if not graph.is_searched_roughly or not verdicts:
        return verdicts
    first, kept = verdicts[:MOST_CANDIDATES], dict[object, Verdict]()
    wanted = 1 + sum(verdict.confidence > WORTH_A_REQUEST for verdict in first[1:])
    results = graph.confirmed([verdict.reading.proposal.query for verdict in first], wanted)
    for verdict, found in zip(first, results, strict=True):
        if not found or found[0] in settled:
            continue
        identity = answer_identity(found[0])
        if same := kept.get(identity):  # their samples differed, but their answers do not
            same.share, same.confidence = (
                same.share + verdict.share,
                min(same.confidence + verdict.confidence, 0.99),
            )
        else:
            proposal = verdict.reading.proposal
            state = (
                replace(proposal.state, nodes=found[0])
                if isinstance(found[0], np.ndarray)
                else proposal.state
            )
            verdict.reading.proposal = proposal._replace(result=found[0], state=state)
            kept[identity] = verdict
    return list(kept.values())


def searched(
    answerer: "Answerer", analysis: Analysis, retrieval: Retrieval, proposed: list[GraphParse]
) -> Searched:
    question, language = analysis.text, analysis.question.language
    namer = answerer.namer(language, (m.nodes[0] for m in analysis.mentions if m.role != Role.VALUE))
    wording = Wording(namer, language)

    def offer(query: q.Query, result: Result, confidence: float, source: str) -> Candidate:
        marked = partial(marks, analysis, _reading_of(query, proposed), namer)
        return GraphCandidate(query, result, confidence, source, answerer.graph, language, wording, marked)

    ruled = ruling(analysis, retrieval.lessons, answerer.memory, answerer.anchoring)
    leading: list[Candidate] = []
    if isinstance(taught := ruled.query, Select):
        leading = [answerer.candidate(taught, language, ruled.confidence, ruled.source, question=question)]
    elif taught:
        leading = [offer(taught, answerer.graph.walk().run(taught), ruled.confidence, ruled.source)]
    settled = Answers(answerer.graph, [*ruled.wrong, *(candidate.result for candidate in leading)])
    readings = [r for r in proposed if r.proposal.result not in settled]
    soundness = Soundness(analysis.question, answerer.graph.model)
    readings = [r for r in readings if r.guides or soundness.allows(r.proposal.query)]
    verdicts = judge(
        analysis, readings, (retrieval, answerer.memory.model) if answerer.memory.digests else None
    )
    verdicts = _confirmed(answerer.graph, verdicts, settled)
    described = (
        []
        if retrieval.lessons or leading or (verdicts and verdicts[0].taught)
        else descriptions(analysis, answerer.anchoring)
    )
    found, is_firm = list[Candidate](), False
    if ruled.doubt:
        reason: str | None = ruled.doubt
    elif leading:
        reason = None if leading[0].confidence > SETTLED else language.doubts["partly_taught"]
    elif described:
        chance = 0.95 * analysis.mentions[0].fit ** 0.5 / len(described)
        found = [
            answerer.candidate(query, language, chance, "search", question=question) for query in described
        ]
        reason = None if chance > SURE else language.doubts["readings"]
    elif retrieval.lessons:
        reason = language.doubts["second_round" if retrieval.second_round else "unexplained"]
    else:
        reason = (doubts := Doubts(analysis, verdicts, namer, wording)).reason()
        # The search cannot read a formula, so its doubt about a defined word does not hold for the parser.
        defined = (at for span, _ in answerer.memory.formulas(analysis.question) for at in span)
        said = (analysis.question.quote(range(at, at + 1)) for at in defined)
        is_firm = bool(reason and doubts.substitution() and not any(word in reason for word in said))
    room = room_after(found)
    found += [
        offer(v.reading.proposal.query, v.reading.proposal.result, room * v.confidence, v.source)
        for v in verdicts[:MOST_CANDIDATES]
    ]
    is_taught = bool(leading or ruled.doubt or retrieval.lessons)
    is_sure = bool(answerer.graph.model.tables and found) and not (is_taught or reason)
    if is_sure and (answerer._has_rdf or described or verdicts[0].is_learned):
        leading, found, is_taught = found[:1], found[1:], True
        settled.add(leading[0].result)
    return Searched(leading, Ranked(found, reason, is_firm), settled, is_taught)
