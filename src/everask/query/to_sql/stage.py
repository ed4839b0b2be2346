"""One level of a statement: everything from FROM to HAVING."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from everask.query.checks import NAME, own_parts
from everask.query.relational import Aggregate, Call, Expression, Field, Row
from everask.query.sql_text import name as quoted
from everask.query.to_sql.scope import Context, Scope


@dataclass
class Stage:
    scope: Scope
    source: str
    """What follows FROM; empty for one row of constants."""
    where: list[str] = field(default_factory=list)
    groups: list[str] | None = None
    """None if it does not aggregate."""
    having: list[str] = field(default_factory=list)

    def keep(self, condition: str) -> None:
        """Only those of its results that meet the condition."""
        (self.where if self.groups is None else self.having).append(condition)

    def select(self, columns: Iterable[str]) -> str:
        return lines(
            ("SELECT", ", ".join(columns)),
            ("FROM", self.source),
            ("WHERE", " AND ".join(dict.fromkeys(self.where))),
            ("GROUP BY", ", ".join(dict.fromkeys(self.groups or ()))),
            ("HAVING", " AND ".join(self.having)),
        )

    def nested(self, expressions: Iterable[Expression]) -> "Stage":
        """A stage over this one, that knows these expressions."""
        names = Names()
        known = {expression: names.new(heading(expression)) for expression in dict.fromkeys(expressions)}
        sql = self.select(aliased(self.scope.value(expression), name) for expression, name in known.items())
        return over([sql], self.scope.context, known)


def over(statements: Sequence[str], context: Context, known: dict[Expression, str]) -> Stage:
    """A stage over the rows of all the statements."""
    return Stage(Scope(context, {}, known), "(\n" + "\nUNION ALL BY NAME\n".join(statements) + "\n)")


def lines(*clauses: tuple[str, str], between: str = "\n") -> str:
    return between.join(f"{word} {body}" for word, body in clauses if body)


def aliased(sql: str, name: str) -> str:
    return sql if sql == name else f"{sql} AS {name}"


def heading(expression: Expression) -> str:
    """A word or two for a column of an inner statement."""
    match expression:
        case Row():
            return f"{expression.table} row"
        case Field():
            return f"{expression.table} name" if expression.column == NAME else expression.column
        case Call() | Aggregate():
            columns = (part for part in own_parts(expression.arguments) if isinstance(part, Field | Row))
            word = expression.function if expression.function[0].isalpha() else "from"
            return f"{word} {next(map(heading, columns), '')}".strip()
    return "value"


class Names:
    """Gives quoted names that differ, whatever their case."""

    def __init__(self) -> None:
        self._taken = set[str]()

    def new(self, wanted: str) -> str:
        name, number = wanted, 1
        while name.lower() in self._taken:
            number += 1
            name = f"{wanted} {number}"
        self._taken.add(name.lower())
        return quoted(name)
