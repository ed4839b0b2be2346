"""Laying an answer out for people."""

import csv
import io
from contextlib import suppress

import numpy as np

from everask.answering.answerer import Answerer
from everask.answering.replies.graph_candidate import GraphCandidate
from everask.answering.replies.reply import Candidate
from everask.answering.replies.select_candidate import SelectCandidate
from everask.engines.graph.store import Kind
from everask.engines.sql.relations import relations_of
from everask.errors import EveraskError
from everask.language.language import Language
from everask.query import algebra as q
from everask.query.checks import NUMBERS, type_of
from everask.query.relational import Select
from everask.query.terms import Table
from everask.query.to_sql.windows import time_unit
from everask.text_files import spreadsheet_text

_PERIODS = ("date", "day", "week", "month", "quarter", "year", "fiscal_year")


def for_display(candidate: Candidate, answerer: Answerer, language: Language) -> Candidate:
    """A bare list of figures or dates says little, so each is put beside the thing that it belongs to."""
    query, graph = candidate.query, answerer.graph
    if not isinstance(query, q.Follow) or isinstance(query.source, q.Test) or candidate.size < 2:
        return candidate
    step = graph.store.step_ids[query.step]
    if step % 2 or graph.schema.properties[step // 2].kind <= Kind.TEXT:
        return candidate
    with suppress(EveraskError):  # it is too large, or more than the tables can say
        owners = graph.walk().members(query.source)
        if len(owners) > 1 and not graph.schema.mediators[owners].any():
            beside = answerer.candidate(answerer.anchoring.translator().beside_owners(query), language)
            return beside if beside.size else candidate
    return candidate


def headings(candidate: Candidate, table: Table, answerer: Answerer, language: Language) -> list[str]:
    """With a list named after its members' class, where they share one."""
    is_list = isinstance(candidate.result, np.ndarray)
    classes = answerer.graph.schema.common_classes(candidate.result) if is_list else ()
    return [answerer.namer(language).of_trait(classes[0]).text] if classes else table.columns


def as_csv(candidate: Candidate, answerer: Answerer) -> str:
    """Every row, in plain values. What a spreadsheet would run as a formula stays text."""
    language = candidate.language
    shown, text = for_display(candidate, answerer, language), io.StringIO()
    lines = [headings(shown, shown.table, answerer, language)]
    lines += ([cell.label if cell else "" for cell in row] for row in shown.table.rows)
    csv.writer(text).writerows(map(spreadsheet_text, line) for line in lines)
    return text.getvalue()


def time_column(candidate: Candidate, answerer: Answerer) -> int | None:
    """The column of periods, if the answer is a breakdown over all of them."""
    if not isinstance(query := candidate.query, Select) or query.limit is not None:
        return None
    times = [
        at
        for at, key in enumerate(query.keys)
        if time_unit(key, relations_of(answerer.graph).model) in _PERIODS
    ]
    return times[0] if len(times) == 1 and all(order.by in query.keys for order in query.order) else None


def is_ordered(candidate: Candidate, answerer: Answerer) -> bool:
    """Whether the order of its rows says something, as that of a ranking, of weekdays or of bands does."""
    if not isinstance(query := candidate.query, Select):
        return isinstance(candidate, GraphCandidate) and candidate.is_ranked
    model = relations_of(answerer.graph).model
    return bool(query.order) or any(
        time_unit(key, model) or type_of(key, model) in NUMBERS for key in query.keys
    )


def amount_columns(candidate: Candidate, answerer: Answerer) -> list[bool]:
    """For each column, whether it holds amounts, as opposed to names, years or codes."""
    if isinstance(candidate, SelectCandidate):
        return [units is not None for units in candidate.units]
    if not isinstance(query := candidate.query, q.Follow | q.Aggregate):
        return [isinstance(query, q.Count)]
    step = answerer.graph.store.step_ids[query.step]
    return [
        answerer.graph.schema.properties[step // 2].kind == Kind.NUMBER
        and answerer.vocabulary.is_figure(step)
    ]
