"""The distinct answers to a question, each with what speaks for it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from everask.answering.proposers.parser.accounting import Account
from everask.answering.proposers.parser.proposer import Parse
from everask.answering.replies.reply import Candidate
from everask.errors import EveraskError

_MOST_RUN = 6


@dataclass(frozen=True)
class Option:
    candidate: Candidate
    account: Account | None = None
    """Of the likeliest parse with this answer, if there is one."""
    share: float = 0
    """The probability of all those parses together."""
    searched: Candidate | None = None
    """The graph search's reading with this answer."""


def parsed_options(
    parses: Sequence[Parse], least: float, offer: Callable[[Parse], Candidate]
) -> list[Option]:
    """Likeliest first. Rivals less likely than `least` are not run, and only the first may be refused as too large."""
    options: dict[Hashable, Option] = {}
    for at, parse in enumerate(parses[:_MOST_RUN]):
        if at and parse.probability < least:
            break
        with suppress(*[EveraskError] * bool(at)):
            candidate = offer(parse)
            same = options.get(candidate.identity, Option(candidate, parse.account))
            options[candidate.identity] = replace(same, share=same.share + parse.probability)
    return sorted(options.values(), key=lambda option: -option.share)


def with_searched(options: Iterable[Option], searched: Iterable[Candidate]) -> list[Option]:
    joined = {option.candidate.identity: option for option in options}
    for candidate in searched:
        same = joined.get(candidate.identity, Option(candidate))
        joined[candidate.identity] = replace(same, searched=same.searched or candidate)
    return list(joined.values())
