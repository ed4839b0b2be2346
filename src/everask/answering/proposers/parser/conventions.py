"""What goes without saying, added to a parsed query from the data model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from everask.answering.linking.grain import things_meant
from everask.answering.proposers.parser.grammar import UNITS
from everask.language.language import english
from everask.query.checks import conjuncts, parts
from everask.query.clauses import all_of
from everask.query.codec import rewritten
from everask.query.data_model import FRACTION, DataModel
from everask.query.relational import Aggregate, Call, Constant, Expression, Field, Order, Row, Select


def completed(query: Select, model: DataModel, question: str) -> Select:
    things = {
        table: key
        for table, column in things_meant(question, model).items()
        if not _is_fixed(key := Field(table, column), query)
    }

    def complete(part: Any) -> Any:
        match part:
            case Aggregate("count", (Row(table, None),), per=()) if table in things:
                return replace(part, function="count_distinct", arguments=(things[table],))
            case Aggregate("mean" | "median", (Field(table) as field,), where, ()) if (
                table in things and _adds_up(field, model)
            ):
                return Aggregate(part.function, (Aggregate("sum", (field,), where),), per=(things[table],))
            case Select((), (Row(table, None),), order=(Order(Field() as field, descending),)) if (
                table == field.table and table in things and _adds_up(field, model)
            ):
                order = (Order(Aggregate("sum", (field,)), descending),)
                return replace(
                    part, keys=(things[table],), measures=(), order=order, with_ties=bool(part.limit)
                )
            case Call("and", conditions):
                return _either(conditions, model)
            case Aggregate("sum" | "mean", (Field() as field,), per=()):
                return _at_its_grain(part, field, model)
            case Call("contains", (subject, Constant(str(text)))) if text.isascii() and text.islower():
                stems = (base for base in english().lexicon.bases(text) if text in (f"{base}s", f"{base}es"))
                return Call("contains", (subject, Constant(next(stems, text))))
            case Select():
                return replace(
                    _when_dated(_at_one_date(part, model), model), with_ties=part.limit is not None
                )
        return part

    done: Select = rewritten(query, complete)
    return done


def _is_fixed(key: Field, query: Select) -> bool:
    """The lines of one order, or of each, may well be counted or ranked."""
    return key in parts(query)


def _adds_up(field: Field, model: DataModel) -> bool:
    column = model.table(field.table).column(field.column)
    return column.aggregation == "sum" and bool(column.iri)


def _either(conditions: Sequence[Expression], model: DataModel) -> Expression | None:
    """A cell has one value, so "in Ohio and Iowa" means in either."""
    values, others = dict[Field, list[Expression]](), list[Expression | Field]()
    for condition in conditions:
        match condition:
            case Call("=", (Field(table, column) as field, Constant() as value)) if (
                not model.table(table).column(column).is_list
            ):
                values.setdefault(field, []).append(value)
                others.append(field)
            case _:
                others.append(condition)
    tests = {field: Call("in" if len(said) > 1 else "=", (field, *said)) for field, said in values.items()}
    return all_of(tests.get(part, part) if isinstance(part, Field) else part for part in others)


def _at_its_grain(aggregate: Aggregate, field: Field, model: DataModel) -> Expression:
    """An order's freight counts once, however many lines repeat it; and rates are not averaged."""
    table = model.table(field.table)
    column = table.column(field.column)
    owners = (thing for thing in table.things if field.column in thing.columns and not column.iri)
    if thing := next(owners, None):
        once = Aggregate("maximum", (field,), aggregate.where)
        return Aggregate(aggregate.function, (once,), per=(replace(field, column=thing.key),))
    if column.ratio_of:
        sums = tuple(Aggregate("sum", (replace(field, column=c),), aggregate.where) for c in column.ratio_of)
        return Call("percent" if column.unit in ("%", FRACTION) else "/", sums)
    return aggregate


def _when_dated(query: Select, model: DataModel) -> Select:
    """Leavers by year are those who have left: a blank in a date other than the table's own means "not yet"."""
    dates = [
        date
        for key in query.keys
        if isinstance(key, Call) and key.function in UNITS and isinstance(date := key.arguments[0], Field)
        if date.column != model.table(date.table).date and not (query.where and date in parts(query.where))
    ]
    return replace(query, where=all_of([query.where, *(Call("known", (d,)) for d in dates)]))


def _at_one_date(query: Select, model: DataModel) -> Select:
    """A balance is not added up over time: it is taken at the last date that the conditions leave."""
    shown = (*query.measures, *(order.by for order in query.order), *filter(None, [query.having]))
    sums = [part for whole in shown for part in parts(whole) if isinstance(part, Aggregate)]
    for total in (total for total in sums if total.function == "sum" and not total.where):
        if isinstance(field := total.arguments[0], Field):
            table = model.table(field.table)
            if (
                table.column(field.column).aggregation == "balance"
                and table.period
                and table.period == table.date
            ):
                date = replace(field, column=table.period)
                by_time = tuple(key for key in query.keys if date in parts(key))
                timely = all_of(c for c in conjuncts(query.where) if date in parts(c))
                if date not in by_time:
                    last = Select(by_time, (Aggregate("maximum", (date,)),), timely)
                    condition = Call("in" if by_time else "=", (date, last))
                    return replace(query, where=all_of((query.where, condition)))
    return query
