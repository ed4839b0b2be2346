import json
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import erf, softmax

from everask.errors import EveraskError
from everask.models import hub
from everask.models.architectures import Transformer
from everask.models.entailment import EntailmentModel
from everask.models.runtime import LAST_LAYER, LOGITS, Runtime
from everask.models.sentences import ENGLISH, MULTILINGUAL, SentenceEncoder

SIZE, HEADS, BUCKETS = 16, 2, 8
CONFIG = {
    "num_attention_heads": HEADS, "num_hidden_layers": 1, "hidden_size": SIZE, "layer_norm_eps": 1e-7,
    "id2label": {"0": "neutral", "1": "entailment"}, "position_buckets": BUCKETS, "max_position_embeddings": 64,
    "share_att_key": True, "norm_rel_ebd": "layer_norm", "position_biased_input": False,
}  # fmt: skip


def random_weights(kind):
    chance, suffix = np.random.default_rng(0), "_proj" * (kind == "deberta-v2")
    parts = [f"attention.self.{part}{suffix}" for part in ("query", "key", "value")]
    parts += ["attention.output.dense", "intermediate.dense", "output.dense"]
    shapes = {
        "embeddings.word_embeddings.weight": (30522, SIZE),
        "classifier.weight": (2, SIZE),
        "classifier.bias": 2,
    }
    for name in ["pooler.dense", *(f"encoder.layer.0.{part}" for part in parts)]:
        shapes |= {f"{name}.weight": (SIZE, SIZE), f"{name}.bias": SIZE}
    for name in ("embeddings", "encoder", "encoder.layer.0.attention.output", "encoder.layer.0.output"):
        shapes |= {f"{name}.LayerNorm.weight": SIZE, f"{name}.LayerNorm.bias": SIZE}
    table = "encoder.rel_embeddings" if suffix else "embeddings.position_embeddings"
    shapes[f"{table}.weight"] = (2 * BUCKETS if suffix else 512, SIZE)
    return {name: chance.normal(0, 0.5, shape).astype(np.float32) for name, shape in shapes.items()}


def slow_layer(weights, ids):
    """One layer as the papers write it, a pair of tokens at a time."""
    relative = "encoder.rel_embeddings.weight" in weights

    def linear(name, x):
        return x @ weights[f"encoder.layer.0.{name}.weight"].T + weights[f"encoder.layer.0.{name}.bias"]

    def normal(name, x):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    def heads(part, x):
        return linear(f"attention.self.{part}{'_proj' * relative}", x).reshape(len(x), HEADS, -1)

    x = weights["embeddings.word_embeddings.weight"][ids]
    x = normal(
        "embeddings", x if relative else x + weights["embeddings.position_embeddings.weight"][: len(ids)]
    )
    queries, keys, values = (heads(part, x) for part in ("query", "key", "value"))
    scores = np.einsum("ihd,jhd->hij", queries, keys)
    for i, j in np.ndindex(len(ids), len(ids)) if relative else ():
        far = np.ceil(np.log(max(abs(i - j), 1) / 4) / np.log(63 / 4) * 3) + 4
        row = int(i - j if abs(i - j) <= 4 else np.sign(i - j) * far) + BUCKETS
        place = normal("encoder", weights["encoder.rel_embeddings.weight"][[min(row, 2 * BUCKETS - 1)]])
        scores[:, i, j] += (queries[i] * heads("key", place)[0] + keys[j] * heads("query", place)[0]).sum(-1)
    shares = softmax(scores / np.sqrt(SIZE / HEADS * (1 + 2 * relative)), axis=-1)
    attended = np.einsum("hij,jhd->ihd", shares, values).reshape(x.shape)
    x = normal("encoder.layer.0.attention.output", x + linear("attention.output.dense", attended))
    wide = linear("intermediate.dense", x)
    return normal("encoder.layer.0.output", x + linear("output.dense", wide * (1 + erf(wide / 2**0.5)) / 2))


