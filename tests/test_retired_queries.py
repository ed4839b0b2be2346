"""What an earlier release stored as tables, periods, arithmetic and comparisons gives its answers as a `Select`.

The archive has one small bakery as tables and as RDF. Each workspace has a lesson for each question in its
`answers.json`, which holds what that release answered, besides a term, a rejection and an export.
"""

import json
import tarfile
from pathlib import Path

import pytest
from conftest import labels

from everask import Workspace
from everask.examples import read_examples
from everask.query import codec

SOURCES = {"tables": "sources/tables", "graph": "sources/graph.ttl"}
WITH_NONE = {"total amount of orders for each product", "total amount by shop"}
"""A thing with no orders had a blank total, and now has 0."""


@pytest.fixture
def released(request, tmp_path):
    with tarfile.open(Path(__file__).with_name("stored") / "calculations4.tar.xz") as stored:
        stored.extractall(tmp_path, filter="data")
    return tmp_path / request.param, tmp_path / SOURCES[request.param]


def check(workspace, folder, skipped=()):
    stored = json.loads((folder / "answers.json").read_text())
    stored = {question: answers for question, answers in stored.items() if question not in skipped}
    replies = {question: workspace.ask(question) for question in stored}
    found = {question: {label.lower() for label in labels(reply)} for question, reply in replies.items()}
    assert found == {
        question: {*map(str.lower, answers), *["0"] * (question in WITH_NONE)}
        for question, answers in stored.items()
    }
    assert [question for question, reply in replies.items() if not reply.confident] == []
    assert not any(codec.is_retired(c.query) for reply in replies.values() for c in reply.candidates)
    ordered = replies["List the Mill Street staff from lowest to highest salary"].candidates[0]
    assert [answer.label for answer in ordered.answers] == ["Vik Sand", "Una Reyes"]
    rejected = workspace.ask("What percentage of orders are open?")
    assert {"25"} not in [{answer.label for answer in c.answers} for c in rejected.candidates]


@pytest.mark.parametrize("released", SOURCES, indirect=True)
def test_it_opens_whole_without_its_sources(released):
    with Workspace.open(released[0]) as workspace:
        outcomes = workspace.history().lessons
        assert len(outcomes) == 25
        assert [o.lesson.question for o in outcomes if o.problem and o.lesson.kind != "rejected"] == []
        check(workspace, released[0])


@pytest.mark.parametrize("released", ["tables"], indirect=True)
def test_its_lessons_hold_after_a_reload(released):
    with Workspace.create(*released) as workspace:
        check(workspace, released[0])


@pytest.mark.parametrize("released", ["graph"], indirect=True)
def test_its_export_can_be_taught(released, tmp_path):
    with Workspace.create(tmp_path / "other", released[1]) as workspace:
        workspace.teach(examples := list(read_examples(released[0] / "export.jsonl")))
        # That release exported a typed answer without its query, so it is explained afresh like any other.
        check(workspace, released[0], {example.question for example in examples if not example.queries})
        assert len([codec.checked(json.loads(q)) for e in workspace.export() for q in e.queries]) >= 19
