"""A search on samples still gives exact answers."""

import random

import pytest
from conftest import labels
from test_endpoints import person, town
from test_sparql import SHAPES, Blanks, random_turtle

from everask.engines.graph import rough


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch):
    for name, size in {"LARGE_GRAPH": 0, "LARGE_SET": 4, "_SAMPLE": 2}.items():
        monkeypatch.setattr(rough, name, size)


@pytest.mark.parametrize("seed", range(3))
def test_no_candidate_has_a_sample_for_its_answer(load, seed):
    rng = random.Random(seed)
    workspace = load(random_turtle(rng))
    candidates = [c for shape in SHAPES for c in workspace.ask(shape.format_map(Blanks(rng))).candidates]
    assert len(candidates) > len(SHAPES)
    for candidate in candidates:
        assert candidate.answers == workspace.answerer.candidate(candidate.query).answers


def test_the_right_readings_are_found(load, monkeypatch):
    monkeypatch.setattr(rough, "LARGE_SET", 30)
    monkeypatch.setattr(rough, "_SAMPLE", 15)
    workspace = load(town())
    expected = {
        "Who has the highest salary?": {person(199)},
        "How many pilots are in the guild Loom?": {"12"},
        "Which people have a salary over 1099?": set(map(person, range(100, 200))),
        "What is the average salary of the people in Anvil?": {"1098"},
    }
    assert {question: labels(workspace.ask(question)) for question in expected} == expected
