"""Text as people save it, and as spreadsheets open it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from everask.errors import EveraskError

LARGEST_FILE = 200 * 2**20
# Those that spreadsheets and editors save in.
_ENCODINGS = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be gb18030 big5hkscs cp932 cp949".split()
_RARE = ("cp850", "MacRoman", "CP874", "Windows-1255", "Windows-1256")
_ENCODINGS += [*_RARE, *(f"cp{page}" for page in range(1250, 1255))]
_FORMULA = re.compile(r"(?!-[\d.]+(?:[eE][-+]?\d+)?\Z)(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")


def likely_encodings(content: bytes, path: Path) -> list[str]:
    """The best first. A few accents fit several code pages, of which the Western one is by far the commonest."""
    import chardet  # slow to import

    found = chardet.detect_all(content, True, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
    # Where several fit about as well, a rare one is no reason for doubt.
    runner_up = next((f["confidence"] for f in found if f["encoding"] not in _RARE), 0)
    found = [f for f in found if f["encoding"] not in _RARE or f["confidence"] > 1.2 * runner_up]
    likely = [f["encoding"] for f in found if f["encoding"] and 2 * f["confidence"] >= found[0]["confidence"]]
    if not likely:
        raise EveraskError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return sorted(likely, key=lambda encoding: encoding != "Windows-1252")


def encoding_of(content: bytes, path: Path) -> str:
    return likely_encodings(content, path)[0]


def decoded(content: bytes, path: Path) -> str:
    return content.decode(encoding_of(content, path)).lstrip("\ufeff")


def text_of(stream: IO[bytes], path: Path) -> str:
    content = stream.read(LARGEST_FILE + 1)
    if len(content) > LARGEST_FILE:
        raise EveraskError(f"{path} is larger than {LARGEST_FILE // 2**20} MB. Split it into smaller files.")
    return decoded(content, path)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return text_of(file, path)
    except OSError as error:
        raise EveraskError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def json_records(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    """Each with its place, from JSON Lines, a list, or the list of questions in QALD JSON."""
    decoder, at, line = json.JSONDecoder(), 0, 1
    while start := re.compile(r"\S").search(text, at):
        line += text.count("\n", at, start.start())
        try:
            value, at = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise EveraskError(
                f"{path}, line {error.lineno}: {error.msg}. Correct the JSON there."
            ) from error
        except (RecursionError, ValueError) as error:
            raise EveraskError(
                f"{path}, line {line}: too deeply nested, or a number is too long. Correct it."
            ) from error
        if isinstance(value, dict) and isinstance(value.get("questions"), list):
            value = value["questions"]
        if isinstance(value, list):
            yield from ((f"{path}, question {number}", item) for number, item in enumerate(value, 1))
        else:
            yield f"{path}, line {line}", value
        line += text.count("\n", start.start(), at)


def spreadsheet_text(cell: str) -> str:
    """With an apostrophe before anything that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell
