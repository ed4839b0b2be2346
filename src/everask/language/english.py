"""The grammar of an English question."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from everask.language.listing import items_in
from everask.language.quantities import Quantity, find_quantities
from everask.language.question import LIGHT, Question, Speller, Superlative, Word
from everask.language.tokens import POSSESSIVE, Token, tokens

_LONGEST_LIST = 16
_SYMBOLS = {
    "percent": re.compile(r"(?<![\d])(?<!\d )%"),
    "over": re.compile(r"(?<![-=])>(?= ?[$£€]?\d)"),
    "under": re.compile(r"<(?= ?[$£€]?\d)"),
    "≥": re.compile(r"(?:>=|≥)(?= ?[$£€]?\d)"),
    "≤": re.compile(r"(?:<=|≤)(?= ?[$£€]?\d)"),
    "onwards": re.compile(r"(?<=\d)\+(?= |$|[?,.])"),
    "number": re.compile(r"^#(?= )|(?<= )#(?= of )|\bno\.(?= of )", re.IGNORECASE),
}


class EnglishQuestion(Question):
    def _read_words(self, speller: Speller) -> list[Word]:
        found = [part for token in tokens(self.text) for part in self._unprefixed(token, speller)]
        for meaning, pattern in _SYMBOLS.items():
            for start, end in (symbol.span() for symbol in pattern.finditer(self.text)):
                found = [*(token for token in found if token.start != start), Token(meaning, start, end)]
                found.sort(key=lambda token: token.start)
        words = [self._word(token.text, token.start, token.end, speller) for token in found]
        for title, name in pairwise(words):
            if title.text in self.language.cues["honorific"] and self.text[name.start].isupper():
                title.weight *= speller.knows(title.text)
                title.known, name.capitalised = True, True
        plain = [word for word in words if word.weight == 0]
        if sum(word.capitalised for word in plain) > 0.7 * len(plain) > 1:  # All Capitals say nothing
            for word in words:
                word.capitalised = False
        return words

    def _find_quantities(self) -> Iterator[Quantity]:
        return find_quantities(
            self.text, [Token(word.typed, word.start, word.end) for word in self.words], self.language
        )

    def _is_yes_no(self) -> bool:
        language, first = self.language, "".join(self.texts[self.start : self.start + 1])
        opens_with_verb = first in language.auxiliaries and not (
            self.asking and self.after_break(self.asking[0])
        )
        then_lists = any(self.after_break(span.start) for span in self.cues["listing"] if span.start)
        choices = [span for span in self.cues["alternative"] if self.texts[span.start :] != ["or", "not"]]
        offers_choice = bool(choices) and not self.cues["existence"]
        return (opens_with_verb or first in language.cues["whether"]) and not (then_lists or offers_choice)

    def _find_superlatives(self) -> Iterator[Superlative]:
        ends, lexicon = self.language.superlatives, self.language.lexicon
        chooses = bool(self.cues["alternative"]) and not self.cues["than"]
        for at, text in enumerate(self.texts):
            generic = (
                text in ends["largest"]
                or text in ends["smallest"]
                or (chooses and text in ("more", "less", "fewer"))
            )
            inflected = text.endswith(("st", "er") if chooses else "st") and lexicon.bases(text)[:1] not in (
                (),
                (text,),
            )
            inflected |= (
                text.endswith("est")
                and len(text) > 6
                and not lexicon.frequency(text)
                and bool(lexicon.graded(text))
            )
            if generic or inflected or text in ("first", "last") or text in ends["irregular"]:
                modifies = text in ("most", "least", "more", "less") and at + 1 < len(self.texts)
                bases = [base.removesuffix("ly") for base in lexicon.bases(self.texts[at + modifies])] + [
                    text
                ]
                turned = text in ends["smallest"] or text in ("less", "fewer")
                yield self._superlative(
                    at, [*bases, *lexicon.bases(text), *lexicon.graded(text)], turned, counts=generic
                )

    def comparative(self, cue: range) -> int | None:
        """In "seat more people than", the word before than is not the one that compares."""
        lexicon = self.language.lexicon
        earlier = range(cue.start - 1, max(cue.start - 6, -1), -1)
        graded = (
            at for at in earlier if lexicon.graded(self.texts[at]) or self.texts[at] in ("better", "worse")
        )
        nearest = next(
            (at for at in earlier if self.texts[at] in ("more", "less", "fewer")), next(graded, None)
        )
        asked = self.asking.stop if self.asks in ("count", "amount") else len(self.words)  # how many more
        is_graded = asked < cue.start and (
            self.texts[asked] in ("more", "less", "fewer") or lexicon.graded(self.texts[asked])
        )
        return asked if is_graded else nearest

    def _listing(self, names: Collection[int]) -> range:
        """From the question word to the preposition or clause that says of what."""
        language, start = self.language, self.asking.stop if self.asks in ("thing", "kind") else self.start
        owned = [at + 1 for at in range(start + 1, len(self.words)) if self.texts[at] == POSSESSIVE]
        if owned and all(at in names or not self.words[at].weight for at in range(start, owned[0])):
            start = owned[0]  # Ana's team and phone
        for at in range(start, min(start + _LONGEST_LIST, len(self.words))):
            text, ahead = self.texts[at], range(at + 1, min(at + 3, len(self.words)))
            goes_on = text == "of" and (
                self.texts[at - 1] in language.cues["tally"]
                or any(self.texts[p] == "and" or self.after_break(p) for p in ahead)
            )
            begun = any(self.words[p].weight for p in range(start, at))
            ends = (
                text in language.prepositions | language.relatives | language.auxiliaries | {"each"}
                and not goes_on
                and not self.text[: self.words[at].start].endswith("-")
            )
            if (
                (at in names and self.words[at].capitalised)
                or (begun and ends)
                or any(at == span.start for span in self.cues["ordering"])
            ):
                return range(start, at)
        return range(start, min(start + _LONGEST_LIST, len(self.words)))

    def _with_afterthought(self, columns: list[range], names: Collection[int]) -> list[range]:
        """As in "..., and when did it open?" or "...? Give its name and size."."""
        language, size = self.language, len(self.words)
        first = (
            columns
            if len(columns) > 1
            else [range(self.focus[0], self.focus[-1] + 1) if self.focus else self.asking]
        )
        first = list(filter(None, first))
        for at in range(self.start + 1, 0 if self.yes_no else size):
            joined = self._follows_and(at)
            asks = any(found.length_at(self.texts, at) for found in language.asks.values())
            if (
                joined
                and first
                and asks
                and not any(at in item for item in first)
                and (self.texts[at] not in ("which", "whose") or self.texts[at - 1] != "and")
            ):
                if len(first) == 1 and self.asks not in ("thing", "person", "kind", ""):
                    first = [range(self.asking.start, at - 1)]
                return [*first, *(items_in(self, range(at, size)) or [range(at, size)])]
            opens = (language.openings[name].length_at(self.texts, at) for name in ("polite", "commands"))
            if (
                self.after_break(at)
                and (length := max(opens))
                and self.texts[at] != "and"
                and at + length < size
            ):
                for word in self.words[at : at + length]:
                    word.weight = 0
                items = items_in(self, range(at + length, size))
                adds = any(text in language.cues["adding"] for text in self.texts[at:])
                if len(items) == 1 and not adds:
                    self.focus = [p for p in items[0] if self.words[p].weight]
                return [*first, *items] if adds else items
            if len(columns) < 2 and (self.texts[at - 1] == "with" or self.after_break(at)):
                items = items_in(self, range(at, size))  # "books with author, price and stock"
                if len(items) > 1 and not any(p in names or self.texts[p].isdigit() for p in range(at, size)):
                    return [*first, *items]
        return columns

    def _places_to_ask(self, item: Sequence[int]) -> Sequence[int]:
        """Elsewhere, who and which begin a relative clause."""
        is_relative = item and item[0] > self.start and self.texts[item[0]] in ("who", "which", "whose")
        is_relative = is_relative and self.texts[item[0] - 1] == "and" and not self.after_break(item[0] - 1)
        return [] if is_relative and self.texts[item[0]] != "who" else item[:1]

    def _follows_and(self, at: int) -> bool:
        skipped = self.texts[at - 1] in self.language.prepositions | {"also", "the"}
        return at > 1 and self.texts[at - 1 - skipped] in self.language.cues["listing_and"]

    def operand(self, superlative: Superlative) -> int | None:
        following = range(superlative.position + 1, min(superlative.position + 4, len(self.words)))
        return next((at for at in following if self.words[at].weight == 1), None)

    def qualifies(self, name: range, head: range) -> bool:
        return name.start > head.start and self.texts[name.start - 1] != POSSESSIVE

    def scope(self, negation: int) -> range:
        size = len(self.words)
        return range(negation + 1, min(negation + 2, size) if self.is_prefix(negation) else size)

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
        known |= typed in language.cues["negation"]
        capitalised = self.text[start].isupper() and bool(re.search(r"[^.?!\s]\s*$", self.text[:start]))
        respelled = None if known or capitalised or not typed.isalpha() else speller.respell(typed)
        text = respelled or typed
        weight = 0 if text in language.function else LIGHT if text in language.light else 1
        return Word(text, typed, start, end, weight, known or bool(respelled), capitalised and text != "i")

    def is_plural(self, position: int) -> bool:
        text = self.texts[position]
        return text.endswith("s") and self.language.lexicon.bases(text)[:1] != (text,)

    def _find_ask(self) -> tuple[str, range]:
        """The question word; in the middle of a clause, who and which only begin a relative one."""
        found: list[tuple[str, range]] = []
        for at in range(self.start, len(self.words)):
            length, kind = max(
                (phrases.length_at(self.texts, at), kind) for kind, phrases in self.language.asks.items()
            )
            if not length or self.words[at].capitalised:
                continue
            after_noun = at > self.start and self.words[at - 1].weight > 0 and not self.after_break(at)
            relative = after_noun and self.texts[at] in self.language.relatives and at + 1 < len(self.words)
            names_a_number = self.texts[at + length - 1] == "of" and at > 0 and self.words[at - 1].weight == 1
            is_afterthought = bool(found) and self._follows_and(at)
            if not (relative or names_a_number or is_afterthought):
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
                    or (at == self.asking.stop + 1 and self.asks == "thing" and self._grades(at + 1))
                    or (word.text.endswith("ing") and between_names)
                    or (word.text.endswith("s") and at + 1 in names and self.words[at - 1].weight > 0 < at)
                )
                awaits_verb &= not word.verb

    def _grades(self, at: int) -> bool:
        """Whether "the most" or "more" begins here, as after the verb of "which service costs the most"."""
        at += self.texts[at : at + 1] == ["the"]
        return any(text in ("most", "least", "more", "less", "fewer") for text in self.texts[at : at + 1])

    def _focus(self, names: Collection[int]) -> list[int]:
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
                if not self._only_grades(run):
                    break
                run = [position]
            elif run and self.texts[position + 1 : position + 2] == ["than"]:
                break
            elif word.weight > 0 and not (word.verb and run):
                run.append(position)
            elif word.text == "of" and run and all(self.words[p].weight < 1 for p in run):
                run = []  # the name of, what kind of
            elif run or word.text not in passable:
                break
        return run

    def _only_grades(self, run: list[int]) -> bool:
        """In "the cheapest sensor", the noun is still to come, even if it is a name."""
        graded = (
            word.position + (self.texts[word.position] in ("most", "least")) for word in self.superlatives
        )
        return run[-1] in graded

    def nesting(self, name: range) -> list[int]:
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
