import contextlib
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import pytest
from tabular import Stored, write

from everask import Workspace

PREFIXES = """@prefix : <http://example.org/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
HARBOUR = Path(__file__).with_name("harbour.ttl")


def installed(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed; .ci/run installs it")


def with_misses(cases, missed):
    """The cases as parameters. The `missed` questions are those that the shipped parser gets wrong."""
    miss = pytest.mark.xfail(reason="the parser misreads it")
    return [pytest.param(*case, marks=[miss] * (case[0] in missed)) for case in cases]


def labels(reply):
    return {answer.label for answer in reply.candidates[0].answers}


def first_columns(reply, expected):
    """The table's rows, without the columns that follow for context."""
    width = len(next(iter(expected)))
    return [[cell.label for cell in row[:width]] for row in reply.candidates[0].table.rows]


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


@pytest.fixture
def serve(tmp_path):
    """Starts the real server on a free loopback port, and gives a client for it."""
    with contextlib.ExitStack() as stack:

        def start(folder, *options):
            process, address = stack.enter_context(running_server("serve", "-w", folder, *options))
            client = stack.enter_context(httpx.Client(base_url=address, timeout=60, trust_env=False))
            client.process = process
            return client

        yield start


@contextlib.contextmanager
def running_server(*arguments):
    command = [sys.executable, "-m", "everask", *map(str, arguments), "--port", "0"]
    environment = os.environ | {"EVERASK_USER": "ana", "EVERASK_PARSER": "chain"}
    with tempfile.TemporaryFile("w+") as errors:
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, text=True, env=environment
        ) as process:
            try:
                yield process, process.stdout.readline().split()[-1]
            finally:
                process.kill()
        errors.seek(0)
        assert "Traceback" not in (written := errors.read()), written


@pytest.fixture
def folder(tmp_path, harbour):
    """A workspace on the harbour graph in which nothing has been asked."""
    return shutil.copytree(harbour.path, tmp_path / "harbour", ignore=shutil.ignore_patterns("journal.*"))


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    program = installed("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def browse(chromium):
    """Opens a page, and fails the test on a script error or a request to any other site."""
    contexts, faults = [], []

    def open_page(client, path="", **options):
        address = str(client.base_url)
        contexts.append(chromium.new_context(**options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: address not in request.url and faults.append(request.url))
        page.goto(address + path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def ask_on(page, question):
    page.locator(".question input").fill(question)
    with page.expect_response("**/api/ask"):
        page.keyboard.press("Enter")
    page.wait_for_selector("body:not([aria-busy])")


@pytest.fixture
def stored(tmp_path):
    """Loads one CSV's text as sales.csv, or files by name."""

    def load_files(files, mapping=None, earlier=None):
        return Stored(
            write(tmp_path, {"sales.csv": files} if isinstance(files, str) else files), mapping, earlier
        )

    return load_files
