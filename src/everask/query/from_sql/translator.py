"""The clauses of a SELECT."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlglot import exp

from everask.errors import EveraskError
from everask.query.checks import check, has_aggregate
from everask.query.data_model import DataModel
from everask.query.from_sql import calls, links, set_operations, sources, subqueries
from everask.query.from_sql.conditions import compared
from everask.query.from_sql.draft import Columns, Draft, Scope
from everask.query.from_sql.expressions import Expressions
from everask.query.from_sql.finishing import finished
from everask.query.from_sql.syntax import allow_only, parsed, unsupported
from everask.query.from_sql.trees import (
    call,
    check_finished,
    has_window,
    refused,
    renaming,
    rewritten,
    rows_in,
    terms,
)
from everask.query.relational import Call, Expression, Field, Row, Select

MOST_SELECTS = 100
"""A common table is written out wherever it is read, so a short text could stand for very many."""


@dataclass(frozen=True)
class _CommonTable:
    definition: exp.Expr
    earlier: "dict[str, _CommonTable]"


_Common = dict[str, _CommonTable]


@contextmanager
def _nesting_limit() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise EveraskError("The SQL is nested too deeply. Write it more simply.") from None


def _count(node: exp.Expr | None) -> int | None:
    if node is None:
        return None
    is_fetch = isinstance(node, exp.Fetch)
    allow_only(node, *(("direction", "count", "limit_options") if is_fetch else ("expression",)))
    if options := node.args.get("limit_options"):
        allow_only(options, "rows")
    number = node.args.get("count" if is_fetch else "expression")
    if not (isinstance(number, exp.Literal) and number.name.isdecimal() and len(number.name) < 10):
        raise unsupported(node)
    return int(number.name)


class Translator:
    def __init__(self, model: DataModel) -> None:
        self._model = model
        self._selects = 0

    def query(self, text: str) -> Select:
        with _nesting_limit():
            select = finished(self._draft(parsed(text), None, {}), self._model)
        check(select, self._model)
        return select

    def formula(self, text: str) -> Expression:
        with _nesting_limit():
            node, scope = parsed(text), Scope()
            named = [c for c in node.find_all(exp.Column) if not c.find_ancestor(exp.Select)]
            for table in self._tables_with(named):
                scope.sources[table.lower()] = sources.add_table(table, scope, self._model)
            # The table that refers to the others is the one whose rows are counted.
            targets = {join.table for row in scope.draft.rows for join in self._model.table(row.table).joins}
            scope.draft.rows.sort(key=lambda row: row.table in targets)
            value = self._expressions(scope, {}).value(node)
            check_finished(value)
            value = rewritten(value, renaming({row: Row(row.table) for row in scope.draft.rows}))
        check(Select(measures=(value,)), self._model)
        return value

    def _tables_with(self, columns: list[exp.Column]) -> list[str]:
        """The table that has them all, or else each that has one."""
        held = {
            table.name: sum(
                c.table.lower() in ("", table.name.lower())
                and c.name.lower() in {x.name.lower() for x in table.columns}
                for c in columns
            )
            for table in self._model.tables
            if not table.is_derived
        }
        whole = [table for table, count in held.items() if count == len(columns)]
        return whole or [table for table, count in held.items() if count] or list(held)

    def _expressions(self, scope: Scope, common: _Common) -> Expressions:
        return Expressions(self._model, scope, lambda node: self._draft(node, scope, common))

    def _draft(self, node: exp.Expr, outer: Scope | None, common: _Common) -> Draft:
        self._selects += 1
        if self._selects > MOST_SELECTS:
            raise RecursionError
        if tables := node.args.get("with_"):
            allow_only(tables, "expressions")
            for table in tables.expressions:
                common = common | {table.alias.lower(): _CommonTable(table, common)}
        match node:
            case exp.Subquery() | exp.Paren():
                allow_only(node, "this", "alias", "with_")
                return self._draft(node.this, outer, common)
            case exp.Select():
                return self._select(node, Scope(outer), common)
            case exp.SetOperation():
                return self._set_operation(node, outer, common)
        raise EveraskError(f"“{node.sql()[:60]}” is no SELECT. Only a SELECT can be translated.")

    def _set_operation(self, node: exp.SetOperation, outer: Scope | None, common: _Common) -> Draft:
        allow_only(node, "this", "expression", "distinct", "with_", "order", "limit", "offset")
        left, right = (self._draft(side, outer, common) for side in (node.this, node.expression))
        if isinstance(node, exp.Union):
            draft = set_operations.union(left, right, self._model)
        else:
            draft = set_operations.intersection(left, right, isinstance(node, exp.Except), self._model)
        if not node.args.get("distinct"):
            raise refused(f"{node.key.upper()} ALL")
        self._sort(node, self._expressions(Scope(outer, draft, {"": draft.outputs}), common))
        return draft

    def _select(self, node: exp.Select, scope: Scope, common: _Common) -> Draft:
        reading = ("with_", "from_", "joins", "where")
        allow_only(
            node,
            *reading,
            "expressions",
            "distinct",
            "group",
            "having",
            "qualify",
            "order",
            "limit",
            "offset",
        )
        draft, expressions = scope.draft, self._expressions(scope, common)
        inner = self._read(node, expressions, common)
        for item in node.expressions:
            draft.outputs += self._outputs(item, expressions)
        if where := node.args.get("where"):
            for condition in terms("and", expressions.condition(where.this)):
                is_on_result = has_aggregate(condition) or has_window(condition)
                (scope.group_filters if is_on_result else draft.where).append(condition)
        subqueries.without_missing(scope, self._model)
        if distinct := node.args.get("distinct"):
            allow_only(distinct)
            draft.is_distinct = True
        if group := node.args.get("group"):
            allow_only(group, "expressions", "all")
            plain = [e for e in draft.shown if rows_in(e) and not has_aggregate(e) and not has_window(e)]
            draft.groups = [self._key(key, expressions) for key in group.expressions] or plain
        for clause in (node.args.get("having"), node.args.get("qualify")):
            draft.having += terms("and", clause and expressions.condition(clause.this))
        self._sort(node, expressions)
        return self._merged(scope, inner)

    def _merged(self, scope: Scope, inner: Draft | None) -> Draft:
        """With what its subqueries left to it."""
        draft = scope.draft
        if scope.row_filters and not scope.aggregates:
            raise refused("a condition in an outer join without an aggregate")
        if scope.window_filters is not None:  # the window sees rows that the query's own conditions drop
            own = links.filters_of(draft, self._model)
            if not set(scope.window_filters) <= set(own):
                raise refused("a correlated subquery with a condition that the query lacks")
            late = [condition for condition in own if condition not in scope.window_filters]
            draft.where = [condition for condition in draft.where if condition not in late]
            scope.group_filters += late
        if scope.per and has_aggregate(*draft.groups):
            return sources.by_first_rows(scope, self._model)
        if not (scope.aggregates or draft.groups):
            draft.having = [*scope.group_filters, *draft.having]
            is_distinct_only = inner is not None and not inner.is_grouped and draft.shown == scope.per
            draft.is_distinct |= is_distinct_only
            draft.groups = [] if is_distinct_only else list(scope.per)
        elif scope.group_filters and not scope.per:
            kept = Draft(draft.rows, draft.optional, draft.where, having=scope.group_filters)
            draft.where = [*draft.where, sources.among(kept, self._model)]
        if not draft.is_grouped or not draft.groups:
            draft.outputs = [(name, calls.as_answer(shown)) for name, shown in draft.outputs]
        return draft

    def _read(self, node: exp.Select, expressions: Expressions, common: _Common) -> Draft | None:
        """Fills the scope from FROM, and gives the subquery if that is all there is."""
        scope, draft = expressions.scope, expressions.scope.draft
        joins = node.args.get("joins") or []
        if not (start := node.args.get("from_")):
            return None
        inner = self._source(start.this, expressions, common, not joins, False)
        for join in joins:
            allow_only(join, "this", "on", "using", "side", "kind", "method")
            if join.kind not in ("", "INNER", "OUTER", "CROSS") or join.method not in ("", "NATURAL"):
                raise unsupported(join)
            before, earlier = set(draft.rows), Scope(sources=dict(scope.sources), shared=scope.shared)
            self._source(join.this, expressions, common, False, join.side in ("LEFT", "FULL"))
            draft.optional |= (
                before if join.side == "RIGHT" else set(draft.rows) - before if join.side else set()
            )
            added = Scope(sources={"": list(scope.sources.values())[-1]})
            using = [name.name for name in join.args.get("using") or ()]
            if join.method:
                using = [name for name, _ in added.sources[""] if earlier.column("", name)]
            scope.shared |= {name.lower() for name in using}
            for name in using:
                a, b = earlier.column("", name), added.column("", name)
                if not (a and b):
                    raise EveraskError(f"USING names “{name}”, which is not on both sides. Join with ON.")
                draft.where.append(compared("=", a, b, self._model))
            for condition in terms("and", join.args.get("on") and expressions.condition(join.args["on"])):
                is_link = (
                    isinstance(condition, Call) and condition.function == "=" and len(rows_in(condition)) > 1
                )
                if has_aggregate(condition):
                    scope.group_filters.append(condition)
                else:
                    (draft.where if is_link or not join.side else scope.row_filters).append(condition)
        return None if joins else inner

    def _source(
        self, node: exp.Expr, expressions: Expressions, common: _Common, is_alone: bool, is_optional: bool
    ) -> Draft | None:
        scope, inner, labels = expressions.scope, None, node.alias_column_names
        if isinstance(node, exp.Unnest):
            columns = [(node.alias, expressions.value(node))]
        elif isinstance(node, exp.Subquery):
            inner = self._draft(node, scope.outer, common)
        elif not (isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier)):
            raise unsupported(node)
        else:
            allow_only(node, "this", "alias", "db")
            if table := common.get(node.name.lower()):
                inner = self._draft(table.definition.this, None, table.earlier)
                labels = labels or table.definition.alias_column_names
            else:
                columns = sources.add_table(node.name, scope, self._model)
        if inner:
            columns = sources.add_subquery(inner, scope, self._model, is_alone, is_optional)
        columns = [*zip(labels, (shown for _, shown in columns), strict=False), *columns[len(labels) :]]
        name = node.alias_or_name.lower()
        scope.sources[name if name and name not in scope.sources else f"·{len(scope.sources)}"] = columns
        return inner

    def _outputs(self, item: exp.Expr, expressions: Expressions) -> Columns:
        scope = expressions.scope
        if isinstance(item, exp.Star) or (isinstance(item, exp.Column) and item.is_star):
            allow_only(item.this if isinstance(item, exp.Column) else item)
            table = item.text("table").lower()
            chosen = [columns for name, columns in scope.sources.items() if table in ("", name)]
            if not chosen:
                raise unsupported(item)
            return [output for columns in chosen for output in self._everything(columns)]
        shown = expressions.value(item.unalias())
        if isinstance(item, exp.Alias):
            scope.aliases[item.alias.lower()] = shown
        return [(item.output_name, shown)]

    def _everything(self, columns: Columns) -> Columns:
        first = columns[0][1]
        if isinstance(first, Field) and columns == sources.columns_of(first.row, self._model):
            return [("", call("record", first.row))]
        return columns

    def _key(self, node: exp.Expr, expressions: Expressions) -> Expression:
        shown = expressions.scope.draft.shown
        if not (isinstance(node, exp.Literal) and node.is_int):
            return expressions.value(node)
        if not 1 <= int(node.name) <= len(shown):
            raise EveraskError(
                f"The SQL groups or sorts by column {node.name} of {len(shown)}. Name the column."
            )
        return shown[int(node.name) - 1]

    def _sort(self, node: exp.Expr, expressions: Expressions) -> None:
        draft, aliases = expressions.scope.draft, expressions.scope.aliases
        for item in node.args["order"].expressions if node.args.get("order") else ():
            is_name = isinstance(item.this, exp.Column) and not item.this.table
            if isinstance(item.this, exp.Var) and item.this.name.upper() == "ALL":
                draft.order += [by for shown in draft.shown for by in expressions.order(item, shown)]
                continue
            by = (is_name and aliases.get(item.this.name.lower())) or self._key(item.this, expressions)
            draft.order += expressions.order(item, by)
        draft.limit, draft.offset = _count(node.args.get("limit")), _count(node.args.get("offset")) or 0
