"""Tables of which the index holds only a sample still give exact answers."""

import csv
import multiprocessing
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from decimal import Decimal

import numpy as np
import pytest
from conftest import PREFIXES, labels

from everask import Example, Workspace
from everask.answering.replies.conditions import Edit
from everask.engines.graph import rdf
from everask.engines.graph.store import Kind
from everask.engines.sql import database, selecting
from everask.query import algebra as q
from everask.query.terms import Term
from everask.reading.facts import Fact, minted
from everask.sources.tables import sampling

TABLE = "https://everask.invalid/table/"
FIRST = "Ada Ben Cleo Dov Eli Fay Gus Hana Ivo Jude Kim Lars Mona Nils Opal Piet Rosa Sven Tova Uma".split()
LAST = (
    "Abara Brandt Costa Dimov Ekholm Farrow Gruber Haddad Ishii Jansen O'Dell Kovač Lund Moreau Novak".split()
)
PEOPLE = [f"{first} {last}" for last in LAST for first in FIRST]


@contextmanager
def sampled(whole_cells=100, rows=10, covering_cells=120):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sampling, "WHOLE_CELLS", whole_cells)
        patch.setattr(sampling, "RANDOM_ROWS", rows)
        patch.setattr(sampling, "COVERING_CELLS", covering_cells)
        yield


def write(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(","), *rows])


def messy_files(folder, rng):
    """With joins, lists, strays, blanks, composite and repeated keys, dates, months, and RDF beside them."""

    def often(value, otherwise=""):
        return value if rng.random() < 0.93 else otherwise

    def day():
        return f"{rng.randrange(2020, 2023)}-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02}"

    def several(values):
        return ";".join(rng.choices(values, k=rng.randrange(1, 4)))

    folder.mkdir()
    towns = ["Leeds", "York", "Hull"]
    write(
        folder / "depots.csv",
        "id,name,town",
        [(f"D{i}", f"Depot {n}", towns[i % 3]) for i, n in enumerate(LAST[:5])],
    )
    write(
        folder / "staff.csv",
        "id,first name,last name,manager_id,salary,active,depots",
        [
            (i + 1, *name.split(), often(max(i, 1)), often(rng.randrange(5) * 1000 + 500),
             rng.choice(["true", "false"]), several(["D0", "D1", "D2", "D3", "D4"] * 9 + ["D9"]))
            for i, name in enumerate(PEOPLE[:60])
        ],
    )  # fmt: skip
    write(
        folder / "orders.csv",
        "order no,staff_id,placed,shipped,amount,quantity,tags,town,remark",
        [
            (often(f"A-{i}", rng.choice(["", "A-1"])), often(rng.randrange(1, 63)), often(day(), "unknown"),
             often(f"{day()} 0{rng.randrange(9)}:30"), often(f"{rng.randrange(4000) / 20:.2f}", "ask Bo"),
             often(rng.randrange(6)), often(several(["gift", "bulk", "rush"])), often(rng.choice(towns)),
             rng.choice(["007", "12", "x'y", "2021-03", f"note {i}"]))
            for i in range(200)
        ],
    )  # fmt: skip
    write(
        folder / "targets.csv",
        "depot_id,month,target",
        [(f"D{i}", f"2021-{m:02}", rng.randrange(9) * 10.5) for i in range(5) for m in range(1, 13)],
    )
    (folder / "towns.ttl").write_text(
        PREFIXES
        + "".join(
            f':t{i} a :Town ; rdfs:label "{town}" ; :motto "{town} first"@en ; :size {i}, {i}.50 ; '
            f":mayor <{TABLE}staff/row/{17 * i + 3}> ; :order <{TABLE}orders/row/A-{150 + i}> .\n"
            for i, town in enumerate(towns)
        )
    )


