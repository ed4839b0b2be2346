"""The parser's network: a sentence encoder with low-rank additions, relation-aware attention over words and
schema items (RAT-SQL, Wang et al. 2020), and a recurrent decoder that points."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from everask.answering.proposers.parser import tensors
from everask.answering.proposers.parser.tensors import Relation

ENCODED, WIDTH, HEADS, LAYERS, RANK = 384, 256, 8, 4, 32
_ENCODER_LAYERS, _ENCODER_HEADS, _MOST_PREVIOUS = 12, 12, 100
_RELATIONS = len(Relation) + 2
"""With the likeness of a token to an item's name, and to its values."""
_HIDDEN, _NEAR = -1e4, 8
_ADAPTED = (
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)
DROPOUT = 0.15


def _by_head(value: Tensor, heads: int = HEADS) -> Tensor:
    return value.reshape(value.shape[0], value.shape[1], heads, -1).transpose(1, 2)


def _joined(value: Tensor) -> Tensor:
    return value.transpose(1, 2).flatten(2)


def _chosen(productions: Tensor, others: Tensor, places: Tensor) -> Tensor:
    own = (places - productions.shape[0]).unsqueeze(-1)
    pointed = others.gather(1, own.clamp(min=0).expand(-1, -1, others.shape[2]))
    return torch.where(own < 0, F.embedding(places.clamp(min=0) * (own[..., 0] < 0), productions), pointed)


def _unit(vectors: Tensor) -> Tensor:
    return vectors * torch.rsqrt(vectors.square().sum(-1, keepdim=True) + 1e-6)


def _mean(weights: Tensor, rows: Tensor) -> Tensor:
    return weights @ rows / weights.sum(-1, keepdim=True).clamp(min=1)


