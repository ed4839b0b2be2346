"""SQL into the algebra: its spellings give one tree, the tree gives the SQL's rows, and the rest is refused."""

from contextlib import closing
from dataclasses import replace

import pytest
from tabular import write

from everask.engines.sql.database import Database
from everask.engines.sql.selecting import run
from everask.errors import EveraskError
from everask.query.data_model import DataModel
from everask.query.from_sql import expression_from_sql, from_sql
from everask.query.relational import (
    Aggregate,
    Call,
    Constant,
    Field,
    Link,
    Order,
    Period,
    Relative,
    Row,
    Select,
)
from everask.sources.tables.corrections import Corrections
from everask.sources.tables.load import load_tables

FILES = {
    "staff.csv": """staff_id,first_name,last_name,team,salary,manager_id
S1,Ada,Moss,north,900,
S2,Ben,Okri,north,500,S1
S3,Cleo,Park,south,700,S1
S4,Dev,Rao,south,400,S3
S5,Eve,Sand,south,300,S3
""",
    "customers.csv": """customer_id,name,city
C1,Alder,Leeds
C2,Birch,York
C3,Cedar,York
C4,Damson,Hull
""",
    "orders.csv": """order_id,customer_id,staff_id,placed,shipped,region,price,qty
O1,C1,S2,2020-01-06,2020-01-09,East,10,3
O2,C1,S2,2020-02-08,2020-02-09,West,20,1
O3,C2,S4,2020-03-02,2020-03-12,East,35,2
O4,C2,S2,2020-03-31,,East,5,8
O5,C3,S5,2020-04-05,2020-04-07,West,50,1
O6,C1,S4,2020-04-20,2020-04-21,South,15,4
""",
    "trips.csv": """trip_id,from_customer_id,to_customer_id,miles
T1,C1,C2,25
T2,C2,C3,2
T3,C1,C4,60
T4,C3,C1,26
""",
}
PLACED, PRICE, REGION = (Field("orders", name) for name in ("placed", "price", "region"))
TOTAL, ORDERS = Aggregate("sum", (PRICE,)), Aggregate("count", (Row("orders"),))
JOINED = "customers c JOIN orders o ON o.customer_id = c.customer_id"


def call(function, *arguments):
    return Call(function, tuple(Constant(a) if isinstance(a, str | int) else a for a in arguments))


EAST = call("=", REGION, "East")


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("snapshot")
    model = load_tables(write(tmp_path_factory.mktemp("files"), FILES), folder, Corrections(None, None)).model
    with closing(Database(folder)) as database:
        yield model, database


@pytest.fixture(scope="module")
def model(snapshot):
    return snapshot[0]


def test_aliases_and_positions_are_resolved(model):
    sql = 'select REGION, sum("Price") as s from Orders where year(placed) = 2020 group by 1 order by s desc limit 5'
    assert from_sql(sql, model) == Select(
        (REGION,), (TOTAL,), call("=", PLACED, Period(2020)), order=(Order(TOTAL, True),), limit=5
    )


