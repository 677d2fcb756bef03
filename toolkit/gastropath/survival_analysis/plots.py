"""The plots of `survival`."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from lifelines import KaplanMeierFitter
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, PercentFormatter

from gastropath.scoring.fitted import Cox, Term
from gastropath.storage.plots import COLOURS, GREY, label, plot
from gastropath.survival_analysis.estimates import Calibration, Effect
from gastropath.survival_analysis.search import CutScan

Ticks = list[tuple[float, str]]

_MOST_STEPS = 800


def _round_values(least: float, most: float, count: int = 8) -> list[float]:
    values = MaxNLocator(count, steps=[1, 2, 5, 10]).tick_values(least, most)
    return [float(value) for value in values if least <= value <= most]


@plot
def curves(groups: Mapping[str, KaplanMeierFitter], time_name: str) -> Figure:
    table = 0.28 * len(groups) + 0.2
    figure = Figure((8, 4 + table))
    axes, at_risk = figure.subplots(2, sharex=True, height_ratios=(3.4, table))
    end = max(curve.timeline[-1] for curve in groups.values()) or 1
    ticks = _round_values(0, end)
    for row, curve in enumerate(groups.values()):
        colour = COLOURS[row % len(COLOURS)]
        style = "-" if row < len(COLOURS) else "--"
        _curve(axes, curve, colour, style, band=len(groups) <= 4)
        for tick in ticks:
            count = f"{(curve.durations >= tick).sum():,}"
            at_risk.text(tick, row, count, ha="center", va="center", color=colour)
    names = [label(name, 24) for name in groups]
    figure.legend(axes.lines[::2], names, loc="outside upper center", ncols=min(len(names), 4))
    axes.set(xlim=(-end / 25, end * 1.03), ylim=(0, 1.02), xticks=ticks, ylabel="Survival")
    axes.set_xlabel(label(time_name, 80))
    axes.tick_params(labelbottom=True)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    at_risk.set_title("Number at risk", loc="left", fontsize=9)
    at_risk.set_yticks(range(len(names)), names)
    at_risk.set(ylim=(len(names) - 0.5, -0.5), frame_on=False)
    at_risk.tick_params(length=0, labelbottom=False)
    return figure


def _curve(axes: Axes, curve: KaplanMeierFitter, colour: str, style: str, band: bool) -> None:
    time = curve.timeline
    survival = curve.survival_function_.to_numpy()[:, 0]
    axes.step([0, *time], [1, *survival], where="post", color=colour, linestyle=style)
    censored = np.flatnonzero(curve.event_table["censored"])
    marked = censored if len(censored) <= _MOST_STEPS else censored[:0]
    axes.plot(time[marked], survival[marked], "|", color=colour, markersize=5)
    if band:
        shown = np.unique(np.linspace(0, len(time) - 1, _MOST_STEPS).round().astype(int))
        low, high = curve.confidence_interval_.to_numpy()[shown].T
        axes.fill_between(time[shown], low, high, step="post", color=colour, alpha=0.12, lw=0)


@plot
def search(scan: CutScan, column: str) -> Figure:
    figure = Figure((8, 2.4))
    axes = figure.subplots()
    axes.plot(scan.cuts, scan.statistics, color=COLOURS[0])
    axes.plot(scan.best, scan.statistics.max(), "o", color=COLOURS[1])
    axes.set(xlabel=label(f"Cut-off of {column}", 80), ylabel="Standardised log-rank", ylim=0)
    return figure


@plot
def forest(effects: Sequence[Effect]) -> Figure:
    figure = Figure((8, 0.8 + 0.4 * len(effects)))
    axes = figure.subplots()
    axes.axvline(1, color=GREY)
    for row, effect in enumerate(effects):
        ratio = effect.hazard_ratio
        axes.plot(np.array([ratio.low, ratio.high]), [row, row], color=COLOURS[0])
        axes.plot(np.array([ratio.value]), [row], "s", color=COLOURS[0])
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.set_xlim(min(low, 0.45), max(high, 2.2))
    steps = (1, 2, 5) if high / low < 1000 else (1,)
    axes.xaxis.set_major_locator(LogLocator(subs=steps))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.set_yticks(range(len(effects)), [label(effect.name, 56) for effect in effects])
    axes.set(ylim=(len(effects) - 0.5, -0.5), xlabel="Hazard ratio, with its 95% interval")
    return figure


@plot
def calibration(years: Sequence[Calibration]) -> Figure:
    figure = Figure((8, 3.4))
    for axes, one in zip(figure.subplots(1, len(years), squeeze=False)[0], years, strict=True):
        axes.plot([0, 1], [0, 1], color=GREY)
        for point in one.points:
            seen = point.observed
            axes.plot([point.predicted] * 2, np.array([seen.low, seen.high], float), c=COLOURS[0])
            axes.plot([point.predicted], np.array([seen.value], float), "o", c=COLOURS[0])
        axes.set(xlabel=f"Predicted {one.years}-year survival", ylabel="Observed", aspect=1)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def nomogram_scales(cox: Cox) -> list[tuple[str, Ticks]]:
    """Each scale's name and ticks, on an axis from 0 to 100."""
    marks = [_marks(term) for term in cox.terms]
    lows = [min(effect for effect, _ in ticks) for ticks in marks]
    spans = [max(effect for effect, _ in t) - low for t, low in zip(marks, lows, strict=True)]
    point = (max(spans) or 1) / 100
    whole = sum(spans) or 1
    scales = [("Points", [(float(n), str(n)) for n in range(0, 101, 10)])]
    for term, ticks, low in zip(cox.terms, marks, lows, strict=True):
        scales.append((term.variable.column, [((at - low) / point, text) for at, text in ticks]))
    totals = _round_values(0, round(whole / point, 6), 10)
    scales.append(("Total points", [(100 * n * point / whole, f"{n:g}") for n in totals]))
    for years, baseline in cox.baseline.items():
        if 0 < baseline < 1:
            ticks = [(100 * (at - sum(lows)) / whole, text) for at, text in _chances(cox, baseline)]
            scales.append((f"{years}-year survival", [t for t in ticks if 0 <= t[0] <= 100]))
    return scales


