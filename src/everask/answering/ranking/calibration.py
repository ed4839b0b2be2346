"""The probability that each answer is right: a log-linear choice among them and "none is right"."""

import json
import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from everask.answering.ranking.features.plausibility import query_features, result_features
from everask.answering.ranking.features.shape import shape_features
from everask.answering.ranking.options import Option
from everask.answering.replies.reply import Candidate
from everask.answering.replies.select_candidate import SelectCandidate
from everask.language.question import Question

WEIGHTS = Path(__file__).with_name("calibration.json")
Features = dict[str, float]
_NOTHING = ({"0"}, set[str]())
_TRUTHS = ({"true"}, {"false"})


def _log_odds(probability: float) -> float:
    probability = min(max(probability, 0.002), 0.998)
    return math.log(probability / (1 - probability))


def _cells(candidate: Candidate) -> set[str] | None:
    """If there is at most one row."""
    return {answer.value for answer in candidate.answers} if candidate.size < 2 else None


def features_of(
    question: Question, option: Option, unanswerable: float, vouched: Candidate | None
) -> Features:
    """`vouched` is the reading that the graph search is sure of, if any."""
    cells, account, searched = _cells(option.candidate), option.account, option.searched
    found = {
        "no rows": float(cells == set()),
        "zero": float(cells == {"0"}),
        "no": float(cells == {"false"}),
        "unanswerable": max(_log_odds(unanswerable), -5) + 5,
    }
    if account and isinstance(candidate := option.candidate, SelectCandidate):
        query, model = candidate.query, candidate.relations.model
        found |= query_features(query) | result_features(query, candidate.result.rows)
        found |= shape_features(question, query, model, cells in _TRUTHS) | {
            "parsed": 1,
            "parser's odds": _log_odds(option.share),
            "parser's share": option.share,
            "parts": math.log(account.size),
            "unused value": min(len({value.start for value in account.unused_values()}), 2),
            "unused number": bool(account.unused_numbers() or account.unused_periods()),
            "unused column": min(len(account.unused_names()), 2),
            "unexplained": min(len(account.unexplained()), 3),
            "coverage": account.coverage(),
            "all explained": not account.unexplained(),
            "unnamed column": min(account.unnamed(), 3),
            "rival column": min(account.rivalled(), 2),
            "stranger": bool(account.strangers() or account.unknown_texts()),
            "guessed value": bool(account.guessed()),
            "unused negation": account.ignores_negation(),
        }
    if searched:
        is_sure = searched is vouched
        found |= {"searched": 1, "search's odds": _log_odds(searched.confidence), "search is sure": is_sure}
        found |= {"search's confidence": searched.confidence}
        if account:
            is_likely_by_chance = cells in _NOTHING or cells in _TRUTHS
            found |= {"agreed": 1, "agreed by chance": is_likely_by_chance, "agreed and sure": is_sure}
    return found


@cache
def _weights() -> dict[str, Features]:
    weights: dict[str, Features] = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return weights


def chances(features: Sequence[Features], is_searched: bool) -> list[float]:
    weights = _weights()["with the search" if is_searched else "alone"]
    odds = np.exp([sum(weights.get(name, 0) * value for name, value in one.items()) for one in features])
    found: list[float] = (odds / (1 + odds.sum())).clip(0, 0.99).tolist()
    return found
