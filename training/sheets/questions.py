"""The files of questions."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

SETS = Path(__file__).parent
UNANSWERABLE, _SPIDER = "NONE", "spider_"


def tables_of(name: str, data: Path) -> Path:
    """A set's own tables, or else the public ones in `data` that it asks about."""
    if (own := SETS / name / "tables").exists():
        return own
    if name.startswith(_SPIDER):
        return data / "qa/spider_train" / name.removeprefix(_SPIDER) / "tables"
    return data / "tables" / name


class Question(NamedTuple):
    line: int
    kind: str
    text: str
    sql: str | None
    """None where the data cannot answer it."""
    follows: str | None
    """For a follow-up, the SQL of the question before."""


@cache
def header_synonyms() -> dict[str, list[str]]:
    """By header, in lower case."""
    lines = (line.split("\t") for line in (SETS / "headers.tsv").read_text(encoding="utf-8").splitlines())
    return {header.lower(): others for header, *others in lines}


def read_questions(path: Path) -> Iterator[Question]:
    """A line without SQL is another wording of the line above."""
    last: Question | None = None
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        kind, text, sql = [*line.split("\t", 2), "", ""][:3]
        if not text or not (sql or last):
            raise ValueError(
                f"{path}, line {number}: write the kind, the question and its SQL, with tabs between."
            )
        if sql:
            follows = last.sql if last and kind == "followup" else None
            last = Question(number, kind, text, None if sql == UNANSWERABLE else sql, follows)
        assert last
        yield last._replace(line=number, text=text)
