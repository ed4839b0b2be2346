"""Names that the end of a half-typed question may be the start of."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from everask.answering.answerer import Answerer
from everask.engines.graph.names import Role
from everask.language.detection import language_of
from everask.language.tokens import has_han, is_han, tokens

_SHOWN, _LONGEST_START, _TRIED = 7, 8, 300


class Completion(NamedTuple):
    name: str
    kind: str | None
    """Its class, or the property that it is a value of."""
    text: str
    """The question so far, with the name in place."""


def complete(text: str, answerer: Answerer) -> list[Completion]:
    """The longest ending that begins a name wins; failing that, the last word may begin any word of one."""
    typed, language, names = list(tokens(text)), language_of(text), answerer.graph.names
    if not typed or text[typed[-1].end :].strip():
        return []
    parts, pause = [token.text for token in typed], " " * (typed[-1].end < len(text))
    for first in range(max(0, len(parts) - _LONGEST_START), len(parts)):
        ending = parts[first:]
        is_grammar = all(word in language.function or word in language.light for word in ending)
        if is_grammar or (len("".join(ending)) < 2 and not is_han(ending[0])):
            continue
        found = names.starting(" ".join(ending) + pause, _TRIED)
        if len(ending) == 1 and not pause and not is_han(ending[0]) and len(found) < _SHOWN:
            inside = (names.shortest(names.containing(word), _SHOWN) for word in names.beginning(ending[0]))
            found += [name for some in inside for name in some] if len(ending[0]) > 2 else []
        if found:
            return list(_best(found, text[: typed[first].start], text[typed[first].start :], answerer))
    return []


def _best(names: list[int], before: str, begun: str, answerer: Answerer) -> Iterator[Completion]:
    graph, namer = answerer.graph, answerer.namer(language_of(before + begun))
    bearers = [bearer for name in dict.fromkeys(names) for bearer in graph.names.bearers(name, 3)]
    bearers.sort(key=lambda bearer: (bearer.role == Role.ALIAS, -graph.schema.degree(bearer.node)))
    seen: set[str | int] = {begun.strip()}
    for node, role, spelling in bearers:
        name = graph.labels.term(node if spelling == node else spelling).label
        if name in seen or node in seen or has_han(name) < has_han(begun):
            continue
        seen |= {name, node}
        nodes = np.array([node], np.int32)
        traits = (
            graph.schema.traits(nodes).tolist() if role == Role.VALUE else graph.schema.common_classes(nodes)
        )
        yield Completion(name, namer.of_trait(traits[0]).text if traits else None, before + name)
        if len(seen) > 2 * _SHOWN:
            return
