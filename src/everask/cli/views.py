"""Replies, summaries and scores as text."""

from dataclasses import dataclass
from itertools import islice
from textwrap import indent
from typing import Any

from everask.answering.reply import Candidate, Reply
from everask.answering.summary import Summary
from everask.cli.console import say, say_json

_ANSWERS, _ANSWERS_IN_BRIEF, _LISTED, _MISSES = 50, 3, 12, 20
_WORTH_SHOWING = 0.03


@dataclass
class Detail:
    sparql: bool = False
    facts: bool = False
    everything: bool = False
    as_json: bool = False


def _brief(candidate: Candidate) -> str:
    labels = [answer.label[:60] for answer in candidate.answers[:_ANSWERS_IN_BRIEF]]
    more = len(candidate.answers) - len(labels)
    return ", ".join(labels) + (f" and {more:,} more" if more else "") if labels else "none"


def show_reply(reply: Reply, detail: Detail) -> None:
    if detail.as_json:
        say_json(reply.as_json())
        return
    if reply.reason:
        say(f"Not sure. {reply.reason}", colour="yellow")
    if not reply.candidates:
        return
    best = reply.candidates[0]
    if reply.confident:
        _show_answers(best, detail)
        say(f"Read as: {best.reading} ({best.confidence:.0%})", dim=True)
    else:
        say(f"Best guess, read as: {best.reading}")
        _show_answers(best, detail, margin="  ")
    others = [
        c for c in reply.candidates[1:] if c.confidence >= _WORTH_SHOWING or detail.everything or reply.reason
    ]
    if others:
        say("Other readings:", dim=True)
    for number, other in enumerate(others, 2):
        say(f"  {number}. {other.reading}: {_brief(other)}", dim=True)
    if detail.facts:
        show_facts(best)
    if detail.sparql:
        say(best.sparql)


def _show_answers(candidate: Candidate, detail: Detail, margin: str = "") -> None:
    limit = len(candidate.answers) if detail.everything else 10 if margin else _ANSWERS
    labels = [answer.label for answer in candidate.answers[:limit]] or ["none"]
    say(indent("\n".join(labels), margin), bold=not margin)
    if len(candidate.answers) > limit:
        say(f"{margin}and {len(candidate.answers) - limit:,} more (--all shows them)")


def show_facts(candidate: Candidate) -> None:
    say("Facts:" if candidate.evidence else "No facts match this reading.")
    for fact in candidate.evidence:
        say(f"  {fact.subject.label} | {fact.predicate.label} | {fact.object.label}")


def show_summary(summary: Summary) -> None:
    say(f"Loaded {summary.triples:,} facts about {summary.things:,} things.", bold=True)
    for title, sizes in (("Classes", summary.classes), ("Properties", summary.properties)):
        if sizes:
            listed = ", ".join(f"{name} ({size:,})" for name, size in islice(sizes.items(), _LISTED))
            say(
                f"{title}: {listed}" + (f" and {len(sizes) - _LISTED:,} more" if len(sizes) > _LISTED else "")
            )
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
        for miss in misses if everything else misses[:_MISSES]:
            say(f"  {miss['question']}")
            say(f"    read as: {miss['reading'] or 'nothing'}", dim=True)
        if count > _MISSES and not everything:
            say(f"  and {count - _MISSES} more (--all shows them)")
