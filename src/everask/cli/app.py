"""The program, and the options that its commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from everask.cli.console import progress_shown, say
from everask.workspace import Workspace

app = typer.Typer(
    help="Ask your own data in plain words.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
DEFAULT_FOLDER = Path(".everask")
Folder = Annotated[
    Path, typer.Option("--workspace", "-w", envvar="EVERASK_WORKSPACE", help="The workspace's folder.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one line for each result.")]
Everything = Annotated[bool, typer.Option("--all", help="Do not shorten long lists.")]
User = Annotated[str | None, typer.Option("--user", help="Who you are; the login name by default.")]


@app.callback(invoke_without_command=True)
def about(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    if version:
        from importlib import metadata

        say(f"everask {metadata.version('everask')}")
        raise typer.Exit


@contextmanager
def opened(folder: Path) -> Iterator[Workspace]:
    """Catching up with lessons, and finishing a retraining, may be long enough to need a progress bar."""
    with Workspace.open(folder) as workspace:
        learner = workspace.teacher.learner
        if learner.is_behind():
            with progress_shown() as progress:
                learner.catch_up(progress)
        yield workspace
        if learner.is_retraining():
            with progress_shown() as progress:
                learner.wait(progress)
