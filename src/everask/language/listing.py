"""The shape of the table that a question asks for: its columns, groups and order."""

import re
from collections.abc import Collection
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from everask.language.question import Question, Superlative


class Ordering(NamedTuple):
    mask: int
    """A bit for each of its cue words."""
    words: list[int]


def items_in(question: "Question", listing: range, keep_bare: bool = False) -> list[range]:
    items, start = [], listing.start
    for at in [*listing, listing.stop]:
        joins = at < listing.stop and question.texts[at] in question.language.cues["listing_and"]
        if at == listing.stop or joins or (at > start and question.after_break(at)):
            items += (
                [range(start, at)]
                if any(keep_bare or question.words[p].weight for p in range(start, at))
                else []
            )
            start = at + joins
    return items


def find_ordering(question: "Question", names: Collection[int]) -> Ordering | None:
    cues = [
        span for name in ("ordering", "descending") for span in question.cues[name] if span.start not in names
    ]
    leader, said = _sequence(question)
    if not cues and not leader:
        return None
    mask = sum({1 << at for span in (*cues, said) for at in span})
    question.superlatives = [word for word in question.superlatives if not mask >> word.position & 1]
    starts = [span.start for span in question.cues["loose_grouping"][-1:]]
    starts = starts or [span.start for span in (*cues, said) if span and span.start > question.start]
    after = range(min(starts, default=len(question.words)), len(question.words))
    after = range(after.start, next((at for at in after[1:] if question.after_break(at)), after.stop))
    words = [at for at in after if question.words[at].weight and not mask >> at & 1]
    question.columns = [item for item in question.columns if not (item[0] in after or mask >> item[0] & 1)]
    return Ordering(mask, [leader.position, *words] if leader and not leader.counts else words)


def _sequence(question: "Question") -> tuple["Superlative | None", range]:
    """The superlative that leads in "from oldest to youngest" or "tallest first", and all those words."""
    for first, second in pairwise(question.superlatives):
        between = question.texts[first.position + 1 : second.position]
        ends_clause = second.position + 1 == len(question.words) or question.after_break(second.position + 1)
        comes_first = (
            len(between) < 2
            and ends_clause
            and question.texts[second.position] in question.language.cues["leading"]
        )
        if comes_first or (
            len(between) < 4 and any(text in question.language.cues["onward"] for text in between)
        ):
            return first, range(first.position, second.position + 1)
    return None, range(0)


def asking_clauses(question: "Question") -> list[range]:
    """Where several clauses each have a question word."""
    clauses = items_in(question, range(question.start, len(question.words)), keep_bare=True)
    asking = [clause for clause in clauses if question.ask_within(clause)]
    if (
        len(asking) < 2
        or (len(clauses) == 2 and not question.after_break(clauses[1].start))
        or question.yes_no
    ):
        return []
    is_plain = question.focus and question.focus[0] in asking[0] and question.asks in ("thing", "kind")
    return [range(question.focus[0], question.focus[-1] + 1) if is_plain else asking[0], *asking[1:]]


def listed_last(question: "Question", names: Collection[int]) -> list[range]:
    """What follows a colon or a dash, if it is a list."""
    for at in range(len(question.words) - 1, 0, -1):
        if re.search(
            r"[:：–—]\D*$| - ", question.text[question.words[at - 1].end : question.words[at].start]
        ):
            items = items_in(question, range(at, len(question.words)))
            return (
                items
                if len(items) > 1 and not any(p in names for p in range(at, len(question.words)))
                else []
            )
    return []


def without_conditions(question: "Question", columns: list[range]) -> list[range]:
    """In "nurses, born after 1990, paid under 30", the commas part conditions."""
    tested = {quantity.span.start for quantity in question.quantities if quantity.sign != "="}
    kept = [item for item in columns if not any(item.start < at <= item.stop for at in tested)]
    return kept if len(kept) > 1 or len(columns) < 2 else []


def _may_name_agent(question: "Question", by: range) -> bool:
    """As in "tickets raised by clients"."""
    is_loose = by in question.cues["loose_grouping"]
    return is_loose and by.start > 0 and question.language.lexicon.is_past(question.texts[by.start - 1])


def find_group(question: "Question", names: Collection[int]) -> list[int]:
    """Of the cues for groups, it keeps the one that a reading has to use."""
    sums_up = question.asks in ("count", "amount") or question.cues["sum"] or question.cues["average"]
    sums_up = sums_up or question.cues["rate"]  # orders per status
    is_ranked = question.ordering or any(  # "by" then says what they are ranked by
        word.size > 1 or question.texts[word.position] in question.language.cues["top"]
        for word in question.superlatives
    )
    groupings = question.cues["grouping"] + (
        question.cues["loose_grouping"] if sums_up and not is_ranked else []
    )
    runs = [(span, question.run_after(span, names)) for span in groupings if span.stop not in names]
    wanted = [(span, run) for span, run in runs if run]
    is_plain = wanted and (sums_up or question.superlatives or len(question.columns) > 1)
    question.cues["grouping"] = [s for s, _ in wanted[:1] if is_plain and not _may_name_agent(question, s)]
    if not (
        wanted or question.ordering or question.asks or question.superlatives
    ):  # "spend by channel" may be one
        runs = [
            (span, question.run_after(span, names)) for span in question.cues["loose_grouping"] if span.start
        ]
        wanted = [(span, run) for span, run in runs if run and not _may_name_agent(question, span)]
    return wanted[0][1] if wanted else []
