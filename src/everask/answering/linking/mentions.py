"""Finding the things and values that a question names."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import reduce

import numpy as np

from everask.engines.graph import arrays
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.graph import Graph
from everask.engines.graph.names import LONGEST_NAME, Bearer, Role
from everask.engines.graph.store import Kind
from everask.language.question import Question, Speller, mask_of
from everask.language.tokens import fold, has_han, words

MOST_MENTIONS = 12
_PER_SPAN, _NAMES_PER_SPAN, _BEARERS_PER_NAME, _VALUES_IN_UNION = 5, 12, 40, 30


class Spelling(IntEnum):
    SAME = 0
    INFLECTED = 1
    DERIVED = 2
    MISTYPED = 3
    LIKENED = 4


_SIGNS = re.compile(r"[+#<>≤≥]|(?<=\w)\*|(?<=\w)[-−](?![\w ]*\w)")
"""The marks that tell A+ from A, and C# from C."""
_SPELLING_FACTORS = (1, 0.95, 0.8, 0.8, 0.8)


@dataclass(frozen=True, eq=False)
class Mention:
    span: range
    nodes: tuple[int, ...]
    """One thing, or the values that are spelled alike."""
    role: Role
    spelling: Spelling
    coverage: float
    """The share of the name that was typed."""
    rearranged: bool
    ordinary: bool
    """Whether these are everyday words, typed without capitals, that may not be meant as a name."""
    verbatim: bool
    """Whether even the punctuation agrees."""
    rivals: int = 1
    """How many things these words name as well, this one included."""
    prominence: float = 0
    """How much the data says of it, as a logarithm."""
    behind: float = 0
    """How much less prominent it is than the first of its rivals."""
    outdone: bool = False
    """Whether a better name takes in these words."""
    likeness: float = 1
    """Under 1 for a guess from the words' meaning."""

    @property
    def mask(self) -> int:
        return mask_of(self.span)

    @property
    def fit(self) -> float:
        whole = self.coverage == 1
        fit = (1 if whole else 0.5 + 0.35 * self.coverage) * _SPELLING_FACTORS[self.spelling]
        fit *= (0.9 if whole else 0.6) if self.ordinary else 1
        return fit * self.likeness * (0.8 if self.rearranged else 1) * (1 if self.verbatim else 0.98)

    @property
    def quality(self) -> float:
        return self.fit * (0.55 if self.outdone else 1) - 0.02 * self.behind


def link(question: Question, graph: Graph, speller: Speller) -> list[Mention]:
    """The likeliest mentions, best first. They may overlap: ranking decides."""
    linker = _Linker(question, graph, speller)
    best: dict[tuple[tuple[int, ...], int], Mention] = {}
    found = sorted([*linker.exact(), *linker.inexact()], key=lambda m: -m.fit * (1 + linker.mass(m.span)))
    for mention in (mention for mention in found if not linker.is_operator(mention.span)):
        if not any((mention.nodes, at) in best for at in mention.span):
            best.update({(mention.nodes, at): mention for at in mention.span})
    mentions = linker.compared(list(dict.fromkeys(best.values()))[: 20 * MOST_MENTIONS])
    mentions.sort(key=lambda m: -m.quality * (1 + 0.3 * linker.mass(m.span)))
    taken: Counter[range] = Counter()
    kept = []
    for mention in mentions:
        taken[mention.span] += 1
        if taken[mention.span] <= (2 if mention.outdone else _PER_SPAN):
            kept.append(mention)
    return kept[:MOST_MENTIONS]


