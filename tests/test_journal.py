"""The journal's tables and their migrations."""

import sqlite3
import tarfile
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from conftest import HARBOUR, labels

from everask import EveraskError, Example, Workspace
from everask.journal import Journal, tables


def test_the_migrations_build_the_tables_that_the_code_uses(tmp_path):
    Journal(tmp_path / "j.sqlite").close()
    with sa.create_engine(f"sqlite:///{tmp_path / 'j.sqlite'}").connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_newer_or_damaged_journal_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "j.sqlite"
    Journal(path).close()
    with sqlite3.connect(path) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '99'")
    with pytest.raises(EveraskError, match="newer everask"):
        Journal(path)
    (tmp_path / "bad.sqlite").write_bytes(b"x" * 5000)
    with pytest.raises(EveraskError, match="restore it"):
        Journal(tmp_path / "bad.sqlite")
    assert (tmp_path / "bad.sqlite").read_bytes() == b"x" * 5000


def test_all_that_is_learned_is_rebuilt_from_the_lessons_alone(tmp_path):
    with Workspace.create(tmp_path / "w", HARBOUR) as workspace:
        workspace.teach([Example("Who skippers Petrel?", ["Tomas O'Rourke"])])
        before = workspace.history()
    with sqlite3.connect(tmp_path / "w" / "journal.sqlite") as connection:
        connection.executescript("DELETE FROM digests; DELETE FROM models; DELETE FROM word_vectors")
    with Workspace.open(tmp_path / "w") as workspace:
        assert workspace.history() == before
        assert labels(workspace.ask("Who skippers Grey Goose?")) == {"Inês Carvalho"}


def test_a_workspace_stored_with_the_first_journal_opens_whole(tmp_path):
    with tarfile.open(Path(__file__).with_name("stored") / "journal1.tar.xz") as stored:
        stored.extractall(tmp_path, filter="data")
    with Workspace.open(tmp_path) as workspace:
        lessons = [(o.lesson.kind, o.lesson.user, o.reading) for o in workspace.history().lessons]
        assert lessons == [
            ("typed", "ana", "the call sign of Petrel"),
            ("picked", "ana", "the owner of Petrel"),
            ("defined", "ana", 'every boat whose colour is "blue"'),
        ]
        assert [(day.asked, day.confident, day.confirmed) for day in workspace.teacher.activity()] == [
            (3, 1, 1)
        ]
        assert labels(workspace.ask("How do I hail Sea Lark?")) == {"KX-4410"}


def test_a_workspace_stored_with_the_fourth_journal_opens_whole(tmp_path):
    with tarfile.open(Path(__file__).with_name("stored") / "journal4.tar.xz") as stored:
        stored.extractall(tmp_path, filter="data")
    with Workspace.open(tmp_path) as workspace:
        assert [outcome.lesson.kind for outcome in workspace.history().lessons] == [
            "typed",
            "edited",
            "topic",
        ]
        assert labels(workspace.ask("What is the longest boat?")) == {"Petrel"}
        assert labels(workspace.ask("How do I hail Stormbird?")) == {"KX-4411"}
        assert (
            workspace.ask("Where does Tomas O'Rourke live?").candidates[0].quotes[0].document == "notes.txt"
        )
        assert [proposal.fact.subject.label for proposal in workspace.reviewer.proposals()] == ["Kittiwake"]
        assert workspace.topics.owners() == {("Boats",): "cy", ("Radio",): None}
        assert workspace.journal.tokens.holders() == [("bo", "ask")]
        assert [lesson.user for lesson in workspace.journal.suggestions.waiting(9).values()] == ["bo"]
