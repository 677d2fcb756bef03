"""Which pixel sizes are believable."""

import math

from gastropath.errors import GastropathError

FINEST_MPP = 0.05
COARSEST_MPP = 4.0

_REMEDY = (
    "Give the µm per pixel with --mpp, or set it in QuPath's Image tab "
    "(about 0.25 for a 40x scan and 0.5 for 20x)."
)


def square_mpp(across: float, down: float, name: str) -> float:
    """The one size of pixels that are square to within 5%."""
    if not math.isclose(across, down, rel_tol=0.05):
        raise GastropathError(
            f"{name} has pixels of {across:g} by {down:g} µm, which are not square. {_REMEDY}"
        )
    return (across + down) / 2


def checked_mpp(mpp: float | None, name: str) -> float:
    """`mpp`, if it is known and could come from a microscope."""
    if mpp is None:
        raise GastropathError(f"The pixel size of {name} is not known. {_REMEDY}")
    if not FINEST_MPP <= mpp <= COARSEST_MPP:
        raise GastropathError(
            f"A pixel size of {mpp:g} µm for {name} is implausible: it must lie between "
            f"{FINEST_MPP:g} and {COARSEST_MPP:g}. {_REMEDY}"
        )
    return mpp
