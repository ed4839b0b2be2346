"""Questions of each kind get the right answer, and doubtful ones an unsure reply that says why."""

import pytest
from conftest import labels

from everask import EveraskError, Workspace
from everask.query import algebra as q

LINKING = [
    ("Who is the owner of Sea Lark?", {"Inês Carvalho"}),
    ("who owns SEA LARK", {"Inês Carvalho"}),
    ("How long is etoile du nord?", {"18"}),
    ("What is Ines Carvalho's phone number?", {"0455 1201"}),
    ("phone number for tomas orourke", {"0455 7730"}),
    ("When was Carvalho born?", {"1961-04-09"}),
    ("What colour is the Grey Gosoe?", {"blue"}),
    ("What is the lenght of Petrel?", {"9"}),
    ("What colour is Old Faithful?", {"blue"}),
    ("Which boats did Calder and Sons build?", {"Grey Goose", "Étoile du Nord"}),
    ("Which country is Norden Werft in?", {"Germany"}),
    ("Who owns KX-4411?", {"Tomas O'Rourke"}),
    ("list the trawlers", {"Grey Goose", "Étoile du Nord"}),
    ("Which ports are Norwegian?", {"Brevik"}),
    ("What is the population of Aldmouth?", {"5400"}),
    ("What colour is Aldmouth?", {"white"}),
    ("What is the phone number of the Anna Holm who lives in Brevik?", {"0455 0002"}),
]
STRUCTURE = [
    ("What is the home port of Petrel?", {"Brevik"}),
    ("Who mentors Tomas?", {"Inês Carvalho"}),
    ("Who does Inês mentor?", {"Tomas O'Rourke"}),
    ("What is the phone number of the owner of Petrel?", {"0455 7730"}),
    ("Which countries are the home ports of the boats owned by Tomas in?", {"Norway"}),
    ("Which yachts does Inês own?", {"Sea Lark"}),
    ("blue boats built by Norden Werft", {"Petrel"}),
    ("Which boats have the same owner as Sea Lark?", {"Grey Goose"}),
    ("What are the colours of the other boats with the same owner as Sea Lark?", {"blue"}),
    ("Who was the mechanic for the repair of Sea Lark?", {"Anna Holm"}),
    ("How many boats are there?", {"5"}),
    ("How many white boats are there?", {"2"}),
    ("How many boats does Inês own?", {"2"}),
    ("Is Petrel blue?", {"yes"}),
    ("Is Petrel a trawler?", {"no"}),
    ("Is Petrel insured?", {"no"}),
    ("Does Inês mentor Tomas?", {"yes"}),
    ("Does Tomas mentor Inês?", {"no"}),
    ("Which is the longest trawler?", {"Grey Goose"}),
    ("Which yacht is the cheapest?", {"Petrel"}),
    ("Which boats were launched before 2000?", {"Sea Lark", "Grey Goose"}),
    ("Which boats were launched after 2020?", set()),
    ("What is the average length of the trawlers?", {"21"}),
    ("Which boats have no owner?", {"Aldmouth"}),
    ("uninsured boats", {"Petrel"}),
]


@pytest.mark.parametrize(("question", "expected"), LINKING + STRUCTURE)
def test_first_answer_is_right(harbour, question, expected):
    assert labels(harbour.ask(question)) == expected


def test_most_right_answers_are_confident(harbour):
    replies = [harbour.ask(question) for question, _ in LINKING + STRUCTURE]
    assert sum(reply.confident for reply in replies) > 0.7 * len(replies)


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("Who owns the Kittiwake?", 'name "Kittiwake"'),
        ("When was Maria Carvalho born?", 'name "Maria Carvalho"'),
        ("when was zelda carvalho born", 'name "zelda carvalho"'),
        ("Which yachts have a sauna?", 'place "sauna"'),
        ("What is the salary of Tomas?", 'place "salary"'),
        ("When did Inês Carvalho die?", 'place "die"'),
        ("Where does Tomas live?", "doesn't give"),
        ("What is the phone number of Anna Holm?", "Anna Holm (lives in: Brevik)"),
        ("Is Inês married to Tomas?", 'place "married"'),
        ("Did Petrel ram Tomas?", "ram"),
        ("Who owns only yachts?", 'place "only"'),
        ("", "nothing"),
        ("???", "nothing"),
    ],
)
def test_an_unsure_reply_says_why(harbour, question, reason):
    reply = harbour.ask(question)
    assert not reply.confident
    assert reason in reply.reason


