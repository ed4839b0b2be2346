"""The graph search's queries, and the retired kinds, as `Select`s. What the tables cannot say raises `Lost`."""

from collections.abc import Sequence
from dataclasses import replace

from everask.answering.memory.anchoring.cells import columns_holding
from everask.answering.memory.anchoring.sets import Condition, Members, Sets, call, unsayable
from everask.engines.graph import rdf
from everask.query import algebra as q
from everask.query import retired
from everask.query.checks import column_of, has_aggregate
from everask.query.clauses import all_of
from everask.query.relational import Aggregate, Constant, Expression, Field, Link, Order, Row, Select

Column = q.Measure | retired.Values | None


def _function(name: str) -> str:
    return "mean" if name == "average" else name


def _counted(members: Members, where: Condition) -> Aggregate:
    return Aggregate("count" if isinstance(members.key, Row) else "count_distinct", (members.key,), where)


def _one_row(figures: Sequence[Aggregate]) -> Select:
    if len({figure.where for figure in figures}) > 1:
        return Select(measures=tuple(figures))
    return Select(measures=tuple(replace(figure, where=None) for figure in figures), where=figures[0].where)


class Translator(Sets):
    def select(self, query: q.Query | retired.Query) -> Select:
        match query:
            case q.Count() | q.Aggregate():
                return _one_row([self._total(query)])
            case q.Ask(source):
                return Select(measures=(call(">", self._total(q.Count(source)), Constant(0)),))
            case retired.Figures(parts):
                return _one_row(list(map(self._total, parts)))
            case retired.Arithmetic(operation, parts):
                both = _one_row(list(map(self._total, parts)))
                return replace(
                    both, measures=(call("-" if operation == "difference" else "percent", *both.measures),)
                )
            case retired.Periods():
                return self._periods(query)
            case retired.Tabulate():
                return self._table(query)
        members = self.members(query)
        return Select((members.key,), where=self.condition(query, members))

    def formula(self, meaning: q.Query) -> Expression:
        """What a term with this meaning stands for: a table, a column, a value or a condition."""
        match meaning:
            case q.Value(text):
                columns = columns_holding(self._graph.store.find(meaning).tolist(), self._graph)
                return self._test(meaning, columns[0]) if len(columns) == 1 else Constant(text)
            case q.Follow(q.Step(iri, False), q.Class() | q.Anything()):
                owner = self.members(q.Follow(q.Step(iri, True), q.Anything()))
                return owner.field(self._column(owner, iri))
            case q.Count() | q.Aggregate() | q.Ask():
                raise unsayable()
        members = self.members(meaning)
        return self.condition(meaning, members) or members.key

    def record(self, thing: q.Selection) -> Select:
        """Everything about it, and about any namesakes that no key tells apart."""
        members = self.members(thing)
        table = members.table
        is_keyless = isinstance(thing, q.Entity) and table.is_of_rdf
        where = self._thing(thing.iri, members, True) if is_keyless else self.condition(thing, members)  # type: ignore[union-attr]
        if table.is_derived:
            return Select(tuple(members.field(column.name) for column in table.columns), where=where)
        return Select(measures=(call("record", members.row),), where=where)

    def beside_owners(self, values: q.Follow) -> Select:
        """Each value, with the thing that has it."""
        assert not isinstance(values.source, q.Test)
        having = q.both(values.source, q.Follow(values.step.reversed(), q.Anything()))
        return self._table(retired.Tabulate(having, (None, retired.Values((values.step,)))))

    def _total(self, figure: q.Count | q.Aggregate) -> Aggregate:
        members = self.members(figure.source)
        where = self.condition(figure.source, members)
        if isinstance(figure, q.Count):
            return _counted(members, where)
        field = members.field(self._column(members, figure.step.property))
        if members.table.is_derived:  # its figure is repeated in each of its rows
            once = Aggregate("maximum", (field,), where)
            return Aggregate(_function(figure.function), (once,), per=(members.key,))
        return Aggregate(_function(figure.function), (field,), where)

    def _limit(self, test: q.Than) -> Select:
        if isinstance(test.reference, q.Aggregate):
            return self.select(test.reference)
        values, function = self.members(test.reference), "maximum" if ">" in test.sign else "minimum"
        return _one_row([Aggregate(function, (values.key,), self.condition(test.reference, values))])

    def _periods(self, query: retired.Periods) -> Select:
        members, whole = self.members(query.figure.source), _one_row([self._total(query.figure)])
        date = members.field(self._column(members, query.date.property))
        every = replace(
            whole, keys=(call(query.unit, date),), where=all_of([whole.where, call("known", date)])
        )
        if not query.extreme:
            return every
        order = Order(every.measures[0], query.extreme == "maximum")
        return replace(every, measures=(), order=(order,), limit=1, with_ties=True)

    def _grouped(self, members: Members, columns: Sequence[Column]) -> Members:
        """As the join that refers to them has them: bakers as staff, and those who have reports as managers."""
        for step in (column.path[0] for column in columns if column and column.path[0].inverse):
            for owner, join in self._joins(members, step)[:1]:
                link = Link(owner.name, join.columns, join.table, join.targets)
                if owner.name == join.table:
                    return Members(owner, Row(owner.name, link))
                members = self._things(self._model.table(join.table))
        return members

    def _step(self, start: Members, step: q.Step, is_shown: bool) -> tuple[Members, bool]:
        """Where it leads, and whether to several."""
        if (
            start.column
            and step.inverse
            and start.column == self._column(start._replace(column=None), step.property)
        ):
            return start._replace(column=None), True
        joins = self._joins(start, step)
        if not step.inverse and (not joins or (is_shown and start.table.is_of_rdf)):
            end = start._replace(column=self._column(start, step.property))
            return end, column_of(start.field(end.column or ""), self._model).is_list
        if not joins:
            raise unsayable()
        owner, join = joins[0]
        if step.inverse and start.row.via and owner.name == join.table:
            return self._things(owner), True
        if step.inverse and join.table != start.table.name:
            raise unsayable()
        return self._across(start, owner, join, step.inverse)

    def _figure(self, members: Members, column: Column) -> Expression:
        """Of each member."""
        if column is None:
            return members.key
        if column.path == (q.Step(rdf.TYPE),) and all(own.iri != rdf.TYPE for own in members.table.columns):
            return Constant(members.table.noun)
        are_several, where = False, None
        for depth, step in enumerate(column.path):
            is_shown = isinstance(column, retired.Values) and depth == len(column.path) - 1
            members, branches = self._step(members, step, is_shown)
            are_several |= branches
            if isinstance(column, q.Measure) and column.within and depth == column.depth:
                where = self.condition(column.within, members)
        if isinstance(column, retired.Values):
            return members.key
        if column.function == "count":
            return _counted(members, where)
        return (
            Aggregate(_function(column.function), (members.key,), where)
            if are_several or where
            else members.key
        )

    def _measured(self, selection: q.Top | q.Having, members: Members) -> Condition:
        measures = [selection.measure]
        measures += [selection.test.measure] if isinstance(selection, retired.HavingAgainst) else []
        own = self._grouped(members._replace(row=Row(members.row.table)), measures)
        members = self._as_things_of(own.table.name, members)
        figure, *other = (self._figure(own, measure) for measure in measures)
        chosen = Select((own.key,), where=self.condition(selection.source, own))
        if isinstance(selection, q.Top):
            return self._among(members, self._top(selection, own, chosen, figure))
        if isinstance(selection, retired.HavingAgainst):
            test: Expression = call(selection.test.sign, figure, *other)
        else:
            test = self._bounded(figure, selection.test)
        if has_aggregate(test):
            return self._among(members, replace(chosen, having=test))
        where = all_of([chosen.where, test])
        return where if own == members else self._among(members, replace(chosen, where=where))

    def _top(self, top: q.Top, members: Members, chosen: Select, figure: Expression) -> Select:
        ranked = replace(chosen, order=(Order(figure, top.largest),), limit=top.size, with_ties=True)
        if isinstance(top, retired.TopOfEach) and top.per:
            group = self._figure(members, retired.Values((top.per,)))
            where = all_of([chosen.where, call("known", group)])
            return replace(ranked, keys=(members.key, group), where=where, limit_per=(group,))
        if not top.alone:
            return ranked
        last = replace(ranked, limit=1, offset=top.size - 1)
        if has_aggregate(figure):
            return last
        bar = replace(last, keys=(figure,), with_ties=False)  # among the distinct figures
        return replace(chosen, where=all_of([chosen.where, call("=", figure, bar)]))

    def _table(self, table: retired.Tabulate) -> Select:
        members = self._grouped(self.members(table.source), [*table.columns, table.order])
        columns = [self._figure(members, column) for column in table.columns]
        order = (Order(self._figure(members, table.order), table.descending),) if table.order else ()
        select = Select(measures=tuple(columns), where=self.condition(table.source, members), order=order)
        figures = tuple(filter(has_aggregate, columns))
        has_lists = any(isinstance(c, Field) and column_of(c, self._model).is_list for c in columns)
        is_grouped = figures or has_aggregate(*(by.by for by in order))
        if not (is_grouped or has_lists or isinstance(members.key, Field)):
            return select
        keys = tuple(column for column in columns if column not in figures) or (members.key,)
        return replace(select, keys=keys, measures=figures)