def _marks(term: Term) -> Ticks:
    variable = term.variable
    if variable.least is None or variable.most is None:
        return list(zip(term.coefficients, variable.levels, strict=True))
    ends = [(term.effect(end), "") for end in (variable.least, variable.most)]
    return ends + [(term.effect(v), f"{v:g}") for v in _round_values(variable.least, variable.most)]


def _chances(cox: Cox, baseline: float) -> Ticks:
    return [
        (cox.centre + math.log(math.log(percent / 100) / math.log(baseline)), f"{percent}%")
        for percent in (99, *range(95, 0, -5), 1)
    ]


@plot
def nomogram(cox: Cox) -> Figure:
    scales = nomogram_scales(cox)
    figure = Figure((8, 0.3 + 0.6 * len(scales)))
    axes = figure.subplots()
    for row, (_, ticks) in enumerate(scales):
        axes.plot([at for at, _ in ticks], [row] * len(ticks), "|-", color="#16191d", linewidth=0.8)
        _write_ticks(axes, row, ticks)
    axes.set_yticks(range(len(scales)), [label(name, 26) for name, _ in scales])
    axes.set(xlim=(-8, 108), ylim=(len(scales) - 0.4, -0.6), xticks=[], frame_on=False)
    axes.tick_params(length=0)
    return figure


def _write_ticks(axes: Axes, row: int, ticks: Ticks) -> None:
    """Above the scale, or below where that is taken. A tick with room on neither stays bare."""
    free_from = {-0.2: -math.inf, 0.22: -math.inf}
    for at, text in sorted((at, label(text, 18)) for at, text in ticks if text):
        half = 0.7 * min(len(text), 18) + 0.3
        if side := next((s for s, start in free_from.items() if at - half >= start), None):
            axes.text(at, row + side, text, ha="center", va="center", fontsize=8)
            free_from[side] = at + half
