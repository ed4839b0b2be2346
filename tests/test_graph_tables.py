"""RDF, and facts accepted from documents, as tables for a `Select`."""

import gc
import os

import pyoxigraph
import pytest
from conftest import PREFIXES, labels
from tabular import write

from everask import Example, Workspace
from everask.engines.sql.database import Database
from everask.engines.sql.relations import relations_of
from everask.language.language import chinese
from everask.query.terms import Term
from everask.reading.facts import Fact, minted
from everask.server.replies import reply_view

FILMS = """
@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
:Actor rdfs:subClassOf :Person .
:ada a :Actor ; rdfs:label "Ada", "艾达"@zh ; :born "1970-03-05"^^xsd:date .
:bo a :Actor ; rdfs:label "Bo" ; :born "1985"^^xsd:gYear .
:cy a :Person ; rdfs:label "Cy" ; :born "unknown" .
:cy2 a :Person ; rdfs:label "Cy" ; :born "1990-01-02"^^xsd:date .
:acme a :Studio ; rdfs:label "Acme" ; :city "Oslo" .
:dawn a :Film ; rdfs:label "Dawn" ; :star :ada, :cy ; :owner :acme ; :minutes 90 ; :genre "drama", "war" ;
    :rating 9, 10 ;
    :isSilent true ; :shown "2020-01-02T20:30:15Z"^^xsd:dateTime ; :budget [ :amount 1.5 ; :currency "EUR" ] .
:dusk a :Film ; rdfs:label "Dusk" ; :star :ada, :cy2 ; :owner :cy ; :minutes 120 ; :genre "drama" ; :rating 8 ;
    :isSilent false ; :budget [ :amount 2.25 ; :currency "EUR" ] .
"""
STARS = "FROM Film JOIN Person ON Film.star = Person.name"
QUERIES = {
    "SELECT count(*) FROM Person": [(4,)],
    "SELECT genre, sum(minutes) FROM Film GROUP BY genre": [("drama", 210), ("war", 90)],
    "SELECT name, shown FROM Film WHERE isSilent": [("Dawn", "2020-01-02 20:30:15")],
    "SELECT name FROM Person WHERE born < '1986-01-01'": [("Ada",), ("Bo",)],
    "SELECT name FROM Actor WHERE \"other names\" = '艾达'": [("Ada",)],
    "SELECT name FROM Film WHERE rating * 10 > 95": [("Dawn",)],
    "SELECT name, rating FROM Film ORDER BY rating DESC": [("Dawn", "9, 10"), ("Dusk", "8")],
    "SELECT name, owner FROM Film": [("Dawn", "Acme"), ("Dusk", "Cy")],
    "SELECT Film.name FROM Film JOIN Studio ON owner = Studio.name WHERE city = 'Oslo'": [("Dawn",)],
    f"SELECT Film.name {STARS} WHERE born = '1990-01-02'": [("Dusk",)],
    "SELECT currency, sum(amount) FROM budget GROUP BY currency": [("EUR", 3.75)],
}


def rows(workspace, sql):
    return list(workspace.query(sql).result.rows)


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")
    with Workspace.create(folder / "workspace", write(folder, {"films.ttl": FILMS})) as workspace:
        yield workspace


def test_classes_are_tables_and_properties_are_columns(films):
    model = relations_of(films.answerer.graph).model
    assert [table.name for table in model.tables] == ["Person", "Actor", "Film", "Studio", "budget"]
    film = model.table("Film")
    assert {column.label: (column.type, column.is_list) for column in film.columns} == {
        **dict.fromkeys(["name", "owner", "budget"], ("text", False)),
        **dict.fromkeys(["star", "genre"], ("text", True)),
        "rating": ("integer", True),
        "minutes": ("integer", False),
        "silent": ("boolean", False),
        "shown": ("datetime", False),
    }
    joins = {(join.label, join.table) for join in film.joins}
    assert joins == {("star", "Person"), ("owner", "Person"), ("owner", "Studio"), ("budget", "budget")}


