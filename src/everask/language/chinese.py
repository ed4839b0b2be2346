"""The grammar of a Chinese question: a phrase's head comes last, and the question word stays in place."""

import math
import re
from collections.abc import Collection, Iterator
from functools import partial

from everask.language.chinese_quantities import FIGURE, find_quantities
from everask.language.glossary import glossary, segment
from everask.language.quantities import Quantity
from everask.language.question import LIGHT, Question, Speller, Superlative, Word
from everask.language.tokens import fold, is_han

OF, IS, MOST = "的", "是", "最"
_LONGEST_NAME = 24
_RUN = re.compile(r"(?:\w|(?<=[0-9])[-/.,](?=[0-9]))+")
_LATIN = re.compile(r"[^\W\u3400-\u9fff]+")
_A_NOT_A = re.compile(r"(.)[不没]\1")


class ChineseQuestion(Question):
    def _worth(self, speller: Speller, whole_tokens: set[str], piece: str) -> float:
        """The data's names and the schema's words come before the dictionary's."""
        size, closed = math.pow(len(piece), 1.5), self.language.closed
        if FIGURE.fullmatch(piece):
            return size + 0.05
        if any(map(_LATIN.fullmatch, piece)):
            return size + 0.1 if piece in whole_tokens else 0
        if piece in closed:
            return size + 0.5
        known = speller.in_schema(piece) or (len(piece) > 1 and speller.is_name(piece))
        # 最高, 不在 and 的话 would hide a word of grammar.
        hides = piece[0] in self.language.cues["prefix"] or OF in (piece[0], piece[-1])
        hides |= len(piece) > 2 and not known and speller.is_name(piece[:-1])  # a name, and what it is
        return max(glossary().worth(piece) * (not hides), (size + 0.4 - 1.5 * hides) * known)

    def _read_words(self, speller: Speller) -> list[Word]:
        language, words = self.language, list[Word]()
        folded = "".join(letter if len(letter := fold(original)) == 1 else original for original in self.text)
        for run in _RUN.finditer(folded):
            start, worth = run.start(), partial(self._worth, speller, set(_LATIN.findall(run[0])))
            for piece in segment(run[0], worth, _LONGEST_NAME):
                start += len(piece)
                if not piece[0].isalnum():
                    continue
                common = bool(language.lexicon.bases(piece)) and not (is_han(piece) and self._is_rare(piece))
                known = piece in language.closed or common or speller.in_schema(piece)
                weight = 0 if piece in language.function else LIGHT if piece in language.light else 1
                words.append(Word(piece, piece, start - len(piece), start, weight, known, capitalised=False))
        return words

    @staticmethod
    def _is_rare(word: str) -> bool:
        """A lone character that is no verb, adjective or everyday noun is likely part of a name."""
        found = glossary()
        return found.is_proper(word) or (
            len(word) == 1 and word not in found.everyday and found.part_of_speech(word) == "n"
        )

    def _find_ask(self) -> tuple[str, range]:
        found = [
            (span.start, -len(span), kind, span)
            for kind, phrases in self.language.asks.items()
            for span in phrases.spans(self.texts)
        ]
        found = [ask for ask in found if ask[0] >= self.start]
        # 多 asks only before an adjective, and not in 最多.
        found = [ask for ask in found if ask[2] != "measure" or self._is_how(ask[3])]
        if not found:
            return "", range(0)
        counted = [
            ask for ask in found if ask[2] == "count" and self.words[ask[0]].weight and MOST not in self.texts
        ]
        _, _, kind, span = min(counted or [ask for ask in found if not self.words[ask[0]].weight] or found)
        if kind == "count" and self.words[span.start].weight and MOST in self.texts:
            return "", range(0)
        is_value = (
            kind == "count"
            and self.texts[span.start] == "多少"
            and all(t in self.language.cues["particle"] for t in self.texts[span.stop :])
        )
        return "amount" if is_value else kind, span

    def _is_how(self, span: range) -> bool:
        following = self.texts[span.stop : span.stop + 1]
        return self.texts[span.start - 1] != MOST and any(
            self._is_adjective(text) or (len(text) == 1 and self.words[span.stop].weight)
            for text in following
        )

    def _find_quantities(self) -> Iterator[Quantity]:
        return find_quantities(self.texts, self.language)

    def _is_yes_no(self) -> bool:
        last = next((text for text in reversed(self.texts) if text not in self.language.cues["particle"]), "")
        doubled = [
            at for at in range(1, len(self.texts) - 1) if _A_NOT_A.match("".join(self.texts[at - 1 : at + 2]))
        ]
        trailing = last in self.language.cues["negation"]
        markers = {*doubled, *([len(self.texts) - 1 - self.texts[::-1].index(last)] if trailing else [])}
        self.cues["negation"] = [span for span in self.cues["negation"] if span.start not in markers]
        for at in markers:
            self.words[at].weight = 0
        asked_to_tell = self.start > 0 and any(
            text in self.language.cues["telling"] for text in self.texts[: self.start]
        )
        surmised = self.cues["surmise"] and not self.start and self.text.rstrip().endswith(("?", "？"))
        marked = markers or surmised or self.cues["whether"] or (self.cues["polar"] and not asked_to_tell)
        return bool(marked) and not self.asks and not self.cues["choice"]

    def _find_superlatives(self) -> Iterator[Superlative]:
        ends, chooses = (
            self.language.superlatives,
            self.asks in ("thing", "person") and bool(self.cues["conjunction"]),
        )
        for at, text in enumerate(self.texts):
            following = "".join(self.texts[at + 1 : at + 2])
            if text == MOST or (text == "更" and chooses and not self.cues["than"]):
                counts = following in ends["graded"] or not self._is_adjective(following)
                found = self._superlative(
                    at,
                    [self._of_age(at, following)],
                    turned=False,
                    counts=counts or following in ends["largest"],
                )
                if following in ends["graded"] or following in ends["largest"]:
                    self.words[at + 1].weight = LIGHT
                yield found._replace(mask=(following in ends["graded"]) << at + 1)
            elif text in ends["irregular"]:
                yield self._superlative(at, [text], turned=False, counts=True)
            elif text in self.language.numbers["ordinals"]:
                graded = following in ends["graded"] or following in ends["largest"]
                found = self._superlative(
                    at,
                    [self._of_age(at, following)],
                    False,
                    counts=graded or not self._is_adjective(following),
                )
                yield found._replace(mask=graded << at + 1)
            elif text in self.language.cues["top"] and FIGURE.fullmatch(following):
                yield self._superlative(at, [], turned=False, counts=True)
            elif (
                chooses
                and at >= self.asking.stop
                and not {MOST, "更"} & set(self.texts)
                and self._ends(at)
                and self._is_adjective(text)
            ):
                yield self._superlative(at, [text], turned=False, counts=text in ends["graded"])

    def _is_adjective(self, text: str) -> bool:
        return self.language.lexicon.classes(text) == "a" or any(
            text in found for found in self.language.superlatives.values()
        )

    def _ends(self, at: int) -> bool:
        return all(text in self.language.cues["particle"] for text in self.texts[at + 1 :])

    def _of_age(self, at: int, adjective: str) -> str:
        """The greatest age is the earliest date."""
        if not at or self.texts[at - 1] not in self.language.cues["age"]:
            return adjective
        return "年轻" if adjective in self.language.superlatives["low"] else "年长"

    def comparative(self, cue: range) -> int | None:
        later = range(cue.stop + 1, len(self.words))
        return next((at for at in later if self._is_adjective(self.texts[at])), None)

    def _tag_verbs(self, names: Collection[int]) -> None:
        for at, word in enumerate(self.words):
            after_of = at > 0 and self.texts[at - 1] == OF
            word.verb = (
                bool(word.weight)
                and at not in names
                and not after_of
                and self.language.lexicon.classes(word.text) == "v"
            )

    def _focus(self, names: Collection[int]) -> list[int]:
        def is_noun(at: int) -> bool:
            return (
                self.words[at].weight > 0
                and at not in names
                and not any(at in q.span for q in self.quantities)
            )

        if self.yes_no:
            return []
        run: list[int] = []
        for at in range(self.asking.stop, len(self.words)) if self.asking else ():
            if is_noun(at) and not (run and self.words[at].verb):
                run.append(at)
            elif run or self.texts[at] not in self.language.determiners:
                break
        if run or (self.asks in ("place", "time") and self.texts[self.asking.start - 1] != IS):
            return run
        before = [
            at
            for at in range(self.start, self.asking.start if self.asking else len(self.words))
            if self.words[at].weight
        ]
        heads = [
            at
            for at in before
            if self.words[at].weight == 1 and MOST not in self.texts[max(at - 1, 0) : at + 1]
        ] or before
        return [at for at in heads[-2:] if is_noun(at) and at >= heads[-1] - 1 and is_noun(heads[-1])]

    def _listing(self, names: Collection[int]) -> range:
        stop = self.asking.start if self.asking else len(self.words)
        listed = next((at for at in range(stop) if self.text[self.words[at].end :].startswith("、")), stop)
        starts = [at + 1 for at in range(listed) if self.texts[at] == OF or at in names]
        starts += [at for at in range(1, listed + 1) if listed < stop and self.after_break(at)]
        start = max(starts, default=self.start)
        return range(start, max(start, stop))

    def nesting(self, name: range) -> list[int]:
        left = [at for at in reversed(range(name.start)) if self.words[at].weight > 0]
        right = [at for at in range(name.stop, len(self.words)) if self.words[at].weight > 0]
        governs = left[:1] if left and (self.words[left[0]].verb or self.texts[name.start - 1] == IS) else []
        return governs + right + left[len(governs) :]

    def acts(self, position: int, party: range) -> int:
        if party.start > position:
            return -1 if self.words[position].verb else int(IS in self.texts[position + 1 : party.start])
        between = range(party.stop, position)
        if self.words[position].verb:
            passive = any(
                self.texts[at] in self.language.cues["passive"] or at in self.asking for at in between
            )
            return -1 if passive else 1
        return 1 if between and self.texts[between.start] == IS else -1

    def operand(self, superlative: Superlative) -> int | None:
        at = superlative.position
        beside = (at - 1, at + 3) if at and not self.words[at - 1].verb else (at + 3, at + 2)
        return next((p for p in beside if p < len(self.words) and self.words[p].weight == 1), None)

    def qualifies(self, name: range, head: range) -> bool:
        return name.start < head.start

    def in_english(self, word: Superlative) -> str | None:
        adjective = self.language.in_english.get("".join(self.texts[word.position + 1 : word.position + 2]))
        return {"high": "highest", "low": "lowest"}.get(adjective or "")

    def scope(self, negation: int) -> range:
        if self.texts[negation] in self.language.cues["excepting"]:
            return range(negation)
        ends = (at for at in range(negation + 2, len(self.words)) if self.texts[at] == OF)
        return range(negation + 1, next(ends, len(self.words)))
