"""Sending queries to a server, and telling a whole response from a part of one."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib import metadata
from itertools import count
from typing import Any
from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

import httpx

from everask.engines.graph import rdf
from everask.errors import EveraskError, Incomplete, Unavailable
from everask.query.algebra import Value

LARGEST_RESPONSE, _TRIES = 256 * 2**20, 6
_LASTING_BLANK = re.compile(r"nodeID://b?(\d+)|([0-9a-f]{20,})")
"""Virtuoso and Oxigraph give a blank node the same label in every response; most servers do not."""
_TRUTH = {"1": "true", "0": "false"}
_ROUNDED = (rdf.XSD + "double", rdf.XSD + "float")
FLEETING = "_:fleeting"
Row = dict[str, str]
"""Terms in N-Triples form, by variable."""


def _credentials() -> tuple[dict[str, str], tuple[str, str] | None]:
    if token := os.environ.get("EVERASK_SPARQL_TOKEN"):
        return {"Authorization": f"Bearer {token.strip()}"}, None
    user = os.environ.get("EVERASK_SPARQL_USER")
    return {}, (user, os.environ.get("EVERASK_SPARQL_PASSWORD", "")) if user else None


def _pause(response: httpx.Response, attempt: int) -> float:
    asked = response.headers.get("retry-after", "")
    try:
        return (
            float(asked)
            if asked.isdigit()
            else (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds()
        )
    except (TypeError, ValueError):
        return float(0.25 * 2**attempt)


def _term(binding: dict[str, str], spelled: dict[str, str] | None, response: str) -> str:
    """`spelled` is the term's STR, which Virtuoso gives in full where it rounds the number itself."""
    text, datatype = binding["value"], binding.get("datatype")
    if binding["type"] == "uri":
        return f"<{text}>"
    if binding["type"] == "bnode":
        lasting = _LASTING_BLANK.fullmatch(text)
        return f"_:n{lasting[1] or lasting[2]}" if lasting else f"{FLEETING}{response}{text.encode().hex()}"
    text = spelled["value"] if spelled and datatype in _ROUNDED else text
    text = _TRUTH.get(text, text) if datatype == rdf.XSD + "boolean" else text
    language = binding.get("xml:lang", "").lower() or None
    text = text.encode("utf-8", "replace").decode()
    return rdf.encode(Value(text, None if language or datatype == rdf.XSD + "string" else datatype, language))


