"""Taking lessons from users: clicks, typed answers and files of examples."""

import getpass
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cached_property
from uuid import uuid4

from everask.answering.analysis import check_length
from everask.answering.answerer import Answerer
from everask.answering.followups import dangling
from everask.answering.memory import question_key
from everask.answering.memory.anchoring import Lost
from everask.answering.memory.answers import AnyResult, fit_of
from everask.answering.replies.conditions import Edit
from everask.answering.replies.reply import Reply
from everask.answering.replies.select_conditions import conditions_of
from everask.engines.graph.user_sparql import SparqlRunner
from everask.errors import EveraskError, NotFound, Unavailable
from everask.examples import Example
from everask.journal import Asked, Journal, Lesson
from everask.language.detection import language_of
from everask.learning.activity import Activity, activity
from everask.learning.definitions import chosen_meaning, meanings
from everask.learning.history import Historian, History, Outcome
from everask.learning.learner import Learner, in_force
from everask.learning.open_questions import OpenQuestions
from everask.learning.selects import translated
from everask.learning.unanchored import Unanchored
from everask.progress import Progress, silent
from everask.query import codec
from everask.query.codec import AnyQuery
from everask.query.relational import Select

_MOST_EXPORTED_ANSWERS, _LONGEST_TERM = 200, 6


def named(user: str | None) -> str | None:
    """The login name, unless another is given."""
    try:
        return user or os.environ.get("EVERASK_USER") or getpass.getuser()
    except (KeyError, OSError):
        return None


class Receipt:
    """A click that is safe on disk. What follows from it is worked out when first read."""

    def __init__(self, lesson: Lesson, teacher: "Teacher") -> None:
        self.lesson, self._teacher = lesson, teacher

    @cached_property
    def outcome(self) -> Outcome:
        return self._teacher.outcomes([self.lesson])[0]

    @cached_property
    def second_round(self) -> Reply | None:
        """The reply that the question gets now, after a clarification or "none is right"; else None.

        After "none is right" it has other candidates, from more similar questions and a wider search.
        """
        if self.lesson.kind not in ("rejected", "defined"):
            return None
        return self._teacher.ask_again(self.lesson)


