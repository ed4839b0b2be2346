"""Lessons, terms, replies and facts mean the same after the data or the day changes, or say that they cannot."""

import datetime
import importlib
import json
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from conftest import PREFIXES, labels

from everask import EveraskError, Workspace
from everask.answering.replies.conditions import Conditions, Edit
from everask.examples import read_examples
from everask.language import quantities
from everask.learning import learner

STAFF = "Name,Team,Salary/Ann Lee,Ops,30000/Bob Ray,Ops,40000/Cy Fox,Sales,20000"
TWO_ANNS = f"{STAFF}/Ann Lee,Sales,50000"
SORTED = "Name,Team,Salary/Ann Lee,Sales,50000/Ann Lee,Ops,30000/Cy Fox,Sales,21000/Bob Ray,Ops,41000"
NUMBERED = "No,Name,Salary/1,Ann Lee,30000/2,Bob Ray,40000/3,Cy Fox,20000"
CODED = "Staff ID,Name,Salary/E1,Ann Lee,30000/E2,Bob Ray,40000/E3,Cy Fox,20000"
ORDERS = "Order No,Customer,Amount,Order Date/A1,Acme,100,2026-11-10/A2,Birch,200,2026-12-05"
ORDERS += "/A3,Acme,50,2026-12-20/A4,Acme,7,2027-01-20"
BOB, BOSS = "What is the salary of Bob Ray?", "What is the salary of the boss?"


@pytest.fixture
def reload(tmp_path):
    """Loads these tables, whose rows are parted by slashes, in place of the last."""
    opened = []

    def load(folder="w", **tables):
        for name, rows in tables.items():
            (tmp_path / f"{name}.csv").write_text(rows.replace("/", "\n") + "\n", encoding="utf-8")
        opened.append(Workspace.create(tmp_path / folder, [tmp_path / f"{name}.csv" for name in tables]))
        return opened[-1]

    yield load
    for workspace in opened:
        workspace.close()


@pytest.fixture
def set_day(monkeypatch):
    def set_to(day):
        calendar = SimpleNamespace(today=lambda: datetime.date.fromisoformat(day))
        monkeypatch.setattr(
            quantities, "datetime", SimpleNamespace(date=calendar, timedelta=datetime.timedelta)
        )
        monkeypatch.setattr(importlib.import_module("everask.query.to_sql"), "date", calendar)

    return set_to


def sure(workspace, question, **options):
    reply = workspace.ask(question, **options)
    assert reply.confident, reply.reason
    return labels(reply)


def pick(workspace, question, answer):
    reply = workspace.ask(question)
    workspace.feedback(
        reply.id, [[term.label for term in c.answers] for c in reply.candidates].index([answer])
    )


def exported(workspace, file):
    file.write_text("".join(json.dumps(example.as_json()) + "\n" for example in workspace.export()))
    return read_examples(file)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (TWO_ANNS, {"staff": SORTED}),
        (STAFF, {"staff": SORTED}),
        (TWO_ANNS, {"staff": STAFF.replace("40000", "41000")}),
        (NUMBERED, {"staff": "No,Name,Salary/1,Abe Kim,11000/2,Ann Lee,30000/3,Bob Ray,41000"}),
        (CODED, {"staff": "Staff ID,Name,Salary/E1,Abe Kim,11000/E2,Ann Lee,30000/E3,Bob Ray,41000"}),
        (CODED, {"staff": CODED.replace("Bob Ray,40000", "Robert Ray,41000")}),
        (CODED, {"staff": CODED.replace("40000", "41000") + "/E4,Bob Ray,9000"}),
        (STAFF, {"north": SORTED, "south": "Name,Team,Salary/Di Poe,Ops,1000/Ed Orr,Ops,2000"}),
    ],
    ids=["sorted", "key lost", "key gained", "renumbered", "recoded", "renamed", "namesake", "combined"],
)
def test_a_lesson_and_a_term_follow_their_row(reload, before, after):
    workspace = reload(staff=before)
    pick(workspace, BOB, "40000")
    workspace.feedback(workspace.ask("What does Bob Ray take home?").id, answers=["40000"])
    workspace.define("the boss", "Bob Ray")
    workspace = reload(**after)
    assert [sure(workspace, text) for text in (BOB, "What does Bob Ray take home?", BOSS)] == [{"41000"}] * 3


@pytest.mark.parametrize(
    ("before", "after", "why"),
    [
        (NUMBERED, "No,Name,Salary/1,Ann Lee,30000/2,Cy Fox,20000", 'no longer has "Bob Ray"'),
        (STAFF, f"{STAFF}/Bob Ray,Sales,1000", 'which "Bob Ray"'),
        (CODED, CODED.replace("E2", "E9"), 'which "Bob Ray"'),
    ],
    ids=["gone", "ambiguous", "another of that name"],
)
def test_a_reply_is_unsure_until_the_thing_is_back(reload, before, after, why):
    workspace = reload(staff=before)
    pick(workspace, BOB, "40000")
    workspace.define("the boss", "Bob Ray")
    pick(workspace, "Bob Ray的工资是多少？", "40000")
    workspace = reload(staff=after)
    assert why in workspace.ask(BOB).reason
    assert why in workspace.ask(BOSS).reason
    assert "“Bob Ray”" in workspace.ask("Bob Ray的工资是多少？").reason
    assert why in workspace.history().lessons[0].problem
    workspace = reload(staff=before)
    assert sure(workspace, BOB) == sure(workspace, BOSS) == {"40000"}


