"""How often a reply is confidently wrong once the data has lost what the question needs.

Questions that get the right answer are asked again of a copy of the data without their subject, and of one
without the property that they ask for. A reply is then wrong unless it is "none", 0 or no.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.sets import shuffled, sources
from everask import Example, Workspace
from everask.answering.replies.reply import Reply
from everask.answering.searching import searched
from everask.engines.graph import rdf
from everask.engines.graph.graph import Graph
from everask.query import algebra as q
from everask.query.comparison import answer_f1, answer_key

SAMPLE = 60
_NOTHING = {"0", "false"}


class Case(NamedTuple):
    example: Example
    removed: str
    """The IRI of a thing or of a property."""


def _says_something(reply: Reply) -> bool:
    return any(answer_key(a.label) not in _NOTHING for best in reply.candidates[:1] for a in best.answers)


def _is_right(reply: Reply, example: Example) -> bool:
    return bool(reply.candidates) and answer_f1(reply.candidates[0].answers, example.answers or []) == 1


def _solved(workspace: Workspace, examples: list[Example]) -> Iterator[tuple[Example, q.Query]]:
    for example in examples:
        reply = workspace.ask(example.question)
        if _is_right(reply, example) and _says_something(reply):
            found = searched(workspace.answerer, *workspace.answerer.search(example.question)).ranked
            yield from ((example, candidate.query) for candidate in found.candidates[:1])


def subject_of(query: q.Query) -> str | None:
    """Only where there is just one: with two, a part of the question may still have an answer."""
    things = {part.iri for part in q.subqueries(query) if isinstance(part, q.Entity)}
    return things.pop() if len(things) == 1 else None


def property_of(query: q.Query) -> str | None:
    """That of the last step towards the answer, or towards the figure that it is ranked by."""
    return next((steps[-1].property for part in q.subqueries(query) if (steps := q.steps_of(part))), None)


def write_without(graph: Graph, iris: list[str], target: Path) -> None:
    """Whatever bears a removed thing's name goes too, or the question would find that instead."""
    store, gone = graph.store, {rdf.encode(q.Entity(iri)) for iri in iris}
    names = {
        answer_key(graph.labels.term(node).label)
        for iri in set(iris).difference(store.properties)
        for node in store.find(q.Entity(iri)).tolist()
    }
    if names:
        gone |= {store.term(n) for n in range(store.size) if answer_key(graph.labels.term(n).label) in names}
    with target.open("w", encoding="utf-8") as file:
        file.writelines(f"{' '.join(fact)} .\n" for fact in store.statements() if gone.isdisjoint(fact))


def _replies(graph: Graph, cases: list[Case], copies: int) -> Iterator[tuple[Case, Reply]]:
    """The removals are dealt among several copies, so that each keeps most of the data."""
    iris = list(dict.fromkeys(case.removed for case in cases))
    for removed in filter(None, (iris[at::copies] for at in range(copies))):
        with tempfile.TemporaryDirectory() as folder:
            write_without(graph, removed, Path(folder, "graph.nt"))
            with Workspace.create(Path(folder, "workspace"), Path(folder, "graph.nt")) as copy:
                yield from ((c, copy.ask(c.example.question)) for c in cases if c.removed in removed)


def measure(
    workspace: Workspace, examples: list[Example], copies: int, show: bool = False
) -> dict[str, object]:
    solved, figures = list(islice(_solved(workspace, examples), SAMPLE)), dict[str, object]()
    for kind, needed in (("subject", subject_of), ("property", property_of)):
        cases = [Case(example, iri) for example, query in solved if (iri := needed(query))]
        wrong = as_before = 0
        for case, reply in _replies(workspace.answerer.graph, cases, copies):
            if reply.confident and _says_something(reply):
                wrong, as_before = wrong + 1, as_before + _is_right(reply, case.example)
                if show:
                    lacking, reading = rdf.local_name(case.removed), reply.candidates[0].reading
                    print(f"{case.example.question}\n    without {lacking}: {reading}", file=sys.stderr)
        figures[kind] = {
            "questions": len(cases),
            "sure_wrong": round(100 * wrong / max(len(cases), 1), 1),
            "as_before": round(100 * as_before / max(len(cases), 1), 1),
        }
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--questions", default="test.jsonl", help="the file in SET to ask")
    parser.add_argument("--copies", type=int, default=4, help="damaged copies of each kind")
    parser.add_argument("--show", action="store_true", help="print each confident wrong reply")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Workspace.create(folder, sources(args.set)) as workspace:
        print(json.dumps(measure(workspace, shuffled(args.set / args.questions), args.copies, args.show)))


if __name__ == "__main__":
    main()
