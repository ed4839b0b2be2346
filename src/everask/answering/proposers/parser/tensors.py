"""What the parser's network reads, as lists, and as padded arrays. Training needs only this and NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

TOKEN_FEATURES, ITEM_FEATURES, VALUE_FEATURES, NUMBER_FEATURES = 6, 40, 6, 12
LOWER_LAYERS = (1, 4, 8)
"""Of the encoder. Its last layer blurs each word into the sentence, so these are read too."""


class Kind(IntEnum):
    """What an action points at. An *item* is a table or a column."""

    PRODUCTION = 0
    TOKEN = 1
    ITEM = 2
    VALUE = 3
    NUMBER = 4


class Action(NamedTuple):
    kind: int
    at: int


class Relation(IntEnum):
    """From a token to an item, between items, or from an action of the previous query to its item."""

    SAME_WORD = 0
    LIKE_WORD = 1
    NAME_SAID = 2
    NAME_SPELLED = 3
    WHOLE_VALUE = 4
    PART_OF_VALUE = 5
    IN_RANGE = 6
    COLUMN_OF = 7
    SAME_TABLE = 8
    REFERS_TO = 9
    JOINS = 10
    SAME_NAME = 11
    USED_BEFORE = 12


@dataclass
class SchemaInput:
    """The same for every question. Tables come first among the items."""

    texts: list[list[int]]
    """The tokens of each item's name, and then of each listed value."""
    tables: list[int]
    """Of each item; a table is its own."""
    features: list[list[float]]
    edges: list[tuple[int, int, int]]
    value_items: list[int]
    value_shares: list[float]

    def __post_init__(self) -> None:
        owners, size = np.array(self.tables), len(self.tables)
        self.feature_array = np.array(self.features, np.float32)
        self.edge_array = np.array(self.edges, np.int64).reshape(-1, 3)
        self.is_table = owners == np.arange(size)
        self.owners, self.value_owners = owners, np.array(self.value_items, np.int64)


class Found(NamedTuple):
    """A value that the question or the previous query has."""

    value: int
    """Among the listed values, or past them."""
    item: int
    start: int
    stop: int
    fit: float
    is_whole: bool


@dataclass
class QuestionInput:
    tokens: list[int]
    flags: list[int]
    """A bit for each of a token's features."""
    items: list[int]
    """Those worth considering, in order."""
    edges: list[tuple[int, int, int, float]]
    values: list[Found]
    numbers: list[tuple[int, int, list[float]]]
    previous: list[tuple[int, int, int]] = field(default_factory=list)
    """The slot, kind and target of each action of the previous query."""