def test_a_namesake_is_known_by_what_told_it_apart(reload):
    question = "What is the salary of Ann Lee?"
    pick(reload(staff=TWO_ANNS), question, "50000")
    assert sure(reload(staff=SORTED), question) == {"50000"}
    assert not reload(staff=STAFF).ask(question).confident


def test_a_thing_in_rdf_is_followed_by_name_once_its_iri_is_gone(tmp_path):
    def load(*people):
        facts = (f':{id_} a :Person; rdfs:label "{name}"; :salary {pay} .' for id_, name, pay in people)
        (tmp_path / "staff.ttl").write_text(PREFIXES + "\n".join(facts))
        return Workspace.create(tmp_path / "w", tmp_path / "staff.ttl")

    with load(("a", "Ann Lee", 1), ("b", "Bob Ray", 2)) as workspace:
        pick(workspace, BOB, "2")
    with load(("a", "Ann Lee", 1), ("c", "Bob Ray", 3)) as workspace:
        assert sure(workspace, BOB) == {"3"}
    with load(("a", "Ann Lee", 1)) as workspace:
        assert "no longer has" in workspace.ask(BOB).reason


def test_a_query_that_no_longer_fits_gives_no_confident_none(reload):
    workspace = reload(staff=STAFF)
    pick(workspace, "How many staff have the team Sales?", "1")
    pick(workspace, "How many staff have the team Ops?", "2")
    pick(workspace, "Who has a salary over 35000?", "Bob Ray")
    workspace = reload(staff="Name,Team,Salary/Ann Lee,OPS,low/Bob Ray,OPS,high/Cy Fox,Selling,low")
    assert 'no longer has "Sales"' in workspace.ask("How many staff have the team Sales?").reason
    assert sure(workspace, "How many staff have the team Ops?") == {"2"}
    assert "another kind" in workspace.ask("Who has a salary over 35000?").reason


def test_earlier_replies_and_waiting_corrections_follow_their_row(reload):
    workspace = reload(staff=TWO_ANNS)
    bob, cy = workspace.ask(BOB), workspace.ask("What is the salary of Cy Fox?")
    lowest = workspace.ask("Who has the lowest salary?")
    waiting = workspace.journal.suggestions.add(workspace.teacher.lesson_from(cy.id, 0, None, "bo"))
    workspace = reload(staff=f"{SORTED}/Di Poe,Art,1000")
    assert workspace.feedback(bob.id, 0).outcome.reading == "the salary of Bob Ray"
    assert workspace.teacher.approve(waiting).outcome.reading == "the salary of Cy Fox"
    assert sure(workspace, "What is his team?", after=lowest.id) == {"Sales"}
    workspace = reload(staff=SORTED.replace("Cy Fox", "Ed Orr"))
    assert 'no longer has "Cy Fox"' in workspace.ask("What is his team?", after=lowest.id).reason
    assert sure(workspace, BOB, after=lowest.id) == {"41000"}
    with pytest.raises(EveraskError, match="Ask it again"):
        workspace.feedback(cy.id, 0)


def test_a_proposed_fact_follows_its_row(reload, tmp_path):
    def load(*rows):
        return reload(staff="/".join(["Name,Age", *rows]))

    rows, question = (
        ["Ann Lee,31", "Bob Ray,", "Cy Fox,45", "Ann Lee,52", "Di Poe,28"],
        "What is the age of Bob Ray?",
    )
    (tmp_path / "notes.txt").write_text("Bob Ray is aged 36.")
    assert load(*rows).read(tmp_path / "notes.txt")
    assert not load(rows[0], *rows[2:]).reviewer.proposals()
    workspace = load(*reversed(rows))
    (proposal,) = workspace.reviewer.proposals()
    assert proposal.clash is None
    workspace.review([proposal.fact.id], train=False)
    assert sure(workspace, question) == {"36"}
    workspace = load(*rows)
    assert sure(workspace, question) == {"36"}
    assert not workspace.reviewer.proposals()
    assert load(*rows, "Bob Ray,").answerer.graph.additions.dormant


