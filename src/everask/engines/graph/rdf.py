"""Standard vocabulary, and terms in the N-Triples form that the store keeps."""

import json
import re
from urllib.parse import unquote

from everask.query.algebra import Entity, Value

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
TYPE = RDF + "type"
SUBCLASS = RDFS + "subClassOf"
LABEL = RDFS + "label"
COMMENTS = (RDFS + "comment", SKOS + "definition")
Statement = tuple[str, str, str]


def encode(term: Entity | Value) -> str:
    if isinstance(term, Entity):
        return f"<{term.iri}>"
    # JSON escapes what canonical N-Triples does, but for these three characters.
    text = re.sub(
        "[\x7f\ufffe\uffff]",
        lambda found: f"\\u{ord(found[0]):04X}",
        re.sub(
            r"\\\\|\\u[0-9a-f]{4}",
            lambda found: found[0][:2] + found[0][2:].upper(),
            json.dumps(term.text, ensure_ascii=False),
        ),
    )
    if term.language:
        return f"{text}@{term.language}"
    return f"{text}^^<{term.datatype}>" if term.datatype else text


def decode_literal(term: str) -> Value:
    end = term.rindex('"')
    text = json.loads(term[: end + 1], strict=False) if "\\" in term else term[1:end]
    tail = term[end + 1 :]
    return Value(text, language=tail[1:]) if tail.startswith("@") else Value(text, tail[3:-1] or None)


def local_name(iri: str) -> str:
    """The last part of an IRI, unescaped."""
    iri = iri.rstrip("/#")
    cut = max(iri.rfind("/"), iri.rfind("#"))
    return unquote(iri[(cut if cut >= 0 else iri.rfind(":")) + 1 :]) or iri


def name_from_iri(iri: str) -> str:
    return local_name(iri).replace("_", " ").strip() or iri
