"""A reading under construction: its query, its members, and the words that it accounts for."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from everask.answering.linking.matching import Matches
from everask.answering.linking.mentions import Mention
from everask.answering.linking.vocabulary import Strengths
from everask.engines.graph.arrays import NO_NODES, Nodes
from everask.engines.graph.executor import Result
from everask.language.question import Superlative
from everask.query.algebra import Measure, Query, Selection, Top

OUT_OF_CLAUSE = 0.4
"""What is left of a word's call for a comparison, if it belongs to another number."""


class Use(Enum):
    """What a property or class does in a reading."""

    HOP = auto()
    FREE = auto()
    """A hop that needs no word: to a code's owner, to the value just ranked by, or to a held figure."""
    CLASS = auto()
    HAS = auto()
    FLAG = auto()
    COMPARE = auto()
    ORDER = auto()
    MEASURE = auto()
    HAVING = auto()
    CONTRAST = auto()
    TEXT = auto()
    TERM = auto()
    """A condition that a user defined, or that lessons implied."""


class Part(NamedTuple):
    trait: int
    use: Use
    anchor: range | None = None
    """The name, number or operator word that its chain of hops starts from."""
    depth: int = 0
    """How many parts come before it in that chain."""
    returns: bool = False
    """Whether it walks back along the hop before it."""
    choices: int = 1
    """How many steps could have been taken in its place."""
    ends: Strengths | None = None
    """How strongly each word names a class of what it leads to."""
    negated: bool = False
    over: Strengths | None = None
    """For a ranking, how strongly each word names a class of what is ranked."""
    opposite: bool = False
    """For a yes/no property, whether it has the value that the words do not lead one to expect."""
    clause: range | None = None
    """For a comparison, the words that may well say what is compared."""


def predecessor(parts: tuple[Part, ...], index: int) -> int | None:
    """The hop that this one goes on from; the parts of a joined condition may lie between them."""
    part = parts[index]
    earlier = (i for i in reversed(range(index)) if parts[i].anchor == part.anchor)
    return next((i for i in earlier if parts[i].depth == part.depth - 1), None) if part.depth else None


class Defined(NamedTuple):
    """Words of the question that stand for a selection, with a trait that all its members have."""

    span: range
    query: Selection
    trait: int


class Ranking(NamedTuple):
    word: Superlative
    measure: Measure


@dataclass(eq=False)
class State:
    query: Selection
    explained: Strengths
    """For each word, how much of its weight the parts account for. A rough guide for the beam."""
    open: Strengths
    """The weight of each word that is not in a name or number."""
    described: Strengths
    """How strongly each word names a class of something on the way."""
    credit: float
    """What the names, numbers and operator words earn, less the cost of the parts."""
    covered: int = 0
    """A bit for each word in a name or number."""
    placed: int = 0
    """A bit for each operator word that has its operation."""
    mentions: tuple[Mention, ...] = ()
    parts: tuple[Part, ...] = ()
    root: Mention | None = None
    anchor: range | None = None
    chain: tuple[int, ...] = ()
    """The steps from the anchor to the members."""
    end: int | None = None
    """A trait that every member has."""
    hops: int = 0
    joins: int = 0
    idle: int = 0
    """How many of its conditions remove nothing."""
    negation: int | None = None
    """The position of the word that it negates by."""
    negated_among: "State | None" = None
    """What it left some out of."""
    ranked: Ranking | None = None
    named: bool = False
    """Whether the members are only what the question itself names."""
    missing: bool = False
    """Whether it takes a step that the thing named does not have."""
    contrary: bool = False
    """Whether it keeps or leaves out the question's subject against the usual rule."""
    fit: float = 1
    """How usual it is for its conditions to meet in one thing."""
    parent: "State | None" = None
    """What the last hop started from."""
    sides: "tuple[State, State] | None" = None
    """What it is the intersection of, if that was the last move."""
    nodes: Nodes = field(default_factory=lambda: NO_NODES)
    traits: frozenset[int] = frozenset()
    classes: Strengths | None = None
    """How strongly each word names a class of all the members."""
    score: float = 0

    def but(self, **changes: object) -> "State":
        """As `dataclasses.replace` does, in a fifth of its time."""
        changed = object.__new__(State)
        changed.__dict__ = self.__dict__ | changes
        return changed

    def naming(self, matches: Matches) -> Strengths:
        """How strongly each word names the members: by their class, or as the ends of the last hop."""
        by_class = np.zeros_like(self.open) if self.classes is None else self.classes
        is_forward = self.chain and self.chain[-1] % 2 == 0
        return np.maximum(by_class, matches.named[self.chain[-1]]) if is_forward else by_class

    @property
    def grounds(self) -> int:
        """A bit for each word that narrows it to particular things: a name, number, superlative or negation."""
        return self.covered | (self.placed if self.ranked or self.negation is not None else 0)

    @property
    def just_ranked(self) -> bool:
        return self.ranked is not None and isinstance(self.query, Top)


class Proposal(NamedTuple):
    """A finished reading."""

    query: Query
    result: Result
    state: State
    parts: tuple[Part, ...]
    placed: int


class Offer(NamedTuple):
    """A way to finish a state, with the parts and operator words that it adds."""

    score: float
    query: Query
    state: State
    parts: tuple[Part, ...] = ()
    placed: int = 0
