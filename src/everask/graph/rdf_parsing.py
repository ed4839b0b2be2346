"""Turns one RDF document into triples, making up for what pyoxigraph's parsers refuse or overlook."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO, Any, NoReturn
from xml.parsers import expat

import pyoxigraph
from pyoxigraph import BlankNode, Quad, RdfFormat, Triple

from everask.errors import EveraskError

Statement = tuple[str, str, str]

BASE_IRI = "https://everask.invalid/base/"
MAX_DEPTH = 200
SUFFIXES = {
    ".ttl": RdfFormat.TURTLE,
    ".nt": RdfFormat.N_TRIPLES,
    ".nq": RdfFormat.N_QUADS,
    ".trig": RdfFormat.TRIG,
    ".n3": RdfFormat.TURTLE,
    ".rdf": RdfFormat.RDF_XML,
    ".owl": RdfFormat.RDF_XML,
    ".xml": RdfFormat.RDF_XML,
    ".jsonld": RdfFormat.JSON_LD,
    ".json": RdfFormat.JSON_LD,
}

_BLOCK = 2**18
_TOO_DEEP = f"it nests more than {MAX_DEPTH} levels deep"
_FLATTEN = "Export it in a flat form, such as N-Triples."
_RESAVE = "Save the file as UTF-8."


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


def parse(document: Document, blank_prefix: str) -> Iterator[Statement]:
    """Stream a document's statements; its blank nodes are numbered in order after `blank_prefix`."""
    rdf_format = SUFFIXES.get(document.suffix)
    if rdf_format is None:
        raise document.error("its format is unknown", advice=f"Give one of {', '.join(SUFFIXES)}.")
    if rdf_format == RdfFormat.RDF_XML:
        rdf_format = _format_by_content(document)
    if rdf_format == RdfFormat.RDF_XML:
        return _read_xml(document, blank_prefix)
    if rdf_format == RdfFormat.JSON_LD:
        return _read_json_ld(document, blank_prefix)
    return _read_turtle_family(document, rdf_format, blank_prefix)


def _quads(source: Any, rdf_format: RdfFormat) -> Iterator[Quad]:
    return pyoxigraph.parse(source, rdf_format, base_iri=BASE_IRI, lenient=True)


def _statements(quads: Iterable[Quad], blank_prefix: str) -> Iterator[Statement]:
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


class _Pieces(io.RawIOBase):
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


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, _BLOCK), b"")


def _cause(error: SyntaxError) -> str:
    cause = re.sub(r"^Parser error (at|between) [^:]*: ", "", error.msg)
    return cause if cause.isprintable() and len(cause) < 200 else repr(cause[:200])


# Telling formats apart

_XML_START = re.compile(rb"\s*<(\?xml|!|[\w:.-]+\s+[\w:.-]+\s*=|(\w+:)?RDF\b)")
_XML_ROOT = re.compile(rb"<!--.*?(?:-->|\Z)|<(?![?!])(?:[^\s:>]+:)?([^\s/>]+)([^>]*)", re.DOTALL)
_OTHER_OWL_SYNTAX = re.compile(rb"(?:\s|#[^\n]*\n)*+((Prefix|Ontology)(\s*\(|:\s+[<\w:])|format-version:)")
_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"')
_JSON_LD_KEY = re.compile(rb'"@(context|graph)"\s*:|"https?:[^"]{1,500}"\s*:[\s\[]*\{\s*"@(id|value|type)"')


def may_be_rdf(document: Document) -> bool:
    """Tell whether a .json or .xml file is meant as RDF, however broken it may be."""
    if document.suffix == ".xml":
        name, attributes = _xml_root(_head(document))
        return name == b"RDF" or b"rdf:about" in attributes or _is_owl_xml(name, attributes)
    overlap = b""
    for block in _blocks(document.open()):  # the context can come last
        if b'"@' in (text := overlap + block.replace(b"\0", b"")) and _JSON_LD_KEY.search(text):
            return True
        overlap = text[-1000:]
    return False


def _head(document: Document) -> bytes:
    """The start of a document, fit for matching ASCII markup even in UTF-16."""
    return document.open().read(_BLOCK).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")


