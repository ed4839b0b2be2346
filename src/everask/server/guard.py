"""What every request passes first: who sent it, from where, and whether it is within the limits."""

import asyncio
import base64
import time
from collections.abc import Awaitable
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from everask.errors import Unavailable
from everask.journal.tokens import Holder, Role
from everask.learning.teacher import named
from everask.server.served import Served, Settings

LARGEST_BODY, MOST_AT_ONCE = 2**20, 256
_MOST_BUCKETS, _BURST_SECONDS = 10_000, 10
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.status, self.message = status, message

    def response(self) -> JSONResponse:
        extra = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "10"}, 503: {"Retry-After": "10"}}
        text = self.message.encode("utf-8", "replace").decode()
        return JSONResponse({"error": text}, self.status, extra.get(self.status))


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _names_loopback(header: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{header}").hostname or "") and "@" not in header
    except ValueError:
        return False


def _token(headers: Headers) -> str | None:
    """Also the password of basic authentication, for clients that take nothing but a URL."""
    scheme, _, credentials = headers.get("authorization", "").partition(" ")
    try:
        if scheme.lower() == "basic":
            return base64.b64decode(credentials).decode().rpartition(":")[2]
    except ValueError:
        return None
    return credentials.strip() if scheme.lower() == "bearer" else None


def _check_site(scope: Scope, headers: Headers) -> None:
    """Another site may link to the page, and do nothing else."""
    origin = headers.get("origin")
    is_link = (scope["method"], scope["path"], headers.get("sec-fetch-dest")) == ("GET", "/", "document")
    foreign = headers.get("sec-fetch-site", "none") not in ("same-origin", "none") and not is_link
    if foreign or (origin is not None and origin.partition("://")[2] != headers.get("host")):
        raise Refusal(
            403,
            "The request came from another site. Use everask's own page; a proxy must pass the Host header on.",
        )


async def _read_body(receive: Receive, headers: Headers) -> Receive:
    refusal = Refusal(
        413, f"The request is larger than {LARGEST_BODY // 2**20} MB. Send it in smaller parts."
    )
    if float(headers.get("content-length", 0)) > LARGEST_BODY:
        raise refusal
    body, more = bytearray(), True
    while more:
        message = await receive()
        body += message.get("body", b"")
        more = message.get("more_body", False)
        if len(body) > LARGEST_BODY:
            raise refusal
    unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


class Guard:
    def __init__(self, app: ASGIApp, served: Served, settings: Settings) -> None:
        self._app, self._served, self._settings = app, served, settings
        self._needs_tokens = not settings.loopback or bool(served.latest.journal.tokens.holders())
        """Once true it stays so: revoking the last token must not open the server to all."""
        self._buckets: dict[str, tuple[float, float]] = {}
        self._running: set[asyncio.Future[None]] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return None
        started = refused = False

        async def secured(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started, headers = True, MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers["Cache-Control"] = "no-cache" if scope["path"].startswith("/static/") else "no-store"
            await send(message)

        async def unless_refused(message: Message) -> None:
            if not refused:
                await secured(message)

        try:
            if len(self._running) >= MOST_AT_ONCE:
                raise Refusal(503, f"{MOST_AT_ONCE} requests are waiting already. Try again shortly.")
            if not await self._in_time(work := self._start(self._handle(scope, receive, unless_refused))):
                if started:
                    return await work
                raise Refusal(
                    503,
                    f"This took longer than {self._settings.seconds:g} seconds. Try again, or ask something "
                    "narrower. If it was a lesson, it may still be learned: look under Teach.",
                )
        except Refusal as refusal:
            refused = True
            await refusal.response()(scope, receive, secured)

    def _start(self, work: Awaitable[None]) -> asyncio.Future[None]:
        """Work that is past its time cannot be stopped, so it goes on counting against the limit."""
        self._running.add(task := asyncio.ensure_future(work))
        task.add_done_callback(self._running.discard)
        return task

    async def _in_time(self, work: asyncio.Future[None]) -> bool:
        await asyncio.wait([work], timeout=self._settings.seconds)
        if work.done():
            work.result()
        return work.done()

    async def _handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        _check_site(scope, headers)
        holder = scope["holder"] = await run_in_threadpool(self._identify, headers)
        address = (scope.get("client") or ("",))[0]
        self._spend(f"token {holder.name}" if holder and self._needs_tokens else address)
        scope["needs_token"] = self._needs_tokens
        try:
            receive = await asyncio.wait_for(_read_body(receive, headers), self._settings.seconds)
        except TimeoutError as error:
            raise Refusal(408, "The request's body did not arrive in time. Send it again.") from error
        await self._app(scope, receive, send)

    def _identify(self, headers: Headers) -> Holder | None:
        tokens = self._served.latest.journal.tokens
        try:
            self._needs_tokens = self._needs_tokens or bool(tokens.holders())
            if self._needs_tokens:
                return tokens.holder(token) if (token := _token(headers)) else None
        except Unavailable as error:
            raise Refusal(503, str(error)) from error
        forwarded = any(name in headers for name in ("forwarded", "x-forwarded-for", "x-real-ip"))
        if forwarded or not _names_loopback(headers.get("host", "")):
            raise Refusal(
                403,
                "Without tokens, everask answers only on this computer, at localhost. "
                "To share it, make tokens with: everask token add NAME",
            )
        return Holder(named(None) or "local", Role.ADMIN)

    def _spend(self, sender: str) -> None:
        """A token bucket that holds ten seconds' worth of requests."""
        now, a_second = time.monotonic(), self._settings.rate / 60
        full = max(a_second * _BURST_SECONDS, min(self._settings.rate, 30))
        left, then = self._buckets.pop(sender, (full, now))
        left = min(full, left + (now - then) * a_second)
        self._buckets[sender] = left - (left >= 1), now
        if len(self._buckets) > _MOST_BUCKETS:
            del self._buckets[next(iter(self._buckets))]
        if left < 1:
            raise Refusal(429, f"That is more than {self._settings.rate:,} requests a minute. Wait a little.")
