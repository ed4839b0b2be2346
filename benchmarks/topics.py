"""Measure the topic classifier: what each part adds, what a concept store covers, and how it scales.

    python benchmarks/topics.py ablation|coverage|scale SET... --concepts STORE [--per-leaf N | --train N]

A set is a folder of JSON Lines with `question` and `category`: train and test, or source, target_labelled,
target_unlabelled and target_test. An ablation of the first kind scores a held-out fifth of train.
"""

import argparse
import json
import random
import resource
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from everask.models.sentences import SentenceEncoder
from everask.topics import TopicClassifier
from everask.topics.expansion import expander_of
from everask.topics.method import Method
from everask.topics.taxonomy import read_questions
from everask.topics.wording import wording_of

SAMPLE, SCALE = 2_000, 100_000


def rows_of(path):
    return list(zip(*read_questions(path), strict=True))


def shuffled(path):
    rows = rows_of(path)
    random.Random(0).shuffle(rows)
    return rows


def columns(rows):
    return [question for question, _ in rows], [path for _, path in rows]


def remember_vectors():
    """Each variant encodes the same texts, which would take most of the time."""
    encode, known = SentenceEncoder.encode, {}

    def remembered(self, texts):
        new = [text for text in texts if (self.name, text) not in known]
        known.update(zip(((self.name, text) for text in new), encode(self, new), strict=True))
        return np.array([known[self.name, text] for text in texts])

    SentenceEncoder.encode = remembered


def ablation(folder, args):
    extra, variants = {}, {"everything": (args.concepts, Method())}
    if (folder / "source.jsonl").exists():
        train, test = rows_of(folder / "target_labelled.jsonl"), rows_of(folder / "target_test.jsonl")
        extra["borrowed"] = read_questions(folder / "source.jsonl")
        extra["unlabelled"] = read_questions(folder / "target_unlabelled.jsonl")[0]
        variants["no mapping"] = args.concepts, Method(mapping=False)
        variants["no selection"] = args.concepts, Method(selection=False)
    else:
        rows, leaves = shuffled(folder / "train.jsonl"), defaultdict(list)
        train, test = rows[: len(rows) * 4 // 5][: args.train], rows[len(rows) * 4 // 5 :][:SAMPLE]
        for row in train:
            leaves[row[1]].append(row)
        train = [row for leaf in leaves.values() for row in leaf[: args.per_leaf]]
        variants["no expansion"] = None, Method()
        variants["no refinement"] = args.concepts, Method(refinement=False)
        variants["one encoder"] = args.concepts, Method(english_encoder=None, chinese_encoder=None)
    return {
        name: round(
            100 * TopicClassifier(store, None, method).fit(*columns(train), **extra).score(*columns(test)), 1
        )
        for name, (store, method) in variants.items()
    }


def coverage(folder, args):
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


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    return {"wall_s": round(time.perf_counter() - wall, 1), "cpu_s": round(time.process_time() - cpu, 1)}


def scale(args):
    """Train on the sets pooled, each under a top level of its own; then sort questions that were left out."""
    rows = [
        (question, (folder.name, *path))
        for folder in args.sets
        for split in ("train", "test")
        for question, path in shuffled(folder / f"{split}.jsonl")
    ]
    random.Random(0).shuffle(rows)
    test, train, model = rows[:SAMPLE], rows[SAMPLE:][: args.train or SCALE], TopicClassifier(args.concepts)
    return {
        "train": len(train),
        "fit": timed(lambda: model.fit(*columns(train))),
        "leaves": len(model.paths),
        "test": len(test),
        "predict": timed(lambda: model.predict(columns(test)[0])),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=["ablation", "coverage", "scale"])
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
        measure = ablation if args.measure == "ablation" else coverage
        print(json.dumps({"set": folder.name} | measure(folder, args)), flush=True)


if __name__ == "__main__":
    main()
