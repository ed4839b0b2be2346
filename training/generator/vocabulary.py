"""What people call a column, a table or a value, in either language."""

import re
from collections import defaultdict
from functools import cache
from importlib.resources import files
from pathlib import Path

from everask.language.language import english

from .phrasing import lines_of

_HERE = Path(__file__).parent
_LANGUAGES = Path(str(files("everask.language")))
_IRREGULAR = {"person": "people", "child": "children", "man": "men", "woman": "women", "shelf": "shelves"}
_UNCOUNTED = set("staff people data equipment personnel stock leave feedback info inventory aircraft".split())
_PARTICLES = set("by in on of to at for from with per out the a an and or is has since".split())
_VAGUE = _PARTICLES | set(
    "total number no id name code value count num flag last first new now all".split()
    + "percent pct max min million usd sec date day time".split()
)
_CONTAINERS = re.compile(
    r"( (log|register|list|data|detail|master|header|export|report|tracker|result|info|record|table|sheet|dim)s?"
    r"|档案|明细表?|名册|名单|台账|结果|记录|清单|信息表?|列表|(?<=..)表)$"
)


def is_chinese(text: str) -> bool:
    return any("一" <= character <= "鿿" for character in text)


def plural(noun: str) -> str:
    if " of " in noun:
        head, rest = noun.split(" of ", 1)
        return f"{plural(head)} of {rest}"
    start, space, last = noun.rpartition(" ")
    if last in _IRREGULAR:
        return start + space + _IRREGULAR[last]
    if last in _UNCOUNTED | _PARTICLES or not re.search(r"[a-z]{2}$", last) or last.endswith("ed"):
        return noun
    if re.search(r"(ss|us|x|ch|sh)$", last):
        return noun + "es"
    if re.search(r"[^aeiou]y$", last):
        return noun[:-1] + "ies"
    return noun if last.endswith("s") else noun + "s"


def without_container(noun: str) -> str:
    """What a table holds: "call" for "call log"."""
    return _CONTAINERS.sub("", noun) or noun


