"""The commands that load data and ask it."""

import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

import typer

from everask.cli.app import DEFAULT_FOLDER, AsJson, Everything, Folder, app, opened
from everask.cli.console import complain, progress_shown, remark, say, say_json
from everask.cli.documents import warn_of_dormant_facts
from everask.cli.prompt import answer, converse
from everask.cli.serving import DEFAULT_PORT, Port, start_server
from everask.cli.views import (
    Detail,
    show_answers,
    show_behind,
    show_csv,
    show_curve,
    show_receipt,
    show_reply,
    show_scores,
    show_summary,
    warn_of_withheld,
)
from everask.errors import EveraskError
from everask.examples import read_examples
from everask.snapshots import MAPPING, changed_source, has_workspace, read_manifest
from everask.workspace import Workspace

ShowSql = Annotated[bool, typer.Option("--sql", help="Show the SQL that ran on the tables.")]
ShowSparql = Annotated[bool, typer.Option("--sparql", help="Show the query as SPARQL.")]
ShowFacts = Annotated[bool, typer.Option("--facts", help="Show the supporting facts, 50 at most.")]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print only the answer's table, as CSV.")]


def _check_csv(detail: Detail) -> None:
    if detail.as_json or detail.sql or detail.sparql or detail.facts:
        raise EveraskError("--csv prints only the table. Leave out --json, --sql, --sparql and --facts.")


def _ask_for_csv(workspace: Workspace, question: str, guesses: bool) -> None:
    """The table goes to standard output, and how it was read to standard error."""
    reply = workspace.ask(question)
    if not reply.candidates:
        raise EveraskError(f"Not sure. {reply.reason} Reword the question.")
    if reply.reason and not guesses:
        raise EveraskError(f"Not sure. {reply.reason} Add --all for the best guess, or ask without --csv.")
    if reply.reason:
        remark(f"Not sure. {reply.reason}")
    remark(f"Read as: {reply.candidates[0].reading}")
    show_csv(reply.candidates[0], workspace)


@app.command()
def init(
    sources: Annotated[
        list[str] | None, typer.Argument(help="Tables, RDF files, folders or an endpoint URL. None reloads.")
    ] = None,
    mapping: Annotated[
        Path | None, typer.Option("--mapping", help="A file of corrections for the tables.")
    ] = None,
    graphs: Annotated[
        list[str] | None, typer.Option("--graph", help="One of an endpoint's graphs; may be repeated.")
    ] = None,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Load data into a workspace, replacing what it held."""
    if graphs:
        if not sources or len(sources) > 1 or "://" not in sources[0]:
            raise EveraskError("--graph chooses among an endpoint's graphs. Give the endpoint's URL too.")
        chosen = urlencode([("default-graph-uri", graph) for graph in graphs])
        sources = [f"{sources[0]}{'&' if '?' in sources[0] else '?'}{chosen}"]
    if not sources and not has_workspace(folder):
        raise EveraskError("No data was given. Name a file or folder, as in: everask init data.ttl")
    with progress_shown() as progress:
        workspace = Workspace.create(folder, sources or read_manifest(folder).sources, progress, mapping)
        with workspace:
            summary = workspace.summary()
            workspace.teacher.learner.catch_up(progress)
            warn_of_dormant_facts(workspace)
            warn_of_withheld(workspace)
    if as_json:
        say_json(asdict(summary))
        return
    show_summary(summary, folder / MAPPING)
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
    sql: ShowSql = False,
    sparql: ShowSparql = False,
    facts: ShowFacts = False,
    as_csv: AsCsv = False,
    everything: Everything = False,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Answer a question, a file of them, or one after another at a prompt.

    At the prompt, :sql, :sparql and :facts look behind the last answer; :1 to :5, :none and :answer A | B give
    feedback on it; :means 2 answers its question about a word; and :quit leaves.
    """
    if question and file:
        raise EveraskError("Both a question and --file were given. Give one of them.")
    detail = Detail(sparql, facts, everything, as_json, sql)
    if as_csv:
        _check_csv(detail)
        if not question:
            raise EveraskError("--csv prints the answer to one question. Give the question.")
    with opened(folder) as workspace:
        if source := changed_source(folder):
            complain(f"{source} has changed since it was loaded. Reload it with: everask init")
        if question and as_csv:
            _ask_for_csv(workspace, " ".join(question), everything)
        elif question:
            show_reply(reply := workspace.ask(" ".join(question)), detail)
            if not reply.confident and not as_json and (related := workspace.related(reply.question)):
                say("Related questions that were answered:\n" + "\n".join(f"  {text}" for text in related))
            if reply.wants_feedback and not as_json and sys.stdout.isatty():
                ways = "--means NUMBER" if reply.clarification else "NUMBER, --none, or --answer TEXT"
                say(f"To teach it: everask feedback {ways}", dim=True)
        elif file:
            for example in read_examples(file):
                answer(workspace, example.question, detail, echo=True)
        else:
            converse(workspace, detail)


@app.command()
def query(
    select: Annotated[str, typer.Argument(help="A SELECT over the tables' own names.")],
    sql: ShowSql = False,
    sparql: ShowSparql = False,
    facts: ShowFacts = False,
    as_csv: AsCsv = False,
    everything: Everything = False,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Answer a SELECT, and say it in plain words. It is translated, and its own text is never run."""
    detail = Detail(sparql, facts, everything, as_json, sql)
    if as_csv:
        _check_csv(detail)
    with opened(folder) as workspace:
        candidate = workspace.query(select)
        if as_json:
            say_json(candidate.as_json())
        elif as_csv:
            show_csv(candidate, workspace)
        else:
            show_answers(candidate, detail)
            say(f"Read as: {candidate.reading}", dim=True)
            show_behind(candidate, detail)


@app.command()
def evaluate(
    file: Annotated[Path, typer.Argument(help="Questions with answers: JSONL, CSV or QALD JSON.")],
    learn: Annotated[
        bool, typer.Option("--learn", help="Draw the learning curve of a simulated user.")
    ] = False,
    everything: Everything = False,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Score the workspace on questions whose answers are known."""
    from everask.evaluation import scoring, simulation

    examples = read_examples(file)
    with opened(folder) as workspace, progress_shown() as progress:
        scores = (simulation.learning_curve if learn else scoring.evaluate)(workspace, examples, progress)
    if as_json:
        say_json(scores)
    elif learn:
        show_curve(scores["curve"])
    else:
        show_scores(scores, everything)


@app.command()
def demo(
    serve: Annotated[bool, typer.Option("--serve", help="Open the web page on it instead.")] = False,
    port: Port = DEFAULT_PORT,
    as_json: AsJson = False,
) -> None:
    """Answer a few questions about countries and cities, then take yours."""
    from everask.demo import LESSON, QUESTIONS, open_demo

    detail = Detail(as_json=as_json)
    with progress_shown() as progress:
        workspace = open_demo(progress)
    if serve:
        workspace.close()
        start_server(workspace.path, port, browse=True)
        return
    with workspace.scratch_copy(lessons=False) as copy:  # so that the miss is one every time
        for question in QUESTIONS:
            answer(copy, question, detail, echo=True)
        missed, correction, another = LESSON
        answer(copy, missed, detail, echo=True)
        if not as_json:
            say(f"? :answer {correction}", colour="cyan")
        show_receipt(copy.feedback(None, answers=[correction]), detail)
        answer(copy, another, detail, echo=True)
    if not as_json:
        say(f"To come back to this data: everask ask -w {shlex.quote(str(workspace.path))}", dim=True)
        if sys.stdin.isatty() and sys.stdout.isatty():
            converse(workspace, detail)
    workspace.close()
