"""The errors that users are meant to see."""


class EveraskError(Exception):
    """Its message names the input, the cause and the next step; the command line prints it as it is."""


class NotFound(EveraskError):
    """No reply, lesson or other record has the given id."""


class Busy(EveraskError):
    """Another process is loading data."""


class TooLarge(EveraskError):
    """An answer needs more rows than the limit."""


class Unavailable(EveraskError):
    """The fault is in the storage, the memory or the SPARQL server, not in the request."""


class Incomplete(Unavailable):
    """A SPARQL server or a large table gave part of a result, or none."""

    def __str__(self) -> str:
        return f"The result is incomplete: {self.args[0]}. Try again, or ask for less."
