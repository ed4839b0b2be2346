"""What the ranker sees of a reading. Every feature means the same on any graph."""

import math
from collections import defaultdict
from functools import cache

import numpy as np

from everask.answering.alignment import Aligner, Alignment
from everask.answering.linking import Mention, Spelling, mask_of
from everask.answering.matching import Matches
from everask.answering.states import Part, Proposal, Use
from everask.answering.vocabulary import Strengths
from everask.graph import rdf
from everask.graph.graph import Graph
from everask.graph.names import Role
from everask.graph.store import Kind
from everask.query import algebra as q

Features = defaultdict[str, float]
"""A feature that is absent is 0."""


def unplaced_operators(matches: Matches, proposal: Proposal, alignment: Alignment) -> dict[str, list[range]]:
    """The numbers and operator words that the reading does nothing with."""
    question, used = matches.question, proposal.placed | proposal.state.covered
    spans = {
        name: question.cues[name]
        for name in ("negation", "sum", "average", "alternative", "grouping", "than")
    }
    spans["superlative"] = [range(word.position, word.position + 1) for word in question.superlatives]
    spans["quantity"] = [quantity.span for quantity in question.quantities]
    return {
        name: left
        for name, found in spans.items()
        if (left := [s for s in found if not mask_of(s) & used and alignment.strict[s[-1]] < 0.95])
    }