def _xml_root(head: bytes) -> tuple[bytes, bytes]:
    return next(((tag[1], tag[2]) for tag in _XML_ROOT.finditer(head) if tag[1]), (b"", b""))


def _is_owl_xml(root_name: bytes, attributes: bytes) -> bool:
    return root_name == b"Ontology" and b"/2002/07/owl#" in attributes and b":about" not in attributes


def _format_by_content(document: Document) -> RdfFormat:
    """Ontology editors save every syntax under .owl and .rdf."""
    head = _head(document)
    is_xml = document.suffix == ".xml" or _XML_START.match(head)
    name, attributes = _xml_root(head)
    if _is_owl_xml(name, attributes) if is_xml else _OTHER_OWL_SYNTAX.match(head):
        syntax = "OWL/XML" if is_xml else "OWL functional, Manchester or OBO syntax"
        raise document.error(
            f"it is in {syntax}, which is not RDF",
            advice="Convert it to Turtle: in Protégé choose File > Save as, "
            "or run `robot convert --input FILE --output ontology.ttl`.",
        )
    if not is_xml:
        return RdfFormat.JSON_LD if _JSON_START.match(head) else RdfFormat.TURTLE
    if name and name != b"RDF" and not re.search(rb"rdf:|22-rdf-syntax-ns#", attributes):
        raise document.error(
            f"it is not RDF/XML, as its root element is <{name.decode(errors='replace')}> and not <rdf:RDF>",
            advice="Export the data as RDF.",
        )
    return RdfFormat.RDF_XML


# Turtle, TriG, N-Triples and N-Quads

_TRIPLE_TERM_BRACKET = re.compile(rb"<<\(|\)>>")
_UNDERSCORED_TAG = re.compile(rb"""["']\s*@[A-Za-z][A-Za-z0-9-]*_""")
_TOKEN_AND_TAG = re.compile(
    rb"""( "{3} (?:[^"\\]++|\\.|"(?!""))*+ "{3} | '{3} (?:[^'\\]++|\\.|'(?!''))*+ '{3}
         | " (?:[^"\\]++|\\.)*+ "?+ | ' (?:[^'\\]++|\\.)*+ '?+ ) (\s*@[\w-]+)?
       | <(?!<)[^>]*+>? | << | \#[^\r\n]* | \\.""",
    re.VERBOSE | re.DOTALL,
)


def _read_turtle_family(document: Document, rdf_format: RdfFormat, blank_prefix: str) -> Iterator[Statement]:
    def statements(blocks: Iterable[bytes]) -> Iterator[Statement]:
        return _statements(_quads(io.BufferedReader(_Pieces(blocks), _BLOCK), rdf_format), blank_prefix)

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
    for index, block in enumerate(_blocks(stream)):
        if b"<<(" in block or depth:  # the parser recurses into triple terms, and only into them
            for bracket in _TRIPLE_TERM_BRACKET.finditer(block):
                depth = depth + 1 if bracket[0] == b"<<(" else 0
                if depth > MAX_DEPTH:
                    raise document.error(_TOO_DEEP, line + block.count(b"\n", 0, bracket.start()), _FLATTEN)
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
    return str(next(_quads(f"<{escaped}> a [] .", RdfFormat.TURTLE)).subject)


def _turtle_error(document: Document, error: SyntaxError) -> EveraskError:
    if "Invalid UTF-8" in error.msg:
        return document.error("it is not UTF-8 text", error.lineno, _RESAVE)
    if document.suffix == ".n3":
        return document.error(_cause(error), error.lineno, "Only N3 that is plain Turtle can be read.")
    return document.error(_cause(error), error.lineno)


# RDF/XML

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
            for piece in iter(partial(stream.readline, _BLOCK), b""):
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
            raise self._document.error(_TOO_DEEP, self._parser.CurrentLineNumber, _FLATTEN)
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


def _read_xml(document: Document, blank_prefix: str) -> Iterator[Statement]:
    xml = _PlainXml(document)
    try:
        yield from map(_with_plain_tag, _statements(_quads(_Pieces(xml), RdfFormat.RDF_XML), blank_prefix))
    except SyntaxError as error:
        raise document.error(_cause(error), xml.line) from error