def test_dates_stay_as_they_were_said(reload, set_day):
    set_day("2027-01-05")
    workspace = reload(orders=ORDERS)
    workspace.define("fresh orders", "orders in the past 30 days")
    for question in (
        "total amount of orders last month",
        "上个月订单的总金额是多少",
        "total amount of orders in December 2026",
    ):
        pick(workspace, question, "250")
    pick(workspace, "total amount of fresh orders", "50")
    reply = workspace.ask("average amount of orders in 2026")
    conditions = Conditions(reply.candidates[0].query, workspace.answerer, workspace.answerer.language).all
    workspace.feedback(reply.id, 0, edit=Edit([c.change for c in conditions].index("date"), "last month"))
    set_day("2027-02-10")
    for question in (
        "total amount of orders last month",
        "上个月订单的总金额是多少",
        "total amount of fresh orders",
        reply.question,
    ):
        assert sure(workspace, question) == {"7"}, question
    assert sure(workspace, "total amount of orders in December 2026") == {"250"}
    assert labels(workspace.ask("Which customer has fresh orders?")) == {"Acme"}


def test_a_rejection_bans_the_answer_and_not_its_correction(reload):
    workspace = reload(staff=TWO_ANNS)
    late = workspace.ask("What is the salary of Cy Fox?")
    assert workspace.feedback(workspace.ask(BOB).id).second_round
    workspace = reload(staff=SORTED.replace("41000", "40000"))
    assert ["40000"] not in [[term.label for term in c.answers] for c in workspace.ask(BOB).candidates]
    assert labels(workspace.feedback(late.id).second_round) == {"21000"}
    reply = reload(staff=SORTED).ask(BOB)
    assert labels(reply) == {"41000"}
    assert "has changed since" in reply.reason


def test_an_export_carries_the_query_of_every_lesson(reload, tmp_path):
    workspace = reload(staff=TWO_ANNS)
    workspace.feedback(workspace.ask("What does Cy Fox take home?").id, answers=["20000"])
    pick(workspace, BOB, "40000")
    workspace.define("the boss", "Bob Ray")
    examples = exported(reload(staff=SORTED), tmp_path / "lessons.jsonl")
    assert all(example.queries for example in examples)
    other = reload("other", staff=SORTED)
    assert [outcome.lesson.kind for outcome in other.teach(examples)] == ["example", "picked", "defined"]
    assert sure(other, "What does Cy Fox take home?") == {"21000"}
    assert sure(other, BOB) == sure(other, BOSS) == {"41000"}


def test_a_typed_answer_keeps_its_query_when_all_is_derived_anew(reload, monkeypatch):
    workspace = reload(staff=TWO_ANNS)
    workspace.feedback(workspace.ask("What does Cy Fox take home?").id, answers=["20000"])
    reload(staff=SORTED)
    monkeypatch.setattr(learner, "_DERIVATION", 0)
    assert sure(reload(staff=SORTED), "What does Cy Fox take home?") == {"21000"}


@pytest.fixture
def released(tmp_path):
    """Stored in January 2027. The lesson on Dee Poe is from before a reload that moved her row."""
    with tarfile.open(Path(__file__).with_name("stored") / "tables4.tar.xz") as stored:
        stored.extractall(tmp_path / "w", filter="data")
    return tmp_path / "w"


LATER = {
    "staff": f"{SORTED}/Dee Poe,Art,46000",
    "orders": "Order ID,Product,Amount,Order Date/A1,Nails,100,2026-11-10/A1,Glue,30,2026-11-10"
    "/A3,Tape,50,2026-12-20/A3,Glue,6,2026-12-20/A4,Tape,7,2027-01-02",
}
STILL_TRUE = {
    "What is the salary of Dee Poe?": {"46000"},
    BOB: {"41000"},
    BOSS: {"41000"},
    "total amount of orders last month": {"7"},
    "total amount of order A3": {"56"},
}


def test_a_released_workspace_opens_whole(released, set_day):
    set_day("2027-02-10")
    with Workspace.open(released) as workspace:
        assert [outcome.problem for outcome in workspace.history().lessons] == [None] * 8
        assert [sure(workspace, question) for question in STILL_TRUE] == [
            {"45000"},
            {"40000"},
            {"40000"},
            {"7"},
            {"55"},
        ]
        assert labels(workspace.ask("What is the team of Cy Fox?")) != {"Sales"}


def test_a_released_workspace_keeps_its_lessons_true_through_a_reload(released, reload, set_day):
    set_day("2027-02-10")
    workspace = reload(**LATER)
    assert {question: sure(workspace, question) for question in STILL_TRUE} == STILL_TRUE
    assert sure(workspace, "What does Cy Fox take home?") == {"21000"}
    assert sure(workspace, "What is the salary of Ann Lee?") == {"50000"}
    assert workspace.feedback(None, 0, user="bo").outcome.reading == "the team of Dee Poe"


def test_a_released_export_is_matched_to_rows_by_its_words(released, reload, set_day):
    set_day("2027-02-10")
    workspace = reload("other", **LATER)
    workspace.teach(read_examples(released / "export.jsonl"))
    assert {question: sure(workspace, question) for question in STILL_TRUE} == STILL_TRUE
    assert not workspace.ask("What is the salary of Ann Lee?").confident
