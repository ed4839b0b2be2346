"""Which words of a question speak for its topic."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from everask.topics.description import BATCH
from everask.topics.hierarchy import Topic
from everask.topics.model import Model
from everask.topics.wording import wording_of

_MOST_WORDS, _LEAST_LIFT, _SHARE_OF_BEST = 3, 1.25, 0.4


def explained(model: Model, questions: Sequence[str], topics: Sequence[Topic]) -> list[Topic]:
    """Each word is classified alone; it counts as far as it makes the leaf likelier than no words do."""
    candidates = [_candidates(question) for question in questions]
    words = {word: row for row, word in enumerate(dict.fromkeys(["", *(w for ws in candidates for w in ws)]))}
    texts, columns = list(words), {leaf: at for at, leaf in enumerate(model.tree.leaves)}
    alone = np.vstack([model.probabilities(texts[at : at + BATCH]) for at in range(0, len(texts), BATCH)])
    lifts = np.log(alone.clip(1e-9) / (_LEAST_LIFT * np.maximum(alone[0], 1 / len(columns)).clip(max=0.6)))

    def decisive(found: list[str], topic: Topic) -> tuple[str, ...]:
        lift = {word: float(lifts[words[word], columns[topic.leaf]]) for word in found}
        least = _SHARE_OF_BEST * max([0, *lift.values()])
        return tuple(
            sorted((word for word in found if lift[word] > least), key=lambda w: -lift[w])[:_MOST_WORDS]
        )

    return [
        replace(topic, words=decisive(found, topic)) for found, topic in zip(candidates, topics, strict=True)
    ]


def _candidates(question: str) -> list[str]:
    wording = wording_of(question)
    content = [word.text for word in wording.words if word.is_content]
    return list(dict.fromkeys(filter(None, [*content, wording.asking])))
