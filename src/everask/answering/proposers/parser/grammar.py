"""The parser's grammar. A query is a sequence of actions, each of which fills the slot on top of a stack.

The trained weights depend on the order of `PRODUCTIONS`.
"""

from enum import IntEnum
from typing import NamedTuple

from everask.answering.proposers.parser.tensors import Kind
from everask.query.functions import FUNCTIONS

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
UNITS = ("day", "week", "month", "quarter", "year")
NUMBERS = (
    *range(25),
    25,
    28,
    30,
    31,
    50,
    52,
    60,
    65,
    75,
    90,
    95,
    100,
    365,
    1000,
    3600,
    1e4,
    6e4,
    1e6,
    0.5,
    -1,
)
"""Those that a question may imply without saying."""
FACTORS = (0.01, 100, 1e-3, 1e3, 1e-4, 1e4, 1e-6, 1e6, 60, 1 / 60, 3600, 6e4, 12, 7, 24, 365, -1)
"""From the unit that was said to the one that is stored."""
CLAUSES = ("key", "measure", "ascending", "descending", "limit", "offset", "limit_per", "having", "where")
MOST_SHOWN = 4
_FUNCTIONS = """
    + - * / percent percent_change absolute round floor remainder greatest least band if coalesce concat
    length lower substring record day week month quarter year fiscal_year quarter_of_year month_of_year
    day_of_month weekday hour time_of_day add_days minutes_between hours_between days_between months_between
    years_between = <> < <= > >= between in contains starts ends like blank known not and or count
    count_distinct sum mean median percentile minimum maximum deviation correlation first last share
    overall_sum overall_mean rank running moving_mean previous year_before
""".split()
"""Those that the parser was trained on."""

ELAPSED = {"minutes_between": "minutes_elapsed", "hours_between": "hours_elapsed"}
"""SQL counts the hours that strike between two times, but people mean the time that passed."""


class Type(IntEnum):
    START = 0
    CLAUSE = 1
    EXPRESSION = 2
    MORE = 3
    """An expression and then more, or the end of the list."""
    NUMBER = 4
    YEAR = 5
    TOKEN = 6
    ITEM = 7
    MONTH = 8


class Production(NamedTuple):
    name: str
    fills: tuple[Type, ...]
    opens: tuple[Type, ...] = ()
    payload: str | float | bool | None = None


_E, _N = Type.EXPRESSION, Type.NUMBER
_ANY = (_E, Type.MORE)
_OPERANDS = {"limit": _N, "offset": _N}


def _opened(function: str) -> tuple[Type, ...]:
    takes = FUNCTIONS[function].takes
    return (*[_E] * (len(takes) - 2), Type.MORE) if takes[-1] == "*" else (_E,) * len(takes)


PRODUCTIONS = (
    Production("unanswerable", (Type.START,)),
    Production("select", (Type.START, *_ANY), (Type.CLAUSE,)),
    Production("end", (Type.CLAUSE, Type.MORE, Type.YEAR)),
    *(Production("clause", (Type.CLAUSE,), (_OPERANDS.get(name, _E), Type.CLAUSE), name) for name in CLAUSES),
    Production("via", _ANY, (Type.ITEM, Type.ITEM)),
    Production("filtered", _ANY, (_E, _E)),
    Production("per", _ANY, (_E, _E)),
    Production("again", _ANY),
    *(Production("shown", _ANY, (), at) for at in range(MOST_SHOWN)),
    Production("text", _ANY, (Type.TOKEN, Type.TOKEN)),
    *(Production("constant", (*_ANY, _N), (), number) for number in NUMBERS),
    *(Production("word", _ANY, (), word) for word in (True, False, None, *WEEKDAYS)),
    *(Production("times", _ANY, (_N,), factor) for factor in FACTORS),
    Production("in full", _ANY, (_N,)),
    Production("year", _ANY, (Type.YEAR,)),
    *(Production("quarter", _ANY, (Type.YEAR,), quarter) for quarter in range(1, 5)),
    *(Production("month", (*_ANY, Type.MONTH), (Type.YEAR,), month) for month in range(1, 13)),
    Production("day", _ANY, (_N, Type.MONTH)),
    *(Production("year before", (Type.YEAR,), (Type.YEAR,), years) for years in (1, -1, -9)),
    *(Production(name, _ANY, (_N,), unit) for name in ("last", "next", "ago", "ahead") for unit in UNITS),
    *(Production("function", _ANY, _opened(name), name) for name in _FUNCTIONS),
)
PLACES = {(p.name, repr(p.payload)): at for at, p in enumerate(PRODUCTIONS)}

_POINTERS = {
    Type.EXPRESSION: (Kind.ITEM, Kind.VALUE, Kind.NUMBER),
    Type.MORE: (Kind.ITEM, Kind.VALUE, Kind.NUMBER),
    Type.NUMBER: (Kind.NUMBER,),
    Type.YEAR: (Kind.NUMBER,),
    Type.TOKEN: (Kind.TOKEN,),
    Type.ITEM: (Kind.ITEM,),
}
SLOT_TYPES = (Type.START, *(kind for production in PRODUCTIONS for kind in production.opens))
"""A slot is a place in one production; slot 0 begins a query."""
_FIRST_SLOTS = [1 + sum(len(p.opens) for p in PRODUCTIONS[:at]) for at in range(len(PRODUCTIONS))]
_END = PLACES["end", "None"]
Stack = tuple[int, ...]
"""The open slots, the next one last."""


def allowed() -> list[list[bool]]:
    """For each slot: which productions may fill it, and then which kinds of pointer."""
    return [
        [
            *(slot in p.fills for p in PRODUCTIONS),
            *(kind in _POINTERS.get(slot, ()) for kind in list(Kind)[1:]),
        ]
        for slot in SLOT_TYPES
    ]


def advanced(stack: Stack, kind: int, at: int) -> Stack:
    is_production = kind == Kind.PRODUCTION
    stays = SLOT_TYPES[stack[-1]] == Type.MORE and not (is_production and at == _END)
    opened = range(_FIRST_SLOTS[at], _FIRST_SLOTS[at] + len(PRODUCTIONS[at].opens)) if is_production else ()
    return (*(stack if stays else stack[:-1]), *reversed(opened))
