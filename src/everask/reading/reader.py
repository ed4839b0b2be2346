"""From documents to proposed facts. The parts that need models are imported only when something is read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from os import PathLike
from pathlib import Path
from typing import Any

from everask.answering.answerer import Answerer
from everask.errors import NotFound
from everask.progress import Progress, silent
from everask.reading.facts import Decision, Fact, Phrase
from everask.reading.pairs import Relation
from everask.reading.store import Store, opened


class Reader:
    def __init__(self, folder: Path, answerer: Answerer) -> None:
        """`folder` keeps what was read."""
        self._folder, self._file, self._graph = folder, folder / "reading.sqlite", answerer.graph.index
        self.skipped: list[str] = []
        """Why the last read passed over some documents in a folder. One that is given by name raises instead."""

    def read(
        self,
        paths: Sequence[str | PathLike[str]] | str | PathLike[str] = (),
        relations: Sequence[Relation] = (),
        decisions: Sequence[Decision] = (),
        cluster: str | None = None,
        progress: Progress = silent,
        entailment: str | None = None,
    ) -> list[Fact]:
        """Every proposal from all that was ever read, most confident first. No paths scores it again.

        `relations` are new ones, and `entailment` is a model's hub name or folder; both are remembered.
        `cluster` is the address of a Dask scheduler.
        """
        from everask.reading.intake import Intake
        from everask.reading.judge import Judge
        from everask.reading.pipeline import propose
        from everask.reading.workers import connected

        given = [Path(paths)] if isinstance(paths, str | PathLike) else list(map(Path, paths))
        with self._locked() as store, connected(cluster) as workers:
            if entailment:
                entailment = str(Path(entailment).resolve()) if Path(entailment).is_dir() else entailment
                Judge(entailment).load()  # a wrong name is not to be remembered
            judge = Judge(entailment or store.result("entailment"))
            described = {relation.name: relation for relation in (*self.relations(), *relations)}
            store.set_results(entailment=judge.name, relations=list(map(astuple, described.values())))
            if given:
                intake = Intake(store, self._graph.folder, progress)
                intake.take(given, workers)
                self.skipped = intake.skipped
            facts, phrases = propose(
                store, self._graph, list(described.values()), decisions, judge, workers, progress
            )
            # A decided fact stays, so that it is on offer again as soon as the decision is withdrawn.
            kept = dict.fromkeys([*_undecided(facts, decisions), *(decision.fact for decision in decisions)])
            store.set_results(facts=[fact.as_json() for fact in kept], phrases=phrases)
        return _undecided(facts, decisions)

    def proposals(self, decisions: Sequence[Decision] = ()) -> list[Fact]:
        """The result of the last read."""
        return _undecided([Fact.from_json(row) for row in self._stored("facts")], decisions)

    def relations(self) -> list[Relation]:
        """Those that were described, beyond the graph's own."""
        return [Relation(*row) for row in self._stored("relations")]

    def remove_relations(self, names: Sequence[str]) -> None:
        with self._locked() as store:
            described = self.relations()
            if unknown := sorted(set(names).difference(relation.name for relation in described)):
                raise NotFound(f'No relation "{unknown[0]}" was added. See them with: everask relations')
            store.set_results(relations=[astuple(r) for r in described if r.name not in names])

    @contextmanager
    def _locked(self) -> Iterator[Store]:
        from filelock import FileLock

        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / "reading.lock"), opened(self._file) as store:
            yield store

    def phrases(self) -> list[Phrase]:
        return [Phrase(*row) for row in self._stored("phrases")]

    def _stored(self, name: str) -> list[Any]:
        if not self._file.exists():
            return []
        with opened(self._file) as store:
            return store.result(name) or []


def _undecided(facts: list[Fact], decisions: Sequence[Decision]) -> list[Fact]:
    decided = {decision.fact.triple for decision in decisions}
    return [fact for fact in facts if fact.triple not in decided]
