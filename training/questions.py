"""Question sets to train on."""

import json
import random
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from everask.answering.answerer import Answerer
from training.gold import read_gold

WRITTEN = Path(__file__).parent / "graphs"


@dataclass(frozen=True)
class Item:
    question: str
    kind: str
    answers: list[str] | None
    """None if the data cannot answer."""
    properties: frozenset[str] | None = None
    """The IRIs that the intended query uses, where that is known."""


def graph_file(folder: Path) -> Path:
    return next(folder.glob("graph.*"), folder / "tables")


def read_items(folder: Path, answerer: Answerer, limit: int) -> list[Item]:
    """From questions.tsv, which has queries, or else a seeded sample of train.jsonl, which has answers."""
    if (folder / "questions.tsv").exists():
        known = set(answerer.graph.store.properties)
        return [
            Item(gold.question, gold.kind, gold.answers, gold.uses & known or _columns(gold.uses, answerer))
            for gold in read_gold(folder)
        ]
    rows = [
        json.loads(line) for line in (folder / "train.jsonl").read_text(encoding="utf-8").split("\n") if line
    ]
    rows = [row for row in rows if row.get("kind") != "sparse"]  # the graph holds little but their answers
    random.Random(0).shuffle(rows)
    return [
        Item(
            row["question"], row.get("kind", "other"), row["answers"], _columns(row.get("columns"), answerer)
        )
        for row in (rows if folder.parent == WRITTEN else rows[:limit])
    ]


def _columns(names: Iterable[str] | None, answerer: Answerer) -> frozenset[str] | None:
    """The properties for names such as staff.salary."""

    def key(text: str) -> str:
        return re.sub(r"[\W_]", "", unquote(text).lower())

    iris = {
        key(iri.partition("/table/")[2].replace("/column/", "")): iri
        for iri in answerer.graph.store.properties
    }
    return None if names is None else frozenset(iris[key(name)] for name in names if key(name) in iris)
