"""One question set against what has been learned: the guides that it yields, and the readings' final scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from everask.answering.analysis import WIDE, Analysis, GraphParse
from everask.answering.memory import Memory, question_key
from everask.answering.memory.bank import NEIGHBOURS, Neighbourhood, form_of
from everask.answering.memory.lexicon import phrases
from everask.answering.memory.model import OWN, Sketch
from everask.answering.memory.similarity import Form
from everask.answering.memory.templates import pattern_of
from everask.answering.proposers.graph_search.replay import Guide
from everask.answering.proposers.graph_search.states import Proposal
from everask.answering.ranking.ranker import Floats, matrix, shipped_ranker
from everask.answering.ranking.scoring import shipped_odds
from everask.engines.graph.graph import Graph
from everask.language import syntax
from everask.query import algebra as q
from everask.query import codec
from everask.query.patterns import HOLE, TERM_HOLE, abstract

_PATTERNS, _MOST_FORMS = 16, 4


@dataclass(frozen=True)
class Options:
    """The parts that an experiment may turn off."""

    templates: bool = True
    parser: bool = True
    alpha: float | None = None
    """A fixed share of query likelihood in the similarity, in place of the tuned one."""
    cascade: bool = False
    """Templates first, similar questions only if they give nothing, and no open search."""


def names_in(proposal: Proposal, graph: Graph) -> list[list[q.Selection]]:
    return [[graph.selection(node) for node in mention.nodes] for mention in proposal.state.mentions]


class Retrieval:
    def __init__(self, analysis: Analysis, memory: Memory, options: Options) -> None:
        self._analysis, self._question, self._memory, self._options = (
            analysis,
            analysis.question,
            memory,
            options,
        )
        self.lessons = memory.by_question.get(question_key(self._question.text), [])
        """About this very question."""
        self.second_round = any(digest.rejected for digest in self.lessons[-1:])
        self._form = cache(lambda covered: form_of(self._question, covered))
        self._known: dict[Form, Neighbourhood] = {}

    def around(self, form: Form) -> Neighbourhood:
        """Only the likeliest ways to mask the names are worth a search of the bank."""
        if form not in self._known:
            mixture, alpha = self._memory.model.mixture, self._options.alpha
            mixture = mixture if alpha is None else mixture._replace(alpha=alpha)
            size = NEIGHBOURS * (3 if self.second_round else 1)
            worthy = len(self._known) < 2 * _MOST_FORMS
            self._known[form] = (
                self._memory.bank.around(form, mixture, size=size) if worthy else Neighbourhood()
            )
        return self._known[form]

    def tree(self, names: list[range]) -> syntax.Tree:
        parsed = self._options.parser and syntax.has_parser(self._question.language.pipeline)
        return syntax.parse(self._question, names) if parsed else syntax.chain(self._question)

    def _names(self) -> list[range]:
        names: list[range] = []
        for mention in self._analysis.clear or self._analysis.mentions[:1]:
            if not any(set(mention.span) & set(span) for span in names):
                names.append(mention.span)
        return names

    def _similar(self) -> list[Guide]:
        mentions, names = self._analysis.mentions, sum(1 << at for span in self._names() for at in span)
        numbers = sum(1 << at for quantity in self._question.quantities for at in quantity.span)
        maskings = list(dict.fromkeys([names, names | numbers, *(mention.mask for mention in mentions)]))
        votes: dict[str, float] = {}
        for covered in maskings[:_MOST_FORMS]:
            for pattern, vote in self.around(self._form(covered)).votes.items():
                votes[pattern] = max(vote, votes.get(pattern, 0))
        best = sorted(votes, key=lambda pattern: -votes[pattern])[
            : _PATTERNS * (3 if self.second_round else 1)
        ]
        return [Guide(pattern_of(pattern), "similar", votes[pattern]) for pattern in best]

    def _templates(self) -> list[Guide]:
        if not (self._options.templates and self._memory.templates.weights):
            return []
        names, lexicon = self._names(), self._memory.lexicon
        taken, idioms = {at for span in names for at in span}, []
        for span, phrase in reversed(list(phrases(self._question.lemmas))):
            if (
                len(span) > 1
                and taken.isdisjoint(span)
                and any(weight > 0.5 for _, weight in lexicon.entries(phrase))
            ):
                idioms.append(span)
                taken.update(span)
        kinds = self._memory.templates.kinds
        trees = [syntax.chain(self._question)] if "chain" in kinds else []
        trees += [tree for tree in [self.tree(names)] if tree.kind != "chain"] if kinds - {"chain"} else []
        return [
            guide
            for tree in trees
            for guide in self._memory.templates.guides(self._question, tree, names, idioms)
        ]

    def readings(self) -> list[GraphParse]:
        analysis = self._analysis
        if self._options.cascade:
            first = [] if self.second_round else analysis.readings(guides=self._templates(), width=0)
            return [r for r in first if not r.features["empty"]] or analysis.readings(
                guides=self._similar(), width=0
            )
        guides = [*self._similar(), *self._templates()] if self._memory.digests else []
        return analysis.readings(guides=guides, width=WIDE if self.second_round else 1, variants=bool(guides))

    def is_hunch(self, pattern: str) -> bool:
        return pattern in self._memory.chancy and self._memory.bank.counts.get(pattern, 0) < 1.01

    def sketch(self, reading: GraphParse) -> Sketch:
        proposal, graph = reading.proposal, self._analysis.graph
        names = {name: HOLE for group in names_in(proposal, graph) for name in group}
        names |= {term.query: TERM_HOLE for term in self._analysis.terms}
        steps = tuple(
            f"{graph.iri_of(p.trait)} {p.trait < graph.schema.first_class and p.trait % 2:d}"
            for p in proposal.parts
        )
        return Sketch(
            self._form(proposal.state.covered),
            codec.dumps(abstract(proposal.query, names)),
            steps,
            " ".join(graph.store.term(m.nodes[0]) for m in proposal.state.mentions),
        )

    def own_features(self, readings: Sequence[GraphParse]) -> Floats:
        """The features in `model.OWN`, then the shipped ranker's."""
        odds = shipped_odds(self._analysis, readings)
        weighty = sum(1 << at for at, word in enumerate(self._question.words) if word.weight > 0)
        rows = []
        for reading, shipped in zip(readings, odds.tolist(), strict=True):
            state, templates = reading.proposal.state, [g for g in reading.guides if g.source == "template"]
            row = {"shipped": shipped, "constant": 1, "unsearched": not reading.searched}
            if state.contrary:
                row["subject_dropped" if isinstance(state.query, q.Without) else "subject_kept"] = 1
            if templates:
                row["from_template"] = 1
                row["template_weight"] = math.log1p(max(guide.weight for guide in templates))
                reach = max(((guide.words | state.covered) & weighty).bit_count() for guide in templates)
                row["template_reach"] = reach / max(weighty.bit_count(), 1)
                row["template_composed"] = all(guide.inner for guide in templates)
            rows.append(reading.features | row)
        return matrix(rows, [*OWN, *shipped_ranker().names])

    def with_recalled(self, own: Floats, sketches: Sequence[Sketch]) -> Floats:
        for index in (-own[:, 0]).argsort():
            self.around(sketches[index].form)
        return np.hstack([self._memory.recall(sketches, self.around), own])