def _split(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def _synonyms(path: Path) -> dict[str, dict[str, list[str]]]:
    """By language, and then by the word that they stand for, which may be of either language."""
    found: dict[str, dict[str, list[str]]] = {"en": defaultdict(list), "zh": defaultdict(list)}
    for line in lines_of(path):
        sides = [(side + "~").split("~") for side in line.split("=")]
        said = [[word for part in side for word in _split(part) if word[0] != "!"] for side in sides]
        for word in (word.lstrip("!") for side in sides for word in _split(side[0])):
            for language, words in zip(("en", "zh"), said, strict=True):
                found[language][word] += [other for other in words if other != word]
    return found


@cache
def _thesaurus() -> dict[str, list[str]]:
    """The nouns of each meaning, by the word that leads it."""
    found: dict[str, list[str]] = {}
    for line in lines_of(_LANGUAGES / "en" / "thesaurus.txt"):
        first, *words = line.split("|")[0].split()
        entries = ((word, english().lexicon.entry(word)) for word in words[:3] if word.isalpha())
        found.setdefault(first, [word for word, entry in entries if entry and entry.classes == "n"])
    return found


def looser_synonyms(label: str) -> list[str]:
    """The thesaurus's, for a whole label that has no other. Within a label they are too often of another sense."""
    return [] if _others(label, "en") else _thesaurus().get(label, [])


@cache
def _column_synonyms() -> dict[str, dict[str, list[str]]]:
    found = _synonyms(_HERE / "columns.txt")
    known = set(found["en"])
    for line in lines_of(_LANGUAGES / "zh" / "glossary.txt"):
        glosses, chinese = ([w.replace("_", " ") for w in side.split()] for side in line.split("="))
        nouns = [word for word in chinese if len(word) > 1 and not re.search("[多哪几什谁于自给叫在]", word)]
        for word in (glosses[:2] + nouns[:2]) if nouns else ():
            if word not in known:
                found["zh"][word] = [other for other in nouns[:2] if other != word]
                found["en"][word] = glosses[:1] if is_chinese(word) else []
                known.add(word)
    return found


@cache
def _value_synonyms() -> dict[str, dict[str, list[str]]]:
    return _synonyms(_HERE / "values.txt")


def value_synonyms(value: str, language: str) -> list[str]:
    return _value_synonyms()[language].get(value.lower(), [])


@cache
def _senses() -> dict[str, dict[str, dict[str, list[str]]]]:
    found: dict[str, dict[str, dict[str, list[str]]]] = {}
    for line in lines_of(_HERE / "senses.txt"):
        if line.startswith("["):
            sense = {"en": {}, "zh": {}}
            found |= dict.fromkeys(_split(line[1:-1]), sense)
        else:
            language, entries = line.split(":", 1)
            pairs = (entry.split("=") for entry in entries.split(";"))
            sense[language] |= {slot.strip(): _split(words) for slot, words in pairs}
    return found


def sense_of(label: str, kind: str) -> dict[str, dict[str, list[str]]]:
    """By language, the slots that the label's telling word fills: `high` is "priciest" for a price."""
    if is_chinese(label):
        words = [label[i : i + size] for size in (4, 3, 2) for i in range(len(label) - size, -1, -1)]
        words = [word for word in words if kind == "date" or label.endswith(word)]
    else:
        words = label.split()[:3] if kind == "date" else label.split()[-1:]
    if kind == "measure" and re.search(
        "tax|discount|refund|fee|ship|freight|reject|return|税|优惠|退|折", label
    ):
        words = [label]
    keys = (f"{kind} {word}" for word in words)
    return next((_senses()[key] for key in keys if key in _senses()), {"en": {}, "zh": {}})


def _pieces(label: str) -> list[str]:
    """The label's words, with those that the synonyms know together kept together."""
    known, chinese = _column_synonyms()["zh"], is_chinese(label)
    units, pieces = re.findall(r"[a-z0-9]+|\S", label) if chinese else label.split(), []
    while units:
        runs = (
            (size, ("" if chinese else " ").join(units[:size])) for size in range(min(5, len(units)), 0, -1)
        )
        size, piece = next(
            (size, run)
            for size, run in runs
            if size == 1 or run in known or (run[:-1] in known and run[-1] == "s")
        )
        pieces.append(piece)
        units = units[size:]
    return pieces


def _others(word: str, language: str) -> list[str]:
    known = _column_synonyms()[language]
    return known.get(word) or known.get(word.removesuffix("s")) or []


def synonyms(label: str, language: str) -> list[str]:
    """Other names for the whole label; if it is in the other language, its translations."""
    pieces, space = _pieces(label), " " if language == "en" else ""
    options = [_others(piece, language) for piece in pieces]
    if len(pieces) == 1:
        return options[0]
    if len(pieces) > 4:
        return []
    if is_chinese(label) != (language == "zh"):
        return (
            [space.join(words[n % len(words)] for words in options) for n in (0, 0, 1)]
            if all(options)
            else []
        )
    return [
        space.join([*pieces[:place], other, *pieces[place + 1 :]])
        for place, words in enumerate(options)
        for other in words[:2]
        if pieces[place] not in _VAGUE
        and pieces[-1] not in ("date", "日期")
        and not any(p in other for p in pieces)
    ]


def shortenings(label: str) -> list[str]:
    """Parts of the label that may stand for it."""
    pieces, space = (_pieces(label), "") if is_chinese(label) else (label.split(), " ")
    if space and len(pieces) > 5:
        telling = [word for word in pieces if len(word) > 4]
        return [" ".join(telling[-2:]), " ".join(telling[-3:])] if len(telling) > 1 else []
    parts = [pieces[start:] for start in range(1, len(pieces)) if len(pieces[start]) > 1]
    if len(pieces) > 1 and pieces[-1] in _others("(generic)", "en") + _others("(generic)", "zh"):
        parts.append(pieces[:-1])
    texts = (space.join(part) for part in parts if part[0] not in _PARTICLES)
    return [text for text in texts if text not in _VAGUE and len(text) > len(space) + 1 and text[0].isalpha()]
