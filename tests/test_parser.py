"""The learned parser, on a small invented shop that it was not trained on."""

import random
from datetime import date, timedelta

import pytest
from conftest import labels
from tabular import write

from everask import Workspace
from everask.answering import followups
from everask.answering.proposers.parser import grammar, spelling
from everask.answering.proposers.parser.building import built
from everask.answering.proposers.parser.tensors import Kind
from everask.engines.sql.relations import relations_of
from training.generator import generate

PRICES = {"Kettle": 30, "Lamp": 12, "Rug": 80, "Stool": 25}
BUYERS = {"Ines Varga": "North", "Omar Teller": "South", "Pia Lund": "North", "Rui Nakata": "West"}


def _sales():
    rng = random.Random(3)
    for number in range(60):
        day, product = date(2024, 1, 3) + timedelta(12 * number), rng.choice(list(PRICES))
        buyer, status = rng.choice(list(BUYERS)), rng.choice(["Paid", "Paid", "Unpaid"])
        yield (
            f"S{number + 100}",
            day,
            buyer,
            BUYERS[buyer],
            product,
            rng.randint(1, 9),
            PRICES[product],
            status,
        )


SALES = list(_sales())


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    lines = [
        "Sale ID,Date,Customer,Region,Product,Qty,Unit Price,Status",
        *(",".join(map(str, s)) for s in SALES),
    ]
    with Workspace.create(folder / "workspace", write(folder, {"sales.csv": "\n".join(lines)})) as workspace:
        yield workspace


def totals(key, value, kept=lambda sale: True):
    found = {}
    for sale in filter(kept, SALES):
        found[key(sale)] = found.get(key(sale), 0) + value(sale)
    return found


def revenue(sale):
    return sale[5] * sale[6]


def rows(reply):
    return {tuple(cell and cell.label for cell in row) for row in reply.candidates[0].table.rows}


def as_rows(found):
    return {(*(key if isinstance(key, tuple) else [key]), str(total)) for key, total in found.items()}


@pytest.mark.parametrize("question", ["revenue by region", "各地区的销售额"])
def test_a_business_word_is_worked_out_from_two_columns(shop, question):
    assert rows(shop.ask(question)) == as_rows(totals(lambda s: s[3], revenue))


def test_things_sold_are_a_quantity_and_not_rows(shop):
    assert labels(shop.ask("How many lamps did we sell?")) == {
        str(sum(s[5] for s in SALES if s[4] == "Lamp"))
    }


def test_two_keys_and_a_period(shop):
    wanted = totals(lambda s: (s[3], s[7]), lambda s: s[5], lambda s: s[1].year == 2025)
    assert rows(shop.ask("total qty by region and status in 2025")) == as_rows(wanted)


def test_quarters(shop):
    wanted = totals(lambda s: f"{s[1].year}-Q{(s[1].month + 2) // 3}", lambda s: s[5])
    assert rows(shop.ask("total qty per quarter")) == as_rows(wanted)


def test_a_ranking_answers_with_the_name_and_shows_its_figure(shop):
    sold = totals(lambda s: s[4], lambda s: s[5])
    best, reply = max(sold, key=sold.get), shop.ask("Which product has the highest total qty?")
    assert (labels(reply), rows(reply), reply.confident) == ({best}, {(best, str(sold[best]))}, True)


def test_a_follow_up_keeps_the_conditions_before_it(shop):
    first = shop.ask("Which sales are unpaid?")
    reply = shop.ask("which of them are from Pia Lund?", after=first.id)
    assert labels(reply) == {s[0] for s in SALES if s[7] == "Unpaid" and s[2] == "Pia Lund"}
    assert "unpaid" in reply.question.lower()


def test_a_whole_question_inherits_nothing(shop):
    first = shop.ask("How many sales were in the North region?")
    reply = shop.ask("What is the highest unit price?", after=first.id)
    assert (labels(reply), reply.question) == ({"80"}, "What is the highest unit price?")


@pytest.mark.parametrize(
    "question", ["total qty for Olga Varga", "total qty for Zorblax", "What is the average shipping cost?"]
)
def test_what_the_data_lacks_is_never_confident(shop, question):
    assert not shop.ask(question).confident


