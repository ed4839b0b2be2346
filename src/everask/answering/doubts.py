"""Why a reply is unsure. Some doubts hold however well the ranker likes a reading."""

from collections.abc import Iterable

import numpy as np

from everask.answering.analysis import Analysis
from everask.answering.features.operations import unplaced_operators
from everask.answering.followups import dangling
from everask.answering.naming import GraphNamer
from everask.answering.states import Use
from everask.answering.verdicts import Verdict
from everask.graph.names import Role
from everask.graph.store import Kind
from everask.query import algebra as q
from everask.query.wording import Wording

SURE = 0.75
"""The confidence from which a reply may be confident."""
_UNEXPLAINED, _CLAIMED, _MISPLACED, _SAME_MEANING = 0.3, 0.5, 0.6, 0.9
_LEAST_FIT = {"modifier": 0.4, "complement": 0.4, "apposition": 0.15, "focus": 0.5}


class Doubts:
    def __init__(
        self, analysis: Analysis, verdicts: list[Verdict], namer: GraphNamer, wording: Wording
    ) -> None:
        self._analysis, self._question, self._verdicts = analysis, analysis.question, verdicts
        self._namer, self._wording = namer, wording
        self._texts = analysis.question.language.doubts

    def reason(self) -> str | None:
        if pronoun := dangling(self._analysis):
            return self._texts["refers"].format(x=self._quoted(pronoun))
        if not self._verdicts:
            linked = {at for mention in self._analysis.mentions for at in mention.span}
            unlinked = [
                at for at, word in enumerate(self._question.words) if word.weight == 1 and at not in linked
            ]
            return self._unknown_name(unlinked) or self._texts["nothing"]
        best = self._verdicts[0]
        explained = best.reading.alignment.explained
        left = [
            at
            for at, word in enumerate(self._question.words)
            if word.weight == 1 and explained[at] < _UNEXPLAINED
        ]
        left = [at for at in left if self._question.lemmas[at] not in best.excused]
        firm = self._unknown_name(left) or self._namesakes() or self._ignored() or self._lacking()
        firm = (
            firm
            or self._borrowed()
            or self._ranked_elsewhere()
            or self._guessed_value()
            or (self._texts["hunch"] if best.hunch else None)
        )
        if firm or (
            best.confidence >= SURE and (best.excused or best.reading.features["detour"] < 1 - _UNEXPLAINED)
        ):
            return firm
        if left:
            return self._texts["unplaced"].format(x=self._quoted(left))
        contested = len(self._verdicts) > 1 and self._verdicts[1].share > 0.12
        return self._texts["readings" if contested else "weak"]

    def _quoted(self, positions: Iterable[int]) -> str:
        runs: list[range] = []
        for at in sorted(set(positions)):
            runs.append(range(runs.pop().start if runs and runs[-1].stop == at else at, at + 1))
        return ", ".join(f'"{self._question.quote(run)}"' for run in runs)

    def _unknown_name(self, left: list[int]) -> str | None:
        words, mentions = self._question.words, self._analysis.mentions
        linked = {at for mention in mentions if mention.coverage == 1 for at in mention.span}
        numbers = {at for quantity in self._question.quantities for at in quantity.span}
        unknown = {
            at for at in left if (words[at].capitalised or not words[at].known) and at not in linked | numbers
        }
        used = self._verdicts[0].reading.proposal.state.mentions if self._verdicts else ()
        for mention in (m for m in used if m.coverage < 1):
            beside = {mention.span.start - 1, mention.span.stop} & set(left)
            if beside & unknown:
                unknown.update(mention.span)
        return self._texts["unknown_name"].format(x=self._quoted(unknown)) if unknown else None

    def _namesakes(self) -> str | None:
        """Another thing of that name fits the same words in the same way, with another answer."""
        best = self._verdicts[0].reading.proposal
        for mention in best.state.mentions:
            rivals = [
                other
                for verdict in self._verdicts[1:]
                if [p.trait for p in verdict.reading.proposal.parts] == [p.trait for p in best.parts]
                and not verdict.reading.proposal.state.missing
                and len(verdict.reading.proposal.state.nodes)
                for other in verdict.reading.proposal.state.mentions
                if other.span == mention.span
                and other.fit > mention.fit - 0.15
                and other.nodes != mention.nodes
                and other.role != Role.VALUE
                and other.verbatim >= mention.verbatim
            ]
            if rivals and mention.role != Role.VALUE:
                options = dict.fromkeys(self._namer.thing(m.nodes[0]) for m in (mention, *rivals))
                either = self._question.language.wording["or"].join(options)
                return self._texts["namesakes"].format(x=self._quoted(mention.span), options=either)
        return None

    def _ignored(self) -> str | None:
        """A number, operator word or clear name that the best reading does nothing with."""
        proposal, alignment = self._verdicts[0].reading.proposal, self._verdicts[0].reading.alignment
        operators = unplaced_operators(self._analysis.matches, proposal, alignment)
        if isinstance(proposal.query, q.Count | q.Tabulate) or (
            isinstance(proposal.result, np.ndarray) and len(proposal.result) == 1
        ):
            operators.pop("sum", None)  # a count, or a single figure, is already a total
        ignored = [at for spans in operators.values() for span in spans for at in span]
        question, covered = self._question, proposal.state.covered
        inexpressible = question.cues["exclusive"] + (question.cues["universal"] if question.yes_no else [])
        ignored += [span.start for span in inexpressible if not covered >> span.start & 1]
        ignored += self._misread()
        ignored += [  # "with no cost" is not "not paid" where the data has a cost
            at
            for part, at, called in zip(proposal.parts, alignment.positions, alignment.called, strict=True)
            if part.use == Use.FLAG and at is not None and called + 0.15 < self._analysis.matches.best[at]
        ]
        ignored += self._dropped_conditions() + self._guessed_past()
        loosely = self._analysis.featurizer.words.loosely(proposal)
        for mention in (m for m in self._analysis.mentions if m.coverage == 1 and not m.mask & covered):
            is_value = mention.role == Role.VALUE and all(
                question.words[at].weight == 1 and loosely[at] < 0.9 for at in mention.span
            )
            if (is_value or not mention.ordinary) and max(
                alignment.explained[at] for at in mention.span
            ) < 0.6:
                ignored += mention.span
        ignored = [at for at in ignored if self._question.lemmas[at] not in self._verdicts[0].excused]
        return self._texts["unplaced"].format(x=self._quoted(ignored)) if ignored else None

    def _misread(self) -> list[int]:
        """The words that say what kind of answer is wanted, or what is ranked, where the reading has another."""
        question, features = self._question, self._verdicts[0].reading.features
        wrong_kind = features["place_denied"] or (question.asks == "count" and features["number_denied"])
        misread = [*question.asking] if wrong_kind else []
        misread += question.focus[-1:] if features["focus_elsewhere"] > _MISPLACED else []
        misranked = features["order_operand_unmet"] > _MISPLACED
        return misread + [
            at
            for word in question.superlatives
            if misranked
            for at in (word.position, question.operand(word))
            if at is not None
        ]

    def _dropped_conditions(self) -> list[int]:
        """Words that narrow the question, like the last in "rooms with a piano", and that nothing fits."""
        proposal, alignment = self._verdicts[0].reading.proposal, self._verdicts[0].reading.alignment
        loosely, dropped = self._analysis.featurizer.words.loosely(proposal), []
        for at, word in enumerate(self._question.words):
            function = self._question.function_of(at, proposal.state.covered)
            bar = _CLAIMED if self._question.yes_no and word.verb else _LEAST_FIT.get(function, 0)
            if word.weight == 1 and max(alignment.explained[at], loosely[at]) < bar:
                dropped.append(at)
        return dropped

    def _guessed_past(self) -> list[int]:
        """Words that nothing fits, where the last hop is one that no word calls for: it may be another."""
        proposal, alignment = self._verdicts[0].reading.proposal, self._verdicts[0].reading.alignment
        hops = [i for i, part in enumerate(proposal.parts) if part.use == Use.HOP and not part.returns]
        if all(max(alignment.called[i], alignment.described[i]) >= _UNEXPLAINED for i in hops[-1:]):
            return []
        loosely = self._analysis.featurizer.words.loosely(proposal)
        for at in self._question.focus[-1:]:
            loosely[at] = 0  # a stepmother is like a mother, and is not one
        fits = (max(pair) for pair in zip(alignment.explained, loosely, strict=True))
        return [
            at for at, fit in enumerate(fits) if self._question.words[at].weight == 1 and fit < _UNEXPLAINED
        ]

    def _guessed_value(self) -> str | None:
        """Words that are alike in meaning may well be opposites."""
        best = self._verdicts[0]
        for mention in best.reading.proposal.state.mentions:
            if mention.likeness < _SAME_MEANING and not best.taught:
                value = self._analysis.graph.labels.term(mention.nodes[0], self._question.language.code).label
                return self._texts["guessed"].format(x=self._quoted(mention.span), value=value)
        return None

    def _borrowed(self) -> str | None:
        """A dog has no salary, though its vet has: an attribute does not pass along a link that no word names."""
        best, graph, question = self._verdicts[0], self._analysis.graph, self._question
        proposal, alignment, root = (
            best.reading.proposal,
            best.reading.alignment,
            best.reading.proposal.state.root,
        )
        if best.taught or not root or root.ordinary or len(proposal.parts) != 2 or proposal.placed:
            return None
        (link, last), state = proposal.parts, proposal.state
        is_attribute = last.trait % 2 == 0 and last.use in (Use.HOP, Use.MEASURE)
        if (
            link.use != Use.HOP
            or not is_attribute
            or graph.schema.properties[last.trait // 2].kind <= Kind.TEXT
        ):
            return None
        is_said = max(alignment.called[0], alignment.described[0]) >= _UNEXPLAINED
        is_setting = question.language.prepositions.intersection(
            question.texts[root.span.start - 1 : root.span.start]
        )
        between = (state.parent if last.use == Use.HOP and state.parent else state).nodes[:3].tolist()
        # Orders and other records have codes for names, and their figures do belong to the customer.
        are_records = any(
            graph.schema.mediators[n] or any(map(str.isdigit, graph.labels.term(n).label)) for n in between
        )
        if is_said or is_setting - {"of"} or are_records:
            return None
        own = q.Follow(graph.store.steps[last.trait], graph.selection(root.nodes[0]))
        return self._texts["lacks"].format(x=self._wording.phrase(own))

    def _ranked_elsewhere(self) -> str | None:
        """The clinic with the most visits need not be that of the vet with the most."""
        proposal, alignment = self._verdicts[0].reading.proposal, self._verdicts[0].reading.alignment
        parts, ranked = proposal.parts, proposal.state.ranked
        if not ranked or ranked.measure.function not in ("count", "sum", "average") or len(parts) < 3:
            return None
        unnamed = (
            parts[-2].use == Use.ORDER and parts[-2].over is not None and parts[-2].over.max() < _UNEXPLAINED
        )
        asked_for = parts[-1].use == Use.HOP and alignment.positions[-1] in self._question.focus
        return (
            self._texts["weak"]
            if unnamed and asked_for and max(alignment.called[:-2]) < _UNEXPLAINED
            else None
        )

    def _lacking(self) -> str | None:
        """An absent value is a gap in the data, whereas an empty list of things is an answer."""
        proposal = self._verdicts[0].reading.proposal
        state, last = proposal.state, proposal.parts[-1]
        if isinstance(proposal.query, q.Ask) and last.use == Use.COMPARE and state.named and state.sides:
            subject, step = state.sides[0], self._analysis.graph.store.steps[last.trait ^ 1]
            if last.trait ^ 1 not in subject.traits:
                return self._texts["lacks"].format(x=self._wording.phrase(q.Follow(step, subject.query)))
        looks_up = last.use in (Use.HOP, Use.MEASURE) and last.trait % 2 == 0
        if (
            (not len(state.nodes) or proposal.result is None)
            and looks_up
            and not isinstance(proposal.query, q.Ask)
        ):
            return self._texts["lacks"].format(x=self._wording.phrase(state.query))
        return None
