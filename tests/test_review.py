"""Facts from documents in a workspace: review, provenance, and what answering gains."""

import json

import pytest
import rdflib
from conftest import HARBOUR, ask_on, labels
from playwright.sync_api import expect

from everask import EveraskError, Term, Workspace
from everask.engines.graph import rdf
from everask.reading import Relation
from everask.reading.facts import Fact

OWNED = "The Kittiwake is owned by Tomas O'Rourke."
NOTES = f"{OWNED} Tomas O'Rourke lives in Brevik."


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes.txt").write_text(NOTES, encoding="utf-8")
    return tmp_path / "notes.txt"


def the_fact(facts, predicate):
    return next(fact for fact in facts if predicate in fact.predicate.label.lower())


def test_a_fact_counts_only_while_it_is_accepted_and_outlives_a_reload(folder, notes):
    question = "Who owns the Kittiwake?"
    with Workspace.open(folder) as workspace:
        imported = set(workspace.answerer.graph.store.statements())
        facts = workspace.read([notes])
        assert not workspace.ask(question).confident
        first = workspace.reviewer.proposals()[0]
        assert (first.fact, first.questions) == (the_fact(facts, "owner"), [question])
        with pytest.raises(EveraskError, match="No fact has the id"):
            workspace.review([first.fact, "0" * 12])
        assert workspace.review([first.fact], [the_fact(facts, "lives").id]) == (1, 1, 0)
        assert labels(workspace.ask(question)) == {"Tomas O'Rourke"}
        assert not workspace.ask("Where does Tomas O'Rourke live?").confident
        assert the_fact(facts, "lives").id not in [
            proposal.fact.id for proposal in workspace.reviewer.proposals()
        ]
    notes.unlink()
    with Workspace.create(folder, HARBOUR) as workspace:
        assert [quote[1:3] for quote in workspace.ask(question).candidates[0].quotes] == [
            (OWNED, "notes.txt")
        ]
        assert workspace.ask("Who owns Petrel?").candidates[0].quotes == []
        workspace.review(withdraw=[first.fact.id])
        assert set(workspace.answerer.graph.store.statements()) == imported


def test_a_withdrawn_fact_can_be_decided_again_before_the_next_training(folder, notes):
    with Workspace.open(folder) as workspace:
        fact = the_fact(workspace.read(notes), "owner")
        workspace.review([fact.id])
        workspace.review(withdraw=[fact.id], train=False)
        assert fact.id in [proposal.fact.id for proposal in workspace.reviewer.proposals()]
        assert workspace.review(reject=[fact.id], train=False).rejected == 1


def test_withdrawing_keeps_a_fact_that_the_data_has_since_gained(folder, notes, tmp_path):
    with Workspace.open(folder) as workspace:
        workspace.review([fact := the_fact(workspace.read(notes), "lives")], train=False)
    (tmp_path / "new.ttl").write_text(HARBOUR.read_text("utf-8") + ":tomas :livesIn :brevik .", "utf-8")
    with Workspace.create(folder, tmp_path / "new.ttl") as workspace:
        workspace.review(withdraw=[fact], train=False)
        assert labels(workspace.ask("Where does Tomas O'Rourke live?")) == {"Brevik"}


def test_a_fact_follows_its_thing_through_edits_and_never_doubles_a_value(tmp_path, everask):
    def reload(*rows, column="price"):
        (tmp_path / "wines.csv").write_text(
            "\n".join([f"id,name,{column}", *rows, "8,Old Oak,30", "9,Dry Fen,20"])
        )
        return Workspace.create(tmp_path / "w", tmp_path / "wines.csv")

    def price(workspace, name):
        reply = workspace.ask(f"What is the price of {name}?")
        return labels(reply) if reply.confident else None

    workspace = reload("1,Silver Moon,", "2,Golden Hour,")
    said = workspace.ask("What is the price of Old Oak?").candidates[0].evidence[0]
    (wine,) = (
        term for term in workspace.ask("List all wines").candidates[0].answers if term.label == "Golden Hour"
    )
    for figure in ("17", "19"):
        workspace.review([Fact(wine, said.predicate, Term(figure, figure), rdf.XSD + "integer", 1, True, [])])
    assert price(workspace, "Golden Hour") == {"19"}
    workspace = reload("1,Golden Hour,", "2,Red Dawn,")
    assert (price(workspace, "Golden Hour"), price(workspace, "Red Dawn")) == ({"19"}, None)
    assert labels(reload("1,Golden Hour,25").ask("What is the total price of all wines?")) == {"75"}
    for workspace, why in (
        (reload("2,Red Dawn,"), "nothing called"),
        (reload("2,Golden Hour,", column="year"), "property"),
    ):
        assert [why in reason for reason in workspace.answerer.graph.additions.dormant.values()] == [
            True,
            True,
        ]
    assert everask("facts", "--rdf", "-w", tmp_path / "w") == ""


@pytest.mark.parametrize(
    "sentence",
    [
        "If the deal closes, Tomas O'Rourke lives in Brevik.",
        "Tomas O'Rourke lives in Brevik, according to a false report.",
        "Tomas O'Rourke used to live in Brevik.",
        "Tomas O'Rourke lived in Brevik until 2015.",
    ],
)
def test_what_is_supposed_refuted_or_over_is_not_confident(folder, tmp_path, sentence):
    (tmp_path / "a.txt").write_text(sentence, "utf-8")
    assert not any(fact.confident for fact in Workspace.open(folder).read(tmp_path / "a.txt"))


