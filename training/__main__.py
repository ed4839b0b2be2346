"""Fit the shipped ranker on the model-written graphs and on any further sets."""

import argparse
import os
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean

from everask.answering.doubts import SURE
from everask.answering.ranker import SHIPPED, Ranker
from everask.language.tokens import has_han
from training.collection import Sample, collect
from training.fitting import Outcome, fit
from training.questions import WRITTEN


def report(samples: list[Sample], outcomes: list[Outcome], ranker: Ranker) -> None:
    """Each graph is scored by the networks that left it out, and before the firm doubts."""
    best = {id(o.sample): o for o in outcomes}
    groups = defaultdict(list)
    for sample in samples:
        found, kind = best.get(id(sample)), sample.item.kind
        sure = found and found.confidence(ranker) >= SURE
        row = found.score if found else 0, sample.scores[: sample.unaided].max(initial=0), bool(sure)
        if "unanswerable" in kind or kind.startswith("made"):
            groups[f"kind {kind}"].append(row)
        elif (WRITTEN / sample.graph).exists():
            groups[f"kind {kind}"].append(row)
            groups["model-written" + ", Chinese" * has_han(sample.item.question)].append(row)
        else:
            groups[sample.graph].append(row)
    print(f"{'':24}     n    f1  best  sure  sure_f1")
    for name, rows in sorted(groups.items()):
        figures = [*map(fmean, zip(*rows, strict=True)), fmean([f1 for f1, _, sure in rows if sure] or [0])]
        print(f"{name:24} {len(rows):5}", *(f"{100 * figure:5.1f}" for figure in figures))


def _same_graph(first: str, second: str) -> bool:
    """A set's Chinese translation is named with _zh after it."""
    return first.removesuffix("_zh") == second.removesuffix("_zh")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path, help="folders that hold graph.* and train.jsonl")
    parser.add_argument("--limit", type=int, default=800, help="questions to take from each of them")
    parser.add_argument("--output", type=Path, default=SHIPPED)
    parser.add_argument(
        "--leave-out", type=Path, metavar="DIR", help="also write DIR/SET.npz, fitted without each set"
    )
    args = parser.parse_args()
    folders = [*args.sets, *sorted(WRITTEN.iterdir())]
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # the workers fill the cores
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        samples = []
        for folder, found in zip(
            folders, pool.map(collect, folders, [args.limit] * len(folders)), strict=True
        ):
            print(f"{folder.name}: {len(found)} questions", flush=True)
            samples += found
        ranker, outcomes = fit(samples, pool)
        ranker.save(args.output)
        report(samples, outcomes, ranker)
        for folder in args.sets if args.leave_out else ():
            if folder.name.endswith("_zh"):
                continue
            print(f"Fitting without {folder.name}", flush=True)
            args.leave_out.mkdir(parents=True, exist_ok=True)
            fit([s for s in samples if not _same_graph(s.graph, folder.name)], pool)[0].save(
                args.leave_out / f"{folder.name}.npz"
            )


if __name__ == "__main__":
    main()
