"""The words of a schema, and how strongly any other word calls each of them to mind."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import OSA

from everask.engines.graph import arrays, rdf
from everask.engines.graph.graph import Graph
from everask.engines.graph.names import typos_allowed
from everask.engines.graph.schema import ClassInfo, PropertyInfo
from everask.engines.graph.store import Kind
from everask.language.glossary import glossary
from everask.language.labels import Label, read_label
from everask.language.language import Language, chinese
from everask.language.tokens import has_han, is_han, words
from everask.models.encoder import Vectors, shared_encoder
from everask.progress import Progress

Strengths = NDArray[np.float32]
_SAME_STEM, _COMPOUND, _SHORTENED, _SKELETON, _CONTRAST = 0.92, 0.75, 0.75, 0.55, 0.1
_ALIAS, _CONTEXT, _COMMENT = 0.95, 0.6, 0.5
_SAMPLE_VALUES, _SYNONYM = 4, 0.85


class Recall(NamedTuple):
    """What a word calls to mind, for each of the schema's words."""

    strengths: Strengths
    converse: frozenset[int]


def _labels(info: PropertyInfo | ClassInfo, language: Language) -> list[Label]:
    """Ids such as P569 name nothing where there is a real label."""
    names = [info.label, *(name for name in info.aliases[:8] if not re.search(r"\d", name))]
    usage = (info.kind > Kind.BLANK, info.among_peers) if isinstance(info, PropertyInfo) else ()
    return [
        label for name in names if (label := read_label(name, language, *usage)).content or name == info.label
    ]


def _phrases(label: Label, language: Language) -> Iterator[str]:
    """The label's word pairs that the thesaurus knows as one."""
    lexicon = language.lexicon
    bases = [(*lexicon.bases(word), word)[0] for word in words(label.text)]
    return (phrase for pair in pairwise(bases) if lexicon.relatives(phrase := "_".join(pair)))


def _word_groups(info: PropertyInfo | ClassInfo, language: Language) -> list[tuple[float, Sequence[str]]]:
    """Each name of a slot as its words, with how much it counts. Stray words are groups of one."""
    labels = _labels(info, language)
    described = glossary().words(info.comment[:60]) if has_han(info.comment) else words(info.comment)[:20]
    comment = [word for word in described if word not in language.function | language.light]
    return [
        *((1 if label is labels[0] else _ALIAS, label.content or [""]) for label in labels),
        *((_ALIAS, [phrase]) for label in labels for phrase in _phrases(label, language)),
        *((_CONTEXT, [word]) for label in labels for word in label.context),
        *((_COMMENT, [word]) for word in comment),
    ]


