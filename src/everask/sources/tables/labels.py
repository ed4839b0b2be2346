"""What each column is called, in plain words."""

from collections import Counter

from everask.sources.tables import words
from everask.sources.tables.drafts import Column, Join, Table
from everask.sources.tables.headers import Header, split_words

_SPELLED_OUT = {"fname": "first name", "lname": "last name", "dob": "date of birth"}
_ONLY_UNITS = words.UNITS - {
    "minutes",
    "seconds",
    "dollars",
    "euros",
    "try",
    "days",
    "years",
    "hours",
    "miles",
    "min",
    "units",
}


def set_labels(table: Table) -> None:
    labels = [_unprefixed(_short_label(column), table) for column in table.kept]
    uses = Counter(labels)
    for column, label in zip(table.kept, labels, strict=True):
        if uses[label] > 1 and not column.join:  # price (EUR) beside price (USD)
            label = " ".join(split_words(column.header.text)) or column.header.text
        column.label = column.entry.chosen.get("label", label)


def _unprefixed(label: str, table: Table) -> str:
    rest = label.removeprefix(f"{table.prefix} ")
    return f"{table.noun} {rest}" if rest != label and rest in words.ID else rest


def _short_label(column: Column) -> str:
    if column.join:
        return _reference_label(column.header, column.join)
    parts = column.header.words
    if len(parts) > 1 and len(parts[-1]) > 1 and parts[-1] in _ONLY_UNITS:
        parts = parts[:-1]
    label = _SPELLED_OUT.get(column.header.joined, " ".join(parts))
    return f"{label} ({column.unit})" if column.type == "duration" and column.unit not in label else label


def _reference_label(header: Header, join: Join) -> str:
    """The column now holds the row itself: ship_id and ship_callsign are both "ship"."""
    parts, theirs, noun = header.stem, join.targets[0].header.words, join.table.noun
    if len(parts) > len(theirs) and parts[-len(theirs) :] == theirs and not header.mentions(noun):
        parts = parts[: -len(theirs)]
    is_abbreviated = len(parts) == 1 and header.is_id and parts[0].isascii() and header.mentions(noun)
    is_fragment = len("".join(parts)) == 1 and not parts[0].isascii()  # what 工号 leaves
    return noun if not parts or is_fragment or (is_abbreviated and " " not in noun) else " ".join(parts)
