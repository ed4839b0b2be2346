"""Laying an answer out for people."""

from contextlib import suppress

import numpy as np

from everask.answering.answerer import Answerer
from everask.answering.reply import Candidate
from everask.errors import TooLarge
from everask.graph.store import Kind
from everask.language.language import Language
from everask.query import algebra as q
from everask.query.terms import Table


def for_display(candidate: Candidate, answerer: Answerer, language: Language) -> Candidate:
    """A bare list of figures or dates says little, so each is put beside the thing that it belongs to."""
    query, graph = candidate.query, answerer.graph
    if not isinstance(query, q.Follow) or isinstance(query.source, q.Test) or candidate.size < 2:
        return candidate
    step = graph.store.step_ids[query.step]
    if step % 2 or graph.schema.properties[step // 2].kind <= Kind.TEXT:
        return candidate
    having = q.both(query.source, q.Follow(query.step.reversed(), q.Anything()))
    with suppress(TooLarge):
        owners = graph.walk().members(query.source)
        if len(owners) > 1 and not graph.schema.mediators[owners].any():
            return answerer.candidate(q.Tabulate(having, (None, q.Measure((query.step,), "value"))), language)
    return candidate


def headings(candidate: Candidate, table: Table, answerer: Answerer, language: Language) -> list[str]:
    """With a list named after its members' class, where they share one."""
    is_list = isinstance(candidate.result, np.ndarray)
    classes = answerer.graph.schema.common_classes(candidate.result) if is_list else ()  # type: ignore[arg-type]
    return [answerer.namer(language).of_trait(classes[0]).text] if classes else table.columns


def amount_columns(candidate: Candidate, answerer: Answerer) -> list[bool]:
    """For each column, whether it holds amounts, as opposed to names, years or codes."""

    def leads_to_amounts(step: q.Step) -> bool:
        number = answerer.graph.store.step_ids[step]
        is_number = answerer.graph.schema.properties[number // 2].kind == Kind.NUMBER
        return is_number and answerer.vocabulary.is_figure(number)

    def holds_amounts(part: q.Query | q.Measure | None) -> bool:
        if isinstance(part, q.Measure):
            return part.function == "count" or leads_to_amounts(part.path[-1])
        return isinstance(part, q.Count | q.Arithmetic) or (
            isinstance(part, q.Follow | q.Aggregate) and leads_to_amounts(part.step)
        )

    query = candidate.query
    if isinstance(query, q.Periods):
        return [False] if query.extreme else [False, True]
    columns = (
        query.columns
        if isinstance(query, q.Tabulate)
        else query.parts
        if isinstance(query, q.Figures)
        else [query]
    )
    return list(map(holds_amounts, columns))


def unit_of(candidate: Candidate) -> str:
    """What follows the answer's figure."""
    return "%" if isinstance(candidate.query, q.Arithmetic) and candidate.query.operation == "share" else ""
