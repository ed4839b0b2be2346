"""The expressions of a relational query in plain words."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from typing import assert_never

from everask.language.language import Language
from everask.language.tokens import has_han
from everask.query.checks import COMPARISONS, DATES, column_of, type_of
from everask.query.data_model import DataModel
from everask.query.figures import figure_text, units_of
from everask.query.functions import FUNCTIONS
from everask.query.relational import (
    Aggregate,
    Call,
    Constant,
    Expression,
    Field,
    Link,
    Period,
    Relative,
    Row,
    Select,
)
from everask.query.terms import number_text

_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2}
_DAY = re.compile(r"([0-9]{4})-(0[1-9]|1[0-2])-([0-9]{2})")
_ID_ENDING = re.compile(r"(?<=.)( id| code| key| no| number|编号|编码)$")


class ExpressionWording(ABC):
    def __init__(self, model: DataModel, language: Language, qualifies: bool = True) -> None:
        """If it `qualifies`, a label that several tables share is said with its table's noun."""
        self._model, self._language, self._words = model, language, language.select_wording
        labels = (c.label for table in model.tables if not table.is_derived for c in table.columns)
        self._shared = {label for label, count in Counter(labels).items() if count > 1 and qualifies}

    @abstractmethod
    def _nested(self, select: Select) -> str:
        """A query inside another."""

    def _say(self, template: str, **parts: object) -> str:
        return self._words[template].format(**parts)

    def listed(self, expressions: Iterable[Expression]) -> str:
        return self._words["comma"].join(map(self.phrase, expressions))

    def is_date(self, expression: Expression) -> bool:
        return type_of(expression, self._model) in DATES

    def phrase(self, expression: Expression) -> str:
        """The expression as a value: a condition becomes "whether ..."."""
        match expression:
            case Row():
                return self.noun(expression)
            case Field():
                return self._field(expression)
            case Constant(value):
                return self._constant(value)
            case Period():
                return self._period(expression)
            case Relative():
                return self._relative(expression)
            case Call(name) if FUNCTIONS[name].gives == "boolean":
                return self._say("whether", x=self.condition(expression))
            case Call():
                return self._call(expression)
            case Aggregate():
                return self._aggregate(expression)
            case Select():
                return self._nested(expression)
        assert_never(expression)

    def _in_script(self, *names: str) -> str:
        """The first in the question's script, where the data has one."""
        wanted = has_han(self._language.stand_in)
        return next((name for name in names if has_han(name) == wanted), names[0])

    def _role(self, table: str, via: Link | None) -> str | None:
        """What the reference that reaches the table calls it: the manager, by `manager_id`."""
        if via is None or via.target != table or len(via.columns) > 1:
            return None
        role = _ID_ENDING.sub("", self._model.table(via.table).column(via.columns[0]).label)
        return None if role in (self._model.table(table).noun, "id") else role

    def noun(self, row: Row) -> str:
        table = self._model.table(row.table)
        return self._role(row.table, row.via) or self._in_script(table.noun, *table.aliases)

    def plural(self, expression: Expression) -> str:
        text = self.phrase(expression)
        return self._language.plural(text) if text.isascii() and isinstance(expression, Row | Field) else text

    def _is_reference(self, field: Field) -> bool:
        return any(field.column in join.columns for join in self._model.table(field.table).joins)

    def _field(self, field: Field) -> str:
        table = self._model.table(field.table)
        column = column_of(field, self._model)
        label = self._in_script(column.label, *column.aliases)
        if role := self._role(field.table, field.via):
            return self._say("owned", owner=role, column=label)
        if label in self._shared and not self._is_reference(field) and table.noun not in label:
            return self._say("qualified", table=self.noun(field.row), column=label)
        return label

    def _constant(self, value: str | float | bool | None) -> str:
        if isinstance(value, bool):
            return self._language.wording["yes" if value else "no"]
        if value is None:
            return self._words["blank"]
        if isinstance(value, str):
            return value if value and value == value.strip() else self._say("quoted", x=value)
        return number_text(value)

    def _period(self, period: Period) -> str:
        said = {unit: n for unit in ("year", "quarter", "month", "day") if (n := getattr(period, unit))}
        if period.month:
            said["month"] = self._language.wording["months"].split()[period.month - 1]
        if (template := " ".join(said)) in self._words:
            return self._say(template, **said)
        return self._words["comma"].join(self._say(unit, **said) for unit in said)

    def _relative(self, relative: Relative) -> str:
        unit, offset = relative.unit, relative.offset
        if (relative.whole or unit == "day") and (name := self._words.get(f"{unit} {offset}")):
            return name
        if not offset:
            return self._words["day 0"]
        noun = self._words[f"unit {unit}"]
        span = self._say("span", n=abs(offset), unit=self._language.plural(noun) if abs(offset) > 1 else noun)
        moment = self._say("ago" if offset < 0 else "ahead", x=span)
        return self._say("whole", unit=noun, x=moment) if relative.whole and unit != "day" else moment

    def _filled(self, name: str, texts: list[str], *variants: str) -> str:
        """The function's words, or the first of the variants that the language has."""
        function = FUNCTIONS[name]
        own = function.zh if self._language.code == "zh" else function.en
        template = next((self._words[key] for key in variants if key in self._words), own)
        first_of_rest = max(len(function.takes) - 2, 0)
        return template.format(*texts, rest=self._words["comma"].join(texts[first_of_rest:]))

    def _operand(self, expression: Expression, precedence: int = 3) -> str:
        """In brackets where a reader could not tell where it ends."""
        match expression:
            case Call(name):
                is_open = _PRECEDENCE.get(name, 0 if name in ("if", "coalesce") else 3) < precedence
            case Aggregate(_, _, where):
                is_open = where is not None
            case _:
                is_open = False
        text = self.phrase(expression)
        return self._say("brackets", x=text) if is_open else text

    def _call(self, call: Call) -> str:
        name, arguments = call.function, call.arguments
        match call:
            case Call("-", (now, Call(lag, (past,)))) | Call("percent_change", (Call(lag, (past,)), now)):
                if now == past and lag in ("previous", "year_before"):
                    return self._say(f"{name} {lag}", x=self._operand(now))
        if level := _PRECEDENCE.get(name):
            sides = [self._operand(arguments[0], level), self._operand(arguments[1], level + (name in "-/"))]
            return self._filled(name, sides)
        texts = list(map(self._operand, arguments))
        if name == "if":
            texts[0] = self.condition(arguments[0])
        text = self._filled(name, texts)
        is_partitioned = FUNCTIONS[name].kind == "window" and FUNCTIONS[name].takes[-1] == "*"
        if is_partitioned and arguments[1:]:
            return self._say("within", x=text, keys=self.listed(arguments[1:]))
        return text

    def _aggregate(self, aggregate: Aggregate) -> str:
        name, arguments = aggregate.function, aggregate.arguments
        if name in ("count", "count_distinct"):
            counted = aggregate.per[0] if aggregate.per and name == "count" else arguments[0]
            is_plain = isinstance(counted, Row) or name == "count"
            noun = self.plural(counted)
            text = self._say("count_rows", x=noun) if is_plain else self._filled(name, [noun])
        else:
            texts = list(map(self._operand, arguments))
            text = self._filled(name, texts, *[f"date {name}"] * self.is_date(arguments[-1]))
            if text.split()[:1] == text.split()[1:2]:  # "total total"
                text = self._filled(name, texts, f"again {name}")
        if aggregate.per and (name != "count" or len(aggregate.per) > 1):
            text = self._say("per", x=text, keys=self.listed(aggregate.per))
        if aggregate.where is not None:
            text = self._say("where", x=text, condition=self.condition(aggregate.where))
        return text

    def condition(self, expression: Expression) -> str:
        """The expression as a statement: "order date in March 2020"."""
        match expression:
            case Call("and" | "or" as name, parts):
                return self._words[name].join(map(self._clause, parts))
            case Call("not", (Call(name) as inner,)) if f"not {name}" in self._words and not any(
                isinstance(argument, Period | Relative) for argument in inner.arguments
            ):
                return self._filled(name, self._sides(inner), f"not {name}")
            case Call("not", (inner,)):
                return self._filled("not", [self._say("brackets", x=self.condition(inner))])
            case Call(name, (Call("year", (date,)), Constant(int() | float() as year))) if (
                name in COMPARISONS
            ):
                return self.condition(Call(name, (date, Period(int(year)))))
            case Call("=", (Field() as flag, Constant(bool(truth)))):
                return self._say("flag", x=self.phrase(flag), truth=self._constant(truth))
            case Call(">", (Aggregate("count", (Row() as row,), None, ()), Constant(0))):
                return self._say("exists", x=self.plural(row))
            case Call("in", (subject, only)) if not isinstance(only, Select):
                return self.condition(Call("=", (subject, only)))
            case Call(name) if FUNCTIONS[name].gives == "boolean":
                return self._filled(name, self._sides(expression), *self._of_dates(expression))
        return self._say("flag", x=self.phrase(expression), truth=self._constant(True))

    def _clause(self, expression: Expression) -> str:
        text = self.condition(expression)
        is_compound = isinstance(expression, Call) and expression.function in ("and", "or")
        return self._say("brackets", x=text) if is_compound else text

    def _as_period(self, value: Expression, subject: Expression) -> Expression:
        """A day that is written as text, or a month's number."""
        match value, subject:
            case Constant(str(text)), _ if (day := _DAY.fullmatch(text)) and self.is_date(subject):
                return Period(int(day[1]), None, int(day[2]), int(day[3]))
            case Constant(int() | float() as month), Call("month_of_year") if month in range(1, 13):
                return Period(month=int(month))
        return value

    def _of_dates(self, test: Call) -> list[str]:
        """The variants of a comparison's words that suit dates, best first."""
        name, (subject, *others) = test.function, test.arguments
        if name not in COMPARISONS or not self.is_date(subject):
            return []
        match self._as_period(others[0], subject):
            case Relative():
                return [f"relative {name}", f"date {name}"]
            case Period(day=None):
                return [f"date {name}"]
            case Period():
                return [f"day {name}", f"date {name}"]
        return [] if name in ("=", "<>", "in") else [f"date {name}"]

    def _sides(self, test: Call) -> list[str]:
        subject, *others = test.arguments
        units = units_of(subject, self._model)

        def side(value: Expression) -> str:
            match value:
                case Constant(str(text)) if test.function not in COMPARISONS:
                    return self._say("quoted", x=text)
                case Constant(int() | float() as number) if units and not isinstance(number, bool):
                    return figure_text(number, units, self._words, is_exact=True)
            return self._operand(self._as_period(value, subject), 1)

        return [self._operand(subject, 1), *map(side, others)]
