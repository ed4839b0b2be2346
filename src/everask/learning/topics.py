"""The topic of each question asked in a workspace, who owns it, and where answers are weak."""

import logging
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from everask.answering.analysis import check_length
from everask.answering.answerer import Answerer
from everask.answering.memory import question_key
from everask.engines.graph.names import Role
from everask.errors import EveraskError
from everask.journal import Journal, Lesson
from everask.journal.taxonomies import Labelled, TopicPath
from everask.learning.history import Outcome
from everask.learning.open_questions import ALIKE
from everask.learning.teacher import Teacher, named
from everask.progress import Progress, silent
from everask.snapshots import CONCEPTS

if TYPE_CHECKING:
    from everask.topics.classifier import TopicClassifier

LATEST, _NAMED = 1_000, 0.6
_MODELS = "topic-models"


@dataclass
class Standing:
    """How the questions of one topic fared."""

    topic: TopicPath
    owner: str | None
    asked: int = 0
    failed: int = 0
    """Askings that got an unsure reply, or one that stands marked wrong."""


class Topics:
    def __init__(self, workspace: Path, answerer: Answerer, journal: Journal, teacher: Teacher) -> None:
        self._workspace, self._answerer, self._journal, self._teacher = workspace, answerer, journal, teacher
        self._lock, self._training = threading.RLock(), threading.Lock()
        self._model: tuple[Path, TopicClassifier] | None = None
        self._known: dict[str, TopicPath] = {}
        """What the model, or else the classes, gave each question."""

    def owners(self) -> dict[TopicPath, str | None]:
        """Every topic and its parents, each with its own owner or the nearest above."""
        given = self._journal.taxonomies.owners()
        if not given:
            namer = self._answerer.namer(self._answerer.language)
            given = {(namer.label(iri).text,): None for iri in self._answerer.graph.schema.class_traits}
        found: dict[TopicPath, str | None] = {}
        for path in sorted(
            {p[: depth + 1] for p in (*given, *self._corrected().values()) for depth in range(len(p))}
        ):
            found[path] = given.get(path) or found.get(path[:-1])
        return found

    def use(
        self,
        owners: Mapping[TopicPath, str | None],
        examples: Labelled = (),
        borrowed: Labelled = (),
        progress: Progress = silent,
    ) -> None:
        """Replace the taxonomy. Without topics, the graph's classes serve again."""
        self._journal.taxonomies.replace(
            {path: None for _, path in examples if path} | dict(owners), examples, borrowed
        )
        if self._journal.taxonomies.stamp():
            self._train(progress)

    def correct(self, question: str, topic: Sequence[str], user: str | None = None) -> Outcome:
        """A lesson: it holds at once for this question and those alike, and trains the classifier."""
        check_length(question)
        if not (path := tuple(topic)) or (self._journal.taxonomies.stamp() and path not in self.owners()):
            raise EveraskError(
                f'"{" > ".join(path)}" is not a topic here. See them with: everask topics list'
            )
        lessons = self._journal.lessons.add([Lesson("topic", question, list(path), user=named(user))])
        return self._teacher.outcomes(lessons)[0]

    def _corrected(self) -> dict[str, TopicPath]:
        """Under a taxonomy, only corrections to its own topics count."""
        given = self._journal.taxonomies.owners()
        valid = {path[: depth + 1] for path in given for depth in range(len(path))}
        paths = {lesson.question: tuple(lesson.answers or ()) for lesson in self._teacher.topic_lessons()}
        return {question: path for question, path in paths.items() if not given or path in valid}

    def of(self, questions: Sequence[str]) -> list[TopicPath]:
        """As deep as is likely; empty where even the top level is unsure."""
        corrected, gist = self._corrected(), self._teacher.open_questions.gist
        exact = {question_key(question): path for question, path in corrected.items()}
        newest = list(corrected)[::-1][:LATEST]
        gists = np.array([gist(question) for question in newest])
        with self._lock:
            model = self._current_model()
            self._known = {} if len(self._known) > 20 * LATEST else self._known
            fresh = list(set(questions) - self._known.keys())
            paths = (
                [topic.path for topic in model.classify(fresh, False)]
                if model
                else map(self._by_class, fresh)
            )
            self._known.update(zip(fresh, paths, strict=True))
            found = [self._known[question] for question in questions]
        for at, question in enumerate(questions if newest else ()):
            likeness = gists @ gist(question)
            alike = corrected[newest[likeness.argmax()]] if likeness.max() >= ALIKE else found[at]
            found[at] = exact.get(question_key(question), alike)
        return found

    def _by_class(self, question: str) -> TopicPath:
        """The class that the question names, or else that of the first thing in it."""
        answerer, schema = self._answerer, self._answerer.graph.schema
        with self._teacher.learner.lock:
            analysis = answerer.analyse(question)
        free = [
            at for at in range(len(analysis.question.words)) if not any(at in m.span for m in analysis.clear)
        ]
        called = np.argwhere(analysis.matches.named[schema.first_class :, free].T > 0.9)
        traits = [schema.first_class + int(row[1]) for row in called]
        for mention in analysis.clear or [m for m in analysis.mentions if m.fit > _NAMED]:
            nodes = np.array(mention.nodes[:1], np.int32)
            owners = (
                schema.usual_class(step ^ 1)
                for step in schema.traits(nodes).tolist()
                if mention.role == Role.VALUE
            )
            traits += [*schema.common_classes(nodes), *filter(None, owners)]
        return tuple(answerer.namer(answerer.language).of_trait(trait).text for trait in traits[:1])

    def _model_files(self) -> list[Path]:
        """For all the corrections, and then for ever fewer. A model's name tells what it was trained on."""
        digest = sha256(f"{self._journal.taxonomies.stamp()} {bool(self._concepts())}".encode())
        names = [digest.hexdigest()]
        for lesson in self._journal.lessons.since(topics=True):
            digest.update(f" {lesson.id}".encode())
            names.append(digest.hexdigest())
        return [self._workspace / _MODELS / f"{name[:24]}.npz" for name in reversed(names)]

    def _current_model(self) -> "TopicClassifier | None":
        """After a correction, the model from before serves while the next is trained; not so after an undo."""
        if not self._journal.taxonomies.stamp():
            self._switch(None)
            return None
        from everask.topics.classifier import TopicClassifier

        files = self._model_files()
        wanted, stored = files[0], next((file for file in files if file.exists()), None)
        if stored and not (self._model and self._model[0] == stored):
            try:
                self._switch((stored, TopicClassifier.load(stored, self._concepts())))
            except EveraskError:
                stored = None  # it is derived, so a damaged one is made again
        if stored is None:
            self._switch(self._train(silent))
        elif stored != wanted and not self._training.locked():
            threading.Thread(target=self._train_quietly).start()
        return self._model and self._model[1]

    def _switch(self, model: "tuple[Path, TopicClassifier] | None") -> None:
        if model is not self._model:
            self._model, self._known = model, {}

    def _concepts(self) -> Path | None:
        return path if (path := self._workspace / CONCEPTS).exists() else None

    def _train(self, progress: Progress) -> "tuple[Path, TopicClassifier]":
        from everask.topics.classifier import TopicClassifier

        with self._training:
            file, taxonomies = self._model_files()[0], self._journal.taxonomies
            own, borrowed = (
                dict(taxonomies.labelled(False)) | self._corrected(),
                dict(taxonomies.labelled(True)),
            )
            asked = [tally.text for tally in self._journal.questions.tallies(LATEST)]
            model = TopicClassifier(self._concepts(), list(taxonomies.owners()))
            model.fit(own, own.values(), (borrowed, borrowed.values()) if borrowed else None, asked, progress)
            file.parent.mkdir(exist_ok=True)
            model.save(file)
            for old in set(file.parent.glob("*.npz")) - {file}:
                old.unlink(missing_ok=True)
            return file, model

    def _train_quietly(self) -> None:
        try:
            self._train(silent)
        except EveraskError as error:
            logging.getLogger(__name__).warning("The topics are kept, but not yet learned. %s", error)

    def standings(self) -> list[Standing]:
        """Over the latest questions; the topic with the most failures comes first."""
        self._teacher.learner.catch_up()
        tallies = list(self._teacher.open_questions.tallies().items())[:LATEST]
        owners, found = self.owners(), dict[TopicPath, Standing]()
        for (key, tally), topic in zip(tallies, self.of([tally.text for _, tally in tallies]), strict=True):
            standing = found.setdefault(topic, Standing(topic, owners.get(topic)))
            standing.asked += tally.times
            standing.failed += tally.times if self._teacher.open_questions.is_rejected(key) else tally.unsure
        return sorted(found.values(), key=lambda standing: (-standing.failed, -standing.asked))
