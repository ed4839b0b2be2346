"""The part of a snapshot that came from documents, kept apart from what was imported."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

Statement = tuple[str, str, str]
_FILE = "additions.json"


@dataclass
class Additions:
    stamp: str = ""
    """Which decisions these follow from."""
    statements: list[Statement] = field(default_factory=list)
    quotes: dict[str, list[str]] = field(default_factory=dict)
    """A sentence, its document and its place there, by `key`."""

    @staticmethod
    def key(subject: str, predicate: str, value: str) -> str:
        return f"{subject} {predicate} {value}"

    @classmethod
    def read(cls, folder: Path) -> "Additions":
        if not (folder / _FILE).exists():
            return cls()
        stored = json.loads((folder / _FILE).read_text(encoding="utf-8"))
        return cls(
            stored["stamp"], [tuple(statement) for statement in stored["statements"]], stored["quotes"]
        )

    def after(self, imported: Iterable[Statement], folder: Path) -> Iterator[Statement]:
        """The imported statements, then these. One that was also imported must outlast its withdrawal."""
        own = dict.fromkeys(self.statements)
        for statement in imported:
            if own:
                own.pop(statement, None)
            yield statement
        yield from own
        (folder / _FILE).write_text(json.dumps(asdict(self) | {"statements": list(own)}), encoding="utf-8")

    def taken_from(self, statements: Iterable[Statement]) -> Iterator[Statement]:
        own = set(self.statements)
        return (statement for statement in statements if statement not in own)
