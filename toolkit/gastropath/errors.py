"""The errors that users see."""


def printable(text: str) -> str:
    """With escapes for the bytes of a file's name that are not UTF-8, which no writer takes."""
    return text.encode(errors="backslashreplace").decode()


class GastropathError(Exception):
    """A problem that the user can mend. The message names the cause and the remedy."""

    def __str__(self) -> str:
        return printable(super().__str__())
