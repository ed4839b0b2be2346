"""Telling formats apart by their first bytes."""

import re

from pyoxigraph import RdfFormat

from everask.engines.graph.rdf_parsing.document import BLOCK, Document, byte_blocks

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
    for block in byte_blocks(document.open()):  # the context can come last
        if b'"@' in (text := overlap + block.replace(b"\0", b"")) and _JSON_LD_KEY.search(text):
            return True
        overlap = text[-1000:]
    return False


def _head(document: Document) -> bytes:
    """The start of a document, fit for matching ASCII markup even in UTF-16."""
    return document.open().read(BLOCK).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")


def _xml_root(head: bytes) -> tuple[bytes, bytes]:
    return next(((tag[1], tag[2]) for tag in _XML_ROOT.finditer(head) if tag[1]), (b"", b""))


def _is_owl_xml(root_name: bytes, attributes: bytes) -> bool:
    return root_name == b"Ontology" and b"/2002/07/owl#" in attributes and b":about" not in attributes


def format_by_content(document: Document) -> RdfFormat:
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
