"""Bringing a parse into line with the dates, units and values that linking found."""

from dataclasses import replace
from typing import Any

from everask.answering.linking.dates import period_test
from everask.answering.proposers.parser.accounting import NAMED
from everask.answering.proposers.parser.formulas import called
from everask.answering.proposers.parser.scene import Scene
from everask.answering.proposers.parser.units import BOUNDS, in_said_units
from everask.query.checks import has_window, parts
from everask.query.clauses import all_of, outputs
from everask.query.codec import rewritten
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

_YES = ("yes", "y", "true")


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
    if not isinstance(test.arguments[0], Field) or test.function not in ("=", "in", *BOUNDS):
        return query
    is_open = said[0].sign == "=" and test.function in BOUNDS[:-1]  # linking may have missed an "onwards"
    meant = period_test(question, said[0].period, said[0].sign, test.arguments[0])
    if is_open and meant.arguments[1:][1:] != (Relative("day"),):  # "the past 30 days" end today
        meant = period_test(question, said[0].period, test.function, test.arguments[0])
    is_part = said[0].number is not None and times != [
        Period(int(said[0].number[0]))
    ]  # the year of "H1 2024"
    if is_part or (test.function == "between" and meant.function != "between" and Relative("day") in times):
        return query  # "this year so far" ends today
    changed: Select = rewritten(query, lambda part: meant if part == test else part)
    return changed


def _in_units(query: Select, scene: Scene) -> Select:
    """ "How many lamps" counts what the rows are of, where they have a quantity, and not the rows."""
    question, model = scene.question, scene.catalogue.model
    match query.measures:
        case (Aggregate("count", (Row(table, None),), None, ()),) if (
            question.asks == "count" and question.focus
        ):
            counted, quantities = question.words[question.focus[-1]], called(model.table(table), "quantity")
            values = (
                v
                for v in scene.values
                if v.start <= counted.start < v.stop and Constant(v.text) in parts(query)
            )
            is_a_row = scene.named[scene.catalogue.places[Row(table)], question.focus[-1]] > 0.8
            if len(quantities) == 1 and any(values) and not is_a_row:
                return replace(query, measures=(Aggregate("sum", tuple(quantities)),))
    return query


def _by_thing(query: Select, scene: Scene) -> Select:
    """A column of names that all refer to rows groups by those rows, so that the ones with none show 0."""
    catalogue = scene.catalogue

    def texts(field: Field) -> set[str]:
        return {text for text, _ in catalogue.items[catalogue.places[field]].profile.commonest}

    def thing(key: Expression) -> Expression:
        link = catalogue.links.get(catalogue.places.get(key, -1)) if isinstance(key, Field) else None
        if not (link and isinstance(key, Field) and link.targets == catalogue.model.table(link.target).names):
            return key
        joins = [
            other
            for other in catalogue.links.values()
            if {other.table, other.target} == {link.table, link.target}
        ]
        is_plain = len(joins) == len(link.targets) == 1 and link.table != link.target
        is_whole = is_plain and texts(key) <= texts(Field(link.target, link.targets[0]))
        return (
            Row(link.target)
            if is_whole and not catalogue.model.table(key.table).column(key.column).is_list
            else key
        )

    is_breakdown = (
        len(query.keys) == 1 and query.measures and not (query.limit or query.having or query.order)
    )
    return replace(query, keys=(thing(query.keys[0]),)) if is_breakdown else query


def _without_blank_winner(query: Select, scene: Scene) -> Select:
    """A breakdown shows the blank group, but "which region sells most" is not answered with it."""
    if not query.limit or has_window(*outputs(query)):
        return query
    items, places = scene.catalogue.items, scene.catalogue.places
    keys = (key for key in query.keys if isinstance(key, Field) and key in places)
    gappy = (key for key in keys if (profile := items[places[key]].profile).filled < profile.rows)
    tested = set(parts(query.where)) if query.where else set()
    return replace(
        query, where=all_of([query.where, *(Call("known", (key,)) for key in gappy if key not in tested)])
    )


def _as_listing(query: Select, scene: Scene) -> Select:
    """ "Orders in March" asks for the orders, whose number the listing shows too."""
    question = scene.question
    match query:
        case Select((), (Aggregate("count", (Row(_, None) as row,), None, ()),)) if len(question.words) > 2:
            is_bare = not (question.asks or question.cues["tally"] or question.cues["sum"] or scene.previous)
            is_named = scene.named[scene.catalogue.places[row], 0] > 0.95
            goes_on = question.texts[1] in question.language.prepositions or question.words[1].verb
            if is_bare and is_named and goes_on and question.texts[0].endswith("s"):
                return replace(query, measures=(row,))
    return query


def _lacked(query: Select, scene: Scene) -> Select:
    """ "Out of service" asks for the no of the column "in service"."""

    def denied(part: Any) -> Any:
        match part:
            case Call("=", (Field() as field, Constant(value))) if str(value).lower() in _YES:
                named = scene.named[scene.catalogue.places[replace(field, via=None)]]
                cues = (cue for cue in scene.question.cues["lacking"] if named[cue.start] < NAMED)
                if any(named[cue.stop : cue.stop + 1].max(initial=0) >= NAMED for cue in cues):
                    return Call("<>", part.arguments)
        return part

    changed: Select = query if scene.question.cues["negation"] else rewritten(query, denied)
    return changed


def as_linked(query: Select, scene: Scene) -> Select:
    for correction in (
        _dated,
        in_said_units,
        _in_units,
        _by_thing,
        _as_listing,
        _lacked,
        _without_blank_winner,
    ):
        query = correction(query, scene)
    return query
