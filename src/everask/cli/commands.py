"""The commands and their options."""

import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from everask.cli.console import progress_shown, say, say_json
from everask.cli.prompt import answer, converse
from everask.cli.views import Detail, show_reply, show_scores, show_summary
from everask.errors import EveraskError
from everask.examples import read_examples
from everask.snapshots import has_workspace, read_manifest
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


@app.command()
def init(
    sources: Annotated[
        list[str] | None, typer.Argument(help="RDF files or folders. None reloads the last ones.")
    ] = None,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Load data into a workspace, replacing what it held."""
    if not sources and not has_workspace(folder):
        raise EveraskError("No data was given. Name a file or folder, as in: everask init data.ttl")
    with progress_shown() as progress:
        summary = Workspace.create(folder, sources or read_manifest(folder).sources, progress).summary()
    if as_json:
        say_json(asdict(summary))
        return
    show_summary(summary)
    option = "" if folder == DEFAULT_FOLDER else f" -w {shlex.quote(str(folder))}"
    say(
        f"Next: everask ask{option} {shlex.quote(summary.questions[0]) if summary.questions else ''}",
        dim=True,
    )


@app.command()
def ask(
    question: Annotated[list[str] | None, typer.Argument(help="Without one, a prompt opens.")] = None,
    file: Annotated[
        Path | None, typer.Option("--file", "-f", help="Ask every question in this file.")
    ] = None,
    sparql: Annotated[bool, typer.Option("--sparql", help="Show the query.")] = False,
    facts: Annotated[bool, typer.Option("--facts", help="Show the supporting facts.")] = False,
    everything: Everything = False,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Answer a question, a file of them, or one after another at a prompt."""
    if question and file:
        raise EveraskError("Both a question and --file were given. Give one of them.")
    detail = Detail(sparql, facts, everything, as_json)
    with Workspace.open(folder) as workspace:
        if question:
            show_reply(workspace.ask(" ".join(question)), detail)
        elif file:
            for example in read_examples(file):
                answer(workspace, example.question, detail, echo=True)
        else:
            converse(workspace, detail)


@app.command()
def evaluate(
    file: Annotated[Path, typer.Argument(help="Questions with answers: JSONL, CSV or QALD JSON.")],
    everything: Everything = False,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Score the workspace on questions whose answers are known."""
    from everask.evaluation import scoring

    examples = read_examples(file)
    with Workspace.open(folder) as workspace, progress_shown() as progress:
        scores = scoring.evaluate(workspace, examples, progress)
    if as_json:
        say_json(scores)
    else:
        show_scores(scores, everything)


@app.command()
def demo(as_json: AsJson = False) -> None:
    """Answer a few questions about countries and cities, then take yours."""
    from everask.demo import QUESTIONS, open_demo

    detail = Detail(as_json=as_json)
    with progress_shown() as progress:
        workspace = open_demo(progress)
    for question in QUESTIONS:
        answer(workspace, question, detail, echo=True)
    if not as_json:
        say(f"To come back to this data: everask ask -w {shlex.quote(str(workspace.path))}", dim=True)
        if sys.stdin.isatty() and sys.stdout.isatty():
            converse(workspace, detail)
