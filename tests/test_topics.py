import json
import random
import zipfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import special
from sklearn.base import clone

from everask.errors import EveraskError
from everask.topics import Topic, TopicClassifier
from everask.topics.committee import Folds, likeliest_weights
from everask.topics.concepts import ConceptStore, add_file
from everask.topics.experts import Labelled
from everask.topics.picture import confusion_picture
from everask.topics.scoring import levels
from everask.topics.taxonomy import read_questions

QUESTIONS, PATHS = read_questions(Path(__file__).with_name("topics_data") / "desk.csv")
LEAVES = sorted(set(PATHS))
PAY, PARKING, PRINTERS = ("People", "Pay"), ("Building", "Parking"), ("IT", "Printers")
UNSEEN = {
    "I cannot log in to my account": ("IT", "Passwords"),
    "We have run out of ink": PRINTERS,
    "May I take Friday off?": ("People", "Holidays"),
    "这个月的薪水还没到": PAY,
    "地下车库还有位置吗": PARKING,
    "Is there pizza for dinner?": ("Building", "Canteen"),
}
ODD = [
    "",
    " ",
    "???",
    "\x00",
    "\ud800",
    "😀",
    "的",
    "7",
    "what",
    "多",
    "x" * 50_000,
    "哪" * 500,
    "Ünï 混合 text",
]


@pytest.fixture(scope="module")
def desk():
    return TopicClassifier().fit(QUESTIONS, PATHS)


def test_unseen_questions_in_both_languages(desk):
    assert desk.predict(UNSEEN) == list(UNSEEN.values())
    assert desk.score(UNSEEN, UNSEEN.values()) == 1
    assert desk.paths == LEAVES
    assert desk.predict([]) == desk.classify([]) == []


def test_names_alone_are_enough():
    model = TopicClassifier(taxonomy=LEAVES).fit([], [])
    asked = ["When is my salary paid?", "Where can I leave my car?", "打印机坏了"]
    assert model.predict(asked) == [PAY, PARKING, PRINTERS]


def test_a_topic_with_no_examples_can_be_chosen_among_those_with_many():
    taught = [pair for pair in zip(QUESTIONS, PATHS, strict=True) if pair[1] != PARKING]
    model = TopicClassifier(taxonomy=LEAVES).fit(*zip(*taught, strict=True))
    assert model.predict(["Where do I park my car?", "We have run out of toner"]) == [PARKING, PRINTERS]


def test_one_correction_outweighs_a_name():
    question = "Does the company pay for my parking?"
    assert TopicClassifier(taxonomy=LEAVES).fit([], []).predict([question]) == [PARKING]
    model = TopicClassifier(taxonomy=LEAVES).fit([question], [PAY], unlabelled=QUESTIONS)
    assert model.predict([question, "The printer is jammed"]) == [PAY, PRINTERS]


def test_examples_of_a_parent_teach_the_parent():
    model = TopicClassifier(taxonomy=LEAVES).fit(QUESTIONS, [path[:1] for path in PATHS])
    assert model.predict(["How much is my salary?"]) == [PAY]


def test_it_backs_off_and_shows_its_words(desk):
    sure, vague = desk.classify(["Why is the printer so slow?", "Who won the Battle of Hastings?"])
    assert sure.path == sure.leaf == PRINTERS
    assert sure.words[0] == "printer"
    assert len(vague.path) < len(vague.leaf)


@pytest.mark.parametrize("seed", range(8))
def test_always_a_valid_path(seed):
    rng = random.Random(seed)
    names = ["Pay", "Other", "食堂", "?", "a/b"]
    nodes = [tuple(rng.choices(names, k=rng.randint(1, 3))) for _ in range(rng.choice([1, 2, 12]))]

    def labelled(size):
        return rng.choices(QUESTIONS + ODD, k=size), rng.choices(nodes, k=size)

    model = TopicClassifier(taxonomy=nodes).fit(
        *labelled([0, 1, 2, 30][seed % 4]),
        borrowed=labelled(rng.choice([0, 1, 15])),
        unlabelled=labelled(rng.choice([0, 1, 15]))[0],
    )
    assert set(model.paths) == {a for a in nodes if not any(b != a == b[: len(a)] for b in nodes)}
    assert np.allclose(model.predict_proba(ODD).sum(axis=1), 1, atol=1e-4)
    for topic in model.classify(ODD + QUESTIONS[:5]):
        assert topic.leaf in model.paths
        assert topic.leaf[: len(topic.path)] == topic.path
        assert len(topic.probabilities) == len(topic.leaf)
        assert [1, *topic.probabilities, 0] == sorted([1, *topic.probabilities, 0], reverse=True)


def test_random_labels_give_little_confidence():
    shuffled = random.Random(0).sample(PATHS, len(PATHS))
    assert TopicClassifier().fit(QUESTIONS, shuffled).predict_proba(UNSEEN).max(axis=1).mean() < 0.45


def test_the_weights_that_made_the_labels_are_found():
    rng = np.random.default_rng(0)
    scores, truth = rng.normal(size=(4_000, 5, 3)).astype(np.float32), np.array([2, 0.5, 0])
    labels = rng.multinomial(1, special.softmax(scores @ truth, axis=1)).argmax(axis=1)
    assert np.allclose(likeliest_weights(scores, labels, [1, 1, 1], 0.3), truth, atol=0.12)


