"""The CPU and memory that a large CSV takes to load and to ask, against DuckDB's own `read_csv`.

    python -m benchmarks.table [ROWS]

With no argument: a million plain rows, and a million untidy ones that are joined to a small table.
"""

import json
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import duckdb

from everask import Workspace
from everask.query.sql_text import text

QUIET = "SET enable_progress_bar = false"


class Case(NamedTuple):
    tables: dict[str, str]
    """The query that makes each, the large one first."""
    questions: list[str]


PLAIN = Case(
    {
        "orders": """SELECT 'SO-' || (1000000 + i) AS "Order ID",
            DATE '2020-01-01' + (hash(i, 1) % 1500)::INT AS "Order Date",
            'Customer ' || hash(i, 2) % 5000 AS Customer,
            ['North', 'South', 'East', 'West'][(hash(i, 3) % 4 + 1)::INT] AS Region,
            'Product ' || hash(i, 4) % 300 AS Product, hash(i, 5) % 20 + 1 AS Quantity,
            (hash(i, 6) % 900000 / 100)::DECIMAL(9, 2) AS Amount,
            ['Open', 'Paid', 'Refunded'][(hash(i, 7) % 3 + 1)::INT] AS Status FROM range($rows) AS t(i)"""
    },
    [
        "total amount by region",
        "total amount for Customer 4711 in March 2021",
        "status of SO-1999990",
        "how many orders are refunded in the North in 2022?",
        "which order has the highest amount?",
        "total amount per month",
        "top 5 customers by total amount",
    ],
)
MESSY = Case(
    {
        "orders": """SELECT 'A-' || i AS order_no,
            strftime(TIMESTAMP '2020-01-01' + to_minutes(2 * i), '%d/%m/%Y %H:%M') AS placed,
            hash(i, 1) % 5000 AS customer_id, ['Open', 'Closed'][(hash(i, 2) % 2 + 1)::INT] AS status,
            hash(i, 3) % 50 AS items, format('${:,.2f}', hash(i, 4) % 900000 / 100) AS amount,
            format('{:.1f}', hash(i, 5) % 900 / 10) AS "weight (kg)",
            tag[(hash(i, 6) % 4 + 1)::INT] || ';' || tag[((hash(i, 6) % 4 + hash(i, 7) % 3 + 1) % 4 + 1)::INT] AS tags,
            'Town ' || i % 900 AS town, 'Leave at door ' || i AS note
            FROM range($rows) AS t(i), (SELECT ['gift', 'bulk', 'rush', 'cold'] AS tag)""",
        "customers": "SELECT i AS id, 'Customer ' || i AS name FROM range(5000) AS t(i)",
    },
    [
        "total amount by status",
        "total amount for Customer 4711 in March 2021",
        "status of A-999990",
        "how many rush orders are open in Town 17?",
        "which order has the highest weight?",
        "total amount per month",
        "top 5 customers by total amount",
    ],
)


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def write(case: Case, rows: int, folder: Path) -> None:
    duckdb.execute(QUIET)
    for name, query in case.tables.items():
        duckdb.execute(f"COPY ({query.replace('$rows', str(rows))}) TO {text(str(folder / f'{name}.csv'))}")


def read_csv_seconds(path: Path) -> float:
    with closing(duckdb.connect()) as database:
        database.execute(QUIET)
        return cpu_seconds(partial(database.execute, "CREATE TABLE t AS FROM read_csv(?)", [str(path)]))


def load_and_ask(files: list[Path], questions: list[str]) -> dict[str, float]:
    start = time.process_time()
    with Workspace.create(files[0].with_name("workspace"), files) as workspace:
        seconds = time.process_time() - start
        asks = [cpu_seconds(partial(workspace.ask, question)) for question in questions]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return {"create_s": round(seconds, 2), "peak_gb": round(peak, 1), "ask_ms": round(1000 * median(asks))}


def apart(work: Callable[..., Any], *arguments: object) -> Any:
    """In a fresh process, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def measure(case: Case, rows: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        apart(write, case, rows, Path(folder))
        files = [Path(folder, f"{name}.csv") for name in case.tables]
        floor, figures = apart(read_csv_seconds, files[0]), apart(load_and_ask, files, case.questions)
    return figures | {"read_csv_s": round(floor, 2), "ratio": round(figures["create_s"] / floor, 1)}


def main() -> None:
    rows = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    cases = {"plain": PLAIN} | ({} if sys.argv[1:] else {"messy": MESSY})
    print(json.dumps({name: measure(case, rows) for name, case in cases.items()}))


if __name__ == "__main__":
    main()
