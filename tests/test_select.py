"""What a `Select` gives, feature by feature."""
# ruff: noqa: E501

from datetime import date

import pytest
from tabular import write

from everask.engines.sql import selecting
from everask.engines.sql.database import Database
from everask.errors import EveraskError, TooLarge
from everask.query.functions import FUNCTIONS
from everask.query.joins import join_tree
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
from everask.query.to_sql import to_sql
from everask.sources.tables.corrections import Corrections
from everask.sources.tables.load import load_tables

FILES = {
    "customers.csv": """customer_id,name,region,since year,tags,is_member
C1,Ada,North,2018,"retail; online",true
C2,Bo,South,2019,retail,false
C3,Cy,North,2020,"trade; online",true
C4,Di,East,2020,,false
""",
    "orders.csv": """order_id,customer_id,placed,freight
O1,C1,2020-01-15 09:30,10.50
O2,C1,2020-03-02 14:00,20.25
O3,C2,2020-03-31 23:10,5.00
O4,C3,2021-01-04 08:00,7.00
O5,,2021-03-07 12:00,1.00
""",
    "lines.csv": """order_id,product_id,qty
O1,P1,2
O1,P2,1
O2,P1,4
O3,P2,3
O4,P1,1
O4,P1,5
O5,P2,6
""",
    "products.csv": "product_id,name,price\nP1,Rope,2.50\nP2,Sail,100.00\nP3,Oar,60.00\n",
    "employees.csv": """employee_id,name,manager_id,salary,starts at,phone
E1,Eve,,90,08:30,
E2,Fay,E1,60,09:15,555-0102
E3,Gus,E1,60,13:00,555-0103
E4,Hal,E2,70,09:00,555-0104
""",
}
TODAY = date(2021, 2, 10)
CUSTOMER, ORDER, LINE, PRODUCT, EMPLOYEE = map(Row, ("customers", "orders", "lines", "products", "employees"))
REGION, SINCE, TAGS, MEMBER = (Field("customers", c) for c in ("region", "since year", "tags", "is_member"))
PLACED, FREIGHT = Field("orders", "placed"), Field("orders", "freight")
QTY, PRICE, SALARY = Field("lines", "qty"), Field("products", "price"), Field("employees", "salary")
MANAGER = Row("employees", Link("employees", ("manager_id",), "employees", ("employee_id",)))


def call(function, *arguments):
    plain = str | int | float | None
    return Call(function, tuple(Constant(a) if isinstance(a, plain) else a for a in arguments))


def of(function, *arguments, **more):
    return Aggregate(function, call(function, *arguments).arguments, **more)


def select(*measures, by=(), **more):
    return Select(by if isinstance(by, tuple) else (by,), measures, **more)


def most(expression):
    return (Order(expression, descending=True),)


ORDERS, FREIGHTS, MONTH = of("count", ORDER), of("sum", FREIGHT), call("month", PLACED)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    return load_tables(write(folder, FILES), folder, Corrections(None, None)).model, Database(folder)


@pytest.fixture
def rows(shop):
    return lambda query: list(selecting.run(query, *shop, TODAY).rows)


