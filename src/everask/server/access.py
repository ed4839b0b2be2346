"""What routes depend on: the workspace, and a caller with the role that they need."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any, Literal

from fastapi import Depends, Query, Request, Security
from fastapi.security import HTTPBearer

from everask.journal.tokens import Holder, Role
from everask.language.language import Language, chinese, english
from everask.server.guard import Refusal
from everask.server.served import Served
from everask.server.workers import Workers
from everask.workspace import Workspace

_BEARER = HTTPBearer(auto_error=False, description="Needed once the workspace has tokens.")


def _needs(role: Role) -> Callable[..., Coroutine[Any, Any, Holder]]:
    async def caller(request: Request, documented: Annotated[object, Security(_BEARER)]) -> Holder:
        holder: Holder | None = request.scope["holder"]
        if holder is None:
            raise Refusal(401, "This needs a valid token. Ask whoever runs everask for one.")
        if not holder.role.allows(role):
            raise Refusal(403, f'This needs the role "{role}", and your token has "{holder.role}".')
        return holder

    return caller


async def _served(request: Request) -> Served:
    served: Served = request.app.state.served
    return served


async def _workers(request: Request) -> Workers:
    workers: Workers = request.app.state.workers
    return workers


async def _language(lang: Annotated[Literal["en", "zh"], Query()] = "en") -> Language:
    return chinese() if lang == "zh" else english()


Asker = Annotated[Holder, Depends(_needs(Role.ASK))]
Teacher = Annotated[Holder, Depends(_needs(Role.TEACH))]
Admin = Annotated[Holder, Depends(_needs(Role.ADMIN))]
Serving = Annotated[Served, Depends(_served)]
Working = Annotated[Workers, Depends(_workers)]
Spoken = Annotated[Language, Depends(_language)]


def _workspace(served: Serving) -> Workspace:
    return served.current()


Current = Annotated[Workspace, Depends(_workspace)]
