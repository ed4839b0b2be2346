"""Several servers on one journal in real PostgreSQL."""

import shutil
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import httpx
import psycopg
import pytest
import servers
from conftest import installed, labels
from test_api import ask, cells

from everask import EveraskError, Example, Workspace
from everask.journal.tokens import Role
from everask.learning import learner
from everask.query.terms import Term
from everask.reading.facts import Fact


@pytest.fixture(scope="module")
def postgresql():
    installed(servers.postgresql_programs() / "initdb")
    with tempfile.TemporaryDirectory() as folder, servers.postgresql(Path(folder)) as url:
        yield url


@pytest.fixture
def url(postgresql):
    with psycopg.connect(postgresql, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {(name := 'd' + uuid4().hex)}")
    return postgresql.removesuffix("postgres") + name


@pytest.fixture
def replicas(folder, url):
    folders = folder, shutil.copytree(folder, folder.with_name("second"))
    for each in folders:
        Workspace.open(each).share_journal(url)
    return folders


def test_sharing_moves_the_whole_journal_and_never_merges_two(folder, url, everask, load):
    other = shutil.copytree(folder, folder.with_name("other"))
    for each in (folder, other):
        with Workspace.open(each) as workspace:
            workspace.feedback(workspace.ask("How do I hail Petrel?").id, answers=["KX-4411"])
            before = workspace.history().templates
    assert "PGPASSWORD" in everask("share", url.replace("@", ":secret@"), "-w", folder, status=1)
    everask("share", url, "-w", folder)
    with pytest.raises(EveraskError, match="has lessons of its own"):
        Workspace.open(other).share_journal(url)
    with pytest.raises(EveraskError, match="about other data"):
        load(":a :b :c .").share_journal(url)
    everask("share", url.replace("postgresql:", "postgres:"), "-w", folder)
    (folder / "journal.sqlite").unlink()
    with Workspace.open(folder) as workspace:
        assert workspace.history().templates == before
        assert workspace.feedback(workspace.ask("Who owns\0Petrel?").id, 0).lesson.id == 2
        assert workspace.teacher.activity()[-1].confirmed == 1
        assert workspace.topics.standings()[0].topic == ("yacht",)
        assert workspace.journal.tokens.holder(workspace.journal.tokens.add("bo", Role.ASK)).name == "bo"
        with workspace.scratch_copy() as copy:
            assert labels(copy.ask("How do I hail Sea Lark?")) == {"KX-4410"}


def test_clicks_and_facts_reach_the_other_server_and_none_is_lost_when_one_is_killed(replicas, serve):
    first, second = (serve(each, "--workers", 1) for each in replicas)
    reply = ask(first, "How do I hail Petrel?")
    second.post("api/feedback", json={"reply": reply["id"], "answers": ["KX-4411"]}).raise_for_status()
    assert cells(ask(first, "How do I hail Sea Lark?")) == {"KX-4410"}
    with Workspace.open(replicas[0]) as workspace:
        terms = (Term(name, f"http://example.org/harbour/{name}") for name in ("tomas", "livesIn", "brevik"))
        workspace.review([Fact(*terms, None, 1, True, [])])
    assert cells(ask(second, "Where does Tomas O'Rourke live?")) == {"Brevik"}

    acknowledged = [1]

    def click(number):
        for server in (first, second) if number % 2 else (second,):
            try:
                reply = ask(server, f"Which boats are longer than {number}?")
                given = server.post("api/feedback", json={"reply": reply["id"], "choice": 0})
            except httpx.TransportError:
                continue
            acknowledged.append(given.raise_for_status().json()["lesson"]["id"])
            if len(acknowledged) >= 12:
                first.process.kill()
            return

    with ThreadPoolExecutor(6) as clients:
        list(clients.map(click, range(5, 37)))
    assert len(set(acknowledged)) == 33
    assert first.process.poll() is not None
    assert set(acknowledged) <= {lesson["id"] for lesson in second.get("api/lessons").json()}


def test_one_retrains_and_the_other_takes_its_model(replicas, monkeypatch):
    first, second = map(Workspace.open, replicas)
    first.teach([Example(f"Which boats are longer than {n}?", ["Aldmouth"]) for n in range(25, 37)])
    runs, train = [], learner.train

    def watched(*arguments):
        runs.append(threading.current_thread())
        time.sleep(1)
        return train(*arguments)

    monkeypatch.setattr(learner, "train", watched)
    with ThreadPoolExecutor(2) as threads:
        assert sorted(threads.map(Workspace.retrain, (first, second))) == [False, True]
    assert len(runs) == 1
    assert first.answerer.memory.model.to_bytes() == second.answerer.memory.model.to_bytes()
