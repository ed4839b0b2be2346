"""What a word of negation may be said of. Depots with no van are not the depots of what is no van."""

from everask.answering.linking.matching import Matches
from everask.answering.proposers.graph_search.states import State, Use
from everask.engines.graph.schema import Schema

_NAMED, _PLAINLY = 0.5, 0.8


def _outside(matches: Matches, negation: int) -> list[int]:
    question, scope = matches.question, matches.question.scope(negation)
    return [
        at
        for at, word in enumerate(question.words)
        if word.weight and at not in scope and word.text not in question.language.cues["identifier"]
    ]


def _may_be_misplaced(matches: Matches, kept: State, negation: int) -> bool:
    """Whether the word is said of a subject, and no word outside its scope names these members."""
    question = matches.question
    denies = question.texts[negation] in question.language.cues["denying"] and not question.is_prefix(
        negation
    )
    if not denies or kept.named:
        return False
    is_head = kept.root and len(kept.chain) == 1 and any(at in kept.root.span for at in question.focus)
    return not is_head and kept.naming(matches)[_outside(matches, negation)].max(initial=0) < _NAMED


def _has_another_subject(matches: Matches, kept: State, negation: int) -> bool:
    """Whether a kind of thing is asked for, and no word that is left over may stand for these members."""
    question, outside = matches.question, _outside(matches, negation)
    if question.asks not in ("thing", "count", "") or question.cues["sum"] or question.cues["average"]:
        return False
    nouns = [at for at in outside if not (question.words[at].verb or kept.covered >> at & 1)]
    is_plain = all(matches.best[at] > _PLAINLY or not question.words[at].known for at in nouns)
    return is_plain and any(at in nouns for at in question.focus[-1:]) and not question.cues["unnamed"]


def denies_its_object(matches: Matches, kept: State, removed: State, negation: int) -> bool:
    """Whether the members are the vans of "depots with no electric vans"."""
    question = matches.question
    is_predicate = question.texts[negation] not in question.language.cues["not_having"]
    if (removed.parts[0].use == Use.FLAG and is_predicate) or not _may_be_misplaced(matches, kept, negation):
        return False
    is_object = kept.naming(matches)[question.scope(negation)].max(initial=0) > _PLAINLY
    return (is_object and bool(_outside(matches, negation))) or _has_another_subject(matches, kept, negation)


def says_nothing_new(schema: Schema, kept: State, removed: State) -> bool:
    """A race at one course is never at another: "here but not there" is said of something with several races."""
    denied = [part.trait for part in kept.parts if part.negated]
    if kept.negated_among and len(kept.chain) > len(kept.negated_among.chain):
        return bool(removed.root) and removed.parts[0].trait in denied[:1]
    has_one = not any(schema.branches(step ^ 1) for step in removed.chain)
    is_first = kept.negation is None  # else the negation came first, and `removed` is what is wanted
    fixed = {part.trait for part in kept.parts if part.use == Use.HOP and part.negated != is_first}
    return (
        bool(removed.root and removed.chain and kept.mentions) and has_one and fixed.issuperset(removed.chain)
    )


def comes_too_early(matches: Matches, state: State, explained: list[float]) -> bool:
    """Whether the reading negates on the way to its subject: drivers who never had a late trip may have had others."""
    kept, negation, question = state.negated_among, state.negation, matches.question
    if kept is None or negation is None or len(state.chain) <= len(kept.chain):
        return False
    if any(part.negated and part.use == Use.FLAG for part in state.parts):
        return False  # "who has not paid" is about any one bill
    outside = _outside(matches, negation)
    nouns = [at for at in outside if question.words[at].weight == 1 and not question.words[at].verb]
    may_name_them = any(explained[at] < _NAMED for at in nouns) or any(
        span.start not in question.scope(negation) and span.start not in question.focus
        for span in question.cues["unnamed"]
    )
    return _may_be_misplaced(matches, kept, negation) and not may_name_them
