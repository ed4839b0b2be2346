"""The sets that the parser learns from, each with its tables and its questions."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from everask import Workspace
from everask.snapshots import has_workspace, read_manifest
from training.questions import WRITTEN
from training.sheets.questions import SETS, read_questions, tables_of

_REPORTED_ON = {"chinook_1", "store_1"}
"""Spider databases that hold the same data as a set that is reported on."""


class Written(NamedTuple):
    kind: str
    text: str
    sql: str | None
    """None where the data cannot answer."""
    follows: str | None = None


class Source(NamedTuple):
    group: str
    folder: Path
    tables: Path

    @property
    def name(self) -> str:
        return f"{self.group}/{self.folder.name}"

    def snapshot(self, work: Path) -> Path:
        """Loaded into a workspace under `work`, once."""
        path, mapping = work / self.name, self.folder / "mapping.toml"
        if not has_workspace(path):
            Workspace.create(path, self.tables, mapping=mapping if mapping.exists() else None).close()
        return read_manifest(path).folder(path)

    def questions(self) -> Iterator[Written]:
        if self.group == "sheets":
            found = read_questions(self.folder / "questions.tsv")
            yield from (Written(q.kind, q.text, q.sql, q.follows) for q in found)
        elif self.tables.is_file():  # an RDF graph's questions have SPARQL, so only generated ones serve
            return
        elif self.group == "graphs":
            sql = "-"
            for path in sorted(self.folder.glob("questions*.tsv")):
                for kind, text, *own in (line.split("\t") for line in path.read_text("utf-8").splitlines()):
                    sql = "".join(own) or sql
                    yield Written(kind, text, None if sql == "-" else sql)
        else:
            for line in next(self.folder.glob("t*.jsonl")).read_text("utf-8").split("\n")[:-1]:
                row = json.loads(line)
                for text in dict.fromkeys(filter(None, (row["question"], row.get("question_syn")))):
                    yield Written("", text, row["sql"])


def sources(data: Path) -> Iterator[Source]:
    """`data` holds `tables/`, `qa/spider_train` and `qa/defog`."""
    for folder in sorted(path.parent for path in SETS.glob("*/questions.tsv")):
        yield Source("sheets", folder, tables_of(folder.name, data))
    for group, root in (
        ("spider", data / "qa/spider_train"),
        ("graphs", WRITTEN),
        ("defog", data / "qa/defog"),
    ):
        for tables in sorted([*root.glob("*/tables"), *root.glob("*/graph.ttl")]):
            if tables.parent.name not in _REPORTED_ON:
                yield Source(group, tables.parent, tables)
