"""Users' words inside SQL, where they must stay words."""

from collections.abc import Iterable


def text(value: str) -> str:
    return "'" + value.replace("'", "''").replace("\0", "") + "'"


def texts(values: Iterable[str]) -> str:
    """A list literal."""
    return f"[{', '.join(map(text, values))}]"


def name(value: str) -> str:
    return '"' + value.replace('"', '""') + '"'
