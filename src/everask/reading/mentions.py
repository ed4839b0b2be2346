"""The things, new names, dates and numbers in a sentence."""

import re
from calendar import monthrange
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from everask.answering.linking import mentions as linking
from everask.answering.linking.vocabulary import Vocabulary
from everask.engines.graph.graph import Graph
from everask.engines.graph.names import Role
from everask.engines.graph.store import Kind
from everask.language.detection import read_question
from everask.language.quantities import Quantity, period_of
from everask.language.question import Question
from everask.language.tokens import has_han, words
from everask.query.terms import number_text
from everask.reading.facts import minted
from everask.reading.new_names import name_spans
from everask.reading.pairs import Span

_LINKING_ROUNDS = 3
_PART_OF_LONGER = 0.6


class Mention(NamedTuple):
    start: int
    end: int
    label: str
    """The graph's name for it, or else the name as written; a date or number in its standard form."""
    iri: str
    """Minted for a new name, and empty for a value."""
    known: bool
    """Whether the graph has it."""
    fit: float
    """From 0 to 1, how surely the words mean this."""
    unit: str = ""

    @property
    def key(self) -> str:
        return self.iri or self.label

    @property
    def span(self) -> Span:
        return self.start, self.end


def _overlaps(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _standard_form(quantity: Quantity) -> str | None:
    """None for what is not one number, year, month or day."""
    if quantity.number:
        return number_text(quantity.number[0]) if quantity.number[0] == quantity.number[1] else None
    year, _, rest = f"{quantity.period[0] if quantity.period else 0:.4f}".partition(".")
    parts = int(year), int(rest[:2]), int(rest[2:])
    exists = parts[0] >= 1000 and parts[1] <= 12 and parts[2] <= monthrange(parts[0], parts[1] or 1)[1]
    is_whole = exists and quantity.period == period_of(*parts)
    return "-".join(f"{part:02}" for part in parts if part) if is_whole else None


class MentionFinder:
    def __init__(self, graph: Graph, vocabulary: Vocabulary) -> None:
        self._graph, self._vocabulary = graph, vocabulary

    def read(self, text: str) -> Question:
        return read_question(text, self._vocabulary)

    def find(self, sentence: Question, earlier: Sequence[Mention] = ()) -> list[Mention]:
        """In order, without overlaps. `earlier` are those of the paragraph so far, which short names refer to."""
        names, linked = name_spans(sentence), list(self._linked(sentence))
        whole = [mention for mention, exact in linked if exact]
        figures = list(self._figures(sentence))
        chosen: list[Mention] = []

        def take(mentions: Sequence[Mention]) -> None:
            for mention in sorted(mentions, key=lambda m: (m.start - m.end, -m.fit, not m.known)):
                if not any(_overlaps(mention.span, other.span) for other in chosen):
                    chosen.append(mention)

        recalled = [
            found for span in names if (found := self._recalled(sentence.text, span, [*earlier, *whole]))
        ]
        rough = [m for m, exact in linked if not exact and self._is_worth_linking(m, names, whole + figures)]
        take([*whole, *figures, *recalled, *rough])
        for start, end in names:
            inside = [at for at, mention in enumerate(chosen) if _overlaps(mention.span, (start, end))]
            name = sentence.text[start:end]
            if not inside:
                chosen.append(self._alone(name)._replace(start=start, end=end))
            elif self._has_leftover(sentence, (start, end), chosen):
                for at in inside:  # York may be no more than a part of New York
                    chosen[at] = chosen[at]._replace(fit=chosen[at].fit * _PART_OF_LONGER)
        return sorted(chosen)

    def _alone(self, name: str) -> Mention:
        """The words around a name can hide it from the linker, so it gets a second try before it counts as new."""
        found = [m for m, exact in self._linked(self.read(name)) if exact and m.span == (0, len(name))]
        return found[0] if found else Mention(0, len(name), name, minted("thing", name), False, 1)

    def _linked(self, sentence: Question) -> Iterator[tuple[Mention, bool]]:
        """Each with whether its whole name was written. The linker stops at a dozen, so it is run on the rest."""
        text = sentence.text
        for _ in range(_LINKING_ROUNDS):
            found = linking.link(sentence, self._graph, self._vocabulary)
            for link in found:
                start, end = sentence.words[link.span.start].start, sentence.words[link.span[-1]].end
                exact = (
                    link.coverage == 1 and link.spelling <= linking.Spelling.INFLECTED and not link.rearranged
                )
                if (mention := self._as_mention(link, start, end, sentence.text)) is not None:
                    yield mention, exact
                    text = text[:start] + "," * (end - start) + text[end:] if exact else text
            if len(found) < linking.MOST_MENTIONS or text == sentence.text:
                return
            sentence = self.read(text)

    def _as_mention(self, link: linking.Mention, start: int, end: int, text: str) -> Mention | None:
        node, written = link.nodes[0], text[start:end]
        term, is_thing = self._graph.labels.term(node), self._graph.store.kinds[node] == Kind.IRI
        inside_number = re.search(r"\d[.,]$", text[:start]) if written[0].isdigit() else None
        if inside_number or (written[-1].isdigit() and re.match(r"[.,]\d", text[end:])):
            return None
        if not is_thing and (link.role != Role.VALUE or link.coverage < 1):
            return None
        end += written.count("(") > written.count(")") and text[end : end + 1] == ")"
        fit = link.fit * (0.9 if link.role == Role.ALIAS else 1) - 0.001 * link.behind + 0.001 * is_thing
        if written.islower() and link.ordinary and self._is_proper(term.label):
            fit *= 0.6  # "will" is hardly Will
        is_contested = (
            link.rivals > 1 and is_thing and (link.coverage < 1 or self._has_namesake(link, term.label))
        )
        fit *= 0.6 if is_contested else 1
        if term.label.startswith(f"{written}, "):
            fit = max(fit, 0.6 if is_contested else 0.85)  # a place, without its region
        return Mention(start, end, term.label, term.value if is_thing else "", True, min(1, float(fit)))

    @staticmethod
    def _is_proper(label: str) -> bool:
        return len(label.split()) > 1 and label.istitle()

    def _bearers(self, name: str) -> set[int]:
        names = self._graph.names
        found = (bearer for spelled in names.spelled(words(name)) for bearer in names.bearers(spelled, 40))
        return {bearer.node for bearer in found if self._graph.store.kinds[bearer.node] == Kind.IRI}

    def _has_namesake(self, link: linking.Mention, label: str) -> bool:
        namesakes = [n for n in self._bearers(label) if self._graph.labels.term(n).label == label]
        return link.role == Role.ALIAS or len(namesakes) > 1

    def _figures(self, sentence: Question) -> Iterator[Mention]:
        """A date or number that names a thing in the graph is that thing."""
        for quantity in sentence.quantities:
            start, end = sentence.words[quantity.span.start].start, sentence.words[quantity.span[-1]].end
            label = _standard_form(quantity)
            is_relative = not quantity.number and not re.search(
                r"\d|[〇零一二]...年", sentence.text[start:end]
            )
            if label is None or quantity.sign != "=" or is_relative:
                continue
            spellings = (label, f"{label}.0") if quantity.number else (label,)
            terms = [
                self._graph.labels.term(node) for text in spellings for node in sorted(self._bearers(text))
            ]
            named = [term for term in terms if term.label.partition(" (")[0] in spellings]
            if len(named) == 1:
                yield Mention(start, end, named[0].label, named[0].value, True, 1, quantity.unit)
            else:
                yield Mention(start, end, label, "", False, 0.9, quantity.unit)

    @staticmethod
    def _recalled(text: str, span: Span, earlier: Sequence[Mention]) -> Mention | None:
        """Berg, after Ana Berg."""
        written = text[slice(*span)]
        fuller = {
            m.iri: m
            for m in earlier
            if m.iri
            and m.label != written
            and (
                m.label.startswith(written + ("" if has_han(written) else " "))
                or m.label.endswith(f" {written}")
            )
        }
        found = [m._replace(start=span[0], end=span[1], fit=0.9 * m.fit) for m in fuller.values()]
        return found[0] if len(found) == 1 else None

    @staticmethod
    def _is_worth_linking(mention: Mention, names: Sequence[Span], exact: Sequence[Mention]) -> bool:
        """A name in part or misspelt must take in a whole run of capitals, and cut no exact mention apart."""
        touched = [span for span in (*names, *(m.span for m in exact)) if _overlaps(span, mention.span)]
        covers = all(mention.start <= start and end <= mention.end for start, end in touched)
        inside = sum(_overlaps(other.span, mention.span) for other in {m.span: m for m in exact}.values())
        return covers and inside < 2 and any(span in names for span in touched) and mention.fit >= 0.35

    @staticmethod
    def _has_leftover(sentence: Question, name: Span, chosen: Sequence[Mention]) -> bool:
        """Whether a run of capitals has a word that no mention covers, and that is no title."""
        return any(
            name[0] <= word.start < name[1]
            and word.weight
            and not sentence.text[word.start : word.end].islower()
            and sentence.language.lexicon.category(word.typed) != "person"
            and not any(mention.start <= word.start < mention.end for mention in chosen)
            for word in sentence.words
        )
