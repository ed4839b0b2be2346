"""Questions with their answers, and the files that hold them."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from everask.errors import EveraskError
from everask.query import codec
from everask.text_files import json_records, read_text

_FIELDS = {"question": "question", "questions": "question", "answer": "answers", "answers": "answers"}
_FIELDS |= {
    "sparql": "sparql",
    "query": "sparql",
    "sql": "sql",
    "user": "user",
    "queries": "queries",
    "rejects": "rejects",
    "defines": "defines",
    "belongs_to": "belongs_to",
    "edited": "edited",
    "inferred": "inferred",
}


@dataclass(frozen=True)
class Example:
    question: str
    answers: Sequence[str] | None = None
    """Labels, IRIs or values. An empty list means "none"; None means that they are not given."""
    sparql: str | None = None
    user: str | None = None
    queries: Sequence[str] = ()
    """From an export: the query that was picked or, with `rejects`, those that were all wrong."""
    rejects: bool = False
    defines: bool = False
    """From an export: `question` is a term, and the query is its meaning."""
    belongs_to: Sequence[str] = ()
    """From an export: the lesson is only that the question has this topic."""
    edited: bool = False
    """From an export: the query is a reading with a condition changed."""
    inferred: bool = False
    """From an export: nobody picked the query, which was found from the answers."""
    sql: str | None = None
    """A SELECT over the source's own table and column names."""

    def as_json(self) -> dict[str, Any]:
        fields = vars(self) | {"queries": [json.loads(query) for query in self.queries]}
        return {
            name: value
            for name, value in fields.items()
            if value or (name == "answers" and value is not None)
        }


def read_examples(path: Path) -> list[Example]:
    """From JSON Lines, a JSON list, QALD JSON, CSV or TSV, or text with a question on each line."""
    text, suffix = read_text(path), path.suffix.lower()
    if suffix in (".csv", ".tsv"):
        records = _csv_records(text, path)
    elif suffix in (".json", ".jsonl", ".ndjson"):
        records = json_records(text, path)
    else:
        records = ((f"{path}", {"question": line}) for line in text.splitlines() if line.strip())
    examples = [_example(place, record) for place, record in records]
    if not examples:
        raise EveraskError(f"{path} holds no questions. Check that it is the right file, saved as UTF-8.")
    return examples


def _csv_records(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    """The header is the first row with a question column, so the separator is the one that yields it."""
    for separator in ",;\t|":
        rows = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        try:
            header = next(
                (row for row in rows if "question" in map(_field, row) and _is_header(row, text)), None
            )
            if header is None:
                continue
            for row in rows:
                place = f"{path}, line {rows.line_num}"
                if any(cell.strip() for cell in row[len(header) :]):
                    raise EveraskError(
                        f"{place}: there are more cells than columns. Quote text that has {separator!r}."
                    )
                record: dict[str, Any] = {
                    _field(name): cell.strip() for name, cell in zip(header, row, strict=False)
                }
                if "answers" in map(_field, header):
                    query = record.get("sparql") or record.get("sql")
                    record["answers"] = _cell_answers(record.get("answers", ""), query)
                if any(cell.strip() for cell in row) and row != header:
                    yield place, record
        except csv.Error as error:
            raise EveraskError(
                f"{path}, line {rows.line_num}: {error}. Check the quotation marks."
            ) from error
        return
    raise EveraskError(f'{path} has no column named "question". Add a header row: question,answers')


def _is_header(row: list[str], text: str) -> bool:
    """A title such as Questions stands alone, above the real header."""
    return sum(bool(cell.strip()) for cell in row) > 1 or not re.search(
        r"(?im)^\W*question\W*[,;\t|]\W*\w", text
    )


def _field(name: str) -> str:
    return _FIELDS.get(name.strip().lower(), "")


def _cell_answers(cell: str, query: str | None) -> list[str] | None:
    if not cell:
        return None if query else []
    return split_answers(cell)


def split_answers(text: str) -> list[str]:
    return [answer.strip() for answer in re.split(r"[|\n]", text) if answer.strip()]


def _example(place: str, record: Any) -> Example:
    fields = {_field(name): value for name, value in record.items()} if isinstance(record, dict) else {}
    question, sparql = fields.get("question"), fields.get("sparql")
    try:
        if isinstance(question, list):  # QALD gives it in several languages
            question = min(question, key=lambda text: text.get("language") != "en")["string"]
        answers = None if fields.get("answers") is None else list(_answers(fields["answers"]))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise EveraskError(
            f"{place}: the question or its answers are not in QALD's form. Correct them."
        ) from error
    if not isinstance(question, str) or not question.strip():
        raise EveraskError(f'{place}: there is no question. Give each entry a "question".')
    sparql = sparql.get("sparql") if isinstance(sparql, dict) else sparql
    sparql, sql, user = (
        text if isinstance(text, str) and text.strip() else None
        for text in (sparql, fields.get("sql"), fields.get("user"))
    )
    try:
        queries = tuple(map(codec.checked, fields.get("queries") or ()))
    except (TypeError, ValueError) as error:
        raise EveraskError(f'{place}: "queries" is not as everask export writes it. Remove it.') from error
    return Example(
        " ".join(question.split()),
        answers,
        sparql,
        user,
        queries,
        fields.get("rejects") is True,
        fields.get("defines") is True,
        tuple(map(str, topic)) if isinstance(topic := fields.get("belongs_to"), list) else (),
        fields.get("edited") is True,
        fields.get("inferred") is True,
        sql,
    )


def _answers(given: Any) -> Iterator[str]:
    for answer in given if isinstance(given, list) else [given]:
        if not isinstance(answer, dict):
            yield answer if isinstance(answer, str) else json.dumps(answer)
        elif "boolean" in answer:
            yield json.dumps(answer["boolean"])
        else:
            yield from (
                cell["value"] for row in answer["results"].get("bindings", []) for cell in row.values()
            )
