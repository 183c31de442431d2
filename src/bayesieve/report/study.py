"""The plot of a study, and its report."""

from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes

from bayesieve.errors import SieveError
from bayesieve.report import style
from bayesieve.report.html import picture, sortable, write_page
from bayesieve.report.style import COLOURS, LINES, MARKERS
from bayesieve.studies.scoring import summarise

MOST_PLOTS = 24  # drawing is slow, and the table has every setting


def _summary(study: pd.DataFrame) -> pd.DataFrame:
    return summarise(study) if "replicate" in study else study


def plot_study(study: pd.DataFrame, scenario: str | None = None, ax: Axes | None = None) -> Axes:
    """Power against the false discovery rate, with two standard errors; dashed lines mark the levels.

    `study` comes from `run_study` or `summarise`. A line joins one method's levels on one scenario and size.
    """
    table = _summary(study)
    if scenario is not None and scenario not in set(table["scenario"]):
        raise SieveError(
            f'The study has no scenario "{scenario}"; it has {", ".join(table["scenario"].unique())}.'
        )
    table = table if scenario is None else table[table["scenario"] == scenario]
    ax, methods, handles = style.axes_for(ax, 3.3), list(table["method"].unique()), {}
    for level in table["level"].unique():
        ax.axvline(level, color=style.GREY, linestyle="--", linewidth=0.8)
    for _, cell in table.sort_values("level").groupby(["scenario", "rows", "method"], sort=False):
        index = methods.index(cell["method"].iloc[0])
        look = {"color": COLOURS[index % 7], "marker": MARKERS[index % 7], "linestyle": LINES[index // 7 % 4]}
        power, errors = cell["power"].fillna(0), 2 * cell[["power_se", "FDR_se"]].fillna(0).to_numpy().T
        handles[index] = ax.errorbar(cell["FDR"], power, *errors, markersize=5, elinewidth=0.7, **look)[0]  # type: ignore[arg-type]
    ax.set(xlim=(-0.01, max(ax.get_xlim()[1], 1.5 * table["level"].max())), ylim=(-0.04, 1.04))
    style.label_axes(ax, "False discovery rate", "Power")
    style.add_legend(ax, [handles[index] for index in range(len(methods))], methods)
    return ax


def write_study_report(study: pd.DataFrame, path: str | Path, *, command: str | None = None) -> None:
    """Write one HTML file that needs no network, from what `run_study` or `summarise` gives."""
    table = _summary(study)
    cells = list(table.groupby(["scenario", "rows"], sort=False))[:MOST_PLOTS]
    pictures = [
        picture(
            f"{scenario}, {rows:,} rows",
            "No column matters here, so there is no power to have." if cell["power"].isna().all() else "",
            partial(plot_study, cell),
        )
        for (scenario, rows), cell in cells
    ]
    table = table.assign(over=table["FDR"] - 2 * table["FDR_se"] > table["level"])
    methods = [
        {
            "name": name,
            "power": rows["power"].mean(),
            "worst": rows["FDR"].max(),
            "over": rows["over"].sum(),
            "cells": len(rows),
        }
        for name, rows in table.groupby("method", sort=False)
    ]
    headings = {"power_se": "± power", "FDR_se": "± FDR", "set_size": "set size"}
    listed = table.drop(columns=["over", "TP", "FP", "TN", "FN"]).rename(columns=headings)
    write_page(
        "study.html",
        path,
        methods=methods,
        replicates=int(table["replicates"].min()),
        table=sortable(listed),
        pictures=pictures,
        command=command,
    )