CONDITIONS = {
    call("=", PLACED, Period(2020, month=3)): [
        "year(placed) = 2020 AND month(placed) = 3",
        "placed >= '2020-03-01' AND placed < DATE '2020-04-01'",
        "placed BETWEEN '2020-03-01' AND '2020-03-31'",
        "strftime(placed, '%Y-%m') = '2020-03'",
        "strftime('%m', placed) = '03' AND strftime('%Y', placed) = '2020'",
        "to_char(placed, 'YYYY-MM') = '2020-03'",
        "substr(placed, 1, 7) = '2020-03'",
        "placed LIKE '2020-03%'",
        "date_trunc('month', placed) = DATE '2020-03-01'",
    ],
    call("=", PLACED, Period(2020, quarter=2)): [
        "year(placed) || '-Q' || quarter(placed) = '2020-Q2'",
        "extract(year FROM placed) = 2020 AND month(placed) BETWEEN 4 AND 6",
    ],
    call("between", PLACED, Period(month=6), Period(month=8)): ["month(placed) BETWEEN 6 AND 8"],
    call("in", PLACED, Period(2019), Period(2021)): ["year(placed) IN (2019, 2021)"],
    call(">", PLACED, Period(2019)): ["year(placed) > 2019", "placed > '2019-12-31'", "2019 < year(placed)"],
    call("=", PLACED, Relative("month", -1)): [
        "date_trunc('month', placed) = date_trunc('month', current_date) - INTERVAL 1 MONTH",
        "date_trunc('month', placed) = date_trunc('month', now() - INTERVAL '1 month')",
        "strftime('%Y-%m', placed) = strftime('%Y-%m', 'now', '-1 month')",
        "placed >= date('now', 'start of month', '-1 month') AND placed < date('now', 'start of month')",
    ],
    call("=", PLACED, Relative("month")): [
        "year(placed) = year(current_date) AND month(placed) = month(today())"
    ],
    call("=", PLACED, Relative("year", -1)): ["year(placed) = year(current_date) - 1"],
    call("=", PLACED, Relative("day", -1)): ["placed::DATE = current_date - 1"],
    call(">=", PLACED, Relative("day", -30, whole=False)): [
        "placed >= current_date - INTERVAL 30 DAY",
        "placed >= date('now', '-30 days')",
    ],
    call("in", call("weekday", PLACED), "Saturday", "Sunday"): [
        "dayname(placed) IN ('Saturday', 'Sunday')",
        "isodow(placed) >= 6",
        "strftime('%w', placed) IN ('6', '0')",
    ],
    call("=", call("fiscal_year", PLACED, 4), 2021): [
        "year(placed + INTERVAL 9 MONTH) = 2021",
        "CASE WHEN month(placed) >= 4 THEN year(placed) + 1 ELSE year(placed) END = 2021",
    ],
    call(">", call("days_between", PLACED, Field("orders", "shipped")), 2): [
        "shipped - placed > 2",
        "date_diff('day', placed, shipped) > 2",
        "julianday(shipped) - julianday(placed) > 2",
    ],
    call("in", REGION, "East", "West"): ["region = 'East' OR 'West' = region", 'region IN ("East", "West")'],
    call("not", call("in", REGION, "East", "West")): ["region NOT IN ('East', 'West')"],
    call("contains", REGION, "as"): ["region LIKE '%as%'", "lower(region) LIKE lower('%as%')"],
    call("between", PRICE, 10, 20): ["price >= 10 AND price <= '20'", "price BETWEEN 10.0 AND 20"],
    call("<=", PLACED, Relative("year", -5, whole=False)): [
        "placed <= current_date - INTERVAL 5 YEAR",
        "date_sub('year', placed, current_date) >= 5",
        "date_sub('year', placed, current_date) > 4",
    ],
    call("known", PRICE): ["price IS NOT NULL", "NOT price IS NULL"],
}


@pytest.mark.parametrize(("sql", "tree"), [(sql, tree) for tree, ways in CONDITIONS.items() for sql in ways])
def test_a_condition_has_one_form(model, sql, tree):
    assert from_sql(f"SELECT price FROM orders WHERE {sql}", model).where == tree


