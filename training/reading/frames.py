"""Training groups with any noun as the relation, so that the model heeds who is what of whom, whatever the label."""

import random
from collections.abc import Iterator, Sequence

from everask.language.language import english
from everask.reading.hypotheses import wordings
from everask.reading.pairs import Relation
from training.reading.examples import Group
from training.reading.statements import invented_name, pair_in

# Model-written. {s} has the {label} {o}.
_OPENINGS = [
    "{s}'s {label} is {o}",
    "the {label} of {s} is {o}",
    "{s} has a {label} of {o}",
    "{s} has the {label} {o}",
    "{s} has {o} as its {label}",
    "{s} lists its {label} as {o}",
    "the {label} for {s} was {o}",
    "one of the {labels} of {s} is {o}",
    "{s}'s {labels} include {o}",
    "the {label} in {s} is called {o}",
]
_INVERTED = [
    "{o} is the {label} of {s}",
    "{o} was a {label} in {s}",
    "{o} is a {label} of {s}",
    "{o} is {s}'s {label}",
    "{o} serves as {label} at {s}",
    "{o} is one of the {labels} of {s}",
]
_OF_THE_LAST = [
    ", whose {label} is {o}",
    ", where the {label} is {o}",
    ", which has a {label} of {o}",
    ", where {o} is the {label}",
    ", the {label} of which is {o}",
    " which has {o} as a {label}",
]
_OF_THE_FIRST = [
    " and its {label} is {o}",
    ". Its {label} is {o}",
    ", and {o} is its {label}",
    ". It has a {label} of {o}",
]
_CATEGORIES = (
    "person",
    "attribute",
    "group",
    "location",
    "communication",
    "possession",
    "artifact",
    "quantity",
)
_THINGS, _VALUES = ("person", "firm", "city", "product", "project"), ("number", "date", "stuff", "subject")


def _nouns(excluded: set[str]) -> list[str]:
    lexicon, banned = english().lexicon, {word for label in excluded for word in label.split()}
    entries = ((word, lexicon.entry(word)) for word in sorted(lexicon.everyday_words) if word not in banned)
    return [
        word for word, entry in entries if entry and entry.classes == "n" and entry.category in _CATEGORIES
    ]


def frame_groups(
    count: int, names: Sequence[str], excluded: set[str], chance: random.Random
) -> Iterator[Group]:
    """Two facts in a text: the second is about the first one's subject, or about its object."""
    nouns = _nouns(excluded)

    def name(kinds: Sequence[str]) -> str:
        return chance.choice(names) if chance.random() < 0.5 else invented_name(chance.choice(kinds), chance)

    def said(frames: Sequence[str], subject: str, label: str, target: str) -> str:
        return chance.choice(frames).format(s=subject, o=target, label=label, labels=english().plural(label))

    for _ in range(count):
        head, other, qualifier, rival_qualifier = chance.sample(nouns, 4)
        labels = [head, f"{qualifier} {other}" if chance.random() < 0.4 else other]
        if " " in labels[1] and chance.random() < 0.3:
            labels[0] = f"{rival_qualifier} {other}"
        slots = {"A": name(_THINGS), "B": name(_THINGS), "C": name(_THINGS + _VALUES), "D": name(_THINGS)}
        if chance.random() < 0.15:  # one name inside another
            inner, outer = chance.sample("AB", 2)
            slots[outer] = chance.choice(["{} {}", "{1} {0}", "{}, {}"]).format(slots[inner], name(["firm"]))
        if len(set(slots.values())) < 4:
            continue
        first = said(chance.choice([_OPENINGS, _INVERTED]), "A", labels[0], "B")
        of_last = first[-1] in "AB" and not (first.startswith("A has") and chance.random() < 0.6)
        if not (of_last or first.startswith("A")):
            first = said(_OPENINGS[2:6], "A", labels[0], "B")
        owner, bystander = ("B", "A") if of_last and first[-1] == "B" else ("A", "B")
        listed = chance.choice(["C", "C", "C", "D and C"])
        text = f"{first}{said(_OF_THE_LAST if of_last else _OF_THE_FIRST, '', labels[1], listed)}."
        one, two = (wordings(Relation("", label))[: chance.choice([1, 1, 2, 3])][-1] for label in labels)
        if chance.random() < 0.4:
            text = chance.choice([text, f"{first}."])
            cells = [
                ("A", "B", one),
                ("B", "A", one),
                ("A", "B", two),
                ("A", "C", one) if "C" in text else ("B", "A", two),
            ]
        else:
            cells = [
                (owner, "C", two),
                (bystander, "C", two),
                (owner, "C", one),
                chance.choice([("C", owner, two), ("A", "B", two)]),
            ]
        yield [(pair_in(text, slots, subject, target), wording, "") for subject, target, wording in cells]
