"""One target for one meaning. Writers differ in what they show beside an answer, which the reply adds by itself."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from everask.answering.proposers.parser.scene import Scene
from everask.query.checks import conjuncts, parts
from everask.query.clauses import all_of
from everask.query.codec import rewritten
from everask.query.data_model import DataModel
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

_SORTING = re.compile(
    r"sort|order |rank|first|descend|ascend|high|low|big|small|most|top|排|序|高|低|大|小|多到|前"
)
_ASKS_FOR_ID = re.compile(r"\b(ids?|codes?|keys?|no|numbers?(?! of))\b|编[号码]|代码|[单工学]号")
_LOOKUPS = ("lookup", "record", "formula", "ratio", "duration", "difference", "yesno")


def _aggregates(expression: Expression) -> bool:
    inner = expression.arguments if isinstance(expression, Call) else ()
    return isinstance(expression, Aggregate) or any(map(_aggregates, inner))


def _thing_of(field: Expression, model: DataModel) -> Row | None:
    """The row that a key or a reference identifies."""
    if not isinstance(field, Field):
        return None
    table = model.table(field.table)
    for join in table.joins:
        if (
            join.columns == (field.column,)
            and not model.table(join.table).is_derived
            and join.table != table.name
        ):
            return Row(join.table)
    return field.row if table.key == (field.column,) else None


def _by_name(shown: tuple[Expression, ...], model: DataModel, alone: bool) -> tuple[Expression, ...]:
    """With a row in place of all its name columns; of a single column, only if `alone`."""
    for field in (field for field in shown if isinstance(field, Field)):
        names = [replace(field, column=name) for name in model.table(field.table).names]
        if field in names and set(names) <= set(shown) and (alone or len(names) > 1):
            rest = tuple(dict.fromkeys(field.row if part in names else part for part in shown))
            return _by_name(rest, model, alone)
    return shown


def _to_date(conditions: list[Expression]) -> list[Expression]:
    """ "This year, and up to today" is one range."""
    for condition in conditions:
        match condition:
            case Call("=" | ">=", (date, Relative(_, 0, True) as start)):
                if (end := Call("<=", (date, Relative("day")))) in conditions:
                    rest = [other for other in conditions if other not in (condition, end)]
                    return [*rest, Call("between", (date, start, Relative("day")))]
    return conditions


def canonical(query: Select, scene: Scene, kind: str, has_context: bool) -> Select:
    """`has_context` says that the writer added columns and an order that the question does not ask for."""
    model, wants_id = scene.catalogue.model, bool(_ASKS_FOR_ID.search(scene.text))

    years = {number.year for number in scene.numbers}

    def said(expression: Expression) -> float:
        at = (
            scene.catalogue.places.get(replace(expression, via=None))
            if isinstance(expression, Field)
            else None
        )
        return 0 if at is None else float(scene.named[at].max(initial=0))

    def place(condition: Expression) -> float:
        """Where the question says it."""
        for part in parts(condition):
            if isinstance(part, Constant):
                starts = [v.start for v in scene.values if v.text == part.value and v.stop]
                starts += [n.start for n in scene.numbers if n.value == part.value and n.stop]
                if starts:
                    return starts[0]
        return 1000 + any(not isinstance(part, Call | Field | Constant | Row) for part in parts(condition))

    def simplified(part: Any) -> Any:
        match part:
            case Call("round" | "lower", (inner, *_)) | Call("coalesce", (inner, Constant(0))):
                return inner
            case Call("/", (Call("minutes_between", ends), Constant(60))):
                return Call("hours_between", ends)
            case Aggregate("count", (Field() as field,)) if model.table(field.table).key == (field.column,):
                return replace(part, arguments=(field.row,))
            case Period(int(year), quarter, month) if (quarter or month) and not years & {year, year + 1}:
                return replace(part, year=None)
            case Select():
                return select(part)
        return part

    def select(query: Select) -> Select:
        keys, measures = query.keys, query.measures
        if keys:
            keys += tuple(m for m in measures if isinstance(m, Field | Row) and m not in keys)
            measures = tuple(m for m in measures if m not in keys)
            rows = {
                k if isinstance(k, Row) else k.row
                for k in keys
                if isinstance(k, Field | Row) and not _thing_of(k, model)
            }
            described = {row.table for row in rows}
            if not wants_id:
                keys = tuple(
                    k for k in keys if not ((thing := _thing_of(k, model)) and thing.table in described)
                )
            counted = [
                p for e in (*measures, *(o.by for o in query.order), query.having) if e for p in parts(e)
            ]
            own = {p.table for p in counted if isinstance(p, Row | Field)}
            is_other = not any(isinstance(k, Field) and k.table in own for k in keys)
            keys = _by_name(keys, model, alone=bool(counted) and is_other)
        else:
            measures = _by_name(measures, model, alone=len(measures) == 1)
            if len(measures) == 1 and isinstance(key := measures[0], Field):
                table = model.table(key.table)
                measures = (key.row,) if table.key == (key.column,) and not table.names else measures
        used = {p for e in (*keys, *measures, *(o.by for o in query.order)) for p in parts(e)}
        conditions = [
            c
            for c in conjuncts(query.where)
            if not (has_context and isinstance(c, Call) and c.function == "known" and c.arguments[0] in used)
        ]
        where = all_of(sorted(_to_date(conditions), key=place))
        return replace(query, keys=keys, measures=measures, where=where, with_ties=False)

    query = rewritten(query, simplified)
    return _without_context(query, scene, kind, said) if has_context else query


def _without_context(query: Select, scene: Scene, kind: str, said: Callable[[Expression], float]) -> Select:
    model, keys, measures, order = scene.catalogue.model, query.keys, query.measures, query.order
    if (
        not query.limit
        and kind not in ("sorted", "ranking")
        and not (kind == "followup" and _SORTING.search(scene.text))
    ):
        order = ()
    if len(keys) + len(measures) > 1:
        figures = {o.by for o in order[:1]} | (set(parts(query.having)) if query.having and keys else set())
        rest = tuple(m for m in measures if m not in figures)
        measures = rest if rest or keys else measures
    if not keys and not any(map(_aggregates, measures)) and kind not in _LOOKUPS:
        first, tested = measures[0], set(parts(query.where)) if query.where else set()
        table = model.table(first.table) if isinstance(first, Field | Row) else None
        is_name = isinstance(first, Row) or bool(table and first.column in (*table.names, *table.key))
        if (
            table
            and (is_name or len(measures) > 2)
            and not (
                len(measures) == 1
                and table.names
                and first != Row(table.name)
                and first.column not in table.names
            )
        ):
            asked = [
                m
                for m in measures[is_name:]
                if m not in tested and (not isinstance(m, Field) or said(m) > 0.85)
            ]
            asked = [
                m
                for m in asked
                if not (isinstance(m, Field) and m.table == table.name and m.column in table.names)
            ]
            measures = (
                first if isinstance(first, Row) else first.row,
                *(m for m in asked if not isinstance(m, Row)),
            )
    return replace(query, measures=measures, order=order[:1] if query.limit else order)
