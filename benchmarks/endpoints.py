"""Run a Python script against a real server that holds an RDF file, or count the requests of some questions.

    python -m benchmarks.endpoints oxigraph|virtuoso GRAPH -- SCRIPT...    (the word URL stands for the endpoint)
    python -m benchmarks.endpoints oxigraph|virtuoso GRAPH QUESTIONS [--sample]

With --sample, the graph is treated as too large to copy. The first 200 questions are asked.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from everask import Workspace
from everask.engines.graph.endpoint import indexing
from everask.examples import read_examples
from everask.query.comparison import answer_key, f1
from tests import servers


def measure(url: str, folder: Path, questions: Path) -> dict[str, float]:
    requests, seconds, scores = [], [], []
    with Workspace.create(folder / "workspace", url) as workspace:
        client = workspace.answerer.graph.client
        for example in read_examples(questions)[:200]:
            before, began = client.requests, time.perf_counter()
            found = [
                answer.label
                for best in workspace.ask(example.question).candidates[:1]
                for answer in best.answers
            ]
            requests.append(client.requests - before)
            seconds.append(time.perf_counter() - began)
            scores.append(f1(set(map(answer_key, found)), set(map(answer_key, example.answers))))
    return {
        "questions": len(scores),
        "f1": round(100 * statistics.mean(scores), 1),
        "mean_requests": round(statistics.mean(requests), 1),
        "most_requests": max(requests),
        "median_ms": round(1000 * statistics.median(seconds)),
    }


def main(server: str, graph: str, *rest: str) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        getattr(servers, server)(Path(folder), {"urn:benchmark": Path(graph)}) as url,
    ):
        if rest[0] == "--":
            subprocess.run(
                [sys.executable, *(url if word == "URL" else word for word in rest[1:])], check=True
            )
            return
        if "--sample" in rest:
            indexing.WHOLE_GRAPH = 0
        print(json.dumps(measure(url, Path(folder), Path(rest[0]))))


if __name__ == "__main__":
    main(*sys.argv[1:])
