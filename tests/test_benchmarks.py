"""The benchmark command: its page, its results, and the measurements that need no shared sets."""

from pathlib import Path

from benchmarks import latency, removal
from benchmarks.harness import page, results
from benchmarks.harness.catalogue import RUNS, chosen
from benchmarks.harness.derived import entries
from everask import Example, Workspace

TABLE = "| Set | F1 |\n|---|---|\n| a | {a:f1 >= 70} |\n| b | {b:f1 >= 70}, {deep.ms <= 5} |"


def result(commit="abc1234", copied=False, **figures):
    return {"commit": commit, "date": "2027-01-01", "hardware": "a CPU", "copied": copied, "figures": figures}


def test_the_page_is_current():
    written = page.render(page.TEMPLATE.read_text(encoding="utf-8"), results.load())
    assert page.PAGE.read_text(encoding="utf-8") == written, "run: python -m benchmarks"


def test_the_page_shows_every_run_and_names_no_other():
    named = {place["run"] for place in page.PLACE.finditer(page.TEMPLATE.read_text(encoding="utf-8"))} - {
        None
    }
    possible = entries({run.name: result() for run in RUNS})
    assert named <= set(possible)
    assert all(name.startswith("cold/spider/") for name in set(possible) - named)


def test_a_miss_is_bold_and_a_copied_figure_is_marked():
    text = page.render(TABLE, {"a": result(f1=69.9), "b": result("0ld0000", True, f1=70.0, deep={"ms": 6})})
    assert "| a | **69.9** (70) | abc1234 |\n| b | 70.0 (70), **6** (5) | 0ld0000† |" in text
    assert page.render(TABLE, {"a": result(f1=71.0)}).endswith("| b | – (70), – (5) |\n\nCommit: abc1234.")


def test_the_loss_is_split_and_averaged():
    scores = {"museum": 90.0, "fleet": 80.0, "clinic": 70.0}
    found = entries({f"cold/office_{name}": result(f1=f1, top5=95.0, test=60) for name, f1 in scores.items()})
    assert found["cold/office"].figures == {
        "f1": 80,
        "top5": 95,
        "test": 180,
        "not_shown": 5,
        "not_first": 15,
    }


def test_a_result_replaces_only_its_own(tmp_path):
    for name, f1 in (("a", 1), ("b", 2), ("a", 3)):
        results.keep(name, result(f1=f1), tmp_path / "results.json")
    assert results.load(tmp_path / "results.json") == {"a": result(f1=3), "b": result(f1=2)}


def test_patterns_choose_runs_in_their_order():
    assert [run.name for run in chosen(["*/office_fleet", "cold"])][:2] == [
        "cold/office_fleet",
        "clicks/office_fleet",
    ]
    assert not chosen(["col"])


def test_only_sets_that_it_never_saw_are_scored_with_the_shipped_ranker():
    runs = chosen(["cold", "clicks", "taught", "noisy", "unanswerable", "removal", "latency", "neqa"])
    assert all(
        bool(run.unseen) != any(name in run.name for name in ("spider", "sheets", "databench"))
        for run in runs
    )


def test_removal_and_latency_on_a_small_graph(tmp_path):
    with Workspace.create(tmp_path / "whole", Path(__file__).with_name("harbour.ttl")) as workspace:
        best = workspace.ask("Who owns Petrel?").candidates[0]
        examples = [
            Example("Who owns Petrel?", [a.label for a in best.answers]),
            Example("Who owns Petrel?", ["X"]),
        ]
        figures = removal.measure(workspace, examples, copies=1)
        assert figures["subject"]["questions"] == figures["property"]["questions"] == 1
        assert figures["subject"]["sure_wrong"] == 0

        needed = [removal.subject_of(best.query), removal.property_of(best.query)]
        removal.write_without(workspace.answerer.graph, needed, tmp_path / "left.nt")
        left = (tmp_path / "left.nt").read_text(encoding="utf-8")
        assert left and "Petrel" not in left and f"<{needed[1]}>" not in left
        assert latency.measure(workspace, ["Who owns Petrel?"])["ratio"] > 0