@pytest.mark.parametrize("size", [0, 1, 7, 4_000, 60_000])
def test_no_fold_trains_on_what_it_holds_out(size):
    folds = Folds.of(Labelled.of(np.arange(size), np.arange(size) % 9))
    for training, held in zip(folds.training, folds.held, strict=False):
        assert sorted([*training.rows, *held.rows]) == list(range(size))
    assert min(size, 2_400) <= len(folds.labels) <= 5_000


def test_borrowed_labels_teach_what_own_ones_cannot():
    codes = {leaf: (f"Q{number}",) for number, leaf in enumerate(LEAVES)}
    borrowed = (
        [*QUESTIONS, "Who won the cup?"],
        [*((codes[path][0].lower(), "x") for path in PATHS), ("Sport",)],
    )
    model = TopicClassifier(taxonomy=list(codes.values())).fit([], [], borrowed=borrowed)
    assert model.score(UNSEEN, [codes[path] for path in UNSEEN.values()]) > 0.8
    assert (model.borrowing_.offered, model.borrowing_.usable) == (43, 42)


def test_misleading_labels_are_not_borrowed():
    wrong = [LEAVES[LEAVES.index(path) - 1] for path in PATHS]
    reworded = [f"{opening} {question}" for opening in ("Hello.", "Quick one:") for question in QUESTIONS]
    model = TopicClassifier().fit(QUESTIONS, PATHS, borrowed=(reworded, wrong * 2))
    assert model.predict(UNSEEN) == list(UNSEEN.values())
    assert model.borrowing_.right_with_borrowing >= model.borrowing_.right_alone - 1
    assert model.borrowing_.kept < len(reworded) / 2


def test_concepts_place_a_name_that_nothing_else_knows(tmp_path):
    (tmp_path / "categories.tsv").write_text("Zorvex\tPrinter\nQuillam\tCanteen\n")
    with ConceptStore(tmp_path / "store", create=True) as store:
        add_file(store, tmp_path / "categories.tsv")
    TopicClassifier(tmp_path / "store", LEAVES).fit([], []).save(tmp_path / "model")
    moved = tmp_path.rename(tmp_path.with_name("moved"))
    found = TopicClassifier.load(moved / "model").predict(["Where is Zorvex?", "Where is Quillam?"])
    assert found == [PRINTERS, ("Building", "Canteen")]


def test_saved_without_pickle(desk, tmp_path):
    desk.save(tmp_path / "model.npz")
    assert TopicClassifier.load(tmp_path / "model.npz").classify(UNSEEN) == desk.classify(UNSEEN)
    with np.load(tmp_path / "model.npz", allow_pickle=False) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].tobytes()) | {"format": 99}
    np.savez(
        tmp_path / "later.npz", **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    )
    np.savez(tmp_path / "pickled.npz", **arrays | {"linear.bias": np.array([print], object)})
    (tmp_path / "cut.npz").write_bytes((tmp_path / "model.npz").read_bytes()[:5_000])
    zipfile.ZipFile(tmp_path / "empty.npz", "w").close()
    causes = {
        "later": "another version",
        "pickled": "damaged",
        "cut": "damaged",
        "empty": "not a topic model",
    }
    for name, cause in (causes | {"absent": "Cannot read"}).items():
        with pytest.raises(EveraskError, match=cause):
            TopicClassifier.load(tmp_path / f"{name}.npz")


def test_it_clones_like_any_estimator(desk):
    with pytest.raises(EveraskError, match="not trained"):
        clone(desk).predict(["Hello"])
    assert np.array_equal(clone(desk).fit(QUESTIONS, PATHS).predict_proba(UNSEEN), desk.predict_proba(UNSEEN))


@pytest.mark.parametrize(
    ("questions", "paths", "cause"),
    [
        ([], [], "no topics"),
        (["a", "b"], [PAY], "2 questions and 1 topics"),
        ("a", [PAY], "one text"),
        ([None], [PAY], "not text"),
        (["a"], [("", "Pay")], "skips a level"),
        (["a"] * 5_001, list(map(str, range(5_001))), "the limit"),
    ],
)
def test_mistakes_are_explained(questions, paths, cause):
    with pytest.raises(EveraskError, match=cause):
        TopicClassifier().fit(questions, paths)


def test_scores_by_level():
    topics = [Topic(PAY, PAY, (1.0, 0.8)), Topic(PAY[:1], PAY, (1.0, 0.4))]
    top, leaf = levels(topics, [PAY, ("People", "Holidays")])
    assert (top.accuracy, top.calibration_error) == (1, 0)
    assert (leaf.accuracy, leaf.answered, leaf.accuracy_when_answered, leaf.calibration_error) == (
        0.5,
        0.5,
        1,
        0.3,
    )


def test_names_stay_text_in_the_picture():
    name = ("<script>&\x01",)
    picture = ElementTree.fromstring(confusion_picture(Counter({(name, name): 2, (name, PAY): 1})))
    assert "<script>& " in picture.itertext()
    assert not any(element.tag.endswith("script") for element in picture.iter())
