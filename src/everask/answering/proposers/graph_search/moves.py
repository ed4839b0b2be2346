"""What the ways to grow a reading share.

A move is offered with a rough score and built only if the beam takes it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from everask.answering.linking.vocabulary import Strengths
from everask.answering.proposers.graph_search.states import State
from everask.engines.graph.schema import Schema
from everask.engines.graph.store import Kind

MOST_HOPS, EMPTY_COST = 3, 0.25


class Move(NamedTuple):
    score: float
    build: Callable[[], State]
    grounds: int
    """Those of the state that it makes."""


def top_only(gains: Strengths) -> Strengths:
    """Each row's greatest gain alone, as one part seldom accounts for two words."""
    kept: Strengths = gains * (np.arange(gains.shape[1]) == gains.argmax(axis=1, keepdims=True))
    return kept


def usual_traits(schema: Schema, state: State) -> Strengths:
    """For each trait, its share among things like the members."""
    if not state.named and state.end is not None:
        return schema.likely((state.end,))
    classes = schema.common_classes(state.nodes)
    parents = (schema.class_traits[iri] for c in classes[:1] for iri in schema.class_info(c).parents)
    return schema.likely((*classes[:1], *parents) or tuple(sorted(state.traits)[:6]))


def may_bridge(schema: Schema, step: int) -> bool:
    """Whether its values can link it to another property. That two figures are equal is chance."""
    info = schema.properties[step // 2]
    return info.kind <= Kind.BLANK or (info.kind == Kind.TEXT and info.objects > 3)
