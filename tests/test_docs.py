"""The manual: its examples run, its links and paths lead somewhere, and what is generated is current."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts import build_commands_page

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)


def as_pattern(shown):
    """`...` stands for anything, and a confidence may move when the ranker is trained again."""
    return ".*".join(re.sub(r"\d+%", r"\\d+%", re.escape(part)) for part in re.split(r"\.\.\.\n?", shown))


@pytest.fixture
def run(tmp_path):
    """In a folder that has the repository's sample data."""
    shutil.copytree(ROOT / "tests" / "bakery", tmp_path / "tests" / "bakery")
    shutil.copy(ROOT / "tests" / "harbour.ttl", tmp_path / "tests")
    environment = {name: value for name, value in os.environ.items() if name != "EVERASK_WORKSPACE"}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"

    def output(command):
        done = subprocess.run(
            command,
            shell=isinstance(command, str),
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, f"{command}\n{done.stderr}"
        return done.stdout

    return output


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_the_commands_print_what_the_page_shows(page, run):
    steps = re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]
    assert steps
    for step in steps:
        command, _, shown = step.partition("\n")
        printed = run(command)
        assert re.fullmatch(as_pattern(shown), printed, re.DOTALL), f"{command}\n{printed}"


@pytest.mark.parametrize("page", [page.name for page in PAGES if blocks(page, "python")])
def test_the_python_examples_run(page, run):
    run([sys.executable, "-c", "".join(blocks(next(p for p in PAGES if p.name == page), "python"))])


def test_the_command_reference_is_current():
    assert text_of("docs/commands.md") == build_commands_page.page(), "run scripts/build_commands_page.py"


def test_the_papers_modules_and_tests_exist():
    named = re.findall(r"`([\w/]+\.py)(?:::(\w+))?`", text_of("docs/papers.md"))
    assert named
    for path, test in named:
        if test:
            assert f"def {test}(" in text_of(f"tests/{path}")
        else:
            assert (ROOT / "src" / "everask" / path).exists(), path


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    broken = []
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
            path = page.parent / target if target else page
            titles = re.findall(r"^#+ (.+)", text_of(path), re.MULTILINE) if anchor and path.exists() else []
            anchors = ["", *(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)]
            broken += [f"{page.name}: {target}#{anchor}"] * (not path.exists() or anchor not in anchors)
    assert not broken
    assert all(f"(docs/{page.name})" in text_of("README.md") for page in PAGES[1:])
