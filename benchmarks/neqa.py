"""The experiments of NEQA (Abujabal et al., WWW 2018) on WebQuestions, with ablations.

SET holds graph.*, train.jsonl and test.jsonl. Use a ranker that was trained without it (EVERASK_RANKER).
"""

import argparse
import json
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.sets import shuffled, sources
from everask import Example, Workspace
from everask.answering.analysis import WIDE
from everask.answering.proposers.graph_search.steering import Target
from everask.answering.proposers.retrieval import Options
from everask.engines.graph import rdf
from everask.evaluation.simulation import candidate_scores, click

SEED_PAIRS = 300


class Run(NamedTuple):
    name: str
    learning: str = "feedback"
    options: Options = Options()
    withheld: bool = False


RUNS = [
    Run("feedback"),
    Run("itself", "itself"),
    Run("off", "off"),
    Run("cascade", options=Options(cascade=True)),
    Run("no_templates", options=Options(templates=False)),
    Run("chain", options=Options(parser=False)),
    Run("likelihood", options=Options(alpha=1)),
    Run("embeddings", options=Options(alpha=0)),
    Run("withheld_feedback", withheld=True),
    Run("withheld_itself", "itself", withheld=True),
    Run("withheld_off", "off", withheld=True),
]


def domain(workspace: Workspace, example: Example) -> str:
    """The first part of the dotted name of the first property in the smallest query that fits best."""
    answerer = workspace.answerer
    target = Target(example.answers or [], answerer.graph, answerer.language)
    readings = answerer.analyse(example.question).readings(
        target.nodes, width=WIDE, wanted=lambda p: target.f1(p.result) > 0.3
    )
    best = max(
        (r.proposal for r in readings), key=lambda p: (target.f1(p.result), -len(p.parts)), default=None
    )
    return rdf.local_name(answerer.graph.iri_of(best.parts[0].trait)).split(".")[0] if best else ""


def measure(run: Run, folder: Path, seed: list[Example], stream: list[Example]) -> dict[str, object]:
    with Workspace.open(folder) as workspace, workspace.scratch_copy() as copy:
        copy.answerer.options = run.options
        copy.teach(seed)
        copy.retrain()
        copy.teacher.learns_from_itself = run.learning == "itself"
        before, picked, origins = [], [], Counter[str]()
        for example in stream:
            reply = copy.ask(example.question)
            before.append(candidate_scores(reply, example)[0])
            origins[reply.candidates[0].source if reply.candidates else "nothing"] += 1
            if run.learning == "feedback":
                picked.append(click(copy, reply, example))
    return {
        "questions": len(stream),
        "before": round(100 * fmean(before), 1),
        "picked": round(100 * fmean(picked), 1) if picked else None,
        "sources": ", ".join(f"{name} {count / len(stream):.0%}" for name, count in origins.most_common()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--test", type=int, help="stream a seeded sample of this many test questions")
    parser.add_argument("--withhold", nargs="+", default=["sports", "government", "people"])
    args = parser.parse_args()
    train, test = (shuffled(args.set / f"{split}.jsonl") for split in ("train", "test"))
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(mp_context=get_context("spawn")) as pool,
    ):
        folder, test = Path(scratch, "workspace"), test[: args.test]
        with Workspace.create(folder, sources(args.set)) as workspace:
            jobs = {
                run.name: pool.submit(measure, run, folder, train[:SEED_PAIRS], test)
                for run in RUNS
                if not run.withheld
            }
            outside = (example for example in train if domain(workspace, example) not in args.withhold)
            seed = [example for example, _ in zip(outside, range(SEED_PAIRS), strict=False)]
            inside = [example for example in test if domain(workspace, example) in args.withhold]
        jobs |= {run.name: pool.submit(measure, run, folder, seed, inside) for run in RUNS if run.withheld}
        print(json.dumps({name: job.result() for name, job in jobs.items()}))


if __name__ == "__main__":
    main()
