"""The script that fits the shipped ranker."""

from concurrent.futures import ThreadPoolExecutor
from statistics import fmean

import numpy as np

from everask.answering.ranker import SHIPPED, Ranker
from everask.answering.steering import Target
from training.collection import collect
from training.fitting import fit, loss_and_gradients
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
        sample for name in ("garden", "music", "software", "winery") for sample in collect(WRITTEN / name, 0)
    ]
    assert {"made_yesno", "made_unanswerable"} <= {sample.item.kind for sample in samples}
    with ThreadPoolExecutor(1) as pool:
        ranker, outcomes = fit(samples, pool)
    assert fmean(o.score for o in outcomes if o.sample.item.answers is not None) > 0.7
    ranker.save(tmp_path / "ranker.npz")
    assert np.array_equal(Ranker.load(tmp_path / "ranker.npz").hidden, ranker.hidden)


def test_the_shipped_weights_are_small():
    assert SHIPPED.stat().st_size < 5 * 2**20
