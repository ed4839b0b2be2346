"""Which headers and tables stand for people, or for firms and teams."""

from everask.language.lexicon import shared_lexicon
from everask.sources.tables import words
from everask.sources.tables.drafts import Table
from everask.sources.tables.headers import ends_in, singular, split_words


def names_party(stem: list[str]) -> bool:
    """As holder and sold_by do. A plural would be a count."""
    last = "".join(stem[-1:])
    return (
        last in words.ROLE
        or (last == "by" and len(stem) > 1)
        or (last == singular(last) and shared_lexicon().category(last) == "person")
    )


def holds_people(table: Table) -> bool:
    noun = split_words(table.noun)
    is_named_so = ends_in(noun, words.PEOPLE) or shared_lexicon().category("".join(noun[-1:])) == "person"
    return len(table.names) > 1 or bool(is_named_so)


def holds_parties(table: Table) -> bool:
    noun = "".join(split_words(table.noun)[-1:])
    return holds_people(table) or noun in words.PARTIES or shared_lexicon().category(noun) == "group"
