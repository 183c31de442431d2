"""The report on a fitted sieve."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesieve.arrays import Mask
from bayesieve.estimators.base import Sieve
from bayesieve.report import style
from bayesieve.report.evidence import plot_densities, plot_evidence, plot_stretches
from bayesieve.report.fit import plot_calibration, plot_fit
from bayesieve.report.html import Picture, picture, sortable, write_page
from bayesieve.report.network import plot_gates, plot_weights
from bayesieve.report.shapes import (
    MOST_PANELS,
    NOTABLE_INTERACTION,
    draw_shapes,
    plot_interactions,
    reach_of,
    selected_shapes,
)
from bayesieve.summaries.display import STAND_INS, closest, gap_findings, headline, readable
from bayesieve.text import shown

MOST_NAMED, PANELS_TOGETHER = 40, 6  # in the opening answer, and in one picture: a phone's screen of each
MOST_LISTED = 5000  # in the table, which keeps a page well under 5 MB


def write_report(
    sieve: Sieve, path: str | Path, *, command: str | None = None, notes: Sequence[str] = ()
) -> None:
    """Write one offline HTML file. `notes` say what was read; `command` is how the fit was run."""
    plots, results, table = style.plots_of(sieve), sieve._fitted().results, readable(sieve)
    family = sieve._fitted().family
    kept = table["variable"][table["selected"] & table["p_value"].isna() & results.tested].tolist()
    chosen = table[table["selected"] & ~table["variable"].isin(kept)]
    keys = chosen["set"].where(chosen["set"] != "", chosen.index.map("column {}".format))
    sets = [group for _, group in chosen.groupby(keys, sort=False)]
    points = sieve.results_["set"].value_counts().filter(items=list(sieve.curves or ()))
    settings = {name: value for name, value in sieve.get_params().items() if name != "progress"}
    write_page(
        "selection.html",
        path,
        targets=family.subjects(plots.targets),
        headline=headline(sieve),
        findings=[_finding(group, points) for group in sets[:MOST_NAMED]],
        count=len(sets),
        kept=kept,
        spreading=chosen["variable"][chosen["acts_on"] == "spread"].tolist(),
        gaps=gap_findings(sieve)["variable"].tolist(),
        closest=[(name, shown(q), why) for name, q, _, why in closest(sieve).itertuples(index=False)],
        tests_spread=results.tests.adaptive and family.likelihood.quadratic,  # format 1 had neither
        adaptive=results.tests.adaptive,
        has_rate=results.tested and sieve.rule == "test",
        stand_ins=STAND_INS if table["stand_in"].any() else "",
        table=sortable(_listed(table.head(MOST_LISTED), results.unit < 0)),
        unlisted=max(len(table) - MOST_LISTED, 0),
        pictures=_pictures(sieve),
        notes=[*notes, *sieve.notes_],
        plots=plots,
        networks=sieve.networks_,
        ramped=ramps.slopes.shape[2] if (ramps := sieve._fitted().ensemble.path) else 0,
        used=len(sieve.columns_used_),
        hidden=[layer.shape[1] for layer in plots.trace.gates[1:-1]],
        neurons=float(np.mean([sum(map(len, network.biases[:-1])) for network in sieve.networks_])),
        likelihood=family.likelihood.description,
        sieve=sieve,
        seed=sieve.random_state if isinstance(sieve.random_state, int | np.integer) else None,
        command=command or f"{type(sieve)(**settings)!r}.fit(X, y)",
    )


def _finding(columns: pd.DataFrame, points: pd.Series) -> dict[str, object]:
    first = columns.iloc[0]
    finding = {"names": columns["variable"].tolist(), "stand_ins": first["stand_in"], "group": first["set"]}
    return finding | {"points": points.get(first["variable"], 0)}


def _listed(table: pd.DataFrame, set_aside: Mask) -> pd.DataFrame:
    aside = set_aside[table.index]
    table = table.assign(**{name: table[name].mask(aside) for name in ("q_value", "p_value", "importance")})
    ends = zip(table["effect_low"], table["effect_high"], strict=True)
    listed = pd.DataFrame(
        {
            "Column": table["variable"],
            "Selected": table["selected"].map({True: "yes", False: "no"}).mask(aside, "set aside"),
            "q-value": table["q_value"].mask(table["q_value"] < 1e-300, 1e-300),
            "Set": table["set"].where(table["set"] != ""),
            "p-value": table["p_value"].mask(table["p_value"] < 1e-300, 1e-300),
            "Gap q-value": table["gap_q_value"].clip(lower=1e-300),
            "Importance": table["importance"].round(4) + 0.0,
            "Effect": table["effect"],
            "95% interval": [
                None if np.isnan(low) else f"{shown(low)} to {shown(high)}" for low, high in ends
            ],
        }
    ).dropna(axis=1, how="all")
    return listed.fillna({"Set": "", "95% interval": ""})


def _pictures(sieve: Sieve) -> dict[str, list[Picture]]:
    plots, shapes = style.plots_of(sieve), selected_shapes(sieve)[:MOST_PANELS]
    caption = "Columns to the right of the dashed line pass the cut-off." if sieve.budget is None else ""
    answer = [picture("Evidence for each column", caption, partial(plot_evidence, sieve))]
    for start in range(0, len(shapes), PANELS_TOGETHER):
        caption = (
            "How the prediction moves as one column changes and the others stay as they are, with 95% bands. "
            "A flat line may mean that the column matters only together with another."
        )
        if any(shape.kind == "curve" for shape in shapes):
            caption += " For a curve, the panel shows the change for one unit more at each of its points."
        plot = partial(draw_shapes, shapes[start:][:PANELS_TOGETHER], plots.outputs, 2, reach_of(shapes))
        title = "Shapes of the next strongest" if start else "Shapes of the effects"
        answer.append(picture(title, "" if start else caption, plot))
    if (sieve.interactions_["strength"] >= NOTABLE_INTERACTION).any():
        caption = "The share of the prediction that needs both columns at once. It has no error rate."
        answer.append(picture("Interactions", caption, partial(plot_interactions, sieve)))
    if len(sieve.stretches_):
        caption = "A second selection, among stretches of the curves, with an error rate of its own."
        if sieve.stretches_["set"].duplicated().any():
            caption += " Of stretches that a line joins, at least one matters."
        answer.append(picture("Where the curves matter", caption, partial(plot_stretches, sieve)))
    captions: dict[str, tuple[Any, str]] = {
        "Held-out fit": (plot_fit, "Each row is predicted by a network that never saw it."),
        "Calibration": (
            plot_calibration,
            "Rows in tenths, by prediction. Near the diagonal, predictions are right on average.",
        ),
        "Spread of the columns": (plot_densities, "A line for each of up to 60 columns of measurements."),
        "Weights of one network": (
            plot_weights,
            "Rows are inputs or neurons; columns are the neurons that they feed. The linear path goes "
            "straight to the outcome: if only it has colour, this network found lines to be enough.",
        ),
        "Its gates during training": (
            plot_gates,
            "A gate scales all weights that leave an input or neuron. A closed one prunes them.",
        ),
    }
    if len(plots.density_units) == 0:
        del captions["Spread of the columns"]
    rest = [picture(title, caption, partial(plot, sieve)) for title, (plot, caption) in captions.items()]
    return {"answer": answer, "fit": rest[:-2], "network": rest[-2:]}
