"""Proposed facts, and what people decided of them."""

import json
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, NamedTuple
from urllib.parse import quote

from everask.query.terms import Term

MINTED = "urn:everask:read:"
"""What the IRIs of new things and relations begin with."""


def minted(kind: str, name: str) -> str:
    """The same name always gives the same IRI."""
    return f"{MINTED}{kind}/{quote('_'.join(name.casefold().split()), safe='')}"


class Evidence(NamedTuple):
    sentence: str
    document: str
    """The file's path."""
    place: str = ""
    """Such as "page 3" or "line 12", where the format has one."""


@dataclass(frozen=True)
class Fact:
    subject: Term
    predicate: Term
    object: Term
    datatype: str | None
    """The object's XSD datatype; None for a thing."""
    confidence: float
    confident: bool
    evidence: list[Evidence]
    """The most telling first."""

    @property
    def triple(self) -> tuple[str, str, str]:
        return self.subject.value, self.predicate.value, self.object.value

    @property
    def id(self) -> str:
        return sha256(json.dumps(self.triple).encode()).hexdigest()[:12]

    def __hash__(self) -> int:
        return hash(self.triple)

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "subject": self.subject.as_json(),
            "predicate": self.predicate.as_json(),
            "object": self.object.as_json(),
            "datatype": self.datatype,
            "confidence": self.confidence,
            "confident": self.confident,
            "evidence": [evidence._asdict() for evidence in self.evidence],
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Fact":
        subject, predicate, target = (Term(**data[part]) for part in ("subject", "predicate", "object"))
        evidence = [Evidence(**row) for row in data["evidence"]]
        return cls(
            subject, predicate, target, data["datatype"], data["confidence"], data["confident"], evidence
        )


class Decision(NamedTuple):
    fact: Fact
    accepted: bool


class Phrase(NamedTuple):
    """How the documents word a property or class."""

    text: str
    iri: str
    weight: float
