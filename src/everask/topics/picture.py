"""A confusion matrix as SVG."""

import re
from collections import Counter
from html import escape

from everask.language.tokens import is_han
from everask.topics.taxonomy import SEPARATOR, TopicPath

_CELL, _LETTER, _LONGEST_LABEL, _TITLE = 22, 7, 48, 30
_NOT_XML = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def _label(path: TopicPath) -> str:
    text = _NOT_XML.sub(" ", SEPARATOR.join(path))
    return text if len(text) <= _LONGEST_LABEL else "…" + text[1 - _LONGEST_LABEL :]


def confusion_picture(counts: Counter[tuple[TopicPath, TopicPath]]) -> str:
    """A row for each known topic, shaded by where its questions went: blue where right, orange where wrong."""
    paths = sorted({path for pair in counts for path in pair})
    labels = {path: _label(path) for path in paths}
    margin = 12 + _LETTER * max(len(label) + sum(map(is_han, label)) for label in labels.values())
    starts = {path: margin + at * _CELL for at, path in enumerate(paths)}
    totals = Counter[TopicPath]()
    for (known, _), count in counts.items():
        totals[known] += count
    end = margin + len(paths) * _CELL
    title = "Known topics in rows, predicted topics in columns"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{max(end + 8, 420)}" height="{end + _TITLE + 8}" '
        f'font-family="sans-serif" font-size="11" role="img"><title>{title}</title>',
        f'<rect width="100%" height="100%" fill="white"/><text x="8" y="20" font-size="14">{title}</text>',
        f'<g transform="translate(0 {_TITLE})">',
    ]
    for path, start in starts.items():
        label = escape(labels[path])
        parts += [
            f'<path d="M{margin} {start}H{end}M{start} {margin}V{end}" stroke="#e4e4e4"/>',
            f'<text x="{margin - 6}" y="{start + 15}" text-anchor="end">{label}</text>',
            f'<text transform="translate({start + 15} {margin - 6}) rotate(-90)">{label}</text>',
        ]
    for (known, given), count in sorted(counts.items()):
        x, y = starts[given], starts[known]
        colour, opacity = "#4c9be8" if known == given else "#f08c2e", 0.12 + 0.88 * count / totals[known]
        parts.append(
            f"<g><title>{escape(labels[known])} as {escape(labels[given])}: {count} of {totals[known]}</title>"
            f'<rect x="{x}" y="{y}" width="{_CELL}" height="{_CELL}" fill="{colour}" fill-opacity="{opacity:.2f}"/>'
            f'<text x="{x + _CELL // 2}" y="{y + 14}" font-size="8" text-anchor="middle">{count}</text></g>'
        )
    return "\n".join([*parts, "</g></svg>\n"])
