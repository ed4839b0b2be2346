"""RDF/XML."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from typing import NoReturn
from xml.parsers import expat

from pyoxigraph import RdfFormat

from everask.engines.graph.rdf import Statement
from everask.engines.graph.rdf_parsing.document import (
    BLOCK,
    FLATTEN,
    MAX_DEPTH,
    TOO_DEEP,
    Document,
    Pieces,
    as_statements,
    parsed_quads,
    syntax_cause,
)

_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]+)""")
_TEXT_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_ATTRIBUTE_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", '"': "&quot;", "\n": "&#10;", "\t": "&#9;"})


class _PlainXml:
    """Rewrites XML through expat as UTF-8 with no entities, a line at a time.

    pyoxigraph alone knows no other encoding and only some DOCTYPEs, gives no line numbers, and accepts a
    file that is cut short. expat also bounds the expansion of entities.
    """

    def __init__(self, document: Document) -> None:
        self._document = document
        self._output: list[str] = []
        self._depth = 0
        self.line = 1
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = lambda text: self._output.append(text.translate(_TEXT_ESCAPES))
        parser.ExternalEntityRefHandler = lambda context, base, address, public: self._refuse_entity(address)
        parser.SkippedEntityHandler = lambda name, is_parameter: self._refuse_entity(name)

    def __iter__(self) -> Iterator[bytes]:
        declared = _DECLARED_ENCODING.match(self._document.open().read(200))
        stream = self._document.open()
        try:
            if declared:
                "".encode(declared[1].decode())  # refuses codecs that are not for text, such as zlib
            # expat itself lacks multi-byte encodings such as GBK.
            decode = codecs.getincrementaldecoder(declared[1].decode())().decode if declared else bytes
            for piece in iter(partial(stream.readline, BLOCK), b""):
                self._parser.Parse(decode(piece), False)
                yield self._take_output()
                self.line = self._parser.CurrentLineNumber
            self._parser.Parse(b"", True)
            yield self._take_output()
        except (LookupError, ValueError) as error:
            advice = "Correct the encoding in its first line."
            raise self._document.error(f"its text cannot be decoded ({error})", self.line, advice) from error
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            if "amplification" in cause:
                cause = "its entities expand to more than 100 times its size"
            elif error.code == expat.errors.codes[expat.errors.XML_ERROR_NO_ELEMENTS]:
                cause = "the file is cut short"
            raise self._document.error(cause, error.lineno) from error

    def _take_output(self) -> bytes:
        text = "".join(self._output)
        self._output.clear()
        return text.encode()

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self._document.error(TOO_DEEP, self._parser.CurrentLineNumber, FLATTEN)
        pairs = [f' {key}="{value.translate(_ATTRIBUTE_ESCAPES)}"' for key, value in attributes.items()]
        self._output.append(f"<{name}{''.join(pairs)}>")

    def _end(self, name: str) -> None:
        self._depth -= 1
        self._output.append(f"</{name}>")

    def _refuse_entity(self, name: str | None) -> NoReturn:
        raise self._document.error(
            f"it uses the external entity {name}, and nothing outside the file is read",
            self._parser.CurrentLineNumber,
            "Put the entity's text into the file.",
        )


def read_xml(document: Document, blank_prefix: str) -> Iterator[Statement]:
    xml = _PlainXml(document)
    try:
        yield from map(
            with_plain_tag, as_statements(parsed_quads(Pieces(xml), RdfFormat.RDF_XML), blank_prefix)
        )
    except SyntaxError as error:
        raise document.error(syntax_cause(error), xml.line) from error


def with_plain_tag(statement: Statement) -> Statement:
    """Write a language tag as Turtle would: en_US as en-us, and an empty one as none."""
    subject, predicate, value = statement
    if value[0] != '"' or value[-1] in '">':
        return statement
    text, _, tag = value.rpartition('"@')
    tag = re.sub(r"[^a-z0-9-]+", "-", tag.lower()).strip("-")
    return subject, predicate, f'{text}"@{tag}' if tag else f'{text}"'
