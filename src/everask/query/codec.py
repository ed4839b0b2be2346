"""Queries as JSON, for storage. Released journals hold this form, so it may only grow."""

import json
import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from everask.query import algebra as q
from everask.query import relational as r
from everask.query import retired
from everask.query.anchors import Anchors

AnyQuery = q.Query | r.Select
StoredQuery = AnyQuery | retired.Query
Tree = TypeVar("Tree", bound=StoredQuery | r.Expression)

_ANCHORS = "anchors"
_TYPES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *(q.Step, q.Entity, q.Value, q.Class, q.Anything, q.Compare, q.Follow),
        *(q.And, q.Or, q.Without, q.Top, q.Count, q.Aggregate, q.Ask),
        *(q.Than, q.Containing, q.Measure, q.Having),
        *(*get_args(retired.Node), retired.Values, retired.Against),
        *(r.Link, r.Row, r.Field, r.Constant, r.Period, r.Relative, r.Call, r.Order, r.Select),
    )
} | {"Aggregation": r.Aggregate}
_NAMES = {kind: name for name, kind in _TYPES.items()}
_hints = cache(get_type_hints)


def encode(value: Any) -> Any:
    if isinstance(value, q.Step):
        return {"Step": list(value)}
    if isinstance(value, tuple):
        return [encode(item) for item in value]
    if type(value) in _NAMES:
        return {_NAMES[type(value)]: list(map(encode, _inner(value)))}
    return value


def decode(value: Any) -> Any:
    if isinstance(value, dict):
        ((name, fields),) = value.items()
        return _node(name, *map(decode, fields))
    return tuple(map(decode, value)) if isinstance(value, list) else value


def _node(name: str, *fields: Any) -> Any:
    """Three retired kinds were stored under the name of one that remains."""
    match name, fields:
        case "Measure", (path, "value", *_):
            return retired.Values(path)
        case "Having", (_, _, retired.Against()):
            return retired.HavingAgainst(*fields)
        case "Top", (*own, per) if len(own) == 5:
            return q.Top(*own) if per is None else retired.TopOfEach(*fields)
    return _TYPES[name](*fields)


def is_retired(query: StoredQuery) -> bool:
    """If so, it can be run and worded only as a `Select`, which `Anchoring.followed` gives."""
    return any(isinstance(part, retired.Node) for part in parts(query))


def decode_query(value: Any) -> StoredQuery:
    """For JSON from outside: raises ValueError unless every part has its declared type."""
    try:
        query: StoredQuery = decode(value)
        if _conforms(query, StoredQuery):
            return query
    except (KeyError, TypeError, RecursionError) as error:
        raise ValueError("not a query") from error
    raise ValueError("not a query")


def checked(value: Any) -> str:
    """The same, for a query with its anchors; it gives the stored form."""
    from pydantic import TypeAdapter

    fields = dict(value)
    anchors: Anchors | None = TypeAdapter(Anchors | None).validate_python(fields.pop(_ANCHORS, None))
    return dumps(decode_query(fields), anchors)


def _conforms(value: Any, declared: Any, may_be_empty: bool = False) -> bool:
    origin, arguments = get_origin(declared), get_args(declared)
    if origin is Literal:
        return value in arguments
    if origin is tuple:
        kinds = arguments[:1] * len(value) if arguments[-1] is ... else arguments
        is_whole = type(value) is tuple and len(kinds) == len(value) and bool(value or may_be_empty)
        return is_whole and all(map(_conforms, value, kinds))
    if arguments:
        return any(_conforms(value, option) for option in arguments)
    if declared is float:
        return type(value) is int or (type(value) is float and math.isfinite(value))
    if declared not in _NAMES:
        return type(value) is declared
    return isinstance(value, declared) and all(
        _conforms(getattr(value, name), hint, declared is r.Select or name == "per")
        for name, hint in _hints(value.__class__).items()
    )


def dumps(query: StoredQuery, anchors: Anchors | None = None) -> str:
    stored = encode(query) | ({_ANCHORS: anchors.as_json()} if anchors else {})
    return json.dumps(stored, separators=(",", ":"), ensure_ascii=False)


def loads(text: str) -> StoredQuery:
    """As it was stored. `Anchoring.followed` gives what it means in today's data."""
    query: StoredQuery = decode(
        {name: fields for name, fields in json.loads(text).items() if name != _ANCHORS}
    )
    return query


def is_select(text: str) -> bool:
    """Whether it is one once it is followed."""
    return text.startswith('{"Select"') or is_retired(loads(text))


def anchors_of(text: str) -> Anchors | None:
    stored = json.loads(text).get(_ANCHORS)
    return None if stored is None else Anchors.from_json(stored)


def _inner(value: Any) -> list[Any]:
    if type(value) is tuple:
        return list(value)
    return [getattr(value, name) for name in value.__match_args__] if type(value) in _NAMES else []


def parts(value: Any) -> Iterator[Any]:
    """Everything in a query, down to its steps and constants."""
    yield value
    for inner in _inner(value):
        yield from parts(inner)


def rewritten(query: Tree, change: Callable[[Any], Any]) -> Tree:
    """With each of its `parts` changed, innermost first."""

    def visit(value: Any) -> Any:
        inner = list(map(visit, _inner(value)))
        return change(tuple(inner) if type(value) is tuple else type(value)(*inner) if inner else value)

    changed: Tree = visit(query)
    return changed
