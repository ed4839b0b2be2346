"""Random queries give the same rows as SQL, over tables and over RDF, and as SPARQL, as in `slow_select`."""

import csv
import os
import random
from collections import Counter
from dataclasses import replace
from datetime import date, timedelta

import pyoxigraph
import pytest
from slow_select import Reference, SlowSelect, rounded
from test_select import call, of

from everask import Workspace
from everask.engines.sql.relations import relations_of
from everask.query.comparison import answer_key
from everask.query.joins import default_links
from everask.query.relational import Field, Order, Period, Relative, Row, Select

QUERIES = int(os.environ.get("EVERASK_RANDOM_QUERIES", "200"))
LABEL = pyoxigraph.NamedNode("http://www.w3.org/2000/01/rdf-schema#label")
TODAY = date(2021, 2, 10)
NUMBERS = {
    "customers": "credit",
    "orders": "freight",
    "lines": "qty",
    "products": "price",
    "payments": "amount",
}
CATEGORIES = {
    Field("customers", "region"): ["North", "South", "East"],
    Field("customers", "tags"): ["retail", "trade", "online"],
    Field("orders", "status"): ["Open", "Paid"],
    Field("products", "kind"): ["Rope", "Sail", "Paint"],
    Field("suppliers", "country"): ["Chile", "Norway"],
}
DATES = [Field("orders", "placed"), Field("payments", "paid")]
LISTS = [Field("customers", "tags"), Field("products", "suppliers")]
REFERENCES = {
    ("orders", "customer"): "customers",
    ("payments", "customer"): "customers",
    ("lines", "order"): "orders",
    ("lines", "product"): "products",
    ("products", "suppliers"): "suppliers",
}
SIZES = {"customers": 9, "orders": 22, "lines": 40, "products": 7, "payments": 12, "suppliers": 5}


def invent_tables():
    dice = random.Random(1)

    def mostly(value):
        return value if dice.random() < 0.87 else None

    def key(table, number):
        return f"{table[:3].upper()}-{number:02}"

    def name(table, number):
        is_named = table in ("customers", "products", "suppliers")
        return f"{table.title()} {number:02}" if is_named else key(table, number)

    def cells(table):
        if table in NUMBERS:
            yield NUMBERS[table], mostly(dice.randint(1, 12) / (1 if table == "lines" else 4))
        for column, values in CATEGORIES.items():
            if column.table == table:
                yield (
                    column.column,
                    mostly(
                        dice.sample(values, dice.randint(1, 2)) if column in LISTS else dice.choice(values)
                    ),
                )
        for column in (column for column in DATES if column.table == table):
            yield (
                column.column,
                mostly(date(2019, 11, 1) + timedelta(dice.randint(0, 130) + dice.choice([0, 364]))),
            )
        for (source, column), target in REFERENCES.items():
            if source == table:  # nothing refers to the last two rows
                keys = [key(target, n) for n in dice.sample(range(SIZES[target] - 2), dice.randint(1, 2))]
                yield column, mostly(keys if Field(table, column) in LISTS else keys[0])
        if table == "customers":
            yield "parent customer", mostly(key(table, dice.randrange(3)))

    return {
        table: [{"id": key(table, n), "name": name(table, n), **dict(cells(table))} for n in range(size)]
        for table, size in SIZES.items()
    }


def write_tables(folder, tables):
    for table, rows in tables.items():
        with (folder / f"{table}.csv").open("w", newline="") as file:
            cells = (["; ".join(c) if isinstance(c, list) else c for c in row.values()] for row in rows)
            csv.writer(file).writerows([rows[0], *cells])
    return sorted(folder.glob("*.csv"))


def write_graph(folder, tables):
    lines = ["@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> ."]
    lines.append(':parent_customer rdfs:label "parent customer" .')
    for table, rows in tables.items():
        for row in rows:
            lines.append(f':{row["id"]} a :{table} ; rdfs:label "{row["name"]}" .')
            for column, cell in list(row.items())[2:]:
                for item in cell if isinstance(cell, list) else [] if cell is None else [cell]:
                    is_thing = (table, column) in REFERENCES or column == "parent customer"
                    term = f":{item}" if is_thing else item if isinstance(item, float) else f'"{item}"'
                    lines.append(f":{row['id']} :{column.replace(' ', '_')} {term} .")
    (folder / "shop.ttl").write_text("\n".join(lines))
    return [folder / "shop.ttl"]


