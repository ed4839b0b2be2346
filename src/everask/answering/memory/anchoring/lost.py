"""Why something that was stored no longer holds."""

from everask.errors import EveraskError
from everask.language.language import Language, english


class Lost(EveraskError):
    def __init__(self, cause: str, name: str = "") -> None:
        """`cause` is an entry among a language's `problems`."""
        super().__init__(cause, name)
        self.cause, self._name = cause, name

    def in_words(self, language: Language) -> str:
        return language.problems[self.cause].format(x=self._name[:60])

    def __str__(self) -> str:
        return self.in_words(english())
