"""The terms that users defined. To the parser each is one more column, which is then replaced by its formula."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from everask.answering.proposers.parser.catalogue import NUMERIC, Profile
from everask.answering.proposers.parser.scene import Scene
from everask.language.language import chinese, english
from everask.language.tokens import words
from everask.query.checks import conjuncts, has_aggregate, parts, rows_in, type_of
from everask.query.clauses import all_of
from everask.query.codec import rewritten
from everask.query.data_model import Column, DataModel, Table
from everask.query.relational import Aggregate, Call, Constant, Expression, Field, Row, Select


def called(table: Table, cue: str) -> list[Field]:
    """The figures with such a word in their name or, in Chinese, at its end."""

    def has_cue(label: str) -> bool:
        endings = (label[at:] for at in range(len(label)))
        return any(w in english().cues[cue] for w in words(label)) or any(
            e in chinese().cues[cue] for e in endings
        )

    figures = (column for column in table.columns if column.type in NUMERIC and column.role != "identifier")
    return [Field(table.name, column.name) for column in figures if has_cue(column.label)]


def _price_of(table: Table, model: DataModel) -> list[Field]:
    """Its own, or else that of the product which each row refers to."""
    referred = (model.table(join.table) for join in table.joins)
    others = (price for other in referred if not other.is_derived for price in called(other, "unit_price"))
    return called(table, "unit_price") or list(others)


def implied_amount(model: DataModel) -> Expression | None:
    """Where rows have one price and one quantity but no amount, it is their product."""
    found = list[Expression]()
    for table in (table for table in model.tables if not table.is_derived):
        prices, quantities = _price_of(table, model), called(table, "quantity")
        if set(called(table, "revenue")) - set(quantities) - set(prices):
            return None
        if len(prices) == len(quantities) == 1 and prices != quantities and not called(table, "line_total"):
            is_own = prices[0].table == table.name
            found.append(Call("*", (*prices, *quantities) if is_own else (*quantities, *prices)))
    return found[0] if len(found) == 1 else None


def as_field(term: str, formula: Expression) -> Field:
    return Field(rows_in([formula])[0].table, f"·{term}")


def as_column(field: Field, formula: Expression, model: DataModel) -> Column:
    kind, label = type_of(formula, model), field.column[1:]
    if kind in ("number", "percent"):
        return Column(field.column, label, label, "decimal", "measure", "", aggregation="sum")
    return Column(field.column, label, label, "boolean" if kind == "boolean" else "text", "dimension", "")


def as_profile(formula: Expression, found: Mapping[Field, Profile], model: DataModel) -> Profile:
    """Like its most varied column's, since the parser has never seen an empty one used."""
    inner = (
        found.get(replace(part, via=None), Profile()) for part in parts(formula) if isinstance(part, Field)
    )
    if type_of(formula, model) == "boolean":
        rows = max((profile.rows for profile in inner), default=0)
        return Profile(2, rows, rows)
    return max((p for p in inner if p.low is not None), key=lambda p: p.distinct, default=Profile())


def _narrowed(formula: Expression, condition: Expression | None) -> Expression:
    def narrow(part: Any) -> Any:
        if isinstance(part, Aggregate):
            return replace(part, where=all_of([part.where, condition]))
        return part

    narrowed: Expression = rewritten(formula, narrow)
    return narrowed


def without_guesses(query: Select, formulas: Mapping[Field, Expression], scene: Scene) -> Select:
    """Without the parser's own attempts at a named condition, which `expanded` then adds as it was defined."""
    model, said = scene.catalogue.model, {value.text for value in scene.values}
    named = {field: formula for field, formula in formulas.items() if type_of(formula, model) == "boolean"}
    tested = {part for formula in named.values() for part in parts(formula) if isinstance(part, Field)}

    def is_guess(test: Expression) -> bool:
        inner = set(parts(test))
        texts = {part.value for part in inner if isinstance(part, Constant) and isinstance(part.value, str)}
        return bool(inner & named.keys() or (inner & tested and texts - said))

    return replace(query, where=all_of(test for test in conjuncts(query.where) if not is_guess(test)))


def expanded(
    query: Select, formulas: Mapping[Field, Expression], denied: set[Field], model: DataModel
) -> Select:
    """A named condition that the parser left out narrows the whole query, or is excluded from it if `denied`."""
    conditions = {formula for formula in formulas.values() if type_of(formula, model) == "boolean"}
    figures = {formula for formula in formulas.values() if has_aggregate(formula)}

    def expand(part: Any) -> Any:
        match part:
            case Field():
                return formulas.get(part, part)
            case Call("*", factors):  # the parser does not know that revenue already holds the price
                products = (
                    f for f in factors if f in formulas.values() and isinstance(f, Call) and f.function == "*"
                )
                return next((f for f in products if set(factors) <= {f, *f.arguments}), part)
            case Call("=" | "<>" as sign, (condition, Constant(truth))) if condition in conditions:
                return condition if bool(truth) == (sign == "=") else Call("not", (condition,))
            case Call("known" | "blank" as test, (condition,)) if condition in conditions:
                return condition if test == "known" else Call("not", (condition,))
            case Aggregate("count" | "count_distinct" | "sum", (condition,), where) if (
                condition in conditions
            ):
                rows = Row(rows_in([condition])[0].table)
                return Aggregate("count", (rows,), all_of([where, condition]))
            case Aggregate(function, (Aggregate("sum", inner, None) as figure, *rest), per=()) if (
                figure in figures
            ):
                return replace(part, function=function, arguments=(*inner, *rest))
            case Aggregate("sum" | "mean", (figure,), where, ()) if figure in figures:
                return _narrowed(figure, where)
        return part

    used = set(parts(query))
    left_out = [
        Call("not", (formula,)) if field in denied else formula
        for field, formula in formulas.items()
        if formula in conditions and field not in used
    ]
    whole: Select = rewritten(query, expand)
    return replace(whole, where=all_of([whole.where, *left_out]))