def test_both_namesakes_are_offered_and_told_apart(harbour):
    first, second = harbour.ask("What is the phone number of Anna Holm?").candidates[:2]
    assert {first.answers[0].label, second.answers[0].label} == {"0455 0001", "0455 0002"}
    assert first.reading != second.reading


def test_candidates_are_few_distinct_and_in_order(harbour):
    for question, _ in STRUCTURE:
        candidates = harbour.ask(question).candidates
        confidences = [candidate.confidence for candidate in candidates]
        assert len({frozenset(candidate.answers) for candidate in candidates}) == len(candidates) <= 5
        assert confidences == sorted(confidences, reverse=True)
        assert sum(confidences) <= 1.001


def test_a_candidate_shows_its_reading_and_facts(harbour):
    best = harbour.ask("What is the phone number of the owner of Petrel?").candidates[0]
    assert best.reading == "the phone of the owner of Petrel"
    assert [tuple(term.label for term in fact) for fact in best.evidence] == [
        ("Tomas O'Rourke", "phone", "0455 7730"),
        ("Petrel", "owner", "Tomas O'Rourke"),
    ]
    assert best.table.rows == [tuple(best.answers)]


def test_a_no_shows_what_the_data_says_instead(harbour):
    evidence = harbour.ask("Is Petrel red?").candidates[0].evidence
    assert [fact.object.label for fact in evidence] == ["blue"]


def test_symbols_tell_names_apart(load):
    workspace = load(
        ':a rdfs:label "C++" ; :year 1985 . :b rdfs:label "C#" ; :year 2000 . :c rdfs:label "C" ; :year 1972 .'
    )
    for name, year in (("C++", "1985"), ("C#", "2000"), ("C", "1972")):
        assert labels(workspace.ask(f"What is the year of {name}?")) == {year}


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("more than 2 tonnes", {"Raja"}),
        ("less than 2000 grams", {"Rio"}),
        ("over 300 pounds", {"Raja", "Simba"}),
        ("over 300", {"Raja"}),
    ],
)
def test_a_figure_is_converted_to_the_unit_in_the_label(load, condition, expected):
    workspace = load(
        ':w rdfs:label "weight (kg)" . :Raja a :Animal ; :w 4000 .'
        " :Simba a :Animal ; :w 190 . :Rio a :Animal ; :w 1.2 ."
    )
    assert labels(workspace.ask(f"Which animals weigh {condition}?")) == expected
    assert not workspace.ask("Which animals weigh over 3 metres?").confident


def test_a_grandmother_is_not_a_mother(load):
    workspace = load(":Simba :mother :Nala . :Nala :mother :Sarabi .")
    assert labels(workspace.ask("Who is Simba's grandmother?")) == {"Sarabi"}
    assert not workspace.ask("Who is Simba's stepmother?").confident


def test_an_overlong_question_is_refused(harbour):
    with pytest.raises(EveraskError, match="one short question"):
        harbour.ask("boat " * 100)


def test_a_hub_is_answered_within_the_budget(tmp_path, monkeypatch):
    """With the budget far below the hub's size, steps across it are refused and the answers still come."""
    monkeypatch.setattr("everask.answering.proposers.graph_search.pool.BUDGET", 10_000)
    lines = (
        f"<x:Book_{i}> <x:publisher> <x:Acme> .\n<x:Book_{i}> <x:shelf> <x:Shelf_{i % 7}> .\n"
        for i in range(30_000)
    )
    (tmp_path / "hub.nt").write_text("".join(lines) + '<x:Acme> <x:city> "Leeds" .\n')
    workspace = Workspace.create(tmp_path / "workspace", tmp_path / "hub.nt")
    assert labels(workspace.ask("What is the city of the publisher of Book 17?")) == {"Leeds"}
    assert labels(workspace.ask("How many things have the publisher Acme?")) == {"30000"}
    everything = q.Follow(q.Step("x:publisher", inverse=True), q.Entity("x:Acme"))
    assert workspace.answerer.graph.walk(10_000).select([q.Follow(q.Step("x:shelf"), everything)]) == [None]
