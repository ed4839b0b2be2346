"""The SPARQL shown, run by an independent engine, gives the answers shown."""

import random

import pytest
import rdflib
from conftest import HARBOUR, PREFIXES
from test_answers import LINKING, STRUCTURE

from everask.query.comparison import answer_key

NAMES = [
    "Alder",
    "Birch Two",
    "Cé\\u0064ar",
    'O\\"Dell',
    "Elm\\\\u0041",
    "Fir } #",
    "Gum",
    "Hazel",
    "Ivy",
    "Juniper",
]
SHAPES = [
    "What is the {p} of {x}?",
    "What is the {p} of the {p} of {x}?",
    "Which {c}s have the same {p} as {x}?",
    "How many {c}s have the {p} {x}?",
    "Is {x} the {p} of {x}?",
    "Which {v} {c}s have the {p} {x}?",
    "Which {c}s have no {p}?",
    "Which {c}s are not {v}?",
    "Which {c} has the highest weight?",
    "Which {c} has the most {p}s?",
    "Which {c} opened first?",
    "Which {c}s opened after {y}?",
    "Which {c}s have a weight over {n}?",
    "What is the total weight of the {v} {c}s?",
    "What is the average weight of the {p}s of {x}?",
    "What is the {p} of {x} or {x}?",
    "Which {c}s have a colour starting with r?",
    "Which {c} has the highest weight for each colour?",
]


def random_turtle(rng):
    nodes = [f"_:n{i}" if i % 5 == 4 else f":n{i}" for i in range(len(NAMES))]
    lines = [":Kiosk rdfs:subClassOf :Shop ."]
    for node, name in zip(nodes, NAMES, strict=True):
        year = rng.randrange(1990, 1996)
        facts = [
            f"a :{rng.choice(['Shop', 'Kiosk', 'Farm'])}",
            f'rdfs:label "{name}"{rng.choice(["", "@en"])}',
            *(f":{rng.choice(['supplier', 'partner'])} {rng.choice(nodes)}" for _ in range(rng.randrange(4))),
            *(
                f":weight {rng.choice(['3', '7', '7.5', '12', '-2', chr(34) + '9' + chr(34)])}"
                for _ in range(rng.randrange(3))
            ),
            ":colour " + rng.choice(['"red"', '"Red"@en', '"green"']),
            ":opened "
            + rng.choice([f'"{year}"^^xsd:gYear', f'"{year}-0{rng.randrange(1, 9)}-14"^^xsd:date']),
        ]
        lines.append(f"{node} {' ; '.join(facts)} .")
    return "\n".join(lines)


class Blanks(dict):
    def __init__(self, rng):
        self.rng = rng

    def __missing__(self, key):
        names = [name.encode("latin-1").decode("unicode_escape") for name in NAMES]
        choices = {
            "p": ["supplier", "partner"],
            "c": ["shop", "kiosk", "farm"],
            "v": ["red", "green"],
            "x": names,
        }
        return self.rng.choice((choices | {"y": [1991, 1993], "n": [3, 7.25]})[key])


def check(reference, reply):
    """Blank nodes have no id that two engines share, so only their number is compared."""
    for candidate in (candidate for candidate in reply.candidates if candidate.sparql):
        candidate = (
            candidate.twin if candidate.twin and candidate.twin.sparql == candidate.sparql else candidate
        )
        found = reference.query(candidate.sparql)
        cells = (
            [str(found.askAnswer)]
            if found.type == "ASK"
            else {cell for row in found for cell in row} - {None}
        )
        expected = {answer_key(str(cell)) for cell in cells if not isinstance(cell, rdflib.BNode)}
        shown = [answer.value for answer in candidate.answers]
        assert {answer_key(value) for value in shown if not value.startswith("_:")} == expected, (
            candidate.sparql
        )
        assert sum(value.startswith("_:") for value in shown) == sum(
            isinstance(c, rdflib.BNode) for c in cells
        )
        assert candidate.reading
        assert all(len(fact) == 3 for fact in candidate.evidence)
    return sum(bool(candidate.sparql) for candidate in reply.candidates)


@pytest.fixture(autouse=True)
def literals_as_written(monkeypatch):
    monkeypatch.setattr(rdflib, "NORMALIZE_LITERALS", False)


@pytest.mark.parametrize("seed", range(6))
def test_on_random_graphs(load, seed):
    rng = random.Random(seed)
    turtle = random_turtle(rng)
    workspace, reference = load(turtle), rdflib.Graph().parse(data=PREFIXES + turtle)
    assert sum(check(reference, workspace.ask(shape.format_map(Blanks(rng)))) for shape in SHAPES) > 40


def test_on_everyday_questions(harbour):
    reference = rdflib.Graph().parse(HARBOUR)
    assert sum(check(reference, harbour.ask(question)) for question, _ in LINKING + STRUCTURE) > 100
