"""One numeric outcome or several, with normal noise on a scale that is chosen for each."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from bayesieve.arrays import AnyArray, Floats
from bayesieve.errors import SieveError
from bayesieve.families.base import (
    CrossFit,
    Family,
    Likelihood,
    Outcome,
    Score,
    Unexplained,
    as_numbers,
    average,
)
from bayesieve.families.spread import Spread
from bayesieve.families.transforms import TargetTransform, choose_transform
from bayesieve.io.frames import as_targets
from bayesieve.stats.reductions import thinning

KEPT_RESIDUALS = 5000  # give an interval's coverage to within half a point
SMEARS = 16  # values that stand for the residuals when a transform is undone
MOST_SHRINKAGE = 0.5  # of the residuals' variance: members that differ more are too unsure to credit


@dataclass(frozen=True)
class Gaussian(Likelihood):
    description, quadratic = "normal noise", True

    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray) -> AnyArray:
        squares = (target - outputs) ** 2 * outputs.__array_namespace__().exp(-log_noise)
        return (squares + log_noise + math.log(2 * math.pi)).sum(axis=0) / 2

    def score(self, outputs: Floats, target: Floats, weights: Floats | None = None) -> Score:
        return Score(target - outputs, np.ones(target.shape[1]))

    def mean_loss(self, outputs: Floats, target: Floats) -> float:
        noise = np.mean((target - outputs) ** 2, axis=1, keepdims=True) + 1e-300
        return float(self.loss(outputs, target, np.log(noise)).mean())


@dataclass(frozen=True)
class Continuous(Family):
    outcomes, options = ("continuous",), ("interval",)
    transforms: list[TargetTransform]
    residuals: Floats  # (targets, rows): held out and sorted; none in a compressed network
    flat: bool  # whether y had no columns
    # By target, for those whose noise is uneven. Their inputs are the target's output, then the networks'.
    spreads: dict[int, Spread] = field(default_factory=dict)

    @classmethod
    def from_file(cls, columns: pd.DataFrame, outcome: str, value: str) -> tuple[Any, dict[str, Any]]:
        return columns.squeeze(axis=1), {}

    @classmethod
    def read(cls, y: Any, rows: int, **extras: Any) -> Outcome:
        targets = as_targets(y, rows)
        return targets.iloc[:, 0] if np.asarray(y).ndim == 1 else targets

    @classmethod
    def fit(cls, outcome: Outcome, unexplained: Unexplained) -> tuple[Self, Floats]:
        targets = [as_numbers(column) for _, column in pd.DataFrame(outcome).items()]
        transforms = [choose_transform(y, unexplained) for y in targets]
        target = np.array([transform.forward(y) for transform, y in zip(transforms, targets, strict=True)])
        return cls(Gaussian(), transforms, target[:, :0], outcome.ndim == 1), target

    def notes(self, outcome: Outcome) -> list[str]:
        kinds = zip(pd.DataFrame(outcome), (transform.kind for transform in self.transforms), strict=True)
        note = '"{}" has a long tail, so it was fitted on the {} scale.'
        return [note.format(name, kind) for name, kind in kinds if kind != "identity"]

    def calibrated(self, fit: CrossFit) -> Self:
        """Intervals come from held-out residuals, since the variational posterior is too narrow."""
        rows = thinning(fit.target.shape[1], KEPT_RESIDUALS)
        residuals, members = (fit.target - fit.held_out)[:, rows], np.array(fit.members)[..., rows]
        # Each residual is one member's. Their average errs less, by the variance between members.
        between = members.var(axis=0).mean(axis=1) / (np.mean(residuals**2, axis=1) + 1e-300)
        shrinkage = np.sqrt(1 - np.minimum(between, MOST_SHRINKAGE))
        residuals, inputs = residuals * shrinkage[:, None], fit.inputs[:, rows]
        repeats = np.bincount(fit.source[rows])[fit.source[rows]].mean()
        spreads = {
            k: spread
            for k, output in enumerate(fit.held_out[:, rows])
            if (spread := Spread.fit(np.vstack([output, inputs]), residuals[k], repeats))
        }
        return replace(self, residuals=np.sort(residuals), spreads=spreads)

    def expected(self, outputs: Floats) -> Floats:
        """Duan's (1983) smearing: undo the transform on the output plus every residual, then average."""
        means: list[Any] = []
        for k, transform, residuals in zip(range(len(outputs)), self.transforms, self.residuals, strict=True):
            smears, output = [np.zeros(1)], outputs[k : k + 1]
            if transform.kind != "identity":
                smears = np.array_split(residuals, min(SMEARS, len(residuals)))
            count = sum(map(len, smears))
            means.append(sum(len(part) / count * transform.inverse(output + part.mean()) for part in smears))
        return np.concatenate(means)

    def mean(self, members: list[Floats]) -> Floats:
        return self.expected(average(members))

    def predict(self, members: list[Floats]) -> Floats:
        return self.mean(members)[0] if self.flat else self.mean(members).T

    def interval(self, members: list[Floats], inputs: Floats, coverage: float) -> Floats:
        """(rows, targets, 2). `inputs` has the features that any member reads."""
        if self.residuals.size == 0:
            raise SieveError("--interval is for a model that select fitted to a continuous target.")
        if not 0 < coverage < 1:
            raise SieveError(f"coverage={coverage!r} must lie between 0 and 1, such as 0.9.")
        shares, bounds = [(1 - coverage) / 2, (1 + coverage) / 2], []
        for k, centre in enumerate(average(members)):
            spread = self.spreads.get(k)
            tails = np.quantile(spread.residuals if spread else self.residuals[k], shares, method="weibull")
            scale = spread.scale(np.vstack([centre, inputs]))[:, None] if spread else 1
            bounds.append(self.transforms[k].inverse(centre[:, None] + scale * tails))
        return np.sort(np.stack(bounds, axis=1), axis=-1)

    def columns(self, members: list[Floats], targets: list[str], **options: Any) -> dict[str, Any]:
        means, table = self.mean(members), {}
        coverage = options.get("interval")
        bounds = self.interval(members, options["inputs"], coverage) if coverage else None
        for index, mean in enumerate(means):
            suffix = "" if len(means) == 1 else f"_{targets[index] if targets else index + 1}"
            table[f"prediction{suffix}"] = mean
            if bounds is not None:
                table[f"low{suffix}"], table[f"high{suffix}"] = bounds[:, index].T
        return table
