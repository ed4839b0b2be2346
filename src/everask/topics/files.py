"""Records from the CSV files that people save."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from everask.errors import EveraskError

_TITLE_ROWS = 50
Record = tuple[str, dict[str, Any]]
"""Where it stands, and its values under plain names."""


def plain_name(name: str) -> str:
    """The same for "Level 1", level_1 and LEVEL1."""
    return re.sub(r"[\W_]", "", name.casefold())


def csv_records(
    text: str, path: Path, needed: Collection[str], others: Collection[str], sample: str
) -> Iterator[Record]:
    """The header has one of the needed columns, and most known ones under the separator that yields it."""
    columns = {*needed, *others}
    best, header, separator, skipped = 0, list[str](), ",", 0
    rows = _rows(text, separator)
    try:
        for tried in ",;\t|":
            rows = _rows(text, tried)
            for number, row in zip(range(_TITLE_ROWS), rows, strict=False):
                names = [plain_name(cell) for cell in row]
                fit = len(columns.intersection(names)) * any(name in needed for name in names)
                fit = fit and 2 * fit + (sum(map(bool, names)) > 1)  # a title such as Topics stands alone
                if fit > best:
                    best, header, separator, skipped = fit, names, tried, number + 1
        if not best:
            raise EveraskError(
                f"{path} has no header that names its columns. Add a first row such as: {sample}"
            )
        if repeated := [name for name in columns if header.count(name) > 1]:
            raise EveraskError(f'{path} has two columns named "{repeated[0]}". Rename one.')
        rows = _rows(text, separator, strict=True)
        for number, row in enumerate(rows):
            cells, place = [cell.strip() for cell in row], f"{path}, line {rows.line_num}"
            if (
                number < skipped
                or not "".join(cells).strip("`")
                or [plain_name(cell) for cell in row] == header
            ):
                continue
            if any(cells[len(header) :]):
                raise EveraskError(
                    f"{place}: there are more cells than columns. Quote text that has {separator!r}."
                )
            yield place, dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise EveraskError(f"{path}, line {rows.line_num}: {error}. Check the quotation marks.") from error


def _rows(text: str, separator: str, strict: bool = False) -> Any:
    return csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict
    )
