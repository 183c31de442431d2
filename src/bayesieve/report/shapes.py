"""Plots of how the selected columns move the prediction, alone and in pairs."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from bayesieve.estimators.base import Sieve
from bayesieve.io.names import find_column
from bayesieve.report import style
from bayesieve.report.style import COLOURS, LINES, MARKERS
from bayesieve.summaries.plots import Shape
from bayesieve.text import shown

MOST_PANELS = MOST_PAIRS = 12  # as many as fit on a screen
NOTABLE_INTERACTION = 0.001  # share of the prediction's variance


def selected_shapes(sieve: Sieve) -> list[Shape]:
    selected = style.selected_units(sieve)
    return [shape for shape in style.plots_of(sieve).shapes if selected[shape.unit]]


def plot_effects(sieve: Sieve, columns: Sequence[str] | None = None, across: int = 3) -> list[Axes]:
    """A panel for each selected column, or each of `columns`: the change in prediction, with a 95% band.

    A curve's panel shows how much each of its points counts.
    """
    plots, shapes = style.plots_of(sieve), selected_shapes(sieve)[:MOST_PANELS]
    if columns is not None:
        known = {shape.name: shape for shape in plots.shapes}
        wanted = [columns] if isinstance(columns, str) else columns
        shapes = [known[find_column(list(known), name, "The set of kept shapes", False)] for name in wanted]
    if not shapes:
        return [style.nothing_to_show(style.axes_for(None, 1), "The networks read no selected column.")]
    return draw_shapes(shapes, plots.outputs, across, reach_of(shapes))


def reach_of(shapes: list[Shape]) -> tuple[float, float]:
    estimates = np.concatenate([[0.0], *(shape.band[0].ravel() for shape in shapes if shape.kind != "curve")])
    margin = 0.15 * np.ptp(estimates) + 1e-12
    return estimates.min() - margin, estimates.max() + margin


def draw_shapes(
    shapes: list[Shape], outputs: list[str], across: int, reach: tuple[float, float] | None = None
) -> list[Axes]:
    """All but curves share one scale, so that their sizes compare."""
    across = min(across, len(shapes))
    down, several = -(-len(shapes) // across), len(outputs) > 1
    figure = style.new_figure(max(style.WIDTH / 2 * across, style.WIDTH), 0.35 + 1.75 * down + 0.6 * several)
    axes = [style.styled(figure.add_subplot(down, across, place + 1)) for place in range(len(shapes))]
    for ax, shape in zip(axes, shapes, strict=True):
        _draw(ax, shape, reach or reach_of(shapes))
    title = f"Change in {style.short(outputs[0], 40)}" if not several else "Change in prediction"
    figure.suptitle(title, x=0.01, ha="left", **style.text_style())
    if several:
        lines = [line for line in axes[0].lines if line.get_label() == "output"]
        legend = figure.legend(
            lines, [" "] * len(lines), loc="outside lower left", ncols=2, frameon=False, fontsize=8
        )
        for text, name in zip(legend.get_texts(), outputs, strict=False):
            text.set(text=style.short(name.removeprefix("chance of "), 26), **style.text_style(8))
    return axes


def _draw(ax: Axes, shape: Shape, reach: tuple[float, float]) -> None:
    ax.axhline(0, color=style.PALE, linewidth=0.8)
    apart = shape.kind == "levels" or len(shape.axis) <= 3
    for index, (middle, low, high) in enumerate(shape.band.swapaxes(0, 1)):
        colour = COLOURS[index]
        if apart:
            places = shape.axis + index * 0.03 * np.ptp(shape.axis)
            ax.vlines(places, low, high, color=colour, linewidth=1)
            ax.plot(places, middle, MARKERS[index], color=colour, markersize=4, label="output")
        else:
            ax.fill_between(shape.axis, low, high, color=colour, alpha=0.2, linewidth=0)
            ax.plot(shape.axis, middle, color=colour, linestyle=LINES[index % len(LINES)], label="output")
    ax.tick_params(labelsize=style.FONT_SIZE - 1)
    style.few_ticks(ax, 3)
    if shape.kind == "levels":
        levels = [style.short(level, 9) for level in shape.levels]
        turn = 90 if sum(map(len, levels)) > 18 else 0
        ax.set_xticks(shape.axis, levels, rotation=turn, **style.text_style(style.FONT_SIZE - 1.5))
    elif shape.kind == "date":
        ends, unit = shape.axis[[0, -1]], "D" if np.ptp(shape.axis) > 2 else "m"
        dates = (ends * 86_400).astype("datetime64[s]").astype(f"datetime64[{unit}]")
        ax.set_xticks(ends, [str(date).replace("T", "\n") for date in dates])
    elif apart:
        ax.set_xticks(shape.axis)
    ax.margins(x=0.25 if apart or shape.kind == "date" else 0.02)
    if shape.kind != "curve":
        ax.set_ylim(*reach)
    name = (
        style.short(shape.name, 26) if shape.kind != "curve" else f"{style.short(shape.name, 14)}: per point"
    )
    ax.set_title(name, loc="left", fontweight="bold", **style.text_style(style.FONT_SIZE - 0.5))


def plot_interactions(sieve: Sieve, ax: Axes | None = None) -> Axes:
    """The pairs of selected columns that interact most."""
    pairs = sieve.interactions_.query(f"strength >= {NOTABLE_INTERACTION}").head(MOST_PAIRS)
    ax = style.axes_for(ax, 0.7 + 0.22 * max(len(pairs), 2))
    if pairs.empty:
        return style.nothing_to_show(ax, "No pair of selected columns interacts.")
    bars = ax.barh(range(len(pairs)), 100 * pairs["strength"], color=style.BLUE, height=0.65)
    ax.bar_label(
        bars, [shown(float(f"{100 * share:.2g}")) for share in pairs["strength"]], padding=2, fontsize=8
    )
    ax.margins(x=0.15)
    names = zip(pairs["first"], pairs["second"], strict=True)
    style.name_rows(
        ax, [f"{style.short(first, 15)} × {style.short(second, 15)}" for first, second in names], 33, 8
    )
    style.label_axes(ax, "% of the prediction's variance", "")
    return ax
