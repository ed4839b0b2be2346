"""A simulated user, who picks the best candidate shown and never types an answer."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from everask.answering.replies.reply import Reply
from everask.errors import EveraskError
from everask.evaluation.scoring import with_answers
from everask.examples import Example
from everask.progress import Progress, silent
from everask.query.comparison import answer_f1
from everask.workspace import Workspace

GOOD_ENOUGH = 0.5
_POINTS, _HELD_OUT_EVERY, _MOST_HELD_OUT = 8, 4, 200


def candidate_scores(reply: Reply, example: Example) -> list[float]:
    return [answer_f1(candidate.answers, example.answers or []) for candidate in reply.candidates] or [0.0]


def click(workspace: Workspace, reply: Reply, example: Example) -> float:
    """Gives feedback, with one second round if no candidate is good enough. Returns the F1 of the pick."""
    for shown in (reply, None):
        shown = shown or workspace.ask(example.question)
        scores = candidate_scores(shown, example)
        if max(scores) >= GOOD_ENOUGH:
            workspace.feedback(shown.id, scores.index(max(scores)))
            return max(scores)
        workspace.feedback(shown.id, None)
    return 0


def learning_curve(
    workspace: Workspace, examples: Sequence[Example], progress: Progress = silent
) -> dict[str, Any]:
    """Every fourth question is never clicked on, and those are scored as the clicks on the others add up."""
    answered = with_answers(workspace, examples)
    if len(answered) < _HELD_OUT_EVERY:
        raise EveraskError(
            f"A learning curve needs at least {_HELD_OUT_EVERY} questions with answers. Add more."
        )
    held_out = answered[:: max(_HELD_OUT_EVERY, len(answered) // _MOST_HELD_OUT)]
    questions = {example.question for example in held_out}
    stream, curve = [example for example in answered if example.question not in questions], []
    stops = {round(len(stream) * (point / _POINTS) ** 2) for point in range(_POINTS + 1)}
    with workspace.scratch_copy() as copy:
        for done in range(len(stream) + 1):
            progress("Simulating a user", done / (len(stream) + 1))
            if done in stops:
                copy.retrain()
                replies = [copy.ask(example.question) for example in held_out]
                f1 = fmean(
                    candidate_scores(reply, example)[0]
                    for reply, example in zip(replies, held_out, strict=True)
                )
                confident = fmean(reply.confident for reply in replies)
                curve.append(
                    {"clicks": done, "f1": round(100 * f1, 1), "confident": round(100 * confident, 1)}
                )
            for example in stream[done : done + 1]:
                click(copy, copy.ask(example.question), example)
    return {"held_out": len(held_out), "curve": curve}
