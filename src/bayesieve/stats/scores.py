"""Score statistics: sums of a contrast times a residual, with a variance that is robust to both."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtrc, ndtri, stdtr

from bayesieve.arrays import Floats, Indices
from bayesieve.stats.clusters import Clusters
from bayesieve.stats.projection import Projection, squared_norms
from bayesieve.stats.tails import heavy_tailed_score, normal_score
from bayesieve.stats.weights import product

STRATA, STRATUM_ROWS = 8, 60  # of similar fits, each with the rows that a fourth moment needs
CONCENTRATION_PRICE = 2.5  # over the rows that carry a sum, adds to its variance; `rare-carriers` needs it
# The bias left by choosing s of p regressors grows as s log p; among a few, even the weak ones get in.
# Set on `dense-factor`, whose FDR is 0.13 without it.
SEARCH_PRICE, FEW_FEATURES = 0.45, 25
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
    imputed: Floats  # (2, contrasts): the variance that imputation adds, and half the variance of that
    covariance: Floats  # (contrasts, contrasts), if asked for
    parts: Floats  # (contrasts, clusters): each cluster's share of the total
    sizes: Floats  # (clusters,)
    freedom: float  # of the residual
    searching: float  # the degrees of freedom that choosing its regressors is taken to cost

    @classmethod
    def over_imputations(cls, draws: "Sequence[ScoreSums]") -> "ScoreSums":
        """Rubin's rules: the mean of the totals, with the variance between them added to their own."""
        count, mean = len(draws), cls(*(np.mean(parts, axis=0) for parts in zip(*draws, strict=True)))
        between = (1 + 1 / count) * np.var([draw.total for draw in draws], axis=0, ddof=1)
        squares = np.mean([squared_norms(draw.parts) for draw in draws], axis=0)
        parts = mean.parts * np.sqrt(squares / (squared_norms(mean.parts) + TINY))[:, None]
        return mean._replace(imputed=np.array([between, between**2 / (count - 1)]), parts=parts)

    def some(self, kept: Indices) -> "ScoreSums":
        each = {name: getattr(self, name)[..., kept] for name in self._fields[:6]}
        return self._replace(**each, covariance=self.covariance[np.ix_(kept, kept)], parts=self.parts[kept])

    def scores(self, bias: float = 0.0) -> Floats:
        """The size of a standard normal score for each contrast, less what may be `bias`."""
        modelled = self.cumulants[0] + TINY
        # A handful of rows says little about its own variance, and such rows are seldom typical.
        concentration = np.maximum(self.concentration, 0) / np.maximum(self.weight, 1) ** 2
        # The rows' own scatter about the fitted contrast overrules the strata wherever it is larger.
        variance = np.maximum(modelled, self.scatter) * (1 + CONCENTRATION_PRICE * concentration)
        variance += self.imputed[0]
        z = self.total / np.sqrt(variance)
        skewness = self.cumulants[1] / (modelled**1.5 + TINY)
        kurtosis = self.cumulants[2] / (modelled**2 + TINY)
        scores = np.minimum(np.abs(z), np.abs(heavy_tailed_score(z, skewness, kurtosis)))
        # The imputations' degrees of freedom join the others as in Barnard and Rubin (1999).
        uncertain = self.imputed[1] / (variance**2 + TINY)
        scores = normal_score(scores, 1 / (1 / max(self.freedom, 1) + uncertain))
        scores = np.minimum(scores, self._cluster_scores(uncertain)) if len(self.sizes) else scores
        return np.maximum(scores / np.sqrt(1 + self.searching / max(self.freedom, 1)) - bias, 0)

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

    def _cluster_scores(self, uncertain: Floats) -> Floats:
        """A t test that the clusters' parts have mean zero."""
        count = np.count_nonzero(self.sizes)
        squares = squared_norms(self.parts) + self.imputed[0] + TINY
        share = np.minimum(self.total**2 / squares / count, 1 - 1e-12)
        freedom = (count - 1) / (1 + (count - 1) * uncertain)
        return -ndtri(np.maximum(stdtr(freedom, -np.sqrt((count - 1) * share / (1 - share))), TINY))


