"""The CPU of three grouped queries on a large table, against the same SQL in a bare DuckDB.

    python -m benchmarks.grouping [ROWS]

Each is timed as a question, to its reply's table, and as a `Select`, from its checks to its plain rows.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

import duckdb

from benchmarks.table import PLAIN, QUIET, apart, cpu_seconds, write
from everask import Workspace
from everask.engines.sql.relations import relations_of
from everask.query.from_sql import from_sql

QUERIES = {
    "by_region": "SELECT Region, sum(Amount) FROM orders GROUP BY 1 ORDER BY 1",
    "by_month": """SELECT date_trunc('month', "Order Date"), sum(Amount) FROM orders GROUP BY 1 ORDER BY 1""",
    "top_customers": "SELECT Customer, sum(Amount) FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 5",
}
QUESTIONS = {
    "by_region": "total amount by region",
    "by_month": "total amount by month",
    "top_customers": "top 5 customers by total amount",
}
_REPEATS = 15


def median_ms(work: Callable[[], object]) -> float:
    return 1000 * median(cpu_seconds(work) for _ in range(_REPEATS))


def measure(folder: Path) -> dict[str, object]:
    source = folder / "orders.csv"
    with closing(duckdb.connect(folder / "bare.duckdb")) as bare:
        bare.execute(QUIET).execute("CREATE TABLE orders AS FROM read_csv(?)", [str(source)])
        bare.execute("CHECKPOINT")
        floors = {
            name: median_ms(lambda sql=sql: bare.execute(sql).fetchall()) for name, sql in QUERIES.items()
        }
    with Workspace.create(folder / "workspace", [source]) as workspace:
        relations = relations_of(workspace.answerer.graph)
        selects = {name: from_sql(sql, relations.model) for name, sql in QUERIES.items()}
        own = {name: median_ms(partial(relations.run, select)) for name, select in selects.items()}
        asked = {
            name: median_ms(lambda text=text: workspace.ask(text).candidates[0].table)
            for name, text in QUESTIONS.items()
        }
    timings = {"ask_ms": asked, "select_ms": own, "duckdb_ms": floors}
    figures = {name: {kind: round(found[name], 1) for kind, found in timings.items()} for name in QUERIES}
    ratios = {"ratio": own, "asked_ratio": asked}
    return figures | {
        kind: round(sum(found.values()) / sum(floors.values()), 2) for kind, found in ratios.items()
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        apart(write, PLAIN, int(sys.argv[1]) if sys.argv[1:] else 1_000_000, Path(folder))
        print(json.dumps(measure(Path(folder))))


if __name__ == "__main__":
    main()
