"""Which records show data that is left out. They stay in the journal, and are kept from everyone who reads it.

It lies in the snapshot, so that a failed load changes nothing and the records return with the column.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from everask.language.tokens import words
from everask.query.data_model import DataModel

WITHHELD = "withheld.json"


def lesson_mark(number: int, given: str) -> str:
    """With its time, since another journal may come to serve the same snapshot."""
    return f"lesson {number} {given}"


def sentence_mark(sentence: str, document: str, place: str) -> str:
    """Where it stands, and nothing from which it could be guessed."""
    return f"sentence {document} {place} {len(sentence)}"


@dataclass(frozen=True)
class Withheld:
    marks: frozenset[str] = frozenset()
    """Of the records in which the load found a left-out value. A reply's or suggestion's is its id."""
    model: DataModel = field(default_factory=DataModel)

    @classmethod
    def read(cls, snapshot: Path) -> Self:
        path = snapshot / WITHHELD
        marks = json.loads(path.read_text(encoding="utf-8")) if path.exists() else ()
        return cls(frozenset(marks), DataModel.read(snapshot))

    @staticmethod
    def write(snapshot: Path, marks: Iterable[str]) -> None:
        (snapshot / WITHHELD).write_text(json.dumps(sorted(marks)), encoding="utf-8")

    @cached_property
    def _iris(self) -> re.Pattern[str] | None:
        columns = [iri for table in self.model.tables for iri in table.left_out]
        iris = "|".join(map(re.escape, [*columns, *self.model.left_out]))
        return re.compile(rf"(?:{iris})(?![\w.%-])") if iris else None

    def is_used_by(self, *queries: str | None) -> bool:
        """Whether a stored query, SPARQL or IRI refers to a left-out column or table."""
        return self._iris is not None and any(map(self._iris.search, filter(None, queries)))

    def is_asked_for(self, question: str) -> bool:
        """Whether it names a left-out column. An answer that was typed since the load may then be its value."""
        labels = (words(label) for table in self.model.tables for label in table.left_out.values())
        return any(f" {' '.join(label)} " in f" {' '.join(words(question))} " for label in labels)

    def hides_fact(self, fact: dict[str, Any]) -> bool:
        return self.is_used_by(*(fact[part]["value"] for part in ("subject", "predicate", "object"))) or any(
            sentence_mark(**evidence) in self.marks for evidence in fact["evidence"]
        )
