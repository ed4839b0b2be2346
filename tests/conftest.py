import itertools
import subprocess
import sys
from pathlib import Path

import pytest

from everask import Workspace

PREFIXES = """@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
HARBOUR = Path(__file__).with_name("harbour.ttl")


def labels(reply):
    return {answer.label for answer in reply.candidates[0].answers}


@pytest.fixture(scope="session")
def harbour(tmp_path_factory):
    """A graph that the shipped ranker was not trained on."""
    with Workspace.create(tmp_path_factory.mktemp("harbour") / "workspace", HARBOUR) as workspace:
        yield workspace


@pytest.fixture
def load(tmp_path):
    numbers = itertools.count()

    def build(turtle):
        source = tmp_path / f"graph{next(numbers)}.ttl"
        source.write_text(PREFIXES + turtle, encoding="utf-8")
        return Workspace.create(source.with_suffix(""), [source])

    return build


@pytest.fixture
def everask(tmp_path, monkeypatch):
    """The real command, in its own process and folder."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.delenv("EVERASK_WORKSPACE", raising=False)

    def run(*arguments, typed="", status=0):
        command = [sys.executable, "-m", "everask", *map(str, arguments)]
        done = subprocess.run(command, input=typed, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr if status else done.stdout

    return run
