"""Plots of how well held-out rows are predicted."""

import numpy as np
from matplotlib.axes import Axes

from bayesieve.estimators.base import Sieve
from bayesieve.report import style
from bayesieve.report.style import BLUE, GREY, RED


def _diagonal(ax: Axes, values: np.ndarray) -> None:
    ends = [values.min(), values.max()]
    ax.plot(ends, ends, color=GREY, linestyle="--", linewidth=1)
    style.few_ticks(ax, 6)


def plot_fit(sieve: Sieve, ax: Axes | None = None) -> Axes:
    """Held-out predictions against outcomes; a larger dot holds more rows. Of several targets, the first."""
    held, ax = style.plots_of(sieve).held_out, style.axes_for(ax)
    if held.score_name == "accuracy":
        handles = [
            ax.stairs(counts / counts.sum(), held.predicted, color=colour, linestyle=line, linewidth=1.5)
            for counts, colour, line in ((held.counts[:, -1], BLUE, "-"), (held.counts[:, 0], RED, "--"))
        ]
        style.add_legend(ax, handles, ["rows in the class", "other rows"])
        style.label_axes(ax, held.axes[0], "Share of rows")
    else:
        across, up = ((edges[1:] + edges[:-1]) / 2 for edges in (held.predicted, held.observed))
        x, y = np.nonzero(held.counts)
        sizes = 4 + 60 * held.counts[x, y] / held.counts.max()
        ax.scatter(across[x], up[y], sizes, BLUE, alpha=0.6, linewidths=0)
        if held.score_name != "concordance":
            _diagonal(ax, held.predicted)
        style.label_axes(ax, *held.axes)
    ax.set_title(f"{held.score_name} {held.score:.2f}", loc="right", **style.text_style())
    return ax


def plot_calibration(sieve: Sieve, ax: Axes | None = None) -> Axes:
    """Mean outcome against mean held-out prediction, in tenths of the rows, with 95% intervals."""
    held, ax = style.plots_of(sieve).held_out, style.axes_for(ax)
    predicted, observed, error = held.calibration
    _diagonal(ax, held.calibration[:2])
    ax.errorbar(predicted, observed, 1.96 * error, fmt="o", color=BLUE, markersize=4.5, linewidth=1)
    style.label_axes(ax, f"Predicted {held.quantity}", "Observed mean")
    return ax
