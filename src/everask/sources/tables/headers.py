"""Reading the words of a column's or a table's name."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cached_property

from everask.language.lexicon import shared_lexicon
from everask.language.tokens import fold
from everask.sources.tables import words
from everask.sources.tables.periods import MONTHS, read_period

_BRACKETS = re.compile(r"[\s_]*[(\[【][^()\[\]]*[)\]】]\s*$")
_WORD_BREAK = re.compile(
    r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z])(?=[一-鿿])|(?<=[一-鿿])(?=[A-Za-z])"
)

_DOCUMENTS = frozenset({"order", "invoice", "ticket", "receipt", "订单", "发票"})


def squeezed(name: str) -> str:
    """What stays the same when a header is retyped in another case or spacing."""
    return re.sub(r"[\s_.-]+", "", unicodedata.normalize("NFKC", name).casefold()) or name


def split_words(name: str) -> list[str]:
    return re.findall(r"[^\s_.,:;/()\[\]?*#-]+|#", _WORD_BREAK.sub(" ", name).lower())


def _unglued(word: str) -> list[str]:
    """As in DateofHire or orderdate. Both parts must be everyday words, and the whole none."""
    lexicon = shared_lexicon()
    if (
        len(word) < 6
        or not (word.isascii() and word.isalpha())
        or lexicon.bases(word)
        or word in words.HEADER
    ):
        return [word]
    for cut in range(3, len(word) - 1):
        first, rest = word[:cut], word[cut:]
        if lexicon.frequency(first) > 1:
            link = next((link for link in words.LINKS if rest.startswith(link)), "")
            if rest == link or rest in words.HEADER:
                return [first, rest]
            if link and len(last := rest.removeprefix(link)) > 3 and lexicon.frequency(last) > 1:
                return [first, link, last]
    return [word]


def singular(word: str) -> str:
    if word in words.PLAIN_PLURAL:
        return word[:-1]
    if word in words.UNCHANGED or len(word) < 4 or word.endswith(("ss", "us", "sis", "ics")):
        return words.IRREGULAR.get(word, word)
    shorter = re.sub(r"(ss|x|ch|sh|[^aoe]us)es$|s$", lambda found: found[1] or "", re.sub("ies$", "y", word))
    return words.IRREGULAR.get(word, shorter)


def _is_period(word: str) -> bool:
    return word in MONTHS or (not (word.isascii() and word.isalpha()) and bool(read_period(word)))


def noun_of(name: str) -> str:
    """What one row is called: "Delivery_Vans export 2024" holds a "delivery van". Empty if it says nothing."""
    parts = split_words(_BRACKETS.sub("", name.rsplit("/", 1)[-1]))
    parts = [re.sub(r"^(\d+[年月日]份?)+", "", part) for part in parts if not _is_period(part)]
    parts = [
        part for part in parts if part.rstrip("0123456789") not in {"", "v", "week", "wk", *words.FILE_NOISE}
    ]
    if not parts:
        return ""
    head = next((i - 1 for i, part in enumerate(parts) if i and part in ("of", "in", "by", "per")), -1)
    ending = next((e for e in words.FILE_NOISE_ENDINGS if parts[head].endswith(e)), "")
    parts[head] = singular(
        parts[head][: -len(ending)] if 0 < len(ending) < len(parts[head]) - 1 else parts[head]
    )
    return " ".join(parts)


def ends_in(parts: list[str], known: frozenset[str]) -> str:
    """The known word that the last one is; or, as Chinese has no spaces, that it ends in."""
    last = parts[-1] if parts else ""
    if last.isascii():
        return last if last in known else ""
    last = fold(last)
    return next((last[i:] for i in range(len(last)) if last[i:] in known and not last[i:].isascii()), "")


def shortens(word: str, noun: str) -> bool:
    """As cand does candidate, and stn station."""
    letters = iter(noun)
    return word[0] == noun[:1] and all(letter in letters for letter in word)


def _without(parts: list[str], ending: str) -> list[str]:
    return [part for part in (*parts[:-1], parts[-1][: -len(ending)]) if part] if ending else parts


@dataclass(frozen=True)
class Header:
    text: str
    levels: tuple[str, ...] = field(default=(), compare=False)
    """Its parts, from the top, if the header takes several rows."""
    unit: str = field(default="", compare=False)
    """From a row of units under it."""

    @cached_property
    def words(self) -> list[str]:
        """Without a unit or remark in brackets."""
        text = unicodedata.normalize("NFKC", self.text)
        parts = split_words(_BRACKETS.sub("", text)) or split_words(text) or [text]
        return [words.ABBREVIATIONS.get(word, word) for part in parts for word in _unglued(part)]

    @property
    def remark(self) -> str:
        """What stands in brackets at its end."""
        found = _BRACKETS.search(unicodedata.normalize("NFKC", self.text))
        return found[0] if found else ""

    @property
    def joined(self) -> str:
        return "".join(self.words)

    @property
    def is_id(self) -> bool:
        return (
            self._id_word != ""
            or self.words[0] == "id"
            or self.ends_in(words.ID_BY_ITSELF)
            or self._is_glued_id
        )

    @property
    def is_figure(self) -> bool:
        """Whether numbers under it would be amounts, as opposed to ids, codes or parts of a date."""
        is_label = self.ends_in(words.PERIOD | words.DATE | words.PLACE | _DOCUMENTS) and not self.has(
            words.FIGURE | words.LINKS
        )
        is_label |= self.words[0] in words.PERIOD and "of" in self.words and self.ends_in(words.PERIOD)
        return not (self.is_id or self.ends_in(words.CODE) or self.joined in words.ROW_NUMBER or is_label)

    @property
    def is_name(self) -> bool:
        return self.ends_in(words.NAME)

    @property
    def _is_glued_id(self) -> bool:
        """As FMID, userid and uid are, but not paid or bid."""
        last = self.words[-1]
        if len(last) < 3 or not (last.endswith("id") and last.isalpha()):
            return False
        if len(last) == 3:
            return len(self.words) < 3 and last not in (
                "aid",
                "bid",
                "did",
                "hid",
                "kid",
                "lid",
                "mid",
                "rid",
            )
        return not shared_lexicon().bases(last)

    @property
    def _id_word(self) -> str:
        if len(self.joined) == 3 and self.joined.endswith("单号"):  # 订单号 is the number of a 订单
            return "号"
        own = ends_in(self.words, words.ID_BY_ITSELF)
        return own if not own.isascii() and len(self.joined) > 3 else ends_in(self.words, words.ID)

    @cached_property
    def stem(self) -> list[str]:
        """What it is the id or name of."""
        if len(self.words) > 1 and self.words[0] == "id":
            return self.words[1:]
        return _without(self.words, self._id_word or ends_in(self.words, words.NAME))

    def ends_in(self, known: frozenset[str]) -> bool:
        return bool(ends_in(self.words, known))

    def has(self, known: frozenset[str]) -> bool:
        return any(ends_in([word], known) for word in self.words)

    def mentions(self, noun: str) -> bool:
        """Whether it may hold such a thing, as home_port_id, Port and PortName hold a port."""
        stem, parts = "".join(self.stem), noun.split()
        if not stem or not parts:
            return False
        if not stem.isascii():
            return stem.endswith(parts[-1]) or (self.is_id and len(stem) > 1 and noun.startswith(stem))
        last = singular(self.stem[-1]) if self.is_id else self.stem[-1]
        whole = "".join(parts)
        is_skeleton = not set(last[1:]) & set("aeiou") and shortens(last, whole)
        abbreviates = (
            self.is_id and len(last) > 2 and (whole.startswith(last) or is_skeleton) and len(parts) == 1
        )
        return last == parts[-1] or stem in (whole, whole + "id") or abbreviates
