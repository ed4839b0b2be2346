"""One question's words set against one schema."""

from collections.abc import Iterable
from functools import cache
from itertools import product, takewhile
from typing import NamedTuple

import numpy as np

from everask.answering.linking.vocabulary import Strengths, Vocabulary, vector_of
from everask.language.labels import Label
from everask.language.question import Question

_FEW_CLASSES, _FIRM, _FAINT = 40, 0.7, 0.25


class Meaning(NamedTuple):
    """What lessons say that some of the question's words mean."""

    span: range
    traits: list[int]
    strength: float
    converse: bool


class Matches:
    """The arrays have a row for each trait (or step) and a column for each word of the question."""

    def __init__(self, question: Question, vocabulary: Vocabulary, learned: Iterable[Meaning] = ()) -> None:
        self.question, self.vocabulary = question, vocabulary
        self.weights = np.array([word.weight for word in question.words], np.float32)
        self.by_word = np.zeros((len(question.words), len(vocabulary.word_ids)), np.float32)
        self._converse: list[frozenset[int]] = [frozenset()] * len(question.words)
        self._vectors = np.zeros((len(question.words), vocabulary.slot_vectors.shape[1]), np.float32)
        for at, word in enumerate(question.words):
            if word.weight > 0:
                by_meaning = word.known and not word.capitalised
                self.by_word[at], self._converse[at] = vocabulary.recall(word.text, by_meaning)
                if by_meaning and not word.verb:
                    self._vectors[at] = vector_of(word.text)
        for superlative in question.superlatives:
            if (english := question.in_english(superlative)) and vocabulary.in_schema(english):
                self.by_word[superlative.position, vocabulary.word_ids[english]] = 1
                self.weights[superlative.position] = question.words[superlative.position].weight = 1
        self._add_phrases()
        self.hinted = cache(self._hinted)
        self._said = np.maximum(self.by_word.max(axis=0, initial=0), self.hinted(question.asks)[0])
        self._said[vocabulary.light_words] = np.maximum(self._said[vocabulary.light_words], 0.8)
        self.named: Strengths = vocabulary.by_trait(self.by_word, self._said)
        """How strongly the word names the trait."""
        for step in vocabulary.key_steps:  # an order's number is the order
            owner = vocabulary.end_classes[step ^ 1]
            self.named[owner] = np.maximum(self.named[owner], 0.9 * self.named[step])
        self._add_people()
        self._add_ages()
        self._damp()
        classes = self.named[len(vocabulary.end_classes) :]
        # A word that is one class's own name is not a loose word for another.
        classes *= np.where((classes.max(axis=0, initial=0) > 0.95) & (classes < 0.9), 0.4, 1).astype(
            np.float32
        )
        classes *= np.clip(classes / 0.55, 0, 1)
        self.learned: dict[tuple[int, int], bool] = {}
        for span, traits, strength, converse in learned:
            for at, trait in product(span, traits):
                if self.weights[at] > 0 and strength > self.named[trait, at]:
                    self.named[trait, at], self.learned[trait, at] = strength, converse
        self.best: list[float] = self.named.max(axis=0, initial=0).tolist()
        self.company: Strengths = vocabulary.company_vectors @ self._vectors.T
        self.values: Strengths = vocabulary.value_vectors @ self._vectors.T
        ends = vocabulary.end_classes
        self.ends: Strengths = self.named[ends] * (ends >= 0)[:, None]
        """How strongly the word names the class that the step usually leads to."""
        self.nesting = cache(lambda anchor: {at: rank for rank, at in enumerate(question.nesting(anchor))})
        self.calls = cache(self._calls)
        self.coverage = cache(self._coverage)

    def _damp(self) -> None:
        """A staff member is not a staff id, and a singer's name is not a song name."""
        question, vocabulary = self.question, self.vocabulary
        if not question.cues["identifier"]:
            self.named[vocabulary.identifiers] *= 0.5
        for at in (
            span.start
            for span in question.cues["itself"]
            if not self._labels_pair(span.start - 1, span.start)
        ):
            self.named[:, at] *= (
                np.where(self.named[:, at] < 0.99, 0.5, 1)
                if question.texts[at + 1 : at + 2] != ["of"]
                else 0.4
            )
        self.named[vocabulary.typing] *= 0.75

    def _add_people(self) -> None:
        """Where there are few classes, "people" may be any class of them."""
        classes = range(len(self.vocabulary.end_classes), len(self.named))
        for span in self.question.cues["people"] if len(classes) <= _FEW_CLASSES else ():
            for trait in (trait for trait in classes if self.vocabulary.is_a(trait, "person")[0] == 1):
                self.named[trait, span.start] = max(self.named[trait, span.start], 0.7)

    def _add_ages(self) -> None:
        """Older and younger may be about a date of birth."""
        ends, lexicon = self.question.language.superlatives, self.question.language.lexicon
        for at, text in enumerate(self.question.texts):
            if any(base in ends["aged"] for base in lexicon.graded(text)):
                births = self.hinted("age")[1]
                self.named[:, at] = np.maximum(self.named[:, at], 0.7 * births * (births > 0.8))

    def _labels_pair(self, first: int, second: int) -> bool:
        """Whether the two words are, together, one name in the schema."""
        if not 0 <= first < second < len(self.weights):
            return False
        both = np.flatnonzero(np.minimum(self.named[:, first], self.named[:, second]) > 0.9).tolist()
        return any(len(self.vocabulary.labels(trait)[0].content) > 1 for trait in both)

    def _begins_label(self, at: int) -> bool:
        """As first does in "first name" and "first and last name"."""
        is_listed = (
            "".join(self.question.texts[at + 1 : at + 2]) in self.question.language.cues["listing_and"]
        )
        return self._labels_pair(at, at + (3 if is_listed else 1))

    def counts_years(self, step: int) -> bool:
        """Whether its label says that its numbers are years, though some are too small to look it."""
        return "year" in self.vocabulary.labels(step)[0].content

    def counts_things(self, number: range, step: int) -> float:
        """How much better the words after a number name a class than the property, as in "over 3 orders"."""
        is_noun = (self.question.words[at].weight == 1 for at in range(number.stop, len(self.weights)))
        run = range(number.stop, number.stop + min(len(list(takewhile(bool, is_noun))), 2))
        as_class = self.named[len(self.ends) :, run].max(initial=0)
        return float(max(0, as_class - self.named[step, run].max(initial=0)) * (as_class > 0.6))

    def is_in_label(self, at: int) -> bool:
        """As number is in "phone number"."""
        return self._labels_pair(at - 1, at) and self.question.texts[at + 1 : at + 2] != ["of"]

    def prefer_values(self, positions: list[int]) -> None:
        """Where the data has the value cat, cats is not a loose word for the class of pets."""
        for rows in (self.named[len(self.ends) :], self.ends, self.company, self.values):
            rows[:, positions] *= rows[:, positions] > 0.9

    def settle_operators(self) -> None:
        """Drop what only looked like an operation: first in "first name", and "and" between other things."""
        question = self.question
        question.superlatives = [
            s for s in question.superlatives if s.counts or not self._begins_label(s.position)
        ]
        if any(self._labels_pair(cue.start - 1, cue.stop) for cue in question.cues["grouping"]):
            question.cues["grouping"], question.group = [], []
        question.cues["average"] = [
            cue for cue in question.cues["average"] if not self.is_in_label(cue.start)
        ]
        cues = [question.cues[name] for name in ("itself", "tally", "sum", "average")]
        operators = {span.start for spans in cues for span in spans} | {
            word.position for word in question.superlatives
        }
        is_list = len(question.columns) > 2  # two words joined by "and" may be anything
        known = [
            item
            for item in question.columns
            if question.ask_in(item)
            or any(self.best[at] > (_FAINT if is_list else 0.45) or at in operators for at in item)
        ]
        question.columns = known if known == question.columns or (is_list and len(known) > 1) else []
        if max((self.best[at] for at in question.group), default=0) < (
            0.2 if question.cues["grouping"] else 0.45
        ):
            question.group = []
        reserved = [at for item in question.columns for at in item] * (len(question.columns) > 1)
        # These are for the parser. The search may still find the rows that they are asked of.
        self.weights[reserved + (question.ordering.words if question.ordering else [])] *= 0.3

    def _add_phrases(self) -> None:
        question, lexicon = self.question, self.question.language.lexicon
        bases = question.lemmas
        for at in range(len(bases) - 1):
            joined, phrase = bases[at] + bases[at + 1], f"{bases[at]}_{bases[at + 1]}"
            phrase = joined if self.vocabulary.in_schema(joined) else phrase
            if phrase == joined or lexicon.relatives(phrase):
                recall = self.vocabulary.recall(phrase, False)
                for position in (p for p in (at, at + 1) if self.weights[p] > 0):
                    self._converse[position] |= {
                        index
                        for index in recall.converse
                        if recall.strengths[index] > self.by_word[position, index]
                    }
                    np.maximum(self.by_word[position], recall.strengths, out=self.by_word[position])

    def _hinted(self, hint: str) -> tuple[Strengths, Strengths]:
        """What a question word or preposition suggests: for each of the schema's words, and each trait."""
        vocabulary = self.vocabulary
        strengths = np.zeros(len(vocabulary.word_ids), np.float32)
        for word in self.question.language.hints.get(hint, ()):
            np.maximum(strengths, vocabulary.recall(word, True).strengths, out=strengths)
        return strengths, vocabulary.by_trait(strengths[None], np.ones_like(strengths))[:, 0]

    def _calls(self, trait: int) -> list[tuple[float, int]]:
        """The strength and position of each word that may name the trait, strongest first."""
        return sorted(((s, at) for at, s in enumerate(self.named[trait].tolist()) if s > 0.12), reverse=True)

    def leaves_actor(self, step: int) -> bool:
        """Whether the step starts from the party that does, or is, what its label says."""
        return self.vocabulary.labels(step)[0].subject_acts != bool(step % 2)

    def is_said_backwards(self, step: int, at: int, party: range) -> bool:
        return self.question.acts(at, party) == (-1 if self.leaves_actor(step) else 1)

    def agreement(self, step: int, at: int, party: range) -> int:
        """1 if the step leaves the party in the direction that the word says, -1 if not, 0 if unclear."""
        leaves_actor = self.leaves_actor(step) != self._is_converse(step, at)
        is_noun = not self.question.words[at].verb and (step, at) not in self.learned
        if is_noun and self.vocabulary.labels(step)[0].preposition and self._names_object(step, at):
            leaves_actor = step % 2 == 1
        return self.question.acts(at, party) * (1 if leaves_actor else -1)

    def _names_object(self, trait: int, at: int) -> bool:
        """Whether the word is the zone, and not the lies, of "lies in zone"."""
        ids = [self.vocabulary.word_ids[word] for word in self.vocabulary.labels(trait)[0].content]
        return len(ids) > 1 and bool(self.by_word[at, ids[-1]] > self.by_word[at, ids[0]])

    def _coverage(self, trait: int) -> float:
        """How much of the trait's name the question says."""
        if any(learned == trait for learned, _ in self.learned):
            return 1
        return max(map(self._share_said, self.vocabulary.labels(trait)))

    def _share_said(self, label: Label) -> float:
        ids = self.vocabulary.word_ids
        return sum(float(self._said[ids[word]]) for word in label.content) / max(len(label.content), 1)

    def rival_modifier(self, trait: int, at: int) -> int | None:
        """A word beside `at` that stands where the label has another: can in "can price", for "keg price"."""
        content, ids, words = self.closest_label(trait).content, self.vocabulary.word_ids, self.question.words
        if len(content) != 2 or words[at].verb:
            return None
        modifier, head = (ids[word] for word in content)
        is_unsaid = (
            self.by_word[:, modifier].max() < _FIRM,
            self.by_word[at + 1 : at + 2, head].sum() < _FAINT,
        )
        for said, is_missing, beside in zip((head, modifier), is_unsaid, (at - 1, at + 1), strict=True):
            is_noun = 0 <= beside < len(words) and words[beside].weight == 1 and not words[beside].verb
            is_rival = is_noun and self.by_word[at, said] > 0.9 and is_missing
            if is_rival and (trait, beside) not in self.learned:
                return beside
        return None

    def closest_label(self, trait: int) -> Label:
        """Its own, unless the question all but spells another."""
        own, *others = self.vocabulary.labels(trait)
        bar = max(self._share_said(own) + 0.1, 0.75) if others else 1
        return next((label for label in others if self._share_said(label) > bar), own)

    def taught_words(self, trait: int) -> list[int]:
        """The positions of words that lessons or documents firmly tie to the property or class."""
        slots = self.vocabulary.slot_of
        found = (
            at for other, at in self.learned if slots[other] == slots[trait] and self.named[other, at] > _FIRM
        )
        return sorted(set(found))

    def _is_converse(self, trait: int, at: int) -> bool:
        """Whether the word names the property from the other side, as pupil does for teacher."""
        if (trait, at) in self.learned:
            return self.learned[trait, at]
        if not self._converse[at]:
            return False
        ids = [self.vocabulary.word_ids[word] for word in self.vocabulary.labels(trait)[0].content]
        return bool(ids) and max(ids, key=lambda index: self.by_word[at, index]) in self._converse[at]
