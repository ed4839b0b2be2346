"""Text as people save it, and as spreadsheets open it."""

import re

ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]
_FORMULA = re.compile(r"(?!-[\d.]+(?:[eE][-+]?\d+)?\Z)(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")


def spreadsheet_text(cell: str) -> str:
    """With an apostrophe before anything that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell
