"""Figures in the unit that the question says, where their column has another."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from everask.answering.proposers.parser.building import tidy
from everask.answering.proposers.parser.grammar import UNITS
from everask.answering.proposers.parser.scene import Scene
from everask.language.tokens import words
from everask.query.checks import column_of, conjuncts, parts
from everask.query.clauses import all_of
from everask.query.codec import rewritten
from everask.query.functions import FUNCTIONS
from everask.query.relational import Aggregate, Call, Constant, Expression, Field, Select

BOUNDS = ("<", "<=", ">", ">=", "between")
_PERIODS = {*UNITS, "hour"}
_PLURALS = {f"{period}s" for period in _PERIODS}


def _ratio(said: str, figure: Expression, scene: Scene) -> float | None:
    """How many of the figure's units one of those that were said holds, if they are of one kind."""
    while isinstance(figure, Aggregate) and FUNCTIONS[figure.function].gives == "same":
        figure = figure.arguments[0]
    if not isinstance(figure, Field):
        return None
    column, units = column_of(figure, scene.catalogue.model), scene.question.language.units
    label = words(column.label)
    names = [column.unit.lower(), *label[-1:] * (column.role == "measure" and "per" not in label)]
    stored, asked = next((units[name] for name in names if name in units), {}), units.get(said, {})
    return next((tidy(asked[kind] / size) for kind, size in stored.items() if kind in asked), None)


def conversions(scene: Scene, figures: Sequence[Expression]) -> list[float]:
    """The factors from the units of the question's numbers to those of these figures."""
    said = {quantity.unit for quantity in scene.question.quantities if quantity.unit}
    return [ratio for unit in said for figure in figures if (ratio := _ratio(unit, figure, scene))]


def _compared(query: Select, scene: Scene) -> Select:
    """ "Over 5 minutes" is over 300 where the column has seconds."""
    said = {n: quantity.unit for quantity in scene.question.quantities for n in quantity.number or ()}

    def converted(bound: Expression, figure: Expression) -> Expression:
        if isinstance(bound, Constant) and isinstance(bound.value, float) and bound.value in said:
            return Constant(tidy(bound.value * (_ratio(said[bound.value], figure, scene) or 1)))
        return bound

    def convert(part: Any) -> Any:
        if isinstance(part, Call) and part.function in BOUNDS:
            figure, *bounds = part.arguments
            return Call(part.function, (figure, *(converted(bound, figure) for bound in bounds)))
        return part

    changed: Select = rewritten(query, convert)
    return changed


def asked_units(scene: Scene) -> list[int]:
    """The words that name the unit of the answer, as in "length in minutes", but not "hours in week 12"."""
    question = scene.question
    after = (cue.stop for cue in question.cues["in_unit"] if cue.stop < len(question.words))
    numbered = {quantity.span.start - 1 for quantity in question.quantities if quantity.number}
    units = question.language.units.keys() - _PERIODS
    return [
        at
        for at in after
        if question.texts[at] in units and not (at in numbered and question.texts[at] in _PLURALS)
    ]


def _has_text(test: Expression, text: str) -> bool:
    return any(isinstance(part, Constant) and str(part.value).lower() == text for part in parts(test))


def _shown(query: Select, scene: Scene) -> Select:
    """The data model gives the factor, in place of any that the parser guessed."""

    def converted(measure: Expression, said: str) -> Expression:
        inner = list(parts(measure))
        fields = {part for part in inner if isinstance(part, Field)}
        is_guess = len(fields) == 1 and any(isinstance(part, Constant) for part in inner)
        if is_guess and isinstance(measure, Call) and measure.function in ("/", "*"):
            figure = next(part for part in inner if isinstance(part, Aggregate | Field))
            measure = figure if (_ratio(said, figure, scene) or 1) != 1 else measure
        ratio = _ratio(said, measure, scene) or 1
        if ratio == 1:
            return measure
        return (
            Call("/", (measure, Constant(ratio)))
            if ratio > 1
            else Call("*", (measure, Constant(tidy(1 / ratio))))
        )

    for at in asked_units(scene)[:1]:
        said = scene.question.texts[at]
        measures = tuple(converted(measure, said) for measure in query.measures)
        if measures != query.measures:  # so the word is no value, though a track may be called Seconds
            tests = (test for test in conjuncts(query.where) if not _has_text(test, said))
            return replace(query, measures=measures, where=all_of(tests))
    return query


def _of_rows_in_that_unit(query: Select, scene: Scene) -> Select:
    """Where each row has its own currency or unit, "over $150" is about the rows in dollars."""
    units, catalogue, added = scene.question.language.units, scene.catalogue, []
    said = [units[quantity.unit] for quantity in scene.question.quantities if quantity.unit in units]
    for test in conjuncts(query.where):
        if (
            isinstance(test, Call)
            and test.function in BOUNDS
            and isinstance(field := test.arguments[0], Field)
        ):
            column = catalogue.model.table(field.table).column(field.column).unit_column
            held = (
                catalogue.items[catalogue.places[Field(field.table, column)]].profile.commonest
                if column
                else ()
            )
            if column and (same := [Constant(text) for text, _ in held if units.get(text.lower()) in said]):
                added.append(Call("in" if len(same) > 1 else "=", (replace(field, column=column), *same)))
    return replace(query, where=all_of([query.where, *added]))


def mixes_units(query: Select, scene: Scene) -> bool:
    """Whether it adds up a column whose rows are in several currencies or units, without telling them apart."""
    inner, catalogue = set(parts(query)), scene.catalogue
    for figure in (
        part for part in inner if isinstance(part, Aggregate) and part.function in ("sum", "mean")
    ):
        if isinstance(field := figure.arguments[0], Field) and (
            name := column_of(field, catalogue.model).unit_column
        ):
            unit = Field(field.table, name)
            if unit not in inner and catalogue.items[catalogue.places[unit]].profile.distinct > 1:
                return True
    return False


def in_said_units(query: Select, scene: Scene) -> Select:
    return _shown(_compared(_of_rows_in_that_unit(query, scene), scene), scene)
