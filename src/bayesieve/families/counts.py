"""Counts with variance m + α m², which are Poisson as α vanishes. The target is (count, exposure)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special

from bayesieve.arrays import AnyArray, Floats
from bayesieve.errors import SieveError
from bayesieve.families.base import CrossFit, Family, LogLink, Outcome, Score, Unexplained, as_numbers
from bayesieve.families.held_out import HeldOut
from bayesieve.io.frames import as_target, unmasked

LEAST_DISPERSION = 1e-3  # below it float32 cannot take the difference of two log gammas


@dataclass(frozen=True)
class NegativeBinomial(LogLink):
    """The output is the log of the count per unit of exposure."""

    description, given = "a negative binomial likelihood", 1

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

    def score(self, outputs: Floats, target: Floats, weights: Floats | None = None) -> Score:
        expected = self.mean(outputs) * target[1:]
        damping = 1 + _dispersion(target[:1], expected) * expected
        return Score((target[:1] - expected) / damping, (expected / damping)[0])

    def mean_loss(self, outputs: Floats, target: Floats) -> float:
        dispersion = _dispersion(target[:1], self.mean(outputs) * target[1:])
        return float(self.loss(outputs, target, np.log(dispersion + 1e-12)).mean())


def _dispersion(count: Floats, expected: Floats) -> float:
    """A moment estimate of α, weighted so that a few large counts do not decide it."""
    weights = 1 / (1 + expected) ** 2
    excess = np.sum(weights * ((count - expected) ** 2 - expected))
    return max(float(excess / np.sum(weights * expected**2)), 0.0)


@dataclass(frozen=True)
class Counts(Family):
    outcomes, options = ("count",), ("exposure",)
    unit: float  # the mean exposure, in which the likelihood counts it

    @classmethod
    def from_file(cls, columns: pd.DataFrame, outcome: str, value: str) -> tuple[Any, dict[str, Any]]:
        return columns.iloc[:, 0], {"exposure": columns.iloc[:, 1]} if columns.shape[1] > 1 else {}

    @classmethod
    def read(cls, y: Any, rows: int, **extras: Any) -> Outcome:
        return pd.concat([as_target(y, rows), pd.Series(_as_exposure(extras["exposure"], rows))], axis=1)

    @classmethod
    def fit(cls, outcome: Outcome, unexplained: Unexplained) -> tuple[Self, Floats]:
        counts, exposure = as_numbers(outcome.iloc[:, 0]), outcome.iloc[:, 1].to_numpy()
        for value in counts[(counts < 0) | (counts % 1 != 0)][:1]:
            raise SieveError(f'The target "{outcome.columns[0]}" holds {value:g}, which is no count.')
        return cls(NegativeBinomial(), exposure.mean()), np.array([counts, exposure / exposure.mean()])

    def expected(self, outputs: Floats) -> Floats:
        return self.likelihood.mean(outputs) / self.unit

    def columns(self, members: list[Floats], targets: list[str], **options: Any) -> dict[str, Any]:
        rates = self.predict(members)
        return {"prediction": rates * _as_exposure(options.get("exposure"), len(rates))}

    def assess(self, fit: CrossFit) -> tuple[list[str], HeldOut]:
        name, (counts, exposure) = str(fit.outcome.columns[0]), fit.target
        rate = name if (fit.outcome.iloc[:, 1] == 1).all() else f"{name} per unit of exposure"
        return [rate], HeldOut.of_numbers(name, self.likelihood.mean(fit.held_out)[0] * exposure, counts)

    def subjects(self, targets: list[str]) -> list[str]:
        return targets[:1]


def _as_exposure(exposure: Any, rows: int) -> Floats:
    if exposure is None:
        return np.ones(rows)
    values = np.asarray(pd.to_numeric(np.ravel(unmasked(exposure)), errors="coerce"), float)
    if len(values) != rows or not (np.isfinite(values) & (values > 0)).all():
        raise SieveError(f"The exposure must be a positive number in each of the {rows} rows.")
    return values
