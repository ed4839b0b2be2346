"""Training groups from model-written sentences: office relations, and denials, plans and questions."""

import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from everask.reading.hypotheses import wordings
from everask.reading.pairs import Pair, Relation

_FIRST = "Ana Bo Carl Dina Emeka Farah Gus Hana Igor Jun Kofi Lena Mateo Nora Omar Priya Rosa Sven Tara Wei"
_LAST = "Abbott Berg Chen Diaz Evans Fischer Gupta Haddad Ito Jensen Kim Lopez Moreau Novak Okafor Patel"
_COINED = "Alder Borex Calder Dunmore Elmex Fenwick Garnet Halden Irex Juniper Kestrel Lumo Norvik Orion Pexa"
_KINDS = {
    "person": ["{first}", "{first} {last}", "{first} {last}", "Dr {last}"],
    "firm": ["{coined}", "{coined} Ltd", "{last} & {coined}", "{coined} Foods", "{coined} Group"],
    "project": ["Project {coined}", "the {coined} rollout", "{coined}"],
    "product": ["{coined} {digits}", "{coined}", "{coined} Pro"],
    "vehicle": ["Truck {digits}", "KT-{digits}", "{coined} Star"],
    "drug": ["{coined}ol", "{coined}amine", "{coined}mab"],
    "city": ["Oslo", "Lagos", "Lima", "Leeds", "Osaka", "Porto", "Denver", "Pune", "Cairo", "New Haven"],
    "subject": [
        "statistics",
        "welding",
        "tax law",
        "data cleaning",
        "chemistry",
        "machine translation",
        "logistics",
    ],
    "stuff": [
        "nickel",
        "oak",
        "latex",
        "dust",
        "gluten",
        "copper",
        "smoke",
        "peanut oil",
        "carbon fibre",
        "mould",
    ],
    "illness": ["asthma", "migraine", "eczema", "nausea", "anaemia", "fever", "liver damage", "insomnia"],
    "number": ["{digits}", "{digits},500", "{digits}.5"],
    "date": ["3 May 20{digits}", "June 12, 19{digits}", "20{digits}-03-09", "21 October 20{digits}"],
}
_UNTRUE = [
    "A did not {does}.",
    "A will never {does}.",
    "A plans to {does}.",
    "A hopes to {does} one day.",
    "A might {does}.",
    "Will A {does}?",
    "Did A {does}?",
    "A is expected to {does} next year.",
    "A failed to {does}.",
    "A refused to {does}.",
    "A doesn't {does}.",
    "A would {does} if things were different.",
    "A is unlikely to {does}.",
    "A wants to {does}.",
    "It is not true that {says}.",
    "Nobody knows whether {says}.",
    "They denied that {says}.",
    "If {says}, tell us.",
    "There is no evidence that {says}.",
    "The rumour that {says} is false.",
    "Please check whether {says}.",
    "Is it true that {says}?",
    "A is in talks to {does}.",
    "A should {does}, some say.",
]
_TRUE = [
    "{says}.",
    "{says}.",
    "{says}.",
    "{says}, the report said.",
    "As you know, {says}.",
    "It is no secret that {says}.",
    "We confirmed that {says}.",
    "{says}, which nobody expected.",
    "Although not everyone is happy, {says}.",
    "{says} and there are no plans to change that.",
    "{says}, while {other}.",
    "{other}, and {says}.",
    "{other}; {says}.",
    "{says}, but {other}.",
]
_BESIDE = [
    "A and B were both mentioned in the report.",
    "The memo lists A, B and others.",
    "A was discussed after B.",
    "An article about B also named A.",
    "We have no news of A or B.",
    "Item 4 is A, and item 5 is B.",
]


class Statement(NamedTuple):
    labels: list[str]
    symmetric: bool
    kinds: list[str]
    does: str
    sentences: list[str]


