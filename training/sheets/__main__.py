"""Show a set's tables to someone who writes questions, or check the questions by running them.

python -m training.sheets show DATA NAME...
python -m training.sheets check DATA [NAME...]     also rewrites each set's schema.json

DATA holds tables/ and qa/spider_train, for the sets that have no tables of their own.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from everask.query.data_model import DATABASE, Column, DataModel, Table
from everask.query.sql_text import name as quoted
from everask.sources.files import find_files
from everask.sources.tables.corrections import Corrections
from everask.sources.tables.load import load_tables
from training.sheets.questions import SETS, read_questions, tables_of

_COMMONEST, _LONGEST_VALUE = 8, 40


@contextmanager
def loaded(data: Path, name: str) -> Iterator[tuple[DataModel, duckdb.DuckDBPyConnection]]:
    mapping = SETS / name / "mapping.toml"
    corrections = Corrections(mapping.read_text(encoding="utf-8") if mapping.exists() else None)
    with TemporaryDirectory() as folder:
        model = load_tables(find_files([tables_of(name, data)]), Path(folder), corrections).model
        settings: dict[str, Any] = {"enable_external_access": False, "threads": 1, "memory_limit": "1GB"}
        with closing(duckdb.connect(Path(folder, DATABASE), read_only=True, config=settings)) as database:
            yield model, database


def _column(database: duckdb.DuckDBPyConnection, table: Table, column: Column) -> dict[str, Any]:
    """With its range, or those of its values that several rows share; never a row."""
    cell = f"unnest({quoted(column.name)})" if column.is_list else quoted(column.name)
    values = f"(SELECT v FROM (SELECT {cell} AS v FROM {quoted(table.name)}) WHERE v IS NOT NULL)"
    distinct, *ends = database.execute(f"SELECT count(DISTINCT v), min(v), max(v) FROM {values}").fetchall()[
        0
    ]
    found = {"name": column.name, "type": column.type + "[]" * column.is_list, "role": column.role}
    found |= {"distinct": distinct, "adds_up": column.aggregation, "unit": column.unit}
    if column.type == "text":
        shared = f"SELECT v FROM {values} WHERE length(v) <= {_LONGEST_VALUE} GROUP BY v HAVING count(*) > 1"
        rows = database.execute(f"{shared} ORDER BY count(*) DESC, v LIMIT {_COMMONEST}").fetchall()
        found["values"] = [value for (value,) in rows]
    elif distinct:
        found["range"] = list(map(str, ends))
    return {
        key: value for key, value in (found | {"scale": column.scale * (column.scale != 1)}).items() if value
    }


def schema_text(model: DataModel, database: duckdb.DuckDBPyConnection) -> str:
    """JSON, with a line for each column."""
    tables = []
    for table in model.tables:
        joins = [[list(join.columns), join.table, list(join.targets)] for join in table.joins]
        head = {
            "table": table.name,
            "noun": table.noun,
            "rows": table.rows,
            "key": table.key,
            "names": table.names,
        }
        columns = ",\n  ".join(
            json.dumps(_column(database, table, c), ensure_ascii=False) for c in table.columns
        )
        start = json.dumps(head | {"date": table.date, "joins": joins}, ensure_ascii=False)[:-1]
        tables.append(f'{start}, "columns": [\n  {columns}]}}')
    return "[" + ",\n".join(tables) + "]\n"


def show(model: DataModel, database: duckdb.DuckDBPyConnection) -> None:
    for table in model.tables:
        print(f'TABLE {quoted(table.name)}: {table.rows} rows of "{table.noun}"')
        for join in table.joins:
            print(f"  JOIN {', '.join(join.columns)} -> {join.table} ({', '.join(join.targets)})")
        for column in table.columns:
            found = _column(database, table, column)
            shortened = f"left({quoted(column.name)}::VARCHAR, 30)"
            some = f"SELECT {shortened} AS v FROM {quoted(table.name)} WHERE v > '' LIMIT 3"
            examples = (
                found.get("values") or found.get("range") or [v for (v,) in database.execute(some).fetchall()]
            )
            meaning = " ".join(
                str(found[key]) for key in ("type", "adds_up", "unit", "scale", "distinct") if key in found
            )
            print(
                f"  {quoted(column.name)} {meaning}: {(' .. ' if 'range' in found else ' | ').join(examples)}"
            )


def faults(name: str, database: duckdb.DuckDBPyConnection) -> Iterator[str]:
    seen, ran = set[str](), set[str | None]({None})
    for question in read_questions(SETS / name / "questions.tsv"):
        if question.text.casefold() in seen and not question.follows:
            yield f"line {question.line}: asked before"
        seen.add(question.text.casefold())
        if question.sql in ran:
            continue
        ran.add(question.sql)
        try:
            rows = database.execute(str(question.sql)).fetchmany(1000)
        except duckdb.Error as error:
            yield f"line {question.line}: {str(error).splitlines()[0][:160]}"
            continue
        if not any(cell not in (None, 0) or cell is False for row in rows for cell in row):
            # Its period may simply be over, but otherwise nothing is the mark of a misspelled value.
            yield from [f"line {question.line}: gives nothing"] * (
                "current_date" not in str(question.sql).lower()
            )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["show", "check"])
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*")
    arguments, failed = parser.parse_args(), False
    for name in arguments.names or sorted(path.parent.name for path in SETS.glob("*/questions.tsv")):
        with loaded(arguments.data, name) as (model, database):
            if arguments.action == "show":
                print(f"== {name}")
                show(model, database)
                continue
            (SETS / name / "schema.json").write_text(schema_text(model, database), encoding="utf-8")
            found = list(faults(name, database))
        count = len(list(read_questions(SETS / name / "questions.tsv")))
        print(f"{name}: {count} questions", *found, sep="\n  ")
        failed |= bool(found)
    return failed


if __name__ == "__main__":
    sys.exit(main())