def _sample_values(graph: Graph, step: int) -> str:
    ends = graph.store.sources(step ^ 1)
    numeric = step % 2 == 0 and graph.schema.properties[step // 2].kind > Kind.TEXT
    if numeric or graph.schema.mediated[step] > 0.5 or not graph.schema.properties[step // 2].askable:
        return ""
    labels = (graph.labels.term(node).label[:30] for node in arrays.sample(ends, _SAMPLE_VALUES).tolist())
    return ", ".join(label for label in labels if not has_han(label) or label in glossary())


def _identifies(label: Label, language: Language) -> bool:
    """Whether it ends in a word such as id."""
    return any("".join(label.content[-1:]) in each.cues["identifier"] for each in (language, chinese()))


def _spells_name(graph: Graph, step: int) -> bool:
    """Whether a property only repeats the name that its subjects are shown by, as a row's key does."""
    subjects = arrays.sample(graph.store.sources(step), 5)
    if (
        not graph.schema.properties[step // 2].askable
        or graph.schema.usual_class(step) is None
        or graph.schema.branches(step)
    ):
        return False
    values = graph.store.edges(subjects, step)[1].tolist()
    return all(
        words(graph.labels.term(s).label) == words(graph.store.text(v))
        for s, v in zip(subjects.tolist(), values, strict=True)
    )


def vector_of(text: str) -> Vectors:
    """The encoder knows English, so Chinese goes through its glosses."""
    return shared_encoder().encode(glossary().in_english(text) if has_han(text) else text)


def write_vocabulary(folder: Path, graph: Graph, language: Language, progress: Progress) -> None:
    schema, lexicon = graph.schema, language.lexicon
    infos: list[PropertyInfo | ClassInfo] = [*schema.properties, *schema.classes]
    slots = [_word_groups(info, language) for info in infos]
    groups = [group for slot in slots for group in slot]
    ids = {
        word: index for index, word in enumerate(dict.fromkeys(word for _, group in groups for word in group))
    }
    named = {word for factor, group in groups for word in group if factor > _COMMENT and "_" not in word}
    labels = [_labels(info, language)[0] for info in infos]
    texts = {
        "word_vectors": [word if word in named else "" for word in ids],
        "slot_vectors": [" ".join([*dict.fromkeys(label.context), label.text])[:200] for label in labels],
        "value_vectors": [_sample_values(graph, step) for step in range(schema.first_class)],
    }
    wanted = list({text for group in texts.values() for text in group} - {""})
    vectors = {"": np.zeros_like(vector_of("a"))}
    with ThreadPoolExecutor() as pool:
        for done, (text, vector) in enumerate(zip(wanted, pool.map(vector_of, wanted), strict=True)):
            vectors[text] = vector
            progress("Reading the schema's words", done / len(wanted))
    stacked = {name: np.array([vectors[text] for text in group]) for name, group in texts.items()}
    slot_of = _slot_of(graph)
    company = np.zeros_like(stacked["value_vectors"])
    for step in range(schema.first_class):
        beside = schema.beside(step ^ 1)
        company[step] = (
            np.fromiter(beside.values(), np.float32) @ stacked["slot_vectors"][slot_of[list(beside)]]
        )
    end_classes = [schema.usual_class(step ^ 1) for step in range(schema.first_class)]
    arrays.save(
        folder,
        **stacked,
        company_vectors=company / np.maximum(np.linalg.norm(company, axis=1, keepdims=True), 1e-6),
        key_steps=np.array(
            [step for step in range(0, schema.first_class, 2) if _spells_name(graph, step)], np.int64
        ),
        identifiers=np.array(
            [s for s in range(schema.first_class) if _identifies(labels[s // 2], language)], np.int64
        ),
        end_classes=np.array([-1 if trait is None else trait for trait in end_classes]),
        group_words=np.array([ids[word] for _, group in groups for word in group]),
        group_factors=np.array([factor for factor, _ in groups], np.float32),
        group_starts=np.cumsum([0, *(len(group) for _, group in groups)]),
        slot_starts=np.cumsum([0, *map(len, slots)]),
    )
    stored = [
        [word, _glosses(word, language) if is_han(word) else lexicon.bases(word), lexicon.stem(word)]
        for word in ids
    ]
    (folder / "vocabulary.json").write_text(json.dumps(stored), encoding="utf-8")


def _glosses(word: str, language: Language) -> dict[str, float]:
    """The English base forms for a Chinese word, with how far each can be trusted."""
    found: dict[str, float] = {}
    for gloss, trust in reversed(glossary().meanings(word)):
        parts = [
            (*language.lexicon.bases(part), part)[0]
            for part in gloss.split()
            if part not in language.function
        ]
        found |= {part: max(trust * 0.8 ** (len(parts) - 1), found.get(part, 0)) for part in parts}
    return found


def _slot_of(graph: Graph) -> NDArray[np.int64]:
    properties, classes = len(graph.schema.properties), len(graph.schema.classes)
    return np.concatenate([np.arange(2 * properties) // 2, properties + np.arange(classes)])


def _abbreviates(short: str, word: str) -> float:
    if len(short) < 3 or short[0] != word[0]:
        return 0
    letters = iter(word)
    return _SHORTENED if word.startswith(short) else _SKELETON * all(letter in letters for letter in short)


class Vocabulary:
    """A *slot* is a property or class; both steps along a property share one."""

    def __init__(self, folder: Path, graph: Graph, language: Language) -> None:
        self.language, self._graph = language, graph
        stored = json.loads((folder / "vocabulary.json").read_text(encoding="utf-8"))
        self.word_ids = {word: index for index, (word, _, _) in enumerate(stored)}
        self._by_base: defaultdict[str, list[int]] = defaultdict(list)
        self._by_gloss: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
        self._by_character: defaultdict[str, list[int]] = defaultdict(list)
        self._by_stem: defaultdict[str, list[int]] = defaultdict(list)
        for index, (word, bases, stem) in enumerate(stored):
            self._by_stem[stem].append(index)
            for base in [word] if is_han(word) else {word, *bases}:
                self._by_base[base].append(index)
            for gloss, trust in bases.items() if is_han(word) else ():
                self._by_gloss[gloss].append((index, trust))
            for character in set(word) if is_han(word) else ():
                self._by_character[character].append(index)
        self._words: list[str] = list(self.word_ids)
        self._coined = [
            word
            for word, bases, _ in stored
            if word.isalpha() and word.isascii() and (not bases or len(word) < 5)
        ]
        self._word_vectors: Vectors = arrays.load(folder, "word_vectors")
        self.slot_vectors: Vectors = arrays.load(folder, "slot_vectors")
        self.value_vectors: Vectors = arrays.load(folder, "value_vectors")
        """For each step, a few of the names that it leads to."""
        self.company_vectors: Vectors = arrays.load(folder, "company_vectors")
        """For each step, everything else that is said of its ends: a stand-in for their class."""
        self.end_classes: NDArray[np.int64] = arrays.load(folder, "end_classes")
        self._group_words, self._group_factors, self._group_starts, self._slot_starts = (
            arrays.load(folder, name)
            for name in ("group_words", "group_factors", "group_starts", "slot_starts")
        )
        self._group_sizes = np.diff(self._group_starts).astype(np.float32)
        self.key_steps = frozenset(arrays.load(folder, "key_steps").tolist())
        ids = arrays.load(folder, "identifiers").tolist()
        self.identifiers = [step for step in ids if graph.schema.properties[step // 2].kind == Kind.NUMBER]
        self.typing = graph.traits_of(rdf.TYPE)
        self.slot_of = _slot_of(graph)
        self.light_words = [index for word, index in self.word_ids.items() if word in language.light]
        self._spellings = [word for word in self.word_ids if word.isalpha()]
        self._everyday = [
            *sorted(language.function),
            *sorted(language.light),
            *language.lexicon.everyday_words,
        ]
        self.labels = lru_cache(None)(self._labels)
        self.recall = lru_cache(5_000)(self._recall)
        self.is_figure = lru_cache(None)(self._is_figure)
        self.is_a = lru_cache(None)(self._is_a)

    def _labels(self, trait: int) -> list[Label]:
        schema = self._graph.schema
        info = schema.properties[trait // 2] if trait < schema.first_class else schema.class_info(trait)
        return _labels(info, self.language)

    def knows(self, word: str) -> bool:
        """Whether the schema or a name has this very word."""
        return word in self.word_ids or len(self._graph.names.containing(word)) > 0

    def _is_figure(self, step: int) -> bool:
        """Whether it leads to numbers or dates that can be ranked and compared."""
        schema = self._graph.schema
        leads_to_figures = (
            step < schema.first_class
            and step % 2 == 0
            and Kind.NUMBER <= schema.properties[step // 2].kind <= Kind.DATE
        )
        return (
            leads_to_figures
            and step not in self.key_steps
            and not (
                schema.properties[step // 2].objects == schema.properties[step // 2].count
                and _identifies(self.labels(step)[0], self.language)
            )
        )

    def in_schema(self, word: str) -> bool:
        return word in self.word_ids

    def is_name(self, text: str) -> bool:
        return bool(self._graph.names.spelled([text]))

    def respell(self, word: str) -> str | None:
        """What an unknown word was meant to be, unless the data has it."""
        if self.knows(word):
            return None
        slips = typos_allowed(word)
        found = process.extractOne(word, self._spellings, scorer=OSA.distance, score_cutoff=slips)
        if not found and not self._graph.names.near(word):
            everyday = self._everyday if len(word) > 4 else self._everyday[: len(self.language.function)]
            found = process.extractOne(word, everyday, scorer=OSA.distance, score_cutoff=min(slips, 1))
        return found[0] if found else None

    def by_trait(self, strengths: Strengths, said: Strengths) -> Strengths:
        """From a column for each of the schema's words to a row for each trait.

        One word of a name counts for less unless its other words are `said` too.
        """
        whole = np.add.reduceat(said[self._group_words], self._group_starts[:-1]) / self._group_sizes
        best = np.maximum.reduceat(strengths.T[self._group_words], self._group_starts[:-1])
        share = np.minimum(whole / np.maximum(best.max(axis=1, initial=0), 1e-3), 1)
        best *= (self._group_factors * (0.4 + 0.6 * share))[:, None]
        found: Strengths = np.maximum.reduceat(best, self._slot_starts[:-1])[self.slot_of]
        return found

    def _recall(self, word: str, by_meaning: bool) -> Recall:
        """`word` may be a phrase joined by _. The encoder is asked only if `by_meaning`."""
        if is_han(word):
            return self._recall_chinese(word, by_meaning)
        lexicon = self.language.lexicon
        bases = lexicon.bases(word) or (word,)
        strengths, converse = np.zeros(len(self.word_ids), np.float32), set[int]()
        relatives = [item for base in bases for item in lexicon.relatives(base).items()]
        for other, relative in sorted(relatives, key=lambda item: item[1]):
            for index in self._by_base.get(other, ()):
                strengths[index] = relative.strength
                (converse.add if relative.converse else converse.discard)(index)
        for other, strength in [
            *((base, 1.0) for base in bases),
            *((other, r.strength * 0.9) for other, r in relatives),
        ]:
            for index, trust in self._by_gloss.get(other, ()):
                strengths[index] = max(strengths[index], strength * trust)
        if by_meaning:
            alike = self._alike(word)
            contrasts = [other for base in bases for other in lexicon.contrasts(base)]
            modifying = self.language.cues["modifying"]
            contrasts += [
                bases[0][cut:]
                for cut in range(2, 6)
                if bases[0][:cut] in modifying and len(bases[0]) > cut + 3
            ]
            opposed = [
                index
                for other in contrasts
                for index in self._by_base.get(other, ())
                if index not in converse
            ]
            strengths[:] = np.maximum(strengths, alike) + 0.15 * np.minimum(strengths, alike)
            strengths[opposed] = np.minimum(strengths[opposed], _CONTRAST)
        for indices, strength in self._spelled_alike(word, bases):
            strengths[indices] = np.maximum(strengths[indices], strength)
            converse.difference_update(indices if strength >= _SAME_STEM else ())
        return Recall(strengths, frozenset(converse))

    def _alike(self, word: str) -> Strengths:
        alike: Strengths = np.clip((self._word_vectors @ vector_of(word) - 0.3) / 0.6, 0, 0.8)
        return alike

    def _recall_chinese(self, word: str, by_meaning: bool) -> Recall:
        """By its glosses; and for a Chinese schema, by synonyms and shared characters."""
        strengths, converse = np.zeros(len(self.word_ids), np.float32), set[int]()
        for gloss, trust in _glosses(word, self.language).items():
            recall = self.recall(gloss, False)
            converse ^= {i for i in recall.converse ^ converse if recall.strengths[i] * trust > strengths[i]}
            np.maximum(strengths, recall.strengths * trust, out=strengths)
        if by_meaning and word in glossary():
            np.maximum(strengths, 0.85 * self._alike(word), out=strengths)
        in_chinese = [index for other in glossary().synonyms(word) for index in self._by_base.get(other, ())]
        strengths[in_chinese] = np.maximum(strengths[in_chinese], _SYNONYM)
        shared = Counter(index for character in set(word) for index in self._by_character.get(character, ()))
        for index, count in shared.items():
            other = self._words[index]
            overlap = 2 * count / (len(word) + len(other))
            spelled = (
                1
                if other == word
                else 0.55 + 0.4 * overlap
                if word in other or other in word
                else 0.85 * overlap
            )
            strengths[index] = min(
                max(strengths[index], spelled) + 0.15 * min(strengths[index], spelled), max(spelled, 0.95)
            )
            if (
                word[0] != other[0]
                and word[0] in chinese().cues["period"]
                and other[0] in chinese().cues["period"]
            ):
                strengths[index] = _CONTRAST  # yearly pay is not monthly pay
        return Recall(strengths, frozenset(converse))

    def _spelled_alike(self, word: str, bases: tuple[str, ...]) -> Iterator[tuple[list[int], float]]:
        lexicon = self.language.lexicon
        for base in {word, *bases}:
            yield self._by_base.get(base, []), 1
            yield self._by_stem.get(lexicon.stem(base), []), _SAME_STEM
        if not word.isalpha():
            return
        for cut in range(3, len(bases[0]) - 3):
            halves = bases[0][:cut], bases[0][cut:]
            if (
                all(lexicon.frequency(half) > 1 for half in halves)
                and halves[0] not in self.language.cues["modifying"]
            ):
                yield from ((self._by_base.get(half, []), _COMPOUND) for half in halves)
        for coined in self._coined:
            if not lexicon.frequency(coined) and (strength := _abbreviates(coined, word)):
                yield [self.word_ids[coined]], strength
            elif len(word) > 3 and (coined.startswith(bases[0]) or coined.endswith(bases[0])):
                yield [self.word_ids[coined]], _COMPOUND

    def _is_a(self, trait: int, kind: str) -> tuple[float, float]:
        """Whether a class, or a step's ends, are people or places: by their noun, and by their names."""
        schema, language = self._graph.schema, self.language
        is_step = trait < schema.first_class
        traits = [trait] if not is_step or trait % 2 == 0 else []
        traits += [
            t
            for t, share in schema.beside(trait ^ is_step).items()
            if t >= schema.first_class and share > 0.5
        ]
        heads = [label.content[-1] for t in traits for label in self.labels(t)[:1] if label.content]
        categories = language.categories[kind]
        by_noun = max((categories.get(language.lexicon.category(head), 0) for head in heads), default=0)
        by_names = self.value_vectors[trait] @ vector_of(language.samples[kind]) if is_step else 0.25
        return by_noun, float(by_names)