class _Linker:
    def __init__(self, question: Question, graph: Graph, speller: Speller) -> None:
        self._in_schema = speller.in_schema
        self._question, self._graph, self._names = question, graph, graph.names
        self._function = question.language.function
        self._typed = [word.typed for word in question.words]

    def mass(self, span: range) -> float:
        return sum(max(self._question.words[at].weight, 0.2) for at in span)

    def is_operator(self, span: range) -> bool:
        """In "with no visits", no is not the value that a yes/no column holds."""
        following = self._question.words[span.stop : span.stop + 1]
        is_cue = span in self._question.cues["negation"] and not self._is_marked(span)
        affixes = self._question.cues["starting"] + self._question.cues["ending"]
        is_affix = any(cue.start == span.start for cue in affixes) and not self._is_marked(span)
        is_total = span in self._question.cues["sum"] and not self._is_marked(
            span
        )  # though a firm is so called
        return is_affix or ((is_cue or is_total) and any(word.weight for word in following))

    def _is_year(self, span: range) -> bool:
        """The 2020 of "sales in 2020" is no id."""
        question = self._question
        is_period = any(quantity.period and quantity.span == span for quantity in question.quantities)
        before = "".join(question.texts[span.start - 1 : span.start])
        return is_period and len(span) == 1 and before in question.language.numbers["dating"]

    def _signs(self, span: range) -> list[str]:
        found, text = self._question.words[span.start : span.stop], self._question.text
        before = re.search(r"[<>≤≥]? ?$", text[: found[0].start])
        after = re.match(r"[+#*]+|[-−](?!\w)|", text[found[-1].end :])
        assert before and after
        return _SIGNS.findall(text[before.start() : found[-1].end + after.end()])

    def _bearers(self, span: range, names: list[int], is_whole: bool) -> list[Bearer]:
        """Those with the signs that were typed. A name without them will do only where no other is near."""
        bearers = [bearer for name in names for bearer in self._names.bearers(name, _BEARERS_PER_NAME)]
        if self._is_year(span):
            bearers = [bearer for bearer in bearers if not self._graph.schema.mediators[bearer.node]]
        typed = self._signs(span) if is_whole else []
        if not typed and len(bearers) < 2:
            return bearers
        same = [b for b in bearers if _SIGNS.findall(self._graph.labels.term(b.spelling).label) == typed]
        is_grade = {"+", "#", "*", "-", "−"} & set(typed) and len(self._typed[span[-1]]) < 3
        return same if is_whole and (same or is_grade) else bearers

    def _is_marked(self, span: range) -> bool:
        """Whether capitals or quotation marks set the words off as a name."""
        found = self._question.words[span.start : span.stop]
        quoted = self._question.text[: found[0].start].endswith(('"', "“", "‘", " '", "«", "《", "「"))
        is_signed = self._question.text[found[-1].end :].startswith(("+", "#"))
        return quoted or is_signed or any(word.capitalised for word in found)

    def exact(self) -> Iterator[Mention]:
        question, typed = self._question, self._typed
        for start, word in enumerate(question.words):
            for stop in range(start + 1, min(start + LONGEST_NAME, len(typed)) + 1):
                span = range(start, stop)
                names = self._names.spelled(
                    [
                        part
                        for text in typed[start:stop]
                        for part in (words(text) if text[0].isdigit() else [text])
                    ]
                )
                if names and (self._is_marked(span) or not self._function.issuperset(typed[start:stop])):
                    yield from self._mentions(span, names, Spelling.SAME, 1, rearranged=False)
            for place in question.language.lexicon.other_names(word.text):
                names = self._names.spelled(words(place))
                yield from self._mentions(
                    range(start, start + 1), names, Spelling.DERIVED, 1, rearranged=False
                )

    def _pieces(self, at: int) -> list[dict[str, Spelling]]:
        """Names are indexed by character in Chinese."""
        text = self._typed[at]
        return [{part: Spelling.SAME} for part in words(text)] if has_han(text) else [self._forms(at)]

    def _forms(self, at: int) -> dict[str, Spelling]:
        """The words in names that the word at this position may stand for."""
        word, lexicon = self._question.words[at], self._question.language.lexicon
        bases = {word.text, word.text.removesuffix("s"), *lexicon.bases(word.text)}
        forms = {}
        if len(stem := lexicon.stem(word.text)) > 3:
            kin = self._names.beginning(stem.rstrip("ie"))
            forms = {other: Spelling.DERIVED for other in kin if lexicon.stem(other) == stem}
        forms |= dict.fromkeys(lexicon.irregular_forms.get(word.text, ()), Spelling.DERIVED)  # win, for Won
        if lexicon.is_past(word.text):
            forms |= {base.removesuffix("e") + "ing": Spelling.DERIVED for base in bases}
        forms |= {
            base + ending: Spelling.INFLECTED for base in bases if len(base) > 2 for ending in ("", "s")
        }
        forms = {form: how for form, how in forms.items() if len(self._names.containing(form))}
        if len(self._names.containing(word.typed)):
            return forms | {word.typed: Spelling.SAME}
        if word.typed.isalpha() and (word.capitalised or not word.known or word.typed != word.text):
            return dict.fromkeys(self._names.near(word.typed), Spelling.MISTYPED) | forms
        return forms

    def inexact(self) -> Iterator[Mention]:
        """Names that hold every content word of a span, in some form."""
        content = [at for at, text in enumerate(self._typed) if text not in self._function]
        forms = {at: self._pieces(at) for at in content}
        postings = {at: reduce(arrays.intersect, map(self._containing, forms[at])) for at in content}
        for first, start in enumerate(content):
            names = postings[start]
            for last in range(first, len(content)):
                names = arrays.intersect(names, postings[content[last]]) if last > first else names
                if not len(names):
                    break
                span, wanted = (
                    range(start, content[last] + 1),
                    [piece for at in content[first : last + 1] for piece in forms[at]],
                )
                found = [
                    replace(mention, rivals=len(names) if mention.coverage < 1 else 1)
                    for name in self._names.shortest(names, _NAMES_PER_SPAN)
                    for mention in self._against(span, wanted, name)
                ]
                yield from found
                yield from self._union(found, names)

    def _containing(self, forms: dict[str, Spelling]) -> Nodes:
        lists = [self._names.containing(form) for form in forms]
        return lists[0] if len(lists) == 1 else arrays.distinct(np.concatenate([arrays.NO_NODES, *lists]))

    def _against(self, span: range, wanted: list[dict[str, Spelling]], name: int) -> Iterator[Mention]:
        parts = self._names.words_of(name)
        places, spelling = list[int](), Spelling.SAME
        for forms in wanted:
            options = [(forms[part], i) for i, part in enumerate(parts) if part in forms and i not in places]
            if not options:
                return
            places.append(min(options)[1])
            spelling = max(spelling, min(options)[0])
        missed = sum(part not in self._function for i, part in enumerate(parts) if i not in places)
        strangers = any(self._typed[at] in self._function and self._typed[at] not in parts for at in span)
        coverage = len(places) / (len(places) + missed)
        if (
            spelling == Spelling.MISTYPED
            and len(span) == 1
            and missed
            and self._question.words[span.start].known
        ):
            return
        found = self._question.words[span.start : span.stop]
        if (
            missed
            and all(self._in_schema(lemma) for lemma in self._question.lemmas[span.start : span.stop])
            and not self._is_marked(span)
        ):
            return
        if has_han(found[0].text) and missed and not self._may_shorten(span, places):
            return
        yield from self._mentions(span, [name], spelling, coverage, strangers or places != sorted(places))

    def _may_shorten(self, span: range, places: list[int]) -> bool:
        """A Chinese name is shortened to a run of its characters, or to a surname before a title."""
        question = self._question
        if len(places) > 1:
            return len(places) > 2 or places[1] == places[0] + 1
        titled = any(
            question.language.lexicon.category(text) == "person"
            for text in question.texts[span.stop : span.stop + 1]
        )
        return not places[0] and (titled or not question.words[span.start].known)

    def _union(self, found: list[Mention], names: Nodes) -> Iterator[Mention]:
        """Oil may stand for both oil on canvas and oil on board."""
        partial = [mention for mention in found if mention.role == Role.VALUE]
        if (
            len(partial) > 1
            and len(names) <= _VALUES_IN_UNION
            and all(mention.coverage < 1 for mention in partial)
        ):
            bearers = (b for name in names.tolist() for b in self._names.bearers(name, _BEARERS_PER_NAME))
            nodes = sorted({bearer.node for bearer in bearers if bearer.role == Role.VALUE})
            best = max(partial, key=lambda mention: mention.fit)
            yield replace(best, nodes=tuple(nodes), coverage=min(0.9, best.coverage + 0.2), rivals=1)

    def _mentions(
        self, span: range, names: list[int], spelling: Spelling, coverage: float, rearranged: bool
    ) -> Iterator[Mention]:
        found = self._question.words[span.start : span.stop]
        ordinary = all(word.known and not word.text.isdigit() for word in found) and not self._is_marked(span)
        values: dict[bool, list[int]] = {}
        bearers = self._bearers(span, names, coverage == 1)
        for bearer in bearers:
            verbatim = coverage == 1 and self._is_verbatim(bearer)
            if coverage < 1 and (self._is_a_figure(span) or self._is_known_by_several_keys(bearer.node)):
                continue
            if bearer.role == Role.VALUE:
                values.setdefault(verbatim, []).append(bearer.node)
            elif self._graph.store.kinds[bearer.node] == Kind.IRI or self._graph.labels.given(bearer.node):
                yield Mention(
                    span, (bearer.node,), bearer.role, spelling, coverage, rearranged, ordinary, verbatim
                )
        things = [bearer.node for bearer in bearers if bearer.role == Role.NAME]
        if (
            coverage == 1
            and len(things) > 1
            and any(cue.stop == span.start for cue in self._question.cues["naming"])
        ):
            nodes = [node for node in sorted(set(things)) if self._graph.store.kinds[node] == Kind.IRI]
            yield from (
                [Mention(span, tuple(nodes), Role.VALUE, spelling, 1, False, ordinary, True)] if nodes else ()
            )
        for verbatim, nodes in values.items():
            yield Mention(
                span, tuple(sorted(nodes)), Role.VALUE, spelling, coverage, rearranged, ordinary, verbatim
            )

    def _is_a_figure(self, span: range) -> bool:
        """The 5 of "top 5" or "over 5" is no part of a name."""
        question = self._question
        compared = (quantity.span for quantity in question.quantities if quantity.sign != "=")
        taken = [*(word.mask for word in question.superlatives), *map(mask_of, compared)]
        return (
            len(span) == 1
            and self._typed[span.start].isdigit()
            and any(mask & mask_of(span) for mask in taken)
        )

    def _is_known_by_several_keys(self, node: int) -> bool:
        """One of them, such as a date, does not name the row."""
        return bool(self._graph.schema.mediators[node]) and "," in self._graph.labels.term(node).label

    def _is_verbatim(self, bearer: Bearer) -> bool:
        name, text = fold(self._graph.labels.term(bearer.spelling).label), fold(self._question.text)
        return name in text

    def compared(self, mentions: list[Mention]) -> list[Mention]:
        """Each mention with its standing among those that compete for its words."""
        fits = [mention.fit for mention in mentions]
        prominence = [math.log1p(self._graph.schema.degree(mention.nodes[0])) for mention in mentions]
        spans: dict[range, list[int]] = {}
        for index, mention in enumerate(mentions):
            spans.setdefault(mention.span, []).append(index)
        best = {span: max(fits[index] for index in group) for span, group in spans.items()}
        compared = []
        for span, group in spans.items():
            wider = [
                fit
                for other, fit in best.items()
                if other != span and span.start in other and span[-1] in other
            ]
            for index in group:
                peers = [other for other in group if fits[other] >= fits[index] - 0.01]
                outdone = max(wider, default=0) >= 0.85 * fits[index] or best[span] > fits[index] + 0.2
                mention = mentions[index]
                compared.append(
                    replace(
                        mention,
                        rivals=max(len(peers), mention.rivals),
                        prominence=prominence[index],
                        behind=max(prominence[other] for other in peers) - prominence[index],
                        outdone=outdone,
                    )
                )
        return compared
