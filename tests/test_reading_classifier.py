import numpy as np
import pytest

from everask.errors import EveraskError
from everask.reading import Pair, Relation, RelationClassifier

RELATIONS = [
    Relation("employer", "works for"),
    Relation("home", "lives in", "the place where the person resides"),
    Relation("r7", "r7", "X is married to Y"),
]


def pair(marked):
    """The subject in <angle> and the object in [square] brackets."""
    text, spans = "", {}
    for character in marked:
        if character in "<>[]":
            spans[character] = len(text)
        else:
            text += character
    return Pair(text, (spans["<"], spans[">"]), (spans["["], spans["]"]))


def test_labels_and_descriptions_are_enough():
    expected = {
        "<Ida Holm>, an engineer at [Voltex], spoke first.": "employer",
        "[Ida Holm], an engineer at <Voltex>, spoke first.": None,
        "<Ida Holm> has her home in [Bergen].": "home",
        "<Ida Holm> came with her husband, [Per Lund].": "r7",
        "<Ida Holm> does not work for [Voltex].": None,
        "<Ida Holm> hopes to move to [Bergen].": None,
        "Is <Ida Holm> married to [Per Lund]?": None,
    }
    assert RelationClassifier(RELATIONS).predict(list(map(pair, expected))) == list(expected.values())


def test_a_choice_can_be_forced():
    model, denial = RelationClassifier(RELATIONS), pair("<Ida> may move to [Bergen].")
    assert model.predict([denial], allow_none=False) == ["home"]
    assert np.allclose(model.probabilities([denial]).sum(axis=1), 1)
    assert model.predict([]) == []


@pytest.mark.parametrize(
    ("wordings", "names"),
    [
        (
            ["<{}> ships crates to [{}].", "<{}> audits the books of [{}].", "<{}> and [{}] are big."],
            "Ax Bo Cy Di Ek",
        ),
        (["<{}>向[{}]供应零件。", "<{}>收购了[{}]。", "<{}>和[{}]都很大。"], "华星 东海 金山 大成 宏远"),
    ],
)
def test_examples_teach_relations_whose_labels_say_nothing(wordings, names):
    *taught, asked = [
        [pair(text.format(*two)) for text in wordings]
        for two in zip(names.split(), names.split()[1:], strict=False)
    ]
    model = RelationClassifier([Relation("a", "type 1"), Relation("b", "type 2")])
    assert model.fit([p for row in taught for p in row], ["a", "b", None] * len(taught)).predict(asked) == [
        "a",
        "b",
        None,
    ]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Pair("short", (0, 2), (3, 9)), "is not a span"),
        (lambda: RelationClassifier([]), "No relation is given"),
        (lambda: RelationClassifier(RELATIONS * 2), "given twice"),
        (lambda: RelationClassifier(RELATIONS).fit([pair("<a> [b]")], []), "1 pairs but 0 names"),
        (lambda: RelationClassifier(RELATIONS).fit([pair("<a> [b]")], ["boss"]), "relation boss"),
        (
            lambda: RelationClassifier(RELATIONS).fit([pair("<a> [b]")] * 5001, [None] * 5001),
            "more than 5000",
        ),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(EveraskError, match=message):
        mistake()
