"""Graphs to be grown from texts, with the facts that are true: what the pipeline's weights are fitted on."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from everask import Workspace
from everask.engines.graph import rdf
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


def _narrowed(documents: list[dict[str, Any]], count: int, chance: random.Random) -> list[dict[str, Any]]:
    """With only so many of their relations, so that the texts also state what the graph has no property for."""
    counts = Counter(name for row in documents for _, name, _ in row["triples"])
    kept = chance.sample([name for name, _ in counts.most_common(3 * count + 6)], min(count, len(counts)))
    return [row | {"triples": [fact for fact in row["triples"] if fact[1] in kept]} for row in documents]


def _with_aliases(task: Task, documents: list[dict[str, Any]]) -> Task:
    """A fact is as true under another name that the text gives a thing."""
    aliases = defaultdict[str, set[str]](set)
    for entity in (entity for row in documents for entity in row["entities"]):
        aliases[entity["name"]] |= {entity["name"], *(mention["text"] for mention in entity["mentions"])}
    return task._replace(true={(s, p, o) for h, p, t in task.true for s in aliases[h] for o in aliases[t]})


def tasks(data: Path) -> dict[str, Task]:
    """Large and small, rich and nearly empty, with classes and without."""
    chance, full = random.Random(0), webnlg(data)
    texts, articles = list(rows(data / "webnlg", "train", "test")), list(rows(data / "redocred", "dev"))
    of_texts, of_articles = described(data / "webnlg"), described(data / "redocred")
    found = {
        "webnlg": full,
        "webnlg-thin": thinned(chance.sample(texts, 300), of_texts, 0.2, 0.85, False)._replace(
            true=full.true
        ),
        "redocred": _with_aliases(thinned(articles[:40], of_articles, 0.6, 0.9, False), articles[:40]),
    }
    for seed in range(48):
        count, shares = (
            chance.choice([1, 2, 4, 8, 12]),
            (chance.choice([0, 0.3, 0.6]), chance.choice([0.6, 1])),
        )
        found[f"office-{seed}"] = thinned(*office_documents(count, chance), *shares, seed % 2 == 0, seed)
        if seed < 10:
            some = _narrowed(chance.sample(articles, 16), 2 + count, chance)
            found[f"articles-{seed}"] = _with_aliases(
                thinned(some, of_articles, *shares, seed % 2 == 0), some
            )
        if seed < 16:
            start = chance.randrange(len(texts) - 150)  # neighbours are about one domain
            some = _narrowed(texts[start : start + 150 : 3], 2 + count, chance)
            found[f"texts-{seed}"] = thinned(some, of_texts, *shares, False)._replace(true=full.true)
    return found
