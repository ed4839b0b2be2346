"""The things behind repeated keys: order lines have orders, and customers."""

import re
from dataclasses import replace

from everask.query.data_model import Thing
from everask.sources.tables import words
from everask.sources.tables.corrections import Entry
from everask.sources.tables.drafts import Column, Table
from everask.sources.tables.headers import ends_in, singular, split_words
from everask.sources.tables.keys import is_own_id
from everask.sources.tables.links import Target
from everask.sources.tables.types import take_stock

_FIRST_ROWS, _MANY_KINDS = 5_000, 20
_FLOWS = frozenset({"paid", "payment", "received"})
_OF_A_WHOLE = frozenset({"shipping", "freight", "delivery", "postage", "运费"})


def set_things(table: Table) -> list[Table]:
    """Returns a table for each kind of thing that is counted, or that has figures of its own."""
    owners = {
        column: found[0] for column in table.kept if (found := table.chosen_columns("once_per", column))
    }
    labels = [c for c in table.kept if table.layout.get("unpivot") and not c.is_added and c.type == "text"]
    keys = dict.fromkeys(
        [*(c for c in table.kept if _is_repeated_key(table, c)), *labels[:1], *owners.values()]
    )
    made, own_ids, rows_noun = (
        list[Table](),
        [key for key in keys if is_own_id(key, table) or _is_its_noun(table, key)],
        table.noun,
    )
    for key in sorted(keys, key=lambda key: key.distinct):
        stem = key.header.stem or key.header.words
        noun = (
            rows_noun
            if key in own_ids and (not key.header.stem or _numbers_documents(table, key))
            else singular(" ".join(stem))
        )
        fixed = [column for column in table.kept if column is not key and _depends(table, column, key)]
        figures = [
            column
            for column in table.kept
            if column.role == "measure" and not column.once_per
            if owners.get(column) is key or (column in fixed and _is_figure_of(table, column, key, noun))
        ]
        for column in figures:
            column.once_per = key
        # A flight's number may just be reused, unless something else goes with it.
        is_counted = _has_lines(noun) or (key in own_ids and bool(fixed)) or key in labels[:1]
        is_counted = is_counted and not key.join and key.distinct < key.filled
        is_notable = not key.join and (key.distinct > _MANY_KINDS or any(c.header.is_name for c in fixed))
        if is_counted or is_notable or figures:
            table.things.append(
                Thing(noun, key.header.text, key.distinct, tuple(c.header.text for c in fixed))
            )
        if is_counted and key in own_ids and "class" not in table.entry.chosen:
            table.noun = _row_noun(table, noun)
        is_new = all(other.noun != noun for other in made)
        if (is_counted or figures) and is_new and not key.join and "join" not in key.entry.chosen:
            made.append(_table_of(table, key, noun, figures))
        else:  # with no table to hold them once, they must at least not be added up
            for column in figures:
                column.aggregation = "mean"
    _doubt_hidden_keys(table)
    return made


def _doubt_hidden_keys(table: Table) -> None:
    """A figure still repeats on each line of an order whose number is left out."""
    for key in (c for c in table.columns if c.left_out and c.header.is_id and 1 < c.distinct < c.filled):
        for column in table.kept:
            if (
                column.aggregation == "sum"
                and "once_per" not in column.entry.chosen
                and _depends(table, column, key)
            ):
                table.doubt(
                    "once_per", ("sum",), column, (("once_per", ""),), thing=" ".join(key.header.stem)
                )


def _has_lines(noun: str) -> bool:
    return bool(ends_in(split_words(noun), words.LINED))


def _row_noun(table: Table, thing: str) -> str:
    """What a row is called, once the table's own noun has gone to the things."""
    event = ends_in(table.date.header.words[:1], words.EVENT) if table.date else ""
    if event and event != thing:
        return event
    if thing.isascii():
        return f"{thing} {'line' if _has_lines(thing) else 'record'}"
    return thing + ("明细" if _has_lines(thing) else "记录")


