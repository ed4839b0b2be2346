"""An RDF document, and what the readers of all formats share."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import pyoxigraph
from pyoxigraph import BlankNode, Quad, RdfFormat, Triple

from everask.engines.graph.rdf import Statement
from everask.errors import EveraskError

BASE_IRI = "https://everask.invalid/base/"
MAX_DEPTH = 200

BLOCK = 2**18
TOO_DEEP = f"it nests more than {MAX_DEPTH} levels deep"
FLATTEN = "Export it in a flat form, such as N-Triples."
RESAVE = "Save the file as UTF-8."


@dataclass(frozen=True)
class Document:
    """A file or an archive member; `open` starts again at its first byte and ends any earlier stream."""

    name: str
    suffix: str
    open: Callable[[], io.BufferedReader]

    def error(
        self, cause: str, line: int | None = None, advice: str = "Correct the file and try again."
    ) -> EveraskError:
        place = f"{self.name}, line {line}" if line else self.name
        return EveraskError(f"{place}: {cause.rstrip('.')}. {advice}")


def parsed_quads(source: Any, rdf_format: RdfFormat) -> Iterator[Quad]:
    return pyoxigraph.parse(source, rdf_format, base_iri=BASE_IRI, lenient=True)


def as_statements(quads: Iterable[Quad], blank_prefix: str) -> Iterator[Statement]:
    blanks: dict[str, str] = {}  # the parser names anonymous nodes at random

    def renamed(blank: str) -> str:
        return blanks.get(blank) or blanks.setdefault(blank, f"_:{blank_prefix}{len(blanks)}")

    for quad in quads:
        term = quad.object
        kind = type(term)
        if kind is Triple:
            continue
        subject = str(quad.subject)
        if subject[0] == "_":
            subject = renamed(subject)
        yield subject, str(quad.predicate), renamed(str(term)) if kind is BlankNode else str(term)


class Pieces(io.RawIOBase):
    """A stream that gives one piece at most for each read."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces = filter(None, pieces)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size


def byte_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, BLOCK), b"")


def syntax_cause(error: SyntaxError) -> str:
    cause = re.sub(r"^Parser error (at|between) [^:]*: ", "", error.msg)
    return cause if cause.isprintable() and len(cause) < 200 else repr(cause[:200])
