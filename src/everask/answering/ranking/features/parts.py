"""Whether each part of the reading is called for by a word."""

import math

from everask.answering.linking.matching import Matches
from everask.answering.proposers.graph_search.states import Part, Proposal, Use, predecessor
from everask.answering.ranking.alignment import Alignment
from everask.answering.ranking.features.group import Features, Group
from everask.engines.graph import rdf
from everask.engines.graph.schema import Schema
from everask.language.question import mask_of


def contradicting(matches: Matches, proposal: Proposal, alignment: Alignment, index: int) -> int | None:
    """A word that qualifies the part's word otherwise than its label does, and serves nothing else."""
    at = alignment.positions[index]
    rival = None if at is None else matches.rival_modifier(proposal.parts[index].trait, at)
    if rival is None or alignment.strict[rival] > 0.5 or proposal.state.described[rival] > 0.7:
        return None
    return rival


def bridges(proposal: Proposal, schema: Schema) -> list[int]:
    """The hops to named things that it only passes through."""
    parts = proposal.parts
    hops = [index for index, part in enumerate(parts) if part.use == Use.HOP and not part.returns]
    crossed = {predecessor(parts, index) for index in hops}
    return [index for index in hops if index in crossed and schema.mediated[parts[index].trait] < 0.5]


class Parts(Group):
    def add(self, f: Features, proposal: Proposal, alignment: Alignment) -> None:
        schema, state, parts = self._schema, proposal.state, proposal.parts
        sameness = any(not mask_of(span) & state.covered for span in self._question.cues["sameness"])
        for index, part in enumerate(parts):
            called, described = alignment.called[index], alignment.described[index]
            f["gist_mean"] += self._gist[part.trait] / len(parts)
            f["called"] += called
            if part.use == Use.TERM:
                continue
            if part.use == Use.FREE:
                f["free_hops"] += 1
                f["echo_hop"] += index > 0 and parts[index - 1].use == Use.ORDER
                continue
            f["label_unsaid"] += called * (1 - self._matches.coverage(part.trait))
            f["label_misfit"] += contradicting(self._matches, proposal, alignment, index) is not None
            if part.use != Use.HOP:
                f[f"{part.use.name.lower()}_parts"] += 1
                f[f"{part.use.name.lower()}_uncalled"] += 1 - max(called, described)
                if part.use == Use.CLASS:
                    f["class_narrow"] += (called < 0.9) * bool(schema.class_info(part.trait).parents)
                    f["class_unasked_twice"] += self._repeats_hop(parts, part)
                    f["class_narrows_join"] += (1 - called) * (state.joins > 0)
                f["operand_unshared"] += 1 - max(alignment.shared[index], described)
                continue
            self._hop(f, parts, index, alignment, sameness)
        f["bridge_unsaid"] = max(
            (1 - max(alignment.called[i], alignment.described[i]) for i in bridges(proposal, schema)),
            default=0,
        )
        f["sameness_unused"] = sameness and not f["returns"] and not f["links"]
        f["gist_least"] = min(self._gist[part.trait] for part in parts)
        f["gist_first"] = self._gist[parts[0].trait]
        f["type_said"] = f["type_hop"] and max(state.described, default=0)
        f["alike_unused"] = bool(self._question.alike_in) and not f["returns"]
        f["hint_first"] = self._matches.hinted(self._question.asks)[1][parts[0].trait] * (len(parts) > 1)
        f["gist_behind"] = self._best_gist - max((self._gist[part.trait] for part in parts), default=0)

    def _repeats_hop(self, parts: tuple[Part, ...], kind: Part) -> float:
        """How well a class's word names a hop too. The class then only loses answers that lack a type."""
        named, at = self._matches.named, kind.anchor.start if kind.anchor else 0
        return max((float(named[part.trait, at]) for part in parts if part.use == Use.HOP), default=0)

    def _hop(
        self, f: Features, parts: tuple[Part, ...], index: int, alignment: Alignment, sameness: bool
    ) -> None:
        schema, part, before = self._schema, parts[index], predecessor(parts, index)
        called, described = alignment.called[index], alignment.described[index]
        onto_link = schema.mediated[part.trait] > 0.5
        off_link = before is not None and schema.mediated[part.trait ^ 1] > 0.5
        unsaid = 1 - max(called, described)
        f["hops"] += not onto_link
        f["links"] += onto_link
        f["inverse_hops"] += part.trait % 2
        f["described"] += described
        if before is not None and parts[before].trait == part.trait:
            said = alignment.positions[index], alignment.positions[before]
            stems = {self._question.stem(p) for p in said if p is not None}
            f["repeats"], f["repeats_by_another_word"] = 1, len(stems) > 1
        if schema.properties[part.trait // 2].iri == rdf.TYPE:
            f["type_hop"] = 1
        if part.returns:
            f["returns"] += 1
            f["returns_unsaid"] += unsaid * (not sameness)
            f["returns_as_said"] = sameness
            if alike_in := self._question.alike_in:
                f["returns_otherwise"] = 1 - max(self._matches.named[part.trait, alike_in])
        elif onto_link or off_link:
            f["onto_link_unsaid" if onto_link else "off_link_unsaid"] += unsaid
            if before is not None and off_link:
                info = schema.properties[part.trait // 2]
                f["off_link_rare"] += 1 - schema.likely((parts[before].trait ^ 1,))[part.trait]
                f["off_link_monotone"] += min(math.log(info.count / info.objects), 4) / 2
                f["off_link_inverse"] += part.trait % 2
            f["link_wholly_unsaid"] += min(unsaid, 1 - alignment.called[before or 0]) * off_link
        elif part.depth == 0:
            f["first_uncalled"] += 1 - called
            f["first_unsaid"] += unsaid
            f["first_guessed"] += unsaid * math.log(min(max(part.choices, 1), 20))
        else:
            f["detour"] += 0 if before is None else self._detour(parts, alignment, before, index)
            f["later_uncalled"] += 1 - called
            f["later_unsaid"] += unsaid
            f["later_unshared"] += min(unsaid, 1 - alignment.shared[index])

    def _detour(self, parts: tuple[Part, ...], alignment: Alignment, first: int, index: int) -> float:
        """How far the hop before this one is both unasked and needless, as in giving a neighbour's address."""
        before = parts[first]
        peers = self._schema.properties[before.trait // 2].among_peers
        if before.use != Use.HOP or not (peers or self._schema.likely((before.trait,))[parts[index].trait]):
            return 0
        return 1 - max(alignment.called[first], alignment.described[first], before.returns)
