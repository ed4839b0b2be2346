"""The one front object."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from everask.answering.answerer import Answerer
from everask.answering.conditions import Edit
from everask.answering.reply import Reply
from everask.answering.summary import Summary, summarise
from everask.answering.vocabulary import write_vocabulary
from everask.errors import EveraskError
from everask.examples import Example
from everask.graph.graph import Graph
from everask.journal import Journal
from everask.language.language import english
from everask.learning.history import History, Outcome
from everask.learning.teacher import Receipt, Teacher
from everask.models.encoder import shared_encoder
from everask.progress import Progress, silent
from everask.snapshots import JOURNAL, MAPPING, next_snapshot, read_manifest, read_mapping

AnyPath = str | os.PathLike[str]


class Workspace:
    """A folder that holds a team's data, indexed for questions."""

    def __init__(self, path: Path, journal: Path | None = None) -> None:
        manifest = read_manifest(path)
        self.path, self.sources = path, manifest.sources
        try:
            self.answerer = Answerer(manifest.folder(path))
        except (OSError, ValueError, EOFError, RuntimeError) as error:
            raise EveraskError(
                f"The index in {path} cannot be read ({error}). Rebuild it with: everask init"
            ) from error
        self.journal = Journal(journal or path / JOURNAL)
        self._teacher: Teacher | None = Teacher(self.answerer, self.journal)

    @classmethod
    def create(
        cls,
        path: AnyPath,
        sources: AnyPath | Iterable[AnyPath],
        progress: Progress = silent,
        mapping: AnyPath | None = None,
    ) -> Self:
        """Load files or folders, replacing the data and keeping the lessons. A failure changes nothing.

        Corrections to the tables' mapping come from the file `mapping`, else from the workspace's own.
        """
        # Only a build needs the readers of files, which are slow to import.
        from everask.graph.building import write_graph
        from everask.graph.sources import find_files

        given = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
        files, corrections = (
            find_files(given),
            read_mapping(Path(path), None if mapping is None else Path(mapping)),
        )
        progress("Loading the language model", None)
        shared_encoder()
        remembered = [str(Path(source).expanduser().absolute()) for source in given]
        with next_snapshot(Path(path), remembered) as folder:
            if inferred := write_graph(folder, files, english(), corrections, progress):
                (folder / MAPPING).write_text(inferred, encoding="utf-8")
            write_vocabulary(folder, Graph(folder), english(), progress)
        return cls(Path(path))

    @classmethod
    def open(cls, path: AnyPath, learn_from_itself: bool = False) -> Self:
        """With `learn_from_itself`, each confident answer becomes a lesson, right or wrong."""
        workspace = cls(Path(path))
        workspace.teacher.learns_from_itself = learn_from_itself
        return workspace

    @contextmanager
    def scratch_copy(self, lessons: bool = True) -> Iterator[Self]:
        """The same data with a journal of its own, which is thrown away afterwards."""
        with TemporaryDirectory() as folder:
            if lessons:
                self.journal.copy_to(Path(folder, JOURNAL))
            with type(self)(self.path, Path(folder, JOURNAL)) as copy:
                yield copy

    @property
    def name(self) -> str:
        """The folder's, or its parent's if that is hidden, as `.everask` is."""
        folder = self.path.resolve()
        return folder.parent.name if folder.name.startswith(".") else folder.name

    def is_current(self) -> bool:
        """False once any process has loaded new data; open the workspace again to see it."""
        return read_manifest(self.path).folder(self.path) == self.answerer.graph.folder

    @property
    def teacher(self) -> Teacher:
        if self._teacher is None:
            raise EveraskError(f"The workspace {self.path} is closed. Open it again with Workspace.open.")
        return self._teacher

    def ask(self, question: str, after: str | None = None, user: str | None = None) -> Reply:
        """`after` is the id of the reply that this may follow up; a whole question is left alone."""
        return self.teacher.ask(question, user, after)

    def define(self, term: str, meaning: str, user: str | None = None) -> Outcome:
        """State what a term means, in plain words, or give something a nickname."""
        return self.teacher.define(term, meaning, user)

    def feedback(
        self,
        reply: str | None,
        choice: int | None = None,
        answers: Sequence[str] | None = None,
        user: str | None = None,
        edit: Edit | None = None,
    ) -> Receipt:
        """Pick a reply's candidate by index, or give the answers; with neither, say that none is right.

        `reply` is a reply's id, or None for the user's last. `edit` drops or changes one of the
        chosen candidate's conditions.
        """
        return self.teacher.feedback(self.teacher.lesson_from(reply, choice, answers, user, edit))

    def teach(
        self, examples: Iterable[Example], user: str | None = None, progress: Progress = silent
    ) -> list[Outcome]:
        """Returns what came of each example, with the reason where no query explains it."""
        return self.teacher.teach(examples, user, progress)

    def retrain(self, progress: Progress = silent) -> bool:
        """Blocks until done, and returns whether this adopted a new model. It also happens by itself."""
        return self.teacher.learner.retrain(progress)

    def history(self, progress: Progress = silent) -> History:
        return self.teacher.history(progress)

    def forget(self, lesson: int | None = None, user: str | None = None, progress: Progress = silent) -> int:
        """Undo one lesson, or all of one user's. Returns how many."""
        count = self.teacher.forget(lesson, user)
        self.teacher.learner.retrain(progress, afresh=True)
        return count

    def export(self, progress: Progress = silent) -> list[Example]:
        """The lessons in force, in a form that `teach` takes."""
        return list(self.teacher.export(progress))

    def summary(self) -> Summary:
        """What the data holds, and a few questions that it can answer."""
        with self.teacher.learner.lock:
            return summarise(self.answerer)

    def close(self) -> None:
        """Waits for retraining that is under way."""
        if self._teacher:
            self._teacher.learner.wait()
            self.journal.close()
            self._teacher = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
