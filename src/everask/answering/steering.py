"""A known answer, found in the graph so that it can steer the search and judge its readings."""

from collections.abc import Sequence

import numpy as np

from everask.answering.reply import result_terms
from everask.graph import arrays
from everask.graph.graph import Graph
from everask.graph.walk import Result
from everask.language.language import Language
from everask.language.tokens import words
from everask.query.algebra import Entity
from everask.query.comparison import answer_f1

_MOST_LOOKED_UP, _HOPELESS = 200, 20


class Target:
    def __init__(self, answers: Sequence[str], graph: Graph, language: Language) -> None:
        """Each answer is a label, an IRI or a literal's text."""
        self._answers, self._graph, self._language = answers, graph, language
        self._scores: dict[bytes, float] = {}
        found = [arrays.NO_NODES]
        for answer in answers[:_MOST_LOOKED_UP]:
            named = [
                b.node for name in graph.names.spelled(words(answer)) for b in graph.names.bearers(name, 20)
            ]
            found += [
                graph.store.find(Entity(answer)),
                graph.store.literals(answer),
                np.array(named, np.int32),
            ]
        self.nodes = arrays.distinct(np.concatenate(found))

    def f1(self, result: Result) -> float:
        """0 for a result so much longer than the answer that naming its members is not worth the time."""
        if not isinstance(result, np.ndarray):
            return self._f1(result)
        if len(result) > _HOPELESS * (len(self._answers) + 1):
            return 0
        if (key := result.tobytes()) not in self._scores:
            self._scores[key] = self._f1(result)
        return self._scores[key]

    def _f1(self, result: Result) -> float:
        return answer_f1(result_terms(result, self._graph, self._language), self._answers)
