"""What a `Select` means, in plain loops that share no code with the SQL. The joins must form a tree."""

import operator
import statistics
from datetime import date, timedelta
from itertools import product
from typing import NamedTuple

from everask.query.relational import Aggregate, Call, Constant, Field, Period, Relative, Row, Select

WINDOWS = {"share", "rank", "running", "previous", "year_before", "moving_mean", "overall_mean"}
ORDERINGS = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt}
ORDERINGS[">="] = operator.ge
SCALARS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else None,
    "band": lambda a, b: a // b * b,
    "year": lambda day: day.year,
    "quarter": lambda day: date(day.year, (day.month - 1) // 3 * 3 + 1, 1),
    "month": lambda day: day.replace(day=1),
    "week": lambda day: day - timedelta(day.weekday()),
    "month_of_year": lambda day: day.month,
}
REDUCTIONS = {
    "sum": sum,
    "mean": statistics.fmean,
    "median": statistics.median,
    "minimum": min,
    "maximum": max,
}


class Reference(NamedTuple):
    """From a column of `source`, which may be a list, to the `id` of `target`."""

    source: Row
    column: str
    target: Row


def inside(*expressions):
    for e in filter(None, expressions):
        yield e
        if isinstance(e, Call):
            yield from inside(*e.arguments)
        elif isinstance(e, Aggregate):
            yield from inside(*e.arguments, e.where, *e.per)


def instances(*expressions):
    found = (e.row if isinstance(e, Field) else e for e in inside(*expressions))
    return list(dict.fromkeys(e for e in found if isinstance(e, Row)))


def outermost_aggregates(*expressions):
    for e in expressions:
        if isinstance(e, Aggregate):
            yield e
        elif isinstance(e, Call):
            yield from outermost_aggregates(*e.arguments)


def is_window(e):
    return isinstance(e, Call) and e.function in WINDOWS


def ordinal(day, unit):
    """Periods of one unit, counted from the year 0."""
    months = {"year": 12, "quarter": 3, "month": 1}.get(unit)
    return (12 * day.year + day.month - 1) // months if months else (day.toordinal() - 1) // 7


def rounded(value):
    return round(value, 7) if isinstance(value, float) else value


def sort(items, value, descending=False):
    known = sorted(
        (i for i in items if value(i) is not None), key=lambda i: rounded(value(i)), reverse=descending
    )
    return known + [item for item in items if value(item) is None]


