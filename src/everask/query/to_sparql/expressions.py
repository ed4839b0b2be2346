"""Conditions, formulas and aggregates as SPARQL. An error stands for a blank, and spreads as NULL does."""

import re
from dataclasses import replace
from decimal import Decimal

from everask.query.checks import COMPARISONS, DATES, NUMBERS, column_of, has_aggregate, named, type_of
from everask.query.periods import period_in, span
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
from everask.query.to_sparql.patterns import Context, Lines, Pattern, Unsayable, block

_BLANK = "?blank"
"""It is never bound. Virtuoso would fail the whole query for an error such as 1 / 0."""
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_TEMPLATES = {
    "+": "({0} + {1})",
    "-": "({0} - {1})",
    "*": "({0} * {1})",
    "/": "(1.0 * {0} / {1})",  # Virtuoso would divide whole numbers as SQL does
    "percent": "(100.0 * {0} / {1})",
    "percent_change": "(100.0 * ({1} - {0}) / {0})",
    "absolute": "ABS({0})",
    "floor": "FLOOR({0})",
    "length": "STRLEN({0})",
    "lower": "LCASE({0})",
    "day": "SUBSTR({0}, 1, 10)",
    "month": "SUBSTR({0}, 1, 7)",
    "quarter": 'CONCAT(SUBSTR({0}, 1, 4), "-Q", SUBSTR("111222333444", xsd:integer(SUBSTR({0}, 6, 2)), 1))',
    "year": "xsd:integer(SUBSTR({0}, 1, 4))",
    "month_of_year": "xsd:integer(SUBSTR({0}, 6, 2))",
    "day_of_month": "xsd:integer(SUBSTR({0}, 9, 2))",
    "contains": "CONTAINS(LCASE({0}), LCASE({1}))",
    "starts": "STRSTARTS(LCASE({0}), LCASE({1}))",
    "ends": "STRENDS(LCASE({0}), LCASE({1}))",
    "not": "!({0})",
}
_OF_DATES = ("day", "month", "quarter", "year", "month_of_year", "day_of_month")
_OF_TEXTS = ("length", "lower", "contains", "starts", "ends")


def _string(text: str) -> str:
    """Some engines expand \\u escapes before they parse, so a backslash is never left before a u."""
    escaped = "".join(_ESCAPES.get(letter, letter) for letter in text)
    return '"' + re.sub(r"\\\\([uU])?", lambda m: f"\\\\\\U{ord(m[1]):08X}" if m[1] else m[0], escaped) + '"'


def _literal(value: str | float | bool | None) -> str:
    if value is None:
        return _BLANK
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return _string(value)
    digits = str(int(value)) if value % 1 == 0 else f"{Decimal(repr(value)):f}"
    return f"({digits})" if value < 0 else digits


