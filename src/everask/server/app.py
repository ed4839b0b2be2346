"""The web application, and running it."""

import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from importlib import metadata
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from everask.errors import EveraskError, NotFound, Unavailable
from everask.server import administering, asking, monitoring, protocols, reviewing, sorting, teaching
from everask.server.guard import Guard, Refusal
from everask.server.replies import Model
from everask.server.served import Served, Settings
from everask.server.workers import Workers

_STATIC = Path(__file__).with_name("static")


class Problem(Model):
    error: str
    """The input, the cause and the next step."""


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, f['loc']))[:100]}: {f['msg']}" for f in error.errors()[:3])
        is_json = request.method != "POST" or "json" in request.headers.get("content-type", "")
        advice = "See /openapi.json" if is_json else "Send it with Content-Type: application/json"
        error = Refusal(422, f"The request is not valid ({'; '.join(faults)}). {advice}.")
    elif isinstance(error, HTTPException):
        response = Refusal(error.status_code, f"{error.detail}. See /openapi.json.").response()
        response.headers.update(error.headers or {})
        return response
    elif not isinstance(error, Refusal):
        status = 404 if isinstance(error, NotFound) else 503 if isinstance(error, Unavailable) else 400
        error = Refusal(status, str(error))
    return error.response()


def create_app(served: Served, settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def with_workers(app: FastAPI) -> AsyncIterator[None]:
        with closing(Workers(served.folder, settings.workers, settings.seconds)) as app.state.workers:
            yield

    # FastAPI's documentation pages load scripts from other sites.
    app = FastAPI(
        title="everask",
        version=metadata.version("everask"),
        docs_url=None,
        redoc_url=None,
        lifespan=with_workers,
        redirect_slashes=False,
        responses={"4XX": {"model": Problem}, 503: {"model": Problem}},
    )
    app.state.served, app.state.settings, app.state.metrics = served, settings, monitoring.Metrics(served)
    for part in (asking, teaching, reviewing, sorting, administering, protocols, monitoring):
        app.include_router(part.router)
    for kind in (Refusal, EveraskError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _refuse)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_STATIC / "index.html")

    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_middleware(Guard, served=served, settings=settings)
    app.add_middleware(monitoring.Timer, metrics=app.state.metrics)
    return app


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise EveraskError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another --port or --host."
        ) from error


def run(served: Served, settings: Settings, listener: socket.socket, ready: Callable[[str], None]) -> None:
    """Calls `ready` with the address, and returns when interrupted."""
    host, port = listener.getsockname()[:2]
    config = uvicorn.Config(
        create_app(served, settings), log_level="warning", server_header=False, ws="none", proxy_headers=False
    )
    # Accepted sockets inherit this; without it each response waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    shown = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    ready(f"http://{shown}:{port}/")
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
