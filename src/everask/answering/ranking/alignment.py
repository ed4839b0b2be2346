"""Which word calls for which part of a reading."""

from dataclasses import dataclass

from everask.answering.linking.matching import Matches
from everask.answering.proposers.graph_search.states import OUT_OF_CLAUSE, Proposal, Use, predecessor


@dataclass(slots=True)
class Alignment:
    positions: list[int | None]
    """For each part, the word that calls for it; no word serves two parts."""
    called: list[float]
    """For each part, how strongly."""
    described: list[float]
    """For each part, how strongly a word that no other part took names the class of its ends."""
    shared: list[float]
    """For each part, its strongest call, even from a word that another part took."""
    strict: list[float]
    """For each word, how fully a name, number, operation or part of its own accounts for it."""
    explained: list[float]
    """The same, counting classes and second words for a part too."""


class Aligner:
    def __init__(self, matches: Matches) -> None:
        self._matches, self._question = matches, matches.question
        self._superlatives = {word.position for word in matches.question.superlatives}

    def align(self, proposal: Proposal) -> Alignment:
        parts, state, size = proposal.parts, proposal.state, len(self._question.words)
        strict = [float(state.covered >> at & 1) for at in range(size)]
        calls = [[call for call in self._matches.calls(part.trait) if not strict[call[1]]] for part in parts]
        shared = [found[0][0] if found else 0 for found in calls]
        for index, part in enumerate(parts):
            if clause := part.clause:
                damped = ((s if at in clause else OUT_OF_CLAUSE * s, at) for s, at in calls[index])
                calls[index] = sorted(damped, reverse=True)
        positions: list[int | None] = [None] * len(parts)
        called = [0.0] * len(parts)
        offers = [
            (
                strength * (0.6 + 0.4 * self._question.words[at].weight) - self._remoteness(part.anchor, at),
                i,
                at,
                strength,
            )
            for i, part in enumerate(parts)
            if part.use != Use.FREE or not part.depth
            for strength, at in calls[i][:3]
            if at not in self._superlatives or part.use in (Use.ORDER, Use.MEASURE) or strength > 0.85
        ]
        for _, index, at, strength in sorted(offers, reverse=True):
            if positions[index] is None and at not in positions:
                positions[index], called[index], strict[at] = at, strength, strength
        self._untangle(proposal, positions, called)

        explained = [max(pair) for pair in zip(strict, state.described.tolist(), strict=True)]
        for index, own in enumerate(positions):
            reach = 1 + (len(self._matches.vocabulary.labels(parts[index].trait)[0].content) > 1)
            for strength, at in calls[index][:3]:
                beside = own is not None and abs(at - own) <= reach
                explained[at] = max(
                    explained[at], strength * min(1, strength / 0.6) * (0.95 if beside else 0.7)
                )
        for at in range(size):
            if proposal.placed >> at & 1:
                strict[at] = explained[at] = 1

        described, taken = (
            [0.0] * len(parts),
            {at for at, s in zip(positions, called, strict=True) if s > 0.45},
        )
        for index in reversed(range(len(parts))):
            if (ends := parts[index].ends) is not None:
                free = [(s, at) for at, s in enumerate(ends.tolist()) if not state.covered >> at & 1]
                strength, at = max(
                    ((s, at) for s, at in free if at not in taken or at == positions[index]), default=(0, 0)
                )
                described[index], explained[at] = strength, max(explained[at], strength)
                taken.update([at] if strength > 0.45 else [])
        return Alignment(positions, called, described, shared, strict, explained)

    def _remoteness(self, anchor: range | None, at: int) -> float:
        return 0.01 * min(abs(at - anchor.start), abs(at - anchor.stop + 1)) if anchor else 0.03

    def _untangle(self, proposal: Proposal, positions: list[int | None], called: list[float]) -> None:
        """Of two words for one property, the one nearer the name belongs to the earlier hop."""
        parts = proposal.parts
        for index, part in enumerate(parts):
            before = predecessor(parts, index)
            if part.anchor and before is not None and part.trait // 2 == parts[before].trait // 2:
                inner, outer, ranks = positions[before], positions[index], self._matches.nesting(part.anchor)
                if inner in ranks and outer in ranks and ranks[inner] > ranks[outer]:
                    positions[before], positions[index] = outer, inner
                    called[before], called[index] = called[index], called[before]
