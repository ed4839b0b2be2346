"""Weak supervision: from a question and its answer to the queries that may have been meant."""

from collections.abc import Callable, Hashable
from functools import partial

import numpy as np

from everask.answering.analysis import WIDE, Analysis, GraphParse
from everask.answering.answerer import Answerer
from everask.answering.memory import question_key
from everask.answering.memory.anchoring import Lost
from everask.answering.memory.answers import SEPARATOR, Answers
from everask.answering.memory.digest import Digest, Fit
from everask.answering.memory.terms import Gap, threshold
from everask.answering.proposers.graph_search.states import Defined, Proposal, Use
from everask.answering.proposers.graph_search.steering import Target
from everask.answering.proposers.retrieval import Retrieval
from everask.answering.ranking.ranker import Floats, shipped_ranker
from everask.engines.graph import rdf
from everask.engines.graph.executor import answer_identity
from everask.engines.graph.user_sparql import SparqlRunner
from everask.errors import EveraskError, Incomplete, Unavailable
from everask.journal import Lesson
from everask.learning import induction, thresholds
from everask.learning.alignment import align
from everask.learning.cases import Case
from everask.query import algebra as q
from everask.query import codec
from everask.query.codec import AnyQuery
from everask.query.relational import Select

ENOUGH = 0.33
"""The F1 from which a query is taken to explain a list of answers, which may be partly wrong or short."""
_MOST_FITS, _MOST_STEERED, _PER_PART, _NAMED_BY_USER = 6, 12, 0.5, 4


def rewards(scores: Floats) -> Floats:
    """Near 1 for the readings that come closest to the answer."""
    best = max(float(np.nanmax(scores, initial=0)), ENOUGH)
    earned: Floats = np.where(scores >= ENOUGH, (scores / best) ** 6, np.isnan(scores)).astype(np.float32)
    return earned


