"""Routes that give, review and undo lessons."""

from typing import Annotated, Self

from fastapi import APIRouter, Body, Path, Query
from pydantic import Field, StrictInt, model_validator

from everask.answering.analysis import MOST_CHARACTERS
from everask.answering.replies.conditions import Edit
from everask.engines.graph.user_sparql import LONGEST_QUERY
from everask.examples import Example
from everask.journal import Lesson
from everask.journal.lessons import Kind
from everask.journal.tokens import Holder, Role
from everask.language.detection import language_of
from everask.learning.open_questions import OpenQuestion
from everask.server.access import Asker, Current, Teacher, Working
from everask.server.asking import ID, Question
from everask.server.replies import LessonView, Model, ReplyView, lesson_view, reply_view
from everask.workspace import Workspace

router = APIRouter(prefix="/api", tags=["teaching"])
MOST_ANSWERS, MOST_EXAMPLES, _MOST_WAITING = 1_000, 50, 200
Text = Annotated[str, Field(min_length=1, max_length=MOST_CHARACTERS)]
Answers = Annotated[list[Text], Field(max_length=MOST_ANSWERS)]
SuggestionId = Annotated[str, Path(pattern=ID)]


class EditRequest(Model):
    condition: StrictInt = Field(ge=0)
    """Its index among the candidate's conditions."""
    to: Text | None = None
    """A name, an IRI, a column, a comparison such as "over 20", or for a ranking "reverse" or its length.
    Null drops it."""


class Feedback(Model):
    reply: str = Field(pattern=ID)
    choice: StrictInt | None = Field(None, ge=0)
    """The index of the right candidate."""
    edit: EditRequest | None = None
    """With `choice`: it is right once this condition is dropped or changed."""
    answers: Answers | None = None
    """The right answers; an empty list means "none"."""
    none_is_right: bool = False
    clarifies: bool = False
    """With `choice`: the term of the reply's clarification means what that candidate takes it for."""
    show: bool = False
    """Also give the reply that the question gets now."""

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if (self.choice is not None) + (self.answers is not None) + self.none_is_right != 1:
            raise ValueError("give one of choice, answers and none_is_right")
        if self.clarifies and (self.choice is None or self.edit):
            raise ValueError("give clarifies with a choice, and no edit")
        return self


class Suggestion(Model):
    id: str
    kind: Kind
    question: str
    reading: str | None
    answer: str | None
    user: str | None
    given: str


class Acknowledgement(Model):
    lesson: LessonView | None = None
    """What was learned, if the caller may teach."""
    suggestion: Suggestion | None = None
    """Otherwise, what waits for a teacher."""
    reply: ReplyView | None = None


class ExampleRequest(Model):
    question: Question
    answers: Answers | None = None
    sparql: str | None = Field(None, max_length=LONGEST_QUERY)
    """A SELECT or ASK without SERVICE."""
    sql: str | None = Field(None, max_length=LONGEST_QUERY)
    """A SELECT over the tables' own names."""


class Definition(Model):
    term: Question
    meaning: Question


class Dismissal(Model):
    questions: list[Question] = Field(max_length=MOST_ANSWERS)


class QuestionGroup(Model):
    times: int
    topic: list[str]
    owner: str | None
    questions: list[OpenQuestion]


def _suggestion(workspace: Workspace, number: str, lesson: Lesson) -> Suggestion:
    reading, answer = None, None if lesson.answers is None else ", ".join(lesson.answers)
    if lesson.kind in ("picked", "edited") and (
        query := workspace.answerer.anchoring.usable(lesson.queries[0])
    ):
        candidate = workspace.answerer.candidate(query, language_of(lesson.question))
        reading, answer = candidate.reading, candidate.brief(8)
    given = {name: getattr(lesson, name) for name in ("kind", "question", "user", "given")}
    return Suggestion(id=number, reading=reading, answer=answer, **given)


@router.post("/feedback")
async def feedback(caller: Asker, workers: Working, given: Feedback) -> Acknowledgement:
    """Say what is right. From someone who may only ask, it waits for a teacher and changes no answer."""
    return await workers.run(_acknowledge, given, caller)


