"""A workspace is no data, is as private as its sources, notices their changes, and survives large work."""

import pytest

from everask import Workspace
from everask.errors import TooLarge
from everask.query import algebra as q


def test_rows_are_paid_for_before_they_are_built(load):
    facts = "".join(f":hub :a :x{n} ; :b :y{n} ; :c :z{n} .\n" for n in range(200))
    columns = tuple(q.Measure((q.Step(f"http://example.org/{name}"),), "value") for name in "abc")
    two, three = (q.Tabulate(q.Entity("http://example.org/hub"), columns[:width]) for width in (2, 3))
    with load(facts) as workspace:
        graph = workspace.answerer.graph
        assert graph.walk(budget=10_000).attempt(two) is None
        assert len(graph.walk().run(two).rows) == 40_000
        with pytest.raises(TooLarge, match="8,000,000 rows, and the limit is 1,000,000"):
            graph.walk().run(three)
        assert graph.confirmed([two, three], wanted=2)[1] is None


def test_a_listing_outlives_rivals_that_multiply_its_rows(tmp_path):
    customers = "".join(f"C{n},Firm {chr(65 + n)},{'East' if n % 2 else 'West'}\n" for n in range(12))
    orders = "".join(
        f"SO-{n},2024-{n % 12 + 1:02}-{n % 28 + 1:02},C{n % 11},{n * 7}.25,{'Paid' if n % 5 else 'Open'}\n"
        for n in range(360)
    )
    (tmp_path / "customers.csv").write_text(f"Customer ID,Name,Region\n{customers}")
    (tmp_path / "orders.csv").write_text(f"Order ID,Order Date,Customer ID,Amount,Status\n{orders}")
    with Workspace.create(tmp_path / "ws", tmp_path) as workspace:
        sizes = [c.size for c in workspace.ask("list orders with date, customer and amount").candidates]
    assert sizes[0] == 360
    assert max(sizes) < 100_000
