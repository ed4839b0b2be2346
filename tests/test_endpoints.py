"""The same answers from real SPARQL servers as from the embedded store."""

import random

import httpx
import pytest
import servers
from conftest import HARBOUR, PREFIXES, installed, labels
from test_sparql import SHAPES, Blanks, random_turtle

from everask import EveraskError, Example, Workspace
from everask.answering.proposers.parser.catalogue import profiles
from everask.engines.graph.endpoint import indexing
from everask.engines.graph.endpoint.stores import FetchingStore
from everask.engines.graph_tables import server
from everask.engines.sql.relations import relations_of
from everask.query.comparison import answer_key
from everask.query.relational import Field

GRAPHS = {name: f"http://example.org/graph/{name}" for name in ("random", "harbour", "town")}
TRADES = ["baker", "joiner", "nurse", "pilot"]


def person(number):
    first = ["Ada", "Bram", "Cleo", "Dag", "Edda"][number % 5]
    return f"{first} Vos{'aeiou'[number // 5 % 5]}{'klmnprst'[number // 25]}en"


def town():
    """200 people in 4 guilds."""
    guilds = [
        f':g{n} a :Guild ; rdfs:label "{name}" .' for n, name in enumerate(["Anvil", "Loom", "Quill", "Sail"])
    ]
    people = [
        f':p{n} a :{"Master" if n % 10 == 0 else "Person"} ; rdfs:label "{person(n)}" ; :guild :g{n % 4} ; '
        f':salary {1000 + n} ; :trade "{TRADES[n // 50]}" ; :mentor :p{(7 * n + 3) % 200} .'
        for n in range(200)
    ]
    return "\n".join([":Master rdfs:subClassOf :Person .", *guilds, *people])


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graphs")
    (folder / "random.ttl").write_text(PREFIXES + random_turtle(random.Random(1)), "utf-8")
    (folder / "town.ttl").write_text(PREFIXES + town(), "utf-8")
    return {"random": folder / "random.ttl", "town": folder / "town.ttl", "harbour": HARBOUR}


@pytest.fixture(scope="module", params=["oxigraph", "virtuoso"])
def endpoint(request, files, tmp_path_factory):
    if request.param == "virtuoso":
        installed("virtuoso-t")
    graphs, folder = (
        {GRAPHS[name]: file for name, file in files.items()},
        tmp_path_factory.mktemp(request.param),
    )
    start = (
        servers.oxigraph(folder, graphs)
        if request.param == "oxigraph"
        else servers.virtuoso(folder, graphs, 70)
    )
    with start as url:
        yield url


@pytest.fixture
def connect(endpoint, tmp_path):
    return lambda name: Workspace.create(tmp_path / "remote", f"{endpoint}?default-graph-uri={GRAPHS[name]}")


def shown(candidate):
    return {answer_key(answer.label) for answer in candidate.answers}


@pytest.mark.parametrize("most_facts", [5_000, 0], ids=["from fetched facts", "by the server"])
def test_every_reading_has_the_embedded_store_s_answer(connect, files, tmp_path, monkeypatch, most_facts):
    monkeypatch.setattr(FetchingStore, "most_facts", most_facts)
    remote, local, rng = (
        connect("random"),
        Workspace.create(tmp_path / "local", files["random"]),
        random.Random(2),
    )
    for question in (shape.format_map(Blanks(rng)) for shape in SHAPES):
        expected, reply = local.ask(question), remote.ask(question)
        assert (shown(reply.candidates[0]), reply.confident) == (
            shown(expected.candidates[0]),
            expected.confident,
        )
        for candidate in reply.candidates:
            assert shown(candidate) == shown(local.answerer.candidate(candidate.query)), candidate.sparql


def test_facts_lessons_and_unnamed_nodes(connect):
    workspace = connect("harbour")
    reply = workspace.ask("Who repaired Grey Goose?")
    assert labels(reply) == {"Tomas O'Rourke"}
    assert {fact.predicate.label for fact in reply.candidates[0].evidence} == {"repair", "mechanic"}
    assert labels(workspace.ask("Which yachts are insured?")) == {"Sea Lark"}
    assert labels(workspace.ask("length and colour of Petrel")) == {"9", "blue"}
    longest = workspace.ask("the 3 longest boats").candidates[0].answers
    assert [boat.label for boat in longest] == ["Aldmouth", "Grey Goose", "Étoile du Nord"]
    workspace.teach([Example("How do I hail Petrel?", ["KX-4411"])])
    assert labels(workspace.ask("How do I hail Sea Lark?")) == {"KX-4410"}


def test_with_no_graph_chosen_it_reads_all_but_the_server_s_own(endpoint, everask):
    everask("init", endpoint)
    assert everask("ask", "How many guilds are there?").startswith("4\n")
    summary = everask("init", endpoint, "--graph", GRAPHS["harbour"])
    assert "yacht (2)" in summary
    assert "guild" not in summary
    assert GRAPHS["town"] in everask("init", endpoint, "--graph", "urn:other", status=1)


