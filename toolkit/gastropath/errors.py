"""The errors that users see."""


class GastropathError(Exception):
    """A problem that the user can mend. The message names the cause and the remedy."""
