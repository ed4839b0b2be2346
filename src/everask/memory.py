"""Turning a lack of memory into a message."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

from everask.errors import EveraskError, Unavailable

_SIGNS = re.compile(
    "bad_alloc|(failed to|cannot) allocate memory|out of memory|failed to map segment|can't start new thread",
    re.IGNORECASE,
)
"""How native libraries, the dynamic linker and threads report it."""


def _is_lack_of_memory(error: BaseException) -> bool:
    if isinstance(error, EveraskError):
        # A MemoryError that was already explained is a parser's own limit.
        cause = error.__cause__
        return cause is not None and not isinstance(cause, MemoryError) and _is_lack_of_memory(cause)
    if isinstance(error, OSError) and error.errno:
        return error.errno == errno.ENOMEM
    return isinstance(error, MemoryError) or bool(_SIGNS.search(str(error)))


@contextmanager
def lack_of_memory_explained(
    message: str = "Memory ran out. Close other programs or use a computer with more memory, or ask for less.",
) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if _is_lack_of_memory(error):
            raise Unavailable(message) from None  # an outer use must not explain it again
        raise
