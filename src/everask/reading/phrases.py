"""How the documents word the graph's properties and classes: the two lexicons of Abujabal et al. (2018)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import dropwhile, takewhile

from everask.language.detection import language_of
from everask.language.language import Language
from everask.language.tokens import has_han
from everask.reading.corpus import Corpus
from everask.reading.cues import cues
from everask.reading.facts import Phrase
from everask.reading.mentions import Mention
from everask.reading.patterns import OTHER, Stance, is_content, words_of

_LONGEST, _LEAST_WEIGHT = 5, 0.1


def _joined(words: list[str]) -> str:
    return ("" if all(map(has_han, words)) else " ").join(words)


def _trimmed(between: list[str], language: Language) -> list[str]:
    """ ", who is the head of the" is "head of"."""
    padding = language.auxiliaries | language.determiners | language.relatives | {"and", "also"}
    for _ in range(2):
        between = list(dropwhile(lambda word: word in padding or not word[0].isalpha(), between))[::-1]
    return between


def _relation_phrases(corpus: Corpus) -> Iterator[tuple[str, list[str]]]:
    """Each phrase between a related pair, with the pair's properties."""
    related = defaultdict[frozenset[int], list[str]](list)
    for pair, relation in sorted(corpus.known):
        related[frozenset(corpus.ends[pair].tolist())].append(corpus.targets[relation].relation.name)
    for ends, sightings in zip(corpus.ends.tolist(), corpus.sightings, strict=True):
        for sighting in sightings if frozenset(ends) in related else ():
            between = list(sighting.context.between)
            words = _trimmed(between, language_of(sighting.passage.text))
            is_plain = sighting.context.stance == Stance.STATED and OTHER not in between
            is_first_telling = sighting.forward or not sighting.object.iri
            if (
                is_plain
                and is_first_telling
                and len(words) <= _LONGEST
                and all(map(str.isalpha, words))
                and any(map(is_content, words))
            ):
                yield _joined(words), list(dict.fromkeys(related[frozenset(ends)]))


@cache
def _list_patterns(code: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    others, examples = (
        "|".join(sorted((phrase.replace(" ", r"\s*") for phrase in phrases), key=len, reverse=True))
        for phrases in (cues(code).others, cues(code).examples)
    )
    return re.compile(rf"[,，]?\s*(?:{others})(.+)"), re.compile(rf"(.+?)[,，\s]*(?:{examples})\s*")


def _kind_named(text: str, mention: Mention) -> list[str]:
    """The Y of "X and other Ys" or "Ys such as X" (Hearst 1992)."""
    language = language_of(text)
    others, examples = _list_patterns(language.code)
    if found := others.match(text, mention.end):
        run = list(takewhile(is_content, words_of(found[1])))[:3]
        plurals = [
            at for at, word in enumerate(run) if has_han(word) or language.lexicon.bases(word)[:1] != (word,)
        ]
        return run[: plurals[0] + 1] if plurals else []
    last = list(words_of(found[1])[-1:]) if (found := examples.fullmatch(text, 0, mention.start)) else []
    return [
        word
        for word in last
        if is_content(word)
        and language.lexicon.classes(word)[:1] == "n"
        and (has_han(word) or word.endswith("s"))
    ]


def _class_phrases(corpus: Corpus) -> Iterator[tuple[str, list[str]]]:
    schema = corpus.graph.schema
    for passage in corpus.passages if schema.classes else ():
        for mention in passage.mentions if not passage.carried else ():
            at = corpus.entity_ids[mention.key]
            if corpus.nodes[at] >= 0 and (words := _kind_named(passage.text, mention)):
                singular = (*language_of(passage.text).lexicon.bases(words[-1]), words[-1])[0]
                classes = schema.common_classes(corpus.nodes[at : at + 1])
                yield (
                    _joined([*words[:-1], singular]),
                    [schema.class_info(trait).iri for trait in classes[:1]],
                )


def phrases(corpus: Corpus) -> list[Phrase]:
    """The weight is the share of a phrase's occurrences that go with the IRI, discounted where they are few."""
    totals, counts = Counter[str](), defaultdict[tuple[str, str], float](float)
    for text, iris in (*_relation_phrases(corpus), *_class_phrases(corpus)):
        totals[text] += 1
        for iri in iris:
            counts[text, iri] += 1
    found = [
        Phrase(text, iri, round(count / (totals[text] + 0.5), 3)) for (text, iri), count in counts.items()
    ]
    return sorted(
        (phrase for phrase in found if phrase.weight >= _LEAST_WEIGHT), key=lambda p: (-p.weight, p)
    )
