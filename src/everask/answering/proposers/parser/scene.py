"""One question set against a catalogue: everything that the parser's actions may point at."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np

from everask.answering.linking.matching import Matches
from everask.answering.linking.mentions import Mention
from everask.answering.proposers.parser.catalogue import NUMERIC, Catalogue
from everask.answering.proposers.parser.grammar import PRODUCTIONS
from everask.answering.proposers.parser.numbers import DIGITS, numbers_in
from everask.answering.proposers.parser.tensors import Found, Kind, QuestionInput, Relation
from everask.engines.graph.graph import Graph
from everask.language.tokens import Token, is_han, squeezed, tokens
from everask.models.runtime import Runtime

MOST_ITEMS = 110
_LONGEST_NAME, _MOST_VALUES, _NODES_A_MENTION, _COLUMNS_A_VALUE, _FAINT = 14, 48, 8, 8, 0.2
_WORD_START = "▁"
_TELLING = {
    Relation.NAME_SPELLED: 1,
    Relation.NAME_SAID: 1,
    Relation.WHOLE_VALUE: 1,
    Relation.PART_OF_VALUE: 0.7,
    Relation.LIKE_WORD: 0.4,
}


class Value(NamedTuple):
    """A cell's text that some characters of the question may mean."""

    item: int
    text: str
    start: int
    stop: int
    fit: float
    is_whole: bool


def _plain(text: str) -> str:
    """In lower case and plain width, character for character."""
    changed = (unicodedata.normalize("NFKC", character).lower() for character in text)
    return "".join(new if len(new) == 1 else old for old, new in zip(text, changed, strict=True))


def subwords(runtime: Runtime, text: str) -> list[int]:
    """Each number has tokens of its own."""
    ids = runtime.tokens(DIGITS.sub(r" \g<0> ", text))[0]
    return [token for token in ids if runtime.piece(token) != _WORD_START]


def _located(runtime: Runtime, ids: Sequence[int], text: str) -> Iterator[tuple[int, int]]:
    at = 0
    for token in ids:
        piece = runtime.piece(token).removeprefix(_WORD_START)
        start = text.find(piece, at, at + len(piece) + 8)
        at = start + len(piece) if start >= 0 else at
        yield (start, at) if start >= 0 else (at, at)


