"""Which language a question is in."""

from everask.language.chinese import ChineseQuestion
from everask.language.english import EnglishQuestion
from everask.language.language import Language, chinese, english
from everask.language.question import Question, Speller
from everask.language.tokens import has_han, is_han, words

_GRAMMARS: dict[str, type[Question]] = {"en": EnglishQuestion, "zh": ChineseQuestion}


def language_of(text: str) -> Language:
    """An English question may hold a Chinese name, and the reverse, so the words of grammar decide."""
    found = words(text) if has_han(text) else None
    if found is None:
        return english()
    in_english = sum(word in english().function for word in found)
    return (
        chinese()
        if in_english <= sum(is_han(word) and word in chinese().function for word in found)
        else english()
    )


def read_question(text: str, speller: Speller) -> Question:
    language = language_of(text)
    return _GRAMMARS[language.code](text, language, speller)
