"""A query in plain words."""

import math
from typing import Protocol, assert_never

from everask.language.labels import Label
from everask.language.language import Language
from everask.query import algebra as q
from everask.query.terms import number_text

Source = q.Selection | q.Test


class Namer(Protocol):
    def name(self, selection: q.Selection) -> str | None:
        """What to call the selection, if it stands for one named thing."""

    def label(self, iri: str) -> Label:
        """Of a property or class."""

    def kind(self, step: q.Step) -> str | None:
        """The class of everything that the step leads to, if there is one."""

    def has_twin(self, step: q.Step) -> bool:
        """Whether another step leads from the same things to the same class, as "from" and "to" do."""


def _date_text(number: float) -> str:
    """The start of a period; day 32 and month 13 begin the next month and year."""
    year = math.floor(number)
    month, day = divmod(round((number - year) * 10_000), 100)
    if day > 31:
        month, day = month + 1, 0
    if month > 12:
        year, month = year + 1, 0
    return "-".join([str(year), *(f"{part:02}" for part in (month, day) if part)])


def _named_period(bounds: tuple[tuple[q.Sign, float], ...]) -> str | None:
    """The year, month or day, if the bounds hold just one."""
    if [sign for sign, _ in bounds] != [">=", "<"]:
        return None
    (_, start), (_, end) = bounds
    steps = round((end - start) * 10_000)
    whole = steps in (1, 100, 10_000) and round(start * 10_000) % steps == 0
    return _date_text(start) if whole else None


