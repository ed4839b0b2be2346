"""A `Select` as SPARQL 1.1, over a graph's own triples or those of the tables.

It covers lookups, listings, counts, sums, breakdowns and rankings. `patterns` reaches the rows and cells,
`expressions` writes conditions and formulas, and `statement` groups, orders and limits.
"""

from datetime import date

from everask.query.checks import check
from everask.query.data_model import DataModel
from everask.query.relational import Select
from everask.query.to_sparql.patterns import PREFIXES, Context, RdfPatterns, Unsayable, tables_named_by
from everask.query.to_sparql.statement import statement
from everask.query.to_sql import shown_columns


def to_sparql(
    select: Select, model: DataModel, today: date | None = None, graph: RdfPatterns | None = None
) -> str | None:
    """The same rows as its SQL gives, or None. Raises EveraskError if the query is unsound.

    A row, or a thing that a column of RDF names, is given by its IRI, and a list by its items. Rows that tie at
    a limit may be cut another way.
    """
    check(select, model)
    things = frozenset(column for column in shown_columns(select, model) if tables_named_by(column, model))
    context = Context(model, today or date.today(), statement, graph, things)
    try:
        body = "\n".join(statement(select, context, None))
    except Unsayable:
        return None
    used = (f"PREFIX {name}: <{iri}>\n" for name, iri in PREFIXES.items() if f"{name}:" in body)
    return "".join(used) + body
