"""The parts of the method that can be replaced, or switched off to measure them."""

from dataclasses import dataclass

from everask.models.sentences import ENGLISH, MULTILINGUAL


@dataclass(frozen=True)
class Method:
    english_encoder: str = ENGLISH
    """It reads Chinese too, word for word through the glossary."""
    chinese_encoder: str | None = MULTILINGUAL
    """Used beside the English one when the training texts hold Chinese."""
    refinement: bool = True
    """Favour proper nouns and terms exclusive to a category, and drop rare one-character words."""
    mapping: bool = True
    """Move borrowed examples so that their mean in the kernel space is the target's."""
    selection: bool = True
    """Keep only the borrowed examples that agree with their cluster."""