# fmt: off
CASES = {
    "a total": (select(FREIGHTS, ORDERS), [(43.75, 5)]),
    "arithmetic across a join": (select(of("sum", call("*", QTY, PRICE))), [(1030,)]),
    "the blank group and things with none": (
        select(FREIGHTS, by=REGION), [("East", 0), ("North", 37.75), ("South", 5), (None, 1)]),
    "the fewest": (select(by=CUSTOMER, order=(Order(ORDERS),), limit=1), [("Di",)]),
    "a condition on the things": (
        select(ORDERS, by=CUSTOMER, where=call("=", SINCE, Period(2020))), [("Cy", 1), ("Di", 0)]),
    "a condition on the rows": (
        select(ORDERS, by=CUSTOMER, where=call("=", PLACED, Period(2020))), [("Ada", 2), ("Bo", 1)]),
    "two grains": (
        select(FREIGHTS, of("sum", QTY), by=REGION),
        [("East", 0, 0), ("North", 37.75, 13), ("South", 5, 3), (None, 1, 6)]),
    "a condition on a to-many table": (select(FREIGHTS, where=call("=", PRODUCT, "Rope")), [(37.75,)]),
    "a key on a to-many table": (select(FREIGHTS, by=PRODUCT), [("Oar", 0), ("Rope", 37.75), ("Sail", 16.5)]),
    "an aggregate's condition on a to-many table": (
        select(FREIGHTS, of("sum", FREIGHT, where=call(">", QTY, 0))), [(43.75, 43.75)]),
    "unrelated tables": (select(ORDERS, of("count", EMPLOYEE)), [(5, 4)]),
    "has a related row": (select(CUSTOMER, where=call("known", ORDER)), [("Ada",), ("Bo",), ("Cy",)]),
    "has none": (select(CUSTOMER, where=call("blank", ORDER)), [("Di",)]),
    "per": (select(of("mean", of("sum", QTY), per=(ORDER,))), [(4.4,)]),
    "per, with things that have none": (select(of("mean", ORDERS, per=(CUSTOMER,))), [(1,)]),
    "per, with a condition": (
        select(of("count", CUSTOMER, where=call(">", ORDERS, 1), per=(CUSTOMER,))), [(1,)]),
    "having": (select(by=CUSTOMER, having=call(">", FREIGHTS, 6)), [("Ada",), ("Cy",)]),
    "months": (select(ORDERS, by=MONTH), [("2020-01", 1), ("2020-03", 2), ("2021-01", 1), ("2021-03", 1)]),
    "quarters": (select(ORDERS, by=call("quarter", PLACED)), [("2020-Q1", 3), ("2021-Q1", 2)]),
    "weekdays": (
        select(ORDERS, by=call("weekday", PLACED)), [("Monday", 2), ("Tuesday", 1), ("Wednesday", 1), ("Sunday", 1)]),
    "the last hour of a period": (select(ORDERS, where=call("<=", PLACED, Period(2020, 1))), [(3,)]),
    "a day as text": (select(ORDER, where=call("=", PLACED, "2020-03-31")), [("O3",)]),
    "a month of any year": (select(ORDERS, where=call("=", PLACED, Period(month=3))), [(3,)]),
    "over the new year": (select(ORDERS, where=call("between", PLACED, Period(month=11), Period(month=2))), [(2,)]),
    "last month": (select(ORDER, where=call("=", PLACED, Relative("month", -1))), [("O4",)]),
    "a time of day": (select(EMPLOYEE, where=call(">", Field("employees", "starts at"), "9:00")), [("Fay",), ("Gus",)]),
    "not in, beside a blank": (
        select(CUSTOMER, where=call("not", call("in", Field("customers", "customer_id"), select(Field("orders", "customer_id"))))),
        [("Di",)]),
    "a row in a query": (
        select(PRODUCT, where=call("not", call("in", PRODUCT, select(by=PRODUCT, where=call("known", LINE))))), [("Oar",)]),
    "a query as a value": (select(EMPLOYEE, where=call(">", SALARY, select(of("mean", SALARY)))), [("Eve",)]),
    "has the item": (select(CUSTOMER, where=call("=", TAGS, "online")), [("Ada",), ("Cy",)]),
    "lacks the item": (select(CUSTOMER, where=call("<>", TAGS, "online")), [("Bo",), ("Di",)]),
    "items as keys": (select(of("count", CUSTOMER), by=TAGS), [("online", 2), ("retail", 2), ("trade", 1), (None, 1)]),
    "different items": (select(of("count_distinct", TAGS), of("count", CUSTOMER)), [(3, 4)]),
    "a rate": (select(of("mean", MEMBER), of("count", CUSTOMER, where=call("=", MEMBER, 1))), [(0.5, 2)]),
    "a number as text": (select(EMPLOYEE, where=call("=", SALARY, "70")), [("Hal",)]),
    "a self join": (select(EMPLOYEE, MANAGER, where=call(">", SALARY, Field("employees", "salary", MANAGER.via))), [("Hal", "Fay")]),
    "each manager once": (select(of("sum", Field("employees", "salary", MANAGER.via))), [(150,)]),
    "a join that the model lacks": (
        select(EMPLOYEE, Row("products", Link("employees", ("salary",), "products", ("price",)))),
        [("Fay", "Oar"), ("Gus", "Oar")]),
    "shares": (
        select(call("share", ORDERS), by=call("year", PLACED)), [(2020, 60), (2021, 40)]),
    "the period before skips no gap": (
        select(call("previous", ORDERS), call("year_before", ORDERS), by=MONTH),
        [("2020-01", None, None), ("2020-03", None, None), ("2021-01", None, 1), ("2021-03", None, 2)]),
    "growth in one year": (
        select(call("-", ORDERS, call("previous", ORDERS)), by=call("year", PLACED), having=call("=", call("year", PLACED), 2021)),
        [(2021, -1)]),
    "a window of a window": (
        select(call("rank", call("running", ORDERS)), by=call("year", PLACED)), [(2020, 2), (2021, 1)]),
    "a window in a listing": (
        select(EMPLOYEE, having=call(">", SALARY, call("overall_mean", SALARY))), [("Eve",)]),
    "ties": (select(EMPLOYEE, order=(Order(SALARY),), limit=1, with_ties=True), [("Fay",), ("Gus",)]),
    "the second": (select(EMPLOYEE, order=most(SALARY), limit=1, offset=1), [("Hal",)]),
    "a limit in each group": (
        select(by=(REGION, CUSTOMER), where=call("known", REGION), order=most(FREIGHTS), limit=1, limit_per=(REGION,)),
        [("East", "Di"), ("North", "Ada"), ("South", "Bo")]),
    "the winner's blank is not the runner-up's value": (select(Field("employees", "phone"), order=most(SALARY), limit=1), []),
    "a row at an extreme": (select(of("last", EMPLOYEE, SALARY), of("median", PRICE)), [("Eve", 60)]),
    "a record": (select(call("record", PRODUCT), where=call("contains", Field("products", "name"), "OA")), [("P3", "Oar", 60)]),
    "a record with a list is one row": (
        select(by=call("record", CUSTOMER), order=most(ORDERS), limit=1), [("C1", "Ada", "North", 2018, "retail, online", True)]),
    "a row named in a condition on groups": (
        select(by=REGION, having=call("=", of("first", CUSTOMER, SINCE), "Ada")), [("North",)]),
    "a row among references": (select(of("count", CUSTOMER), where=call("in", CUSTOMER, select(Field("orders", "customer_id")))), [(3,)]),
    "a query in a key": (
        select(of("count", EMPLOYEE), by=call(">", SALARY, select(of("mean", SALARY)))), [(False, 3), (True, 1)]),
    "an item in a query": (
        select(CUSTOMER, where=call("in", TAGS, select(by=TAGS, where=call("=", CUSTOMER, "Bo")))), [("Ada",), ("Bo",)]),
    "text stays text": (select(ORDERS, where=call("=", REGION, "x' OR '{0}' = '{0}")), [(0,)]),
}
MOMENT, LATER, SALARIES = "2020-03-31 23:10", "2022-03-30 01:15", (SALARY,)
FUNCTION_CASES = {
    "+": ((7, 2), 9), "-": ((7, -2), 9), "*": ((1.5, 2.5), 3.75), "/": ((7, 0), None), "percent": ((1, 8), 12.5),
    "percent_change": ((8, 10), 25), "absolute": ((-3,), 3), "round": ((2.345, 1), 2.3), "floor": ((-2.5,), -3),
    "remainder": ((7, 0), None), "greatest": ((1, 5, 3), 5), "least": (("b", "a"), "a"), "band": ((0.3, 0.1), 0.3),
    "if": ((False, "many", 1), "1"), "coalesce": ((None, 2), 2), "concat": (("a", 1), "a1"), "length": ((1234,), 4),
    "lower": (("AB",), "ab"), "substring": (("abcd", 2, 2), "bc"), "day": ((MOMENT,), "2020-03-31"),
    "week": ((MOMENT,), "2020-03-30"), "month": ((MOMENT,), "2020-03"), "quarter": ((MOMENT,), "2020-Q1"),
    "year": ((MOMENT,), 2020), "fiscal_year": ((MOMENT, 3), 2021), "quarter_of_year": ((MOMENT,), 1),
    "month_of_year": ((MOMENT,), 3), "day_of_month": ((MOMENT,), 31), "weekday": ((MOMENT,), "Tuesday"),
    "hour": (("9:45",), 9), "time_of_day": ((MOMENT,), "23:10:00"), "add_days": ((Relative("day"), -10), "2021-01-31"),
    "minutes_between": (("9:45", "10:05"), 20), "hours_between": (("9:00", "11:00"), 2),
    "minutes_elapsed": (("9:45", "10:05:30"), 20.5), "hours_elapsed": (("10:45", "11:15"), 0.5),
    "days_between": ((MOMENT, "2020-04-02"), 2), "months_between": ((MOMENT, LATER), 24), "years_between": ((MOMENT, LATER), 1),
    "=": ((1, "1"), True), "<>": ((1, 2), True), "<": ((1, 1), False), "<=": ((1, 1), True), ">": (("b", "a"), True),
    ">=": ((1, 2), False), "between": ((2, 1, 2), True), "in": ((2, 1, "2"), True), "contains": (("Abc", "B"), True),
    "starts": (("Abc", "a"), True), "ends": (("Abc", "b"), False), "like": (("Abc", "a_%"), True), "blank": ((None,), True),
    "known": ((None,), False), "not": ((True,), False), "and": ((True, False), False), "or": ((True, False), True),
    "count": (SALARIES, 4), "count_distinct": (SALARIES, 3), "sum": (SALARIES, 280), "mean": (SALARIES, 70),
    "median": (SALARIES, 65), "percentile": ((SALARY, 75), 75), "minimum": (SALARIES, 60), "maximum": (SALARIES, 90),
    "deviation": (SALARIES, 200**0.5), "correlation": ((SALARY, SALARY), 1), "first": ((ORDER, FREIGHT), "O5"),
    "last": ((PLACED, FREIGHT), "2020-03-02 14:00:00"),
    # Of a window, the last row's.
    "share": (SALARIES, 25), "overall_sum": (SALARIES, 280), "overall_mean": ((SALARY, MANAGER), 70), "rank": (SALARIES, 2),
    "running": (SALARIES, 280), "moving_mean": ((SALARY, 2), 65), "previous": (SALARIES, 60),
}
REFUSALS = {
    'no column "colour"': select(Field("products", "colour")),
    'no table "boats"': select(Row("boats")),
    '"sum" takes number, but "region" is text': select(of("sum", REGION)),
    "In a condition on rows": select(ORDER, where=call(">", ORDERS, 1)),
    "No joins connect the tables employees and orders": select(ORDERS, by=EMPLOYEE),
    "not in the calendar": select(ORDER, where=call("=", PLACED, Period(2021, month=2, day=30))),
    '"soon" is no date': select(ORDER, where=call("=", PLACED, "soon")),
    "whole year": select(CUSTOMER, where=call("=", SINCE, Relative("month"))),
    "cannot be worked out": select(call("*", call("*", QTY, 2**62), 2**62)),
    "too large": select(call("+", QTY, 10**400)),
    "shows nothing": select(),
}
# fmt: on


