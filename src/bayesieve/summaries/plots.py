"""What a fit keeps for its plots and report. All of it is summaries; none is a row of the table."""

from dataclasses import dataclass, field

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.compression.pruned import Trace

DENSITY_EDGES = np.linspace(-4, 4, 41)  # in standard deviations
FIT_BINS = 30
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Shape:
    unit: int
    name: str
    kind: str  # "number", "date" (days since 1970), "levels" or "curve"
    axis: Floats  # (points,)
    band: Floats  # (3, outputs, points): the estimate, and the ends of its interval
    levels: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class HeldOut:
    """Predictions for rows that the predicting member never saw, against their outcomes."""

    axes: list[str]  # what is predicted, and what is observed
    predicted: Floats  # edges of the bins
    observed: Floats
    counts: Indices  # (predicted, observed)
    calibration: Floats  # (3, bins): the mean prediction, the mean outcome, and its standard error
    quantity: str  # what those are means of
    score_name: str
    score: float

    @classmethod
    def of(
        cls,
        axes: list[str],
        predicted: Floats,
        observed: Floats,
        quantity: str,
        score: tuple[str, float],
        calibrated: tuple[Floats, Floats, Floats] | None = None,
    ) -> "HeldOut":
        """`calibrated` has a key to sort the rows by, their expectations and outcomes, if those differ."""
        counts, across, up = np.histogram2d(predicted, observed, FIT_BINS)
        key, expected, outcome = calibrated or (predicted, predicted, observed)
        bins = np.array_split(np.argsort(key), np.clip(len(key) // 10, 1, CALIBRATION_BINS))
        means = [
            (expected[b].mean(), outcome[b].mean(), (outcome - expected)[b].std() / len(b) ** 0.5)
            for b in bins
        ]
        return cls(axes, across, up, counts.astype(int), np.transpose(means), quantity, *score)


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
