"""A language's ways of saying each construct, read from the text files in its folder.

Under a heading `[rule]`, each line is one alternative; `3* ` before it makes it thrice as likely. In a line,
`(a|b|)` is a choice, `<rule>` another rule and `{slot}` a text given by the caller. An alternative whose slot
is not given is passed over; `{?slot}` needs the slot but says nothing. Three marks say where conditions may
stand: `^` before a noun, `@` as a phrase and `&` as a phrase or a relative clause.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from random import Random

BEFORE, AFTER, CLAUSE, GAP = "\x01", "\x02", "\x03", "\x04"
"""The marks as they stand in a text, and a place where Chinese may need a space around a Latin word."""

Slots = Mapping[str, str | Sequence[str] | None]
Part = tuple[str, "str | Choice"]
Choice = list[list[Part]]
_MARKS = str.maketrans("^@&", BEFORE + AFTER + CLAUSE)
_TOKEN = re.compile(r"[(|)]|<[\w.]+>|\{\??\w+\}|[^(|)<{]+|.")


class Unfit(Exception):
    """The table lacks what this question needs."""


def lines_of(path: Path) -> Iterator[str]:
    lines = map(str.strip, path.read_text(encoding="utf-8").splitlines())
    return (line for line in lines if line and not line.startswith("# "))


def _parse(tokens: Iterator[str]) -> Choice:
    choice: Choice = [[]]
    for token in tokens:
        if token == ")":
            break
        if token == "|":
            choice.append([])
        elif token == "(":
            choice[-1].append(("choice", _parse(tokens)))
        elif token[0] in "<{" and len(token) > 1:
            choice[-1].append(("rule" if token[0] == "<" else "slot", token[1:-1]))
        else:
            choice[-1].append(("text", token.translate(_MARKS)))
    return choice


class Phrasing:
    def __init__(self, language: str) -> None:
        self.rules: dict[str, Choice] = {}
        for path in sorted((Path(__file__).parent / language).glob("*.txt")):
            for line in lines_of(path):
                if line.startswith("["):
                    rule = self.rules.setdefault(line[1:-1], [])
                    continue
                weighted = re.match(r"(\d+)\* ", line)
                times, text = (int(weighted[1]), line[weighted.end() :]) if weighted else (1, line)
                rule += _parse(iter(_TOKEN.findall(text))) * times

    def say(self, rule: str, slots: Slots, random: Random) -> str | None:
        """None if the language has no such rule, or no alternative that makes do with these slots."""
        return self._choose(self.rules.get(rule, []), slots, random)

    def _choose(self, choice: Choice, slots: Slots, random: Random) -> str | None:
        while choice:
            parts = choice[int(random.random() * len(choice))]
            if (text := self._fill(parts, slots, random)) is not None:
                return text
            choice = [other for other in choice if other is not parts]
        return None

    def _fill(self, parts: list[Part], slots: Slots, random: Random) -> str | None:
        text = ""
        for kind, part in parts:
            if kind == "text":
                piece = part
            elif kind == "slot" and part[0] == "?":
                piece = "" if slots.get(part[1:]) else None
            elif kind == "slot":
                piece = slots.get(part) or None
                piece = piece if piece is None or isinstance(piece, str) else random.choice(piece)
            else:
                piece = self._choose(self.rules[part] if kind == "rule" else part, slots, random)
            if piece is None:
                return None
            text += piece
        return text


@cache
def phrasing_of(language: str) -> Phrasing:
    return Phrasing(language)
