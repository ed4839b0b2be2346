"""The tables, columns and values that the parser may point at."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

from everask.answering.proposers.parser.tensors import ITEM_FEATURES, Relation, SchemaInput
from everask.language.labels import read_label
from everask.language.language import english
from everask.language.tokens import spaced, squeezed, words
from everask.query import data_model
from everask.query.data_model import FRACTION, Column, DataModel, Table
from everask.query.relational import Field, Link, Row
from everask.query.sql_text import name as quoted
from everask.query.sql_text import text as literal

if TYPE_CHECKING:
    from everask.engines.sql.database import Database

_FEW_VALUES, _MOST_LISTED, _EXAMPLES, _LONGEST_TEXT = 60, 500, 2, 60
_MOST_INDEXED, _LONGEST_INDEXED, _SAMPLED_ROWS = 30_000, 200, 200_000
_TRUTHS = {"t": "yes", "f": "no"}
NUMERIC = ("integer", "decimal", "duration")


class Profile(NamedTuple):
    """Of a column, in its first rows if there are very many."""

    distinct: int = 0
    filled: int = 0
    rows: int = 0
    low: float | None = None
    high: float | None = None
    commonest: tuple[tuple[str, int], ...] = ()
    """Its texts with their counts; all of them, if it has few enough to index."""

    @property
    def holds_years(self) -> bool:
        return self.low is not None and self.high is not None and 1500 < self.low <= self.high < 2200


class Item(NamedTuple):
    table: Table
    column: Column | None
    profile: Profile

    @property
    def expression(self) -> Row | Field:
        return Field(self.table.name, self.column.name) if self.column else Row(self.table.name)

    @property
    def names(self) -> list[str]:
        if not self.column:
            return list(dict.fromkeys([self.table.noun, spaced(self.table.name), *self.table.aliases]))
        return list(dict.fromkeys([self.column.label, *self.column.aliases, spaced(self.column.name)]))

    @property
    def text(self) -> str:
        if self.column:
            unit = self.column.unit
            return f"{self.column.label} ({unit})" if unit else self.column.label
        noun, name = self.table.noun, spaced(self.table.name)
        return noun if name.lower().startswith(noun.lower()[:-1]) else f"{noun} ({name})"


def key_of(text: str) -> str:
    return squeezed(words(text))


def _rows(database: "Database", sql: str) -> list[tuple[Any, ...]]:
    """As a user's query sees them, with the accepted facts."""
    return database.first_rows(sql, _MOST_INDEXED)


def _cells(table: Table, column: Column, rows: str = "") -> str:
    cell = f"unnest({quoted(column.name)})" if column.is_list else quoted(column.name)
    return f"(SELECT {cell} AS cell FROM {quoted(table.name)}{rows})"


def _profile(database: "Database", table: Table, column: Column) -> Profile:
    cells, rows = _cells(table, column, f" LIMIT {_SAMPLED_ROWS}"), min(table.rows, _SAMPLED_ROWS)
    if column.type == "text":
        counts = f"SELECT cell, count(*) AS n FROM {cells} WHERE cell IS NOT NULL GROUP BY cell"
        found = _rows(
            database,
            f"SELECT left(cell, {_LONGEST_INDEXED}), n, count(*) OVER (), sum(n) OVER () FROM ({counts}) "
            f"ORDER BY n DESC, cell LIMIT {_MOST_INDEXED if table.rows <= _SAMPLED_ROWS else _MOST_LISTED}",
        )
        distinct, filled = found[0][2:] if found else (0, 0)
        return Profile(distinct, filled, rows, commonest=tuple(row[:2] for row in found))
    figure = "try_cast(cell AS DOUBLE)" if column.type in NUMERIC else "NULL"
    figure = "year(cell)" if column.type in ("date", "datetime") else figure
    sql = f"SELECT count(DISTINCT cell), count(cell), min({figure}), max({figure}) FROM {cells}"
    distinct, filled, low, high = _rows(database, sql)[0]
    return Profile(distinct, filled, rows, low, high)


def profiles(model: DataModel, database: "Database") -> dict[Field, Profile]:
    tables = (table for table in model.tables if not table.is_derived)
    return {Field(t.name, column.name): _profile(database, t, column) for t in tables for column in t.columns}


def _magnitude(number: float | None) -> float:
    return round(math.copysign(math.log10(1 + min(abs(number or 0), 1e12)), number or 0) / 6, 2)


def _features(item: Item, model: DataModel) -> list[float]:
    table, column, profile = item
    if not column:
        joins = [join for join in table.joins if not model.table(join.table).is_derived]
        is_only = sum(not other.is_derived for other in model.tables) == 1
        own = [1, _magnitude(table.rows), bool(table.names), bool(table.date), len(joins) / 3, is_only]
        return [*map(float, own), float(bool(table.things)), *[0.0] * (ITEM_FEATURES - 7)]
    name = column.name
    features = [
        *(column.type == kind for kind in get_args(data_model.Type)),
        *(column.role == role for role in get_args(data_model.Role)),
        column.aggregation == "sum",
        column.aggregation in ("mean", "ratio"),
        column.aggregation == "balance",
        name in table.key,
        name in table.names,
        name in (table.date, table.period),
        any(name in join.columns and not model.table(join.table).is_derived for join in table.joins),
        any(name == thing.key for thing in table.things),
        any(name in thing.columns for thing in table.things),
        column.unit == FRACTION,
        _magnitude(column.scale - 1),
        column.is_list,
        profile.distinct == 2,
        profile.distinct == profile.filled,
        profile.filled < 0.98 * profile.rows,
        profile.holds_years,
        _magnitude(profile.distinct),
        _magnitude(profile.low) * (column.type in NUMERIC),
        _magnitude(profile.high) * (column.type in NUMERIC),
    ]
    return [*[0.0] * 7, *map(float, features)]


