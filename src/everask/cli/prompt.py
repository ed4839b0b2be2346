"""Asking one question after another."""

import contextlib
import sys

from everask.answering.replies.reply import Reply
from everask.cli.console import complain, say
from everask.cli.views import Detail, show_behind, show_receipt, show_reply
from everask.errors import EveraskError
from everask.examples import split_answers
from everask.workspace import Workspace

_HELP = (
    "Ask a question. :sql, :sparql and :facts look behind the last answer; :quit leaves.\n"
    "To teach it: :1 to :5 picks the right reading, :none rejects them all, :answer A | B gives the answer.\n"
    "If it asks what a word means, :means 2 picks the second meaning, for this question and later ones."
)
_INVITATION = "Which is right? Type :1 to :{n}, :none, or :answer followed by the answer."
_CLARIFYING = "Type :means and its number, and it is remembered. If it is none of these, just ask on."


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
        before = last
        if line.startswith(":"):
            try:
                last = _obey(workspace, line[1:], last, detail) or last
            except EveraskError as error:
                complain(str(error))
        elif line:
            last = answer(workspace, line, detail, echo=not at_terminal, after=last)
        if at_terminal and last and last is not before and last.wants_feedback and last.candidates:
            say(_CLARIFYING if last.clarification else _INVITATION.format(n=len(last.candidates)), dim=True)


def _obey(workspace: Workspace, line: str, last: Reply | None, detail: Detail) -> Reply | None:
    """Returns the second round, if the command brings one."""
    command, _, rest = line.partition(" ")
    command = command.lower()
    if command == "means" and rest.strip() in [*"12345"]:
        if last and last.clarification:
            return show_receipt(workspace.clarify(last.id, int(rest) - 1), detail)
        say("The last reply did not ask what a word means.")
    elif command not in ("sql", "sparql", "facts", "none", "answer", *"12345") or (
        command == "answer"
    ) != bool(rest.strip()):
        say(_HELP)
    elif not last or not (last.candidates or command == "answer"):
        say("There is no answer to do that with yet.")
    elif command in ("sql", "sparql", "facts"):
        show_behind(last.candidates[0], Detail(**{command: True}))
    else:
        choice, answers = (
            int(command) - 1 if command.isdigit() else None,
            split_answers(rest) if rest else None,
        )
        return show_receipt(workspace.feedback(last.id, choice, answers), detail)
    return None


def answer(
    workspace: Workspace, question: str, detail: Detail, echo: bool, after: Reply | None = None
) -> Reply | None:
    """One of several questions: a refusal does not stop the rest."""
    if echo and not detail.as_json:
        say(f"? {question[:1000]}", colour="cyan")
    try:
        reply = workspace.ask(question, after.id if after else None)
    except EveraskError as error:
        complain(str(error))
        return None
    if reply.question != question and not detail.as_json:
        say(f"Taken as: {reply.question}", dim=True)
    show_reply(reply, detail)
    if not detail.as_json:
        say()
    return reply
