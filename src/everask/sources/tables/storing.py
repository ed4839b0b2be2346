"""Writing the tables into a snapshot: their values to DuckDB, and their meaning to the data model."""

from collections.abc import Sequence
from pathlib import Path

from everask.query import data_model as model
from everask.query.sql_text import name as quoted
from everask.query.sql_text import text
from everask.sources.tables import words
from everask.sources.tables.drafts import Column, Join, Table
from everask.sources.tables.iris import class_iri, join_iri, property_iri
from everask.sources.tables.staging import Staging, path_text

_UNKEYED = "·unkeyed"


def store(tables: Sequence[Table], db: Staging, folder: Path) -> model.DataModel:
    db.rows(f"ATTACH {text(path_text(folder / model.DATABASE))} AS snapshot")
    db.rows("SET preserve_insertion_order = false")  # else the row groups are written twice
    kept = [table for table in tables if not table.left_out]
    for table in kept:
        db.rows(f"CREATE TABLE snapshot.{quoted(table.name)} AS {_select(table)}")
    db.rows("DETACH snapshot; RESET preserve_insertion_order")
    found = model.DataModel(
        tuple(map(_described, kept)), tuple(class_iri(t.name) for t in tables if t.left_out)
    )
    found.write(folder)
    return found


def _is_secret(column: Column) -> bool:
    """A reference to a left-out column repeats its values."""
    return column.left_out or bool(column.join and column.join.targets[0].left_out)


def _key(table: Table) -> list[Column]:
    return [] if any(map(_is_secret, table.key)) else table.key


def _has_unkeyed_rows(table: Table) -> bool:
    key = _key(table)
    return any(c.filled < table.size for c in key) or (len(key) == 1 and key[0].distinct < table.size)


def _link(table: Table, join: Join) -> str:
    return f"·link {table.joins.index(join)}"


def _strays(column: Column) -> str | None:
    return f"·text of {column.header.text}" if column.strays and not _is_secret(column) else None


def _select(table: Table) -> str:
    cells, joins = [f"own.rowid::INTEGER AS {quoted(model.ROW)}"], ""
    for column in table.kept:
        value = "NULL" if _is_secret(column) else f"own.{column.cell}"
        cells.append(
            f"{value}::{column.stored_as}{'[]' * bool(column.separator)} AS {quoted(column.header.text)}"
        )
        cells += [f"own.{column.stray} AS {quoted(strays)}"] if (strays := _strays(column)) else []
    if _has_unkeyed_rows(table):
        key = [f"own.{column.cell}" for column in table.key]
        is_later = f"row_number() OVER (PARTITION BY {', '.join(key)} ORDER BY own.rowid) > 1"
        cells.append(f"{' OR '.join(f'{cell} IS NULL' for cell in key)} OR {is_later} AS {quoted(_UNKEYED)}")
    for at, join in enumerate(table.joins):
        if join.columns[0].separator:
            cell = join.columns[0].cell
            items = f"SELECT rowid AS row, unnest({cell}) AS k0, generate_subscripts({cell}, 1) AS place"
            items = f"({items} FROM {table.relation}) LEFT JOIN {join.links} USING (k0)"
            links = f"(SELECT row, list(target ORDER BY place) AS target FROM {items} GROUP BY row)"
            joins += f" LEFT JOIN {links} AS j{at} ON j{at}.row = own.rowid"
        else:
            same = " AND ".join(
                f"j{at}.k{part} = own.{column.cell}" for part, column in enumerate(join.columns)
            )
            joins += f" LEFT JOIN {join.links} AS j{at} ON {same}"
        cells.append(
            f"j{at}.target::INTEGER{'[]' * bool(join.columns[0].separator)} AS {quoted(_link(table, join))}"
        )
    return f"SELECT {', '.join(cells)} FROM {table.relation} AS own{joins}"


def _headers(columns: Sequence[Column]) -> tuple[str, ...]:
    return tuple(column.header.text for column in columns)


def _iri(table: Table, column: Column) -> str:
    return property_iri(table.name, column.header.text, _headers(table.columns))


def _is_only_name(table: Table, column: Column) -> bool:
    """A column called "name" says no more than the label does. One called "callsign" may be asked for."""
    if table.names != [column] or column.join or {"label", "aliases"} & set(column.entry.chosen):
        return False
    header = column.header
    is_the_noun = "".join(header.stem) == table.noun.replace(" ", "") and not header.is_id
    return header.joined in words.FULL_NAME or is_the_noun


def _column(table: Table, column: Column) -> model.Column:
    is_moved = column.once_per and column.once_per.join and not column.once_per.join.table.blocks
    is_property = (column.filled or column.strays) and not (is_moved or _is_only_name(table, column))
    return model.Column(
        column.header.text,
        _iri(table, column) if is_property else None,
        column.label,
        column.type,
        column.role,
        column.entry.heading,
        tuple(column.entry.chosen.get("aliases", ())),
        bool(column.separator),
        column.is_monthly,
        _strays(column),
        column.unit,
        column.scale,
        column.unit_column.header.text if column.unit_column and not column.unit_column.left_out else None,
        column.aggregation,
        _headers(column.ratio_of),
    )


def _join(table: Table, join: Join) -> model.Join:
    first, is_single = join.columns[0], join.columns[0].join == join
    iri, label = (
        (_iri(table, first), first.label)
        if is_single
        else (join_iri(table.name, join.table.name), join.label)
    )
    targets = () if join.targets[0].left_out else _headers(join.targets)
    return model.Join(
        iri,
        label,
        _headers(join.columns),
        join.table.name,
        targets,
        _link(table, join),
        _is_plain(table, join),
    )


def _is_plain(table: Table, join: Join) -> bool:
    pairs = list(zip(join.columns, join.targets, strict=True))
    if not join.table.blocks or any(
        own.separator or _is_secret(own) or _is_secret(theirs) or own.stored_as != theirs.stored_as
        for own, theirs in pairs
    ):
        return False
    same = " AND ".join(
        f"k{at}::{c.stored_as} = theirs.{c.cell}::{c.stored_as}" for at, c in enumerate(join.targets)
    )
    both = f"{join.links} AS own LEFT JOIN {join.table.relation} AS theirs ON {same}"
    return bool(table.db.value(f"SELECT bool_and(own.target IS NOT DISTINCT FROM theirs.rowid) FROM {both}"))


def _described(table: Table) -> model.Table:
    return model.Table(
        table.name,
        class_iri(table.name),
        table.noun,
        table.size,
        tuple(_column(table, column) for column in table.kept),
        not table.blocks,
        tuple(table.entry.chosen.get("aliases", ())),
        _headers(_key(table)),
        _UNKEYED if _has_unkeyed_rows(table) else None,
        _headers(table.names),
        _headers(table.other_names),
        table.date.header.text if table.date else None,
        table.period.header.text if table.period else None,
        tuple(_join(table, join) for join in table.joins),
        tuple(table.things),
        tuple(table.doubts),
        {_iri(table, c): " ".join(c.header.words) for c in table.columns if c.left_out},
    )