IN_EAST = Aggregate("count", (Row("orders"),), EAST)
FIGURES = {
    call("percent", IN_EAST, ORDERS): [
        "100.0 * count(*) FILTER (WHERE region = 'East') / count(*)",
        "CAST(sum(CASE WHEN region = 'East' THEN 1 ELSE 0 END) AS REAL) / nullif(count(order_id), 0) * 100",
        "100 * avg(region = 'East')",
        "avg(CASE region WHEN 'East' THEN 100.0 ELSE 0 END)",
        "count(CASE WHEN region = 'East' THEN 1 END) * 1.0 * 100 / count(1)",
    ],
    Aggregate("sum", (PRICE,), EAST): ["sum(CASE WHEN region = 'East' THEN price ELSE 0 END)"],
    call("share", TOTAL): [
        "100 * sum(price) / sum(sum(price)) OVER ()",
        "sum(price) * 100.0 / (SELECT sum(price) FROM orders)",
    ],
    call("percent_change", call("previous", TOTAL), TOTAL): [
        "100 * (sum(price) / lag(sum(price)) OVER (ORDER BY m) - 1)",
        "100 * (sum(price) - lag(sum(price)) OVER (ORDER BY m)) / lag(sum(price), 1) OVER (ORDER BY m)",
    ],
    call("year_before", TOTAL): ["lag(sum(price), 12) OVER (ORDER BY m)"],
    call("running", TOTAL): ["sum(sum(price)) OVER (ORDER BY min(placed))"],
    call("moving_mean", TOTAL, 3): [
        "avg(sum(price)) OVER (ORDER BY m ROWS BETWEEN 2 PRECEDING AND CURRENT ROW)"
    ],
    Aggregate("median", (PRICE,)): [
        "quantile_cont(price, 0.5)",
        "percentile_cont(0.5) WITHIN GROUP (ORDER BY price)",
    ],
}


@pytest.mark.parametrize(("sql", "tree"), [(sql, tree) for tree, ways in FIGURES.items() for sql in ways])
def test_a_figure_has_one_form(model, sql, tree):
    select = from_sql(f"SELECT strftime(placed, '%Y-%m') AS m, {sql} FROM orders GROUP BY m", model)
    assert (select.keys, select.measures) == ((call("month", PLACED),), (tree,))


CUSTOMER, NAME = Row("customers"), Field("customers", "name")
BUYERS = Select((CUSTOMER,), where=call("known", Row("orders")))
QUERIES = {
    Select(measures=(NAME,), where=call("not", call("in", CUSTOMER, BUYERS))): [
        "SELECT name FROM customers WHERE customer_id NOT IN (SELECT DISTINCT customer_id FROM orders)",
        "SELECT name FROM customers c WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = c.customer_id)",
        "SELECT name FROM customers LEFT JOIN orders o USING (customer_id) WHERE o.order_id IS NULL",
    ],
    Select(measures=(PRICE,), order=(Order(PRICE, True),), limit=1, limit_per=(REGION,), with_ties=True): [
        "SELECT price FROM orders QUALIFY rank() OVER (PARTITION BY region ORDER BY price DESC) = 1",
        "SELECT price FROM orders o WHERE price = (SELECT max(price) FROM orders WHERE region = o.region)",
        "SELECT price FROM (SELECT *, rank() OVER (PARTITION BY region ORDER BY price DESC) r FROM orders) WHERE r < 2",
    ],
    Select((REGION,), order=(Order(ORDERS, True),), limit=1, with_ties=True): [
        "WITH t AS (SELECT region, count(*) n FROM orders GROUP BY 1)"
        " SELECT region FROM t WHERE n = (SELECT max(n) FROM t)",
        "SELECT region FROM orders GROUP BY 1 HAVING count(*) >= ALL (SELECT count(*) FROM orders GROUP BY region)",
    ],
    Select(measures=(PRICE,), having=call(">", PRICE, call("overall_mean", PRICE, REGION))): [
        "SELECT price FROM orders QUALIFY price > avg(price) OVER (PARTITION BY region)",
        "SELECT price FROM orders o WHERE price > (SELECT avg(price) FROM orders p WHERE p.region = o.region)",
    ],
    Select(measures=(call(">", ORDERS, 0),), where=EAST): [
        "SELECT EXISTS (SELECT * FROM orders WHERE region = 'East')",
        "SELECT CASE WHEN EXISTS (SELECT 1 FROM orders WHERE region = 'East') THEN 'yes' ELSE 'no' END",
    ],
    Select(measures=(Aggregate("mean", (TOTAL,), per=(REGION,)),)): [
        "SELECT avg(s) FROM (SELECT sum(price) AS s FROM orders GROUP BY region)"
    ],
    Select((CUSTOMER,), (ORDERS,)): [f"SELECT name, count(*) FROM {JOINED} GROUP BY o.customer_id"],
    Select((call("band", PRICE, 10),)): ["SELECT DISTINCT floor(price / 10) * 10 FROM orders"],
    Select(measures=(Row("staff"),)): ["SELECT first_name || ' ' || last_name FROM staff"],
    Select(measures=(call("record", Row("orders")),)): [
        "SELECT * FROM [orders];",
        "FROM `orders` o SELECT o.*",
    ],
}


