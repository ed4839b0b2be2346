"""Samples as the cross-encoder's training cases."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, Truncation

from everask.answering.ranking.cross_encoder import MODEL, MOST_TOKENS
from everask.answering.ranking.ranker import Floats
from everask.models import hub
from training.collection import Sample
from training.folds import weights_of

_FEWEST, _MOST, _BEHIND = 3, 8, 4.5


def chosen(sample: Sample, odds: Floats) -> list[int]:
    """The likeliest readings by their features, with the right one among them."""
    close = int((odds[: sample.unaided] > odds[: sample.unaided].max() - _BEHIND).sum())
    likeliest = (-odds[: sample.unaided]).argsort()[: min(max(close, _FEWEST), _MOST)].tolist()
    right = int((sample.rewards + 1e-4 * odds).argmax())
    return (
        likeliest
        if sample.rewards[likeliest].max() >= sample.rewards[right]
        else [*likeliest[: _MOST - 1], right]
    )


def write_cases(path: Path, samples: Sequence[Sample], odds: Sequence[Floats]) -> None:
    """`odds` come from networks that never saw the sample's graph."""
    hub.download(MODEL, [hub.TOKENIZER], hub.cache_folder(MODEL))
    tokenizer = Tokenizer.from_file(str(hub.cache_folder(MODEL) / hub.TOKENIZER)).compile()
    ids, asked = np.zeros((len(samples), _MOST, MOST_TOKENS), np.int16), np.zeros(len(samples), np.int64)
    priors, rewards = np.zeros((2, len(samples), _MOST), np.float32)
    for row, (sample, own) in enumerate(zip(samples, odds, strict=True)):
        for column, index in enumerate(chosen(sample, own)):
            pair = sample.asked, sample.statements[index]
            found = tokenizer.encode(pair, padding=None, truncation=Truncation(MOST_TOKENS))
            ids[row, column, : len(found.ids)], asked[row] = found.ids, found.type_ids.count(0)
            priors[row, column], rewards[row, column] = own[index], sample.rewards[index]
    best = rewards.max(axis=1)
    weights = weights_of(samples) * np.where(best < 0.1, 1, best)  # less where it is right only by accident
    np.savez_compressed(path, ids=ids, asked=asked, odds=priors, rewards=rewards, weights=weights)
