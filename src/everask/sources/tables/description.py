"""What was inferred about a table, in a few lines."""

from collections import defaultdict
from collections.abc import Iterator

from everask.language.language import english
from everask.sources.tables.corrections import toml
from everask.sources.tables.drafts import Column, Table
from everask.sources.tables.mapping import headers, target_of

_GROUPS = {
    "joins": "joins",
    "measure": "measures",
    "date": "dates",
    "dimension": "dimensions",
    "identifier": "identifiers",
    "row number": "row numbers",
    "lists": "lists",
    "empty": "empty",
    "left out": "left out",
}


def description(table: Table) -> Iterator[str]:
    if table.left_out:
        yield f"{table.name}: left out"
        return
    name, key = (" + ".join(headers(columns)) for columns in (table.names, table.key))
    yield (
        f'{table.name}: {table.size:,} {"row" if table.size == 1 else "rows"} of "{table.noun}", '
        f"{f'named by {name}' if name else 'unnamed'}, {f'key {key}' if key else 'no key'}"
    )
    if len(table.blocks) > 1:
        parts = [block.name for block in table.blocks]
        yield f"  combined from: {', '.join(parts[:8])}" + f" and {len(parts) - 8:,} more" * (len(parts) > 8)
    if table.things:
        yield f"  things: {', '.join(f'{thing.noun} ({thing.count:,}, by {thing.key})' for thing in table.things)}"
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for column in table.columns:
        header = column.header.text
        if column.left_out:
            groups["left out"].append(header)
        elif target := target_of(column):
            groups["joins"].append(f"{header} -> {target}")
        else:
            remarks = ", ".join(filter(None, _remarks(table, column)))
            groups[column.role if column.filled else "empty"].append(
                f"{header} ({remarks})" if remarks else header
            )
        if column.separator:
            groups["lists"].append(f"{header} (split at {toml(column.separator)})")
    groups["joins"] += [
        f"{' + '.join(headers(join.columns))} -> {join.table.name}"
        for join in table.joins
        if len(join.columns) > 1
    ]
    yield from (f"  {title}: {', '.join(groups[group])}" for group, title in _GROUPS.items() if groups[group])
    block = table.blocks[0]
    if block.captions:
        yield f"  note: the header is row {block.header_row}; the rows above it are passed over"
    if (encoding := "".join(block.grid.encodings[:1])) and not encoding.lower().startswith(("utf", "ascii")):
        yield f"  note: read as {encoding}"
    yield from (f"  note: {note}" for note in table.notes)
    yield from (f"  in doubt: {doubt.in_words(english().table_doubts)}" for doubt in table.doubts)


def _remarks(table: Table, column: Column) -> Iterator[str]:
    yield "default" * (column is table.date)
    yield column.spelling.get("date_order", "")
    yield column.spelling.get("time_zone", "")
    yield "decimal comma" * (column.spelling.get("decimal_mark") == ",")
    yield "filled down" * column.spelling.get("fill_down", False)
    if column.aggregation:
        yield " / ".join(headers(column.ratio_of)) or column.aggregation
        yield f"once per {column.once_per.header.text}" if column.once_per else ""
        yield f"by {column.unit_column.header.text}" if column.unit_column else column.unit
        yield f"× {column.scale:,}" * (column.scale != 1)
