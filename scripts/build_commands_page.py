"""Write docs/commands.md from the command line's own help: python scripts/build_commands_page.py"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer import Context
from typer.main import get_command

from everask.cli import app

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
_OPENING = """# Commands

<!-- Written by scripts/build_commands_page.py from the help of each command. -->

Progress and errors go to standard error, and an error exits with status 1. `everask --version` prints the version.
These options mean the same wherever a command has them:
"""
_SHARED, _BAR = ("workspace", "json", "all"), r"\|"


def _commands(command: Any, name: str) -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for part, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{name} {part}")


def _is_shared(parameter: Any) -> bool:
    return parameter.opts[0].removeprefix("--") in _SHARED


def _table(command: Any, parameters: list[Any]) -> list[str]:
    records = (parameter.get_help_record(Context(command)) for parameter in parameters)
    cells = ((f"`{name}`", " ".join(meaning.split())) for name, meaning in records)
    rows = [f"| {' | '.join(cell.replace('|', _BAR) for cell in row)} |" for row in cells]
    return ["| Argument or option | Meaning |", "|---|---|", *rows, ""] if rows else []


def page() -> str:
    commands = dict(_commands(get_command(app), "everask"))
    ask = commands["everask ask"]
    lines = [_OPENING, *_table(ask, list(filter(_is_shared, ask.params)))]
    for name, command in commands.items():
        shared = ", ".join(f"`{p.opts[0]}`" for p in command.params if _is_shared(p))
        lines += [f"## {name}", "", f"{' '.join(command.help.split())} Takes {shared}.", ""]
        lines += _table(command, [p for p in command.params if not _is_shared(p)])
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
