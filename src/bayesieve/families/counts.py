"""Counts with variance m + α m², which are Poisson as α vanishes. The target is (count, exposure)."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from bayesieve.arrays import AnyArray, Floats
from bayesieve.families.base import Score

LEAST_DISPERSION = 1e-3  # below it float32 cannot take the difference of two log gammas


@dataclass(frozen=True)
class NegativeBinomial:
    """The output is the log of the count per unit of exposure."""

    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray) -> AnyArray:
        xp, gammaln = outputs.__array_namespace__(), special.gammaln
        if xp is not np:
            from jax.scipy.special import gammaln  # type: ignore[assignment]
        count, dispersion = target[:1], xp.exp(log_noise) + LEAST_DISPERSION
        log_odds, shape = outputs + xp.log(target[1:] * dispersion), 1 / dispersion
        ways = gammaln(count + shape) - gammaln(shape) - gammaln(count + 1)
        return (count * xp.logaddexp(0.0, -log_odds) + shape * xp.logaddexp(0.0, log_odds) - ways)[0]

    def start(self, target: Floats) -> Floats:
        return np.log((target[:1].sum(axis=1) + 0.5) / target[1].sum())

    def response(self, target: Floats) -> Floats:
        """The log rate, shrunk towards the overall rate by one count."""
        overall = np.exp(self.start(target))
        return np.log((target[:1] + 1) / (target[1:] * overall + 1))

    def mean(self, outputs: Floats) -> Floats:
        return np.exp(np.clip(outputs, -50, 50))

    def link(self, mean: Floats) -> Floats:
        return np.log(mean)

    def score(self, outputs: Floats, target: Floats) -> Score:
        expected = self.mean(outputs) * target[1:]
        damping = 1 + _dispersion(target[:1], expected) * expected
        return Score((target[:1] - expected) / damping, (expected / damping)[0])

    def mean_loss(self, outputs: Floats, target: Floats) -> float:
        dispersion = _dispersion(target[:1], self.mean(outputs) * target[1:])
        return float(self.loss(outputs, target, np.log(dispersion + 1e-12)).mean())


def _dispersion(count: Floats, expected: Floats) -> float:
    """A moment estimate of α, weighted so that a few large counts do not decide it."""
    weights = 1 / (1 + expected) ** 2
    return max(
        float(np.sum(weights * ((count - expected) ** 2 - expected)) / np.sum(weights * expected**2)), 0.0
    )
