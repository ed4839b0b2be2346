"""The errors that users are meant to see."""


class EveraskError(Exception):
    """Its message names the input, the cause and the next step; the command line prints it as it is."""


class NotFound(EveraskError):
    """No reply, lesson or other record has the given id."""


class Unavailable(EveraskError):
    """The fault is in the storage, not in the request."""
