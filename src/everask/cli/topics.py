"""The commands that sort questions into topics."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from everask.cli.app import DEFAULT_FOLDER, AsJson, Folder
from everask.cli.console import progress_shown, say, say_json
from everask.errors import EveraskError
from everask.topics.concepts import STORE_NAME, ConceptStore, add_file, add_graph
from everask.topics.concepts.lists import ListKind
from everask.topics.concepts.sources import files_in
from everask.topics.concepts.store import Relation
from everask.topics.taxonomy import DEEPEST, SEPARATOR, TopicPath, check_labels, read_questions, read_taxonomy

if TYPE_CHECKING:
    from everask.topics.transfer import Borrowing

app = typer.Typer(help="Sort questions into topics.", no_args_is_help=True, rich_markup_mode=None)
DEFAULT_MODEL = Path("topics.npz")
ModelFile = Annotated[Path, typer.Option("--model", "-m", help="The model's file.")]
Moved = Annotated[Path | None, typer.Option("--concepts", help="The model's concept store, if it has moved.")]
_LISTED = 5


@app.command()
def wiki(
    sources: Annotated[
        list[Path] | None, typer.Argument(help="MediaWiki XML dumps, plain lists, or folders of them.")
    ] = None,
    graph: Annotated[bool, typer.Option("--graph", help="Add the workspace's own graph.")] = False,
    concepts: Annotated[
        Path | None,
        typer.Option("--concepts", "--store", help=f"The store; {STORE_NAME} in the workspace by default."),
    ] = None,
    kind: Annotated[
        ListKind | None, typer.Option(help="What the lists hold, if their names do not say.")
    ] = None,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Add Wikipedia dumps, word lists or your own graph to a concept store."""
    from everask.engines.graph.graph import Graph
    from everask.snapshots import read_manifest

    files = [file for source in sources or () for file in files_in(source)]
    if not files and not graph:
        raise EveraskError("There is nothing to add. Name a dump or a list, or give --graph.")
    own = Graph(read_manifest(folder).folder(folder)) if graph else None
    with ConceptStore(concepts or folder / STORE_NAME, create=True) as store:

        def show(source: str, counts: dict[Relation, int]) -> None:
            named = {f"{relation.name.lower()}s": count for relation, count in counts.items()}
            if as_json:
                say_json({"source": source, "store": str(store.path)} | named)
            else:
                say(f"{source}: {', '.join(f'{n:,} {name}' for name, n in named.items() if n) or 'nothing'}")

        for file in files:
            with progress_shown() as progress:
                counts = add_file(store, file, kind, progress)
            show(str(file), counts)
        if own:
            with progress_shown() as progress:
                counts = add_graph(store, own, progress)
            show("graph", counts)
    if not as_json:
        say(f"The concept store is {store.path}.", bold=True)


def _labelled(path: Path) -> tuple[list[str], list[TopicPath]]:
    questions, topics = read_questions(path)
    if not any(topics):
        raise EveraskError(f'No question in {path} has a topic. Add a column or field named "topic".')
    return questions, topics


@app.command()
def train(
    file: Annotated[Path | None, typer.Argument(help="Questions with their topics: CSV or JSONL.")] = None,
    taxonomy: Annotated[Path | None, typer.Option(help="Topics that may have no examples.")] = None,
    borrow: Annotated[Path | None, typer.Option(help="Labelled questions from elsewhere.")] = None,
    unlabelled: Annotated[Path | None, typer.Option(help="Your own questions, without topics.")] = None,
    concepts: Annotated[Path | None, typer.Option(help="A store made by: everask topics wiki")] = None,
    model: ModelFile = DEFAULT_MODEL,
    as_json: AsJson = False,
) -> None:
    """Train a model from labelled questions, a taxonomy, or both."""
    questions, topics = _labelled(file) if file else ([], [])
    borrowed, others = (
        _labelled(borrow) if borrow else None,
        read_questions(unlabelled)[0] if unlabelled else None,
    )
    if model.is_dir() or not model.parent.is_dir() or model in (file, taxonomy, borrow, unlabelled, concepts):
        raise EveraskError(f"Cannot write the model to {model}. Name a new file in a folder that exists.")
    paths = list(read_taxonomy(taxonomy)) if taxonomy else None
    if file and paths:
        check_labels(topics, paths, file)
    from everask.topics.classifier import TopicClassifier

    classifier = TopicClassifier(concepts, paths)
    with progress_shown() as progress:
        classifier.fit(questions, topics, borrowed, others, progress).save(model)
    labelled, leaves, borrowing = sum(map(bool, topics)), len(classifier.paths), classifier.borrowing_
    if as_json:
        report = asdict(borrowing) if borrowing else None
        say_json({"model": str(model), "questions": labelled, "topics": leaves, "borrowing": report})
        return
    say(f"Saved {model}: {leaves:,} topics, from {labelled:,} labelled questions.", bold=True)
    if borrowing:
        _show_borrowing(borrowing)