class Featurizer:
    def __init__(self, graph: Graph, matches: Matches, mentions: list[Mention], gist: Strengths) -> None:
        self._graph, self._schema, self._matches, self._mentions = graph, graph.schema, matches, mentions
        self._question, self._vocabulary = matches.question, matches.vocabulary
        self._gist, self._best_gist = gist, float(gist.max(initial=0))
        self._aligner = Aligner(matches)
        likeness = np.clip(2.5 * (np.maximum(matches.company, matches.values) - 0.3), 0, 1)
        self._company = cache(lambda index: likeness[2 * index : 2 * index + 2].max(axis=0).tolist())
        self._nothing = [0.0] * len(matches.weights)

    def describe(self, proposal: Proposal) -> tuple[Features, Alignment]:
        features: Features = defaultdict(float)
        alignment = self._aligner.align(proposal)
        self._links(features, proposal, alignment)
        self._words(features, proposal, alignment)
        self._parts(features, proposal, alignment)
        self._grammar(features, proposal, alignment)
        self._answer(features, proposal, alignment)
        self._operations(features, proposal, alignment)
        return features, alignment

    def _links(self, f: Features, proposal: Proposal, alignment: Alignment) -> None:
        state, words, best = proposal.state, self._question.words, self._matches.best
        f["no_name"] = not state.covered
        for mention in state.mentions:
            span = mention.span
            f["names"] += 1
            f["name_doubt"] += 1 - mention.quality
            f["name_partial"] += 1 - mention.coverage
            f["name_mistyped"] += mention.spelling == Spelling.MISTYPED
            f["name_derived"] += mention.spelling == Spelling.DERIVED
            f["name_alias"] += mention.role == Role.ALIAS
            f["name_value"] += mention.role == Role.VALUE
            f["name_ordinary"] += mention.ordinary
            f["name_ordinary_partial"] += mention.ordinary and mention.coverage < 1
            f["name_outdone"] += mention.outdone
            f["name_rivals"] += math.log(min(mention.rivals, 30))
            f["name_behind"] += min(mention.behind, 4)
            f["name_in_schema"] += min(best[at] for at in span)
            f["name_is_verb"] += mention.ordinary and words[span.start].verb
            f["name_is_light"] += all(words[at].weight < 1 for at in span)
            f["name_is_focus"] += bool(self._question.focus) and self._question.focus[-1] in span
            f["name_minor"] += (
                max(m.prominence for m in self._mentions if m.mask & mention.mask) - mention.prominence > 1
            )
            f["name_cut_short"] += self.cuts_short(mention, alignment)
        unused = (m for m in self._mentions if not m.mask & state.covered)
        f["name_unused"] = max(
            (m.quality * (1 - max(alignment.strict[at] for at in m.span)) for m in unused), default=0
        )

    def cuts_short(self, mention: Mention, alignment: Alignment) -> bool:
        """Whether part of a name was matched, and a word beside it that may be the rest was not."""
        words, span = self._question.words, mention.span
        beside = (at for at in (span.start - 1, span.stop) if 0 <= at < len(words))
        return mention.coverage < 1 and any(
            words[at].weight == 1 and not words[at].verb and alignment.explained[at] < 0.3 for at in beside
        )

    def loosely(self, proposal: Proposal) -> list[float]:
        """How well each word describes something on the way, judged by what else is said of it."""
        steps = [part.trait for part in proposal.parts if part.use != Use.CLASS]
        return [
            max(column)
            for column in zip(self._nothing, *(self._company(step // 2) for step in steps), strict=True)
        ]

    def _words(self, f: Features, proposal: Proposal, alignment: Alignment) -> None:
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

    def _parts(self, f: Features, proposal: Proposal, alignment: Alignment) -> None:
        schema, state, parts = self._schema, proposal.state, proposal.parts
        sameness = any(not mask_of(span) & state.covered for span in self._question.cues["sameness"])
        for index, part in enumerate(parts):
            called, described = alignment.called[index], alignment.described[index]
            f["gist_mean"] += self._gist[part.trait] / len(parts)
            f["called"] += called
            if part.use == Use.FREE:
                f["free_hops"] += 1
                f["echo_hop"] += index > 0 and parts[index - 1].use == Use.ORDER
                continue
            f["label_unsaid"] += called * (1 - self._matches.coverage(part.trait))
            if part.use != Use.HOP:
                f[f"{part.use.name.lower()}_parts"] += 1
                f[f"{part.use.name.lower()}_uncalled"] += 1 - max(called, described)
                if part.use == Use.CLASS:
                    f["class_narrow"] += (called < 0.9) * bool(schema.class_info(part.trait).parents)
                    f["class_narrows_join"] += (1 - called) * (state.joins > 0)
                f["operand_unshared"] += 1 - max(alignment.shared[index], described)
                continue
            onto_link = schema.mediated[part.trait] > 0.5
            off_link = part.depth > 0 and schema.mediated[part.trait ^ 1] > 0.5
            unsaid = 1 - max(called, described)
            f["hops"] += not onto_link
            f["links"] += onto_link
            f["inverse_hops"] += part.trait % 2
            f["described"] += described
            if part.depth and parts[index - 1].trait == part.trait:
                at, before = alignment.positions[index], alignment.positions[index - 1]
                stems = {self._question.stem(p) for p in (at, before) if p is not None}
                f["repeats"], f["repeats_by_another_word"] = 1, len(stems) > 1
            if schema.properties[part.trait // 2].iri == rdf.TYPE:
                f["type_hop"] = 1
                f["type_said"] = max(state.described, default=0)
            if part.returns:
                f["returns"] += 1
                f["returns_unsaid"] += unsaid * (not sameness)
                f["returns_as_said"] = sameness
                if alike_in := self._question.alike_in:
                    f["returns_otherwise"] = 1 - max(self._matches.named[part.trait, alike_in])
            elif onto_link or off_link:
                f["onto_link_unsaid" if onto_link else "off_link_unsaid"] += unsaid
                if off_link:
                    info = schema.properties[part.trait // 2]
                    f["off_link_rare"] += 1 - schema.likely((parts[index - 1].trait ^ 1,))[part.trait]
                    f["off_link_monotone"] += min(math.log(info.count / info.objects), 4) / 2
                    f["off_link_inverse"] += part.trait % 2
                f["link_wholly_unsaid"] += min(unsaid, 1 - alignment.called[index - 1]) * off_link
            elif part.depth == 0:
                f["first_uncalled"] += 1 - called
                f["first_unsaid"] += unsaid
                f["first_guessed"] += unsaid * math.log(min(max(part.choices, 1), 20))
            else:
                f["detour"] += self._detour(parts, alignment, index)
                f["later_uncalled"] += 1 - called
                f["later_unsaid"] += unsaid
                f["later_unshared"] += min(unsaid, 1 - alignment.shared[index])
        f["sameness_unused"] = sameness and not f["returns"] and not f["links"]
        f["gist_least"] = min(self._gist[part.trait] for part in parts)
        f["gist_first"] = self._gist[parts[0].trait]
        f["alike_unused"] = bool(self._question.alike_in) and not f["returns"]
        f["hint_first"] = self._matches.hinted(self._question.asks)[1][parts[0].trait] * (len(parts) > 1)
        f["gist_behind"] = self._best_gist - max(self._gist[part.trait] for part in parts)

    def _detour(self, parts: tuple[Part, ...], alignment: Alignment, index: int) -> float:
        """How far the hop before this one is both unasked and needless, as in giving a neighbour's address."""
        before = parts[index - 1]
        peers = self._schema.properties[before.trait // 2].among_peers
        if before.use != Use.HOP or not (peers or self._schema.likely((before.trait,))[parts[index].trait]):
            return 0
        return 1 - max(alignment.called[index - 1], alignment.described[index - 1], before.returns)

    def _grammar(self, f: Features, proposal: Proposal, alignment: Alignment) -> None:
        parts, positions = proposal.parts, alignment.positions
        for index, part in enumerate(parts):
            at, anchor = positions[index], part.anchor
            if proposal.state.negation is not None and at is not None:
                f["negation_misplaced"] += alignment.called[index] * (
                    part.negated != (at > proposal.state.negation)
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

    def _preposition(self, f: Features, part: Part, anchor: range, called: float) -> None:
        question, at = self._question, anchor.start - 1
        at -= at > 0 and question.texts[at] in question.language.determiners
        if at >= 0 and (word := question.texts[at]) in question.language.prepositions:
            label = self._vocabulary.labels(part.trait)[0]
            f["preposition_same"] += word == label.preposition
            f["preposition_hint"] += (
                self._matches.hinted(word)[1][part.trait] * (1 - called) * (part.trait % 2)
            )

    def _agreement(self, step: int, at: int, party: range) -> int:
        """1 if the step leaves the party in the direction that the word says, -1 if not, 0 if unclear."""
        label = self._vocabulary.labels(step)[0]
        leaves_actor = (label.subject_acts != bool(step % 2)) != self._matches.is_converse(step, at)
        if label.preposition and not self._question.words[at].verb and self._matches.names_object(step, at):
            leaves_actor = step % 2 == 1
        return self._question.acts(at, party) * (1 if leaves_actor else -1)

    def _direction(self, f: Features, part: Part, at: int, party: range, called: float) -> None:
        if agreement := self._agreement(part.trait, at, party):
            among = "_among_peers" if self._schema.properties[part.trait // 2].among_peers else ""
            f[f"direction_{'kept' if agreement > 0 else 'broken'}{among}"] += called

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
        agreement = self._agreement(step, at, first) if at is not None and called > 0.4 else 0
        f["claim_direction"] = 3 * agreement or (-1 if step % 2 else 1)

    def _answer(self, f: Features, proposal: Proposal, alignment: Alignment) -> None:
        question, state, result = self._question, proposal.state, proposal.result
        asks, end = question.asks, state.end
        f["missing"], f["idle"], f["joins"], f["misfit"] = (
            state.missing,
            state.idle,
            state.joins,
            1 - state.fit,
        )
        if question.yes_no:
            f["yes_no"], f["yes"], f["yes_no_of_name"] = 1, bool(result), state.named
            f["existence_unasked"] = not state.named and not question.cues["existence"]
            f["no_by_misfit"] = (1 - state.fit) * (not result)
            return
        f["echo"] = state.named or (
            len(state.nodes) == 1 and any(state.nodes[0] in m.nodes for m in state.mentions)
        )
        f["empty"] = not len(state.nodes) or result is None
        f["empty_join"] = f["empty"] and state.joins > 0
        kind = self._kind(proposal)
        is_time, is_number = kind in (Kind.YEAR, Kind.DATE), kind == Kind.NUMBER
        wants_number = asks in ("count", "amount", "measure")
        f["time_given"], f["time_denied"] = asks == "time" and is_time, asks == "time" and not is_time
        f["number_given"], f["number_denied"] = wants_number and is_number, wants_number and not is_number
        f["time_unasked"], f["number_unasked"] = is_time and asks != "time", is_number and not wants_number
        f["figure_for_name"] = (is_time or is_number) and asks in ("person", "place")
        if isinstance(result, np.ndarray):
            f["size"] = math.log1p(min(len(result), 1000))
            f["unnamed_answer"] = bool(len(result)) and bool(self._schema.mediators[result[0]])
            f["many_figures"] = wants_number and len(result) > 1
        if end is None:
            return
        arrival = end ^ 1 if end < self._schema.first_class else end
        if isinstance(proposal.query, q.Aggregate):
            arrival = proposal.parts[-1].trait
        if not isinstance(proposal.query, q.Count):
            f["ask_hint"] = self._matches.hinted(asks)[1][arrival] * (arrival % 2 == 0 or arrival == end)
        if arrival < self._schema.first_class and (usual := self._vocabulary.end_classes[arrival]) >= 0:
            f["ask_hint_class"] = self._matches.hinted(asks)[1][usual]
        f["many_answers_unasked"] = max(0, f["size"] - 3)
        f["gist_last"] = self._gist[arrival]
        if asks in ("person", "place"):
            by_noun, by_names = self._vocabulary.is_a(arrival, asks)
            f[f"{asks}_noun"], f[f"{asks}_names"] = by_noun - 0.5, by_names - 0.25
            f[f"{asks}_denied"] = (
                self._vocabulary.is_a(arrival, "place" if asks == "person" else "person")[0] == 1
            )
        self._focus(f, proposal, alignment, arrival)

    def _kind(self, proposal: Proposal) -> Kind:
        end = proposal.state.end
        if isinstance(proposal.query, q.Count | q.Aggregate):
            return Kind.NUMBER
        return (
            self._schema.properties[end // 2].kind
            if end and end < self._schema.first_class and end % 2
            else Kind.IRI
        )

    def _focus(self, f: Features, proposal: Proposal, alignment: Alignment, arrival: int) -> None:
        """The noun after "which" should name the answer, and not something on the way to it."""
        state, matches = proposal.state, self._matches
        focus = [at for at in self._question.focus if not state.covered >> at & 1]
        if not focus:
            return
        head, is_step = focus[-1], arrival < self._schema.first_class
        weight = self._question.words[head].weight
        by_class = (
            0 if state.classes is None or isinstance(proposal.query, q.Aggregate) else state.classes[head]
        )
        by_step = matches.named[arrival, head]
        f["focus_class"], f["focus_step"] = by_class * weight, by_step * weight
        f["focus_step_inverse"] = by_step * weight * (is_step and arrival % 2 == 1)
        f["focus_unmet"] = (1 - max(by_class, by_step)) * weight
        f["focus_elsewhere"] = max(0, alignment.explained[head] - max(by_class, by_step)) * weight
        f["focus_run"] = max(max(matches.named[arrival, at] for at in focus), by_class) * weight
        if is_step and self._question.words[head].known:
            f["focus_values"] = (matches.values[arrival, head] - 0.2) * weight
            f["focus_company"] = (matches.company[arrival, head] - 0.3) * weight
        if isinstance(proposal.result, np.ndarray) and self._question.is_plural(head):
            f["plural_but_one"] = len(proposal.result) == 1
        elif isinstance(proposal.result, np.ndarray):
            f["singular_but_many"] = min(math.log(max(len(proposal.result), 1)), 3)

    def _operations(self, f: Features, proposal: Proposal, alignment: Alignment) -> None:
        question, state, query = self._question, proposal.state, proposal.query
        for name, spans in unplaced_operators(self._matches, proposal, alignment).items():
            f[f"unplaced_{name}"] = len(spans)
        f["negated"] = state.negation is not None
        if (
            any(isinstance(part, q.Or) and len(state.mentions) > 1 for part in q.subqueries(query))
            and state.placed
        ):
            f["either_for_both"] = bool(question.cues["both"])
            f["either"] = 1
        if isinstance(query, q.Count):
            end = state.end
            is_value = end is not None and end < self._schema.first_class and end % 2 == 1
            f["count"], f["count_unasked"] = 1, question.asks != "count"
            f["count_of_figures"] = is_value and self._schema.properties[(end or 0) // 2].kind == Kind.NUMBER
            f["count_of_one"] = proposal.result == 1
        elif isinstance(query, q.Aggregate):
            f["sum_unasked"] = proposal.parts[-1].anchor is None
            f["aggregate_of_one"] = len(state.nodes) == 1
        for part, described in zip(proposal.parts, alignment.described, strict=True):
            if part.use == Use.COMPARE:
                dated = any(
                    quantity.period for quantity in question.quantities if quantity.span == part.anchor
                )
                f["compare_misfit"] += dated != (self._schema.properties[part.trait // 2].kind != Kind.NUMBER)
            elif part.use == Use.ORDER and state.ranked:
                word, by = state.ranked
                f["order_misfit"] = word.about_time != (by == "date")
                f["order_by_count"], f["order_count_described"] = by == "count", (by == "count") * described
                f["order_word_fits"] = self._matches.named[part.trait, word.position]
                f["order_word_in_label"] = self._matches.best[word.position] > 0.9
                f["order_ties"] = part is proposal.parts[-1] and len(state.nodes) > 1
