"""Comparing an answer with an expected one, as people write them."""

import re
import unicodedata
from collections.abc import Iterable, Set

from everask.query.terms import Term

_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]{0,17})(\.[0-9]+)?(e[-+]?[0-9]{1,2})?")  # 007 is a code
_TRUTH = {"yes": "true", "no": "false", "是": "true", "否": "false"}


def answer_key(text: str) -> str:
    """The same for answers that differ only in case, spacing or the spelling of a number."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())
    if _NUMBER.fullmatch(text):
        number = float(text)
        return f"{number:.0f}" if number.is_integer() else f"{number:.6g}"
    return _TRUTH.get(text, text)


def f1(got: Set[object], expected: Set[object]) -> float:
    return 2 * len(got & expected) / (len(got) + len(expected)) if got or expected else 1.0


def answer_f1(answers: Iterable[Term], expected: Iterable[str]) -> float:
    """An expected answer may be given by its label or by its IRI."""
    wanted = {answer_key(text) for text in expected}
    keys = ((answer_key(term.value), answer_key(term.label)) for term in answers)
    return f1({value if value in wanted else label for value, label in keys}, wanted)
