"""The words of a question that name what a query does, rather than what it reads."""

from everask.language.question import Question
from everask.language.tokens import words
from everask.query.checks import parts
from everask.query.functions import FUNCTIONS
from everask.query.relational import Aggregate, Call, Select

_CUES = {
    "mean": ("average",),
    "sum": ("sum",),
    "count": ("tally",),
    "count_distinct": ("tally", "distinct"),
    "percent": ("share",),
    "share": ("share",),
    "-": ("difference",),
    "contains": ("mentioning",),
}


def operation_words(question: Question, query: Select) -> set[int]:
    """Those that its functions are worded with, as "median" and "quarter" are, or that are known to call for them."""
    inner = list(parts(query))
    used = {part.function for part in inner if isinstance(part, Call | Aggregate)}
    english = {word for name in used for word in words(FUNCTIONS[name].en) if word.isalpha()}
    chinese = " ".join(FUNCTIONS[name].zh for name in used)
    found = {
        at
        for at, (text, lemma) in enumerate(zip(question.texts, question.lemmas, strict=True))
        if {text, lemma, text.removesuffix("ly")} & english or (not text.isascii() and text in chinese)
    }
    found |= {
        at for name in used for cue in _CUES.get(name, ()) for span in question.cues[cue] for at in span
    }
    if used & {"minimum", "maximum"} or any(isinstance(part, Select) and part.order for part in inner):
        found |= {superlative.position for superlative in question.superlatives}
    return found
