"""Running the search on a set's questions, and marking its readings right or wrong."""

import random
import tempfile
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from everask import Workspace
from everask.answering.analysis import WIDE, GraphParse
from everask.answering.answerer import Answerer
from everask.answering.proposers.graph_search.steering import Target
from everask.answering.ranking.features import Features
from everask.answering.ranking.ranker import Floats, matrix
from everask.answering.ranking.statements import Statements
from everask.engines.graph.executor import answer_identity
from training import generation
from training.questions import Item, graph_file, read_items

_MOST_TO_VARY = 240


@dataclass
class Sample:
    """One question's readings."""

    graph: str
    item: Item
    names: list[str]
    rows: Floats
    scores: Floats
    """The F1 of each reading's answer."""
    rewards: Floats
    """The same, less for a reading that is right by accident."""
    answers: list[int]
    """Equal for readings with one answer."""
    unaided: int
    """How many of the readings, from the first, the search found without knowing the answer."""
    asked: str
    statements: list[str]
    """The question and each reading, as the cross-encoder is given them."""

    def features(self, index: int) -> dict[str, float]:
        return dict(zip(self.names, self.rows[index].tolist(), strict=True))


def _sample(name: str, item: Item, answerer: Answerer) -> tuple[Sample, GraphParse | None]:
    analysis = answerer.analyse(item.question)
    readings = analysis.readings()
    unaided, scores = len(readings), [0.0] * len(readings)
    if item.answers is not None:
        target = Target(item.answers, answerer.graph, answerer.language)
        scores = [target.f1(reading.proposal.result) for reading in readings]
        if max(scores, default=0) < 0.5:
            steered = [
                r
                for r in analysis.readings(target.nodes, width=WIDE)
                if target.f1(r.proposal.result) > 0.99 and not r.proposal.state.contrary
            ][:3]
            readings, scores = readings + steered, scores + [1.0] * len(steered)
    rewards = np.array(scores, np.float32) ** 2 * (np.array(scores) >= 0.5)
    if item.properties is not None:
        properties = answerer.graph.schema.properties
        # SQL also reads the keys that it joins on, and the names that it shows.
        keys = {p.iri for p in properties if "/table/" in p.iri and (p.identifies or "name" in p.label)}
        intended = np.array(
            [(generation.properties_of(r.proposal) ^ item.properties) <= keys for r in readings]
        )
        guessable = not item.answers or item.answers[0] in ("true", "false", "0", "1", "2", "3")
        rewards *= np.where(intended, 1, 0.01 if guessable else 0.2)
    rows: list[Features] = [reading.features for reading in readings]
    names = sorted({name for row in rows for name in row}) or ["none"]
    identities: dict[Hashable, int] = {}
    answers = [identities.setdefault(answer_identity(r.proposal.result), len(identities)) for r in readings]
    statements = Statements(analysis)
    texts = statements.question, [statements.of(reading.proposal) for reading in readings]
    sample = Sample(
        name,
        item,
        names,
        matrix(rows, names),
        np.array(scores, np.float32),
        rewards,
        answers,
        unaided,
        *texts,
    )
    return sample, readings[int(rewards.argmax())] if rewards.max(initial=0) > 0.99 else None


def collect(folder: Path, limit: int) -> list[Sample]:
    rng, samples = random.Random(folder.name), list[Sample]()
    with tempfile.TemporaryDirectory() as scratch:
        whole = Workspace.create(Path(scratch, "whole"), graph_file(folder)).answerer

        def add(items: Iterable[Item]) -> list[generation.Solved]:
            found = [_sample(folder.name, item, whole) for item in items]
            samples.extend(sample for sample, _ in found)
            return [generation.Solved(sample.item, right.proposal) for sample, right in found if right]

        solved = add(read_items(folder, whole, limit))
        size = min(len(solved), _MOST_TO_VARY)
        made = add(islice(generation.yes_no(rng.sample(solved, len(solved)), whole, rng), size // 6))
        add(generation.beyond_reach(solved))
        add(islice(generation.both_ways(whole, rng), 16))
        add(generation.swapped([s for s in solved + made if s.item.answers in (["true"], ["false"])], whole))

        orphans = generation.damage(Path(scratch, "less.nt"), solved, whole.graph, rng)
        damaged = Workspace.create(Path(scratch, "less"), Path(scratch, "less.nt")).answerer
        answers = {item.question: item.answers or [] for item, _ in solved}
        for item in rng.sample(orphans, min(len(orphans), size // 3)):
            target = Target(answers[item.question], damaged.graph, damaged.language)
            readings = damaged.analyse(item.question).readings()
            if all(target.f1(reading.proposal.result) < 0.5 for reading in readings[:10]):  # not stored twice
                samples.append(_sample(folder.name, item, damaged)[0])
    return samples
