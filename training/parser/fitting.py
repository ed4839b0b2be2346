"""Fitting the network to prepared examples. It needs PyTorch and NumPy, and uses a GPU if there is one."""

import gc
import os
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from copy import deepcopy
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from everask.answering.proposers.parser.tensors import Relation
from training.parser.batches import Batches, Corpus, Texts, collated, packed, read_prepared
from training.parser.network import ENCODED, Decoder, Encoder, Reader

_BATCHES_A_STEP = 2
_REFRESH = 200
"""Steps after which the values are encoded again."""


class Parser(nn.Module):
    def __init__(self, base: Mapping[str, Tensor], allowed: Sequence[Sequence[bool]]) -> None:
        super().__init__()
        self.encoder, self.productions = Encoder(base), len(allowed[0]) - 4
        self.reader, self.decoder = Reader(self.productions, len(allowed)), Decoder(len(allowed))
        self.register_buffer("allowed", torch.tensor(allowed), persistent=False)
        self.kept, self.rows = torch.zeros(0), list[tuple[Tensor, int]]()

    def trained(self) -> list[nn.Parameter]:
        """All but the encoder's."""
        return [*self.reader.parameters(), *self.decoder.parameters()]

    def _encoded(self, rows: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """The last state of each token; the mean of each text, numbered from 1; and the tokens' lower states."""
        states, lower = (layer.flatten(0, 1).float() for layer in self.encoder(*rows))
        texts = rows[2].flatten()
        sums = states.new_zeros(count, ENCODED).index_add(0, texts, states * (texts > 0).unsqueeze(1))
        counts = states.new_zeros(count).index_add(0, texts, torch.ones_like(states[:, 0]))
        return states, sums / counts.clamp(min=1).unsqueeze(1), lower

    @torch.no_grad()
    def keep(self, texts: Texts) -> None:
        """Encode the corpus's names and values, which batches then look up."""
        self.eval()
        device = self.allowed.device
        size, found = 20_000 if device.type == "cuda" else 500, [torch.zeros(1, ENCODED, device=device)]
        if not self.rows:
            parts = [texts[first : first + size] for first in range(1, len(texts), size)]
            self.rows = [(torch.from_numpy(packed(part)[0]).to(device), len(part) + 1) for part in parts]
        with torch.autocast(device.type, torch.bfloat16):
            self.kept = torch.cat([*found, *(self._encoded(*rows)[1][1:] for rows in self.rows)])
        self.train()

    def forward(self, batch: dict[str, Any]) -> tuple[Tensor, Tensor]:
        """For each example, its loss, and whether every step's best choice is right."""
        self.encoder.train(self.training and batch["has_names"])
        (states, vectors, lower), places = self._encoded(batch["rows"], batch["texts"]), batch["token_places"]
        relations = states.new_zeros(len(places), batch["nodes"], batch["nodes"], len(Relation))
        relations.view(-1)[batch["relation_places"]] = batch["strengths"]
        names = ("token_features", "item_features", "value_features", "value_items", "number_features")
        memory = self.reader(
            *(
                F.embedding(places.clamp(min=0), rows) * (places >= 0).unsqueeze(-1)
                for rows in (states, lower)
            ),
            F.embedding(batch["item_texts"], vectors if batch["has_names"] else self.kept, padding_idx=0),
            F.embedding(batch["value_texts"], self.kept),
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
    rest = [p for p in parser.trained() if not any(p is matrix for matrix in matrices)]
    return [
        torch.optim.Muon(matrices, 2e-3, 0.05, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, 1.5e-3, (0.9, 0.98), weight_decay=0.01, fused=True),
        torch.optim.AdamW(parser.encoder.parameters(), 8e-4, (0.9, 0.98), weight_decay=0.05, fused=True),
    ]


def _loss(parser: Parser, batch: dict[str, Any]) -> Tensor:
    """It leaves the gradients in `parser`."""
    device = parser.allowed.device
    with torch.autocast(device.type, torch.bfloat16):
        loss = parser(_on(device, batch))[0].mean()
    parser.zero_grad()
    loss.backward()
    return loss.detach()


def _in_turn(parser: Parser, batches: Batches) -> Iterator[Tensor]:
    workers = min(max((os.cpu_count() or 1) - 3, 0), 12)
    for batch in torch.utils.data.DataLoader(batches, batch_size=None, num_workers=workers):
        yield _loss(parser, batch)


def _side_by_side(parser: Parser, batches: Batches) -> Iterator[Tensor]:
    """Each core takes its own batch, on a copy that may be a step behind: these matrices are too small to share out."""
    cores, drawn = torch.get_num_threads(), iter(batches)
    torch.set_num_threads(1)
    shared = {id(part): part for part in (parser.encoder, parser.kept, parser.rows)}
    with ThreadPoolExecutor(cores, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        busy = {
            pool.submit(_loss, copy, next(drawn)): copy
            for copy in (deepcopy(parser, dict(shared)) for _ in range(cores))
        }
        while True:
            parser.zero_grad()
            losses = []
            for _ in range(_BATCHES_A_STEP):
                copy = busy.pop(finished := next(as_completed(busy)))
                losses.append(finished.result())
                for own, copied in zip(parser.trained(), copy.trained(), strict=True):
                    own.grad = copied.grad if own.grad is None else own.grad.add_(copied.grad)
                    copied.data.copy_(own.data)
                busy[pool.submit(_loss, copy, next(drawn))] = copy
            yield torch.stack(losses).mean()


def _checks(corpus: Corpus, productions: int, is_tuned: bool) -> list[tuple[str, dict[str, Any]]]:
    by_origin = defaultdict(list)
    for one in sorted(corpus.held_out, key=lambda one: len(one.schema.tables)):
        by_origin[one.origin].append(one._replace(examples=one.examples[:: 2 if is_tuned else 30]))
    return [
        (origin, collated(sets[first : first + 4], productions, corpus.texts if is_tuned else None))
        for origin, sets in by_origin.items()
        for first in range(0, len(sets), 4)
    ]


def fit(parser: Parser, paths: Sequence[Path], checkpoint: Path, minutes: float) -> None:
    """Train for so long in all. A checkpoint that exists is resumed."""
    device = next(parser.parameters()).device
    gc.disable()  # it would spend longer on the examples than reading them takes
    corpus = read_prepared(paths)
    gc.freeze()
    gc.enable()
    is_tuned = device.type == "cuda"  # on a CPU, tuning the encoder would take most of the time
    parser.encoder.requires_grad_(is_tuned)
    for dropout in (module for module in parser.modules() if isinstance(module, nn.Dropout) and not is_tuned):
        dropout.p = 0.1 * (dropout is parser.reader.drop)  # and so would drawing all the masks
    torch.backends.cuda.matmul.allow_tf32 = True
    torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for each shape
    batches = Batches(corpus, parser.productions, is_tuned)
    checks = _checks(corpus, parser.productions, is_tuned)
    optimizers, done, losses = _optimizers(parser), 0.0, []
    if checkpoint.exists():
        saved = torch.load(checkpoint, device)
        parser.load_state_dict(saved["parser"])
        for optimizer, state in zip(optimizers, saved["optimizers"], strict=False):
            optimizer.load_state_dict(state)
        done = saved["done"]
    parser.keep(corpus.texts)
    began, reported = time.monotonic() - 60 * minutes * done, done
    for steps, loss in enumerate((_in_turn if is_tuned else _side_by_side)(parser, batches), 1):
        done = min((time.monotonic() - began) / 60 / minutes, 1)
        if not is_tuned:  # narrow schemas are faster
            batches.most_items = int(14 + 120 * max(done - 0.7, 0))
        elif steps % _REFRESH == 0:
            parser.keep(corpus.texts)
        nn.utils.clip_grad_norm_(parser.parameters(), 1.0)
        pace = min(steps / 100, 1, 1.3 * (1 - done) + 0.01)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * pace
            optimizer.step()
        losses.append(loss)
        if done - reported > 0.1 or done == 1:
            mean, losses, reported = torch.stack(losses).mean().item(), [], done
            scores = _scores(parser, checks, device)
            print(f"{done:.0%}, step {steps}: loss {mean:.2f}; unseen schemas: {scores}", flush=True)
            states = [optimizer.state_dict() for optimizer in optimizers]
            torch.save({"parser": parser.state_dict(), "optimizers": states, "done": done}, checkpoint)
        if done == 1:
            return
