"""The plots of `agreement`."""

from typing import Any

from matplotlib.figure import Figure
from numpy.typing import NDArray

from gastropath.reader_agreement.figures import Groups
from gastropath.reader_agreement.statistics import Correlation
from gastropath.storage.plots import COLOURS, GREY, label, plot


@plot
def scatter(found: Correlation, values: NDArray[Any]) -> Figure:
    figure = Figure((2.7, 2.7))
    axes = figure.subplots()
    axes.plot([0, values.max()], [0, values.max()], color=GREY)
    many = found.rated > 500
    size, alpha = (1.5, 0.25) if many else (4, 0.6)
    axes.plot(*values, "o", color=COLOURS[0], ms=size, mew=0, alpha=alpha, rasterized=many)
    axes.set(xlabel=label(found.first, 28), ylabel=label(found.second, 28))
    axes.set_title(found.figure, fontsize=9)
    axes.locator_params(nbins=4)
    return figure


@plot
def boxes(groups: Groups, figure_name: str) -> Figure:
    figure = Figure((8, 2.8))
    axes = figure.subplots()
    axes.boxplot(
        list(groups.values()),
        tick_labels=[label(name, 90 // len(groups) + 4) for name in groups],
        medianprops={"color": COLOURS[1]},
        flierprops={"markersize": 2},
    )
    axes.set(ylabel=figure_name)
    return figure
