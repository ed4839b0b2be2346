"""What was made of one lesson. It is derived, and can be made again from the journal."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from everask.answering.memory.lexicon import Entry
from everask.answering.memory.select_templates import SelectTemplate
from everask.answering.memory.similarity import Form
from everask.answering.memory.templates import Node, Template
from everask.answering.memory.terms import Definition, Gap


class Fit(NamedTuple):
    """A query that gives the lesson's answer, or one that the user rejected."""

    query: str
    form: Form
    pattern: str
    """Empty for a query that the words do not lead to, which then answers this question alone."""
    share: float
    """The chance that it is the one meant; negative for a rejection."""
    entries: tuple[Entry, ...] = ()
    template: Template | None = None
    chancy: bool = False


class Digest(NamedTuple):
    lesson: int
    key: str
    """The same for two spellings of one question."""
    fits: tuple[Fit, ...]
    f1: float = 0
    """How well the best fit gives the lesson's answer."""
    problem: str | None = None
    """Why no query was found."""
    gaps: tuple[Gap, ...] = ()
    definition: Definition | None = None
    select: str = ""
    """The stored `Select` that answers the question, if one does. The fits are then what the search makes of it."""
    selects: tuple[SelectTemplate, ...] = ()
    """Its template, and those of the `Select`s that it shows to be wrong."""
    # The learner adds these, which are never stored.
    rejected: tuple[str, ...] = ()
    """The queries whose answers were marked wrong, the best first."""
    is_withheld: bool = False

    def weighted(self, shares: Sequence[float] | None) -> Iterator[tuple[Fit, float]]:
        return zip(
            self.fits,
            shares if shares and len(shares) == len(self.fits) else (f.share for f in self.fits),
            strict=True,
        )

    @property
    def queries(self) -> list[str]:
        """Those that may have been meant."""
        return [self.select] if self.select else [fit.query for fit in self.fits if fit.share > 0.2]

    def to_json(self) -> str:
        return json.dumps(self[:9], separators=(",", ":"))

    @staticmethod
    def from_json(text: str) -> "Digest":
        lesson, key, rows, f1, problem, gaps, definition, *rest = json.loads(text)
        select, selects = rest or ("", [])  # an earlier release stored neither
        fits = tuple(
            Fit(
                query,
                tuple(form),
                pattern,
                share,
                tuple(Entry(*entry) for entry in entries),
                template and Template(template[0], tuple(Node(*node) for node in template[1]), template[2]),
                chancy,
            )
            for query, form, pattern, share, entries, template, chancy in rows
        )
        return Digest(
            lesson,
            key,
            fits,
            f1,
            problem,
            tuple(Gap(*gap) for gap in gaps),
            definition and Definition(*definition),
            select,
            tuple(map(SelectTemplate.from_json, selects)),
        )
