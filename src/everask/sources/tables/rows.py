"""Which rows of a table on a sheet are data, and which cells stand for one above them."""

import re
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from everask.errors import EveraskError
from everask.query.sql_text import text, texts
from everask.sources.tables import numbers, words
from everask.sources.tables.drafts import Column, Table
from everask.sources.tables.grids import Block
from everask.sources.tables.header_rows import is_figure
from everask.sources.tables.repeats import Repeats
from everask.sources.tables.sheets import DITTO, UNSAVED
from everask.sources.tables.totals import Evidence, Flags, Wording, find_totals, may_say_total, without_total

SECTION = "section"
_SAMPLE, _ENDS, _MOST_FIGURES = 2_000, 200, 12
_RULE, _FIELD = re.compile(r"([-=_*—`]{3,}\w*)?"), re.compile("[:：]$")
_CREDIT = re.compile(r"(?i)\*|# |(source|notes?|注|备注|说明|数据来源|制表人?)[:：]")
_REMARK = re.compile(r" .* |[:：]|[^\x00-\x7f]{8}")
_NOTHING = words.MISSING | {""}
_DITTO_MARKS = frozenset({DITTO, '"', "〃", "″", "同上", "ditto"})


class Body:
    """The lines under a header. Its `columns` are the table's, in the block's order."""

    def __init__(self, block: Block, table: Table, columns: list[Column]) -> None:
        self._block, self._table, self._db = block, table, block.grid.db
        self._columns, self._cells, self._size = columns, block.cells, max(block.last - block.first + 1, 0)
        step = self._size // _SAMPLE + 1
        some = {*range(0, self._size, step), *range(_ENDS), *range(self._size - _ENDS, self._size)}
        self._sample = self._fetch([row for row in some if 0 <= row < self._size])
        self._filled = self._test("NOT is_blank({})")
        self._is_data: Flags = np.asarray(self._filled.any(axis=1))

    def _fetch(self, rows: list[int]) -> dict[int, list[str]]:
        first, positions = self._block.first, self._block.positions
        found = self._block.grid.fetch(first + row for row in rows)
        return {line - first: [cells[at] for at in positions] for line, cells in found.items()}

    def _test(self, test: str) -> Flags:
        """For each row and column."""
        tests = ", ".join(f"coalesce({test.replace('{}', cell)}, false) AS {cell}" for cell in self._cells)
        return np.stack(self._db.arrays(f"SELECT {tests} FROM {self._block.body}"), axis=1).astype(bool)

    def _listed(self, rows: set[int]) -> str:
        return ", ".join(str(self._block.first + row) for row in sorted(rows)[:5]) + "..." * (len(rows) > 5)

    def select(self) -> str:
        """SQL for the rows that are data: `line`, the cells by their names in the table, and any `SECTION`."""
        block, sources = self._block, dict[str, tuple[str, NDArray[np.int64]]]()
        if block.grid.headers is None and self._is_data.any():
            self._check_ends()
            skipped = self._repeated_headers() | self._notes()
            self._is_data[sorted(skipped)] = False
            headings = self._headings()
            self._is_data[headings] = False
            if skipped := skipped | self._totals():
                self._is_data[sorted(skipped)] = False
                self._table.notes.append(
                    f"passed over as totals, notes or a repeated header: row {self._listed(skipped)}"
                )
            sources = self._repeats()
            if len(headings):
                nearest = headings[np.maximum(headings.searchsorted(np.arange(self._size)) - 1, 0)]
                sources[SECTION] = self._heading_cell, nearest
        rows = np.flatnonzero(self._is_data)
        own = {column.cell: f"own.{cell}" for column, cell in zip(self._columns, self._cells, strict=True)}
        joins = ""
        if sources or len(rows) < self._size:
            lines = {name: block.first + source[rows] for name, (_, source) in sources.items()}
            joins = f" JOIN {self._db.table_of(line=block.first + rows, **lines)} AS kept USING (line)"
        for name, (cell, _) in sources.items():
            joins += f" LEFT JOIN {block.grid.lines} AS {name}_above ON {name}_above.line = kept.{name}"
            own[name] = f"nullif({name}_above.{cell}, {text(DITTO)})"
        cells = ", ".join(f"{cell} AS {name}" for name, cell in own.items())
        return f"SELECT own.line, {cells} FROM {block.body} AS own{joins}{' ORDER BY 1' * bool(joins)}"

    def _check_ends(self) -> None:
        """Of a text file: a row with too many cells, or a last one that was cut off."""
        block, grid, table = self._block, self._block.grid, self._table
        if not grid.delimiter or not block.header_rows:
            return
        header = f"line BETWEEN {block.header_row} AND {block.first - 1}"
        width = self._db.value(f"SELECT max(cells::INT) FROM {grid.lines} WHERE {header}")
        if len(spilled := np.flatnonzero(self._filled[:, np.array(block.positions) >= width].any(axis=1))):
            line = block.first + int(spilled[0])
            size = self._db.value(f"SELECT cells FROM {grid.lines} WHERE line = {line}")
            raise EveraskError(
                f"{grid.origin}, row {line} has {size} "
                f'cells, but the header has {width}. Put quotes around the cell that contains "{grid.delimiter}", '
                "or name the extra column."
            )
        if grid.ends_open and block.last == grid.height and self._size > 1 and self._is_cut(width):
            if table.entry.remembered:
                raise EveraskError(
                    f"{grid.origin} is cut off in row {block.last}, so the data that was loaded before is kept. "
                    "Export or copy the file again; if that row is whole, end it with a line break."
                )
            self._is_data[-1] = False
            table.doubt("cut_off", file=grid.path.name, row=block.last)

    def _is_cut(self, width: int) -> bool:
        block, before = self._block, self._table.entry.remembered
        sizes = self._db.arrays(f"SELECT cells::INT FROM {block.body}")[0][self._is_data]
        *others, last = (row for row in self._sample.values() if any(row))
        if sizes[-1] < width:
            is_note = sum(map(bool, last)) == 1 and " " in last[0] and not self._is_data[-2]
            return not is_note and (sizes[:-1] < width).mean() < 0.1
        endings = [row[-1] for row in others]
        is_category = 2 * len(set(endings)) < len(endings) and not is_figure(last[-1])
        is_stump = (
            is_category
            and last[-1] not in endings
            and all(endings)
            and any(e.startswith(last[-1]) for e in endings)
        )
        has_shrunk = bool(before.get("line_end")) and before.get("lines", 0) > block.grid.height
        return is_stump or has_shrunk

    def _repeated_headers(self) -> set[int]:
        """As at the top of each printed page, with any title above them."""
        block, found = self._block, set[int]()
        lines = range(block.header_row, block.first) if block.header_rows and len(self._cells) > 1 else ()
        for row in block.grid.fetch(lines).values():
            same = [
                f"trim({cell}) = {text(row[at])}"
                for cell, at in zip(self._cells, block.positions, strict=True)
                if row[at]
            ]
            found.update(
                self._db.values(f"SELECT line - {block.first} FROM {block.body} WHERE {' AND '.join(same)}")
                if same[1:]
                else ()
            )
        lone = np.flatnonzero(self._filled.sum(axis=1) == 1).tolist() if found and block.captions else []
        return found | {row for row, cells in self._fetch(lone).items() if "".join(cells) in block.captions}

    def _notes(self) -> set[int]:
        """Rules, and the remarks and signatures under a table."""
        found = {
            row for row, cells in self._sample.items() if any(cells) and all(map(_RULE.fullmatch, cells))
        }
        found |= {
            row for row, cells in self._sample.items() if cells[1:] and any(cells) and set(cells) <= _NOTHING
        }
        footer: list[int] = []
        for row in range(self._size - 1, max(self._size - 12, 0), -1):
            cells = [cell for cell in self._sample[row] if cell]
            if len(cells) == 1 and _CREDIT.match(cells[0]):
                found.add(row)
            elif len(cells) in (1, 2) and (_REMARK if len(cells) == 1 else _FIELD).search(cells[0]):
                footer.append(row)
            elif cells:
                break
            elif len(self._cells) > 2 or any(self._numeric):
                found.update(footer)
        return found

    @cached_property
    def _numeric(self) -> list[bool]:
        """For each column, whether it holds mostly numbers or dates."""
        columns = zip(*self._sample.values(), strict=True)
        filled = (
            [c for c in cells[:: len(cells) // 200 + 1] if c and c not in words.MISSING] for cells in columns
        )
        return [
            2 * sum(bool(is_figure(c) or numbers.read_number(c, ".")) or c == UNSAVED for c in cells)
            > len(cells)
            for cells in filled
        ]

    @cached_property
    def _amounts(self) -> list[int]:
        """The columns that a total row would add up."""
        columns = list(zip(*self._sample.values(), strict=True))
        return [
            at
            for at, column in enumerate(self._columns)
            if self._numeric[at] and column.header.is_figure
            if any(numbers.read_number(cell, mark) for cell in columns[at][:20] for mark in numbers.MARKS)
            or not any(map(is_figure, columns[at][:20]))
        ]

    def _headings(self) -> NDArray[np.int64]:
        """Rows with one label and nothing else, each over some rows of data, from the very first."""
        table, rows = self._table, np.flatnonzero(self._is_data)
        chosen = table.entry.chosen.get("sections")
        at = int(self._filled[rows[0]].argmax()) if len(rows) else 0
        is_lone = self._filled[rows, at] & (self._filled[rows].sum(axis=1) == 1)
        self._heading_cell = self._cells[at]
        is_pattern = is_lone[:1].all() and 1 < is_lone.sum() <= len(rows) / 2 and not is_lone[-1]
        is_pattern = is_pattern and (len(self._cells) > 3 or any(self._numeric))
        if chosen is False or not (chosen or is_pattern) or len(self._cells) < 2:
            return rows[:0]
        labels = [cells[at] for cells in self._fetch(rows[is_lone][:50].tolist()).values()]
        is_set_off = not self._is_data[rows[is_lone][1:] - 1].any()
        is_marked = all(label.isupper() or label.endswith((":", "：")) for label in labels)
        if not (chosen or is_set_off or is_marked or len(self._cells) > 2 or self._numeric[at]):
            table.doubt(
                "sections", ("count",), None, (("sections", True), ("sections", False)), value=labels[0]
            )
        table.layout["sections"] = True
        return np.compress(is_lone, rows)

    def _totals(self) -> set[int]:
        table, rows = self._table, np.flatnonzero(self._is_data)
        chosen = table.entry.chosen.get("totals")
        if chosen is False or len(rows) < 2:
            return set()
        labels = [at for at in range(len(self._cells)) if at not in self._amounts]
        worded = self._worded(rows, labels)
        filled = self._filled[rows][:, labels]
        usual = filled[:, filled.mean(axis=0) >= 0.5][:, :60]
        if not worded and (
            not self._amounts or (self._size > _SAMPLE and usual[-1].all() and not self._may_add_up())
        ):
            return set()
        figures = self._figures()[rows]
        is_worded = np.zeros(len(rows), bool)
        is_worded[list(worded)] = True
        is_bare = (filled.sum(axis=1) <= is_worded) & bool(labels)
        gaps = ~usual @ (1 << np.arange(usual.shape[1]))
        breaks = np.diff(rows, prepend=rows[0] - 1) > 1
        found = find_totals(Evidence(figures, gaps, is_bare, worded, breaks))
        if found.doubtful and not chosen:
            listed = self._listed({int(rows[at]) for at in found.doubtful})
            table.doubt("total", settings=(("totals", True), ("totals", False)), row=listed)
        return {int(rows[at]) for at in (found.sure | found.doubtful if chosen else found.sure)}

    def _may_add_up(self) -> bool:
        """Whether the first or last row of a long table is as great as a total would be."""
        ends = [self._sample[row] for row in sorted(self._sample) if self._is_data[row]]
        for at in self._amounts:
            sizes = [len(re.sub(r"\D", "", re.sub(r"[.,]\d\d?\D*$|\.\d{4,}", "", row[at]))) for row in ends]
            if max(sizes[0], sizes[-1]) > np.median(sizes):
                return True
        return False

    def _worded(self, rows: NDArray[np.int64], labels: list[int]) -> dict[int, Wording]:
        """In a long table, only those columns are searched where the sample has such a word."""
        block, places = self._block, dict[int, int]()
        for at in reversed(labels):
            if any(map(may_say_total, {row[at] for row in self._sample.values()})):
                cell = self._cells[at]
                values = self._db.values(
                    f"SELECT DISTINCT {cell} FROM {block.body} WHERE length({cell}) < 100"
                )
                hits = f"SELECT line - {block.first} FROM {block.body} WHERE {cell} IN (FROM unnest(?))"
                found = self._db.values(hits, list(filter(may_say_total, values)))
                places |= {int(rows.searchsorted(row)): at for row in found if self._is_data[row]}
        cells, worded = self._fetch([int(rows[near]) for at in places for near in (at, at - 1)]), {}
        for at, column in places.items():
            row, above = cells[int(rows[at])], cells[int(rows[at - 1])]
            label = Wording(column, row[column], bool(rest := without_total(row[column])) and rest in above)
            # A product may be called Total Care, and then has other labels of its own.
            if (
                label.says_no_more
                or label.names_group
                or sum(bool(row[other]) for other in labels) <= max(len(labels) // 2, 1)
            ):
                worded[at] = label
        return worded

    def _figures(self) -> NDArray[np.float64]:
        """Rates are left out where there are amounts, as their totals are not sums."""
        summed = [at for at in self._amounts if not self._columns[at].header.has(words.RATE | words.LEVEL)]
        values = []
        for at in (summed or self._amounts)[-_MOST_FIGURES:]:
            spellings = numbers.spellings_of(self._db, self._block.body, self._cells[at])
            votes, ambiguous = numbers.weigh_marks(spellings)
            grouping = "," if ambiguous and "." in ambiguous.shape else "."
            formats = numbers.formats_of(
                spellings, max(votes, key=votes.__getitem__) if any(votes.values()) else grouping
            )
            number = numbers.number_sql(formats, len(formats) == len(spellings))(self._cells[at])
            values.append(f"coalesce({number}::DOUBLE, 'nan') AS {self._cells[at]}")
        if not values:
            return np.zeros((self._size, 1))
        return np.stack(self._db.arrays(f"SELECT {', '.join(values)} FROM {self._block.body}"), axis=1)

    def _repeats(self) -> dict[str, tuple[str, NDArray[np.int64]]]:
        """For each column that has cells which mean "as above", the row from which each row takes its cell."""
        rows = np.flatnonzero(self._is_data)
        if not len(rows):
            return {}
        may_repeat = not self._block.grid.delimiter or any(
            _DITTO_MARKS.intersection(r) for r in self._sample.values()
        )
        dittos = (
            self._test(f"{{}} IN {texts(_DITTO_MARKS)}")[rows]
            if may_repeat
            else np.zeros_like(self._filled[rows])
        )
        if self._filled[rows].all() and not dittos.any():
            return {}

        def codes(at: int) -> NDArray[np.int64]:
            return self._db.arrays(f"SELECT hash({self._cells[at]}) FROM {self._block.body}")[0][rows]

        repeats = Repeats(
            self._table, self._columns, self._filled[rows] & ~dittos, dittos, self._amounts, codes
        )
        sources = {}
        for at, leaders in repeats.leaders().items():
            source = np.arange(self._size)
            source[rows] = rows[leaders]
            sources[self._columns[at].cell] = self._cells[at], source
        return sources
