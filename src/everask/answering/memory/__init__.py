"""What a workspace has learned, in the form that answering uses."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from everask.answering.analysis import Analysis
from everask.answering.linking.matching import Meaning
from everask.answering.linking.mentions import Mention, Spelling
from everask.answering.memory.anchoring import Anchoring
from everask.answering.memory.bank import NAME, NUMBER, Bank, Neighbourhood
from everask.answering.memory.digest import Digest, Fit
from everask.answering.memory.formulas import formula_for
from everask.answering.memory.lexicon import Lexicon
from everask.answering.memory.model import Model, Sketch
from everask.answering.memory.select_bank import Recalled, SelectBank
from everask.answering.memory.similarity import Form, FormIndex
from everask.answering.memory.templates import Template, TemplateBank
from everask.answering.memory.terms import Terms
from everask.answering.ranking.ranker import Floats
from everask.engines.graph.graph import Graph
from everask.engines.graph.names import Role
from everask.engines.sql.relations import relations_of
from everask.language.language import chinese, english
from everask.language.question import Question
from everask.language.tokens import fold
from everask.models.encoder import Vectors
from everask.query import algebra as q
from everask.query.relational import Aggregate, Expression, Field


def question_key(text: str) -> str:
    """Without case, accents, spacing and closing punctuation; symbols inside may tell names apart."""
    return " ".join(re.sub(r"[\s?.!。]+$", "", fold(text).replace("’", "'")).split())


class Memory:
    def __init__(
        self, vector: Callable[[str], Vectors], model: Model, digests: Iterable[Digest], anchoring: Anchoring
    ) -> None:
        empty = english().empty | chinese().empty

        def keywords(form: Form) -> list[str]:
            return [word for word in form if word not in empty and word not in (NAME, NUMBER)]

        self.model = model
        self.lexicon, self.templates, self.bank = Lexicon(), TemplateBank(), Bank(FormIndex(keywords, vector))
        self.select_bank = SelectBank(FormIndex(keywords, vector), anchoring)
        self.terms, self._anchoring = Terms(anchoring), anchoring
        self.conditions = self.terms.conditions
        self.chancy: set[str] = set()
        """The patterns of lessons that may have fitted by chance."""
        self.digests: dict[int, Digest] = {}
        self.by_question: defaultdict[str, list[Digest]] = defaultdict(list)
        for digest in digests:
            self.add(digest)

    def meanings(self, question: Question, graph: Graph) -> Iterator[Meaning]:
        """The lexicon's, and the terms that were defined as a column or its total."""
        yield from self.lexicon.meanings(question, graph)
        for span, formula in self.formulas(question):
            match formula:
                case Field(table, column) | Aggregate("sum", (Field(table, column),), None, ()):
                    iri = relations_of(graph).model.table(table).column(column).iri
                    yield Meaning(span, graph.traits_of(iri or ""), 1, False)

    def nicknames(self, question: Question, graph: Graph) -> Iterator[Mention]:
        for span, _, name in self.terms.defined(question):
            if isinstance(name, q.Entity | q.Value) and (nodes := tuple(graph.store.find(name).tolist())):
                role = Role.NAME if isinstance(name, q.Entity) else Role.VALUE
                yield Mention(
                    span, nodes, role, Spelling.SAME, 1, rearranged=False, ordinary=False, verbatim=True
                )

    def selects(self, analysis: Analysis) -> list[Recalled]:
        """Those that lessons propose for the question, with its own values in them; the strongest first."""
        return self.select_bank.recalled(analysis, self.model.mixture)

    def formulas(self, question: Question) -> list[tuple[range, Expression]]:
        """The words of each defined term in the question, and what they stand for in today's data.

        A named condition is a boolean expression, and so is a nickname: "the boss" is `Name = 'Bob Ray'`.
        """
        found = []
        for span, definition, _ in self.terms.defined(question):
            stored = definition.select or definition.query
            if stored and (formula := formula_for(stored, self._anchoring)):
                found.append((span, formula))
        return found

    def fits(self, digest: Digest) -> list[tuple[Fit, float]]:
        return list(digest.weighted(self.model.shares.get(digest.lesson)))

    def best_query(self, digest: Digest) -> str | None:
        """The stored query that the lesson most likely means."""
        if digest.select:
            return digest.select
        confirmed = [pair for pair in self.fits(digest) if pair[1] > 0]
        return max(confirmed, key=lambda pair: pair[1])[0].query if confirmed else None

    def templates_of(self, digest: Digest) -> list[tuple[Template, float]]:
        return [(fit.template, share) for fit, share in self.fits(digest) if fit.template and share > 0.2]

    def add(self, digest: Digest) -> None:
        self.digests[digest.lesson] = digest
        if digest.definition:
            self.terms.definitions[digest.definition.phrase] = digest.definition
            return
        self.by_question[digest.key].append(digest)
        for select in digest.selects:
            self.select_bank.add(select)
        for gap in digest.gaps:
            self.terms.add(gap)
        fits = [(fit, share) for fit, share in self.fits(digest) if fit.pattern]
        for fit, share in fits:
            self.bank.add(fit.form, fit.pattern, share)
            self.chancy.update([fit.pattern] if fit.chancy else [])
        for template, share in self.templates_of(digest):
            self.templates.add(template, share)
        if confirmed := [(fit, share) for fit, share in fits if share > 0]:
            likeliest = max(confirmed, key=lambda pair: pair[1])[0]
            self.lexicon.add(
                likeliest.form, [(entry, share) for fit, share in confirmed for entry in fit.entries]
            )

    def recall(
        self, sketches: Sequence[Sketch], around: Callable[[Form], Neighbourhood], own: Digest | None = None
    ) -> Floats:
        """The features in `model.RECALLED`, for each reading. The lesson `own` is left out."""
        counted = {fit.pattern: max(share, 0) for fit, share in self.fits(own)} if own else {}
        on_last_step: defaultdict[tuple[Form, str], float] = defaultdict(float)
        for form, pattern, steps in {sketch[:3] for sketch in sketches}:
            on_last_step[form, steps[-1]] += around(form).votes.get(pattern, 0)
        rows = []
        for form, pattern, steps, _ in sketches:
            near = around(form)
            tables = (near.same_form, near.same_keywords, near.votes, near.closest)
            count = max(self.bank.counts.get(pattern, 0) - counted.get(pattern, 0), 0)
            rest = on_last_step[form, steps[-1]], near.rejected.get(pattern, 0), math.log1p(count)
            rows.append([*(table.get(pattern, 0) for table in tables), *rest])
        return np.array(rows, np.float32)
