"""The script that fits the shipped ranker."""

from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import numpy as np

from everask.answering.proposers.graph_search.steering import Target
from everask.answering.ranking.cross_encoder import ADAPTER
from everask.answering.ranking.ranker import SHIPPED, Ranker
from training.__main__ import train
from training.calibrating import outcome, trials
from training.collection import collect
from training.fitting import loss_and_gradients
from training.folds import FOLDS, teaches_cross_encoder
from training.gold import read_gold
from training.questions import WRITTEN


def test_gradients_agree_with_finite_differences():
    rng = np.random.default_rng(0)
    parameters = [rng.normal(size=shape) for shape in [(4, 3), (3,), (3,), (4,), (1,)]]
    data = rng.normal(size=(7, 4)), [0, 3, 5], np.array([0, 1, 0.5, 0, 0, 1, 0]), np.array([1, 0.5, 2])
    loss, gradients = loss_and_gradients(parameters, *data)
    for value, gradient in zip(parameters, gradients, strict=True):
        for index in np.ndindex(value.shape):
            value[index] += 1e-6
            assert abs((loss_and_gradients(parameters, *data)[0] - loss) / 1e-6 - gradient[index]) < 1e-3
            value[index] -= 1e-6


def test_a_known_answer_steers_the_search_to_a_query_that_no_word_calls_for(harbour):
    answerer = harbour.answerer
    target = Target(["2100"], answerer.graph, answerer.language)
    analysis = answerer.analyse("Tell me something about Tomas")
    assert max(target.f1(reading.proposal.result) for reading in analysis.readings()) == 0
    assert (
        max(target.f1(reading.proposal.result) for reading in analysis.readings(target.nodes, width=2)) == 1
    )


def test_a_ranker_fitted_on_a_few_graphs_answers_on_one_left_out(tmp_path):
    samples = [
        sample
        for name in ("garden", "software", "brewery", "removals")
        for sample in collect(WRITTEN / name, 0)
    ]
    assert {"made_yesno", "made_unanswerable"} <= {sample.item.kind for sample in samples}
    samples = [sample for sample in samples if sample.unaided]
    options = Namespace(
        sets=[WRITTEN / "brewery"], output=tmp_path / "all.npz", leave_out=tmp_path, cases=None
    )
    with ThreadPoolExecutor(1) as pool:
        train(samples, options, pool)
        train(samples[:200], Namespace(cases=tmp_path / "cases.npz"), pool)
    ranker, unseen = Ranker.load(tmp_path / "brewery.npz"), [s for s in samples if s.graph == "brewery"]
    found = trials([sample for sample in unseen if sample.item.answers is not None][::3], ranker)
    assert fmean(outcome(trial, ranker.blend).score for trial in found) > 0.6
    assert len(Ranker.load(tmp_path / "all.npz").hidden) == FOLDS * len(ranker.hidden)
    assert len(np.load(tmp_path / "cases.npz")["ids"]) == 200


def test_the_shipped_weights_are_small():
    assert SHIPPED.stat().st_size + ADAPTER.stat().st_size < 5 * 2**20


def test_only_model_written_graphs_teach_the_cross_encoder_and_some_are_kept_back():
    names = [folder.name for folder in WRITTEN.iterdir()]
    assert 0.8 < fmean(map(teaches_cross_encoder, names)) < 0.97
    assert not teaches_cross_encoder("some_public_set")


def test_answers_are_worked_out_from_sql(tmp_path):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables" / "crew.csv").write_text("first_name,last_name,pay\nAna,Roth,5\nBo,Lind,10\n")
    lines = [
        "superlative\tWho earns most?\tSELECT first_name, last_name FROM crew ORDER BY pay DESC LIMIT 1",
        "superlative\tFirst and last name of the top earner",
        "unanswerable\tWho is tallest?\t-",
    ]
    (tmp_path / "questions.tsv").write_text("\n".join(lines))
    found = list(read_gold(tmp_path))
    assert [gold.answers for gold in found] == [["Bo Lind"], ["Bo", "Lind"], None]
    assert "crew.pay" in found[0].uses
