"""Rankings, comparisons, groups, terms and follow-ups, over tables."""

import datetime
import shutil
from pathlib import Path

import pytest
import rdflib
from conftest import first_columns, labels
from test_sparql import check

from everask import EveraskError, Example, Workspace

BAKERY = Path(__file__).with_name("bakery")
QUESTIONS = [
    ("Who has the highest salary?", {"Wen Ito"}),
    ("What is the highest salary?", {"33000"}),
    ("top 2 orders by amount", {"B-103", "B-105"}),
    ("Which 3 staff have the highest salary?", {"Wen Ito", "Una Reyes", "Vik Sand", "Xia Moss"}),
    ("Which staff member took the most orders?", {"Una Reyes"}),
    ("Which customer has the highest total amount?", {"Town Hall"}),
    ("Which customers have more than 2 orders?", {"Corner Cafe"}),
    ("Who has a higher salary than Una?", {"Wen Ito"}),
    ("Which staff have an above average salary?", {"Una Reyes", "Wen Ito"}),
    ("Who was hired before Wen Ito?", {"Una Reyes"}),
    ("Who has the higher salary, Vik or Yusuf?", {"Vik Sand"}),
    ("orders with an amount between 100 and 200", {"B-101", "B-102", "B-107"}),
    ("orders in March 2024", {"B-102", "B-103"}),
    ("How many orders were there in the first half of 2024?", {"4"}),
    ("How many orders were there in 2023 or 2025?", {"2"}),
    ("What is the total amount for Corner Cafe?", {"330"}),
    ("How many cancelled orders does Town Hall have?", {"0"}),
    ("Which orders are open or delayed?", {"B-103", "B-106", "B-107"}),
    ("Which staff have not taken any orders?", {"Yusuf Vale"}),
    ("orders mentioning gluten", {"B-103", "B-106"}),
    ("What are the status and amount of B-104?", {"Cancelled", "75"}),
    ("What are the minimum and maximum salary?", {"24000", "33000"}),
]
TABLES = [
    (
        "How many orders for each status?",
        [["Cancelled", "1"], ["Delayed", "1"], ["Delivered", "3"], ["Open", "2"]],
    ),
    ("total amount per customer", [["Corner Cafe", "330"], ["Rowing Club", "225"], ["Town Hall", "740"]]),
    ("List the Mill Street staff with their salary", [["Una Reyes", "31000"], ["Vik Sand", "27500"]]),
    ("delivered orders sorted by order date, newest first", [["B-105"], ["B-102"], ["B-101"]]),
]


@pytest.fixture
def bakery(tmp_path):
    with Workspace.create(tmp_path / "workspace", BAKERY) as workspace:
        yield workspace


@pytest.mark.parametrize(("question", "expected"), QUESTIONS)
def test_first_answer_is_right(bakery, question, expected):
    assert labels(bakery.ask(question)) == expected


@pytest.mark.parametrize(("question", "expected"), TABLES)
def test_a_table_has_the_right_rows_in_order(bakery, question, expected):
    assert first_columns(bakery.ask(question), expected) == expected


def test_the_sparql_shown_gives_the_answers_shown(bakery):
    triples = "".join(f"{' '.join(triple)} .\n" for triple in bakery.answerer.graph.store.statements())
    reference = rdflib.Graph().parse(data=triples, format="nt")
    assert sum(check(reference, bakery.ask(question)) for question, _ in QUESTIONS + TABLES) >= len(QUESTIONS)


def test_a_kind_that_is_a_value_is_never_dropped_and_comparatives_point_the_right_way(load):
    pets = [("Rex", "dog", 34), ("Tib", "cat", 4), ("Kiwi", "parrot", 1)]
    workspace = load(
        "\n".join(f':{n} a :Pet ; :species "{s}" ; :weight {w} .' for n, s, w in pets) + ":Odo a :Pet ."
    )
    heavy_cats = workspace.ask("cats that weigh more than 30")
    assert not (heavy_cats.confident and labels(heavy_cats))
    assert labels(workspace.ask("Which pets are lighter than 5?")) == {"Tib", "Kiwi"}
    assert labels(workspace.ask("Which pets are lighter than Tib?")) == {"Kiwi"}
    assert not workspace.ask("Is Odo heavier than 3?").confident
    assert not workspace.ask("What other pets does she have?").confident


def test_the_top_few_come_in_order(bakery):
    assert [a.label for a in bakery.ask("the 3 orders with the largest amount").candidates[0].answers] == [
        "B-103",
        "B-105",
        "B-107",
    ]


