"""docs/figures.md, which is benchmarks/figures.md.in with the results filled in.

A place is written {RUN:KEY}, or {KEY} for the run last named in the line. A target may follow: {f1 >= 70}.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby

from benchmarks.harness import results
from benchmarks.harness.checkout import ROOT
from benchmarks.harness.derived import Entry, entries
from benchmarks.harness.results import Result

TEMPLATE, PAGE = ROOT / "benchmarks" / "figures.md.in", ROOT / "docs" / "figures.md"
PLACE = re.compile(r"\{(?:(?P<run>[\w/]+):)?(?P<key>[\w.]+)(?: (?P<sign>[<>])= (?P<target>[\d.]+))?\}")


def _cell(value: object, sign: str | None, target: str | None) -> str:
    text = "–" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
    if target is None:
        return text
    missed = isinstance(value, int | float) and (
        value < float(target) if sign == ">" else value > float(target)
    )
    return f"**{text}** ({target})" if missed else f"{text} ({target})"


def _filled(line: str, found: Mapping[str, Entry]) -> tuple[str, list[Result]]:
    """Also returns the runs that its figures come from. Beside a new figure, a copied one is marked itself."""
    run, cells, used = "", [], list[Result]()
    for place in PLACE.finditer(line):
        run = place["run"] or run
        value: object = found[run].figures if run in found else None
        for key in place["key"].split("."):
            value = value.get(key) if isinstance(value, dict) else None
        own = [] if value is None else found[run].results
        cells.append((_cell(value, place["sign"], place["target"]), any(r.get("copied") for r in own)))
        used += own
    has_new = not all(result.get("copied") for result in used)
    texts = (text + "†" * (copied and has_new) for text, copied in cells)
    return PLACE.sub(lambda _: next(texts), line), used


def _listed(texts: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(texts))


def _commits(used: list[Result]) -> str:
    return _listed(result["commit"] + "†" * result.get("copied", False) for result in used)


def _table(lines: list[str], found: Mapping[str, Entry]) -> list[str]:
    """One commit is named below the table; several get a column."""
    header, rule, *body = lines
    rows = [_filled(line, found) for line in body]
    used = [result for _, own in rows for result in own]
    if len({_commits(own) for _, own in rows if own}) > 1:
        return [f"{header} Commit |", f"{rule}---|", *(f"{row} {_commits(own)} |" for row, own in rows)]
    return [header, rule, *(row for row, _ in rows), *(["", f"Commit: {_commits(used)}."] if used else [])]


def _provenance(kept: Mapping[str, Result]) -> str:
    groups: dict[tuple[str, str, str], list[Result]] = {}
    for result in kept.values():
        groups.setdefault((_commits([result]), result["date"], result["hardware"]), []).append(result)
    lines = ["| Commit | Date | Hardware | Results | Load average |", "|---|---|---|---|---|"]
    for key, group in sorted(groups.items(), key=lambda item: ("†" in item[0][0], item[0][1])):
        loads = sorted(result["load"] for result in group if "load" in result)
        load = " to ".join(dict.fromkeys(map(str, loads[:1] + loads[-1:]))) or "–"
        lines.append(f"| {' | '.join(key)} | {len(group)} | {load} |")
    return "\n".join(lines)


def render(template: str, kept: Mapping[str, Result]) -> str:
    found, lines = entries(kept), []
    for is_table, block in groupby(template.split("\n"), lambda line: line.startswith("|")):
        own = list(block)
        lines += _table(own, found) if is_table else own
    return "\n".join(lines).replace("{provenance}", _provenance(kept))


def write() -> None:
    PAGE.write_text(render(TEMPLATE.read_text(encoding="utf-8"), results.load()), encoding="utf-8")
