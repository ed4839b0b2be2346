"""A table while it is being loaded, with what has been decided about it so far."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from everask.errors import EveraskError
from everask.language.tokens import is_han
from everask.query.data_model import Aggregation, Doubt, Role, Thing, Type, Use
from everask.sources.tables import words
from everask.sources.tables.corrections import Entry, toml
from everask.sources.tables.grids import Block, Source
from everask.sources.tables.header_rows import distinct_names
from everask.sources.tables.headers import Header, shortens, squeezed
from everask.sources.tables.staging import Staging

ARITHMETIC: tuple[Use, ...] = ("sum", "compare", "rank")
EVERY_USE: tuple[Use, ...] = ("count", "sum", "compare", "rank", "show")


@dataclass(eq=False)
class Column:
    header: Header
    cell: str
    """Its name in the table's relation. Once typed, `stray` holds the text that did not fit."""
    entry: Entry = field(default_factory=lambda: Entry(""))
    is_added: bool = False
    """Whether the loader made it, as it does a row's file or section."""
    label: str = ""
    type: Type = "text"
    stored_as: str = "VARCHAR"
    is_monthly: bool = False
    separator: str = ""
    spelling: dict[str, Any] = field(default_factory=dict)
    """The settings by which its cells were read, such as the decimal mark."""
    is_spelled_alike: bool = False
    """Whether each value is known to have one spelling."""
    filled: int = 0
    distinct: int = 0
    strays: int = 0
    sample: list[str] = field(default_factory=list)
    """Up to 500 distinct values."""
    role: Role = "dimension"
    unit: str = ""
    scale: float = 1
    is_in_full: bool = False
    """Whether its cells spell out their own scale, as 1.2M does, so that the header's does not apply."""
    unit_column: "Column | None" = None
    aggregation: Aggregation | None = None
    ratio_of: "tuple[Column, ...]" = ()
    once_per: "Column | None" = None
    """The key of the thing whose figure it repeats on each of that thing's rows."""
    join: "Join | None" = None

    @property
    def left_out(self) -> bool:
        return bool(self.entry.chosen.get("leave_out"))

    @property
    def stray(self) -> str:
        return f"{self.cell}_stray"

    @property
    def distinctness(self) -> float:
        return self.distinct / max(self.filled, 1)

    @property
    def is_number(self) -> bool:
        return self.type in ("integer", "decimal", "duration")

    @property
    def items(self) -> str:
        """SQL that gives a row for each value."""
        return f"unnest({self.cell})" if self.separator else self.cell


class Join(NamedTuple):
    columns: tuple[Column, ...]
    table: "Table"
    targets: tuple[Column, ...]
    links: str
    """A relation from each distinct reference, as `k0`, `k1` and so on, to the `target` row."""
    label: str = ""


