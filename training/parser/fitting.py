"""Fitting the network to prepared examples. It needs PyTorch and NumPy, and uses a GPU if there is one."""

import os
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from everask.answering.proposers.parser.tensors import Relation
from training.parser.batches import Batches, collated, packed, read_prepared
from training.parser.network import ENCODED, Decoder, Encoder, Reader


class Parser(nn.Module):
    def __init__(self, base: Mapping[str, Tensor], allowed: Sequence[Sequence[bool]]) -> None:
        super().__init__()
        self.encoder, self.productions = Encoder(base), len(allowed[0]) - 4
        self.reader, self.decoder = Reader(self.productions, len(allowed)), Decoder(len(allowed))
        self.register_buffer("allowed", torch.tensor(allowed), persistent=False)
        self._kept: dict[tuple[int, ...], Tensor] = {}

    def _encoded(self, rows: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """The last state of each token; the mean of each text, numbered from 1; and the tokens' lower states."""
        states, lower = (layer.flatten(0, 1).float() for layer in self.encoder(*rows))
        texts = rows[2].flatten()
        sums = states.new_zeros(count, ENCODED).index_add(0, texts, states * (texts > 0).unsqueeze(1))
        counts = states.new_zeros(count).index_add(0, texts, torch.ones_like(states[:, 0]))
        return states, sums / counts.clamp(min=1).unsqueeze(1), lower

    def _kept_vectors(self, names: Sequence[Sequence[int]]) -> Tensor:
        if new := [name for name in map(tuple, names) if name not in self._kept]:
            self._kept.update(
                zip(new, self._encoded(torch.from_numpy(packed(new)[0]), len(new) + 1)[1][1:], strict=True)
            )
        return torch.stack([self._kept[tuple(name)] for name in names])

    def forward(self, batch: dict[str, Any]) -> tuple[Tensor, Tensor]:
        """For each example, its loss, and whether every step's best choice is right."""
        self.encoder.train(self.training and not batch["names"])
        (states, vectors, lower), places = self._encoded(batch["rows"], batch["texts"]), batch["token_places"]
        if batch["names"]:
            vectors[-len(batch["names"]) :] = self._kept_vectors(batch["names"])
        relations = states.new_zeros(len(places), batch["nodes"], batch["nodes"], len(Relation))
        relations.view(-1)[batch["relation_places"]] = batch["strengths"]
        names = ("token_features", "item_features", "value_features", "value_items", "number_features")
        memory = self.reader(
            *(
                F.embedding(places.clamp(min=0), rows) * (places >= 0).unsqueeze(-1)
                for rows in (states, lower)
            ),
            *(F.embedding(batch[name], vectors, padding_idx=0) for name in ("item_texts", "value_texts")),
            *(batch[name] for name in names),
            *(batch[name].float() for name in ("value_spans", "number_spans")),
            batch["previous"],
            relations.bfloat16(),
        )
        slots, targets, items = batch["steps"].unbind(-1)
        last = F.pad(targets, (1, -1))
        spans = memory.spans.gather(1, last.clamp(min=0).unsqueeze(-1).expand(-1, -1, places.shape[1]))
        scores = self.decoder(last, slots.clamp(min=0), spans.cumsum(1).clamp(max=1), memory)[0].float()
        barred = ~self.allowed[slots][..., batch["kinds"]]
        values = slice(batch["first_value"], batch["first_value"] + batch["value_items"].shape[1])
        barred[..., values] |= batch["value_items"].unsqueeze(1) != items.unsqueeze(2)
        scores = scores.masked_fill(barred, -1e4)
        losses = F.cross_entropy(scores.transpose(1, 2), targets, ignore_index=-1, reduction="none")
        return losses.sum(1), ((scores.argmax(-1) == targets) | (targets < 0)).all(1)


def _on(device: torch.device, batch: dict[str, Any]) -> dict[str, Any]:
    return {
        name: v.to(device, non_blocking=True) if isinstance(v, Tensor) else v for name, v in batch.items()
    }


@torch.no_grad()
def _scores(parser: nn.Module, batches: Sequence[tuple[str, dict[str, Any]]], device: torch.device) -> str:
    parser.eval()
    found = defaultdict(list)
    for origin, batch in batches:
        with torch.autocast(device.type, torch.bfloat16):
            found[origin].append(torch.stack(parser(_on(device, batch)), 1))
    parser.train()
    means = {origin: torch.cat(rows).mean(0).tolist() for origin, rows in found.items()}
    return ", ".join(
        f"{origin} {100 * exact:.1f}% (loss {loss:.2f})" for origin, (loss, exact) in means.items()
    )


def _optimizers(parser: Parser) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, and AdamW for the rest."""
    layers = (module for module in parser.modules() if isinstance(module, nn.Linear | nn.LSTM))
    matrices = [p for layer in layers for p in layer.parameters() if p.dim() == 2 and min(p.shape) > 100]
    rest = [p for p in parser.parameters() if not any(p is matrix for matrix in matrices)]
    return [
        torch.optim.Muon(matrices, 2.5e-3, 0.03, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, 1.5e-3, (0.9, 0.98), weight_decay=0.01, fused=True),
    ]


def fit(parser: Parser, paths: Sequence[Path], checkpoint: Path, minutes: float) -> None:
    """Train for so long in all. A checkpoint that exists is resumed."""
    device, (sets, held_out) = next(parser.parameters()).device, read_prepared(paths)
    is_gpu = device.type == "cuda"
    parser.encoder.requires_grad_(is_gpu)  # on a CPU, tuning it would take most of the time
    for dropout in (module for module in parser.modules() if isinstance(module, nn.Dropout) and not is_gpu):
        dropout.p = 0  # nor is there time to overfit
    batches = Batches(sets, parser.productions, *((32, 6) if is_gpu else (80, 1)), not is_gpu)
    loader = torch.utils.data.DataLoader(
        batches,
        batch_size=None,
        num_workers=max((os.cpu_count() or 1) - 2, 0) * is_gpu,
        pin_memory=is_gpu,
    )
    by_origin = defaultdict(list)
    for one in held_out:
        by_origin[one.origin] += [(one.schema, example) for example in one.examples[:120]]
    checks = [
        (origin, collated(chosen[first : first + 200], parser.productions, not is_gpu))
        for origin, chosen in by_origin.items()
        for first in range(0, len(chosen) if is_gpu else min(len(chosen), 200), 200)
    ]
    optimizers, done, steps, losses = _optimizers(parser), 0.0, 0, []
    if checkpoint.exists():
        saved = torch.load(checkpoint, device)
        parser.load_state_dict(saved["parser"])
        for optimizer, state in zip(optimizers, saved["optimizers"], strict=False):
            optimizer.load_state_dict(state)
        done = saved["done"]
    began, reported = time.monotonic() - 60 * minutes * done, done
    for batch in loader:
        done, steps = min((time.monotonic() - began) / 60 / minutes, 1), steps + 1
        batches.most_items = int(
            14 + 120 * max(done - 0.7, 0)
        )  # narrow schemas are faster; a GPU's workers ignore it
        with torch.autocast(device.type, torch.bfloat16):
            loss = parser(_on(device, batch))[0].mean()
        parser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(parser.parameters(), 1.0)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * min(
                steps / 60, 1, 1.3 * (1 - done) + 0.01
            )
            optimizer.step()
        losses.append(loss.detach())
        if done - reported > 0.1 or done == 1:
            mean, losses, reported = torch.stack(losses).mean().item(), [], done
            scores = _scores(parser, checks, device)
            print(f"{done:.0%}, step {steps}: loss {mean:.2f}; unseen schemas: {scores}", flush=True)
            states = [optimizer.state_dict() for optimizer in optimizers]
            torch.save({"parser": parser.state_dict(), "optimizers": states, "done": done}, checkpoint)
        if done == 1:
            return
