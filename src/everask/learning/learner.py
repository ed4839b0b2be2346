"""Keeping an answerer's memory in step with the journal, whichever process wrote to it."""

import logging
import threading
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from typing import TypeVar

import numpy as np

from everask.answering.answerer import Answerer
from everask.answering.linking.vocabulary import vector_of
from everask.answering.memory import Memory, question_key
from everask.answering.memory.digest import Digest
from everask.answering.memory.model import OWN, RECALLED, Model
from everask.answering.memory.terms import Definition
from everask.answering.ranking.ranker import shipped_ranker
from everask.engines.graph.user_sparql import SparqlRunner
from everask.errors import EveraskError
from everask.journal import Journal, Lesson, Position
from everask.journal.derived import StoredDigest, StoredModel
from everask.learning.cases import Case
from everask.learning.digesting import Digester, phrase_of
from everask.learning.training import Trained, train
from everask.models.encoder import Vectors
from everask.progress import Progress, silent

_DERIVATION = 4
"""Raise this to have everything that is derived from lessons made again."""
RETRAIN_EVERY = 20
"""New lessons, or a fifth of all of them if that is more."""
_MOST_TRAINED_ON, _SAVED_TOGETHER = 5_000, 50
_VECTOR_BYTES = 2 * 384
Stored = TypeVar("Stored")
Decoded = TypeVar("Decoded")


class _Damaged(Exception):
    """Something derived cannot be read. All of it is then made again from the lessons."""


def _decoded(decode: Callable[[Stored], Decoded], stored: Stored) -> Decoded:
    try:
        return decode(stored)
    except Exception as error:  # damage can raise nearly anything
        raise _Damaged from error


def _as_understood(lesson: Lesson, outdated: str | None) -> Lesson:
    """With the query that an earlier digest found for its answers, which the data may no longer give."""
    if lesson.queries or not outdated:
        return lesson
    digest = _decoded(Digest.from_json, outdated)
    return replace(lesson, queries=digest.queries[:1]) if digest.f1 > 0.99 else lesson


def in_force(lessons: Iterable[Lesson]) -> dict[str, list[Lesson]]:
    """By question. A later lesson replaces an earlier one, except that rejections add up."""
    standing: dict[str, list[Lesson]] = {}
    for lesson in lessons:
        earlier = standing.get(key := question_key(lesson.question), [])
        standing[key] = [*(old for old in earlier if old.kind == lesson.kind == "rejected"), lesson]
    return standing


