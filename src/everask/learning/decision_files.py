"""Decisions on facts as JSON Lines, to keep them or to take them to another workspace."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from everask.engines.graph import rdf
from everask.errors import EveraskError
from everask.journal.reviews import Review
from everask.reading.facts import MINTED, Fact
from everask.text_files import json_records, read_text

_MINTED = re.compile(re.escape(MINTED) + r"\w+/[\w%.~-]+", re.ASCII)
_DATATYPE = re.compile(re.escape(rdf.XSD) + "[A-Za-z]+")


class Exported(NamedTuple):
    fact: Fact
    accepted: bool
    user: str | None = None


def as_json(review: Review) -> dict[str, Any]:
    return {"fact": review.fact, "accepted": review.accepted, "user": review.user}


def _is_well_formed(fact: Fact) -> bool:
    """These go into the graph as they are; any other IRI must be found in the data first."""
    things = [fact.subject, fact.predicate, *([] if fact.datatype else [fact.object])]
    minted = [term.value for term in things if term.value.startswith(MINTED)]
    return all(map(_MINTED.fullmatch, minted)) and bool(
        not fact.datatype or _DATATYPE.fullmatch(fact.datatype)
    )


def read_decisions(path: Path) -> list[Exported]:
    from pydantic import TypeAdapter, ValidationError

    shape, found = TypeAdapter(Exported), []
    for place, record in json_records(read_text(path), path):
        try:
            decision = shape.validate_python(record)
        except ValidationError:
            decision = None
        if decision is None or not _is_well_formed(decision.fact):
            raise EveraskError(
                f"{place}: this is not a decision on a fact. Give the output of: everask export --facts"
            )
        found.append(decision)
    return found
