"""A question's syntax tree: the dependency parse where a spaCy pipeline is installed, else the chain of words."""

import os
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple

from everask.language.question import Question

SWITCH = "EVERASK_PARSER"
"""Set this environment variable to "chain" to leave an installed pipeline unused."""


class Tree(NamedTuple):
    kind: str
    heads: list[int]
    """For each word, the word that it depends on; -1 for a root."""
    relations: list[str]


def has_parser(pipeline: str) -> bool:
    return os.environ.get(SWITCH) != "chain" and bool(find_spec("spacy") and find_spec(pipeline))


@cache
def _pipeline(name: str) -> Any:
    import spacy

    return spacy.load(name, exclude=["ner", "lemmatizer", "attribute_ruler", "tagger"])


def chain(question: Question) -> Tree:
    """Determiners hang beside the chain, so that they do not stand between the words that matter."""
    heads, last = [], -1
    for at, text in enumerate(question.texts):
        heads.append(last)
        last = last if text in question.language.articles else at
    return Tree("chain", heads, [""] * len(heads))


def parse(question: Question, names: list[range]) -> Tree:
    """Each name is parsed as one plain proper noun, so that a title's own grammar does not mislead."""
    from spacy.tokens import Doc

    pipeline, inside = _pipeline(question.language.pipeline), {at: span for span in names for at in span}
    kept = [at for at in range(len(question.words)) if at not in inside or at == inside[at].start]
    texts = [question.language.stand_in if at in inside else question.texts[at] for at in kept]
    heads = [inside[at].start if at in inside else -1 for at in range(len(question.words))]
    relations = [""] * len(heads)
    for token in list(pipeline(Doc(pipeline.vocab, [*texts, "?"])))[:-1]:
        is_root = token.head.i in (token.i, len(kept))
        heads[kept[token.i]], relations[kept[token.i]] = -1 if is_root else kept[token.head.i], token.dep_
    return Tree("dependencies", heads, relations)
