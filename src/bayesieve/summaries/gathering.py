"""Gather a fit's portrait, while the table is still at hand."""

from typing import TYPE_CHECKING

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.encoding.curve import Curve
from bayesieve.encoding.encoder import Encoder
from bayesieve.encoding.numeric import Category, Numeric
from bayesieve.io.table import Table
from bayesieve.selection.problem import Problem
from bayesieve.summaries.effects import PartialDependence, trace_shapes
from bayesieve.summaries.plots import DENSITY_EDGES, HeldOut, PlotSummaries, Shape

if TYPE_CHECKING:
    from bayesieve.fitting.steps import Fit, Fitting

MOST_SHAPES = 24
MOST_DENSITIES = 30  # of the notable columns, and again of the others


def portray(
    fitting: "Fitting",
    fit: "Fit",
    first: Table,
    dependence: PartialDependence,
    notable: Indices,
    outputs: list[str],
    held_out: HeldOut,
) -> PlotSummaries:
    """`first` has the first batch's rows; `notable` has the units that may matter, the strongest first."""
    sample, encoder, batches, trace = (
        fitting.sample,
        fitting.encoder,
        fit.searched.batches,
        fit.ensemble.trace,
    )
    assert trace is not None
    # Those selected at the level in use come first, so that they all have a shape.
    notable = notable[np.argsort(fit.findings.q_values[notable] > fitting.settings["fdr"], kind="stable")]
    return PlotSummaries(
        sample.table.rows,
        fit.searched.block or (sample.clusters is None and fitting.settings["blocks"]) or 0,
        0 if batches.clusters is None else len(batches.clusters.sizes),
        [str(name) for name in sample.outcome.columns],
        outputs,
        _shapes_of(encoder, first, dependence, notable),
        *_densities_of(encoder, batches.whole, batches.rows(0), notable),
        held_out,
        trace,
        _feature_names(encoder, first.names, trace.features),
    )


def _shapes_of(encoder: Encoder, table: Table, dependence: PartialDependence, units: Indices) -> list[Shape]:
    """For the first of these units that the networks read."""
    rank = {unit: place for place, unit in enumerate(units.tolist())}
    parts = encoder.parts_of(np.concatenate([network.features for network in dependence.networks]))
    parts = sorted((part for part in parts if part.unit in rank), key=lambda part: rank[part.unit])
    shapes = []
    for part in parts[:MOST_SHAPES]:
        label = encoder.labels[part.unit] if isinstance(part.coder, Curve) else table.names[part.places[0]]
        shapes += trace_shapes(part, label, table, dependence)
    return shapes


def _densities_of(encoder: Encoder, whole: Problem, rows: slice, notable: Indices) -> tuple[Indices, Floats]:
    """Some numeric units, the notable ones first, and histograms of their standardised values."""
    numeric = {
        part.unit: part for part in encoder.parts if isinstance(part.coder, Numeric) and part.coder.scale
    }
    leading = [unit for unit in notable.tolist() if unit in numeric]
    rest = sorted(set(numeric) - set(leading))
    units = leading[:MOST_DENSITIES] + rest[:: len(rest) // MOST_DENSITIES + 1]
    densities = np.zeros((len(units), len(DENSITY_EDGES) - 1), np.float32)
    for density, part in zip(densities, map(numeric.__getitem__, units), strict=True):
        assert isinstance(part.coder, Numeric)
        values = whole.values[np.array([part.features.start]), rows][0] * np.sign(part.coder.scale)
        if part.unit in whole.missing:
            values = values[~whole.missing[part.unit][rows]]
        density[:] = np.histogram(values, DENSITY_EDGES)[0] / max(len(values), 1) / np.diff(DENSITY_EDGES)
    varied = np.count_nonzero(densities, axis=1) > 3  # two or three values have no density
    return np.array(units, int)[varied], densities[varied]


def _feature_names(encoder: Encoder, names: list[str], features: Indices) -> list[str]:
    labels = []
    for feature in features.tolist():
        part = encoder.parts[encoder.part[feature]]
        name, offset = names[part.places[0]], feature - part.features.start
        if isinstance(part.coder, Category):
            name = f"{name}: {part.coder.feature_levels[offset]}"
        elif isinstance(part.coder, Curve):
            name = f"{encoder.labels[part.unit]}: component {offset + 1}"
        elif part.coder.marks_gaps and feature == part.features.stop - 1:
            name = f"{name}: empty"
        elif offset:
            name = f"{name}: {'outliers' if isinstance(part.coder, Numeric) else 'cycle'}"
        labels.append(name)
    return labels
