"""The topics of a workspace's own questions, and what a concept store adds to answering."""

import json

import pytest
from conftest import ask_on, labels
from playwright.sync_api import expect

from everask import EveraskError, Workspace
from everask.examples import read_examples
from everask.topics.concepts import STORE_NAME, ConceptStore
from everask.topics.concepts.store import Fact, Relation

TAXONOMY = (
    "topic,owner\nMoney,Bo\nMoney > Prices and fees,\nMoney > Insurance,Cy\nWeather > Storms and wind,Di\n"
)
STORM, FEE = "Will a storm hit Brevik?", "What is the total mooring fee of the boats?"


def test_without_a_taxonomy_the_classes_are_the_topics_and_a_correction_is_a_lesson(
    folder, everask, tmp_path
):
    questions = ["Which ports have a crane?", "How do I hail Petrel?", "How do I hail Sea Lark?", "Why not?"]
    with Workspace.open(folder) as workspace:
        assert workspace.topics.of(questions) == [("port",), ("yacht",), ("yacht",), ()]
        lesson = workspace.topics.correct(questions[1], ["Radio"]).lesson
        workspace.feedback(workspace.ask(questions[1]).id, answers=["KX-4411"])
        assert workspace.topics.of(questions) == [("port",), ("Radio",), ("Radio",), ()]
        readings = [outcome.reading for outcome in workspace.history().lessons]
        assert readings == ["the topic Radio", "the call sign of Petrel"]
        (tmp_path / "lessons.jsonl").write_text(everask("export", "-w", folder), "utf-8")
        workspace.forget(lesson.id)
        assert workspace.topics.of(questions[1:2]) == [("yacht",)]
        workspace.teach(read_examples(tmp_path / "lessons.jsonl"))
        assert workspace.topics.of(questions[1:2]) == [("Radio",)]


def test_a_taxonomy_sorts_questions_and_names_their_owners(folder, everask, tmp_path):
    (tmp_path / "topics.csv").write_text(TAXONOMY, "utf-8")
    (tmp_path / "slip.csv").write_text("question,topic\nIs it covered?,money > insurance\n", "utf-8")
    for command in (
        ["use", "topics.csv", "--examples", "slip.csv"],
        ["train", "slip.csv", "--taxonomy", "topics.csv"],
    ):
        assert "taxonomy lacks: money > insurance" in everask("topics", *command, status=1)
    assert "5 topics" in everask("topics", "use", "topics.csv", "-w", folder)
    for model in folder.glob("topic-models/*"):
        model.write_bytes(b"damaged")
    with Workspace.open(folder) as workspace:
        for question in (STORM, STORM, FEE, "What is the total price of the boats?"):
            workspace.ask(question)
        with pytest.raises(EveraskError, match="is not a topic here"):
            workspace.topics.correct(FEE, ["Monee"])
    listed = [json.loads(line) for line in everask("topics", "list", "--json", "-w", folder).splitlines()]
    assert listed[:2] == [
        {"topic": ["Weather", "Storms and wind"], "owner": "Di", "asked": 2, "failed": 2},
        {"topic": ["Money", "Prices and fees"], "owner": "Bo", "asked": 2, "failed": 1},
    ]


def test_synonyms_from_the_concept_store_serve_linking_and_the_lexicon(folder):
    expected = {"Who owns Stormbird?": {"Tomas O'Rourke"}, "What is the moniker code of Petrel?": {"KX-4411"}}
    with Workspace.open(folder) as workspace:
        assert not any(workspace.ask(question).confident for question in expected)
    with ConceptStore(folder / STORE_NAME, create=True) as store:
        for title, other in (("Petrel", "Stormbird"), ("Call sign", "Moniker code")):
            store.replace(title, [Fact(title, Relation.TITLE, title), Fact(title, Relation.SYNONYM, other)])
    with Workspace.open(folder) as workspace:
        assert {question: labels(workspace.ask(question)) for question in expected} == expected


def test_the_topic_views(serve, folder, browse, everask, tmp_path):
    (tmp_path / "topics.csv").write_text(TAXONOMY, "utf-8")
    everask("topics", "use", "topics.csv", "-w", folder)
    page = browse(serve(folder))
    for question in ("What is the total price of the boats?", STORM, STORM, FEE):
        ask_on(page, question)
    expect(page.locator(".related a")).to_have_text(["What is the total price of the boats?"])

    page.get_by_role("link", name="Progress").click()
    expect(page.locator(".weak li").first).to_contain_text("2 of 2 unsure or wrong")
    page.get_by_role("link", name="Weather › Storms and wind").click()
    questions = page.locator("section", has_text="Open questions").locator("li strong")
    expect(questions).to_have_text([STORM])
    page.get_by_label("Topic", exact=True).select_option(label="All topics")
    expect(questions).to_have_text([STORM, FEE])
    page.get_by_label("Owner").select_option("Bo")
    expect(questions).to_have_text([FEE])

    page.get_by_label(f"Topic of “{FEE}”").select_option(label="Money › Insurance")
    expect(page.get_by_role("status")).to_contain_text("belongs to the topic Money > Insurance")
    page.get_by_label("Owner").select_option("Cy")
    expect(questions).to_have_text([FEE])
    page.get_by_role("status").get_by_role("button", name="Undo").click()
    expect(page.locator("li", has_text=FEE).locator(".topic")).to_contain_text("Bo")