class Inventor:
    def __init__(self, seed, parent):
        self.dice = dice = random.Random(seed)
        self.pick, self.parent = dice.choice, parent

    def chance(self, share):
        return self.dice.random() < share

    def number(self, table=None):
        table = table or self.pick(list(NUMBERS))
        own = Field(
            table, NUMBERS[table], self.parent.via if table == "customers" and self.chance(0.2) else None
        )
        if table == "lines" and self.chance(0.3):
            return call(self.pick("*+"), own, Field("products", "price"))
        return call("if", call(">", own, 1), 1, 0) if self.chance(0.1) else own

    def period(self):
        return self.pick(
            [Period(2020), Period(2020, 1), Period(2020, month=12), Period(2020, None, 1, 15), Period(month=1),
             Period(quarter=4), Relative("month", -1), Relative("year", -1), Relative("quarter"), Relative("week", -4)]
        )  # fmt: skip

    def comparison(self):
        return self.pick(["=", "<>", "<", "<=", ">", ">="])

    def row(self):
        return self.pick([*map(Row, SIZES), Row("customers"), self.parent])

    def condition(self, depth=2):
        column, values = self.pick(list(CATEGORIES.items()))
        row, figure = Row(self.pick(list(SIZES))), self.number()
        simple = [
            lambda: call(self.pick(["=", "<>"]), column, self.pick(values)),
            lambda: call("in", column, *self.dice.sample(values, 2)),
            lambda: call(self.comparison(), figure, self.dice.randint(1, 3)),
            lambda: call(self.comparison(), self.pick(DATES), self.period()),
            lambda: call("between", self.pick(DATES), Period(2019, month=12), Period(2020, 1)),
            lambda: call(self.pick(["known", "blank"]), self.row()),
        ]
        nested = [
            lambda: call("not", self.condition(depth - 1)),
            lambda: call(
                self.pick(["and", "and", "or"]), self.condition(depth - 1), self.condition(depth - 1)
            ),
            lambda: call("in", row, Select((row,), where=self.condition(0))),
            lambda: call(">", figure, Select(measures=(of("mean", figure),))),
        ]
        return self.pick(simple + nested * bool(depth))()

    def time(self):
        return call(self.pick(["year", "quarter", "month", "week"]), self.pick(DATES))

    def key(self):
        band = call("band", Field("lines", "qty"), 4)
        return self.pick([*CATEGORIES, self.row(), self.row(), self.row(), self.time(), band])

    def aggregate(self, may_nest=True):
        where = self.condition(1) if self.chance(0.2) else None
        if may_nest and self.chance(0.2):
            inner = self.aggregate(may_nest=False)
            where = call(">", inner, 1) if self.chance(0.3) else None
            return of(self.pick(["mean", "sum", "maximum", "count"]), inner, where=where, per=(self.key(),))
        if self.chance(0.3):
            return of("count", self.row(), where=where)
        if self.chance(0.15):
            return of("count_distinct", self.pick(list(CATEGORIES)), where=where)
        return of(self.pick(["sum", "sum", "sum", "mean", "median", "minimum"]), self.number(), where=where)

    def window(self, figure, keys, has_time):
        plain = call(self.pick(["share", "rank", "overall_mean"]), figure, *keys[: self.chance(0.3)])
        if not has_time:
            return plain
        timed = call(self.pick(["previous", "year_before", "running"]), figure)
        return self.pick(
            [plain, timed, timed, call("moving_mean", figure, 3), call("rank", call("-", figure, timed))]
        )

    def select(self):
        where = self.condition() if self.chance(0.5) else None
        if self.chance(0.2):
            keys, table = (), self.pick(list(NUMBERS))
            figure = Field(table, NUMBERS[table])
            upward = [
                Row(target)
                for (source, c), target in REFERENCES.items()
                if source == table and c != "suppliers"
            ]
            measures = [self.pick([Row(table), *upward]), figure]
            per = tuple(upward[:1])
        else:
            keys = tuple(dict.fromkeys(self.key() for _ in range(self.pick([0, 1, 1, 1, 2]))))
            measures = [self.aggregate() for _ in range(self.pick([1, 1, 2]))]
            figure, per = measures[0], keys[:1]
            if self.chance(0.1):
                measures.append(call("/", figure, self.aggregate()))
            if keys and self.chance(0.1):
                return Select(keys, where=where)
        times = sum(getattr(key, "function", "band") != "band" for key in keys)
        if self.chance(0.7 if times else 0.2):
            measures.append(self.window(figure, keys, times == 1))
        having = call(">", self.pick([measures[-1], figure]), 1) if self.chance(0.2) else None
        select = Select(keys, tuple(measures), where, having)
        if self.chance(0.6):
            return select
        return replace(
            select,
            order=(Order(self.pick([figure, measures[-1]]), self.chance(0.5)),),
            limit=self.dice.randint(1, 3),
            offset=self.chance(0.2) * 1,
            with_ties=self.chance(0.3),
            limit_per=per * self.chance(0.3),
        )


