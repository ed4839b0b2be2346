"""A relational query as a candidate: its words, table, facts, edits and doubts."""
# ruff: noqa: E501

import pytest
from tabular import write
from trading import CHANNEL, CUSTOMER, DATE, FILES, ORDER, REGION, SALES, TOTAL, call

from everask import Edit, EveraskError, Workspace
from everask.answering.ranking.abstention.tables import TableDoubts
from everask.answering.replies.marks import Span
from everask.answering.replies.select_conditions import conditions_of
from everask.language.language import chinese, english
from everask.query import algebra as q
from everask.query.figures import Units, figure_text
from everask.query.relational import Aggregate, Constant, Field, Order, Period, Relative, Row, Select

COUNT, SALARY = Aggregate("count", (ORDER,)), Field("employees", "salary")
RANKING = Select((REGION,), where=call("=", DATE, Period(2020)), order=(Order(TOTAL, True),), limit=5)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trading")
    files = FILES | {
        "销售.csv": "地区,日期,金额（万元）\n华东,2024-01-05,80\n华北,2024-02-01,12.5\n华东,2024-02-09,3\n"
    }
    with Workspace.create(folder / "workspace", write(folder, files)) as workspace:
        yield workspace


def labels(rows):
    return [[cell and cell.label for cell in row] for row in rows]


def test_a_ranking_answers_with_its_keys_and_shows_its_figure(workspace):
    candidate = workspace.answerer.candidate(RANKING)
    assert candidate.reading == "Total sales by region · order date in 2020 · top 5"
    assert [part.kind for part in candidate.parts] == ["measure", "key", "condition", "order"]
    assert [answer.label for answer in candidate.answers] == ["North", "South"]
    assert candidate.table.columns == ["region", "total sales"]
    assert labels(candidate.table.rows) == [["North", "1220.75"], ["South", "500"]]
    assert candidate.texts(candidate.table) == [["North", "$1,220.75"], ["South", "$500"]]
    assert workspace.answerer.run(RANKING).sql != candidate.sql
    ran = candidate.relations.database.rows(candidate.sql)
    assert [(region, float(total)) for region, total in ran] == [("North", 1220.75), ("South", 500)]


def test_a_query_on_chinese_columns_is_read_in_chinese(workspace):
    candidate = workspace.query(
        'select 地区 from 销售 where year(日期) = 2024 group by 1 order by sum("金额（万元）") desc limit 5'
    )
    assert candidate.reading.startswith("各地区的金额")
    assert candidate.reading.endswith("合计 · 日期在2024年 · 前5名")
    assert candidate.texts(candidate.table) == [["华东", "¥83万"], ["华北", "¥12.5万"]]


@pytest.mark.parametrize(
    ("condition", "in_english", "in_chinese"),
    [
        (call("=", DATE, Period(2020, month=3)), "order date in March 2020", "order date在2020年3月"),
        (call("<", DATE, "2020-03-05"), "order date before 5 March 2020", "order date在2020年3月5日之前"),
        (call("=", DATE, Period(2020, 1)), "order date in Q1 2020", "order date在2020年第1季度"),
        (call("=", DATE, Relative("month", -1)), "order date is last month", "order date在上个月"),
        (call(">=", DATE, Relative("day", -30)), "order date from 30 days ago on", "order date不早于30天前"),
        (call(">", SALES, 1000.5), "sales over $1,000.5", "sales大于$1,000.5"),
        (
            call("not", call("in", CHANNEL, "web", "{0}")),
            "channel is not one of web, {0}",
            "channel不属于web、{0}",
        ),
        (
            call("or", call("blank", CHANNEL), call("contains", CHANNEL, "we")),
            'channel is blank or channel contains "we"',
            "channel为空或channel包含“we”",
        ),
        (
            call(">", SALES, Select(measures=(Aggregate("mean", (SALES,)),))),
            "sales over overall average sales",
            "sales大于整体的平均sales",
        ),
    ],
)
def test_conditions_read_plainly(workspace, condition, in_english, in_chinese):
    select = Select(measures=(COUNT,), where=condition)
    assert workspace.answerer.candidate(select).reading == f"Number of orders · {in_english}"
    assert workspace.answerer.candidate(select, chinese()).parts[1].text == in_chinese


@pytest.mark.parametrize(
    ("select", "reading"),
    [
        (
            Select(measures=(Aggregate("sum", (call("*", SALES, call("-", 1, SALES)),)),)),
            "Total (sales × (1 − sales))",
        ),
        (
            Select(measures=(Aggregate("mean", (TOTAL,), per=(CUSTOMER,)),)),
            "Average total sales per customer",
        ),
        (Select(measures=(ORDER,), order=(Order(DATE, True),), limit=1), "Order · latest order date"),
        (Select((CUSTOMER,), having=call(">", COUNT, 1)), "Customer · number of orders over 1"),
        (
            Select((REGION, CHANNEL), (TOTAL,), order=(Order(TOTAL),), limit=2, limit_per=(REGION,)),
            "Total sales by region and channel · bottom 2 in each region",
        ),
        (
            Select((call("year", DATE),), (call("percent_change", call("previous", TOTAL), TOTAL),)),
            "% change in total sales on the period before by year of order date",
        ),
    ],
)
def test_measures_and_orders_read_plainly(workspace, select, reading):
    assert workspace.answerer.candidate(select).reading == reading


