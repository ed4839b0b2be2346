"""The words around two mentions, and the surface patterns that they make."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from everask.language.language import chinese, english
from everask.language.tokens import fold, has_han
from everask.reading.cues import cues
from everask.reading.pairs import Pair, Span

OTHER = "_"
"""Stands for another mention."""
_WORD = re.compile(r"\w+(?=n['’]t\b)|n['’]t\b|['’]s\b|\w+|[,;:()?、，；：？]")
_BESIDE, _LONGEST_PHRASE, _NEAR = 3, 8, 4
_CLAUSE_ENDS = frozenset([",", ";", "but", "and", "while"])


class Stance(IntEnum):
    STATED = 0
    HEDGED = 1
    """A plan, a guess or a question."""
    DENIED = 2


class Context(NamedTuple):
    """In the order of the text, whichever mention is the subject."""

    before: Sequence[str]
    between: Sequence[str]
    after: Sequence[str]
    stance: int
    path: Sequence[str] = ()
    """The dependency path from the first mention to the second: relations in angle brackets, and words."""

    def near(self, second: bool) -> list[str]:
        """The words most likely to say what the first or second mention is."""
        beside = (
            [*self.between[-_NEAR:], *self.after[:2]] if second else [*self.before, *self.between[:_NEAR]]
        )
        return [word for word in (*beside, *self.path) if word[0].isalpha()]


@lru_cache(20_000)
def words_of(text: str) -> tuple[str, ...]:
    """Folded words, and the punctuation that separates clauses."""
    if not has_han(text):
        return tuple(fold(word) for word in _WORD.findall(text))
    from rjieba import cut

    return tuple(word for word in cut(fold(text)) if _WORD.fullmatch(word))


def _masked(text: str, start: int, end: int, others: Sequence[Span]) -> list[str]:
    found: list[str] = []
    for first, last in others:
        if start <= first and last <= end:
            found += [*words_of(text[start:first]), OTHER]
            start = last
    return [*found, *words_of(text[start:end])]


def _stance(pair: Pair, before: list[str], between: list[str], after: list[str]) -> Stance:
    """Only the clause of the pair counts, and whatever follows it as a verdict, as in "... is false"."""
    marks = cues("zh" if has_han(pair.text) else "en")
    opening = max((at + 1 for at, word in enumerate(before) if word in _CLAUSE_ENDS), default=0)
    closing = next(
        (at for at, word in enumerate(after) if word in _CLAUSE_ENDS or word == "that"), len(after)
    )
    clause = [*before[opening:], OTHER, *between, OTHER, *after[: min(closing, _NEAR)]]
    if any(
        word in marks.denials and following not in ("only", "just")
        for word, following in pairwise([*clause, ""])
    ):
        return Stance.DENIED
    planned = any(word in marks.intentions and following == "to" for word, following in pairwise(clause))
    may = re.search(r"\bmay\b", pair.parts[2])  # but not the month
    asked = pair.text.rstrip("\"'”’ ").endswith(("?", "？"))
    provided = marks.provisos.intersection([*before, *between, *after])
    return (
        Stance.HEDGED
        if planned or may or asked or provided or marks.hedges.intersection(clause)
        else Stance.STATED
    )


def context_of(pair: Pair, others: Sequence[Span] = (), path: Sequence[str] = ()) -> Context:
    """`others` are the text's mentions, in order."""
    (start, end), (later, last) = sorted((pair.head, pair.tail))
    before, between, after = (
        _masked(pair.text, *bounds, others) for bounds in ((0, start), (end, later), (last, len(pair.text)))
    )
    return Context(
        before[-_BESIDE:], between, after[:_BESIDE], int(_stance(pair, before, between, after)), path
    )


def dependency_path(
    heads: Sequence[int], relations: Sequence[str], words: Sequence[str], start: int, end: int
) -> list[str]:
    """Up from one word to the lowest that governs both, and down to the other; empty if there is none."""

    def ancestors(at: int) -> Iterator[int]:
        while at >= 0:
            yield at
            at = heads[at]

    up, down = list(ancestors(start)), list(ancestors(end))
    top = next((at for at in up if at in down), None)
    if top is None:
        return []
    steps = [(f"<{relations[at]}", heads[at]) for at in up[: up.index(top)]]
    steps += [(f">{relations[at]}", at) for at in reversed(down[: down.index(top)])]
    return [part for relation, at in steps for part in (relation, words[at])][:-1]


@lru_cache(50_000)
def stem(word: str) -> str:
    lexicon = english().lexicon
    return (
        "0"
        if word[0].isdigit()
        else lexicon.stem((*lexicon.bases(word), word)[0])
        if word.isascii()
        else word
    )


def is_content(word: str) -> bool:
    return word[0].isalpha() and word not in english().function and word not in chinese().function


def patterns(context: Context, forward: bool) -> list[str]:
    """Whole phrases, which are precise, and their parts, which recur. `forward` if the subject comes first."""
    between = [stem(word) for word in context.between if word not in english().articles]
    found = [f"gap {len(between).bit_length()} {min(between.count(OTHER), 2)}"]
    found += [f"phrase {' '.join(between)}"] * (len(between) <= _LONGEST_PHRASE)
    found += [f"word {stem(word)}" for word in context.between[-2 * _LONGEST_PHRASE :] if is_content(word)]
    found += [f"opens {' '.join(between[:2])}", f"closes {' '.join(between[-2:])}"]
    found += [f"closes {' '.join(between[-3:])}"] + [
        f"last {stem(w)}" for w in context.between[-_NEAR:] if is_content(w)
    ]
    found += [f"before {stem(word)}" for word in context.before if is_content(word)]
    found += [f"after {stem(word)}" for word in context.after if is_content(word)]
    if 0 < len(context.path) <= _LONGEST_PHRASE + 1:
        found.append(f"path {' '.join(map(stem, context.path))}")
        found += [f"via {stem(word)}" for word in context.path if is_content(word)]
    return [f"{'>' if forward else '<'}{pattern}" for pattern in dict.fromkeys(found)]
