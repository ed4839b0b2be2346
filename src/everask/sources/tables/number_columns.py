"""Reading a column of numbers, with their units."""

import re
from collections.abc import Callable

from everask.query.sql_text import text
from everask.sources.tables import numbers, words
from everask.sources.tables.conventions import Choice
from everask.sources.tables.drafts import Column, Table
from everask.sources.tables.numbers import NumberFormat, Spelling

_CODE = re.compile(r"0\d[\d ]*|\+?\d{16,}|\+\d[\d ]{8,}")
_OUTLINES = frozenset({"account", "section", "clause", "release", "wbs", "科目"})
"""Under these, 4000.1 and 4000.10 are two things."""
_LETTERED = re.compile(r"\d{1,4}[A-Z]")
_WHOLE = re.compile(r"\d{1,15}(\.0+)?|[1-9]\d{0,2}(,\d{3})+")


class NumberColumn:
    def __init__(self, table: Table, column: Column) -> None:
        self._table, self._column = table, column
        self._spellings = numbers.spellings_of(table.db, table.relation, column.items, table.size)
        self.added: list[str] = []
        """SQL for the columns that it adds."""

    def holds_quantities(self) -> bool:
        """As opposed to codes: with a leading zero, too long to be a number, or like seat 12B."""
        spellings = [s for s in self._spellings if s.least not in words.MISSING]
        if any(_CODE.fullmatch(spelling.least) for spelling in spellings):
            return False
        if self._column.header.ends_in(_OUTLINES) and any(
            "." in s.shape and not numbers.is_exact(s) for s in spellings
        ):
            return False
        if self._column.header.is_id:
            return all(_WHOLE.fullmatch(s.greatest) or s.least.lower() in words.NO_VALUE for s in spellings)
        formats = numbers.formats_of(spellings, ".")
        are_labels = all(
            f.power and not (f.decimals or f.unit) and s.shape.isascii() and " " not in s.shape
            for s, f in formats.items()
        )
        return not (are_labels or self._has_lettered(spellings)) or self._column.header.has(words.FIGURE)

    def _has_lettered(self, spellings: list[Spelling]) -> bool:
        """As flats 7, 12A and 224B are. Among amounts, billions come with thousands, millions or decimals."""
        lettered = [s for s in spellings if _LETTERED.fullmatch(s.greatest)]
        letters = {s.greatest[-1] for s in lettered}
        if not letters or (letters & set("KM") and letters <= set("KMB") and self._column.header.is_figure):
            return False
        others = (s for s in spellings if s not in lettered and "9" in s.shape)
        is_common = 50 * sum(s.cells for s in lettered) >= sum(s.cells for s in spellings)
        return is_common and all(re.fullmatch(r"\d{1,4}[a-z]?", s.greatest) for s in others)

    def choice(self) -> Choice:
        votes, ambiguous = numbers.weigh_marks(self._spellings)

        def read(mark: str) -> str:
            assert ambiguous
            sql = numbers.number_sql(numbers.formats_of([ambiguous], mark), is_whole=True)
            return f"{self._table.db.value(f'SELECT {sql(text(ambiguous.least))}').normalize():f}"

        is_round = any(not re.search("[.,]", s.shape) and "9" in s.shape for s in self._spellings)
        return Choice(
            self._table, self._column, "decimal_mark", votes, ambiguous and ambiguous.least, read, is_round
        )

    def conversion(self) -> Callable[[str], str]:
        column = self._column
        mark, is_chosen = column.spelling.get("decimal_mark", "."), "decimal_mark" in column.entry.chosen
        formats = self._in_one_unit(numbers.formats_of(self._spellings, mark, strictly=is_chosen))
        column.is_in_full = all(form.power > 0 for form in formats.values()) and bool(formats)
        column.stored_as = numbers.stored_type(formats.values())
        return numbers.number_sql(formats, is_whole=len(formats) == len(self._spellings))

    def _in_one_unit(self, formats: dict[Spelling, NumberFormat]) -> dict[Spelling, NumberFormat]:
        """Where cells differ in their currency or unit, that becomes a column."""
        table, column = self._table, self._column
        units = {form.unit for form in formats.values() if form.unit}
        if len(units) > 1 and not column.separator:
            is_money = units <= set(words.CURRENCIES.values())
            column.unit_column = table.add_column(
                f"{column.header.text} {'currency' if is_money else 'unit'}"
            )
            each = {spelling.shape: text(form.unit or "?") for spelling, form in formats.items()}
            self.added.append(
                f"{numbers.by_shape(column.cell, each, is_whole=False)} AS {column.unit_column.cell}"
            )
        column.unit = min(units) if len(units) == 1 else ""
        if column.unit != "%":
            return formats
        fractions = [
            s for s, form in formats.items() if not form.unit and s.greatest.startswith("0") and form.decimals
        ]
        if fractions and "unit" not in column.entry.chosen:
            table.doubt("fraction", column=column, settings=(("unit", "%"),), value=fractions[0].greatest)
        return formats | {spelling: formats[spelling]._replace(power=2) for spelling in fractions}
