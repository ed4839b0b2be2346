"""The paragraphs of text, Markdown, HTML, PDF and JSONL files."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple

from everask.errors import EveraskError
from everask.language.tokens import is_han
from everask.sources.own_files import enclosing_workspace
from everask.text_files import encoding_of

MOST_BYTES = 200 * 2**20
_LONGEST_PARAGRAPH, _WRAPPED_LINE = 5_000, 40
_TEXT_FIELDS = ("text", "content", "body", "contents", "sentence")
_ITEM = re.compile(r"\s*(?:[-*•·]|\d{1,2}[.)])\s+")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u00ad\x00\x1a"))


class Paragraph(NamedTuple):
    text: str
    place: str = ""


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding=encoding_of(path.read_bytes(), path)) as file:
        yield from (line.translate(_INVISIBLE) for line in file)


def _unwrapped(lines: Iterable[str]) -> Iterator[tuple[str, int]]:
    """Paragraphs, each with its first line's number. A short line without a stop is a heading or an item."""
    text, last, first = "", "", 0
    for number, raw in enumerate(lines, 1):
        line, stopped = " ".join(raw.split()), last.endswith(tuple(".!?。！？"))
        is_wrapped = len(last.encode()) >= _WRAPPED_LINE or line[:1].islower() or last.endswith((",", "，"))
        runs_on = line and not _ITEM.match(line) and (is_wrapped or stopped)
        if text and (not runs_on or len(text) > _LONGEST_PARAGRAPH * (1 if stopped else 4)):
            yield text, first
            text = ""
        if not text:
            text, first = line[item.end() :] if (item := _ITEM.match(line)) else line, number
        elif re.search(r"[a-z]-$", last) and line[0].islower():
            text = text[:-1] + line
        else:
            text += line if is_han(line) and not text[-1].isascii() else f" {line}"
        last = line
    if text:
        yield text, first


def _plain(path: Path) -> Iterator[Paragraph]:
    return (Paragraph(text, f"line {number}") for text, number in _unwrapped(_lines(path)))


class _Blocks(HTMLParser):
    _HIDDEN = ("script", "style", "title", "nav", "template", "noscript", "svg", "pre", "del", "s")
    _BLOCK = re.compile(
        "p|div|li|tr|h[1-6r]|d[dt]|[ou]l|table|section|article|header|footer|blockquote|(fig)?caption"
    )

    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[list[str]] = [[]]
        self._hiding: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in self._HIDDEN:
            self._hiding.append(tag)
        elif self._BLOCK.fullmatch(tag):
            self.blocks.append([])
        elif tag in ("br", "td", "th") and "".join(self.blocks[-1]).strip():
            self.blocks[-1].append(" " if tag == "br" else " | ")

    def handle_endtag(self, tag: str) -> None:
        if tag in self._hiding:
            self._hiding.remove(tag)
        elif self._BLOCK.fullmatch(tag):
            self.blocks.append([])

    def handle_data(self, data: str) -> None:
        if not self._hiding:
            self.blocks[-1].append(data)


def _blocks(html: str) -> Iterator[Paragraph]:
    parser = _Blocks()
    parser.feed(html)
    parser.close()
    return (Paragraph(text) for block in parser.blocks if (text := " ".join("".join(block).split())))


def _html(path: Path) -> Iterator[Paragraph]:
    return _blocks("".join(_lines(path)))


def _markdown(path: Path) -> Iterator[Paragraph]:
    from markdown_it import MarkdownIt

    text = re.sub(r"\A---\n(?:[\w -]+:.*\n|\s.*\n){1,50}?---\n", "", "".join(_lines(path)))  # front matter
    return _blocks(MarkdownIt().enable(["table", "strikethrough"]).render(text))


def _pdf(path: Path) -> Iterator[Paragraph]:
    from pypdf import PdfReader

    try:
        pages = [page.extract_text().translate(_INVISIBLE) for page in PdfReader(path).pages]
    except Exception as error:  # a damaged file makes the parser raise almost anything
        raise EveraskError(
            f"{path} cannot be read as a PDF ({error}). If it has a password, save a copy without one."
        ) from error
    if not any(map(str.strip, pages)):
        raise EveraskError(f"{path} has no text, so it may be a scan. Run OCR on it first.")
    for number, page in enumerate(pages, 1):
        yield from (Paragraph(text, f"page {number}") for text, _ in _unwrapped(page.splitlines()))


def _json_lines(path: Path) -> Iterator[Paragraph]:
    for number, line in enumerate(_lines(path), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise EveraskError(
                f"{path}, line {number} is not JSON ({error}). Put one record on each line."
            ) from error
        fields = (
            {key.lower(): value for key, value in row.items()} if isinstance(row, dict) else {"text": row}
        )
        text = next((fields[name] or "" for name in _TEXT_FIELDS if name in fields), None)
        if not isinstance(text, str):
            raise EveraskError(
                f'{path}, line {number} has no text. Give each record a "text" field with a string.'
            )
        lines = text.encode(errors="replace").decode().translate(_INVISIBLE).splitlines()
        yield from (Paragraph(found, f"line {number}") for found, _ in _unwrapped(lines))


_FORMATS: dict[str, Callable[[Path], Iterator[Paragraph]]] = {
    ".txt": _plain, ".text": _plain, ".md": _markdown, ".markdown": _markdown, ".html": _html, ".htm": _html,
    ".pdf": _pdf, ".jsonl": _json_lines, ".ndjson": _json_lines,
}  # fmt: skip


def paragraphs(path: Path) -> Iterator[Paragraph]:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise EveraskError(f"{path} is larger than {MOST_BYTES >> 20} MB. Split it into smaller files.")
        yield from _FORMATS[path.suffix.lower()](path)
    except (OSError, UnicodeError) as error:
        raise EveraskError(f"{path} cannot be read ({error}). Check the file and its permissions.") from error


def documents_in(path: Path) -> list[Path]:
    """The file itself, or the documents anywhere in a folder, but for hidden ones."""
    kinds = ", ".join(_FORMATS)
    if not path.exists():
        raise EveraskError(f"There is no file or folder {path}. Check the path.")
    if not path.is_dir():
        if path.suffix.lower() not in _FORMATS:
            raise EveraskError(
                f"{path} is not a kind of document that can be read. Save it as one of {kinds}."
            )
        return [path]
    found = [
        file
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in _FORMATS
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and not enclosing_workspace(file)
    ]
    if not found:
        raise EveraskError(f"The folder {path} has no documents. Put files there that end in one of {kinds}.")
    return found
