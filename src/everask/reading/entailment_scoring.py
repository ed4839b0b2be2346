"""Putting the shortlisted facts to the entailment model, sentence by sentence."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby

from everask.progress import Progress
from everask.reading.corpus import Sighting
from everask.reading.hypotheses import wordings
from everask.reading.judge import Judge, Question, answers
from everask.reading.patterns import OTHER, Stance
from everask.reading.shortlist import Candidate, Clues
from everask.reading.store import Store
from everask.reading.workers import Workers

_QUESTIONS_A_TASK, _MOST_SENTENCES, _HOPELESS = 200, 3, -3.5


@dataclass
class Case:
    candidate: Candidate
    sightings: list[Sighting]
    """Its most promising sentences."""
    said: float
    """How well the first of them matches the relation's label."""
    disputed: bool
    """Whether some sentence denies it."""
    verdicts: list[tuple[Sighting, float]] = field(default_factory=list)
    """The entailment model's log odds."""


def cases_of(candidates: Sequence[Candidate], clues: Clues) -> list[Case]:
    corpus, cases = clues.corpus, []
    for pair, own in groupby(candidates, lambda candidate: candidate.pair):
        sightings = corpus.sightings[pair]
        matches = clues.wording.by_sighting(sightings)
        flaws = [
            2 * (s.context.stance != Stance.STATED) + 2 - s.subject.fit - s.object.fit
            + 0.01 * len(s.context.between) + 0.1 * (s.context.between.count(OTHER) + s.passage.carried)
            for s in sightings
        ]  # fmt: skip
        denials = [at for at, sighting in enumerate(sightings) if sighting.context.stance == Stance.DENIED]
        for candidate in own:
            said = matches[:, candidate.relation]
            order = (flaws - said).argsort(kind="stable").tolist()
            best = list({sightings[at].passage.text: at for at in reversed(order)}.values())
            best = sorted(best, key=order.index)[:_MOST_SENTENCES]
            disputed = bool((said[denials] > 0.7).any())
            cases.append(Case(candidate, [sightings[at] for at in best], float(said[best[0]]), disputed))
    return cases


class Hearing:
    def __init__(self, judge: Judge, store: Store, workers: Workers, progress: Progress) -> None:
        self._judge, self._store, self._workers, self._progress = judge, store, workers, progress

    def hear(self, cases: Sequence[Case], clues: Clues) -> None:
        """Each case's best sentence; then, unless it is hopeless, other wordings, with its other sentences."""
        relations = [target.relation for target in clues.corpus.targets]
        cases = [case for case in cases if self._judge.reads(case.sightings[0].passage.text)]

        def put(activity: str, wanted: list[tuple[Case, Sighting, int]]) -> None:
            questions = [
                self._judge.question(sighting.pair, relations[case.candidate.relation], wording)
                for case, sighting, wording in wanted
            ]
            for (case, sighting, _), log_odds in zip(wanted, self._answers(activity, questions), strict=True):
                case.verdicts.append((sighting, log_odds))

        put("Judging sentences", [(case, case.sightings[0], 0) for case in cases])
        hopeful = [
            case for case in cases if case.verdicts[0][1] + min(case.candidate.log_odds, 2) > _HOPELESS
        ]
        further = [(case, s, at) for case in hopeful for at, s in enumerate(case.sightings) if at]
        further += [
            (case, case.sightings[0], 1)
            for case in hopeful
            if len(case.sightings) == 1 and len(wordings(relations[case.candidate.relation])) > 1
        ]
        put("Weighing further evidence", further)

    def _answers(self, activity: str, questions: list[Question]) -> list[float]:
        """Answers are kept, so a second reading asks only what is new."""
        keys = list(map(self._judge.key, questions))
        new = [
            (k, q)
            for k, q in dict(zip(keys, questions, strict=True)).items()
            if self._store.judgement(k) is None
        ]
        batches = [new[start : start + _QUESTIONS_A_TASK] for start in range(0, len(new), _QUESTIONS_A_TASK)]
        tasks = (([key for key, _ in batch], [question for _, question in batch]) for batch in batches)
        if batches:
            self._progress(activity, None)
        for done, (own, found) in enumerate(self._workers.run(partial(answers, self._judge.name), tasks), 1):
            self._store.add_judgements(zip(own, found, strict=True))
            self._progress(activity, done / len(batches))
        return [self._store.judgement(key) or 0.0 for key in keys]
