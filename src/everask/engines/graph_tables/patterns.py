"""The SPARQL patterns that reach the rows and cells of a graph's tables. They are as plain as its facts allow."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from everask.engines.graph import arrays, rdf
from everask.engines.graph.arrays import Nodes
from everask.engines.graph.labels import Labels, Naming, language_rank
from everask.engines.graph.sparql import constant
from everask.engines.graph.store import Kind, Store
from everask.engines.graph_tables.layout import NUMBERS, UNTYPED, GraphTable
from everask.query.algebra import Entity, Value
from everask.query.data_model import Column
from everask.query.to_sparql.patterns import THING, Lines, Unsayable, optional

_STUDIED = 1_000
_NUMERIC = {rdf.XSD + name for name in ("integer", "decimal", "double", "float", "int", "long", "short")}


class _Name(NamedTuple):
    """One way in which things get the name that they are shown by."""

    step: int
    language: str | None
    """None where a thing has the property only once."""
    has_rivals: bool
    """Whether a thing has it twice in that language."""


def _iri(iri: str) -> str:
    if written := constant(Entity(iri)):
        return written
    raise Unsayable


class GraphPatterns:
    def __init__(self, store: Store, labels: Labels, tables: list[GraphTable]) -> None:
        self._store, self._labels = store, labels
        self._tables = {source.table.name: source for source in tables}

    def link(self, step: int) -> str:
        return _iri(self._store.properties[step // 2])

    def members(self, table: str, variable: str) -> Lines:
        body, is_once = self.membership(table, variable), len(self._tables[table].classes) == 1
        return [body if is_once else f"{{ SELECT DISTINCT {variable} WHERE {{ {body} }} }}"]

    def membership(self, table: str, variable: str) -> str:
        """It may bind a thing several times."""
        source, kind = self._tables[table], f"{variable}_class"
        if len(source.classes) == 1:
            return f"{variable} a {_iri(source.classes[0])} ."
        if source.classes:
            return f"VALUES {kind} {{ {' '.join(map(_iri, source.classes))} }} {variable} a {kind} ."
        body = f"{variable} {'|'.join(map(self.link, source.steps.values()))} [] . "
        body += f"[] {_iri(source.table.iri)} {variable} . " * (source.table.iri not in UNTYPED)
        is_class = f"{kind} NOT IN ({', '.join(map(_iri, UNTYPED))})"
        return f"{body}FILTER NOT EXISTS {{ {variable} a {kind} FILTER({is_class}) }}"

    def cell(self, table: str, column: str, subject: str, variable: str) -> Lines:
        source, thing = self._tables[table], variable + THING
        if column in source.table.other_names:
            links = "|".join(map(self.link, self._labels.naming_steps_before(Naming.GIVEN)))
            return [f"{subject} {links} {thing} .", f"BIND(STR({thing}) AS {variable})"]
        if column not in source.steps:
            name = self._name(source.members, subject, variable)
            return [*self.members(table, subject), *name, f"BIND({subject} AS {thing})"]
        step, described = source.steps[column], source.table.column(column)
        ends, fact = self._store.sources(step ^ 1), f"{subject} {self.link(step)}"
        if described.type == "text" and (self._store.kinds[ends] <= Kind.BLANK).any():
            return [f"{fact} {thing} .", *self._name(ends, thing, variable)]
        if (read := self._read(ends, described, thing)) is None:
            return [f"{fact} {variable} ."]
        return [f"{fact} {thing} .", f"BIND({read} AS {variable})"]

    def _read(self, ends: Nodes, column: Column, term: str) -> str | None:
        """A term in its column's type, or blank if it does not fit. None if every term is so already."""
        if column.type == "text":
            return f"STR({term})"
        kinds, text = self._store.kinds[ends], f"STR({term})"
        if column.type == "boolean":
            return None if (kinds == Kind.BOOLEAN).all() else f"xsd:boolean({text})"
        values = [self._literal(node) for node in arrays.sample(ends[kinds > Kind.BLANK], _STUDIED).tolist()]
        if column.type in ("integer", "decimal"):
            is_plain = np.isin(kinds, NUMBERS).all() and {value.datatype for value in values} <= _NUMERIC
            has_exponents = any("e" in value.text.lower() and value.datatype in _NUMERIC for value in values)
            return None if is_plain else f"xsd:{'double' if has_exponents else 'decimal'}({text})"
        width = len("2020-03" if column.is_monthly else "2020-03-05")
        if (kinds == Kind.DATE).all() and (
            column.type == "datetime" or {len(v.text) for v in values} == {width}
        ):
            return None
        padded = f'SUBSTR(CONCAT({text}, "-01-01"), 1, {width})'
        return f'IF(REGEX({text}, "^[0-9]{{4}}(-|$)"), {padded}, ?blank)'

    def _literal(self, node: int) -> Value:
        return rdf.decode_literal(self._store.term(node))

    def _name(self, things: Nodes, thing: str, variable: str) -> Lines:
        """Binds the variable to the name that `Labels` shows, for a `thing` that is one of these."""
        shown, family = self._labels.parts(things).T
        lines, texts, surname = Lines(), list[str](), f"{variable}_family"
        for at, way in enumerate(self._ways(things, shown)):
            term, other = f"{variable}_name{at or ''}", f"{variable}_other"
            fact = f"{thing} {self.link(way.step)} {term} ."
            if way.language is not None:
                fact += f" FILTER(LCASE(LANG({term})) = {constant(Value(way.language))})"
            if way.has_rivals:
                earlier = f"LANG({other}) = LANG({term}) && STR({other}) < STR({term})"
                fact += f" FILTER NOT EXISTS {{ {thing} {self.link(way.step)} {other} FILTER({earlier}) }}"
            lines.append(fact)
            is_given = self._labels.namings[way.step // 2] == Naming.GIVEN and (family >= 0).any()
            texts += [f'CONCAT(STR({term}), " ", STR({surname}))'] * bool(is_given) + [f"STR({term})"]
        if (family >= 0).any():
            steps = (2 * at for at, naming in enumerate(self._labels.namings) if naming == Naming.FAMILY)
            lines.append(f"{thing} {'|'.join(map(self.link, steps))} {surname} .")
            texts.append(f"STR({surname})")
        if len(unnamed := things[(shown < 0) & (family < 0)]):
            if any("%" in self._store.term(node) for node in arrays.sample(unnamed, _STUDIED).tolist()):
                raise Unsayable  # SPARQL cannot undo the escapes of an IRI
            local = f'REPLACE(REPLACE(STR({thing}), "^.*[/#]", ""), "_", " ")'
            texts.append(f'IF(isIRI({thing}), {local}, IF(isBlank({thing}), "[]", STR({thing})))')
        if len(texts) == len(lines) == 1:
            return [*lines, f"BIND({texts[0]} AS {variable})"]
        each = [line for fact in lines for line in optional([fact])]
        return [*each, f"BIND(COALESCE({', '.join(texts)}) AS {variable})"]

    def _ways(self, things: Nodes, shown: Nodes) -> Iterator[_Name]:
        """Best first."""
        for step in self._labels.naming_steps_before(Naming.NONE):
            places, names = self._store.edges(things, step)
            if not len(used := names[names == shown[places]]):
                continue
            if not (repeated := np.flatnonzero(np.bincount(places) > 1)[:_STUDIED]).size:
                yield _Name(step, None, False)
                continue
            some = np.isin(places, repeated) & (self._store.kinds[names] > Kind.BLANK)
            counts = Counter(
                zip(places[some].tolist(), map(self._language, names[some].tolist()), strict=True)
            )
            languages = set(map(self._language, arrays.sample(used, _STUDIED).tolist()))
            for tag in sorted(languages, key=lambda tag: (language_rank(tag or None, "en"), tag)):
                yield _Name(step, tag, any(count > 1 and own == tag for (_, own), count in counts.items()))

    def _language(self, node: int) -> str:
        return self._literal(node).language or ""