def _padded(rows: Sequence[NDArray[Any]], multiples: Sequence[int], fill: float = 0) -> NDArray[Any]:
    """Each axis to a multiple of its own number."""
    shape = -(-np.maximum(np.max([row.shape for row in rows], axis=0), 1) // multiples) * multiples
    whole = np.full((len(rows), *shape), fill, rows[0].dtype)
    for at, row in enumerate(rows):
        whole[at][tuple(map(slice, row.shape))] = row
    return whole


class _Laid:
    """One question's arrays, over the items that it keeps."""

    def __init__(self, schema: SchemaInput, question: QuestionInput) -> None:
        self.items, length = np.array(question.items), len(question.tokens)
        self.item_places = np.full(len(schema.tables), -1)
        self.item_places[self.items] = np.arange(len(self.items))
        listed = np.flatnonzero(self.item_places[schema.value_owners] >= 0)
        found = [Found(*value) for value in question.values if self.item_places[value[1]] >= 0]
        extra = {value.value: value.item for value in found if value.value >= len(schema.value_items)}
        self.values = [*listed.tolist(), *extra]
        self.value_places = {value: at for at, value in enumerate(self.values)}
        self.value_items = self.item_places[[*schema.value_owners[listed], *extra.values()]]
        self.value_texts = np.array([*(listed + len(schema.tables)), *[-1] * len(extra)], np.int64)
        self.value_spans = np.zeros((len(self.values), length), np.float32)
        self.value_features = np.zeros((len(self.values), VALUE_FEATURES), np.float32)
        self.value_features[: len(listed), 0] = 1
        self.value_features[: len(listed), 1] = np.array(schema.value_shares)[listed]
        for value in found:
            at = self.value_places[value.value]
            self.value_spans[at, value.start : value.stop] = 1
            said = (1, value.fit, value.is_whole, 0) if value.stop else (0, 0, 0, 1)
            self.value_features[at, 2:] = np.maximum(self.value_features[at, 2:], said)
        self.number_spans = np.zeros((len(question.numbers), length), np.float32)
        for at, (start, stop, _) in enumerate(question.numbers):
            self.number_spans[at, start:stop] = 1
        figures = [features for _, _, features in question.numbers]
        self.number_features = np.array(figures, np.float32).reshape(-1, NUMBER_FEATURES)


class Batch:
    """The *nodes* are tokens, items and the previous actions. The *choices* are in the order of `Kind`."""

    def __init__(
        self, pairs: Sequence[tuple[SchemaInput, QuestionInput]], productions: int, few: int = 1
    ) -> None:
        """With `few`, sizes are rounded up to its multiples, as PyTorch compiles a kernel for each shape."""
        many = few * few
        self._pairs, self.laid = pairs, [_Laid(*pair) for pair in pairs]
        laid, bits = self.laid, 1 << np.arange(TOKEN_FEATURES)
        flags = [(np.array(q.flags)[:, None] & bits > 0).astype(np.float32) for _, q in pairs]
        features = [schema.feature_array[one.items] for (schema, _), one in zip(pairs, laid, strict=True)]
        self.arrays: dict[str, NDArray[Any]] = {
            "token_features": _padded(flags, (few, 1)),
            "item_features": _padded(features, (few, 1)),
            "value_features": _padded([one.value_features for one in laid], (many, 1)),
            "value_items": _padded([one.value_items for one in laid], (many,), -1),
            "number_features": _padded([one.number_features for one in laid], (few, 1)),
            "value_spans": _padded([one.value_spans for one in laid], (many, few)),
            "number_spans": _padded([one.number_spans for one in laid], (few, few)),
        }
        sizes = [self.arrays[f"{name}_features"].shape[1] for name in ("token", "item", "value", "number")]
        self.starts: list[int] = np.cumsum([0, productions, *sizes]).tolist()
        steps = [
            np.array([(slot, self.choice(row, Action(*action))) for slot, *action in q.previous], np.int64)
            for row, (_, q) in enumerate(pairs)
        ]
        self.arrays["previous"] = _padded(
            [step.reshape(-1, 2) for step in steps], (few if any(map(len, steps)) else 1, 1), -1
        )
        self.nodes = sizes[0] + sizes[1] + self.arrays["previous"].shape[1]
        self.item_texts = _padded([one.items for one in laid], (few,), -1)
        self.value_texts = _padded([one.value_texts for one in laid], (many,), -1)

    def choice(self, row: int, action: Action) -> int:
        one = self.laid[row]
        if action.kind == Kind.ITEM:
            return self.starts[Kind.ITEM] + int(one.item_places[action.at])
        return self.starts[action.kind] + (
            one.value_places[action.at] if action.kind == Kind.VALUE else action.at
        )

    def action(self, row: int, choice: int) -> Action:
        kind = sum(choice >= start for start in self.starts[1:])
        at, one = choice - self.starts[kind], self.laid[row]
        return Action(
            kind, int(one.items[at]) if kind == Kind.ITEM else one.values[at] if kind == Kind.VALUE else at
        )

    def relations(self) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """The places that are not zero in the array (question, node, node, relation), flattened; and their values."""
        first_item = self.starts[Kind.ITEM] - self.starts[Kind.TOKEN]
        first_previous = self.starts[Kind.VALUE] - self.starts[Kind.TOKEN]
        places, strengths = [], []
        for row, ((schema, question), one) in enumerate(zip(self._pairs, self.laid, strict=True)):
            nodes = np.where(one.item_places < 0, -1, one.item_places + first_item)
            said, fixed = np.array(question.edges).reshape(-1, 4), schema.edge_array
            owners, kept = schema.owners[one.items], nodes[one.items]
            left, right = np.nonzero(owners[:, None] == owners)
            used = [(at, item) for at, (_, kind, item) in enumerate(question.previous) if kind == Kind.ITEM]
            before = np.array(used, np.int64).reshape(-1, 2)
            groups = (
                (said[:, 0].astype(int), nodes[said[:, 1].astype(int)], said[:, 2].astype(int), said[:, 3]),
                (nodes[fixed[:, 0]], nodes[fixed[:, 1]], fixed[:, 2], 1),
                (kept[left], kept[right], Relation.SAME_TABLE, 1),
                (before[:, 0] + first_previous, nodes[before[:, 1]], Relation.USED_BEFORE, 1),
            )
            for start, end, relation, strength in groups:
                place = ((row * self.nodes + start) * self.nodes + end) * len(Relation) + relation
                places.append(place[valid := (start >= 0) & (end >= 0)])
                strengths.append(np.broadcast_to(strength, valid.shape)[valid])
        return np.concatenate(places), np.concatenate(strengths).astype(np.float32)
