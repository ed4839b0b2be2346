"""Running users' own SPARQL, in a process that can be killed: pyoxigraph has no time limit."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import islice
from pathlib import Path

import pyoxigraph

from everask.engines.graph import rdf
from everask.engines.graph.graph import ENDPOINT, SAMPLE
from everask.engines.graph.store import Store
from everask.errors import EveraskError

SECONDS, MOST_ANSWERS, LONGEST_QUERY = 10, 10_000, 100_000
_PREFIXES = {"rdf": rdf.RDF, "rdfs": rdf.RDFS, "owl": rdf.OWL, "xsd": rdf.XSD, "skos": rdf.SKOS}


def _is_sample(snapshot: Path) -> bool:
    if not (snapshot / ENDPOINT).exists():
        return False
    from everask.engines.graph.endpoint.indexing import Description

    return not Description.read(snapshot).is_whole


class SparqlRunner:
    """The process starts at the first query, and loads the snapshot's triples."""

    def __init__(self, snapshot: Path, known: dict[str, list[str]] | None = None) -> None:
        """`known` holds the answers of queries that have just been run; each is used once."""
        self._snapshot, self._known = snapshot, known or {}
        self._process: subprocess.Popen[str] | None = None
        self.answers = lru_cache(1)(self._answers)

    def _answers(self, sparql: str) -> list[str]:
        """Every distinct cell of a SELECT, or true or false for an ASK."""
        if sparql in self._known:
            return self._known.pop(sparql)
        if len(sparql) > LONGEST_QUERY:
            raise EveraskError(f"its SPARQL is longer than {LONGEST_QUERY:,} characters")
        if _is_sample(self._snapshot):
            raise EveraskError(
                "its SPARQL is not sent to the server, whose data is too large to copy; give answers"
            )
        if (self._snapshot / SAMPLE).exists():
            raise EveraskError(
                "its SPARQL cannot be run, since the tables are too large to copy; give answers"
            )
        if self._process is None:
            command = [sys.executable, "-P", "-m", __name__, str(self._snapshot)]
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
            )
            self._receive(None)
        assert self._process.stdin
        print(json.dumps(sparql), file=self._process.stdin, flush=True)
        reply = self._receive(SECONDS)
        if isinstance(reply, str):
            raise EveraskError(reply)
        return reply

    def _receive(self, seconds: float | None) -> str | list[str]:
        assert self._process and self._process.stdout
        with ThreadPoolExecutor(1) as reader:
            try:
                reply: str | list[str] = json.loads(
                    reader.submit(self._process.stdout.readline).result(seconds)
                )
            except BaseException as error:
                self._process.kill()
                self._process.wait()
                self._process = None
                if isinstance(error, TimeoutError | ValueError):
                    raise EveraskError(f"its SPARQL did not finish within {SECONDS} seconds") from error
                raise
        return reply

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process.communicate()


def _run(store: pyoxigraph.Store, sparql: str) -> str | list[str]:
    # With its letters changed, a query still parses unless it used the keyword, wherever else the word stood.
    disguised = re.sub("(?i)(?<=serv)i(?=ce)", "y", sparql)
    try:
        pyoxigraph.Store().query(disguised, prefixes=_PREFIXES)
    except SyntaxError as error:
        if disguised != sparql and re.search(r"(?i)(?<![\w:/#?$])service\b", sparql):
            return "its SPARQL is not valid or uses SERVICE, which would reach the network"
        return f"its SPARQL is not a valid SELECT or ASK query ({str(error).splitlines()[0][:80]})"
    found = store.query(sparql, prefixes=_PREFIXES)
    if isinstance(found, pyoxigraph.QueryBoolean):
        return [str(bool(found)).lower()]
    if not isinstance(found, pyoxigraph.QuerySolutions):
        return "its SPARQL is neither a SELECT nor an ASK query"
    rows = list(islice(found, MOST_ANSWERS + 1))
    cells = (
        str(cell) if isinstance(cell, pyoxigraph.BlankNode) else cell.value
        for row in rows
        for cell in row
        if cell is not None
    )
    return (
        f"its SPARQL gives more than {MOST_ANSWERS:,} rows"
        if len(rows) > MOST_ANSWERS
        else list(dict.fromkeys(cells))
    )


def _serve(snapshot: Path) -> None:
    store, statements = pyoxigraph.Store(), Store(snapshot).statements()
    while lines := "".join(f"{' '.join(triple)} .\n" for triple in islice(statements, 100_000)):
        store.extend(pyoxigraph.parse(lines, pyoxigraph.RdfFormat.N_TRIPLES, lenient=True))
    print("[]", flush=True)
    for line in sys.stdin:
        try:
            reply = _run(store, json.loads(line))
        except (OSError, RuntimeError, ValueError) as error:
            reply = f"its SPARQL failed ({error})"
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    _serve(Path(sys.argv[1]))
