"""The HTTP API and the benchmark protocols, on a real server."""

import csv
import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import rdflib
from conftest import HARBOUR, PREFIXES
from prometheus_client.parser import text_string_to_metric_families

from everask import Workspace


def ask(client, question, **more):
    return client.post("api/ask", json={"question": question, **more}).raise_for_status().json()


def cells(reply):
    return {cell["label"] for row in reply["candidates"][0]["rows"] for cell in row}


def test_each_answer_has_the_shape_that_suits_it(serve, folder):
    client = serve(folder)
    shapes = {
        "Who owns Petrel?": "value",
        "Which boats are blue?": "table",
        "How many boats per colour?": "chart",
        "What is the length of the yachts?": "chart",
        "What is the launch year of the yachts?": "table",
        "Who is Tomas O'Rourke?": "record",
        "Which boats are longer than 100?": "none",
    }
    assert {question: ask(client, question)["candidates"][0]["shape"] for question in shapes} == shapes
    assert cells(ask(client, "What is the length of the yachts?")) == {"Petrel", "9", "Sea Lark", "12.5"}
    follow_up = ask(client, "And Sea Lark?", after=ask(client, "Who owns Petrel?")["id"])
    assert (follow_up["question"], cells(follow_up)) == ("Who owns Sea Lark?", {"Inês Carvalho"})
    for example in client.get("api/examples").json():
        assert ask(client, example)["confident"]
    data = client.get("api/data").json()
    assert {entry["label"]: entry["count"] for entry in data["classes"]}["boat"] == 5
    assert data["sources"] == ["harbour.ttl"]


def test_open_questions_are_grouped_and_close_when_taught_and_progress_counts_them(serve, folder):
    client = serve(folder)

    def groups():
        return [
            (g["times"], [q["question"] for q in g["questions"]])
            for g in client.get("api/open-questions").json()
        ]

    for question in ("Which boats have a sauna?", "How do I hail Sea Lark?", "how do i hail petrel"):
        ask(client, question)
    hail, owner = ask(client, "How do I hail Petrel?"), ask(client, "Who owns Petrel?")
    both = ["How do I hail Petrel?", "How do I hail Sea Lark?"]
    assert groups() == [(3, both), (1, ["Which boats have a sauna?"])]
    given = client.post(
        "api/feedback", json={"reply": hail["id"], "answers": ["KX-4411"], "show": True}
    ).json()
    assert (given["lesson"]["user"], cells(given["reply"])) == ("ana", {"KX-4411"})
    client.post("api/open-questions/dismiss", json={"questions": ["Which boats have a sauna?"]})
    assert groups() == []
    client.post("api/feedback", json={"reply": owner["id"], "choice": 0})
    days = client.get("api/progress").json()
    totals = [sum(day[name] for day in days) for name in ("asked", "confident", "judged", "confirmed")]
    assert (totals, days[-1]["lessons"]) == ([5, 1, 2, 1], 2)
    assert days[-1]["templates"] > 0
    client.post("api/feedback", json={"reply": owner["id"], "none_is_right": True})
    assert client.delete(f"api/lessons/{given['lesson']['id']}").status_code == 204
    ask(client, "Which boats have a sauna?")
    assert groups() == [(3, both), (2, ["Which boats have a sauna?"]), (1, ["Who owns Petrel?"])]
    assert client.post("api/feedback", json={"reply": owner["id"]}).status_code == 422
    assert client.post("api/feedback", json={"reply": "0" * 32, "choice": 0}).status_code == 404

    metrics = {m.name: m.samples for m in text_string_to_metric_families(client.get("metrics").text)}
    assert metrics["everask_questions"][0].value == 6
    counts = (s for s in metrics["everask_request_seconds"] if s.name.endswith("_count"))
    assert [s.value for s in counts if s.labels == {"route": "ask", "status": "200"}] == [6]


def test_the_command_line_teaches_and_reloads_while_it_is_served(serve, folder, everask, tmp_path):
    client = serve(folder)
    assert not ask(client, "How do I hail Sea Lark?")["confident"]
    everask("ask", "-w", folder, "How do I hail Petrel?")
    everask("feedback", "-w", folder, "--answer", "KX-4411")
    assert cells(ask(client, "How do I hail Sea Lark?")) == {"KX-4410"}
    (source := tmp_path / "new.ttl").write_text(
        HARBOUR.read_text("utf-8").replace("KX-4410", "ZZ-1"), "utf-8"
    )
    everask("init", "-w", folder, source)
    assert cells(ask(client, "How do I hail Sea Lark?")) == {"ZZ-1"}
    source.write_text(source.read_text("utf-8").replace("ZZ-1", "ZZ-2"), "utf-8")
    assert client.post("api/reload").status_code == 204
    assert cells(ask(client, "How do I hail Sea Lark?")) == {"ZZ-2"}


