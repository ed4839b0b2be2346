"""Which way a column's numbers or dates are written, where 1.234 or 01/02/2024 could be read in two."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from everask.errors import EveraskError
from everask.sources.tables.drafts import Column, Table


@dataclass
class Choice:
    table: Table
    column: Column
    setting: str
    votes: dict[str, int]
    """For each option, the cells that only it can read."""
    ambiguous: str | None
    """A cell that both can."""
    read: Callable[[str], object]
    """That cell's value under an option."""
    is_round: bool = False
    """Whether other cells are whole numbers."""

    @property
    def own(self) -> str | None:
        """What the user or the column itself says. Where both ways occur, an ambiguous cell cannot be read."""
        if chosen := self.column.entry.chosen.get(self.setting):
            return str(chosen)
        if not any(self.votes.values()) or (self.ambiguous and all(self.votes.values())):
            return None
        return max(self.votes, key=self.votes.__getitem__)


def settle(choices: Sequence[Choice]) -> None:
    """Decided together, so that one guess is not evidence for the next."""
    settled = [choice.own or (choice.ambiguous and _from_elsewhere(choice, choices)) for choice in choices]
    for choice, option in zip(choices, settled, strict=True):
        if option:
            choice.column.spelling[choice.setting] = option


def _custom(choice: Choice, value: str) -> tuple[str, bool]:
    """The usual option, if any, and whether it can be relied on."""
    if choice.setting == "date_order":
        return "day-first" * bool(re.match(r"\d+\.", value)), True
    if re.search("[$£¥元%]", value):
        return ".", "%" not in value or "." in value
    if re.search(r"(?i)€|eur|kr|zł|kč|chf", value):  # prices have two decimals, except those of fuel
        return "," if "." in value else ".", choice.is_round
    if choice.is_round and "." in value and re.search("(?i)€|eur", choice.column.header.remark):
        return ",", False
    # Where the comma is the decimal mark, files are saved with semicolons.
    return "." * (choice.table.blocks[0].grid.delimiter == ","), True


def _from_elsewhere(choice: Choice, choices: Sequence[Choice]) -> str:
    table, column, value = choice.table, choice.column, str(choice.ambiguous)
    alike, path = [other for other in choices if other.setting == choice.setting], table.blocks[0].grid.path
    custom, is_reliable = _custom(choice, value)
    evidence: list[tuple[str, set[str | None], bool]] = [
        ("other columns", {other.own for other in alike if other.table.blocks[0].grid.path == path}, True),
        ("the last load", {column.entry.remembered.get(choice.setting)}, True),
        ("custom", {custom}, is_reliable),
        ("other files", {other.own for other in alike}, False),
    ]
    readings, is_mixed = {option: choice.read(option) for option in choice.votes}, all(choice.votes.values())
    for source, found, is_sure in () if is_mixed else evidence:
        if len(options := [option for option in readings if option in found]) == 1:
            reading, other = (readings[option] for option in sorted(readings, key=lambda o: o != options[0]))
            if is_sure:
                table.notes.append(f'{column.header.text}: "{value}" is read as {reading}, going by {source}')
            else:
                settings = tuple((choice.setting, option) for option in readings)
                table.doubt(
                    "two_ways", column=column, settings=settings, value=value, reading=reading, other=other
                )
            return options[0]
    (first, one), (second, another) = readings.items()
    raise EveraskError(
        f'{table.place(column, value)}: "{value}" may be {one} or {another}, and '
        f"{'the column is written both ways' if is_mixed else 'nothing else in the data says which'}. "
        "Put this in the workspace's mapping.toml (under the heading, if it is there already), "
        f'or in a file given with --mapping:\n{column.entry.heading}\n{choice.setting} = "{first}"  # or "{second}"'
    )
