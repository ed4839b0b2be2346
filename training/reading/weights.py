"""Fit the networks of the shortlist and the confidence. Run it after any change to the clues or the adapter.

python -m training.reading.weights DATA SCRATCH    (DATA holds the sets webnlg and redocred)
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.neural_network import MLPClassifier

from everask.progress import silent
from everask.reading import confidence
from everask.reading.corpus import Corpus
from everask.reading.entailment_scoring import Case, Hearing, cases_of
from everask.reading.intake import Intake
from everask.reading.judge import Judge
from everask.reading.pattern_model import Cell
from everask.reading.pipeline import stored_corpus
from everask.reading.shortlist import Clues, network, shortlist
from everask.reading.store import opened
from everask.reading.workers import Workers
from training.reading.tasks import Task, tasks

_NETWORKS, _HIDDEN = 3, 16
Weights = dict[str, np.ndarray]


class Prepared(NamedTuple):
    name: str
    clues: Clues
    true: set[Cell]


def true_cells(task: Task, corpus: Corpus) -> set[Cell]:
    names = [entity.label for entity in corpus.entities]
    pairs = {(names[s], names[o]): at for at, (s, o) in enumerate(corpus.ends.tolist())}
    relations = {target.relation.label: at for at, target in enumerate(corpus.targets)}
    return {(pairs[h, t], relations[p]) for h, p, t in task.true if (h, t) in pairs and p in relations}


def corpus_of(task: Task, folder: Path) -> Corpus:
    with task.workspace(folder) as workspace, opened(folder / "reading.sqlite") as store:
        graph = workspace.answerer.graph
        Intake(store, graph.folder, silent).take([(folder / "texts.jsonl")], Workers())
        return stored_corpus(store, graph)


def prepared(name: str, task: Task, scratch: Path) -> Prepared:
    corpus = corpus_of(task, scratch / name)
    return Prepared(name, Clues(corpus, silent), true_cells(task, corpus))


def fitted(
    name: str, rows: np.ndarray, true: np.ndarray, importance: np.ndarray, count: int, penalty: float
) -> Weights:
    """So many small networks, averaged into one."""
    mean, spread = rows.mean(axis=0), rows.std(axis=0).clip(0.3)
    options = {"batch_size": min(512, len(rows) // 60), "learning_rate_init": 0.003, "max_iter": 30, "tol": 0}
    networks = [
        MLPClassifier((_HIDDEN,), alpha=penalty, random_state=seed, **options) for seed in range(count)
    ]
    for net in networks:
        net.fit((rows - mean) / spread, true, sample_weight=importance)
    hidden = np.hstack([net.coefs_[0] for net in networks]) / spread[:, None]
    return {
        f"{name}.hidden": hidden,
        f"{name}.hidden_bias": np.hstack([net.intercepts_[0] for net in networks]) - mean @ hidden,
        f"{name}.output": np.hstack([net.coefs_[1][:, 0] for net in networks]) / count,
        f"{name}.output_bias": np.mean([net.intercepts_[1] for net in networks], axis=0),
    }


def _samples(task: Prepared, earlier: Weights | None) -> Iterator[tuple[np.ndarray, ...]]:
    """Every true cell, and false ones drawn by how plausible they look, weighted to make up for that."""
    chance, corpus = np.random.default_rng(0), task.clues.corpus
    true = np.zeros((len(corpus.ends), len(corpus.targets)), bool)
    true[tuple(np.array(sorted(task.true), int).reshape(-1, 2).T)] = True
    for pairs, is_open in task.clues.blocks():
        clues = task.clues.of(pairs)
        plausible = 0 if earlier is None else 30 * expit(network("shortlist", clues, earlier))
        drawn = np.where(true[pairs], 1, 1.5 / len(corpus.targets) + plausible).clip(max=1)
        taken = is_open & (chance.random(drawn.shape) < drawn)
        yield clues[taken], true[pairs][taken], (1 / drawn[taken]).clip(max=np.inf if earlier else 20)


def fit_shortlist(prepared_tasks: list[Prepared]) -> Weights:
    """A rough network picks the hard counterexamples for the final one."""
    weights = None
    for count in (1, _NETWORKS):
        parts = [sample for task in prepared_tasks for sample in _samples(task, weights)]
        weights = fitted("shortlist", *map(np.concatenate, zip(*parts, strict=True)), count, penalty=0.3)
    return weights


def heard(task: Prepared, weights: Weights, scratch: Path) -> list[Case]:
    cases = cases_of(shortlist(task.clues, weights, silent), task.clues)
    with opened(scratch / "judgements.sqlite") as store:
        Hearing(Judge(), store, Workers(), silent).hear(cases, task.clues)
    return cases


def fit_confidence(hearings: list[tuple[Prepared, list[Case]]], penalty: float = 1) -> Weights:
    """One network for cases with verdicts, and one for those without. A small task's cases count for more."""
    judged, unjudged, true, importance = [], [], [], []
    for (_, clues, cells), cases in (hearing for hearing in hearings if hearing[1]):
        verdicts = [confidence.entailment(case, clues.corpus) for case in cases]
        judged.append(confidence.features(cases, verdicts, clues.corpus))
        unjudged.append(confidence.features(cases, [[]] * len(cases), clues.corpus))
        true += [case.candidate[:2] in cells for case in cases]
        importance += [1 + (len(cases) < 1_000)] * len(cases)
    wanted = np.array(true), np.array(importance), 2 * _NETWORKS, penalty
    return fitted("judged", np.concatenate(judged), *wanted) | fitted(
        "unjudged", np.concatenate(unjudged), *wanted
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path, help="a folder that keeps mentions and judgements between runs")
    args = parser.parse_args()
    prepared_tasks = [prepared(name, task, args.scratch) for name, task in tasks(args.data).items()]
    weights = fit_shortlist(prepared_tasks)
    weights |= fit_confidence([(task, heard(task, weights, args.scratch)) for task in prepared_tasks])
    np.savez(confidence.WEIGHTS, **{name: array.astype(np.float32) for name, array in weights.items()})


if __name__ == "__main__":
    main()
