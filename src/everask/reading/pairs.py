"""What a relation classifier is given: relations, and pairs of mentions in a text."""

from dataclasses import dataclass

from everask.errors import EveraskError

Span = tuple[int, int]


@dataclass(frozen=True)
class Relation:
    """The label or description may spell the relation out with X and Y, as in "X supplies parts to Y"."""

    name: str
    label: str
    description: str | None = None


@dataclass(frozen=True)
class Pair:
    """The subject (`head`) and object (`tail`) as start and end, in characters of `text`."""

    text: str
    head: Span
    tail: Span

    def __post_init__(self) -> None:
        for side in ("head", "tail"):
            start, end = getattr(self, side)
            if not 0 <= start < end <= len(self.text):
                raise EveraskError(
                    f'The {side} ({start}, {end}) is not a span of "{self.text[:40]}", which has {len(self.text)} '
                    "characters. Give its first character and the one after its last."
                )
            object.__setattr__(self, side, (start, end))  # a list would not hash

    @property
    def subject(self) -> str:
        return self.text[slice(*self.head)]

    @property
    def object(self) -> str:
        return self.text[slice(*self.tail)]

    @property
    def forward(self) -> bool:
        """Whether the subject comes first."""
        return self.head <= self.tail

    @property
    def parts(self) -> tuple[str, str, str, str, str]:
        """The text before, the first mention, the text between, the second mention, and the text after."""
        (start, end), (later, last) = sorted((self.head, self.tail))
        text = self.text
        return text[:start], text[start:end], text[end:later], text[later:last], text[max(end, last) :]

    def reversed(self) -> "Pair":
        return Pair(self.text, self.tail, self.head)
