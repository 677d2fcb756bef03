"""The errors that users see."""


class GastropathError(Exception):
    """A problem that the user can mend. The message names the cause and the remedy."""


def in_words(error: Exception) -> str:
    """For jobs that must go on, or that have no terminal to show a traceback in."""
    if isinstance(error, GastropathError):
        return str(error)
    return (
        f"An unexpected error occurred ({type(error).__name__}: {error}). "
        "Run “gastropath doctor”, and report the error if that finds nothing."
    )
