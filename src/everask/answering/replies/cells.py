"""The cells of a result from tables, as terms."""

from collections.abc import Sequence

from everask.engines.sql.relations import Relations
from everask.engines.sql.selecting import Cell
from everask.language.language import Language
from everask.query.relational import Expression, Row
from everask.query.terms import Term, number_text
from everask.query.to_sparql.patterns import tables_named_by

_MOST_LOOKED_UP = 2_000


class CellTerms:
    def __init__(self, relations: Relations, language: Language) -> None:
        self._relations, self._words, self._code = relations, language.wording, language.code
        self._things: dict[tuple[str, str], Term] = {}

    def of(
        self, columns: Sequence[Expression], rows: Sequence[Sequence[Cell]]
    ) -> list[tuple[Term | None, ...]]:
        """A thing's value is its IRI, unless it has a namesake or is one of thousands. Then it is its name."""
        found = [[self._term(row[at]) for row in rows] for at in range(len(columns))]
        for at, column in enumerate(columns):
            tables = (
                [column.table] if isinstance(column, Row) else tables_named_by(column, self._relations.model)
            )
            for table in tables:
                found[at] = self._with_iris(table, found[at])
        return list(zip(*found, strict=True))

    def _term(self, cell: Cell) -> Term | None:
        if isinstance(cell, bool):
            return Term(self._words["yes" if cell else "no"], str(cell).lower())
        if cell is None:
            return None
        text = number_text(cell + 0.0) if isinstance(cell, float) else str(cell)  # -0.0 + 0.0 is 0
        return Term(text, text)

    def _with_iris(self, table: str, terms: list[Term | None]) -> list[Term | None]:
        labels = {term.label for term in terms if term and term.value == term.label}
        if len(labels) > _MOST_LOOKED_UP:
            return terms
        if fresh := {label for label in labels if (table, label) not in self._things}:
            iris, is_of_rdf = self._relations.iris(table, fresh), self._relations.model.table(table).is_of_rdf
            for label in fresh:
                iri = iris.get(label, label)
                name = self._relations.name_in(self._code, iri) if is_of_rdf else None
                self._things[table, label] = Term(name or label, iri)
        return [self._things[table, term.label] if term and term.label in labels else term for term in terms]
