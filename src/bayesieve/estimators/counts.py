"""The sieve for counts."""

from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin

from bayesieve.arrays import Floats
from bayesieve.errors import SieveError
from bayesieve.estimators.base import Sieve, Unexplained
from bayesieve.families.base import Likelihood
from bayesieve.families.counts import NegativeBinomial
from bayesieve.io.frames import as_numbers, as_target
from bayesieve.summaries.plots import HeldOut

if TYPE_CHECKING:
    from bayesieve.fitting.steps import Fit


class _Exposed(NamedTuple):
    counts: Any
    exposure: Any


class SieveCounts(RegressorMixin, Sieve):
    __doc__ = Sieve.__doc__
    _STATE = ("_unit",)

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, cluster: Any = None, exposure: Any = None
    ) -> Self:
        """As for any sieve. `exposure` is the time, area or population in which each row was counted."""
        return super().fit(X, _Exposed(y, exposure), sample_weight, cluster)

    def predict(self, X: Any, exposure: Any = None) -> Floats:
        """The expected count of each row; without `exposure`, per unit of it."""
        rates = np.mean([self._expected(outputs) for outputs in self._member_outputs(X)], axis=0)[0]
        return rates * _as_exposure(exposure, len(rates))

    def _read_outcome(self, y: _Exposed, rows: int) -> pd.DataFrame:
        return pd.concat([as_target(y.counts, rows), pd.Series(_as_exposure(y.exposure, rows))], axis=1)

    def _encode_outcome(self, outcome: pd.DataFrame, unexplained: Unexplained) -> tuple[Floats, Likelihood]:
        counts, exposure = as_numbers(outcome.iloc[:, 0]), outcome.iloc[:, 1].to_numpy()
        for value in counts[(counts < 0) | (counts % 1 != 0)][:1]:
            raise SieveError(f'The target "{outcome.columns[0]}" holds {value:g}, which is no count.')
        self._unit = exposure.mean()
        return np.array([counts, exposure / self._unit]), NegativeBinomial()

    def _calibrate(self, fit: "Fit", outcome: pd.DataFrame) -> tuple[list[str], HeldOut]:
        name, (counts, exposure) = str(outcome.columns[0]), fit.outcome_model.problem.target
        expected = self._likelihood.mean(fit.outcome_model.held_out)[0] * exposure
        score = "R²", float(1 - np.mean((counts - expected) ** 2) / (counts.var() + 1e-300))
        rate = name if (outcome.iloc[:, 1] == 1).all() else f"{name} per unit of exposure"
        return [rate], HeldOut.of([f"Predicted {name}", name], expected, counts, name, score)

    def _expected(self, outputs: Floats) -> Floats:
        return self._likelihood.mean(outputs) / self._unit


def _as_exposure(exposure: Any, rows: int) -> Floats:
    if exposure is None:
        return np.ones(rows)
    values = np.asarray(pd.to_numeric(np.ravel(exposure), errors="coerce"), float)
    if len(values) != rows or not (np.isfinite(values) & (values > 0)).all():
        raise SieveError(f"The exposure must be a positive number in each of the {rows} rows.")
    return values