@pytest.mark.parametrize(("sql", "tree"), [(sql, tree) for tree, ways in QUERIES.items() for sql in ways])
def test_a_query_has_one_form(model, sql, tree):
    assert from_sql(sql, model) == tree


def test_a_join_is_named_only_where_there_is_a_choice(model):
    select = from_sql(
        "SELECT name FROM trips JOIN customers ON to_customer_id = customer_id WHERE miles > 9", model
    )
    assert select.measures[0].via == Link("trips", ("to_customer_id",), "customers", ("customer_id",))
    assert from_sql(f"SELECT name FROM {JOINED} WHERE region = 'East'", model) == Select((), (NAME,), EAST)


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT DISTINCT name FROM {JOINED}",
        f"SELECT name FROM {JOINED} GROUP BY name HAVING count(*) < 2",
        f"SELECT name FROM {JOINED} GROUP BY name HAVING bool_and(region = 'East')",
        f"SELECT city FROM {JOINED} WHERE region = 'East' INTERSECT SELECT city FROM {JOINED} WHERE qty = 1",
        f"SELECT name FROM customers EXCEPT SELECT name FROM {JOINED} WHERE price > 30",
        f"SELECT name FROM customers WHERE city = 'Hull' UNION SELECT name FROM {JOINED} WHERE price > 40",
        "SELECT region FROM orders WHERE qty = 4 UNION SELECT region FROM orders WHERE price = 50",
        "SELECT e.last_name, m.last_name FROM staff e JOIN staff m ON e.manager_id = m.staff_id WHERE m.salary < 800",
        "SELECT a.name, b.name FROM trips, customers a, customers b"
        " WHERE a.customer_id = from_customer_id AND b.customer_id = to_customer_id",
        "SELECT name, count(order_id) FROM customers c LEFT JOIN orders o"
        " ON o.customer_id = c.customer_id AND price > 12 GROUP BY name",
        "SELECT name, (SELECT count(*) FROM orders o WHERE o.customer_id = c.customer_id) FROM customers c",
        "SELECT name, s FROM customers JOIN (SELECT customer_id, sum(price) s FROM orders GROUP BY 1)"
        " USING (customer_id)"
        " WHERE s > 42",
        "SELECT order_id FROM orders JOIN (SELECT region, max(price) m FROM orders GROUP BY 1) USING (region)"
        " WHERE price = m",
        "SELECT order_id FROM orders o WHERE qty > 1 AND price > (SELECT avg(price)"
        " FROM orders WHERE region = o.region)",
        "SELECT count(*) FROM orders o WHERE price < (SELECT avg(price) FROM orders WHERE region = o.region)",
        "SELECT count(*) FROM (SELECT region FROM orders GROUP BY 1 HAVING count(*) > 1)",
        "SELECT count(*) FROM (SELECT DISTINCT region, staff_id FROM orders)",
        "SELECT sum(price) FROM (SELECT price FROM orders ORDER BY qty DESC LIMIT 2)",
        "SELECT sum(s) FROM (SELECT region, sum(price) s FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 2)",
        "SELECT region FROM (SELECT region, sum(price) s FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 2)",
        "SELECT region, max(s) FROM (SELECT region, staff_id, sum(price) s FROM orders GROUP BY ALL) GROUP BY 1",
        "SELECT month(d), count(*) FROM (SELECT min(placed) d FROM orders GROUP BY staff_id) GROUP BY 1",
        "SELECT 100.0 * count(*) / (SELECT count(*) FROM orders) FROM orders WHERE qty > 2",
        "SELECT region, sum(sum(price)) OVER (ORDER BY sum(price) DESC) FROM orders WHERE qty < 8 GROUP BY 1",
        "SELECT order_id FROM orders ORDER BY shipped NULLS FIRST LIMIT 2 OFFSET 0",
        "SELECT order_id FROM orders WHERE (region, staff_id) IN (SELECT region, staff_id FROM orders WHERE qty = 3)",
    ],
)
def test_the_tree_gives_the_rows_of_the_sql(snapshot, sql):
    model, database = snapshot
    rows, wanted = run(from_sql(sql, model), model, database).rows, database.rows(sql)
    assert wanted
    assert sorted(row[-len(wanted[0]) :] for row in rows) == sorted(wanted)


