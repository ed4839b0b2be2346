"""Where the loss lies, on graphs that the weights never saw."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from everask.answering.ranking.abstention.searches import SURE
from everask.answering.ranking.ranker import Ranker
from everask.language.tokens import has_han
from training.calibrating import Trial, outcome
from training.questions import WRITTEN

_COLUMNS = "features", "f1", "ranked low", "not proposed", "out of reach", "sure", "sure f1"


def report(trials: Sequence[Trial], ranker: Ranker) -> None:
    """The first column is F1 without the cross-encoder. What is out of reach was not linked, or cannot be expressed.

    Confidence is taken before the firm doubts.
    """
    groups = defaultdict(list)
    for trial in trials:
        sample, found, kind = trial.sample, outcome(trial, ranker.blend), trial.sample.item.kind
        alone = outcome(trial._replace(by_cross_encoder=0 * trial.by_features), ranker.blend).score
        proposed, reachable = sample.scores[: sample.unaided].max(), sample.scores.max()
        losses = proposed - found.score, reachable - proposed, 1 - reachable
        row = alone, found.score, *losses, found.confidence(ranker) >= SURE
        is_made, is_written = (
            "unanswerable" in kind or kind.startswith("made"),
            (WRITTEN / sample.graph).exists(),
        )
        if is_made or is_written:
            groups[f"kind {kind}"].append(row)
        if not is_made:
            groups[
                "model-written" + ", Chinese" * has_han(sample.item.question) if is_written else sample.graph
            ].append(row)
    print(f"{'':24} {'n':>5}", *(f"{column:>12}" for column in _COLUMNS))
    for name, rows in sorted(groups.items()):
        figures = [*map(fmean, zip(*rows, strict=True)), fmean([row[1] for row in rows if row[-1]] or [0])]
        print(f"{name:24} {len(rows):5}", *(f"{100 * figure:12.1f}" for figure in figures))
