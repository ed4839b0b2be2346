"""The grammar of a property's or class's name."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from everask.language.glossary import glossary
from everask.language.language import Language, chinese
from everask.language.tokens import has_han, spaced, words


class Form(Enum):
    NOUN = auto()
    """founder, has manager: the object is the founder."""
    VERB = auto()
    """supplies, works at: the subject does it."""
    STATE = auto()
    """member of, located in: the subject is it."""
    PASSIVE = auto()
    """taught by: the object does it."""
    VALUE = auto()
    """born, planted: a verb that names a date or figure."""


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
    def template(self) -> str:
        """Which of a language's templates fits."""
        return "state" if self.form == Form.PASSIVE else self.form.name.lower()

    @property
    def subject_acts(self) -> bool:
        return self.form in (Form.VERB, Form.STATE, Form.VALUE)


def read_label(name: str, language: Language, of_values: bool = False, among_peers: bool = False) -> Label:
    """A property `among_peers` links things of one kind, so a word such as mentors is likely its verb."""
    *qualifiers, own = name.split(".") if re.fullmatch(r"\w+(\.\w+)+", name) else [name]
    shown = [word if word.isupper() and len(word) > 1 else word.lower() for word in spaced(own).split()]
    leader = shown[0] if len(shown) > 1 and shown[0] in language.auxiliaries else ""
    text = " ".join(shown[bool(leader) :]) or name
    if has_han(text):
        return _chinese_label(text, language, among_peers)
    parts = words(text)
    content = [word for word in parts if word not in language.function] or parts
    preposition = next((word for word in reversed(parts) if word in language.prepositions), "")
    context = tuple(w for part in qualifiers[-2:] for w in words(spaced(part)) if w not in language.function)
    form = _form(leader, parts, language, among_peers)
    if of_values and form != Form.NOUN and parts[-1] not in language.prepositions:
        form = Form.VALUE
    return Label(text, tuple(content), form, preposition, context)


def _chinese_label(text: str, language: Language, among_peers: bool) -> Label:
    parts = glossary().words(text)
    content = [
        word for word in parts if word not in chinese().function and word not in chinese().cues["whether"]
    ] or parts
    is_verb = among_peers and len(content) == 1 and language.lexicon.classes(content[0]) == "v"
    return Label(text, tuple(content), Form.VERB if is_verb else Form.NOUN, "", ())


def _form(leader: str, parts: list[str], language: Language, among_peers: bool) -> Form:
    lexicon = language.lexicon
    if not parts or (leader and leader not in language.be):
        return Form.NOUN
    first, classes = parts[0], lexicon.classes(parts[0])
    if parts[-1] == "by" or first == "by":
        return Form.PASSIVE
    if leader or first in language.prepositions:
        return Form.STATE
    if len(parts) > 1 and lexicon.is_past(parts[1]):
        return Form.NOUN  # prizes won
    links = len(parts) > 1 and parts[1] in language.prepositions and parts[1] != "of"
    present = first.endswith("s") and any(
        "v" in lexicon.classes(b) for b in (first[:-1], *lexicon.bases(first)) if b != first
    )
    if present and (links or among_peers or classes[:1] == "v" or (len(parts) > 1 and parts[1] != "of")):
        return Form.VERB
    if links or parts[-1] in language.prepositions:
        active = first in language.active_past or (classes[:1] == "v" and not lexicon.is_past(first))
        return Form.VERB if active else Form.STATE
    return Form.VERB if len(parts) == 1 and (lexicon.is_past(first) or classes == "v") else Form.NOUN
