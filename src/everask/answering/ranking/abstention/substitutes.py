"""Where the data lacks what was asked for, the best reading tends to put something near it in its place."""

from everask.answering.analysis import Analysis
from everask.answering.proposers.graph_search.states import State, Use
from everask.answering.ranking.features.parts import bridges, contradicting
from everask.answering.ranking.verdicts import Verdict
from everask.engines.graph.store import Kind
from everask.language.language import english
from everask.language.tokens import words
from everask.query import algebra as q
from everask.query.wording import Wording

UNEXPLAINED, _SAME_MEANING, _CALLED, _PLAINLY = 0.3, 0.9, 0.6, 0.75
_FAINTLY, _FEW_PROPERTIES = 0.45, 100


class Substitutes:
    def __init__(self, analysis: Analysis, best: Verdict, wording: Wording) -> None:
        self._analysis, self._question, self._best, self._wording = analysis, analysis.question, best, wording
        self._texts = analysis.question.language.doubts

    def reason(self) -> str | None:
        checks = (
            *(self._lacking, self._borrowed, self._ranked_elsewhere, self._guessed_value),
            *(
                self._other_property,
                self._other_measure,
                self._other_figure,
                self._other_extreme,
                self._other_name,
                self._other_kind,
                self._roundabout,
                self._mere_qualifier,
            ),
        )
        return next(filter(None, (check() for check in checks)), None)

    def _unplaced(self, positions: list[int]) -> str | None:
        left = [at for at in positions if self._question.lemmas[at] not in self._best.excused]
        return self._texts["unplaced"].format(x=self._question.quoted(left)) if left else None

    def _other_property(self) -> str | None:
        """The price of a can is not that of a keg."""
        proposal, alignment = self._best.reading.proposal, self._best.reading.alignment
        found = (
            contradicting(self._analysis.matches, proposal, alignment, i) for i in range(len(proposal.parts))
        )
        return self._unplaced([at for at in found if at is not None])

    def _other_measure(self) -> str | None:
        """The smallest by area is not the smallest by population."""
        question, reading = self._question, self._best.reading
        after_by = (cue.stop for cue in question.cues["loose_grouping"] if cue.stop < len(question.words))
        nouns = [at for at in after_by if question.words[at].weight == 1 and reading.proposal.state.ranked]
        orders = [part for part in reading.proposal.parts if part.use == Use.ORDER]
        rows = [self._analysis.matches.named[part.trait] for part in orders]
        rows += [part.ends for part in orders if part.ends is not None]

        def is_unused(at: int) -> bool:
            is_apart = not question.words[at - 2].verb and max(row[at] for row in rows) < UNEXPLAINED
            return (reading.alignment.strict if is_apart else reading.alignment.explained)[at] < _CALLED

        return self._unplaced(list(filter(is_unused, nouns)))

    def _other_extreme(self) -> str | None:
        """The highest point is not the highest of the lowest points."""
        superlatives, labels = self._question.superlatives, self._analysis.matches.vocabulary.labels
        if len({word.largest_number for word in superlatives}) != 1:
            return None
        opposites = english().superlatives["smallest" if superlatives[0].largest_number else "largest"]
        named = (word for part in self._best.reading.proposal.parts for word in labels(part.trait)[0].content)
        is_opposed = any(word in opposites and word not in self._question.texts for word in named)
        return self._unplaced([word.position for word in superlatives if is_opposed])

    def _other_name(self) -> str | None:
        """York is not New York."""
        graph, qualifiers = self._analysis.graph, self._question.language.cues["qualifying"]
        for mention in (m for m in self._best.reading.proposal.state.mentions if m.coverage < 1):
            name = graph.labels.term(mention.nodes[0]).label
            first, *rest = words(name) or [""]
            if (
                first in qualifiers
                and rest == self._question.texts[mention.span.start : mention.span.stop]
                and not self._best.taught
            ):
                return self._texts["guessed"].format(x=self._question.quoted(mention.span), value=name)
        return None

    def _other_figure(self) -> str | None:
        """A crew of over 40 is not room for over 40 passengers."""
        found, proposal, alignment = (
            self._question.words,
            self._best.reading.proposal,
            self._best.reading.alignment,
        )
        labels = []
        for part, called in zip(proposal.parts, alignment.called, strict=True):
            if part.use == Use.COMPARE and part.anchor and called < _FAINTLY:
                near = range(max(part.anchor.start - 2, 0), part.anchor.start)
                labels += [at for at in near if found[at].weight == 1][-1:]
        lexicon = self._question.language.lexicon
        nouns = (at for at in labels if not found[at].verb and lexicon.classes(found[at].text)[:1] == "n")
        return self._unplaced([at for at in nouns if alignment.explained[at] < _FAINTLY])

    def _mere_qualifier(self) -> str | None:
        """In "Japanese players at Iwata", the club narrows the players, and does not just say which Japan."""
        proposal, alignment = self._best.reading.proposal, self._best.reading.alignment
        state: State | None = proposal.state
        while state and not state.named:
            state = state.parent or (state.sides[0] if state.sides else None)
        if state is None or not state.joins or len(state.mentions) != 2 or self._question.yes_no:
            return None
        first, second = sorted((mention.span for mention in state.mentions), key=lambda span: span.start)
        is_apart = any(self._question.words[at].weight for at in range(first.stop, second.start))
        is_apart |= second.start - first.stop > 1
        is_unsaid = max(alignment.called[: len(state.parts)], default=1) < _CALLED
        return self._texts["weak"] if is_apart and is_unsaid and not self._best.taught else None

    def _other_kind(self) -> str | None:
        """A floor is not a room, and "how much" or "when" is not answered by a yes."""
        graph, question, features = self._analysis.graph, self._question, self._best.reading.features
        state = self._best.reading.proposal.state
        if features["number_denied"] or features["time_denied"]:
            texts = (graph.store.text(node).lower() for node in state.nodes[:1].tolist())
            if any(text in truth for text in texts for truth in question.language.truth.values()):
                return self._unplaced([*question.asking])
        # Only in a small schema does every kind of thing have a name to be matched.
        is_named = len(graph.schema.properties) <= _FEW_PROPERTIES and question.asks == "thing"
        if is_named and features["focus_unmet"] > _PLAINLY and max(features["focus_values"], 0) < UNEXPLAINED:
            return self._unplaced(question.focus[-1:])
        return None

    def _roundabout(self) -> str | None:
        """A player's country need not be that of their club."""
        if self._best.taught or self._best.excused:
            return None
        proposal, alignment = self._best.reading.proposal, self._best.reading.alignment
        for index in bridges(proposal, self._analysis.graph.schema):
            part = proposal.parts[index]
            is_named = alignment.described[index] > 0.5
            gathers = not part.depth and part.trait % 2  # "capacitors" are the things of that category
            if alignment.called[index] < UNEXPLAINED and not (is_named or gathers):
                return self._texts["roundabout"]
        return self._texts["roundabout"] if self._returns_unasked() else None

    def _returns_unasked(self) -> bool:
        """Whether it goes to things with the same something, though no word says of what."""
        proposal, alignment = self._best.reading.proposal, self._best.reading.alignment
        return not self._question.cues["sameness"] and any(
            part.returns
            and part.use == Use.HOP
            and self._analysis.graph.schema.mediated[part.trait ^ 1] < 0.5
            and max(alignment.shared[index], alignment.described[index - 1]) < UNEXPLAINED
            for index, part in enumerate(proposal.parts)
        )

    def _guessed_value(self) -> str | None:
        """Words that are alike in meaning may well be opposites."""
        best = self._best
        if any(part.opposite for part in best.reading.proposal.parts) and not (best.taught or best.excused):
            return self._texts["readings"]
        for mention in best.reading.proposal.state.mentions:
            if mention.likeness < _SAME_MEANING and not best.taught:
                value = self._analysis.graph.labels.term(mention.nodes[0], self._question.language.code).label
                return self._texts["guessed"].format(x=self._question.quoted(mention.span), value=value)
        return None

    def _borrowed(self) -> str | None:
        """A dog has no salary, though its vet has: an attribute does not pass along a link that no word names."""
        best, graph, question = self._best, self._analysis.graph, self._question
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
        is_said = max(alignment.called[0], alignment.described[0]) >= UNEXPLAINED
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
        proposal, alignment = self._best.reading.proposal, self._best.reading.alignment
        parts, ranked = proposal.parts, proposal.state.ranked
        if not ranked or ranked.measure.function not in ("count", "sum", "average") or len(parts) < 3:
            return None
        unnamed = (
            parts[-2].use == Use.ORDER and parts[-2].over is not None and parts[-2].over.max() < UNEXPLAINED
        )
        asked_for = parts[-1].use == Use.HOP and alignment.positions[-1] in self._question.focus
        return (
            self._texts["weak"]
            if unnamed and asked_for and max(alignment.called[:-2]) < UNEXPLAINED
            else None
        )

    def _lacking(self) -> str | None:
        """An absent value is a gap in the data, whereas an empty list of things is an answer."""
        proposal = self._best.reading.proposal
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
