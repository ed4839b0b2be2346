"""Words of a question that are to be sought inside a text."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from everask.language.question import Question

Place = Literal["anywhere", "start", "end"]
_QUOTED = re.compile(r"(?<![a-zA-Z0-9])['\"“‘「]([^'\"“”‘’「」]{1,60})['\"”’」](?![a-zA-Z0-9])")
_CUES: dict[str, Place] = {"starting": "start", "ending": "end", "mentioning": "anywhere"}
_LONGEST = 3


class Passage(NamedTuple):
    span: range
    place: Place
    cues: tuple[range, ...]
    """The words that say to seek it."""


def _quotations(question: "Question") -> Iterator[range]:
    for found in _QUOTED.finditer(question.text):
        inside = [at for at, word in enumerate(question.words) if found.start() < word.start < found.end()]
        yield from [range(inside[0], inside[-1] + 1)] if inside else ()


def _after(question: "Question", cue: range) -> Iterator[range]:
    words, start = question.words, cue.stop
    start += max((len(span) for span in question.cues["lettering"] if span.start == start), default=0)
    if start + 1 < len(words) and not words[start].capitalised:
        start += words[start].text in question.language.determiners
    for stop in range(start + 1, min(start + _LONGEST, len(words)) + 1):
        if stop > start + 1 and not words[stop - 1].weight:
            return
        if not re.match(r"[-./]\w", question.text[words[stop - 1].end :]):  # inside a code
            yield range(start, stop)


def _before(question: "Question", cue: range) -> Iterator[range]:
    stop = cue.start - any(span.stop == cue.start for span in question.cues["lettering"])
    for start in range(stop - 1, max(stop - _LONGEST, 0) - 1, -1):
        if start < stop - 1 and not question.words[start].weight:
            return
        yield range(start, stop)


def find_passages(question: "Question") -> Iterator[Passage]:
    cues, quotations = question.cues, list(_quotations(question))
    beside = (*cues["in_name"], *cues["lettering"])
    said = [(cue, place) for name, place in _CUES.items() for cue in cues[name][-1:]]
    said = [(cue, place) for cue, place in said if place != "anywhere"] or said
    for cue, place in said:
        is_postposed = any(cue.start == span.start for span in cues["postposed"])
        spans = quotations or (_before if is_postposed else _after)(question, cue)
        yield from (Passage(span, place, (cue, *beside)) for span in spans)
    if beside and not said:
        unquoted = [span for cue in cues["in_name"][-1:] for span in _before(question, cue)]
        unquoted += [span for cue in cues["lettering"][-1:] for span in _after(question, cue)]
        yield from (Passage(span, "anywhere", beside) for span in quotations or unquoted)
