"""Why a reply is unsure. Some doubts hold however well the ranker likes a reading."""

from collections.abc import Iterator

import numpy as np

from everask.answering.analysis import Analysis
from everask.answering.followups import dangling
from everask.answering.proposers.graph_search.states import Use
from everask.answering.ranking.abstention.substitutes import UNEXPLAINED, Substitutes
from everask.answering.ranking.features.names import split_name
from everask.answering.ranking.features.operations import unplaced_operators
from everask.answering.ranking.verdicts import Verdict
from everask.answering.replies.naming import GraphNamer
from everask.engines.graph.names import Role
from everask.language.question import mask_of
from everask.query import algebra as q
from everask.query.wording import Wording

SURE = 0.75
"""The confidence from which a reply may be confident."""
_SURE_IF_LOOSE, _LOOSELY = 0.84, 0.25
"""A word that fits only loosely may be about something that the data lacks."""
_CLAIMED, _MISPLACED, _NAMED, _EXACT = 0.5, 0.6, 0.75, 0.9
_VOUCHED, _CROSS_ENCODER_SURE = 0.88, 2
_LEAST_FIT = {"modifier": 0.4, "complement": 0.4, "apposition": 0.15, "focus": 0.5}


class Doubts:
    def __init__(
        self, analysis: Analysis, verdicts: list[Verdict], namer: GraphNamer, wording: Wording
    ) -> None:
        self._analysis, self._question, self._verdicts = analysis, analysis.question, verdicts
        self._namer, self._wording = namer, wording
        self._texts = analysis.question.language.doubts

    def substitution(self) -> str | None:
        """Something near stands in for what the data lacks, which holds for any query with this answer."""
        return (
            Substitutes(self._analysis, self._verdicts[0], self._wording).reason() if self._verdicts else None
        )

    def reason(self) -> str | None:
        if pronoun := dangling(self._analysis):
            return self._texts["refers"].format(x=self._question.quoted(pronoun))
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
            if word.weight == 1 and explained[at] < UNEXPLAINED
        ]
        left = [at for at in left if self._question.lemmas[at] not in best.excused]
        firm = self._unknown_name(left) or self._namesakes() or self._ignored()
        firm = firm or self.substitution()
        firm = firm or (self._texts["hunch"] if best.hunch else None)
        features = best.reading.features
        is_loose = features["left_most"] > _LOOSELY and not (best.taught or best.excused)
        is_likely = best.confidence >= (_SURE_IF_LOOSE if is_loose else SURE)
        if firm or (is_likely and (best.excused or features["detour"] < 1 - UNEXPLAINED)):
            return firm
        if left:
            return self._texts["unplaced"].format(x=self._question.quoted(left))
        contested = len(self._verdicts) > 1 and self._verdicts[1].share > 0.12
        return self._texts["readings" if contested else "weak"]

    def _unknown_name(self, left: list[int]) -> str | None:
        words, mentions = self._question.words, self._analysis.mentions
        linked = {at for mention in mentions if mention.coverage == 1 for at in mention.span}
        numbers = {at for quantity in self._question.quantities for at in quantity.span}
        unknown = {
            at for at in left if (words[at].capitalised or not words[at].known) and at not in linked | numbers
        }
        used = self._verdicts[0].reading.proposal.state.mentions if self._verdicts else ()
        unknown.update(split_name(self._question, used) or ())
        unknown.update(self._rest_of_name())
        for mention in (m for m in used if m.coverage < 1):
            beside = {mention.span.start - 1, mention.span.stop} & set(left)
            if beside & unknown:
                unknown.update(mention.span)
        return self._texts["unknown_name"].format(x=self._question.quoted(unknown)) if unknown else None

    def _rest_of_name(self) -> Iterator[int]:
        """Capitalised words that run on from a name, as in "Our Man in Havana", and call for nothing themselves."""
        for best in self._verdicts[:1]:
            words, alignment = self._question.words, best.reading.alignment
            for mention in best.reading.proposal.state.mentions if words else ():
                before = [
                    at for at in range(max(mention.span.start - 2, 0), mention.span.start) if words[at].weight
                ]
                after = [
                    at
                    for at in range(mention.span.stop, min(mention.span.stop + 2, len(words)))
                    if words[at].weight
                ]
                for at in before[-1:] + after[:1]:
                    if (
                        words[at].capitalised
                        and not self._question.quote(range(at, at + 1)).isupper()
                        and alignment.explained[at] < _NAMED
                    ):
                        yield from range(min(at, mention.span.start), max(at + 1, mention.span.stop))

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
                return self._texts["namesakes"].format(x=self._question.quoted(mention.span), options=either)
        return None

    def _ignored(self) -> str | None:
        """A number, operator word or clear name that the best reading does nothing with."""
        proposal, alignment = self._verdicts[0].reading.proposal, self._verdicts[0].reading.alignment
        operators = unplaced_operators(self._analysis.matches, proposal, alignment)
        if isinstance(proposal.query, q.Count) or (
            isinstance(proposal.result, np.ndarray) and len(proposal.result) == 1
        ):
            operators.pop("sum", None)  # a count, or a single figure, is already a total
        explained = [alignment.explained[at] for at in self._question.group]
        if self._question.cues["rate"] and min(explained, default=0) > _NAMED and self._reads_a_rate():
            operators.pop("grouping", None)
        ignored = [at for spans in operators.values() for span in spans for at in span]
        question, covered = self._question, proposal.state.covered
        sums_up = question.group or question.cues["sum"] or question.cues["average"] or question.superlatives
        # Beside a figure or a ranking, only just says what counts.
        inexpressible = question.cues["exclusive"] * (not sums_up) + (
            question.cues["universal"] if question.yes_no else []
        )
        inexpressible += [  # "whose trips are all late", but not "what are all the trips"
            span
            for span in question.cues["throughout"]
            if any(w.weight for w in question.words[: span.start])
        ]
        ignored += [at for span in inexpressible for at in span if not covered & mask_of(span)]
        ignored += [span.start for span in question.cues["multiple"] if span.start != question.asking.stop]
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
        return self._texts["unplaced"].format(x=self._question.quoted(ignored)) if ignored else None

    def _reads_a_rate(self) -> bool:
        """In "pay per hour", the hour is part of a figure's name, and no group."""
        named, is_figure = self._analysis.matches.named, self._analysis.matches.vocabulary.is_figure
        steps = (part.trait & ~1 for part in self._verdicts[0].reading.proposal.parts)
        return any(is_figure(step) and named[step, self._question.group].max() > _NAMED for step in steps)

    def _is_vouched_for(self) -> bool:
        """Whether the cross-encoder, who knows more ways to say a thing than the word lists do, has no doubt."""
        best = self._verdicts[0]
        return best.confidence > _VOUCHED and best.reading.features["cross_encoder_for"] > _CROSS_ENCODER_SURE

    def _misread(self) -> list[int]:
        """The words that say what kind of answer is wanted, or what is ranked, where the reading has another."""
        question, features = self._question, self._verdicts[0].reading.features
        wrong_kind = features["place_denied"] or (question.asks == "count" and features["number_denied"])
        misread = [*question.asking] if wrong_kind else []
        misread += question.focus[-1:] if features["focus_elsewhere"] > _MISPLACED else []
        for word in question.superlatives if features["order_operand_unmet"] > _MISPLACED else ():
            operand = question.operand(word)
            # The cross-encoder may know another word for a figure, but the data's own words mean what they say.
            if not self._is_vouched_for() or (
                operand is not None and self._analysis.matches.best[operand] > _EXACT
            ):
                misread += [at for at in (word.position, operand) if at is not None]
        return misread

    def _dropped_conditions(self) -> list[int]:
        """Words that narrow the question, like the last in "rooms with a piano", and that nothing fits."""
        proposal, alignment = self._verdicts[0].reading.proposal, self._verdicts[0].reading.alignment
        loosely, dropped = self._analysis.featurizer.words.loosely(proposal), []
        for at, word in enumerate(self._question.words):
            function = self._question.function_of(at, proposal.state.covered)
            bar = _CLAIMED if self._question.yes_no and word.verb else _LEAST_FIT.get(function, 0)
            grades = (
                any(s.position == at - 1 for s in self._question.superlatives)
                and proposal.placed >> at - 1 & 1
            )
            is_adjective = grades and word.text in self._question.language.closed  # as in 最早
            if word.weight == 1 and max(alignment.explained[at], loosely[at]) < bar and not is_adjective:
                dropped.append(at)
        return dropped

    def _guessed_past(self) -> list[int]:
        """Words that nothing fits, where the last hop is one that no word calls for: it may be another."""
        proposal, alignment = self._verdicts[0].reading.proposal, self._verdicts[0].reading.alignment
        hops = [i for i, part in enumerate(proposal.parts) if part.use == Use.HOP and not part.returns]
        if all(max(alignment.called[i], alignment.described[i]) >= UNEXPLAINED for i in hops[-1:]):
            return []
        loosely = self._analysis.featurizer.words.loosely(proposal)
        for at in self._question.focus[-1:]:
            loosely[at] = 0  # a stepmother is like a mother, and is not one
        for at, word in enumerate(self._question.words):
            loosely[at] = max(loosely[at], word.verb and self._is_vouched_for())
        fits = (max(pair) for pair in zip(alignment.explained, loosely, strict=True))
        return [
            at for at, fit in enumerate(fits) if self._question.words[at].weight == 1 and fit < UNEXPLAINED
        ]
