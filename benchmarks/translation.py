"""How often a question's gold SQL, translated into the algebra and run, gives its gold rows."""

import argparse
import json
import runpy
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from everask.engines.sql.database import Database
from everask.engines.sql.selecting import run
from everask.errors import EveraskError
from everask.query.from_sql import from_sql
from everask.sources.tables.corrections import Corrections
from everask.sources.tables.load import load_tables

OUTCOMES = ("right", "tied", "wrong", "refused", "unloaded")
"""A wrong result is tied if the gold rows are one of several that the SQL allows."""
Judge = Callable[[list, dict], bool]


def outcomes(folder: Path, is_right: Judge, show: bool) -> Iterator[tuple[str, float]]:
    """For each training question with SQL: one of `OUTCOMES`, and the seconds that translating took."""
    lines = (folder / "train.jsonl").read_text(encoding="utf-8").splitlines()
    questions = [question for question in map(json.loads, lines) if question.get("sql")]
    with tempfile.TemporaryDirectory() as snapshot:
        try:
            files = sorted((folder / "tables").iterdir())
            model = load_tables(files, Path(snapshot), Corrections(None, None)).model
        except EveraskError:  # such as for dates that can be read two ways
            yield from [("unloaded", 0.0)] * len(questions)
            return
        with closing(Database(Path(snapshot))) as database:
            for question in questions:
                start, seconds = time.process_time(), 0.0
                try:
                    select = from_sql(question["sql"], model)
                    seconds = time.process_time() - start
                    rows = list(run(select, model, database).rows)
                    miss = "tied" if question.get("tie") or question.get("order_tie") else "wrong"
                    outcome, detail = "right" if is_right(rows, question) else miss, str(rows[:3])
                except EveraskError as error:
                    outcome, detail = "refused", str(error)
                if show and outcome != "right":
                    print(f"{folder.name}: {question['sql']}\n    {outcome}: {detail}", file=sys.stderr)
                yield outcome, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scorers", type=Path, help="the folder with rows.py")
    parser.add_argument("set", type=Path, help="a folder of sets, each with tables/ and train.jsonl")
    parser.add_argument("--show", action="store_true", help="print each query that is wrong or refused")
    args = parser.parse_args()
    is_right = runpy.run_path(str(args.scorers / "rows.py"))["is_right"]
    folders = sorted(file.parent for file in args.set.glob("*/train.jsonl"))
    found = [outcome for folder in folders for outcome in outcomes(folder, is_right, args.show)]
    counts, times = Counter(outcome for outcome, _ in found), sorted(seconds for _, seconds in found)
    shares = {name: round(100 * counts[name] / len(found), 1) for name in OUTCOMES}
    print(
        json.dumps({"questions": len(found), **shares, "median_ms": round(1000 * times[len(times) // 2], 1)})
    )


if __name__ == "__main__":
    main()
