"""Counts, sums, rankings, comparisons and negation, against the words that ask for them."""

from everask.answering.linking.matching import Matches
from everask.answering.proposers.graph_search.states import Part, Proposal, Use
from everask.answering.ranking.alignment import Alignment
from everask.answering.ranking.features.group import Features, Group
from everask.answering.ranking.ranker import RULED_OUT
from everask.engines.graph.store import Kind
from everask.language.question import mask_of
from everask.query import algebra as q


def unplaced_operators(matches: Matches, proposal: Proposal, alignment: Alignment) -> dict[str, list[range]]:
    """The numbers and operator words that the reading does nothing with."""
    question, used = matches.question, proposal.placed | proposal.state.covered
    spans = {
        name: question.cues[name]
        for name in ("negation", "sum", "average", "alternative", "grouping", "than", "share", "difference")
    }
    spans["passage"] = question.cues["starting"] + question.cues["ending"] + question.cues["in_name"]
    spans["superlative"] = [range(word.position, word.position + 1) for word in question.superlatives]
    spans["quantity"] = [quantity.span for quantity in question.quantities]
    spans["columns"] = [range(item[-1], item.stop) for item in question.columns[1:]]
    spans["expansion"] = [range(at, at + 1) for at in question.expanded if alignment.strict[at] < 0.3]
    spans["ordering"] = [
        range(at, at + 1)
        for at in range(len(question.words))
        if question.ordering and question.ordering.mask >> at & 1
    ][:1]
    return {
        name: left
        for name, found in spans.items()
        if (
            left := [
                s
                for s in found
                if not mask_of(s) & used and (alignment.strict[s[-1]] < 0.95 or name == "columns")
            ]
        )
    }


class Operations(Group):
    def add(self, f: Features, proposal: Proposal, alignment: Alignment) -> None:
        question, state, query = self._question, proposal.state, proposal.query
        for name, spans in unplaced_operators(self._matches, proposal, alignment).items():
            f[f"unplaced_{name}"] = len(spans)
        if question.cues["starting"] or question.cues["ending"]:
            f[RULED_OUT] += 0.5 * f["unplaced_passage"]
        if not question.cues["rate"] and any(self._matches.best[at] > 0.8 for at in question.group[-1:]):
            f[RULED_OUT] += 0.3 * f["unplaced_grouping"]
        f["unplaced_asks"] = any(question.ask_in(item) for item in question.columns[1:])
        f[RULED_OUT] += f["unplaced_asks"]
        ends = {mention.span.stop for mention in state.mentions}
        starts = {mention.span.start for mention in state.mentions}
        f[RULED_OUT] += any(
            span.start in ends
            and span.stop in starts
            and not mask_of(span) & (proposal.placed | state.covered)
            for span in question.cues["alternative"]
        )
        f["negated"] = state.negation is not None
        if (
            state.placed
            and len(state.mentions) > 1
            and any(isinstance(part, q.Or) for part in q.subqueries(query))
        ):
            f["either_for_both"] = bool(question.cues["both"])
            f["either"] = 1
            f[RULED_OUT] += 0.5 * any(
                0 < m.span.start - s.start < 3 for s in question.cues["both"] for m in state.mentions
            )
        if isinstance(query, q.Count):
            end = state.end
            is_value = end is not None and end < self._schema.first_class and end % 2 == 1
            f["count"], f["count_unasked"] = 1, question.asks != "count"
            f["count_of_figures"] = is_value and self._schema.properties[(end or 0) // 2].kind == Kind.NUMBER
            f["count_of_one"] = proposal.result == 1
        elif isinstance(query, q.Aggregate):
            f["sum_unasked"] = proposal.parts[-1].anchor is None
            f["sum_of_plain_question"] = f["sum_unasked"] and question.asks not in ("count", "amount")
            f["aggregate_of_one"] = len(state.nodes) == 1
        for part, described in zip(proposal.parts, alignment.described, strict=True):
            if part.use == Use.ORDER:
                self._operand(f, part, state.covered)
            if part.use == Use.CONTRAST and part.anchor:
                f["contrast_loose"] = not any(span[0] in part.anchor for span in question.cues["than"])
                f["contrast_loose_undated"] = f["contrast_loose"] and not self._is_date(part)
            if part.use == Use.COMPARE:
                dated = any(
                    quantity.period for quantity in question.quantities if quantity.span == part.anchor
                )
                f["compare_misfit"] += dated != self._is_date(part) and not self._matches.counts_years(
                    part.trait
                )
                if part.anchor and not dated:
                    f["compare_misfit_things"] += self._matches.counts_things(part.anchor, part.trait)
            elif (
                part.use == Use.ORDER
                and state.ranked
                and part.anchor
                and state.ranked.word.position in part.anchor
            ):
                word, measure = state.ranked
                by_count = measure.function == "count"
                f["order_misfit"] = word.about_time != measure.dates
                f["order_by_count"], f["order_count_described"] = by_count, by_count * described
                f["order_count_unasked"] = by_count and word.counts and not question.is_about_number(word)
                f["order_by_total"] = measure.function in ("sum", "average")
                if measure.function not in ("maximum", "minimum") and part.over is not None:
                    for head in (at for at in question.focus[-1:] if not state.covered >> at & 1):
                        f["order_focus_kept"] = part.over[head]
                        f["order_focus_unmet"] = max(0, self._matches.best[head] - part.over[head])
                f["order_within"] = measure.within is not None
                f["order_word_fits"] = self._matches.named[part.trait, word.position]
                f["order_word_in_label"] = self._matches.best[word.position] > 0.9
                f["order_ties"] = state.just_ranked and len(state.nodes) > word.size
                f["order_value_asked"] = (
                    question.texts[word.position] in question.language.cues["extreme"]
                    and not state.just_ranked
                )

    def _is_date(self, part: Part) -> bool:
        return self._schema.properties[part.trait // 2].kind in (Kind.YEAR, Kind.DATE)

    def _operand(self, f: Features, part: Part, covered: int) -> None:
        """The word beside a superlative names either the measure or what is ranked."""
        word = next(
            word for word in self._question.superlatives if part.anchor and word.position in part.anchor
        )
        at = self._question.operand(word)
        if at is not None and not covered >> at & 1:
            measure, ranked = (0 if row is None else row[at] for row in (part.ends, part.over))
            fit = max(self._matches.named[part.trait, at], measure)
            f["order_operand_unmet"] += max(0, self._matches.best[at] - max(fit, ranked))
            f["order_operand_given"] += fit
