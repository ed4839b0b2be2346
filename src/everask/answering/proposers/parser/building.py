"""From the parser's actions to a query."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, cast

from everask.answering.proposers.parser.catalogue import Item
from everask.answering.proposers.parser.grammar import ELAPSED, PRODUCTIONS, Production, Type
from everask.answering.proposers.parser.numbers import Number
from everask.answering.proposers.parser.scene import Scene
from everask.answering.proposers.parser.tensors import Action, Kind
from everask.query.clauses import all_of
from everask.query.functions import FUNCTIONS
from everask.query.relational import (
    Aggregate,
    Call,
    Constant,
    Expression,
    Order,
    Period,
    Relative,
    Select,
    Unit,
)


class Malformed(ValueError):
    """The actions follow the grammar, but make no query."""


def tidy(number: float) -> float:
    return float(f"{number:.15g}") if abs(number) > 1e11 else float(f"{number:.12g}")


def built(actions: Iterable[Action], scene: Scene) -> Select | None:
    """None where the parser says that the data cannot answer."""
    query = _Builder(actions, scene).next()
    return query if isinstance(query, Select) else None


class _Builder:
    def __init__(self, actions: Iterable[Action], scene: Scene) -> None:
        self._actions, self._scene = iter(actions), scene
        self._item: Item | None = None
        self._aggregate: Aggregate | None = None
        self._shown: list[Expression] = []

    def next(self, slot: Type = Type.EXPRESSION) -> Any:
        """What fills the next slot; None for an end."""
        kind, at = next(self._actions)
        if kind == Kind.PRODUCTION:
            return self._produced(PRODUCTIONS[at], slot)
        if kind == Kind.ITEM:
            self._item = self._scene.catalogue.items[at]
            return at if slot == Type.ITEM else self._item.expression
        if kind == Kind.VALUE:
            return Constant(self._scene.value_at(at)[1])
        if kind == Kind.TOKEN:
            return at
        number = self._scene.numbers[at]
        if slot == Type.YEAR:
            return int(number.year)
        return number.value if slot == Type.NUMBER else Constant(tidy(number.against(self._item)))

    def _produced(self, production: Production, slot: Type) -> Any:
        name, payload = production.name, cast(Any, production.payload)
        if name == "select":
            return self._select()
        if name == "clause":
            return payload, self.next(production.opens[0])
        parts: list[Any] = []
        for opened in production.opens:
            parts += iter(self.next, None) if opened == Type.MORE else [self.next(opened)]
        match name, parts:
            case "end" | "unanswerable", _:
                return None
            case "constant", _ if slot == Type.NUMBER:
                return payload
            case "constant", _:
                return Constant(float(payload))
            case "word", _:
                return Constant(payload)
            case "function", _ if FUNCTIONS[payload].kind == "aggregate":
                self._aggregate = Aggregate(payload, tuple(parts))
                return self._aggregate
            case "function", [first, second] if first == second and FUNCTIONS[payload].kind == "scalar":
                pass  # nobody divides or compares a figure by itself
            case "function", _:
                return Call(ELAPSED.get(payload, payload), tuple(parts))
            case "again", _ if self._aggregate:
                return self._aggregate
            case "shown", _ if payload < len(self._shown):
                return self._shown[payload]
            case "filtered", [Aggregate(where=None) as aggregate, condition]:
                return replace(aggregate, where=condition)
            case "per", [Aggregate() as aggregate, key]:
                return replace(aggregate, per=(*aggregate.per, key))
            case "via", [link, item] if link in self._scene.catalogue.links:
                return replace(
                    self._scene.catalogue.items[item].expression, via=self._scene.catalogue.links[link]
                )
            case "text", [first, last] if first <= last and (text := self._scene.quoted(first, last).strip()):
                return Constant(text)
            case "times", [number]:
                return Constant(tidy(number * payload))
            case "in full", [number] if number < 100:
                return Constant(Number(number).year)
            case "year before", [int(year)]:
                return year - payload
            case "year", [int(year)] if 0 < year < 9999:
                return Period(year)
            case "quarter" | "month", [year] if not year or 0 < year < 9999:
                return Period(year, **{name: payload})
            case "day", [day, Period() as month] if day in range(1, 32):
                return replace(month, day=int(day))
            case "last" | "next" | "ago" | "ahead", [count] if count in range(10_000):
                sign = -1 if name in ("last", "ago") else 1
                return Relative(cast(Unit, payload), sign * int(count), name in ("last", "next"))
        raise Malformed(name)

    def _select(self) -> Select:
        outer, self._shown = self._shown, []
        clauses, order = defaultdict[str, list[Any]](list, measure=self._shown), []
        for name, part in iter(self.next, None):
            if name in ("ascending", "descending"):
                order.append(Order(part, name == "descending"))
            else:
                clauses[name].append(part)
        self._shown = outer
        limit, offset = (next(iter(clauses[name]), None) for name in ("limit", "offset"))
        if not (clauses["key"] or clauses["measure"]) or any(n and (n < 0 or n % 1) for n in (limit, offset)):
            raise Malformed("select")
        return Select(
            tuple(dict.fromkeys(clauses["key"])),
            tuple(dict.fromkeys(clauses["measure"])),
            all_of(clauses["where"]),
            all_of(clauses["having"]),
            tuple(order),
            int(limit) if limit else None,
            tuple(clauses["limit_per"]),
            int(offset or 0),
        )
