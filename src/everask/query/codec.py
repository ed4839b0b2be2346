"""Queries as JSON, for storage. Released journals hold this form, so it may only grow."""

import json
from typing import Any, Literal, get_args, get_origin, get_type_hints

from everask.query import algebra as q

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


def dumps(query: q.Query) -> str:
    return json.dumps(encode(query), separators=(",", ":"), ensure_ascii=False)


def loads(text: str) -> q.Query:
    query: q.Query = decode(json.loads(text))
    return query