def as_text(rows):
    """Without the rows that are all blank, which engines treat in different ways."""
    cells = ([answer_key("" if cell is None else str(rounded(cell))) for cell in row] for row in rows)
    return sorted(row for row in cells if any(row))


def sparql_rows(store, sparql):
    def cell(term):
        if isinstance(term, pyoxigraph.NamedNode):
            return next(store.quads_for_pattern(term, LABEL, None)).object.value
        return term and (term.value if term.datatype.value.endswith("string") else float(term.value))

    return [list(map(cell, row)) for row in store.query(sparql)]


@pytest.mark.parametrize("write", [write_tables, write_graph])
def test_random_queries_agree_with_plain_loops(tmp_path, write):
    tables = invent_tables()
    with Workspace.create(tmp_path / "workspace", write(tmp_path, tables)) as workspace:
        relations = relations_of(workspace.answerer.graph)
        links = default_links(relations.model)
        assert {(link.table, *link.columns) for link in links} == {
            *REFERENCES,
            ("customers", "parent customer"),
        }
        parent = Row("customers", next(link for link in links if link.table == link.target))
        references = [
            Reference(Row(table), column, Row(target)) for (table, column), target in REFERENCES.items()
        ]
        slow = SlowSelect(
            tables, [*references, Reference(Row("customers"), "parent customer", parent)], LISTS, TODAY
        )
        answered = 0
        for seed in range(QUERIES):
            select = Inventor(f"{write.__name__} {seed}", parent).select()
            found, expected = relations.run(select, TODAY), slow.rows(select)
            rows = [tuple(map(rounded, row)) for row in found.rows]
            arranged = list if select.order and not select.limit_per else Counter
            assert arranged(rows) == arranged(expected), f"{seed}\n{select}\n{found.sql}"
            answered += len(rows) > 1
        assert answered > QUERIES / 2


def test_random_queries_over_rdf_agree_with_their_sparql(tmp_path):
    files, store, said = write_graph(tmp_path, invent_tables()), pyoxigraph.Store(), 0
    store.load(path=files[0])
    with Workspace.create(tmp_path / "workspace", files) as workspace:
        relations = relations_of(workspace.answerer.graph)
        link = next(link for link in default_links(relations.model) if link.table == link.target)
        for seed in range(2 * QUERIES):
            select = Inventor(f"sparql {seed}", Row("customers", link)).select()
            if sparql := relations.sparql(select, TODAY):
                found, expected = (
                    as_text(sparql_rows(store, sparql)),
                    as_text(relations.run(select, TODAY).rows),
                )
                settled = list if select.limit is None or select.with_ties else len  # a tie is cut either way
                assert settled(found) == settled(expected), f"{seed}\n{select}\n{sparql}"
                said += 1
    assert said > QUERIES / 3
