"""The one front object."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from everask.answering.answerer import Answerer
from everask.answering.reply import Reply
from everask.answering.summary import Summary, summarise
from everask.answering.vocabulary import write_vocabulary
from everask.errors import EveraskError
from everask.graph.graph import Graph, write_graph
from everask.graph.sources import find_files
from everask.language.language import english
from everask.models.encoder import shared_encoder
from everask.progress import Progress, silent
from everask.snapshots import next_snapshot, read_manifest

AnyPath = str | os.PathLike[str]


class Workspace:
    """A folder that holds a team's data, indexed for questions."""

    def __init__(self, path: Path) -> None:
        manifest = read_manifest(path)
        self.path, self.sources = path, manifest.sources
        try:
            self._answerer: Answerer | None = Answerer(manifest.folder(path), english())
        except (OSError, ValueError, EOFError, RuntimeError) as error:
            raise EveraskError(
                f"The index in {path} cannot be read ({error}). Rebuild it with: everask init"
            ) from error

    @classmethod
    def create(cls, path: AnyPath, sources: AnyPath | Iterable[AnyPath], progress: Progress = silent) -> Self:
        """Load RDF files or folders, replacing what the workspace held. A failure leaves it as it was."""
        given = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
        files = find_files(given)
        progress("Loading the language model", None)
        encoder = shared_encoder()
        with next_snapshot(
            Path(path), [str(Path(source).expanduser().absolute()) for source in given]
        ) as folder:
            write_graph(folder, files, english(), progress)
            write_vocabulary(folder, Graph(folder), english(), encoder, progress)
        return cls(Path(path))

    @classmethod
    def open(cls, path: AnyPath) -> Self:
        return cls(Path(path))

    @property
    def answerer(self) -> Answerer:
        if self._answerer is None:
            raise EveraskError(f"The workspace {self.path} is closed. Open it again with Workspace.open.")
        return self._answerer

    def ask(self, question: str) -> Reply:
        return self.answerer.ask(question)

    def summary(self) -> Summary:
        """What the data holds, and a few questions that it can answer."""
        return summarise(self.answerer)

    def close(self) -> None:
        self._answerer = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
