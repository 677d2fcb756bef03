"""Plots that a page can hold, in which users' text stays text."""

import base64
import io
import textwrap
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import matplotlib
from matplotlib.figure import Figure

P = ParamSpec("P")

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b07d00", "#56b4e9", "#16191d", "#7a7f87")
GREY = "#b9bec5"
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "font.size": 9,
    "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
    "legend.frameon": False,
}


def plot(draw: Callable[P, Figure]) -> Callable[P, str]:
    """Makes a function that draws a figure return it as the `src` of an image."""

    @wraps(draw)
    def drawn(*args: P.args, **kwargs: P.kwargs) -> str:
        stream = io.BytesIO()
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser sets the text
            draw(*args, **kwargs).savefig(stream, format="svg", dpi=150, metadata={"Date": None})
        return "data:image/svg+xml;base64," + base64.b64encode(stream.getvalue()).decode()

    return drawn


def label(text: str, width: int = 32) -> str:
    """Users' text on two lines at most."""
    printable = "".join(c if c.isprintable() else " " for c in text)
    return textwrap.fill(printable, width, max_lines=2, placeholder="…")