@pytest.mark.parametrize(("sql", "expected"), QUERIES.items())
def test_sql_over_rdf(films, sql, expected):
    assert rows(films, sql) == expected


def sparql_rows(workspace, turtle, sql):
    store = pyoxigraph.Store()
    store.load(turtle, pyoxigraph.RdfFormat.TURTLE)
    found = store.query(workspace.query(sql).sparql)
    return sorted(" ".join(cell.value.removeprefix("http://example.org/") for cell in row) for row in found)


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT count(*) FROM Person", ["4"]),
        ("SELECT genre, sum(minutes) FROM Film GROUP BY genre", ["drama 210", "war 90"]),
        ("SELECT name FROM Person WHERE born >= '1985-01-01'", ["bo", "cy2"]),
        ("SELECT born FROM Person WHERE name = 'Ada'", ["1970-03-05"]),
        ("SELECT name FROM Actor WHERE \"other names\" = '艾达'", ["ada"]),
        ("SELECT name, owner FROM Film WHERE star = 'Ada'", ["dawn acme", "dusk cy"]),
        ("SELECT owner, count(*) FROM Film GROUP BY 1", ["acme 1", "cy 1"]),
        (f"SELECT Film.name {STARS} WHERE born = '1990-01-02'", ["dusk"]),
        ("SELECT Film.name FROM Film JOIN Studio ON owner = Studio.name WHERE city = 'Oslo'", ["dawn"]),
        (
            f"SELECT DISTINCT Actor.name {STARS} JOIN Actor ON Actor.name = Person.name WHERE minutes > 100",
            ["ada"],
        ),
        ("SELECT currency, sum(amount) FROM budget GROUP BY currency", ["EUR 3.75"]),
    ],
)
def test_sparql_over_rdf(films, sql, expected):
    assert sparql_rows(films, FILMS, sql) == expected


def test_sparql_finds_names_and_numbers_however_they_are_stated(load):
    turtle = """:a a :Cook ; :givenName "Ida" ; :familyName "Moe" ; :pay "5" . :Jo_Lee a :Cook ; :pay 7 .
        :c a :Cook ; skos:prefLabel "Kai"@en, "Kaj"@da ; :pay "none" . :d a :Cook ; rdfs:label "Lu" ; :pay 1 ."""
    sql = "SELECT count(*), sum(pay) FROM Cook WHERE name IN ('Ida Moe', 'Jo Lee', 'Kai')"
    workspace = load(turtle)
    assert (rows(workspace, sql), sparql_rows(workspace, PREFIXES + turtle, sql)) == ([(3, 12)], ["3 12"])


def test_a_thing_keeps_its_iri(films):
    found = relations_of(films.answerer.graph).iris("Person", {"Ada", "Cy"})
    assert found == {"Ada": "http://example.org/ada"}
    in_chinese = films.answerer.candidate(films.query("SELECT name FROM Actor").query, chinese())
    assert in_chinese.answers == [Term("艾达", "http://example.org/ada"), Term("Bo", "http://example.org/bo")]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_makes_its_own_tables(films):
    assert rows(films, "SELECT max(minutes) FROM Film") == [(120,)]
    gc.disable()
    dropped = [Database(None) for _ in range(4)]
    dropped.append(dropped)
    del dropped
    if not (child := os.fork()):
        try:
            longest = rows(films, "SELECT max(minutes) FROM Film")[0][0]
            gc.collect()
            os._exit(longest)
        finally:
            os._exit(1)
    gc.enable()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 120


def test_a_graph_without_classes(load):
    workspace = load(":a :pay 5 ; :boss :b . :b :pay 7 . :c :pay 1 ; :boss :b .")
    assert rows(workspace, "SELECT sum(pay) FROM thing") == [(13,)]
    assert rows(workspace, "SELECT name, pay FROM boss") == [("b", 7)]


