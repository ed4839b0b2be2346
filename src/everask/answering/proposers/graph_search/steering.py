"""A known answer, found in the graph so that it can steer the search and judge its readings."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from everask.answering.replies.graph_candidate import result_terms
from everask.engines.graph import arrays
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.executor import Result
from everask.engines.graph.graph import Graph
from everask.language.language import Language
from everask.language.tokens import words
from everask.query.algebra import Entity
from everask.query.comparison import answer_key, f1
from everask.query.terms import NUMBER

_HOPELESS = 20


class Target:
    def __init__(self, answers: Sequence[str], graph: Graph, language: Language) -> None:
        """Each answer is a label, an alias, an IRI or a literal's text."""
        self._graph, self._language = graph, language
        self._keys = {answer_key(answer): answer for answer in answers}
        graph.look_up_whole(answers)
        found = {key: self._find(answer) for key, answer in self._keys.items()}
        self._key_of = {node: key for key, nodes in found.items() for node in nodes.tolist()}
        self.nodes: Nodes = np.array(sorted(self._key_of), np.int32)
        self.absent = [self._keys[key] for key, nodes in found.items() if not len(nodes)]
        self.is_figure = all(NUMBER.fullmatch(key) or key in ("true", "false") for key in self._keys)
        self._exactly: Nodes | None = None
        self._scores: dict[bytes, float] = {}

    @classmethod
    def of_result(cls, result: Result, graph: Graph, language: Language) -> Self:
        if not isinstance(result, np.ndarray):
            return cls([term.value for term in result_terms(result, graph, language)], graph, language)
        target = cls([], graph, language)
        target.nodes = target._exactly = result
        return target

    def _find(self, answer: str) -> Nodes:
        store, names = self._graph.store, self._graph.names
        named = [bearer.node for name in names.spelled(words(answer)) for bearer in names.bearers(name, 40)]
        shown = [node for node in named if answer_key(answer) in self._shown_as(node)]
        return arrays.distinct(
            np.concatenate(
                [store.find(Entity(answer)), store.literals(answer), np.array(shown or named, np.int32)]
            )
        )

    def _shown_as(self, node: int) -> set[str]:
        return {answer_key(self._graph.labels.term(node, code).label) for code in ("en", "zh")}

    def f1(self, result: Result) -> float:
        if self._exactly is not None:
            members = result if isinstance(result, np.ndarray) else None
            sizes = 0 if members is None else len(members) + len(self._exactly)
            return (
                0
                if members is None
                else 2 * len(arrays.intersect(members, self._exactly)) / sizes
                if sizes
                else 1
            )
        if not isinstance(result, np.ndarray):
            return self._overlap(
                {answer_key(term.value) for term in result_terms(result, self._graph, self._language)}
            )
        if len(result) > _HOPELESS * (len(self._keys) + 1):
            return 0  # not worth naming its members
        if (identity := result.tobytes()) not in self._scores:
            self._scores[identity] = self._overlap(set(map(self._key, result.tolist())))
        return self._scores[identity]

    def _key(self, node: int) -> str | int:
        """A figure may be spelled in another way than it is stored."""
        store = self._graph.store
        if node in self._key_of:
            return self._key_of[node]
        return answer_key(store.text(node)) if self.absent or self.is_figure else node

    def _overlap(self, keys: set[str] | set[str | int]) -> float:
        return f1(keys, self._keys.keys())