class Wording:
    def __init__(self, namer: Namer, language: Language) -> None:
        self._namer, self._words = namer, language.wording

    def _say(self, template: str, **parts: str) -> str:
        return self._words[template].format(**parts)

    def query(self, query: q.Query) -> str:
        match query:
            case q.Count(source):
                return self._say("count", x=self.phrase(source, "every"))
            case q.Aggregate(function, source, step):
                return self._say(
                    function, p=self._namer.label(step.property).text, x=self._inner(source, "every")
                )
            case q.Ask(q.And((subject, *others))) if self._is_name(subject):
                rest = others[0] if len(others) == 1 else q.And(tuple(others))
                return self._say("holds", subject=self.phrase(subject), x=self.phrase(rest, "one"))
            case q.Ask(source):
                return self._say("exists", x=self.phrase(source))
        return self.phrase(query, "every")

    def label(self, iri: str) -> str:
        return self._namer.label(iri).text

    def condition(self, part: q.Selection) -> str:
        """What this part of a query adds to the parts inside it."""
        match part:
            case q.Follow(step, source) if step.inverse and not self._is_name(part):
                return self._step("inverse", step, source)
            case q.Follow(_, source) if self._is_name(source):
                return self.phrase(source)
            case q.Without(_, removed):
                return self._say("leaving_out", x=self._inner(removed))
            case q.Having(_, measure, test):
                return self._say("bounded", p=self._measure(measure), bounds=self.phrase(test))
            case q.Top(_, measure, largest):
                return self._say(
                    "measure_maximum" if largest else "measure_minimum", p=self._measure(measure, True)
                )
        return self.phrase(part)

    def _measure(self, measure: q.Measure, ranks: bool = False, among: q.Selection | None = None) -> str:
        """Where it `ranks`, a highest or lowest value is just the value. The caller also words `among`."""
        first, *rest = measure.path
        if len(rest) > 1 and rest[0].inverse:  # a total of what lies two steps away
            first, *rest = rest
        text = " ".join(
            self._namer.label(step.property).text
            for step in (rest if first.inverse and rest else measure.path)
        )
        if rest and rest[-1].inverse:  # a count of what lies two steps away
            text = self._namer.kind(rest[-1]) or text
        elif first.inverse:
            things = self._namer.kind(first) or self._say(
                "counted", clause=self._step("inverse", first, None)
            )
            if self._namer.kind(first) and self._namer.has_twin(first):
                things = self._say("by_way_of", x=things, p=self.label(first.property))
            text = self._say("measure_of", p=text, x=things) if rest else things
        function = "value" if ranks and measure.function in ("maximum", "minimum") else measure.function
        text = self._say(f"measure_{function}", p=text)
        if measure.within is None:
            return text
        is_said = among is not None and measure.within in q.subqueries(among)
        return self._say("within", p=text, x=self._words["those"] if is_said else self.phrase(measure.within))

    def _is_name(self, source: Source) -> bool:
        if isinstance(source, q.Or):
            return all(map(self._is_name, source.parts))
        return not isinstance(source, q.Test) and self._namer.name(source) is not None

    def _inner(self, source: Source, article: str = "any") -> str:
        """In brackets where a reader could not tell where it ends."""
        text = self.phrase(source, article)
        plain = self._is_name(source) or isinstance(source, q.Class | q.Test)
        chained = isinstance(source, q.Follow) and text.startswith(self._words["forward_noun"].split("{")[0])
        return text if plain or chained else f"({text})"

    def phrase(self, source: Source, article: str = "any") -> str:
        """`article` names the template for an unnamed member: every, any or one."""
        if not isinstance(source, q.Test) and (name := self._namer.name(source)) is not None:
            return name
        match source:
            case q.Entity() | q.Value():
                raise AssertionError("every constant has a name")
            case q.Anything():
                return self._words["something"]
            case q.Compare(()):
                return self._words["hole_n"]
            case q.Compare():
                return self._bounds(source)
            case q.Class(iri):
                return self._say(article, x=self._namer.label(iri).text)
            case q.Follow(step, q.Anything()) if not step.inverse and (
                kind := self._namer.kind(step.reversed())
            ):
                label = self._namer.label(step.property)
                return self._say(f"forward_{label.template}", p=label.text, x=self._say("any", x=kind))
            case q.Follow(step, inner) if not step.inverse:
                return self._step("forward", step, inner)
            case q.Follow():
                return self._described([source], article)
            case q.And(parts):
                return self._described(list(parts), article)
            case q.Or(parts):
                return self._words["or"].join(dict.fromkeys(map(self._inner, parts)))
            case q.Without(kept, removed):
                return self._say("without", x=self.phrase(kept, article), removed=self._inner(removed))
            case q.Than(sign, reference, dates):
                limit = (
                    self.query(reference) if isinstance(reference, q.Aggregate) else self._inner(reference)
                )
                return self._say(f"{'date' if dates else 'number'} {sign}", x=limit)
            case q.Containing(text, place):
                return self._say(f"containing_{place}", x=text)
            case q.Having(members, measure, test):
                return self._say(
                    "having",
                    x=self._inner(members, article),
                    p=self._measure(measure, among=members),
                    bounds=self.phrase(test),
                )
            case q.Top(members, measure, largest, size, alone):
                which = self._say("the_nth" if alone else "the_one" if size == 1 else "the_few", n=str(size))
                template = ("largest" if largest else "smallest") + "_date" * measure.dates
                return self._say(
                    template,
                    which=which,
                    p=self._measure(measure, True, members),
                    x=self._inner(members, "every"),
                )
        assert_never(source)

    def _bounds(self, test: q.Compare) -> str:
        text, kind = (_date_text, "date") if test.dates else (number_text, "number")
        period = _named_period(test.bounds) if test.dates else None
        said = [("=", period)] if period else [(sign, text(bound)) for sign, bound in test.bounds]
        return self._words["and"].join(
            self._say(f"{kind} {sign}", x=self._in_any_year(x) if test.in_any_year else x) for sign, x in said
        )

    def _in_any_year(self, date: str) -> str:
        _, month, *day = date.split("-") if "-" in date else ("", "12", "31")
        name = self._words["months"].split()[int(month) - 1]
        return self._say("day_of_month", x=name, n=str(int(day[0]))) if day else name

    def _step(self, way: str, step: q.Step, source: Source | None) -> str:
        label = self._namer.label(step.property)
        form = label.template
        if (way, form) == ("inverse", "noun") and isinstance(source, q.Anything):
            return self._say("has_noun", p=label.text)
        return self._say(
            f"{way}_{form}", p=label.text, x=self._inner(source) if source else self._words["it"]
        )

    def _described(self, parts: list[q.Selection], article: str) -> str:
        """One part as the noun and the others as its clauses."""

        def is_clause(part: q.Selection) -> bool:
            return isinstance(part, q.Follow) and part.step.inverse and not self._is_name(part)

        parts = sorted(
            parts, key=lambda part: (is_clause(part), not self._is_name(part), not isinstance(part, q.Class))
        )
        if is_clause(parts[0]):
            kinds = (self._namer.kind(part.step) for part in parts if isinstance(part, q.Follow))
            kind = next(filter(None, kinds), None) if article != "one" else None
            head = self._say(article, x=kind) if kind else self._words[f"{article}_thing"]
        else:
            head = self._inner(parts.pop(0), article)
        clauses = (
            self._step("inverse", part.step, part.source)
            if isinstance(part, q.Follow) and is_clause(part)
            else self._say("is", x=self._inner(part))
            for part in parts
        )
        return self._say("described", x=head, clauses=self._words["and"].join(clauses))
