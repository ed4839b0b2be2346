"""Fitting the choice among answers, on sets that the parser never saw."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from everask import EveraskError
from everask.answering.answerer import Answerer
from everask.answering.proposers.parser.conventions import completed
from everask.answering.ranking.calibration import WEIGHTS, Features
from everask.answering.replies.reply import Candidate
from everask.answering.searching import searched
from everask.engines.sql.relations import relations_of
from everask.query.comparison import answer_key
from everask.query.from_sql import from_sql
from training.parser.corpus import Source
from training.parser.targets import canonical

_SHRINKAGE = 1.0
_AGAINST = ("lacks", "adds", "unused", "other", "stranger")
"""Features that can only count against an answer."""


class Case(NamedTuple):
    """The answers offered for one question, without and with the graph search, and whether each is right."""

    source: str
    question: str
    alone: list[tuple[Features, bool]]
    searched: list[tuple[Features, bool]]


def _columns(candidate: Candidate) -> list[frozenset[str]]:
    rows = candidate.head(500).rows
    return [
        frozenset(answer_key(cell.label) for cell in column if cell) - {"0"}
        for column in zip(*rows, strict=True)
    ]


def is_right(candidate: Candidate, gold: Candidate | None) -> bool:
    """It has the same cells, or shows each of the gold's columns among a few more."""
    if gold is None or candidate.identity == gold.identity:
        return gold is not None
    asked = {answer_key(answer.label) for answer in gold.answers}
    wanted = [column for column in _columns(gold) if column <= asked][: len(gold.result.columns)]
    return bool(wanted and candidate.size) and set(wanted) <= set(_columns(candidate))


def cases(source: Source, work: Path, most: int) -> Iterator[Case]:
    answerer = Answerer(source.snapshot(work))
    model, written = relations_of(answerer.graph).model, [q for q in source.questions() if not q.follows]
    for question in written[:: len(written) // most + 1]:
        with suppress(EveraskError):
            analysis = answerer.analyse(question.text)
            parsed, gold = answerer.parsed(analysis), None
            if question.sql:
                meant = canonical(
                    from_sql(question.sql, model), parsed.scene, question.kind, source.group == "sheets"
                )
                gold = answerer.candidate(completed(meant, model, question.text), analysis.question.language)
            choice = answerer.choice(analysis, parsed)
            found = searched(answerer, *answerer.search(question.text)).ranked
            judged = (
                [(f, is_right(o.candidate, gold)) for o, f in choice.described(s)] for s in (None, found)
            )
            yield Case(source.name, question.text, *judged)


def fitted(choices: Sequence[list[tuple[Features, bool]]]) -> Features:
    """The weights that make the right answers, or else "none", likeliest."""
    names = sorted({name for options in choices for features, _ in options for name in features})
    rows = np.array([[f.get(name, 0) for name in names] for options in choices for f, _ in options], float)
    right = np.array([is_it for options in choices for _, is_it in options], float)
    owners = np.repeat(np.arange(len(choices)), [len(options) for options in choices])
    has_none = np.bincount(owners, right, len(choices)) == 0

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp(rows @ weights)
        totals, good = (
            1 + np.bincount(owners, odds, len(choices)),
            np.bincount(owners, odds * right, len(choices)) + has_none,
        )
        slope = rows.T @ (odds / totals[owners] - odds * right / good[owners])
        return np.log(totals / good).sum() + _SHRINKAGE * weights @ weights, slope + 2 * _SHRINKAGE * weights

    bounds = [(None, 0 if name.startswith(_AGAINST) else None) for name in names]
    weights = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return dict(zip(names, weights.round(3).tolist(), strict=True))


def calibrate(found: Sequence[Case]) -> None:
    weights = {
        "alone": fitted([c.alone for c in found]),
        "with the search": fitted([c.searched for c in found]),
    }
    WEIGHTS.write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")
