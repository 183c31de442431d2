"""What the plots share: colours that colour-blind readers can tell apart, and names that stay text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from rich.cells import cell_len, set_cell_size

from bayesieve.arrays import Mask
from bayesieve.errors import SieveError
from bayesieve.estimators.base import Sieve
from bayesieve.summaries.plots import PlotSummaries
from bayesieve.text import printable

# Okabe and Ito's palette. Lines and markers differ in style too.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, RED = COLOURS[:2]
GREY, PALE = "#8C8C8C", "#D4D4D4"
LINES = ("-", "--", "-.", ":")
MARKERS = "os^Dv<>"
WIDTH = 4.4  # inches: narrow enough to read on a phone
FONT_SIZE = 9  # points, legible at that width
WIDE_FONTS = (
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Nirmala UI",
    "PingFang SC",
    "Hiragino Sans",
    "Arial Unicode MS",
    "Noto Sans Devanagari",
    "Noto Sans Thai",
)

_DETACHED = ContextVar("detached", default=False)


@contextmanager
def detached() -> Iterator[None]:
    """Make figures that pyplot knows nothing of, so that none is shown or kept."""
    token = _DETACHED.set(True)
    try:
        yield
    finally:
        _DETACHED.reset(token)


def new_figure(width: float, height: float) -> Figure:
    if _DETACHED.get():
        return Figure((width, height), layout="constrained")
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained")


def axes_for(ax: Axes | None, height: float = 3.0) -> Axes:
    return styled(ax or new_figure(WIDTH, height).add_subplot())


def styled(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=FONT_SIZE)
    return ax


def few_ticks(ax: Axes, most: int) -> None:
    def tick(value: float, _: int) -> str:
        value = float(f"{value:.6g}") + 0.0
        return f"{value / 1000:g}k" if 1e4 <= abs(value) < 1e6 else f"{value:g}"

    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(tick))


def nothing_to_show(ax: Axes, reason: str) -> Axes:
    ax.text(0.5, 0.5, reason, ha="center", transform=ax.transAxes, **text_style())
    ax.set_axis_off()
    return ax


@cache
def _families() -> list[str]:
    installed = set(font_manager.get_font_names())
    return ["DejaVu Sans", *(name for name in WIDE_FONTS if name in installed), "sans-serif"]


def text_style(size: float = FONT_SIZE) -> dict[str, Any]:
    """For any text that a user wrote: never read as maths, and in whichever font has its letters."""
    return {"parse_math": False, "usetex": False, "fontfamily": _families(), "fontsize": size}


def short(name: str, width: int = 24) -> str:
    """Long names keep both ends, which is where they tend to differ."""
    name = printable(name)
    if cell_len(name) <= width:
        return name
    end = set_cell_size(name[::-1], width // 3).rstrip()[::-1]
    return f"{set_cell_size(name, width - width // 3 - 1).rstrip()}…{end}"


def label_axes(ax: Axes, across: str, up: str) -> None:
    ax.set_xlabel(short(across, 52), **text_style())
    ax.set_ylabel(short(up, 40), **text_style())


def name_rows(ax: Axes, names: Sequence[str], width: int = 24, size: float = FONT_SIZE) -> None:
    """Rows at 0, 1, … from the top."""
    ax.set_yticks(range(len(names)), [short(name, width) for name in names], **text_style(size))
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def add_legend(ax: Axes, handles: Sequence[Any], names: Sequence[str], columns: int = 2) -> None:
    """Above the axes, where it hides nothing."""
    legend = ax.legend(
        handles,
        [" "] * len(names),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        frameon=False,
        borderaxespad=0.1,
        columnspacing=1,
        handletextpad=0.4,
        fontsize=FONT_SIZE - 1,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=short(name, 48 // columns), **text_style(FONT_SIZE - 1))


def plots_of(sieve: Sieve) -> PlotSummaries:
    plots = sieve._fitted().results.plots
    if plots is None:
        raise SieveError("This sieve was fitted by version 0.1, which kept nothing for plots. Fit it again.")
    return plots


def selected_units(sieve: Sieve) -> Mask:
    return np.asarray(sieve._fitted().results.selected(sieve.rule, sieve.fdr))
