"""Batches of prepared examples, as tensors."""

import json
import lzma
import random
from collections import defaultdict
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

_ROW, _UNKNOWN = 128, 3
SHARES = {"sheets": 0.58, "generated": 0.22, "spider": 0.12, "graphs": 0.08}
"""Of the batches, by where their questions come from."""


class Example(NamedTuple):
    question: QuestionInput
    steps: list[tuple[int, int, int]]


class Prepared(NamedTuple):
    schema: SchemaInput
    origin: str
    examples: list[Example]


def read_prepared(paths: Sequence[Path]) -> tuple[list[Prepared], list[Prepared]]:
    """The sets to train on, and those held out."""
    found: tuple[list[Prepared], list[Prepared]] = ([], [])
    for path in paths:
        stored = json.loads(lzma.decompress(path.read_bytes()))
        schema, groups = SchemaInput(**stored["schema"]), defaultdict(list)
        for origin, question, steps in stored["examples"]:
            groups[origin].append(Example(QuestionInput(*question), steps))
        found[stored["held_out"]].extend(Prepared(schema, *group) for group in groups.items())
    return found


def _varied(schema: SchemaInput, example: Example, rng: random.Random, most: int) -> QuestionInput:
    """With some columns, words and matches missing, so that no schema is learned by heart."""
    question, tokens = example.question, example.question.tokens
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
    edges = question.edges
    if rng.random() < 0.12:
        edges = [edge for edge in edges if edge[2] > Relation.NAME_SPELLED]
    if rng.random() < 0.3:  # names are known by their links, and not by their letters
        named = {
            at for _, _, start, stop, fit, _ in question.values if fit > 0.9 for at in range(start, stop)
        }
        tokens = [
            _UNKNOWN if rng.random() < (0.3 if at in named else 0.02) else t for at, t in enumerate(tokens)
        ]
    return replace(question, items=items, edges=edges, tokens=tokens)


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


def collated(
    chosen: Sequence[tuple[SchemaInput, Example]], productions: int, is_frozen: bool
) -> dict[str, Any]:
    """For a frozen encoder the schemas' texts are given apart, since their vectors can be kept."""
    batch = Batch([(schema, example.question) for schema, example in chosen], productions)
    texts = [example.question.tokens[:_ROW] for _, example in chosen]
    numbers: dict[tuple[int, ...], int] = {}
    by_schema: dict[int, np.ndarray] = {}
    for schema in {id(schema): schema for schema, _ in chosen}.values():
        own = [numbers.setdefault(tuple(text), len(texts) + len(numbers) + 1) for text in schema.texts]
        by_schema[id(schema)] = np.array([*own, 0])
    rows, starts = packed(texts if is_frozen else [*texts, *numbers])
    places = np.full(batch.arrays["token_features"].shape[:2], -1)
    steps = np.full((len(chosen), max(len(example.steps) for _, example in chosen), 3), -1)
    for row, (_, example) in enumerate(chosen):
        places[row, : len(texts[row])] = starts[row] + np.arange(len(texts[row]))
        item = -1
        for at, (slot, *action) in enumerate(example.steps):
            steps[row, at] = slot, (choice := batch.choice(row, Action(*action))), item
            item = choice - batch.starts[Kind.ITEM] if action[0] == Kind.ITEM else item
    lookups = [by_schema[id(schema)] for schema, _ in chosen]
    arrays = batch.arrays | {
        **{name: batch.arrays[name].astype(bool) for name in ("value_spans", "number_spans")},
        "rows": rows,
        "token_places": places,
        "item_texts": np.array([own[at] for own, at in zip(lookups, batch.item_texts, strict=True)]),
        "value_texts": np.array([own[at] for own, at in zip(lookups, batch.value_texts, strict=True)]),
        "steps": steps,
        "kinds": np.repeat(
            np.arange(productions + 4), [1] * productions + np.diff(batch.starts)[1:].tolist()
        ),
        **dict(zip(("relation_places", "strengths"), batch.relations(), strict=True)),
    }
    sizes = {
        "nodes": batch.nodes,
        "texts": len(texts) + len(numbers) + 1,
        "first_value": batch.starts[Kind.VALUE],
    }
    return (
        {name: torch.from_numpy(array) for name, array in arrays.items()}
        | sizes
        | {"names": list(numbers) * is_frozen}
    )


def _shape(pair: tuple[SchemaInput, Example]) -> tuple[int, ...]:
    question = pair[1].question
    return (
        bool(question.previous),
        int(2 * np.log2(len(question.items))),
        len(pair[1].steps) + len(question.tokens),
    )


class Batches(torch.utils.data.IterableDataset):
    """A batch has a few schemas, whose names are encoded once, and they are of like width."""

    def __init__(
        self, sets: Sequence[Prepared], productions: int, schemas: int, each: int, is_frozen: bool
    ) -> None:
        self._sets, self._productions, self._schemas, self._each = sets, productions, schemas, each
        self._is_frozen, self.most_items = is_frozen, 12 if is_frozen else 1000
        sizes = [len(one.examples) ** 0.8 for one in sets]
        totals = {
            origin: sum(n for n, s in zip(sizes, sets, strict=True) if s.origin == origin)
            for origin in SHARES
        }
        self._weights = [
            SHARES[one.origin] * n / totals[one.origin] for n, one in zip(sizes, sets, strict=True)
        ]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        rng, pool = random.Random(torch.initial_seed()), 50 if self._is_frozen else 3
        while True:
            drawn = rng.choices(self._sets, self._weights, k=pool * self._schemas)
            chosen = [
                (one.schema, example._replace(question=_varied(one.schema, example, rng, self.most_items)))
                for one in sorted(drawn, key=lambda one: len(one.schema.tables))
                for example in rng.choices(one.examples, k=self._each)
            ]
            size = self._schemas * self._each
            if self._is_frozen:  # names cost nothing, so only padding matters
                chosen.sort(key=_shape)
            for first in rng.sample(range(0, len(chosen), size), pool):
                yield collated(chosen[first : first + size], self._productions, self._is_frozen)
