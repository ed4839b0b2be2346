"""A number in a question, in the unit and at the scale that a column keeps its figures."""

import re
from dataclasses import replace

from everask.engines.graph.graph import Graph
from everask.language.quantities import Quantity
from everask.language.question import Question
from everask.query import algebra as q
from everask.query.data_model import FRACTION, Place


def as_stored(quantity: Quantity, question: Question, place: Place, greatest: float) -> Quantity | None:
    """None if it is in another kind of unit. `greatest` is the column's greatest figure."""
    column, language = place.column, question.language
    if not quantity.number:
        return quantity
    low, high = quantity.number
    is_share = "share" in language.units.get(quantity.unit, {})
    if (is_share and column.unit != "%" and greatest <= 1) or (
        column.unit == FRACTION and (is_share or high > 10)
    ):
        return replace(quantity, number=(round(low / 100, 12), round(high / 100, 12)))
    if quantity.unit == "m" and (column.scale > 1 or column.unit.isupper()):  # $5m
        quantity = replace(quantity, number=(low * 1e6, high * 1e6), unit="")
    converted = quantity.in_unit_of(column.unit.lower().split(), language)
    if not (converted and converted.number):
        return converted
    low, high = converted.number
    typed = {
        float(digits)
        for digits in re.findall(r"\d+(?:\.\d+)?", question.quote(quantity.span).replace(",", ""))
    }
    # Under "budget (million)", "over 5" is as the sheet has it, while "over 500k" and "over $900" are in full.
    is_in_full = (
        quantity.unit or (high >= 1000 and high not in typed) or high > max(10 * greatest, column.scale - 1)
    )
    scaled = round(low / column.scale, 9), round(high / column.scale, 9)
    return replace(converted, number=scaled) if is_in_full else converted


def in_said_unit(quantity: Quantity, question: Question, place: Place, graph: Graph) -> q.Selection | None:
    """Where each row has its own currency or unit, the rows that have the one which was said."""
    units = question.language.units
    iri = place.column.unit_column and place.table.column(place.column.unit_column).iri
    if not iri or quantity.unit not in units:
        return None
    back = q.Step(iri, inverse=True)
    values = graph.store.sources(graph.store.step_ids[back]).tolist()
    same = [
        node for node in values if units.get(graph.labels.term(node).label.lower()) == units[quantity.unit]
    ]
    return q.Follow(back, q.either([graph.selection(node) for node in same])) if same else None
