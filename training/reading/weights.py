"""Fit the shortlist's network and the confidence's coefficients. Run it after any change to the clues or the adapter.

python -m training.reading.weights DATA SCRATCH    (DATA holds the sets webnlg and redocred)
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from everask.progress import silent
from everask.reading import confidence
from everask.reading.corpus import Corpus
from everask.reading.hearing import Hearing, cases_of
from everask.reading.intake import Intake
from everask.reading.judge import Judge
from everask.reading.pattern_model import Cell
from everask.reading.pipeline import stored_corpus
from everask.reading.shortlist import Clues, network, shortlist
from everask.reading.store import opened
from everask.reading.workers import Workers
from training.reading.tasks import Task, tasks

_NETWORKS, _HIDDEN, _NEGATIVES = 3, 16, 40_000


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


def _samples(task: Prepared, earlier: dict[str, np.ndarray] | None) -> Iterator[tuple[np.ndarray, ...]]:
    """Every true cell, and false ones drawn by how plausible they look, weighted to make up for that."""
    chance, corpus = np.random.default_rng(0), task.clues.corpus
    share = _NEGATIVES / (len(corpus.ends) * len(corpus.targets))
    true = np.zeros((len(corpus.ends), len(corpus.targets)), bool)
    true[tuple(np.array(sorted(task.true), int).reshape(-1, 2).T)] = True
    for pairs, is_open in task.clues.blocks():
        clues = task.clues.of(pairs)
        drawn = np.where(
            true[pairs],
            1,
            share + (0 if earlier is None else 30 * np.exp(network(clues, earlier).clip(max=0))),
        ).clip(max=1)
        taken = is_open & (chance.random(drawn.shape) < drawn)
        yield clues[taken], true[pairs][taken], (1 / drawn[taken]).clip(max=np.inf if earlier else 20)


def fit_shortlist(prepared_tasks: list[Prepared]) -> dict[str, np.ndarray]:
    """A rough network picks the hard counterexamples for several more, which are then averaged."""
    weights = None
    for count in (1, _NETWORKS):
        parts = [sample for task in prepared_tasks for sample in _samples(task, weights)]
        clues, true, importance = map(np.concatenate, zip(*parts, strict=True))
        mean, spread = clues.mean(axis=0), clues.std(axis=0).clip(0.2)
        networks = [
            MLPClassifier((_HIDDEN,), alpha=0.3, batch_size=512, learning_rate_init=0.004, max_iter=30, tol=0, random_state=seed)
            .fit((clues - mean) / spread, true, sample_weight=importance)
            for seed in range(count)
        ]  # fmt: skip
        hidden = np.hstack([net.coefs_[0] for net in networks]) / spread[:, None]
        weights = {
            "hidden": hidden,
            "hidden_bias": np.hstack([net.intercepts_[0] for net in networks]) - mean @ hidden,
            "output": np.hstack([net.coefs_[1][:, 0] for net in networks]) / count,
            "output_bias": np.mean([net.intercepts_[1] for net in networks], axis=0),
        }
    return weights


def fit_confidence(
    prepared_tasks: list[Prepared], weights: dict[str, np.ndarray], scratch: Path
) -> dict[str, np.ndarray]:
    rows: dict[str, list[np.ndarray]] = {"judged": [], "unjudged": []}
    true = []
    for _, clues, cells in prepared_tasks:
        cases = cases_of(shortlist(clues, weights, silent), clues)
        rows["unjudged"].append(confidence.features(cases, [[]] * len(cases), clues.corpus))
        with opened(scratch / "judgements.sqlite") as store:
            Hearing(Judge(), store, Workers(), silent).hear(cases, clues)
        verdicts = [confidence.entailment(case, clues.corpus) for case in cases]
        rows["judged"].append(confidence.features(cases, verdicts, clues.corpus))
        true += [case.candidate[:2] in cells for case in cases]
    model = LogisticRegression(fit_intercept=False, max_iter=500)
    return {name: model.fit(np.concatenate(parts), true).coef_[0].copy() for name, parts in rows.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path, help="a folder that keeps mentions and judgements between runs")
    args = parser.parse_args()
    prepared_tasks = [prepared(name, task, args.scratch) for name, task in tasks(args.data).items()]
    weights = fit_shortlist(prepared_tasks)
    weights |= fit_confidence(prepared_tasks, weights, args.scratch)
    np.savez(confidence.WEIGHTS, **{name: array.astype(np.float32) for name, array in weights.items()})


if __name__ == "__main__":
    main()
