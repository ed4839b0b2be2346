"""The values of a left-out column or table show nowhere, and return with it."""

import json

import pytest
from conftest import labels
from playwright.sync_api import expect

from everask import EveraskError, Example, Workspace
from everask.journal import Lesson

STAFF = """Name,Team,Age,Salary,Rating,Born
Ann Lee,Ops,,"$31,750.00",3,25/03/1990
Bob Ray,Ops,41,"$42,850.00",2,26/04/1985
Cy Fox,Sales,47,"$23,950.00",1,27/05/1979
Di Poe,Sales,27,"$55,150.00",3,28/06/1999
"""
CASES = "Case,Diagnosis\nK1,Gout\nK2,哮喘病\n"
SECRETS = ("31750", "31,750", "42850", "23950", "55150", "Gout", "哮喘病", "1990-03-25")
ANN = "What is the salary of Ann Lee?"


def load(folder, leave_out):
    (folder / "staff.csv").write_text(STAFF, encoding="utf-8")
    (folder / "cases.csv").write_text(CASES, encoding="utf-8")
    parts = ("cases", "staff.columns.Salary", "staff.columns.Rating", "staff.columns.Born")
    mapping = folder / "private.toml"
    mapping.write_text("".join(f"[tables.{part}]\nleave_out = {json.dumps(leave_out)}\n" for part in parts))
    return Workspace.create(folder / "w", [folder / "staff.csv", folder / "cases.csv"], mapping=mapping)


def shown(*outputs):
    return [secret for secret in SECRETS if secret in repr(outputs)]


@pytest.fixture
def taught(tmp_path):
    """Gives the ids of a reply and of a suggestion that hold a salary."""
    with load(tmp_path, False) as workspace:
        workspace.feedback(workspace.ask(ANN).id, 0)
        workspace.feedback(workspace.ask("What does Bob Ray take home?").id, answers=["42850"])
        workspace.define("the modest", "staff whose salary is 23950")
        workspace.teach(
            [
                Example("Who is on the top whack?", sparql="SELECT ?x { ?x ?p 55150 }"),
                Example("What is the magic number?", ["31,750"]),
                Example("What was the big day?", ["1990-03-25"]),
                Example("Which case is Gout?", ["K1"]),
                Example("谁有哮喘病？", ["K2"]),
                Example("Which crew is Cy Fox on?", ["Sales"]),
                Example("Which 3 staff have the highest age?", ["Bob Ray", "Cy Fox", "Di Poe"]),
            ]
        )
        workspace.topics.correct("Is 42850 fair?", ["pay"])
        reply = workspace.ask("Who has a salary of 55150?")
        workspace.ask("Why does anyone get 23950 here?")
        suggestion = workspace.journal.suggestions.add(Lesson("typed", "What is Di Poe's pay?", ["55150"]))
        workspace.journal.suggestions.add(Lesson("typed", "Where is Di Poe?", ["Sales"]))
    return reply.id, suggestion


def test_lessons_are_withheld_and_return_with_their_column(tmp_path, taught):
    reply, suggestion = taught
    with load(tmp_path, True) as workspace:
        history = workspace.history()
        assert [outcome.lesson.answers[0] for outcome in history.lessons] == ["Sales", "Bob Ray"]
        assert history.withheld == 9
        assert workspace.withheld() == (9, 1, 0, 2)
        replies = [
            workspace.ask(text) for text in (ANN, "What does Bob Ray take home?", "Who are the modest?")
        ]
        assert all("withheld" in reply.reason for reply in replies)
        assert not shown(
            history,
            workspace.export(),
            [reply.as_json() for reply in replies],
            workspace.related("Who has a salary of 5?"),
            workspace.teacher.open_questions.listed(),
            workspace.journal.suggestions.waiting(),
        )
        for refused in (
            lambda: workspace.feedback(reply, answers=["Di Poe"]),
            lambda: workspace.ask("and in Ops?", after=reply),
            lambda: workspace.teacher.approve(suggestion),
        ):
            with pytest.raises(EveraskError, match="withheld"):
                refused()
        assert not shown((workspace.answerer.graph.folder / "withheld.json").read_text())
    with load(tmp_path, False) as workspace:
        assert workspace.withheld() == (0, 0, 0, 0)
        assert len(workspace.history().lessons) == 11
        assert labels(workspace.ask("What does Bob Ray take home?")) == {"42850"}
        assert suggestion in workspace.journal.suggestions.waiting()


def test_a_lesson_is_withheld_by_its_query_when_its_value_is_no_longer_in_the_file(tmp_path):
    with load(tmp_path, False) as workspace:
        workspace.teach([Example("What does Bob Ray take home?", ["42850"])])
        examples = workspace.export()
    (tmp_path / "staff.csv").write_text(STAFF.replace("42,850", "43,000"))
    (tmp_path / "private.toml").write_text("[tables.staff.columns.Salary]\nleave_out = true\n")
    sources = [tmp_path / "staff.csv", tmp_path / "cases.csv"]
    with Workspace.create(tmp_path / "w", sources, mapping=tmp_path / "private.toml") as workspace:
        assert workspace.export() == []
        assert "withheld" in workspace.teach(examples)[0].problem
        assert workspace.export() == []


def test_an_answer_that_is_typed_later_is_withheld_if_its_question_names_the_column(tmp_path):
    with load(tmp_path, True) as workspace:
        lesson = workspace.teacher.lesson_from(workspace.ask(ANN).id, None, ["31750"], "bo")
        workspace.journal.suggestions.add(lesson)
        workspace.teacher.feedback(lesson)
        assert workspace.withheld() == (1, 1, 0, 0)


def test_the_commands_and_the_server_show_only_how_many(tmp_path, taught, everask, serve):
    load(tmp_path, True).close()
    assert json.loads(history := everask("history", "-w", "w", "--json"))["withheld"] == 9
    client = serve(tmp_path / "w")
    assert client.get("/api/withheld").json() == {"lessons": 9, "suggestions": 1, "facts": 0, "questions": 2}
    routes = ("lessons", "suggestions", "open-questions", "topics", "progress", "related?question=Who has 5?")
    pages = [client.get(f"/api/{route}").raise_for_status().text for route in routes]
    assert not shown(history, everask("export", "-w", "w"), pages)
    assert client.get(f"/api/replies/{taught[0]}/0").status_code == 404


def test_the_page_says_how_many(tmp_path, taught, serve, browse):
    load(tmp_path, True).close()
    page = browse(serve(tmp_path / "w"), "#teach")
    expect(page.get_by_text("lessons 9, corrections 1")).to_be_visible()
    assert not shown(page.content())


def test_facts_are_withheld_with_their_sentences(tmp_path, everask):
    question = "What is the age of Ann Lee?"
    (tmp_path / "notes.txt").write_text(
        "Ann Lee, who earns 31,750, is aged 36.\n\nCy Fox has a salary of 24,100."
    )
    with load(tmp_path, False) as workspace:
        facts = workspace.read(tmp_path / "notes.txt")
        workspace.review([fact for fact in facts if fact.object.label == "36"], train=False)
        assert shown(workspace.ask(question).as_json())
    with load(tmp_path, True) as workspace:
        assert workspace.withheld().facts == len(facts) > 1
        assert workspace.reviewer.proposals() == []
        assert not shown(workspace.ask(question).as_json(), workspace.read([]), workspace.reviewer.export())
    assert not shown(everask("facts", "-w", "w", "--accepted"), everask("facts", "-w", "w", "--rdf"))
    with load(tmp_path, False) as workspace:
        assert labels(workspace.ask(question)) == {"36"}
