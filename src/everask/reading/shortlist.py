"""Cheap clues to every relation for every pair, and the few that they leave for the entailment model."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from everask.progress import Progress
from everask.reading.corpus import Corpus, Sighting
from everask.reading.meanings import Matrix, encoder_for
from everask.reading.pattern_model import PatternModel
from everask.reading.patterns import OTHER
from everask.reading.type_clues import Flags, Indices, TypeClues
from everask.reading.wording_clues import WordingClues

_CELLS_A_BLOCK = 200_000
_MOST_RELATIONS, _LEAST_ODDS, _WRONG_CLASS = 3, -3.7, -2.5
_SMALL_TASK = 300
"""So many candidates are judged however poor their odds, since that takes only seconds."""


class Candidate(NamedTuple):
    pair: int
    relation: int
    log_odds: float
    wrong_class: bool
    clues: Matrix


class Clues:
    def __init__(self, corpus: Corpus, progress: Progress) -> None:
        self.corpus, relations = corpus, len(corpus.targets)
        progress("Comparing words and names", None)
        encoder = encoder_for(passage.text for passage in corpus.passages)
        self.wording, self.types = WordingClues(corpus, encoder), TypeClues(corpus, encoder)
        self._patterns = PatternModel([corpus.patterns(at) for at in range(len(corpus.ends))], relations)
        self._patterns.fit(corpus.known, corpus.refuted, progress)
        self._support = np.bincount([relation for _, relation in corpus.known], minlength=relations)
        self._typical = self._patterns.scores(
            np.arange(0, len(corpus.ends), 1 + len(corpus.ends) // 2000)
        ).mean(axis=0)
        self._related: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        for pair, relation in sorted(corpus.known):
            self._related[tuple(corpus.ends[pair].tolist())].append(relation)

    def _claims(self, sighting: Sighting) -> tuple[list[int], list[int]]:
        """By which relations the graph ties the object, and the subject, to other things in the sentence."""
        ids = self.corpus.entity_ids
        subject, target = ids[sighting.subject.key], ids[sighting.object.key]
        others = {ids[mention.key] for mention in sighting.passage.mentions} - {subject, target}
        return (
            [relation for other in others for relation in self._related.get((other, target), ())],
            [relation for other in others for relation in self._related.get((subject, other), ())],
        )

    def _of_pair(self, pair: int) -> dict[str, float]:
        sightings, (subject, target) = self.corpus.sightings[pair], self.corpus.ends[pair].tolist()
        closest = min(sightings, key=lambda s: len(s.context.between))
        return {
            "related": (subject, target) in self._related,
            "related in reverse": (target, subject) in self._related,
            "sightings": min(np.log(len(sightings)), 2.5),
            "subject first": sum(s.forward for s in sightings) / len(sightings),
            "subject opens": sum(s.subject is s.passage.mentions[0] for s in sightings) / len(sightings),
            "gap": np.log1p(len(closest.context.between)) / 2,
            "names in the gap": min(min(s.context.between.count(OTHER) for s in sightings), 3) / 2,
            "listed together": set(closest.context.between) <= {OTHER, ",", "and", "or", "、", "和"},
            "carried": all(s.passage.carried for s in sightings),
            "subject fit": max(s.subject.fit for s in sightings),
            "object fit": max(s.object.fit for s in sightings),
            "new subject": self.corpus.nodes[subject] < 0,
            "new object": self.corpus.nodes[target] < 0 and bool(closest.object.iri),
            "subject in lower case": closest.pair.subject.islower(),
        }

    def of(self, pairs: Indices) -> Matrix:
        """For each pair and relation, a row of clues."""
        found: dict[str, Matrix] = self.wording.clues(pairs.tolist()) | self.types.clues(pairs)
        taught = self._support > 0
        scores = self._patterns.scores(pairs)
        found["relations"] = np.log(np.full(1, len(taught), np.float32).clip(3, 300)) / 3
        found["examples"] = np.log1p(self._support.clip(0, 20)) / 2
        found["patterns"] = taught * (scores - self._typical).clip(-6, 12) / 4
        shares = log_softmax(np.where(taught, scores, -30), axis=1)
        found["patterns against rivals"] = taught * (1 + shares.clip(-8) / 8) * min(1, taught.sum() / 10)
        claimed, crowded = np.zeros((2, *scores.shape), np.float32)
        explained = np.zeros((len(pairs), 1), np.float32)
        for row, pair in enumerate(pairs.tolist()):
            sightings = self.corpus.sightings[pair][:8]
            for of_object, of_subject in map(self._claims, sightings):
                claimed[row, of_object] += 1 / len(sightings)
                crowded[row, of_subject] += 1 / len(sightings)
                explained[row] += bool(of_object) / len(sightings)
        found |= {
            "object is another's": claimed,
            "subject has another": crowded,
            "object explained": explained,
        }
        own = np.array([list(self._of_pair(pair).values()) for pair in pairs.tolist()], np.float32)
        columns = [*found.values(), *own.T[:, :, None]]
        return np.stack(
            [np.broadcast_to(column, scores.shape) for column in columns], dtype=np.float32
        ).transpose(1, 2, 0)

    def blocks(self) -> Iterator[tuple[Indices, Flags]]:
        """Some pairs at a time, and which relations are open for each: possible, and neither known nor refuted."""
        corpus, closed = self.corpus, defaultdict[int, list[int]](list)
        for pair, relation in corpus.known | corpus.refuted:
            closed[pair].append(relation)
        size = max(1, _CELLS_A_BLOCK // len(corpus.targets))
        for start in range(0, len(corpus.ends), size):
            pairs = np.arange(start, min(start + size, len(corpus.ends)))
            is_open = self.types.possible(pairs)
            for row, pair in enumerate(pairs.tolist()):
                is_open[row, closed.get(pair, [])] = False
            yield pairs, is_open


def network(name: str, clues: Matrix, shipped: Mapping[str, Matrix]) -> Matrix:
    """The log odds that each fact is true, by the shipped network of this name."""
    weights = {key.removeprefix(f"{name}."): array for key, array in shipped.items()}
    hidden = np.maximum(clues.reshape(-1, clues.shape[-1]) @ weights["hidden"] + weights["hidden_bias"], 0)
    log_odds: Matrix = (hidden @ weights["output"] + weights["output_bias"]).reshape(clues.shape[:-1])
    return log_odds


def shortlist(clues: Clues, weights: Mapping[str, Matrix], progress: Progress) -> list[Candidate]:
    found: list[Candidate] = []
    for pairs, is_open in clues.blocks():
        progress("Shortlisting facts", pairs[0] / len(clues.corpus.ends))
        wrong = clues.types.wrong_class(pairs)
        rows = clues.of(pairs)
        odds = np.where(is_open, network("shortlist", rows, weights) + _WRONG_CLASS * wrong, -np.inf)
        best = np.argsort(-odds, axis=1, kind="stable")[:, :_MOST_RELATIONS]
        found += [
            Candidate(
                int(pairs[row]),
                relation,
                float(odds[row, relation]),
                bool(wrong[row, relation]),
                rows[row, relation].copy(),
            )
            for row, relations in enumerate(best.tolist())
            for relation in relations
            if is_open[row, relation]
        ]
        found.sort(key=lambda candidate: -candidate.log_odds)
        found[_SMALL_TASK:] = [c for c in found[_SMALL_TASK:] if c.log_odds > _LEAST_ODDS]
    return sorted(found, key=lambda candidate: candidate[:2])