def _show_borrowing(report: "Borrowing") -> None:
    if report.offered:
        say(
            f"Of {report.offered:,} borrowed questions, {report.usable:,} have one of these topics, and "
            f"{report.kept:,} agree with your questions near them."
        )
    if report.unlabelled:
        say(f"Guessed topics for {report.unlabelled:,} unlabelled questions.")
    say(
        "Shares of the vote: "
        + ", ".join(f"{kind} labels {share:.0%}" for kind, share in report.shares.items())
    )
    if report.held_out:
        say(
            f"Of {report.held_out:,} of your labels held out, {report.right_alone:,} were right alone and "
            f"{report.right_with_borrowing:,} with the rest."
        )


@app.command()
def predict(
    file: Annotated[
        Path | None, typer.Argument(help="Questions: CSV, JSONL, or TXT with one on each line.")
    ] = None,
    asked: Annotated[
        list[str] | None, typer.Option("--question", "-q", help="A question; may be repeated.")
    ] = None,
    words: Annotated[bool, typer.Option("--words", help="Show the words that decided it; slower.")] = False,
    model: ModelFile = DEFAULT_MODEL,
    concepts: Moved = None,
    as_json: AsJson = False,
) -> None:
    """Give each question a topic, backing off to a wider one when unsure."""
    questions = [*(read_questions(file)[0] if file else ()), *(asked or ())]
    if not questions:
        raise EveraskError("There are no questions. Name a file, or give one with -q.")
    from everask.topics.classifier import TopicClassifier

    with progress_shown() as progress:
        topics = TopicClassifier.load(model, concepts).classify(questions, words, progress)
    for question, topic in zip(questions, topics, strict=True):
        if as_json:
            say_json({"question": question} | topic.as_json())
            continue
        steps = [f"{name} {chance:.0%}" for name, chance in zip(topic.leaf, topic.probabilities, strict=True)]
        sure, unsure = SEPARATOR.join(steps[: len(topic.path)]), SEPARATOR.join(steps[len(topic.path) :])
        notes = [f"perhaps {unsure}"] * bool(unsure) + [f"from {', '.join(topic.words)}"] * bool(topic.words)
        say(question, bold=True)
        say(f"  {sure or 'Unsure'}" + (f" ({'; '.join(notes)})" if notes else ""))


@app.command()
def evaluate(
    file: Annotated[Path, typer.Argument(help="Questions with their topics, which the model has not seen.")],
    picture: Annotated[Path | None, typer.Option(help="Write the confusion matrix to this SVG file.")] = None,
    level: Annotated[
        int, typer.Option(min=1, help="The deepest level to tell apart in confusions.")
    ] = DEEPEST,
    model: ModelFile = DEFAULT_MODEL,
    concepts: Moved = None,
    as_json: AsJson = False,
) -> None:
    """Measure a model, level by level."""
    questions, known = zip(*(pair for pair in zip(*_labelled(file), strict=True) if pair[1]), strict=True)
    if picture and picture.suffix.lower() != ".svg":
        raise EveraskError(f"The picture is SVG, and {picture} is not named so. End the name with .svg")
    from everask.topics.classifier import TopicClassifier
    from everask.topics.picture import confusion_picture
    from everask.topics.scoring import confusions, levels

    classifier = TopicClassifier.load(model, concepts)
    with progress_shown() as progress:
        topics = classifier.classify(questions, False, progress)
    counts, scores = confusions(topics, known, level), levels(topics, known)
    foreign = sum(path not in classifier.model_.tree.nodes for path in known)
    mistakes = [(*pair, count) for pair, count in counts.most_common() if pair[0] != pair[1]][:_LISTED]
    try:
        if picture:
            picture.write_text(confusion_picture(counts), encoding="utf-8")
    except OSError as error:
        raise EveraskError(f"Cannot write {picture}: {error.strerror}. Check the folder.") from error
    if as_json:
        listed = [dict(zip(("known", "predicted", "count"), mistake, strict=True)) for mistake in mistakes]
        say_json({"levels": list(map(asdict, scores)), "unknown_topics": foreign, "confusions": listed})
        return
    for depth, score in enumerate(scores, 1):
        say(
            f"Level {depth}: {score.accuracy:.1%} of {score.questions:,} right; sure of {score.answered:.1%}, "
            f"and right on {score.accuracy_when_answered or 0:.1%} of those; probabilities off by "
            f"{score.calibration_error:.1%}"
        )
    if foreign:
        say(f"{foreign:,} questions have a topic that the model lacks, and count as wrong.", colour="yellow")
    for path, given, count in mistakes:
        say(f"  {count:,} of {SEPARATOR.join(path)} went to {SEPARATOR.join(given)}")
