"""The protocols that question-answering benchmarks speak: TEXT2SPARQL and GERBIL QA."""

import re
from typing import Annotated, Any
from urllib.parse import parse_qs

import numpy as np
from fastapi import APIRouter, Depends, Query, Request

from everask.answering.analysis import MOST_CHARACTERS
from everask.answering.replies.reply import Candidate
from everask.answering.replies.select_candidate import SelectCandidate
from everask.engines.graph import rdf
from everask.engines.graph.graph import Graph
from everask.engines.graph.store import Kind
from everask.errors import EveraskError, NotFound
from everask.query.checks import NUMBERS, type_of
from everask.query.terms import Term, number_text
from everask.server.access import Asker, Current
from everask.server.replies import Model

router = APIRouter(tags=["protocols"])
_NOTHING = "SELECT ?answer WHERE { FILTER(1 = 0) }"
_ENCODED = re.compile(r"(?:[\w.~*+=&!'(),?/:-]|%[0-9A-Fa-f]{2})*", re.ASCII)
_BARE = re.compile(
    r"(?:lang=(?P<first>[\w-]*)&)?query=(?P<query>.*?)(?:&lang=(?P<last>[\w-]*))?\s*", re.DOTALL
)
_FORM = {
    "type": "object",
    "required": ["query"],
    "properties": {"query": {"type": "string"}, "lang": {"type": "string"}},
}


class Translation(Model):
    dataset: str
    question: str
    query: str
    confident: bool
    """Not part of the protocol, which takes the best guess."""


@router.get("/text2sparql")
def text2sparql(
    caller: Asker,
    workspace: Current,
    request: Request,
    dataset: Annotated[str, Query(max_length=MOST_CHARACTERS)],
    question: Annotated[str, Query(max_length=MOST_CHARACTERS)],
) -> Translation:
    """The query for a question. `dataset` is the workspace's name, or an IRI given with `--dataset`."""
    known = [workspace.name, *request.app.state.settings.datasets]
    if dataset not in known:
        raise NotFound(f'The dataset "{dataset}" is not served here. Use one of: {", ".join(known)}')
    reply = workspace.ask(question, user=caller.name)
    # Where SPARQL cannot say the best reading, another is only a guess.
    queries = [candidate.sparql for candidate in reply.candidates]
    query, confident = next(filter(None, queries), _NOTHING), reply.confident and bool(queries[0])
    return Translation(dataset=dataset, question=question, query=query, confident=confident)


async def _gerbil_form(request: Request) -> tuple[str, str]:
    """GERBIL does not URL-encode, so in a body that is not validly encoded, & and + are themselves."""
    is_latin = "iso-8859-1" in request.headers.get("content-type", "").lower()
    body = (await request.body()).decode("latin-1" if is_latin else "utf-8", "replace")
    if len(body) > 10 * MOST_CHARACTERS:
        raise EveraskError(f"The question is longer than {MOST_CHARACTERS:,} characters. Ask a shorter one.")
    if not _ENCODED.fullmatch(body) and (bare := _BARE.fullmatch(body)):
        return bare["query"], bare["first"] or bare["last"] or "en"
    fields = parse_qs(body or request.url.query)
    if "query" not in fields:
        raise EveraskError("The form has no question. Post it as: query=QUESTION&lang=en")
    return fields["query"][0], fields.get("lang", ["en"])[0]


def _binding(cell: int | float, graph: Graph) -> dict[str, str]:
    if isinstance(cell, float):
        datatype = "integer" if cell.is_integer() else "decimal"
        return {"type": "literal", "value": number_text(cell), "datatype": rdf.XSD + datatype}
    if graph.store.kinds[cell] <= Kind.BLANK:
        return {
            "type": "uri" if graph.store.kinds[cell] == Kind.IRI else "bnode",
            "value": graph.store.text(cell),
        }
    literal = rdf.decode_literal(graph.store.term(cell))
    extras = {"datatype": literal.datatype, "xml:lang": literal.language}
    return {"type": "literal", "value": literal.text} | {key: text for key, text in extras.items() if text}


def _term_binding(term: Term, kind: str) -> dict[str, str]:
    if kind in ("row", "text") and term.value != term.label:
        return {"type": "uri", "value": term.value}
    number = "integer" if term.value.lstrip("-").isdigit() else "double" if "e" in term.value else "decimal"
    datatype = number if kind in NUMBERS else kind if kind == "boolean" else None
    return {"type": "literal", "value": term.value} | ({"datatype": rdf.XSD + datatype} if datatype else {})


def _bindings(best: Candidate, graph: Graph) -> list[list[dict[str, str] | None]] | bool:
    result = best.result
    if isinstance(best, SelectCandidate):
        kinds = [type_of(column, best.relations.model) for column in result.columns]
        if kinds == ["boolean"] and len(best.answers) == best.size == 1:
            return best.answers[0].value == "true"
        rows = best.asked_rows
        return [
            [_term_binding(t, kind) if t else None for t, kind in zip(row, kinds, strict=True)]
            for row in rows
        ]
    if isinstance(result, bool):
        return result
    listed = result.tolist() if isinstance(result, np.ndarray) else [result]
    return [[None if cell is None else _binding(cell, graph)] for cell in listed]


def _results(best: Candidate | None, graph: Graph) -> dict[str, Any]:
    """In the SPARQL 1.1 results format."""
    rows = _bindings(best, graph) if best else []
    if isinstance(rows, bool):
        return {"head": {}, "boolean": rows}
    names = ["answer", *(f"answer{at + 1}" for at in range(1, len(rows[0]) if rows else 1))]
    bindings = [{name: cell for name, cell in zip(names, row, strict=True) if cell} for row in rows]
    return {"head": {"vars": names}, "results": {"bindings": [row for row in bindings if row]}}


@router.post(
    "/gerbil",
    openapi_extra={"requestBody": {"content": {"application/x-www-form-urlencoded": {"schema": _FORM}}}},
)
def gerbil(
    caller: Asker, workspace: Current, form: Annotated[tuple[str, str], Depends(_gerbil_form)]
) -> dict[str, Any]:
    """The best guess, in QALD JSON."""
    reply = workspace.ask(form[0], user=caller.name)
    best = reply.candidates[0] if reply.candidates else None
    answered = {
        "id": "1",
        "question": [{"language": form[1], "string": form[0]}],
        "query": {"sparql": (best and best.sparql) or _NOTHING},
        "answers": [_results(best, workspace.answerer.graph)],
    }
    return {"questions": [answered]}
