"""The parser over one snapshot."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import numpy as np

from everask.answering.analysis import Analysis
from everask.answering.proposers.parser import formulas, spelling
from everask.answering.proposers.parser.accounting import Account
from everask.answering.proposers.parser.building import Malformed, built
from everask.answering.proposers.parser.catalogue import Catalogue, Profile, profiles
from everask.answering.proposers.parser.conventions import completed
from everask.answering.proposers.parser.corrections import as_linked
from everask.answering.proposers.parser.decoding import encoder_files, shared_network
from everask.answering.proposers.parser.routes import routes
from everask.answering.proposers.parser.scene import Scene, subwords
from everask.answering.proposers.parser.tensors import SchemaInput
from everask.answering.proposers.parser.units import mixes_units
from everask.engines.graph.graph import Graph
from everask.engines.sql.relations import relations_of
from everask.errors import EveraskError
from everask.models.encoder import Vectors
from everask.query.checks import check, rows_in
from everask.query.relational import Expression, Field, Select

_MOST_PROPERTIES = 600
_MIXED_UNITS = 0.2
"""What is left of a parse's probability if it adds up currencies, so that a converted column comes first."""


class Parse(NamedTuple):
    query: Select
    probability: float
    account: Account
    source: str = "parser"


class Parsed(NamedTuple):
    scene: Scene
    parses: list[Parse]
    """Likeliest first."""
    unanswerable: float
    """The probability that the data cannot answer."""
    terms: Sequence[tuple[range, Expression]] = ()
    """The words that stand for a formula, as defined or implied."""


class Parser:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._relations = graph, relations_of(graph)
        self._schema = lru_cache(16)(self._read_schema)

    @cached_property
    def reads_graph(self) -> bool:
        """A graph with thousands of properties would take minutes to profile, and is asked for paths."""
        tables = self._relations.model.tables
        return 0 < sum(len(table.columns) for table in tables if table.is_of_rdf) <= _MOST_PROPERTIES

    @cached_property
    def _amount(self) -> Expression | None:
        return formulas.implied_amount(self._relations.model)

    @cached_property
    def _profiles(self) -> dict[Field, Profile]:
        model = self._relations.model

        def measured() -> bytes:
            found = profiles(model, self._relations.database).items()
            return json.dumps([(field.table, field.column, *profile) for field, profile in found]).encode()

        key = [
            Profile._fields,
            [(table.name, [column.name for column in table.columns]) for table in model.tables],
        ]
        return {
            Field(table, column): Profile(*figures)._replace(commonest=tuple(map(tuple, commonest)))
            for table, column, *figures, commonest in json.loads(self._kept("profiles", key, measured))
        }

    def _read_schema(
        self, defined: tuple[tuple[Field, Expression], ...]
    ) -> tuple[Catalogue, SchemaInput, Vectors]:
        model, network = self._relations.model, shared_network()
        tables = [
            replace(
                t,
                columns=(
                    *t.columns,
                    *(formulas.as_column(*d, model) for d in defined if d[0].table == t.name),
                ),
            )
            for t in model.tables
        ]
        found = self._profiles | {
            field: formulas.as_profile(f, self._profiles, model) for field, f in defined
        }
        catalogue = Catalogue(replace(model, tables=tuple(tables)), found, self._relations.database)
        schema = catalogue.schema_input(lambda text: subwords(network.runtime, text))
        if not defined:
            return catalogue, schema, self._kept_vectors(schema.texts)
        _, plain, vectors = self._schema(())
        known = dict(zip(map(tuple, plain.texts), vectors, strict=True))
        rows = [
            known[key] if (key := tuple(text)) in known else network.vectors([text])[0]
            for text in schema.texts
        ]
        return catalogue, schema, np.array(rows)

    def _kept_vectors(self, texts: list[list[int]]) -> Vectors:
        key = [encoder_files().network.name, texts]
        kept = self._kept("vectors", key, lambda: shared_network().vectors(texts).astype("<f4").tobytes())
        return np.frombuffer(kept, "<f4").reshape(len(texts), -1)

    def _kept(self, name: str, key: object, make: Callable[[], bytes]) -> bytes:
        """What takes a second or more is worked out once, and kept beside the snapshot's files."""
        path = self._graph.folder / f"parser-{name}-{sha256(json.dumps(key).encode()).hexdigest()[:16]}"
        with suppress(OSError):
            return path.read_bytes()
        made, draft = make(), Path(f"{path}.{uuid4().hex}")
        with suppress(OSError):  # the folder may be read-only, or gone
            draft.write_bytes(made)
            draft.replace(path)
        return made

    def parse(
        self,
        analysis: Analysis,
        previous: Select | None = None,
        terms: Sequence[tuple[range, Expression]] = (),
    ) -> Parsed:
        """`terms` are the defined ones among the question's words."""
        network, model, question = shared_network(), self._relations.model, analysis.question
        defined_words = {at for span, _ in terms for at in span}
        revenue = [span for span in question.cues["revenue"][:1] if defined_words.isdisjoint(span)]
        said_terms = [*terms, *((span, self._amount) for span in revenue if self._amount)]
        spans = {
            formulas.as_field(question.quote(span).lower(), f): (span, f)
            for span, f in said_terms
            if rows_in([f])
        }
        defined = {field: formula for field, (_, formula) in spans.items()}
        if self._amount and not said_terms:
            defined[formulas.as_field(question.language.wording["amount"], self._amount)] = self._amount
        negated = {cue.stop + gap for cue in question.cues["negation"] for gap in (0, 1)}
        denied = {field for field, (span, _) in spans.items() if span.start in negated}
        catalogue, schema, vectors = self._schema(tuple(defined.items()))
        scene = Scene(catalogue, network.runtime, self._graph, analysis.matches, analysis.mentions)
        if previous:
            with suppress(spelling.Unsayable):
                spelling.follow(previous, scene)
        if not question.words:
            return Parsed(scene, [], 1)
        parses, unanswerable = dict[Select, Parse](), 0.0
        for probability, actions in network.sequences(schema, vectors, scene.input(), scene.calendar()):
            with suppress(Malformed, EveraskError):
                if (said := built(actions, scene)) is None:
                    unanswerable = probability
                    continue
                said = formulas.without_guesses(as_linked(said, scene), defined, scene)
                odds = probability * (_MIXED_UNITS if mixes_units(said, scene) else 1)
                for routed, share in routes(said, scene):
                    whole = formulas.expanded(routed, defined, denied, model) if defined else routed
                    check(query := completed(whole, model, question.text), model)
                    same = parses.get(query) or Parse(query, 0, Account(routed, scene, terms, query))
                    parses[query] = same._replace(probability=same.probability + odds * share)
        likeliest = sorted(parses.values(), key=lambda parse: -parse.probability)
        return Parsed(scene, likeliest, unanswerable, said_terms)
