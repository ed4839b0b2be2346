"""The grammar of a property's or class's name."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from everask.language.language import Language
from everask.language.tokens import spaced, words


class Form(Enum):
    NOUN = auto()
    """founder, has manager: the object is the founder."""
    VERB = auto()
    """supplies, works at: the subject does it."""
    STATE = auto()
    """member of, located in: the subject is it."""
    PASSIVE = auto()
    """taught by: the object does it."""


@dataclass(frozen=True)
class Label:
    text: str
    """In plain words, without a leading has or is."""
    content: tuple[str, ...]
    form: Form
    preposition: str
    context: tuple[str, ...]
    """The words that qualify a dotted name, such as shop.order.total."""

    @property
    def subject_acts(self) -> bool:
        return self.form in (Form.VERB, Form.STATE)


def read_label(name: str, language: Language) -> Label:
    *qualifiers, own = name.split(".") if re.fullmatch(r"\w+(\.\w+)+", name) else [name]
    shown = [word if word.isupper() and len(word) > 1 else word.lower() for word in spaced(own).split()]
    leader = shown[0] if len(shown) > 1 and shown[0] in language.auxiliaries else ""
    text = " ".join(shown[bool(leader) :]) or name
    parts = words(text)
    content = [word for word in parts if word not in language.function] or parts
    preposition = next((word for word in reversed(parts) if word in language.prepositions), "")
    context = tuple(w for part in qualifiers[-2:] for w in words(spaced(part)) if w not in language.function)
    return Label(text, tuple(content), _form(leader, parts, language), preposition, context)


def _form(leader: str, parts: list[str], language: Language) -> Form:
    lexicon = language.lexicon
    if not parts or (leader and leader not in language.be):
        return Form.NOUN
    first, classes = parts[0], lexicon.classes(parts[0])
    if parts[-1] == "by":
        return Form.PASSIVE
    if leader or first in language.prepositions:
        return Form.STATE
    links = len(parts) > 1 and parts[1] in language.prepositions and parts[1] != "of"
    present = first.endswith("s") and lexicon.bases(first)[:1] != (first,) and "v" in classes
    if present and (links or classes[0] == "v" or len(parts) > 1):
        return Form.VERB
    if links or parts[-1] in language.prepositions:
        return Form.VERB if classes[:1] == "v" and not lexicon.is_past(first) else Form.STATE
    return Form.VERB if len(parts) == 1 and (lexicon.is_past(first) or classes == "v") else Form.NOUN
