"""Expressions as SQL, at one level of a statement."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from everask.query import checks
from everask.query.checks import DATES, NAME, NUMBERS, column_of, type_of
from everask.query.data_model import ROW, Column, DataModel
from everask.query.functions import FUNCTIONS
from everask.query.periods import span
from everask.query.relational import (
    Aggregate,
    Call,
    Constant,
    Expression,
    Field,
    Period,
    Relative,
    Row,
    Select,
)
from everask.query.sql_text import name as quoted
from everask.query.to_sql import comparisons
from everask.query.to_sql.literals import literal, moment

_SEARCHES = frozenset({"contains", "starts", "ends", "like"})
_STARTS_IN_HAN = r"'^[\x{3400}-\x{9fff}]'"


@dataclass(frozen=True)
class Context:
    model: DataModel
    today: date
    inner_statement: Callable[[Select, Context, bool], str]
    """The SQL of a query inside another: of its set of values if the flag is set, else of its one value."""


def filled(template: str, arguments: Sequence[str], declared: int, **more: str) -> str:
    """A template of `FUNCTIONS`. `declared` is the number of its types, without the "*"."""
    rest = ", ".join(arguments[declared - 1 :])
    for key, value in (("rest", rest), *more.items()):
        if not value:
            template = template.replace(f", {{{key}}}", "").replace(f"PARTITION BY {{{key}}}", "")
    return template.replace("( ", "(").format(*arguments, rest=rest, **more)


def lists_in(expressions: Iterable[Expression | None], model: DataModel) -> list[Field]:
    """The list columns whose items are meant, as against those that are only tested for one."""
    found = list[Field]()
    for expression in expressions:
        if isinstance(expression, Field) and column_of(expression, model).is_list:
            found.append(expression)
        elif isinstance(expression, Call) and FUNCTIONS[expression.function].gives != "boolean":
            found += lists_in(expression.arguments, model)
    return list(dict.fromkeys(found))


@dataclass
class Scope:
    context: Context
    prefixes: dict[Row, str] = field(default_factory=dict)
    """What is written before the columns of each table instance that is in reach."""
    known: dict[Expression, str] = field(default_factory=dict)
    """The SQL of whatever was worked out below: keys, aggregates, windows, and the items of lists."""

    @property
    def model(self) -> DataModel:
        return self.context.model

    def knowing(self, known: dict[Expression, str]) -> Scope:
        return Scope(self.context, self.prefixes, self.known | known)

    def cell(self, row: Row, column: str) -> str:
        return self.prefixes[row] + quoted(column)

    def lists(self, expressions: Iterable[Expression]) -> list[Field]:
        """Those of `lists_in` that have not been unnested."""
        unknown = (expression for expression in expressions if expression not in self.known)
        return [column for column in lists_in(unknown, self.model) if column not in self.known]

    def value(self, expression: Expression) -> str:
        """A row's is its number, and a list's is the text of its items."""
        if expression in self.known:
            return self.known[expression]
        match expression:
            case Row():
                return self.cell(expression, ROW)
            case Field() if expression.column == NAME:
                return self._name(expression.row)
            case Field():
                listed = replace(expression, column=expression.column.removeprefix(checks.ALL_OF))
                return self._plain(expression.row, column_of(listed, self.model))
            case Constant(value):
                return literal(value)
            case Period() | Relative():
                return literal(span(expression, self.context.today)[0])
            case Select():
                return f"({self.context.inner_statement(expression, self.context, False)})"
        assert isinstance(expression, Call), "aggregates are known before they are used"
        if expression.function == "in" and any(isinstance(part, Select) for part in expression.arguments[1:]):
            return f"coalesce({self.condition(expression)}, false)"  # so that its negation is NOT EXISTS
        return self._call(expression)

    def operand(self, expression: Expression) -> str:
        """Its value, safe beside any operator."""
        is_loose = isinstance(expression, Call) and FUNCTIONS[expression.function].gives == "boolean"
        return f"({self.value(expression)})" if is_loose else self.value(expression)

    def condition(self, expression: Expression) -> str:
        """For WHERE, to which unknown is as good as false. It is safe beside AND."""
        if isinstance(expression, Call) and expression not in self.known:
            return self._call(expression)
        return self.value(expression)

    def typed(self, expression: Expression, wanted: str) -> str:
        """As an operand of the wanted type."""
        kind = type_of(expression, self.model)
        if wanted in DATES and isinstance(expression, Constant) and isinstance(expression.value, str):
            return moment(expression.value)
        sql = self.operand(expression)
        if wanted in NUMBERS and kind == "boolean":
            return f"{sql}::INTEGER"
        is_name = isinstance(expression, Field) and expression.column == NAME  # which may be a number
        return f"{sql}::VARCHAR" if wanted == "text" and (is_name or kind not in ("text", "any")) else sql

    def arguments(self, call: Call | Aggregate) -> list[str]:
        wanted = checks.wanted_types(FUNCTIONS[call.function], len(call.arguments))
        if call.function in checks.CHOICES:
            wanted = [type_of(call, self.model) if kind == "any" else kind for kind in wanted]
        return [self.typed(*pair) for pair in zip(call.arguments, wanted, strict=True)]

    def _call(self, call: Call) -> str:
        name, function, first = call.function, FUNCTIONS[call.function], call.arguments[0]
        if name in ("and", "or"):
            return "(" + f" {function.sql} ".join(map(self.value, call.arguments)) + ")"
        if name == "not":
            return f"NOT ({self.value(first)})"
        if name in checks.COMPARISONS | _SEARCHES and (lists := self.lists(call.arguments)):
            return self._has_item(lists[0], call)
        if name in checks.COMPARISONS:
            return comparisons.compared(call, self)
        if name == "year" and type_of(first, self.model) == "number":
            return self.value(first)
        arguments = self.arguments(call)
        if name == "*" and not any(map(self._is_short, call.arguments)):
            arguments[0] += "::DOUBLE"  # the product of two decimals may not fit one
        return filled(function.sql, arguments, len(function.takes) - ("*" in function.takes))

    def _is_short(self, factor: Expression) -> bool:
        if isinstance(factor, Field):
            return column_of(factor, self.model).type != "decimal"
        return (
            isinstance(factor, Constant) and isinstance(factor.value, int | float) and factor.value % 1 == 0
        )

    def _has_item(self, column: Field, call: Call) -> str:
        """A list passes a test if any item does, and is unequal to what it does not have."""
        if call.function == "<>":
            return f"NOT {self._has_item(column, Call('=', call.arguments))}"
        cell, item = self.cell(column.row, column.column), quoted(f"·{column.column}")
        test = self.knowing({column: item}).condition(call)
        if isinstance(other := call.arguments[1], Constant) and test == f"{item} = {literal(other.value)}":
            return f"coalesce(list_contains({cell}, {literal(other.value)}), false)"
        if any(isinstance(part, Select) for part in checks.parts(call)):  # a lambda may hold no query
            return f"EXISTS (SELECT 1 FROM unnest({cell}) AS items({item}) WHERE {test})"
        return f"coalesce(list_bool_or([{test} FOR {item} IN {cell}]), false)"

    def _plain(self, row: Row, column: Column) -> str:
        cell = self.cell(row, column.name)
        return f"nullif(array_to_string({cell}, ', '), '')" if column.is_list else cell

    def _name(self, row: Row) -> str:
        table = self.model.table(row.table)
        ways = [list(map(table.column, names)) for names in dict.fromkeys([table.names, table.key]) if names]
        if not ways:
            return f"({self.cell(row, ROW)} + 1)"
        if len(ways) == 1 and len(ways[0]) == 1:
            return self._plain(row, ways[0][0])
        texts = [self._spelled(row, columns) for columns in ways]
        return texts[0] if len(texts) == 1 else f"coalesce({', '.join(texts)})"

    def _spelled(self, row: Row, columns: list[Column]) -> str:
        cells = [self._plain(row, column) + "::VARCHAR" * (column.type != "text") for column in columns]
        if len(cells) == 1:
            return cells[0]
        space = f"if(regexp_matches({cells[0]}, {_STARTS_IN_HAN}), '', ' ')"  # a Chinese name is not spaced
        return f"nullif(concat_ws({space}, {', '.join(cells)}), '')"
