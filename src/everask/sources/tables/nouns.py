"""What one row of a table is called."""

from collections.abc import Sequence

from everask.language.lexicon import shared_lexicon
from everask.sources.tables import words
from everask.sources.tables.drafts import Column, Table
from everask.sources.tables.headers import Header, ends_in, noun_of, singular, split_words

_KINDS, _PARTS_OF_NAMES = words.PEOPLE | words.EVENT, words.GIVEN | words.FAMILY | {"full", "row"}


def set_noun(table: Table, tables: Sequence[Table]) -> None:
    """What one row is. A file called data.csv, or after a department, says less than its own id or name column."""
    columns = [column for column in table.kept if column.header.joined not in words.ROW_NUMBER]
    named, others = noun_of(table.name), [other for other in tables if other is not table]
    # Results with one row for each club are still no clubs, where those have a table.
    elsewhere = {noun_of(other.name) for other in others} - {named} if named else set()
    foreign = [c for c in columns if any(_is_key_of(c.header, noun) for noun in elsewhere)]
    is_dependent = any(c in foreign and not c.header.mentions(named) for c in columns[:2])
    unique = [column for column in columns if column.distinct >= 0.98 * table.size]
    own = "" if is_dependent else _noun_in_headers(unique[:4])
    if named and own != _noun_in_headers([c for c in unique[:4] if c.distinct == table.size]):
        own = ""  # a user who seldom returns is still no booking
    last = "".join(split_words(table.name.rsplit("/", 1)[-1])[-1:])
    is_kind = (singular(last) != last and _is_noun(singular(last))) or ends_in(split_words(named), _KINDS)
    is_vouched = any(c.header.mentions(named) or set(named.split()) & set(c.header.stem) for c in unique)
    is_vouched |= any(c.header.joined == "name" for c in columns[:3]) and named.isascii() and _is_noun(named)
    is_vouched |= any(c.header.is_id and " ".join(c.header.stem) == named for o in others for c in o.kept)
    if table.layout.get("unpivot"):
        noun = "record" if table.name.isascii() else "记录"
    elif named and (is_kind or is_vouched or not own or table.blocks[0].grid.headers is not None):
        noun = named
    else:
        first = [c for c in columns[:1] if "".join(c.header.stem) not in _PARTS_OF_NAMES]
        telling = [c for c in first if c in unique or c.header.is_id or c.header.ends_in(words.DATE)]
        noun = own or noun_of(
            " ".join(word for c in telling for word in c.header.stem if word not in words.DATE)
        )
    table.noun = table.entry.chosen.get("class") or noun or "row"


def _is_key_of(header: Header, noun: str) -> bool:
    return " ".join(header.stem) == noun or (header.is_id and header.mentions(noun))


def _noun_in_headers(unique: list[Column]) -> str:
    """As in Employee_Name, or else in TicketID."""
    telling = (c.header for c in unique if not c.header.ends_in(words.CODE))
    headers = sorted((h for h in telling if h.is_id or h.is_name), key=lambda h: h.is_id)
    stems = (header.stem for header in headers if "".join(header.stem) not in _PARTS_OF_NAMES)
    return next((" ".join(stem) for stem in stems if stem and _is_noun(stem[-1])), "")


def _is_noun(word: str) -> bool:
    return len(word) > 1 if not word.isascii() else len(word) > 2 and bool(shared_lexicon().category(word))
