"""Ask your own data in plain words."""

from everask.answering.replies.conditions import Edit
from everask.answering.replies.reply import Candidate, Reply
from everask.errors import EveraskError
from everask.examples import Example
from everask.query.terms import Term
from everask.workspace import Workspace

__all__ = ["Candidate", "Edit", "EveraskError", "Example", "Reply", "Term", "Workspace"]
