"""The folders of question sets: a graph or tables, and files of questions."""

import random
from pathlib import Path

from everask import Example
from everask.examples import read_examples


def sources(folder: Path) -> list[Path]:
    return sorted(folder.glob("graph.*")) or [folder / "tables"]


def shuffled(file: Path) -> list[Example]:
    examples = read_examples(file)
    random.Random(0).shuffle(examples)
    return examples
