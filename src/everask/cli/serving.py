"""The commands that serve a workspace, and say who may use it."""

import os
import sys
import threading
from pathlib import Path
from typing import Annotated

import typer

from everask.cli.app import DEFAULT_FOLDER, AsJson, Folder, User, app
from everask.cli.console import progress_shown, say, say_json
from everask.errors import EveraskError
from everask.journal.tokens import Role
from everask.workspace import Workspace

DEFAULT_PORT, _DEFAULT_RATE = 8765, 6_000
Port = Annotated[int, typer.Option("--port", min=0, max=65535, help="The port; 0 takes a free one.")]
tokens = typer.Typer(
    help="Say who may use the served workspace.", no_args_is_help=True, rich_markup_mode=None
)
app.add_typer(tokens, name="token")


@app.command()
def serve(
    port: Port = DEFAULT_PORT,
    host: Annotated[str, typer.Option("--host", help="Any address but loopback needs tokens.")] = "127.0.0.1",
    dataset: Annotated[
        list[str] | None, typer.Option("--dataset", help="An IRI that TEXT2SPARQL clients call the data by.")
    ] = None,
    rate: Annotated[
        int, typer.Option("--rate", min=1, help="Requests a minute for each caller.")
    ] = _DEFAULT_RATE,
    workers: Annotated[
        int | None, typer.Option("--workers", min=1, help="Answering processes; one a core, up to 4.")
    ] = None,
    folder: Folder = DEFAULT_FOLDER,
) -> None:
    """Serve the web page and the HTTP API."""
    start_server(folder, port, host, dataset or [], rate, workers)


def start_server(
    folder: Path,
    port: int,
    host: str = "127.0.0.1",
    datasets: list[str] | None = None,
    rate: int = _DEFAULT_RATE,
    workers: int | None = None,
    browse: bool = False,
) -> None:
    import webbrowser

    from everask.server.app import listen, run
    from everask.server.guard import is_loopback
    from everask.server.served import Served, Settings

    served, cores = Served(folder), min(os.cpu_count() or 1, 4)
    settings = Settings(is_loopback(host), datasets or [], rate, workers=workers or cores)
    has_tokens = bool(served.latest.journal.tokens.holders())
    if not (settings.loopback or has_tokens):
        raise EveraskError(
            f"Serving on {host} would open the data to other computers, and there are no tokens. "
            "Make one first: everask token add NAME --role admin"
        )

    def ready(address: str) -> None:
        say(f"Serving {served.latest.name} at {address}", bold=True)
        say(f"{'A token is needed. ' * has_tokens}Press Ctrl+C to stop.", dim=True)
        if browse and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    with listen(host, port) as listener:
        with progress_shown() as progress:
            served.latest.teacher.learner.catch_up(progress)
        run(served, settings, listener, ready)


@app.command()
def share(
    url: Annotated[str, typer.Argument(help="As in postgresql://USER@HOST/DATABASE.")],
    folder: Folder = DEFAULT_FOLDER,
) -> None:
    """Keep the journal in PostgreSQL, so that several servers learn as one."""
    Workspace.open(folder).share_journal(url)
    say(f"The journal of {folder} is now {url}.")


@app.command()
def mcp(user: User = None, folder: Folder = DEFAULT_FOLDER) -> None:
    """Offer the workspace to an assistant, as an MCP server on standard input and output."""
    from everask.server.mcp_tools import create_server
    from everask.server.served import Served

    create_server(Served(folder), user).run()


@tokens.command("add")
def add_token(
    name: Annotated[str, typer.Argument(help="Whose it is; their lessons carry this name.")],
    role: Annotated[Role, typer.Option("--role", case_sensitive=False, help="What they may do.")] = Role.ASK,
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Make a token and print it, this once. From the first on, every request needs one."""
    with Workspace.open(folder) as workspace:
        token = workspace.journal.tokens.add(name, role)
    if as_json:
        say_json({"name": name, "role": role, "token": token})
    else:
        say(token)


@tokens.command("list")
def list_tokens(folder: Folder = DEFAULT_FOLDER, as_json: AsJson = False) -> None:
    """List who holds a token."""
    with Workspace.open(folder) as workspace:
        holders = workspace.journal.tokens.holders()
    for holder in holders:
        if as_json:
            say_json(holder._asdict())
        else:
            say(f"{holder.name} ({holder.role})")
    if not holders and not as_json:
        say("There are no tokens. Make one with: everask token add NAME")


@tokens.command("revoke")
def revoke_token(
    name: Annotated[str, typer.Argument(help="Whose it is.")],
    folder: Folder = DEFAULT_FOLDER,
    as_json: AsJson = False,
) -> None:
    """Revoke a token. A running server refuses it from the next request."""
    with Workspace.open(folder) as workspace:
        workspace.journal.tokens.revoke(name)
    if as_json:
        say_json({"revoked": name})
    else:
        say(f'Revoked the token of "{name}".')
