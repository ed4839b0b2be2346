"""Training groups from labelled sentences. Relations that any reported figure treats as unseen are left out."""

import gzip
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from everask.models.sentences import SentenceEncoder
from everask.reading.hypotheses import gloss, wordings
from everask.reading.pairs import Pair, Relation

Group = list[tuple[Pair, str, str]]
"""A pair, wording and gloss that hold, and then three that do not."""

_LIKE_CONLL04 = ("employer", "residence", "headquarters location", "killed by")
_SYMMETRIC = ("sister city", "shares border with", "brother", "sister")
_LIKE_HELD_OUT = (
    "brother",
    "sister",
    "located next to body of water",
    "parent organization",
    "parent company",
)


class Example(NamedTuple):
    pair: Pair
    labels: frozenset[str]
    """Every relation that holds."""
    unrelated: list[Pair]
    """Other pairs of the same text that share one mention with it."""


def rows(folder: Path, *splits: str) -> Iterator[dict[str, Any]]:
    for path in (path for split in splits for path in folder.glob(f"{split}.jsonl*")):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
            yield from map(json.loads, file)


def described(folder: Path) -> dict[str, dict[str, Any]]:
    return json.loads((folder / "relations.json").read_text(encoding="utf-8"))


def held_out(data: Path) -> set[str]:
    splits, known = json.loads((data / "fewrel/splits.json").read_text()), described(data / "fewrel")
    labels = {known[name]["label"] for key in splits if key.startswith("m10") for name in splits[key]["test"]}
    return labels | {row["asked"] for row in rows(data / "uwre", "test")} | {*_LIKE_CONLL04, *_LIKE_HELD_OUT}


def _span(mention: dict[str, Any], shift: int = 0) -> tuple[int, int]:
    return mention["start"] - shift, mention["end"] - shift


def _sentence_examples(folder: Path) -> Iterator[tuple[str, Example]]:
    known = described(folder)
    for row in rows(folder, "train", "dev"):
        if row["relation"]:
            label = known[row["relation"]]["label"]
            yield (
                label,
                Example(Pair(row["text"], _span(row["head"]), _span(row["tail"])), frozenset([label]), []),
            )


def _document_examples(folder: Path) -> Iterator[tuple[str, Example]]:
    """Pairs within a sentence, and from the opening name of one sentence into the next."""
    known = described(folder)
    for row in rows(folder, "dev", "test"):
        gold, evidence = defaultdict(set), {}
        for (head, name, tail), sentences in zip(row["triples"], row["evidence"], strict=True):
            gold[head, tail].add(known[name]["label"])
            evidence[head, tail, known[name]["label"]] = set(sentences)
        kinds = [entity["type"] for entity in row["entities"]]
        spots = [
            {
                at: m
                for at, entity in enumerate(row["entities"])
                for m in entity["mentions"][::-1]
                if start <= m["start"] < end
            }
            for start, end in row["sentences"]
        ]
        for number, own in enumerate(spots):
            windows = [(number, own, None)]
            if number and (earlier := spots[number - 1]):
                topic = min(earlier, key=lambda at: earlier[at]["start"])
                windows += [] if topic in own else [(number - 1, own | {topic: earlier[topic]}, topic)]
            for first, mentions, topic in windows:
                start, end = row["sentences"][first][0], row["sentences"][number][1]
                pairs = {
                    (h, t): Pair(row["text"][start:end], _span(mentions[h], start), _span(mentions[t], start))
                    for h, t in permutations(mentions, 2)
                    if topic in (None, h, t) and max(mentions[h]["end"], mentions[t]["end"]) <= end
                }
                for (h, t), pair in pairs.items():
                    others = [k for k in pairs if not gold.get(k) and (k[0] == h or k[1] == t)]
                    alike = [k for k in others if (kinds[k[0]], kinds[k[1]]) == (kinds[h], kinds[t])]
                    for label in sorted(gold.get((h, t), ())):
                        if number in evidence[h, t, label] <= {0, first, number}:
                            unrelated = [pairs[k] for k in dict.fromkeys(alike + others[: 2 + len(alike)])]
                            yield label, Example(pair, frozenset(gold[h, t]), unrelated)


def labelled_groups(data: Path, each: int, chance: random.Random) -> list[Group]:
    """Up to `each` groups for a relation from each set, and twice that from whole documents."""
    excluded, examples = held_out(data), defaultdict[str, list[Example]](list)
    sources = [
        _sentence_examples(data / "fewrel"),
        _sentence_examples(data / "uwre"),
        _document_examples(data / "redocred"),
    ]
    for source, size in zip(sources, (3 * each // 2, 2 * each // 3, 2 * each), strict=True):
        found = defaultdict(list)
        for label, example in source:
            if label not in excluded and len(example.pair.parts[2].split()) < 36:
                found[label].append(example)
        for label, group in found.items():
            examples[label] += chance.sample(group, min(size, len(group)))
    known = {
        row["label"]: row
        for name in ("uwre", "redocred", "fewrel")
        for row in described(data / name).values()
    }
    templates = {row["label"]: row["templates"] for row in described(data / "uwre").values()}
    labels, encoder = sorted(examples), SentenceEncoder()
    sides = [
        np.stack(
            [encoder.encode([side(e.pair) for e in examples[label][:30]]).mean(axis=0) for label in labels]
        )
        for side in (lambda pair: pair.subject, lambda pair: pair.object)
    ]
    sides = [
        (side := rough - rough.mean(axis=0)) / np.linalg.norm(side, axis=1, keepdims=True) for rough in sides
    ]
    likeness, meanings = sum(side @ side.T for side in sides), encoder.encode(labels)

    def worded(label: str) -> tuple[str, str]:
        if templates.get(label) and chance.random() < 0.2:
            template = chance.choice(templates[label])
            if re.sub(r"\{(head|tail)\}", "", template).count("{") == 0:
                return template.format(head="{0}", tail="{1}"), ""
        relation = Relation(label, label, known[label]["description"])
        wording = chance.choice([wordings(relation)[0], *wordings(relation)])
        return wording, gloss(relation) if chance.random() < 0.5 else ""

    groups = []
    for at, label in enumerate(labels):
        # Relations between the same kinds of thing are the instructive rivals, unless they nearly mean the same.
        rivals = [labels[o] for o in np.argsort(-likeness[at]) if meanings[at] @ meanings[o] < 0.8]
        for pair, true, unrelated in examples[label]:
            own = worded(label)
            wrong = [(other, *own) for other in chance.sample(unrelated, min(2, len(unrelated)))]
            if label not in _SYMMETRIC and chance.random() < 0.4 and len(wrong) < 2:
                wrong.append((pair.reversed(), *own))
            while len(wrong) < 3:
                rival = chance.choice(rivals[: chance.choice([8, 25, len(rivals)])])
                wrong += [] if rival in true else [(pair, *worded(rival))]
            groups.append([(pair, *own), *wrong])
    return groups
