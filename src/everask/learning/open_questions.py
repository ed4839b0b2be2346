"""Questions that still wait for someone who knows the answer, with alike ones grouped."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Literal

import numpy as np
from rapidfuzz import fuzz, process

from everask.answering.analysis import check_length
from everask.answering.answerer import Answerer
from everask.answering.linking.vocabulary import vector_of
from everask.answering.memory import question_key
from everask.errors import Unavailable
from everask.journal import Journal, Position
from everask.journal.questions import Tally
from everask.language.tokens import words
from everask.learning.learner import Learner
from everask.models.encoder import Vectors

LATEST_TEXTS, MOST_OPEN = 20_000, 500
ALIKE, _RELATED = 0.88, 0.5
_RECHECKS = 40
"""How many questions one listing may ask again, to see whether they have become answerable."""


@dataclass(frozen=True)
class OpenQuestion:
    question: str
    times: int
    last: str
    state: Literal["unsure", "rejected"]


def _spaced(text: str) -> str:
    return " ".join(words(text))


class OpenQuestions:
    def __init__(self, answerer: Answerer, journal: Journal, learner: Learner) -> None:
        self._answerer, self._journal, self._learner = answerer, journal, learner
        self.gist = lru_cache(8 * MOST_OPEN)(self._gist_of)
        self._checked: dict[str, tuple[Position, bool]] = {}
        """For a question: when it was last asked again, and whether that reply was confident."""

    def tallies(self) -> dict[str, Tally]:
        """What was asked lately, by question, whatever its spelling."""
        merged: dict[str, Tally] = {}
        for tally in self._journal.questions.tallies(LATEST_TEXTS):
            newer = merged.get(key := question_key(tally.text), tally._replace(times=0, unsure=0))
            merged[key] = newer._replace(times=newer.times + tally.times, unsure=newer.unsure + tally.unsure)
        return merged

    def is_rejected(self, key: str) -> bool:
        return any(lesson.kind == "rejected" for lesson in self._learner.lessons.get(key, ()))

    def related(self, question: str) -> list[str]:
        """Shared words make a shortlist, since encoding every question ever asked would take too long."""
        check_length(question)
        self._learner.catch_up()
        texts = {key: tally.text for key, tally in self.tallies().items() if tally.unsure < tally.times}
        texts |= {
            key: group[-1].question
            for key, group in self._learner.lessons.items()
            if group[-1].kind != "defined" and not self._learner.is_withheld(group[-1])
        }
        texts.pop(question_key(question), None)
        close = process.extract(
            question, list(texts.values()), scorer=fuzz.token_set_ratio, processor=_spaced, limit=30
        )
        likeness = {text: float(vector_of(text) @ vector_of(question)) for text, _, _ in close}
        best = sorted(
            (text for text in likeness if likeness[text] >= _RELATED), key=lambda text: -likeness[text]
        )
        with self._learner.lock:
            return list(islice((text for text in best[:6] if self._answerer.ask(text).confident), 3))

    def _logged(self) -> Iterator[OpenQuestion]:
        dismissed = self._journal.questions.dismissed()
        for key, tally in self.tallies().items():
            rejected = self.is_rejected(key)
            if (rejected or tally.unsure) and key and tally.last_number > dismissed.get(key, 0):
                yield OpenQuestion(tally.text, tally.times, tally.last, "rejected" if rejected else "unsure")

    def listed(self) -> list[OpenQuestion]:
        """Most asked first. A lesson on another question, or new data, may have answered one since."""
        self._learner.catch_up()
        position, still_open, rechecks = self._journal.position(), list[OpenQuestion](), _RECHECKS
        for entry in sorted(self._logged(), key=lambda entry: -entry.times):
            then, sure = self._checked.get(entry.question, (None, False))
            sure = (
                sure and entry.state == "unsure" and then is not None and then.forgotten == position.forgotten
            )
            if entry.state == "unsure" and not sure and then != position:
                is_taught = question_key(entry.question) in self._learner.lessons
                if is_taught or rechecks > 0:
                    rechecks -= not is_taught
                    try:
                        with self._learner.lock:
                            sure = self._answerer.ask(entry.question).confident
                        self._checked[entry.question] = position, sure
                    except Unavailable:
                        rechecks = 0  # the list is still of use while the SPARQL server is down
            still_open += [] if sure else [entry]
        return still_open[:MOST_OPEN]

    def _gist_of(self, text: str) -> Vectors:
        with self._learner.lock:
            analysis = self._answerer.analyse(text)
        question = analysis.question
        blanks = {at for mention in analysis.clear for at in mention.span}
        blanks |= {at for quantity in question.quantities for at in quantity.span}
        blanks |= {at for at, word in enumerate(question.words) if word.capitalised and not word.known}
        kept = [word.text for at, word in enumerate(question.words) if word.weight and at not in blanks]
        return vector_of(" ".join(kept) or text)

    def grouped(self, entries: list[OpenQuestion]) -> list[list[OpenQuestion]]:
        """Those that ask the same of different things share a group, led by its most asked."""
        groups, leaders = list[list[OpenQuestion]](), list[Vectors]()
        for entry in entries:
            gist = self.gist(entry.question)
            likeness = np.array(leaders) @ gist if leaders else np.zeros(1)
            if likeness.max() >= ALIKE:
                groups[int(likeness.argmax())].append(entry)
            else:
                groups.append([entry])
                leaders.append(gist)
        return sorted(groups, key=lambda group: -sum(entry.times for entry in group))

    def dismiss(self, questions: list[str]) -> None:
        self._journal.questions.dismiss(set(map(question_key, questions)))
