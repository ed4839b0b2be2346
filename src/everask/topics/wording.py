"""A question's words, their kinds, and the few that say what it asks for."""

from functools import lru_cache
from typing import NamedTuple

import rjieba

from everask.language.detection import read_question
from everask.language.language import chinese, english
from everask.language.tokens import fold, has_han, is_han, tokens

LONGEST_TEXT = 400
"""Characters; the rest of a longer text is not read."""
_LONGEST_PARSE = 120
_PROPER_TAGS = ("nr", "ns", "nt", "nz")
_GRAMMAR_TAGS = tuple("rupcydeoh")


class Word(NamedTuple):
    text: str
    """Folded."""
    base: str
    kind: str
    """One of proper, noun, other, grammar and number."""

    @property
    def is_noun(self) -> bool:
        return self.kind in ("proper", "noun")

    @property
    def is_content(self) -> bool:
        return self.kind not in ("grammar", "number")


class Wording(NamedTuple):
    text: str
    words: list[Word]
    asking: str
    """The question word."""
    focus: list[str]
    """The phrase that says what the answer is."""
    head: str


class _NoData:
    """The speller of the question grammars, where there is no graph to know names from."""

    def knows(self, word: str) -> bool:
        return False

    is_name = in_schema = knows

    def respell(self, word: str) -> None:
        return None


def wording_of(text: str) -> Wording:
    text = " ".join(text[:LONGEST_TEXT].encode(errors="replace").decode().split())
    words = _chinese_words(text) if has_han(text) else _english_words(text)
    if not words or len(text) > _LONGEST_PARSE:
        return Wording(text, words, "", [], "")
    question = read_question(text, _NoData())
    question.parse(())
    asking = " ".join(question.texts[at] for at in question.asking)
    focus = [question.lemmas[at] for at in question.focus]
    head = "".join(focus[-1:])
    if (
        focus
        and question.language is chinese()
        and question.asking
        and question.focus[0] >= question.asking.stop
    ):
        # Nothing marks where the phrase ends and the verb begins: 哪条河流发源于...
        head = next((word.text for word in words if word.is_noun and word.text in focus), focus[0])
    return Wording(text, words, asking, focus, head)


def _english_words(text: str) -> list[Word]:
    has_case = not text.isupper() and not text.istitle()
    return [
        _latin_word(token.text, has_case and token.start > 0 and text[token.start].isupper())
        for token in tokens(text)
    ]


def _chinese_words(text: str) -> list[Word]:
    tagged = rjieba.tag(fold(text))
    return [
        word
        for piece, tag in tagged
        for word in ([_han_word(piece, tag)] if has_han(piece) else _english_words(piece))
    ]


@lru_cache(100_000)
def _latin_word(text: str, capitalised: bool) -> Word:
    lexicon = english().lexicon
    if text in english().function:
        return Word(text, text, "grammar")
    if text.isdigit():
        return Word(text, "0" * min(len(text), 5), "number")
    bases = lexicon.bases(text)
    kind = "proper" if capitalised or not bases else "noun" if lexicon.classes(text)[:1] == "n" else "other"
    return Word(text, (*bases, text)[0], kind)


@lru_cache(100_000)
def _han_word(text: str, tag: str) -> Word:
    if text in chinese().function or tag.startswith(_GRAMMAR_TAGS):
        return Word(text, text, "grammar")
    is_name = tag.startswith(_PROPER_TAGS) or (tag == "x" and is_han(text))  # x: not in the dictionary
    return Word(text, text, "proper" if is_name else "noun" if "n" in tag else "other")
