"""Numbers as spreadsheets print them. A format is worked out from an example, and applied in SQL."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from everask.query.sql_text import texts
from everask.sources.tables import words
from everask.sources.tables.sheets import EXACT
from everask.sources.tables.staging import Staging, telling_cells

MARKS = (".", ",")
_PLAIN = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_PARTS = re.compile(
    r"(?P<sign>[-+(]?) ?(?P<before>[^\d\s.,+()-]{0,3}(?:(?<=[rR]s)\.)?) ?(?P<sign2>[-+(]?) ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]{0,40}[0-9])?)(?P<exponent>[eE][-+]?[0-9]{1,3})?(?:[.,]-+(?= |$))?(?P<sign3>-?)"
    r"\)? ?(?P<after>[^\d.,+()-]{1,12}2?\.?)?\)?"
)
_DIGITS = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{3}})+|[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}})"
        rf"(?:[{mark}]([0-9]+))?"
    )
    for mark, group in (".,", ",.")
}
_ACCOUNTING_ZERO = re.compile(r"(\S{1,3}) ?-\?*|-\?* ?(\S{1,3})")
_SAME_UNIT = words.CURRENCIES | {"lbs": "lb", "hrs": "hours", "h": "hours", "mins": "min"}
_MOST_DECIMALS = 9


class Spelling(NamedTuple):
    """The cells of a column that differ only in their digits."""

    shape: str
    least: str
    greatest: str
    cells: int
    """How many were seen; in a long table, not all."""


def spellings_of(db: Staging, relation: str, items: str, size: int) -> list[Spelling]:
    found = db.rows(
        "SELECT shape(cell), tidy(min(cell)), tidy(max(cell)) AS greatest, sum(n)::BIGINT "
        f"FROM {telling_cells(db, relation, items, size)} GROUP BY 1 HAVING greatest IS NOT NULL ORDER BY 1"
    )
    return [Spelling(*row) for row in found]


class NumberFormat(NamedTuple):
    mark: str = "."
    is_negative: bool = False
    power: int = 0
    """Of ten, as in 1.2M."""
    unit: str = ""
    size: int = 1
    decimals: int = 0
    has_exponent: bool = False
    is_plain: bool = False
    is_zero: bool = False
    """A dash beside a currency sign, as accountants write it."""


def read_number(cell: str, mark: str) -> NumberFormat | None:
    """How the cell is written, if it is a number when `mark` is the decimal mark."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-").replace("’", "'")
    if (zero := _ACCOUNTING_ZERO.fullmatch(text)) and (
        sign := (zero[1] or zero[2]).lower()
    ) in words.CURRENCIES:
        return NumberFormat(unit=words.CURRENCIES[sign], is_zero=True)
    parts = _PARTS.fullmatch(text)
    digits = _DIGITS[mark].fullmatch(parts["digits"]) if parts else None
    if not parts or not digits or text.count("(") != text.count(")"):
        return None
    sign, before = parts["sign"] + parts["sign2"] + parts["sign3"], parts["before"].lower().rstrip(".")
    suffix = _suffix((parts["after"] or "").rstrip("."), has_currency=bool(before))
    if len(sign) > 1 or suffix is None or (before and before not in words.CURRENCIES):
        return None
    power, after = suffix
    unit = after or before
    return NumberFormat(
        mark,
        sign in ("-", "("),
        power,
        _SAME_UNIT.get(unit, unit),
        sum(map(str.isdigit, digits[1])),
        len(digits[2] or ""),
        bool(parts["exponent"]),
        bool(_PLAIN.fullmatch(cell)) and (mark == "." or "." not in cell),
    )


def _suffix(text: str, has_currency: bool) -> tuple[int, str] | None:
    """The power and unit in M, k€, 万元 or kg. A lone m is metres, except after a currency."""
    lowered = text.lower().strip()
    is_letter = len(text) == 1 and text.isascii() and text.isupper()  # seat 12G
    if not lowered or (
        lowered in words.UNITS and not is_letter and not (has_currency and lowered in words.POWERS)
    ):
        return 0, lowered
    for scale, power in (pair for pair in words.POWERS.items() if pair[1] > 0):
        rest = lowered.removeprefix(scale).strip()
        if rest != lowered and (not rest or rest in (words.CURRENCIES if scale.isascii() else words.UNITS)):
            return power, rest
    return None


