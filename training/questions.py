"""Question sets to train on."""

import json
import random
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import pyoxigraph

from everask.answering.answerer import Answerer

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
        return _from_queries(folder, answerer)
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


def _columns(names: list[str] | None, answerer: Answerer) -> frozenset[str] | None:
    """The properties for names such as staff.salary."""

    def key(text: str) -> str:
        return re.sub(r"[\W_]", "", unquote(text).lower())

    iris = {
        key(iri.partition("/table/")[2].replace("/column/", "")): iri
        for iri in answerer.graph.store.properties
    }
    return None if names is None else frozenset(iris[key(name)] for name in names if key(name) in iris)


def _from_queries(folder: Path, answerer: Answerer) -> list[Item]:
    turtle = graph_file(folder).read_text(encoding="utf-8")
    prefixes = dict(re.findall(r"@prefix\s+([\w-]*):\s*<([^>]*)>", turtle))
    store = pyoxigraph.Store()
    store.load(turtle, pyoxigraph.RdfFormat.TURTLE)
    items = []
    for line in (folder / "questions.tsv").read_text(encoding="utf-8").splitlines():
        kind, question, sparql = line.split("\t")
        if sparql == "-":
            items.append(Item(question, kind, None))
            continue
        found = store.query(sparql, prefixes=prefixes)
        answers = (
            [str(bool(found)).lower()]
            if isinstance(found, pyoxigraph.QueryBoolean)
            else [
                row[0].value
                for row in found
                if row[0] is not None  # type: ignore[union-attr]
            ]
        )
        names = re.findall(r"(?<![\w/])([\w-]*):([\w.-]*\w)", sparql)
        iris = {prefixes[prefix] + name for prefix, name in names if prefix in prefixes}
        iris |= set(re.findall(r"<(\S+?)>", sparql))
        items.append(Item(question, kind, answers, frozenset(iris & set(answerer.graph.store.properties))))
    return items
