"""The exception for faults that the user can mend."""


class SieveError(ValueError):
    """The input or the settings cannot be used; the message names the cause."""
