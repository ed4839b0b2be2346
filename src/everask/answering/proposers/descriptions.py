"""A short description, for "who is X"."""

import numpy as np

from everask.answering.analysis import Analysis
from everask.answering.linking.mentions import Spelling
from everask.engines.graph import rdf
from everask.engines.graph.names import Role
from everask.query import algebra as q

_FACTS, _MOST_VALUES = 6, 3


def descriptions(analysis: Analysis) -> list[q.Tabulate]:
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
    found = []
    for mention in analysis.mentions:
        if mention.span == best.span and mention.fit > best.fit - 0.15 and mention.role != Role.VALUE:
            nodes, schema = np.array(mention.nodes, np.int32), graph.schema
            steps = [
                t
                for t in schema.traits(nodes).tolist()
                if t < schema.first_class and t % 2 == 0 and schema.mediated[t] < 0.5
            ]
            steps = [
                step
                for step in steps
                if len(graph.store.follow(nodes, step)) <= (1 if len(steps) > _FACTS else _MOST_VALUES)
            ]
            # Its kind first, then what most things like it have.
            steps.sort(
                key=lambda t: (
                    schema.properties[t // 2].iri != rdf.TYPE,
                    schema.properties[t // 2].identifies,
                    -schema.properties[t // 2].count,
                )
            )
            columns = tuple(q.Measure((graph.store.steps[step],), "value") for step in steps[:_FACTS])
            found += [q.Tabulate(graph.selection(mention.nodes[0]), (None, *columns))] if columns else []
    return found
