"""A question's words and shallow structure. Each language supplies the grammar."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise, takewhile
from typing import NamedTuple, Protocol

from everask.language import listing
from everask.language.contrasts import Contrast, find_contrasts
from everask.language.language import Language
from everask.language.quantities import Quantity

LIGHT = 0.25
"""The weight of a word that often adds nothing; a content word has 1."""


@dataclass(slots=True)
class Word:
    text: str
    """Folded, and respelled if it was a typo."""
    typed: str
    """Folded only."""
    start: int
    end: int
    weight: float
    """How much it matters that a reading accounts for the word."""
    known: bool
    capitalised: bool
    """With a capital that its place in the sentence does not explain."""
    verb: bool = False


class Speller(Protocol):
    def knows(self, word: str) -> bool: ...

    def respell(self, word: str) -> str | None: ...

    def is_name(self, text: str) -> bool: ...

    def in_schema(self, word: str) -> bool: ...


class Superlative(NamedTuple):
    position: int
    largest_number: bool
    latest_date: bool
    about_time: bool
    counts: bool
    """Whether it may be about how many, as most and fewest are."""
    size: int = 1
    """How many are wanted, as in the top three."""
    mask: int = 0
    """A bit for each further word that it accounts for."""
    alone: bool = False
    """Whether only the last of them is wanted, as in the third largest."""


def mask_of(span: range) -> int:
    return (1 << span.stop) - (1 << span.start)


class Question(ABC):
    def __init__(self, text: str, language: Language, speller: Speller) -> None:
        self.text, self.language = text, language
        self.words = self._read_words(speller)
        self.texts = [word.text for word in self.words]
        self.lemmas = [(*language.lexicon.bases(text), text)[0] for text in self.texts]
        starts = Counter(word.start for word in self.words)
        self.expanded = [at for at, word in enumerate(self.words) if word.weight and starts[word.start] > 1]
        """Words that one typed word stands for, as grandchild does for two."""
        self.start = self._skip_opening()
        self.asks, self.asking = self._find_ask()
        self.quantities = list(self._find_quantities())
        self.cues = {name: list(phrases.spans(self.texts)) for name, phrases in language.cues.items()}
        in_quantity = {at for quantity in self.quantities for at in (*quantity.span, *quantity.tail)}
        for at in (at for quantity in self.quantities for at in quantity.tail):
            self.words[at].weight = 0
        exclusive = {span.start for span in self.cues["throughout"]}  # nothing but
        for name in ("negation", "alternative", "than"):
            self.cues[name] = [span for span in self.cues[name] if span.start not in in_quantity | exclusive]
        dated = {quantity.span.start for quantity in self.quantities if quantity.period}
        for name in ("starting", "ending"):
            self.cues[name] = [span for span in self.cues[name] if span.stop not in dated]
        after_quantity = {quantity.span.stop for quantity in self.quantities}
        self.cues["share"] = [span for span in self.cues["share"] if span.start not in after_quantity]
        self.sizes: list[Quantity] = []
        """The 3 of "top 3", which is not among the quantities."""
        self.superlatives = self._sized(
            [s for s in self._find_superlatives() if s.position not in in_quantity]
        )
        frequent = set(map(self.frequency_word, self.superlatives))
        self.cues["sameness"] = [span for span in self.cues["sameness"] if span.start not in frequent]
        for at in filter(None, frequent):
            self.words[at].weight = min(self.words[at].weight, LIGHT)
        self.yes_no = self._is_yes_no()
        if self.yes_no:
            self.asks, self.asking = "", range(0)
        self._weigh_cues()
        self.focus: list[int] = []
        self.alike_in: list[int] = []
        """The words for what two things have in common, as in "the same author"."""
        self.contrasts: list[Contrast] = []
        """With a name or the average."""
        self.columns: list[range] = []
        """The things asked for, if they are listed."""
        self.group: list[int] = []
        """The words after "for each"."""
        self.ordering: listing.Ordering | None = None

    @abstractmethod
    def _read_words(self, speller: Speller) -> list[Word]: ...

    @abstractmethod
    def _find_ask(self) -> tuple[str, range]: ...

    @abstractmethod
    def _find_quantities(self) -> Iterator[Quantity]: ...

    @abstractmethod
    def _find_superlatives(self) -> Iterator[Superlative]: ...

    @abstractmethod
    def _is_yes_no(self) -> bool: ...

    @abstractmethod
    def _tag_verbs(self, names: Collection[int]) -> None: ...

    @abstractmethod
    def _focus(self, names: Collection[int]) -> list[int]:
        """The noun phrase that says what the answer is; its head comes last."""

    @abstractmethod
    def comparative(self, cue: range) -> int | None:
        """The word that says which way a "than" compares."""

    @abstractmethod
    def _listing(self, names: Collection[int]) -> range:
        """Where several things asked for would be listed."""

    @abstractmethod
    def nesting(self, name: range) -> list[int]:
        """The weighty words, from the one most tightly bound to a name to the one that asks."""

    @abstractmethod
    def acts(self, position: int, party: range) -> int:
        """1 if the party does or is what the word says, -1 if the other party does, 0 if unclear."""

    @abstractmethod
    def qualifies(self, name: range, head: range) -> bool:
        """Whether a name beside another stands where it says which one is meant, as in "Paris, Texas"."""

    @abstractmethod
    def scope(self, negation: int) -> range:
        """The words that a word of negation applies to."""

    @abstractmethod
    def operand(self, superlative: Superlative) -> int | None:
        """The word beside a superlative that may say what is measured."""

    def is_about_number(self, word: Superlative) -> bool:
        beside = self.texts[word.position : word.position + 2]
        numerous = self.language.cues["numerous"]
        return bool(self.cues["tally"]) or any(text in numerous for text in beside)

    def ranked_nouns(self, word: Superlative) -> list[int]:
        """The words that may say what has the most of something, or is the most common."""
        frequent = self.frequency_word(word)
        if frequent is None:
            return self.focus[-1:] * (self.asks != "person")
        run = self.run_after(range(frequent, frequent + 1), ())
        return self.focus[-1:] + [at for at in run[-1:] if not self.words[at].verb]

    def may_sum_up(self, word: Superlative) -> bool:
        """As in "the most orders" and "the highest total", but not "the most expensive"."""
        following = "".join(self.texts[word.position + 1 : word.position + 2])
        grades = self.language.lexicon.classes(following)[:1] == "a" and following not in self.language.closed
        is_said = self.is_about_number(word) or self.cues["sum"] or self.cues["average"]
        return word.counts and bool(is_said or self.frequency_word(word) is not None) and not grades

    def frequency_word(self, word: Superlative) -> int | None:
        """The position of common in "most common"."""
        return next((s.start for s in self.cues["frequent"] if 0 <= s.start - word.position <= 1), None)

    def in_english(self, word: Superlative) -> str | None:
        """For one that is written as several words, and may be part of a label such as "highest point"."""
        return None

    def may_ask_for_presence(self, at: int) -> bool:
        """As in "orders with a discount", unlike "the average discount"."""
        is_marked = any(text in self.language.cues["having"] for text in self.texts[max(at - 3, 0) : at])
        return is_marked or self.words[at].verb or bool(self.cues["negation"])

    def is_prefix(self, position: int) -> bool:
        """As un is in unpaid."""
        return self.quote(range(position, position + 1)).lower() in self.language.prefixes

    def is_plural(self, position: int) -> bool:
        return False

    def parse(self, names: Collection[int]) -> None:
        """Find the verbs and phrases, once it is known which words are clearly in names."""
        self._tag_verbs(names)
        for cue in self.cues["starting"] + self.cues["ending"]:
            self.words[cue.start].verb = True
        self.focus = self._focus(names)
        for word in self.superlatives[:1] if self.focus else ():
            if self.frequency_word(word) is not None and self.focus[-1] > word.position:
                self.focus = self.ranked_nouns(word)[-1:]  # the most common kind of plant is a kind
        self.alike_in = [at for span in self.cues["alike"] for at in self.run_after(span, names)]
        self._read_contrasts(names)
        if self.contrasts and self._asks_by_how_much():
            self.cues["difference"].append(self.asking)
        self.columns = listing.items_in(self, self._listing(names))
        for cue in self.cues["besides"][:1] if len(self.columns) < 2 and self.focus else ():
            self.columns = [
                range(self.focus[0], self.focus[-1] + 1),
                *listing.items_in(self, range(cue.stop, len(self.words))),
            ]
        self.ordering = listing.find_ordering(self, names)
        self.columns = (
            listing.asking_clauses(self)
            or listing.listed_last(self, names)
            or self._with_afterthought(self.columns, names)
        )
        self.columns = listing.without_conditions(self, self.columns)
        self.group = listing.find_group(self, names)

    def _read_contrasts(self, names: Collection[int]) -> None:
        for contrast in find_contrasts(self, names):
            self.contrasts.append(contrast)
            self.cues["average"] = [span for span in self.cues["average"] if span.start not in contrast.cue]
        for cue in self.language.cues["than"].spans(self.texts):
            at = self.comparative(cue)
            if at is not None and self.texts[at] in self.language.superlatives["vague"]:
                self.words[at].weight = min(self.words[at].weight, LIGHT)

    def parts_clauses(self, at: int) -> bool:
        return self.after_break(at) or self.texts[at] in self.language.cues["clause"]

    def clause_of(self, quantity: Quantity) -> range:
        """The words that belong to this number rather than to the one before or after it."""

        def boundary(first: Quantity, second: Quantity) -> int | None:
            between = range(first.span.stop, second.span.start + 1)
            return next(filter(self.parts_clauses, between), None)

        start, stop = 0, len(self.words)
        for first, second in pairwise(self.quantities):
            if second == quantity:
                start = boundary(first, second) or first.span.stop
            if first == quantity:
                stop = boundary(first, second) or second.span.start
        return range(start, stop)

    def _with_afterthought(self, columns: list[range], names: Collection[int]) -> list[range]:
        """The columns, with those that a later clause asks for."""
        return columns

    def ask_in(self, item: Sequence[int]) -> str:
        """The kind of question word that one of several things asked for has."""
        return self.ask_within(item) if len(self.columns) > 1 else ""

    def ask_within(self, item: Sequence[int]) -> str:
        for at in self._places_to_ask(item):
            length, kind = max(
                (found.length_at(self.texts, at), kind) for kind, found in self.language.asks.items()
            )
            if length:
                return kind
        return ""

    def _places_to_ask(self, item: Sequence[int]) -> Sequence[int]:
        return [at for at in item if not self.words[at].weight] or item[:1]

    def _asks_by_how_much(self) -> bool:
        """As in "how much heavier is X than Y"."""
        beside = self.asking.start - 1, self.asking.stop, self.asking.stop + 1
        return self.asks in ("amount", "count") and self.comparative(self.contrasts[0].cue) in beside

    def run_after(self, cue: range, names: Collection[int]) -> list[int]:
        skippable = self.language.determiners | {self.texts[span.start] for span in self.cues["alike"]}
        run = dropwhile(
            lambda at: self.texts[at] in skippable, range(cue.stop, min(cue.stop + 4, len(self.words)))
        )
        found = list(takewhile(lambda at: self.words[at].weight > 0 and at not in names, run))
        numbers = {at for quantity in self.quantities for at in quantity.span}
        return found[:1] + list(
            takewhile(lambda at: at not in numbers and not self.after_break(at), found[1:])
        )

    def _superlative(self, at: int, bases: Iterable[str], turned: bool, counts: bool) -> Superlative:
        """`turned` is for least and lowest."""
        ends, known = self.language.superlatives, list(bases)
        low, earlier, later, older, newer, lasting = (
            any(base in ends[name] for base in known)
            for name in ("low", "earlier", "later", "older", "newer", "lasting")
        )
        largest = not (earlier or newer or (low and (not turned or self.texts[at] in ends["lesser"])))
        latest = later or newer or (largest and not older and not lasting)
        about_time = earlier or later or older or newer
        return Superlative(at, largest != turned, latest != turned, about_time, counts and not about_time)

    def _sized(self, found: list[Superlative]) -> list[Superlative]:
        """Take the number out of "the 3 largest" and "top 3"; and "top" adds nothing to another superlative."""
        found = list(map(self._with_ordinal, found))
        tops = [word for word in found if self.texts[word.position] in self.language.cues["top"]]
        if tops and len(found) > len(tops):
            found = [
                word._replace(mask=word.mask | 1 << tops[0].position) for word in found if word not in tops
            ]
        for quantity in self.quantities if found and not found[0].alone else ():
            size = quantity.number[0] if quantity.number and quantity.sign == "=" and not quantity.unit else 0
            near = (
                min(abs(word.position - quantity.span.start) for word in found + tops)
                <= self.language.size_reach
            )
            if (
                1 < size <= 100
                and size % 1 == 0
                and (
                    near
                    or not quantity.span.start
                    or self.texts[quantity.span.start - 1] in self.language.articles
                    or quantity.span.start == self.asking.stop
                )
            ):
                self.quantities.remove(quantity)
                self.sizes.append(quantity)
                return [
                    found[0]._replace(size=int(size), mask=found[0].mask | mask_of(quantity.span)),
                    *found[1:],
                ]
        return found

    def _with_ordinal(self, word: Superlative) -> Superlative:
        for at in range(max(word.position - 1, 0), word.position + 1):
            for size, spellings in enumerate(self.language.numbers["ordinals"], 2):
                if self.texts[at] in spellings.split("/"):
                    self.quantities = [other for other in self.quantities if at not in other.span]
                    self.words[at].weight = LIGHT
                    return word._replace(size=size, mask=word.mask | 1 << at, alone=True)
        return word

    def quote(self, span: range) -> str:
        return self.text[self.words[span.start].start : self.words[span.stop - 1].end]

    def quoted(self, positions: Iterable[int]) -> str:
        """Each run of words in quotation marks."""
        runs: list[range] = []
        for at in sorted(set(positions)):
            runs.append(range(runs.pop().start if runs and runs[-1].stop == at else at, at + 1))
        return ", ".join(f'"{self.quote(run)}"' for run in runs)

    def stem(self, position: int) -> str:
        return self.language.lexicon.stem(self.texts[position])

    def after_break(self, position: int) -> bool:
        return bool(
            re.search(
                r"[,?;:，、；：？]", self.text[self.words[position - 1].end : self.words[position].start]
            )
        )

    def _skip_opening(self) -> int:
        at, openings = 0, self.language.openings
        while True:
            length = openings["polite"].length_at(self.texts, at)
            is_noun = self.texts[at + 1 : at + 2] in (["of"], ["and"]) or (
                at + 1 < len(self.words) and self.after_break(at + 1)
            )
            if not length and not is_noun:
                length = openings["commands"].length_at(self.texts, at)
            if not length or at + length >= len(self.words):
                return at
            for word in self.words[at : at + length]:
                word.weight = 0
            at += length

    def _weigh_cues(self) -> None:
        """Words that stand for an operation are accounted for by it, not by a property."""
        spans = [
            span
            for name in (
                "sum",
                "average",
                "sameness",
                "ordering",
                "descending",
                "mentioning",
                "besides",
                "usual",
            )
            for span in self.cues[name]
        ]
        spans += [range(s.position, s.position + 1) for s in self.superlatives if s.counts]
        units = (quantity.span.stop for quantity in self.quantities if quantity.span.stop < len(self.words))
        spans += [range(at, at + 1) for at in units if self.texts[at] in self.language.units]
        for at in (at for span in spans for at in span):
            self.words[at].weight = min(self.words[at].weight, LIGHT)
        for at in (at for span in self.cues["negation"] for at in span):
            self.words[at].weight = 0
        if self.asks == "count":
            self.words[self.asking[0]].weight = min(self.words[self.asking[0]].weight, LIGHT)

    def function_of(self, at: int, covered: int) -> str:
        """What a word does. `covered` has a bit for each word in a name."""
        word = self.words[at]
        before, after = (self.words[p] if 0 <= p < len(self.words) else None for p in (at - 1, at + 1))
        if word.verb:
            return (
                "modifier"
                if after and after.weight == 1 and not covered >> at + 1 & 1 and at + 1 in self.focus
                else "verb"
            )
        if at in self.focus[-1:]:
            return "focus"
        is_noun = "n" in self.language.lexicon.classes(word.text)[:1]
        counted = any(quantity.span.stop == at for quantity in self.quantities)
        if is_noun and not counted and (covered >> at + 1 & 1 or (before and covered >> at - 1 & 1)):
            return "apposition"
        return "modifier" if after and after.weight > 0 and not after.verb else "complement"
