"""Yes/no and unanswerable questions, made from questions whose query has been found."""

import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from everask.answering.answerer import Answerer
from everask.answering.proposers.graph_search.states import Proposal, Use
from everask.engines.graph import arrays, rdf
from everask.engines.graph.graph import Graph
from everask.language.labels import Form
from everask.language.tokens import tokens
from everask.query import algebra as q
from training.questions import Item

_ASKS_FOR_NOUN = re.compile(r"(?:who|what)(?: (is|was)|'s) (.+)", re.IGNORECASE)
_ASKS_FOR_DOER = re.compile(r"who (\w+) (.+)", re.IGNORECASE)


class Solved(NamedTuple):
    item: Item
    proposal: Proposal


def properties_of(proposal: Proposal) -> frozenset[str]:
    return frozenset(step.property for part in q.subqueries(proposal.query) for step in q.steps_of(part))


def yes_no(solved: list[Solved], answerer: Answerer, rng: random.Random) -> Iterator[Item]:
    """Put the answer into the question; for a no, swap it for another object of the property."""
    graph, lexicon = answerer.graph, answerer.language.lexicon
    for item, proposal in solved:
        state = proposal.state
        if not isinstance(proposal.query, q.Follow) or not len(state.nodes) or state.end is None:
            continue
        node = int(rng.choice(state.nodes if rng.random() < 0.6 else graph.store.sources(state.end)))
        name = graph.labels.term(node).label
        if found := _ASKS_FOR_NOUN.fullmatch(item.question):
            question = f"{found[1] or 'is'} {name} {found[2]}"
        elif (found := _ASKS_FOR_DOER.fullmatch(item.question)) and found[
            1
        ] not in answerer.language.function:
            verb = (*lexicon.bases(found[1]), found[1])[0]
            question = f"{'did' if lexicon.is_past(found[1]) else 'does'} {name} {verb} {found[2]}"
        else:
            continue
        if len(name) < 40:
            yield Item(question, "made_yesno", [str(node in state.nodes).lower()], properties_of(proposal))


def swapped(solved: list[Solved], answerer: Answerer) -> Iterator[Item]:
    """Yes/no questions about two things of one kind, with the two changing places."""
    graph = answerer.graph
    for item, proposal in solved:
        mentions, parts = sorted(proposal.state.mentions, key=lambda m: m.span.start), proposal.parts
        if not (proposal.state.named and len(mentions) == 2 and len(parts) == 1 and parts[0].use == Use.HOP):
            continue
        if graph.schema.properties[parts[0].trait // 2].among_peers:
            words, text = list(tokens(item.question)), item.question
            (a, b), (c, d) = ((words[m.span.start].start, words[m.span[-1]].end) for m in mentions)
            subject, source = (np.array(m.nodes, np.int32) for m in proposal.state.mentions)
            holds = len(arrays.intersect(graph.store.follow(subject, parts[0].trait), source)) > 0
            question = text[:a] + text[c:d] + text[b:c] + text[a:b] + text[d:]
            yield Item(question, "made_swapped", [str(holds).lower()], item.properties)


def beyond_reach(solved: list[Solved]) -> Iterator[Item]:
    """Move a lower bound past every value, so that the answer is "none" or 0."""
    for item, proposal in solved:
        parts, numbers = (
            list(q.subqueries(proposal.query)),
            re.findall(r"(?<![\d.,-])[0-9]+(?![\d.,-])", item.question),
        )
        tests = [
            part
            for part in parts
            if isinstance(part, q.Compare) and [sign[0] for sign, _ in part.bounds] == [">"]
        ]
        plain = all(
            isinstance(part, q.Follow | q.And | q.Count | q.Class | q.Entity | q.Value | q.Compare)
            for part in parts
        )
        if len(tests) == len(numbers) == 1 and plain:
            question = item.question.replace(numbers[0], "2090" if tests[0].dates else f"{numbers[0]}000")
            yield Item(
                question, "made_none", ["0"] * isinstance(proposal.query, q.Count), properties_of(proposal)
            )


def both_ways(answerer: Answerer, rng: random.Random) -> Iterator[Item]:
    """Questions from a property's own label, about things that have it in both directions."""
    graph, lexicon = answerer.graph, answerer.language.lexicon
    for index, info in enumerate(graph.schema.properties):
        middles = arrays.intersect(graph.store.sources(2 * index), graph.store.sources(2 * index + 1))
        label = answerer.vocabulary.labels(2 * index)[0]
        if not info.askable or not len(middles) or len(label.text.split()) > 2:
            continue
        verb, _, rest = label.text.partition(" ")
        base = (*lexicon.bases(verb), verb)[0]
        templates = {
            Form.NOUN: ("what is the {p} of {x}", "what has {x} as its {p}"),
            Form.VERB: (f"who does {{x}} {base} {rest}", "who {p} {x}"),
            Form.STATE: ("what is {x} {p}", "what is {p} {x}"),
            Form.PASSIVE: (f"who {verb} {{x}}", f"what did {{x}} {base}"),
        }
        for step, template in enumerate(templates.get(label.form, ()), 2 * index):
            node = int(rng.choice(middles))
            if name := graph.labels.given(node):
                ends = graph.store.follow(np.array([node], np.int32), step).tolist()
                answers = [graph.labels.term(end).value for end in ends]
                yield Item(
                    template.format(p=label.text, x=name), "made_direction", answers, frozenset([info.iri])
                )


def damage(target: Path, solved: list[Solved], graph: Graph, rng: random.Random) -> list[Item]:
    """Copy the graph without some subjects, properties and single facts.

    Returns the questions that needed them. Where one fact is gone, the right reading is the one that finds nothing.
    """
    used = sorted({iri for _, proposal in solved for iri in properties_of(proposal)})
    properties = set(rng.sample(used, len(used) // 5))
    subjects = {iri for _, proposal in rng.sample(solved, len(solved) // 16) for iri in _entities(proposal)}
    items, gaps = [], set()
    for item, proposal in solved:
        needed = properties_of(proposal)
        if properties & needed or subjects & _entities(proposal):
            items.append(Item(item.question, "made_unanswerable", None))
            continue
        match proposal.query:
            case q.Follow(q.Step(iri, False), q.Entity() as subject) if rng.random() < 0.5:
                gaps.add((rdf.encode(subject), rdf.encode(q.Entity(iri))))
                items.append(Item(item.question, "made_gap", [], needed))
    removed = {rdf.encode(q.Entity(iri)) for iri in properties | subjects}
    kept = (
        triple for triple in graph.store.statements() if removed.isdisjoint(triple) and triple[:2] not in gaps
    )
    with target.open("w", encoding="utf-8") as file:
        file.writelines(f"{' '.join(triple)} .\n" for triple in kept)
    return items


def _entities(proposal: Proposal) -> set[str]:
    return {part.iri for part in q.subqueries(proposal.query) if isinstance(part, q.Entity)}
