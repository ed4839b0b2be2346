"""Writing to the terminal. Text from data or users is never read as markup or as control codes."""

import json
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import typer

from everask.progress import Progress

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LOG_EVERY = 5.0
LISTED = 20
Item = TypeVar("Item")


def _inert(text: str) -> str:
    return _CONTROL.sub("\ufffd", text)


def say(text: str = "", *, bold: bool = False, dim: bool = False, colour: str | None = None) -> None:
    typer.secho(_inert(text), bold=bold or None, dim=dim or None, fg=colour)


def remark(text: str) -> None:
    """Beside output that is meant for a program."""
    typer.secho(_inert(text), dim=True, err=True)


def complain(text: str) -> None:
    typer.secho(_inert(text), fg="red", err=True)


def shortened(
    items: Sequence[Item], everything: bool, most: int = LISTED, indent: str = ""
) -> Iterator[Item]:
    """The first few. Once they have been shown, it says how many are left out."""
    yield from items if everything else items[:most]
    if len(items) > most and not everything:
        say(f"{indent}and {len(items) - most:,} more (--all shows them)")


def say_json(value: object) -> None:
    text = json.dumps(value, ensure_ascii=False)
    typer.echo(_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


@contextmanager
def progress_shown() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere, a line now and then. Both go to standard error."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def log(activity: str, share: float | None) -> None:
            nonlocal last
            if time.monotonic() - last > _LOG_EVERY:
                last = time.monotonic()
                typer.echo(_inert(activity if share is None else f"{activity}: {share:.0%}"), err=True)

        yield log
        return

    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TimeElapsedColumn()
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda activity, share: bar.update(
            task, description=_inert(activity), completed=0.999 * (share or 0)
        )