class Encoder(nn.Module):
    """Many short texts share a row, and each attends only to itself."""

    def __init__(self, base: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.base = dict(base)
        self.frozen = [
            torch.stack([base[f"encoder.layer.{layer}.{name}.weight"] for layer in range(_ENCODER_LAYERS)])
            for name in _ADAPTED
        ]
        self.frozen = [weights if weights.is_cuda else weights.bfloat16() for weights in self.frozen]
        self.ups = nn.ParameterList(torch.zeros(*w.shape[:2], RANK) for w in self.frozen)
        self.downs = nn.ParameterList(
            torch.randn(len(w), RANK, w.shape[2]) * w.shape[2] ** -0.5 for w in self.frozen
        )

    def _normalised(self, name: str, value: Tensor) -> Tensor:
        return F.layer_norm(value, (ENCODED,), self.base[f"{name}.weight"], self.base[f"{name}.bias"], 1e-12)

    def forward(self, tokens: Tensor, positions: Tensor, texts: Tensor) -> tuple[Tensor, Tensor]:
        """The last layer, and the lower ones side by side."""
        lower: list[Tensor] = []
        base, visible = self.base, (texts.unsqueeze(2) == texts.unsqueeze(1)).unsqueeze(1)
        factors = zip(self.frozen, self.ups, self.downs, strict=True)
        merged = [(fixed + up @ down if up.requires_grad else fixed).unbind() for fixed, up, down in factors]
        value = (
            base["embeddings.word_embeddings.weight"][tokens]
            + base["embeddings.token_type_embeddings.weight"][0]
        )
        value = self._normalised(
            "embeddings.LayerNorm", value + base["embeddings.position_embeddings.weight"][positions]
        )
        for layer, weights in enumerate(zip(*merged, strict=True)):
            name = f"encoder.layer.{layer}"
            linear = [(w, base[f"{name}.{part}.bias"]) for w, part in zip(weights, _ADAPTED, strict=True)]
            heads = [_by_head(F.linear(value, *pair), _ENCODER_HEADS) for pair in linear[:3]]
            attended = F.linear(_joined(F.scaled_dot_product_attention(*heads, visible)), *linear[3])
            value = self._normalised(
                f"{name}.attention.output.LayerNorm", value + F.dropout(attended, 0.1, self.training)
            )
            widened = F.linear(F.gelu(F.linear(value, *linear[4])), *linear[5])
            value = self._normalised(
                f"{name}.output.LayerNorm", value + F.dropout(widened, 0.1, self.training)
            )
            lower += [value] * (layer + 1 in tensors.LOWER_LAYERS)
        return value, torch.cat(lower, -1)

    def additions(self) -> dict[str, Tensor]:
        """As `models.conversion` merges them."""
        return {
            f"encoder.layer.{layer}.{name}.{side}": factor[layer].detach()
            for side, factors in (("up", self.ups), ("down", self.downs))
            for name, factor in zip(_ADAPTED, factors, strict=True)
            for layer in range(_ENCODER_LAYERS)
        }


def _feed_forward(inner: int) -> nn.Sequential:
    return nn.Sequential(
        nn.LayerNorm(WIDTH), nn.Linear(WIDTH, inner), nn.ReLU(), nn.Linear(inner, WIDTH), nn.Dropout(DROPOUT)
    )


class _RelationalLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.project = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH + HEADS * 2 * _RELATIONS)
        self.preference = nn.Parameter(torch.randn(HEADS, 2 * _RELATIONS))
        self.out = nn.Sequential(nn.Linear(WIDTH + HEADS * 2 * _RELATIONS, WIDTH), nn.Dropout(DROPOUT))
        self.widen = _feed_forward(3 * WIDTH)
        self.nearness = nn.Parameter(torch.zeros(2 * _NEAR + 2, HEADS))

    def forward(self, nodes: Tensor, relations: Tensor, distances: Tensor, padding: Tensor) -> Tensor:
        *parts, wanted = self.project(self.norm(nodes)).split([WIDTH] * 3 + [HEADS * 2 * _RELATIONS], -1)
        queries, keys, values = map(_by_head, parts)
        wanted = wanted.reshape(nodes.shape[0], nodes.shape[1], HEADS, -1) + self.preference
        scores = queries @ keys.transpose(2, 3) * (WIDTH // HEADS) ** -0.5
        scores = scores + (wanted @ relations.transpose(2, 3)).transpose(1, 2)
        shares = (scores + 8 * F.embedding(distances, self.nearness).permute(2, 0, 1) + padding).softmax(-1)
        seen = (shares.transpose(1, 2) @ relations).flatten(2)
        nodes = nodes + self.out(torch.cat([_joined(shares @ values), seen], -1))
        return nodes + self.widen(nodes)


class Memory(NamedTuple):
    """What the decoder needs of a question."""

    productions: Tensor
    choices: Tensor
    """The others, which are the question's own."""
    absent: Tensor
    spans: Tensor
    """The tokens that each choice accounts for."""
    token_states: Tensor
    keys: Tensor
    values: Tensor
    padding: Tensor


class Reader(nn.Module):
    def __init__(self, productions: int, slots: int) -> None:
        super().__init__()
        self.productions, self.slots = nn.Embedding(productions, WIDTH), nn.Embedding(slots, WIDTH)
        self.steps = nn.Embedding(_MOST_PREVIOUS, WIDTH)
        for table in (self.productions, self.slots, self.steps):
            nn.init.normal_(table.weight, std=0.5)
        self.text, self.drop = nn.Linear(ENCODED, WIDTH), nn.Dropout(DROPOUT)
        self.token, self.item = (
            nn.Linear(tensors.TOKEN_FEATURES, WIDTH),
            nn.Linear(tensors.ITEM_FEATURES, WIDTH),
        )
        self.contents, self.listed = nn.Linear(ENCODED, WIDTH), nn.Linear(ENCODED, WIDTH)
        self.value, self.number = (
            nn.Linear(tensors.VALUE_FEATURES + 2, WIDTH),
            nn.Linear(tensors.NUMBER_FEATURES, WIDTH),
        )
        self.lower = nn.Linear(len(tensors.LOWER_LAYERS) * ENCODED, WIDTH)
        self.related = nn.Linear(2 * _RELATIONS, WIDTH)
        self.layers = nn.ModuleList(_RelationalLayer() for _ in range(LAYERS))
        self.norm, self.choice_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.said, self.said_number = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.sharpness = nn.Parameter(torch.tensor(10.0))
        self.attended = nn.Linear(WIDTH, 4 * WIDTH)

    def forward(
        self,
        token_vectors: Tensor,
        lower_vectors: Tensor,
        item_vectors: Tensor,
        value_vectors: Tensor,
        token_features: Tensor,
        item_features: Tensor,
        value_features: Tensor,
        value_items: Tensor,
        number_features: Tensor,
        value_spans: Tensor,
        number_spans: Tensor,
        previous: Tensor,
        relations: Tensor,
    ) -> Memory:
        """A vector of zeros is padding, or a value that is not listed."""
        length, items, steps = token_vectors.shape[1], item_vectors.shape[1], previous.shape[1]
        is_token, is_item = (vectors.abs().sum(-1) > 0 for vectors in (token_vectors, item_vectors))
        holds = (
            value_items.unsqueeze(1) == torch.arange(items, device=previous.device).reshape(1, -1, 1)
        ).float()
        units = _unit(token_vectors)
        like_values = (_unit(value_vectors) @ units.transpose(1, 2)).relu()
        like_names = (units @ _unit(item_vectors).transpose(1, 2)).relu()
        like_contents = (holds @ like_values.pow(8) + 1e-6).pow(0.125).transpose(1, 2)  # near the maximum
        alike = F.pad(
            torch.stack([like_names, like_contents], -1).square(), (0, 0, length, steps, 0, items + steps)
        )
        relations = torch.cat([relations, alike.to(relations.dtype)], -1)
        relations = torch.cat([relations, relations.transpose(1, 2)], -1)

        tokens = self.text(token_vectors) + self.lower(lower_vectors) + self.token(token_features)
        named = (
            self.text(item_vectors) + self.item(item_features) + self.contents(_mean(holds, value_vectors))
        )
        closest = like_values.max(-1, keepdim=True).values
        whole = (_unit(value_vectors) @ _unit(token_vectors.sum(1)).unsqueeze(-1)).to(closest.dtype)
        values = self.listed(value_vectors) + self.value(torch.cat([value_features, closest, whole], -1))
        numbers = self.number(number_features)
        productions = self.productions.weight
        pointed = _chosen(productions, torch.cat([tokens, named, values, numbers], 1), previous[..., 1])
        order = torch.arange(steps, device=previous.device).clamp(max=_MOST_PREVIOUS - 1)
        before = pointed + self.slots(previous[..., 0].clamp(min=0)) + self.steps(order)

        present = torch.cat([is_token, is_item, previous[..., 0] >= 0], 1)
        padding = (~present).float().unsqueeze(1).unsqueeze(1) * _HIDDEN
        nodes = self.drop(torch.cat([tokens, named, before], 1)) + self.related(relations.max(2).values)
        places = torch.arange(length, device=previous.device)
        distances = (places - places.unsqueeze(1)).clamp(-_NEAR, _NEAR) + _NEAR + 1
        distances = F.pad(distances, (0, items + steps, 0, items + steps))
        for layer in self.layers:
            nodes = layer(nodes, relations, distances, padding)
        nodes = self.norm(nodes)

        tokens, named = nodes[:, :length], nodes[:, length : length + items]
        shares = (like_values * self.sharpness + 10 * value_spans + padding[:, 0, :, :length]).softmax(-1)
        values = self.choice_norm(values + self.said(shares @ tokens))
        numbers = self.choice_norm(numbers + self.said_number(_mean(number_spans, tokens)))
        always = torch.ones_like(is_token[:, :1]).expand(-1, len(productions))
        is_number = number_features.abs().sum(-1) + number_spans.sum(-1) > 0
        exists = torch.cat([always, is_token, is_item, value_items >= 0, is_number], 1)
        own = (places.unsqueeze(1) == places).float()
        spans = [
            torch.zeros_like(value_spans[:, :1]).expand(-1, len(productions), -1),
            own.unsqueeze(0).expand(tokens.shape[0], -1, -1),
            relations[:, length : length + items, :length, _RELATIONS + Relation.NAME_SAID].float(),
            value_spans,
            number_spans,
        ]
        keys, attended = self.attended(nodes).chunk(2, -1)
        return Memory(
            productions,
            torch.cat([tokens, named, values, numbers], 1),
            (~exists).float().unsqueeze(1) * _HIDDEN,
            torch.cat(spans, 1),
            tokens * is_token.unsqueeze(-1),
            _by_head(keys, 2 * HEADS).transpose(2, 3) * (WIDTH // HEADS) ** -0.5,
            _by_head(attended, 2 * HEADS),
            padding,
        )


class _DecoderLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.recur = nn.LayerNorm(WIDTH), nn.LSTM(WIDTH, WIDTH, batch_first=True)
        self.ask = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH + HEADS))
        self.out, self.drop, self.widen = (
            nn.Linear(WIDTH, WIDTH),
            nn.Dropout(DROPOUT),
            _feed_forward(2 * WIDTH),
        )

    def attend(self, value: Tensor, keys: Tensor, values: Tensor, padding: Tensor, covered: Tensor) -> Tensor:
        queries, shunned = self.ask(value).split([WIDTH, HEADS], -1)
        bias = shunned.transpose(1, 2).unsqueeze(-1) * covered.unsqueeze(1)
        shares = (_by_head(queries) @ keys + bias + padding).softmax(-1)
        value = value + self.drop(self.out(_joined(shares @ values)))
        return value + self.widen(value)


