"""The readings of a parse that reaches a table without saying by which of several joins."""

from dataclasses import replace
from typing import Any

from everask.answering.proposers.parser.scene import Scene
from everask.query.checks import rows_in
from everask.query.clauses import outputs
from everask.query.codec import rewritten
from everask.query.joins import join_of, tree_of
from everask.query.relational import Field, Link, Row, Select

_PREFERRED = 0.6
"""The share of the join that the data model prefers."""


def _by_way_of(link: Link, query: Select) -> Select:
    def routed(part: Any) -> Any:
        is_reached = isinstance(part, Field | Row) and part.table == link.target and not part.via
        return replace(part, via=link) if is_reached else part

    changed: Select = rewritten(query, routed)
    return changed


def _is_named_after_its_target(link: Link, scene: Scene) -> bool:
    """An order's customer is the one in the column "customer", though another says whom it was shipped to."""
    model = scene.catalogue.model
    return bool((join := join_of(link, model)) and join.label == model.table(link.target).noun)


def routes(query: Select, scene: Scene) -> list[tuple[Select, float]]:
    """Each with its share of the probability: flights "in Oslo" may leave it or reach it."""
    catalogue, rows = scene.catalogue, rows_in([*outputs(query), query.where])
    for hop in tree_of(catalogue.model, rows):
        taken, reached = hop.link, Row(hop.link.target)
        rivals = [
            link
            for link in catalogue.links.values()
            if (link.table, link.target) == (taken.table, taken.target) and link != taken
            if Row(link.target, link) not in rows
        ]
        if (
            rivals
            and taken.table != taken.target
            and reached in rows
            and reached in (hop.start, hop.end)
            and not _is_named_after_its_target(taken, scene)
        ):
            return [
                (query, _PREFERRED),
                *((_by_way_of(link, query), (1 - _PREFERRED) / len(rivals)) for link in rivals),
            ]
    return [(query, 1)]
