"""The algebra as SPARQL 1.1 that any engine can run on the user's own data."""

import re
from itertools import count, pairwise
from typing import assert_never

from everask.engines.graph import rdf
from everask.query import algebra as q
from everask.query.terms import DATE, DATE_AS_NUMBER, DATE_IN_YEAR

_PREFIXES = {"rdfs": rdf.RDFS, "xsd": rdf.XSD}
_NOT_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')
_LANGUAGE_TAG = re.compile(r"[a-zA-Z]+(-[a-zA-Z0-9]+)*")
_FUNCTIONS = {"sum": "SUM", "average": "AVG", "maximum": "MAX", "minimum": "MIN"}
_TEXT_TESTS = {"anywhere": "CONTAINS", "start": "STRSTARTS", "end": "STRENDS"}
Lines = list[str]


def to_sparql(query: q.Query) -> str:
    writer = _Writer()
    lines = writer.query(query)
    return "\n".join([f"PREFIX {name}: <{_PREFIXES[name]}>" for name in sorted(writer.prefixes)] + lines)


def to_subquery(query: q.Query) -> str:
    """A SELECT of ?o that needs no prefixes."""
    return "\n".join(_Writer(prefixed=False, answer="?o").query(query))


def _block(opening: str, lines: Lines, closing: str = "}") -> Lines:
    return [f"{opening} {{".lstrip(), *(f"  {line}" for line in lines), closing]


def _string(text: str) -> str:
    # Some engines expand \u escapes before they parse, so a backslash is never left before a u.
    quoted = rdf.encode(q.Value(text))
    return re.sub(r"\\\\([uU])?", lambda m: f"\\\\\\U{ord(m[1]):08X}" if m[1] else m[0], quoted)


def constant(term: object) -> str | None:
    """A term's SPARQL form. Real dumps hold IRIs and language tags that have none."""
    if isinstance(term, q.Entity):
        return None if _NOT_IN_IRI.search(term.iri) else f"<{term.iri}>"
    if not isinstance(term, q.Value):
        return None
    if term.language:
        return f"{_string(term.text)}@{term.language}" if _LANGUAGE_TAG.fullmatch(term.language) else None
    if term.datatype:
        return None if _NOT_IN_IRI.search(term.datatype) else f"{_string(term.text)}^^<{term.datatype}>"
    return _string(term.text)


def _equals(variable: str, term: q.Entity | q.Value) -> str:
    if written := constant(term):
        return f"sameTerm({variable}, {written})"
    return f"STR({variable}) = {_string(term.iri if isinstance(term, q.Entity) else term.text)}"


