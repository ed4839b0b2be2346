"""How much was asked and learned, day by day."""

from dataclasses import dataclass
from datetime import date, timedelta

from everask.answering.memory import Memory
from everask.journal import Lesson
from everask.journal.questions import Day


@dataclass(frozen=True)
class Activity:
    date: str
    """In UTC."""
    asked: int
    confident: int
    judged: int
    """Replies that got feedback."""
    confirmed: int
    """Replies whose first reading was confirmed."""
    lessons: int
    """In force by the end of the day."""
    templates: int
    """Learned from those lessons."""


def activity(days: list[Day], lessons: list[Lesson], memory: Memory) -> list[Activity]:
    """Every day from the first question or lesson to the last, quiet ones included."""
    asked, taught = {day.date: day for day in days}, dict[str, list[Lesson]]()
    for lesson in lessons:
        taught.setdefault(lesson.given[:10], []).append(lesson)
    dates = [date.fromisoformat(text) for text in (*asked, *taught)]
    found, templates, count = list[Activity](), set[object](), 0
    for offset in range((max(dates) - min(dates)).days + 1) if dates else ():
        text = (min(dates) + timedelta(offset)).isoformat()
        for lesson in taught.get(text, ()):
            count += 1
            if lesson.kind != "topic":
                digest = memory.digests[lesson.id]
                templates.update(template for template, _ in memory.templates_of(digest))
                templates.update(t.wording for t in digest.selects if t.weight > 0 and t.slots)
        found.append(Activity(*asked.get(text, Day(text, 0, 0, 0, 0)), count, len(templates)))
    return found
