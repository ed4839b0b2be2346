"""OpenDocument styles, with their number formats put as Excel's codes so that one reader words both."""

import re
from xml.etree.ElementTree import Element

from everask.sources.tables.workbooks.parts import attributes


class Styles:
    def __init__(self) -> None:
        self.hidden: set[str] = set()
        """The styles of hidden tables, and of columns with no width."""
        self._codes: dict[str, str] = {}
        self._cell_styles: dict[str, dict[str, str]] = {}

    def add(self, tag: str, style: Element) -> None:
        settings = attributes(style)
        name = settings.get("name", "")
        if tag != "style":
            self._codes[name] = self._code(tag, style)
        elif settings.get("family") == "table-cell":
            self._cell_styles[name] = settings
        elif settings.get("family") in ("table", "table-column"):
            for shown in map(attributes, style):
                if shown.get("display") == "false" or re.fullmatch(
                    r"[0.]+\D*", shown.get("column-width", "")
                ):
                    self.hidden.add(name)

    def format_code(self, cell_style: str) -> str:
        for _ in self._cell_styles:  # Bounded, since parents may run in a circle.
            settings = self._cell_styles.get(cell_style, {})
            if "data-style-name" in settings or "parent-style-name" not in settings:
                return self._codes.get(settings.get("data-style-name", ""), "")
            cell_style = settings["parent-style-name"]
        return ""

    def _code(self, tag: str, style: Element) -> str:
        if tag == "time-style":
            wraps = attributes(style).get("truncate-on-overflow") != "false"
            return "h:mm" if wraps and style.find("{*}hours") is not None else "[h]:mm"
        sections, code = [], ""
        for part in style:
            kind, settings = part.tag.rpartition("}")[2], attributes(part)
            if kind == "map":
                condition = settings["condition"].removeprefix("value()")
                other = self._codes.get(settings["apply-style-name"], "").rpartition(";")[2]
                sections.append(f"[{condition}]{other}")
            elif kind == "text":
                code += _quoted(part)
            elif kind == "currency-symbol":
                code += f"[${part.text or ''}]"
            elif kind in ("number", "scientific-number", "fraction"):
                code += _digits(part) if kind == "number" else "0.0"
        return ";".join([*sections, code])


def _quoted(text: Element) -> str:
    return "".join(f"\\{character}" for character in text.text or "")


def _digits(number: Element) -> str:
    settings = attributes(number)
    embedded = {int(attributes(text)["position"]): _quoted(text) for text in number}
    zeros = int(settings.get("min-integer-digits", 0))
    places = range(min(max(zeros, max(embedded, default=0) + 1), 40))
    digits = "".join(("0" if place < zeros else "#") + embedded.get(place, "") for place in reversed(places))
    grouping = "#," * (settings.get("grouping") == "true")
    decimals = ".0" * (settings.get("decimal-places", "0") != "0")
    return grouping + digits + decimals + "," * ("display-factor" in settings)