@pytest.mark.parametrize(
    ("number", "units", "text"),
    [
        (733215.2552, Units("USD"), "$733,215.26"),
        (-4.5, Units("EUR"), "-€4.50"),
        (0.2213, Units("fraction"), "22.13%"),
        (0.000123456, Units(), "0.000123"),
        (0.0, Units("kg"), "0 kg"),
        (12.5, Units("CHF", 1e6), "12.5 million CHF"),
        (1999.0, Units("USD", 0.01), "$19.99"),
    ],
)
def test_figures_show_their_unit_and_scale(number, units, text):
    assert figure_text(number, units, english().select_wording) == text


def test_a_listing_shows_its_rows_columns_and_answers_with_their_names(workspace):
    orders = workspace.answerer.candidate(Select(measures=(ORDER,), where=call(">", SALES, 1000)))
    assert orders.table.columns == [
        "order",
        "sales",
        "customer id",
        "customer",
        "order date",
        "channel",
        "discount",
    ]
    assert labels(orders.table.rows) == [["O1", "1200.5", "C1", "Ada", "2020-01-15", "web", "10"]]
    assert [answer.value for answer in orders.answers] == ["https://everask.invalid/table/orders/row/O1"]
    ids = workspace.query("select employee_id from employees where salary = 70000")
    assert [answer.label for answer in ids.answers] == ["E4"]
    assert labels(ids.table.rows) == [["Hal", "E4", "70000", "E2", "Fay"]]


def test_context_changes_no_row(workspace):
    sales = workspace.query("select sales from orders where channel = 'shop'")
    assert labels(sales.table.rows) == [["O2", "20.25"]]
    assert workspace.query("select salary from employees where name = 'Fay'").table.columns == ["salary"]
    channels = workspace.answerer.candidate(
        Select((CHANNEL,), having=call(">", TOTAL, 50), order=(Order(COUNT),))
    )
    assert labels(channels.table.rows) == [[None, "1", "100"], ["web", "3", "1707.5"]]
    assert [answer.label for answer in channels.answers] == ["web"]


def test_none_and_truth(workspace):
    nothing = workspace.query("select sum(sales) from orders where channel = 'post'")
    assert (nothing.answers, nothing.table.rows, nothing.size, nothing.brief(3)) == ([], [], 0, "none")
    (truth,) = workspace.query("select count(*) > 0 from orders").answers
    assert (truth.label, truth.value) == ("yes", "true")


def test_evidence_keeps_to_the_rows_of_the_answer(workspace):
    candidate = workspace.answerer.candidate(
        Select((REGION,), order=(Order(TOTAL),), having=call(">", TOTAL, 200), limit=1)
    )
    facts = {tuple(term.label for term in fact) for fact in candidate.evidence}
    assert {("order O3", "sales", "500"), ("order O3", "customer", "Bo"), ("Bo", "region", "South")} <= facts
    assert {fact[0] for fact in facts} == {"order O3", "order O6", "Bo"}


def test_a_parser_gives_its_result_and_spans(workspace):
    spans = [Span(13, 17, Period(2020)), Span(4, 9, SALES), Span(5, 7, Constant("x")), Span(18, 21, None)]
    result = workspace.answerer.run(RANKING)
    candidate = workspace.answerer.candidate(
        RANKING, english(), 0.8, "parser", result=result, question="top sales in 2020 pls", spans=spans
    )
    assert (candidate.confidence, candidate.source, candidate.result) == (0.8, "parser", result)
    assert [tuple(mark) for mark in candidate.marks if mark.kind] == [
        ("sales", "property", "sales"),
        ("2020", "name", "2020"),
        ("pls", "ignored", None),
    ]
    assert "".join(mark.text for mark in candidate.marks) == "top sales in 2020 pls"
    assert candidate.table.columns == ["region", "total sales"]


def test_both_kinds_of_query_have_one_identity(workspace):
    employees = workspace.answerer.candidate(q.Class(workspace.answerer.graph.model.table("employees").iri))
    listed = workspace.answerer.candidate(Select(measures=(Row("employees"),), order=(Order(SALARY),)))
    assert (employees.sql, set(employees.answers)) == (None, set(listed.answers))
    assert employees.identity == listed.identity == workspace.query("select name from employees").identity
    assert employees.identity != workspace.query("select name from employees limit 3").identity


