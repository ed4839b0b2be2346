"""Steering the search towards a known answer, by looking back from it."""

import numpy as np

from everask.answering.linking.vocabulary import Strengths
from everask.engines.graph import arrays
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.graph import Graph

_GOAL_SAMPLE, _MOST_NEIGHBOURS = 20, 50_000
_ARRIVES, _APPROACHES, _MAY_APPROACH = 1.2, 0.7, 0.2


class Course:
    def __init__(self, graph: Graph, goal: Nodes) -> None:
        self._store, schema, goal = graph.store, graph.schema, arrays.sample(goal, _GOAL_SAMPLE)
        ways_back = [step for step in schema.traits(goal).tolist() if step < schema.first_class]
        self._before = {step ^ 1: self._store.follow(goal, step) for step in ways_back}
        few = [nodes for nodes in self._before.values() if len(nodes) <= _MOST_NEIGHBOURS]
        self._near = arrays.distinct(np.concatenate([arrays.NO_NODES, *few]))
        self._approaches = {trait ^ 1 for trait in schema.traits(self._near).tolist()}

    def pulls(self, nodes: Nodes, steps: list[int], first: bool) -> Strengths:
        """For each step from the nodes, a bonus if it reaches the answer or comes within a step of it."""
        pulls = np.zeros(len(steps), np.float32)
        for index, step in enumerate(steps):
            if step in self._before and len(arrays.intersect(nodes, self._before[step])):
                pulls[index] = _ARRIVES
            elif step in self._approaches and not first:
                pulls[index] = _MAY_APPROACH
            elif step in self._approaches and len(
                arrays.intersect(self._store.follow(nodes, step), self._near)
            ):
                pulls[index] = _APPROACHES
        return pulls