def test_who_is_gives_a_description(bakery):
    reply = bakery.ask("Who is Wen Ito?")
    assert reply.confident
    assert {"Harbour Row", "33000"} <= labels(reply)


def test_last_month_follows_the_calendar(load):
    today = datetime.date.today()
    last = today.replace(day=1) - datetime.timedelta(1)
    days = {
        "Early": last.replace(day=1) - datetime.timedelta(1),
        "First": last.replace(day=1),
        "Final": last,
        "Late": today,
    }
    workspace = load(
        "\n".join(f':{name} a :Invoice ; :date "{day}"^^xsd:date .' for name, day in days.items())
    )
    assert labels(workspace.ask("invoices from last month")) == {"First", "Final"}
    assert labels(workspace.ask("上个月有哪些发票？")) == {"First", "Final"}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Who took B-107?", "What is her salary?", {"27500"}),
        ("What is the status of B-104?", "What is the amount of it?", {"75"}),
        ("How many orders were there in 2024?", "and in 2025?", {"2"}),
        ("What is the salary of Una?", "What about Wen?", {"33000"}),
        ("What is the salary of Una?", "and the shop?", {"Mill Street"}),
        ("orders for Corner Cafe", "Which of them are open?", {"B-106"}),
        ("orders for Corner Cafe", "Which orders are open?", {"B-103", "B-106"}),
    ],
)
def test_follow_ups(bakery, first, second, expected):
    assert labels(bakery.ask(second, after=bakery.ask(first).id)) == expected


def test_a_pronoun_with_nothing_before_it_is_not_guessed(bakery):
    assert '"her" refers to' in bakery.ask("What is her salary?").reason


def test_a_stated_term_and_a_nickname_are_used_and_can_be_undone(bakery):
    term = bakery.define("live orders", "orders whose status is not Delivered")
    bakery.define("the boss", "Wen Ito")
    assert labels(bakery.ask("How many live orders does Rowing Club have?")) == {"2"}
    assert labels(bakery.ask("What is the salary of the boss?")) == {"33000"}
    bakery.forget(term.lesson.id)
    assert not bakery.ask("How many live orders are there?").confident
    with pytest.raises(EveraskError, match="cannot be a definition"):
        bakery.define("odd orders", "orders with a blue ribbon")


def test_a_threshold_is_learned_from_lessons(load):
    towns = {
        "Ash": (900, "North"),
        "Box": (52000, "North"),
        "Cole": (3000, "South"),
        "Dene": (80000, "South"),
        "Elm": (700, "West"),
        "Fen": (64000, "West"),
    }
    workspace = load(
        "\n".join(f":{n} a :Town ; :population {p} ; :region :{r} ." for n, (p, r) in towns.items())
    )
    workspace.teach(
        [Example("What are the major towns in North?", ["Box"]), Example("major towns in South", ["Dene"])]
    )
    assert labels(workspace.ask("What are the major towns in West?")) == {"Fen"}
    assert labels(workspace.ask("How many major towns are there?")) == {"3"}


def test_biggest_is_learned_for_each_kind_of_thing(load):
    figures = [
        ("Ash", "Lake", 9, 1, "North"),
        ("Box", "Lake", 2, 8, "North"),
        ("Cole", "Lake", 7, 2, "South"),
        ("Dene", "Lake", 1, 6, "South"),
    ]
    figures += [(name + "ton", "Mine", area, depth, region) for name, _, area, depth, region in figures]
    workspace = load(
        "\n".join(f":{n} a :{k} ; :area {a} ; :depth {d} ; :region :{r} ." for n, k, a, d, r in figures)
    )
    workspace.teach([Example("biggest lake in North", ["Ash"]), Example("biggest mine in North", ["Boxton"])])
    assert labels(workspace.ask("biggest lake in South")) == {"Cole"}
    assert labels(workspace.ask("biggest mine in South")) == {"Deneton"}


def test_a_corrected_mapping_holds_at_the_next_load(tmp_path, everask):
    shutil.copytree(BAKERY, tmp_path / "data")
    assert "mapping.toml" in everask("init", "data")
    (tmp_path / "mine.toml").write_text("[tables.staff.columns.Salary]\nleave_out = true\n")
    everask("init", "--mapping", "mine.toml")
    everask("init")
    assert "33000" not in everask("ask", "What is the salary of Wen Ito?", "--all")
    assert not any(
        b"33000" in path.read_bytes() for path in (tmp_path / ".everask").rglob("*") if path.is_file()
    )
    assert "Delivered  3" in everask("ask", "How many orders for each status?")
