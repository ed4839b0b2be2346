"""Replies and lessons as the API gives them."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from everask.answering.replies.conditions import Change, Conditions
from everask.answering.replies.display import (
    amount_columns,
    for_display,
    headings,
    is_ordered,
    time_column,
)
from everask.answering.replies.marks import MarkKind
from everask.answering.replies.reply import Candidate, Clarification, Reply
from everask.answering.replies.select_candidate import SelectCandidate
from everask.answering.replies.select_conditions import SelectConditions, conditions_of
from everask.journal.lessons import Kind
from everask.language.detection import language_of
from everask.language.language import Language
from everask.learning.history import Outcome
from everask.query.terms import NUMBER, Table, Term
from everask.query.wording_select import PartKind
from everask.workspace import Workspace

MOST_ROWS, _OTHER_ROWS, _IN_BRIEF, _MOST_BARS = 1_000, 20, 4, 30
Shape = Literal["none", "value", "record", "table", "chart", "trend"]
_FEWEST_POINTS, _MOST_LINES = 3, 6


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


class PartView(Model):
    kind: PartKind
    text: str


class ConditionView(Model):
    text: str
    droppable: bool
    change: Change | None
    """What it can be changed to, if anything."""
    options: list[Term]


class CandidateView(Model):
    reading: str
    parts: list[PartView]
    """The reading in pieces, if it has SQL. Each is then one of the `conditions`, in the same order."""
    brief: str
    """The first few answers on one line."""
    shape: Shape
    """How the answer is best shown."""
    columns: list[str]
    amounts: list[bool]
    """For each column, whether it holds amounts, as opposed to years or codes."""
    """What follows a single figure: "%" for a share, else nothing."""
    rows: list[list[Term | None]]
    """At most 1,000, and 20 after the first candidate; `/api/replies/{reply}/{choice}` has more."""
    texts: list[list[str]] | None
    """If it has SQL, the same rows as people read them, with units and sensible decimals."""
    ordered: bool
    """Whether the order of the rows says something, so that a chart should keep it."""
    time: int | None
    """For a trend, the index of the column of periods."""
    size: int
    """How many rows there are in all."""
    confidence: float
    source: str
    sql: str | None
    """What ran on the tables; null for a query that ran on the graph."""
    sparql: str | None
    """Null where the query cannot be put in SPARQL."""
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
    clarification: Clarification | None
    """Where one word is the doubt. Answer it with `clarifies` in `/api/feedback`."""
    candidates: list[CandidateView] = Field(description="Best first.")


class LessonView(Model):
    id: int
    kind: Kind
    question: str
    answers: list[str] | None
    sparql: str | None
    sql: str | None
    user: str | None
    given: str
    reading: str | None
    """How the question is read from now on."""
    problem: str | None
    """Why it teaches nothing yet."""
    phrases: list[str]
    exact: bool
    """False where the reading gives only part of the answer, or more."""


def _is_trend(table: Table, amounts: list[bool], time: int) -> bool:
    """Whether it can be drawn as one line, or as one for each of a few groups."""
    rows, others = table.rows, [at for at in range(len(amounts) - 1) if at != time]
    periods, lines = ({tuple(row[at] for at in some) for row in rows} for some in ([time], others))
    is_plain = (
        amounts[-1] and time != len(amounts) - 1 and len(others) < 2 and not any(amounts[at] for at in others)
    )
    fits = len(periods) >= _FEWEST_POINTS and len(lines) <= _MOST_LINES and len(rows) < MOST_ROWS
    return is_plain and fits and any(row[-1] and row[time] for row in rows)


def _shape(table: Table, amounts: list[bool], time: int | None) -> Shape:
    columns, rows = table
    if len(rows) < 2:
        return "none" if not rows else "value" if len(columns) == 1 else "record"
    if time is not None and _is_trend(table, amounts, time):
        return "trend"
    names, figures = ([row[at] for row in rows] for at in (0, -1))
    is_measured = any(figures) and all(
        NUMBER.fullmatch(c.value) and c.value[0] not in "-+" for c in figures if c
    )
    fits = len(columns) == 2 and len(rows) <= _MOST_BARS and len(set(names)) == len(rows)
    return "chart" if fits and is_measured and amounts[-1] else "table"


def _condition_views(conditions: Conditions | SelectConditions) -> list[ConditionView]:
    return [ConditionView(**offer._asdict()) for offer in conditions.offers()]


def candidate_view(
    candidate: Candidate, workspace: Workspace, language: Language, whole: bool
) -> CandidateView:
    shown = for_display(candidate, workspace.answerer, language)
    table, amounts = (
        shown.head(MOST_ROWS if whole else _OTHER_ROWS),
        amount_columns(shown, workspace.answerer),
    )
    time = time_column(shown, workspace.answerer)
    shape = _shape(table, amounts, time if whole else None)
    return CandidateView(
        reading=candidate.reading,
        parts=[PartView(kind=part.kind, text=part.text) for part in candidate.parts],
        brief=candidate.brief(_IN_BRIEF),
        shape=shape,
        amounts=amounts,
        columns=headings(shown, table, workspace.answerer, language),
        rows=[list(row) for row in table.rows],
        texts=shown.texts(table) if isinstance(shown, SelectCandidate) else None,
        ordered=is_ordered(candidate, workspace.answerer),
        time=time if shape == "trend" else None,
        size=shown.size if shown.size > MOST_ROWS or not whole else len(table.rows),
        confidence=round(candidate.confidence, 4),
        source=candidate.source,
        sql=candidate.sql,
        sparql=candidate.sparql,
        marks=[MarkView(**mark._asdict()) for mark in candidate.marks],
        conditions=_condition_views(conditions_of(candidate.query, workspace.answerer, language))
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
        clarification=reply.clarification,
        candidates=[candidate_view(c, workspace, language, not at) for at, c in enumerate(reply.candidates)],
    )


def lesson_view(outcome: Outcome) -> LessonView:
    return LessonView(**outcome.as_json())
