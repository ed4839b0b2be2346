"""Accepted facts as RDF, with their provenance."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import PurePath

from everask.engines.graph import rdf
from everask.engines.graph.additions import Additions
from everask.engines.graph.rdf import Statement
from everask.journal.reviews import Review
from everask.query.algebra import Value
from everask.reading.facts import MINTED, Fact, minted

_PROV = "http://www.w3.org/ns/prov#"


def _literal(text: str, datatype: str | None = None) -> str:
    return rdf.encode(Value(text, None if datatype == rdf.XSD + "string" else datatype))


def statements_of(fact: Fact) -> list[Statement]:
    """The fact first, then the labels of what it is the first to mention."""
    value = _literal(fact.object.value, fact.datatype) if fact.datatype else f"<{fact.object.value}>"
    named = [fact.subject, fact.predicate, *([] if fact.datatype else [fact.object])]
    return [
        (f"<{fact.subject.value}>", f"<{fact.predicate.value}>", value),
        *((f"<{t.value}>", f"<{rdf.LABEL}>", _literal(t.label)) for t in named if t.value.startswith(MINTED)),
    ]


def _provenance(review: Review, additions: Additions) -> Iterator[Statement]:
    fact = Fact.from_json(review.fact)
    statements, node = statements_of(fact), f"<{MINTED}fact/{fact.id}>"
    subject, predicate, value = additions.placed.get(fact.id, statements[0])
    statements = [
        (subject, predicate, value),
        *(label for label in statements[1:] if label[0] in (subject, predicate, value)),
    ]
    yield from statements
    yield node, f"<{rdf.TYPE}>", f"<{rdf.RDF}Statement>"
    yield node, f"<{rdf.TYPE}>", f"<{_PROV}Entity>"
    for role, term in zip(("subject", "predicate", "object"), statements[0], strict=True):
        yield node, f"<{rdf.RDF}{role}>", term
    yield node, f"<{_PROV}generatedAtTime>", _literal(review.given, rdf.XSD + "dateTime")
    if review.user:
        yield node, f"<{_PROV}wasAttributedTo>", (agent := f"<{minted('user', review.user)}>")
        yield agent, f"<{rdf.TYPE}>", f"<{_PROV}Agent>"
        yield agent, f"<{rdf.LABEL}>", _literal(review.user)
    for sentence, path, place in fact.evidence:
        quote = f"<{MINTED}sentence/{sha256(f'{path} {place} {sentence}'.encode()).hexdigest()[:16]}>"
        document = f"<{MINTED}document/{sha256(path.encode()).hexdigest()[:16]}>"
        yield node, f"<{_PROV}wasDerivedFrom>", quote
        yield quote, f"<{_PROV}value>", _literal(sentence)
        yield quote, f"<{_PROV}wasQuotedFrom>", document
        yield from [(quote, f"<{rdf.RDFS}comment>", _literal(place))] if place else ()
        yield document, f"<{rdf.LABEL}>", _literal(PurePath(path).name)


def as_triples(reviews: Sequence[Review], additions: Additions) -> str:
    """N-Triples, which is also Turtle."""
    used = (review for review in reviews if review.accepted and review.fact["id"] not in additions.dormant)
    statements = (statement for review in used for statement in _provenance(review, additions))
    return "".join(f"{' '.join(statement)} .\n" for statement in dict.fromkeys(statements))
