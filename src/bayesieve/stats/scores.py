"""Score statistics: sums of a contrast times a residual, with a variance that is robust to both."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtrc, ndtri, stdtr

from bayesieve.arrays import Floats, Indices
from bayesieve.stats.clusters import Clusters
from bayesieve.stats.projection import Projection
from bayesieve.stats.tails import heavy_tailed_score

STRATA, STRATUM_ROWS = 8, 60  # of similar fits, each with the rows that a fourth moment needs
CONCENTRATION_PRICE = 2.5  # over the rows that carry a sum, adds to its variance; `rare-carriers` needs it
LEAST_SPARE = 0.02  # a floor on one minus a row's leverage: its residual is restored at most sevenfold
LEAST_CLUSTER_SPARE = 0.05  # the same for a cluster
EDGES = 1.1  # blocks five design effects long miss about a tenth of the variance, across their edges
TINY = 1e-300  # keeps 0/0 at zero


class ScoreSums(NamedTuple):
    """All that calibration needs of some contrasts and a residual. Those of several batches add up."""

    weight: Floats  # each contrast's squared length: 1 for a batch in which it is not zero
    total: Floats
    cumulants: Floats  # (3, contrasts): of the total, as the strata have them
    scatter: Floats  # its variance, as the rows that carry it have it
    concentration: Floats
    covariance: Floats  # (contrasts, contrasts), if asked for
    parts: Floats  # (contrasts, clusters): each cluster's share of the total
    sizes: Floats  # (clusters,)

    def some(self, kept: Indices) -> "ScoreSums":
        weight, total, cumulants, scatter, concentration = (part[..., kept] for part in self[:5])
        covariance, parts = self.covariance[np.ix_(kept, kept)], self.parts[kept]
        return ScoreSums(weight, total, cumulants, scatter, concentration, covariance, parts, self.sizes)

    def scores(self, bias: float = 0.0) -> Floats:
        """The size of a standard normal score for each contrast, less what may be `bias`."""
        modelled = self.cumulants[0] + TINY
        # A handful of rows says little about its own variance, and such rows are seldom typical.
        concentration = np.maximum(self.concentration, 0) / np.maximum(self.weight, 1) ** 2
        # The rows' own scatter about the fitted contrast overrules the strata wherever it is larger.
        variance = np.maximum(modelled, self.scatter) * (1 + CONCENTRATION_PRICE * concentration)
        z = self.total / np.sqrt(variance)
        skewness = self.cumulants[1] / (modelled**1.5 + TINY)
        kurtosis = self.cumulants[2] / (modelled**2 + TINY)
        scores = np.minimum(np.abs(z), np.abs(heavy_tailed_score(z, skewness, kurtosis)))
        scores = np.minimum(scores, self._cluster_scores()) if len(self.sizes) else scores
        return np.maximum(scores - bias, 0)

    def joint_p(self, scores: Floats) -> Floats:
        """P-values of the first 1, 2, … contrasts together.

        Uneven variance correlates the scores, so the chi-square is matched to their first two moments.
        """
        covariance = self.parts @ self.parts.T if len(self.sizes) else self.covariance
        spread = np.sqrt(np.diag(covariance)) + 1e-150
        shared = np.diag(((covariance / spread / spread[:, None]) ** 2).cumsum(axis=0).cumsum(axis=1))
        counts = np.arange(1, len(scores) + 1)
        scale = np.maximum(shared / counts, 1)
        return chdtrc(counts / scale, np.cumsum(scores**2) / scale)

    def _cluster_scores(self) -> Floats:
        """A t test that the clusters' parts have mean zero."""
        count = np.count_nonzero(self.sizes)
        share = np.minimum(self.total**2 / ((self.parts**2).sum(axis=1) + TINY) / count, 1 - 1e-12)
        return -ndtri(np.maximum(stdtr(count - 1, -np.sqrt((count - 1) * share / (1 - share))), TINY))


@dataclass(frozen=True)
class Residual:
    """One output's residual under the null, with an estimate of each row's cumulants."""

    values: Floats
    spare: Floats  # (rows,): one minus the leverage
    cumulants: Floats  # (3, rows): the second, third and fourth
    clusters: Clusters | None
    cluster_leverage: Floats  # (clusters,): of each cluster's mean

    @classmethod
    def of(cls, values: Floats, nuisance: Projection, fitted: Floats, clusters: Clusters | None) -> Self:
        """Rows with similar fitted values are taken to have similar residuals."""
        rows = len(values)
        spare = np.maximum(1 - nuisance.leverage(), LEAST_SPARE)
        # Equal fits share a stratum; otherwise the order of the rows would decide.
        count = np.clip(rows // STRATUM_ROWS, 1, STRATA)
        strata = np.searchsorted(np.sort(fitted)[rows * np.arange(1, count) // count], fitted, side="right")
        restored = values / np.sqrt(spare)
        squares, sizes = restored * restored, np.maximum(np.bincount(strata), 1)
        powers = (squares, squares * restored, squares * squares)
        second, third, fourth = (np.bincount(strata, power) / sizes for power in powers)
        cumulants, leverage = np.array([second, third, fourth - 3 * second**2]), np.zeros(0)
        if clusters is not None:
            leverage = (clusters.sums(nuisance.orthonormal) ** 2).sum(axis=0) / clusters.sizes
        return cls(values, spare, cumulants[:, strata], clusters, leverage)

    def sums(self, contrasts: Floats, jointly: bool = False) -> ScoreSums:
        """Each contrast is orthogonal to the projection, and has length 1 or is zero."""
        total, squares = contrasts @ self.values, contrasts * contrasts
        weight, work = squares.sum(axis=1).round(), squares * contrasts
        second, third = squares @ self.cumulants[0], work @ self.cumulants[1]
        work *= contrasts
        # Σ c⁴ is one over the rows that carry a contrast. Twice a normal one's, 3/n, counts as even.
        fourth, concentration = work @ self.cumulants[2], work.sum(axis=1) - 6 * weight / len(self.values)
        np.subtract(self.values, np.multiply(total[:, None], contrasts, out=work), out=work)
        work *= work
        work *= squares
        work /= np.maximum(np.subtract(self.spare, squares, out=squares), LEAST_SPARE, out=squares)
        covariance = np.zeros((len(total),) * 2 if jointly else (0, 0))
        parts, sizes = contrasts[:, :0].copy(), np.zeros(0)
        if self.clusters is not None:
            parts = self.clusters.in_bins(self._cluster_parts(self.clusters, contrasts))
            sizes = self.clusters.in_bins(self.clusters.sizes[None].astype(float))[0]
        elif jointly:
            spread = contrasts * np.sqrt(self.cumulants[0] + self.values**2 / self.spare)
            covariance = spread @ spread.T
        cumulants = np.array([second, third, fourth])
        return ScoreSums(weight, total, cumulants, work.sum(axis=1), concentration, covariance, parts, sizes)

    def _cluster_parts(self, clusters: Clusters, contrasts: Floats) -> Floats:
        """Each cluster's share of each sum, restored for what the projection took from the cluster's mean."""
        parts, leverage = clusters.sums(contrasts * self.values), self.cluster_leverage
        if clusters.serial:
            # Slow adjusters take slow variation out of the residual, and not only the blocks' means.
            return parts * np.sqrt(EDGES / np.maximum(1 - leverage, LEAST_CLUSTER_SPARE))
        between = clusters.sums(contrasts) ** 2 / clusters.sizes / (clusters.sums(contrasts**2) + TINY)
        return parts / np.sqrt(np.maximum(1 - between * leverage, LEAST_CLUSTER_SPARE))