class RandomQueries:
    """Each step is one that the members have, so that most answers are not empty."""

    def __init__(self, graph, rng):
        self.graph, self.rng, self.walk = graph, rng, graph.walk()
        self.steps = [
            step for at, step in enumerate(graph.store.steps) if graph.schema.properties[at // 2].askable
        ]
        self.steps = [step for step in self.steps if step.property != rdf.TYPE] + [q.Step(rdf.LABEL)]

    def step_from(self, selection, kinds=tuple(Kind)):
        store, members = self.graph.store, self.walk.members(selection)
        ends = {step: store.follow(members, store.step_ids[step]) for step in self.steps}
        fitting = [step for step, found in ends.items() if np.isin(store.kinds[found], kinds).any()]
        return self.rng.choice(fitting or self.steps)

    def end(self, selection):
        return self.rng.choice(
            self.walk.members(selection).tolist() or [self.graph.store.literals("York")[0]]
        )

    def condition(self, selection, depth):
        rng, store, step = self.rng, self.graph.store, self.step_from(selection)
        node = self.end(ends := q.Follow(step, selection))
        figure, dates = float(np.nan_to_num(store.magnitudes[node])), bool(store.kinds[node] == Kind.DATE)
        sources = [
            q.either([self.graph.selection(n) for n in {node, self.end(ends)}]),
            q.Anything(),
            q.Compare(((rng.choice(["<", "<=", "=", ">="]), figure),), dates),
            q.Compare(((">=", 0.03), ("<", 0.07)), True),
            q.Than(rng.choice("<>"), self.graph.selection(node), dates),
            q.Than(">", q.Aggregate("average", selection, step)),
            q.Containing(store.text(node).lower()[:2], rng.choice(["anywhere", "start", "end"])),
        ]
        return q.Follow(
            step.reversed(),
            self.narrowed(ends, depth - 1) if depth and rng.random() < 0.3 else rng.choice(sources),
        )

    def measure(self, selection):
        path, within, function = [], None, self.rng.choice(["count", "sum", "average", "maximum", "minimum"])
        for left in reversed(range(self.rng.choice([1, 1, 2, 3]))):
            kinds = tuple(Kind) if left or function == "count" else (Kind.NUMBER, Kind.DATE)
            path.append(self.step_from(selection, kinds))
            selection = q.Follow(path[-1], selection)
            within = self.condition(selection, 0) if len(path) == 1 and self.rng.random() < 0.2 else within
        return q.Measure(tuple(path), function, function in ("maximum", "minimum"), within)

    def narrowed(self, source, depth):
        rng = self.rng
        moves = [
            lambda: q.Follow(self.step_from(source), source),
            lambda: q.both(source, self.condition(source, depth)),
            lambda: q.Without(source, self.condition(source, depth)),
            lambda: q.Or((self.condition(source, depth), self.condition(source, depth))),
            lambda: q.Top(
                source, self.measure(source), rng.random() < 0.5, rng.choice([1, 3]), rng.random() < 0.3
            ),
            lambda: q.Having(source, self.measure(source), q.Compare(((rng.choice("<>"), 3),))),
        ]
        return rng.choice(moves[:3] + moves)()

    def query(self):
        rng, source = self.rng, q.Class(self.rng.choice(self.graph.schema.classes).iri)
        for _ in range(rng.randrange(3)):
            source = self.narrowed(source, 1)
        function = rng.choice(["sum", "average", "maximum", "minimum"])
        figures = q.Count(source), q.Aggregate(function, source, self.step_from(source, (Kind.NUMBER,)))
        return rng.choice([source, source, q.Ask(source), *figures])


def spelled(result, graph):
    def cell(found):
        is_node = type(found) is int
        return (
            (graph.store.term(found), graph.labels.term(found).label)
            if is_node
            else (f"{found + 1e-9:.6f}" if isinstance(found, float) else found)
        )

    return sorted(map(cell, result.tolist())) if isinstance(result, np.ndarray) else cell(result)


@pytest.mark.parametrize("seed", (0, 5, 11))
def test_duckdb_agrees_with_the_whole_graph(tmp_path, seed):
    rng = random.Random(seed)
    messy_files(tmp_path / "data", rng)
    whole = Workspace.create(tmp_path / "whole", tmp_path / "data").answerer.graph
    with sampled():
        large = Workspace.create(tmp_path / "large", tmp_path / "data").answerer.graph
    assert large.store.triples == whole.store.triples > 1.3 * len(list(large.store.statements()))
    assert large.schema.things == whole.schema.things
    assert {c.iri: c.count for c in large.schema.classes} == {c.iri: c.count for c in whole.schema.classes}
    queries, facts, answered = RandomQueries(whole, rng), set(whole.store.statements()), 0
    for _ in range(150):
        query = queries.query()
        if not (expected := whole.walk(200_000).attempt(query)):
            continue
        assert spelled(large.walk().run(query), large) == spelled(expected[0], whole), query
        answered += bool(spelled(expected[0], whole))
        for triple in large.support(query, 2, 4):
            ends = [large.store.term(node) for node in (triple.subject, triple.object)]
            subject, value = reversed(ends) if triple.step % 2 else ends
            assert (subject, f"<{large.store.properties[triple.step // 2]}>", value) in facts
    assert answered > 70


def shop_orders():
    rng = random.Random(0)
    return [
        (f"SO-{10_000 + i}", f"{rng.randrange(2020, 2023)}-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02}",
         rng.randrange(len(PEOPLE)) + 1, rng.choice(["North", "South", "East"]), f"Widget {rng.randrange(400)}",
         Decimal(rng.randrange(90_000)) / 100, "Disputed" if i == 4_321 else rng.choice(["Open", "Paid"]))
        for i in range(6_000)
    ]  # fmt: skip


ORDERS = shop_orders()
LATE = ORDERS[-7]
BUYER = PEOPLE[LATE[2] - 1]


def total(orders):
    return f"{float(sum(order[5] for order in orders)):.12g}"


def make_shop(folder, *more):
    write(folder / "orders.csv", "order id,order date,customer_id,region,product,amount,status", ORDERS)
    write(folder / "customers.csv", "id,name,age", [(i + 1, n, 20 + i % 60) for i, n in enumerate(PEOPLE)])
    with sampled(rows=40, covering_cells=200):
        return Workspace.create(
            folder / "workspace", [folder / "orders.csv", folder / "customers.csv", *more]
        )


@pytest.fixture(scope="module")
def loaded_shop(tmp_path_factory):
    with make_shop(tmp_path_factory.mktemp("shop")) as workspace:
        yield workspace


@pytest.fixture
def shop(loaded_shop):
    with loaded_shop.scratch_copy() as copy:
        yield copy


QUESTIONS = {
    "How many orders are there?": {"6000"},
    "How many orders are disputed?": {"1"},
    f"status of {LATE[0]}": {LATE[6]},
    f"status of {LATE[0].lower().replace('-', ' ')}": {LATE[6]},
    f"Who is the customer of {LATE[0]}?": {BUYER},
    f"What is the age of {BUYER.lower()}?": {str(20 + (LATE[2] - 1) % 60)},
    "What is the age of Uma Kovac?": {str(20 + PEOPLE.index("Uma Kovač") % 60)},
    f"total amount for {BUYER} in {LATE[1][:4]}": {
        total(o for o in ORDERS if o[2] == LATE[2] and o[1][:4] == LATE[1][:4])
    },
    f"total amount for {LATE[4]} in the {LATE[3]}": {total(o for o in ORDERS if o[3:5] == LATE[3:5])},
    "Which order has the highest amount?": {max(ORDERS, key=lambda order: order[5])[0]},
    "Which orders have an amount over 898?": {order[0] for order in ORDERS if order[5] > 898},
}


@pytest.mark.parametrize(("question", "expected"), QUESTIONS.items())
def test_questions_about_rows_that_the_index_lacks(shop, question, expected):
    reply = shop.ask(question)
    assert labels(reply) == expected
    assert reply.confident, reply.reason
    assert reply.candidates[0].evidence
    assert reply.as_json()


def test_a_name_that_no_row_has_is_not_taken_for_another(shop):
    assert not shop.ask("status of SO-99999").confident


def test_part_of_a_name_finds_its_namesakes(shop):
    assert not shop.ask("What is the age of Moreau?").confident


def test_the_summary_counts_all_rows(shop):
    summary = shop.summary()
    assert summary.classes == {"order": 6_000, "customer": len(PEOPLE)}
    assert summary.properties["amount"] == 6_000
    assert summary.things == 6_000 + len(PEOPLE)


def test_follow_ups_clicks_and_edits(shop):
    first = shop.ask("total amount in the North")
    assert labels(shop.ask("and the South?", after=first.id)) == {total(o for o in ORDERS if o[3] == "South")}
    reply = shop.ask(question := f"total amount for {ORDERS[0][4]}")
    shop.feedback(reply.id, choice=0)
    assert shop.ask(question).candidates[0].source == "lesson"
    shop.feedback(reply.id, choice=0, edit=Edit(1, LATE[4]))
    assert labels(shop.ask(question)) == {total(o for o in ORDERS if o[4] == LATE[4])}


def test_typed_answers_are_fitted_to_all_rows(shop):
    takings = total(order for order in ORDERS if order[3] == "North")
    lessons = [
        Example("How much did we take in the North?", [takings]),
        Example(f"who placed {LATE[0]}", [BUYER]),
    ]
    assert all(outcome.reading and outcome.exact for outcome in shop.teach(lessons))
    assert labels(shop.ask("How much did we take in the North?")) == {takings}


def test_definitions(shop):
    shop.define("whales", "orders with an amount over 800")
    assert labels(shop.ask("How many whales are there?")) == {str(sum(order[5] > 800 for order in ORDERS))}


def test_sparql_is_not_run_on_the_sample(shop):
    sparql = f"SELECT (COUNT(*) AS ?n) {{ ?order a <{TABLE}orders> }}"
    (outcome,) = shop.teach([Example("size of the order book", sparql=sparql)])
    assert "too large" in outcome.problem


def test_an_accepted_fact_about_a_row_outside_the_sample(tmp_path):
    name, iri = "Tova Moreau", f"{TABLE}customers/row/{PEOPLE.index('Tova Moreau') + 1}"
    sponsor, bank = (Term(label, minted("thing", label)) for label in ("sponsor", "Harbour Bank"))
    fact = Fact(Term(name, iri), sponsor, bank, None, 0.9, True, [])
    theirs = total(order for order in ORDERS if PEOPLE[order[2] - 1] == name)
    with make_shop(tmp_path) as shop, sampled(rows=40, covering_cells=200):
        before = shop.summary()
        assert f"<{iri}>" not in {statement[0] for statement in shop.answerer.graph.store.statements()}
        shop.review([fact], train=False)
        assert shop.summary().classes == before.classes
        assert shop.summary().triples == before.triples + len(shop.answerer.graph.additions.statements)
        assert labels(shop.ask(f"Who is the sponsor of {name}?")) == {"Harbour Bank"}
    with make_shop(tmp_path) as shop:
        question = "total amount of the orders of customers whose sponsor is Harbour Bank"
        assert labels(shop.ask(question)) == {theirs}


def test_a_long_listing_is_refused_with_the_limit(shop, monkeypatch):
    monkeypatch.setattr(selecting, "MOST_ROWS", 100)
    assert "more than 100 rows, which is the limit" in shop.ask("Which orders are in the North?").reason


def test_the_database_is_timed_and_closed_to_files(shop, monkeypatch):
    monkeypatch.setattr(database, "SECONDS", 0.1)
    tables = database.Database(shop.answerer.graph.folder)
    with pytest.raises(database.Incomplete, match="did not finish"):
        tables.rows("SELECT sum(hash(range)) FROM range(100000000000)")
    for sql in ("DELETE FROM snapshot.orders", f"FROM read_csv('{shop.sources[0]}')"):
        with pytest.raises(database.duckdb.Error):
            tables.rows(sql)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forks_and_a_removed_snapshot(tmp_path):
    graph = make_shop(tmp_path).answerer.graph
    products = q.Follow(q.Step(f"{TABLE}orders/column/product"), q.Class(f"{TABLE}orders"))

    def check(_=None):
        assert len(graph.walk().run(products)) == len({order[4] for order in ORDERS})

    for _ in range(2):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(check, range(8)))
        child = multiprocessing.get_context("fork").Process(target=check)
        child.start()
        child.join(30)
        child.kill()
        assert child.exitcode == 0
        make_shop(tmp_path).close()
        assert not graph.folder.exists()
