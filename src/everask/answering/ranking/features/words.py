"""Whether each word is accounted for by a part of the reading."""

from collections.abc import Callable
from functools import cache, cached_property

import numpy as np

from everask.answering.proposers.graph_search.states import Proposal
from everask.answering.ranking.alignment import Alignment
from everask.answering.ranking.features.group import Features, Group


class Words(Group):
    @cached_property
    def _likeness(self) -> Callable[[int], list[float]]:
        """For a property, how much each word is like the things at either end."""
        rows = np.clip(2.5 * (np.maximum(self._matches.company, self._matches.values) - 0.3), 0, 1)
        return cache(lambda index: rows[2 * index : 2 * index + 2].max(axis=0).tolist())

    def loosely(self, proposal: Proposal) -> list[float]:
        """How well each word describes something on the way, judged by what else is said of it."""
        rows = [
            self._likeness(part.trait // 2)
            for part in proposal.parts
            if part.trait < self._schema.first_class
        ]
        return [max(column) for column in zip([0.0] * len(self._question.words), *rows, strict=True)]

    def add(self, f: Features, proposal: Proposal, alignment: Alignment) -> None:
        loosely = self.loosely(proposal)
        for at, word in enumerate(self._question.words):
            if not word.weight or alignment.strict[at] == 1:
                continue
            left = 1 - alignment.explained[at]
            placeable = max(0.0, self._matches.best[at] - alignment.explained[at])
            if word.weight < 1:
                f["light_left"] += left
                f["light_placeable"] += placeable
                continue
            loose = min(left, 1 - loosely[at])
            f["left_strictly"] += 1 - alignment.strict[at]
            f["left"] += left
            f["left_most"] = max(f["left_most"], left)
            f["left_loosely"] += loose
            f["left_loosely_most"] = max(f["left_loosely_most"], loose)
            f[f"left_{self._question.function_of(at, proposal.state.covered)}"] += loose
            f["left_names"] += left * (word.capitalised or not word.known)
            f["placeable"] += placeable
            f["placeable_most"] = max(f["placeable_most"], placeable)
            f["placeable_exactly"] += placeable * (self._matches.best[at] > 0.9)