@pytest.mark.parametrize(
    ("sql", "named"),
    [
        ("DROP TABLE orders", "no SELECT"),
        ("SELECT 1; SELECT 2", "2 statements"),
        ("SELECT price FROM", "cannot be read"),
        ("SELECT * FROM read_csv('orders.csv')", "READ_CSV"),
        ("SELECT * FROM 'orders.csv'", "no table “orders.csv”"),
        ("SELECT price INTO copy FROM orders", "INTO"),
        ("SELECT * EXCLUDE (price) FROM orders", "EXCEPT"),
        ('SELECT "·row" FROM orders', "no column"),
        ('SELECT "prise" FROM orders', "The columns are: order_id"),
        ("SELECT customer_id FROM customers, orders", "Several tables"),
        ("SELECT md5(region) FROM orders", r"md5\(\)"),
        ("SELECT sum(region) FROM orders", "takes number"),
        ("SELECT name, price FROM customers, orders", "not on equal columns"),
        ("SELECT price FROM orders UNION ALL SELECT price FROM orders", "UNION ALL"),
        (
            "SELECT lag(price) OVER (PARTITION BY region ORDER BY placed) FROM orders",
            "another order or partition",
        ),
        ("WITH RECURSIVE t AS (SELECT 1) SELECT * FROM t", "RECURSIVE"),
        ("SELECT " + "1 + " * 500 + "1", "nested too deeply"),
        ("SELECT " + "nullif(" * 14 + "price" + ", 1)" * 14 + " FROM orders", "nested too deeply"),
        (
            "SELECT price a0, " + ", ".join(f"a{n} + a{n} a{n + 1}" for n in range(60)) + " FROM orders",
            "too deeply",
        ),
        ("SELECT " + "1, " * 9000 + "1", "Shorten"),
    ],
    ids=lambda text: text[:40],
)
def test_the_rest_is_refused_by_name(model, sql, named):
    with pytest.raises(EveraskError, match=named):
        from_sql(sql, model)


def test_a_formula_finds_its_tables(model):
    revenue = Aggregate("sum", (call("*", PRICE, Field("orders", "qty")),))
    assert expression_from_sql("sum(Price * qty)", model) == revenue
    assert expression_from_sql(
        "count(*) FILTER (WHERE city = 'York' AND region = 'East')", model
    ) == Aggregate(
        "count", (Row("orders"),), call("and", call("=", Field("customers", "city"), "York"), EAST)
    )
    with pytest.raises(EveraskError, match="Several tables"):
        expression_from_sql("staff_id = 'S1'", model)


def test_a_left_out_column_is_not_taken_for_a_string(model):
    tables = tuple(replace(table, left_out={"urn:wage": "Wage"}) for table in model.tables)
    with pytest.raises(EveraskError, match="left out"):
        from_sql('SELECT price FROM orders WHERE region = "wage"', DataModel(tables))
