"""The distinct answers to a question, each with what speaks for it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from everask.answering.proposers.parser.accounting import Account
from everask.answering.proposers.parser.proposer import Parse
from everask.answering.replies.reply import Candidate
from everask.errors import EveraskError, Incomplete, TooLarge
from everask.query.clauses import is_listing
from everask.query.relational import Select

_MOST_RUN = 5


@dataclass(frozen=True)
class Option:
    candidate: Candidate
    account: Account | None = None
    """Of the likeliest parse with this answer, if there is one."""
    share: float = 0
    """The probability of all those parses together."""
    searched: Candidate | None = None
    """The graph search's reading with this answer."""

    @property
    def lists(self) -> bool:
        """Whether it reads the cells of rows that a name or value picks."""
        query = self.candidate.query
        return bool(self.account and self.account.values and isinstance(query, Select) and is_listing(query))

    @property
    def looks_up(self) -> bool:
        """Whether it only reads the cells of a row that is named, and of those that the row refers to."""
        return bool(self.lists and self.account and self.account.names_a_row())

    def offered(self, confidence: float) -> Candidate:
        """A look-up is offered as the graph's, whose lessons follow the row by its key when it is renamed."""
        first, second = self.candidate, self.searched if self.account else None
        if second and self.looks_up and self.candidate.size == 1:
            first, second = second, first
        first.confidence, first.twin = confidence, second
        return first


def parsed_options(
    parses: Sequence[Parse], least: float, offer: Callable[[Parse], Candidate]
) -> list[Option]:
    """Likeliest first. Rivals less likely than `least` are not run, and only the first may be refused as too large."""
    options: dict[Hashable, Option] = {}
    for at, parse in enumerate(parses):
        if len(options) == _MOST_RUN or (options and parse.probability < least):
            break
        try:
            candidate = offer(parse)
            same = options.get(candidate.identity, Option(candidate, parse.account))
            options[candidate.identity] = replace(same, share=same.share + parse.probability)
        except (TooLarge, Incomplete) as error:
            if not at:
                raise Incomplete(str(error).replace("The answer", "it").removesuffix(".")) from error
        except EveraskError:
            continue  # no join connects its tables, or its types clash only once it runs
    return sorted(options.values(), key=lambda option: -option.share)


def with_searched(options: Iterable[Option], searched: Iterable[Candidate]) -> list[Option]:
    joined = {option.candidate.identity: option for option in options}
    for candidate in searched:
        same = joined.get(candidate.identity, Option(candidate))
        joined[candidate.identity] = replace(same, searched=same.searched or candidate)
    return list(joined.values())
