"""Finding names on the server, where there are too many to copy."""

import re
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from everask.engines.graph import rdf
from everask.engines.graph.endpoint.fetching import Part, Select, fetch
from everask.engines.graph.endpoint.strangers import FetchingLabels
from everask.engines.graph.found_names import FoundNames, spans
from everask.engines.graph.labels import Naming
from everask.engines.graph.names import Bearer, Role
from everask.engines.graph.numbering import Terms
from everask.engines.graph.sparql import constant
from everask.language.detection import language_of
from everask.language.tokens import has_han, words
from everask.query.algebra import Value

_SEARCHES, _FOUND = 8, 20


def _searches(text: str) -> list[list[str]]:
    """Each content word, and each pair of neighbours, for the text index."""
    function = language_of(text).function
    kept = [word for word in re.findall(r"[a-z0-9]{2,}", " ".join(words(text))) if word not in function]
    return [*map(list, pairwise(kept)), *([word] for word in kept)][: 2 * _SEARCHES]


class SearchedNames(FoundNames):
    def __init__(
        self, folder: Path, terms: Terms, labels: FetchingLabels, select: Select, text_index: bool
    ) -> None:
        super().__init__(folder)
        self._terms, self._labels, self._select, self._has_text_index = terms, labels, select, text_index
        self.look_up = lru_cache(2_000)(self._look_up)

    def _look_up(self, text: str) -> None:
        """Exact spellings use any server's ordinary index; a text index also finds parts of names."""
        spellings = {
            form for span in spans(text) for form in (span, span.title(), span.lower(), span.capitalize())
        }
        tags = (None, "mul", "zh" if has_han(text) else "en")
        values = " ".join(str(constant(Value(form, None, tag))) for form in sorted(spellings) for tag in tags)
        links = f"VALUES ?p {{ {' '.join(self._labels.naming_steps)} }} ?s ?p ?o"
        parts = [Part(f"VALUES ?o {{ {values} }} {links}", 50 * _FOUND, "?s ?p ?o")] if values else []
        for wanted in _searches(text) if self._has_text_index else ():
            search = " AND ".join(f'"{word}"' for word in wanted)
            parts.append(Part(f"{links} . ?o <bif:contains> '{search}'", _FOUND, "?s ?p ?o"))
        rows = (
            [row for rows in fetch(self._select, parts) for row in rows if row["s"][0] == "<"]
            if parts
            else []
        )
        for row in rows:
            is_alias = self._labels.namings[self._labels.naming_steps[row["p"]] // 2] == Naming.ALIAS
            role = Role.ALIAS if is_alias else Role.NAME
            bearer = Bearer(self._terms.node(row["s"]), role, self._terms.node(row["o"]))
            self.add(rdf.decode_literal(row["o"]).text, bearer)
        self._labels.prepare(np.array([self._terms.node(row["s"]) for row in rows], np.int32))
