"""Asking one question after another."""

import contextlib
import sys

from everask.answering.reply import Reply
from everask.cli.console import complain, say
from everask.cli.views import Detail, show_facts, show_reply
from everask.errors import EveraskError
from everask.workspace import Workspace

_HELP = "Ask a question. :sparql and :facts show what is behind the last answer; :quit leaves."


def converse(workspace: Workspace, detail: Detail) -> None:
    """At a terminal this is a prompt; from a pipe it reads a question on each line."""
    at_terminal, last = sys.stdin.isatty(), None
    if at_terminal:
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401 (importing it turns on line editing)
        say(_HELP, dim=True)
    while True:
        try:
            line = input("? " if at_terminal else "").strip()
        except (EOFError, KeyboardInterrupt):
            return
        if line.lower() in (":q", ":quit", "quit", "exit"):
            return
        if line.startswith(":"):
            _obey(line[1:].lower(), last)
        elif line:
            last = answer(workspace, line, detail, echo=not at_terminal)


def _obey(command: str, last: Reply | None) -> None:
    if command not in ("sparql", "facts"):
        say(_HELP)
    elif not (last and last.candidates):
        say("There is no answer to look behind yet.")
    elif command == "sparql":
        say(last.candidates[0].sparql)
    else:
        show_facts(last.candidates[0])


def answer(workspace: Workspace, question: str, detail: Detail, echo: bool) -> Reply | None:
    """One of several questions: a refusal does not stop the rest."""
    if echo and not detail.as_json:
        say(f"? {question[:1000]}", colour="cyan")
    try:
        reply = workspace.ask(question)
    except EveraskError as error:
        complain(str(error))
        return None
    show_reply(reply, detail)
    if not detail.as_json:
        say()
    return reply
