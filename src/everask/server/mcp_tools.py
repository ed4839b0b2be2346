"""Tools for assistants, over the Model Context Protocol."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib import metadata
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from everask.answering.replies.reply import Reply
from everask.errors import EveraskError
from everask.language.language import english
from everask.server.served import Served

_ROWS, _FACTS, _LISTED = 100, 15, 200
_INSTRUCTIONS = (
    "everask answers plain English and Chinese questions over one team's data. Ask one short question at a "
    "time. Present an answer as fact only if the reply is confident; otherwise say why it is unsure."
)


@contextmanager
def _explained() -> Iterator[None]:
    """The SDK hides the message of any other error."""
    try:
        yield
    except EveraskError as error:
        raise ToolError(str(error)) from error


def _compact(reply: Reply) -> dict[str, Any]:
    """Small enough for a model's context, however long the answer."""
    candidates: list[dict[str, Any]] = [
        {"choice": at, "reading": c.reading, "answer": c.brief(5), "confidence": round(c.confidence, 2)}
        for at, c in enumerate(reply.candidates)
    ]
    for best in reply.candidates[:1]:
        columns, rows = best.head(_ROWS)
        candidates[0] |= {
            "columns": columns,
            "rows": [[cell and cell.label for cell in row] for row in rows],
            "rows_in_all": best.size,
            "sql": best.sql,
            "sparql": best.sparql,
            "quotes": [{"sentence": q.sentence, "document": q.document} for q in best.quotes[:_FACTS]],
            "facts": [[term.label for term in fact] for fact in best.evidence[:_FACTS]],
        }
    head = {
        "reply": reply.id,
        "question": reply.question,
        "confident": reply.confident,
        "reason": reply.reason,
    }
    return head | {"candidates": candidates}


def create_server(served: Served, user: str | None) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer(
        "everask", instructions=_INSTRUCTIONS, version=metadata.version("everask"), log_level="WARNING"
    )
    reads = ToolAnnotations(read_only_hint=True, open_world_hint=False)

    @server.tool(annotations=reads)
    def ask(question: str, after: str | None = None) -> dict[str, Any]:
        """Answer a question from the data. For a follow-up, `after` is the earlier reply's id."""
        with _explained():
            reply = (workspace := served.current()).ask(question, after, user)
            return _compact(reply) | {"related": [] if reply.confident else workspace.related(reply.question)}

    @server.tool(annotations=reads)
    def schema() -> dict[str, Any]:
        """What can be asked: the 200 largest classes and properties, with samples and example questions."""
        with _explained():
            served.current()
            listing = asdict(served.catalogue(english()))
            largest = {kind: listing[kind][:_LISTED] for kind in ("classes", "properties")}
            return listing | largest | {"examples": served.examples(english())}

    @server.tool(annotations=ToolAnnotations(read_only_hint=False, open_world_hint=False))
    def feedback(
        reply: str, choice: int | None = None, answers: list[str] | None = None, none_is_right: bool = False
    ) -> dict[str, Any]:
        """Pass on the user's verdict on a reply: the right candidate, the right answers, or that none is right.

        It changes everyone's later answers, so never guess.
        """
        with _explained():
            if (choice is not None) + (answers is not None) + none_is_right != 1:
                raise EveraskError("Give exactly one of choice, answers and none_is_right.")
            receipt = served.current().feedback(reply, choice, answers, user)
            again = receipt.second_round
            return {"lesson": receipt.outcome.as_json(), "second_round": again and _compact(again)}

    return server