def test_clicks_at_the_same_time_are_all_kept_across_a_retraining_and_a_kill(serve, folder):
    client = serve(folder)

    def click(number):
        reply = ask(client, f"Which boats are longer than {number}?")
        return client.post("api/feedback", json={"reply": reply["id"], "choice": 0}).json()["lesson"]["id"]

    with ThreadPoolExecutor(8) as clients:
        acknowledged = sorted(clients.map(click, range(5, 37)))
    client.process.kill()
    with Workspace.open(folder) as workspace:
        assert [outcome.lesson.id for outcome in workspace.history().lessons] == acknowledged


def test_a_worker_that_dies_is_replaced_and_none_outlives_the_server(serve, folder):
    client = serve(folder, "--workers", 1)
    ask(client, "Who owns Petrel?")
    server = psutil.Process(client.process.pid)
    (worker,) = (child for child in server.children() if "--multiprocessing-fork" in child.cmdline())
    worker.kill()
    assert "A worker stopped" in client.post("api/ask", json={"question": "Who owns Petrel?"}).json()["error"]
    assert cells(ask(client, "Who owns Petrel?")) == {"Tomas O'Rourke"}
    children = server.children()
    server.kill()
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(children, 10)[1])


def test_names_stay_text_in_csv_and_sparql(serve, tmp_path):
    mottos = ["=1+1", "+44 20", "@sum", "-2+3", " =x", '"} ; DROP ALL #', "海"]
    facts = "".join(f':b{at} a :Boat ; :motto """{m} """ ; :depth -{at}.5 .\n' for at, m in enumerate(mottos))
    (source := tmp_path / "mottos.ttl").write_text(PREFIXES + facts, "utf-8")
    Workspace.create(tmp_path / "w", source).close()
    client = serve(tmp_path / "w")
    reply = ask(client, "List the motto and depth of all boats")
    rows = list(
        csv.reader(io.StringIO(client.get(f"api/replies/{reply['id']}/0/csv").content.decode("utf-8-sig")))
    )
    assert {tuple(row[-2:]) for row in rows[1:]} == {
        (f"'{motto} " if at < 5 else f"{motto} ", f"-{at}.5") for at, motto in enumerate(mottos)
    }
    sparql = ask(client, 'Which boat has the motto "} ; DROP ALL #?')["candidates"][0]["sparql"]
    assert [str(row[0]) for row in rdflib.Graph().parse(source).query(sparql)] == ["http://example.org/b5"]


def test_taught_sparql_may_only_read_the_workspace(serve, folder):
    client = serve(folder)

    def teach(sparql):
        return client.post("api/lessons", json=[{"question": "How do I hail Petrel?", "sparql": sparql}])

    assert "not a valid SELECT" in teach("DELETE WHERE { ?s ?p ?o }").json()["error"]
    assert (
        "SERVICE" in teach(f"SELECT * {{ SERVICE <{client.base_url}health> {{ ?s ?p ?o }} }}").json()["error"]
    )
    assert client.get("api/lessons").json() == []
    taught = teach("PREFIX : <http://example.org/harbour/> SELECT ?x { :b2 :callSign ?x }").json()
    assert taught[0]["reading"] == "the call sign of Petrel"


def test_text2sparql_and_gerbil(serve, folder):
    client, graph = serve(folder, "--dataset", "https://example.org/boats/"), rdflib.Graph().parse(HARBOUR)
    for dataset in ("harbour", "https://example.org/boats/"):
        given = {"dataset": dataset, "question": "Who owns Petrel?"}
        found = client.get("text2sparql", params=given).json()
        assert given.items() <= found.items()
        assert [str(row[0]) for row in graph.query(found["query"])] == ["http://example.org/harbour/tomas"]
    assert not list(graph.query(client.get("text2sparql", params=given | {"question": "?"}).json()["query"]))
    assert client.get("text2sparql", params=given | {"dataset": "other"}).status_code == 404

    def gerbil(**request):
        (answered,) = client.post("gerbil", **request).json()["questions"]
        return answered["question"][0]["string"], answered["answers"][0]

    question = "What is the country of Calder & Sons?"
    scotland = [{"answer": {"type": "uri", "value": "http://example.org/harbour/scotland"}}]
    expected = question, {"head": {"vars": ["answer"]}, "results": {"bindings": scotland}}
    assert gerbil(content=f"query={question}&lang=en") == expected
    assert gerbil(data={"lang": "en", "query": question}) == expected
    assert gerbil(params={"query": question}) == expected
    assert gerbil(content="query=Is Étoile du Nord a trawler?&lang=en".encode())[1]["boolean"] is True
    assert (
        gerbil(content="query=How many boats are there?")[1]["results"]["bindings"][0]["answer"]["value"]
        == "5"
    )


def test_schemathesis_finds_no_server_error(serve, folder, tmp_path):
    client = serve(folder, "--rate", 10**6)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{client.base_url}openapi.json"]
    options = "--checks not_a_server_error,response_schema_conformance --max-examples 15 --seed 1"
    options += " --phases examples,coverage,fuzzing --suppress-health-check all"
    done = subprocess.run([*command, *options.split()], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
