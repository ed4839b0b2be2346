"""The algebra as SPARQL 1.1 that any engine can run on the user's own data."""

import re
from itertools import count
from typing import assert_never

from everask.graph import rdf
from everask.query import algebra as q
from everask.query.terms import DATE, DATE_AS_NUMBER

_PREFIXES = {"rdfs": rdf.RDFS, "xsd": rdf.XSD}
_NOT_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')
_LANGUAGE_TAG = re.compile(r"[a-zA-Z]+(-[a-zA-Z0-9]+)*")
Lines = list[str]


def to_sparql(query: q.Query) -> str:
    writer = _Writer()
    lines = writer.query(query)
    return "\n".join([f"PREFIX {name}: <{_PREFIXES[name]}>" for name in sorted(writer.prefixes)] + lines)


def _block(opening: str, lines: Lines, closing: str = "}") -> Lines:
    return [f"{opening} {{".lstrip(), *(f"  {line}" for line in lines), closing]


def _string(text: str) -> str:
    # Some engines expand \u escapes before they parse, so a backslash is never left before a u.
    quoted = rdf.encode(q.Value(text))
    return re.sub(r"\\\\([uU])?", lambda m: f"\\\\\\U{ord(m[1]):08X}" if m[1] else m[0], quoted)


def _constant(term: object) -> str | None:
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
    if constant := _constant(term):
        return f"sameTerm({variable}, {constant})"
    return f"STR({variable}) = {_string(term.iri if isinstance(term, q.Entity) else term.text)}"


class _Writer:
    def __init__(self) -> None:
        self._numbers = count(1)
        self.prefixes: set[str] = set()

    def _fresh(self, stem: str = "x") -> str:
        return f"?{stem}{next(self._numbers)}"

    def query(self, query: q.Query) -> Lines:
        match query:
            case q.Count(source):
                return _block("SELECT (COUNT(DISTINCT ?x) AS ?answer) WHERE", self._bind(source, "?x"))
            case q.Ask(source):
                return _block("ASK", self._bind(source, "?x"))
            case q.Aggregate(function, source, step):
                facts = self._bind(source, "?x") + self._path("?x", (step,), "?value")
                body = _block("", _block("SELECT DISTINCT ?x ?value WHERE", facts))
                body += self._magnitude("?value", "?number", dates=False)
                name = "SUM" if function == "sum" else "AVG"
                return _block(f"SELECT ({name}(?number) AS ?answer) WHERE", body, "} HAVING (COUNT(*) > 0)")
        return _block("SELECT DISTINCT ?answer WHERE", self._bind(query, "?answer"))

    def _bind(self, selection: q.Selection, variable: str) -> Lines:
        """A pattern that binds the variable to each member."""
        match selection:
            case q.Entity() | q.Value():
                if constant := _constant(selection):
                    return [f"VALUES {variable} {{ {constant} }}"]
                link, other = self._fresh("p"), self._fresh()
                used = f"{{ {other} {link} {variable} }} UNION {{ {variable} {link} {other} }}"
                return _block("", [used, f"FILTER({_equals(variable, selection)})"])
            case q.Class(iri):
                self.prefixes.add("rdfs")
                kind, condition = self._iri(iri)
                return [f"{variable} a/rdfs:subClassOf* {kind} .", *condition]
            case q.Follow(step, source):
                return self._follow(step, source, variable)
            case q.And(parts):
                return [line for part in parts for line in self._bind(part, variable)]
            case q.Or(parts):
                constants = [constant for part in parts if (constant := _constant(part))]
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
        assert_never(selection)

    def _iri(self, iri: str) -> tuple[str, Lines]:
        if constant := _constant(q.Entity(iri)):
            return constant, []
        variable = self._fresh("iri")
        return variable, [f"FILTER({_equals(variable, q.Entity(iri))})"]

    def _path(self, start: str, path: q.Path, end: str) -> Lines:
        stops = [start, *(self._fresh() for _ in path[1:]), end]
        lines = []
        for here, step, there in zip(stops, path, stops[1:], strict=False):
            link, condition = self._iri(step.property)
            lines += [f"{there} {link} {here} ." if step.inverse else f"{here} {link} {there} .", *condition]
        return lines

    def _follow(self, step: q.Step, source: q.Selection | q.Anything | q.Compare, variable: str) -> Lines:
        if constant := _constant(source):
            return self._path(constant, (step,), variable)
        start = self._fresh()
        link = self._path(start, (step,), variable)
        if isinstance(source, q.Anything):
            return link
        if isinstance(source, q.Compare):
            value = self._cast(start, source.dates)
            return link + [f"FILTER({value} {sign} {_double(bound)})" for sign, bound in source.bounds]
        return self._bind(source, start) + link

    def _cast(self, variable: str, dates: bool) -> str:
        self.prefixes.add("xsd")
        text = f"STR({variable})"
        return (
            f'xsd:double(REPLACE({text}, "{DATE.pattern}", "{DATE_AS_NUMBER}"))'
            if dates
            else f"xsd:double({text})"
        )

    def _magnitude(self, value: str, number: str, dates: bool) -> Lines:
        return [f"BIND({self._cast(value, dates)} AS {number})", f"FILTER(BOUND({number}))"]

    def _scores(self, top: q.Top, member: str, score: str) -> Lines:
        end = self._fresh()
        source, path = self._bind(top.source, member), self._path(member, top.path, end)
        if top.by != "count":
            return _block("", source + path + self._magnitude(end, score, top.by == "date"))
        header = f"SELECT {member} (COUNT(DISTINCT {end}) AS {score}) WHERE"
        return _block("", _block(header, source + _block("OPTIONAL", path), f"}} GROUP BY {member}"))

    def _top(self, top: q.Top, variable: str) -> Lines:
        score, rival, best = self._fresh("score"), self._fresh("score"), self._fresh("best")
        header = f"SELECT ({'MAX' if top.largest else 'MIN'}({rival}) AS {best}) WHERE"
        extreme = _block("", _block(header, self._scores(top, self._fresh(), rival)))
        body = [*extreme, *self._scores(top, variable, score), f"FILTER({score} = {best})"]
        return _block("", _block(f"SELECT DISTINCT {variable} WHERE", body))


def _double(number: float) -> str:
    """A fraction is written as a double: as a decimal it would differ from the cast value."""
    text = repr(number)
    return f"{number:.0f}" if number.is_integer() else text if "e" in text else f"{text}e0"
