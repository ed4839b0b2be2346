"""The `Select`s that lessons propose for a question."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from everask.answering.analysis import Analysis
from everask.answering.memory.anchoring import Anchoring
from everask.answering.memory.select_templates import SelectTemplate, Slots, filled, masked, wording
from everask.answering.memory.similarity import FormIndex, Mixture
from everask.query.relational import Select

_EXACT, _SIMILAR, _UNRELATED = 0.97, 0.75, 0.6
_NEIGHBOURS, _LATEST, _MOST_PROPOSED = 8, 20, 8


class Recalled(NamedTuple):
    select: Select
    strength: float
    """Up to 0.97 for an exact template, and up to 0.75 for a similar question. Rejections lower it."""
    is_exact: bool
    """Whether the question is a lesson's, but for its values, numbers and periods."""


class SelectBank:
    def __init__(self, index: FormIndex, anchoring: Anchoring) -> None:
        self._index, self._anchoring = index, anchoring
        self._by_wording: defaultdict[tuple[str, ...], list[SelectTemplate]] = defaultdict(list)
        self._by_form: defaultdict[int, list[SelectTemplate]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._by_form)

    def add(self, template: SelectTemplate) -> None:
        self._by_wording[template.wording].append(template)
        if template.weight > 0:
            self._by_form[self._index.add(template.form)].append(template)

    def confirmed(self) -> Iterator[tuple[SelectTemplate, float]]:
        """The latest template of each wording that has a slot, with the number of lessons behind it."""
        for templates in self._by_wording.values():
            if (own := [template for template in templates if template.weight > 0]) and own[-1].slots:
                yield own[-1], sum(template.weight for template in own)

    def recalled(self, analysis: Analysis, mixture: Mixture) -> list[Recalled]:
        """The strongest first. Each fits today's data."""
        if not self:
            return []
        slots, found = Slots(analysis, self._anchoring.cells), dict[Select, Recalled]()
        support, against = defaultdict[Select, float](float), defaultdict[Select, float](float)
        is_exact: dict[Select, bool] = {}
        for select, weight, fits in self._of_same_wording(analysis.question.text, slots):
            (support if weight > 0 else against)[select] += abs(weight)
            is_exact[select] = is_exact.get(select, False) or (fits and weight > 0)
        for select, weight in support.items():
            strength = (_EXACT if is_exact[select] else _SIMILAR) * weight / max(weight + against[select], 1)
            found[select] = Recalled(select, strength, is_exact[select])
        for select, likeness in self._of_similar(analysis, mixture, slots):
            found.setdefault(select, Recalled(select, _SIMILAR * likeness / (1 + against[select]), False))
        return sorted(found.values(), key=lambda recalled: -recalled.strength)[:_MOST_PROPOSED]

    def _of_same_wording(self, question: str, slots: Slots) -> Iterator[tuple[Select, float, bool]]:
        """With its template's weight, and whether each value is beyond doubt. A wording's latest come first."""
        said = wording(question)
        for pieces, templates in self._by_wording.items():
            alignments = list(slots.alignments(templates[0])) if all(p in said for p in pieces) else []
            for template in templates[::-1][:_LATEST] if alignments else ():
                for spans in alignments:
                    fillings = [f for f in map(slots.filling, template.slots, spans) if f]
                    is_whole = len(fillings) == len(spans)
                    if is_whole and isinstance(
                        s := self._anchoring.usable(filled(template, fillings)), Select
                    ):
                        yield s, template.weight, not any(f.field or f.is_shared for f in fillings)
                        break

    def _of_similar(
        self, analysis: Analysis, mixture: Mixture, slots: Slots
    ) -> Iterator[tuple[Select, float]]:
        for form, similarity in self._index.nearest(masked(analysis), mixture)[:_NEIGHBOURS]:
            for template in self._by_form[form][::-1][:2] if similarity > _UNRELATED else ():
                fillings = slots.loosely(template)
                select = None if fillings is None else self._anchoring.usable(filled(template, fillings))
                if isinstance(select, Select):
                    yield select, min(similarity, 1) * template.weight
