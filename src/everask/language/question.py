"""A question's words and shallow structure, read before anything is known of the data."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from typing import NamedTuple, Protocol

from everask.language.language import Language
from everask.language.quantities import find_quantities
from everask.language.tokens import POSSESSIVE, Token, tokens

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


class Superlative(NamedTuple):
    position: int
    largest_number: bool
    latest_date: bool
    about_time: bool
    counts: bool
    """Whether it may be about how many, as most and fewest are."""


class Question:
    def __init__(self, text: str, language: Language, speller: Speller) -> None:
        self.text, self.language = text, language
        found = [part for token in tokens(text) for part in self._unprefixed(token, speller)]
        self.words = [self._word(token.text, token.start, token.end, speller) for token in found]
        if (
            sum(w.capitalised for w in self.words if w.weight == 0)
            > 0.7 * sum(w.weight == 0 for w in self.words)
            > 1
        ):
            for word in self.words:  # All Capitals say nothing
                word.capitalised = False
        self.texts = [word.text for word in self.words]
        self.lemmas = [(*language.lexicon.bases(text), text)[0] for text in self.texts]
        self.start = self._skip_opening()
        self.asks, self.asking = self._find_ask()
        self.quantities = list(find_quantities(text, found, language))
        self.cues = {name: list(phrases.spans(self.texts)) for name, phrases in language.cues.items()}
        self.superlatives = list(self._superlatives())
        first = self.texts[self.start] if self.start < len(self.words) else ""
        opens_with_verb = first in language.auxiliaries and not (
            self.asking and self._after_break(self.asking[0])
        )
        then_lists = any(self._after_break(span.start) for span in self.cues["listing"] if span.start)
        offers_choice = any(self.texts[span.start :] != ["or", "not"] for span in self.cues["alternative"])
        offers_choice &= not self.cues["existence"]
        self.yes_no = (opens_with_verb or first in language.cues["whether"]) and not (
            then_lists or offers_choice
        )
        if self.yes_no:
            self.asks, self.asking = "", range(0)
        self._weigh_cues()
        self.focus: list[int] = []
        self.alike_in: list[int] = []
        """The words for what two things have in common, as in "the same author"."""

    def parse(self, names: Collection[int]) -> None:
        """Find the verbs and noun phrases, once it is known which words are clearly in names."""
        self._tag_verbs(names)
        self.focus = self._focus(names)
        for span in self.cues["alike"]:
            following = range(span.stop, min(span.stop + 4, len(self.words)))
            skippable = self.language.determiners | {self.texts[s.start] for s in self.cues["alike"]}
            run = dropwhile(lambda at: self.texts[at] in skippable, following)  # noqa: B023
            self.alike_in += takewhile(lambda at: self.words[at].weight > 0 and at not in names, run)

    def _unprefixed(self, token: Token, speller: Speller) -> list[Token]:
        """Unassigned is "not assigned", unless the data has the word itself."""
        lexicon = self.language.lexicon
        base = (*lexicon.bases(token.text), token.text)[0].removesuffix("ren")
        if base in self.language.expansions and not (speller.knows(token.text) or speller.knows(base)):
            return [token._replace(text=word) for word in self.language.expansions[base].split()]
        for prefix, meaning in self.language.prefixes.items():
            rest, cut = token.text.removeprefix(prefix), token.start + len(prefix)
            negatable = rest != token.text and len(rest) > 3 and not speller.knows(token.text)
            if negatable and (
                lexicon.is_past(rest) or (speller.knows(rest) and lexicon.classes(rest)[:1] == "a")
            ):
                return [Token(meaning, token.start, cut), Token(rest, cut, token.end)]
        return [token]

    def _word(self, typed: str, start: int, end: int, speller: Speller) -> Word:
        language = self.language
        known = typed in language.function or typed in language.light or bool(language.lexicon.bases(typed))
        capitalised = self.text[start].isupper() and bool(re.search(r"[^.?!\s]\s*$", self.text[:start]))
        respelled = None if known or capitalised or not typed.isalpha() else speller.respell(typed)
        text = respelled or typed
        weight = 0 if text in language.function else LIGHT if text in language.light else 1
        return Word(text, typed, start, end, weight, known or bool(respelled), capitalised and text != "i")

    def quote(self, span: range) -> str:
        return self.text[self.words[span.start].start : self.words[span.stop - 1].end]

    def stem(self, position: int) -> str:
        return self.language.lexicon.stem(self.texts[position])

    def is_plural(self, position: int) -> bool:
        text = self.texts[position]
        return text.endswith("s") and self.language.lexicon.bases(text)[:1] != (text,)

    def _after_break(self, position: int) -> bool:
        return bool(
            re.search(r"[,?;:]", self.text[self.words[position - 1].end : self.words[position].start])
        )

    def _skip_opening(self) -> int:
        at, openings = 0, self.language.openings
        while True:
            length = openings["polite"].length_at(self.texts, at)
            if not length and self.texts[at + 1 : at + 2] != ["of"]:
                length = openings["commands"].length_at(self.texts, at)
            if not length or at + length >= len(self.words):
                return at
            for word in self.words[at : at + length]:
                word.weight = 0
            at += length

    def _find_ask(self) -> tuple[str, range]:
        """The question word; in the middle of a clause, who and which only begin a relative one."""
        found = []
        for at in range(self.start, len(self.words)):
            length, kind = max(
                (phrases.length_at(self.texts, at), kind) for kind, phrases in self.language.asks.items()
            )
            if not length or self.words[at].capitalised:
                continue
            after_noun = at > self.start and self.words[at - 1].weight > 0 and not self._after_break(at)
            relative = after_noun and self.texts[at] in self.language.relatives and at + 1 < len(self.words)
            names_a_number = (
                self.texts[at : at + length] == ["number", "of"] and at > 0 and self.words[at - 1].weight == 1
            )
            if not relative and not names_a_number:
                found.append((kind, range(at, at + length)))
        if len(found) > 1 and found[0][0] == "thing" and found[1][0] == "count":
            return found[1]  # what is the number of
        if (
            found
            and found[0][0] == "thing"
            and self.language.cues["kind"].length_at(self.texts, found[0][1].stop)
        ):
            return "kind", found[0][1]
        return found[0] if found else ("", range(0))

    def _superlatives(self) -> Iterator[Superlative]:
        ends, lexicon = self.language.superlatives, self.language.lexicon
        in_quantity = {at for quantity in self.quantities for at in quantity.span}
        for at, text in enumerate(self.texts):
            generic = text in ends["largest"] or text in ends["smallest"]
            inflected = text.endswith("st") and lexicon.bases(text)[:1] not in ((), (text,))
            inflected |= (
                bool(self.cues["alternative"]) and text.endswith("er") and text not in lexicon.bases(text)[:1]
            )
            if at in in_quantity or not (generic or inflected or text in ("first", "last")):
                continue
            modifies = text in ("most", "least") and at + 1 < len(self.texts)
            bases = lexicon.bases(self.texts[at + modifies]) or (text,)
            bases = tuple(base.removesuffix("ly") if base != "early" else base for base in bases)
            low, earlier, later, older, newer = (
                any(base in ends[name] for base in bases)
                for name in ("low", "earlier", "later", "older", "newer")
            )
            turned = text == "least" if modifies else False
            largest = not (low or earlier or newer or (not modifies and text in ends["smallest"]))
            latest = later or newer or (largest and not older)
            about_time = earlier or later or older or newer
            yield Superlative(at, largest != turned, latest != turned, about_time, generic and not about_time)

    def _weigh_cues(self) -> None:
        """Words that stand for an operation are accounted for by it, not by a property."""
        spans = [span for name in ("sum", "average", "sameness") for span in self.cues[name]]
        spans += [range(s.position, s.position + 1) for s in self.superlatives if s.counts]
        units = (quantity.span.stop for quantity in self.quantities if quantity.span.stop < len(self.words))
        spans += [range(at, at + 1) for at in units if self.texts[at] in self.language.units]
        for at in (at for span in spans for at in span):
            self.words[at].weight = min(self.words[at].weight, LIGHT)
        for at in (at for span in self.cues["negation"] for at in span):
            self.words[at].weight = 0
        if self.asks == "count":
            self.words[self.asking[0]].weight = min(self.words[self.asking[0]].weight, LIGHT)

    def _tag_verbs(self, names: Collection[int]) -> None:
        language, awaits_verb = self.language, False
        for at, word in enumerate(self.words):
            before = self.texts[at - 1] if at else ""
            after = self.texts[at + 1] if at + 1 < len(self.words) else ""
            classes = language.lexicon.classes(word.text)
            awaits_verb |= word.text in language.do
            if (
                word.weight == 0
                or word.capitalised
                or at in names
                or before in language.determiners - language.relatives
            ):
                continue
            if language.lexicon.is_past(word.text):
                word.verb = True
            elif "v" in classes and after != "of" and before not in language.prepositions | language.do:
                ends_clause = not after or after in language.function
                follows_subject = before in ("who", "that", "whoever") or (
                    at > 0 and self.words[at - 1].weight > 0
                )
                inflected = word.text.endswith(("s", "ing"))
                between_names = at - 1 in names and (at + 1 in names or self.yes_no)
                word.verb = (
                    (awaits_verb and not inflected and (ends_clause or classes[0] == "v" or between_names))
                    or before in ("who", "that", "whoever")
                    or (follows_subject and classes[0] == "v")
                    or (word.text.endswith("ing") and between_names)
                    or (word.text.endswith("s") and at + 1 in names and self.words[at - 1].weight > 0 < at)
                )
                awaits_verb &= not word.verb

    def _focus(self, names: Collection[int]) -> list[int]:
        """The noun phrase that says what the answer is; its head comes last."""
        if self.yes_no:
            return []
        at = self.asking.stop if self.asking else self.start
        if self.asks == "time" and len(self.asking) > 1:
            return [at - 1]
        if self.asks == "kind":
            return [at]
        if (
            self.asks == "count"
            and not (at < len(self.words) and self.words[at].weight)
            and self.asking[0] > self.start
        ):
            return [at - 2] if len(self.asking) == 1 else []  # the ticket count
        language, run = self.language, list[int]()
        passable = (
            language.determiners
            | {"of", "all"}
            | (language.be if self.asks not in ("time", "place") else set())
        )
        for position in range(at, len(self.words)):
            word = self.words[position]
            if word.text == POSSESSIVE and run:
                run = []  # in Ivy's age, the age is asked for
            elif position in names and run and run[-1] not in names:
                break
            elif word.weight > 0 and not (word.verb and run):
                run.append(position)
            elif word.text == "of" and run and all(self.words[p].weight < 1 for p in run):
                run = []  # the name of, what kind of
            elif run or word.text not in passable:
                break
        return run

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

    def nesting(self, name: range) -> list[int]:
        """The weighty words, from the one most tightly bound to a name to the one that asks."""
        left = [at for at in reversed(range(name.start)) if self.words[at].weight > 0]
        right = [at for at in range(name.stop, len(self.words)) if self.words[at].weight > 0]
        clause = self.texts[left[0] + 1 : name.start] if left else []
        is_subject = not clause or clause[-1] in self.language.relatives | self.language.auxiliaries
        tight: list[int] = []
        for at in range(name.stop, len(self.words)):
            word = self.words[at]
            if word.weight > 0 and word.verb and not is_subject and (tight or at + 1 == len(self.words)):
                break
            if word.weight > 0:
                tight.append(at)
            elif word.text != POSSESSIVE and not is_subject:
                break
        fronted = [
            at for at in left if at in self.focus and self.asking and at - len(self.focus) < self.asking.stop
        ]
        main_verbs = [at for at in left if self.words[at].verb and self._is_late_verb(at, name)]
        inner = [at for at in left if at not in fronted and at not in main_verbs]
        return tight + inner + [at for at in right if at not in tight] + main_verbs + fronted

    def _is_late_verb(self, at: int, name: range) -> bool:
        """The verb in "when did the shops close whose owner is X"."""
        return at + 1 < name.start and self.texts[at + 1] in self.language.relatives

    def acts(self, position: int, party: range) -> int:
        """1 if the party does or is what the word says, -1 if the other party does, 0 if unclear."""
        language, word = self.language, self.words[position]
        party_follows = party.start > position
        between = (
            self.texts[position + 1 : party.start] if party_follows else self.texts[party.stop : position]
        )
        if word.verb:
            passive = "by" in self.texts[position + 1 : position + 3] and language.lexicon.is_past(word.text)
            return 1 if party_follows == passive else -1
        if party_follows:
            return 0 if not between else 1 if between[0] in language.be else -1
        is_predicate = self.texts[position + 1 : position + 2] in (["of"], ["for"], ["to"])
        return -1 if POSSESSIVE in between or not (between or is_predicate) else 1
