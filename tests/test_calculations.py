"""Ordinals, shares, differences, periods, and columns asked for in looser ways."""

import datetime
from pathlib import Path

import pytest
import rdflib
from conftest import PREFIXES, first_columns, labels, with_misses
from test_sparql import check

from everask import Workspace

HERE = Path(__file__).parent
MISSED = {
    "Show the amount and shop of the cancelled orders",
    "What is the difference in salary between Una and Wen?",
}
QUESTIONS = [
    ("Who has the second highest salary?", {"Una Reyes"}),
    ("Which order has the 2nd lowest amount?", {"B-106"}),
    ("What percentage of orders are delivered?", {"42.8571428571"}),
    ("what % of Town Hall orders are open", {"50"}),
    ("What is the difference in salary between Una and Wen?", {"2000"}),
    ("What is the difference in salary between Wen and Una?", {"2000"}),
    ("How much higher is Wen's salary than Vik's?", {"5500"}),
    ("How many more orders does Corner Cafe have than Town Hall?", {"1"}),
    ("What is the difference between the highest and the lowest salary?", {"9000"}),
    ("Which year had the most orders?", {"2024"}),
    ("Which month had the highest total amount?", {"2024-03"}),
    ("orders in February", {"B-106", "B-107"}),
    ("How many orders were there in the first quarter of 2024?", {"3"}),
    ("How many orders from June to September 2024?", {"2"}),
    ("Which orders are open, delayed or cancelled?", {"B-103", "B-104", "B-106", "B-107"}),
    ("Which customers have three orders or more?", {"Corner Cafe"}),
    ("Which staff member took the most orders, and how many?", {"Una Reyes", "3"}),
    ("Who has the lowest salary? Give the name and shop.", {"Yusuf Vale", "Station Kiosk"}),
    (
        "Which staff have never taken an order from Corner Cafe?",
        {"Vik Sand", "Wen Ito", "Xia Moss", "Yusuf Vale"},
    ),
]
TABLES = [
    ("How many orders per year?", [["2024", "5"], ["2025", "2"]]),
    ("amount by customer", [["Corner Cafe", "330"], ["Rowing Club", "225"], ["Town Hall", "740"]]),
    ("List the Mill Street staff from lowest to highest salary", [["Vik Sand"], ["Una Reyes"]]),
    ("Show the amount and shop of the cancelled orders", [["75", "Mill Street"]]),
]


@pytest.fixture(scope="module")
def bakery(tmp_path_factory):
    with Workspace.create(tmp_path_factory.mktemp("bakery") / "workspace", HERE / "bakery") as workspace:
        yield workspace


@pytest.mark.parametrize(("question", "expected"), with_misses(QUESTIONS, MISSED))
def test_first_answer_is_right(bakery, question, expected):
    assert labels(bakery.ask(question)) == expected


@pytest.mark.parametrize(("question", "expected"), with_misses(TABLES, MISSED))
def test_first_table_is_right(bakery, question, expected):
    assert first_columns(bakery.ask(question), expected) == expected


def test_an_independent_engine_agrees(bakery, monkeypatch):
    monkeypatch.setattr(rdflib, "NORMALIZE_LITERALS", False)
    triples = "".join(f"{' '.join(triple)} .\n" for triple in bakery.answerer.graph.store.statements())
    reference = rdflib.Graph().parse(data=triples, format="nt")
    assert sum(check(reference, bakery.ask(question)) for question, _ in QUESTIONS + TABLES) >= len(QUESTIONS)


@pytest.mark.parametrize(
    "period", ["since March", "from November to February", "from November to February 2025"]
)
def test_a_period_whose_years_are_unclear_gets_no_confident_answer(bakery, period):
    assert not bakery.ask(f"How many orders {period}?").confident


def test_an_age_is_worked_out_from_the_date_of_birth(load):
    year = datetime.date.today().year
    people = "".join(
        f':{name} a :Member ; rdfs:label "{name}" ; :birthDate "{year - age}-01-01"^^xsd:date .\n'
        for name, age in [("Ana", 39), ("Bo", 40), ("Cy", 41), ("Di", 70)]
    )
    workspace = load(people)
    assert labels(workspace.ask("Which members are older than 40?")) == {"Cy", "Di"}
    assert labels(workspace.ask("Which members are younger than 40?")) == {"Ana"}
    assert labels(workspace.ask("Which members are at least 40 years old?")) == {"Bo", "Cy", "Di"}
    assert not workspace.ask("Which members were born after 40?").confident


def test_a_figure_in_a_node_of_its_own_is_shown_and_compared(load):
    turtle = "".join(
        f':{name} a :Lamp ; rdfs:label "{name}" ; :price [ :amount {amount} ; :currency "EUR" ] .\n'
        for name, amount in [("Arc", 30), ("Beam", 45), ("Cone", 12)]
    )
    workspace = load(turtle)
    assert labels(workspace.ask("What is the price of Arc?")) == {"30"}
    reply = workspace.ask("Which lamps have a higher price than Arc?")
    assert labels(reply) == {"Beam"}
    assert check(rdflib.Graph().parse(data=PREFIXES + turtle), reply)


def test_a_value_is_found_from_another_word_for_it(tmp_path):
    rows = ["Ana,F,31", "Bo,M,40", "Cy,M,25", "Di,F,52", "Ed,M,33"]
    (tmp_path / "runners.csv").write_text("\n".join(["name,sex,age", *rows]))
    with Workspace.create(tmp_path / "workspace", tmp_path / "runners.csv") as workspace:
        assert labels(workspace.ask("Which runners are female?")) == {"Ana", "Di"}
