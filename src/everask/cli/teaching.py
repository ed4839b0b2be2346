"""The commands that give, show and undo lessons."""

from pathlib import Path
from typing import Annotated

import typer

from everask.cli.app import DEFAULT_FOLDER, AsJson, Everything, Folder, User, app, opened
from everask.cli.console import progress_shown, say, say_json, shortened
from everask.cli.views import Detail, show_history, show_receipt, warn_of_withheld
from everask.errors import EveraskError
from everask.examples import read_examples, split_answers


@app.command()
def feedback(
    number: Annotated[int | None, typer.Argument(help="The right reading, from 1 to 5.")] = None,
    none: Annotated[bool, typer.Option("--none", help="None of the readings is right.")] = False,
    answer: Annotated[
        list[str] | None, typer.Option("--answer", help="The right answer; repeat for several.")
    ] = None,
    means: Annotated[
        int | None, typer.Option("--means", help="If it asked what a word means, the right meaning's number.")
    ] = None,
    reply: Annotated[
        str | None, typer.Option("--reply", help="The reply's id; your last by default.")
    ] = None,
    user: User = None,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Say which answer to your last question is right."""
    if (number is not None) + none + bool(answer) + (means is not None) != 1:
        raise EveraskError(
            "Give one of these: the right reading's number, --none, --answer TEXT or --means NUMBER."
        )
    choice, answers = (
        None if number is None else number - 1,
        split_answers("|".join(answer)) if answer else None,
    )
    with opened(folder) as workspace:
        if means is None:
            receipt = workspace.feedback(reply, choice, answers, user)
        else:
            receipt = workspace.clarify(reply, means - 1, user)
        show_receipt(receipt, Detail(as_json=as_json))


@app.command()
def teach(
    file: Annotated[
        Path, typer.Argument(help="Questions with answers, SQL or SPARQL: JSONL, CSV or QALD JSON.")
    ],
    everything: Everything = False,
    user: User = None,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Learn from a file of examples."""
    examples = read_examples(file)
    with opened(folder) as workspace, progress_shown() as progress:
        outcomes = workspace.teach(examples, user, progress)
        workspace.retrain(progress)
    unexplained = [outcome for outcome in outcomes if outcome.problem]
    partial = [outcome for outcome in outcomes if not outcome.exact]
    if as_json:
        say_json(
            {
                "taught": len(outcomes),
                "inexact": [outcome.as_json() for outcome in partial],
                "unexplained": [outcome.as_json() for outcome in unexplained],
            }
        )
        return
    say(f"Learned from {len(outcomes) - len(unexplained):,} of {len(outcomes):,} examples.", bold=True)
    for outcome in shortened(unexplained + partial, everything, indent="  "):
        problem = outcome.problem or f"only partly fits {outcome.reading}"
        say(f"  Lesson {outcome.lesson.id}, {outcome.lesson.question}: {problem}")


@app.command()
def define(
    term: Annotated[str, typer.Argument(help='Such as "open tickets", or a nickname.')],
    meaning: Annotated[
        str,
        typer.Argument(help='Such as "tickets whose status is not Closed", "sum(price * qty)", or a name.'),
    ],
    user: User = None,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Say what a term means, in plain words or as a SQL formula or condition."""
    with opened(folder) as workspace:
        outcome = workspace.define(term, meaning, user)
    if as_json:
        say_json(outcome.as_json())
    else:
        say(f'Lesson {outcome.lesson.id}: "{term}" means {outcome.reading}.', colour="green")


@app.command()
def history(everything: Everything = False, folder: Folder = DEFAULT_FOLDER, as_json: AsJson = False) -> None:
    """List the lessons, and the templates and phrases learned from them."""
    with opened(folder) as workspace:
        learned = workspace.history()
        warn_of_withheld(workspace)
    if as_json:
        say_json(learned.as_json())
    else:
        show_history(learned, everything)


@app.command()
def forget(
    lesson: Annotated[int | None, typer.Argument(help="The lesson's number, as history shows it.")] = None,
    user: Annotated[str | None, typer.Option("--user", help="Undo all of this person's lessons.")] = None,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Undo one lesson, or all of one person's."""
    with opened(folder) as workspace, progress_shown() as progress:
        count = workspace.forget(lesson, user, progress)
    if as_json:
        say_json({"forgotten": count})
    else:
        say(f"Forgot {count:,} lesson{'s' * (count != 1)}.")


@app.command()
def export(
    facts: Annotated[
        bool, typer.Option("--facts", help="Print the decisions on facts instead, for facts --restore.")
    ] = False,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Print the lessons as JSON Lines, which teach reads."""
    with opened(folder) as workspace:
        for row in workspace.reviewer.export() if facts else (e.as_json() for e in workspace.export()):
            say_json(row)
        warn_of_withheld(workspace)