def _with_plain_tag(statement: Statement) -> Statement:
    """Write a language tag as Turtle would: en_US as en-us, and an empty one as none."""
    subject, predicate, value = statement
    if value[0] != '"' or value[-1] in '">':
        return statement
    text, _, tag = value.rpartition('"@')
    tag = re.sub(r"[^a-z0-9-]+", "-", tag.lower()).strip("-")
    return subject, predicate, f'{text}"@{tag}' if tag else f'{text}"'


# JSON-LD

_SCHEMA_ORG = re.compile(r"https?://(www\.)?schema\.org(/|/docs/jsonldcontext\.json(ld)?)?")
_SCHEMA_ORG_CONTEXT = {
    "@vocab": "http://schema.org/",
    "schema": "http://schema.org/",
    "id": "@id",
    "type": "@type",
}


def _read_json_ld(document: Document, blank_prefix: str) -> Iterator[Statement]:
    is_empty = True
    try:
        for statement in _statements(_quads(_self_contained(document), RdfFormat.JSON_LD), blank_prefix):
            if ":" in statement[1]:  # lenient parsing keeps the keys that no context defines
                is_empty = False
                yield _with_plain_tag(statement)
    except SyntaxError as error:
        raise document.error(f"it is not valid JSON-LD: {_cause(error)}") from error
    if is_empty:
        raise document.error(
            "it yields no triples, as it has no data under keys that an @context maps to IRIs",
            advice='If it is plain JSON, add "@context": {"@vocab": "https://example.org/"} at its top.',
        )


def _self_contained(document: Document) -> str:
    """The document with no reference to a remote context."""

    def local(context: Any) -> Any:
        if isinstance(context, list):
            return [local(part) for part in context]
        if isinstance(context, dict) and _terms_chain_too_deep(context):
            raise document.error(f"its context defines terms by other terms over {MAX_DEPTH} levels deep")
        if isinstance(context, dict) and isinstance(context.get("@import"), str):
            return local(context.pop("@import")) | context
        if not isinstance(context, str):
            return context
        if _SCHEMA_ORG.fullmatch(context):
            return _SCHEMA_ORG_CONTEXT
        raise document.error(
            f"its context is at {context}, and remote contexts are not fetched",
            advice='Put the content of that context in place of its address, after "@context".',
        )

    def with_local_context(node: dict[str, Any]) -> dict[str, Any]:
        if "@context" in node:
            node["@context"] = local(node["@context"])
        return node

    try:
        data = json.loads(b"".join(_blocks(document.open())), object_hook=with_local_context)
    except json.JSONDecodeError as error:
        raise document.error(
            f"it is not valid JSON: {error.msg} (column {error.colno})", error.lineno
        ) from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise document.error("it is not UTF-8 text", line, _RESAVE) from error
    except ValueError as error:
        raise document.error(f"it is not valid JSON: {error}") from error
    except RecursionError as error:
        raise document.error(_TOO_DEEP, advice=_FLATTEN) from error
    if _nests_too_deep(data):
        raise document.error(_TOO_DEEP, advice=_FLATTEN)
    return json.dumps(data)


def _terms_chain_too_deep(context: dict[str, Any]) -> bool:
    """The parser recurses from each term into the terms that its definition uses."""

    def terms_used(term: str) -> set[str]:
        definition = context[term]
        parts = [term, *(definition.values() if isinstance(definition, dict) else [definition])]
        names = {name for part in parts if isinstance(part, str) for name in (part, part.partition(":")[0])}
        return {name for name in names if name in context and name != term}

    if len(context) <= MAX_DEPTH:
        return False
    uses = {term: terms_used(term) for term in context}
    level = set(context)
    for _ in range(MAX_DEPTH):
        level = set().union(*map(uses.__getitem__, level))
    return bool(level)


def _nests_too_deep(data: Any) -> bool:
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        containers = (
            node.values() if isinstance(node, dict) else node
            for node in level
            if isinstance(node, dict | list)
        )
        level = [child for children in containers for child in children]
    return bool(level)
