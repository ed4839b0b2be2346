"""The one error that users are meant to see."""


class EveraskError(Exception):
    """Its message names the input, the cause and the next step; the command line prints it as it is."""
