"""The generated training questions: their queries run, and are sensible."""

import re
from datetime import date, timedelta

import pytest
from tabular import write

from everask.engines.sql import selecting
from everask.engines.sql.database import Database
from everask.query.checks import check, parts
from everask.query.relational import Aggregate, Field
from everask.sources.tables.corrections import Corrections
from everask.sources.tables.load import load_tables
from training.generator import generate
from training.generator.phrasing import phrasing_of

CITIES, STATUSES = ("Leeds", "York", "Bath", "Hull"), ("Open", "Shipped", "Cancelled")


def order(n):
    day = date(2023, 1, 1) + timedelta(n * 11)
    shipped = day + timedelta(n % 9) if n % 7 else ""
    figures = f"{1 + n % 6},{2.5 + n % 17},{n % 13}"
    return f"{n},C{n % 12},{day},{shipped},{STATUSES[n % 3]},{figures},{'yes' if n % 4 else 'no'}\n"


FILES = {
    "customers.csv": "Customer ID,Name,City,Age\n"
    + "".join(
        f"C{n},{'Ann Bob Cy Di'.split()[n % 4]} {'Marsh Okafor Lind'.split()[n % 3]},{CITIES[n % 4]},{20 + 3 * n}\n"
        for n in range(12)
    ),
    "orders.csv": "Order ID,Customer ID,Order Date,Ship Date,Status,Quantity,Unit Price,Freight,Urgent\n"
    + "".join(map(order, range(1, 61))),
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    return load_tables(write(folder, FILES), folder, Corrections(None, None)).model, Database(folder)


@pytest.fixture(scope="module")
def questions(shop):
    return list(generate(*shop, 1500, seed=1))


def test_every_query_is_well_formed_and_a_sample_runs(shop, questions):
    queries = [query for question in questions for query in (question.query, question.follows) if query]
    for query in queries:
        check(query, shop[0])
    assert sum(bool(selecting.run(query, *shop).rows) for query in queries[:200]) > 120


def test_a_seed_gives_the_same_questions(shop, questions):
    assert list(generate(*shop, 50, seed=1)) == questions[:50] != list(generate(*shop, 50, seed=2))


def test_the_mix_of_languages_and_kinds(questions):
    assert len(questions) == 1500
    assert 300 < sum(bool(re.search("[一-鿿]", question.text)) for question in questions) < 550
    assert 120 < sum(question.follows is not None for question in questions) < 240
    assert 30 < sum(question.query is None for question in questions) < 90
    assert not [question.text for question in questions if re.search("[\x00-\x1f{}|^]", question.text)]


def test_only_additive_measures_are_added_up(questions):
    found = (part for question in questions if question.query for part in parts(question.query))
    sums = [part.arguments[0] for part in found if isinstance(part, Aggregate) and part.function == "sum"]
    assert {added.column for added in sums if isinstance(added, Field)} == {"Quantity", "Freight"}


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_rule_that_is_named_exists(language):
    def named(choice):
        for kind, part in (part for alternative in choice for part in alternative):
            yield from [part] if kind == "rule" else named(part) if kind == "choice" else []

    rules = phrasing_of(language).rules
    assert {name for choice in rules.values() for name in named(choice)} <= set(rules)
