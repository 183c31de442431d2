"""The sieve for one numeric outcome, or several."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin

from bayesieve.arrays import Floats
from bayesieve.encoding.numeric import as_floats
from bayesieve.errors import SieveError
from bayesieve.estimators.base import Sieve, Unexplained
from bayesieve.families.base import Likelihood
from bayesieve.families.continuous import Gaussian
from bayesieve.families.transforms import choose_transform
from bayesieve.io.frames import as_numbers, as_targets
from bayesieve.summaries.plots import HeldOut

if TYPE_CHECKING:
    from bayesieve.fitting.steps import Fit

KEPT_RESIDUALS = 5000
SMEARS = 16


class SieveRegressor(RegressorMixin, Sieve):
    __doc__ = Sieve.__doc__
    _STATE = ("_warps", "_residuals", "_flat")

    def predict(self, X: Any) -> Floats:
        """The expected outcome of each row: (rows,), or (rows, targets) if y had columns."""
        means = self._expected(self._member_outputs(X).mean(axis=0)).T
        return means[:, 0] if self._flat else means

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Floats:
        """Bounds that hold a new outcome with this probability, on average: `predict`'s shape, by 2."""
        if not 0 < coverage < 1:
            raise SieveError(f"coverage={coverage!r} must lie between 0 and 1, such as 0.9.")
        centres = self._member_outputs(X).mean(axis=0)
        tails = np.quantile(
            self._residuals, [(1 - coverage) / 2, (1 + coverage) / 2], axis=1, method="weibull"
        )
        bounds = [warp.inverse(centres[k, :, None] + tails[:, k]) for k, warp in enumerate(self._warps)]
        return np.sort(bounds[0] if self._flat else np.stack(bounds, axis=1), axis=-1)

    def _read_outcome(self, y: Any, rows: int) -> pd.DataFrame:
        outcome = as_targets(y, rows)
        self._flat = np.asarray(y).ndim == 1
        return outcome

    def _encode_outcome(self, outcome: pd.DataFrame, unexplained: Unexplained) -> tuple[Floats, Likelihood]:
        targets = [as_numbers(column) for _, column in outcome.items()]
        self._warps = [choose_transform(values, unexplained) for values in targets]
        for name, warp in zip(outcome.columns, self._warps, strict=True):
            if warp.kind != "identity":
                self.notes_.append(f'"{name}" has a long tail, so it was fitted on the {warp.kind} scale.')
        return np.array([warp.forward(y) for warp, y in zip(self._warps, targets, strict=True)]), Gaussian()

    def _calibrate(self, fit: "Fit", outcome: pd.DataFrame) -> tuple[list[str], HeldOut]:
        """Intervals come from held-out residuals, since the variational posterior is too narrow."""
        problem = fit.outcome_model.problem
        rows = slice(None, None, -(-problem.rows // KEPT_RESIDUALS))
        residuals = (problem.target - fit.outcome_model.held_out)[:, rows]
        # Each residual is one member's. Their average errs less, by the variance between members.
        networks = [member.network for member in fit.outcome_model.ensemble.members]
        outputs = [network(problem.values[network.features, rows]) for network in networks]
        between = np.var(outputs, axis=0).mean(axis=1) / (np.mean(residuals**2, axis=1) + 1e-300)
        self._residuals = np.sort(residuals) * np.sqrt(1 - np.minimum(between, 0.5))[:, None]
        names = [str(name) for name in outcome.columns]
        predicted, observed = self._expected(fit.outcome_model.held_out)[0], as_floats(outcome.iloc[:, 0])
        score = "R²", float(1 - np.mean((observed - predicted) ** 2) / (observed.var() + 1e-300))
        return names, HeldOut.of([f"Predicted {names[0]}", names[0]], predicted, observed, names[0], score)

    def _expected(self, outputs: Floats) -> Floats:
        """Duan's smearing: undo the warp on the output plus every residual, then average."""
        return np.array(
            [
                sum(
                    share * warp.inverse(output + shift)
                    for shift, share in zip(*self._smears(k), strict=True)
                )
                for k, (warp, output) in enumerate(zip(self._warps, outputs, strict=True))
            ]
        )

    def _smears(self, index: int) -> tuple[Floats, Floats]:
        """A few values that stand for a target's residuals, and the share that each stands for."""
        if self._warps[index].kind == "identity":
            return np.zeros(1), np.ones(1)
        residuals = self._residuals[index]
        parts = np.array_split(residuals, min(SMEARS, len(residuals)))
        return np.array([part.mean() for part in parts]), np.array([len(part) for part in parts]) / len(
            residuals
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
