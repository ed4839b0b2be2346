"""A confirmed `Select` as a template: its question's wording, with a typed slot for each value, number and period."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from everask.answering.analysis import Analysis
from everask.answering.memory import constants
from everask.answering.memory.anchoring.cells import Cells, cells_in, columns_holding
from everask.answering.memory.bank import form_of
from everask.answering.memory.constants import Ways
from everask.answering.memory.similarity import Form
from everask.language.quantities import Quantity
from everask.language.question import Question
from everask.language.tokens import fold, words
from everask.query import codec
from everask.query.anchors import Anchors
from everask.query.relational import Call, Constant, Field, Row, Select

VALUE, TEXT = "value", "text"
_LONGEST_SLOT = 12
_IGNORED = re.compile(r"\bthe\b|[\s,，]|[\s?.!。]+$")


class Slot(NamedTuple):
    ways: tuple[tuple[str, str], ...]
    """The constants that it fills, each after the name of the way in which it is written."""
    table: str = ""
    column: str = ""
    """For a value."""
    kind: str = ""
    """For a number or period, its comparison and unit; for a text, its number of words."""
    scale: float = 1
    """Of a column that is kept in thousands or the like. From there on, a number would have to be converted."""


class SelectTemplate(NamedTuple):
    pieces: tuple[str, ...]
    """The text before each slot, and after the last."""
    slots: tuple[Slot, ...]
    query: str
    form: Form
    weight: float
    """1, or less if its answer may have fitted by chance; negative for a query that was wrong."""

    @property
    def wording(self) -> tuple[str, ...]:
        return tuple(map(wording, self.pieces))

    @classmethod
    def from_json(cls, stored: list[Any]) -> "SelectTemplate":
        pieces, slots, query, form, weight = stored
        slots = (Slot(tuple(map(tuple, ways)), *rest) for ways, *rest in slots)
        return cls(tuple(pieces), tuple(slots), query, tuple(form), weight)


class Filling(NamedTuple):
    ways: Ways
    field: Field | None = None
    """Given if the value is another column's than the slot's."""
    is_shared: bool = False
    """Whether it is a name that several rows have."""


def _numbers(question: Question) -> list[Quantity]:
    return [*question.sizes, *question.quantities]


def _kind(quantity: Quantity) -> str:
    return f"{quantity.sign} {quantity.unit} {quantity.age:d}"


def wording(text: str) -> str:
    """Without what never changes a question's meaning."""
    return _IGNORED.sub("", fold(text))


def masked(analysis: Analysis) -> Form:
    covered = {at for span in _constants_said(analysis) for at in span}
    return form_of(analysis.question, sum(1 << at for at in covered))


def _constants_said(analysis: Analysis) -> list[range]:
    """The spans of the question's names, numbers and dates, in order."""
    spans = [mention.span for mention in analysis.clear] + [q.span for q in _numbers(analysis.question)]
    return sorted(dict.fromkeys(spans), key=lambda span: span.start)


def _opening(question: Question) -> int:
    """Where the question starts, after any "please tell me"."""
    return question.words[question.start].start if 0 < question.start < len(question.words) else 0


