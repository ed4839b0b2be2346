"""A reading's score before any lesson: the networks' opinion of its features, and the cross-encoder's."""

from collections.abc import Sequence

from everask.answering.analysis import Analysis, GraphParse
from everask.answering.ranking import ranker
from everask.answering.ranking.cross_encoder import shared_cross_encoder
from everask.answering.ranking.statements import Statements
from everask.engines.graph.executor import answer_identity
from everask.language.tokens import has_han


def shipped_odds(analysis: Analysis, readings: Sequence[GraphParse]) -> ranker.Floats:
    """The log odds of each against "none is right". The cross-encoder's opinion is added to their features."""
    shipped, statements = ranker.shipped_ranker(), Statements(analysis)
    by_features = shipped.log_odds([reading.features for reading in readings])
    listed = ranker.shortlist(by_features, lambda index: answer_identity(readings[index].proposal.result))
    texts = [statements.of(readings[index].proposal) for index in listed]
    heard = shared_cross_encoder().scores(statements.question, texts)
    by_cross_encoder = ranker.cross_encoder_odds(len(readings), listed, heard)
    for reading, odds in zip(readings, by_cross_encoder.tolist(), strict=True):
        reading.features.update(ranker.cross_encoder_features(odds))
    return ranker.opinions(by_features, by_cross_encoder, has_han(analysis.text)) @ shipped.blend
