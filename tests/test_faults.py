"""Kills, a full disk, damage, no network and hostile input. Nothing that was acknowledged is lost."""

import gzip
import json
import resource
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import servers
from conftest import HARBOUR, labels

from everask import EveraskError, Example, Workspace

HAIL = Example("How do I hail Petrel?", ["KX-4411"])
LONGER = "[Example(f'Which boats are longer than {n}?', ['Aldmouth']) for n in range(25, 40)]"
PRELUDE = """import os, sys
from everask import Example, Workspace
def kill_at(words, share=0):
    return lambda activity, done: words in activity and (done or 0) >= share and os.kill(os.getpid(), 9)
folder = sys.argv[1]
"""


@pytest.fixture
def taught(folder):
    with Workspace.open(folder) as workspace:
        workspace.teach([HAIL])
    return folder


def python(folder, code, **options):
    return subprocess.run(
        [sys.executable, "-c", PRELUDE + code, folder], capture_output=True, text=True, **options
    )


def command(*arguments, limit=None, **options):
    def limited():
        if limit:
            resource.setrlimit(limit[0], (limit[1], limit[1]))

    words = [sys.executable, "-m", "everask", *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True, preexec_fn=limited, timeout=120, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def assert_whole(folder, lessons):
    with Workspace.open(folder) as workspace:
        assert [bool(outcome.reading) for outcome in workspace.history().lessons] == [True] * lessons
        assert labels(workspace.ask("How do I hail Sea Lark?")) == {"KX-4410"}


@pytest.mark.parametrize(
    ("code", "lessons"),
    [
        (f"Workspace.create(folder, {str(HARBOUR)!r}, kill_at('Indexing names'))", 1),
        (f"Workspace.open(folder).teach({LONGER}, progress=kill_at('Learning', 0.5))", 16),
        (f"w = Workspace.open(folder); w.teach({LONGER}); w.retrain(kill_at('Training'))", 16),
    ],
    ids=["init", "teach", "retrain"],
)
def test_a_kill_loses_nothing_and_leaves_no_lock(taught, code, lessons):
    assert python(taught, code).returncode == -signal.SIGKILL
    assert_whole(taught, lessons)
    with Workspace.create(taught, HARBOUR) as workspace:
        workspace.retrain()
        assert workspace.journal.position().model
    assert len(list((taught / "snapshots").iterdir())) == 1


@pytest.mark.parametrize("room", [300, 40_000])
def test_a_full_disk_is_named_and_changes_nothing(taught, tmp_path, room):
    """A limit on the size of files makes writes fail as a full disk does, and needs no privileges."""
    lessons = ({"question": f"Is {number} {'a ' * 70}?", "answers": ["x" * 900]} for number in range(200))
    (tmp_path / "many.jsonl").write_text("\n".join(map(json.dumps, lessons)))
    for arguments in (["init", HARBOUR], ["teach", tmp_path / "many.jsonl"]):
        done = command(*arguments, "-w", taught, limit=(resource.RLIMIT_FSIZE, room))
        assert (done.returncode, "space" in done.stderr) == (1, True), done.stderr
    assert_whole(taught, 1)


def test_two_processes_write_at_once(taught):
    code = """with Workspace.open(folder) as w:
    for n in range({}, 40, 2):
        print(w.feedback(w.ask(f'Which boats are longer than {{n}}?').id, 0).lesson.id)"""
    with ThreadPoolExecutor(2) as threads:
        done = list(threads.map(lambda first: python(taught, code.format(first), check=True), (10, 11)))
    assert sorted(int(number) for each in done for number in each.stdout.split()) == list(range(2, 32))
    assert_whole(taught, 31)


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE digests SET digest = '[1'",
        "UPDATE digests SET readings = x'00ff'",
        "UPDATE models SET weights = x'00ff'",
        "UPDATE word_vectors SET vector = x'00'",
    ],
)
def test_what_is_derived_is_rebuilt_when_damaged(taught, damage):
    with Workspace.open(taught) as workspace:
        workspace.retrain()
        workspace.teach([Example("Who skippers Petrel?", ["Tomas O'Rourke"])])
    with sqlite3.connect(taught / "journal.sqlite") as connection:
        assert connection.execute(damage).rowcount
    with Workspace.open(taught) as workspace:
        workspace.retrain()
    assert_whole(taught, 2)


@pytest.mark.parametrize("name", ["targets.npy", "names.trie", "schema.json"])
def test_a_damaged_index_is_refused_until_it_is_rebuilt(taught, name):
    (file,) = taught.glob(f"snapshots/*/{name}")
    file.write_bytes(file.read_bytes()[:150])
    with pytest.raises(EveraskError, match="Rebuild it with: everask init"):
        Workspace.open(taught)
    assert command("init", "-w", taught).returncode == 0
    assert_whole(taught, 1)


def test_a_workspace_of_a_newer_format_is_refused_and_left_alone(taught):
    (taught / "workspace.json").write_text('{"format": 99}')
    before = {file: file.read_bytes() for file in taught.rglob("*") if file.is_file()}
    for attempt in (Workspace.open, lambda folder: Workspace.create(folder, HARBOUR)):
        with pytest.raises(EveraskError, match="newer everask"):
            attempt(taught)
    assert before == {file: file.read_bytes() for file in taught.rglob("*") if file.is_file()}


def test_it_needs_no_network_once_its_model_is_cached(taught, tmp_path, monkeypatch):
    offline = "sys.addaudithook(lambda event, _: event in ('socket.connect', 'socket.getaddrinfo') and os._exit(3))\n"
    code = f"print(Workspace.create(folder, {str(HARBOUR)!r}).ask('Who owns Petrel?').confident)"
    assert python(taught, offline + code).stdout == "True\n"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert "to the internet once" in command("init", "-w", taught).stderr


def test_hostile_input_is_refused_under_a_memory_cap(taught, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    (tmp_path / "bomb.ttl.gz").write_bytes(gzip.compress(b" \n" * 2**22) * 1_000)
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
    (tmp_path / "laughs.rdf").write_text(
        f'<?xml version="1.0"?><!DOCTYPE r [<!ENTITY e0 "ha">{entities}]><rdf:RDF xmlns:e="http://example.org/" '
        'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><e:A><e:b>&e11;</e:b></e:A></rdf:RDF>'
    )
    context = f"http://127.0.0.1:{servers.free_port()}/context.jsonld"
    (tmp_path / "remote.jsonld").write_text(json.dumps({"@context": context, "@id": "urn:a", "name": "A"}))
    (tmp_path / "long.txt").write_text("boat " * 200_000)
    refusals = {
        ("init", "bomb.ttl.gz"): "500 times its size",
        ("init", "laughs.rdf"): "entit",
        ("init", "remote.jsonld"): "context",
        ("ask", "--file", "long.txt"): "longer than 80 words",
    }
    for arguments, message in refusals.items():
        done = command(*arguments, "-w", taught, cwd=tmp_path, limit=(resource.RLIMIT_DATA, 2**30))
        assert message in done.stderr, done
    assert_whole(taught, 1)
