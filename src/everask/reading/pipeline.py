"""From stored sentences to facts: shortlist by cheap clues, judge by entailment, pool into a confidence."""

from collections.abc import Sequence

from everask.engines.graph.graph import Graph
from everask.progress import Progress
from everask.reading.catalogue import catalogue
from everask.reading.confidence import confidences, shipped_weights
from everask.reading.corpus import Corpus
from everask.reading.entailment_scoring import Hearing, cases_of
from everask.reading.facts import Decision, Fact, Phrase
from everask.reading.judge import Judge
from everask.reading.pairs import Relation
from everask.reading.passages import Passage
from everask.reading.phrases import phrases
from everask.reading.proposals import as_fact
from everask.reading.shortlist import Clues, shortlist
from everask.reading.store import Store
from everask.reading.workers import Workers

_WORTH_A_LOOK = 0.15


def stored_corpus(store: Store, graph: Graph, described: Sequence[Relation] = ()) -> Corpus:
    passages = ((path, Passage.from_json(row)) for path, row in store.passages())
    return Corpus(passages, graph, catalogue(graph, described))


def propose(
    store: Store,
    graph: Graph,
    described: Sequence[Relation],
    decisions: Sequence[Decision],
    judge: Judge,
    workers: Workers,
    progress: Progress,
) -> tuple[list[Fact], list[Phrase]]:
    progress("Gathering what was read", None)
    corpus = stored_corpus(store, graph, described)
    decided = corpus.decided(decisions)
    for cell, decision in decided:
        (corpus.known if decision.accepted else corpus.refuted).add(cell)
    if not (corpus.targets and corpus.sightings):
        return [], phrases(corpus)
    clues = Clues(corpus, progress)
    cases = cases_of(shortlist(clues, shipped_weights(), progress), clues)
    if not cases:
        return [], phrases(corpus)
    Hearing(judge, store, workers, progress).hear(cases, clues)
    scored = zip(cases, confidences(cases, decided, corpus, judge.tuned), strict=True)
    found = [
        fact for case, chance in scored if chance >= _WORTH_A_LOOK and (fact := as_fact(case, chance, corpus))
    ]
    best: dict[tuple[str, str, str], Fact] = {}
    for fact in sorted(found, key=lambda fact: (-fact.confidence, fact.triple)):
        best.setdefault(fact.triple, fact)  # two mentions may come to one value
    return list(best.values()), phrases(corpus)
