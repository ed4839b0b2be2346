"""Keeping an answerer's mined_lexicon in step with what was read and with the concept store."""

from pathlib import Path

from everask.answering.answerer import Answerer
from everask.answering.linking.mined_lexicon import PHRASES, write_phrases
from everask.reading.reader import Reader
from everask.snapshots import CONCEPTS, READING


class WordSources:
    def __init__(self, workspace: Path, answerer: Answerer, reader: Reader) -> None:
        self._folder, self._concepts = workspace / READING, workspace / CONCEPTS
        self._phrasebook, self._reader = answerer.mined_lexicon, reader
        try:
            self._load()
        except ValueError:  # damaged, and derived from what was read
            self.renew()

    def _load(self) -> None:
        self._loaded, synonyms = self._stamp(), None
        if self._concepts.exists():
            from everask.topics.concepts.store import ConceptStore

            synonyms = ConceptStore(self._concepts).synonyms
        self._phrasebook.load(self._folder, synonyms)

    def _stamp(self) -> tuple[float, bool]:
        phrases = self._folder / PHRASES
        return phrases.exists() and phrases.stat().st_mtime, self._concepts.exists()

    def renewed_at(self) -> float:
        """When documents were last read or scored, in seconds since 1970."""
        return self._stamp()[0]

    def is_current(self) -> bool:
        return self._stamp() == self._loaded

    def renew(self) -> None:
        """From the last reading."""
        write_phrases(self._folder, self._reader.phrases())
        self._load()
