"""Plots of what was selected, beside what was not."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from bayesieve.estimators.base import Sieve
from bayesieve.report import style
from bayesieve.report.style import BLUE, GREY, RED
from bayesieve.summaries.plots import DENSITY_EDGES

MOST_ROWS, RUNNERS_UP = 30, 5  # as many names as fit on a screen; a few unselected ones show the margin
SMALLEST_Q = 1e-6  # stronger evidence would squeeze the region of the cut-off


def _q_scale(ax: Axes, fdr: float) -> Line2D:
    powers = np.arange(0, -np.log10(SMALLEST_Q) + 1, 2)
    ax.set_xticks(powers, ["1", *(f"{10**-power:g}" for power in powers[1:-1]), f"≤ {SMALLEST_Q:g}"])
    ax.set_xlim(-0.25, powers[-1] + 0.5)
    style.label_axes(ax, "q-value (stronger evidence to the right)", "")
    return ax.axvline(-np.log10(fdr), color=RED, linestyle="--", linewidth=1)


def _dots(ax: Axes, values: np.ndarray, rows: np.ndarray, selected: np.ndarray) -> list[Line2D]:
    ax.hlines(rows, 0, values, color=style.PALE, linewidth=1)
    return [
        *ax.plot(values[selected], rows[selected], "o", color=BLUE, markersize=5.5),
        *ax.plot(values[~selected], rows[~selected], "o", color=GREY, markerfacecolor="white", markersize=5),
    ]


def _strength(q_values: np.ndarray) -> np.ndarray:
    return -np.log10(np.maximum(q_values, SMALLEST_Q))


def plot_evidence(sieve: Sieve, ax: Axes | None = None) -> Axes:
    """Each column's q-value against the cut-off. The strongest are named, and the rest share the last row.

    With a budget there are no q-values, and the importance is shown.
    """
    results, selected = sieve._fitted().results, style.selected_units(sieve)
    tests = results.tests
    values = _strength(tests.q_values) if results.tested else tests.importance
    units = np.flatnonzero((tests.leader == np.arange(len(selected))) & ~np.isnan(values))
    units = units[np.lexsort((tests.p_values[units], -values[units], ~selected[units]))]
    count = min(max(selected[units].sum() + RUNNERS_UP, 10), MOST_ROWS)
    named, rest = (units, units[:0]) if len(units) <= count + 1 else (units[:count], units[count:])
    sizes = np.bincount(tests.leader)
    names = [results.labels[u] + (f" + {sizes[u] - 1} more" if sizes[u] > 1 else "") for u in named]
    names += [f"{len(rest):,} others"] if len(rest) else []
    ax = style.axes_for(ax, 1.0 + 0.19 * len(names))
    if not names:
        return style.nothing_to_show(ax, "No column was tested.")
    # Of the rest, one dot for each place where there is any.
    places = np.unique(np.c_[values[rest].round(2), selected[rest]], axis=0)
    rows = np.r_[np.arange(len(named)), np.full(len(places), len(named))]
    handles = _dots(ax, np.r_[values[named], places[:, 0]], rows, np.r_[selected[named], places[:, 1] > 0])
    style.name_rows(ax, names)
    if not results.tested:
        style.label_axes(ax, "Held-out log likelihood saved, per row", "")
        style.add_legend(ax, handles, ["selected", "not selected"])
    else:
        style.add_legend(
            ax, [*handles, _q_scale(ax, sieve.fdr)], ["selected", "not", f"q = {sieve.fdr:g}"], 3
        )
    return ax


def plot_stretches(sieve: Sieve, ax: Axes | None = None) -> Axes:
    """The evidence for each stretch of the curves, in their order. A line joins stretches of one set."""
    stretches = sieve.stretches_.head(MOST_ROWS)
    ax = style.axes_for(ax, 1.0 + 0.19 * max(len(stretches), 3))
    if stretches.empty:
        return style.nothing_to_show(ax, "No curve has stretches that may matter.")
    values, rows = _strength(stretches["q_value"].to_numpy()), np.arange(len(stretches))
    for together in stretches.groupby("set").indices.values():
        ax.plot(values[together], rows[together], color=BLUE if stretches["selected"][together[0]] else GREY)
    handles = _dots(ax, values, rows, stretches["selected"].to_numpy())
    ends = zip(stretches["first"], stretches["last"], strict=True)
    style.name_rows(ax, [f"{style.short(first, 13)} to {style.short(last, 13)}" for first, last in ends], 30)
    style.add_legend(ax, [*handles, _q_scale(ax, sieve.fdr)], ["selected", "not", f"q = {sieve.fdr:g}"], 3)
    return ax


def plot_densities(sieve: Sieve, ax: Axes | None = None) -> Axes:
    """How the values of numeric columns are spread: the selected ones, and a sample of the others."""
    plots, ax = style.plots_of(sieve), style.axes_for(ax)
    if len(plots.density_units) == 0:
        return style.nothing_to_show(ax, "No column holds more than a few numbers.")
    selected = style.selected_units(sieve)[plots.density_units]
    middles = (DENSITY_EDGES[1:] + DENSITY_EDGES[:-1]) / 2
    smooth = np.array(
        [np.convolve(row, [1 / 16, 1 / 4, 3 / 8, 1 / 4, 1 / 16], "same") for row in plots.densities]
    )
    handles = []
    for chosen, colour, line in ((~selected, GREY, ":"), (selected, BLUE, "-")):
        curves = [np.c_[middles, row] for row in smooth[chosen]]
        ax.add_collection(LineCollection(curves, colors=colour, linestyles=line, linewidths=1, alpha=0.7))
        handles.append(Line2D([], [], color=colour, linestyle=line))  # type: ignore[arg-type]
    ax.set(xlim=DENSITY_EDGES[[0, -1]], ylim=(0, 1.05 * smooth.max() + 1e-9))
    style.label_axes(ax, "Value, in standard deviations from the mean", "Density")
    style.add_legend(ax, handles[::-1], ["selected", "not selected"])
    return ax
