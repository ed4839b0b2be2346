"""Routes for reviewing the facts that documents proposed."""

from pathlib import PurePath
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from everask.learning.provenance import as_triples
from everask.query.terms import Term
from everask.reading.facts import Fact
from everask.server.access import Current, Serving, Teacher
from everask.server.replies import Model, Source
from everask.workspace import Workspace

router = APIRouter(prefix="/api", tags=["reviewing"])
Ids = Annotated[list[Annotated[str, Field(pattern="^[0-9a-f]{12}$")]], Field(max_length=50_000)]
Size = Annotated[int, Query(ge=1, le=5_000)]
_SENTENCES = 3


class FactUnderReview(Model):
    id: str
    subject: Term
    predicate: Term
    object: Term
    confidence: float
    confident: bool
    evidence: list[Source]
    questions: list[str] = Field([], description="The open questions that it may answer.")
    clash: str | None = None
    """For a proposal, what the data gives instead."""
    dormant: str | None = None
    """For an accepted fact, why it is not used."""
    accepted: bool | None = None
    user: str | None = None
    given: str | None = None


class Facts(Model):
    proposed: list[FactUnderReview]
    """Those that would answer open questions first, then the most confident."""
    confidences: dict[str, float]
    """Of every proposal, by id."""
    decided: list[FactUnderReview]
    """Newest first."""
    decisions: int


class Decisions(Model):
    accept: Ids = Field([])
    reject: Ids = Field([])
    withdraw: Ids = Field([])


def _view(fact: Fact, **more: object) -> FactUnderReview:
    sources = [Source(text, PurePath(path).name, place) for text, path, place in fact.evidence[:_SENTENCES]]
    shown = {
        name: getattr(fact, name)
        for name in ("id", "subject", "predicate", "object", "confidence", "confident")
    }
    return FactUnderReview.model_validate({"evidence": sources, **shown, **more})


@router.get("/facts")
def facts(caller: Teacher, workspace: Current, proposed: Size = 50, decided: Size = 50) -> Facts:
    """The first few proposals, and the latest decisions."""
    proposals, reviews = workspace.reviewer.proposals(), workspace.journal.reviews.standing()
    return Facts(
        proposed=[
            _view(fact, questions=questions, clash=clash) for fact, questions, clash in proposals[:proposed]
        ],
        confidences={fact.id: fact.confidence for fact, *_ in proposals},
        decided=[
            _view(
                Fact.from_json(review.fact),
                accepted=review.accepted,
                user=review.user,
                given=review.given,
                dormant=workspace.answerer.graph.additions.dormant.get(review.fact["id"]),
            )
            for review in reviews[::-1][:decided]
        ],
        decisions=len(reviews),
    )


@router.post("/facts", status_code=204)
def decide(caller: Teacher, served: Serving, given: Decisions) -> None:
    """Accept, reject, or undo either. Answers follow at once; the extractor is retrained in the background."""
    with Workspace.open(served.folder) as own:  # the served one must not change under other requests
        own.review(given.accept, given.reject, given.withdraw, caller.name, train=False)
    served.train_reader_soon()


@router.get("/facts/rdf", response_class=Response, responses={200: {"content": {"text/turtle": {}}}})
def export(caller: Teacher, workspace: Current) -> Response:
    """The accepted facts, with their sentences in PROV."""
    return Response(
        as_triples(workspace.journal.reviews.standing(), workspace.answerer.graph.additions),
        media_type="text/turtle",
    )