def is_exact(spelling: Spelling) -> bool:
    return spelling.shape.startswith(EXACT)


def weigh_marks(spellings: Iterable[Spelling]) -> tuple[dict[str, int], Spelling | None]:
    """How many cells can be read with only the one mark or the other, and some that can be read with both."""
    votes, ambiguous = dict.fromkeys(MARKS, 0), None
    for spelling in spellings:
        if is_exact(spelling) or not re.search("[.,．，]", spelling.shape):
            continue
        formats = {mark: read_number(spelling.least, mark) for mark in MARKS}
        fitting = [mark for mark, found in formats.items() if found]
        if len(fitting) == 1:
            votes[fitting[0]] += spelling.cells
        elif len({found.decimals for found in formats.values() if found}) > 1:
            if any(found and found.power for found in formats.values()):  # nobody writes 1,250K for 1.25K
                continue
            ambiguous = ambiguous or spelling
    return votes, ambiguous


def formats_of(
    spellings: Iterable[Spelling], mark: str, strictly: bool = False
) -> dict[Spelling, NumberFormat]:
    """For those that are numbers. One that only the other mark fits is read with that, unless `strictly`."""
    marks = [mark] if strictly else sorted(MARKS, key=lambda other: other != mark)
    found = {
        spelling: next(
            filter(
                None, (read_number(spelling.greatest, m) for m in (["."] if is_exact(spelling) else marks))
            ),
            None,
        )
        for spelling in spellings
    }
    return {spelling: form for spelling, form in found.items() if form}


def stored_type(formats: Iterable[NumberFormat]) -> str:
    """Money keeps its cents as a decimal. Only what was a float to begin with is one here."""
    forms = list(formats)
    decimals = max((max(form.decimals - form.power, 0) for form in forms), default=0)
    size = max((form.size + form.power for form in forms), default=1) + decimals
    if decimals > _MOST_DECIMALS or size > 38 or any(form.has_exponent for form in forms):
        return "DOUBLE"
    return f"DECIMAL({18 if size <= 18 else 38}, {decimals})"


def by_shape(cell: str, results: dict[str, str], is_whole: bool) -> str:
    """SQL that gives each shape's result. With `is_whole`, the column has no other shapes."""
    shapes = defaultdict[str, list[str]](list)
    for shape, result in results.items():
        shapes[result].append(shape)
    if is_whole and len(shapes) == 1:
        return next(iter(shapes))
    cases = " ".join(
        f"WHEN shape({cell}) IN {texts(group)} THEN {result}" for result, group in shapes.items()
    )
    return f"CASE {cases} END" if cases else "NULL"


def number_sql(formats: dict[Spelling, NumberFormat], is_whole: bool) -> Callable[[str], str]:
    kind = stored_type(formats.values())

    def is_bare(spelling: Spelling, form: NumberFormat) -> bool:
        return form.is_plain and not form.power and spelling.shape.isascii() and spelling.shape.isprintable()

    def converted(cell: str, spelling: Spelling, form: NumberFormat) -> str:
        if form.is_zero:
            return f"0::{kind}"
        if is_bare(spelling, form):
            return f"TRY_CAST({cell} AS {kind})"
        cell = f"narrow({cell})" if re.search("[９．，]", spelling.shape) else cell
        if form.has_exponent or re.search(r"[^\W\d][9.]", spelling.shape):  # as in m2 and Rs.
            cell_digits = rf"regexp_extract({cell}, '[0-9][0-9.,'' \x{{a0}}\x{{202f}}]*')"
        else:
            cell_digits = (
                rf"regexp_replace({cell}, '[.,]-|\.$', '')"
                if re.search(r"[.,]-|\.$", spelling.shape)
                else cell
            )
        digits = f"regexp_replace({cell_digits}, '[^0-9{form.mark}]+', '', 'g')"
        digits = f"replace({digits}, ',', '.')" if form.mark == "," else digits
        exponent = f" || regexp_extract({cell}, '[eE][-+]?[0-9]+')" if form.has_exponent else ""
        power = f" || 'e{form.power}'" if form.power and not exponent else ""
        return f"{'-' * form.is_negative}TRY_CAST({digits}{exponent}{power} AS {kind})"

    def sql(cell: str) -> str:
        results = {spelling.shape: converted(cell, spelling, form) for spelling, form in formats.items()}
        return f"({by_shape(cell, results, is_whole)})::{kind}"

    return sql