@dataclass(frozen=True)
class Residual:
    """One output's residual under the null, with an estimate of each row's cumulants."""

    values: Floats
    nuisance: Projection
    spare: Floats  # (rows,): one minus the leverage
    cumulants: Floats  # (3, rows): the second, third and fourth
    clusters: Clusters | None
    cluster_leverage: Floats  # (clusters,): of each cluster's mean
    is_uneven: bool  # whether its variance may depend on more than the fit
    searched: int = 1  # the features among which the regressors were chosen

    @classmethod
    def of(
        cls,
        values: Floats,
        nuisance: Projection,
        fitted: Floats,
        clusters: Clusters | None,
        weights: Floats | None = None,
        known: Floats | None = None,
        discrete: bool = False,
    ) -> Self:
        """Rows with similar fitted values are taken to have similar residuals, but for their `weights`.

        For `discrete` classes that holds exactly, since their mean fixes their variance. Cumulants that are
        `known`, for one observation, only grow with what is seen beyond them. Weights may depend on the
        outcome, which voids both.
        """
        rows, frequency = len(values), nuisance.frequency
        spare = np.maximum(1 - nuisance.leverage(), LEAST_SPARE)
        # Equal fits share a stratum; otherwise the order of the rows would decide.
        count = np.clip(rows // STRATUM_ROWS, 1, STRATA)
        strata = np.searchsorted(np.sort(fitted)[rows * np.arange(1, count) // count], fitted, side="right")
        restored = values / np.sqrt(product(spare, frequency, weights))
        # A row counts as much as it does in a contrast: beside a sharp boundary, a few hold all of both.
        mass = product(nuisance.scale**2, weights)
        squares, sizes = restored * restored, np.maximum(np.bincount(strata, mass), TINY)
        powers = (squares, squares * restored, squares * squares)
        second, third, fourth = (np.bincount(strata, power * mass) / sizes for power in powers)
        cumulants, leverage = np.array([second, third, fourth - 3 * second**2])[:, strata], np.zeros(0)
        if weights is not None:
            cumulants *= weights ** np.array([[1], [1.5], [2]])
        if frequency is not None:
            cumulants /= frequency ** np.array([[0], [0.5], [1]])
        if known is not None and weights is None:
            cumulants = product(known / nuisance.scale ** np.arange(2, 5)[:, None], frequency)
            seen = values**2 / (1 if frequency is None else frequency)
            cumulants *= max(mass @ seen / (mass @ cumulants[0] + TINY), 1)
        if clusters is not None:
            leverage = (clusters.sums(nuisance.orthonormal) ** 2).sum(axis=0) / clusters.sizes
        is_uneven = weights is not None or not (discrete or known is not None)
        return cls(values, nuisance, spare, cumulants, clusters, leverage, is_uneven)

    def sums(self, contrasts: Floats, jointly: bool = False) -> ScoreSums:
        """Each contrast is orthogonal to the projection, and has length 1 or is zero."""
        total, squares = contrasts @ self.values, contrasts * contrasts
        weight, work = squares.sum(axis=1).round(), squares * contrasts
        second, third = squares @ self.cumulants[0], work @ self.cumulants[1]
        work *= contrasts
        fourth, frequency = work @ self.cumulants[2], self.nuisance.frequency
        if frequency is not None:  # from here on, a square is that of one observation
            work /= frequency
            squares /= frequency
        # Σ c⁴ is one over the rows that carry a contrast. Twice a normal one's, 3/n, counts as even.
        concentration = work.sum(axis=1) - 6 * weight / self.nuisance.observations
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
            seen = self.values**2 / self.spare / (1 if frequency is None else frequency)
            spread = contrasts * np.sqrt(self.cumulants[0] + seen)
            covariance = spread @ spread.T
        own = (
            weight,
            total,
            np.array([second, third, fourth]),
            work.sum(axis=1) * self.is_uneven,
            concentration,
        )
        searching = (
            SEARCH_PRICE * len(self.nuisance.orthonormal) * np.log(max(self.searched / FEW_FEATURES, 1))
        )
        return ScoreSums(
            *own, np.zeros((2, len(total))), covariance, parts, sizes, self.nuisance.spare, searching
        )

    def _cluster_parts(self, clusters: Clusters, contrasts: Floats) -> Floats:
        """Each cluster's share of each sum, restored for what the projection took from the cluster's mean."""
        parts, leverage = clusters.sums(contrasts * self.values), self.cluster_leverage
        if clusters.serial:
            # Slow adjusters take slow variation out of the residual, and not only the blocks' means.
            return parts * np.sqrt(EDGES / np.maximum(1 - leverage, LEAST_CLUSTER_SPARE))
        between = clusters.sums(contrasts) ** 2 / clusters.sizes / (clusters.sums(contrasts**2) + TINY)
        return parts / np.sqrt(np.maximum(1 - between * leverage, LEAST_CLUSTER_SPARE))
