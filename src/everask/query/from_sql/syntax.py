"""From text to sqlglot's tree, within limits."""

from collections.abc import Callable
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.parsers.duckdb import DuckDBParser

from everask.errors import EveraskError
from everask.query.from_sql.trees import refused

LONGEST, DEEPEST = 20_000, 80


class _AnySpelling(DuckDB):
    """Leaves each function as its name and arguments, on which the dialects mostly agree."""

    class Tokenizer(DuckDB.Tokenizer):
        IDENTIFIERS: ClassVar[list[str | tuple[str, str]]] = ['"', "`", ("[", "]")]

    class Parser(DuckDBParser):
        FUNCTIONS: ClassVar[dict[str, Callable[..., Any]]] = {}
        FUNCTION_PARSERS: ClassVar[dict[str, Callable[..., Any]]] = {
            name: DuckDBParser.FUNCTION_PARSERS[name] for name in ("CAST", "TRY_CAST", "EXTRACT", "SUBSTRING")
        }

        def _warn_unsupported(self) -> None:
            """Other statements are refused, so sqlglot need not log that it does not know them."""


def parsed(text: str) -> exp.Expr:
    if len(text) > LONGEST:
        raise EveraskError(f"The SQL has {len(text):,} characters. Shorten it to {LONGEST:,}.")
    try:
        statements = [s for s in _AnySpelling().parse(text) if s and not isinstance(s, exp.Semicolon)]
    except SqlglotError as error:
        place = error.errors[0].get("highlight") if isinstance(error, ParseError) and error.errors else None
        near = f" near “{place[:40]}”" if place else ""
        raise EveraskError(
            f"The SQL cannot be read{near}. Check its spelling, quotes and brackets."
        ) from None
    if len(statements) != 1:
        raise EveraskError(f"The SQL has {len(statements)} statements. Give one SELECT.")
    level = statements
    for _ in range(DEEPEST):
        level = [child for node in level for child in node.iter_expressions()]
    if level:
        raise RecursionError
    return statements[0]


def unsupported(node: exp.Expr) -> EveraskError:
    return refused(f"“{node.sql()[:80]}”")


def allow_only(node: exp.Expr, *clauses: str) -> None:
    """Refuses any other part of the node, so that none is silently ignored."""
    for name, value in node.args.items():
        if value and name not in clauses:
            raise refused(f"{name.strip('_').upper()} in “{node.sql()[:80]}”")
