"""Routes for the topics of questions."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from everask.answering.analysis import MOST_CHARACTERS
from everask.learning.topics import Standing
from everask.server.access import Asker, Current, Teacher, Working
from everask.server.asking import Question
from everask.server.replies import LessonView, Model, lesson_view
from everask.workspace import Workspace

router = APIRouter(prefix="/api", tags=["topics"])
Asked = Annotated[str, Query(max_length=MOST_CHARACTERS)]


class TopicView(Model):
    topic: list[str]
    """Its path, top first; empty if even the top level is unsure."""
    owner: str | None


class Correction(Model):
    question: Question
    topic: list[Annotated[str, Field(min_length=1, max_length=200)]] = Field(min_length=1, max_length=12)


@router.get("/topics")
def topics(caller: Asker, workspace: Current) -> list[TopicView]:
    """The taxonomy or, until there is one, the graph's classes."""
    return [TopicView(topic=list(path), owner=owner) for path, owner in workspace.topics.owners().items()]


@router.get("/topics/of")
def topic_of(caller: Asker, workspace: Current, question: Asked) -> TopicView:
    """The topic of a question."""
    (path,) = workspace.topics.of([question])
    return TopicView(topic=list(path), owner=workspace.topics.owners().get(path))


@router.post("/topics/of")
def correct(caller: Teacher, workspace: Current, given: Correction) -> LessonView:
    """Correct a question's topic. It is a lesson, and is undone like one."""
    return lesson_view(workspace.topics.correct(given.question, given.topic, caller.name))


@router.get("/topics/standings")
def standings(caller: Asker, workspace: Current) -> list[Standing]:
    """How the latest 1,000 questions fared by topic, the most failures first."""
    return workspace.topics.standings()


@router.get("/related")
async def related(caller: Asker, workers: Working, question: Asked) -> list[str]:
    """Up to three like questions that were answered with confidence, and still are."""
    return await workers.run(Workspace.related, question)
