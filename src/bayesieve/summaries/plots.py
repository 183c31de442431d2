"""What a fit keeps for its plots and report. All of it is summaries; none is a row of the table."""

from dataclasses import dataclass

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.encoding.encoder import Encoder
from bayesieve.encoding.numeric import Numeric
from bayesieve.families.held_out import HeldOut
from bayesieve.network.pruned import Trace
from bayesieve.selection.problem import Problem

DENSITY_EDGES = np.linspace(-4, 4, 41)  # in standard deviations; part of the file format
MOST_DENSITIES = 30  # of the notable columns, and again of the others: more lines would blur


@dataclass(frozen=True)
class Shape:
    unit: int
    name: str
    kind: str  # as a profile's
    axis: Floats  # (points,)
    band: Floats  # (3, outputs, points): the estimate, and the ends of its interval
    levels: list[str]


@dataclass(frozen=True)
class PlotSummaries:
    rows: int
    block: int  # rows to a block of neighbours in time; 0 for none
    clusters: int  # or blocks; 0 if rows are taken to be independent
    targets: list[str]
    outputs: list[str]  # what each line of a shape is a change in
    shapes: list[Shape]
    density_units: Indices
    densities: Floats  # (those units, bins)
    held_out: HeldOut
    trace: Trace
    inputs: list[str]  # a name for each of the trace's features
    imputations: int  # on which the columns were tested; 0 without gaps
    weighted: bool  # by sampling weights


def densities_of(encoder: Encoder, whole: Problem, rows: slice, notable: Indices) -> tuple[Indices, Floats]:
    """Some numeric units, the notable ones first, and histograms of their standardised values."""
    parts = ((part, part.coder) for part in encoder.parts if isinstance(part.coder, Numeric))
    numeric = {part.unit: (part.numbers[:1], np.sign(coder.scale)) for part, coder in parts if coder.scale}
    leading = [unit for unit in notable.tolist() if unit in numeric]
    rest = sorted(set(numeric) - set(leading))
    units = leading[:MOST_DENSITIES] + rest[:: len(rest) // MOST_DENSITIES + 1]
    densities = np.zeros((len(units), len(DENSITY_EDGES) - 1), np.float32)
    for density, unit in zip(densities, units, strict=True):
        values = whole.values[numeric[unit][0], rows][0] * numeric[unit][1]
        values = values[whole.filled(unit)[rows]]
        density[:] = np.histogram(values, DENSITY_EDGES)[0] / max(len(values), 1) / np.diff(DENSITY_EDGES)
    varied = np.count_nonzero(densities, axis=1) > 3  # two or three values have no density
    return np.array(units, int)[varied], densities[varied]
