"""Replies, summaries and scores as text."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from textwrap import indent
from typing import Any

from everask.answering.replies.display import as_csv
from everask.answering.replies.reply import Candidate, Reply
from everask.answering.summary import Summary
from everask.cli.console import complain, say, say_json, shortened
from everask.learning.history import History, Outcome
from everask.learning.teacher import Receipt
from everask.query.terms import Table
from everask.workspace import Workspace

_ANSWERS, _ANSWERS_IN_BRIEF, _LISTED = 50, 5, 12
_WORTH_SHOWING = 0.03


@dataclass
class Detail:
    sparql: bool = False
    facts: bool = False
    everything: bool = False
    as_json: bool = False
    sql: bool = False


def show_reply(reply: Reply, detail: Detail) -> None:
    if detail.as_json:
        say_json(reply.as_json())
        return
    if reply.reason:
        say(f"Not sure. {reply.reason}", colour="yellow")
    if not reply.candidates:
        return
    if asked := reply.clarification:
        say(asked.question, bold=True)
        for choice in asked.choices:
            say(f"  {choice.candidate + 1}. {choice.label}")
    best = reply.candidates[0]
    if reply.confident or detail.everything:
        show_answers(best, detail)
        say(f"Read as: {best.reading} ({best.confidence:.0%})", dim=True)
        for _, sentence, document, place in best.quotes[: None if detail.everything else _ANSWERS_IN_BRIEF]:
            say(f'From {", ".join(filter(None, (document, place)))}: "{sentence}"', dim=True)
    numbered = list(enumerate(reply.candidates, 1))
    if reply.confident:
        numbered = [(n, c) for n, c in numbered[1:] if c.confidence >= _WORTH_SHOWING or detail.everything]
    if numbered:
        say("Other readings:" if reply.confident else "Possible readings:", dim=reply.confident)
    for number, other in numbered:
        say(f"  {number}. {other.reading}: {other.brief(_ANSWERS_IN_BRIEF)}", dim=reply.confident)
    show_behind(best, detail)


def show_behind(candidate: Candidate, detail: Detail) -> None:
    """The facts and queries that were asked for."""
    if detail.facts:
        show_facts(candidate)
    if detail.sql:
        say(candidate.sql or "This reading has no SQL, as it ran on the graph. --sparql or :sparql shows it.")
    if detail.sparql:
        say(candidate.sparql or "This reading has no SPARQL. --sql or :sql shows the query that ran.")


def show_answers(candidate: Candidate, detail: Detail) -> None:
    table = candidate.table
    if len(table.columns) > 1 and table.rows:
        _show_table(candidate, detail)
        return
    texts = [
        text for row in candidate.texts(Table(table.columns, list(dict.fromkeys(table.rows)))) for text in row
    ]
    for label in shortened(list(filter(None, texts)) or ["none"], detail.everything, _ANSWERS):
        say(label, bold=True)


def _show_table(candidate: Candidate, detail: Detail) -> None:
    from rich.cells import cell_len  # Chinese characters are two columns wide

    table = candidate.table
    shown = candidate.texts(table if detail.everything else Table(table.columns, table.rows[:_ANSWERS]))
    lines = [table.columns, *([" ".join(text.split()) for text in row] for row in shown)]
    widths = [min(40, max(map(cell_len, column))) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        say(
            "  ".join(
                text + " " * (width - cell_len(text)) for text, width in zip(line, widths, strict=True)
            ).rstrip(),
            bold=not number,
        )
    if len(shown) < len(table.rows):
        say(f"and {len(table.rows) - len(shown):,} more rows (--all shows them)")


def show_csv(candidate: Candidate, workspace: Workspace) -> None:
    say(as_csv(candidate, workspace.answerer).replace("\r\n", "\n").removesuffix("\n"))


def show_facts(candidate: Candidate) -> None:
    say("Facts:" if candidate.evidence else "No facts match this reading.")
    for fact in candidate.evidence:
        say(f"  {fact.subject.label} | {fact.predicate.label} | {fact.object.label}")


def show_summary(summary: Summary, mapping: Path) -> None:
    say(f"Loaded {summary.triples:,} facts about {summary.things:,} things.", bold=True)
    for title, sizes in (("Classes", summary.classes), ("Properties", summary.properties)):
        if sizes:
            listed = ", ".join(f"{name} ({size:,})" for name, size in islice(sizes.items(), _LISTED))
            say(
                f"{title}: {listed}" + (f" and {len(sizes) - _LISTED:,} more" if len(sizes) > _LISTED else "")
            )
    if summary.tables:
        say("\n".join(summary.tables))
        say(f"To correct this, or leave a column out, edit {mapping} and run everask init again.", dim=True)
    if summary.questions:
        say("Questions that it can answer:")
        say(indent("\n".join(summary.questions), "  "))


def show_scores(scores: dict[str, Any], everything: bool) -> None:
    skipped = f" ({scores['skipped']} without answers skipped)" if scores["skipped"] else ""
    say(f"{scores['questions']} questions{skipped}")
    say(f"F1 {scores['f1']}, exact {scores['exact']}, best of five {scores['top5']}", bold=True)
    say(f"Latency: median {scores['median_ms']} ms, 95th percentile {scores['p95_ms']} ms")
    say(f"\n{'Replies kept':20}{'Coverage':>10}{'Precision':>11}")
    rows = [
        ("confident", scores["confident"]),
        *((f"confidence >= {r['at_least']}", r) for r in scores["by_confidence"]),
    ]
    for name, row in rows:
        say(f"{name:20}{row['coverage']:>10}{'-' if row['precision'] is None else row['precision']:>11}")
    for cause, count in scores["causes"].items():
        say(f"\n{cause.capitalize()}: {count}", bold=True)
        misses = [miss for miss in scores["misses"] if miss["cause"] == cause]
        for miss in shortened(misses, everything, indent="  "):
            say(f"  {miss['question']}")
            say(f"    read as: {miss['reading'] or 'nothing'}", dim=True)
            say(
                f"    gave: {', '.join(miss['answers']) or 'none'}; expected: {', '.join(miss['expected']) or 'none'}",
                dim=True,
            )


def show_curve(curve: list[dict[str, Any]]) -> None:
    say(f"{'Clicks':>7}{'F1':>7}{'Confident':>11}")
    for point in curve:
        say(f"{point['clicks']:>7}{point['f1']:>7}{point['confident']:>11}  {'#' * round(point['f1'] / 2)}")


def show_receipt(receipt: Receipt, detail: Detail) -> Reply | None:
    """Returns the second round, if there is one."""
    outcome, again = receipt.outcome, receipt.second_round
    if detail.as_json:
        say_json({"lesson": outcome.as_json(), "second_round": again and again.as_json()})
        return again
    lesson = outcome.lesson
    if again:
        is_term = lesson.kind == "defined"
        taught = f'"{lesson.question}" means {outcome.reading}' if is_term else "those answers are wrong"
        say(f"Lesson {lesson.id}: {taught}.", colour="green" if is_term else None)
        show_reply(again, detail)
    elif outcome.reading:
        say(f'Lesson {lesson.id}: "{lesson.question}" asks for {outcome.reading}.', colour="green")
    else:
        say(
            f'Lesson {lesson.id} on "{lesson.question}" is kept, but teaches nothing yet: {outcome.problem}.',
            colour="yellow",
        )
    if not outcome.exact:
        say("That is the closest query, and it does not give exactly your answer.", colour="yellow")
    for phrase in outcome.phrases:
        say(f"  {phrase}")
    return again


def warn_of_withheld(workspace: Workspace) -> None:
    if counts := ", ".join(f"{kind} {n:,}" for kind, n in workspace.withheld()._asdict().items() if n):
        complain(f"Withheld, as they show data that is left out: {counts}. They return if the data does.")


def show_history(history: History, everything: bool) -> None:
    def lesson_line(outcome: Outcome) -> str:
        lesson = outcome.lesson
        result = outcome.reading or (
            f"not explained: {outcome.problem}" if outcome.problem else "none was right"
        )
        return f"{lesson.id}. {lesson.question} -> {result} ({lesson.user or 'someone'}, {lesson.given[:10]})"

    sections = {
        "Lessons, newest first": [lesson_line(outcome) for outcome in reversed(history.lessons)],
        "Templates": [f"{words} -> {reading} ({lessons:g})" for words, reading, lessons in history.templates],
        "Phrases": [
            f'"{phrase}" means {meaning} ({weight:.0%})' for phrase, meaning, weight in history.lexicon
        ],
    }
    for title, lines in sections.items():
        say(f"{title}: {len(lines):,}", bold=True)
        for line in shortened(lines, everything, indent="  "):
            say(f"  {line}")
