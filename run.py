"""Set up a virtual environment in .venv, then run the tests or an everask command in it.

python3 run.py test    lint, type-check and test
python3 run.py demo    or any other everask command
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
CHECKS = (
    ["ruff", "check"],
    ["ruff", "format", "--check"],
    ["mypy"],
    ["lint-imports"],
    ["pytest", "-n", "2", "--dist", "loadfile"],
)


def call(program: str, *arguments: str, folder: Path | None = ROOT) -> None:
    if status := subprocess.call([str(PROGRAMS / program), *arguments], cwd=folder):
        sys.exit(status)


def install(target: str) -> None:
    """Skipped when this was installed before from the same requirements."""
    stamp = ENVIRONMENT / f"installed{target}.txt"
    wanted = "".join(
        (ROOT / name).read_text(encoding="utf-8") for name in ("pyproject.toml", "constraints.txt")
    )
    if not PROGRAMS.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    if not stamp.exists() or stamp.read_text(encoding="utf-8") != wanted:
        print("Installing everask and its dependencies into .venv ...", file=sys.stderr)
        call(
            "python",
            "-m",
            "pip",
            "install",
            "-q",
            "--disable-pip-version-check",
            "-c",
            "constraints.txt",
            "-e",
            target,
        )
        stamp.write_text(wanted, encoding="utf-8")


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("everask needs Python 3.11 or later. Run this file with a newer Python.")
    if sys.argv[1:] == ["test"]:
        install(".[dev]")
        for check in CHECKS:
            call(*check)
    else:
        install(".")
        call("everask", *sys.argv[1:], folder=None)