EDITED = Select(
    (REGION,),
    (TOTAL,),
    call("and", call(">", DATE, Period(2019)), call("=", CHANNEL, "web"), call(">", SALES, 5)),
    order=(Order(TOTAL, True),),
    limit=5,
)
CONDITIONS = "order date after 2019 · channel is web · sales over $5"


@pytest.mark.parametrize(
    ("at", "to", "old", "new"),
    [
        (0, "average sales", "Total", "Average"),
        (1, "is_member", "region", "is member"),
        (2, None, " · order date after 2019", ""),
        (2, "March 2020", "after 2019", "after March 2020"),
        (2, "before Q2 2020", "after 2019", "before Q2 2020"),
        (2, "since last month", "after 2019", "from last month on"),
        (2, "the past 30 days", "after 2019", "from 30 days ago to today"),
        (2, "between 2018 and 2020", "after 2019", "from 2018 to 2020"),
        (3, "shop", "web", "shop"),
        (4, "1,000", "$5", "$1,000"),
        (4, "under 20", "over $5", "under $20"),
        (5, "reverse", "top", "bottom"),
        (5, "2", "top 5", "top 2"),
        (5, None, " · top 5", ""),
    ],
)
def test_each_part_changes_alone(workspace, at, to, old, new):
    edited = conditions_of(EDITED, workspace.answerer, english()).edited(Edit(at, to))
    reading = f"Total sales by region · {CONDITIONS} · top 5".replace(old, new)
    assert workspace.answerer.candidate(edited).reading == reading


@pytest.mark.parametrize(
    ("at", "to", "message"),
    [
        (1, "colour", "Type one such as"),
        (2, "soon", "is not a date"),
        (3, "post", 'no "post" with "channel"'),
        (4, "lots", "is not a number"),
        (5, "0", "not a number of rows"),
        (6, None, "has 6 conditions"),
    ],
)
def test_a_change_that_does_not_fit_is_refused(workspace, at, to, message):
    with pytest.raises(EveraskError, match=message):
        conditions_of(EDITED, workspace.answerer, english()).edited(Edit(at, to))


DOUBTFUL = {
    "deals.csv": "Deal,Owner,Value\nAlder,Ann,100\nBirch,Ann,200\nCedar,Bob,350\nDogwood,Bob,about 900\nElm,Ann,\nFir,Ann,5\n",
    "expenses.csv": "Expense,Person,Amount,Currency\nE1,Ana,100,USD\nE2,Ana,9000,JPY\nE3,Bo,200,USD\n",
    "balances.csv": "Account,Date,Balance\nSavings,2024-01-31,100\nSavings,2024-02-29,150\nTravel,2024-01-31,40\nTravel,2024-02-29,30\n",
    "campaigns.csv": "Campaign,Visits,Signups,Conversion rate\nSpring,1000,20,2%\nSummer,50,4,8%\nFall,200,20,10%\n",
    "gifts.csv": "Name,Amount\nAnn,10\nBob,20\nCy,40\nDee,70\n",
    "orders.csv": "Order ID,Product,Unit price,Qty,Shipping\n1001,Bolt,10,1,4\n1001,Nut,5,2,4\n1002,Bolt,7,9,3\n1003,Nut,1,3,2\n1003,Pin,2,5,2\n",
}


@pytest.fixture(scope="module")
def doubtful(tmp_path_factory):
    folder = tmp_path_factory.mktemp("doubtful")
    with Workspace.create(folder / "workspace", write(folder, DOUBTFUL)) as workspace:
        yield workspace


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("select sum(value) from deals", 'left out: 1, such as "about 900"'),
        ("select deal from deals order by value desc limit 1", "could not be read"),
        ("select sum(value) from deals where owner = 'Ann'", None),
        ("select sum(amount) from expenses", "differ in Currency"),
        ("select expense from expenses order by amount desc limit 1", "differ in Currency"),
        ("select count(*) from expenses where amount > 500", "differ in Currency"),
        ("select person, sum(amount) from expenses group by 1", "differ in Currency"),
        ("select currency, sum(amount) from expenses group by 1", None),
        ("select sum(amount) from expenses where currency = 'USD' and amount > 1", None),
        ("select sum(balance) from balances", "is a balance"),
        ("select date_trunc('month', date), sum(balance) from balances group by 1", None),
        ('select avg("Conversion rate") from campaigns', "Signups over Visits"),
        ("select sum(signups) / sum(visits) from campaigns", None),
        ("select sum(amount) from gifts", "may be a total"),
        ("select amount from gifts where name = 'Ann'", None),
        ('select sum("Unit price") from orders', "whose total means nothing"),
        ('select sum("Unit price" * qty) from orders', None),
        ("select sum(shipping) from orders", "only once for each"),
    ],
)
def test_the_tables_cast_their_doubts(doubtful, sql, reason):
    found = TableDoubts(doubtful.answerer.graph, english()).reason("", doubtful.query(sql))
    assert reason in (found or "") if reason else found is None
