"""OpenDocument spreadsheets. Their XML must be parsed for formats and merges, so it gives the values too."""

import datetime
import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

from everask.sources.tables.sheets import UNSAVED
from everask.sources.tables.workbooks.number_formats import number_format
from everask.sources.tables.workbooks.ods_styles import Styles
from everask.sources.tables.workbooks.parts import (
    Grid,
    Merge,
    Tab,
    attributes,
    check_span,
    open_archive,
    xml_elements,
)

_STYLES = ("style", "number-style", "currency-style", "time-style", "text-style")
_TIME = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_LAST_COLUMN = 16384
_LONGEST_TEXT = 32767


def ods_tabs(path: Path, content: bytes) -> list[Tab]:
    archive, styles = open_archive(path, content), Styles()
    tabs, table = [], _Table(path, styles)
    for part in ["styles.xml"] * ("styles.xml" in archive.namelist()) + ["content.xml"]:
        for tag, element in xml_elements(archive.read(part)):
            if tag == "table-row":
                table.add_row(element)
                element.clear()
            elif tag == "table-column":
                table.add_column(attributes(element))
            elif tag in _STYLES:
                styles.add(tag, element)
            elif tag == "table":
                settings = attributes(element)
                if "name" in settings:  # The cache of a link to another file has none.
                    tabs.append(
                        Tab(settings["name"], settings.get("style-name") in styles.hidden, table.grid)
                    )
                table = _Table(path, styles)
    return tabs


@dataclass
class _Table:
    path: Path
    styles: Styles
    rows: dict[int, list[str]] = field(default_factory=dict)
    """Only those with values, since one element can stand for a million empty rows."""
    next_row: int = 0
    width: int = 0
    column_styles: list[str] = field(default_factory=list)
    merges: list[Merge] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)

    def add_column(self, settings: dict[str, str]) -> None:
        left = len(self.column_styles)
        columns = range(left, min(left + int(settings.get("number-columns-repeated", 1)), _LAST_COLUMN))
        self.column_styles += [settings.get("default-cell-style-name", "")] * len(columns)
        if (
            settings.get("visibility", "visible") != "visible"
            or settings.get("style-name") in self.styles.hidden
        ):
            self.hidden_columns.append(columns)

    def add_row(self, row: Element) -> None:
        row_settings = attributes(row)
        top, left = self.next_row, 0
        self.next_row += int(row_settings.get("number-rows-repeated", 1))
        texts: list[str] = []
        for cell in row:
            # LibreOffice repeats the type under a namespace of its own, later, and only there says "error".
            settings = attributes(cell)
            right = left + int(settings.get("number-columns-repeated", 1))
            if "number-rows-spanned" in settings or "number-columns-spanned" in settings:
                down, across = (int(settings.get(f"number-{way}-spanned", 1)) for way in ("rows", "columns"))
                self.merges.append(Merge(range(top, top + down), range(left, left + across)))
            if len(cell) or "value-type" in settings or "formula" in settings:
                style = settings.get("style-name") or row_settings.get("default-cell-style-name")
                # A run of equal cells may cross columns whose styles differ.
                for column in range(left, min(right, _LAST_COLUMN)):
                    inherited = self.column_styles[column] if column < len(self.column_styles) else ""
                    if text := _text(cell, settings, self.styles.format_code(style or inherited)):
                        texts += [""] * (column - len(texts)) + [text]
            left = right
        if texts:
            self.width = max(self.width, len(texts))
            check_span(self.path, self.next_row, self.width)
            self.rows.update(dict.fromkeys(range(top, self.next_row), texts))

    def grid(self) -> Grid:
        rows = (self.rows.get(index, []) for index in range(max(self.rows, default=-1) + 1))
        padded = (row + [""] * (self.width - len(row)) for row in rows)
        return Grid(padded, self.width, self.merges, self.hidden_columns)


def _text(cell: Element, settings: dict[str, str], code: str) -> str:
    match settings.get("value-type"):
        case "percentage":
            return number_format("0%")(float(settings["value"]))
        case "currency" if "[$" not in code and "currency" in settings:
            return number_format(f"[${settings['currency']}]0")(float(settings["value"]))
        case "float" | "currency":
            return number_format(code)(float(settings["value"]))
        case "date":
            moment = datetime.datetime.fromisoformat(settings["date-value"]) + datetime.timedelta(seconds=0.5)
            return moment.isoformat(timespec="seconds").removesuffix("T00:00:00")
        case "time":
            return number_format("[h]:mm" if code == "[h]:mm" else "h:mm")(_days(settings["time-value"]))
        case "boolean":
            return "true" if settings["boolean-value"].lower() in ("true", "1") else "false"
    paragraphs = [_paragraph(child) for child in cell if child.tag.endswith("}p")]
    if "formula" in settings and not paragraphs and "string-value" not in settings:
        return UNSAVED
    return settings.get("string-value") or "\n".join(paragraphs)


def _days(time: str) -> float:
    found = _TIME.fullmatch(time)
    if not found:
        raise ValueError(f"{time!r} is not a time")
    days, hours, minutes, seconds = (float(amount or 0) for amount in found.groups()[1:])
    return (days + hours / 24 + minutes / 1440 + seconds / 86400) * (-1 if found[1] else 1)


def _paragraph(element: Element) -> str:
    tag = element.tag.rpartition("}")[2]
    if tag == "s":
        return " " * min(int(attributes(element).get("c", 1)), _LONGEST_TEXT)
    text = {"tab": "\t", "line-break": "\n"}.get(tag, element.text or "")
    return text + "".join(_paragraph(child) + (child.tail or "") for child in element)
