"""Conditions on rows, and their places in a question."""

import re
from dataclasses import dataclass, replace
from typing import Any

from everask.query.relational import Expression, Select

from .periods import main_date, when
from .phrasing import AFTER, BEFORE, CLAUSE, GAP, Unfit
from .quantities import comparison, threshold
from .subjects import Attribute
from .vocabulary import is_chinese
from .writer import Draft, Writer, all_of, call, unmarked


@dataclass(frozen=True)
class Condition:
    """Its rule has up to four forms: adjective, phrase, predicate (of the rows) and bare (a fragment)."""

    expression: Expression
    rule: str
    slots: dict[str, Any]
    attribute: Attribute

    def said(self, w: Writer, form: str) -> str:
        return w.say(f"{self.rule}.{form}", **self.slots)


def value_slots(w: Writer, attribute: Attribute, *values: Any, joiner: str = "or") -> dict[str, Any]:
    """`v` with its column `c`, or `alone` if it needs none; `word` if it can also stand before a noun."""
    text = w.listed([w.value(attribute, value) for value in values], joiner)
    slots = {"v": text, "c": w.name(attribute)}
    if attribute.field.via is None and all(map(w.speaks_for_itself, values)):
        slots |= {"alone": text, "word": text if len(text) < 26 else None, **w.sense(attribute)}
    return slots


def equal(w: Writer, attribute: Attribute | None = None, value: Any = None) -> Condition:
    attribute = attribute or w.pick("dimension")
    value = w.one_of(attribute.values) if value is None else value
    return Condition(call("=", attribute.field, value), "is", value_slots(w, attribute, value), attribute)


def some_values(w: Writer, attribute: Attribute, count: int) -> list[Any]:
    if len(attribute.values) < count:
        raise Unfit
    return w.random.sample(attribute.values, count)


def among(w: Writer) -> Condition:
    attribute = w.pick("dimension", lambda a: len(a.values) > 3)
    values = some_values(w, attribute, w.one_of((2, 2, 3)))
    slots = value_slots(w, attribute, *values, joiner=w.one_of(("or", "or", "or", "and")))
    return Condition(call("in", attribute.field, *values), "is", slots, attribute)


def unequal(w: Writer) -> Condition:
    attribute = w.pick("dimension")
    values = some_values(w, attribute, 2 if len(attribute.values) > 3 and w.chance(0.25) else 1)
    condition = (
        call("not", call("in", attribute.field, *values))
        if values[1:]
        else call("<>", attribute.field, *values)
    )
    slots = value_slots(w, attribute, *values)
    return Condition(condition, "is_not", slots | {"word": None} if values[1:] else slots, attribute)


def compared(w: Writer, attribute: Attribute | None = None) -> Condition:
    attribute = attribute or w.pick("measure number")
    name = w.name(attribute)
    if attribute.values[0] <= 0 and w.chance(0.35):
        signs = {"negative": "<", "positive": ">"} if attribute.values[0] < 0 else {"zero": "=", "some": ">"}
        sign = w.one_of(list(signs))
        return Condition(
            call(signs[sign], attribute.field, 0),
            "sign",
            {"c": name, "sign": w.say(sign), "idiom": w.sense(attribute).get(sign)},
            attribute,
        )
    condition, slots = comparison(
        w, attribute.field, attribute, threshold(w, attribute), threshold(w, attribute)
    )
    counted = name if attribute.column.type == "integer" and re.search(r"[^su]s$", name) else None
    return Condition(
        condition, "compared", {"c": name, "counted": counted, **slots, **w.sense(attribute)}, attribute
    )


def dated(w: Writer) -> Condition:
    attribute, naming = main_date(w)
    if w.has_period:
        raise Unfit
    condition, slots = when(w, attribute)
    w.has_period = True
    return Condition(condition, "dated" if "unsaid" in naming else "dated_by", naming | slots, attribute)


def flagged(w: Writer, attribute: Attribute | None = None, holds: bool | None = None) -> Condition:
    attribute = attribute or w.pick("flag")
    holds = w.chance(0.7) if holds is None else holds
    name = w.name(attribute)
    is_adjective = len(name.split()) < 3 and re.search(r"(ed|ive|ble|al|ent|ar|ote|ime|ate|id|ium)$", name)
    slots = {"c": name, "adjective" if is_adjective else "noun": name}
    return Condition(
        call("=", attribute.field, attribute.values[holds]), "flag" if holds else "no_flag", slots, attribute
    )


def blank(w: Writer) -> Condition:
    attribute = w.pick(
        "dimension text date measure identifier",
        lambda a: not a.is_joined and (a.has_blanks or w.chance(0.03)),
    )
    function = w.one_of(("blank", "blank", "known"))
    slots = {"c": w.name(attribute), "did": w.sense(attribute).get("did")}
    return Condition(call(function, attribute.field), function, slots, attribute)