def test_defined_terms_are_used_in_any_question(shop):
    with shop.scratch_copy() as own:
        own.define("haul", 'sum(Qty * "Unit Price" * 2)')
        own.define("debts", "Status = 'Unpaid'")
        assert rows(own.ask("haul by region")) == as_rows(totals(lambda s: s[3], lambda s: 2 * revenue(s)))
        unpaid = sum(s[7] == "Unpaid" and s[3] == "North" for s in SALES)
        assert labels(own.ask("how many debts in the North region?")) == {str(unpaid)}


def test_a_breakdown_shows_the_things_with_none(tmp_path):
    files = {"agents.csv": "agent,city\nIda,Leeds\nJon,York\nKit,Hull\n"}
    files |= {"deals.csv": "deal,agent,value\nD1,Ida,5\nD2,Ida,7\nD3,Jon,2\nD4,Ida,1\n"}
    with Workspace.create(tmp_path / "workspace", write(tmp_path, files)) as workspace:
        assert rows(workspace.ask("How many deals per agent?")) == {("Ida", "3"), ("Jon", "1"), ("Kit", "0")}


def test_a_query_comes_back_from_its_actions_and_each_action_is_allowed(shop):
    answerer, allowed, checked = shop.answerer, grammar.allowed(), 0
    relations = relations_of(answerer.graph)
    for _, text, query, _ in generate(relations.model, relations.database, 80, seed=1):
        scene = answerer.parsed(answerer.analyse(text)).scene
        try:
            actions = spelling.spelled(query, scene)
        except spelling.Unsayable:
            continue
        for slot, kind, at in spelling.with_slots(actions):
            assert allowed[slot][at if kind == Kind.PRODUCTION else len(grammar.PRODUCTIONS) + kind - 1]
        if not any(action.kind == Kind.TOKEN for action in actions):  # a text comes back as it was typed
            assert built(actions, scene) == query
            checked += 1
    assert checked > 60


def ask_of(folder, question, **files):
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    with Workspace.create(folder / "workspace", sorted(folder.glob("*.csv"))) as workspace:
        reply = workspace.ask(question)
        return reply, [{answer.label for answer in c.answers} for c in reply.candidates]


def test_the_blank_group_wins_no_ranking(tmp_path):
    people = "name,team\nAda,Red\nBo,\nCy,Blue\nDi,Red\nEd,\nFlo,Green\nGus,\n"
    assert ask_of(tmp_path, "Which team has the most people?", people=people)[1][0] == {"Red"}


def test_a_price_in_another_table_gives_revenue(tmp_path):
    products = "product,price\nLamp,10\nRug,40\n"
    sales = "sale,product,shop,quantity\nS1,Lamp,York,5\nS2,Rug,York,1\nS3,Lamp,Hull,2\n"
    _, found = ask_of(tmp_path, "revenue by shop", products=products, sales=sales)
    assert found[0] == {"York", "90", "Hull", "20"}


def test_both_joins_are_offered_where_the_question_names_neither(tmp_path):
    ports = "port id,name,country\n1,Oslo,Norway\n2,Kiel,Germany\n3,Bergen,Norway\n"
    trips = "trip,from port id,to port id\nT1,1,2\nT2,3,2\nT3,1,2\nT4,2,3\n"
    reply, found = ask_of(tmp_path, "how many trips for ports in Norway", ports=ports, trips=trips)
    assert not reply.confident and {"3"} in found and {"1"} in found


def test_breakdowns_that_pair_the_same_cells_differently_are_two_answers(tmp_path):
    (tmp_path / "teams.csv").write_text("team,won,lost\nRed,1,2\nBlue,2,1\n")
    with Workspace.create(tmp_path / "workspace", [tmp_path / "teams.csv"]) as workspace:
        won, lost = (workspace.query(f"SELECT team, {column} FROM teams") for column in ("won", "lost"))
        assert won.identity != lost.identity


def test_a_follow_up_that_loses_what_them_stood_for_is_told_from_one_that_keeps_it(shop):
    before, kept, lost = (
        shop.query(f"SELECT Region FROM sales WHERE {conditions}").query
        for conditions in ("Region = 'North'", "Region = 'North' AND Qty > 2", "Qty > 2")
    )
    assert followups.keeps(kept, before) and not followups.drops(kept, before)
    assert followups.drops(lost, before) and not followups.keeps(lost, before)