@pytest.fixture(scope="module")
def tokenizer():
    return hub.model_files(ENGLISH).tokenizer


@pytest.fixture
def folder(tmp_path, tokenizer, monkeypatch):
    """A small checkpoint, and a cache of its own."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (folder := tmp_path / "model").mkdir()
    (folder / hub.TOKENIZER).write_bytes(tokenizer.read_bytes())
    (folder / hub.CONFIG).write_text(json.dumps(CONFIG | {"model_type": "bert"}))
    save_file(random_weights("bert"), folder / hub.WEIGHTS)
    return folder


@pytest.mark.parametrize("kind", ["bert", "deberta-v2"])
def test_the_graph_computes_what_the_papers_say_whatever_the_padding(kind, tokenizer):
    weights = random_weights(kind)
    runtime = Runtime(
        tokenizer, Transformer(weights, CONFIG | {"model_type": kind}, False).serialised(), 64, 1
    )
    batch = [runtime.tokens(text) for text in ("a short one", "a much longer sentence, " * 4)]
    states, logits = runtime.run(batch, [LAST_LAYER, LOGITS])
    assert logits.shape == (2, 2)
    for row, (ids, _) in enumerate(batch):
        assert np.allclose(states[row, : len(ids)], slow_layer(weights, ids), atol=1e-3)


def test_two_processes_convert_one_folder_at_once(folder, tmp_path):
    code = f"from everask.models.entailment import *; print(EntailmentModel({str(folder)!r}).log_odds('a b', 'c'))"
    running = [subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (float(process.communicate()[0]) for process in running)
    assert first == second
    assert len(list((tmp_path / "cache").rglob("*.onnx"))) == 1


def test_an_adapter_is_merged_into_a_file_of_its_own(folder, tmp_path):
    name = "encoder.layer.0.output.dense"
    np.savez(
        tmp_path / "adapter.npz",
        **{f"{name}.up": np.ones((SIZE, 1)).cumsum(0), f"{name}.down": np.ones((1, SIZE), "f4")},
    )
    plain, adapted = (EntailmentModel(str(folder), adapter) for adapter in (None, tmp_path / "adapter.npz"))
    assert plain.log_odds("a b", "c") != pytest.approx(adapted.log_odds("a b", "c"), abs=0.01)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "t5"}, "optimum-cli export onnx"),
        ({"hidden_act": "relu"}, "hidden_act"),
        ({"num_hidden_layers": 3}, "cannot be converted"),
        ({"id2label": {"0": "sad", "1": "glad"}}, "not an entailment model"),
    ],
)
def test_a_model_that_cannot_serve_says_why(folder, change, message):
    (folder / hub.CONFIG).write_text(json.dumps(CONFIG | {"model_type": "bert"} | change))
    with pytest.raises(EveraskError, match=message):
        EntailmentModel(str(folder))


def test_a_missing_folder_or_file_is_named(tmp_path):
    with pytest.raises(EveraskError, match="no model folder"):
        SentenceEncoder(str(tmp_path / "absent"))
    with pytest.raises(EveraskError, match=r"lacks tokenizer\.json"):
        SentenceEncoder(str(tmp_path))


def test_sentences_become_unit_rows_in_order():
    encoder = SentenceEncoder(ENGLISH)
    vectors = encoder.encode(["a long " * 400, "a dog barks", "", "the puppy is barking", "a dog barks"])
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert (vectors[1] == vectors[4]).all()
    assert vectors[1] @ vectors[3] > 0.6 > vectors[1] @ vectors[0]
    assert encoder.encode([]).shape == (0, 384)


def test_the_multilingual_encoder_matches_translations():
    english, chinese, other = SentenceEncoder(MULTILINGUAL).encode(
        ["Where is the station?", "车站在哪里？", "我喜欢苹果"]
    )
    assert english @ chinese > 0.8 > english @ other
