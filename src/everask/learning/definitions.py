"""Reading the meaning that a user gives a term: a name, plain words, a formula or a named condition."""

import re
from collections.abc import Sequence

from everask.answering.answerer import Answerer
from everask.answering.memory.answers import Answers
from everask.answering.memory.formulas import as_select, formula_of
from everask.answering.ranking.clarification import doubt_among, label_of
from everask.answering.ranking.verdicts import judge
from everask.engines.sql.relations import relations_of
from everask.errors import EveraskError
from everask.query import algebra as q
from everask.query.checks import check, type_of
from everask.query.codec import AnyQuery
from everask.query.from_sql import expression_from_sql
from everask.query.relational import Call, Row, Select

_LIKE_SQL = re.compile(r"""\w\(|[=<>*+|`"]|(?<!\w)'| [-/] |\bin \(|\bis (not )?null\b""", re.IGNORECASE)


def meanings(text: str, answerer: Answerer) -> list[AnyQuery]:
    """One meaning: as the rule search has it, as a `Select`, or both in that order.

    Where the text is neither plain words nor a formula, the error is that of the one it looks like.
    """
    if name := _name(text, answerer):
        return [name]
    has_tables = bool(relations_of(answerer.graph).model.tables)
    readers, errors = [_plain_words, _formula] if has_tables else [_plain_words], []
    for read in reversed(readers) if _LIKE_SQL.search(text) else readers:
        try:
            meaning = read(text, answerer)
        except EveraskError as error:
            errors.append(error)
        else:
            searched = _as_searched(text, meaning, answerer) if isinstance(meaning, Select) else None
            return [searched, meaning] if searched else [meaning]
    raise errors[0]


def chosen_meaning(
    question: str, queries: Sequence[AnyQuery], choice: int, answerer: Answerer
) -> tuple[str, str, list[AnyQuery]]:
    """The term that a reply asked about, and what one of its queries takes it for: in words, and as `meanings`."""
    has_tables = bool(answerer.graph.model.tables)
    parsed = answerer.parsed(answerer.analyse(question)) if has_tables else None
    if not parsed or not (doubt := doubt_among(queries, parsed.scene, parsed.terms)):
        raise EveraskError(f'No one word of "{question}" is in doubt now. Ask it again, or pick a reading.')
    if (formula := doubt.meanings.get(choice)) is None:
        raise EveraskError(f'That reading is not among the choices for "{doubt.term}". Pick one that is.')
    label = label_of(formula, parsed.scene)
    select = as_select(formula, isinstance(formula, Call) and formula.function == "=")
    searched = _as_searched(label, select, answerer)
    return doubt.term, label, [searched, select] if searched else [select]


def _name(text: str, answerer: Answerer) -> q.Selection | None:
    analysis = answerer.analyse(text)
    weighty = {at for at, word in enumerate(analysis.question.words) if word.weight}
    named = [
        m for m in analysis.mentions if weighty <= set(m.span) and m.fit > analysis.mentions[0].fit - 0.1
    ]
    is_one = len(named) == 1 and named[0].coverage == 1
    return answerer.graph.selection(named[0].nodes[0]) if is_one else None


def _plain_words(text: str, answerer: Answerer) -> AnyQuery:
    reply = answerer.ask(text)
    query = reply.candidates[0].query if reply.candidates and reply.confident else None
    if isinstance(query, q.Selection) or (isinstance(query, Select) and formula_of(query)):
        return query
    why = reply.reason or "It is not a set of things."
    raise EveraskError(
        f'"{text}" cannot be a definition. {why} Reword it, or ask it and pick the right reading first.'
    )


def _formula(text: str, answerer: Answerer) -> Select:
    model = relations_of(answerer.graph).model
    formula = expression_from_sql(text, model)
    check(select := as_select(formula, type_of(formula, model) == "boolean"), model)
    return select


def _as_searched(text: str, select: Select, answerer: Answerer) -> q.Selection | None:
    """The rule search's own reading of the text, if that picks out the same things."""
    if not (select.keys or isinstance(select.measures[0], Row)):
        return None
    result, answers = answerer.run(select), Answers(answerer.graph)
    answers.add(result)
    analysis, _, readings = answerer.search(text)
    for verdict in judge(analysis, readings)[: bool(result.rows)]:
        query = verdict.reading.proposal.query
        if isinstance(query, q.Selection) and answerer.anchoring.result(query) in answers:
            return query
    return None
