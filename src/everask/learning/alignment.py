"""Aligning a confirmed question's phrases with its query's parts, by an integer linear program (NEQA, 3.2)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from everask.answering.analysis import Analysis, GraphParse
from everask.answering.memory.lexicon import phrases
from everask.answering.proposers.graph_search.states import Use

_NAME_WEIGHT, _SPARE_WORD, _EXTRA_WORD = 10, 0.15, 0.02


class Link(NamedTuple):
    span: range
    item: int
    """A part's index or, past the parts, a mention's."""
    weight: float


def heaviest(links: Sequence[Link], words: int, items: int) -> list[Link]:
    """The links of greatest total weight, with each word and each item in at most one."""
    from scipy.optimize import Bounds, LinearConstraint, milp  # slow to import

    if not links:
        return []
    uses = np.zeros((words + items, len(links)))
    for column, link in enumerate(links):
        uses[[*link.span, words + link.item], column] = 1
    weights = np.array([link.weight for link in links])
    solution = milp(-weights, constraints=LinearConstraint(uses, ub=1), integrality=1, bounds=Bounds(0, 1))
    return [link for link, chosen in zip(links, solution.x, strict=True) if chosen > 0.5]


def _links(analysis: Analysis, reading: GraphParse) -> Iterator[Link]:
    """A phrase weighs what the lexicons give it, and a little for each word that nothing else would explain."""
    question, matches, proposal = analysis.question, analysis.matches, reading.proposal
    state, taken = proposal.state, proposal.state.covered
    spare = [
        word.weight * (word.weight == 1 or word.verb or 0.2) * max(0, 1 - 2 * state.described[at])
        if not (proposal.placed >> at & 1 or word.capitalised)
        else 0
        for at, word in enumerate(question.words)
    ]
    for number, mention in enumerate(state.mentions):
        yield Link(mention.span, len(proposal.parts) + number, _NAME_WEIGHT)
    for span, _ in phrases(question.lemmas):
        first, *_, last = span[0], span[-1]
        ends_well = question.words[last].weight > 0 or question.texts[last] in question.language.prepositions
        if any(taken >> at & 1 for at in span) or not question.words[first].weight or not ends_well:
            continue
        for index, part in enumerate(proposal.parts):
            if part.use in (Use.FREE, Use.TERM):
                continue
            named = matches.named[part.trait, span.start : span.stop]
            free = sum(spare[at] * (1 - matches.best[at] / 2) for at in span) * (
                part.use != Use.CLASS or named.max() > 0.2
            )
            weight = float(named.max() + 0.1 * (named.sum() - named.max())) + _SPARE_WORD * free
            weight += 0.01 * (reading.alignment.positions[index] in span) - _EXTRA_WORD * (len(span) - 1)
            if weight > 0.1 or free:
                yield Link(span, index, weight)


def align(analysis: Analysis, reading: GraphParse) -> dict[int, range]:
    """The phrase for each part of the reading that has one."""
    parts, mentions = reading.proposal.parts, reading.proposal.state.mentions
    links = [link for link in _links(analysis, reading) if link.weight > 0]
    chosen = heaviest(links, len(analysis.question.words), len(parts) + len(mentions))
    return {link.item: link.span for link in chosen if link.item < len(parts)}
