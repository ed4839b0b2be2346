"""Studies of reading, beyond what its scorer measures.

python -m benchmarks.reading patterns DATA SCRATCH   weighted MAP of the pattern models on webnlg
python -m benchmarks.reading slots DATA SCRATCH      zero-shot F1 on uwre's test relations
python -m benchmarks.reading grow DATA SCRATCH       growing a graph from conll04, which no shipped weight saw
python -m benchmarks.reading speed DATA SCRATCH      what judging every pair and relation of webnlg would take
"""

import argparse
import json
import random
import re
import time
from collections import defaultdict
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from everask.reading import Pair, Relation, RelationClassifier
from everask.reading.judge import Judge, answers
from everask.reading.mentions import MentionFinder
from everask.reading.pattern_model import PatternModel
from everask.reading.patterns import is_content
from everask.reading.reader import Reader
from training.reading.examples import described, rows
from training.reading.tasks import Task, thinned, webnlg
from training.reading.weights import corpus_of, true_cells

Figures = dict[str, Any]
_MODELS = {
    "machine": {},
    "no_context": {"contextual": False},
    "matrix": {"contextual": False, "biased": False},
}


def _average_precision(scores: np.ndarray, true: np.ndarray) -> float:
    hits = true[np.argsort(-scores, kind="stable")]
    return float((hits.cumsum() / np.arange(1, len(hits) + 1))[hits].mean())


def patterns(data: Path, scratch: Path) -> Figures:
    """Each relation ranks every pair that the whole graph does not give it; the dropped facts are right."""
    task = webnlg(data)
    corpus = corpus_of(task, scratch / "webnlg")
    known = random.Random(0).sample(sorted(corpus.known), len(corpus.known))
    is_true, is_open = np.zeros((2, len(corpus.ends), len(corpus.targets)), bool)
    is_true[tuple(np.array(sorted(true_cells(task, corpus) - corpus.known)).T)] = True
    is_open[:, sorted({relation for _, relation in known})] = True
    is_open[tuple(np.array(known).T)] = False
    sizes = (is_true & is_open).sum(axis=0)
    figures: Figures = {"pairs": len(corpus.ends), "known": len(known), "relations": int((sizes > 0).sum())}
    given = {"one": list({cell[1]: cell for cell in known}.values())}
    given |= {str(share): known[: len(known) * share // 100] for share in (10, 50, 100)}
    counts = [corpus.patterns(pair) for pair in range(len(corpus.ends))]
    for name, options in _MODELS.items():
        for amount, facts in given.items():
            scores = (
                PatternModel(counts, len(corpus.targets), **options).fit(facts).scores(np.arange(len(counts)))
            )
            found = [
                _average_precision(scores[is_open[:, r], r], is_true[is_open[:, r], r])
                for r in sizes.nonzero()[0]
            ]
            figures.setdefault(name, {})[amount] = round(100 * np.average(found, weights=sizes[sizes > 0]), 1)
    return figures


def _candidates(text: str, head: tuple[int, int], finder: MentionFinder) -> list[tuple[int, int]]:
    """Names, dates and numbers, and runs of lower-case content words."""
    spans = [mention.span for mention in finder.find(finder.read(text))]
    for is_run, words in groupby(
        re.finditer(r"[\w-]+|\S", text), lambda w: w[0].islower() and is_content(w[0])
    ):
        run = list(words)
        spans += [(run[0].start(), run[-1].end())] * is_run
    return [span for span in spans if span[1] <= head[0] or span[0] >= head[1]]


def slots(data: Path, scratch: Path, sample: int = 400) -> Figures:
    """Only the relation's label is given. A tail is right if its words are an answer's, as a set."""
    with Task([], set(), set(), {"nothing": None}, {}).workspace(scratch / "empty") as workspace:
        finder = MentionFinder(workspace.answerer.graph, workspace.answerer.vocabulary)
    counts = defaultdict[str, int](int)
    for row in random.Random(0).sample(list(rows(data / "uwre", "test")), sample):
        text, head = row["text"], (row["head"]["start"], row["head"]["end"])
        pairs = [Pair(text, head, span) for span in _candidates(text, head, finder)]
        chances = RelationClassifier([Relation(row["asked"], row["asked"])]).probabilities(pairs)[:, 0]
        tail = pairs[chances.argmax()].object if pairs and chances.max() > 0.5 else None
        right = (
            [{*re.findall(r"\w+", answer.lower())} for answer in row["answers"]] if row["relation"] else []
        )
        counts["given"] += tail is not None
        counts["wanted"] += bool(right)
        counts["right"] += tail is not None and {*re.findall(r"\w+", tail.lower())} in right
    return _scores(**counts)


def _scores(right: int, given: int, wanted: int) -> Figures:
    shares = {
        "precision": right / max(given, 1),
        "recall": right / wanted,
        "f1": 2 * right / (given + wanted),
    }
    return {"given": given} | {name: round(100 * share, 1) for name, share in shares.items()}


def grow(data: Path, scratch: Path) -> Figures:
    documents, known = list(rows(data / "conll04", "test")), described(data / "conll04")
    graphs, figures = {"half": (0.5, 1, True), "few": (0.05, 1, False), "none": (0, 0.5, False)}, {}
    for name, (facts, names, typed) in graphs.items():
        task, folder = thinned(documents, known, facts, names, typed), scratch / f"conll04-{facts}"
        with task.workspace(folder) as workspace:
            found = Reader(scratch / "conll04", workspace.answerer).read(scratch / "conll04-0.5/texts.jsonl")
        sure = {(f.subject.label, f.predicate.label, f.object.label) for f in found if f.confident}
        figures[name] = _scores(len(sure & task.true), len(sure), len(task.true - task.kept))
    return figures


def speed(data: Path, scratch: Path, sample: int = 500) -> Figures:
    corpus, chance, judge = corpus_of(webnlg(data), scratch / "webnlg"), random.Random(0), Judge()
    sightings = [sighting for own in corpus.sightings for sighting in own]
    questions = [
        judge.question(s.pair, chance.choice(corpus.targets).relation)
        for s in chance.sample(sightings, sample)
    ]
    judge.load()
    start = time.process_time()
    answers(judge.name, questions)
    each, count = (time.process_time() - start) / sample, len(sightings) * len(corpus.targets)
    return {"judgements_a_second": round(1 / each), "hours": round(each * count / 3600)}


if __name__ == "__main__":
    figures = {figure.__name__: figure for figure in (patterns, slots, grow, speed)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("figure", choices=figures)
    parser.add_argument("data", type=Path, help="the folder of relation sets")
    parser.add_argument("scratch", type=Path, help="a folder that keeps mentions between runs")
    args = parser.parse_args()
    print(json.dumps(figures[args.figure](args.data, args.scratch)))
