"""Queries as JSON, for storage. Released journals hold this form, so it may only grow."""

import json
from collections.abc import Callable, Iterator
from typing import Any, Literal, get_args, get_origin, get_type_hints

from everask.query import algebra as q
from everask.query.anchors import Anchors

_ANCHORS = "anchors"
_TYPES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *(q.Step, q.Entity, q.Value, q.Class, q.Anything, q.Compare, q.Follow),
        *(q.And, q.Or, q.Without, q.Top, q.Count, q.Aggregate, q.Ask),
        *(q.Than, q.Containing, q.Measure, q.Having, q.Figures, q.Tabulate, q.Arithmetic, q.Periods),
        q.Against,
    )
}


def encode(value: Any) -> Any:
    if isinstance(value, q.Step):
        return {"Step": list(value)}
    if isinstance(value, tuple):
        return [encode(item) for item in value]
    if type(value).__name__ in _TYPES:
        return {type(value).__name__: [encode(getattr(value, name)) for name in value.__slots__]}
    return value


def decode(value: Any) -> Any:
    if isinstance(value, dict):
        ((name, fields),) = value.items()
        return _TYPES[name](*map(decode, fields))
    return tuple(map(decode, value)) if isinstance(value, list) else value


def decode_query(value: Any) -> q.Query:
    """For JSON from outside: raises ValueError unless every part has its declared type."""
    try:
        query: q.Query = decode(value)
        if _conforms(query, q.Query):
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


def _conforms(value: Any, declared: Any) -> bool:
    origin, arguments = get_origin(declared), get_args(declared)
    if origin is Literal:
        return value in arguments
    if origin is tuple:
        kinds = arguments[:1] * len(value) if arguments[-1] is ... else arguments
        return type(value) is tuple and len(kinds) == len(value) > 0 and all(map(_conforms, value, kinds))
    if arguments:
        return any(_conforms(value, option) for option in arguments)
    if declared not in _TYPES.values():
        return isinstance(value, (int, float) if declared is float else declared)
    hints = get_type_hints(declared)
    return isinstance(value, declared) and all(
        _conforms(getattr(value, name), hint) for name, hint in hints.items()
    )


def dumps(query: q.Query, anchors: Anchors | None = None) -> str:
    stored = encode(query) | ({_ANCHORS: anchors.as_json()} if anchors else {})
    return json.dumps(stored, separators=(",", ":"), ensure_ascii=False)


def loads(text: str) -> q.Query:
    """As it was stored. `Anchoring.followed` gives what it means in today's data."""
    query: q.Query = decode({name: fields for name, fields in json.loads(text).items() if name != _ANCHORS})
    return query


def anchors_of(text: str) -> Anchors | None:
    stored = json.loads(text).get(_ANCHORS)
    return None if stored is None else Anchors.from_json(stored)


def _inner(value: Any) -> list[Any]:
    if type(value) is tuple:
        return list(value)
    return [getattr(value, name) for name in value.__slots__] if type(value).__name__ in _TYPES else []


def parts(value: Any) -> Iterator[Any]:
    """Everything in a query, down to its steps and constants."""
    yield value
    for inner in _inner(value):
        yield from parts(inner)


def rewritten(query: q.Query, change: Callable[[Any], Any]) -> q.Query:
    """With each of its `parts` changed, innermost first."""

    def visit(value: Any) -> Any:
        inner = list(map(visit, _inner(value)))
        return change(tuple(inner) if type(value) is tuple else type(value)(*inner) if inner else value)

    changed: q.Query = visit(query)
    return changed
