"""The command line: thin shells over the workspace."""

import sys

from everask.cli import commands, documents, serving, teaching, workspace_topics  # noqa: F401 (importing them registers the commands)
from everask.cli.app import app
from everask.cli.console import complain
from everask.errors import EveraskError
from everask.memory import lack_of_memory_explained

# The help lists commands in the order that a new user needs them, not in that of the imports.
_ORDER = [module.__name__ for module in (commands, teaching, documents, serving)]
app.registered_commands.sort(key=lambda command: _ORDER.index(command.callback.__module__))


def main() -> None:
    try:
        with lack_of_memory_explained():
            app()
    except EveraskError as error:
        complain(str(error))
        sys.exit(1)