class Catalogue:
    def __init__(self, model: DataModel, found: Mapping[Field, Profile], database: "Database") -> None:
        self.model, self._database = model, database
        tables = [table for table in model.tables if not table.is_derived]
        self.items = [Item(table, None, Profile()) for table in tables]
        self.items += [
            Item(t, c, found.get(Field(t.name, c.name), Profile())) for t in tables for c in t.columns
        ]
        self.iris = {(item.column or item.table).iri: at for at, item in enumerate(self.items)}
        self.places = {item.expression: at for at, item in enumerate(self.items)}
        self.links = {
            self.places[Field(table.name, join.columns[0])]: Link(
                table.name, join.columns, join.table, join.targets
            )
            for table in tables
            for join in table.joins
            if Row(join.table) in self.places
        }
        """By the item of their first column."""
        self.values = list(self._listed())
        """The item, text and share of each value that may be meant without being spelled."""
        self.value_places = {(item, text): at for at, (item, text, _) in enumerate(self.values)}
        self.owners = [self.places[Row(item.table.name)] for item in self.items]
        self.name_keys = [{"".join(words(name)) for name in item.names} for item in self.items]
        named = [[read_label(name, english()).content for name in item.names] for item in self.items]
        rows = {
            word: row for row, word in enumerate({w: 0 for names in named for name in names for w in name})
        }
        self.name_words, self.names = (
            list(rows),
            [[[rows[w] for w in name] for name in names] for names in named],
        )
        """Each name of each item, as places among `name_words`."""
        self.word_rows = defaultdict[str, list[int]](list)
        for word, row in rows.items():
            for form in {word, *english().lexicon.bases(word)}:
                self.word_rows[form].append(row)
        self._holders: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        for at, item in enumerate(self.items):
            for text, _ in item.profile.commonest:
                self._holders[key_of(text)].append((at, text))
        self._unindexed = [
            (at, item.table, item.column)
            for at, item in enumerate(self.items)
            if item.column
            and item.column.type == "text"
            and item.profile.distinct > len(item.profile.commonest)
        ]

    def _listed(self) -> Iterator[tuple[int, str, float]]:
        room = _MOST_LISTED
        for at, (_, _, profile) in sorted(enumerate(self.items), key=lambda pair: pair[1].profile.distinct):
            are_few = profile.distinct <= min(_FEW_VALUES, room) and (
                profile.distinct < profile.filled or profile.rows <= _FEW_VALUES / 2
            )
            for text, count in profile.commonest[: None if are_few else _EXAMPLES * (room > -_MOST_LISTED)]:
                room -= 1
                yield at, text, round(count / profile.filled, 2)

    def holders(self, text: str) -> list[tuple[int, str]]:
        """The columns that have this text, however it is spaced, each with its own spelling."""
        return self._holders.get(key_of(text), [])

    def spelled(self, key: str) -> list[tuple[int, str]]:
        return self._holders.get(key, [])

    def look_up(self, texts: Iterable[str]) -> None:
        """Have `holders` find these texts in the columns that are too large to index."""
        missing = ", ".join(literal(text) for text in set(texts) if not self.holders(text))
        for at, table, column in self._unindexed if missing else ():
            sql = f"SELECT DISTINCT cell FROM {_cells(table, column)} WHERE cell IN ({missing})"
            for (text,) in _rows(self._database, sql):
                self._holders[key_of(text)].append((at, text))

    def _edges(self) -> Iterator[tuple[int, int, int]]:
        namesakes = defaultdict[str, list[int]](list)
        for at, item in enumerate(self.items):
            if item.column:
                yield at, self.places[Row(item.table.name)], Relation.COLUMN_OF
                alike = namesakes[item.column.label]
                yield from ((at, other, Relation.SAME_NAME) for other in alike[:20])
                alike.append(at)
        for at, link in self.links.items():
            target = self.places[Row(link.target)]
            yield at, target, Relation.REFERS_TO
            yield self.places[Row(link.table)], target, Relation.JOINS
            yield from (
                (at, self.places[Field(link.target, key)], Relation.REFERS_TO) for key in link.targets[:1]
            )

    def _read_as(self, item: int, text: str) -> str:
        """Beside a T, an F is false and not female."""
        held = {value.lower() for value, _ in self.items[item].profile.commonest[:3]}
        return _TRUTHS.get(text.lower(), text) if held == _TRUTHS.keys() else spaced(text)

    def schema_input(self, tokens: Callable[[str], list[int]]) -> SchemaInput:
        texts = [
            *(item.text for item in self.items),
            *(self._read_as(item, text) for item, text, _ in self.values),
        ]
        return SchemaInput(
            [tokens(text[:_LONGEST_TEXT].lower()) for text in texts],
            self.owners,
            [_features(item, self.model) for item in self.items],
            list(self._edges()),
            [item for item, _, _ in self.values],
            [share for _, _, share in self.values],
        )
