"""How well held-out rows are predicted, in bins: no row of the table is kept."""

from dataclasses import dataclass

import numpy as np

from bayesieve.arrays import Floats, Indices

FIT_BINS = 30  # along each axis, as many dots as a small plot shows
CALIBRATION_BINS = 10  # tenths, as in Hosmer and Lemeshow's test; each has at least as many rows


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
        bins = np.array_split(np.argsort(key), np.clip(len(key) // CALIBRATION_BINS, 1, CALIBRATION_BINS))
        means = [
            (expected[b].mean(), outcome[b].mean(), (outcome - expected)[b].std() / len(b) ** 0.5)
            for b in bins
        ]
        return cls(axes, across, up, counts.astype(int), np.transpose(means), quantity, *score)

    @classmethod
    def of_numbers(cls, name: str, predicted: Floats, observed: Floats) -> "HeldOut":
        r_squared = float(1 - np.mean((observed - predicted) ** 2) / (observed.var() + 1e-300))
        return cls.of([f"Predicted {name}", name], predicted, observed, name, ("R²", r_squared))
