"""JSON-LD."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pyoxigraph import RdfFormat

from everask.engines.graph.rdf import Statement
from everask.engines.graph.rdf_parsing.document import (
    FLATTEN,
    MAX_DEPTH,
    RESAVE,
    TOO_DEEP,
    Document,
    as_statements,
    byte_blocks,
    parsed_quads,
    syntax_cause,
)
from everask.engines.graph.rdf_parsing.rdf_xml import with_plain_tag

_SCHEMA_ORG = re.compile(r"https?://(www\.)?schema\.org(/|/docs/jsonldcontext\.json(ld)?)?")
_SCHEMA_ORG_CONTEXT = {
    "@vocab": "http://schema.org/",
    "schema": "http://schema.org/",
    "id": "@id",
    "type": "@type",
}


def read_json_ld(document: Document, blank_prefix: str) -> Iterator[Statement]:
    is_empty = True
    try:
        for statement in as_statements(
            parsed_quads(_self_contained(document), RdfFormat.JSON_LD), blank_prefix
        ):
            if ":" in statement[1]:  # lenient parsing keeps the keys that no context defines
                is_empty = False
                yield with_plain_tag(statement)
    except SyntaxError as error:
        raise document.error(f"it is not valid JSON-LD: {syntax_cause(error)}") from error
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
        data = json.loads(b"".join(byte_blocks(document.open())), object_hook=with_local_context)
    except json.JSONDecodeError as error:
        raise document.error(
            f"it is not valid JSON: {error.msg} (column {error.colno})", error.lineno
        ) from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise document.error("it is not UTF-8 text", line, RESAVE) from error
    except ValueError as error:
        raise document.error(f"it is not valid JSON: {error}") from error
    except RecursionError as error:
        raise document.error(TOO_DEEP, advice=FLATTEN) from error
    if _nests_too_deep(data):
        raise document.error(TOO_DEEP, advice=FLATTEN)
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
