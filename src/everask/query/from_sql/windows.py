"""Window functions, as the algebra's: it orders them by the query's time, and groups them by its other keys."""

from everask.query.from_sql.idioms import ranking
from everask.query.from_sql.subqueries import OVERALL
from everask.query.from_sql.trees import ALONG, DENSE_RANK, NULL, ONE, RANK, ROW_NUMBER, call, whole_number
from everask.query.relational import Call, Constant, Expression, Order

_RANKS = {"rank": RANK, "dense_rank": DENSE_RANK, "row_number": ROW_NUMBER}
_PER_YEAR = {"month": 12, "quarter": 4}


def windowed(
    function: str,
    arguments: tuple[Expression, ...],
    partition: tuple[Expression, ...],
    order: tuple[Order, ...],
    preceding: int | None,
) -> Expression | None:
    """None if the algebra lacks it. `preceding` is how far back its frame reaches, if not to the start."""
    if function in _RANKS:
        return ranking(_RANKS[function], partition, order) if order else None
    if function == "count":
        function, arguments = "sum", (call("if", call("known", *arguments), ONE, NULL) if arguments else ONE,)
    if not order:
        is_whole = function in OVERALL and len(arguments) == 1 and preceding is None
        return call(OVERALL[function], *arguments, *partition) if is_whole else None
    window = _in_time(function, arguments, order[-1].by, preceding)
    return window and call(ALONG, window, ranking(RANK, partition, order))


def _in_time(
    function: str, arguments: tuple[Expression, ...], time: Expression, preceding: int | None
) -> Call | None:
    match function, arguments, preceding:
        case "sum", (value,), None:
            return call("running", value)
        case "mean", (value,), int(rows):
            return call("moving_mean", value, Constant(rows + 1))
        case "lag", (value,) | (value, Constant(1)), None:
            return call("previous", value)
        case "lag", (value, steps), None if isinstance(time, Call) and time.function in _PER_YEAR:
            return call("year_before", value) if whole_number(steps) == _PER_YEAR[time.function] else None
        case "lag", (value, Constant(12)), None:
            return call("year_before", value)
    return None