@pytest.mark.parametrize(("query", "expected"), CASES.values(), ids=CASES)
def test_rows(rows, query, expected):
    assert rows(query) == expected


@pytest.mark.parametrize("name", sorted(FUNCTIONS.keys() - {"record", "year_before"}))
def test_each_function(rows, name):
    arguments, expected = FUNCTION_CASES[name]
    figure = (of if FUNCTIONS[name].kind == "aggregate" else call)(name, *arguments)
    assert rows(select(Constant("it"), figure))[-1] == ("it", pytest.approx(expected))


@pytest.mark.parametrize(("message", "query"), REFUSALS.items(), ids=REFUSALS)
def test_refusals_name_the_cause(rows, message, query):
    with pytest.raises(EveraskError, match=message):
        rows(query)


def test_deep_nesting_is_refused(rows):
    deep = QTY
    for _ in range(2_000):
        deep = call("absolute", deep)
    with pytest.raises(EveraskError, match="deeply nested"):
        rows(select(deep))


def test_too_many_rows_are_refused(rows, monkeypatch):
    monkeypatch.setattr(selecting, "MOST_ROWS", 6)
    with pytest.raises(TooLarge, match="more than 6 rows"):
        rows(select(QTY))


def test_customers_meet_products_through_their_orders(shop):
    links = {(link.table, link.target) for link in join_tree(shop[0], [CUSTOMER, PRODUCT])}
    assert links == {("orders", "customers"), ("lines", "orders"), ("lines", "products")}


def test_the_common_case_is_plain_sql(shop):
    query = select(FREIGHTS, by=MONTH, where=call("=", PLACED, Relative("year", -1)))
    assert to_sql(query, shop[0], TODAY).splitlines() == [
        """SELECT date_trunc('month', "placed"), sum("freight")""",
        'FROM "orders"',
        """WHERE "placed" >= DATE '2020-01-01' AND "placed" < DATE '2021-01-01'""",
        """GROUP BY date_trunc('month', "placed")""",
        """ORDER BY date_trunc('month', "placed")""",
    ]
