"""Direction and nesting, against the question's word order."""

from everask.answering.proposers.graph_search.negation import comes_too_early
from everask.answering.proposers.graph_search.states import Part, Proposal, State, Use
from everask.answering.ranking.alignment import Alignment
from everask.answering.ranking.features.group import Features, Group
from everask.answering.ranking.ranker import RULED_OUT
from everask.language.labels import Form


class Grammar(Group):
    def add(self, f: Features, proposal: Proposal, alignment: Alignment) -> None:
        parts, positions = proposal.parts, alignment.positions
        if proposal.state.negation is not None:
            f[RULED_OUT] += comes_too_early(self._matches, proposal.state, alignment.explained)
            f[RULED_OUT] += self._denies_being(proposal.state, alignment)
        for index, part in enumerate(parts):
            at, anchor = positions[index], part.anchor
            f[RULED_OUT] += 0.6 * part.opposite  # not wholly, so that it can be picked
            if proposal.state.negation is not None and at is not None:
                f["negation_misplaced"] += alignment.called[index] * (
                    part.negated != (at in self._question.scope(proposal.state.negation))
                )
            if anchor is None:
                continue
            if (
                proposal.state.named
                and self._question.yes_no
                and part.depth == 0
                and len(proposal.state.mentions) > 1
            ):
                self._claim(f, proposal, part, at, alignment.called[index])
            if part.depth == 0 and part.use in (Use.HOP, Use.COMPARE):
                self._preposition(f, part, anchor, alignment.called[index])
            if at is None:
                continue
            ranks = self._matches.nesting(anchor)
            if part.depth == 0:
                nearer = sum(
                    rank < ranks.get(at, 0) and not proposal.state.covered >> p & 1
                    for p, rank in ranks.items()
                )
                f["first_word_far" if part.use == Use.HOP else "operand_far"] += (
                    min(nearer, 3) * alignment.called[index]
                )
            if part.use != Use.HOP:
                continue
            earlier = (
                i for i in reversed(range(index)) if parts[i].anchor == anchor and positions[i] is not None
            )
            inner = next(earlier, None) if part.depth else None
            party = anchor
            if inner is not None and (inner_at := positions[inner]) is not None:
                party = range(inner_at, inner_at + 1)
                weight = min(alignment.called[inner], alignment.called[index])
                f["order_kept" if ranks.get(inner_at, 0) < ranks.get(at, 0) else "order_broken"] += weight
            self._direction(f, part, at, party, alignment.called[index])

    def _denies_being(self, state: State, alignment: Alignment) -> bool:
        """To have no manager is not to be no manager, nor to manage nobody."""
        question, removed = self._question, [index for index, part in enumerate(state.parts) if part.negated]
        if (
            not removed
            or state.negation is None
            or question.texts[state.negation] not in question.language.cues["not_having"]
        ):
            return False
        last, at = state.parts[removed[-1]], alignment.positions[removed[-1]]
        if last.use == Use.CLASS:
            return len(removed) == 1
        is_had = alignment.called[removed[-1]] > 0.9 and at in question.scope(state.negation)
        leads_to_it = last.use in (Use.HOP, Use.HAS) and last.trait % 2 == 0
        return (
            is_had
            and leads_to_it
            and self._vocabulary.labels(last.trait)[0].form == Form.NOUN
            and not state.covered
        )

    def _preposition(self, f: Features, part: Part, anchor: range, called: float) -> None:
        question, at = self._question, anchor.start - 1
        at -= at > 0 and question.texts[at] in question.language.determiners
        if at >= 0 and (word := question.texts[at]) in question.language.prepositions:
            label = self._vocabulary.labels(part.trait)[0]
            f["preposition_same"] += word == label.preposition
            f["preposition_hint"] += (
                self._matches.hinted(word)[1][part.trait] * (1 - called) * (part.trait % 2)
            )

    def _direction(self, f: Features, part: Part, at: int, party: range, called: float) -> None:
        if agreement := self._matches.agreement(part.trait, at, party):
            among = "_among_peers" if self._schema.properties[part.trait // 2].among_peers else ""
            f[f"direction_{'kept' if agreement > 0 else 'broken'}{among}"] += called
            f["direction_flatly_broken"] += 2 * (agreement < 0 and called > 0.9 and bool(among))

    def _claim(self, f: Features, proposal: Proposal, part: Part, at: int | None, called: float) -> None:
        """A yes or no about two peers turns on direction alone; the first name is the subject."""
        subject = proposal.state.mentions[0].span
        assert part.anchor
        f["claim_turned"] = subject.start > part.anchor.start
        if (
            part.use != Use.HOP
            or len(proposal.parts) > 1
            or not self._schema.properties[part.trait // 2].among_peers
        ):
            return
        first, step = (part.anchor, part.trait) if f["claim_turned"] else (subject, part.trait ^ 1)
        agreement = self._matches.agreement(step, at, first) if at is not None and called > 0.4 else 0
        f["claim_direction"] = 3 * agreement or (-1 if step % 2 else 1)
