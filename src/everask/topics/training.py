"""From labelled, borrowed and unlabelled questions to a model."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from everask.language.tokens import fold, has_han, spaced
from everask.progress import Progress
from everask.topics.committee import Folds, train_committee
from everask.topics.description import Describer
from everask.topics.expansion import Expander
from everask.topics.experts import EXPERTS, Labelled, Lesson, Problem
from everask.topics.hierarchy import Tree, prefixes
from everask.topics.method import Method
from everask.topics.model import Model
from everask.topics.space import Rows, Space
from everask.topics.taxonomy import TopicPath
from everask.topics.transfer import Borrowing, Transfer

Pairs = list[tuple[str, TopicPath]]
MOST_UNLABELLED = 5_000
_LEAST_CHINESE, _TERM_SHARE, _PARENT_SHARE = 0.01, 0.5, 0.3


class Material(NamedTuple):
    own: Pairs
    borrowed: Pairs
    unlabelled: list[str]
    taxonomy: list[TopicPath]


def train(
    material: Material, method: Method, expander: Expander | None, progress: Progress
) -> tuple[Model, Borrowing | None]:
    own = list(dict.fromkeys(material.own))  # a repeat would be held out from its own copy
    tree = Tree([*material.taxonomy, *(path for _, path in own)] or [path for _, path in material.borrowed])
    source = _usable(material.borrowed, tree, {question for question, _ in own})
    unlabelled = _sample(sorted(set(material.unlabelled).difference(question for question, _ in own)))
    classes = sorted({path for _, path in own + source})
    named = [] if classes == tree.leaves else list(tree.nodes)
    parts = [
        [_name(path) for path in classes],
        [question for question, _ in own],
        unlabelled,
        [_name(path) for path in named],
        [question for question, _ in source],
    ]
    texts = [text for part in parts for text in part]
    _, own_rows, unlabelled_rows, name_rows, source_rows = np.split(
        np.arange(len(texts)), np.cumsum([len(part) for part in parts[:-1]])
    )
    in_chinese = sum(map(has_han, texts)) >= _LEAST_CHINESE * len(texts)
    method = replace(method, english_encoder=None) if in_chinese else replace(method, chinese_encoder=None)
    describer = Describer(method, expander)
    description = describer.describe(texts, progress)
    space = Space.of(
        description, np.arange(len(texts) - len(source)), len(own), len(tree.leaves), method.refinement
    )
    problem = Problem(space.rows(description), space.columns, len(classes), method.refinement)
    del description
    numbers = {path: number for number, path in enumerate(classes)}
    examples, borrowed = (
        Labelled.of(rows, np.array([numbers[path] for _, path in pairs], np.intp))
        for rows, pairs in ((own_rows, own), (source_rows, source))
    )
    linear, borrowing = problem.blank(), None
    if not tree.below(classes).getnnz(axis=0).all():
        unlabelled_rows = unlabelled_rows[
            :0
        ]  # some belong to topics with no examples, so guesses would mislead
    if classes and (material.borrowed or len(unlabelled_rows)):
        transfer = Transfer(problem, examples, borrowed, unlabelled_rows, method)
        committee, borrowing = transfer.train(len(material.borrowed), progress)
        linear = committee.model
    elif classes:
        nothing = problem.rows.take(unlabelled_rows)
        linear = train_committee(problem, EXPERTS, Folds.of(examples), nothing, progress).model
    names = problem.rows.take(name_rows)
    prototypes = _prototypes(tree, names, Lesson(problem, examples.beside(borrowed))) if named else names
    return Model(describer, space, tree, classes, linear, prototypes), borrowing


def _name(path: TopicPath) -> str:
    return spaced(path[-1]).replace("/", " ").lower()


def _sample(questions: list[str]) -> list[str]:
    return [questions[at] for at in np.random.default_rng(0).permutation(len(questions))[:MOST_UNLABELLED]]


def _usable(borrowed: Pairs, tree: Tree, own: set[str]) -> Pairs:
    """Those whose path, in any letter case, is a topic here or lies below a leaf."""
    nodes, leaves = {tuple(map(fold, node)): node for node in tree.nodes}, set(tree.leaves)

    def here(path: TopicPath) -> TopicPath | None:
        found = [nodes.get(prefix) for prefix in prefixes(tuple(map(fold, path)))]
        return next((node for node in found if node in leaves), found[-1])

    placed = {path: here(path) for path in {path for _, path in borrowed}}
    return [
        (text, node) for text, path in dict.fromkeys(borrowed) if (node := placed[path]) and text not in own
    ]


def _prototypes(tree: Tree, names: Rows, lesson: Lesson) -> Rows:
    """A leaf's name takes in a little of the names above it, which tells one "Other" from another."""
    lineages = _PARENT_SHARE * tree.below(list(tree.nodes)).T.tolil()
    lineages[np.arange(len(tree.leaves)), [tree.nodes[leaf] for leaf in tree.leaves]] = 1
    columns, lineages = lesson.problem.columns, lineages.tocsr()
    about_subject = sparse.diags((np.arange(names.terms.shape[1]) < columns.subject.stop).astype(np.float32))
    terms = sparse.vstack([lineages @ names.terms, lesson.sums.terms], "csr") @ about_subject
    vectors = np.vstack([lineages @ names.vectors, lesson.sums.vectors])[:, columns.meaning]
    return Rows(_TERM_SHARE * normalize(terms), normalize(vectors))
