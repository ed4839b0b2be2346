"""Text as people save it, and as spreadsheets open it."""

import re
from pathlib import Path

from everask.errors import EveraskError

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]
_FORMULA = re.compile(r"(?!-[\d.]+(?:[eE][-+]?\d+)?\Z)(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")


def encoding_of(content: bytes, path: Path) -> str:
    """A few accents in UTF-8 also decode as Chinese, and may even rank higher so."""
    from charset_normalizer import from_bytes  # slow to import

    possible = [match.encoding for match in from_bytes(content, cp_isolation=_ENCODINGS)]
    if not possible:
        raise EveraskError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return "utf_8" if "utf_8" in possible else possible[0]


def decoded(content: bytes, path: Path) -> str:
    return content.decode(encoding_of(content, path)).lstrip("\ufeff")


def spreadsheet_text(cell: str) -> str:
    """With an apostrophe before anything that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell
