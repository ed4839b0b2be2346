"""Whether a pair's subject and object are the kinds of thing that each relation has."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from everask.engines.graph.store import Kind
from everask.models.sentences import SentenceEncoder
from everask.query.terms import DATE, NUMBER
from everask.reading.corpus import Corpus
from everask.reading.hypotheses import plain_label
from everask.reading.meanings import Matrix, unit

Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]


def _form(name: str) -> tuple[bool, bool, bool]:
    """Whether it is a date, a year, or any other number."""
    bare = name.partition(" (")[0]
    is_year = bool(re.fullmatch(r"1[0-9]{3}|20[0-9]{2}", bare))
    return bool(DATE.match(bare)), is_year, bool(NUMBER.fullmatch(bare)) and not is_year


def _shape(name: str) -> str:
    return re.sub(r"\d", "1", name[:80])


class TypeClues:
    """A thing's type is its classes and the properties that it has; failing those, its name."""

    def __init__(self, corpus: Corpus, encoder: SentenceEncoder) -> None:
        self._corpus, targets, schema = corpus, corpus.targets, corpus.graph.schema
        labels = [entity.label for entity in corpus.entities]
        samples = [side for target in targets for side in (target.subjects, target.objects)]
        vectors = encoder.encode([*map(_shape, labels), *(_shape(name) for side in samples for name in side)])
        self._names, *sides = np.split(vectors, np.cumsum([len(labels), *map(len, samples[:-1])]))
        self._usual = unit(np.stack([side.sum(axis=0) for side in sides]))
        self._labels = encoder.encode([plain_label(target.relation) for target in targets])
        self._forms = np.array(list(map(_form, labels)), np.float32).reshape(-1, 3)
        self._usual_forms = np.array(
            [np.mean([*map(_form, t.objects)] or [_form("")], axis=0) for t in targets], np.float32
        )
        self._used = np.array([target.step is not None for target in targets], np.float32)
        self._single = np.array([target.single for target in targets], np.float32)
        self._filled = self._matrix(sorted(corpus.filled), len(targets))
        telling = {
            step for target in targets if target.step is not None for step in (target.step, target.step + 1)
        }
        held = [
            (entity, trait)
            for entity in np.flatnonzero(corpus.nodes >= 0).tolist()
            for trait in schema.traits(corpus.nodes[entity : entity + 1]).tolist()
            if trait in telling or trait >= schema.first_class
        ]
        traits = sorted({trait for _, trait in held})
        columns = {trait: at for at, trait in enumerate(traits)}
        self._traits = self._matrix([(entity, columns[trait]) for entity, trait in held], len(traits))
        self._is_class = np.array([trait >= schema.first_class for trait in traits], np.float32)
        steps = np.array([target.step or 0 for target in targets])
        beside = np.array([schema.likely((t,))[[steps, steps + 1]] for t in traits], np.float32).reshape(
            len(traits), 2, len(targets)
        )
        self._beside: Matrix = beside.swapaxes(0, 1) * self._used
        """For subjects and for objects: the share of the things with each trait that have each relation."""
        self._classed = np.array(
            [
                [t.step is not None and schema.usual_class(t.step + side) is not None for t in targets]
                for side in (0, 1)
            ]
        )

    def _matrix(self, cells: Sequence[tuple[int, int]], columns: int) -> sparse.csr_array:
        rows, places = np.array(cells, np.int64).reshape(-1, 2).T
        return sparse.csr_array(
            (np.ones(len(rows), np.float32), (rows, places)), shape=(len(self._names), columns)
        )

    def clues(self, pairs: Indices) -> dict[str, Matrix]:
        subjects, objects = self._corpus.ends[pairs].T
        filled = self._filled[subjects].toarray()
        found = {
            "in use": self._used,
            "has one": filled,
            "has its only one": filled * self._single**2,
            "object like label": self._names[objects] @ self._labels.T,
            "subject like label": self._names[subjects] @ self._labels.T,
            "object of another form": np.abs(self._forms[objects][:, None] - self._usual_forms).sum(axis=2)
            * self._used,
            "subject is a figure": self._forms[subjects].sum(axis=1, keepdims=True),
            "object is a figure": self._forms[objects].sum(axis=1, keepdims=True),
        }
        for side, (name, entities) in enumerate((("subject", subjects), ("object", objects))):
            traits = self._traits[entities]
            counts = traits.sum(axis=1)[:, None]
            found[f"{name} has a type"] = (counts > 0) * self._used
            found[f"{name} type fits"] = np.sqrt(traits @ self._beside[side] / counts.clip(1))
            found[f"{name} name fits"] = self._names[entities] @ self._usual[side::2].T
        return found

    def possible(self, pairs: Indices) -> Flags:
        """Whether the object is a thing, number or date as the relation needs."""
        objects = self._corpus.ends[pairs, 1]
        is_date, is_year, is_number = self._forms[objects].T > 0
        entities = [self._corpus.entities[at] for at in objects.tolist()]
        is_bare = np.array([" (" not in entity.label for entity in entities], bool)
        allowed = {
            Kind.IRI: np.array([bool(entity.iri) for entity in entities], bool),
            Kind.NUMBER: (is_year | is_number) & is_bare,
            Kind.YEAR: is_year & is_bare,
            Kind.DATE: (is_year | is_date) & is_bare,
        }
        anything = np.ones(len(pairs), bool)
        return np.stack(
            [anything if t.kind is None else allowed.get(t.kind, anything) for t in self._corpus.targets],
            axis=1,
        )

    def wrong_class(self, pairs: Indices) -> Flags:
        """Whether an end has classes, and no member of them has the relation, whose own ends have a class."""
        wrong = np.zeros((len(pairs), len(self._used)), bool)
        for side, entities in enumerate(self._corpus.ends[pairs].T):
            classes = self._traits[entities].multiply(self._is_class).tocsr()
            wrong |= (
                (classes.sum(axis=1) > 0)[:, None] & self._classed[side] & (classes @ self._beside[side] == 0)
            )
        return wrong