def test_a_decision_reaches_the_graph_even_if_its_build_was_cut_off(folder, notes):
    with Workspace.open(folder) as workspace:
        workspace.reviewer.decide([the_fact(workspace.read(notes), "lives")], (), (), None)
    with Workspace.open(folder) as workspace:
        assert labels(workspace.ask("Where does Tomas O'Rourke live?")) == {"Brevik"}


def test_a_new_relation_can_be_asked_once_accepted(folder, tmp_path):
    (tmp_path / "a.md").write_text("Petrel is sponsored by Harbour Bank.", "utf-8")
    with Workspace.open(folder) as workspace:
        facts = workspace.read(tmp_path / "a.md", [Relation("sponsor", "sponsor", "X is sponsored by Y")])
        workspace.review([the_fact(facts, "sponsor")], train=False)
        assert labels(workspace.ask("Who is the sponsor of Petrel?")) == {"Harbour Bank"}


def test_reading_makes_the_documents_wording_answerable(folder, tmp_path):
    text = "Petrel is skippered by Tomas O'Rourke. Sea Lark is skippered by Inês Carvalho. "
    (tmp_path / "log.txt").write_text(text + "Grey Goose and other smacks left at dawn.", "utf-8")
    expected = {"Who skippers Grey Goose?": {"Inês Carvalho"}, "How many smacks are there?": {"2"}}
    with Workspace.open(folder) as workspace:
        assert not any(workspace.ask(question).confident for question in expected)
        workspace.read(tmp_path / "log.txt")
    (folder / "reading" / "phrases.json").write_text("{damaged")
    with Workspace.open(folder) as workspace:
        assert {question: labels(workspace.ask(question)) for question in expected} == expected
        assert workspace.ask("Who skippers Grey Goose?").confident


def test_the_commands_review_quote_and_export(everask, folder, notes):
    assert OWNED in everask("read", notes, "-w", folder)
    counts = json.loads(everask("facts", "--accept-above", 0.3, "--user", "bo", "--json", "-w", folder))
    assert counts == {"accepted": 2, "rejected": 0, "withdrawn": 0}
    assert f'From notes.txt, line 1: "{OWNED}"' in everask("ask", "Who owns the Kittiwake?", "-w", folder)
    exported = rdflib.Graph().parse(data=everask("facts", "--rdf", "-w", folder), format="nt")
    query = """SELECT ?boat ?sentence ?user { ?s <http://example.org/harbour/owner> ?o ; rdfs:label ?boat .
        [] rdf:subject ?s ; prov:wasDerivedFrom/prov:value ?sentence ; prov:wasAttributedTo/rdfs:label ?user }"""
    assert [tuple(map(str, row)) for row in exported.query(query)] == [("Kittiwake", OWNED, "bo")]


def test_decisions_are_exported_and_restored_without_the_documents(everask, folder, notes, tmp_path):
    with Workspace.open(folder) as workspace:
        facts = workspace.read(notes)
        workspace.review([the_fact(facts, "owner")], user="bo", train=False)
        workspace.review(reject=[the_fact(facts, "lives")], user="cy", train=False)
    exported = everask("export", "--facts", "-w", folder)
    assert not everask("export", "-w", folder)
    everask("init", HARBOUR)
    for damaged in ('{"question": "Who?"}', exported.replace("thing/kittiwake", "thing/a> <b")):
        (tmp_path / "saved.jsonl").write_text(exported + damaged, encoding="utf-8")
        assert "line 3: this is not a decision" in everask("facts", "--restore", "saved.jsonl", status=1)
    assert not everask("export", "--facts")
    (tmp_path / "saved.jsonl").write_text(exported, encoding="utf-8")
    assert everask("facts", "--restore", "saved.jsonl") == "Accepted 1, rejected 1\n"
    assert everask("export", "--facts") == exported
    assert OWNED in everask("ask", "Who owns the Kittiwake?")


def test_added_relations_are_listed_and_removed_with_their_proposals(everask, folder, tmp_path):
    (tmp_path / "log.txt").write_text("Petrel is insured by Nordvern.", encoding="utf-8")
    assert "no added relations" in everask("relations", "-w", folder)
    described = "insurer: X is insured by Y"
    assert "| insurer |" in everask("read", "log.txt", "--relation", described, "-w", folder)
    assert everask("relations", "-w", folder) == f"{described}\n"
    assert 'No relation "owner"' in everask("relations", "--remove", "owner", "-w", folder, status=1)
    assert "no added relations" in everask("relations", "--remove", "insurer", "-w", folder)
    assert "| insurer |" not in everask("facts", "-w", folder)


def test_the_page_accepts_rejects_and_withdraws(serve, folder, notes, browse):
    with Workspace.open(folder) as workspace:
        workspace.read(notes)
    client = serve(folder)
    asker = browse(client)
    ask_on(asker, "Who owns the Kittiwake?")
    page = browse(client, "#review")
    first = page.locator(".items li").first
    expect(first).to_contain_text("May answer “Who owns the Kittiwake?”")
    first.get_by_role("button", name="Accept").click()
    expect(page.get_by_role("status")).to_contain_text("Accepted")
    asker.reload()
    expect(asker.locator(".sure .value")).to_have_text("Tomas O'Rourke")
    expect(asker.locator("blockquote")).to_contain_text(OWNED)
    page.get_by_role("button", name="Withdraw").click()
    expect(page.get_by_role("status")).to_contain_text("Undone")
    asker.reload()
    expect(asker.locator(".reply.unsure")).to_be_visible()
    page.get_by_role("button", name="Reject").first.click()
    expect(page.locator("li", has_text="Rejected · ana")).to_contain_text("Kittiwake")
    page.get_by_role("slider").fill("30")
    page.get_by_role("button", name="Accept 1 at 30% or more").click()
    expect(page.locator("li", has_text="Accepted · ana")).to_contain_text("Brevik")
