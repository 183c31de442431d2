"""What every likelihood provides. Only `loss` is used in training; the rest is NumPy."""

from typing import NamedTuple, Protocol

from bayesieve.arrays import AnyArray, Floats


class Score(NamedTuple):
    residual: Floats  # (outputs, rows): the log likelihood's slope in the outputs
    information: Floats  # (rows,): its curvature, up to a constant


class Likelihood(Protocol):
    def loss(self, outputs: AnyArray, target: AnyArray, log_noise: AnyArray) -> AnyArray:
        """Negative log likelihood of each row of a batch. `log_noise` is learned, one for each output."""

    def start(self, target: Floats) -> Floats:
        """The best outputs that ignore every feature, (outputs,)."""

    def response(self, target: Floats) -> Floats:
        """Something that moves with the outputs, for least squares to search with, (outputs, rows)."""

    def mean(self, outputs: Floats) -> Floats:
        """The expected target, rate or hazard ratio."""

    def link(self, mean: Floats) -> Floats:
        """The outputs that give this mean."""

    def score(self, outputs: Floats, target: Floats) -> Score: ...

    def mean_loss(self, outputs: Floats, target: Floats) -> float:
        """Negative log likelihood per row, with the noise that suits these outputs."""
