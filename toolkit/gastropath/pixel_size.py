"""Which pixel sizes are believable, and which holds where there are several."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from gastropath.errors import GastropathError

FINEST_MPP = 0.05
COARSEST_MPP = 4.0

_TOLERANCE = 0.05
_UM_AT_1X = 10
_MAGNIFICATION_TOLERANCE = 0.25
_REMEDY = (
    "Give the µm per pixel with --mpp, or set it in QuPath's Image tab "
    "(about 0.25 for a 40x scan and 0.5 for 20x)."
)


Sizes = Mapping[str, tuple[float, float]]
"""For each place in a file that states a pixel size, such as "its tags": µm across and down."""


@dataclass(frozen=True)
class PixelSize:
    """The µm a pixel that is used, and what speaks against it, as sentences for the report."""

    mpp: float
    override: str = ""
    """Where the user's size is not the file's."""
    doubt: str = ""
    """Where the size does not fit the magnification."""


def settled_size(
    sources: Sizes, given: float | None, name: str, magnification: float | None = None
) -> PixelSize:
    """`given`, or else the size on which the believable `sources` of the file `name` agree."""
    believed = {place: sides for place, sides in sources.items() if is_believable(sides[0])}
    mpp = given
    if mpp is None and sources:
        across, down = next(iter((believed or sources).values()))
        mpp = square_mpp(across, down, name)
    mpp = checked_mpp(mpp, name)
    doubt = _magnification_doubt(mpp, magnification)
    stated = {place: sum(sides) / 2 for place, sides in believed.items()}
    if all(math.isclose(size, mpp, rel_tol=_TOLERANCE) for size in stated.values()):
        return PixelSize(mpp, doubt=doubt)
    listed = " and ".join(f"{size:.4g} µm in {place}" for place, size in stated.items())
    if given is None:
        raise GastropathError(f"{name} states two pixel sizes: {listed}. {_REMEDY}")
    override = f"A pixel size of {mpp:.4g} µm was given, but the file states {listed}."
    return PixelSize(mpp, override, doubt)


def _magnification_doubt(mpp: float, magnification: float | None) -> str:
    if not magnification:
        return ""
    usual = _UM_AT_1X / magnification
    if math.isclose(mpp, usual, rel_tol=_MAGNIFICATION_TOLERANCE):
        return ""
    return (
        f"The pixel size of {mpp:.4g} µm does not fit the file's magnification of "
        f"{magnification:g}x, which gives about {usual:.2g} µm."
    )


def is_believable(mpp: float) -> bool:
    """Whether a microscope could give pixels of `mpp` µm."""
    return FINEST_MPP <= mpp <= COARSEST_MPP


def square_mpp(across: float, down: float, name: str) -> float:
    """The one size of pixels that are square to within 5%."""
    if not math.isclose(across, down, rel_tol=_TOLERANCE):
        raise GastropathError(
            f"{name} has pixels of {across:g} by {down:g} µm, which are not square. {_REMEDY}"
        )
    return (across + down) / 2


def checked_mpp(mpp: float | None, name: str) -> float:
    """`mpp`, if it is known and could come from a microscope."""
    if mpp is None:
        raise GastropathError(f"The pixel size of {name} is not known. {_REMEDY}")
    if not is_believable(mpp):
        raise GastropathError(
            f"A pixel size of {mpp:g} µm for {name} is implausible: it must lie between "
            f"{FINEST_MPP:g} and {COARSEST_MPP:g}. {_REMEDY}"
        )
    return mpp
