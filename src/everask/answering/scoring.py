"""A reading's score before any lesson: the networks' opinion of its features, and the referee's."""

from collections.abc import Sequence

from everask.answering import ranker
from everask.answering.analysis import Analysis, Reading
from everask.answering.referee import shared_referee
from everask.answering.statements import Statements
from everask.graph.walk import answer_identity
from everask.language.tokens import has_han


def shipped_odds(analysis: Analysis, readings: Sequence[Reading]) -> ranker.Floats:
    """The log odds of each against "none is right". The referee's opinion is added to their features."""
    shipped, statements = ranker.shipped_ranker(), Statements(analysis)
    by_features = shipped.log_odds([reading.features for reading in readings])
    listed = ranker.shortlist(by_features, lambda index: answer_identity(readings[index].proposal.result))
    texts = [statements.of(readings[index].proposal) for index in listed]
    heard = shared_referee().scores(statements.question, texts)
    by_referee = ranker.referee_odds(len(readings), listed, heard)
    for reading, odds in zip(readings, by_referee.tolist(), strict=True):
        reading.features.update(ranker.referee_features(odds))
    return ranker.opinions(by_features, by_referee, has_han(analysis.text)) @ shipped.blend
