"""Fit the adapter that tunes the default entailment model to relations. Needs PyTorch.

The shipped one took two runs, where DATA holds the sets fewrel, redocred and uwre:

python -m training.reading.adapter DATA
python -m training.reading.adapter DATA --resume --each 28 --frames 1800
"""

import argparse
import random
import time
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch.nn import functional

from everask.models import hub
from everask.models.entailment import ENGLISH
from everask.reading.hypotheses import hypothesis, premise
from training.reading.examples import held_out, labelled_groups
from training.reading.frames import frame_groups
from training.reading.network import MOST_TOKENS, Adapted
from training.reading.statements import statement_groups

SHIPPED = Path(__file__).parents[2] / "src/everask/reading/adapter.npz"
_RANK, _FIRST_LAYER, _GROUPS_A_STEP, _RATE, _ENTAILMENT = 16, 3, 4, 8e-4, 1


def _batches(data: Path, each: int, frames: int, chance: random.Random) -> list[list[list[int]]]:
    """Groups of about one length go together."""
    tokenizer = Tokenizer.from_file(hf_hub_download(ENGLISH, hub.TOKENIZER)).compile()
    groups = labelled_groups(data, each, chance)
    names = sorted(
        {name for group in groups for name in (group[0][0].subject, group[0][0].object) if name.istitle()}
    )
    groups += statement_groups(len(groups) // 4, chance)
    groups += frame_groups(frames, names, held_out(data), chance)
    encoded = [
        [
            tokenizer.encode((premise(pair, marked=True), hypothesis(pair, *worded))).ids
            for pair, *worded in group
        ]
        for group in groups
    ]
    encoded = [group for group in encoded if max(map(len, group)) <= MOST_TOKENS]
    encoded.sort(key=lambda group: max(map(len, group)) + 4 * chance.random())
    starts = range(0, len(encoded), _GROUPS_A_STEP)
    batches = [[ids for group in encoded[at : at + _GROUPS_A_STEP] for ids in group] for at in starts]
    return chance.sample(batches, len(batches))


def _loss(logits: torch.Tensor) -> torch.Tensor:
    """Each row on its own, and the first of each group against the rest."""
    odds = (logits[:, _ENTAILMENT] - logits[:, [0, 2]].logsumexp(1)).view(-1, 4)
    wanted = torch.tensor([0.98, 0.01, 0.01, 0.01]).expand_as(odds)  # the labels are not flawless
    return (
        2 * functional.binary_cross_entropy_with_logits(odds, wanted) - odds.log_softmax(1)[:, 0].mean() / 2
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--each", type=int, default=50, help="about how many sentences a relation and set")
    parser.add_argument("--frames", type=int, default=0, help="how many texts with any noun as the relation")
    parser.add_argument(
        "--resume", action="store_true", help="go on from the shipped adapter, on a new sample"
    )
    parser.add_argument("--out", type=Path, default=SHIPPED)
    args = parser.parse_args()
    torch.manual_seed(0)
    batches = _batches(args.data, args.each, args.frames, random.Random(int(args.resume)))
    model = Adapted(load_file(hf_hub_download(ENGLISH, hub.WEIGHTS)), _RANK, _FIRST_LAYER)
    if args.resume:
        with np.load(SHIPPED) as stored:
            for name, (up, down) in model.factors.items():
                up.data, down.data = (
                    torch.tensor(stored[f"{name}.{side}"]).float() for side in ("up", "down")
                )
    parameters = [factor for factors in model.factors.values() for factor in factors]
    optimiser, losses = torch.optim.AdamW(parameters, _RATE, fused=True), []
    for step, batch in enumerate(batches, 1):
        optimiser.param_groups[0]["lr"] = (
            _RATE / (1 + args.resume / 2) * min(step / 40, 1.02 - step / len(batches))
        )
        loss = _loss(model(torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, batch)), batch_first=True)))
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1)
        optimiser.step()
        losses.append(loss.item())
        if step in (1, 20, len(batches)) or step % 100 == 0:
            print(
                f"{step}/{len(batches)}: loss {np.mean(losses[-100:]):.3f}, {time.process_time():.0f} s",
                flush=True,
            )
            arrays = {
                f"{name}.{side}": factor.detach().numpy().astype(np.float16)
                for name, factors in model.factors.items()
                for side, factor in zip(("up", "down"), factors, strict=True)
            }
            np.savez(args.out, **arrays)


if __name__ == "__main__":
    main()
