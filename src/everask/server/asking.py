"""Routes for those who ask."""

from datetime import datetime
from pathlib import Path as FilePath
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import Field

from everask.answering.analysis import MOST_CHARACTERS
from everask.answering.catalogue import ClassEntry, PropertyEntry
from everask.answering.completion import complete
from everask.answering.replies.display import as_csv
from everask.answering.replies.reply import Candidate
from everask.journal.tokens import Role
from everask.language.detection import language_of
from everask.language.language import Language
from everask.learning.activity import Activity
from everask.server.access import Asker, Current, Serving, Spoken, Working
from everask.server.replies import CandidateView, Model, ReplyView, candidate_view, reply_view
from everask.snapshots import loaded_at
from everask.workspace import Workspace

router = APIRouter(prefix="/api", tags=["asking"])
Question = Annotated[str, Field(min_length=1, max_length=MOST_CHARACTERS, pattern=r"\S")]
ID = "^[0-9a-f]{32}$"
ReplyId = Annotated[str, Path(pattern=ID)]
Choice = Annotated[int, Path(ge=0, description="The candidate's index.")]


class Asking(Model):
    question: Question
    after: str | None = Field(None, pattern=ID)
    """The id of the reply that this may follow up."""
    repeated: bool = False
    """Leave it out of the counts of what was asked."""


class Session(Model):
    workspace: str
    user: str
    role: Role
    has_token: bool


class CompletionView(Model):
    name: str
    kind: str | None
    text: str
    """The question so far, with the name in place."""


class DataView(Model):
    loaded: datetime
    sources: list[str]
    facts: int
    things: int
    classes: list[ClassEntry]
    properties: list[PropertyEntry]


@router.get("/session")
def session(caller: Asker, workspace: Current, request: Request) -> Session:
    """Who you are, and what you may do."""
    has_token = request.scope["needs_token"]
    return Session(workspace=workspace.name, user=caller.name, role=caller.role, has_token=has_token)


def _answer(workspace: Workspace, asking: Asking, user: str) -> ReplyView:
    return reply_view(
        workspace.teacher.ask(asking.question.strip(), user, asking.after, asking.repeated), workspace
    )


@router.post("/ask")
async def ask(caller: Asker, workers: Working, asking: Asking) -> ReplyView:
    """Answer a question. Rely on the first candidate only if the reply is confident."""
    return await workers.run(_answer, asking, caller.name)


def _candidate(workspace: Workspace, reply: str, choice: int) -> tuple[Candidate, Language]:
    asked = workspace.journal.questions.find(reply)
    language = language_of(asked.text)
    return workspace.answerer.candidate(workspace.teacher.query_of(asked, choice), language), language


@router.get("/replies/{reply}/{choice}")
def one_candidate(caller: Asker, workspace: Current, reply: ReplyId, choice: Choice) -> CandidateView:
    """A candidate of an earlier reply, run on today's data, without its confidence and marks."""
    candidate, language = _candidate(workspace, reply, choice)
    return candidate_view(candidate, workspace, language, whole=True)


@router.get(
    "/replies/{reply}/{choice}/csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}}
)
def download(caller: Asker, workspace: Current, reply: ReplyId, choice: Choice) -> Response:
    """Every row of a candidate."""
    text = as_csv(_candidate(workspace, reply, choice)[0], workspace.answerer)
    headers = {"Content-Disposition": 'attachment; filename="answer.csv"'}
    # Excel takes a file without a byte-order mark for the local code page.
    return Response(text.encode("utf-8-sig"), headers=headers, media_type="text/csv")


@router.get("/examples")
def examples(caller: Asker, workspace: Current, served: Serving, language: Spoken) -> list[str]:
    """Questions drawn from the data, each of which was tried."""
    return served.examples(language)


@router.get("/complete")
def completions(
    caller: Asker, workspace: Current, text: Annotated[str, Query(max_length=MOST_CHARACTERS)]
) -> list[CompletionView]:
    """Names that the end of a half-typed question may be the start of."""
    return [CompletionView(**found._asdict()) for found in complete(text, workspace.answerer)]


@router.get("/data")
def data(caller: Asker, workspace: Current, served: Serving, language: Spoken) -> DataView:
    """What can be asked."""
    sources = [
        source.partition("?")[0] if "://" in source else FilePath(source).name for source in workspace.sources
    ]
    return DataView(loaded=loaded_at(workspace.path), sources=sources, **vars(served.catalogue(language)))


@router.get("/progress")
def progress(caller: Asker, workspace: Current) -> list[Activity]:
    """What was asked and learned, day by day."""
    return workspace.teacher.activity()