class Decoder(nn.Module):
    def __init__(self, slots: int) -> None:
        super().__init__()
        self.slots, self.last = nn.Embedding(slots, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.worth, self.unused = nn.Linear(WIDTH, 1), nn.Linear(WIDTH, WIDTH)
        self.pointer = nn.Linear(WIDTH, WIDTH, bias=False)
        self.layers = nn.ModuleList(_DecoderLayer() for _ in range(2))
        self.norm, self.drop, self.repeat = nn.LayerNorm(WIDTH), nn.Dropout(DROPOUT), nn.Linear(WIDTH, 1)

    def forward(
        self, last: Tensor, slots: Tensor, covered: Tensor, memory: Memory, states: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The scores of the choices. The second axis holds a question's steps or, given `states`, its beam.

        `covered` marks the tokens that the choices so far account for.
        """
        words = memory.token_states
        left = (1 - covered) * self.worth(words).sigmoid().transpose(1, 2)
        value = self.drop(
            self.last(_chosen(memory.productions, memory.choices, last))
            + self.slots(slots)
            + self.unused(left @ words / 4)
        )
        by_node, after = F.pad(covered, (0, memory.padding.shape[3] - covered.shape[2])), []
        for at, layer in enumerate(self.layers):
            if states is None:
                with torch.autocast(value.device.type, enabled=False):
                    recalled, state = layer.recur(layer.norm(value).float())
            else:
                before = states[2 * at : 2 * at + 1], states[2 * at + 1 : 2 * at + 2]
                recalled, state = layer.recur(layer.norm(value).transpose(0, 1), before)
                recalled = recalled.transpose(0, 1)
            after += state
            heads = slice(at * HEADS, (at + 1) * HEADS)
            value = value + self.drop(recalled)
            value = layer.attend(
                value, memory.keys[:, heads], memory.values[:, heads], memory.padding, by_node
            )
        value = self.norm(value)
        overlap = covered @ memory.spans.transpose(1, 2) / memory.spans.sum(-1).clamp(min=1).unsqueeze(1)
        wanted = self.pointer(value) * WIDTH**-0.5
        scores = torch.cat([wanted @ memory.productions.T, wanted @ memory.choices.transpose(1, 2)], -1)
        return scores + self.repeat(value) * overlap + memory.absent, torch.cat(after)
