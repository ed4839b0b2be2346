"""sqlglot's expressions, as the algebra's."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

from sqlglot import exp

from everask.errors import EveraskError
from everask.query.checks import MOST_PARTS, parts
from everask.query.data_model import DataModel
from everask.query.from_sql import arithmetic, calls, conditions, dates, links, subqueries
from everask.query.from_sql.aggregates import aggregated, placed
from everask.query.from_sql.conditions import TRUE, all_of, any_of, compared, negated
from everask.query.from_sql.draft import Draft, Scope
from everask.query.from_sql.periods import TODAY
from everask.query.from_sql.syntax import allow_only, unsupported
from everask.query.from_sql.trees import NULL, ZERO, call, refused, rewritten, unique
from everask.query.from_sql.windows import windowed
from everask.query.relational import Aggregate, Constant, Expression, Order

_COMPARISONS: dict[type[exp.Expr], str] = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
}
_AGGREGATES = {
    **{name: name for name in ("count", "sum", "mean", "median")},
    **dict.fromkeys(("stddev", "stddev_samp"), "deviation"),
    **dict.fromkeys(("quantile_cont", "percentile_cont"), "percentile"),
    **dict.fromkeys(("arg_min", "argmin", "min_by"), "first"),
    **dict.fromkeys(("arg_max", "argmax", "max_by"), "last"),
    **dict.fromkeys(("bool_and", "every"), "every"),
    **dict.fromkeys(("variance", "var_samp"), "variance"),
    "bool_or": "some",
    "total": "sum",
    "avg": "mean",
    "min": "minimum",
    "max": "maximum",
    "corr": "correlation",
    "count_if": "count_if",
}


@dataclass
class Expressions:
    """Translates within one SELECT."""

    model: DataModel
    scope: Scope
    nested: Callable[[exp.Expr], Draft]

    def condition(self, node: exp.Expr) -> Expression:
        return conditions.as_condition(self.value(node), self.model)

    def order(self, node: exp.Expr, by: Expression | None = None) -> list[Order]:
        by = by or self.value(node.this)
        is_count = isinstance(by, Aggregate) and by.function in ("count", "count_distinct")
        blanks = [Order(call("blank", by), True)] if node.args.get("nulls_first") and not is_count else []
        return [*blanks, Order(by, bool(node.args.get("desc")))]

    def value(self, node: exp.Expr) -> Expression:
        found = self._value(node)
        if next(islice(parts(found), MOST_PARTS, None), None):  # an alias may double it at each step
            raise RecursionError
        return found

    def _value(self, node: exp.Expr) -> Expression:
        match node:
            case exp.Column():
                return self._column(node)
            case exp.Literal():
                literal = Constant(node.name) if node.is_string else conditions.number(node.name)
                if literal:
                    return literal
            case exp.Anonymous():
                return self._function(node)
            case exp.Paren() | exp.Collate():
                return self.value(node.this)
            case exp.Null():
                return NULL
            case exp.Boolean():
                return Constant(node.this)
            case exp.CurrentDate() | exp.CurrentTimestamp():
                return TODAY
            case exp.Subquery() | exp.Select():
                return subqueries.scalar(self.scope, self.nested(node), self.model)
            case exp.Filter():
                return self._function(node.this, self.condition(node.expression.this))
            case exp.WithinGroup() if len(ordered := node.expression.expressions) == 1:
                if node.this.name.lower() == "percentile_cont" and not ordered[0].args.get("desc"):
                    return self._aggregate("percentile", [ordered[0].this, *node.this.expressions], None)
            case exp.Window():
                return self._window(node)
        if (found := self._predicate(node) or self._computed(node)) is None:
            raise unsupported(node)
        return found

    def _column(self, node: exp.Column) -> Expression:
        if found := self.scope.column(node.table, node.name):
            return found
        is_quoted = isinstance(node.this, exp.Identifier) and node.this.quoted
        left_out = {label.lower() for table in self.model.tables for label in table.left_out.values()}
        if node.name.lower() in left_out:
            raise EveraskError(f"The column “{node.name}” is left out by the mapping. Use another.")
        is_compared = isinstance(node.parent, exp.Predicate) and node.arg_key != "this"
        may_be_text = is_compared or node.arg_key in ("true", "default")
        if is_quoted and may_be_text and not node.table and not node.name.startswith("·"):
            return Constant(node.name)
        known = unique(label for columns in self.scope.sources.values() for label, _ in columns if label)
        raise EveraskError(
            f"There is no column {node.sql()}. The columns are: {', '.join(known[:40]) or 'none'}."
        )

    def _predicate(self, node: exp.Expr) -> Expression | None:
        match node:
            case exp.And():
                return all_of(self.condition(node.this), self.condition(node.expression)) or TRUE
            case exp.Or():
                return any_of(self.condition(node.this), self.condition(node.expression))
            case exp.Not():
                return negated(self.condition(node.this))
            case exp.Exists():
                return subqueries.exists(self.scope, self.nested(node.this), self.model)
            case exp.In():
                return self._membership(node)
            case exp.Between():
                allow_only(node, "this", "low", "high")
                subject, low, high = (self.value(node.args[part]) for part in ("this", "low", "high"))
                return all_of(
                    compared(">=", subject, low, self.model), compared("<=", subject, high, self.model)
                )
            case exp.Like() | exp.ILike():
                found = conditions.matching(self.value(node.this), self.value(node.expression), self.model)
            case exp.Is() | exp.NullSafeEQ():
                subject, value = self.value(node.this), self.value(node.expression)
                found = call("blank", subject) if value == NULL else compared("=", subject, value, self.model)
            case exp.NullSafeNEQ():
                subject, value = self.value(node.this), self.value(node.expression)
                if not isinstance(value, Constant) or value == NULL:
                    return None
                return any_of(compared("<>", subject, value, self.model), call("blank", subject))
            case _ if operator := _COMPARISONS.get(type(node)):
                if isinstance(node.expression, exp.All | exp.Any):
                    return self._quantified(operator, self.value(node.this), node.expression)
                return compared(operator, self.value(node.this), self.value(node.expression), self.model)
            case _:
                return None
        return negated(found) if node.args.get("negate") else found

    def _membership(self, node: exp.In) -> Expression:
        allow_only(node, "this", "query", "expressions")
        if query := node.args.get("query"):
            columns = node.this.expressions if isinstance(node.this, exp.Tuple) else [node.this]
            subjects = [self.value(column) for column in columns]
            return subqueries.member_of(subjects, self.scope.draft, self.nested(query), self.model)
        if not node.expressions:
            raise refused("IN with an empty list")
        subject = self.value(node.this)
        return any_of(*(compared("=", subject, self.value(item), self.model) for item in node.expressions))

    def _quantified(self, operator: str, subject: Expression, node: exp.Expr) -> Expression | None:
        inner, is_all = self.nested(node.this), isinstance(node, exp.All)
        if operator == ("<>" if is_all else "="):
            member = subqueries.member_of([subject], self.scope.draft, inner, self.model)
            return negated(member) if is_all else member
        if operator in ("=", "<>") or inner.is_cut or (inner.is_grouped and not inner.groups):
            return None
        function = "maximum" if operator.startswith(">") == is_all else "minimum"
        extreme = Aggregate(function, tuple(inner.shown), all_of(*inner.having), tuple(inner.groups))
        inner = Draft(inner.rows, inner.optional, inner.where, [("", extreme)])
        return call(operator, subject, subqueries.scalar(self.scope, inner, self.model))

    def _computed(self, node: exp.Expr) -> Expression | None:
        match node:
            case exp.Neg():
                return arithmetic.product(self.value(node.this), Constant(-1))
            case exp.Cast():
                return calls.cast(self.value(node.this), node.to.this.name, self.model)
            case exp.Interval():
                return dates.interval(self.value(node.this), node.text("unit"))
            case exp.Extract():
                return dates.part_of(node.name.lower(), self.value(node.expression))
            case exp.Substring():
                given = (
                    self.value(part) for name in ("this", "start", "length") if (part := node.args.get(name))
                )
                return calls.called("substring", tuple(given), self.model)
            case exp.Unnest() if len(node.expressions) == 1:
                return self.value(node.expressions[0])
            case exp.If():
                otherwise = self.value(node.args["false"]) if node.args.get("false") else NULL
                return calls.conditional(self.condition(node.this), self.value(node.args["true"]), otherwise)
            case exp.Case():
                return self._case(node)
            case exp.Add() | exp.Sub() | exp.Mul() | exp.Div() | exp.IntDiv() | exp.Mod() | exp.DPipe():
                return self._operation(node, self.value(node.this), self.value(node.expression))
        return None

    def _operation(self, node: exp.Expr, a: Expression, b: Expression) -> Expression:
        match node:
            case exp.Add():
                return dates.sum_or_difference(1, a, b, self.model) or (a if b == ZERO else call("+", a, b))
            case exp.Sub():
                return dates.sum_or_difference(-1, a, b, self.model) or arithmetic.difference(a, b)
            case exp.Mul():
                return arithmetic.product(a, b)
            case exp.Div():
                return arithmetic.quotient(a, b)
            case exp.IntDiv():
                return call("floor", call("/", a, b))
            case exp.Mod():
                return call("remainder", a, b)
        return calls.concatenated([a, b], self.model)

    def _case(self, node: exp.Case) -> Expression:
        subject = node.this and self.value(node.this)
        result = self.value(node.args["default"]) if node.args.get("default") else NULL
        for branch in reversed(node.args["ifs"]):
            test = (
                compared("=", subject, self.value(branch.this), self.model)
                if subject
                else self.condition(branch.this)
            )
            result = calls.conditional(test, self.value(branch.args["true"]), result)
        return result

    def _function(self, node: exp.Expr, where: Expression | None = None) -> Expression:
        name = node.name.lower()
        is_scalar = name in ("min", "max") and len(node.expressions) > 1
        if name in _AGGREGATES and not is_scalar:
            return self._aggregate(_AGGREGATES[name], node.expressions, where)
        arguments = tuple(self.value(argument) for argument in node.expressions if not where)
        if where or (found := calls.called(name, arguments, self.model)) is None:
            raise refused(f"the function {name}() with {len(node.expressions)} arguments")
        return found

    def _aggregate(self, function: str, nodes: list[exp.Expr], where: Expression | None) -> Expression:
        scope, model = self.scope, self.model
        if nodes and isinstance(nodes[0], exp.Distinct):
            if function not in ("count", "minimum", "maximum") or len(nodes[0].expressions) > 1:
                raise refused(f"DISTINCT in this {function}")
            function, nodes = "count_distinct" if function == "count" else function, nodes[0].expressions
        rows = links.finest(scope.draft, model)
        arguments = tuple(rows if node.is_star else self.value(node) for node in nodes) or (rows,)
        if function == "percentile":
            arguments = (arguments[0], *(arithmetic.product(a, Constant(100)) for a in arguments[1:]))
        if function == "count_if":
            function, arguments, where = "count", (rows,), all_of(where, self.condition(nodes[0]))
        found = aggregated(function, arguments, where, rows, model)
        scope.aggregates = True
        return rewritten(
            found, lambda part: placed(part, rows, scope, model) if isinstance(part, Aggregate) else None
        )

    def _window(self, node: exp.Window) -> Expression:
        allow_only(node, "this", "partition_by", "order", "spec", "over")
        name, preceding = node.this.name.lower(), None
        sorting = node.args["order"].expressions if node.args.get("order") else ()
        order = tuple(by for item in sorting for by in self.order(item))
        if frame := node.args.get("spec"):
            start, end = (
                frame.text("start") or str(frame.args.get("start")),
                frame.text("end") or frame.args.get("end"),
            )
            if start.isdecimal() and str(frame.args.get("kind")).upper() == "ROWS":
                preceding = int(start)
            is_back = str(frame.args.get("start_side")).upper() == "PRECEDING" and end in (
                None,
                "CURRENT ROW",
            )
            if not is_back or (preceding is None and start != "UNBOUNDED"):
                raise unsupported(node)
        if not isinstance(node.this, exp.Anonymous):
            raise unsupported(node)
        arguments = tuple(self.value(argument) for argument in node.this.expressions if not argument.is_star)
        partition = tuple(self.value(key) for key in node.args.get("partition_by") or ())
        if (found := windowed(_AGGREGATES.get(name, name), arguments, partition, order, preceding)) is None:
            raise unsupported(node)
        return found
