"""The parts of the method that can be replaced, or switched off to measure them."""

from dataclasses import dataclass

from everask.models.sentences import ENGLISH, MULTILINGUAL


@dataclass(frozen=True)
class Method:
    encoder: str = ENGLISH
    """Always used. It reads Chinese word for word, through the glossary."""
    english_encoder: str | None = "intfloat/e5-small-v2"
    """A second opinion, when the training texts are English. None halves the time that a question takes."""
    chinese_encoder: str | None = MULTILINGUAL
    """The second opinion when they hold Chinese."""
    refinement: bool = True
    """Favour proper nouns and terms exclusive to a category, and drop rare one-character words."""
    mapping: bool = True
    """Move borrowed examples so that their mean in the kernel space is the target's."""
    selection: bool = True
    """Keep only the borrowed examples that agree with their cluster."""