class SlowSelect:
    """A row is a dictionary with an `id` and a `name`, which sort as the rows do. A binding maps instances to
    ids, and whatever else has been worked out to its value."""

    def __init__(self, tables, references, lists, today):
        self.tables = {name: {row["id"]: row for row in rows} for name, rows in tables.items()}
        self.references, self.lists, self.today, self._inner = references, lists, today, {}

    def path(self, start, end, before=None):
        """Steps of (reference, from, to, whether to many)."""
        for ref in self.references if start != end else ():
            is_list = Field(ref.source.table, ref.column) in self.lists
            for step in ((ref, ref.source, ref.target, is_list), (ref, ref.target, ref.source, True)):
                if (
                    step[1] == start
                    and step[2] != before
                    and (rest := self.path(step[2], end, start)) is not None
                ):
                    return [step, *rest]
        return [] if start == end else None

    def determines(self, one, other):
        return not any(step[3] for step in self.path(one, other))

    def across(self, step, own):
        ref, start, end, _ = step

        def meant(row):
            return row[ref.column] if isinstance(row[ref.column], list) else [row[ref.column]]

        if own is None:
            return []
        if start == ref.source:
            return [key for key in meant(self.tables[start.table][own]) if key in self.tables[end.table]]
        return [key for key, row in self.tables[end.table].items() if own in meant(row)]

    def bindings(self, root, required, others, lists, where):
        needed = {step for row in required for step in self.path(root, row)}
        found = [{root: key} for key in self.tables[root.table]]
        if root.via:  # it is reached from somewhere
            needed |= set(self.path(root, Row(root.table)))
            others = [*others, Row(root.table)]
        for step in dict.fromkeys(
            s for row in (*required, *others, *instances(where)) for s in self.path(root, row)
        ):
            nothing = [] if step[3] and step in needed else [None]
            found = [b | {step[2]: key} for b in found for key in self.across(step, b[step[1]]) or nothing]
        return [b for b in self.with_items(found, lists) if where is None or self.value(where, b)]

    def with_items(self, bindings, lists):
        return [
            b | dict(zip(lists, items, strict=True))
            for b in bindings
            for items in product(*([b[c]] if c in b else self.value(c, b) or [None] for c in lists))
        ]

    def value(self, e, b):
        if e in b:
            return b[e]
        if isinstance(e, Field):
            return None if b[e.row] is None else self.tables[e.table][b[e.row]][e.column]
        if isinstance(e, Constant | Period | Relative):
            return e.value if isinstance(e, Constant) else e
        if isinstance(e, Select):
            return next(iter(self.inner(e)), None)
        if e.function == "in" and isinstance(e.arguments[1], Select):
            return (own := self.value(e.arguments[0], b)) is not None and own in self.inner(e.arguments[1])
        values = [self.value(argument, b) for argument in e.arguments]
        if e.arguments[0] in self.lists and e.arguments[0] not in b:
            return any(item in values[1:] for item in values[0] or ()) != (e.function == "<>")
        return self.apply(e.function, values)

    def apply(self, name, values):
        if name in ("and", "or"):
            decisive = name == "or"
            return decisive if decisive in values else None if None in values else not decisive
        if name in ("known", "blank"):
            return (values[0] is None) == (name == "blank")
        if name == "if":
            return values[1] if values[0] else values[2]
        if None in values:
            return None
        if name == "not":
            return not values[0]
        if name == "in":
            return any(self.apply("=", [values[0], other]) for other in values[1:])
        if name == "between":
            return self.apply(">=", values[:2]) and self.apply("<=", values[::2])
        return ORDERINGS[name](*self.comparable(*values)) if name in ORDERINGS else SCALARS[name](*values)

    def comparable(self, day, period):
        if isinstance(period, Relative):
            return ordinal(day, period.unit), ordinal(self.today, period.unit) + period.offset
        if not isinstance(period, Period):
            return rounded(day), rounded(period)
        own = (day.year, (day.month + 2) // 3, day.month, day.day)
        pairs = zip(own, (period.year, period.quarter, period.month, period.day), strict=True)
        return tuple(zip(*(pair for pair in pairs if pair[1] is not None), strict=True))

    def inner(self, select):
        if select not in self._inner:
            self._inner[select] = [
                self.value((select.measures or select.keys)[0], b) for b in self.results(select)
            ]
        return self._inner[select]

    def members(self, aggregate, keys, where):
        """For each group, what the aggregate is taken over: for each row or inner group, its bindings."""
        groups = {}
        if aggregate.per:
            inner = list(outermost_aggregates(*aggregate.arguments, aggregate.where))
            for at, b in enumerate(self.groups(list(dict.fromkeys([*keys, *aggregate.per])), inner, where)):
                if all(b[key] is not None for key in aggregate.per):
                    groups.setdefault(tuple(b[key] for key in keys), {})[at] = [b]
            return groups
        own, items = instances(*aggregate.arguments), [a for a in aggregate.arguments if a in self.lists]
        grain = next(row for row in own if all(self.determines(row, other) for other in own))
        key_lists = [key for key in keys if key in self.lists]
        for b in self.with_items(
            self.bindings(grain, instances(*keys), instances(aggregate), key_lists, where), items
        ):
            identity = (b[grain], *(b[column] for column in items))
            groups.setdefault(tuple(self.value(key, b) for key in keys), {}).setdefault(identity, []).append(
                b
            )
        if aggregate.function in ("count", "count_distinct", "sum") and not (grain.via and keys):
            groups = {group: {} for group in self.things(grain, keys, where)} | groups
        return groups

    def things(self, grain, keys, where):
        """The groups that are there though they have no rows."""
        for thing in instances(*keys):
            path = self.path(grain, thing)
            if not path or thing.via or path[-1][1] != path[-1][0].source:
                continue
            beyond = [self.path(thing, row) for row in instances(*keys, where)]
            if not any(step[3] or step[0] == path[-1][0] for steps in beyond for step in steps):
                lists = [key for key in keys if key in self.lists]
                found = (
                    tuple(self.value(k, b) for k in keys)
                    for b in self.bindings(thing, instances(*keys), [], lists, where)
                )
                return [
                    group for group in found if set(group) != {None} or any(isinstance(k, Row) for k in keys)
                ]
        return []

    def reduce(self, aggregate, members, is_keyed):
        passing = (
            [b for b in own if not aggregate.where or self.value(aggregate.where, b)]
            for own in members.values()
        )
        values = [
            v for own in passing if own and (v := self.value(aggregate.arguments[0], own[0])) is not None
        ]
        if aggregate.function.startswith("count"):
            return len(values if aggregate.function == "count" else set(values))
        is_zero = aggregate.function == "sum" and (aggregate.where or (is_keyed and not members))
        return REDUCTIONS[aggregate.function](values) if values else 0 if is_zero else None

    def root(self, rows):
        between = [rows[0], *(step[2] for row in rows for step in self.path(rows[0], row))]
        fan_outs = {
            row: {step for other in rows for step in self.path(row, other) if step[3]} for row in between
        }
        return min([*rows, *between], key=lambda row: len(fan_outs[row]))

    def groups(self, keys, aggregates, where):
        members = {aggregate: self.members(aggregate, keys, where) for aggregate in aggregates}
        found = [group for groups in members.values() for group in groups] if keys else [()]
        if not aggregates:
            rows, lists = instances(*keys), [key for key in keys if key in self.lists]
            found = [
                tuple(self.value(k, b) for k in keys)
                for b in self.bindings(self.root(rows), rows, [], lists, where)
            ]
        return [
            dict(zip(keys, group, strict=True))
            | {a: self.reduce(a, members[a].get(group, {}), bool(keys)) for a in aggregates}
            for group in dict.fromkeys(found)
        ]

    def window(self, call, b, results, keys):
        figure, *more = call.arguments
        if call.function in ("share", "rank", "overall_mean"):
            peers = [
                self.value(figure, r)
                for r in results
                if all(self.value(k, r) == self.value(k, b) for k in more)
            ]
            own, known = self.value(figure, b), [peer for peer in peers if peer is not None]
            if call.function == "rank":
                return 1 + sum(own is None or rounded(peer) > rounded(own) for peer in known)
            if call.function == "share":
                return 100 * own / sum(known) if own is not None and sum(known) else None
            return statistics.fmean(known) if known else None
        (time,) = (
            key
            for key in keys
            if isinstance(key, Call) and key.function in ("year", "quarter", "month", "week")
        )
        year = {"year": 1, "quarter": 4, "month": 12, "week": 52}[time.function]
        reach = {"previous": (1, 1), "year_before": (year, year), "running": (0, 10**6)}.get(call.function)
        near, far = reach or (0, more[0].value - 1)

        def place(r):
            return r[time] if time.function == "year" else ordinal(r[time], time.function)

        peers = [r for r in results if all(r[key] == b[key] for key in keys if key != time)]
        if b[time] is None:  # it comes last, and has no periods before it
            peers = peers if call.function == "running" else [b] * (near == 0)
        else:
            peers = [r for r in peers if r[time] is not None and near <= place(b) - place(r) <= far]
        known = [value for r in peers if (value := self.value(figure, r)) is not None]
        return (statistics.fmean if call.function == "moving_mean" else sum)(known) if known else None

    def results(self, select):
        shown, ranked = [*select.keys, *select.measures], [by.by for by in select.order]
        used = [*shown, select.having, *ranked]
        if select.keys or list(outermost_aggregates(*used)):
            found = self.groups(select.keys, list(dict.fromkeys(outermost_aggregates(*used))), select.where)
            natural = list(select.keys)
        else:
            rows = instances(*used, *select.limit_per)
            root = self.root(rows)
            natural = [root, *dict.fromkeys(step[2] for row in rows for step in self.path(root, row))]
            found = list(
                {
                    tuple(map(b.get, natural)): b for b in self.bindings(root, rows, [], [], select.where)
                }.values()
            )
        if list(outermost_aggregates(select.having)) and not any(map(is_window, inside(select.having))):
            found = [b for b in found if self.value(select.having, b)]
        for call in filter(is_window, reversed(list(inside(*used)))):
            found = [b | {call: self.window(call, b, found, select.keys)} for b in found]
        found = [b for b in found if not select.having or self.value(select.having, b)]
        for e, descending in reversed(
            [*((by.by, by.descending) for by in select.order), *((e, False) for e in natural)]
        ):
            found = sort(found, lambda b, e=e: self.value(e, b), descending)
        return found if select.limit is None else self.cut(select, found)

    def cut(self, select, results):
        def marks(b, expressions):
            return tuple(rounded(self.value(e, b)) for e in expressions)

        ranked, parts, kept = [by.by for by in select.order], {}, []
        for b in results:
            if marks(b, ranked)[0] is not None:
                parts.setdefault(marks(b, select.limit_per), []).append(b)
        for part in parts.values():
            chosen = part[select.offset : select.offset + select.limit]
            ties = {marks(b, ranked) for b in chosen}
            kept += [b for b in part if marks(b, ranked) in ties] if select.with_ties else chosen
        return kept

    def cell(self, e, b):
        value = self.value(e, b)
        if isinstance(e, Row) and value is not None:
            return self.tables[e.table][value]["name"]
        if not isinstance(value, date):
            return rounded(value)
        forms = {"month": f"{value:%Y-%m}", "quarter": f"{value.year}-Q{(value.month + 2) // 3}"}
        return forms.get(getattr(e, "function", None), str(value))

    def rows(self, select):
        shown = [*select.keys, *select.measures]
        rows = [tuple(self.cell(e, b) for e in shown) for b in self.results(select)]
        has_figures = list(outermost_aggregates(*shown, select.having, *(by.by for by in select.order)))
        return [row for row in rows if has_figures or set(row) != {None}]
