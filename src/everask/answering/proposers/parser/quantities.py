"""Bringing a parse into line with the dates and units that linking read, which it does more exactly."""

from dataclasses import replace

from everask.answering.linking.dates import period_test
from everask.answering.proposers.parser.building import conjunction
from everask.answering.proposers.parser.scene import Scene
from everask.query.checks import conjuncts, parts
from everask.query.codec import rewritten
from everask.query.relational import Call, Constant, Field, Period, Relative, Select

_BOUNDS = ("<", "<=", ">", ">=", "between")


def _dated(query: Select, scene: Scene) -> Select:
    """For a question with one date or range, and no other number that could be part of it."""
    question, said = scene.question, [q for q in scene.question.quantities if q.period]
    if len(said) != 1 or scene.previous or not said[0].period or not said[0].bounds(dates=True):
        return query
    start, stop = question.words[said[0].span.start].start, question.words[said[0].span[-1]].end
    others = {n.value for n in scene.numbers if not start <= n.start < stop}
    times = [part for part in parts(query) if isinstance(part, Period | Relative)]
    tests = {part for part in parts(query) if isinstance(part, Call) and set(part.arguments) & set(times)}
    if others - {query.limit} or len(tests) != 1:
        return query
    (test,) = tests
    if not isinstance(test.arguments[0], Field) or test.function not in ("=", "in", *_BOUNDS):
        return query
    is_open = said[0].sign == "=" and test.function in _BOUNDS[:-1]  # linking may have missed an "onwards"
    meant = period_test(
        question, said[0].period, test.function if is_open else said[0].sign, test.arguments[0]
    )
    is_part = said[0].number is not None and times != [
        Period(int(said[0].number[0]))
    ]  # the year of "H1 2024"
    if is_part or (test.function == "between" and meant.function != "between" and Relative("day") in times):
        return query  # "this year so far" ends today
    changed: Select = rewritten(query, lambda part: meant if part == test else part)
    return changed


def _in_said_unit(query: Select, scene: Scene) -> Select:
    """Where each row has its own currency or unit, "over $150" is about the rows in dollars."""
    units, catalogue, added = scene.question.language.units, scene.catalogue, []
    said = [units[quantity.unit] for quantity in scene.question.quantities if quantity.unit in units]
    for test in conjuncts(query.where):
        if (
            isinstance(test, Call)
            and test.function in _BOUNDS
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
    return replace(query, where=conjunction([*conjuncts(query.where), *added]))


def as_linked(query: Select, scene: Scene) -> Select:
    return _in_said_unit(_dated(query, scene), scene)
