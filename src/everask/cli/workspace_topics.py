"""The commands for the topics of a workspace's own questions."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from everask.cli.app import DEFAULT_FOLDER, AsJson, Folder, User, opened
from everask.cli.app import app as program
from everask.cli.console import progress_shown, say, say_json
from everask.cli.topics import app
from everask.errors import EveraskError

program.add_typer(app, name="topics")


@app.command()
def use(
    taxonomy: Annotated[Path | None, typer.Argument(help="Topic paths, each with an owner or none.")] = None,
    examples: Annotated[Path | None, typer.Option("--examples", help="Questions with their topics.")] = None,
    borrow: Annotated[
        Path | None, typer.Option("--borrow", help="Labelled questions from elsewhere.")
    ] = None,
    classes: Annotated[bool, typer.Option("--classes", help="Go back to the graph's classes.")] = False,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Sort the workspace's questions into a taxonomy, in place of the last one."""
    from everask.topics.taxonomy import check_labels, read_questions, read_taxonomy

    if classes == bool(taxonomy or examples):
        raise EveraskError("Give a taxonomy or --examples, or else --classes.")
    own, borrowed = (
        list(zip(*read_questions(file), strict=True)) if file else [] for file in (examples, borrow)
    )
    owners = read_taxonomy(taxonomy) if taxonomy else {}
    if owners and examples:
        check_labels((path for _, path in own), owners, examples)
    with opened(folder) as workspace, progress_shown() as progress:
        workspace.topics.use(owners, own, borrowed, progress)
        count = len(workspace.topics.owners())
    if as_json:
        say_json({"topics": count})
    else:
        say(f"Questions are now sorted into {count:,} topics. See how they fare with: everask topics list")


@app.command("list")
def list_topics(folder: Folder = DEFAULT_FOLDER, as_json: AsJson = False) -> None:
    """List the workspace's topics, those with the most unsure or wrong replies first."""
    from everask.learning.topics import Standing

    with opened(folder) as workspace:
        asked = {standing.topic: standing for standing in workspace.topics.standings()}
        others = [Standing(*pair) for pair in workspace.topics.owners().items() if pair[0] not in asked]
    for standing in (*asked.values(), *others):
        if as_json:
            say_json(asdict(standing))
        else:
            owner = f" ({standing.owner})" if standing.owner else ""
            name = " > ".join(standing.topic) or "no topic"
            say(f"{name}{owner}: {standing.asked:,} asked, {standing.failed:,} unsure or wrong")


@app.command()
def correct(
    question: Annotated[str, typer.Argument(help="As it was asked.")],
    topic: Annotated[str, typer.Argument(help='Such as "Billing > Refunds".')],
    user: User = None,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Say which topic a question belongs to."""
    from everask.topics.taxonomy import as_path

    with opened(folder) as workspace:
        outcome = workspace.topics.correct(question, as_path(topic), user)
    if as_json:
        say_json(outcome.as_json())
    else:
        say(f'Lesson {outcome.lesson.id}: "{question}" belongs to {outcome.reading}.', colour="green")
