"""Tune the cross-encoder on the cases that `python -m training --cases` wrote. It uses a GPU if there is one.

python -m training.cross_encoder.tuning CASES WEIGHTS OUT [--resume]
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from training.cross_encoder.network import Network

RANK, BATCH, RATE, ALONE = 32, 16, 1e-3, 0.5
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_PAIRS_AT_ONCE = 1024 if DEVICE == "cuda" else 20


class Cases:
    """Each case is a question with some readings; the arrays are padded to the same number and length."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            self.lengths = (stored["ids"] > 0).sum(2)
            self.ids, self.asked, self.odds, self.rewards, self.weights = (
                torch.tensor(stored[name], device=DEVICE)
                for name in ("ids", "asked", "odds", "rewards", "weights")
            )

    def scores(self, network: Network, batch: np.ndarray) -> Tensor:
        """Pairs of about one length go together, to save padding."""
        lengths = self.lengths[batch]
        rows, columns = lengths.nonzero()
        scores, order = torch.full(lengths.shape, -1e4, device=DEVICE), lengths[rows, columns].argsort()
        for some in np.array_split(order, len(order) // _PAIRS_AT_ONCE + 1):
            cases, size = batch[rows[some]], lengths[rows[some], columns[some]].max()
            types = torch.arange(size, device=DEVICE) >= self.asked[cases, None]
            scores[rows[some], columns[some]] = network(
                self.ids[cases, columns[some], :size].long(), types.long()
            )
        return scores


def _loss(scores: Tensor, rewards: Tensor) -> Tensor:
    """Minus the log of the expected reward. "None is right" scores 0, and earns 1 where that is so."""
    scores = torch.nn.functional.pad(scores, (0, 1))
    rewards = torch.cat([rewards, rewards.amax(1, keepdim=True) < 0.1], 1)
    return scores.logsumexp(1) - (scores + (rewards + 1e-9).log()).logsumexp(1)


def tuned(cases: Cases, weights: Path, start: Path | None) -> Network:
    """One pass over the cases."""
    torch.manual_seed(0)
    network, size = Network(load_file(weights), RANK, DEVICE), len(cases.lengths)
    for name, value in np.load(start).items() if start else ():
        network.parameters[name].data.copy_(torch.tensor(value))
    batches = np.array_split(np.random.default_rng(1 if start else 0).permutation(size), size // BATCH + 1)
    parameters, losses = list(network.parameters.values()), []
    optimiser = torch.optim.AdamW(parameters, RATE, fused=True)
    for step, batch in enumerate(batches, 1):
        optimiser.param_groups[0]["lr"] = (
            RATE * (0.7 if start else 1) * min(step / 50, 1.01 - step / len(batches))
        )
        scores, rewards = cases.scores(network, batch), cases.rewards[batch]
        # It must judge on its own, and also add to what the features say.
        each = ALONE * _loss(scores, rewards) + (1 - ALONE) * _loss(
            0.6 * (scores + cases.odds[batch]), rewards
        )
        loss = (each * cases.weights[batch]).mean()
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1)
        optimiser.step()
        losses.append(loss.detach())
        if step % 100 == 0:
            print(f"{step}/{len(batches)}: loss {torch.stack(losses[-100:]).mean():.3f}", flush=True)
    return network


def save(network: Network, path: Path) -> None:
    np.savez(
        path, **{name: value.detach().half().cpu().numpy() for name, value in network.parameters.items()}
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("cases", "weights", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--resume", action="store_true", help="go on from what OUT holds")
    args = parser.parse_args()
    save(tuned(Cases(args.cases), args.weights, args.out if args.resume else None), args.out)
