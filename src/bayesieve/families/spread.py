"""How the size of a numeric target's noise changes from row to row."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from bayesieve.arrays import Floats, Indices

KNOTS = np.array([-2.5, -1, 0, 1, 2.5])  # standard deviations; level beyond, where rows are few
# Heights at the knots: a line, a V, and hinges either way.
SHAPES = np.array(
    [KNOTS, np.abs(KNOTS), *(np.maximum(side * KNOTS - bend, 0) for side in (1, -1) for bend in (0, 1))]
)
FREEDOM = 4  # of the working Student t, whose score for the scale is bounded whatever the tails
INFORMATION = 2 * FREEDOM / (FREEDOM + 3)  # about the log of its scale, in one row
BY_CHANCE = 0.1  # at most so many terms are expected to enter where the noise is even
POWERS = np.linspace(0, 1, 11)  # of the fitted scale: from one width for all rows to the whole of it
ENDS = np.array([[0.025], [0.05], [0.1], [0.9], [0.95], [0.975]])  # of the usual intervals
MOST_TERMS, ROUNDS = 12, 30  # ceilings on the time: of the search, and of Fisher scoring after each term


@dataclass(frozen=True)
class Spread:
    """The log of the noise's scale is a sum of broken lines, each in one standardised input."""

    inputs: Indices
    knots: Floats
    heights: Floats  # (inputs, knots)
    residuals: Floats  # held out, each divided by its row's scale, and sorted

    @classmethod
    def fit(cls, inputs: Floats, residuals: Floats, repeats: float = 1) -> "Spread | None":
        """By forward selection on score tests. None if no input, (inputs, rows), moves the scale.

        Resampling adds no evidence: `repeats` is how often a row is there, on average over the rows.
        """
        terms = np.array([np.interp(values, KNOTS, shape) for values in inputs for shape in SHAPES])
        terms -= terms.mean(axis=1, keepdims=True)
        bar, lengths = repeats * chdtri(1, BY_CHANCE / len(terms)), np.square(terms).sum(axis=1)
        chosen: list[int] = []
        while True:
            design = np.vstack([np.ones(len(residuals)), terms[chosen]])
            slopes, scores = _scale_regression(design, residuals)
            left = lengths - np.square(terms @ np.linalg.qr(design.T)[0]).sum(axis=1)
            # One more in the divisor keeps out a term that the chosen ones already span.
            evidence = (terms @ scores) ** 2 / ((left + 1) * max(scores.var(), 1e-12))
            if len(chosen) == MOST_TERMS or evidence.max() <= bar:
                break
            chosen.append(int(evidence.argmax()))
        if not chosen:
            return None
        used, shapes = np.divmod(chosen, len(SHAPES))
        heights = slopes[1:, None] * SHAPES[shapes]
        # Intervals need the tails, which may follow less than the bulk does, as with whole-number grades.
        scale = _scale(inputs[used], KNOTS, heights)
        power = min(POWERS, key=lambda power: _quantile_loss(residuals, scale**power))
        return cls(used, KNOTS, power * heights, np.sort(residuals / scale**power)) if power else None

    def scale(self, inputs: Floats) -> Floats:
        return _scale(inputs[self.inputs], self.knots, self.heights)


def _scale(inputs: Floats, knots: Floats, heights: Floats) -> Floats:
    return np.exp(np.sum([np.interp(x, knots, line) for x, line in zip(inputs, heights, strict=True)], 0))


def _quantile_loss(residuals: Floats, scale: Floats) -> float:
    misses = residuals - scale * np.quantile(residuals / scale, ENDS)
    return float(np.mean(misses * (ENDS - (misses < 0))))


def _scale_regression(design: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """The most likely slopes of the log scale on `design`, whose first row is ones, and each row's score."""
    step, slopes = np.linalg.pinv(design.T) / INFORMATION, np.zeros(len(design))
    slopes[0] = np.log(np.median(np.abs(residuals)) + 1e-12)
    for _ in range(ROUNDS):
        squares = residuals**2 * np.exp(-2 * slopes @ design)
        scores = (FREEDOM + 1) * squares / (FREEDOM + squares) - 1
        slopes += step @ scores
    return slopes, scores
