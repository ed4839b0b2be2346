"""Copying what a workspace must know of a server's data: its schema, its names and a sample of its facts."""

import gzip
import json
import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from hashlib import sha256
from itertools import chain, islice
from pathlib import Path

from everask.engines.graph import rdf
from everask.engines.graph.derive import Census
from everask.engines.graph.endpoint.client import FLEETING, Client, Row
from everask.engines.graph.endpoint.fetching import (
    Miscount,
    Part,
    Select,
    counted,
    fetch,
    number,
    paged,
    spelling,
)
from everask.engines.graph.graph import ENDPOINT
from everask.engines.graph.labels import may_name
from everask.engines.graph.rdf import Statement
from everask.errors import EveraskError, Incomplete
from everask.progress import Progress

WHOLE_GRAPH, MOST_NAMES, MOST_VALUES, SMALL_PROPERTY = 500_000, 5_000_000, 50_000, 2_000
_SECONDS, _STUDIED, _TOGETHER, _MOST_GRAPHS, _COUNTED = 300, 40, 200, 200, 1_000_000
_VIRTUOSO_OWN = (
    "http://www.openlinksw.com/",
    "http://www.w3.org/ns/ldp#",
    rdf.OWL,
    "urn:activitystreams",
    "urn:core:",
)
_ONTOLOGY = (rdf.SUBCLASS, rdf.RDFS + "domain", rdf.RDFS + "range")


@dataclass
class Description:
    url: str
    parameters: list[tuple[str, str]]
    sizes: dict[str, int]
    """How many facts each property has."""
    copied: list[str] = field(default_factory=list)
    """The properties whose every fact is in the index."""
    has_text_index: bool = False

    @property
    def is_whole(self) -> bool:
        return len(self.copied) == len(self.sizes)

    @classmethod
    def read(cls, folder: Path) -> "Description":
        return cls(**json.loads((folder / ENDPOINT).read_text(encoding="utf-8")))

    def write(self, folder: Path) -> None:
        (folder / ENDPOINT).write_text(json.dumps(asdict(self)), encoding="utf-8")


def _batches(terms: Iterable[str]) -> Iterator[str]:
    spelled = iter(filter(None, map(spelling, terms)))
    while batch := " ".join(islice(spelled, _TOGETHER)):
        yield batch


