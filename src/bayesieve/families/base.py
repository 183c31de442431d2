"""What a kind of outcome provides. Outputs and targets are (outputs, rows)."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from bayesieve.arrays import AnyArray, Floats, Indices
from bayesieve.errors import SieveError
from bayesieve.families.held_out import HeldOut
from bayesieve.io.frames import as_target
from bayesieve.io.table import as_floats

Outcome = Any  # a Series or a DataFrame, as a family has read it
Unexplained = Callable[[Floats], Floats]  # the spread that a regression leaves of each of some targets


class Score(NamedTuple):
    residual: (
        Floats  # (outputs, rows): the log likelihood's slope in the outputs; then any further scores to test
    )
    information: Floats  # (rows,): its curvature
    cumulants: Floats | None = (
        None  # (outputs, 3, rows): the residual's second to fourth, if the model fixes them
    )


@dataclass(frozen=True)
class Likelihood(ABC):
    """The link is the identity unless `mean` and `link` say otherwise."""

    description: ClassVar[str]  # for a report's methods
    discrete: ClassVar[bool] = False  # whether the target marks classes
    quadratic: ClassVar[bool] = False  # whether least squares fits it in one step
    # Unless they are equals, outputs after the first are minor: mostly nothing, as a change in an effect is.
    # They then get these shares of a test's level, and are shrunk in a fit.
    shares: ClassVar[tuple[float, ...] | None] = None
    given: ClassVar[int] = 0  # the target's last rows that are no outcome, such as an exposure

    @abstractmethod
    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray) -> AnyArray:
        """Negative log likelihood of each row, in NumPy or JAX. `log_noise` is learned for each output."""

    @abstractmethod
    def score(self, outputs: Floats, target: Floats, weights: Floats | None = None) -> Score:
        """Each row's own, not multiplied by its weight. `weights` matter only where rows are compared."""

    def mean(self, outputs: Floats) -> Floats:
        """The expected target, rate or hazard ratio. Rows may have two axes."""
        return outputs

    def link(self, mean: Floats) -> Floats:
        """The outputs that give this mean."""
        return mean

    def start(self, target: Floats) -> Floats:
        """The best outputs that ignore every feature, (outputs,)."""
        return self.link(target.mean(axis=1))

    def response(self, target: Floats) -> Floats:
        """Something that moves with the outputs, for least squares to search with."""
        return target

    def mean_loss(self, outputs: Floats, target: Floats) -> float:
        """Negative log likelihood per row, with the noise that suits these outputs."""
        return float(self.loss(outputs, target, np.zeros((len(outputs), 1))).mean())


class LogLink(Likelihood):
    def mean(self, outputs: Floats) -> Floats:
        return np.exp(np.clip(outputs, -50, 50))

    def link(self, mean: Floats) -> Floats:
        return np.log(mean)


class CrossFit(NamedTuple):
    """The trained networks' outputs beside the outcome, on the first batch, resampled if it has weights."""

    outcome: Outcome
    target: Floats
    held_out: Floats  # from the member that did not train on each row
    members: list[Floats]  # every member's outputs
    # Outputs, target and weights on all batches. Past the first, the outputs are the members' mean.
    all_rows: Callable[[], tuple[Floats, Floats, Floats | None]]
    inputs: Floats  # the features that any member reads, in the table's order
    source: Indices  # the row that each one was drawn from


@dataclass(frozen=True)
class Family(ABC):
    """An outcome, from the user's y to predictions in its units. An instance holds what a fit learnt of y.

    `members` has each member's outputs. Only `fit` must be written: the rest suits one numeric target.
    """

    outcomes: ClassVar[tuple[str, ...]]  # its names, for --outcome and in scenarios
    options: ClassVar[tuple[str, ...]] = ()  # that `columns` takes
    likelihood: Likelihood

    @classmethod
    def from_file(cls, columns: pd.DataFrame, outcome: str, value: str) -> tuple[Any, dict[str, Any]]:
        """y and further arguments of `fit`, from the target's column and any that an option named."""
        return columns.iloc[:, 0], {}

    @classmethod
    def read(cls, y: Any, rows: int, **extras: Any) -> Outcome:
        return as_target(y, rows)

    @classmethod
    @abstractmethod
    def fit(cls, outcome: Outcome, unexplained: Unexplained) -> tuple[Self, Floats]:
        """The family, and the target as its likelihood takes it. Refuses what cannot be fitted."""

    def notes(self, outcome: Outcome) -> list[str]:
        return []

    def calibrated(self, fit: CrossFit) -> Self:
        """With whatever prediction must learn from the trained networks."""
        return self

    def expected(self, outputs: Floats) -> Floats:
        """What one member's outputs predict. Effects are on this scale. Rows may have two axes."""
        return self.likelihood.mean(outputs)

    def mean(self, members: list[Floats]) -> Floats:
        """The ensemble's prediction, (values, rows). ONNX export traces this."""
        return average([self.expected(outputs) for outputs in members])

    def predict(self, members: list[Floats]) -> np.ndarray:
        return self.mean(members)[0]

    def columns(self, members: list[Floats], targets: list[str], **options: Any) -> dict[str, Any]:
        """What the command prints."""
        return {"prediction": self.predict(members)}

    def assess(self, fit: CrossFit) -> tuple[list[str], HeldOut]:
        """A name for each value of `expected`, and how well held-out rows are predicted."""
        outcome = pd.DataFrame(fit.outcome)
        names, observed = list(map(str, outcome)), as_floats(outcome.iloc[:, 0])
        return names, HeldOut.of_numbers(names[0], self.expected(fit.held_out)[0], observed)

    def subjects(self, targets: list[str]) -> list[str]:
        """Those of the outcome's columns that a report is about."""
        return targets


def infer_outcome(y: Outcome) -> str:
    """Two values are binary, text is multiclass, and other numbers or several columns are continuous."""
    first, *others = (column for _, column in pd.DataFrame(y).items())
    if others:
        return "continuous"
    return "binary" if first.nunique() == 2 else "continuous" if first.dtype.kind in "biuf" else "multiclass"


def average(arrays: list[Floats]) -> Floats:
    return sum(arrays[1:], arrays[0]) / len(arrays)


def as_numbers(target: pd.Series) -> Floats:
    values = as_floats(target)
    if values.min() == values.max():
        raise SieveError(f'The target "{target.name}" is constant: every row is {values[0]:g}.')
    return values