class Supervisor:
    def __init__(self, answerer: Answerer, sparql: SparqlRunner) -> None:
        self._answerer, self._graph, self._sparql = answerer, answerer.graph, sparql
        self._anchoring = answerer.anchoring

    def explain(
        self, lesson: Lesson, allows: Callable[[q.Query], bool] = lambda query: True
    ) -> tuple[Digest, Case | None]:
        """By the rule search. A query that `allows` refuses counts as wrong, whatever its answer."""
        key = question_key(lesson.question)
        try:
            with self._graph.asking():
                fits, case, gaps = self._explain(lesson, allows)
        except Lost:
            # Its answer is no guide either, so it is kept as it is until its thing returns.
            return Digest(lesson.id, key, (Fit(lesson.queries[0], (), "", 1),), 1), None
        except Incomplete as error:
            return self._verbatim(lesson) or Digest(lesson.id, key, (), problem=error.args[0]), None
        except Unavailable:
            raise  # the lesson is not at fault, so it is tried again
        except EveraskError as error:
            return self._verbatim(lesson) or Digest(lesson.id, key, (), problem=str(error)), None
        f1, likeliest = float(np.nanmax(case.scores, initial=0)), codec.loads(fits[0].query)
        if (verbatim := self._verbatim(lesson)) and (
            case.scores[case.fits[0]] < 0.99 or _constants(likeliest) != _constants(self.queries(lesson)[0])
        ):
            return verbatim, None
        return Digest(lesson.id, key, tuple(fits), f1, None, tuple(gaps)), case

    def _verbatim(self, lesson: Lesson) -> Digest | None:
        """A picked query that the words do not lead to, as when a condition was changed, is not generalised.

        Another query that happens to give its answer would teach the wrong thing.
        """
        if lesson.kind not in ("picked", "edited") or not self._anchoring.usable(lesson.queries[0]):
            return None
        return Digest(lesson.id, question_key(lesson.question), (Fit(lesson.queries[0], (), "", 1),), 1)

    def _explain(
        self, lesson: Lesson, allows: Callable[[q.Query], bool]
    ) -> tuple[list[Fit], Case, list[Gap]]:
        analysis, retrieval, readings = self._graph.gathered(partial(self._answerer.search, lesson.question))
        unaided, gaps = len(readings), list[Gap]()
        if lesson.kind == "rejected":
            wrong = Answers(self._graph, map(self._anchoring.result, self.queries(lesson)))
            scores = [0 if r.proposal.result in wrong else np.nan for r in readings]
            if 0 not in scores:
                raise EveraskError("none of the rejected answers is proposed any more")
        else:
            target = self._target(lesson)

            def f1(proposal: Proposal) -> float:
                return score if (score := target.f1(proposal.result)) and allows(proposal.query) else 0

            best = max((f1(reading.proposal) for reading in readings), default=0)
            exact = (r.proposal.parts for r in readings if f1(r.proposal) >= 0.99)
            if all(any(part.use == Use.TERM for part in parts) for parts in exact):
                gaps = list(thresholds.gaps(analysis, readings, target.nodes))
            for gap in gaps if best < 0.99 else ():
                at, step = (
                    analysis.question.lemmas.index(gap.phrase),
                    self._graph.store.step_ids[q.Step(gap.iri)],
                )
                analysis.terms = [Defined(range(at, at + 1), threshold(gap), step)]
            if best < 0.99:
                bar = max(best + 0.01, ENOUGH)
                steered = self._graph.gathered(
                    lambda: analysis.readings(target.nodes, width=WIDE, wanted=lambda p: f1(p) >= bar)
                )
                steered.sort(key=lambda r: (-f1(r.proposal), len(r.proposal.parts)))
                readings += steered[:_MOST_STEERED]
            scores = [f1(reading.proposal) for reading in readings]
            if max(scores, default=0) < ENOUGH:
                raise EveraskError(_why_not(analysis, target))

        ranker, sketches = shipped_ranker(), [retrieval.sketch(reading) for reading in readings]
        own, identities = retrieval.own_features(readings), dict[Hashable, int]()
        answers = [
            identities.setdefault(answer_identity(r.proposal.result), len(identities)) for r in readings
        ]
        doubts = np.array([ranker.doubt(reading.features) for reading in readings], np.float32)
        case = Case(sketches, own, np.array(scores, np.float32), doubts, answers, unaided, [])
        features = retrieval.with_recalled(own, sketches)
        chances = self._answerer.memory.model.probabilities(features, sketches)
        shares = (
            self._rejections(case, chances)
            if lesson.kind == "rejected"
            else self._shares(lesson, readings, case, chances)
        )
        case.fits.extend(shares)
        if lesson.kind == "edited" and _ignores_words(readings[case.fits[0]]):
            raise EveraskError("it leaves out part of the question")  # so it holds for this question alone
        return (
            [
                self._fit(lesson, analysis, retrieval, readings[i], case, i, share)
                for i, share in shares.items()
            ],
            case,
            gaps,
        )

    def queries(self, lesson: Lesson) -> list[AnyQuery]:
        """Those that hold in today's data. Where the schema is another, the lesson's answers may still serve."""
        found = []
        for stored in lesson.queries:
            try:
                query = self._anchoring.followed(stored)
            except Lost as lost:
                if lesson.kind == "rejected" or (lost.cause == "unfit" and lesson.answers is not None):
                    continue
                raise
            if lesson.kind != "rejected" or self._anchoring.is_still_wrong(stored, query):
                found.append(query)
        return found

    def _target(self, lesson: Lesson) -> Target:
        """What the query gives on today's data comes before the answers that were written down."""
        graph, language, answers = self._graph, self._answerer.language, lesson.answers
        for query in self.queries(lesson):
            if not isinstance(query, Select):
                return Target.of_result(graph.walk().run(query), graph, language)
        if lesson.sparql:
            try:
                answers = self._sparql.answers(lesson.sparql) or answers
                if answers is None:
                    raise EveraskError(
                        "its SPARQL gives no rows; check its IRIs, or give an empty list of answers"
                    )
            except EveraskError:
                if answers is None:
                    raise
        if answers is None:
            raise EveraskError("it has neither answers nor a query that fits the data")
        target = Target(answers, graph, language)
        if lesson.kind == "typed" and target.absent and not target.is_figure:
            spelled_out = Target([name for text in answers for name in self._as_meant(text)], graph, language)
            return target if spelled_out.absent else spelled_out
        return target

    def _as_meant(self, typed: str) -> list[str]:
        """People part names with commas, and shorten one that is unmistakable."""
        graph, found = self._graph, list[str]()
        is_whole = not Target([typed], graph, self._answerer.language).absent
        for text in [typed] if is_whole else filter(None, map(str.strip, SEPARATOR.split(typed))):
            analysis = self._answerer.analyse(text)
            whole = {
                m.nodes
                for m in analysis.mentions
                if len(m.span) == len(analysis.question.words) and m.rivals == 1
            }
            is_known = not Target([text], graph, self._answerer.language).absent
            found.append(text if is_known or len(whole) != 1 else graph.store.text(whole.pop()[0]))
        return found

    def _shares(
        self, lesson: Lesson, readings: list[GraphParse], case: Case, chances: Floats
    ) -> dict[int, float]:
        """The words and the other lessons decide among the queries that fit; a smaller one is likelier."""
        earned, odds = rewards(case.scores), dict[tuple[object, ...], tuple[float, int]]()
        own = self.queries(lesson)
        for index in np.flatnonzero(earned > 0.2).tolist():
            proposal = readings[index].proposal
            named = proposal.query in own or (
                bool(lesson.sparql)
                and all(
                    rdf.local_name(self._graph.iri_of(p.trait)) in (lesson.sparql or "")
                    for p in proposal.parts
                )
            )
            weight = (
                earned[index]
                * (chances[index] + 1e-12) ** 0.7
                * np.exp(_NAMED_BY_USER * named - _PER_PART * len(proposal.parts))
            )
            odds[case.sketches[index]] = max(odds.get(case.sketches[index], (0, 0)), (float(weight), index))
        kept = sorted(odds.values(), reverse=True)[:_MOST_FITS]
        return {index: max(weight / sum(w for w, _ in kept), 1e-4) for weight, index in kept}

    @staticmethod
    def _rejections(case: Case, chances: Floats) -> dict[int, float]:
        """The likeliest reading of each rejected answer."""
        by_answer = {
            case.answers[index]: index for index in chances.argsort().tolist() if case.scores[index] == 0
        }
        return dict.fromkeys(by_answer.values(), -1)

    def _fit(
        self,
        lesson: Lesson,
        analysis: Analysis,
        retrieval: Retrieval,
        reading: GraphParse,
        case: Case,
        index: int,
        share: float,
    ) -> Fit:
        said = (
            said.text
            for anchors in map(codec.anchors_of, lesson.queries)
            if anchors
            for said in anchors.dates
        )
        texts = [*said, lesson.question, *self._answerer.memory.terms.dated_texts()]
        fit = Fit(
            self._anchoring.stored(reading.proposal.query, texts),
            case.sketches[index].form,
            case.sketches[index].pattern,
            share,
        )
        # Many queries count five things. One that the words do not call for must not give them meanings.
        is_bare = (
            lesson.kind in ("typed", "example")
            and not lesson.sparql
            and isinstance(reading.proposal.query, q.Count | q.Ask)
        )
        if (
            is_bare
            and max(reading.features[name] for name in ("left_most", "count_unasked", "returns_unsaid")) > 0.5
        ):
            return fit._replace(chancy=True)
        if share < 0.02:
            return fit
        aligned = align(analysis, reading)
        tree = retrieval.tree([mention.span for mention in reading.proposal.state.mentions])
        entries = tuple(induction.entries(analysis, reading, aligned))
        return fit._replace(entries=entries, template=induction.template(analysis, reading, aligned, tree))


def _ignores_words(reading: GraphParse) -> bool:
    return reading.features["left_most"] > 0.3 or any(
        n.startswith("unplaced") and v for n, v in reading.features.items()
    )


def _constants(query: codec.StoredQuery) -> set[object]:
    kinds = q.Entity | q.Value | q.Compare | q.Containing
    return {part for part in codec.parts(query) if isinstance(part, kinds)}


def _why_not(analysis: Analysis, target: Target) -> str:
    problems = analysis.question.language.problems
    if target.absent and not len(target.nodes) and not target.is_figure:
        return problems["absent"].format(x=target.absent[0][:60])
    if not analysis.mentions:
        return problems["unnamed"]
    names = ", ".join(
        dict.fromkeys(f'"{analysis.question.quote(m.span)}"' for m in analysis.clear or analysis.mentions[:1])
    )
    return problems["unreached"].format(x=names)
