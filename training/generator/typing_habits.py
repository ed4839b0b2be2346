"""From a question's words to what a person types: openings, case, punctuation and slips."""

import re

from .phrasing import GAP
from .writer import Writer, unmarked

_ASKS = re.compile(
    r"^(wh|how|is |are |do |does |did |was |were |has |have |can |could |any )|[哪几吗呢谁]|多少|什么|是否|有没有"
)
_BETWEEN_LATIN = re.compile(f"(?<=[A-Za-z0-9]){GAP}+(?=[A-Za-z0-9])")


def _slip(w: Writer, text: str) -> str:
    words = [
        m
        for m in re.finditer(r"\b[A-Za-z]{5,}\b", text)
        if not any(m[0] in literal for literal in w.literals)
    ]
    if not words:
        return text
    word = w.one_of(words)
    at = w.random.randrange(word.start() + 1, word.end() - 1)
    a, b = text[at : at + 2]
    return text[:at] + w.one_of((b + a, b + a, b, a + a + b)) + text[at + 2 :]


def typed(w: Writer, text: str, is_whole: bool = True) -> str:
    text = unmarked(text).strip(" " + GAP)
    asks = bool(_ASKS.search(text))
    if is_whole and w.chance(0.16):
        text = w.say("chatty.question" if asks else "chatty.request", text=text)
    if w.language == "zh":
        text = re.sub(f"{GAP}+", " ", text) if w.chance(0.12) else _BETWEEN_LATIN.sub(" ", text)
        text = re.sub("的+", "的", text.replace(GAP, "")).replace("，，", "，")
    text = re.sub(r" +(?=[,:?，])", "", " ".join(text.replace(GAP, "").split()))
    if w.language == "en":
        text = (
            re.sub(r"\ba (?=[aeio][a-z]{2})", "an ", text)
            .replace("the the ", "the ")
            .replace("whose the ", "whose ")
        )
        style = w.weighted({"lower": 4, "as is": 2, "sentence": 4})
        text = (
            text.lower() if style == "lower" else text[0].upper() + text[1:] if style == "sentence" else text
        )
        text = _slip(w, text) if w.chance(0.06) else text
    if text[-1] not in "?？.。" and w.chance(0.45 if asks else 0.08):
        text += {"en": ".?", "zh": "。？"}[w.language][asks]
    return text