class Slots:
    """Finds a template's slots in one question, and fills them from it."""

    def __init__(self, analysis: Analysis, cells: Cells) -> None:
        self._analysis, self._question, self._cells = analysis, analysis.question, cells
        self._between = cache(lambda start, stop: wording(analysis.question.text[start:stop]))

    def template(self, select: Select, stored: str, weight: float) -> SelectTemplate:
        question, slots = self._question, dict[range, Slot]()
        for span, slot in (*self._values(select), *self._quantities(select)):
            if span.start >= question.start and not any(set(span) & set(other) for other in slots):
                slots[span] = slot
        spans = sorted(slots, key=lambda span: span.start)
        starts = [_opening(question), *(question.words[span[-1]].end for span in spans)]
        stops = [*(question.words[span.start].start for span in spans), len(question.text)]
        pieces = tuple(question.text[start:stop] for start, stop in zip(starts, stops, strict=True))
        return SelectTemplate(
            pieces, tuple(map(slots.__getitem__, spans)), stored, masked(self._analysis), weight
        )

    def covers(self, template: SelectTemplate) -> bool:
        """Whether each name, number and date in the question fills a slot."""
        filled = {at for spans in self.alignments(template) for span in spans for at in span}
        return all(span[-1] in filled for span in _constants_said(self._analysis))

    def _spelling(self, text: str) -> list[range]:
        """The spans that spell the text."""
        question, letters = self._question, "".join(words(text))
        size = len(question.words)
        spans = (range(at, stop) for at in range(size) for stop in range(at + 1, size + 1)[:_LONGEST_SLOT])
        return [span for span in spans if "".join(question.words[at].typed for at in span) == letters]

    def _values(self, select: Select) -> Iterator[tuple[range, Slot]]:
        for part in dict.fromkeys(codec.parts(select)):
            for field, value in cells_in(part):
                if isinstance(value.value, str):
                    slot = Slot(((VALUE, constants.spelled(value)),), field.table, field.column)
                    spans = [*(m.span for m in self._analysis.mentions), *self._spelling(value.value)]
                    fitting = (s for s in spans if (f := self._value(s, field)) and f.ways[VALUE] == value)
                    yield from [(span, slot) for span in fitting][:1]
            match part:
                case Call("contains" | "starts" | "ends", (_, Constant(str(text)) as value)):
                    for span in self._spelling(text)[:1]:
                        if fold(self._question.quote(span)) == fold(text):
                            yield span, Slot(((TEXT, constants.spelled(value)),), kind=str(len(span)))

    def _quantities(self, select: Select) -> Iterator[tuple[range, Slot]]:
        question = self._question
        used = [
            (quantity, constants.ways_used(select, quantity, question)) for quantity in _numbers(question)
        ]
        claims = [(name == constants.LIMIT, c) for _, ways in used for name, c in ways.items()]
        # A date that nobody said may hang on one that was said, in a way that is not known.
        has_loose_date = bool(constants.dates_in(select) - {constant for _, constant in claims})
        columns = (self._cells.column(part) for part in codec.parts(select) if isinstance(part, Field))
        scale = max((column.scale for column in columns if column), default=1)
        for quantity, ways in used:
            is_own = all(claims.count((name == constants.LIMIT, c)) == 1 for name, c in ways.items())
            if ways and is_own and not (has_loose_date and any(map(constants.is_date, ways.values()))):
                written = tuple((name, constants.spelled(constant)) for name, constant in ways.items())
                is_figure = constants.LIMIT not in ways and not any(map(constants.is_date, ways.values()))
                yield quantity.span, Slot(written, kind=_kind(quantity), scale=scale if is_figure else 1)

    def alignments(self, template: SelectTemplate) -> Iterator[list[range]]:
        """The spans that stand in the slots, where the rest of the question is the template's wording."""
        said, pieces = self._question.words, template.wording

        def from_here(position: int, first: int, spans: list[range]) -> Iterator[list[range]]:
            piece = pieces[len(spans)]
            if len(spans) == len(template.slots):
                yield from [spans] * (self._between(position, len(self._question.text)) == piece)
                return
            for start in range(first, len(said)):
                if self._between(position, said[start].start) == piece:
                    for last in range(start, len(said))[:_LONGEST_SLOT]:
                        yield from from_here(said[last].end, last + 1, [*spans, range(start, last + 1)])

        return from_here(_opening(self._question), self._question.start, [])

    def loosely(self, template: SelectTemplate) -> list[Filling] | None:
        """Each slot from the first words that fit it, wherever they stand."""
        free, found = _constants_said(self._analysis), []
        for slot in template.slots:
            options = [(span, filling) for span in free if (filling := self.filling(slot, span))]
            if not options:
                return None
            taken, filling = min(options, key=lambda option: option[1].field is not None)
            free = [span for span in free if not set(span) & set(taken)]
            found.append(filling)
        return found

    def filling(self, slot: Slot, span: range) -> Filling | None:
        question, names = self._question, [name for name, _ in slot.ways]
        if names == [VALUE]:
            field = Field(slot.table, slot.column)
            return self._value(span, field) or self._value_elsewhere(span, field)
        if names == [TEXT]:
            return Filling({TEXT: Constant(question.quote(span))}) if str(len(span)) == slot.kind else None
        for quantity in _numbers(question):
            if quantity.span == span and _kind(quantity) == slot.kind:
                ways = constants.in_place_of(names, quantity, question)
                return Filling(ways) if ways and not max(quantity.number or [0]) >= slot.scale > 1 else None
        return None

    def _nodes(self, span: range) -> list[int]:
        """What the words name, unless that is only a guess."""
        mentions = [m for m in self._analysis.mentions if m.span == span and m.fit > 0.6]
        best = max((mention.fit for mention in mentions), default=0)
        return [node for mention in mentions if mention.fit > best - 0.01 for node in mention.nodes[:5]]

    def _value(self, span: range, field: Field) -> Filling | None:
        labels = self._analysis.graph.labels
        for texts in ({labels.term(node).label for node in self._nodes(span)}, {self._question.quote(span)}):
            if found := {value for text in texts for value in self._cells.spellings(field, text)}:
                value = found.pop()
                return None if found else Filling({VALUE: value}, None, self._cells.is_shared(field, value))
        return None

    def _value_elsewhere(self, span: range, field: Field) -> Filling | None:
        """In the one other column of the table that has it."""
        others = [
            f for f in columns_holding(self._nodes(span), self._analysis.graph) if f.table == field.table
        ]
        filling = self._value(span, others[0]) if len(others) == 1 else None
        return filling._replace(field=others[0]) if filling else None


def filled(template: SelectTemplate, fillings: Sequence[Filling]) -> str:
    """The stored query, with the new constants."""
    select = codec.loads(template.query)
    assert isinstance(select, Select)
    new, limits = dict[str, constants.Written](), dict[str, constants.Written]()
    for slot, filling in zip(template.slots, fillings, strict=True):
        for name, old in slot.ways:
            (limits if name == constants.LIMIT else new)[old] = filling.ways[name]
        if filling.field:
            select = _in_column(select, slot, filling.field.column)
    anchors = codec.anchors_of(template.query) or Anchors()
    anchors = replace(anchors, constants=[said for said in anchors.constants if said.constant not in new])
    return codec.dumps(constants.with_constants(select, new, limits), anchors)


def _in_column(select: Select, slot: Slot, column: str) -> Select:
    def change(part: Any) -> Any:
        cells = cells_in(part)
        if (
            len(cells) != 1
            or cells[0][0].column != slot.column
            or constants.spelled(cells[0][1]) != slot.ways[0][1]
        ):
            return part
        moved = (Field(a.table, column, a.via) if isinstance(a, Field | Row) else a for a in part.arguments)
        return Call(part.function, tuple(moved))

    return codec.rewritten(select, change)
