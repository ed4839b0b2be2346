"""Finding the values of left-out columns and tables in texts, while the load still has them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from everask.errors import EveraskError
from everask.language.language import chinese, english
from everask.query.sql_text import text
from everask.sources.tables.blocks import blocks_of
from everask.sources.tables.corrections import Entry
from everask.sources.tables.drafts import Table
from everask.sources.tables.staging import Staging

_HAN = r"\x{3400}-\x{9fff}"
_TO_WORDS = (
    (r"(\d)[,'’](\d{3})\b", r"\1\2"),
    (r"(\d)[,'’](\d{3})\b", r"\1\2"),  # again, as a match takes the digit before the next mark
    (r"(\d)\.0+\b|(\d\.\d*?[1-9])0+\b", r"\1\2"),
    (r"(\d)\.(\d)", r"\1_\2"),
    (rf"([{_HAN}])", r" \1 "),
    (r"[^\pL\pN_]+", " "),
)
_DATE_FORMS = "%d/%m/%Y %m/%d/%Y %d.%m.%Y %d-%m-%Y %Y/%m/%d %d-%b-%Y %Y年%m月%d日".split()
_SPELLINGS = (
    "cell",
    r"regexp_replace(cell, '(\d)[ \x{a0}\x{202f}](\d{3})', '\1\2', 'g')",
    r"CASE WHEN regexp_matches(cell, '^\D*\d{1,3}((\.\d{3})+(,\d+)?|( ?\d{3})*,\d\d?)\D*$') "
    "THEN translate(cell, ',. ', '.') END",
    r"regexp_extract(cell, '^(\d{4}-\d\d-\d\d)[T ]', 1)",
    *(
        f"CASE WHEN length(cell) < 12 THEN try_strptime(cell, '{form}')::DATE::VARCHAR END"
        for form in _DATE_FORMS
    ),
)
_ITEMS = r"list_append(string_split_regex(cell, '[;|\n、；]|, '), cell)"
_HEAD = 3
"""Values are looked up by their first few words."""


def _words(cell: str) -> str:
    """SQL for a text's words, in which 30000 and $30,000.00 are alike."""
    cell = f"lower(strip_accents(narrow(tidy({cell}))))"
    for pattern, replacement in _TO_WORDS:
        cell = f"regexp_replace({cell}, {text(pattern)}, {text(replacement)}, 'g')"
    return f"trim({cell})"


class LeftOut:
    def __init__(self, tables: Sequence[Table], db: Staging) -> None:
        self._tables, self._db = tables, db

    def __bool__(self) -> bool:
        return any(table.left_out or len(table.kept) < len(table.columns) for table in self._tables)

    def _columns(self) -> Iterator[tuple[str, str, str]]:
        """Each one's label, cell and relation."""
        for table in self._tables:
            if not table.left_out:
                hidden = (column for column in table.columns if column.left_out)
                yield from ((" ".join(c.header.words), c.items, table.relation) for c in hidden)
                continue
            blocks = table.blocks
            if table.unread:
                with suppress(EveraskError):  # it may be left out because it cannot be read
                    grid = table.unread.read(table.entry.chosen.get("encoding"))
                    blocks = blocks_of(grid, table.name, Entry(table.entry.heading, dict(table.entry.chosen)))
            for block in blocks:
                for header, cell in zip(block.headers, block.cells, strict=True):
                    yield " ".join(header.words), cell, block.body

    def shown_in(self, texts: Sequence[str]) -> set[int]:
        """The positions of the texts that hold a left-out value.

        A value that could mean anything, such as 3, "no", a year, or a name that the kept data has too, counts
        only in a text that also names its column.
        """
        db = self._db
        grid, _ = db.grid([content.replace("\0", " ")] for content in texts)
        said = db.table(f"SELECT rowid AS position, ' ' || {_words('c0')} || ' ' AS words FROM {grid}")
        split = f"SELECT position, string_split(trim(words), ' ') AS parts FROM {said}"
        starts = f"SELECT position, parts, generate_subscripts(parts, 1) AS first FROM ({split})"
        runs = db.table(
            "SELECT DISTINCT position, array_to_string(parts[first:first + more], ' ') AS head "
            f"FROM ({starts}), range({_HEAD}) AS sizes(more)"
        )
        found = list[tuple[int, str, bool]]()
        for label, cell, relation in self._columns():
            cells = f"SELECT DISTINCT {cell}::VARCHAR AS cell FROM {relation}"
            items = f"SELECT DISTINCT unnest({_ITEMS}) AS cell FROM ({cells})"
            spelled = f"SELECT DISTINCT unnest([{', '.join(_SPELLINGS)}]) AS cell FROM ({items})"
            values = f"SELECT DISTINCT {_words('cell')} AS value FROM ({spelled})"
            found += db.rows(
                f"SELECT position, value, contains(words, ' ' || {_words(text(label))}) FROM ({values}) "
                f"JOIN {runs} ON head = array_to_string(string_split(value, ' ')[:{_HEAD}], ' ') "
                f"JOIN {said} USING (position) WHERE value != '' AND contains(words, ' ' || value || ' ')"
            )
        common = self._common({value for _, value, _ in found})
        return {position for position, value, is_named in found if is_named or value not in common}

    def _common(self, values: set[str]) -> set[str]:
        plain = english().function | chinese().function | {"yes", "true", "false", "none"}
        common = {v for v in values if len(v) < 3 or v in plain or re.fullmatch(r"(19|20)\d\d", v)}
        if rest := [value for value in values - common if not value.replace("_", "").isdigit()]:
            for table in (table for table in self._tables if not table.left_out):
                labels = [table.noun, *(column.label for column in table.kept)]
                sources = [f"SELECT unnest([{', '.join(map(text, labels))}]) AS cell"]
                sources += [
                    f"SELECT DISTINCT {column.items} AS cell FROM {table.relation}"
                    for column in (*table.kept, *([table.full_name()] if table.names else []))
                    if column.type == "text" and not (column.join and column.join.targets[0].left_out)
                ]
                kept = f"SELECT {_words('cell::VARCHAR')} AS value FROM ({' UNION ALL '.join(sources)})"
                common.update(
                    self._db.values(
                        f"SELECT DISTINCT value FROM ({kept}) WHERE value IN (SELECT unnest(?))", rest
                    )
                )
        return common