def test_accepted_facts_and_rdf_files_beside_tables(tmp_path):
    files = {
        "boats.csv": "boat_id,name,port_id,tons\nB1,Petrel,P1,10\nB2,Tern,,\nB3,Skua,P2,5\n",
        "ports.csv": "port_id,name\nP1,Bergen\nP2,Oban\n",
        "films.ttl": FILMS,
    }
    with Workspace.create(tmp_path / "workspace", write(tmp_path, files)) as workspace:
        relations = relations_of(workspace.answerer.graph)
        port, tons = (
            Term(c.label, c.iri) for c in map(relations.model.table("boats").column, ("port_id", "tons"))
        )
        tern, oban = (
            Term(name, relations.iris(t, {name})[name]) for t, name in (("boats", "Tern"), ("ports", "Oban"))
        )
        gull, wick, sponsor, bank = (Term(n, minted("thing", n)) for n in ("Gull", "Wick", "sponsor", "Bank"))
        figure = (tern, tons, Term("2.5", "2.5"), "http://www.w3.org/2001/XMLSchema#decimal")
        facts = [figure, (tern, port, oban, None), (gull, port, wick, None), (tern, sponsor, bank, None)]
        workspace.review([Fact(*fact, 0.9, True, []) for fact in facts], train=False)

        joined = "FROM boats JOIN ports USING (port_id)"
        assert rows(workspace, f"SELECT ports.name, count(*), sum(tons) {joined} GROUP BY 1") == [
            ("Bergen", 1, 10),
            ("Oban", 2, 7.5),
            ("Wick", 1, None),
        ]
        assert rows(workspace, "SELECT name, port_id FROM boats WHERE sponsor = 'Bank'") == [("Tern", "P2")]
        assert rows(workspace, "SELECT sum(minutes) FROM Film") == [(210,)]


def test_an_open_workspace_outlives_its_snapshot(tmp_path):
    files = write(tmp_path, {"boats.csv": "name,tons\nPetrel,10\nSkua,5\n"})
    with Workspace.create(tmp_path / "workspace", files) as earlier:
        files[0].write_text("name,tons\nPetrel,1\nSkua,2\n")
        Workspace.create(tmp_path / "workspace", files).close()
        assert not earlier.answerer.graph.folder.exists()
        assert rows(earlier, "SELECT sum(tons) FROM boats") == [(15,)]


def test_a_candidate_over_rdf_has_its_things_and_facts(films):
    found = films.query("SELECT name FROM Film WHERE minutes > 100")
    assert found.answers == [Term("Dusk", "http://example.org/dusk")]
    assert ("http://example.org/dusk", "120") in {
        (fact.subject.value, fact.object.label) for fact in found.evidence
    }


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Are all yachts white?", [["no"]]),
        ("length and colour of Petrel", [["9", "blue"]]),
        ("average length by colour", [["blue", "16.5"], ["red", "18"], ["white", "26.25"]]),
        ("What are the lengths of the yachts?", [["Petrel", "9"], ["Sea Lark", "12.5"]]),
        ("the 3 longest boats", [["Aldmouth"], ["Grey Goose"], ["Étoile du Nord"]]),
    ],
)
def test_what_the_page_shows_over_rdf(harbour, question, expected):
    shown = reply_view(harbour.ask(question), harbour).candidates[0]
    assert [[cell.label for cell in row] for row in shown.rows] == expected
    assert shown.sparql


def test_a_description_is_the_thing_s_record(harbour):
    columns, (row,) = harbour.ask("What is Petrel?").candidates[0].table
    record = {column: cell and cell.label for column, cell in zip(columns, row, strict=True)}
    assert (record["owner"], record["length"]) == ("Tomas O'Rourke", "9")
    assert "price" not in record  # a blank node


def test_a_sparql_lesson_may_have_several_columns(harbour):
    sparql = (
        "PREFIX : <http://example.org/harbour/> SELECT ?owner ?length { :b2 :owner ?owner ; :length ?length }"
    )
    with harbour.scratch_copy() as workspace:
        (outcome,) = workspace.teach([Example("Show the owner and length of Petrel", sparql=sparql)])
        assert outcome.problem is None
        reply = workspace.ask("Show the owner and length of Petrel")
        assert (labels(reply), reply.candidates[0].source) == ({"Tomas O'Rourke", "9"}, "lesson")
