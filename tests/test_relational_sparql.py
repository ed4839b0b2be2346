"""The SPARQL of a `Select` gives its SQL's rows, on the tables' triples in two independent engines."""

import pyoxigraph
import pytest
import rdflib
from tabular import write
from trading import CHANNEL, CUSTOMER, DATE, FILES, ORDER, REGION, SALES, TOTAL, call

from everask import Workspace
from everask.query.comparison import answer_key
from everask.query.relational import Aggregate, Field, Link, Order, Period, Relative, Row, Select
from everask.sources.tables.triples import TableTriples

JOINED = "orders join customers using (customer_id)"
COUNT, TAGS = Aggregate("count", (ORDER,)), Field("customers", "tags")
LINES = "Order ID,Product,Amount,Shipping\n1001,Bolt,10,4\n1001,Nut,5,4\n1002,Bolt,7,3\n1003,Nut,1,2\n1003,Pin,2,2\n"
DEALS = "Deal,Value\nAlder,100\nBirch,200\nCedar,350\nDogwood,about 900\nElm,50\n"
QUERIES = [
    "select salary from employees where name = 'Fay'",
    "select * from orders where order_id = 'O3'",
    "select name from customers where region <> 'North' or is_member",
    "select name from customers where region is null",
    "select name from customers where not (region = 'North')",
    "select name from customers where region in ('East', 'South') and name like '%O'",
    "select name from customers where customer_id not in (select customer_id from orders)",
    "select name from employees where salary > (select avg(salary) from employees)",
    "select e.name, m.name from employees e join employees m on e.manager_id = m.employee_id",
    "select order_id, sales from orders where sales between 20.25 and 500 order by sales desc",
    "select order_id from orders order by sales limit 2 offset 1",
    "select distinct channel from orders",
    "select count(*), count(channel), count(distinct customer_id) from orders",
    'select sum(sales), avg(sales), min(sales), max("order date") from orders',
    'select sum(sales * (1 - discount / 100)) from orders where year("order date") = 2020',
    "select sum(sales) from orders where channel = 'it''s \"\\u0022 } #'",
    "select count(*) > 2 from orders where \"order date\" > '2020-03-02'",
    "select sum(sales) filter (where channel = 'web') - sum(sales) filter (where channel = 'shop') from orders",
    "select channel, sum(sales), min(sales) from orders group by 1",
    "select order_id, sum(sales) from orders group by 1",
    f"select region, sum(sales), count(*) from {JOINED} group by 1",
    f"select region from {JOINED} where channel = 'web' group by 1 order by sum(sales) desc limit 1",
    f"select name from {JOINED} group by customer_id having count(*) > 1",
    "select date_trunc('month', \"order date\"), count(*) from orders group by 1",
    "select date_trunc('quarter', \"order date\"), avg(sales) from orders group by 1",
    'select year("order date"), max(sales) from orders group by 1 order by 1 desc',
    "select sum(value), count(value) from deals",
    'select "Order ID", sum(amount) from lines group by 1',
    "select shipping from lines where product = 'Pin'",
    Select(measures=(CUSTOMER,), where=call(">", SALES, 10)),
    Select(measures=(Aggregate("count", (CUSTOMER,)),), where=call(">", SALES, 10)),
    Select(measures=(ORDER,), where=call("=", CUSTOMER, "Ada")),
    Select(measures=(CUSTOMER,), where=call("=", TAGS, "online")),
    Select(measures=(CUSTOMER,), where=call("<>", TAGS, "online")),
    Select(measures=(COUNT,), where=call("=", DATE, Period(month=3))),
    Select(measures=(COUNT,), where=call("<", DATE, Relative("month", -1))),
    Select((TAGS,), (Aggregate("count", (CUSTOMER,)),)),
    Select((CUSTOMER,), (COUNT, TOTAL)),
    Select((Row("customers", Link("orders", ("customer_id",), "customers", ("customer_id",))),), (COUNT,)),
    Select((CUSTOMER,), (COUNT,), call("<>", REGION, "North")),
    Select((CHANNEL,), (Aggregate("count", (CUSTOMER,)),)),
    Select((CUSTOMER,), order=(Order(COUNT, True),), limit=1, with_ties=True),
    Select(
        measures=(Row("employees"),), order=(Order(Field("employees", "salary")),), limit=1, with_ties=True
    ),
]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trading")
    files = write(folder, FILES | {"lines.csv": LINES, "deals.csv": DEALS})
    with Workspace.create(folder / "workspace", files) as workspace:
        yield workspace


@pytest.fixture(scope="module")
def engines(workspace):
    triples = "".join(f"{s} {p} {o} .\n" for s, p, o in TableTriples(workspace.answerer.graph.folder))
    store, reference = pyoxigraph.Store(), rdflib.Graph().parse(data=triples, format="nt")
    store.load(triples, pyoxigraph.RdfFormat.N_TRIPLES)
    return [
        lambda sparql: [[cell and cell.value for cell in row] for row in store.query(sparql)],
        lambda sparql: [
            [None if cell is None else str(cell) for cell in row] for row in reference.query(sparql)
        ],
    ]


def comparable(rows, is_ordered):
    found = [[answer_key(cell or "") for cell in row] for row in rows if any(row)]
    return found if is_ordered else sorted(found)


@pytest.mark.parametrize("query", QUERIES, ids=lambda query: query[7:70] if isinstance(query, str) else None)
def test_it_gives_the_rows_of_the_sql(workspace, engines, query):
    candidate = workspace.query(query) if isinstance(query, str) else workspace.answerer.candidate(query)
    is_ordered = bool(candidate.query.order) and not candidate.query.with_ties
    wanted = comparable([[cell and cell.value for cell in row] for row in candidate.asked_rows], is_ordered)
    assert wanted or "it''s" in query
    assert candidate.sparql
    for engine in engines:
        assert comparable(engine(candidate.sparql), is_ordered) == wanted, candidate.sparql


def test_a_list_is_given_by_its_items(workspace, engines):
    candidate = workspace.answerer.candidate(Select(measures=(TAGS,), where=call("=", CUSTOMER, "Ada")))
    assert sorted(engines[0](candidate.sparql)) == [["online"], ["retail"]]


@pytest.mark.parametrize(
    "select",
    [
        Select(measures=(Aggregate("median", (SALES,)),)),
        Select((CHANNEL,), (call("share", TOTAL),)),
        Select((REGION,), (TOTAL, Aggregate("count", (CUSTOMER,)))),
        Select((REGION, CHANNEL), order=(Order(TOTAL),), limit=1, limit_per=(REGION,)),
    ],
)
def test_what_it_cannot_say_has_only_sql(workspace, select):
    candidate = workspace.answerer.candidate(select)
    assert candidate.sparql is None
    assert candidate.sql.startswith("SELECT")
