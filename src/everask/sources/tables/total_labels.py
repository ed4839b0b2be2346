"""What a row's label says about its being a total."""

import re
from enum import Enum, auto

_TOTAL = (
    r"(?:grand |sub-? ?|running )?totals?|sum|summe|zwischensumme|gesamt(?:summe|ergebnis)?|insgesamt|sous-total"
    r"|total général|totale|(?:sub)?totaal|suma|summa|razem|итого|всего"
)
_CHINESE = "[合总總小共累]\\s*[计計]|汇总"
_ALONE = re.compile(rf"(?i)\W*(?:{_TOTAL}|{_CHINESE})\W*(?:\(.*\))?\W*")
_NO_NAME = re.compile("(?i)grand|sub|totals|[合总總小]\\s*[计計]|:$")
_WITHIN = re.compile(
    rf"(?i)\b(?:{_TOTAL})\b|^(?:{_CHINESE})\W|(?:{_CHINESE})\W*$|^(?:overall|all|both)\b|^全部$"
)
_STATISTIC = re.compile(
    r"(?i)(?:\w+ )?(?:average|avg|mean|median)(?: \w+)?:?"
    r"|(?:(?:number|no\.?) of )?(?:rows|records)(?: \w+ed)?:?"
    r"|(?:count|min|minimum|max|maximum|std\.? ?dev):?|平均[值分]?|均值"
)
_PART = re.compile(
    r"(?i)\W*(?:of which|thereof|davon|dont|其中|期[初末]余额)"
    r"|(?:opening|closing) balance|balance (?:brought|carried|[bc]/[fd])"
)


class Says(Enum):
    TOTAL = auto()
    """And can say nothing else: Grand total, or North total under the rows of North."""
    TOTAL_OR_NAME = auto()
    """Just Total, which is also a firm."""
    PERHAPS = auto()
    """Total revenue, but also Total Care; All."""
    STATISTIC = auto()
    PART = auto()
    """Of which: its figure is in other rows already. So is an opening or closing balance."""


def says(label: str, above: list[str]) -> Says | None:
    """`above` is the row before."""
    if len(label := label.strip()) > 60:
        return None
    if _ALONE.fullmatch(label):
        return Says.TOTAL if _NO_NAME.search(label) else Says.TOTAL_OR_NAME
    if _WITHIN.search(label):
        group = re.sub(r"(?i)^\W*(?:for |of )?|\W+$", "", _WITHIN.sub("", label).strip())
        return Says.TOTAL if group and group in above else Says.PERHAPS
    return Says.STATISTIC if _STATISTIC.fullmatch(label) else Says.PART if _PART.match(label) else None
