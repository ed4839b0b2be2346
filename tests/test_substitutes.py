"""Something near what was asked for, or its opposite, is never a confident answer."""

import pytest
from conftest import labels

from everask import Example, Workspace

TABLES = {
    "keepers": "keeper,village\nAna Roth,Ashby\nBo Lind,Brook\nCy Marsh,Ashby\n",
    "hives": """hive,keeper,treated,in service,jar price
H1,Ana Roth,Y,yes,5
H2,Ana Roth,N,yes,6
H3,Ana Roth,Y,no,7
H4,Bo Lind,Y,yes,8
H5,Cy Marsh,N,yes,9
""",
    "harvests": "date,hive,keeper,weight\n"
    + "".join(f"2026-07-0{n},H{n},Bo Lind,{10 + n}\n2025-08-0{n},H{n},Cy Marsh,{n}\n" for n in range(1, 6)),
}


@pytest.fixture
def apiary(tmp_path):
    (tmp_path / "tables").mkdir()
    for name, text in TABLES.items():
        (tmp_path / "tables" / f"{name}.csv").write_text(text)
    with Workspace.create(tmp_path / "workspace", tmp_path / "tables") as workspace:
        yield workspace


def test_words_of_lack_ask_for_the_no_of_a_yes_no_column(apiary):
    assert labels(apiary.ask("Which hives are treated?")) == {"H1", "H3", "H4"}
    assert labels(apiary.ask("Which hives still need treating?")) == {"H2", "H5"}
    assert labels(apiary.ask("How many hives are out of service?")) == {"1"}
    assert labels(apiary.ask("Is H3 out of service?")) == {"yes"}


def test_the_other_value_of_a_yes_no_column_can_be_taught(apiary):
    apiary.teach([Example("Which hives are behind on treating?", ["H2", "H5"])])
    assert labels(apiary.ask("Which hives are behind on treating?")) == {"H2", "H5"}


def test_things_are_counted_by_their_own_link_before_a_longer_one(apiary):
    assert labels(apiary.ask("Who has the most hives?")) == {"Ana Roth"}


def test_where_a_person_is_is_not_answered_by_the_person(apiary):
    assert labels(apiary.ask("Where is the keeper of H4?")) == {"Brook"}


def test_one_of_a_rows_keys_does_not_name_it(apiary):
    assert not apiary.answerer.analyse("What was harvested in 2026?").mentions
    assert labels(apiary.ask("What is the total weight in 2026?")) == {"65"}


def test_a_phrasal_verb_is_no_comparison(apiary):
    assert not apiary.answerer.analyse("Who looks after H4?").question.contrasts


def test_a_pronoun_for_the_people_asked_about_is_not_loose(apiary):
    assert "refers to" not in (apiary.ask("Who has not had their hives treated?").reason or "")


@pytest.mark.parametrize(
    "question",
    [
        "What is the bucket price of H1?",
        "When was H1 treated?",
        "What is the village of Ana Lind?",
        "Which county is Bo Lind in?",
        "Which is the biggest harvest by volume?",
    ],
)
def test_what_the_data_lacks_gets_no_confident_answer(apiary, question):
    assert not apiary.ask(question).confident


def test_a_way_round_that_no_word_mentions_is_doubted(load):
    workspace = load(
        """:ana a :Player ; rdfs:label "Ana" ; :club :reds . :bo a :Player ; rdfs:label "Bo" ; :club :blues .
        :reds a :Club ; rdfs:label "Reds" ; :country :peru . :blues a :Club ; rdfs:label "Blues" ; :country :mali .
        :peru a :Country ; rdfs:label "Peru" . :mali a :Country ; rdfs:label "Mali" ."""
    )
    assert not workspace.ask("Which country is Ana from?").confident
    assert workspace.ask("What is the country of the club of Ana?").confident


STAFF = """:Manager rdfs:subClassOf :Employee .
:ana a :Manager ; rdfs:label "Ana" . :bo a :Manager ; rdfs:label "Bo" ; :manager :ana .
:cy a :Employee ; rdfs:label "Cy" ; :manager :bo . :di a :Employee ; rdfs:label "Di" ."""


def test_having_none_is_not_being_none(load):
    workspace = load(STAFF)
    assert labels(workspace.ask("Which employees have no manager?")) == {"Ana", "Di"}
    assert labels(workspace.ask("Which employees are not managers?")) == {"Cy", "Di"}


def test_a_negation_covers_the_whole_way_to_its_condition(apiary):
    assert labels(apiary.ask("Which keepers do not have a hive with a jar price under 6?")) == {
        "Bo Lind",
        "Cy Marsh",
    }
    assert labels(apiary.ask("Which keepers do not have a hive with a jar price of 5?")) == {
        "Bo Lind",
        "Cy Marsh",
    }


def test_a_reading_says_which_of_two_links_it_counts(load):
    turtle = ':a a :Port ; rdfs:label "Aden" . :b a :Port ; rdfs:label "Bari" .' + "".join(
        f":v{n} a :Voyage ; :origin :{start} ; :destination :{end} ."
        for n, (start, end) in enumerate(["ab", "ab", "ba"])
    )
    readings = [c.reading for c in load(turtle).ask("Which port has the most voyages?").candidates[:2]]
    assert {"(origin)" in reading for reading in readings} == {True, False}