@dataclass(eq=False)
class Table:
    name: str
    entry: Entry
    db: Staging
    blocks: list[Block] = field(default_factory=list)
    """Where its rows come from. The table of a repeated key's things has none."""
    unread: Source | None = None
    """Its sheet, if it was left out before that was read."""
    part_entries: list[Entry] = field(default_factory=list)
    former_names: list[str] = field(default_factory=list)
    """Its own, and those of its parts, under any of which the mapping may speak of its columns."""
    entry_for: Callable[[str], Entry] = Entry
    """Gives a column's section of the mapping, by its header."""
    columns: list[Column] = field(default_factory=list)
    folded: list[Column] = field(default_factory=list)
    """The columns for periods that became rows."""
    origin_column: Column | None = None
    relation: str = ""
    """With each row's `block` and its `line` there, and the columns' cells."""
    size: int = 0
    layout: dict[str, Any] = field(default_factory=dict)
    """The settings by which its rows were found."""
    noun: str = ""
    aliases: list[str] = field(default_factory=list)
    key: list[Column] = field(default_factory=list)
    names: list[Column] = field(default_factory=list)
    other_names: list[Column] = field(default_factory=list)
    date: Column | None = None
    joins: list[Join] = field(default_factory=list)
    things: list[Thing] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)

    @property
    def origin(self) -> str:
        """For messages."""
        return self.blocks[0].grid.origin if self.blocks else self.name

    @property
    def left_out(self) -> bool:
        return bool(self.entry.chosen.get("leave_out"))

    @property
    def kept(self) -> list[Column]:
        return [column for column in self.columns if not column.left_out]

    @property
    def period(self) -> Column | None:
        """What tells one moment from another: its date, or else a month's name or the file of origin."""
        named = (
            column for column in self.kept if column.header.ends_in(words.PERIOD) and column.role != "measure"
        )
        return self.date or next(named, self.origin_column)

    @property
    def prefix(self) -> str:
        """A short form of the noun, if nearly every header begins with it."""
        firsts = Counter(column.header.words[0] for column in self.columns if len(column.header.words) > 1)
        word, uses = next(iter(firsts.most_common(1)), ("", 0))
        return word if uses > max(0.75 * len(self.columns), 1) and shortens(word, self.noun) else ""

    def add_column(self, wanted: str) -> Column:
        """One of the loader's own, under a name that is free."""
        header = distinct_names([*(column.header.text for column in (*self.columns, *self.folded)), wanted])[
            -1
        ]
        self.columns.append(
            Column(Header(header), self.db.fresh_name(), self.entry_for(header), is_added=True)
        )
        return self.columns[-1]

    def named_columns(self, entry: Entry, setting: str, headers: Sequence[str]) -> list[Column]:
        """Those that the user listed under a setting."""
        known = {squeezed(column.header.text): column for column in self.kept}
        for header in headers:
            if squeezed(header) not in known:
                raise EveraskError(
                    f'In the mapping, {entry.heading} {setting} lists "{header}", which is left out or no column. '
                    f"Choose among: {', '.join(column.header.text for column in self.kept)}."
                )
        return [known[squeezed(header)] for header in headers]

    def chosen_columns(self, setting: str, column: Column | None = None) -> list[Column] | None:
        """None unless the user set it, for the table or for this column."""
        entry = (column or self).entry
        if (chosen := entry.chosen.get(setting)) is None:
            return None
        return self.named_columns(
            entry, setting, list(filter(None, [chosen])) if isinstance(chosen, str) else chosen
        )

    def full_name(self) -> Column:
        """The name columns as one, whose `cell` is then an expression."""
        if len(self.names) == 1:
            return self.names[0]
        parts = ", ".join(column.cell for column in self.names)
        is_chinese = all(is_han(value) for column in self.names for value in column.sample[:20])
        joined = f"nullif(concat_ws('{'' if is_chinese else ' '}', {parts}), '')"
        header = Header(" + ".join(column.header.text for column in self.names))
        return Column(header, joined, filled=self.size, distinct=self.size, sample=self.names[0].sample)

    def place(self, column: Column, value: str) -> str:
        """Where a cell first has this text, before the table is typed."""
        block, line = self.db.row(
            f"SELECT block, line FROM {self.relation} WHERE contains(tidy({column.cell}), ?) ORDER BY ALL",
            value,
        )
        return f'{self.blocks[block].grid.origin}, row {line}, column "{column.header.text}"'

    def count_distinct(self, columns: list[Column]) -> int:
        cells = ", ".join(column.cell for column in columns)
        return int(self.db.value(f"SELECT count(*) FROM (SELECT DISTINCT {cells} FROM {self.relation})"))

    def doubt(
        self,
        cause: str,
        uses: tuple[Use, ...] = EVERY_USE,
        column: Column | None = None,
        settings: tuple[tuple[str, object], ...] = (),
        **details: object,
    ) -> None:
        """`settings` are the ways to settle it, of which the user is to choose one."""
        if column and column.left_out:
            return
        options = "  # or: ".join(f"{setting} = {toml(value)}" for setting, value in settings)
        (column or self).entry.unsettled |= dict.fromkeys((setting for setting, _ in settings), options)
        header = column.header.text if column else None
        words = {name: f"{value:,}" if type(value) is int else str(value) for name, value in details.items()}
        lines = f"{(column or self).entry.heading}\n{options}" if settings else ""
        self.doubts.append(
            Doubt(cause, {"table": self.name, "column": header or "", **words}, uses, header, lines)
        )
