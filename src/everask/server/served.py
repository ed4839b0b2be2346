"""The workspace that a long-running process serves, which follows reloads made by any other."""

import logging
import threading
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from everask.answering.catalogue import Catalogue, catalogue
from everask.answering.summary import example_questions
from everask.errors import EveraskError, Unavailable
from everask.language.language import Language
from everask.workspace import Workspace


@dataclass(frozen=True)
class Settings:
    loopback: bool = True
    datasets: list[str] = field(default_factory=list)
    """What TEXT2SPARQL clients may call the data, besides the workspace's name."""
    rate: int = 6_000
    """Requests a minute, for each token or address."""
    seconds: float = 30
    workers: int = 1


class Served:
    def __init__(self, folder: Path) -> None:
        self.folder, self._opening = folder, threading.Lock()
        self._undigested, self._training = threading.Event(), threading.Lock()
        self._open()

    def train_reader_soon(self) -> None:
        """Decisions that come in while it trains share the next round."""

        def train() -> None:
            with self._training:
                if self._undigested.is_set():
                    self._undigested.clear()
                    try:
                        self.current().reviewer.train()
                    except EveraskError as error:
                        logging.getLogger(__name__).warning(
                            "The decisions are kept, but not yet learned. %s", error
                        )

        self._undigested.set()
        threading.Thread(target=train, daemon=True).start()

    def _open(self) -> None:
        """Requests under way keep the workspace that they began with, so the old one is not closed."""
        workspace = Workspace.open(self.folder)

        @cache
        def examples(language: Language) -> list[str]:
            with workspace.teacher.learner.lock:
                return example_questions(workspace.answerer, language)

        @cache
        def listing(language: Language) -> Catalogue:
            return catalogue(workspace.answerer, language)

        self.latest, self.examples, self.catalogue = workspace, examples, listing

    def current(self) -> Workspace:
        with self._opening:
            try:
                if not self.latest.is_current():
                    self._open()
            except EveraskError as error:
                raise Unavailable(str(error)) from error
            return self.latest
