"""A case as a proposed fact."""

from everask.engines.graph.store import Kind
from everask.language.detection import language_of
from everask.language.quantities import Quantity
from everask.language.tokens import spaced, words
from everask.query.terms import NUMBER, Term, number_text
from everask.reading.catalogue import Target
from everask.reading.confidence import SURE
from everask.reading.corpus import Corpus, Sighting
from everask.reading.entailment_scoring import Case
from everask.reading.facts import Fact


def _value(sighting: Sighting, target: Target) -> str | None:
    """In the unit that the property's label names; None if it is in a unit of another kind."""
    mention = sighting.object
    if target.kind != Kind.NUMBER or not NUMBER.fullmatch(mention.label):
        return mention.label
    quantity = Quantity(range(0), (float(mention.label),) * 2, None, unit=mention.unit)
    converted = quantity.in_unit_of(words(spaced(target.relation.label)), language_of(sighting.passage.text))
    return number_text(converted.number[0]) if converted and converted.number else None


def as_fact(case: Case, confidence: float, corpus: Corpus) -> Fact | None:
    target = corpus.targets[case.candidate.relation]
    verdicts = sorted(case.verdicts, key=lambda verdict: -verdict[1])
    telling = [s for rank, (s, log_odds) in enumerate(verdicts) if not rank or log_odds > 0] or case.sightings
    subject, other = (corpus.entities[at] for at in corpus.ends[case.candidate.pair])
    is_thing = bool(other.iri) and target.kind in (None, Kind.IRI)
    value = other.iri if is_thing else _value(telling[0], target)
    if value is None:
        return None
    return Fact(
        Term(subject.label, subject.iri),
        target.term,
        Term(other.label if is_thing else value, value),
        None if is_thing else target.datatype_of(value),
        confidence,
        confidence >= SURE,
        list(dict.fromkeys(sighting.evidence for sighting in telling)),
    )
