"""Running the parser's network: the likeliest sequences of actions, by beam search."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from everask.answering.proposers.parser import grammar
from everask.answering.proposers.parser.tensors import (
    LOWER_LAYERS,
    Action,
    Batch,
    Kind,
    QuestionInput,
    Relation,
    SchemaInput,
)
from everask.models import hub
from everask.models.encoder import Vectors
from everask.models.runtime import LAST_LAYER, MOST_TOKENS, Runtime, layer_output, open_session, thread_count
from everask.models.sentences import MULTILINGUAL, mean_states
from everask.progress import Progress, silent

WEIGHTS = Path(__file__).with_name("weights")
BEAM, _MOST_ACTIONS, _MOST_THREADS = 8, 80, 4
_HOPELESS = 5.0
"""A sequence whose log probability is this far below the best is dropped."""


def encoder_files(progress: Progress = silent) -> hub.ModelFiles:
    """Downloaded and converted, unless the cache has them."""
    additions = WEIGHTS / "encoder.npz"  # only training on a GPU makes them
    return hub.model_files(MULTILINGUAL, progress, additions if additions.exists() else None)


class Hypothesis(NamedTuple):
    score: float
    """Its log probability."""
    choices: tuple[int, ...] = ()
    stack: grammar.Stack = (0,)
    item: int = -1
    """The place of the column that a value would belong to."""


class Network:
    def __init__(self) -> None:
        files = encoder_files()
        self.runtime = Runtime(
            files.tokenizer, files.network, MOST_TOKENS, min(thread_count(), _MOST_THREADS)
        )
        self._reader, self._decoder = (
            open_session(WEIGHTS / f"{name}.onnx", 1) for name in ("reader", "decoder")
        )
        self._allowed = np.array(grammar.allowed())

    def vectors(self, texts: Sequence[Sequence[int]]) -> Vectors:
        return mean_states(self.runtime, [(ids, [0] * len(ids)) for ids in texts], LAST_LAYER)

    def _read(self, batch: Batch, tokens: list[int], vectors: Vectors) -> dict[str, NDArray[Any]]:
        relations = np.zeros((1, batch.nodes, batch.nodes, len(Relation)), np.float32)
        np.put(relations, *batch.relations())
        last, *lower = self.runtime.run(
            [(tokens, [0] * len(tokens))], [LAST_LAYER, *map(layer_output, LOWER_LAYERS)]
        )
        inputs = batch.arrays | {
            "token_vectors": last,
            "lower_vectors": np.concatenate(lower, axis=2),
            "item_vectors": vectors[batch.item_texts],
            "value_vectors": vectors[batch.value_texts] * (batch.value_texts >= 0)[..., None],
            "relations": relations,
        }
        names = [output.name for output in self._reader.get_outputs()]
        return dict(zip(names, self._reader.run(names, inputs), strict=True))

    def sequences(
        self, schema: SchemaInput, vectors: Vectors, question: QuestionInput, calendar: Mapping[str, set[int]]
    ) -> list[tuple[float, list[Action]]]:
        """With their probabilities, likeliest first. `vectors` are those of the schema's texts.

        Where the network wants a month or a quarter, it must take one that is in `calendar`.
        """
        productions = len(grammar.PRODUCTIONS)
        batch = Batch([(schema, question)], productions)
        memory = self._read(batch, question.tokens, vectors)
        kinds = np.repeat(np.arange(productions + 4), [1] * productions + np.diff(batch.starts)[1:].tolist())
        values, holders = slice(*batch.starts[Kind.VALUE : Kind.VALUE + 2]), batch.arrays["value_items"]
        named = {
            name: {p.payload: at for at, p in enumerate(grammar.PRODUCTIONS) if p.name == name}
            for name in calendar
        }
        narrowed = [
            (list(places.values()), said)
            for name, places in named.items()
            if (said := [at for number, at in places.items() if number in calendar[name]])
        ]
        live, done = [Hypothesis(0.0)], list[Hypothesis]()
        last, covered = np.zeros(1, np.int64), np.zeros((1, len(question.tokens)), np.float32)
        states = np.zeros((4, 1, memory["choices"].shape[2]), np.float32)
        for _ in range(_MOST_ACTIONS):
            slots = np.array([one.stack[-1] for one in live])
            step = {"last": last[None], "slots": slots[None], "covered": covered[None], "states": states}
            (scores,), states = self._decoder.run(None, memory | step)
            allowed = self._allowed[slots][:, kinds]
            allowed[:, values] &= holders == np.array([[one.item] for one in live])
            scores = np.where(allowed, scores, -1e4)
            for kin, said in narrowed:
                lost = np.logaddexp.reduce(scores[:, kin], axis=1) - np.logaddexp.reduce(
                    scores[:, said], axis=1
                )
                kept, scores[:, kin] = scores[:, said] + lost[:, None], -1e4
                scores[:, said] = kept
            scores -= scores.max(axis=1, keepdims=True)
            scores += np.array([[one.score] for one in live]) - np.log(
                np.exp(scores).sum(axis=1, keepdims=True)
            )
            best = np.argpartition(-scores.ravel(), BEAM)[:BEAM]
            floor = max([scores.max(), *(one.score for one in done)]) - _HOPELESS
            grown, parents = list[Hypothesis](), list[int]()
            for parent, choice in (
                divmod(at, scores.shape[1]) for at in best.tolist() if scores.flat[at] > floor
            ):
                before, action = live[parent], batch.action(0, choice)
                item = choice - batch.starts[Kind.ITEM] if action.kind == Kind.ITEM else before.item
                stack = grammar.advanced(before.stack, *action)
                one = Hypothesis(float(scores[parent, choice]), (*before.choices, choice), stack, item)
                (grown if stack else done).append(one)
                parents += [parent] * bool(stack)
            if not (live := grown):
                break
            last, states = np.array([one.choices[-1] for one in live]), states[:, parents]
            covered = np.minimum(covered[parents] + memory["spans"][0, last], 1)
        return [
            (float(np.exp(one.score)), [batch.action(0, choice) for choice in one.choices])
            for one in sorted(done, reverse=True)
        ]


shared_network = cache(Network)
