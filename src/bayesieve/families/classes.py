"""Two classes, or more."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets

from bayesieve.arrays import AnyArray, Floats, Indices
from bayesieve.errors import SieveError
from bayesieve.families.base import CrossFit, Family, Likelihood, Outcome, Score, Unexplained
from bayesieve.families.held_out import HeldOut
from bayesieve.io.limits import MOST_CLASSES
from bayesieve.io.table import as_floats

SUREST = 1e-6  # the least chance that gets its own log odds, which keeps them finite


@dataclass(frozen=True)
class Bernoulli(Likelihood):
    """A 0/1 target; the output is its log odds."""

    description, discrete = "a Bernoulli likelihood", True

    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray) -> AnyArray:
        return (outputs.__array_namespace__().logaddexp(0.0, outputs) - target * outputs).sum(axis=0)

    def mean(self, outputs: Floats) -> Floats:
        return np.exp(-np.logaddexp(0.0, -outputs))

    def link(self, mean: Floats) -> Floats:
        mean = np.clip(mean, SUREST, 1 - SUREST)
        return np.log(mean / (1 - mean))

    def score(self, outputs: Floats, target: Floats, weights: Floats | None = None) -> Score:
        mean = self.mean(outputs)
        return Score(target - mean, (mean * (1 - mean)).mean(axis=0))


@dataclass(frozen=True)
class Categorical(Bernoulli):
    """A one-hot target; the outputs are its log probabilities, up to a constant."""

    description = "a categorical likelihood"

    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray) -> AnyArray:
        return -(target * _log_softmax(outputs)).sum(axis=0)

    def mean(self, outputs: Floats) -> Floats:
        return np.exp(_log_softmax(outputs))

    def link(self, mean: Floats) -> Floats:
        logs = np.log(np.maximum(mean, SUREST))
        return logs - logs.mean(axis=0)


def _log_softmax(outputs: AnyArray) -> AnyArray:
    xp = outputs.__array_namespace__()
    shifted = outputs - outputs.max(axis=0)
    return shifted - xp.log(xp.exp(shifted).sum(axis=0))


@dataclass(frozen=True)
class Classes(Family):
    outcomes = ("binary", "multiclass")
    classes: np.ndarray

    @classmethod
    def from_file(cls, columns: pd.DataFrame, outcome: str, value: str) -> tuple[Any, dict[str, Any]]:
        y = columns.iloc[:, 0]
        if outcome == "binary" and y.nunique() > 2:
            raise SieveError(f'The target "{y.name}" has {y.nunique():,} values, so it is not binary.')
        if outcome == "multiclass" and y.dtype.kind == "f":
            y = y.astype(int if (y % 1 == 0).all() else str)
        return y, {}

    @classmethod
    def fit(cls, outcome: Outcome, unexplained: Unexplained) -> tuple[Self, Floats]:
        classes, codes = as_classes(outcome)
        hot = (codes == np.arange(len(classes))[:, None]).astype(float)
        return (cls(Bernoulli(), classes), hot[1:]) if len(hot) == 2 else (cls(Categorical(), classes), hot)

    @property
    def labels(self) -> list[Any]:
        """The classes as a file would have them."""
        return [int(c) if isinstance(c, float) and c.is_integer() else c for c in self.classes]

    def mean(self, members: list[Floats]) -> Floats:
        """The probability of each class."""
        chances = super().mean(members)
        return np.concatenate([1 - chances, chances]) if len(chances) == 1 else chances

    def predict(self, members: list[Floats]) -> np.ndarray:
        return self.classes[self.mean(members).argmax(axis=0)]

    def columns(self, members: list[Floats], targets: list[str], **options: Any) -> dict[str, Any]:
        labels, chances = self.labels, self.mean(members)
        columns = {f"p_{label}": column for label, column in zip(labels, chances, strict=True)}
        return {"prediction": np.array(labels, object)[chances.argmax(axis=0)]} | columns

    def assess(self, fit: CrossFit) -> tuple[list[str], HeldOut]:
        chances, target = self.expected(fit.held_out), fit.target
        labels = [f"{c:g}" if isinstance(c, float) else str(c) for c in self.classes[-len(chances) :]]
        names = [f"chance of {fit.outcome.name} = {label}" for label in labels]
        right = (chances > 0.5) == target if len(chances) == 1 else chances.argmax(0) == target.argmax(0)
        quantity = names[0] if len(names) == 1 else "chance of a class"
        axes, score = [f"Predicted {quantity}", ""], ("accuracy", float(right.mean()))
        return names, HeldOut.of(axes, chances.ravel(), target.ravel(), quantity, score)


def as_classes(y: pd.Series) -> tuple[np.ndarray, Indices]:
    """The classes in order, and each row's place among them."""
    if pd.api.types.is_float_dtype(y):
        as_floats(y)
    classes = y.nunique()
    if classes == 1:
        raise SieveError(f'The target "{y.name}" has only one class: every row is {y.iloc[0]}.')
    if classes > 2:
        check_classification_targets(y.drop_duplicates().repeat(2).to_numpy())
    if classes > MOST_CLASSES:
        raise SieveError(f'The target "{y.name}" has {classes:,} classes; the limit is {MOST_CLASSES}.')
    codes, seen = pd.factorize(y.to_numpy())
    labels, places = np.unique(seen, return_inverse=True)
    return labels, places[codes]
