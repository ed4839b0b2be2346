"""The one word that a reply's readings disagree about, and what a reading took an unknown word for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from everask.answering.proposers.parser.accounting import NAMED, Account
from everask.answering.proposers.parser.proposer import Parse, Parsed
from everask.answering.proposers.parser.scene import Scene
from everask.answering.replies.marks import Span
from everask.answering.replies.reply import Clarification, Reply, Sense
from everask.query.checks import DATES, has_aggregate, parts, type_of
from everask.query.codec import AnyQuery, rewritten
from everask.query.relational import Aggregate, Call, Constant, Expression, Field, Row, Select
from everask.query.wording_select import SelectWording

Terms = Sequence[tuple[range, Expression]]
_HOLE = Constant("·")
_PLAINLY, _FAINTLY, _LONGEST_PHRASE = 0.85, 0.2, 3
_RIVAL, _RIVAL_FORMULA = 1 / 15, 1 / 4
"""Of the first reading's confidence, the share that makes another worth asking about."""
_LACKING, _PLAUSIBLE = 0.3, 0.35
"""Nothing is asked where the data likely lacks what is wanted, or the choices together are unlikely."""


class Doubt(NamedTuple):
    term: str
    """As it was typed."""
    meanings: dict[int, Expression]
    """What each reading takes it for, by the reading's index."""


def _fields(expression: Expression) -> list[Field]:
    return [replace(part, via=None) for part in parts(expression) if isinstance(part, Field)]


def _is_value(part: Expression) -> bool:
    match part:
        case Call("=", (Field(via=None), Constant(str() | bool()))):
            return True
    return False


def _is_figure(part: Expression) -> bool:
    """A column, a count of rows, or an aggregate or arithmetic of different columns."""
    match part:
        case Field(via=None) | Aggregate("count", (Row(via=None),), None, ()):
            return True
        case Aggregate(_, inner, None, ()) | Call("+" | "-" | "*" | "/", inner):
            return all(map(_is_figure, inner)) and len(set(_fields(part))) == len(_fields(part))
    return False


def _frames(query: Select) -> dict[Select, Expression]:
    """The query with a hole for each part that a term could stand for, inner parts first."""
    return {
        rewritten(query, lambda part: _HOLE if part == cut else part): cut  # noqa: B023 (called at once)
        for cut in reversed(list(parts(query)))
        if _is_figure(cut) or _is_value(cut)
    }


def _are_rivals(one: Expression, other: Expression) -> bool:
    """A word names a column, so the total and the average of one column are not two of its meanings."""
    if _is_value(one) or _is_value(other):
        return _is_value(one) and _is_value(other)
    return has_aggregate(one) == has_aggregate(other) and set(_fields(one)) != set(_fields(other))


def _loose_phrases(account: Account, scene: Scene) -> list[range]:
    """The runs of content words that give no constant or operation, and name nothing in the account's query."""
    question = scene.question
    loose = set(account.unexplained()) - set(account.unused_names()) - set(account.strangers())
    loose -= {at for span in question.cues["reckoning"] for at in span}
    loose -= {at for quantity in question.quantities for at in quantity.span}
    loose -= {at for value in account.unused_values() for at in account.words_in(value.start, value.stop)}
    runs: list[range] = []
    for at in sorted(loose):
        goes_on = runs and runs[-1].stop == at and not question.after_break(at)
        runs.append(range(runs.pop().start if goes_on else at, at + 1))
    return [run for run in runs if len(question.quote(run)) > 1]  # a lone character is a piece of some word


def _naming(scene: Scene, expressions: Sequence[Expression], words: Sequence[int]) -> float:
    """How far any of the words names any of the expressions' columns."""
    items = [scene.catalogue.places[field] for expression in expressions for field in _fields(expression)]
    return float(scene.named[items][:, list(words)].max(initial=0))


def _is_date(expression: Expression, scene: Scene) -> bool:
    return type_of(expression, scene.catalogue.model) in DATES


def _unnamed(account: Account, scene: Scene, terms: Terms) -> list[Expression]:
    """The columns that nothing in the question calls for. Dates are left out, since a period calls for one."""
    given = {value.item for value in account.values}
    given |= {scene.catalogue.places[field] for _, formula in terms for field in _fields(formula)}
    content = [at for at, word in enumerate(scene.question.words) if word.weight == 1]
    found = (scene.catalogue.items[at].expression for at in account.items if at not in given)
    return [
        field
        for field in found
        if isinstance(field, Field)
        and not _is_date(field, scene)
        and _naming(scene, [field], content) < NAMED
    ]


