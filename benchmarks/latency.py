"""The median ask against its lower bound, which is to encode the question once and run the winning query."""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

from benchmarks.sets import shuffled, sources
from everask import Workspace
from everask.models.encoder import Encoder
from everask.query.relational import Select

SAMPLE = 300


def measure(workspace: Workspace, questions: list[str]) -> dict[str, float]:
    encoder, graph = Encoder(), workspace.answerer.graph  # an encoder of its own has nothing cached
    encoder.encode("The first call is slower.")
    asks, bounds = [], []
    for question in questions:
        began = perf_counter()
        winners = [best.query for best in workspace.ask(question).candidates[:1] if best.answers is not None]
        asked = perf_counter()
        encoder.encode(question)
        for query in winners:
            workspace.answerer.run(query) if isinstance(query, Select) else graph.walk().run(query)
        bounds.append(1000 * (perf_counter() - asked))
        asks.append(1000 * (asked - began))
    return {
        "questions": len(questions),
        "ask_ms": round(median(asks), 1),
        "bound_ms": round(median(bounds), 2),
        "ratio": round(median(asks) / median(bounds), 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    folder = parser.parse_args().set
    questions = list(dict.fromkeys(example.question for example in shuffled(folder / "test.jsonl")))
    with tempfile.TemporaryDirectory() as scratch:
        began = perf_counter()
        with Workspace.create(Path(scratch, "workspace"), sources(folder)) as workspace:
            build = round(perf_counter() - began, 1)
            print(json.dumps(measure(workspace, questions[:SAMPLE]) | {"build_s": build}))


if __name__ == "__main__":
    main()