@pytest.mark.parametrize("most_names", [10_000, 10], ids=["names copied", "names searched"])
def test_a_graph_too_large_to_copy(connect, endpoint, monkeypatch, most_names):
    for name, limit in {
        "WHOLE_GRAPH": 0,
        "SMALL_PROPERTY": 5,
        "_STUDIED": 2,
        "MOST_NAMES": most_names,
    }.items():
        monkeypatch.setattr(indexing, name, limit)
    monkeypatch.setattr(FetchingStore, "most_facts", 60)
    workspace = connect("town")
    assert workspace.answerer.graph.index.store.triples < 700
    expected = {
        f"What is the salary of {person(177)}?": {"1177"},
        f"What is the guild of the mentor of {person(133)}?": {"Quill"},
        f"Whose mentor is {person(3)}?": {person(0)},
        "How many people are there?": {"200"},
        "Who has the highest salary?": {person(199)},
        "How many pilots are in the guild Loom?": {"12"},
        "Which people in Sail have a salary over 1190?": {person(191), person(195), person(199)},
        "Which people have a salary over 1099?": set(map(person, range(100, 200))),
        "What is the average salary of the masters?": {"1095"},
    }
    assert {question: labels(workspace.ask(question)) for question in expected} == expected
    if most_names == 10 and endpoint.endswith("sparql"):
        assert workspace.answerer.graph.description.has_text_index
        first, last = person(177).split()
        assert labels(workspace.ask(f"What is the salary of {last} {first}?")) == {"1177"}


@pytest.mark.parametrize("most_fetched", [50_000, 10], ids=["from fetched columns", "by the server"])
def test_a_select_runs_on_the_server_s_facts(connect, monkeypatch, most_fetched):
    for name, limit in {"WHOLE_GRAPH": 0, "SMALL_PROPERTY": 5, "_STUDIED": 2}.items():
        monkeypatch.setattr(indexing, name, limit)
    monkeypatch.setattr(server, "MOST_FETCHED", most_fetched)
    workspace = connect("town")
    expected = {
        "SELECT count(*), avg(salary) FROM Person": [(200, 1099.5)],
        f"SELECT salary, mentor FROM Person WHERE name = '{person(1)}'": [(1001, person(10))],
        "SELECT name FROM Person ORDER BY salary DESC LIMIT 2": [(person(199),), (person(198),)],
        "SELECT guild, sum(salary) FROM Master GROUP BY 1": [("Anvil", 10900), ("Quill", 11000)],
        "SELECT trade, count(*) FROM Person WHERE salary > 1140 GROUP BY 1": [("nurse", 9), ("pilot", 50)],
    }
    assert {sql: list(workspace.query(sql).result.rows) for sql in expected} == expected
    median = "SELECT median(salary) FROM Person"
    if most_fetched == 10:
        with pytest.raises(EveraskError, match='"Person" has more than the 10 things'):
            workspace.query(median).answers  # noqa: B018
    else:
        assert shown(workspace.query(median)) == {"1099.5"}

    relations, client = relations_of(workspace.answerer.graph), workspace.answerer.graph.client
    before = client.requests
    trades = profiles(relations.model, relations.database)[Field("Person", "trade")].commonest
    assert (sorted(dict(trades)), client.requests) == (TRADES, before)


def test_answers_follow_the_server_s_data_without_a_reload(tmp_path):
    with servers.oxigraph(tmp_path, {GRAPHS["harbour"]: HARBOUR}) as url:
        workspace = Workspace.create(tmp_path / "w", url)
        assert labels(workspace.ask("Who owns Petrel?")) == {"Tomas O'Rourke"}
        update = f"""PREFIX : <http://example.org/harbour/> WITH <{GRAPHS["harbour"]}> DELETE {{ :b2 :owner ?o }}
            INSERT {{ :b2 :owner :n . :n <http://www.w3.org/2000/01/rdf-schema#label> "Nell Ash" }}
            WHERE {{ :b2 :owner ?o }}"""
        httpx.post(
            url.replace("query", "update"), data={"update": update}, trust_env=False
        ).raise_for_status()
        assert labels(workspace.ask("Who owns Petrel?")) == {"Nell Ash"}
        assert workspace.query("SELECT owner FROM boat WHERE name = 'Petrel'").result.rows == (("Nell Ash",),)
        httpx.post(
            url.replace("query", "update"), data={"update": "DROP ALL"}, trust_env=False
        ).raise_for_status()
        for question in ("How many boats are there?", "Which boats are blue?", "Is Petrel blue?"):
            assert "no longer has the data" in workspace.ask(question).reason
    with pytest.raises(EveraskError, match="Cannot reach"):
        workspace.ask("Who owns Sea Lark?")
    assert workspace.feedback(None, answers=["Inês Carvalho"]).lesson.question == "Who owns Sea Lark?"
    assert workspace.teacher.open_questions.listed()