def matching(w: Writer) -> Condition:
    attribute = w.pick("name text dimension", lambda a: a.column.type == "text" and len(a.values) > 5)
    value, function = w.one_of(attribute.values), w.weighted({"contains": 5, "starts": 2, "ends": 1})
    words = re.findall(r"[一-鿿]{2}" if is_chinese(value) else r"[A-Za-z]{3,}", value)
    if function == "contains":
        part = w.one_of(words)
    else:
        size = (
            w.one_of((1, 2))
            if is_chinese(value)
            else w.one_of((1, 3, len(value.split()[-(function == "ends")])))
        )
        part = value[:size] if function == "starts" else value[-size:]
    if part == value or not part.isalnum():
        raise Unfit
    part = part.lower() if len(part) > 2 and w.chance(0.5) else part
    w.literals.append(part)
    text = w.spaced(w.say("quoted", text=part) if w.chance(0.4) else part)
    return Condition(
        call(function, attribute.field, part), "matching", {"c": w.name(attribute), function: text}, attribute
    )


def columns_compared(w: Writer) -> Condition:
    first = w.pick("measure date", lambda a: not a.is_joined)
    second = w.pick(first.kind, lambda other: not other.is_joined and are_alike(first, other))
    function, name = w.one_of(((">", "greater"), (">", "greater"), ("<", "less"), ("=", "same")))
    slots = {"a": w.name(first), "b": w.name(second), "than": w.say(f"{first.kind}.{name}")}
    return Condition(call(function, first.field, second.field), "columns", slots, first)


def are_alike(first: Attribute, second: Attribute) -> bool:
    """Whether it makes sense to compare or subtract them."""
    if first.kind == "date":
        return (
            first.values[0].year <= second.values[-1].year and second.values[0].year <= first.values[-1].year
        )
    a, b = (abs(x.values[len(x.values) // 2]) for x in (first, second))
    return (
        first.column.unit == second.column.unit
        and first.is_additive == second.is_additive
        and a / 4 <= b <= a * 4
    )


def either(w: Writer) -> Condition:
    first, second = (w.attempt({equal: 2, compared: 2, flagged: 1}) for _ in range(2))
    slots = {
        f"{name}_{form}": c.said(w, form)
        for name, c in (("a", first), ("b", second))
        for form in ("predicate", "bare")
    }
    return Condition(call("or", first.expression, second.expression), "either", slots, first.attribute)


def own_name(w: Writer) -> Condition:
    return equal(w, w.pick("name identifier", lambda a: not a.is_unique and len(w.subject.table.names) < 2))


_WEIGHTS = {
    equal: 36, dated: 26, compared: 16, flagged: 9, among: 4, unequal: 5, blank: 3, matching: 2.5,
    columns_compared: 1.5, either: 1, own_name: 2,
}  # fmt: skip


def some_conditions(w: Writer, count: int) -> list[Condition]:
    return [w.attempt(_WEIGHTS) for _ in range(count)]


def how_many_conditions(w: Writer, draft: Draft) -> int:
    return max(draft.least, min(draft.most, w.weighted({0: 38, 1: 39, 2: 17, 3: 6})))


def with_conditions(w: Writer, draft: Draft, conditions: list[Condition]) -> tuple[str, Select]:
    """The whole question, and its query with the conditions in the order in which they are said."""
    text = draft.text
    after = CLAUSE if CLAUSE in text else AFTER
    placed: dict[str, list[tuple[Condition, str]]] = {"front": [], BEFORE: [], after: [], "tail": []}
    for condition in conditions:
        adjective = w.maybe(f"{condition.rule}.adjective", condition.slots) if BEFORE in text else None
        chinese = w.language == "zh"
        place = w.weighted({
            BEFORE: (20 if chinese else 5) if adjective else 0,
            after: (8 if chinese else 12) * (after in text) / (1 + len(placed[after])),
            "front": 0 if placed["front"] else 1.2,
            "tail": 1.2,
        })  # fmt: skip
        if place == BEFORE:
            said = adjective
        elif place == CLAUSE and not placed[place] and w.chance(0.25):
            said = w.say("relative_clause", predicate=condition.said(w, "predicate"))
        else:
            said = condition.said(w, "phrase")
            if place != after:
                bare = condition.said(w, "bare")
                said = w.say(place, phrase=said, bare=bare, predicate=condition.said(w, "predicate"))
            elif placed[place] and placed[place][-1][0].rule == condition.rule:
                said = w.say("further", phrase=said)
        placed[place].append((condition, said))
    space = " " if w.language == "en" else GAP
    joined = {place: space.join(said for _, said in entries) for place, entries in placed.items()}
    order = ["front", *sorted((BEFORE, after), key=text.find), "tail"]
    text = text.replace(BEFORE, joined[BEFORE] + space, 1).replace(after, space + joined[after] + GAP, 1)
    where = all_of(draft.query.where, *(c.expression for place in order for c, _ in placed[place]))
    return unmarked(joined["front"] + space + text + joined["tail"]), replace(draft.query, where=where)
