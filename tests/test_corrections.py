"""Marking a question's words, changing one condition of a reading, completing names, and notebooks."""

import pytest
from conftest import labels

from everask import Edit, EveraskError, Workspace
from everask.answering.completion import complete
from everask.answering.replies.conditions import Conditions


@pytest.fixture
def workspace(folder):
    with Workspace.open(folder) as opened:
        yield opened


def edit_of(workspace, reply, words, to):
    conditions = Conditions(reply.candidates[0].query, workspace.answerer, workspace.answerer.language)
    (at,) = (at for at, condition in enumerate(conditions.all) if words in conditions.text(condition))
    return Edit(at, to)


@pytest.mark.parametrize(
    ("question", "words", "to", "expected"),
    [
        (
            "Which blue boats are longer than 10?",
            "blue",
            None,
            {"Grey Goose", "Sea Lark", "Étoile du Nord", "Aldmouth"},
        ),
        ("Which blue boats are longer than 10?", "blue", "White", {"Sea Lark", "Aldmouth"}),
        ("Which blue boats are longer than 10?", "more than", "5", {"Grey Goose", "Petrel"}),
        ("Which blue boats are longer than 10?", "more than", "under 10", {"Petrel"}),
        ("Which boats were launched after 2010?", "2011", "before 1980", {"Grey Goose"}),
        ("How many boats are blue?", "blue", None, {"5"}),
        ("What is the longest boat?", "highest", "reverse", {"Petrel"}),
        ("Who owns Petrel?", "Petrel", "old faithful", {"Inês Carvalho"}),
    ],
)
def test_a_changed_condition_answers_that_question_from_then_on(workspace, question, words, to, expected):
    reply = workspace.ask(question)
    before = labels(reply)
    receipt = workspace.feedback(reply.id, 0, edit=edit_of(workspace, reply, words, to))
    assert receipt.outcome.reading and receipt.outcome.exact
    assert labels(again := workspace.ask(question)) == expected
    assert again.confident
    assert labels(workspace.ask("Who owns Étoile du Nord?")) == {"Anna Holm"}
    workspace.forget(receipt.lesson.id)
    assert labels(workspace.ask(question)) == before


@pytest.mark.parametrize(
    ("question", "words", "to", "message"),
    [
        ("Which boats are longer than 10?", "more than", "long", "is not a number"),
        ("Who owns Petrel?", "Petrel", "Brevik", 'no "Brevik" with "owner"'),
        ("Who owns Petrel?", "Petrel", None, "cannot be dropped"),
        ("What is the phone of Inês Carvalho?", "Inês", "Anna Holm", "Several things are called"),
    ],
)
def test_a_change_that_makes_no_sense_is_refused_and_teaches_nothing(workspace, question, words, to, message):
    reply = workspace.ask(question)
    with pytest.raises(EveraskError, match=message):
        workspace.feedback(reply.id, 0, edit=edit_of(workspace, reply, words, to))
    assert workspace.history().lessons == []


def test_a_dropped_condition_is_not_dropped_from_other_questions(workspace):
    reply = workspace.ask("Which blue boats are longer than 10?")
    outcome = workspace.feedback(reply.id, 0, edit=edit_of(workspace, reply, "blue", None)).outcome
    assert (outcome.phrases, workspace.history().templates) == ([], [])
    assert labels(workspace.ask("Which blue boats are longer than 5?")) == {"Petrel", "Grey Goose"}


def test_the_marks_spell_the_question_and_say_what_each_word_did(harbour):
    marks = harbour.ask("Which yachts with a sauna were built by Norden Werft?").candidates[0].marks
    kinds = {mark.text: mark.kind for mark in marks}
    assert [kinds[text] for text in ("yachts", "sauna", "Norden Werft")] == ["class", "ignored", "name"]
    for question in (
        "  😀 who OWNS  Étoile du Nord ?",
        "Petrel的长度是多少？",
        "Tomas's boats",
        "Who is Petrel?",
    ):
        for candidate in harbour.ask(question).candidates:
            assert "".join(mark.text for mark in candidate.marks) == question


@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("Who owns sea l", ["Who owns Sea Lark"]),
        ("Who owns ETOI", ["Who owns Étoile du Nord"]),
        ("boats of carv", ["boats of Inês Carvalho"]),
        ("谁拥有Pet", ["谁拥有Petrel"]),
        ("Who owns Petrel", []),
        ("Who is an", []),
        ("Who owns Pet?", []),
        ("", []),
    ],
)
def test_names_are_completed_from_any_of_their_words(harbour, typed, completed):
    assert [found.text for found in complete(typed, harbour.answerer)] == completed


def test_a_notebook_shows_the_answer_and_keeps_names_as_text(load):
    workspace = load(':a a :Boat ; rdfs:label "Tern" ; :motto "<script>x</script> $5 or $6" .')
    sure = workspace.ask("What is the motto of Tern?")._repr_html_()
    assert "<b>&lt;script&gt;x&lt;/script&gt; <span>$</span>5" in sure
    assert "<script" not in sure
    assert "Not sure" in (unsure := workspace.ask("Who painted Tern?")._repr_html_())
    assert "Read as" not in unsure
