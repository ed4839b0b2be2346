"""The one front object."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from everask.answering.answerer import Answerer
from everask.answering.replies.conditions import Edit
from everask.answering.replies.reply import Candidate, Reply
from everask.answering.summary import Summary, summarise
from everask.engines.sql.relations import relations_of
from everask.errors import Busy, EveraskError
from everask.examples import Example
from everask.journal import Journal
from everask.language.language import chinese, english
from everask.language.tokens import has_han
from everask.learning.history import History, Outcome
from everask.learning.placement import Placement
from everask.learning.review import Chosen, Counts, Reviewer
from everask.learning.sharing import move_or_join
from everask.learning.teacher import Receipt, Teacher
from everask.learning.topics import Topics
from everask.learning.withholding import WithheldCounts
from everask.memory import lack_of_memory_explained
from everask.progress import Progress, silent
from everask.query.checks import parts
from everask.query.from_sql import from_sql
from everask.query.relational import Field
from everask.reading.facts import Fact
from everask.reading.pairs import Relation
from everask.snapshots import (
    JOURNAL,
    has_journal,
    has_workspace,
    is_loading,
    journal_place,
    link_journal,
    loaded_at,
    read_manifest,
)

AnyPath = str | os.PathLike[str]


class Workspace:
    """A folder that holds a team's data, indexed for questions."""

    def __init__(self, path: Path, journal: Path | None = None) -> None:
        read_manifest(path)  # so that no journal is made where there is no workspace
        self.path, self._journal_place = path, journal_place(path)
        self.journal = Journal(journal or self._journal_place)
        self._teacher: Teacher | None = None
        self._open_snapshot()

    def _open_snapshot(self) -> None:
        manifest, earlier = read_manifest(self.path), self._teacher
        try:
            self.sources, self.answerer = manifest.sources, Answerer(manifest.folder(self.path))
            self.journal.withhold(manifest.folder(self.path))
        except (OSError, ValueError, EOFError, RuntimeError) as error:
            if read_manifest(self.path) != manifest:  # another process has just replaced it
                return self._open_snapshot()
            raise EveraskError(
                f"The index in {self.path} cannot be read ({error}). Rebuild it with: everask init"
            ) from error
        loaded = loaded_at(self.path).isoformat(timespec="seconds")
        self._teacher = Teacher(self.answerer, self.journal, loaded)
        self.reviewer = Reviewer(self.path, self.answerer, self.journal, self._teacher)
        self.topics = Topics(self.path, self.answerer, self.journal, self._teacher)
        if earlier:
            earlier.learner.wait()
            self._teacher.learns_from_itself = earlier.learns_from_itself
        return None

    def _lacks_decisions(self) -> bool:
        """Accepted facts reach a server only by export."""
        graph = self.answerer.graph
        return graph.index is graph and self.journal.reviews.stamp() != graph.additions.stamp

    def _apply_decisions(self, progress: Progress, wait: bool) -> None:
        if self._lacks_decisions():
            from everask.loading import add_accepted

            add_accepted(self.path, partial(Placement, self.journal, self.teacher.loaded), progress, wait)
            self._open_snapshot()

    @classmethod
    def create(
        cls,
        path: AnyPath,
        sources: AnyPath | Iterable[AnyPath],
        progress: Progress = silent,
        mapping: AnyPath | None = None,
    ) -> Self:
        """Load files, folders or an endpoint, replacing the data and keeping the lessons. A failure changes nothing.

        Corrections to the tables' mapping come from the file `mapping`, else from the workspace's own.
        """

        def accepted(snapshot: Path) -> Placement:
            if not has_journal(Path(path)):
                return Placement(None)
            with closing(Journal(journal_place(Path(path)))) as journal:
                journal.withhold(snapshot)
                return Placement(journal)

        given = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
        with lack_of_memory_explained(
            f"Memory ran out while loading data into {path}, which is unchanged. Close other programs, "
            "load fewer files, rows or columns, or use a computer with more memory."
        ):
            from everask.loading import load  # the readers of files are slow to import

            cls._settle_lessons(Path(path), progress)
            load(Path(path), given, None if mapping is None else Path(mapping), accepted, progress)
        with lack_of_memory_explained(
            f"The data is loaded, but memory ran out while opening {path}. Close other programs, then ask."
        ):
            return cls(Path(path))

    @classmethod
    def _settle_lessons(cls, path: Path, progress: Progress) -> None:
        """What a lesson means is worked out on the data that it was about, while that is still here."""
        if has_workspace(path) and has_journal(path):
            with suppress(EveraskError), cls(path) as earlier:  # its index may be damaged
                earlier.teacher.learner.catch_up(progress, retrain_when_due=False)

    @classmethod
    def open(cls, path: AnyPath, learn_from_itself: bool = False) -> Self:
        """With `learn_from_itself`, each confident answer becomes a lesson, right or wrong."""
        workspace = cls(Path(path))
        with suppress(Busy):  # whoever is building takes the decisions in
            workspace._apply_decisions(silent, wait=False)
        workspace.teacher.learns_from_itself = learn_from_itself
        return workspace

    def share_journal(self, url: str) -> None:
        """Move the journal into an empty PostgreSQL database, or join the one that is there. Then open it anew."""
        if journal_place(self.path) != url:
            self.teacher.learner.wait()
            with closing(Journal(url)) as shared:
                move_or_join(
                    self.journal, shared, self.answerer.anchoring, isinstance(self._journal_place, Path)
                )
            link_journal(self.path, url)
        self.close()

    @contextmanager
    def scratch_copy(self, lessons: bool = True) -> Iterator[Self]:
        """The same data with a journal of its own, which is thrown away afterwards."""
        with TemporaryDirectory() as folder:
            if lessons:
                with closing(Journal(Path(folder, JOURNAL))) as journal:
                    self.journal.copy_to(journal)
            with type(self)(self.path, Path(folder, JOURNAL)) as copy:
                yield copy

    @property
    def name(self) -> str:
        """The folder's, or its parent's if that is hidden, as `.everask` is."""
        folder = self.path.resolve()
        return folder.parent.name if folder.name.startswith(".") else folder.name

    def is_current(self) -> bool:
        """False once any process has loaded data, read documents or accepted facts. Open it again to see them."""
        return (
            read_manifest(self.path).folder(self.path) == self.answerer.graph.folder
            and journal_place(self.path) == self._journal_place
            and self.reviewer.word_sources.is_current()
            and not self.answerer.graph.is_worn
            and not (self._lacks_decisions() and not is_loading(self.path))
        )

    @property
    def teacher(self) -> Teacher:
        if self._teacher is None:
            raise EveraskError(f"The workspace {self.path} is closed. Open it again with Workspace.open.")
        return self._teacher

    def ask(self, question: str, after: str | None = None, user: str | None = None) -> Reply:
        """`after` is the id of the reply that this may follow up; a whole question is left alone."""
        return self.teacher.ask(question, user, after)

    def query(self, sql: str) -> Candidate:
        """Answer a SELECT over the tables' own names. It is translated, and its own text is never run."""
        select = from_sql(sql, relations_of(self.answerer.graph).model)
        is_chinese = any(has_han(part.column) for part in parts(select) if isinstance(part, Field))
        candidate = self.answerer.candidate(select, chinese() if is_chinese else english(), 1, "query")
        _ = candidate.result  # a query that cannot run is refused here
        return candidate

    def related(self, question: str) -> list[str]:
        """Up to three like questions that were answered with confidence, and still are."""
        return self.teacher.open_questions.related(question)

    def define(self, term: str, meaning: str, user: str | None = None) -> Outcome:
        """State what a term means, in plain words or as a SQL formula or condition, or give something a nickname."""
        return self.teacher.define(term, meaning, user)

    def clarify(self, reply: str | None, choice: int, user: str | None = None) -> Receipt:
        """Answer a reply's clarification with the `candidate` of one of its choices, which defines the term.

        The receipt's `second_round` is the reply that the question gets now.
        """
        return self.teacher.feedback(self.teacher.definition_from(reply, choice, user))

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

    def withheld(self) -> WithheldCounts:
        """How many records are kept from view because they show a left-out column or table."""
        return WithheldCounts(
            self.teacher.count_withheld(),
            self.journal.suggestions.count_withheld(),
            self.reviewer.count_withheld(),
            len(self.journal.questions.withheld()),
        )

    def forget(self, lesson: int | None = None, user: str | None = None, progress: Progress = silent) -> int:
        """Undo one lesson, or all of one user's. Returns how many."""
        count = self.teacher.forget(lesson, user)
        self.teacher.learner.retrain(progress, afresh=True)
        return count

    def export(self, progress: Progress = silent) -> list[Example]:
        """The lessons in force, in a form that `teach` takes."""
        return list(self.teacher.export(progress))

    def read(
        self,
        paths: AnyPath | Sequence[AnyPath],
        relations: Sequence[Relation] = (),
        cluster: str | None = None,
        entailment: str | None = None,
        progress: Progress = silent,
    ) -> list[Fact]:
        """Propose facts from documents: all that wait for review, most confident first.

        `relations` are new ones to look for, and `cluster` is the address of a Dask scheduler.
        """
        return self.reviewer.read(paths, relations, cluster, entailment, progress)

    def review(
        self,
        accept: Chosen = (),
        reject: Chosen = (),
        withdraw: Chosen = (),
        user: str | None = None,
        progress: Progress = silent,
        train: bool = True,
    ) -> Counts:
        """Decide on proposed facts, or undo decisions. With `train`, the rest are then scored again."""
        counts = self.reviewer.decide(accept, reject, withdraw, user)
        self._apply_decisions(progress, wait=True)
        if train and any(counts):
            self.reviewer.train(progress)
        return counts

    def restore_decisions(self, file: AnyPath, progress: Progress = silent) -> Counts:
        """Take the decisions on facts that `everask export --facts` printed."""
        counts = self.reviewer.restore(Path(file))
        self._apply_decisions(progress, wait=True)
        self.reviewer.train(progress)
        return counts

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
