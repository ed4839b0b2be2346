"""The graph search's sets as conditions on rows. What the tables cannot say raises `Lost`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from everask.answering.memory.anchoring.cells import Cells
from everask.answering.memory.anchoring.lost import Lost
from everask.answering.memory.anchoring.things import Things, row_of
from everask.answering.memory.constants import day_of
from everask.engines.graph import rdf
from everask.engines.graph.graph import Graph
from everask.engines.graph.labels import Naming
from everask.engines.sql.relations import relations_of
from everask.query import algebra as q
from everask.query import codec, retired
from everask.query.anchors import Bounds
from everask.query.checks import NAME, type_of
from everask.query.clauses import all_of
from everask.query.data_model import ROW, Join, Table
from everask.query.joins import Hop, default_links, is_to_many
from everask.query.relational import Call, Constant, Expression, Field, Link, Period, Relative, Row, Select

Condition = Expression | None
"""None holds for every row."""
_TEXT_TESTS = {"anywhere": "contains", "start": "starts", "end": "ends"}
_LEAP_YEAR = 2000


class Members(NamedTuple):
    """The things of a table or, with a `column`, the values that they have in it."""

    table: Table
    row: Row
    """For a derived table, it is of the file's own, which has all its columns."""
    column: str | None = None

    def field(self, column: str) -> Field:
        return Field(self.row.table, column, self.row.via)

    @property
    def key(self) -> Row | Field:
        if self.column or self.table.is_derived:
            return self.field(self.column or (self.table.key or self.table.names)[0])
        return self.row


def call(function: str, *arguments: Expression) -> Call:
    return Call(function, arguments)


def unsayable() -> Lost:
    return Lost("reshaped")


