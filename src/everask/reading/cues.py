"""The words that mark denials, plans, pronouns and lists, for each language."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class Cues:
    denials: frozenset[str]
    hedges: frozenset[str]
    provisos: frozenset[str]
    intentions: frozenset[str]
    pronouns: frozenset[str]
    pointers: frozenset[str]
    joiners: frozenset[str]
    others: frozenset[str]
    examples: frozenset[str]
    titles: frozenset[str]
    endings: frozenset[str]


@cache
def cues(language: str) -> Cues:
    table = tomllib.loads((files(__package__) / "cues.toml").read_text(encoding="utf-8"))[language]
    return Cues(
        **{name: frozenset(row.split() if isinstance(row, str) else row) for name, row in table.items()}
    )
