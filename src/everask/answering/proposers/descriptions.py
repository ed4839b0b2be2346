"""A thing's record, for "who is X"."""

from contextlib import suppress

from everask.answering.analysis import Analysis
from everask.answering.linking.mentions import Spelling
from everask.answering.memory.anchoring import Anchoring
from everask.engines.graph.names import Role
from everask.errors import EveraskError
from everask.query.relational import Select


def descriptions(analysis: Analysis, anchoring: Anchoring) -> list[Select]:
    """One for each thing that the question may name, if it asks nothing but who or what that is."""
    question, graph = analysis.question, analysis.graph
    if not analysis.mentions or not question.cues["describing"] or question.yes_no:
        return []
    best = analysis.mentions[0]
    if best.role == Role.VALUE or best.spelling in (Spelling.INFLECTED, Spelling.DERIVED):
        return []
    if best.role == Role.ALIAS and any(map(str.isdigit, question.quote(best.span))):
        return []  # given a code, the name is what is wanted
    cues = {at for span in question.cues["describing"] for at in span}
    others = (
        at for at in range(question.start, len(question.words)) if at not in best.span and at not in cues
    )
    if any(question.texts[at] not in question.language.empty for at in others):
        return []
    found = dict[Select, None]()
    for mention in analysis.mentions:
        if mention.span == best.span and mention.fit > best.fit - 0.15 and mention.role != Role.VALUE:
            with suppress(EveraskError):  # no table has it, or its server's is too large to read
                record = anchoring.translator().record(graph.selection(mention.nodes[0]))
                found |= {record: None} if len(anchoring.run(record).columns) > 1 else {}
    return list(found)
