"""Servers that give part of a result, or none. A mock on loopback acts each fault out over real data."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

import pyoxigraph
import pytest
from conftest import HARBOUR, labels

from everask import EveraskError, Example, Workspace
from everask.engines.graph.endpoint import indexing
from everask.query.terms import Term
from everask.reading.facts import Fact

QUESTION, BLUE = "Which boats are blue?", {"Petrel", "Grey Goose"}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.server.seen.append((form, self.headers))
        found = self.server.store.query(form["query"][0]).serialize(format=pyoxigraph.QueryResultsFormat.JSON)
        status, headers, body = self.server.fault(json.loads(found)) or (200, {}, json.loads(found))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        try:
            for piece in [json.dumps(body)] if isinstance(body, dict) else body:
                self.wfile.write(piece.encode())
        except ConnectionError:
            pass

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mock():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.store, server.seen, server.fault = pyoxigraph.Store(), [], lambda reply: None
        server.store.load(path=HARBOUR)
        server.url = f"http://127.0.0.1:{server.server_port}/sparql"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def rows(reply, kept):
    return reply | {"results": {"bindings": reply["results"]["bindings"][kept]}}


def trickle(reply):
    for letter in json.dumps(reply):
        time.sleep(0.2)
        yield letter


PARTIAL = {
    "Virtuoso's timeout": lambda reply: (200, {"X-SQL-State": "S1TAT"}, rows(reply, slice(1))),
    "QLever's timeout": lambda reply: (429, {}, {"exception": "Operation timed out"}),
    "QLever's late error": lambda reply: (
        200,
        {},
        [json.dumps(reply)[:-9], "\n!!!!>># An error has occurred"],
    ),
    "Fuseki's cancellation": lambda reply: (
        200,
        {},
        [json.dumps(reply), "\n## Query cancelled due to timeout ##"],
    ),
    "a short body": lambda reply: (200, {"Content-Length": "999999"}, reply),
    "a lost row": lambda reply: (200, {}, rows(reply, slice(-1))),
    "a trickle": lambda reply: (200, {}, trickle(reply)),
    "an internal error": lambda reply: (500, {}, ["out of memory"]),
}


def test_part_of_a_result_is_never_the_answer(mock, tmp_path):
    workspace = Workspace.create(tmp_path / "w", mock.url)
    workspace.answerer.graph.client.seconds = 2
    for name, mock.fault in PARTIAL.items():
        reply = workspace.ask(QUESTION)
        assert (reply.candidates, "would be incomplete" in reply.reason) == ([], True), name
    mock.fault = lambda reply: None
    assert labels(workspace.ask(QUESTION)) == BLUE


@pytest.mark.parametrize("cap", [3, None])
def test_a_silent_row_cap_and_blank_nodes_without_lasting_labels_are_worked_around(mock, tmp_path, cap):
    def fault(reply):
        numbers = {}
        for cell in (cell for row in reply["results"]["bindings"] for cell in row.values()):
            if cell["type"] == "bnode":
                cell["value"] = f"b{numbers.setdefault(cell['value'], len(numbers))}"
        return 200, {}, rows(reply, slice(cap))

    mock.fault = fault
    workspace = Workspace.create(tmp_path / "w", mock.url)
    assert len(labels(workspace.ask("List all boats"))) == 5
    with Workspace.create(tmp_path / "local", HARBOUR) as local:
        through_a_blank = local.ask("Who repaired Grey Goose?").candidates[0]
    assert workspace.answerer.candidate(through_a_blank.query).answers == through_a_blank.answers
    reply = workspace.ask("Who repaired Grey Goose?")
    assert not reply.confident if cap else labels(reply) == {"Tomas O'Rourke"}


def test_it_waits_as_long_as_it_is_told_to_and_no_longer_than_its_deadline(mock, tmp_path):
    workspace, opens = Workspace.create(tmp_path / "w", mock.url), time.monotonic() + 1
    mock.seen.clear()
    mock.fault = lambda reply: (429, {"Retry-After": "1"}, []) if time.monotonic() < opens else None
    assert labels(workspace.ask(QUESTION)) == BLUE
    assert len(mock.seen) <= 6
    mock.fault = lambda reply: (503, {"Retry-After": "3600"}, [])
    with pytest.raises(EveraskError, match="too busy"):
        workspace.ask(QUESTION)


def test_a_load_that_is_cut_off_resumes(mock, tmp_path):
    Workspace.create(tmp_path / "whole", mock.url).close()
    needed = len(mock.seen)
    mock.seen.clear()
    mock.fault = lambda reply: (504, {}, []) if len(mock.seen) > needed - 5 else None
    with pytest.raises(EveraskError, match="ran out of time"):
        Workspace.create(tmp_path / "w", mock.url)
    mock.seen.clear()
    assert labels(Workspace.create(tmp_path / "w", mock.url).ask(QUESTION)) == BLUE
    assert len(mock.seen) < 15 < needed
    assert not (tmp_path / "w" / "endpoint-pages").exists()


@pytest.mark.parametrize(
    ("variables", "header"),
    [
        ({"TOKEN": "s3cret"}, "Bearer s3cret"),
        ({"USER": "ana", "PASSWORD": "s3cret"}, "Basic YW5hOnMzY3JldA=="),
    ],
)
def test_credentials_come_from_the_environment_and_are_not_stored(
    mock, tmp_path, monkeypatch, variables, header
):
    mock.fault = lambda reply: None if mock.seen[-1][1]["Authorization"] == header else (401, {}, [])
    with pytest.raises(EveraskError, match="EVERASK_SPARQL_TOKEN"):
        Workspace.create(tmp_path / "w", mock.url)
    with pytest.raises(EveraskError, match=r"^(?!.*s3cret).*would be stored"):
        Workspace.create(tmp_path / "w", mock.url.replace("//", "//ana:s3cret@"))
    for name, value in variables.items():
        monkeypatch.setenv(f"EVERASK_SPARQL_{name}", value)
    assert labels(Workspace.create(tmp_path / "w", mock.url).ask(QUESTION)) == BLUE
    assert not any(b"s3cret" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_neither_accepted_facts_nor_users_sparql_reach_the_server(mock, tmp_path, monkeypatch):
    monkeypatch.setattr(indexing, "WHOLE_GRAPH", 0)
    monkeypatch.setattr(indexing, "SMALL_PROPERTY", 4)
    workspace = Workspace.create(tmp_path / "w", mock.url)
    terms = (Term(name, f"http://example.org/harbour/{name}") for name in ("tomas", "livesIn", "brevik"))
    workspace.review([Fact(*terms, None, 1, True, [])])
    assert not workspace.ask("Where does Tomas O'Rourke live?").confident
    (outcome,) = workspace.teach([Example("Who?", sparql="SELECT ?marker { ?marker ?p ?o }")])
    assert "not sent to the server" in outcome.problem
    for form, headers in mock.seen:
        assert list(form) == ["query"]
        assert form["query"][0].startswith("SELECT")
        assert "marker" not in form["query"][0]
        assert headers["User-Agent"].startswith("everask/")


def test_a_page_that_is_no_endpoint_is_named_as_such(mock, tmp_path):
    mock.fault = lambda reply: (200, {}, ["<html>"])
    with pytest.raises(EveraskError, match="did not answer with SPARQL results"):
        Workspace.create(tmp_path / "w", mock.url)
    assert not (tmp_path / "w").exists()