class Learner:
    def __init__(self, answerer: Answerer, journal: Journal) -> None:
        self._answerer, self._journal = answerer, journal
        features = " ".join([*RECALLED, *OWN, *shipped_ranker().names])
        self._version = f"{_DERIVATION}-{zlib.crc32(features.encode()):x}"
        self.lock = threading.RLock()
        """Held while the memory is read or changed."""
        self.lessons: dict[str, list[Lesson]] = {}
        """Those in force, by question, the withheld among them."""
        self.sparql_results: dict[str, list[str]] = {}
        """Of queries that were run ahead of their lessons, so that nobody waits on the lock meanwhile."""
        self._position, self._trained_to = Position(0, 0, None), 0
        self._trained = Trained(Model(), Model(), False)
        self._vectors: dict[str, bytes] | None = None
        self._unsaved_vectors: dict[str, bytes] = {}
        self._background: threading.Thread | None = None

    def _vector(self, word: str) -> Vectors:
        """Stored, so that opening a workspace does not encode every word that it has learned."""
        if self._vectors is None:
            self._vectors = self._journal.derived.vectors()
        if len(self._vectors.get(word, b"")) != _VECTOR_BYTES:
            self._vectors[word] = self._unsaved_vectors[word] = vector_of(word).astype(np.float16).tobytes()
        return np.frombuffer(self._vectors[word], np.float16).astype(np.float32)

    def _remember(self, digests: Iterable[Digest]) -> Memory:
        return Memory(self._vector, self._trained.model, digests, self._answerer.anchoring)

    def catch_up(self, progress: Progress = silent, retrain_when_due: bool = True) -> None:
        with self.lock:
            try:
                self._catch_up(progress, retrain_when_due)
            except _Damaged:
                self._start_over()
                self._catch_up(progress, retrain_when_due)

    def _start_over(self) -> None:
        self._journal.derived.clear()
        self._position, self._trained_to, self._vectors = Position(0, 0, None), 0, None
        self._trained = Trained(Model(), Model(), False)

    def _catch_up(self, progress: Progress, retrain_when_due: bool) -> None:
        before, now = self._position, self._journal.position()
        if now == before:
            return
        after = before.newest if now.forgotten == before.forgotten else 0
        fresh = [lesson for lesson in self._journal.lessons.since(after) if lesson.id <= now.newest]
        keys = {question_key(lesson.question) for lesson in fresh}
        earlier = [lesson for key in keys for lesson in self.lessons.get(key, ())] if after else []
        changed = in_force([*earlier, *fresh])
        standing = sorted(
            (lesson for group in changed.values() for lesson in group), key=lambda lesson: lesson.id
        )
        replaced = {lesson.id for lesson in earlier} - {lesson.id for lesson in standing}
        if now.model != before.model:
            self._load_model()
        if replaced or not after or now.model != before.model:
            known = self._answerer.memory.digests.values() if after else ()
            self._answerer.memory = self._remember(d for d in known if d.lesson not in replaced)
        explained = self._absorb([lesson for lesson in standing if lesson.id > after], after, progress)
        self.lessons, self._position = (self.lessons if after else {}), now
        self.lessons.update(changed)
        untrained = now.newest - self._trained_to
        outdated = any(number <= self._trained_to for number in replaced)
        due = outdated or untrained >= max(RETRAIN_EVERY, len(self._answerer.memory.digests) // 5)
        if due and retrain_when_due and explained and not self.is_retraining():
            self.retrain_soon(outdated, RETRAIN_EVERY)

    def retrain_soon(self, afresh: bool, least: int = 1) -> None:
        self._background = threading.Thread(target=self._retrain_quietly, args=(afresh, least), daemon=True)
        self._background.start()

    def _load_model(self) -> None:
        stored = self._journal.derived.model(self._version)
        models = (
            (_decoded(Model.from_bytes, w) for w in (stored.weights, stored.trial_weights))
            if stored
            else (Model(), Model())
        )
        model, trial = models
        self._trained, self._trained_to = Trained(model, trial, False), stored.newest_lesson if stored else 0

    def _absorb(self, lessons: Sequence[Lesson], after: int, progress: Progress) -> bool:
        """Returns whether any lesson had to be explained here. One that was not is tried again on new data."""
        answerer, derived = self._answerer, self._journal.derived
        this_data = f"{self._version} {answerer.graph.folder.name}"
        stored, unsaved, explained = (
            derived.digests([self._version, this_data], after),
            list[StoredDigest](),
            False,
        )
        outdated = cache(lambda: derived.digests(None, after))
        with closing(SparqlRunner(answerer.graph.folder, self.sparql_results)) as sparql:
            for done, lesson in enumerate(lessons):
                if lesson.id in answerer.memory.digests:
                    continue
                if lesson.is_among(self._journal.withheld):
                    self._add(lesson, None)
                    continue
                if lesson.id in stored:
                    self._add(lesson, _decoded(Digest.from_json, stored[lesson.id]))
                    continue
                progress("Learning", done / len(lessons))
                digest, case = Digester(answerer, sparql).digest(
                    _as_understood(lesson, outdated().get(lesson.id))
                )
                self._add(lesson, digest)
                version = self._version if case or digest.selects else this_data
                readings = case.to_bytes() if case else b""
                unsaved.append(StoredDigest(lesson.id, version, digest.to_json(), readings))
                explained = True
                if len(unsaved) == _SAVED_TOGETHER:
                    self._save(unsaved)
        self._save(unsaved)
        return explained

    def _add(self, lesson: Lesson, digest: Digest | None) -> None:
        """Of a withheld lesson, the memory learns only which question or term to be unsure of."""
        if digest is None or self._shows_left_out(lesson, digest):
            term = (
                Definition(phrase_of(lesson, self._answerer), "", "", False)
                if lesson.kind == "defined"
                else None
            )
            digest = Digest(lesson.id, question_key(lesson.question), (), definition=term, is_withheld=True)
        rejected = tuple(lesson.queries) if lesson.kind == "rejected" else ()
        self._answerer.memory.add(digest._replace(rejected=rejected))

    def _shows_left_out(self, lesson: Lesson, digest: Digest) -> bool:
        withheld, is_unexplained = self._journal.withheld, lesson.answers and digest.problem
        return withheld.is_used_by(*digest.queries) or bool(
            is_unexplained and withheld.is_asked_for(lesson.question)
        )

    def is_withheld(self, lesson: Lesson) -> bool:
        digest = self._answerer.memory.digests.get(lesson.id)
        return digest.is_withheld if digest else lesson.is_among(self._journal.withheld)

    def _save(self, digests: list[StoredDigest]) -> None:
        if digests:
            vectors, self._unsaved_vectors = self._unsaved_vectors, {}
            self._journal.derived.save(digests, dict(vectors))
            digests.clear()

    def retrain(self, progress: Progress = silent, afresh: bool = False, least: int = 1) -> bool:
        """Returns whether a new model was adopted. It trains on its own copy, so questions go on meanwhile.

        One process retrains at a time; the next does so only if `least` lessons are new even then.
        """
        with self._journal.retraining():
            with self.lock:
                self.catch_up(progress, retrain_when_due=False)
                position, digests = self._position, list(self._answerer.memory.digests.values())
                incumbent = Trained(Model(), Model(), False) if afresh else self._trained
                if not digests or (position.newest - self._trained_to < least and not afresh):
                    return False
            recent = [digest for digest in digests if digest.fits][-_MOST_TRAINED_ON:]
            stored = self._journal.derived.readings(min((digest.lesson for digest in recent), default=0))
            try:
                cases = [
                    (d, _decoded(Case.from_bytes, stored[d.lesson])) for d in recent if stored.get(d.lesson)
                ]
            except _Damaged:
                with self.lock:
                    self._start_over()
                    self.catch_up(progress)
                return False
            trained = train(self._remember(digests), cases, incumbent, progress)
            model = StoredModel(
                self._version, position.newest, trained.model.to_bytes(), trained.trial.to_bytes()
            )
            self._journal.derived.save_model(model, position.forgotten)
            self.catch_up(progress, retrain_when_due=False)
            return trained.adopted

    def _retrain_quietly(self, afresh: bool, least: int) -> None:
        try:
            self.retrain(afresh=afresh, least=least)
        except EveraskError as error:
            logging.getLogger(__name__).warning("Retraining failed; the lessons are kept. %s", error)

    def is_behind(self) -> bool:
        return self._journal.position() != self._position

    def is_retraining(self) -> bool:
        return bool(self._background and self._background.is_alive())

    def wait(self, progress: Progress = silent) -> None:
        """For retraining that is under way."""
        while self._background and self.is_retraining():
            progress("Retraining", None)
            self._background.join(0.5)
