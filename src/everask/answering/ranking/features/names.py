"""How well the names were matched."""

import math
from collections.abc import Iterable
from itertools import pairwise

from everask.answering.linking.mentions import Mention, Spelling
from everask.answering.proposers.graph_search.states import Proposal
from everask.answering.ranking.alignment import Alignment
from everask.answering.ranking.features.group import Features, Group
from everask.answering.ranking.ranker import RULED_OUT
from everask.engines.graph.names import Role
from everask.language.question import Question


def split_name(question: Question, mentions: Iterable[Mention]) -> range | None:
    """Words side by side that are taken for parts of two names. More likely they are one that the data lacks."""
    spans = sorted(
        (m.span for m in mentions if m.coverage < 1 and not m.ordinary), key=lambda span: span.start
    )
    return next(
        (
            range(a.start, b.stop)
            for a, b in pairwise(spans)
            if a.stop == b.start and not question.after_break(b.start)
        ),
        None,
    )


class Names(Group):
    def add(self, f: Features, proposal: Proposal, alignment: Alignment) -> None:
        state, words, best = proposal.state, self._question.words, self._matches.best
        f["no_name"] = not state.covered
        for mention in state.mentions:
            span = mention.span
            f["names"] += 1
            f["name_doubt"] += 1 - mention.quality
            f["name_partial"] += 1 - mention.coverage
            f["name_mistyped"] += mention.spelling == Spelling.MISTYPED
            f["name_derived"] += mention.spelling == Spelling.DERIVED
            f["name_likened"] += mention.spelling == Spelling.LIKENED
            f["name_unlike"] += 1 - mention.likeness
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
            is_listed = len(self._question.columns) > 1 and any(
                span[-1] == c[-1] for c in self._question.columns
            )
            f[RULED_OUT] += 0.5 * (is_listed and mention.ordinary and min(best[at] for at in span) > 0.6)
            f["name_minor"] += (
                max((m.prominence for m in self._mentions if m.mask & mention.mask), default=0)
                - mention.prominence
                > 1
            )
            f["name_cut_short"] += self._cuts_short(mention, alignment)
        if state.parent and state.parent.named and state.parent.joins and len(state.mentions) == 2:
            head, other = state.mentions
            f["name_head_misplaced"] = not self._question.qualifies(other.span, head.span)
        f["name_broken"] = bool(split_name(self._question, state.mentions))
        unused = (m for m in self._mentions if not m.mask & state.covered)
        f["name_unused"] = max(
            (m.quality * (1 - max(alignment.strict[at] for at in m.span)) for m in unused), default=0
        )

    def _cuts_short(self, mention: Mention, alignment: Alignment) -> bool:
        """Whether part of a name was matched, and a word beside it that may be the rest was not."""
        words, span = self._question.words, mention.span
        beside = (at for at in (span.start - 1, span.stop) if 0 <= at < len(words))
        return mention.coverage < 1 and any(
            words[at].weight == 1 and not words[at].verb and alignment.explained[at] < 0.3 for at in beside
        )
