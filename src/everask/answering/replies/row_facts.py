"""The facts behind an answer from tables: some of the rows that it came from, with the cells that it used."""

from collections.abc import Iterator
from contextlib import suppress

from everask.answering.replies.cells import CellTerms
from everask.engines.graph import rdf
from everask.engines.sql.relations import Relations
from everask.engines.sql.selecting import Selected
from everask.errors import EveraskError
from everask.query.checks import column_of, conjuncts, named, own_parts, rows_in
from everask.query.clauses import all_of, is_listing, outputs
from everask.query.data_model import DataModel
from everask.query.joins import join_of, tree_of
from everask.query.relational import Aggregate, Call, Constant, Expression, Field, Row, Select
from everask.query.terms import Fact, Term
from everask.query.wording_select import SelectWording

_ROWS, _GROUPS = 25, 10


def facts_behind(
    select: Select,
    result: Selected,
    relations: Relations,
    cells: CellTerms,
    wording: SelectWording,
) -> list[Fact]:
    """Row by row. There are none where the rows cannot be listed within the limits on a query."""
    model = relations.model
    said = [*result.columns, *outputs(select), *conjuncts(select.where)]
    used = list(dict.fromkeys(p for p in own_parts(said) if isinstance(p, Field | Row)))
    rows = rows_in(used)
    columns = tuple(dict.fromkeys([*rows, *used]))
    with suppress(EveraskError):
        found = relations.run(_listing(select, result, columns, model))
        listed = [dict(zip(columns, row, strict=True)) for row in cells.of(columns, found.rows)]
        predicates, facts = list(_predicates(rows, used, wording, model)), list[Fact]()
        for terms in listed:
            subjects = {row: _named(row, term, wording, model) for row in rows if (term := terms[row])}
            stated = [
                Fact(subjects[row], predicate, value)
                for row, predicate, end in predicates
                if row in subjects and (value := subjects.get(end) if isinstance(end, Row) else terms[end])
            ]
            facts += stated or [_kind(row, subject, wording, model) for row, subject in subjects.items()]
        return list(dict.fromkeys(facts))
    return []


def _kind(row: Row, subject: Term, wording: SelectWording, model: DataModel) -> Fact:
    """What can be said of a row whose cells are blank, or were not used."""
    return Fact(
        subject, Term("type", rdf.TYPE), Term(wording.noun(Row(row.table)), model.table(row.table).iri)
    )


def _named(row: Row, term: Term, wording: SelectWording, model: DataModel) -> Term:
    """A bare number or id is said with its noun."""
    is_bare = not model.table(row.table).names
    return Term(f"{wording.noun(Row(row.table))} {term.label}", term.value) if is_bare else term


def _predicates(
    rows: list[Row], used: list[Field | Row], wording: SelectWording, model: DataModel
) -> Iterator[tuple[Row, Term, Field | Row]]:
    """Each kind of fact: whose it is, its property, and the column of its value."""
    fields = [part for part in used if isinstance(part, Field)]
    hops = [hop.reversed() if hop.is_backward else hop for hop in tree_of(model, rows)]
    links = [
        (hop, join)
        for hop in hops
        if {hop.start, hop.end} <= set(rows) and (join := join_of(hop.link, model))
    ]
    for field in fields:
        column = column_of(field, model)
        yield field.row, Term(column.label, column.iri or rdf.LABEL), field
    for hop, join in links:
        yield hop.start, Term(wording.noun(Row(hop.link.target, hop.link)), join.iri), hop.end


def _listing(select: Select, result: Selected, columns: tuple[Expression, ...], model: DataModel) -> Select:
    if is_listing(select):
        limit = _ROWS if select.limit is None else min(select.limit, _ROWS)
        return Select(
            (), columns, select.where, select.having, select.order, limit, select.limit_per, select.offset
        )
    aggregates = [p for p in own_parts(result.columns) if isinstance(p, Aggregate)]
    own = aggregates[0].where if len(set(aggregates)) == 1 and not aggregates[0].per else None
    is_chosen = select.limit is not None or select.having is not None
    groups = _in_the_answer(select, result, model) if is_chosen else []
    return Select(measures=columns, where=all_of([select.where, own, *groups]), limit=_ROWS)


def _in_the_answer(select: Select, result: Selected, model: DataModel) -> Iterator[Expression]:
    """Conditions that keep to the first groups of the answer."""
    for at, key in enumerate(select.keys):
        values = dict.fromkeys(Constant(row[at]) for row in result.rows[:_GROUPS] if row[at] is not None)
        if values:
            yield Call("in", (named(key, model), *values))
