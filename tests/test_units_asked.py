import pytest

from everask import Workspace

CALLS = "call,agent,milliseconds,weight (g)\n"
CALLS += "C1,Ada,60000,500\nC2,Ada,180000,1500\nC3,Bo,420000,4000\nC4,Bo,900000,2000\n"


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("units")
    (folder / "calls.csv").write_text(CALLS)
    with Workspace.create(folder / "workspace", [folder / "calls.csv"]) as workspace:
        yield workspace


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("total weight in kg", {"8"}),
        ("total weight in grams", {"8000"}),
        ("average weight by agent in kilograms", {"Ada", "1", "Bo", "3"}),
        ("how many calls have a weight over 1.8 kg", {"2"}),
        ("average call length in minutes", {"6.5"}),
        ("总重量是多少公斤", {"8"}),
    ],
)
def test_figures_are_in_the_unit_that_was_said(calls, question, expected):
    assert {answer.label for answer in calls.ask(question).candidates[0].answers} == expected


def test_a_period_is_no_unit(tmp_path):
    (tmp_path / "shifts.csv").write_text("person,week,hours\nAda,11,30\nAda,12,42\nBo,12,21\nBo,13,8\n")
    with Workspace.create(tmp_path / "workspace", [tmp_path / "shifts.csv"]) as workspace:
        assert [a.label for a in workspace.ask("total hours in week 12").candidates[0].answers] == ["63"]
