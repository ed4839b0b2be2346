"""Whether the answer is of the kind asked for."""

import math

import numpy as np

from everask.answering.linking.mentions import Mention
from everask.answering.proposers.graph_search.states import Proposal, Use
from everask.answering.ranking.alignment import Alignment
from everask.answering.ranking.features.group import Features, Group
from everask.answering.ranking.ranker import RULED_OUT
from everask.engines.graph.store import Kind
from everask.query import algebra as q


class Answer(Group):
    def add(self, f: Features, proposal: Proposal, alignment: Alignment) -> None:
        question, state, result = self._question, proposal.state, proposal.result
        asks, end = question.asks, state.end
        f["missing"], f["idle"], f["joins"], f["misfit"] = (
            state.missing,
            state.idle,
            state.joins,
            1 - state.fit,
        )
        if state.missing and state.root:
            self._gap(f, state.root, proposal.parts[0].trait, alignment.positions[0])
        if question.yes_no:
            f["yes_no"], f["yes"], f["yes_no_of_name"] = 1, bool(result), state.named
            f["existence_unasked"] = not state.named and not question.cues["existence"]
            f["no_by_misfit"] = (1 - state.fit) * (not result)
            return
        f["echo"] = state.named or (
            len(state.nodes) == 1 and any(state.nodes[0] in m.nodes for m in state.mentions)
        )
        f["echo_of_name"] = len(state.nodes) == 1 and any(
            self._spells(int(state.nodes[0]), m) for m in state.mentions
        )
        f["choice"] = state.named and bool(question.cues["alternative"])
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
        if question.texts[-1] in question.language.prepositions:
            f["stranded_hint"] = self._matches.hinted(question.texts[-1])[1][arrival] * (arrival % 2 == 0)
        f["gist_last"] = self._gist[arrival]
        if asks in ("person", "place"):
            by_noun, by_names = self._vocabulary.is_a(arrival, asks)
            f[f"{asks}_noun"], f[f"{asks}_names"] = by_noun - 0.5, by_names - 0.25
            f[f"{asks}_denied"] = (
                self._vocabulary.is_a(arrival, "place" if asks == "person" else "person")[0] == 1
            )
        if asks == "place" and not question.focus:
            f["subject_misplaced"] = self._names_answer(proposal, arrival) * (1 - f["place_noun"] - 0.5)
            if self._is_party_to_place(proposal, arrival):
                f["place_denied"], f[RULED_OUT] = 1, f[RULED_OUT] + 1
        self._focus(f, proposal, alignment, arrival)

    def _is_party_to_place(self, proposal: Proposal, arrival: int) -> bool:
        """A person or a group, unlike an office, is not itself an answer to where it is."""
        question, language = self._question, self._question.language
        if "".join(question.texts[question.asking.stop : question.asking.stop + 1]) not in language.be:
            return False
        return any(
            self._matches.named[arrival, at] > 0.6
            and language.lexicon.category(word.text) in ("person", "group")
            for at, word in enumerate(question.words)
            if word.weight == 1 and not word.verb and not proposal.state.covered >> at & 1
        )

    def _names_answer(self, proposal: Proposal, arrival: int) -> float:
        """In "where is the club of X", the club is what is to be placed, and no answer."""
        state, question = proposal.state, self._question
        nouns = [
            at
            for at, word in enumerate(question.words)
            if word.weight == 1 and not word.verb and not state.covered >> at & 1
        ]
        return float(self._matches.named[arrival, nouns].max(initial=0))

    def _spells(self, node: int, mention: Mention) -> bool:
        return (
            node not in mention.nodes
            and self._store.text(node).lower() == self._question.quote(mention.span).lower()
        )

    def _gap(self, f: Features, subject: Mention, step: int, at: int | None) -> None:
        """A fact is likelier to be missing if the subject's peers have it, and the subject has nothing like it."""
        nodes = np.array(subject.nodes, np.int32)
        traits = self._schema.traits(nodes)
        peers = self._schema.common_classes(nodes)[:1] or tuple(traits[:6].tolist())
        f["gap_usual"] = self._schema.likely(peers)[step]
        f["gap_among_many"] = math.log(max(len(traits), 8) / 8)
        f["gap_rivalled"] = (
            self._matches.named[traits[traits < self._schema.first_class], at].max(initial=0)
            if at is not None
            else 1
        )

    def _kind(self, proposal: Proposal) -> Kind:
        end = proposal.state.end
        if isinstance(proposal.query, q.Count | q.Aggregate):
            return Kind.NUMBER
        return (
            self._schema.properties[end // 2].kind
            if end and end < self._schema.first_class and end % 2
            else Kind.IRI
        )

    def _named_focus(self, f: Features, proposal: Proposal) -> None:
        """In "how many nurses", where nurse is a value, the answer is the things that have it."""
        heads = [part for part in proposal.parts if part.anchor and not part.depth and part.use == Use.HOP]
        for part in (
            p for p in heads if p.anchor and any(at in p.anchor for at in self._question.focus[-1:])
        ):
            kind = self._vocabulary.end_classes[part.trait]
            if kind >= 0 and len(proposal.state.nodes):
                is_kept = kind in self._schema.common_classes(proposal.state.nodes)
                f["focus_value_kept" if is_kept else "focus_value_unmet"] = 1

    def _focus(self, f: Features, proposal: Proposal, alignment: Alignment, arrival: int) -> None:
        """The noun after "which" should name the answer, and not something on the way to it."""
        state, matches = proposal.state, self._matches
        focus = [at for at in self._question.focus if not state.covered >> at & 1]
        if not focus:
            self._named_focus(f, proposal)
            return
        head, is_step = focus[-1], arrival < self._schema.first_class
        weight = self._question.words[head].weight
        by_class = (
            0 if state.classes is None or isinstance(proposal.query, q.Aggregate) else state.classes[head]
        )
        by_step = matches.named[arrival, head]
        f["focus_class"], f["focus_step"] = by_class * weight, by_step * weight
        f["focus_step_inverse"] = (
            by_step * weight * (is_step and arrival % 2 == 1 and not self._question.words[head].verb)
        )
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
