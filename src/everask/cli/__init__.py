"""The command line: thin shells over the workspace."""

import sys

from everask.cli.commands import app
from everask.cli.console import complain
from everask.errors import EveraskError


def main() -> None:
    try:
        app()
    except EveraskError as error:
        complain(str(error))
        sys.exit(1)
