"""Whether a relational query has the operations that the question's grammar calls for, and no others."""

from everask.language.question import Question
from everask.query.checks import parts
from everask.query.relational import Aggregate, Call, Select

_SIGNS = ("<", "<=", ">", ">=")


def shape_features(question: Question, query: Select, is_truth: bool) -> dict[str, float]:
    """`is_truth` says that the answer is yes or no."""
    inner, cues = list(parts(query)), question.cues
    functions = {part.function for part in inner if isinstance(part, Call | Aggregate)}
    orders = [order for part in inner if isinstance(part, Select) for order in part.order]
    directions = {order.descending for order in orders}
    directions |= {name == "maximum" for name in functions & {"minimum", "maximum"}}
    wanted = {word.latest_date if word.about_time else word.largest_number for word in question.superlatives}
    signs = {quantity.sign for quantity in question.quantities if quantity.number and not quantity.age}
    is_breakdown = bool(query.keys and query.measures)
    pairs = {
        "truth": (question.yes_no, is_truth),
        "count": (question.asks == "count", bool(functions & {"count", "count_distinct", "sum"})),
        "mean": (cues["average"], functions & {"mean", "overall_mean", "moving_mean"}),
        "sum": (cues["sum"], "sum" in functions),
        "share": (cues["share"], functions & {"percent", "share", "percent_change"}),
        "extreme": (wanted or question.ordering, directions),
        "breakdown": (question.group or cues["grouping"] or cues["loose_grouping"], is_breakdown),
    }
    found = {f"lacks {name}": float(bool(said) and not done) for name, (said, done) in pairs.items()}
    found |= {f"adds {name}": float(bool(done) and not said) for name, (said, done) in pairs.items()}
    return found | {
        "other direction": bool(wanted and directions and not wanted & directions),
        "other sign": bool(signs.intersection(_SIGNS) - functions),
    }
