"""Batches of prepared examples, as tensors."""

import json
import lzma
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from everask.answering.proposers.parser.tensors import (
    Action,
    Batch,
    Kind,
    QuestionInput,
    Relation,
    SchemaInput,
)

Texts = Sequence[Sequence[int]]
_ROW, _UNKNOWN, _FEW = 128, 3, 4
SHARES = {"sheets": 0.68, "generated": 0.14, "spider": 0.11, "graphs": 0.07}
"""Of the batches, by where their questions come from."""


class Example(NamedTuple):
    question: QuestionInput
    steps: list[tuple[int, int, int]]


class Prepared(NamedTuple):
    """Texts are given by their places in `Corpus.texts`."""

    schema: SchemaInput
    texts: np.ndarray
    synonyms: dict[int, list[int]]
    """Other headers for some of the items."""
    origin: str
    examples: list[Example]


class Corpus(NamedTuple):
    taught: list[Prepared]
    held_out: list[Prepared]
    texts: list[tuple[int, ...]]
    """The tokens of every name and listed value. The first stands for padding."""


def read_prepared(paths: Sequence[Path]) -> Corpus:
    found: tuple[list[Prepared], list[Prepared]] = ([], [])
    places: dict[tuple[int, ...], int] = {(): 0}

    def placed(texts: list[list[int]]) -> list[int]:
        return [places.setdefault(tuple(text), len(places)) for text in texts]

    for path in paths:
        stored = json.loads(lzma.decompress(path.read_bytes()))
        schema, groups = SchemaInput(**stored["schema"]), defaultdict(list)
        for origin, question, steps in stored["examples"]:
            groups[origin].append(Example(QuestionInput(*question), steps))
        texts = np.array([*placed(schema.texts), 0])
        synonyms = {item: placed(others) for item, others in stored["synonyms"]}
        found[stored["held_out"]].extend(
            Prepared(schema, texts, synonyms, *group) for group in groups.items()
        )
    return Corpus(*found, list(places))


def _renamed(one: Prepared, question: QuestionInput, texts: Texts, rng: random.Random) -> dict[int, int]:
    """A header that the question spells is not chosen, since the word matches would not show it."""
    chosen = {item: rng.choice(others) for item, others in one.synonyms.items() if rng.random() < 0.5}
    said = set(question.tokens[1:-1])
    return {item: text for item, text in chosen.items() if said.isdisjoint(texts[text])}


def _varied(one: Prepared, example: Example, texts: Texts, rng: random.Random, most: int) -> Prepared:
    """With some columns, words and matches missing or changed, so that no schema is learned by heart."""
    schema, question, tokens = one.schema, example.question, example.question.tokens
    steps = [*example.steps, *question.previous]
    needed = {at for _, kind, at in steps if kind == Kind.ITEM}
    values = {at for _, kind, at in steps if kind == Kind.VALUE}
    needed |= {item for value, item, *_ in question.values if value in values}
    needed |= {schema.value_items[at] for at in values if at < len(schema.value_items)}
    needed |= {
        item for _, item, relation, fit in question.edges if relation == Relation.NAME_SAID and fit > 0.6
    }
    missing = max(rng.choice((0, 0, 0.15, 0.4)), 1 - most / len(question.items))
    items = [at for at in question.items if at in needed or schema.is_table[at] or rng.random() >= missing]
    edges, names = question.edges, one.texts.copy()
    if rng.random() < 0.06:
        edges = [edge for edge in edges if edge[2] > Relation.NAME_SPELLED]
    if rng.random() < 0.4:
        renamed, fading = _renamed(one, question, texts, rng), rng.choice((0, 0, 0.4, 0.7))
        names[list(renamed)] = list(renamed.values())
        kept = {
            Relation.SAME_WORD: 0,
            Relation.LIKE_WORD: fading,
            Relation.NAME_SAID: fading,
            Relation.NAME_SPELLED: 0,
        }
        edges = [(*e[:3], e[3] * kept.get(e[2], 1)) if e[1] in renamed else e for e in edges]
    if rng.random() < 0.3:  # names are known by their links, and not by their letters
        named = {
            at for _, _, start, stop, fit, _ in question.values if fit > 0.9 for at in range(start, stop)
        }
        tokens = [
            _UNKNOWN if rng.random() < (0.3 if at in named else 0.02) else t for at, t in enumerate(tokens)
        ]
    question = replace(question, items=items, edges=edges, tokens=tokens)
    return one._replace(texts=names, examples=[example._replace(question=question)])


