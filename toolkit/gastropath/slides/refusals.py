"""Why a file cannot be read as a slide."""

from collections.abc import Iterator
from contextlib import contextmanager

from gastropath.errors import GastropathError, printable


class UnsupportedError(GastropathError):
    """The file shows no sign of damage, and one of QuPath's readers may open it."""

    def __init__(self, name: str, cause: object) -> None:
        super().__init__(name, cause)
        self.name, self.cause = name, str(cause)

    def __str__(self) -> str:
        return printable(
            f"{self.name} is not supported ({self.cause}). Analyse it inside QuPath, or export "
            "the scan from there as OME-TIFF."
        )


def damaged(name: str, detail: object) -> GastropathError:
    """For a file that is cut short or contradicts itself."""
    return GastropathError(
        f"{name} is damaged or incomplete ({detail}). Copy it again from the scanner or archive."
    )


@contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """tifffile, pydicom and the codecs pass on whatever a value of the wrong type causes."""
    try:
        yield
    except GastropathError:
        raise
    except (NotImplementedError, ImportError) as error:
        raise UnsupportedError(name, str(error)[:200]) from error
    except Exception as error:
        raise damaged(name, str(error)[:200] or type(error).__name__) from error


def no_colour(name: str) -> GastropathError:
    """For a grey or fluorescence image."""
    return GastropathError(f"{name} has no colour. Use a brightfield RGB picture of H&E.")


def false_colour(name: str) -> GastropathError:
    """Not an `UnsupportedError`, since QuPath would hand over the same false colours."""
    return GastropathError(
        f"{name} mixes up RGB and YCbCr, so its glass looks salmon or magenta. Export it again "
        "from the scanner's own file."
    )