class Scope:
    """The expressions of one level of a query. Dates are ISO text, which every engine compares alike."""

    def __init__(self, context: Context, pattern: Pattern | None, known: dict[Expression, str]) -> None:
        """`known` holds the variables of what was worked out below. Without a pattern, no other cell is in reach."""
        self._context, self._model, self._pattern, self.known = context, context.model, pattern, known
        self.inner: Lines = []
        """The queries inside this one, each of which binds one value."""

    def _type(self, expression: Expression) -> str:
        return type_of(expression, self._model)

    def value(self, expression: Expression) -> str:
        if expression in self.known:
            return self.known[expression]
        match expression:
            case Row() | Field() if self._pattern:
                return self._read(expression, self._pattern.variable(expression))
            case Constant(value):
                return _literal(value)
            case Select():
                variable = self.known[expression] = self._context.variable("value")
                self.inner += block(
                    "OPTIONAL", self._context.statement(_one(expression), self._context, variable)
                )
                return variable
            case Call():
                return self._call(expression)
        raise Unsayable

    def _read(self, part: Row | Field, variable: str) -> str:
        return f"STR({variable})" if self._type(part) in DATES else variable

    def _call(self, call: Call) -> str:
        name, (first, *others) = call.function, call.arguments
        if name in ("and", "or"):
            return "(" + (" && " if name == "and" else " || ").join(map(self.value, call.arguments)) + ")"
        if self._is_list(first):
            return self._has_item(call)
        if name in ("known", "blank"):
            is_known = self.is_known(first)
            return is_known if name == "known" else f"!({is_known})"
        if name in COMPARISONS:
            return self._compared(name, first, others)
        if name == "year" and self._type(first) in NUMBERS:
            return self.value(first)
        arguments = [named(argument, self._model) for argument in call.arguments]
        wanted = DATES if name in _OF_DATES else {"text"} if name in _OF_TEXTS else NUMBERS
        if name not in _TEMPLATES or (name != "not" and not all(self._type(a) in wanted for a in arguments)):
            raise Unsayable
        texts = map(self._date if name in _OF_DATES else self.value, arguments)
        return _TEMPLATES[name].format(*texts)

    def is_known(self, expression: Expression) -> str:
        value = self.value(expression)
        variable = re.fullmatch(r"(\?\w+)|STR\((\?\w+)\)", value)
        return f"BOUND({variable[1] or variable[2]})" if variable else f"COALESCE({value} = {value}, false)"

    def _is_list(self, expression: Expression) -> bool:
        is_open = isinstance(expression, Field) and expression not in self.known
        return is_open and column_of(expression, self._model).is_list  # type: ignore[arg-type]

    def _has_item(self, call: Call) -> str:
        """A list passes a test if any item does, and is unequal to what it does not have."""
        name, column = call.function, call.arguments[0]
        if name in ("<>", "blank"):
            return f"!({self._has_item(Call('=' if name == '<>' else 'known', call.arguments))})"
        if not (self._pattern and isinstance(column, Field) and self._type(call) == "boolean"):
            raise Unsayable
        item = self._context.variable("item")
        scope = Scope(self._context, self._pattern, self.known | {column: self._read(column, item)})
        lines, test = self._pattern.cell(column, item), scope.value(call)
        if scope.inner:
            raise Unsayable
        row = self._pattern.variable(column.row)
        return f"(BOUND({row}) && EXISTS {{ {' '.join(lines)} FILTER({test}) }})"

    def _date(self, expression: Expression) -> str:
        """Its text, with the first day of a month written out."""
        if (kind := self._type(expression)) in ("week", "quarter"):
            raise Unsayable
        return f'CONCAT({self.value(expression)}, "-01")' if kind == "month" else self.value(expression)

    def _compared(self, name: str, left: Expression, others: list[Expression]) -> str:
        if name == "between":
            if any(isinstance(end, Period) and end.year is None for end in others):
                raise Unsayable
            return f"({self._pair('>=', left, others[0])} && {self._pair('<=', left, others[1])})"
        if name != "in":
            return self._pair(name, left, others[0])
        tests = (self._among(left, o) if isinstance(o, Select) else self._pair("=", left, o) for o in others)
        return f"({' || '.join(tests)})"

    def _among(self, left: Expression, select: Select) -> str:
        if self._type(left) != self._type(select):
            raise Unsayable
        item = self._context.variable("item")
        inner = " ".join(line.strip() for line in self._context.statement(select, self._context, item))
        return f"EXISTS {{ {{ {inner} }} FILTER({item} = {self.value(left)}) }}"

    def _pair(self, sign: str, left: Expression, right: Expression) -> str:
        if self._type(left) == "row" and self._type(right) == "text":
            left = named(left, self._model)
        kinds = self._type(left), self._type(right)
        if kinds[0] in DATES and isinstance(right, Constant):
            right = period_in(_literal(right.value).strip('"')) or right
        if isinstance(right, Period | Relative):
            return self._with_period(sign, left, right)
        if DATES.issuperset(kinds):
            sides = self._date(left), self._date(right)
        elif NUMBERS.issuperset(kinds) or kinds[0] == kinds[1] != "time":
            sides = self.value(left), self.value(right)
        else:
            raise Unsayable
        return f"{sides[0]} {'!=' if sign == '<>' else sign} {sides[1]}"

    def _with_period(self, sign: str, value: Expression, period: Period | Relative) -> str:
        if isinstance(period, Period) and period.year is None:
            if period.quarter or not period.month or self._type(value) not in DATES:
                raise Unsayable
            said = f"{period.month:02}" + (f"-{period.day:02}" if period.day else "")
            return f'SUBSTR({self._date(value)}, 6, {len(said)}) {"!=" if sign == "<>" else sign} "{said}"'
        first, after = span(period, self._context.today)
        if self._type(value) in NUMBERS:
            return self._pair(sign, value, Constant(first.year))
        day = self._date(value)
        return {
            "=": f'({day} >= "{first}" && {day} < "{after}")',
            "<>": f'({day} < "{first}" || {day} >= "{after}")',
            "<": f'{day} < "{first}"',
            "<=": f'{day} < "{after}"',
            ">": f'{day} >= "{after}"',
            ">=": f'{day} >= "{first}"',
        }[sign]

    def aggregated(self, aggregate: Aggregate) -> str:
        """What its argument is in one row: blank where the row fails the aggregate's own condition."""
        if aggregate.per or len(aggregate.arguments) > 1:
            raise Unsayable
        value = self.value(aggregate.arguments[0])
        return value if aggregate.where is None else f"IF({self.value(aggregate.where)}, {value}, {_BLANK})"


def _one(select: Select) -> Select:
    """Where one value is wanted, the first."""
    is_one_row = not select.keys and all(map(has_aggregate, select.measures))
    return select if is_one_row else replace(select, limit=1, with_ties=False)


def total(aggregate: Aggregate, kind: str, cell: str, row: str | None, name: str) -> tuple[str, Lines]:
    """The columns of the grouping query, and the lines after it, that bind `name` to the aggregate.

    The `cell` may be unbound, which engines treat in different ways. `row` is given where a group may have no rows,
    and then its sum is 0.
    """
    function, added = aggregate.function, f"SUM(COALESCE({cell}, 0))"
    if function in ("count", "count_distinct"):
        return f"(COUNT({'DISTINCT ' * (function != 'count')}{cell}) AS {name})", []
    if function == "sum" and kind in NUMBERS and aggregate.where is not None:
        return f"({added} AS {name})", []
    if function in ("sum", "mean") and kind in NUMBERS:
        figure = added
    elif function in ("minimum", "maximum") and kind in NUMBERS | DATES:
        above, below = ("1e308", "-1e308") if kind in NUMBERS else ('"~"', '""')
        figure = (
            f"MIN(COALESCE({cell}, {above}))" if function == "minimum" else f"MAX(COALESCE({cell}, {below}))"
        )
    else:
        raise Unsayable
    columns, is_known = f"({figure} AS {name}_all) (COUNT({cell}) AS {name}_cells)", f"{name}_cells > 0"
    if row and function == "sum":
        columns, is_known = f"{columns} (COUNT({row}) AS {name}_rows)", f"{is_known} || {name}_rows = 0"
    value = f"1.0 * {name}_all / {name}_cells" if function == "mean" else f"{name}_all"
    return columns, [f"BIND(IF({is_known}, {value}, {_BLANK}) AS {name})"]
