"""From a case's clues and verdicts to the probability that its fact is true."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from everask.reading import head
from everask.reading.corpus import Corpus
from everask.reading.doubts import Doubts
from everask.reading.entailment_scoring import Case
from everask.reading.facts import Decision
from everask.reading.hypotheses import wordings
from everask.reading.meanings import Matrix
from everask.reading.pattern_model import Cell
from everask.reading.patterns import Stance, words_of
from everask.reading.shortlist import network

WEIGHTS = Path(__file__).with_name("weights.npz")
SURE = 0.7
_DOUBTED, _MOST_DECISIONS = 0.6, 2_000
_WORD_FOR_WORD, _AT_LEAST = 4.0, 2.2
"""For a sentence that is its own hypothesis: the log odds that it follows, and the least that its fact gets."""


@cache
def shipped_weights() -> dict[str, Matrix]:
    with np.load(WEIGHTS) as stored:
        return dict(stored)


def _is_word_for_word(case: Case, corpus: Corpus) -> bool:
    """Whether a sentence simply is one of the hypotheses, which needs no entailment model."""
    templates = wordings(corpus.targets[case.candidate.relation].relation)
    return any(
        words_of(template.format(s.pair.subject, s.pair.object)) == words_of(clause)
        for s in case.sightings
        for clause in s.passage.text.split("，")  # which ends a clause as a full stop does in English
        for template in templates
    )


def entailment(case: Case, corpus: Corpus) -> list[float]:
    """The case's log odds by sentence and wording; none if no model could judge it."""
    found = [log_odds for _, log_odds in case.verdicts]
    return found or [_WORD_FOR_WORD] * _is_word_for_word(case, corpus)


def _shortfalls(strengths: Sequence[float], groups: Sequence[object]) -> list[float]:
    """How far each falls behind the strongest of its group."""
    best = defaultdict[object, float](lambda: -np.inf)
    for strength, group in zip(strengths, groups, strict=True):
        best[group] = max(best[group], strength)
    return [min(best[group] - strength, 4) for strength, group in zip(strengths, groups, strict=True)]


def features(cases: Sequence[Case], verdicts: Sequence[Sequence[float]], corpus: Corpus) -> Matrix:
    """The pooled evidence of each case, and how it stands against the cases that compete with it."""
    priors = np.array([case.candidate.log_odds for case in cases])
    best, mean = (np.array([pool(own or [0]) for own in verdicts], float) for pool in (max, np.mean))
    strengths, ends = (priors + mean / 2).tolist(), [corpus.ends[c.candidate.pair].tolist() for c in cases]
    places = [(case.candidate.relation, case.sightings[0].passage.text) for case in cases]
    single = np.array([corpus.targets[case.candidate.relation].single for case in cases])
    return np.column_stack(
        [
            [case.candidate.clues for case in cases],
            priors.clip(-6, 4),
            best,
            mean,
            mean.clip(0),
            [case.said for case in cases],
            [
                np.log(max(1, len({s.passage.text for s, odds in case.verdicts if odds > 0})))
                for case in cases
            ],
            _shortfalls(strengths, [frozenset(pair) for pair in ends]),
            _shortfalls(strengths, [(pair[1], *place) for pair, place in zip(ends, places, strict=True)]),
            _shortfalls(strengths, [(pair[0], *place) for pair, place in zip(ends, places, strict=True)])
            * single,
        ]
    ).astype(np.float32)


def _lessons(cases: Sequence[Case], decided: Sequence[tuple[Cell, Decision]], corpus: Corpus) -> head.Floats:
    """A decision moves the log odds of its relation's other cases, and most of those that are worded like it."""
    shifts = np.zeros(len(cases))
    for relation in sorted({relation for (_, relation), _ in decided}):
        lessons = [(pair, decision) for (pair, own), decision in decided if own == relation][
            -_MOST_DECISIONS:
        ]
        rows = [at for at, case in enumerate(cases) if case.candidate.relation == relation]
        bags = head.bags(
            map(corpus.patterns, [*(p for p, _ in lessons), *(cases[at].candidate.pair for at in rows)])
        )
        kernel = 0.25 + 2 * (bags @ bags[: len(lessons)].T).toarray()
        before = logit(np.clip([decision.fact.confidence for _, decision in lessons], 0.02, 0.98))
        offsets, labels = (
            np.column_stack([0 * before, before]),
            [int(decision.accepted) for _, decision in lessons],
        )
        shifts[rows] = (
            kernel[len(lessons) :] @ head.corrections(kernel[: len(lessons)], offsets, labels) @ [-1, 1]
        )
    return shifts


def confidences(
    cases: Sequence[Case],
    decided: Sequence[tuple[Cell, Decision]],
    corpus: Corpus,
    tuned: bool,
) -> list[float]:
    verdicts, weights = [entailment(case, corpus) for case in cases], shipped_weights()
    rows, judged = features(cases, verdicts, corpus), np.array(list(map(bool, verdicts)), bool)
    log_odds = np.where(judged, network("judged", rows, weights), network("unjudged", rows, weights))
    literal = [
        min(own, default=0) > 0 and _is_word_for_word(c, corpus)
        for c, own in zip(cases, verdicts, strict=True)
    ]
    log_odds = np.where(literal, log_odds.clip(_AT_LEAST), log_odds)
    unstated = np.array(
        [all(s.context.stance != Stance.STATED for s in case.sightings) for case in cases], bool
    )
    chances = expit(log_odds - np.where(judged, 1, 4) * unstated + _lessons(cases, decided, corpus))
    doubts = Doubts(corpus, cases, chances, tuned)
    return [
        round(float(chance) * (_DOUBTED if doubts.about(case, own) else 1), 4)
        for chance, case, own in zip(chances, cases, verdicts, strict=True)
    ]