def _lists_unnamed_rows(query: Select, scene: Scene) -> bool:
    """In "the biggest deals", the unknown word stands for the rows, and not for what ranks them."""
    for row in (part for part in (*query.keys, *query.measures) if isinstance(part, Row)):
        table = scene.catalogue.model.table(row.table)
        names: list[Row | Field] = [Row(table.name)]
        names += [Field(table.name, column) for column in (*table.key, *table.names)]
        if scene.named[[scene.catalogue.places[name] for name in names]].max(initial=0) < NAMED:
            return True
    return False


def _phrase_for(meanings: Sequence[Expression], frame: Select, scene: Scene, terms: Terms) -> range | None:
    """The words that stand for whichever of the meanings fills the frame's hole."""
    words, is_value = scene.question.words, _is_value(meanings[0])
    content = [at for at, word in enumerate(words) if word.weight == 1]
    defined = {field for _, formula in terms for field in _fields(formula)}
    if is_value:
        said = {Constant(value.text) for value in scene.values if value.fit > 0.75}
        is_settled = any(part in said for meaning in meanings for part in parts(meaning))
    else:
        is_settled = _naming(scene, meanings, content) >= _PLAINLY
    if is_settled or any(defined.intersection(_fields(meaning)) for meaning in meanings):
        return None
    account = Account(frame, scene, terms)
    phrases = _loose_phrases(account, scene)
    has_other_use = bool(_unnamed(account, scene, terms)) or _lists_unnamed_rows(frame, scene)
    if len(phrases) > 1 or has_other_use or _is_date(meanings[0], scene):
        phrases = [p for p in phrases if min(_naming(scene, [m], p) for m in meanings) >= _FAINTLY]
    if len(phrases) != 1 or len(phrases[0]) > _LONGEST_PHRASE:
        return None
    return phrases[0] if is_value or not all(words[at].verb for at in phrases[0]) else None


def doubt_among(queries: Sequence[AnyQuery], scene: Scene, terms: Terms = ()) -> Doubt | None:
    """The word about which the first query and its likeliest such rival differ, if they differ in nothing else.

    `terms` are the defined ones in the question. No odds are read, so a stored reply gives the same doubt again.
    """
    first, *others = [_frames(query) if isinstance(query, Select) else {} for query in queries] or [{}]
    for other in others:
        if (frame := next((frame for frame in first if frame in other), None)) is None:
            continue
        pair = first[frame], other[frame]
        if _are_rivals(*pair) and (phrase := _phrase_for(pair, frame, scene, terms)):
            fillers = {at: frames[frame] for at, frames in enumerate(others, 1) if frame in frames}
            rivals = {at: filler for at, filler in fillers.items() if _are_rivals(pair[0], filler)}
            return Doubt(scene.question.quote(phrase), {0: pair[0]} | rivals)
    return None


def label_of(meaning: Expression, scene: Scene) -> str:
    wording = SelectWording(scene.catalogue.model, scene.question.language)
    return wording.condition(meaning) if _is_value(meaning) else wording.phrase(meaning)


def clarified(reply: Reply, parsed: Parsed) -> Reply:
    """With a clarification, if it is unsure and one word is the doubt."""
    candidates, scene = reply.candidates, parsed.scene
    is_open = not reply.confident and parsed.unanswerable < _LACKING
    if not is_open or not (doubt := doubt_among([c.query for c in candidates], scene, parsed.terms)):
        return reply
    offered, best = dict[str, int](), candidates[0].confidence
    for at, meaning in doubt.meanings.items():
        # A column or value costs a glance, but an unlikely formula is noise.
        is_formula = isinstance(meaning, Call) and not _is_value(meaning)
        if not is_formula or candidates[at].confidence >= _RIVAL_FORMULA * best:
            offered.setdefault(label_of(meaning, scene), at)
    _, *rivals = chances = [candidates[at].confidence for at in offered.values()]
    if max(rivals, default=-1) < _RIVAL * best or sum(chances) < _PLAUSIBLE:
        return reply
    are_columns = all(isinstance(doubt.meanings[at], Field) for at in offered.values())
    asked = scene.question.language.doubts["which_column" if are_columns else "which_meaning"]
    choices = [Sense(*choice) for choice in offered.items()]
    return replace(reply, clarification=Clarification(doubt.term, asked.format(x=doubt.term), choices))


def assumed_spans(parse: Parse, parsed: Parsed) -> Iterator[Span]:
    """What the query took words for that name nothing: an implied formula, or the one column that has no word."""
    query, scene, words = parse.query, parsed.scene, parsed.scene.question.words
    for span, formula in parsed.terms:
        if formula in parts(query):
            yield Span(words[span.start].start, words[span[-1]].end, formula)
    phrases, fields = _loose_phrases(parse.account, scene), _unnamed(parse.account, scene, parsed.terms)
    if len(phrases) == len(fields) == 1 and not _lists_unnamed_rows(query, scene):
        values = [part for part in parts(query) if _is_value(part) and _fields(part) == fields]
        yield Span(words[phrases[0].start].start, words[phrases[0][-1]].end, (values or fields)[0])
