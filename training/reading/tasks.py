"""Graphs to be grown from texts, with the facts that are true: what the pipeline's weights are fitted on."""

import json
import random
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from everask import Workspace
from everask.graph import rdf
from training.reading.examples import described, rows
from training.reading.statements import office_documents

Triple = tuple[str, str, str]
"""Two names, with a relation's label between them."""


class Task(NamedTuple):
    texts: list[str]
    true: set[Triple]
    kept: set[Triple]
    """What the graph has."""
    names: dict[str, str | None]
    """The graph's things, each with its class if it has one."""
    descriptions: dict[str, str | None]

    def workspace(self, folder: Path) -> Workspace:
        """Made once in the folder, beside texts.jsonl."""
        if (folder / "workspace").exists():
            return Workspace.open(folder / "workspace")

        def iri(kind: str, name: str) -> str:
            return f"<http://example.org/{kind}/{quote(name, safe='')}>"

        lines = [f"{iri('e', h)} {iri('p', p)} {iri('e', t)} ." for h, p, t in self.kept]
        for name, kind in self.names.items():
            lines += [f"{iri('e', name)} <{rdf.LABEL}> {json.dumps(name, ensure_ascii=False)} ."]
            lines += [f"{iri('e', name)} <{rdf.TYPE}> {iri('c', kind)} ."] if kind else []
        for label, description in self.descriptions.items():
            lines += [f"{iri('p', label)} <{rdf.LABEL}> {json.dumps(label)} ; a <{rdf.RDF}Property> ."]
            lines += (
                [f"{iri('p', label)} <{rdf.COMMENTS[0]}> {json.dumps(description)} ."] if description else []
            )
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "graph.ttl").write_text("\n".join(sorted(lines)) + "\n", encoding="utf-8")
        (folder / "texts.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in self.texts))
        return Workspace.create(folder / "workspace", [folder / "graph.ttl"])


def triples(documents: Iterable[dict[str, Any]], known: dict[str, Any]) -> set[Triple]:
    return {
        (row["entities"][h]["name"], known.get(name, {}).get("label", name), row["entities"][t]["name"])
        for row in documents
        for h, name, t in row["triples"]
    }


def thinned(
    documents: Sequence[dict[str, Any]],
    known: dict[str, Any],
    facts: float,
    names: float,
    typed: bool,
    seed: int = 0,
) -> Task:
    """The graph keeps these shares of the facts and of the names."""
    chance, true = random.Random(seed), triples(documents, known)
    kinds = {entity["name"]: entity["type"] for row in documents for entity in row["entities"]}
    things = {name: kinds[name] if typed else None for name in sorted(kinds) if chance.random() < names}
    kept = {
        fact for fact in sorted(true) if chance.random() < facts and fact[0] in things and fact[2] in things
    }
    descriptions = {row["label"]: row["description"] for row in known.values()}
    used = {label: descriptions.get(label) for _, label, _ in true}
    return Task([row["text"] for row in documents], true, kept, things, used)


def webnlg(data: Path) -> Task:
    """The graph has the facts of the training texts."""
    known, train, test = (
        described(data / "webnlg"),
        *(list(rows(data / "webnlg", s)) for s in ("train", "test")),
    )
    return thinned(train + test, known, 0, 1, typed=False)._replace(kept=triples(train, known))


def tasks(data: Path) -> dict[str, Task]:
    """Large and small, rich and nearly empty, with classes and without."""
    chance, full = random.Random(0), webnlg(data)
    texts, articles = list(rows(data / "webnlg", "train")), list(rows(data / "redocred", "dev"))
    found = {
        "webnlg": full,
        "webnlg-thin": thinned(
            chance.sample(texts, 400), described(data / "webnlg"), 0.2, 0.85, False
        )._replace(true=full.true),
        "redocred": thinned(articles[:60], described(data / "redocred"), 0.6, 0.9, False),
    }
    for seed in range(24):
        documents, known = office_documents(chance.choice([1, 2, 4, 8, 12]), chance)
        found[f"office-{seed}"] = thinned(
            documents, known, chance.choice([0, 0.3, 0.5]), chance.choice([0.6, 1]), seed % 2 == 0, seed
        )
    return found
