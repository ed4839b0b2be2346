"""A pair and a relation as a premise and its hypotheses (Obamuyide and Vlachos 2018)."""

import re
from functools import lru_cache
from itertools import accumulate

from everask.language.labels import Form, read_label
from everask.language.language import english
from everask.language.tokens import has_han
from everask.reading.pairs import Pair, Relation

_SLOT = re.compile(r"\{(subject|object)\}|(?<![A-Za-z0-9-])([XY])(?![A-Za-z0-9-])")
_UNIT = re.compile(r"\s*(?:[\u3400-\u9fff]{1,2}|[^\s\u3400-\u9fff]+)\s*")
_BEFORE, _BETWEEN, _AFTER, _GLOSS = 16, 40, 10, 14
"""How many words are kept of each part of a premise, and of a description."""
_BELONGING = ("member", "part", "instance", "subclass", "kind")
"""In "member of team" the subject is the member, while in "head of team" the object is the head."""


def _template(text: str | None) -> str | None:
    """A line that has both X and Y, with fields in their place."""
    fields = {"X": "{0}", "subject": "{0}", "Y": "{1}", "object": "{1}"}
    marked = _SLOT.sub(lambda found: "\0" + fields[found[1] or found[2]][1], text or "")
    template = re.sub("\0(.)", r"{\1}", _escaped(marked)).rstrip(".。")
    return template if "\x000" in marked and "\x001" in marked else None


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def plain_label(relation: Relation) -> str:
    """The label in plain words, without a namespace or the X and Y of a spelled-out one."""
    label = relation.label.strip() or relation.name
    if _template(label):
        return " ".join(_SLOT.sub("", label).split()).rstrip(".。")
    return label if " " in label else re.split("[:/]", label.strip(":/"))[-1]


def _third_person(verb: str) -> str:
    lexicon = english().lexicon
    if verb.endswith("s") or lexicon.is_past(verb) or verb not in lexicon.bases(verb)[:1]:
        return verb
    return english().plural(verb)


def _english(name: str) -> list[str]:
    language, lexicon = english(), english().lexicon
    label = read_label(name.lower() if name.isupper() and len(name) > 4 else name, language)
    text = _escaped(label.text)
    first, *rest = text.split()
    classes, is_past = lexicon.classes(first), lexicon.is_past(first)
    as_noun = [f"{{1}} is the {text} of {{0}}", f"{{0}} has {text} {{1}}", f"{{0}}'s {text} is {{1}}"]
    as_state = [f"{{0}} is {text} {{1}}", f"{{0}} was {text} {{1}}"]
    active = " ".join(["{0}", _third_person(first), *rest])
    ends_open = bool(rest) and (rest[-1] in language.prepositions or rest[-1] == "than")
    if label.form == Form.NOUN and not ends_open and re.match("has[ _A-Z]", name):
        return [as_noun[1], as_noun[0]]
    is_verb = "v" in classes or (first.endswith("sses") and "v" in lexicon.classes(first[:-2]))
    if not rest and first.endswith(("ing", "ss")):
        return as_noun
    if (
        not rest
        and is_past
        and not first.endswith("ed")
        and (entry := lexicon.entry(first))
        and entry.classes[:1] == "n"
        and entry.frequency > 1
    ):
        return [as_noun[0], f"{active} {{1}}"]  # ground is hardly from grind
    if label.form == Form.NOUN and not rest and is_verb:
        # A sponsor is the object, but a kill is something that the subject does.
        acts = re.search("[^s]s$", first) or (
            classes[0] == "v" and lexicon.category(first) in ("act", "event", "")
        )
        return [f"{active} {{1}}", as_noun[0]] if acts else as_noun
    names_subject = ends_open and classes[:1] == "n" and not is_past and label.form != Form.VERB
    if names_subject or (
        rest[:1] == ["of"] and (first in _BELONGING or (ends_open and "n" in classes and not is_past))
    ):
        return [f"{{0}} is {'an' if first[0] in 'aeio' else 'a'} {text} {{1}}", as_state[0]]
    compound = bool(rest) and classes[:1] == "n" and rest[0] not in language.function
    if label.form in (Form.NOUN, Form.VERB) and not ends_open and (label.form == Form.NOUN or compound):
        return as_noun + [f"{active} {{1}}"] * (label.form == Form.VERB)
    if label.form == Form.VERB:
        return [f"{active} {{1}}", as_state[1] if is_past else f"It is {{1}} that {active}"]
    return as_state


def _chinese(name: str) -> list[str]:
    text = _escaped(name)
    if text.startswith("被"):
        return [f"{{1}}{text[1:]}{{0}}", f"{{0}}被{{1}}{text[1:]}"]
    wordings = [f"{{0}}的{text}是{{1}}", f"{{0}}{text}{{1}}"]
    return wordings[::-1] if english().lexicon.classes(name)[:1] == "v" else wordings


def gloss(relation: Relation) -> str:
    """The first clause of the description."""
    clause = re.split(r"[;；。(\[]|\.\s", relation.description or "")[0]
    return "" if _template(relation.description) else "".join(_UNIT.findall(clause)[:_GLOSS]).strip(" ,.")


@lru_cache(4096)
def wordings(relation: Relation) -> tuple[str, ...]:
    """Templates with the subject as field 0 and the object as field 1, the likeliest first."""
    spelled = [found for text in (relation.label, relation.description) if (found := _template(text))]
    label = plain_label(relation)
    return tuple(dict.fromkeys(spelled or (_chinese(label) if has_han(label) else _english(label))))


def hypothesis(pair: Pair, wording: str, explanation: str = "") -> str:
    text = wording.format(pair.subject, pair.object)
    return f"{text} ({explanation})." if explanation else f"{text}."


def cropped(pair: Pair, marked: bool) -> Pair:
    """The words near the pair. A model that was tuned on relations expects the two mentions in brackets."""
    before, first, between, second, after = pair.parts
    left, middle, right = (_UNIT.findall(part) for part in (before, between, after))
    if len(middle) > _BETWEEN:
        middle[_BETWEEN // 2 : -_BETWEEN // 2] = ["... "]
    ending = "?" if len(right) > _AFTER and after.rstrip().endswith(("?", "？")) else ""
    first, second = (f"[{first}]", f"[{second}]") if marked else (first, second)
    pieces = ["".join(left[-_BEFORE:]).lstrip(), first, "".join(middle) or between[:1], second]
    pieces = [re.sub(r"\s+", " ", piece) for piece in (*pieces, "".join([*right[:_AFTER], ending]).rstrip())]
    ends = list(accumulate(map(len, pieces)))
    near = Pair("".join(pieces), (ends[0], ends[1]), (ends[2], ends[3]))
    return near if pair.forward else near.reversed()


def premise(pair: Pair, marked: bool) -> str:
    return cropped(pair, marked).text
