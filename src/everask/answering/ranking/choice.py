"""One ranking of the parser's answers and the graph search's."""

from collections.abc import Sequence
from typing import NamedTuple

from everask.answering.analysis import Analysis
from everask.answering.memory.answers import Answers
from everask.answering.ranking.abstention.parses import (
    CONTESTED,
    SURE,
    SURE_IF_VOUCHED,
    firm_doubt,
    weak_doubt,
)
from everask.answering.ranking.calibration import Features, chances, features_of
from everask.answering.ranking.options import Option, with_searched
from everask.answering.replies.reply import Candidate
from everask.query.clauses import is_path
from everask.query.relational import Select


class Ranked(NamedTuple):
    candidates: list[Candidate]
    reason: str | None
    """Why the first is in doubt."""
    is_firm: bool = False
    """Whether that holds however its answer is found."""


class Choice:
    def __init__(self, analysis: Analysis, parsed: Sequence[Option], unanswerable: float) -> None:
        self._analysis, self._parsed, self._unanswerable = analysis, list(parsed), unanswerable

    def needs_search(self, is_sure: bool) -> bool:
        """The search can only say paths. It follows named rows better, and notices a near word standing in."""
        if not self._parsed:
            return True
        best = self._parsed[0]
        query = best.candidate.query
        is_open = best.lists or not is_sure or bool(best.account and best.account.unexplained())
        return isinstance(query, Select) and is_path(query) and is_open

    def without(self, settled: Answers) -> "Choice":
        kept = [option for option in self._parsed if option.candidate.result not in settled]
        return Choice(self._analysis, kept, self._unanswerable)

    def described(self, searched: Ranked | None = None) -> list[tuple[Option, Features]]:
        options = with_searched(self._parsed, searched.candidates if searched else ())
        vouched = searched.candidates[0] if searched and searched.candidates and not searched.reason else None
        return [
            (option, features_of(self._analysis.question, option, self._unanswerable, vouched))
            for option in options
        ]

    def ranked(self, searched: Ranked | None = None) -> Ranked:
        """It sets each candidate's confidence."""
        described = self.described(searched)
        if not described:
            return searched or Ranked([], self._analysis.question.language.doubts["nothing"])
        found = chances([features for _, features in described], searched is not None)
        order = sorted(
            zip(found, (option for option, _ in described), strict=True), key=lambda pair: -pair[0]
        )
        (chance, best), runner_up = order[0], sum(chance for chance, _ in order[1:2])
        own = searched.reason if searched and best.searched in searched.candidates[:1] else None
        reason = firm_doubt(self._analysis, best, best.account) if best.account else own
        shares_doubt = best.searched or best.looks_up or (best.account and best.account.unexplained())
        reason = reason or (searched.reason if searched and searched.is_firm and shares_doubt else None)
        is_vouched = bool(searched and best.searched in searched.candidates[:1] and not searched.reason)
        if not reason and chance < (SURE_IF_VOUCHED if is_vouched and runner_up < CONTESTED else SURE):
            reason = own or weak_doubt(self._analysis, best.account, runner_up, self._unanswerable)
        return Ranked([option.offered(chance) for chance, option in order], reason)
