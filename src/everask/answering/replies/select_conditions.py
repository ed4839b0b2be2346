"""The parts of a relational reading, and the query that results from dropping or changing one."""

from contextlib import suppress
from dataclasses import dataclass, replace

from everask.answering.answerer import Answerer
from everask.answering.replies.conditions import MOST_OPTIONS, Change, Conditions, Edit, Offer, chosen
from everask.answering.replies.typed_conditions import date_test, number_test
from everask.engines.sql.relations import relations_of
from everask.errors import EveraskError
from everask.language.language import Language
from everask.language.tokens import words
from everask.query import algebra as q
from everask.query.checks import COMPARISONS, NUMBERS, conjuncts, has_aggregate, own_parts, type_of
from everask.query.clauses import all_of
from everask.query.comparison import answer_key
from everask.query.figures import units_of
from everask.query.patterns import swapped
from everask.query.relational import Aggregate, Call, Constant, Expression, Field, Row, Select
from everask.query.terms import Term
from everask.query.to_sql import to_sql
from everask.query.wording_select import Part, SelectWording, shown_measures

_SUMMARIES = ("sum", "mean", "median", "maximum", "minimum")
_PERIODS = ("day", "week", "month", "quarter", "year", "weekday")
_TEXT_TESTS = ("contains", "starts", "ends", "like")
_MOST_ROWS = 1_000_000


@dataclass(frozen=True)
class SelectCondition:
    part: Part
    change: Change | None
    dropped: Select | None
    """The whole query without it, where that leaves a question."""


def _test_of(condition: Expression | None) -> Call | None:
    """The comparison of something with values that were said, also under a "not"."""
    match condition:
        case Call("not", (inner,)):
            return _test_of(inner)
        case Call(name, (subject, *values)) if name in COMPARISONS or name in _TEXT_TESTS:
            is_open = isinstance(subject, Constant) or (name == "in" and isinstance(values[0], Select))
            return None if is_open else condition
    return None


