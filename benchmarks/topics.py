"""Measure the topic classifier: what each part adds, its calibration, what a concept store covers, and how it scales.

    python -m benchmarks.topics ablation|calibration|coverage|scale SET... --concepts STORE [--per-leaf N | --train N]

A set is a folder of JSON Lines with `question` and `category`: train and test, or source, target_labelled,
target_unlabelled and target_test. An ablation of the first kind scores a held-out fifth of train.
"""

import argparse
import json
import random
import resource
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

from everask.models.sentences import SentenceEncoder
from everask.topics import TopicClassifier
from everask.topics.expansion import expander_of
from everask.topics.method import Method
from everask.topics.scoring import levels
from everask.topics.taxonomy import read_questions
from everask.topics.wording import wording_of

SAMPLE, SCALE = 2_000, 100_000
Rows = list[tuple[str, tuple[str, ...]]]


def rows_of(path: Path) -> Rows:
    return list(zip(*read_questions(path), strict=True))


def shuffled(path: Path) -> Rows:
    rows = rows_of(path)
    random.Random(0).shuffle(rows)
    return rows


def columns(rows: Rows) -> tuple[list[str], list[tuple[str, ...]]]:
    return [question for question, _ in rows], [path for _, path in rows]


def few(rows: Rows, size: int | None) -> Rows:
    leaves = defaultdict(list)
    for row in rows:
        leaves[row[1]].append(row)
    return [row for leaf in leaves.values() for row in leaf[:size]]


def remember_vectors() -> None:
    """Each variant encodes the same texts, which would take most of the time."""
    encode, known = SentenceEncoder.encode, {}

    def remembered(self: SentenceEncoder, texts: list[str]) -> np.ndarray:
        new = [text for text in texts if (self.name, text) not in known]
        known.update(zip(((self.name, text) for text in new), encode(self, new), strict=True))
        return np.array([known[self.name, text] for text in texts])

    SentenceEncoder.encode = remembered


def ablation(folder: Path, args: argparse.Namespace) -> dict[str, float]:
    extra, variants = {}, {"everything": (args.concepts, Method())}
    if (folder / "source.jsonl").exists():
        train, test = rows_of(folder / "target_labelled.jsonl"), rows_of(folder / "target_test.jsonl")
        extra["borrowed"] = read_questions(folder / "source.jsonl")
        extra["unlabelled"] = read_questions(folder / "target_unlabelled.jsonl")[0]
        variants["no_mapping"] = args.concepts, Method(mapping=False)
        variants["no_selection"] = args.concepts, Method(selection=False)
    else:
        rows = shuffled(folder / "train.jsonl")
        train, test = rows[: len(rows) * 4 // 5][: args.train], rows[len(rows) * 4 // 5 :][:SAMPLE]
        train = few(train, args.per_leaf)
        variants["no_expansion"] = None, Method()
        variants["no_refinement"] = args.concepts, Method(refinement=False)
        variants["one_encoder"] = args.concepts, Method(english_encoder=None, chinese_encoder=None)
    return {
        name: round(
            100 * TopicClassifier(store, None, method).fit(*columns(train), **extra).score(*columns(test)), 1
        )
        for name, (store, method) in variants.items()
    }


def calibration(folder: Path, args: argparse.Namespace) -> dict[str, float]:
    """The mean distance between the leaf's probability and its accuracy, over ten bins of probability."""
    model = TopicClassifier(args.concepts).fit(*columns(few(shuffled(folder / "train.jsonl"), args.per_leaf)))
    questions, paths = columns(shuffled(folder / "test.jsonl")[:SAMPLE])
    leaves = levels(model.classify(questions, explain=False), paths)[-1]
    return {"gap": round(100 * leaves.calibration_error, 1)}


def coverage(folder: Path, args: argparse.Namespace) -> dict[str, float]:
    """The percentage of questions that name a concept, and of content words that lie in such a name."""
    expander = expander_of(args.concepts)
    questions = [wording_of(question).words for question, _ in shuffled(folder / "train.jsonl")[:SAMPLE]]
    named = [{at for mention in expander.mentions(words) for at in mention.span} for words in questions]
    covered = [
        at in places
        for words, places in zip(questions, named, strict=True)
        for at, word in enumerate(words)
        if word.is_content
    ]
    return {"questions": round(100 * np.mean(list(map(bool, named)))), "words": round(100 * np.mean(covered))}


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def scale(args: argparse.Namespace) -> dict[str, object]:
    """Train on the sets pooled, each under a top level of its own; then sort questions that were left out."""
    rows = [
        (question, (folder.name, *path))
        for folder in args.sets
        for split in ("train", "test")
        for question, path in shuffled(folder / f"{split}.jsonl")
    ]
    random.Random(0).shuffle(rows)
    test, train, model = rows[:SAMPLE], rows[SAMPLE:][: args.train or SCALE], TopicClassifier(args.concepts)
    fit, predict = timed(lambda: model.fit(*columns(train))), timed(lambda: model.predict(columns(test)[0]))
    return {
        "train": len(train),
        "leaves": len(model.paths),
        "fit_s": round(fit, 1),
        "questions_per_s": round(len(test) / predict),
        "peak_gb": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, 1),
    }


def main() -> None:
    measures = {measure.__name__: measure for measure in (ablation, calibration, coverage)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=[*measures, "scale"])
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--concepts", type=Path, required=True)
    parser.add_argument("--per-leaf", type=int)
    parser.add_argument("--train", type=int)
    args = parser.parse_args()
    if args.measure == "scale":
        print(json.dumps(scale(args)))
        return
    remember_vectors()
    for folder in args.sets:
        print(json.dumps({"set": folder.name} | measures[args.measure](folder, args)), flush=True)


if __name__ == "__main__":
    main()
