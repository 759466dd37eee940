"""The error that every part of sxcs raises for bad input."""


class InputError(ValueError):
    """Something that the user supplied cannot be used. The message names the cause."""
