"""Comparisons with something other than a number."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

from everask.language.quantities import Sign, mirrored

if TYPE_CHECKING:
    from everask.language.question import Question

_NAME_REACH = 4


class Contrast(NamedTuple):
    cue: range
    sign: Sign
    date_sign: Sign
    against: Literal["name", "average"]
    """What follows the cue."""
    comparative: int | None


def _cues(question: "Question") -> Iterator[tuple[range, str]]:
    """Each with its sign, unless a comparative has to give that."""
    language, texts = question.language, question.texts
    signed = [(span, sign) for sign, found in language.comparisons.items() for span in found.spans(texts)]
    bare = [(span, "") for span in question.cues["than"] if not any(span[0] in other for other, _ in signed)]
    for cue, sign in signed + bare:
        is_idiom = cue.start and language.lexicon.relatives(  # looks after
            f"{question.lemmas[cue.start - 1]}_{texts[cue.start]}"
        )
        if not is_idiom and not any(cue[0] in quantity.span for quantity in question.quantities):
            yield cue, sign


def _signs(question: "Question", at: int) -> tuple[Sign, Sign]:
    """What a comparative says of numbers, and of dates."""
    ends, lexicon, text = question.language.superlatives, question.language.lexicon, question.texts[at]
    bases = [question.lemmas[at], text, *lexicon.graded(text)]
    turned = text in ends["lesser"] and text in ends["graded"]
    if turned or text in ends["raising"]:  # in "less cheap", but not in "fewer pages"
        following = question.texts[at + 1 : at + 2]
        bases = [word for word in following if lexicon.classes(word)[:1] != "n"]

    def is_any(*names: str) -> bool:
        return any(base in ends[name] for base in bases for name in names)

    sign: Sign = "<" if is_any("low", "earlier", "newer") != turned else ">"
    return sign, mirrored(sign) if is_any("older", "newer", "lasting") else sign


def find_contrasts(question: "Question", names: Collection[int]) -> Iterator[Contrast]:
    for cue, said in _cues(question):
        at = None if said else question.comparative(cue)
        if not said and at is None:
            continue
        signs = (cast(Sign, said),) * 2 if at is None else _signs(question, at)
        ahead = range(cue.stop, min(cue.stop + _NAME_REACH, len(question.words)))
        if average := next((span for span in question.cues["average"] if span.start in ahead), None):
            yield Contrast(range(cue.start, average.stop), *signs, "average", at)
        elif any(p in names for p in ahead):
            yield Contrast(cue, *signs, "name", at)
