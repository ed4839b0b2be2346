"""Accuracy, confidence and speed over a set of examples."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, Literal

from everask.answering.analysis import WIDE
from everask.answering.proposers.graph_search.steering import Target
from everask.errors import EveraskError
from everask.examples import Example
from everask.progress import Progress, silent
from everask.query.comparison import answer_f1
from everask.workspace import Workspace

Cause = Literal["not linked", "not proposed", "ranked too low"]
_THRESHOLDS = (0.9, 0.75, 0.5, 0.25, 0.0)


@dataclass(frozen=True)
class Scored:
    example: Example
    reading: str | None
    answers: list[str]
    f1: float
    top5: float
    confidence: float
    confident: bool
    milliseconds: float
    cause: Cause | None
    """Why the first answer is not exactly right."""


def _cause(workspace: Workspace, example: Example, f1: float) -> Cause:
    """Not linked means that even a search steered by the answer finds nothing from the names."""
    answerer = workspace.answerer
    target = Target(example.answers or [], answerer.graph, answerer.language)
    analysis = answerer.analyse(example.question)
    if any(target.f1(reading.proposal.result) > f1 for reading in answerer.retrieve(analysis).readings()):
        return "ranked too low"
    for select in answerer.parses(analysis):
        with suppress(EveraskError):
            if answer_f1(answerer.candidate(select).answers, example.answers or []) > f1:
                return "ranked too low"
    words = analysis.question.words
    linked = {at for mention in analysis.mentions for at in mention.span}
    strange = any(
        (w.capitalised or not w.known) and w.typed.isalpha() for at, w in enumerate(words) if at not in linked
    )
    if f1 > 0 or (linked and not strange):
        return "not proposed"
    reachable = any(
        target.f1(reading.proposal.result) > 0.5 for reading in analysis.readings(target.nodes, width=WIDE)
    )
    return "not proposed" if reachable else "not linked"


def score(workspace: Workspace, example: Example) -> Scored:
    start = time.perf_counter()
    reply = workspace.ask(example.question)
    shown = [candidate.answers for candidate in reply.candidates]
    elapsed = 1000 * (time.perf_counter() - start)
    scores = [answer_f1(answers, example.answers or []) for answers in shown] or [0.0]
    best = reply.candidates[0] if reply.candidates else None
    cause = None if scores[0] == 1 else _cause(workspace, example, scores[0])
    reading, confidence = (best.reading, best.confidence) if best else (None, 0)
    return Scored(
        example,
        reading,
        [a.label for answers in shown[:1] for a in answers[:5]],
        scores[0],
        max(scores),
        confidence,
        reply.confident,
        elapsed,
        cause,
    )


def with_answers(workspace: Workspace, examples: Sequence[Example]) -> list[Example]:
    """Those that have answers, or else SQL, whose answers are then worked out."""

    def answered(example: Example) -> Example:
        if example.answers is not None or not example.sql:
            return example
        try:
            return replace(example, answers=[term.label for term in workspace.query(example.sql).answers])
        except EveraskError as error:
            raise EveraskError(f'The SQL of "{example.question[:80]}" gives no answers: {error}') from error

    return [example for example in map(answered, examples) if example.answers is not None]


def _percent(values: Sequence[float]) -> float | None:
    return round(100 * fmean(values), 1) if values else None


def evaluate(
    workspace: Workspace, examples: Sequence[Example], progress: Progress = silent
) -> dict[str, Any]:
    """Figures are percentages and milliseconds. Precision is the mean F1 of the replies that are kept."""
    answered = with_answers(workspace, examples)
    if not answered:
        raise EveraskError("No question has answers to score against. Add an answers or sql field or column.")
    rows = []
    with (
        workspace.scratch_copy() as copy
    ):  # these are nobody's questions, so the journal should not hold them
        copy.teacher.learner.catch_up(progress)
        for done, example in enumerate(answered):
            progress("Asking", done / len(answered))
            rows.append(score(copy, example))

    def kept(chosen: list[Scored]) -> dict[str, float | None]:
        return {
            "coverage": round(100 * len(chosen) / len(rows), 1),
            "precision": _percent([r.f1 for r in chosen]),
        }

    times = sorted(row.milliseconds for row in rows)
    causes = Counter(row.cause for row in rows if row.cause)
    misses = sorted(
        (row for row in rows if row.cause), key=lambda row: (-causes[row.cause or "not linked"], row.cause)
    )
    return {
        "questions": len(rows),
        "skipped": len(examples) - len(rows),
        "f1": _percent([row.f1 for row in rows]),
        "exact": _percent([row.f1 == 1 for row in rows]),
        "top5": _percent([row.top5 for row in rows]),
        "confident": kept([row for row in rows if row.confident]),
        "by_confidence": [
            {"at_least": t} | kept([row for row in rows if row.confidence >= t]) for t in _THRESHOLDS
        ],
        "median_ms": round(times[len(times) // 2], 1),
        "p95_ms": round(times[int(len(times) * 0.95)], 1),
        "causes": dict(causes.most_common()),
        "misses": [
            {
                "question": r.example.question,
                "cause": r.cause,
                "f1": round(r.f1, 2),
                "reading": r.reading,
                "answers": r.answers,
                "expected": list(r.example.answers or [])[:5],
            }
            for r in misses
        ],
    }
