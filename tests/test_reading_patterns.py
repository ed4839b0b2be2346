from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime

from everask.reading import Pair, Relation, head
from everask.reading.factorization import predictions, ranking_loss
from everask.reading.hypotheses import cropped, wordings
from everask.reading.pattern_model import PatternModel
from everask.reading.patterns import Stance, context_of, dependency_path, patterns


def pair(text, subject="Ivy", target="Acme"):
    return Pair(text, *((text.index(name), text.index(name) + len(name)) for name in (subject, target)))


def machine(seed):
    chance = np.random.default_rng(seed)
    rows = sparse.csr_array(chance.normal(size=(6, 7)) * (chance.random((6, 7)) < 0.6))
    return rows, chance.normal(size=7), chance.normal(size=(7, 3))


@pytest.mark.parametrize("seed", range(5))
def test_the_fast_prediction_is_the_sum_over_pairs_of_features(seed):
    rows, weights, factors = machine(seed)
    slow = [
        x @ weights + sum(factors[i] @ factors[j] * x[i] * x[j] for i, j in combinations(range(7), 2))
        for x in rows.toarray()
    ]
    assert np.allclose(predictions(rows, weights, factors), slow)


@pytest.mark.parametrize("seed", range(5))
def test_the_ranking_gradients_match_finite_differences(seed):
    rows, weights, factors = machine(seed)
    _, by_weights, by_factors = ranking_loss(rows, weights, factors, 0.1)
    numeric = approx_fprime(
        np.append(weights, factors), lambda flat: ranking_loss(rows, flat[:7], flat[7:].reshape(7, 3), 0.1)[0]
    )
    assert np.allclose(np.append(by_weights, by_factors), numeric, atol=1e-4)


def test_the_gradient_of_the_head_matches_finite_differences():
    chance = np.random.default_rng(0)
    start, given = (
        chance.normal(size=12),
        (chance.normal(size=(4, 4)), chance.normal(size=(4, 3)), np.eye(3)[[0, 1, 2, 0]]),
    )
    assert np.allclose(
        head.loss(start, *given)[1], approx_fprime(start, lambda x: head.loss(x, *given)[0]), atol=1e-4
    )


def test_one_example_teaches_a_relation_and_text_alone_links_its_other_patterns():
    """The examples have only the first pattern of each family. The last pairs have only the others."""
    families = [[f"{family}{n}" for n in range(3)] for family in "abc"]
    own = [(r, family[:1]) for r, family in enumerate(families)]
    own += [(r, family) for r, family in enumerate(families) for _ in range(20)]
    own += [(r, family[1:]) for r, family in enumerate(families)]
    model = PatternModel([Counter(found) for _, found in own], 3).fit([(0, 0), (1, 1), (2, 2)])
    assert model.scores(np.arange(len(own))).argmax(axis=1).tolist() == [relation for relation, _ in own]


def test_patterns_have_a_direction_and_hide_other_names():
    sentence = pair("Ivy, like Jo, worked for the firm Acme.")
    context = context_of(sentence, [(10, 12)])
    assert ">phrase , like _ , work for firm" in patterns(context, True)
    assert not set(patterns(context, True)) & set(patterns(context, False))


def test_the_dependency_path_climbs_and_descends():
    path = dependency_path([1, -1, 1, 2], ["nsubj", "ROOT", "prep", "pobj"], ["_", "works", "for", "_"], 0, 3)
    assert path == ["<nsubj", "works", ">prep", "for", ">pobj"]


@pytest.mark.parametrize(
    ("text", "stance"),
    [
        ("Ivy joined Acme in May.", Stance.STATED),
        ("It was not easy, but Ivy joined Acme.", Stance.STATED),
        ("Ivy doesn't work for Acme.", Stance.DENIED),
        ("Ivy hopes to join Acme.", Stance.HEDGED),
        ("If Ivy joins Acme, call us.", Stance.HEDGED),
        ("Is Ivy at Acme?", Stance.HEDGED),
        ("Ivy并未加入Acme。", Stance.DENIED),
        ("Ivy计划加入Acme。", Stance.HEDGED),
    ],
)
def test_denials_plans_and_questions_are_marked(text, stance):
    assert context_of(pair(text)).stance == stance


@pytest.mark.parametrize(
    ("label", "hypothesis"),
    [
        ("mentor", "B is the mentor of A"),
        ("address", "B is the address of A"),
        ("worksAt", "A works at B"),
        ("Report to", "A reports to B"),
        ("taught by", "A is taught by B"),
        ("member of team", "A is a member of team B"),
        ("hr:line_manager", "B is the line manager of A"),
        ("Y rents a flat from X.", "B rents a flat from A"),
        ("odd {name}", "B is the odd {name} of A"),
        ("导师", "A的导师是B"),
        ("被收购", "B收购A"),
    ],
)
def test_a_label_becomes_a_hypothesis_in_the_right_direction(label, hypothesis):
    assert wordings(Relation("r", label))[0].format("A", "B") == hypothesis


@pytest.mark.parametrize("seed", range(20))
def test_a_cropped_premise_keeps_both_mentions(seed):
    chance = np.random.default_rng(seed)
    before, between, after = (
        "".join(chance.choice(["word ", "字", ", ", "\n"], chance.integers(150))) for _ in range(3)
    )
    whole = pair(f"{before}Ivy{between}Acme{after}")
    near = cropped(whole.reversed() if seed % 2 else whole, marked=True)
    assert [near.subject, near.object] == ["[Ivy]", "[Acme]"][:: -1 if seed % 2 else 1]