class Sets(ABC):
    def __init__(
        self, graph: Graph, cells: Cells, moving: Mapping[Bounds, tuple[Relative, Relative]]
    ) -> None:
        self._graph, self._model, self._cells, self._moving = graph, relations_of(graph).model, cells, moving

    @abstractmethod
    def _measured(self, selection: q.Top | q.Having, members: Members) -> Condition: ...

    @abstractmethod
    def _limit(self, test: q.Than) -> Select: ...

    def _things(self, table: Table) -> Members:
        homes = (t for t in self._model.tables if any(join.table == table.name for join in t.joins))
        files = [t.name for t in homes if not t.is_derived] if table.is_derived else [table.name]
        if len(files) != 1 or (table.is_derived and len(table.key or table.names) != 1):
            raise unsayable()
        return Members(table, Row(files[0]))

    def members(self, selection: q.Selection) -> Members:
        """Where its members are found."""
        match selection:
            case q.Top(source) | q.Having(source) | q.Without(source):
                return self.members(source)
            case q.Follow(q.Step(iri, False), source) if not any(
                join.iri == iri for table in self._model.tables for join in table.joins
            ):
                back = q.Follow(selection.step.reversed(), q.Anything())
                owner = self.members(back if isinstance(source, q.Test) else source)
                return owner._replace(column=self._column(owner, iri))
        tables = self._tables(selection)
        if len(tables) > 1:  # classes share things and properties, so the members decide
            plain = codec.rewritten(selection, lambda p: p.source if isinstance(p, retired.Node) else p)  # type: ignore[union-attr]
            nodes, graph = self._graph.walk().members(plain), self._graph
            common = list(map(graph.iri_of, graph.schema.common_classes(nodes)))
            fitting = [table for table in tables if table.iri in common or not len(nodes)]
            tables = fitting or [t for iri in common for t in self._model.tables if t.iri == iri]
            tables = tables or [t for t in self._tables(selection) if t.iri not in graph.schema.class_traits]
        if not tables:
            raise unsayable()
        return self._things(tables[0])

    def _tables(self, selection: q.Selection) -> list[Table]:
        """Those that its members may be rows of, the largest first."""
        tables = self._model.tables
        match selection:
            case q.Class(iri):
                return [table for table in tables if table.iri == iri]
            case q.Entity(iri):
                row = row_of(iri)
                return [table for table in tables if (table.iri == row.table if row else table.is_of_rdf)][
                    ::-1
                ]
            case q.Follow(q.Step(iri, True)):
                own = [t for t in tables if iri in (*(c.iri for c in t.columns), *(j.iri for j in t.joins))]
                return own or list(tables)
            case q.Follow(q.Step(iri, False)):
                targets = {join.table for table in tables for join in table.joins if join.iri == iri}
                return [table for table in tables if table.name in targets]
            case q.And(parts):
                each = list(map(self._tables, parts))
                return [table for table in each[0] if all(table in own for own in each)] or min(each, key=len)
            case q.Or(parts):
                return [table for table in tables if any(table in self._tables(part) for part in parts)]
            case q.Top(source) | q.Having(source) | q.Without(source):
                return self._tables(source)
        return []

    def _column(self, owner: Members, iri: str) -> str:
        table, step = owner.table, self._graph.store.step_ids.get(q.Step(iri))
        naming = Naming.NONE if step is None else self._graph.labels.namings[step // 2]
        names = [column.name for column in table.columns if column.iri == iri]
        names += (
            [NAME] if naming < Naming.GIVEN else [*table.other_names, *table.key] * (naming == Naming.ALIAS)
        )
        if not names or owner.column:
            raise unsayable()
        return names[0]

    def _joins(self, start: Members, step: q.Step) -> list[tuple[Table, Join]]:
        """Those that the step may take from these things, each with the table that has it."""
        every = [(table, join) for table in self._model.tables for join in table.joins if join.link != ROW]
        kin = {start.table.name, *(join.table for join in start.table.joins if join.link == ROW)}
        own = [
            (table, join)
            for table, join in every
            if join.iri == step.property and (join.table in kin if step.inverse else table == start.table)
        ]
        return [] if start.column else own

    def _across(self, start: Members, owner: Table, join: Join, inverse: bool) -> tuple[Members, bool]:
        """The things at the other end of a join, and whether there may be several."""
        end = owner if inverse else self._model.table(join.table)
        if self._model.table(join.table).is_derived:
            return Members(end, start.row), inverse
        link = Link(owner.name, join.columns, join.table, join.targets)
        if owner.is_derived or (inverse and link.table == link.target):
            raise unsayable()
        rivals = [
            other
            for other in default_links(self._model)
            if {other.table, other.target} == {link.table, link.target}
        ]
        is_usual = link.table != link.target and rivals == [link]
        if (via := start.row.via) and (via.table == via.target or not is_usual):  # only one join can be named
            raise unsayable()
        row = Row(end.name, None if is_usual else link)
        return Members(end, row), is_to_many(Hop(link, start.row, row, inverse), self._model)

    def _as_things_of(self, table: str, members: Members) -> Members:
        """`table` is their own, or their parent class."""
        parents = (join for join in members.table.joins if join.link == ROW and join.table == table)
        return next((self._across(members, members.table, join, False)[0] for join in parents), members)

    def _among(self, members: Members, chosen: Select) -> Call:
        return call("in", members.key, chosen)

    def condition(self, selection: q.Selection, members: Members) -> Condition:
        """That they are in the selection."""
        match selection:
            case q.And(parts):
                return all_of(self.condition(part, members) for part in parts)
            case q.Or(parts) if not all(isinstance(part, q.Value) for part in parts):
                tests = [self.condition(part, members) for part in parts]
                return None if None in tests else Call("or", tuple(filter(None, tests)))
            case q.Without(source, removed):
                test = self.condition(removed, members) or Constant(True)
                return all_of([self.condition(source, members), _denied(test)])
            case q.Top() | q.Having():
                return self._measured(selection, members)
            case q.Follow(step, source):
                return self._reached(step, source, members)
            case q.Entity(iri) if not members.column:
                return self._thing(iri, members)
            case q.Class(iri):
                return self._of_class(iri, members)
        return self._test(selection, members.key)

    def _of_class(self, iri: str, members: Members) -> Condition:
        if members.table.iri == iri or (
            members.table.is_of_rdf and members.table.iri in self._graph.schema.family(iri)
        ):
            return None
        kind = self.members(q.Class(iri)).table
        for join in (join for join in kind.joins if join.link == ROW and join.table == members.table.name):
            parent = Row(join.table, Link(kind.name, join.columns, join.table, join.targets))
            return self._among(members, Select((parent,)))
        raise unsayable()

    def _thing(self, iri: str, members: Members, with_namesakes: bool = False) -> Expression:
        """By its name, or by its key if it has namesakes."""
        table, row, name = members.table, row_of(iri), Things(self._graph).name(iri)
        column = table.names[0] if len(table.names) == 1 else NAME
        is_shared = not table.is_derived and self._cells.is_shared(Field(table.name, column), Constant(name))
        if name and (table.names or not row) and (with_namesakes or not is_shared):
            return self._test(q.Value(name), members.field(column))
        if not (row and row.key and len(table.key) == 1):
            raise Lost("several" if name else "unknown_row", name)
        return self._test(q.Value(row.key.removesuffix("(1)")), members.field(table.key[0]))

    def _reached(self, step: q.Step, source: q.Selection | q.Test, members: Members) -> Condition:
        """The way back from the members leads into the source."""
        back, key = step.reversed(), members.key
        if members.column:
            if step.inverse:
                raise unsayable()
            holders = members._replace(row=Row(members.row.table), column=None)
            where = None if isinstance(source, q.Test) else self.condition(source, holders)
            held = Select((holders.field(members.column),), where=where)
            return self._among(members, held) if where else call("known", key)
        joins = self._joins(members, back)
        if step.inverse and (not joins or isinstance(source, q.Test) or _are_values(source)):
            return self._test(source, members.field(self._column(members, step.property)))
        if not isinstance(source, q.Test) and len(joins) > 1:
            theirs = self.members(source).table.name
            joins = [(t, j) for t, j in joins if theirs == (j.table if step.inverse else t.name)] or joins
        if not joins:
            raise unsayable()
        owner, join = joins[0]
        if not step.inverse:
            starts = self._things(owner)
            ends, _ = self._across(starts, owner, join, False)
            where = None if isinstance(source, q.Test) else self.condition(source, starts)
            members = self._as_things_of(join.table, members)
            return self._among(members, Select((ends.key,), where=all_of([where, call("known", starts.row)])))
        assert not isinstance(source, q.Test)
        own = members._replace(row=Row(members.row.table))
        ends, are_several = self._across(own, owner, join, False)
        test = self.condition(source, ends) or call("known", ends.key)
        return (
            self._among(members, Select((own.key,), where=test)) if are_several or members.row.via else test
        )

    def _test(self, test: q.Selection | q.Test, field: Row | Field) -> Expression:
        if isinstance(field, Row):
            raise unsayable()
        match test:
            case q.Anything():
                return call("known", field)
            case q.Containing(text, place):
                return call(_TEXT_TESTS[place], field, Constant(text))
            case q.Compare():
                return self._bounded(field, test)
            case q.Than(sign):
                return call(sign, field, self._limit(test))
            case q.Value() | q.Or() if _are_values(test):
                found = [
                    self._constant(field, part) for part in codec.parts(test) if isinstance(part, q.Value)
                ]
                return call("=" if len(found) == 1 else "in", field, *dict.fromkeys(found))
            case q.Entity(iri):  # a thing that is in no table
                return call("=", field, Constant(Things(self._graph).name(iri) or rdf.name_from_iri(iri)))
        values = self.members(test)
        return call("in", field, Select((values.key,), where=self.condition(test, values)))

    def _constant(self, field: Field, value: q.Value) -> Constant:
        if type_of(field, self._model) == "boolean":
            return Constant(value.text == "true")
        return next(
            iter(self._cells.spellings(Field(field.table, field.column), value.text)), Constant(value.text)
        )

    def _bounded(self, figure: Expression, test: q.Compare) -> Expression:
        if not test.dates or type_of(figure, self._model) == "number":
            tests = [call(sign, figure, Constant(bound)) for sign, bound in test.bounds]
        elif moving := self._moving.get(test.bounds):
            return call("=", figure, moving[0]) if len(set(moving)) == 1 else call("between", figure, *moving)
        else:
            shift = _LEAP_YEAR * test.in_any_year
            days = ((sign, day_of(bound + shift)) for sign, bound in test.bounds)
            tests = [
                call(sign, figure, Period(None if shift else day.year, None, day.month, day.day))
                for sign, day in days
                if not shift or day.year == shift
            ]
        return all_of(tests) or call("known", figure)


def _are_values(selection: q.Selection) -> bool:
    return (
        all(map(_are_values, selection.parts))
        if isinstance(selection, q.Or)
        else isinstance(selection, q.Value)
    )


def _denied(test: Expression) -> Expression:
    """A row whose cell is blank fails a test, and so passes its denial."""
    match test:
        case Call("known", (subject,)):
            return call("blank", subject)
        case Call("in", (_, Select())):
            return call("not", test)
        case Call(_, (Field() as field, *others)) if all(
            isinstance(other, Constant | Period) for other in others
        ):
            return call("or", call("not", test), call("blank", field))
    return call("not", call("coalesce", test, Constant(False)))
