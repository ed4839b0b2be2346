"""Fit the shipped ranker on the model-written graphs and on any further sets."""

import argparse
import os
from concurrent.futures import Executor, ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from everask.answering.ranking.ranker import SHIPPED
from training.calibrating import calibrated, trials
from training.collection import Sample, collect
from training.cross_encoder.cases import write_cases
from training.fitting import fit, odds_of, together
from training.folds import FOLDS, fold_of, teaches_cross_encoder
from training.questions import WRITTEN
from training.report import report


def _samples(folders: list[Path], limit: int, pool: Executor) -> list[Sample]:
    samples = []
    for folder, found in zip(folders, pool.map(collect, folders, [limit] * len(folders)), strict=True):
        print(f"{folder.name}: {len(found)} questions", flush=True)
        samples += [sample for sample in found if sample.unaided]
    return samples


def train(samples: list[Sample], args: argparse.Namespace, pool: Executor) -> None:
    print("Fitting the networks", flush=True)
    rankers = fit(samples, pool)
    if args.cases:
        taught = [sample for sample in samples if teaches_cross_encoder(sample.graph)]
        write_cases(
            args.cases,
            taught,
            [odds_of(s, rankers[fold_of(s.graph)]) for s in taught],
        )
        return
    print("Asking the cross-encoder", flush=True)
    unseen = [sample for sample in samples if not teaches_cross_encoder(sample.graph)]
    folds = [[sample for sample in unseen if fold_of(sample.graph) == fold] for fold in range(FOLDS)]
    every = [trial for found in pool.map(trials, folds, rankers) for trial in found]
    ranker = calibrated(together(rankers), every)
    ranker.save(args.output)
    report(every, ranker)
    for name in {folder.name.removesuffix("_zh") for folder in args.sets} if args.leave_out else ():
        others = [trial for trial in every if trial.sample.graph.removesuffix("_zh") != name]
        calibrated(rankers[fold_of(name)], others).save(args.leave_out / f"{name}.npz")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path, help="folders that hold graph.* and train.jsonl")
    parser.add_argument("--limit", type=int, default=600, help="questions to take from each of them")
    parser.add_argument("--output", type=Path, default=SHIPPED)
    parser.add_argument(
        "--leave-out", type=Path, metavar="DIR", help="also write DIR/SET.npz, which never saw SET"
    )
    parser.add_argument("--cases", type=Path, help="only write the cases to tune the cross-encoder on")
    args = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the workers fill the cores
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        train(_samples([*args.sets, *sorted(WRITTEN.iterdir())], args.limit, pool), args, pool)


if __name__ == "__main__":
    main()
