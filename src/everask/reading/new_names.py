"""Spans that look like names, whether or not the graph has them."""

import re
from collections.abc import Iterator

from everask.language.glossary import glossary
from everask.language.question import Question
from everask.reading.cues import cues
from everask.reading.pairs import Span

_TITLE = re.compile(r"(?<=《)[^《》]{1,40}(?=》)")
_PROPER_TAGS = ("nr", "nrt", "nrfg", "ns", "nt", "nz")


def _is_proper(question: Question, at: int) -> bool:
    word, language = question.words[at], question.language
    written = question.text[word.start : word.end]
    if not any(map(str.isupper, written)) or written[0].isdigit() or word.typed in cues("en").titles:
        return False
    if word.typed in language.function:
        return written.isupper() and (len(written) > 1 or question.text[word.end :].startswith("."))
    if word.capitalised or not word.known:
        return (
            word.typed not in language.numbers["months"] and language.lexicon.category(word.typed) != "time"
        )
    # An everyday word that opens the sentence is a name only as the start of a longer one, or as who acts.
    following = question.words[at + 1 : at + 2]
    is_plain = language.lexicon.bases(word.typed)[:1] == (word.typed,)
    is_rare = is_plain and language.lexicon.frequency(word.typed) <= 1
    is_head = is_plain and language.lexicon.classes(word.typed)[:1] in "na"
    return is_rare or (is_head and any(other.capitalised for other in following))


def _english(question: Question) -> Iterator[Span]:
    """Runs of capitalised words, with small words such as "of" inside and a number after."""
    words, text, at = question.words, question.text, 0

    def adjoins(later: int) -> bool:
        if later >= len(words):
            return False
        gap, earlier = text[words[later - 1].end : words[later].start], words[later - 1].typed
        return gap in (" ", "-", "'", "’") or (gap in (".", ". ") and len(earlier) <= 2)

    while at < len(words):
        first = at
        at += 1
        if not _is_proper(question, first):
            continue
        while adjoins(at):
            joins = words[at].typed in cues("en").joiners or text[words[at].start] == "&"
            joins &= words[at].typed != "of" or question.language.lexicon.category(words[at - 1].typed) in (
                "group",
                "artifact",
                "communication",
            )
            if _is_proper(question, at):
                at += 1
            elif joins and adjoins(at + 1) and _is_proper(question, at + 1):
                at += 2
            else:
                break
        is_role = [
            question.language.lexicon.category(w.typed) == "person" and w.known for w in words[first:at]
        ]
        while (
            at - first > 2 and is_role.pop(0) and question.language.lexicon.frequency(words[first].typed) > 1
        ):
            first += 1  # President Ana Berg
        is_code = adjoins(at) and text[words[at].start - 1] == "-" and words[at].typed.isdigit()
        at += is_code
        yield words[first].start, words[at - 1].end


def _chinese(text: str) -> Iterator[Span]:
    """Titles in book marks, and what the segmenter takes for proper nouns, with endings such as 公司."""
    from rjieba import tag

    yield from (found.span() for found in _TITLE.finditer(text))
    start: int | None = None
    at, noun, closed, after_letter = 0, None, False, False
    for word, kind in [*tag(text), ("。", "x")]:
        is_ending = word in cues("zh").endings
        is_proper = len(word) > 1 and (kind in _PROPER_TAGS or (kind == "eng" and word[0].isupper()))
        is_proper |= kind == "x" and len(word) > 1 and word.isalpha()
        is_proper &= word not in glossary() or glossary().is_proper(word)
        if start is not None and not is_ending and (closed or not is_proper or kind.startswith("nr")):
            yield start, at
            start = None
        if start is None:
            surname = after_letter and kind.startswith("nr") and len(word) == 2
            start = at - surname if is_proper else noun if is_ending else None
        after_letter = len(word) == 1 and kind.startswith("n")
        noun = at if kind.startswith("n") and len(word) > 1 and not is_ending else None
        at, closed = at + len(word), is_ending or kind == "nt"


def name_spans(question: Question) -> list[Span]:
    return list(_chinese(question.text) if question.language.code == "zh" else _english(question))
