"""A question's sparse features, in groups. Some groups say what it is about, and some how it asks."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from everask.language.glossary import glossary
from everask.language.language import english
from everask.language.tokens import fold, has_han
from everask.topics.expansion import Expander
from everask.topics.wording import Word, Wording

Terms = dict[str, float]
_RUNS = re.compile(r"([a-z]+)|([^a-z ]+)")
_DIGIT = re.compile(r"\d")
_SCRIPTS = [(re.compile(f"[{letters}]+"), letters[0]) for letters in ("a-z", "A-Z", "0-9", "\u3400-\u9fff")]
_FAVOUR = {"proper": 1.2, "noun": 1.0, "other": 0.7, "grammar": 0.5, "number": 0.5}


class Group(NamedTuple):
    name: str
    weight: float
    """Its share of a question's squared length."""


SUBJECT = (
    Group("characters", 1.0),
    Group("words", 0.3),
    Group("lone characters", 0.05),
    Group("meanings", 0.3),
    Group("concepts", 0.3),
)
FORM = (Group("focus", 0.4), Group("focus concepts", 0.2), Group("pairs", 0.4), Group("shape", 0.2))
GROUPS = (*SUBJECT, Group("typography", 0.25), *FORM)


def terms_of(wording: Wording, expander: Expander | None, refined: bool) -> tuple[Terms, ...]:
    """In the order of GROUPS."""
    words = {word.base: _FAVOUR[word.kind] if refined else 1.0 for word in wording.words}
    head = [Word(wording.head, wording.head, "noun")] if wording.head else []
    return (
        _characters(wording.text),
        {word: weight for word, weight in words.items() if len(word) > 1},
        {word: weight for word, weight in words.items() if len(word) == 1},
        {term: weight for word in wording.words for term, weight in _meanings(word, refined).items()},
        _concepts(wording.words, expander),
        _typography(wording.text),
        _focus(wording),
        _concepts(head, expander),
        _pairs(wording.words),
        _shape(wording.words),
    )


def _characters(text: str) -> Terms:
    """Chinese by ones and twos; Latin words by fours."""
    grams: list[str] = []
    halved: list[str] = []
    for latin, other in _RUNS.findall(f"^{_DIGIT.sub('0', fold(text))}$"):
        grams += [*other, *map("".join, pairwise(other))]
        halved += [f" {latin} "[start : start + 4] for start in range(len(latin) - 1)]
    return {gram: count**0.5 for gram, count in Counter(grams).items()} | dict.fromkeys(halved, 0.7)


@lru_cache(100_000)
def _meanings(word: Word, refined: bool) -> Terms:
    """English stems, in which the two languages meet, and what kind of thing a noun names."""
    if not word.is_content:
        return {}
    lexicon, favour = english().lexicon, _FAVOUR[word.kind] if refined else 1.0
    glosses = glossary().meanings(word.text)[:3] if has_han(word.text) else [(word.base, 1.0)]
    found = {
        lexicon.stem(part): trust * favour
        for gloss, trust in glosses
        for part in gloss.split()
        if part not in english().function
    }
    category = lexicon.category(word.base) if word.is_noun else ""
    return found | ({f"<{category}>": 0.5} if category else {})


def _concepts(words: list[Word], expander: Expander | None) -> Terms:
    found: Terms = {}
    for mention in expander.mentions(words) if expander else ():
        for sense, share in mention.senses:
            for concept, weight in sense.expansion.items():
                found[concept] = found.get(concept, 0) + share * weight
    return {concept: weight**0.5 for concept, weight in found.items()}


def _typography(text: str) -> Terms:
    """Length, punctuation, figures and scripts as typed, which mark a formula, a code or a quotation."""
    length = f"length {len(text).bit_length()}"
    for letters, stand_in in _SCRIPTS:
        text = letters.sub(stand_in, text)
    return _runs(["^", *text, "$"], [1, 2, 3]) | {length: 1.0}


def _focus(wording: Wording) -> Terms:
    lexicon, head = english().lexicon, wording.head
    found = {f"asks {wording.asking}": 1.0}
    if not head:
        return found
    if has_han(head):
        found[f"ends {head[-1]}"] = 0.5
    else:
        relatives = list(lexicon.relatives(head).items())[:8]
        found |= {f"head {word}": relative.strength / 2 for word, relative in relatives}
    if category := lexicon.category(head):
        found[f"<{category}>"] = 0.7
    return found | dict.fromkeys(wording.focus, 0.5) | {f"head {head}": 1.0, f"{wording.asking} {head}": 0.5}


def _pairs(words: list[Word]) -> Terms:
    return _runs(["^", *(word.base for word in words), "$"], [2])


def _shape(words: list[Word]) -> Terms:
    """Words of grammar, and for each stretch between them only its kind."""
    parts = ["^", *(word.text if word.kind == "grammar" else f"<{word.kind}>" for word in words)]
    return _runs([part for part, following in pairwise([*parts, "$"]) if part != following] + ["$"], [2, 3])


def _runs(parts: list[str], sizes: Iterable[int]) -> Terms:
    return {" ".join(parts[at : at + size]): 1.0 for size in sizes for at in range(len(parts) - size + 1)}
