"""Right-censored times, proportional hazards and Breslow's ties. The target is (event, rank of time)."""

from dataclasses import dataclass

import numpy as np

from bayesieve.arrays import AnyArray, Floats
from bayesieve.families.base import Score

ANCHOR = 0.1  # only differences between outputs matter; this holds their mean at zero in every member


@dataclass(frozen=True)
class Cox:
    """The output is the log hazard ratio."""

    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray) -> AnyArray:
        """The partial likelihood, with risk sets drawn from the batch."""
        xp = outputs.__array_namespace__()
        (event, time), shifted = target, outputs[0] - outputs.max()
        at_risk = xp.where(time >= time[:, None], xp.exp(shifted), 0.0).sum(axis=1)
        return event * (xp.log(at_risk + 1e-30) - shifted) + ANCHOR * outputs.mean() ** 2

    def start(self, target: Floats) -> Floats:
        return np.zeros(1)

    def response(self, target: Floats) -> Floats:
        """Deviance residuals, which are less skewed than martingale ones."""
        event, residual = target[:1], self.score(np.zeros((1, target.shape[1])), target).residual
        deviance = -2 * (residual + event * np.log(np.maximum(event - residual, 1e-300)))
        return np.sign(residual) * np.sqrt(np.maximum(deviance, 0))

    def mean(self, outputs: Floats) -> Floats:
        return np.exp(np.clip(outputs, -50, 50))

    def link(self, mean: Floats) -> Floats:
        return np.log(mean)

    def score(self, outputs: Floats, target: Floats) -> Score:
        """Martingale residuals. A row's curvature depends on its own time, so it cannot serve as a weight."""
        cumulative = self.hazard_steps(outputs, target).cumsum()[target[1].astype(int)]
        return Score(target[:1] - cumulative * self.mean(outputs), np.ones(target.shape[1]))

    def mean_loss(self, outputs: Floats, target: Floats) -> float:
        at_risk = self._at_risk(outputs, target)[target[1].astype(int)]
        return float(np.mean(target[0] * (np.log(at_risk) - outputs[0])))

    def hazard_steps(self, outputs: Floats, target: Floats) -> Floats:
        """Breslow's baseline hazard at each rank of time."""
        return np.bincount(target[1].astype(int), target[0]) / self._at_risk(outputs, target)

    def _at_risk(self, outputs: Floats, target: Floats) -> Floats:
        return np.bincount(target[1].astype(int), self.mean(outputs)[0])[::-1].cumsum()[::-1]