class Client:
    def __init__(self, url: str, seconds: float) -> None:
        """The URL's parameters, such as `default-graph-uri`, go with every query."""
        try:
            parts = urlsplit(url)
            httpx.URL(url)
        except (ValueError, httpx.InvalidURL) as error:
            raise EveraskError("The endpoint's URL is not valid. Check its spelling.") from error
        if "@" in parts.netloc:
            raise EveraskError(
                "The endpoint's URL holds a password, which would be stored. Take it out, and set "
                "EVERASK_SPARQL_USER and EVERASK_SPARQL_PASSWORD instead."
            )
        self.address, self.parameters = parts._replace(query="", fragment="").geturl(), parse_qsl(parts.query)
        for name, graph in self.parameters:
            if name == "default-graph-uri" and ":" not in graph:
                raise EveraskError(
                    f'"{graph}" is not a graph\'s IRI. Give it in full, as in http://example.org/hr.'
                )
        self.requests, self.seconds, self.software = 0, seconds, ""
        self._deadline: float | None = None
        headers, auth = _credentials()
        headers["Accept"] = "application/sparql-results+json"
        headers["User-Agent"] = f"everask/{metadata.version('everask')} (question answering; read-only)"
        self._http = httpx.Client(headers=headers, auth=auth)

    @contextmanager
    def one_deadline(self) -> Iterator[None]:
        """All the queries in the block share the time that each would otherwise have."""
        outer = self._deadline
        self._deadline = outer or time.monotonic() + self.seconds
        try:
            yield
        finally:
            self._deadline = outer

    def select(self, query: str) -> list[Row]:
        """The rows that came. A server may cap them without a word, so callers count them."""
        reply, response = self._reply(query), uuid4().hex[:10]
        try:
            return [
                {name: _term(cell, row.get(f"{name}_text"), response) for name, cell in row.items()}
                for row in reply["results"]["bindings"]
            ]
        except (AttributeError, KeyError, TypeError) as error:
            raise self.not_sparql() from error

    def not_sparql(self) -> EveraskError:
        return Unavailable(
            f"{self.address} did not answer with SPARQL results. Give the URL of its query service, which often "
            "ends in /sparql or /query. If it is a file, download it and give its path."
        )

    def _reply(self, query: str) -> Any:
        deadline = self._deadline or time.monotonic() + self.seconds
        for attempt in count(1):
            response, body = self._send(query, deadline)
            timed_out = b'"exception"' in body[:100_000] and response.status_code == 429  # QLever
            if response.status_code not in (429, 502, 503) or timed_out:
                break
            pause = max(0.0, _pause(response, attempt))
            if attempt == _TRIES or time.monotonic() + pause > deadline:
                raise Unavailable(f"{self.address} is too busy ({response.status_code}). Try again later.")
            time.sleep(pause)
        if timed_out or response.status_code in (408, 504) or response.headers.get("x-sql-state") == "S1TAT":
            raise Incomplete(f"{self.address} ran out of time")
        if response.status_code != 200:
            raise self._refusal(response, body)
        try:
            reply = json.loads(body)
        except (ValueError, RecursionError) as error:
            if not body.lstrip().startswith(b"{"):
                raise self.not_sparql() from error
            raise Incomplete(f"{self.address} broke off its response") from error
        if isinstance(reply, dict) and "exception" in reply:
            raise Incomplete(f"{self.address} reported a fault in its response")
        return reply

    def _send(self, query: str, deadline: float) -> tuple[httpx.Response, bytes]:
        """A timeout on each read is not enough: a server may trickle."""
        form, body = {"query": [query]}, bytearray()
        for name, value in self.parameters:
            form.setdefault(name, []).append(value)
        late = Incomplete(f"{self.address} did not finish within {self.seconds:g} seconds")
        if (left := deadline - time.monotonic()) <= 0:
            raise late
        self.requests += 1
        try:
            with self._http.stream(
                "POST", self.address, data=form, timeout=httpx.Timeout(left, connect=min(left, 10))
            ) as response:
                self.software = response.headers.get("server", "")
                for block in response.iter_bytes():
                    body += block
                    if time.monotonic() > deadline:
                        raise late
                    if len(body) > LARGEST_RESPONSE:
                        raise Incomplete(f"{self.address} sent more than {LARGEST_RESPONSE // 2**20} MB")
        except (
            httpx.ConnectError,
            httpx.ConnectTimeout,
            httpx.ProxyError,
            httpx.UnsupportedProtocol,
        ) as error:
            raise Unavailable(
                f"Cannot reach {self.address} ({error}). Check the URL, and that it is running."
            ) from error
        except httpx.TimeoutException as error:
            raise late from error
        except httpx.LocalProtocolError:  # its message would show the token
            raise EveraskError(
                "EVERASK_SPARQL_TOKEN holds characters that cannot be sent. Set it again."
            ) from None
        except httpx.HTTPError as error:
            raise Incomplete(f"{self.address} broke off its response") from error
        return response, bytes(body)

    def _refusal(self, response: httpx.Response, body: bytes) -> EveraskError:
        status = response.status_code
        if status in (401, 403):
            return Unavailable(
                f"{self.address} refused access ({status}). Set EVERASK_SPARQL_TOKEN, or EVERASK_SPARQL_USER and "
                "EVERASK_SPARQL_PASSWORD."
            )
        if response.is_redirect:
            return Unavailable(
                f"{self.address} has moved to {response.headers.get('location')}. Give that URL."
            )
        if status in (400, 413, 500):
            said = " ".join(body[:160].decode("utf-8", "replace").split())
            return Incomplete(f"{self.address} could not run a query ({status}: {said})")
        return self.not_sparql()
