"""Plots of one member of the ensemble: its gates as they close, and its weights."""

from collections.abc import Callable

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from bayesieve.arrays import Indices
from bayesieve.estimators.base import Sieve
from bayesieve.network.pruned import Trace
from bayesieve.report import style
from bayesieve.report.style import BLUE, GREY, RED

MOST_INPUTS, SMALLEST_GATE = 32, 1e-3  # as many names as fit; a closed gate is drawn just off the axis


def plot_gates(sieve: Sieve, ax: Axes | None = None) -> Axes:
    """The size of each gate over training. An input has two, since the linear path has its own."""
    trace, ax = style.plots_of(sieve).trace, style.axes_for(ax)
    sizes = np.maximum(np.hstack([trace.gates[-1], *trace.gates[:-1]]).astype(float), SMALLEST_GATE)
    is_open = np.concatenate([layer[-1] for layer in [trace.is_open[-1], *trace.is_open[:-1]]])
    is_input, handles = np.arange(len(is_open)) < 2 * len(trace.features), list[Line2D]()
    for kind, colour, line in (
        (~is_open, GREY, ":"),
        (is_open & ~is_input, RED, "--"),
        (is_open & is_input, BLUE, "-"),
    ):
        curves = [np.c_[trace.steps, size] for size in sizes.T[kind]]
        ax.add_collection(LineCollection(curves, colors=colour, linestyles=line, linewidths=0.9, alpha=0.8))
        handles.insert(0, Line2D([], [], color=colour, linestyle=line))  # type: ignore[arg-type]
    ax.set(xlim=trace.steps[[0, -1]], ylim=(0, 1.05 * sizes.max(initial=1)))
    style.label_axes(ax, "Training step", "Size of the gate")
    style.add_legend(ax, handles, ["open input", "open neuron", "closed"], 3)
    return ax


def plot_weights(sieve: Sieve) -> list[Axes]:
    """Each layer's weights, and the linear path's, with the pruned ones in grey."""
    figure, show = weight_frames(sieve)
    show(-1)
    return figure.axes[:-1]


def _masked(trace: Trace, frame: int, inputs: Indices) -> list[np.ma.MaskedArray]:
    """A weight is pruned with the gate of the unit that it leaves, or of the unit that it feeds."""
    is_open, layers = [layer[frame] for layer in trace.is_open], []
    for depth, weights in enumerate(trace.weights):
        feeds = is_open[depth + 1] if depth < len(is_open) - 2 else np.ones(weights.shape[2], bool)
        layer = np.ma.masked_array(weights[frame].astype(float), ~np.outer(is_open[depth], feeds))
        layers.append(layer[inputs] if depth in (0, len(is_open) - 1) else layer)
    return layers


def weight_frames(sieve: Sieve) -> tuple[Figure, Callable[[int], None]]:
    """A figure of the weight matrices, and a function that sets it to a frame of the training."""
    plots = style.plots_of(sieve)
    trace = plots.trace
    strength = sum(np.abs(trace.weights[depth][-1].astype(float)).sum(axis=1) for depth in (0, -1))
    is_open = trace.is_open[0][-1] | trace.is_open[-1][-1]
    inputs = np.argsort(-strength * is_open, kind="stable")[:MOST_INPUTS]
    first, *later, linear = _masked(trace, -1, inputs)
    heights = [max(0.135 * len(inputs), 0.3), *([1.3] if later else []), 0.1]
    figure = style.new_figure(style.WIDTH, sum(heights) + 0.3 * len(heights) + 0.4)
    grid = figure.add_gridspec(len(heights), max(len(later) - 1, 1) + 1, height_ratios=heights)
    grid.set_width_ratios([*([6] * (grid.ncols - 1)), grid.ncols - 1])
    below = [grid[1, place] for place in range(grid.ncols)][-len(later) :] if later else []
    axes = [figure.add_subplot(place) for place in (grid[0, :-1], *below, grid[0, -1])]
    titles = [*(f"Layer {depth}" for depth in range(1, len(later) + 2)), "Linear"]
    titles[-2] = "Last" if later else titles[0]
    limit = max(np.abs(layer.filled(0)).max(initial=1e-3) for layer in (first, *later, linear)) * 0.6
    colours, images = colormaps["RdBu"].with_extremes(bad="#A6A6A6"), []
    for ax, layer, title in zip(axes, (first, *later, linear), titles, strict=True):
        blank = np.full((max(len(layer), 1), layer.shape[1]), np.nan)
        images.append(ax.imshow(blank, colours, vmin=-limit, vmax=limit, aspect="auto", interpolation="none"))
        ax.set(xticks=[], yticks=[])
        ax.set_title(title, loc="left", **style.text_style())
    if later:
        axes[1].set_ylabel("neurons", fontsize=8)
    if len(inputs):
        style.name_rows(axes[0], [plots.inputs[index] for index in inputs], size=7.5)
    bar = figure.colorbar(images[0], figure.add_subplot(grid[-1, :]), orientation="horizontal", extend="both")
    bar.ax.tick_params(labelsize=8)
    bar.locator = MaxNLocator(5)
    bar.set_label("Weight; grey is pruned", fontsize=8)

    def show(frame: int) -> None:
        for image, layer in zip(images, _masked(trace, frame, inputs), strict=True):
            if len(layer):
                image.set_data(layer)

    return figure, show
