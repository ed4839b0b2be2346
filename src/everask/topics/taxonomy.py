"""Files of topic paths, and of questions with their topics."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from everask.errors import EveraskError
from everask.text_files import json_records, read_text
from everask.topics.files import Record, csv_records, plain_name

TopicPath = tuple[str, ...]
DEEPEST = 12
SEPARATOR = " > "
_QUESTION = ("question", "questions", "问题", "text", "query", "title", "标题")
_OWNER = ("owner", "owners", "负责人")
_PATH = ("topic", "topics", "category", "categories", "topicpath", "path", "label", "分类", "类别", "主题")
_BELOW = ("subtopic", "subcategory", "subsubtopic", "subsubcategory", "子类")
_LEVELS = [
    (f"level{depth}", f"topic{depth}", f"category{depth}", f"{numeral}级分类")
    for depth, numeral in enumerate("一二三四五六", 1)
]
_TOPIC_COLUMNS = (*_PATH, *(name for names in _LEVELS for name in names))


def as_path(given: object, place: str = "") -> TopicPath:
    """From a sequence of names, or from text such as "Health > Teeth". Empty names at the end are dropped."""
    parts = re.split("[>›＞]", given) if isinstance(given, str) else [] if given is None else given
    try:
        found = list(parts) if not isinstance(parts, int | dict) else [parts]  # type: ignore[call-overload]
    except TypeError:
        found = [parts]
    if not all(isinstance(part, str | int | None) for part in found) or len(found) > DEEPEST:
        raise EveraskError(
            f"{place}{given!r:.80} is not a topic. Give a list of up to {DEEPEST} names, top first."
        )
    names = [
        "" if part is None else " ".join(str(part).encode(errors="replace").decode().split())
        for part in found
    ]
    while names and not names[-1]:
        names.pop()
    if "" in names:
        raise EveraskError(
            f"{place}the topic {SEPARATOR.join(names)!r:.80} skips a level. Fill in every level."
        )
    return tuple(names)


def read_taxonomy(path: Path) -> dict[TopicPath, str | None]:
    """Each topic's path, with its owner if it has one."""
    owners: dict[TopicPath, str | None] = {}
    for place, record in _records(Path(path), "topic", _TOPIC_COLUMNS, "topic,owner"):
        topic, owner = _topic(place, record), str(_first(record, _OWNER) or "").strip() or None
        if not topic:
            raise EveraskError(
                f'{place}: there is no topic. Give each entry a "topic", such as Health > Teeth.'
            )
        if owner and owners.get(topic) not in (None, owner):
            raise EveraskError(
                f"{place}: {SEPARATOR.join(topic)} already belongs to {owners[topic]}. Keep one."
            )
        owners[topic] = owner or owners.get(topic)
    return owners


def check_labels(labels: Iterable[TopicPath], taxonomy: Iterable[TopicPath], path: Path) -> None:
    """A slip in a label would otherwise become a topic of its own."""
    known = {topic[:depth] for topic in taxonomy for depth in range(len(topic) + 1)}
    if strays := sorted(set(labels) - known):
        listed = "; ".join(SEPARATOR.join(stray) for stray in strays[:10])
        raise EveraskError(
            f"{path} has topics that the taxonomy lacks: {listed}. Correct them, or add them to it."
        )


def read_questions(path: Path) -> tuple[list[str], list[TopicPath]]:
    """A question with no topic has an empty path."""
    questions, topics = [], []
    for place, record in _records(path, "question", _QUESTION, "question,topic"):
        question = _first(record, _QUESTION)
        if not isinstance(question, str) or not question.strip():
            raise EveraskError(f'{place}: there is no question. Give each entry a "question".')
        questions.append(" ".join(question.split()))
        topics.append(_topic(place, record))
    return questions, topics


def _records(path: Path, noun: str, needed: tuple[str, ...], sample: str) -> list[Record]:
    text, suffix = read_text(path), path.suffix.lower()
    if suffix in (".csv", ".tsv"):
        records = list(csv_records(text, path, needed, (*_TOPIC_COLUMNS, *_OWNER), sample))
    elif suffix in (".json", ".jsonl", ".ndjson"):
        records = list(_json_entries(text, path, noun))
    elif suffix == ".txt":
        lines = enumerate(text.splitlines(), 1)
        records = [(f"{path}, line {number}", {noun: line}) for number, line in lines if line.strip()]
    else:
        raise EveraskError(f"{path} is not a CSV, TSV, JSONL or TXT file. Save it as one of those.")
    if not records:
        raise EveraskError(f"{path} holds no {noun}s. Check that it is the right file, saved as UTF-8.")
    return records


def _json_entries(text: str, path: Path, noun: str) -> Iterator[Record]:
    if noun == "topic" and re.search(r'"\]\s*\n\s*\[', text):  # a path on each line, not lists of entries
        text = re.sub(r"(?m)^.*\S", r"[\g<0>]", text)
    for place, value in json_records(text, path):
        yield (
            place,
            {plain_name(name): v for name, v in value.items()} if isinstance(value, dict) else {noun: value},
        )


def _first(record: dict[str, Any], names: tuple[str, ...]) -> Any:
    return next((record[name] for name in names if name in record), None)


def _topic(place: str, record: dict[str, Any]) -> TopicPath:
    """From a column for each level, or one for the whole path."""
    if any(name in record for name in _LEVELS[0]):
        return as_path([_first(record, names) for names in _LEVELS], f"{place}: ")
    top = as_path(_first(record, _PATH), f"{place}: ") or ("",)
    return as_path([*top, *(record[name] for name in _BELOW if name in record)], f"{place}: ")
