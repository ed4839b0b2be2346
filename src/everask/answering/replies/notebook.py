"""A reply as HTML, for Jupyter. Styles are inline and inherit the theme's colours."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from everask.answering.replies.reply import Candidate, Reply

_ROWS, _IN_BRIEF = 30, 5


def _text(text: str) -> str:
    """Each dollar sign gets an element of its own, or MathJax would read a pair of prices as a formula."""
    return escape(text).replace("$", "<span>$</span>")


def _table(columns: Sequence[str], rows: Iterable[Iterable[str]]) -> str:
    def row(tag: str, cells: Iterable[str]) -> str:
        return "<tr>" + "".join(f'<{tag} style="text-align:left">{_text(c)}</{tag}>' for c in cells) + "</tr>"

    return f"<table><thead>{row('th', columns)}</thead><tbody>{''.join(row('td', r) for r in rows)}</tbody></table>"


def _folded(title: str, content: str) -> str:
    return f"<details><summary>{title}</summary>{content}</details>"


def _answer(candidate: "Candidate") -> str:
    columns, rows = table = candidate.head(_ROWS)
    cells = candidate.texts(table)
    if len(columns) == 1 and len(rows) < 2:
        return f'<p style="font-size:1.4em"><b>{_text(cells[0][0] if cells else "none")}</b></p>'
    more = candidate.size - len(rows)
    return _table(columns, cells) + (f"<p>and {more:,} more</p>" if more > 0 else "")


def _readings(candidates: Sequence["Candidate"]) -> str:
    rows = (
        (str(index), c.reading, c.brief(_IN_BRIEF), f"{c.confidence:.0%}")
        for index, c in enumerate(candidates)
    )
    return _table(("candidate", "reading", "answer", "confidence"), rows)


def _behind(candidate: "Candidate") -> str:
    facts = _table(("subject", "property", "value"), ([term.label for term in f] for f in candidate.evidence))
    queries = {"SQL": candidate.sql, "SPARQL": candidate.sparql}
    folds = (_folded(name, f"<pre>{escape(text)}</pre>") for name, text in queries.items() if text)
    return _folded("Facts", facts) + "".join(folds)


def candidate_html(candidate: "Candidate") -> str:
    return f"<div>{_answer(candidate)}<p>Read as: {_text(candidate.reading)}</p>{_behind(candidate)}</div>"


def as_html(reply: "Reply") -> str:
    """An unsure reply lists its readings, and puts none forward as the answer."""
    parts = [f"<p><i>{_text(reply.question)}</i></p>"]
    if reply.reason:
        parts.append(f"<p><b>Not sure.</b> {_text(reply.reason)}</p>")
    if asked := reply.clarification:
        choices = ((str(choice.candidate), choice.label) for choice in asked.choices)
        parts += [f"<p><b>{_text(asked.question)}</b></p>", _table(("candidate", "meaning"), choices)]
    for best in reply.candidates[:1]:
        if reply.confident:
            parts += [_answer(best), f"<p>Read as: {_text(best.reading)} ({best.confidence:.0%})</p>"]
            parts += (
                f"<p>“{_text(quote.sentence)}” ({_text(quote.document)})</p>" for quote in best.quotes[:3]
            )
        readings = _readings(reply.candidates)
        parts += [_folded("Readings", readings) if reply.confident else readings, _behind(best)]
    edge = "#2f9e6e" if reply.confident else "#d9962b"
    return f'<div style="border-left:4px solid {edge};padding-left:1em">{"".join(parts)}</div>'