def _is_its_noun(table: Table, column: Column) -> bool:
    """As the column Order is in a table of orders."""
    is_noun = column.header.joined == table.noun.replace(" ", "") and column.role != "measure"
    return (is_noun or _numbers_documents(table, column)) and not table.names


def _numbers_documents(table: Table, column: Column) -> bool:
    """As PO Number does, or #1001 under any header, in the first column of an export of orders."""
    is_first = column is table.columns[0] and _has_lines(table.noun)
    is_named = column.header.is_id and "".join(column.header.stem) in words.DOCUMENT_INITIALS
    return is_first and (is_named or all(re.fullmatch(r"#\w*\d+", value) for value in column.sample))


def _has_figures(table: Table, column: Column) -> bool:
    """As Project has, beside Project Budget."""
    name = column.header.joined
    return column.type == "text" and any(
        c.role == "measure" and c.header.joined.startswith(name) for c in table.kept
    )


def _is_repeated_key(table: Table, column: Column) -> bool:
    header = column.header
    is_id = column.role == "identifier" and header.is_id and not header.has(words.CODE)
    is_key = (is_id and bool(header.stem or is_own_id(column, table))) or _is_its_noun(table, column)
    is_key = is_key or (_has_figures(table, column) and not column.is_added)
    return is_key and table.key != [column] and not column.separator and 1 < column.distinct < column.filled


def _depends(table: Table, column: Column, key: Column) -> bool:
    """Whether rows with the same key agree in it. The first rows settle most cases cheaply."""
    if column.separator or not 1 < column.distinct <= key.distinct * (1.2 if column.type == "decimal" else 1):
        return False
    limits = [f"AND rowid < {_FIRST_ROWS}", *[""] * (table.size > _FIRST_ROWS)]
    return not any(
        table.db.rows(
            f"SELECT 1 FROM {table.relation} WHERE {key.cell} IS NOT NULL {limit} "
            f"GROUP BY {key.cell} HAVING min({column.cell}) != max({column.cell}) LIMIT 1"
        )
        for limit in limits
    )


def _is_figure_of(table: Table, column: Column, key: Column, noun: str) -> bool:
    """Whether a figure that is repeated on each of a thing's rows is the thing's, and so counts once."""
    header = column.header
    if (
        column.aggregation != "sum"
        or "once_per" in column.entry.chosen
        or header.ends_in(words.PRICE | words.QUANTITY)
    ):
        return False
    if table.layout.get("unpivot"):
        return not column.is_added
    keyed = f"{table.relation} WHERE {key.cell} IS NOT NULL"
    repeated = f"SELECT 1 FROM {keyed} GROUP BY {key.cell} HAVING count({column.cell}) > 1"
    if not (groups := table.db.value(f"SELECT count(*) FROM ({repeated})")):
        return False
    if header.joined in _FLOWS or header.ends_in(_FLOWS):
        return False  # the same rent may well be paid each month
    if header.joined.startswith(noun.replace(" ", "")) or (_has_lines(noun) and header.has(_OF_A_WHOLE)):
        return True
    if groups > 1 and not any(
        doubt.cause == "once_per" and doubt.column == header.text for doubt in table.doubts
    ):
        settings = ("once_per", key.header.text), ("once_per", "")
        table.doubt("once_per", ("sum",), column, settings, thing=noun)
    return False


def _table_of(table: Table, key: Column, noun: str, figures: list[Column]) -> Table:
    things = Table(f"{table.name}/{noun}", Entry(""), table.db, size=key.distinct, noun=noun)
    cells = "".join(f", any_value({column.cell}) AS {column.cell}" for column in figures)
    things.relation = table.db.table(
        f"SELECT {key.cell}{cells} FROM {table.relation} WHERE {key.cell} IS NOT NULL GROUP BY 1 ORDER BY min(rowid)"
    )
    for column in (key, *figures):
        own = replace(column, once_per=None, strays=0, unit_column=None, ratio_of=())
        take_stock(things, own)
        things.columns.append(own)
    things.key = things.columns[:1]
    things.names = things.key * (not key.header.is_id)
    key.join = Target(things, things.key[0]).join(table, key)
    key.role = "identifier"
    table.joins.append(key.join)
    return things
