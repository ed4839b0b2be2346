"""The commands that read documents and review their facts."""

from pathlib import Path
from typing import Annotated

import typer

from everask.cli.app import DEFAULT_FOLDER, AsJson, Everything, Folder, User, app, opened
from everask.cli.console import LISTED, complain, progress_shown, say, say_json, shortened
from everask.cli.views import warn_of_withheld
from everask.errors import EveraskError
from everask.learning.provenance import as_triples
from everask.learning.review import Counts, Proposal
from everask.reading.pairs import Relation
from everask.workspace import Workspace


def _show(proposals: list[Proposal], title: str, everything: bool, as_json: bool) -> None:
    if as_json:
        for fact, questions, clash in proposals:
            say_json(fact.as_json() | {"questions": questions, "clash": clash})
        return
    say(f"{title}: {len(proposals):,}", bold=True)
    for fact, questions, clash in shortened(proposals, everything):
        triple = " | ".join(term.label for term in (fact.subject, fact.predicate, fact.object))
        say(
            f"{fact.id}  {fact.confidence:4.0%}{' ' if fact.confident else '?'} {triple}",
            dim=not fact.confident,
        )
        for sentence, document, place in fact.evidence[:1]:
            say(f'    "{sentence}" ({", ".join(filter(None, (Path(document).name, place)))})', dim=True)
        if clash:
            say(f"    but the data gives: {clash}", colour="yellow")
        for question in questions[:2]:
            say(f"    may answer: {question}", colour="green")


def _show_proposals(workspace: Workspace, everything: bool, as_json: bool) -> None:
    _show(proposals := workspace.reviewer.proposals(), "Proposed facts", everything, as_json)
    if not as_json:
        hint = "A ? marks those that are not confident. To add some: everask facts --accept ID, or --accept-above 0.9"
        say(hint if proposals else "To propose facts from documents: everask read FILE", dim=True)


def warn_of_dormant_facts(workspace: Workspace) -> None:
    dormant = workspace.answerer.graph.additions.dormant
    if dormant:
        facts = {decision.fact.id: decision.fact for decision in workspace.reviewer.decisions()}
        lines = [
            f"  {id_} on {facts[id_].subject.label}: {why}" for id_, why in dormant.items() if id_ in facts
        ]
        complain(f"Accepted facts that are not used: {len(dormant):,}. Correct the data, or withdraw them.")
        complain("\n".join(lines[:LISTED]))


def _relation(line: str) -> Relation:
    name, _, description = (part.strip() for part in line.replace("：", ":").partition(":"))
    if not name:
        raise EveraskError(
            f'The relation "{line}" has no name. Write it as "supplier: X supplies parts to Y".'
        )
    return Relation(name, name, description or None)


@app.command()
def read(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Text, Markdown, HTML, PDF or JSONL files, or folders.")
    ] = None,
    relation: Annotated[
        list[str] | None, typer.Option("--relation", help='A new one, as "auditor: X is audited by Y".')
    ] = None,
    entailment: Annotated[
        str | None, typer.Option("--entailment", help="Another entailment model's hub name or folder.")
    ] = None,
    cluster: Annotated[str | None, typer.Option("--cluster", help="A Dask scheduler's address.")] = None,
    everything: Everything = False,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Propose facts from documents. None enters the data until it is accepted."""
    if not (paths or relation or entailment):
        raise EveraskError("No document was given. Name a file or folder, as in: everask read notes.md")
    with opened(folder) as workspace:
        with progress_shown() as progress:
            workspace.read(paths or (), list(map(_relation, relation or ())), cluster, entailment, progress)
        if skipped := workspace.reviewer.reader.skipped:
            complain(f"Passed over {len(skipped):,} of the documents:\n" + "\n".join(skipped[:LISTED]))
        _show_proposals(workspace, everything, as_json)


@app.command()
def relations(
    remove: Annotated[
        list[str] | None,
        typer.Option("--remove", help="A relation's name; may be repeated. Accepted facts stay."),
    ] = None,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """List the relations that were added with read --relation, or stop looking for some."""
    with opened(folder) as workspace:
        if remove:
            with progress_shown() as progress:
                workspace.reviewer.remove_relations(remove, progress)
        left = workspace.reviewer.reader.relations()
    for relation in left:
        if as_json:
            say_json({"name": relation.name, "description": relation.description})
        else:
            say(": ".join(filter(None, (relation.name, relation.description))))
    if not left and not as_json:
        say('There are no added relations. To add one: everask read --relation "auditor: X is audited by Y"')


def _show_counts(counts: Counts, as_json: bool) -> None:
    if as_json:
        say_json(counts._asdict())
    else:
        say(", ".join(f"{name} {n:,}" for name, n in counts._asdict().items() if n).capitalize() or "None.")


@app.command()
def facts(
    accept: Annotated[
        list[str] | None, typer.Option("--accept", help="A fact's id; may be repeated.")
    ] = None,
    reject: Annotated[
        list[str] | None, typer.Option("--reject", help="A fact's id; may be repeated.")
    ] = None,
    withdraw: Annotated[
        list[str] | None, typer.Option("--withdraw", help="Undo the decision on a fact.")
    ] = None,
    above: Annotated[
        float | None, typer.Option("--accept-above", min=0, max=1, help="Accept all from this confidence up.")
    ] = None,
    below: Annotated[
        float | None, typer.Option("--reject-below", min=0, max=1, help="Reject all under this confidence.")
    ] = None,
    accepted: Annotated[bool, typer.Option("--accepted", help="List the accepted facts.")] = False,
    rejected: Annotated[bool, typer.Option("--rejected", help="List the rejected facts.")] = False,
    as_rdf: Annotated[bool, typer.Option("--rdf", help="Print the accepted facts as RDF with PROV.")] = False,
    restore: Annotated[
        Path | None, typer.Option("--restore", help="Take the decisions in this output of export --facts.")
    ] = None,
    everything: Everything = False,
    user: User = None,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """List the facts that documents proposed, or accept, reject or withdraw some."""
    if above is not None and below is not None and below > above:
        raise EveraskError("--reject-below is over --accept-above, so a fact could be both. Lower it.")
    decides = accept or reject or withdraw or above is not None or below is not None
    if restore and decides:
        raise EveraskError("--restore was given with other decisions. Run them one after the other.")
    with opened(folder) as workspace:
        if restore:
            with progress_shown() as progress:
                counts = workspace.restore_decisions(restore, progress)
            _show_counts(counts, as_json)
        elif decides:
            waiting = workspace.reviewer.waiting()
            accept = [
                *(accept or ()),
                *(f.id for f in waiting if above is not None and f.confidence >= above),
            ]
            reject = [*(reject or ()), *(f.id for f in waiting if below is not None and f.confidence < below)]
            with progress_shown() as progress:
                counts = workspace.review(accept, reject, withdraw or (), user, progress)
            _show_counts(counts, as_json)
        elif as_rdf:
            typer.echo(
                as_triples(workspace.journal.reviews.standing(), workspace.answerer.graph.additions).encode(),
                nl=False,
            )
        elif accepted or rejected:
            decided = [Proposal(d.fact, []) for d in workspace.reviewer.decisions() if d.accepted == accepted]
            _show(decided[::-1], "Accepted facts" if accepted else "Rejected facts", everything, as_json)
        else:
            _show_proposals(workspace, everything, as_json)
        warn_of_dormant_facts(workspace)
        warn_of_withheld(workspace)
