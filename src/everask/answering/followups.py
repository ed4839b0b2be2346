"""A follow-up, rewritten as a whole question so that it can be answered, logged and learned from like any other."""

from collections.abc import Iterator, Sequence

import numpy as np

from everask.answering.analysis import Analysis
from everask.answering.linking.mentions import Mention
from everask.engines.graph import arrays
from everask.engines.graph.names import Role
from everask.language.question import Question
from everask.query.checks import parts
from everask.query.relational import Constant, Expression, Period, Relative, Select


def dangling(analysis: Analysis) -> range | None:
    """A pronoun with nothing in the question to stand for."""
    question, named = analysis.question, {at for mention in analysis.clear for at in mention.span}
    things = [mention.span.start for mention in analysis.clear if mention.role != Role.VALUE]
    for kind in ("pronoun", "possessive_pronoun", "plural_pronoun"):
        for span in question.cues[kind]:
            earlier = range(
                max(question.focus, default=-1) + 1 if kind != "possessive_pronoun" else 0, span.start
            )
            bound = any(
                question.words[at].weight == 1 and not question.words[at].verb and at not in named
                for at in earlier
            )
            if kind == "plural_pronoun":  # "what do they speak in Peru" means people at large
                bound |= bool(things) or any(cue.start < span.start for cue in question.cues["listing_and"])
            elif (
                kind == "possessive_pronoun"
                and question.asks == "person"
                and question.texts[span.start] == "their"
            ):
                bound = True  # who hasn't paid their fee
            else:  # in "did Kim direct it", Kim is not it
                bound |= any(at < span.start for at in things) and not (question.yes_no and kind == "pronoun")
            if not bound and span.start not in named:
                return span
    return None


def _constants(query: Select) -> set[Expression]:
    inner = parts(query.where) if query.where else ()
    return {part for part in inner if isinstance(part, Constant | Period | Relative)}


def keeps(query: Select, previous: Select) -> bool:
    """Whether the previous query had conditions, and this one has all their values."""
    return bool(_constants(previous)) and _constants(previous) <= set(parts(query))


def drops(query: Select, previous: Select) -> bool:
    return not _constants(previous) <= set(parts(query))


def _replaced(question: Question, span: range, text: str) -> str:
    return (
        question.text[: question.words[span.start].start]
        + text
        + question.text[question.words[span[-1]].end :]
    )


def _as_phrase(question: Question) -> str:
    """A question without the words that ask: "yachts does Ana own"."""
    kept = [
        at
        for at in range(question.start, len(question.words))
        if at not in question.asking and question.words[at].weight
    ]
    return question.quote(range(kept[0], kept[-1] + 1)) if kept else ""


def rewritings(new: Analysis, old: Analysis, answers: Sequence[str]) -> list[str]:
    """What the question may mean, likeliest first; nothing if it is whole. `answers` names some of the last ones."""
    question, words = new.question, new.question.language.wording
    subjects = [old.question.quote(mention.span) for mention in old.clear[:1] if mention.role != Role.VALUE]
    if pronoun := dangling(new):
        is_plural = pronoun in question.cues["plural_pronoun"]
        meant = [*answers] if len(answers) == 1 else []
        meant = [_as_phrase(old.question), *meant] if is_plural else meant + subjects
        owns = pronoun in question.cues["possessive_pronoun"] and pronoun.stop < len(question.words)
        return [
            _replaced(question, pronoun, words["owned"].format(x=text) if owns else text)
            for text in meant
            if text
        ]
    opens = any(span.start == 0 or span.stop == len(question.words) for span in question.cues["elliptical"])
    asks = question.asks and not any(question.asking.start in span for span in question.cues["elliptical"])
    if asks or question.yes_no:
        return []
    spans = [quantity.span for quantity in question.quantities] + [
        mention.span for mention in new.mentions if mention.fit > 0.6
    ]
    rest = [
        at
        for at, word in enumerate(question.words)
        if word.weight == 1 and not any(at in span for span in spans)
    ]
    if not rest and spans:
        return list(_substitutions(new, old))
    if opens and rest and not new.clear:
        aspect = question.quote(range(rest[0], rest[-1] + 1))
        return [
            words["aspect"].format(p=aspect, x=text)
            for text in [*subjects, *answers[: len(answers) == 1], _as_phrase(old.question)]
        ]
    return []


def _substitutions(new: Analysis, old: Analysis) -> Iterator[str]:
    """The last question with the new number or name in place of its like, or else added."""
    question, before = new.question, old.question
    for quantity in question.quantities[:1]:
        for other in before.quantities:
            if bool(other.period) == bool(quantity.period):
                keeps_sign = quantity.sign == "=" and other.sign != "=" and not quantity.period
                yield _replaced(
                    before,
                    range(other.span[-1], other.span.stop) if keeps_sign else other.span,
                    question.quote(quantity.span),
                )
                return
    for mention in [] if question.quantities else new.mentions[:1]:
        alike = [other for other in old.mentions if other.quality > 0.6 and _are_alike(new, mention, other)]
        if alike:
            yield _replaced(before, alike[0].span, question.quote(mention.span))
            return
    openers = {at for span in question.cues["elliptical"] for at in span}
    added = [at for at in range(len(question.words)) if at not in openers]
    yield f"{before.text.rstrip(' ?？.。')} {question.quote(range(added[0], added[-1] + 1))}"


def _are_alike(analysis: Analysis, first: Mention, second: Mention) -> bool:
    schema = analysis.graph.schema
    traits = [schema.traits(np.array(mention.nodes, np.int32)) for mention in (first, second)]
    return 2 * len(arrays.intersect(*traits)) >= min(map(len, traits)) > 0
