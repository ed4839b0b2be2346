"""The command line: thin shells over the workspace."""

import sys

from everask.cli import commands, documents, serving, teaching, workspace_topics  # noqa: F401 (importing them registers the commands)
from everask.cli.app import app
from everask.cli.console import complain
from everask.errors import EveraskError


def main() -> None:
    try:
        app()
    except EveraskError as error:
        complain(str(error))
        sys.exit(1)