class Indexer:
    """Every response is kept in `pages` until the index is built, so a load that is cut off resumes."""

    def __init__(self, url: str, pages: Path, progress: Progress) -> None:
        self._client, self._pages, self._progress = Client(url, _SECONDS), pages, progress
        self._choose_graphs()
        sizes = self._sizes("?s ?p ?o", "?p", self._client.select)
        self.description = Description(self._client.address, self._client.parameters, sizes)
        self._version = json.dumps(asdict(self.description), sort_keys=True)
        self.census: Census | None = None
        self._naming = [iri for iri in sizes if may_name(iri)]
        is_small, few_names = (
            sum(sizes.values()) <= WHOLE_GRAPH,
            sum(map(sizes.__getitem__, self._naming)) <= MOST_NAMES,
        )
        self.description.copied = [
            iri
            for iri, size in sizes.items()
            if is_small or size <= SMALL_PROPERTY or (iri in (*self._naming, *_ONTOLOGY) and few_names)
        ]

    def _rows(self, query: str) -> Iterator[Row]:
        return paged(self._select, query, counted(self._select, query))

    def _select(self, query: str) -> list[Row]:
        page = self._pages / f"{sha256((self._version + query).encode()).hexdigest()[:24]}.json.gz"
        if not page.exists():
            content = gzip.compress(json.dumps(self._client.select(query)).encode(), 1)
            self._pages.mkdir(parents=True, exist_ok=True)
            page.with_suffix(".part").write_bytes(content)
            page.with_suffix(".part").replace(page)
        rows: list[Row] = json.loads(gzip.decompress(page.read_bytes()))
        return rows

    def discard_pages(self) -> None:
        shutil.rmtree(self._pages, ignore_errors=True)

    def _choose_graphs(self) -> None:
        """Virtuoso's default graph holds its own settings too, and other servers' may hold nothing."""
        client = self._client
        self._progress("Contacting the server", None)
        try:
            has_default = client.select("SELECT ?s WHERE { ?s ?p ?o } LIMIT 1")
        except Incomplete as error:
            raise client.not_sparql() from error
        is_chosen = any(name == "default-graph-uri" for name, _ in client.parameters)
        if has_default and (is_chosen or not client.software.startswith("Virtuoso")):
            return
        client.parameters = [pair for pair in client.parameters if pair[0] != "default-graph-uri"]
        query = "SELECT DISTINCT ?g WHERE { GRAPH ?g { ?s ?p ?o } }"
        graphs = (row["g"][1:-1] for row in paged(client.select, query, counted(client.select, query)))
        own = sorted(
            g for g in graphs if not g.startswith(_VIRTUOSO_OWN) and not g.endswith(("/DAV/", "/sparql"))
        )
        if not own and not is_chosen:
            raise EveraskError(f"{client.address} has no facts to load. Check that it is the right server.")
        if is_chosen or len(own) > _MOST_GRAPHS:
            problem = "no facts in the chosen graphs" if is_chosen else f"{len(own):,} graphs"
            known = ", ".join(own[:10]) or "none; leave it out"
            raise EveraskError(f"{client.address} has {problem}. Choose with --graph among: {known}")
        client.parameters += [("default-graph-uri", graph) for graph in own]

    @staticmethod
    def _sizes(pattern: str, variable: str, select: Select) -> dict[str, int]:
        query = f"SELECT {variable} (COUNT(*) AS ?o) WHERE {{ {pattern} }} GROUP BY {variable}"
        rows = paged(select, query, counted(select, query))
        terms = {row[variable[1:]]: number(row["o"]) for row in rows}
        return {term[1:-1]: size for term, size in sorted(terms.items()) if term[0] == "<" and spelling(term)}

    def download(self) -> None:
        """Afterwards `census` is known, and `statements` reads only the kept pages."""
        try:
            deque(self.statements(), 0)
        except Miscount:
            self.discard_pages()  # they would give the same miscount again
            raise

    def statements(self) -> Iterator[Statement]:
        sizes, done, copied = self.description.sizes, 0, set(self.description.copied)
        total, has_fleeting = sum(sizes[iri] for iri in copied), False
        for iri in self.description.copied:
            for row in self._rows(f"SELECT DISTINCT ?s ?o WHERE {{ ?s <{iri}> ?o }}"):
                if (done := done + 1) % 5_000 == 1:
                    self._progress("Copying the schema and names", min(1, done / total))
                if self.description.is_whole and any(row[end].startswith(FLEETING) for end in "so"):
                    has_fleeting = True
                else:
                    yield row["s"], f"<{iri}>", row["o"]
        if has_fleeting:  # their labels hold within one response, so they are asked for together
            query = "SELECT DISTINCT ?s ?p ?o WHERE { ?s ?p ?o FILTER(isBlank(?s) || isBlank(?o)) }"
            yield from ((row["s"], row["p"], row["o"]) for row in self._rows(query))
        if not self.description.is_whole:
            yield from self._sample()

    def _sample(self) -> Iterator[Statement]:
        """A few things of each property and class are studied whole, to learn what occurs together."""
        sizes, census = self.description.sizes, Census()
        census.classes = self._sizes(f"?s <{rdf.TYPE}> ?p", "?p", self._select)
        for done, iri in enumerate(sizes):
            self._progress("Sampling the facts", done / len(sizes))
            (rows,) = fetch(self._select, [Part(f"?s <{iri}> ?o", 25 * _STUDIED)])
            census.studied.update(row[end] for row in rows[:: 1 + len(rows) // _STUDIED] for end in "so")
            yield from ((row["s"], f"<{iri}>", row["o"]) for row in rows)
            if iri not in self.description.copied:
                census.properties[iri] = self._figures(iri)
                yield from self._values(iri, rows, census.properties[iri][2])
        classes = iter(census.classes)
        while batch := list(islice(classes, 20)):
            parts = [Part(f"?s <{rdf.TYPE}> <{iri}>", 4, "?s") for iri in batch]
            for iri, rows in zip(batch, fetch(self._select, parts), strict=True):
                census.studied.update(row["s"] for row in rows)
                yield from ((row["s"], f"<{rdf.TYPE}>", f"<{iri}>") for row in rows)
        census.studied -= {f"<{iri}>" for iri in census.classes}
        yield from self._about(sorted(census.studied), [f"<{iri}>" for iri in (*sizes, *census.classes)])
        self.census, self.description.has_text_index = census, self._has_text_index()

    def _figures(self, iri: str) -> tuple[int, int, int]:
        """Its facts, subjects and objects. Past a million facts, the last two are estimates."""
        some = f"SELECT ?s ?o WHERE {{ ?s <{iri}> ?o }} LIMIT {_COUNTED}"
        columns = "(COUNT(DISTINCT ?s) AS ?a) (COUNT(DISTINCT ?o) AS ?b)"
        (row,), size = self._select(f"SELECT {columns} WHERE {{ {{ {some} }} }}"), self.description.sizes[iri]
        scale = max(1, size / _COUNTED)
        return size, round(scale * number(row["a"])), round(scale * number(row["b"]))

    def _values(self, iri: str, sample: list[Row], distinct: int) -> Iterator[Statement]:
        """One fact for each text that a question may name, such as a colour or a status."""
        is_text = any(row["o"][0] == '"' and not rdf.decode_literal(row["o"]).datatype for row in sample)
        if is_text and iri not in self._naming and distinct <= MOST_VALUES:
            query = f"SELECT (SAMPLE(?x) AS ?s) ?o WHERE {{ ?x <{iri}> ?o }} GROUP BY ?o"
            yield from ((row["s"], f"<{iri}>", row["o"]) for row in self._rows(query))

    def _about(self, studied: list[str], vocabulary: list[str]) -> Iterator[Statement]:
        """One fact for each property of a studied thing, and all the classes and names."""
        one = "(SAMPLE(?x) AS ?o)"
        for done, batch in enumerate(_batches(term for term in studied if term[0] == "<")):
            self._progress("Studying a sample of things", min(1, done * _TOGETHER / len(studied)))
            for row in self._rows(
                f"SELECT ?s ?p {one} WHERE {{ VALUES ?s {{ {batch} }} ?s ?p ?x }} GROUP BY ?s ?p"
            ):
                yield row["s"], row["p"], row["o"]
            for row in self._rows(
                f"SELECT ?s ?p {one} WHERE {{ VALUES ?s {{ {batch} }} ?x ?p ?s }} GROUP BY ?s ?p"
            ):
                yield row["o"], row["p"], row["s"]
        wanted = " ".join(f"<{iri}>" for iri in (*self._naming, rdf.TYPE, *_ONTOLOGY, *rdf.COMMENTS))
        for batch in _batches(chain(vocabulary, (term for term in studied if term[0] == "<"))):
            query = f"SELECT DISTINCT ?s ?p ?o WHERE {{ VALUES ?s {{ {batch} }} VALUES ?p {{ {wanted} }} ?s ?p ?o }}"
            yield from ((row["s"], row["p"], row["o"]) for row in self._rows(query))

    def _has_text_index(self) -> bool:
        """Virtuoso's is optional, and finds nothing where it is off."""
        if not self._client.software.startswith("Virtuoso"):
            return False
        try:
            for iri in sorted(self._naming, key=self.description.sizes.__getitem__)[-1:]:
                names = (row["o"] for row in self._select(f"SELECT ?o WHERE {{ ?s <{iri}> ?o }} LIMIT 20"))
                found = (w for name in names if name[0] == '"' for w in rdf.decode_literal(name).text.split())
                word = max(
                    (word for word in found if word.isascii() and word.isalpha()), key=len, default="name"
                )
                return bool(
                    self._select(f"""SELECT ?s {{ ?s <{iri}> ?o . ?o <bif:contains> '"{word}"' }} LIMIT 1""")
                )
        except Incomplete:
            pass
        return False
