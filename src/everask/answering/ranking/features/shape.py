"""Whether a relational query has the operations that the question's grammar calls for, and no others."""

from everask.language.question import Question
from everask.query.checks import DATES, parts, type_of
from everask.query.data_model import DataModel
from everask.query.relational import Aggregate, Call, Select

_SIGNS = ("<", "<=", ">", ">=")


def shape_features(question: Question, query: Select, model: DataModel, is_truth: bool) -> dict[str, float]:
    """`is_truth` says that the answer is yes or no."""
    inner, cues = list(parts(query)), question.cues
    functions = {part.function for part in inner if isinstance(part, Call | Aggregate)}
    extremes = [(o.by, o.descending) for part in inner if isinstance(part, Select) for o in part.order]
    figures = (
        part for part in inner if isinstance(part, Aggregate) and part.function in ("minimum", "maximum")
    )
    extremes += [(figure, figure.function == "maximum") for figure in figures]
    opposed = [
        word
        for word in question.superlatives
        if extremes
        and all(
            is_greatest != (word.latest_date if type_of(by, model) in DATES else word.largest_number)
            for by, is_greatest in extremes
        )
    ]
    judging = {at for span in cues["judging"] for at in span}
    signs = {quantity.sign for quantity in question.quantities if quantity.number and not quantity.age}
    is_breakdown = bool(query.keys and query.measures)
    pairs = {
        "truth": (question.yes_no, is_truth),
        "count": (question.asks == "count", bool(functions & {"count", "count_distinct", "sum"})),
        "mean": (cues["average"], functions & {"mean", "overall_mean", "moving_mean"}),
        "sum": (cues["sum"], "sum" in functions),
        "share": (cues["share"], functions & {"percent", "share", "percent_change"}),
        "extreme": (question.superlatives or question.ordering, extremes),
        "breakdown": (question.group or cues["grouping"] or cues["loose_grouping"], is_breakdown),
    }
    found = {f"lacks {name}": float(bool(said) and not done) for name, (said, done) in pairs.items()}
    found |= {f"adds {name}": float(bool(done) and not said) for name, (said, done) in pairs.items()}
    return found | {
        "other direction": any(word.position not in judging for word in opposed),
        "other sign": bool(signs.intersection(_SIGNS) - functions),
    }
