"""Directions that many features share. The target has no part in finding them."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.scan import ALL_PAIRS_WIDTH
from bayesieve.stats.reductions import thinning

MOST_FACTORS, ROWS_PER_FACTOR = 10, 10  # as is usual for ancestry in genetics, and for any regression
FACTOR_REACH = 20  # a direction spread over fewer features than this is left to forward selection
LEAST_VARIANCE = 8  # of a factor, in features' worth; and twice the Marchenko-Pastur edge of noise
SAMPLED_ROWS = 5000  # strong factors show in far fewer


@dataclass(frozen=True)
class Factors:
    features: Indices | None  # an even sample of a very wide table's; None for all
    loadings: Floats  # (factors, those features), for their values as encoded

    @classmethod
    def of(cls, whole: Problem, rows: slice) -> "Factors":
        """Leading principal directions that rise above noise and involve many features."""
        count = len(whole.column)
        if count <= FACTOR_REACH:
            return cls(None, np.zeros((0, count), np.float32))
        features = None if count <= ALL_PAIRS_WIDTH else np.arange(count)[thinning(count, ALL_PAIRS_WIDTH)]
        values = whole.part(rows, features).values
        sample = values[:, thinning(values.shape[1], SAMPLED_ROWS)]
        sample = sample - sample.mean(axis=1, keepdims=True)
        spread = sample.std(axis=1)
        scale = np.where(spread > 1e-5, 1 / np.maximum(spread, 1e-5), 0)
        sample *= scale[:, None]
        size = min(MOST_FACTORS, values.shape[1] // ROWS_PER_FACTOR + 1)
        vectors, singular, _ = randomized_svd(sample, size, n_iter=2, random_state=0)
        noise_edge = (1 + np.sqrt(len(sample) / sample.shape[1])) ** 2
        strong = singular**2 / sample.shape[1] > max(2 * noise_edge, LEAST_VARIANCE)
        return cls(features, vectors.T[strong & (1 / (vectors**4).sum(axis=0) > FACTOR_REACH / 2)] * scale)

    def values(self, whole: Problem, rows: slice) -> Floats:
        """(factors, rows)."""
        if len(self.loadings) == 0:
            return np.zeros((0, rows.stop - rows.start))
        values = (self.loadings @ whole.part(rows, self.features).values).astype(float)
        return values - values.mean(axis=1, keepdims=True)

    def loadings_of(self, features: Indices | None, count: int) -> Floats:
        """On these of the table's `count` features."""
        loadings = np.zeros((len(self.loadings), count), np.float32)
        loadings[:, slice(None) if self.features is None else self.features] = self.loadings
        return loadings if features is None else loadings[:, features]
