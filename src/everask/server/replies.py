"""Replies and lessons as the API gives them."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from everask.answering.conditions import Change, Conditions
from everask.answering.display import amount_columns, for_display, headings, unit_of
from everask.answering.marks import MarkKind
from everask.answering.reply import Candidate, Reply
from everask.journal.lessons import Kind
from everask.language.detection import language_of
from everask.language.language import Language
from everask.learning.history import Outcome
from everask.query.terms import NUMBER, Table, Term
from everask.workspace import Workspace

MOST_ROWS, _OTHER_ROWS, _IN_BRIEF, _MOST_BARS = 1_000, 20, 4, 30
Shape = Literal["none", "value", "record", "table", "chart"]


class Model(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True, from_attributes=True, extra="forbid")


@dataclass(frozen=True)
class FactView:
    subject: Term
    predicate: Term
    object: Term


@dataclass(frozen=True)
class Source:
    sentence: str
    document: str
    place: str


class MarkView(Model):
    text: str
    kind: MarkKind | None
    meaning: str | None


class ConditionView(Model):
    text: str
    droppable: bool
    change: Change | None
    """What it can be changed to, if anything."""
    options: list[Term]


class CandidateView(Model):
    reading: str
    brief: str
    """The first few answers on one line."""
    shape: Shape
    """How the answer is best shown."""
    columns: list[str]
    amounts: list[bool]
    """For each column, whether it holds amounts, as opposed to years or codes."""
    unit: str
    """What follows a single figure: "%" for a share, else nothing."""
    rows: list[list[Term | None]]
    """At most 1,000, and 20 after the first candidate; `/api/replies/{reply}/{choice}` has more."""
    size: int
    """How many rows there are in all."""
    confidence: float
    source: str
    sparql: str
    marks: list[MarkView]
    """The question in pieces, with what the reading made of each."""
    conditions: list[ConditionView]
    quotes: list[Source]
    """The sentences behind facts that were accepted from documents."""
    evidence: list[FactView]
    """Like `conditions` and `quotes`, given for the first candidate, and by `/api/replies/{reply}/{choice}`."""


class ReplyView(Model):
    id: str
    question: str
    """A follow-up is given as the whole question that it was taken for."""
    confident: bool
    reason: str | None
    """Why it is unsure."""
    wants_feedback: bool
    candidates: list[CandidateView] = Field(description="Best first.")


class LessonView(Model):
    id: int
    kind: Kind
    question: str
    answers: list[str] | None
    sparql: str | None
    user: str | None
    given: str
    reading: str | None
    """How the question is read from now on."""
    problem: str | None
    """Why it teaches nothing yet."""
    phrases: list[str]
    exact: bool
    """False where the reading gives only part of the answer, or more."""


def _shape(table: Table, amounts: list[bool]) -> Shape:
    columns, rows = table
    if len(rows) < 2:
        return "none" if not rows else "value" if len(columns) == 1 else "record"
    names, figures = ([row[at] for row in rows] for at in (0, -1))
    is_measured = any(figures) and all(
        NUMBER.fullmatch(c.value) and c.value[0] not in "-+" for c in figures if c
    )
    fits = len(columns) == 2 and len(rows) <= _MOST_BARS and len(set(names)) == len(rows)
    return "chart" if fits and is_measured and amounts[-1] else "table"


def _condition_views(conditions: Conditions) -> list[ConditionView]:
    return [
        ConditionView(
            text=conditions.text(c), droppable=bool(c.dropped), change=c.change, options=conditions.options(c)
        )
        for c in conditions.all
    ]


def candidate_view(
    candidate: Candidate, workspace: Workspace, language: Language, whole: bool
) -> CandidateView:
    shown = for_display(candidate, workspace.answerer, language)
    table, amounts = (
        shown.head(MOST_ROWS if whole else _OTHER_ROWS),
        amount_columns(shown, workspace.answerer),
    )
    return CandidateView(
        reading=candidate.reading,
        brief=candidate.brief(_IN_BRIEF),
        shape=_shape(table, amounts),
        amounts=amounts,
        unit=unit_of(candidate),
        columns=headings(shown, table, workspace.answerer, language),
        rows=[list(row) for row in table.rows],
        size=shown.size if shown.size > MOST_ROWS or not whole else len(table.rows),
        confidence=round(candidate.confidence, 4),
        source=candidate.source,
        sparql=candidate.sparql,
        marks=[MarkView(**mark._asdict()) for mark in candidate.marks],
        conditions=_condition_views(Conditions(candidate.query, workspace.answerer, language))
        if whole
        else [],
        quotes=list(dict.fromkeys(Source(*quote[1:]) for quote in (candidate.quotes if whole else ()))),
        evidence=[FactView(*fact) for fact in (candidate.evidence if whole else ())],
    )


def reply_view(reply: Reply, workspace: Workspace) -> ReplyView:
    language = language_of(reply.question)
    return ReplyView(
        id=reply.id,
        question=reply.question,
        confident=reply.confident,
        reason=reply.reason,
        wants_feedback=reply.wants_feedback,
        candidates=[candidate_view(c, workspace, language, not at) for at, c in enumerate(reply.candidates)],
    )


def lesson_view(outcome: Outcome) -> LessonView:
    return LessonView(**outcome.as_json())
