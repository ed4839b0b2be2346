"""Turning a set's questions into what the network reads and the actions that it should take."""

import json
import lzma
import random
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import astuple, fields
from pathlib import Path

from everask import EveraskError
from everask.answering.answerer import Answerer
from everask.answering.proposers.parser import spelling
from everask.answering.proposers.parser.catalogue import Catalogue, profiles
from everask.answering.proposers.parser.scene import Scene, subwords
from everask.answering.proposers.parser.tensors import Kind
from everask.engines.sql.relations import relations_of
from everask.models.runtime import Runtime
from everask.query.data_model import Column
from everask.query.from_sql import from_sql
from everask.query.relational import Select
from everask.sources.tables.headers import split_words
from training.generator import generate
from training.parser.corpus import Source
from training.parser.targets import canonical
from training.sheets.questions import header_synonyms

_LONGEST_QUESTION, _MOST_ACTIONS = 96, 70
_UNRELATED, _FRAGMENT = 0.08, 10
"""The share of whole questions that come after an unrelated one, and the length of what may not be whole."""
GENERATED = {"sheets": 220, "spider": 70, "graphs": 100, "defog": 100}
"""How many questions are generated over each set."""
Asked = tuple[str, str, Select | None, Select | None]


def is_held_out(source: Source) -> bool:
    """The parser never sees these sets, so its confidence can be fitted on them."""
    return zlib.crc32(source.name.replace("sheets/spider_", "spider/").encode()) % 12 == 0


def _written(source: Source, catalogue: Catalogue, lost: Counter[str]) -> Iterator[Asked]:
    rng = random.Random(source.name)
    queries: dict[str | None, Select | None] = {None: None}
    for written in source.questions():
        try:
            for sql in (sql for sql in (written.sql, written.follows) if sql not in queries):
                queries[sql] = from_sql(sql, catalogue.model)
        except EveraskError:
            lost["not translated"] += 1
        else:
            follows = queries[written.follows]
            if not follows and len(written.text) > _FRAGMENT and rng.random() < _UNRELATED:
                follows = rng.choice(
                    [query for sql, query in queries.items() if sql != written.sql] or [None]
                )
            yield written.kind, written.text, queries[written.sql], follows


def synonyms(columns: Iterable[Column | None], runtime: Runtime) -> list[tuple[int, list[list[int]]]]:
    """The tokens of other headers, for those items that have some."""
    return [
        (at, [subwords(runtime, " ".join(split_words(other)).lower() or other) for other in others])
        for at, column in enumerate(columns)
        if column and (others := header_synonyms().get(column.name.lower()))
    ]


def prepare(source: Source, work: Path, runtime: Runtime, target: Path, is_generated: bool) -> Counter[str]:
    """Writes `target`, and returns how many questions were kept, and why others were not."""
    answerer, counts = Answerer(source.snapshot(work)), Counter[str]()
    relations = relations_of(answerer.graph)
    model, database = relations.model, relations.database
    catalogue = Catalogue(model, profiles(model, database), database)
    origin = "generated" if is_generated else source.group.replace("defog", "spider")
    asked = (
        generate(model, database, GENERATED[source.group], 0)
        if is_generated
        else _written(source, catalogue, counts)
    )
    examples, targets = [], dict[Select | None, Select | None]()
    for kind, text, query, follows in asked:
        try:
            analysis = answerer.analyse(text)
            scene = Scene(catalogue, runtime, answerer.graph, analysis.matches, analysis.mentions)
            if follows:
                spelling.follow(targets.get(follows) or canonical(follows, scene, kind, False), scene)
            targets[query] = query and canonical(query, scene, kind, origin == "sheets")
            steps = spelling.with_slots(spelling.spelled(targets[query], scene))
        except (spelling.Unsayable, EveraskError) as error:
            counts[str(error)[:40]] += 1
            continue
        if len(scene.tokens) > _LONGEST_QUESTION or max(len(steps), len(scene.previous)) > _MOST_ACTIONS:
            counts["too long"] += 1
            continue
        question = scene.input([at for _, kind, at in steps if kind == Kind.ITEM])
        examples.append((origin, [getattr(question, field.name) for field in fields(question)], steps))
    schema = catalogue.schema_input(lambda text: subwords(runtime, text))
    stored = {
        "held_out": is_held_out(source),
        "schema": dict(zip((field.name for field in fields(schema)), astuple(schema), strict=True)),
        "synonyms": synonyms((item.column for item in catalogue.items), runtime),
        "examples": examples,
    }
    target.write_bytes(lzma.compress(json.dumps(stored, separators=(",", ":")).encode(), preset=2))
    return counts + Counter(kept=len(examples))
