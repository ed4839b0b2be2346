"""Finding the row that each reference means."""

from functools import cached_property

from everask.sources.tables.drafts import Column, Join, Table

_MANY = 100_000


def _text(column: Column, cell: str | None = None) -> str:
    return f"{cell or column.cell}::{column.stored_as}::VARCHAR"


def _loose(value: str) -> str:
    """Spreadsheets drop leading zeros, and people type in any case."""
    return f"CASE WHEN regexp_full_match({value}, '[0-9]+') THEN ltrim({value}, '0') ELSE folded({value}) END"


def loose_sample(table: Table, column: Column) -> list[str]:
    return table.db.values(f"SELECT {_loose('v')} FROM unnest(?) AS sample(v)", column.sample)


class Target:
    """The columns by whose values other columns may name this table's rows."""

    def __init__(self, table: Table, *columns: Column) -> None:
        self.table, self.column, self._columns, self._db = table, columns[0], columns, table.db
        self.is_key = table.key == list(columns)

    @staticmethod
    def is_short(table: Table) -> bool:
        """Whether it may be read once more on a mere guess."""
        return table.size <= _MANY

    def _rows(self, keys: list[str]) -> str:
        """A name that several rows share does not say which is meant; a repeated key means the first."""
        named = ", ".join(f"{key} AS k{at}" for at, key in enumerate(keys))
        single = "" if self.is_key else "HAVING count(*) = 1"
        figures = "min(rowid) AS target, count(*) AS bearers"
        return f"(SELECT {named}, {figures} FROM {self.table.relation} GROUP BY ALL {single})"

    @cached_property
    def _loosely(self) -> str:
        return self._db.table(f"FROM {self._rows([_loose(_text(column)) for column in self._columns])}")

    @cached_property
    def _known(self) -> set[str]:
        return set(self._db.values(f"SELECT k0 FROM {self._loosely}"))

    @cached_property
    def numbers(self) -> list[int]:
        """Its sample in order, if that is all whole numbers."""
        sample = self.column.sample
        return sorted(map(int, sample)) if all(map(str.isdecimal, sample)) else []

    def share_of(self, column: Column, loosely: list[str]) -> float:
        """Of a column's sample, the share that name a row. In a long table only exact spellings are looked for."""
        if self.is_short(self.table):
            return sum(value in self._known for value in loosely) / len(loosely)
        value = _text(self.column)
        found = f"SELECT count(DISTINCT {value}) FROM {self.table.relation} WHERE {value} IN (FROM unnest(?))"
        return float(self._db.value(found, column.sample)) / len(column.sample)

    def join(self, table: Table, *columns: Column) -> Join:
        keys = [f"k{at}" for at in range(len(columns))]
        cells = ", ".join(f"{column.items} AS {key}" for column, key in zip(columns, keys, strict=True))
        references = (
            f"SELECT DISTINCT * FROM (SELECT {cells} FROM {table.relation}) WHERE COLUMNS(*) IS NOT NULL"
        )
        own = [_text(column, f"own.{key}") for column, key in zip(columns, keys, strict=True)]
        exact = " AND ".join(f"{value} = exact.{key}" for value, key in zip(own, keys, strict=True))
        links = self._db.table(
            f"SELECT own.*, target, bearers FROM ({references}) AS own "
            f"LEFT JOIN {self._rows([_text(column) for column in self._columns])} AS exact ON {exact}"
        )
        if self._db.value(f"SELECT bool_or(target IS NULL) FROM {links}"):
            loose = " AND ".join(
                f"{_loose(value)} = near.{key}" for value, key in zip(own, keys, strict=True)
            )
            self._db.rows(
                f"UPDATE {links} AS own SET target = near.target, bearers = near.bearers FROM {self._loosely} AS near "
                f"WHERE own.target IS NULL AND {loose}"
            )
        return Join(columns, self.table, self._columns, links)

    def share(self, join: Join) -> float:
        """Of the distinct references, the share that name a row."""
        return float(self._db.value(f"SELECT count(target) / greatest(count(*), 1) FROM {join.links}"))

    def is_forest(self, column: Column) -> bool:
        """Whether a column of the same short table leads from each row, with no circle, to one where it is empty."""
        table = self.table
        if column.separator or not (self.is_short(table) and column.distinct < column.filled < table.size):
            return False
        key, reference = _text(self.column), _text(column)
        is_referred = f"{key} IN (SELECT {reference} FROM {table.relation})"
        above = dict(self._db.rows(f"SELECT {key}, {reference} FROM {table.relation} WHERE {is_referred}"))
        below: dict[str | None, list[str]] = {}
        for row, parent in above.items():
            below.setdefault(parent, []).append(row)
        reached = below.get(None, [])
        for row in reached:
            reached += below.get(row, [])
        return len(reached) == column.distinct

    def share_of_own_rows(self, join: Join) -> float:
        """For a join within the table, the share of rows that refer to themselves."""
        rows = f"(SELECT rowid AS row, {join.columns[0].items} AS k0 FROM {self.table.relation})"
        return float(
            self._db.value(
                f"SELECT coalesce(avg((row = target)::INT), 0) FROM {rows} JOIN {join.links} USING (k0)"
            )
        )


def report_loose_ends(table: Table, join: Join) -> None:
    """References that find no row, or a key that several rows have."""
    column, target = join.columns[0], join.table
    lost, shared, example = table.db.row(
        "SELECT count(*) - count(target), count(*) FILTER (bearers > 1), "
        f"min({_text(column, 'k0')}) FILTER (bearers > 1) FROM {join.links}"
    )
    if lost:
        headers = " + ".join(column.header.text for column in join.columns)
        table.notes.append(f"{headers}: values that match no single row of {target.name}: {lost:,}")
    if shared and "join" not in column.entry.chosen and len(join.columns) == 1:
        example = "…" if join.targets[0].left_out else example
        table.doubt(
            "shared_key", column=column, settings=(("join", target.name),), value=example, other=target.name
        )
