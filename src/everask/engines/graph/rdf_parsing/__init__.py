"""Turns one RDF document into triples, making up for what pyoxigraph's parsers refuse or overlook."""

from collections.abc import Iterator

from pyoxigraph import RdfFormat

from everask.engines.graph.rdf import Statement
from everask.engines.graph.rdf_parsing.document import Document
from everask.engines.graph.rdf_parsing.json_ld import read_json_ld
from everask.engines.graph.rdf_parsing.rdf_xml import read_xml
from everask.engines.graph.rdf_parsing.sniffing import format_by_content, may_be_rdf
from everask.engines.graph.rdf_parsing.turtle import read_turtle_family

__all__ = ["SUFFIXES", "Document", "Statement", "may_be_rdf", "parse"]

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


def parse(document: Document, blank_prefix: str) -> Iterator[Statement]:
    """Stream a document's statements; its blank nodes are numbered in order after `blank_prefix`."""
    rdf_format = SUFFIXES.get(document.suffix)
    if rdf_format is None:
        raise document.error("its format is unknown", advice=f"Give one of {', '.join(SUFFIXES)}.")
    if rdf_format == RdfFormat.RDF_XML:
        rdf_format = format_by_content(document)
    if rdf_format == RdfFormat.RDF_XML:
        return read_xml(document, blank_prefix)
    if rdf_format == RdfFormat.JSON_LD:
        return read_json_ld(document, blank_prefix)
    return read_turtle_family(document, rdf_format, blank_prefix)