class SelectConditions:
    """Every part is a condition here: each measure, key and test, and the order."""

    def __init__(self, query: Select, answerer: Answerer, language: Language) -> None:
        self._query, self._answerer, self._language = query, answerer, language
        self._model = relations_of(answerer.graph).model
        self._wording = SelectWording(self._model, language)
        self.all = [
            SelectCondition(part, self._change(part), self._checked(self._without(part)))
            for part in self._wording.parts(query)
        ]

    def text(self, condition: SelectCondition) -> str:
        return condition.part.text

    def _checked(self, query: Select | None) -> Select | None:
        with suppress(EveraskError):
            if query and (query.keys or query.measures) and query != self._query:
                to_sql(query, self._model)
                return query
        return None

    def _change(self, part: Part) -> Change | None:
        if part.kind == "order":
            return "limit" if not self._query.order else "order" if self._query.limit is None else "ranking"
        if part.kind in ("measure", "key"):
            return "column" if self._alternatives(part) else None
        if not (test := _test_of(part.expression)):
            return None
        subject = test.arguments[0]
        if test.function in _TEXT_TESTS:
            return "text"
        if self._wording.is_date(self._date_in(subject)):
            return "date"
        if type_of(subject, self._model) in NUMBERS:
            return "number"
        return "name" if test.function in ("=", "<>", "in") and not has_aggregate(subject) else None

    @staticmethod
    def _date_in(subject: Expression) -> Expression:
        return subject.arguments[0] if isinstance(subject, Call) and subject.function == "year" else subject

    def _without(self, part: Part) -> Select | None:
        query, gone = self._query, part.expression
        unranked = replace(
            query,
            measures=shown_measures(query),
            order=(),
            limit=None,
            limit_per=(),
            offset=0,
            with_ties=False,
        )
        match part.kind:
            case "condition":
                return replace(query, where=all_of(test for test in conjuncts(query.where) if test != gone))
            case "having":
                return replace(query, having=all_of(test for test in conjuncts(query.having) if test != gone))
            case "measure":
                return replace(query, measures=tuple(m for m in query.measures if m != gone))
            case "key" if len(query.keys) == 1:
                return replace(unranked, keys=(), having=None)
            case "key":
                return replace(
                    query,
                    keys=tuple(key for key in query.keys if key != gone),
                    order=tuple(order for order in query.order if order.by != gone),
                    limit_per=tuple(key for key in query.limit_per if key != gone),
                )
        return unranked

    def _fields(self, like: Field | Row, *roles: str) -> list[Field]:
        columns = self._model.table(like.table).columns
        return [Field(like.table, c.name, like.via) for c in columns if c.role in roles or not roles]

    def _alternatives(self, part: Part) -> dict[str, Expression]:
        """What a measure or key could be instead, by its words, likeliest first."""
        found: list[Expression] = []
        match part.expression:
            case Aggregate(name, (argument,)) as old if name in _SUMMARIES:
                others = _SUMMARIES[-2:] if self._wording.is_date(argument) else _SUMMARIES
                found += [replace(old, function=other) for other in others]
                if isinstance(argument, Field):
                    role = "date" if self._wording.is_date(argument) else "measure"
                    fields = self._fields(argument, role)
                    found += [replace(old, arguments=(field,)) for field in fields]
                    found += [
                        replace(old, function=f, arguments=(field,)) for field in fields for f in others
                    ]
            case Aggregate("count", (Row() as row,)) as old:
                found += [replace(old, function="sum", arguments=(f,)) for f in self._fields(row, "measure")]
            case Call(name, (Field() as date,)) if name in _PERIODS:
                found += [Call(other, (date,)) for other in _PERIODS]
                found += [Call(name, (field,)) for field in self._fields(date, "date")]
                found += self._fields(date, "dimension")
            case Field() | Row() as old:
                found += [*self._fields(old, "dimension") * (part.kind == "key"), *self._fields(old)]
        taken = {part.expression, *self._query.keys, *self._query.measures}
        return {self._wording.phrase(new): new for new in found if new not in taken}

    def _values(self, subject: Expression, where: Expression | None = None) -> list[Constant]:
        """Those of a column, or one more than can be offered."""
        listed = Select(
            keys=(subject,), where=all_of([where, Call("known", (subject,))]), limit=MOST_OPTIONS + 2
        )
        return [Constant(row[0]) for row in self._answerer.run(listed).rows]

    def offers(self) -> list[Offer]:
        return [Offer(self.text(c), bool(c.dropped), c.change, self.options(c)) for c in self.all]

    def options(self, condition: SelectCondition) -> list[Term]:
        """What it could be changed to: other measures or keys, or a column's other values if they are few."""
        labels = []
        if condition.change == "column":
            labels = list(self._alternatives(condition.part))[:MOST_OPTIONS]
        elif condition.change == "name" and (test := _test_of(condition.part.expression)):
            with suppress(EveraskError):
                if len(values := self._values(test.arguments[0])) <= MOST_OPTIONS + 1:
                    labels = [self._wording.phrase(v) for v in values if v not in test.arguments]
        return [Term(label, label) for label in labels]

    def edited(self, edit: Edit) -> Select:
        condition = chosen(self.all, edit)
        if edit.to is None and condition.dropped:
            return condition.dropped
        changed = (
            self._changed(condition, edit.to.strip()) if edit.to is not None and condition.change else None
        )
        if changed is None:
            verb = "dropped" if edit.to is None else "changed"
            raise EveraskError(f'"{self.text(condition)}" cannot be {verb}. Give the right answer instead.')
        to_sql(changed, self._model)  # raises unless its types, joins and dates are sound
        return changed

    def _changed(self, condition: SelectCondition, to: str) -> Select:
        query, part = self._query, condition.part
        if part.kind == "order":
            return self._reordered(to)
        if test := _test_of(part.expression) if part.kind in ("condition", "having") else None:
            clause = "where" if part.kind == "condition" else "having"
            new = swapped(part.expression, test, self._retested(test, condition, to))
            tests = (new if old == part.expression else old for old in conjuncts(getattr(query, clause)))
            return replace(query, **{clause: all_of(tests)})  # type: ignore[arg-type]
        # The conditions on rows keep their columns.
        changed: Select = swapped(replace(query, where=None), part.expression, self._column(part, to))
        return replace(changed, where=query.where)

    def _refusal(self, problem: str, text: str, **details: str) -> EveraskError:
        return EveraskError(self._language.problems[problem].format(x=text[:60], **details))

    def _reordered(self, to: str) -> Select:
        query = self._query
        if to.lower() == "reverse" and query.order:
            first = replace(query.order[0], descending=not query.order[0].descending)
            return replace(query, order=(first, *query.order[1:]))
        numbers = [said.number[0] for said in self._answerer.analyse(to).question.quantities if said.number]
        if not numbers or not 1 <= numbers[0] <= _MOST_ROWS or numbers[0] % 1:
            raise self._refusal("no_limit", to)
        return replace(query, limit=int(numbers[0]))

    def _column(self, part: Part, to: str) -> Expression:
        """By its words, its heading, or the name of the column in it."""
        alternatives = self._alternatives(part)
        names = [*alternatives.items()]
        names += [(self._wording.headings([new])[0], new) for new in alternatives.values()]
        names += [
            (name, new)
            for new in alternatives.values()
            for field in own_parts([new])
            if isinstance(field, Field)
            for name in (field.column, self._wording.phrase(field))
        ]
        if found := next((new for name, new in names if answer_key(name) == answer_key(to)), None):
            return found
        raise self._refusal("no_column", to, options=", ".join(list(alternatives)[:MOST_OPTIONS]))

    def _retested(self, test: Call, condition: SelectCondition, to: str) -> Call:
        subject = test.arguments[0]
        if condition.change == "text":
            if not to:
                raise EveraskError(f'"" cannot replace "{self.text(condition)}". Type a word or more.')
            return Call(test.function, (subject, Constant(to)))
        if condition.change == "name":
            return Call("<>" if test.function == "<>" else "=", (subject, self._value(subject, to)))
        typed = self._answerer.analyse(to).question
        if condition.change == "date":
            found = date_test(typed, test, self._date_in(subject))
        else:
            label = list(words(self._wording.phrase(subject)))
            found = number_test(typed, test, units_of(subject, self._model), label)
        if found is None:
            raise self._refusal(f"no_{condition.change}", to)
        return found

    def _value(self, subject: Expression, text: str) -> Constant:
        """As the data spells it."""
        if type_of(subject, self._model) == "boolean":
            found = [Constant(answer_key(text) == "true")] * (answer_key(text) in ("true", "false"))
        else:
            found = self._values(subject, Call("=", (subject, Constant(text))))
        if not found:
            raise self._refusal("no_peer", text, p=self._wording.phrase(subject))
        return Constant(text) if len(found) > 1 else found[0]


def conditions_of(
    query: q.Query | Select, answerer: Answerer, language: Language
) -> Conditions | SelectConditions:
    if isinstance(query, Select):
        return SelectConditions(query, answerer, language)
    return Conditions(query, answerer, language)
