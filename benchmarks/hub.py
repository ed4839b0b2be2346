"""Time questions that touch a thing with a million neighbours, and a step in the store against pyoxigraph."""

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pyoxigraph

from everask import Workspace
from everask.query.algebra import Entity, Follow, Step

SIZE = 1_000_000
QUESTIONS = [
    "What is the city of Acme?",
    "How many things have the publisher Acme?",
    "What is the city of the publisher of Book 17?",
    "Which shelves are the books with the publisher Acme on?",
    "What has the same publisher as Book 17?",
    "Is Acme the publisher of Book 99?",
]


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return round(1000 * (time.perf_counter() - start), 1)


with tempfile.TemporaryDirectory() as folder:
    source = Path(folder, "hub.nt")
    with source.open("w") as file:
        file.write('<x:Acme> <x:city> "Leeds" .\n')
        for i in range(SIZE):
            file.write(
                f"<x:Book_{i}> <x:publisher> <x:Acme> .\n<x:Book_{i}> <x:shelf> <x:Shelf_{i % 500}> .\n"
            )
    workspace = Workspace.create(Path(folder, "workspace"), source)
    asks = [round(milliseconds(workspace.ask, question)) for question in QUESTIONS]

    books = Follow(Step("x:shelf", inverse=True), Entity("x:Shelf_1"))
    arrays = milliseconds(workspace.answerer.graph.walk().run, Follow(Step("x:publisher"), books))
    store = pyoxigraph.Store(str(Path(folder, "store")))
    store.bulk_load(path=source)
    shelf, publisher, first = (pyoxigraph.NamedNode(iri) for iri in ("x:shelf", "x:publisher", "x:Shelf_1"))
    bare = milliseconds(
        lambda: {
            fact.object
            for book in store.quads_for_pattern(None, shelf, first)
            for fact in store.quads_for_pattern(book.subject, publisher, None)
        },
    )
    print(json.dumps({"least_ms": min(asks), "most_ms": max(asks), "hops_ms": arrays, "pyoxigraph_ms": bare}))