def _acknowledge(workspace: Workspace, given: Feedback, caller: Holder) -> Acknowledgement:
    teacher, edit = workspace.teacher, given.edit and Edit(given.edit.condition, given.edit.to)
    if given.clarifies and given.choice is not None:
        lesson = teacher.definition_from(given.reply, given.choice, caller.name)
    else:
        lesson = teacher.lesson_from(given.reply, given.choice, given.answers, caller.name, edit or None)
    if not caller.role.allows(Role.TEACH):
        number = workspace.journal.suggestions.add(lesson)
        return Acknowledgement(suggestion=_suggestion(workspace, number, lesson))
    outcome = teacher.feedback(lesson).outcome
    again = teacher.ask_again(lesson) if given.show else None
    return Acknowledgement(lesson=lesson_view(outcome), reply=reply_view(again, workspace) if again else None)


@router.get("/suggestions")
def suggestions(caller: Teacher, workspace: Current) -> list[Suggestion]:
    """Feedback that waits for approval: the oldest 200."""
    waiting = workspace.journal.suggestions.waiting(_MOST_WAITING)
    return [_suggestion(workspace, number, lesson) for number, lesson in waiting.items()]


@router.post("/suggestions/{suggestion}/approve")
def approve(caller: Teacher, workspace: Current, suggestion: SuggestionId) -> LessonView:
    """Make it a lesson, in its author's name."""
    return lesson_view(workspace.teacher.approve(suggestion).outcome)


@router.delete("/suggestions/{suggestion}", status_code=204)
def discard(caller: Asker, workspace: Current, suggestion: SuggestionId) -> None:
    """A teacher may discard any; others, their own."""
    workspace.journal.suggestions.discard(suggestion, None if caller.role.allows(Role.TEACH) else caller.name)


@router.get("/open-questions")
def open_questions(caller: Teacher, workspace: Current) -> list[QuestionGroup]:
    """Unsure and rejected questions, alike ones together, most asked first."""
    finder = workspace.teacher.open_questions
    groups = finder.grouped(finder.listed())
    owners, paths = workspace.topics.owners(), workspace.topics.of([group[0].question for group in groups])
    return [
        QuestionGroup(
            times=sum(entry.times for entry in group),
            topic=list(path),
            owner=owners.get(path),
            questions=group,
        )
        for group, path in zip(groups, paths, strict=True)
    ]


@router.post("/open-questions/dismiss", status_code=204)
def dismiss(caller: Teacher, workspace: Current, dismissal: Dismissal) -> None:
    """Hide these until someone asks them again."""
    workspace.teacher.open_questions.dismiss(dismissal.questions)


@router.get("/lessons")
def lessons(
    caller: Teacher,
    workspace: Current,
    size: Annotated[int, Query(ge=1, le=500)] = 50,
    before: Annotated[int | None, Query(description="A lesson's id, for the next page.")] = None,
) -> list[LessonView]:
    """The lessons in force, newest first."""
    return list(map(lesson_view, workspace.teacher.latest(size, before)))


@router.get("/withheld")
def withheld(caller: Teacher, workspace: Current) -> dict[str, int]:
    """How many lessons, suggestions, facts and questions are not listed, as they show data that is left out."""
    return workspace.withheld()._asdict()


@router.post("/lessons")
def teach(
    caller: Teacher,
    workspace: Current,
    given: Annotated[list[ExampleRequest], Body(max_length=MOST_EXAMPLES)],
) -> list[LessonView]:
    """Learn from questions with their answers, SQL or SPARQL. If one is refused, none is kept."""
    examples = [Example(one.question, one.answers, one.sparql, sql=one.sql) for one in given]
    workspace.teacher.try_queries(examples)
    return list(map(lesson_view, workspace.teach(examples, caller.name)))


@router.post("/definitions")
def define(caller: Teacher, workspace: Current, definition: Definition) -> LessonView:
    """Say what a term means, in plain words."""
    return lesson_view(workspace.define(definition.term, definition.meaning, caller.name))


@router.delete("/lessons/{lesson}", status_code=204)
def forget(caller: Teacher, workspace: Current, lesson: int) -> None:
    """Undo a lesson. It stops counting at once, and the ranker is retrained in the background."""
    workspace.teacher.forget(lesson, None)
    workspace.teacher.learner.retrain_soon(afresh=True)
