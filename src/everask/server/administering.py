"""Routes for those who run the server."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from everask.errors import EveraskError
from everask.journal.tokens import Role
from everask.server.access import Admin, Current
from everask.server.replies import Model
from everask.workspace import Workspace

router = APIRouter(prefix="/api", tags=["administering"])


class HolderView(Model):
    name: str = Field(max_length=200)
    role: Role


class NewToken(HolderView):
    token: str
    """Shown this once."""


@router.post("/reload", status_code=204)
def reload(caller: Admin, workspace: Current) -> None:
    """Load the workspace's sources again. Questions are answered from the old data meanwhile."""
    Workspace.create(workspace.path, workspace.sources).close()


@router.post("/retrain", status_code=202)
def retrain(caller: Admin, workspace: Current) -> None:
    """Retrain the ranker in the background."""
    if not workspace.teacher.learner.is_retraining():
        workspace.teacher.learner.retrain_soon(afresh=False)


@router.delete("/lessons", status_code=204)
def forget_all(caller: Admin, workspace: Current, user: Annotated[str, Query(max_length=200)]) -> None:
    """Undo all of one person's lessons."""
    workspace.teacher.forget(None, user)
    workspace.teacher.learner.retrain_soon(afresh=True)


@router.get("/tokens")
def tokens(caller: Admin, workspace: Current) -> list[HolderView]:
    """Who holds a token."""
    return [HolderView(name=name, role=role) for name, role in workspace.journal.tokens.holders()]


@router.post("/tokens")
def add_token(caller: Admin, workspace: Current, holder: HolderView) -> NewToken:
    """Make a token. The first is made on the command line, as it shuts out everyone without one."""
    if not workspace.journal.tokens.holders():
        raise EveraskError("Make the first token on the command line: everask token add NAME --role admin")
    token = workspace.journal.tokens.add(holder.name, holder.role)
    return NewToken(name=holder.name, role=holder.role, token=token)


@router.delete("/tokens", status_code=204)
def revoke_token(caller: Admin, workspace: Current, name: Annotated[str, Query(max_length=200)]) -> None:
    """Revoke a token, at once."""
    workspace.journal.tokens.revoke(name)