class Scene:
    def __init__(
        self,
        catalogue: Catalogue,
        runtime: Runtime,
        graph: Graph,
        matches: Matches,
        mentions: Sequence[Mention],
    ) -> None:
        self.catalogue, self.question, self._matches = catalogue, matches.question, matches
        self.text = _plain(self.question.text)
        self.tokens = subwords(runtime, self.text)
        self.places = list(_located(runtime, self.tokens, self.text))
        """The characters of each token."""
        self.words = list(tokens(self.text))
        self.numbers = numbers_in(self.question, self.text)
        best: dict[tuple[int, str, int], Value] = {}
        for value in sorted([*self._spelled(), *self._linked(graph, mentions)], key=lambda v: -v.fit):
            best.setdefault((value.item, value.text, value.start), value)
        self.values = sorted(best.values(), key=lambda v: -v.fit * (v.stop - v.start) ** 0.3)[:_MOST_VALUES]
        self._extra: dict[tuple[int, str], int] = {}
        self.previous: list[tuple[int, int, int]] = []
        self.named = np.zeros((len(catalogue.items), len(self.question.words)), np.float32)
        """How far each word names each item."""
        self._edges = [*self._name_edges(), *self._value_edges(), *self._learned_edges(graph)]

    def span(self, start: int, stop: int) -> range:
        """The tokens that overlap these characters."""
        inside = [at for at, (first, last) in enumerate(self.places) if first < stop and start < last]
        return range(inside[0], inside[-1] + 1) if inside else range(0)

    def quoted(self, first: int, last: int) -> str:
        """What was typed from one token to another, as whole words."""
        start, stop = self.places[first][0], self.places[last][1]
        for word in self.words:
            start = word.start if word.start < start < word.end and not word.text[0].isdigit() else start
            stop = word.end if word.start < stop < word.end else stop
        return self.question.text[start:stop]

    def value_place(self, item: int, text: str) -> int:
        listed = self.catalogue.value_places.get((item, text))
        unused = len(self.catalogue.values) + len(self._extra)
        return self._extra.setdefault((item, text), unused) if listed is None else listed

    def value_at(self, place: int) -> tuple[int, str]:
        listed = self.catalogue.values
        if place < len(listed):
            return listed[place][:2]
        return next(value for value, at in self._extra.items() if at == place)

    def calendar(self) -> dict[str, set[int]]:
        """The months and quarters that the question's dates begin or end in, or that it or the previous query has."""
        months = set[int]()
        for start, end in (q.period for q in self.question.quantities if q.period):
            (first, _), (last, day) = (divmod(round(bound % 1 * 10_000), 100) for bound in (start, end))
            months |= {max(first, 1), (last - (not day)) if last else 12} if first or last else set()
        if not months:
            return {}
        numbers = {int(number.value) for number in self.numbers if number.value in range(1, 13)}
        found = {"month": months | numbers, "quarter": {(month + 2) // 3 for month in months} | numbers}
        for production in (PRODUCTIONS[at] for _, kind, at in self.previous if kind == Kind.PRODUCTION):
            found.get(production.name, set()).add(cast(int, production.payload))
        return found

    def _runs(self, words: Sequence[Token]) -> Iterator[tuple[Sequence[Token], list[tuple[int, str]]]]:
        for start in range(len(words)):
            for stop in range(start + 1, min(start + _LONGEST_NAME, len(words)) + 1):
                if holders := self.catalogue.spelled(squeezed([word.text for word in words[start:stop]])):
                    yield words[start:stop], holders[:_COLUMNS_A_VALUE]

    def _spelled(self) -> Iterator[Value]:
        function = self.question.language.function
        for run, holders in self._runs(self.words):
            start, stop = run[0].start, run[-1].end
            is_slight = len(run) == 1 and (run[0].text in function or len(run[0].text) < 3)
            for item, text in holders:
                is_verbatim = text.lower() in self.text
                is_cased = self.question.text[start:stop] == text and not is_han(text)
                yield Value(
                    item,
                    text,
                    start,
                    stop,
                    (0.5 if is_slight and not is_cased else 1) - 0.1 * (not is_verbatim),
                    True,
                )

    def _linked(self, graph: Graph, mentions: Sequence[Mention]) -> Iterator[Value]:
        labelled = [
            (m, graph.labels.term(node).label) for m in mentions for node in m.nodes[:_NODES_A_MENTION]
        ]
        self.catalogue.look_up(label for _, label in labelled)
        for mention, label in labelled:
            start, stop = (
                self.question.words[mention.span.start].start,
                self.question.words[mention.span[-1]].end,
            )
            holders = self.catalogue.holders(label)[:_COLUMNS_A_VALUE] or [
                holder  # a name in several columns
                for _, found in self._runs(list(tokens(label)))
                for holder in found
                if (item := self.catalogue.items[holder[0]]).column and item.column.name in item.table.names
            ]
            fit = round(0.95 * mention.quality, 2)
            yield from (Value(item, text, start, stop, fit, mention.coverage == 1) for item, text in holders)

    def _name_edges(self) -> Iterator[tuple[range, int, Relation, float]]:
        question, catalogue = self.question, self.catalogue
        if not question.words:
            return
        ids, typed = (
            self._matches.vocabulary.word_ids,
            list(zip(question.texts, question.lemmas, strict=True)),
        )
        spans = [self.span(word.start, word.end) for word in question.words]
        same = np.zeros((len(catalogue.name_words), len(typed)), np.float32)
        for at, forms in enumerate(typed):
            same[[row for form in forms for row in catalogue.word_rows.get(form, ())], at] = 1
        known = [(row, ids[word]) for row, word in enumerate(catalogue.name_words) if word in ids]
        like = same.copy()
        like[[row for row, _ in known]] += self._matches.by_word.T[[column for _, column in known]]
        like = like.clip(0, 1)
        said, faint = like.max(axis=1), like.max(axis=1) < _FAINT
        squeezed_text = "".join(word.text for word in self.words)
        for item, names in enumerate(catalogue.names):
            rows = [row for name in names for row in name]
            if not faint[rows].all():
                best, exact = like[rows].max(axis=0), same[rows].max(axis=0)
                whole = np.max([like[name].max(axis=0) * said[name].mean() for name in names if name], axis=0)
                self.named[item] = whole
                for at in np.flatnonzero(best >= _FAINT).tolist():
                    yield spans[at], item, Relation.LIKE_WORD, round(float(best[at]), 1)
                    yield spans[at], item, Relation.NAME_SAID, round(float(whole[at]), 1)
                    yield from [(spans[at], item, Relation.SAME_WORD, 1)] * bool(exact[at])
            for key in (key for key in catalogue.name_keys[item] if key and key in squeezed_text):
                pattern = r"(?<![a-z])" + r"[\W_]*".join(map(re.escape, key)) + r"(e?s)?(?![a-z])"
                for found in re.finditer(pattern, self.text):
                    yield self.span(*found.span()), item, Relation.NAME_SPELLED, 1
                    inside = [
                        at for at, w in enumerate(question.words) if found.start() <= w.start < found.end()
                    ]
                    self.named[item, inside] = 1

    def _learned_edges(self, graph: Graph) -> Iterator[tuple[range, int, Relation, float]]:
        """A word that lessons or documents tie to a column counts as its name."""
        for trait, at in self._matches.learned:
            if (item := self.catalogue.iris.get(graph.iri_of(trait))) is not None:
                word, strength = self.question.words[at], float(self._matches.named[trait, at])
                self.named[item, at] = max(self.named[item, at], strength)
                for relation in (
                    Relation.SAME_WORD,
                    Relation.LIKE_WORD,
                    Relation.NAME_SAID,
                    Relation.NAME_SPELLED,
                ):
                    yield self.span(word.start, word.end), item, relation, strength

    def _value_edges(self) -> Iterator[tuple[range, int, Relation, float]]:
        for value in self.values:
            relation = Relation.WHOLE_VALUE if value.is_whole else Relation.PART_OF_VALUE
            yield self.span(value.start, value.stop), value.item, relation, value.fit
        for number in self.numbers:
            span = self.span(number.start, number.stop)
            for at, item in enumerate(self.catalogue.items):
                low, high = item.profile.low, item.profile.high
                if (
                    item.column
                    and low is not None
                    and high is not None
                    and low <= number.against(item) <= high
                ):
                    is_telling = item.column.type not in NUMERIC or low > high / 10
                    yield span, at, Relation.IN_RANGE, 1 if is_telling else 0.5

    def _likely_items(self, edges: dict[tuple[int, int, int], float], needed: set[int]) -> list[int]:
        """On a wide schema, those that the words call for, and the main columns of their tables."""
        items = self.catalogue.items
        if len(items) <= MOST_ITEMS:
            return list(range(len(items)))
        fits = np.zeros(len(items))
        for (_, item, relation), strength in edges.items():
            fits[item] = max(fits[item], strength * _TELLING.get(Relation(relation), 0.1))
        fits[list(needed)] = 9
        owners = np.array(self.catalogue.owners)
        tables = np.zeros(len(items))
        np.maximum.at(tables, owners, fits.clip(0, 1))
        is_main = [
            not (c := item.column) or c.name in (*item.table.names, item.table.date) or c.role == "measure"
            for item in items
        ]
        scores = fits + tables[owners] * (0.3 + 0.15 * np.array(is_main))
        chosen = np.argsort(-scores, kind="stable")[:MOST_ITEMS]
        return sorted({*chosen.tolist(), *owners[chosen].tolist()})

    def input(self, needed: Sequence[int] = ()) -> QuestionInput:
        edges: dict[tuple[int, int, int], float] = {}
        for span, item, relation, strength in self._edges:
            for at in span:
                edges[at, item, relation] = max(strength, edges.get((at, item, relation), 0))
        flags = [0] * len(self.tokens)
        marked = (
            [(word.start, word.end) for word in self.question.words if word.capitalised],
            [(word.start, word.end) for word in self.question.words if not word.known],
            [(word.start, word.end) for word in self.question.words if word.weight == 1],
            [(word.start, word.start + 1) for word in self.question.words],
            [(number.start, number.stop) for number in self.numbers],
            [
                found.span(1)
                for found in re.finditer("""(?:^|\\W)["'“‘《「]([^"'”’》」]+)["'”’》」]""", self.text)
            ],
        )
        for bit, places in enumerate(marked):
            for at in (at for place in places for at in self.span(*place)):
                flags[at] |= 1 << bit
        values = [
            Found(self.value_place(v.item, v.text), v.item, span.start, span.stop, v.fit, v.is_whole)
            for v in self.values
            for span in [self.span(v.start, v.stop)]
        ]
        spans = [self.span(number.start, number.stop) for number in self.numbers]
        numbers = [(s.start, s.stop, n.features(self.text)) for n, s in zip(self.numbers, spans, strict=True)]
        before = [at for _, kind, at in self.previous if kind == Kind.ITEM]
        items = self._likely_items(edges, {*needed, *before})
        kept = set(items)
        return QuestionInput(
            self.tokens,
            flags,
            items,
            [(*edge, strength) for edge, strength in edges.items() if edge[1] in kept and strength],
            values,
            numbers,
            self.previous,
        )