class _Writer:
    def __init__(self, prefixed: bool = True, answer: str = "?answer") -> None:
        self._numbers, self._prefixed, self._answer = count(1), prefixed, answer
        self.prefixes: set[str] = set()

    def _fresh(self, stem: str = "x") -> str:
        return f"?{stem}{next(self._numbers)}"

    def _name(self, prefix: str, name: str) -> str:
        self.prefixes.add(prefix)
        return f"{prefix}:{name}" if self._prefixed else f"<{_PREFIXES[prefix]}{name}>"

    def query(self, query: q.Query) -> Lines:
        match query:
            case q.Ask(source):
                return _block("ASK", self._bind(source, "?x"))
            case q.Count() | q.Aggregate():
                return self._figure(query, self._answer)
        return _block(f"SELECT DISTINCT {self._answer} WHERE", self._bind(query, self._answer))

    def _figure(self, figure: q.Count | q.Aggregate, name: str) -> Lines:
        if isinstance(figure, q.Aggregate):
            return self._aggregate(figure, name)
        member = self._fresh()
        return _block(f"SELECT (COUNT(DISTINCT {member}) AS {name}) WHERE", self._bind(figure.source, member))

    def _aggregate(self, query: q.Aggregate, name: str) -> Lines:
        member, value, number = self._fresh(), self._fresh("value"), self._fresh("number")
        facts = self._bind(query.source, member) + self._path(member, (query.step,), value)
        body = _block("", _block(f"SELECT DISTINCT {member} {value} WHERE", facts)) + self._magnitude(
            value, number, False
        )
        # Virtuoso refuses HAVING without GROUP BY.
        size = self._fresh("size")
        figures = f"SELECT ({_FUNCTIONS[query.function]}({number}) AS {name}) (COUNT(*) AS {size}) WHERE"
        return _block(f"SELECT {name} WHERE", [*_block("", _block(figures, body)), f"FILTER({size} > 0)"])

    def _bind(self, selection: q.Selection, variable: str) -> Lines:
        """A pattern that binds the variable to each member."""
        match selection:
            case q.Entity() | q.Value():
                if written := constant(selection):
                    return [f"VALUES {variable} {{ {written} }}"]
                link, other = self._fresh("p"), self._fresh()
                used = f"{{ {other} {link} {variable} }} UNION {{ {variable} {link} {other} }}"
                return _block("", [used, f"FILTER({_equals(variable, selection)})"])
            case q.Class(iri):
                kind, condition = self._iri(iri)
                return [f"{variable} a/{self._name('rdfs', 'subClassOf')}* {kind} .", *condition]
            case q.Follow(step, source):
                return self._follow(step, source, variable)
            case q.And(parts):
                return [line for part in parts for line in self._bind(part, variable)]
            case q.Or(parts):
                constants = [written for part in parts if (written := constant(part))]
                if len(constants) == len(parts):
                    return [f"VALUES {variable} {{ {' '.join(constants)} }}"]
                branches = [
                    _block("UNION" if i else "", self._bind(p, variable)) for i, p in enumerate(parts)
                ]
                return _block("", [line for branch in branches for line in branch])
            case q.Without(source, q.Entity() | q.Value() as removed):
                return [*self._bind(source, variable), f"FILTER(!({_equals(variable, removed)}))"]
            case q.Without(source, removed):
                return _block(
                    "", self._bind(source, variable) + _block("MINUS", self._bind(removed, variable))
                )
            case q.Top():
                return self._top(selection, variable)
            case q.Having(source, measure, test):
                score = self._fresh("score")
                tests = [f"FILTER({score} {sign} {_double(bound)})" for sign, bound in test.bounds]
                return _block("", self._scores(source, measure, variable, score) + tests)
        assert_never(selection)

    def _iri(self, iri: str) -> tuple[str, Lines]:
        if written := constant(q.Entity(iri)):
            return written, []
        variable = self._fresh("iri")
        return variable, [f"FILTER({_equals(variable, q.Entity(iri))})"]

    def _path(self, start: str, path: q.Path, end: str) -> Lines:
        stops = [start, *(self._fresh() for _ in path[1:]), end]
        lines = []
        for here, step, there in zip(stops, path, stops[1:], strict=False):
            link, condition = self._iri(step.property)
            lines += [f"{there} {link} {here} ." if step.inverse else f"{here} {link} {there} .", *condition]
        return lines

    def _follow(self, step: q.Step, source: q.Selection | q.Test, variable: str) -> Lines:
        if written := constant(source):
            return self._path(written, (step,), variable)
        start = self._fresh()
        link = self._path(start, (step,), variable)
        if isinstance(source, q.Anything):
            return link
        if isinstance(source, q.Compare):
            value = self._cast(start, source.dates, DATE_IN_YEAR if source.in_any_year else DATE_AS_NUMBER)
            return link + [f"FILTER({value} {sign} {_double(bound)})" for sign, bound in source.bounds]
        if isinstance(source, q.Containing):
            holds = f"{_TEXT_TESTS[source.place]}(LCASE(STR({start})), {_string(source.text)})"
            return [*link, f"FILTER(isLiteral({start}) && {holds})"]
        if isinstance(source, q.Than):
            limit = self._fresh("limit")
            return [
                *_block("", self._limit(source, limit)),
                *link,
                f"FILTER({self._cast(start, source.dates)} {source.sign} {limit})",
            ]
        return self._bind(source, start) + link

    def _limit(self, than: q.Than, name: str) -> Lines:
        if isinstance(than.reference, q.Aggregate):
            return self._aggregate(than.reference, name)
        value, number = self._fresh("value"), self._fresh("number")
        body = self._bind(than.reference, value) + self._magnitude(value, number, than.dates)
        return _block(f"SELECT ({'MAX' if '>' in than.sign else 'MIN'}({number}) AS {name}) WHERE", body)

    def _cast(self, variable: str, dates: bool, form: str = DATE_AS_NUMBER) -> str:
        text, double = f"STR({variable})", self._name("xsd", "double")
        return f'{double}(REPLACE({text}, "{DATE.pattern}", "{form}"))' if dates else f"{double}({text})"

    def _magnitude(self, value: str, number: str, dates: bool) -> Lines:
        return [f"BIND({self._cast(value, dates)} AS {number})", f"FILTER(BOUND({number}))"]

    def _scores(self, source: q.Selection, measure: q.Measure, member: str, score: str) -> Lines:
        """Binds each member that has the measure, with its figure."""
        stops = [self._fresh() for _ in measure.path]
        ways = Lines()
        for index, (here, there) in enumerate(pairwise([member, *stops])):
            ways += self._path(here, measure.path[index : index + 1], there)
            ways += self._bind(measure.within, there) if measure.within and index == measure.depth else []
        members = _block("", _block(f"SELECT DISTINCT {member} WHERE", self._bind(source, member)))
        ways = _block("", _block(f"SELECT DISTINCT {member} {' '.join(stops)} WHERE", ways))
        if measure.function == "count":
            figure, body = f"COUNT(DISTINCT {stops[-1]})", members + _block("OPTIONAL", ways)
        else:
            number = self._fresh("number")
            figure = f"{_FUNCTIONS[measure.function]}({number})"
            body = members + ways + self._magnitude(stops[-1], number, measure.dates)
        return _block(
            "", _block(f"SELECT {member} ({figure} AS {score}) WHERE", body, f"}} GROUP BY {member}")
        )

    def _top(self, top: q.Top, variable: str) -> Lines:
        score, rival, last = self._fresh("score"), self._fresh("score"), self._fresh("last")
        order, worst, sign = ("DESC", "MIN", ">=") if top.largest else ("ASC", "MAX", "<=")
        rivals = self._scores(top.source, top.measure, self._fresh(), rival)
        cut = f"OFFSET {top.size - 1} LIMIT 1" if top.alone else f"LIMIT {top.size}"
        opening, sign = (
            (f"SELECT DISTINCT {rival} WHERE", "=") if top.alone else (f"SELECT {rival} WHERE", sign)
        )
        best = _block("", _block(opening, rivals, f"}} ORDER BY {order}({rival}) {cut}"))
        body = _block("", _block(f"SELECT ({worst}({rival}) AS {last}) WHERE", best))
        body += [*self._scores(top.source, top.measure, variable, score), f"FILTER({score} {sign} {last})"]
        return _block("", _block(f"SELECT DISTINCT {variable} WHERE", body))


def _double(number: float) -> str:
    """A fraction is written as a double: as a decimal it would differ from the cast value."""
    text = repr(number)
    return f"{number:.0f}" if number.is_integer() else text if "e" in text else f"{text}e0"