def packed(texts: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    """Rows of tokens, with the position and the text of each; and where each text starts."""
    lengths = np.array([len(text) for text in texts])
    starts, at = np.zeros(len(texts), np.int64), 0
    for index in np.argsort(-lengths).tolist():
        at += -at % _ROW if at % _ROW + lengths[index] > _ROW else 0
        starts[index], at = at, at + lengths[index]
    positions = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    rows = np.zeros((3, at + -at % _ROW), np.int64)
    rows[:, np.repeat(starts, lengths) + positions] = (
        [token for text in texts for token in text],
        positions,
        np.repeat(np.arange(1, len(texts) + 1), lengths),
    )
    return rows.reshape(3, -1, _ROW), starts


def collated(sets: Sequence[Prepared], productions: int, texts: Texts | None) -> dict[str, Any]:
    """Of all the examples in `sets`. Given `texts`, the items' names are encoded with the questions."""
    chosen = [(one, example) for one in sets for example in one.examples]
    batch = Batch([(one.schema, example.question) for one, example in chosen], productions, _FEW)
    item_texts, value_texts = (
        np.array([one.texts[at] for (one, _), at in zip(chosen, places, strict=True)])
        for places in (batch.item_texts, batch.value_texts)
    )
    encoded: list[Sequence[int]] = [example.question.tokens[:_ROW] for _, example in chosen]
    if texts:
        names = np.unique(item_texts[item_texts > 0])
        item_texts = (np.searchsorted(names, item_texts) + len(encoded) + 1) * (item_texts > 0)
        encoded += [texts[name] for name in names]
    rows, starts = packed(encoded)
    places = np.full(batch.arrays["token_features"].shape[:2], -1)
    steps = np.full((len(chosen), -(-max(len(example.steps) for _, example in chosen) // _FEW) * _FEW, 3), -1)
    for row, (_, example) in enumerate(chosen):
        places[row, : len(encoded[row])] = starts[row] + np.arange(len(encoded[row]))
        item = -1
        for at, (slot, *action) in enumerate(example.steps):
            steps[row, at] = slot, (choice := batch.choice(row, Action(*action))), item
            item = choice - batch.starts[Kind.ITEM] if action[0] == Kind.ITEM else item
    arrays = batch.arrays | {
        **{name: batch.arrays[name].astype(bool) for name in ("value_spans", "number_spans")},
        "rows": rows,
        "token_places": places,
        "item_texts": item_texts,
        "value_texts": value_texts,
        "steps": steps,
        "kinds": np.repeat(
            np.arange(productions + 4), [1] * productions + np.diff(batch.starts)[1:].tolist()
        ),
        **dict(zip(("relation_places", "strengths"), batch.relations(), strict=True)),
    }
    sizes = {"nodes": batch.nodes, "texts": len(encoded) + 1, "first_value": batch.starts[Kind.VALUE]}
    return (
        {name: torch.from_numpy(array) for name, array in arrays.items()} | sizes | {"has_names": bool(texts)}
    )


def _shape(one: Prepared) -> tuple[int, ...]:
    question, steps = one.examples[0]
    sizes = len(question.items), len(question.tokens), len(question.previous), len(steps)
    return bool(question.previous), *(-(-size // _FEW) for size in sizes)


class Batches(torch.utils.data.IterableDataset):
    """Of like width. Where the encoder is tuned, a batch has fewer schemas, since their names must be encoded."""

    def __init__(self, corpus: Corpus, productions: int, is_tuned: bool) -> None:
        self._corpus, self._productions, self._is_tuned = corpus, productions, is_tuned
        self.most_items = 1000 if is_tuned else 12
        sizes = [len(one.examples) ** 0.8 for one in corpus.taught]
        totals = Counter[str]()
        for one, size in zip(corpus.taught, sizes, strict=True):
            totals[one.origin] += size
        self._weights = [
            SHARES[one.origin] * size / totals[one.origin]
            for one, size in zip(corpus.taught, sizes, strict=True)
        ]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        rng, (sets, _, texts) = random.Random(torch.initial_seed()), self._corpus
        pool, schemas, each = (3, 96, 4) if self._is_tuned else (100, 80, 1)
        while True:
            drawn = rng.choices(sets, self._weights, k=pool * schemas)
            chosen = [
                _varied(one, example, texts, rng, self.most_items)
                for one in sorted(drawn, key=lambda one: len(one.schema.tables))
                for example in rng.choices(one.examples, k=each)
            ]
            if not self._is_tuned:  # names cost nothing, so only padding matters
                chosen.sort(key=_shape)
            for first in rng.sample(range(0, len(chosen), schemas * each), pool):
                batch = chosen[first : first + schemas * each]
                yield collated(batch, self._productions, texts if self._is_tuned else None)
