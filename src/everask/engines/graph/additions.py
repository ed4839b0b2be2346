"""The part of a snapshot that came from documents, kept apart from what was imported."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from everask.engines.graph.rdf import Statement

_FILE = "additions.json"


@dataclass
class Additions:
    stamp: str = ""
    """Which decisions these follow from."""
    statements: list[Statement] = field(default_factory=list)
    """Those that were not also imported."""
    quotes: dict[str, list[str]] = field(default_factory=dict)
    """A sentence, its document and its place there, by `key`."""
    placed: dict[str, Statement] = field(default_factory=dict)
    """Each accepted fact, by its id, as it stands in this data."""
    dormant: dict[str, str] = field(default_factory=dict)
    """For each of the others, why it is left out."""

    @staticmethod
    def key(subject: str, predicate: str, value: str) -> str:
        return f"{subject} {predicate} {value}"

    @classmethod
    def read(cls, folder: Path) -> "Additions":
        path = folder / _FILE
        return cls(**json.loads(path.read_text(encoding="utf-8"))) if path.exists() else cls()

    def write(self, folder: Path) -> None:
        (folder / _FILE).write_text(json.dumps(asdict(self)), encoding="utf-8")

    def taken_from(self, statements: Iterable[Statement]) -> Iterator[Statement]:
        own = set(map(tuple, self.statements))
        return (statement for statement in statements if statement not in own)
