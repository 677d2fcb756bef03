"""The plots of `evaluate`."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from gastropath.slides import Pixels
from gastropath.storage.plots import COLOURS, GREY, label, plot
from gastropath.training.evaluation.counts import LEVELS, Floats

_BINS = 8
_LEAST_IN_BIN = 10


@dataclass(frozen=True)
class Dots:
    """Labelled places on a picture, and whether the model's call is the label."""

    xy: Floats
    agree: NDArray[np.bool_]


@plot
def curves(name: str, levels: Mapping[str, Floats]) -> Figure:
    """ROC and calibration of one class, from each model's counts of scores."""
    figure = Figure((6.4, 2.9))
    roc, calibration = figure.subplots(1, 2)
    for colour, (model, counts) in zip(COLOURS, levels.items(), strict=False):
        above = np.pad(counts[:, ::-1].cumsum(1), [(0, 0), (1, 0)])
        roc.plot(*(above / above[:, -1:]), color=colour, label=label(model, 24))
        weighted = counts.sum(0) * np.linspace(0, 1, LEVELS)
        total = counts.sum(0).reshape(_BINS, -1).sum(1)
        said = weighted.reshape(_BINS, -1).sum(1) / np.maximum(total, 1)
        true = counts[1].reshape(_BINS, -1).sum(1) / np.maximum(total, 1)
        solid = total >= _LEAST_IN_BIN
        sparse = ~solid & (total > 0)
        calibration.plot(said[solid], true[solid], "o-", color=colour)
        calibration.plot(said[sparse], true[sparse], "x", color=colour)
    for axes in (roc, calibration):
        axes.plot([0, 1], [0, 1], color=GREY, zorder=0)
    roc.set(title=f"ROC: {label(name)}", xlabel="1 − specificity", ylabel="Sensitivity")
    title = f"Calibration (×: under {_LEAST_IN_BIN} labels)"
    calibration.set(title=title, xlabel="Model's score", ylabel="Share so labelled")
    roc.legend(loc="lower right")
    return figure


@plot
def agreement_map(name: str, picture: Pixels, dots: Mapping[str, Dots]) -> Figure:
    """A panel for each model, with its dots in the picture's pixels."""
    figure = Figure((3.6 * len(dots), 3.2))
    panels = figure.subplots(1, len(dots), squeeze=False)[0]
    for axes, (model, own) in zip(panels, dots.items(), strict=True):
        axes.imshow(picture[..., 1], cmap="gray", alpha=0.6)
        size = np.clip(12_000 / max(len(own.xy), 1), 0.4, 14)
        for chosen, colour in ((own.agree, COLOURS[0]), (~own.agree, COLOURS[1])):
            axes.scatter(*own.xy[chosen].T, s=size, c=colour, lw=0, alpha=0.7, rasterized=True)
        axes.set_title(label(f"{model}: {name}", 44), fontsize=9)
        axes.set_axis_off()
    return figure
