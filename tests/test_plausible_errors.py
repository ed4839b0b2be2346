"""Wrong readings that fit the words well, on three linked, model-written tables."""

from pathlib import Path

import pytest
from conftest import labels

from everask import Workspace


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    with Workspace.create(
        tmp_path_factory.mktemp("kennel") / "w", Path(__file__).with_name("kennel")
    ) as workspace:
        yield workspace


@pytest.fixture
def kennel(loaded):
    with loaded.scratch_copy() as copy:
        yield copy


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Which vets have no visits?", {"Di Voss"}),
        ("Which pets have no visits?", {"Quill"}),
        ("Which branch has the most visits?", {"Hillside"}),
        ("How much has Juno cost?", {"960"}),
        ("What is the salary of the vet of Juno?", {"61000"}),
    ],
)
def test_the_right_reading_wins(kennel, question, expected):
    assert labels(kennel.ask(question)) == expected


@pytest.mark.parametrize(
    "question",
    [
        "When was Finn Dahl born?",
        "What is Juno's salary?",
        "How much does Eva Roth weigh?",
        "Which visits have no cost?",
    ],
)
def test_what_belongs_to_something_else_is_not_given_with_confidence(kennel, question):
    reply = kennel.ask(question)
    assert not (reply.confident and labels(reply))


def test_a_pronoun_is_the_thing_that_has_the_property(kennel):
    earlier = kennel.ask("Who owns Pixel?").id
    assert labels(kennel.ask("How much does he weigh?", after=earlier)) == {"5"}
    assert (
        kennel.ask("Who is its vet?", after=kennel.ask("Who owns Miso?").id).question == "Who is Miso's vet?"
    )


@pytest.mark.parametrize("age", ["2", "3", "5"])
def test_a_count_that_matches_by_chance_does_not_spread(kennel, age):
    outcome = kennel.feedback(kennel.ask("How old is Miso?").id, answers=[age]).outcome
    assert outcome.phrases == []
    for reply in (kennel.ask(f"How old is {name}?") for name in ("Juno", "Otto", "Pixel")):
        assert not reply.confident or "born" in reply.candidates[0].reading


@pytest.mark.parametrize(
    ("question", "typed", "expected"),
    [
        ("Whom does Finn Dahl walk?", "Otto, Pixel", {"Otto", "Pixel"}),
        ("Who jabs Juno?", "Ada", {"Ada Frost"}),
    ],
)
def test_answers_are_taken_as_people_type_them(kennel, question, typed, expected):
    assert kennel.feedback(kennel.ask(question).id, answers=[typed]).outcome.exact
    assert labels(kennel.ask(question)) == expected
    assert kennel.ask(question).confident
