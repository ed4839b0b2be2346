"""Questions with several conditions, negation, groups, texts, and two figures of one row."""

import pytest
import rdflib
from conftest import first_columns, labels
from test_sparql import check

from everask import Workspace
from everask.query import algebra as q
from everask.query import codec
from everask.server.replies import reply_view

TABLES = {
    "nurseries": "nursery,county\nAshgrove,Kent\nBrookside,Kent\nCopse End,Devon\nDunmoor,Devon\n",
    "plants": """plant,nursery,kind,height (cm),width (cm),stock,reorder level,days a week watered
Silver Fern,Ashgrove,fern,40,60,12,10,3
Hart Fern,Brookside,fern,25,15,4,8,2
Sun Rose,Ashgrove,shrub,90,45,30,20,1
Moss Rose,Copse End,shrub,15,28,2,5,4
Sea Holly,Copse End,herb,55,18,9,6,2
Wild Thyme,Brookside,herb,10,35,50,25,5
Sweet Bay,Dunmoor,shrub,120,80,7,3,1
""",
    "sales": """sale,plant,buyer,sold,amount
S-1,Silver Fern,Hale Gardens,2025-03-01,120
S-2,Silver Fern,Imrie Parks,2026-04-02,80
S-3,Hart Fern,Hale Gardens,2026-05-03,45
S-4,Sun Rose,Jolly Pots,2025-06-04,900
S-5,Moss Rose,Imrie Parks,2026-07-05,60
S-6,Sea Holly,Hale Gardens,2026-08-06,75
S-7,Sea Holly,Jolly Pots,2026-09-07,150
S-8,Wild Thyme,Jolly Pots,2025-10-08,30
S-9,Sea Holly,Jolly Pots,2025-11-09,20
S-10,Sea Holly,Jolly Pots,2025-12-10,25
""",
}
QUESTIONS = [
    ("Which plants have a height under 50 and a width under 30?", {"Hart Fern", "Moss Rose"}),
    ("Which plants have a height under 30 and a width under 50?", {"Hart Fern", "Moss Rose", "Wild Thyme"}),
    ("Which shrubs have a height over 50, a width under 100 and stock under 10?", {"Sweet Bay"}),
    ("plants with stock >= 30", {"Sun Rose", "Wild Thyme"}),
    ("Which plants are watered at least 4 days a week?", {"Moss Rose", "Wild Thyme"}),
    ("Which plants have less stock than Sweet Bay?", {"Hart Fern", "Moss Rose"}),
    ("Which plants have stock below their reorder level?", {"Hart Fern", "Moss Rose"}),
    ("Which ferns have a height greater than their width?", {"Hart Fern"}),
    ("Which nurseries grow nothing but shrubs?", {"Dunmoor"}),
    ("Which nurseries have no ferns?", {"Copse End", "Dunmoor"}),
    ("Which buyers bought Sea Holly but never Silver Fern?", {"Jolly Pots"}),
    ("Which plants have a name starting with Sw?", {"Sweet Bay"}),
    ('Which plants end in "se"?', {"Sun Rose", "Moss Rose"}),
    ("Which buyer bought the most different plants?", {"Hale Gardens", "Jolly Pots"}),
    ("What is the most common kind of plant in Devon?", {"shrub"}),
    ("Which nursery had the highest total amount of sales in 2026?", {"Copse End"}),
    ("What is Sea Holly's height and stock?", {"55", "9"}),
    ("Sun Rose: nursery, kind, stock", {"Ashgrove", "shrub", "30"}),
]
TABLED = [
    (
        "Which plant has the greatest height at each nursery?",
        {
            ("Ashgrove", "Sun Rose"),
            ("Brookside", "Hart Fern"),
            ("Copse End", "Sea Holly"),
            ("Dunmoor", "Sweet Bay"),
        },
    ),
    (
        "total amount of sales in 2026 by nursery",
        {("Ashgrove", "80"), ("Brookside", "45"), ("Copse End", "285")},
    ),
]


@pytest.fixture(scope="module")
def garden(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    for name, text in TABLES.items():
        (folder / f"{name}.csv").write_text(text)
    with Workspace.create(tmp_path_factory.mktemp("garden") / "workspace", folder) as workspace:
        yield workspace


@pytest.mark.parametrize(("question", "expected"), QUESTIONS)
def test_first_answer_is_right(garden, question, expected):
    assert labels(garden.ask(question)) == expected


@pytest.mark.parametrize(("question", "expected"), TABLED)
def test_first_table_is_right(garden, question, expected):
    assert set(map(tuple, first_columns(garden.ask(question), expected))) == expected


def test_an_independent_engine_agrees(garden, monkeypatch):
    monkeypatch.setattr(rdflib, "NORMALIZE_LITERALS", False)
    triples = "".join(f"{' '.join(triple)} .\n" for triple in garden.answerer.graph.store.statements())
    reference = rdflib.Graph().parse(data=triples, format="nt")
    assert sum(check(reference, garden.ask(question)) for question, _ in QUESTIONS + TABLED) > 40


def test_every_reply_can_be_shown_on_the_page(garden):
    for question, _ in QUESTIONS + TABLED:
        shown = reply_view(garden.ask(question), garden).candidates[0]
        assert shown.rows and shown.evidence and (shown.sql or shown.sparql), question


def test_every_query_can_be_stored(garden):
    queries = [c.query for question, _ in QUESTIONS + TABLED for c in garden.ask(question).candidates]
    assert [codec.decode_query(codec.encode(query)) for query in queries] == queries
    assert codec.loads('{"Containing":["fern"]}') == q.Containing("fern", "anywhere")


@pytest.mark.parametrize(
    "question",
    [
        "Which plants have stock over twice their reorder level?",
        "Which plants have a weight over 50?",
        "What is the reorder date of Sea Holly?",
    ],
)
def test_what_cannot_be_said_or_is_lacking_gets_no_confident_answer(garden, question):
    assert not garden.ask(question).confident


@pytest.mark.parametrize(
    ("words", "sign"),
    [
        ("fewer sales", "<"),
        ("less stock", "<"),
        ("more stock", ">"),
        ("a smaller height", "<"),
        ("a worse stock", "<"),
        ("a greater height", ">"),
    ],
)
def test_a_comparative_has_its_sign_whatever_stands_before_than(garden, words, sign):
    (contrast,) = garden.answerer.analyse(f"Which plants have {words} than Sun Rose?").question.contrasts
    assert contrast.sign == sign


def test_a_title_is_no_part_of_a_name(harbour):
    reply = harbour.ask("Which boats does Mr. O'Rourke own?")
    assert labels(reply) == labels(harbour.ask("Which boats does Tomas O'Rourke own?"))
    assert "know the name" not in (reply.reason or "")


def test_a_name_without_its_first_word_may_be_another(load):
    workspace = load(':a rdfs:label "New Harlow" ; :population 900 . :b rdfs:label "Orme" ; :population 40 .')
    assert workspace.ask("What is the population of New Harlow?").confident
    assert not workspace.ask("What is the population of Harlow?").confident
