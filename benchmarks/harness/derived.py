"""Figures that follow from others: means over sets, the parts of the loss, and ratios."""

from collections.abc import Mapping
from statistics import fmean
from typing import NamedTuple

from benchmarks.harness.catalogue import OFFICE, SPIDER, TRAINED_ON
from benchmarks.harness.results import Figures, Result

_MEANS = {
    **{f"{mode}/office": OFFICE for mode in ("cold", "clicks", "taught", "unanswerable")},
    "cold/spider": SPIDER,
    "cold/all": ("office", "spider", *TRAINED_ON[len(OFFICE) :]),
}


class Entry(NamedTuple):
    figures: Figures
    results: list[Result]
    """The runs that it rests on."""


def _mean(parts: list[Entry]) -> Entry:
    columns = {key: [part.figures.get(key, "") for part in parts] for key in parts[0].figures}
    figures = {
        key: sum(values) if key == "test" else round(fmean(values), 1)
        for key, values in columns.items()
        if all(isinstance(value, int | float) for value in values)
    }
    return Entry(figures, [result for part in parts for result in part.results])


def _completed(figures: Figures) -> Figures:
    more: Figures = {}
    if "top5" in figures:
        more |= {"not_shown": 100 - figures["top5"], "not_first": figures["top5"] - figures["f1"]}
    if "accuracy" in figures:
        more["leaf"] = figures["accuracy"][-1]
    if "alone" in figures:
        more["leaf_alone"] = figures["alone"]["accuracy"][-1]
    if "bare_load_s" in figures:
        more["build_ratio"] = figures["build_s"] / figures["bare_load_s"]
    return figures | {key: round(value, 2 if key == "build_ratio" else 1) for key, value in more.items()}


def entries(results: Mapping[str, Result]) -> dict[str, Entry]:
    found = {name: Entry(_completed(result["figures"]), [result]) for name, result in results.items()}
    for name, sets in _MEANS.items():
        parts = [f"{name.split('/')[0]}/{part}" for part in sets]
        if all(part in found for part in parts):
            found[name] = _mean([found[part] for part in parts])
    return found
