"""The latest result of each run, in a file that is committed."""

import json
import os
import platform
import re
import tempfile
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from filelock import FileLock

from benchmarks.harness.checkout import ROOT

FILE = ROOT / "benchmarks" / "results.json"
Figures = dict[str, Any]


class Result(TypedDict):
    commit: str
    date: str
    hardware: str
    figures: Figures
    copied: NotRequired[bool]
    """Taken from the docs of that commit, not produced by this command."""
    seconds: NotRequired[int]
    load: NotRequired[float]
    """The machine's one-minute load average as the run ended."""


def hardware() -> str:
    about = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.+)", about.read_text()) if about.exists() else None
    python = ".".join(platform.python_version_tuple()[:2])
    return f"{os.cpu_count()} cores of {found[1] if found else platform.machine()}, Python {python}"


def load(file: Path = FILE) -> dict[str, Result]:
    return dict(json.loads(file.read_text(encoding="utf-8"))) if file.exists() else {}


def keep(name: str, result: Result, file: Path = FILE) -> None:
    """Locked, as two commands may run at once; one line a run, so that a diff shows what was run again."""
    with FileLock(Path(tempfile.gettempdir(), "everask-benchmarks.lock")):
        results = sorted((load(file) | {name: result}).items())
        lines = (f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in results)
        draft = file.with_suffix(".draft")
        draft.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
        draft.replace(file)
