"""The sieve for a numeric outcome."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin

from bayesieve.arrays import Floats
from bayesieve.errors import SieveError
from bayesieve.estimators.base import Sieve
from bayesieve.network.likelihoods import Gaussian, Likelihood
from bayesieve.selection.background import Background
from bayesieve.selection.terms import Dictionary
from bayesieve.selection.warp import choose_warp
from bayesieve.tables.columns import as_floats

KEPT_RESIDUALS = 5000
SMEARS = 16


class SieveRegressor(RegressorMixin, Sieve):
    __doc__ = Sieve.__doc__

    def predict(self, X: Any) -> Floats:
        """The expected outcome of each row."""
        return self._expected(self._member_outputs(X).mean(axis=0))

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Floats:
        """Lower and upper bounds, (rows, 2), that hold a new outcome with this probability, on average."""
        if not 0 < coverage < 1:
            raise SieveError(f"coverage={coverage!r} must lie between 0 and 1, such as 0.9.")
        centres = self._member_outputs(X).mean(axis=0)[0]
        tails = np.quantile(self._residuals, [(1 - coverage) / 2, (1 + coverage) / 2], method="weibull")
        return np.sort(self._warp.inverse(centres[:, None] + tails), axis=1)

    def _check_target(self, y: pd.Series) -> None:
        values = as_floats(y)
        if values.min() == values.max():
            raise SieveError(f'The target "{y.name}" is constant: every row is {values[0]:g}.')

    def _encode_target(self, y: pd.Series, dictionary: Dictionary) -> tuple[Floats, Likelihood]:
        values = as_floats(y)
        self._warp = choose_warp(values, dictionary)
        if self._warp.kind != "identity":
            self.notes_.append(f"The target has a long tail, so it was fitted on a {self._warp.kind} scale.")
        return self._warp.forward(values)[None], Gaussian()

    def _calibrate(self, background: Background) -> None:
        """Intervals come from held-out residuals, since the variational posterior is too narrow."""
        problem = background.problem
        rows = slice(None, None, -(-problem.rows // KEPT_RESIDUALS))
        residuals = (problem.target - background.held_out)[0, rows]
        # Each residual is one member's. Their average errs less, by the variance between members.
        outputs = [network(problem.values[network.features, rows]) for network in self.networks_]
        between = np.var(outputs, axis=0).mean() / max(np.mean(residuals**2), 1e-300)
        self._residuals = np.sort(residuals) * np.sqrt(1 - min(between, 0.5))

    def _expected(self, outputs: Floats) -> Floats:
        if self._warp.kind == "identity":
            return self._warp.inverse(outputs[0])
        # Duan's smearing: undo the warp on every residual, then average.
        parts = np.array_split(self._residuals, min(SMEARS, len(self._residuals)))
        total = sum(len(part) * self._warp.inverse(outputs[0] + part.mean()) for part in parts)
        return np.asarray(total / len(self._residuals))
