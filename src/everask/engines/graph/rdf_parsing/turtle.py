"""Turtle, TriG, N-Triples and N-Quads."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from pyoxigraph import RdfFormat

from everask.engines.graph.rdf import Statement
from everask.engines.graph.rdf_parsing.document import (
    BASE_IRI,
    BLOCK,
    FLATTEN,
    MAX_DEPTH,
    RESAVE,
    TOO_DEEP,
    Document,
    Pieces,
    as_statements,
    byte_blocks,
    parsed_quads,
    syntax_cause,
)
from everask.errors import EveraskError

_TRIPLE_TERM_BRACKET = re.compile(rb"<<\(|\)>>")
_UNDERSCORED_TAG = re.compile(rb"""["']\s*@[A-Za-z][A-Za-z0-9-]*_""")
_TOKEN_AND_TAG = re.compile(
    rb"""( "{3} (?:[^"\\]++|\\.|"(?!""))*+ "{3} | '{3} (?:[^'\\]++|\\.|'(?!''))*+ '{3}
         | " (?:[^"\\]++|\\.)*+ "?+ | ' (?:[^'\\]++|\\.)*+ '?+ ) (\s*@[\w-]+)?
       | <(?!<)[^>]*+>? | << | \#[^\r\n]* | \\.""",
    re.VERBOSE | re.DOTALL,
)


def read_turtle_family(document: Document, rdf_format: RdfFormat, blank_prefix: str) -> Iterator[Statement]:
    def statements(blocks: Iterable[bytes]) -> Iterator[Statement]:
        return as_statements(parsed_quads(io.BufferedReader(Pieces(blocks), BLOCK), rdf_format), blank_prefix)

    settle = partial(_settle_iri, document)
    given = 0
    remaining = statements(_turtle_blocks(document))
    for is_mended in (False, True):
        held = None  # the parser gives "x"@en before it stumbles on the rest of en_US, so stay one behind
        try:
            for statement in remaining:
                if held:
                    given += 1
                    yield held
                subject, predicate, value = held = statement
                if (
                    ":" not in subject
                    or ":" not in predicate
                    or (value[0] == "<" and (":" not in value or "\n" in value))
                    or "\n" in subject
                    or "\n" in predicate
                ):
                    held = settle(subject), settle(predicate), settle(value)
            if held:
                yield held
            return
        except SyntaxError as error:
            # Mending tags like en_US takes a slow pass, so only a file that stumbles on one pays for it.
            if is_mended or not _UNDERSCORED_TAG.search(_line(document, error.lineno or 1)):
                raise _turtle_error(document, error) from error
            mended = _TOKEN_AND_TAG.sub(_with_hyphenated_tag, b"".join(_turtle_blocks(document)))
            remaining = islice(statements([mended]), given, None)
        except MemoryError as error:
            raise document.error(
                "one value or comment is longer than 16 MB", advice="Shorten it, or close an open quote."
            ) from error


def _turtle_blocks(document: Document) -> Iterator[bytes]:
    stream = document.open()
    line, depth = 1, 0
    for index, block in enumerate(byte_blocks(stream)):
        if b"<<(" in block or depth:  # the parser recurses into triple terms, and only into them
            for bracket in _TRIPLE_TERM_BRACKET.finditer(block):
                depth = depth + 1 if bracket[0] == b"<<(" else 0
                if depth > MAX_DEPTH:
                    raise document.error(TOO_DEEP, line + block.count(b"\n", 0, bracket.start()), FLATTEN)
        line += block.count(b"\n")
        yield block if index else block.removeprefix(codecs.BOM_UTF8)


def _with_hyphenated_tag(token: re.Match[bytes]) -> bytes:
    return token[1] + token[2].replace(b"_", b"-") if token[2] else token[0]


def _line(document: Document, number: int) -> bytes:
    return next(islice(document.open(), number - 1, None), b"")


def _settle_iri(document: Document, term: str) -> str:
    """Resolve a relative IRI, which N-Triples leaves as it is, and catch one that ran on past its line."""
    if term[0] != "<":
        return term
    if "\n" in term and "<" in term[1:]:
        start = term.partition("\n")[0].replace(BASE_IRI, "", 1).strip()
        ending = start.encode()
        lines = (number for number, text in enumerate(document.open(), 1) if text.rstrip().endswith(ending))
        raise document.error(f"the IRI that starts {start!r} lacks its closing >", next(lines, None))
    if ":" in term:
        return term
    escaped = term[1:-1].replace("\\", r"\u005C").replace(">", r"\u003E")
    return str(next(parsed_quads(f"<{escaped}> a [] .", RdfFormat.TURTLE)).subject)


def _turtle_error(document: Document, error: SyntaxError) -> EveraskError:
    if "Invalid UTF-8" in error.msg:
        return document.error("it is not UTF-8 text", error.lineno, RESAVE)
    if document.suffix == ".n3":
        return document.error(syntax_cause(error), error.lineno, "Only N3 that is plain Turtle can be read.")
    return document.error(syntax_cause(error), error.lineno)
