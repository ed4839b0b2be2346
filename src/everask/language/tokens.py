"""Splitting names and questions into comparable words."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

POSSESSIVE = "'s"
_HAN = "\u3400-\u9fff"
_LETTER = rf"(?:[^\W_{_HAN}]|[\u0300-\u036f])"
_TOKEN = re.compile(
    rf"[{_HAN}]|&|{_LETTER}+?(?=n['’]t\b)|n['’]t\b|(?<=[\w.!?)])['’]s\b|{_LETTER}+", re.IGNORECASE
)
_NO_DECOMPOSITION = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "’": "'", "−": "-"}
)
_IDENTIFIER_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[_\-]+")


class Token(NamedTuple):
    text: str
    start: int
    end: int


@cache
def _plain_letters() -> dict[int, str]:
    traditional, simplified = (files(__package__) / "zh" / "variants.txt").read_text(encoding="utf-8").split()
    return _NO_DECOMPOSITION | dict(zip(map(ord, traditional), simplified, strict=True))


def is_han(text: str) -> bool:
    """Whether it begins with a Chinese character."""
    return "\u3400" <= text[:1] <= "\u9fff"


def has_han(text: str) -> bool:
    return not text.isascii() and any(map(is_han, text))


def fold(text: str) -> str:
    """Without case, accents or width, and in simplified characters."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return "".join(c for c in decomposed if not "\u0300" <= c <= "\u036f").lower().translate(_plain_letters())


def tokens(text: str) -> Iterator[Token]:
    for found in _TOKEN.finditer(text):
        word = "and" if found[0] == "&" else fold(found[0])
        if word:
            yield Token(word.replace(" ", ""), found.start(), found.end())


def words(text: str) -> list[str]:
    return [token.text for token in tokens(text)]


def squeezed(parts: Sequence[str]) -> str:
    """The same for O'Neil and ONeil, or AB 12 and AB12, but not for 1-23 and 12-3."""
    return re.sub(r"(?<!\d) | (?!\d)|'", "", " ".join(parts))


def spaced(identifier: str) -> str:
    """camelCase or snake_case as words."""
    return " ".join(_IDENTIFIER_BREAK.sub(" ", identifier).split())
