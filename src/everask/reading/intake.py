"""Taking documents into the store, a chunk at a time, but for those that it has."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from hashlib import file_digest, sha256
from itertools import islice
from pathlib import Path

from everask.errors import EveraskError
from everask.progress import Progress
from everask.reading.documents import MOST_BYTES, Paragraph, documents_in, paragraphs
from everask.reading.passages import annotate
from everask.reading.store import Store
from everask.reading.workers import Workers

_PARAGRAPHS_A_CHUNK = 40


def _digest(path: Path) -> str:
    """Empty for a file that is going to be refused."""
    try:
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest() if path.stat().st_size <= MOST_BYTES else ""
    except OSError:
        return ""


class Intake:
    def __init__(self, store: Store, snapshot: Path, progress: Progress) -> None:
        self._store, self._snapshot, self._progress = store, snapshot, progress
        self._names = _digest(snapshot / "names.trie") or snapshot.name
        """Mentions are found anew when the graph has other names."""
        self._unfinished: dict[str, tuple[str, list[str]]] = {}
        self.skipped: list[str] = []
        """Why some documents in a folder could not be read."""

    def take(self, paths: Sequence[Path], workers: Workers) -> None:
        given = [path.expanduser().resolve() for path in paths]
        files = list(dict.fromkeys(file for path in given for file in documents_in(path)))
        run = workers.seeing(self._snapshot).run
        for digest, passages in run(partial(annotate, self._snapshot), self._tasks(files, set(given))):
            self._store.add_chunk(digest, passages)
            self._finish()
        self._finish()
        known = map(Path, self._store.paths())
        self._store.forget(str(p) for p in known if any(map(p.is_relative_to, given)) and not p.exists())

    def _finish(self) -> None:
        """A document replaces its old self only when all of its chunks are there."""
        for path, (stamp, chunks) in list(self._unfinished.items()):
            if all(map(self._store.has_chunk, reversed(chunks))):
                self._store.set_document(path, stamp, chunks)
                del self._unfinished[path]

    def _tasks(self, files: list[Path], named: set[Path]) -> Iterator[tuple[str, list[Paragraph]]]:
        for number, file in enumerate(files):
            stamp, chunks, taken = f"{_digest(file)} {self._names}", [], 0
            if self._store.stamp(str(file)) == stamp:
                continue
            try:
                stream = paragraphs(file)
                while chunk := list(islice(stream, _PARAGRAPHS_A_CHUNK)):
                    share = min(1, taken / max(1, file.stat().st_size))
                    self._progress(f"Reading {file.name}", (number + share) / len(files))
                    taken += sum(len(paragraph.text.encode()) for paragraph in chunk)
                    chunks.append(sha256(json.dumps([self._names, chunk]).encode()).hexdigest())
                    if not self._store.has_chunk(chunks[-1]):
                        yield chunks[-1], chunk
            except EveraskError as error:
                if file in named:
                    raise
                self.skipped.append(str(error))
            else:
                self._unfinished[str(file)] = stamp, chunks