class Teacher:
    def __init__(self, answerer: Answerer, journal: Journal, loaded: str) -> None:
        """`loaded` is when the answerer's data was, as the journal writes a time."""
        self._answerer, self._journal, self._anchoring = answerer, journal, answerer.anchoring
        self.loaded = loaded
        journal.add_anchors(lambda lessons: Unanchored(answerer, lessons, loaded))
        self.learner = Learner(answerer, journal)
        self.open_questions = OpenQuestions(answerer, journal, self.learner)
        self.learns_from_itself = False

    def ask(self, question: str, user: str | None, after: str | None = None, repeated: bool = False) -> Reply:
        """A `repeated` question is not counted as asked."""
        question = _storable(question)
        with self.learner.lock:
            self.learner.catch_up()
            try:
                earlier = None if after is None else self._journal.questions.find(after)
                reply = self._follow_up(question, earlier) if earlier else self._answerer.ask(question)
            except Unavailable:
                # Or feedback on "my last question" would go to the one before.
                self._journal.questions.record(
                    Asked(uuid4().hex, question, []), False, named(user), repeated=True
                )
                raise
            question = reply.question
            queries = [self._stored(c.query, question, result=c.result) for c in reply.candidates]
        self._journal.questions.record(
            Asked(reply.id, question, queries), reply.confident, named(user), repeated
        )
        if self.learns_from_itself and reply.confident and question_key(question) not in self.learner.lessons:
            self._journal.lessons.add(
                [Lesson("own", question, queries=queries[:1], user="everask", reply=reply.id)]
            )
        return reply

    def ask_again(self, lesson: Lesson) -> Reply:
        """The question of the reply that the lesson came from; a definition is kept under its term."""
        is_term = lesson.kind == "defined"
        question = self._journal.questions.find(lesson.reply).text if is_term else lesson.question
        return self.ask(question, lesson.user, repeated=True)

    def _stored(self, query: AnyQuery, *texts: str, result: AnyResult = None) -> str:
        return self._anchoring.stored(query, [*texts, *self._answerer.memory.terms.dated_texts()], result)

    def _follow_up(self, question: str, earlier: Asked) -> Reply:
        """It goes on from the reading that the user settled on, if that was not the first."""
        memory = self._answerer.memory
        settled = filter(None, map(memory.best_query, memory.by_question.get(question_key(earlier.text), [])))
        meant = next(settled, None) or next(iter(earlier.queries), None)
        # The reply's own record of that reading also says which thing it gave.
        meant = next(
            (own for own in earlier.queries if meant and codec.loads(own) == codec.loads(meant)), meant
        )
        try:
            query = self._anchoring.meant_by_follow_up(meant) if meant else None
        except Lost as lost:
            reply, language = self._answerer.follow_up(question, earlier.text, None), language_of(question)
            if not dangling(self._answerer.analyse(question)) and reply.question == question:
                return reply
            cause = Lost("withheld") if self._journal.withheld.is_used_by(meant) else lost
            reason = language.doubts["reply_lost"].format(x=cause.in_words(language))
            return replace(reply, reason=reason, wants_feedback=True)
        return self._answerer.follow_up(question, earlier.text, query)

    def define(self, term: str, meaning: str, user: str | None) -> Outcome:
        with self.learner.lock:
            self.learner.catch_up()
            if not 0 < len(self._answerer.analyse(term).question.words) <= _LONGEST_TERM:
                raise EveraskError(f'The term "{term[:40]}" must have from 1 to {_LONGEST_TERM} words.')
            stored = [self._stored(query, meaning) for query in meanings(meaning, self._answerer)]
        lesson = Lesson("defined", term, [meaning], queries=stored, user=named(user))
        return self.outcomes(self._journal.lessons.add([lesson]))[0]

    def definition_from(self, reply: str | None, choice: int, user: str | None) -> Lesson:
        """The answer to a reply's clarification: its term means what this candidate takes it for."""
        asked = self._journal.questions.find(reply, user := named(user))
        queries = [self.query_of(asked, at) for at in range(len(asked.queries))]
        with self.learner.lock:
            self.learner.catch_up()
            term, label, meant = chosen_meaning(asked.text, queries, choice, self._answerer)
            stored = [self._stored(query, label) for query in meant]
        return Lesson("defined", term, [label], queries=stored, user=user, reply=asked.id)

    def feedback(self, lesson: Lesson) -> Receipt:
        return Receipt(self._journal.lessons.add([lesson])[0], self)

    def approve(self, suggestion: str) -> Receipt:
        return Receipt(self._journal.suggestions.approve(suggestion), self)

    def query_of(self, asked: Asked, choice: int) -> AnyQuery:
        if not 0 <= choice < len(asked.queries):
            raise EveraskError(
                f'The reply to "{asked.text}" has {len(asked.queries)} candidates. Pick one of them.'
            )
        try:
            return self._anchoring.followed(asked.queries[choice])
        except Lost as lost:
            raise EveraskError(
                f'The data has changed since "{asked.text}" was asked. Ask it again.'
            ) from lost

    def _rejected(self, asked: Asked) -> list[str]:
        """If the data was loaded again meanwhile, today's answers are not those that the user saw."""
        snapshots = {anchors.snapshot for anchors in map(codec.anchors_of, asked.queries) if anchors}
        is_stale = asked.asked <= self.loaded and snapshots != {self._answerer.graph.folder.name}
        return asked.queries if is_stale else list(map(self._anchoring.as_rejected, asked.queries))

    def _giving(self, answers: Sequence[str], asked: Asked) -> list[str]:
        """The reply's first `Select` that gives just these answers."""
        for stored in filter(codec.is_select, asked.queries):
            with suppress(EveraskError):  # it is lost or too large by now, and other queries may fit
                select = self._anchoring.followed(stored)
                if isinstance(select, Select) and fit_of(self._answerer.run(select), answers) > 0.99:
                    return [stored]
        return []

    def lesson_from(
        self,
        reply: str | None,
        choice: int | None,
        answers: Sequence[str] | None,
        user: str | None,
        edit: Edit | None = None,
    ) -> Lesson:
        asked = self._journal.questions.find(reply, user := named(user))
        if choice is not None and answers is not None:
            raise EveraskError("Feedback gave both a candidate and answers. Give one of them.")
        if choice is None and edit:
            raise EveraskError("Feedback changed a condition but named no candidate. Give its index too.")
        if answers is not None:
            texts = _texts(answers)
            return Lesson("typed", asked.text, texts, None, self._giving(texts, asked), user, asked.id)
        if choice is None:
            return Lesson("rejected", asked.text, queries=self._rejected(asked), user=user, reply=asked.id)
        query, stored = self.query_of(asked, choice), asked.queries[choice]
        if edit:
            with self.learner.lock:
                query = conditions_of(query, self._answerer, language_of(asked.text)).edited(edit)
                stored = self._stored(query, edit.to or "", asked.text)
        return Lesson("edited" if edit else "picked", asked.text, queries=[stored], user=user, reply=asked.id)

    def try_queries(self, examples: Iterable[Example]) -> None:
        """Refuse the first query that fails, before anything is stored."""
        with closing(SparqlRunner(self._answerer.graph.folder)) as runner:
            for example in examples:
                try:
                    if example.sql:
                        translated(_storable(example.sql), _storable(example.question), self._answerer)
                    if example.sparql:
                        self.learner.sparql_results[example.sparql] = runner.answers(example.sparql)
                except EveraskError as error:
                    why = str(error).removesuffix(".")
                    raise EveraskError(f'"{example.question[:80]}" was not taught: {why}.') from error

    def teach(self, examples: Iterable[Example], user: str | None, progress: Progress) -> list[Outcome]:
        lessons = [_lesson(example, named(example.user or user)) for example in examples]
        unanchored = Unanchored(self._answerer, lessons, None)
        anchored = [replace(x, queries=unanchored.queries(x) or self._translated(x)) for x in lessons]
        return self.outcomes(self._journal.lessons.add(anchored), progress)

    def _translated(self, lesson: Lesson) -> list[str]:
        """SQL that is refused stays in the lesson, whose outcome says why, and is tried again on new data."""
        with suppress(EveraskError):
            if lesson.sql and lesson.kind == "example":
                return [translated(lesson.sql, lesson.question, self._answerer)]
        return []

    def outcomes(self, lessons: Sequence[Lesson], progress: Progress = silent) -> list[Outcome]:
        with self.learner.lock:
            self.learner.catch_up(progress)
            return list(map(Historian(self._answerer).outcome, lessons))

    def _on_topics(self) -> list[Lesson]:
        return _by_age(in_force(self._journal.lessons.since(topics=True)).values())

    def topic_lessons(self) -> list[Lesson]:
        """Those in force, oldest first."""
        return [lesson for lesson in self._on_topics() if not self.learner.is_withheld(lesson)]

    def _in_force(self, progress: Progress) -> list[Lesson]:
        self.learner.catch_up(progress)
        return _by_age([*self.learner.lessons.values(), self._on_topics()])

    def _standing(self, progress: Progress) -> list[Lesson]:
        return [lesson for lesson in self._in_force(progress) if not self.learner.is_withheld(lesson)]

    def count_withheld(self) -> int:
        with self.learner.lock:
            return sum(map(self.learner.is_withheld, self._in_force(silent)))

    def history(self, progress: Progress) -> History:
        with self.learner.lock:
            return Historian(self._answerer).history(self._standing(progress), self.count_withheld())

    def latest(self, size: int, before: int | None = None) -> list[Outcome]:
        """A page of the lessons in force, newest first."""
        with self.learner.lock:
            earlier = [lesson for lesson in self._standing(silent) if before is None or lesson.id < before]
            return self.outcomes(earlier[::-1][:size])

    def activity(self) -> list[Activity]:
        days = self._journal.questions.days()
        with self.learner.lock:
            lessons = self._standing(silent)
            return activity(days, lessons, self._answerer.memory)

    def forget(self, lesson: int | None, user: str | None) -> int:
        """The lesson stops counting at once; the caller retrains."""
        if (lesson is None) == (user is None):
            raise EveraskError("Say what to forget: either one lesson's number or one user's name.")
        count = self._journal.lessons.forget(lesson, user)
        if not count:
            which = f'by "{user}"' if lesson is None else f"numbered {lesson}"
            raise NotFound(f"There is no lesson {which}. See the lessons with: everask history")
        return count

    def export(self, progress: Progress) -> Iterator[Example]:
        with self.learner.lock:
            lessons, memory = self._standing(progress), self._answerer.memory
        for lesson in lessons:
            if lesson.kind == "topic":
                yield Example(lesson.question, user=lesson.user, belongs_to=lesson.answers or ())
                continue
            answers, sparql, queries = lesson.answers, lesson.sparql, lesson.queries
            is_inferred = lesson.kind in ("typed", "example")
            # A query that only partly fits is not the lesson's, and would be trusted where it was taught.
            if is_inferred and (digest := memory.digests[lesson.id]).f1 > 0.99:
                queries = list(filter(None, [memory.best_query(digest)]))
            elif lesson.kind in ("picked", "edited", "own") and (query := self._anchoring.usable(queries[0])):
                picked = self._answerer.candidate(query)
                answers = [answer.label for answer in picked.answers[:_MOST_EXPORTED_ANSWERS]]
                sparql = picked.sparql
            yield Example(
                lesson.question,
                answers,
                sparql,
                lesson.user,
                tuple(queries),
                rejects=lesson.kind == "rejected",
                defines=lesson.kind == "defined",
                edited=lesson.kind == "edited",
                inferred=is_inferred and bool(queries),
                sql=lesson.sql,
            )


def _storable(text: str) -> str:
    return text.encode("utf-8", "replace").decode().replace("\0", " ")


def _by_age(groups: Iterable[list[Lesson]]) -> list[Lesson]:
    return sorted((lesson for group in groups for lesson in group), key=lambda lesson: lesson.id)


def _texts(answers: Sequence[str]) -> list[str]:
    return [answers] if isinstance(answers, str) else [str(answer) for answer in answers]


def _lesson(example: Example, user: str | None) -> Lesson:
    question = _storable(example.question)
    check_length(question)
    if example.belongs_to:
        return Lesson("topic", question, _texts(example.belongs_to), user=user)
    if example.answers is None and not (example.sparql or example.sql or example.queries or example.rejects):
        raise EveraskError(f'The example "{question}" has no answers, SQL or SPARQL. Give it one of them.')
    answers = None if example.answers is None else _texts(example.answers)
    kind = (
        "defined"
        if example.defines and example.queries
        else "rejected"
        if example.rejects
        else ("edited" if example.edited else "picked")
        if example.queries and not example.inferred
        else "example"
    )
    sql = example.sql and _storable(example.sql)
    return Lesson(kind, question, answers, example.sparql, list(example.queries), user, sql=sql)  # type: ignore[arg-type]