def _statements() -> Iterator[Statement]:
    for line in Path(__file__).with_name("statements.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            labels, kinds, does, *sentences = line.lstrip("=").split(" | ")
            yield Statement(labels.split("; "), line[0] == "=", kinds.split(), does, sentences)


def invented_name(kind: str, chance: random.Random) -> str:
    first, last, coined = (chance.choice(words.split()) for words in (_FIRST, _LAST, _COINED))
    return chance.choice(_KINDS[kind]).format(
        first=first, last=last, coined=coined, digits=chance.randint(10, 29)
    )


def pair_in(template: str, names: dict[str, str], head: str = "A", tail: str = "B") -> Pair:
    text, spans = "", {}
    for piece in re.split(r"\b([A-D])\b", template[0].upper() + template[1:]):
        spans[piece] = len(text), len(text) + len(names.get(piece, ""))
        text += names.get(piece, piece)
    return Pair(text, spans[head], spans[tail])


def statement_groups(count: int, chance: random.Random) -> Iterator[list[tuple[Pair, str, str]]]:
    """Each group is a pair, wording and gloss that hold, and then three that do not."""
    statements = list(_statements())

    def worded(statement: Statement) -> str:
        return chance.choice(wordings(Relation("", chance.choice(statement.labels)))[:2])

    for _ in range(count):
        own = chance.choice(statements)
        alike = [s for s in statements if s.kinds == own.kinds and not _overlap(s, own)]
        rival, other = (
            chance.choice(alike or [s for s in statements if s is not own]),
            chance.choice([own, *alike]),
        )
        names: dict[str, str] = {}
        while len(set(names.values())) < 4:
            names = {
                slot: invented_name(kind, chance) for slot, kind in zip("ABCD", own.kinds * 2, strict=True)
            }
        aside = re.sub(r"\bB\b", "D", re.sub(r"\bA\b", "C", chance.choice(other.sentences)))
        fields = {"says": chance.choice(own.sentences), "does": own.does, "other": aside}
        frame, wording = chance.choice(_TRUE), worded(own)
        true = pair_in(frame.format(**fields), names)
        wrong = [(true, worded(rival)), (pair_in(chance.choice(_BESIDE), names), wording)][
            : chance.choice([1, 1, 2])
        ]
        wrong += [] if own.symmetric else [(true.reversed(), wording)]
        wrong += (
            [(pair_in(frame.format(**fields), names, *chance.choice(["AD", "CB"])), wording)]
            if "{other}" in frame
            else []
        )
        chosen = chance.sample(wrong, min(2, len(wrong)))
        untrue = [
            (pair_in(frame.format(**fields), names), wording)
            for frame in chance.sample(_UNTRUE, 3 - len(chosen))
        ]
        yield [(pair, text, "") for pair, text in [(true, wording), *chosen, *untrue]]


_NEAR = [
    "supplies supplier customer",
    "reports manages mentors assistant",
    "leads assigned",
    "depends compatible",
    "project approved reviewer",
    "sponsor funded",
    "treats prevents",
    "interacts inhibits",
    "made contains",
    "acquired invests merged",
]


def _overlap(one: Statement, other: Statement) -> bool:
    """Whether one may follow from the other, so that it is no safe counterexample."""
    firsts = {statement.labels[0].split()[0] for statement in (one, other)}
    return one is other or any(firsts <= set(group.split()) for group in _NEAR)


def office_documents(relations: int, chance: random.Random) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Texts about a few relations, among others that deny, plan, or state something else; and those relations."""
    statements = [s for s in _statements() if not {"number", "date"} & set(s.kinds)]
    own: list[Statement] = []
    for statement in chance.sample(statements, len(statements)):
        own += (
            [] if len(own) == relations or any(_overlap(statement, other) for other in own) else [statement]
        )
    labels = {statement.labels[0]: chance.choice(statement.labels) for statement in own}
    strangers = [s for s in statements if not any(_overlap(s, other) for other in own)]
    documents = []
    for _ in range(8 + 3 * relations):
        statement = chance.choice(own)
        if chance.random() < 0.25:
            statement = chance.choice([s for s in strangers if s.kinds == statement.kinds] or strangers)
        names = [invented_name(kind, chance) for kind in statement.kinds]
        frames = chance.choices([[f for f in _TRUE if "other" not in f], _UNTRUE, _BESIDE], [8, 1, 1])[0]
        template = chance.choice(frames).format(says=chance.choice(statement.sentences), does=statement.does)
        label = labels.get(statement.labels[0]) if frames not in (_UNTRUE, _BESIDE) else None
        entities = [{"name": name, "type": kind} for name, kind in zip(names, statement.kinds, strict=True)]
        facts = [[0, label, 1], [1, label, 0]][: 1 + statement.symmetric] if label else []
        documents.append(
            {
                "text": pair_in(template, dict(zip("AB", names, strict=True))).text,
                "entities": entities,
                "triples": facts,
            }
        )
    return documents, {}
