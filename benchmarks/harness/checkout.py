"""A frozen copy of the source, so that edits made during a long run do not reach it."""

import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
_PRODUCT, _TOOLS = ("src", "training"), ("benchmarks", "tests")


class Source(NamedTuple):
    folder: Path
    commit: str
    """With a + after it if the product had uncommitted changes."""


def _git(*arguments: str) -> bytes:
    return subprocess.run(["git", *arguments], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout


def freeze(folder: Path, revision: str | None = None) -> Source:
    commit = _git("rev-parse", "--short", revision or "HEAD").decode().strip()
    for name in _TOOLS if revision else _TOOLS + _PRODUCT:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    if revision:
        subprocess.run(["tar", "-x"], input=_git("archive", commit, *_PRODUCT), cwd=folder, check=True)
    elif _git("status", "--porcelain", "--", *_PRODUCT):
        commit += "+"
    return Source(folder, commit)
