"""A question and its readings as English text, which is all that the cross-encoder knows."""

import zlib
from dataclasses import replace

import numpy as np

from everask.answering.analysis import Analysis
from everask.answering.linking.mentions import Mention, Spelling
from everask.answering.proposers.graph_search.states import Proposal
from everask.answering.replies.naming import GraphNamer
from everask.language.glossary import glossary
from everask.language.labels import Label
from everask.language.language import english
from everask.language.tokens import has_han, words
from everask.query import algebra as q
from everask.query.wording import Wording

_LONGEST_NAME = 40


def _stand_in(name: str) -> str:
    """A Chinese name has no English, so it gets a word that the model can match."""
    names = english().stand_ins
    return names[zlib.crc32(name.encode("utf-8", "surrogatepass")) % len(names)]


def _in_english(text: str, is_name: bool) -> str:
    if not has_han(text):
        return text[:_LONGEST_NAME] if is_name else text
    if meanings := glossary().meanings(text):
        return meanings[0][0]
    return _stand_in(text) if is_name else glossary().in_english(text)


class Statements(GraphNamer):
    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis.graph, analysis.matches.vocabulary, (), english())
        self._question, self._wording = analysis.question, Wording(self, english())
        self._matches, self._terms = analysis.matches, analysis.terms
        self._names: dict[q.Selection, str] = {}
        self._glossed = [
            self._question.language.in_english.get(word.text)
            or _in_english(word.text, not self._vocabulary.in_schema(word.text)) * (word.weight > 0)
            for word in self._question.words
        ]
        self.question = " ".join(filter(None, self._glossed)) if has_han(analysis.text) else analysis.text

    def of_trait(self, trait: int) -> Label:
        """By the name that the question comes closest to, and with the word for it that users have taught."""
        label = self._matches.closest_label(trait)
        taught = dict.fromkeys(self._glossed[at] for at in self._matches.taught_words(trait))
        context = [word for word in dict.fromkeys(label.context[-2:]) if word not in label.content]
        text = " ".join([*taught, _in_english(label.text, False)])
        return replace(label, text=text + f" [{' '.join(context)}]" * bool(context))

    def name(self, selection: q.Selection) -> str | None:
        return self._names.get(selection) or ((name := super().name(selection)) and _in_english(name, True))

    def _said(self, span: range) -> str:
        return " ".join(self._glossed[span.start : span.stop])

    def _goes_by_another_name(self, mention: Mention) -> bool:
        """The cross-encoder cannot know the data's aliases, nor a user's nicknames."""
        typed, label = self._question.quote(mention.span), self._graph.labels.term(mention.nodes[0]).label
        is_certain = mention.coverage == 1 and mention.spelling == Spelling.SAME
        return has_han(typed) or (is_certain and set(words(typed)).isdisjoint(words(label)))

    def of(self, proposal: Proposal) -> str:
        """The reading, and a glimpse of its answer."""
        graph, self._names = self._graph, {term.query: self._said(term.span) for term in self._terms}
        for mention in filter(self._goes_by_another_name, proposal.state.mentions):
            self._names |= dict.fromkeys(map(graph.selection, mention.nodes), self._said(mention.span))
        text, result = self._wording.query(proposal.query), proposal.result
        if not isinstance(result, np.ndarray):
            return text
        first = [_in_english(graph.labels.term(node).label, True) for node in result[:1].tolist()]
        return f"{text} = {''.join(first) or 'none'}{' +' * (len(result) > 1)}"
