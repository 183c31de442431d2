"""A cross-fitted ensemble: each row has a member that never saw it."""

from dataclasses import dataclass, field, replace

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.compression.pruning import Member
from bayesieve.network.likelihoods import Likelihood


@dataclass(frozen=True)
class Problem:
    """An encoded table."""

    values: Floats  # (features, rows)
    column: Indices  # (features,): the column that each feature comes from
    columns: int
    target: Floats  # (outputs, rows)
    likelihood: Likelihood
    missing: dict[int, Mask] = field(default_factory=dict)  # the empty cells of each column that has some
    gap_features: dict[int, int] = field(default_factory=dict)  # a numeric column's mark of its empty cells

    @property
    def rows(self) -> int:
        return self.values.shape[1]

    def features_of(self, columns: list[int]) -> Indices:
        return np.concatenate([np.flatnonzero(self.column == column) for column in columns])

    def on(self, rows: Mask) -> "Problem":
        missing = {column: cells[rows] for column, cells in self.missing.items()}
        return replace(self, values=self.values[:, rows], target=self.target[:, rows], missing=missing)

    def loss_saved(self, reduced: Floats, full: Floats) -> float:
        """Log likelihood per row that one expected target gains over another, each with its own noise."""
        losses = [
            self.likelihood.loss(
                self.likelihood.link(mean), self.target, np.log(np.mean((self.target - mean) ** 2) + 1e-300)
            )
            for mean in (reduced, full)
        ]
        return float(np.mean(losses[0] - losses[1]))


@dataclass(frozen=True)
class Ensemble:
    members: list[Member]
    fold: Indices  # (rows,): the member that each row was kept from

    def held_out(self, problem: Problem) -> Floats:
        """Each row's outputs from the member that did not train on it, (outputs, rows)."""
        outputs = np.empty(problem.target.shape)
        for index, member in enumerate(self.members):
            rows = np.flatnonzero(self.fold == index)
            outputs[:, rows] = member.network(problem.values[np.ix_(member.network.features, rows)])
        return outputs

    def mean_with(self, problem: Problem, held_out: Floats, features: Indices, draws: Floats) -> Floats:
        """The held-out expected target, averaged over `draws` of some features, (draws, features, rows)."""
        mean = problem.likelihood.mean(held_out).copy()
        for index, member in enumerate(self.members):
            _, slots, replaced = np.intersect1d(member.network.features, features, return_indices=True)
            if len(slots) == 0:
                continue
            rows = np.flatnonzero(self.fold == index)
            inputs = problem.values[np.ix_(member.network.features, rows)]
            inputs = np.repeat(inputs[:, None], len(draws), axis=1)
            inputs[slots] = draws[:, replaced][:, :, rows].swapaxes(0, 1)
            means = problem.likelihood.mean(member.network(inputs.reshape(len(inputs), -1)))
            mean[:, rows] = means.reshape(len(mean), len(draws), -1).mean(axis=1)
        return mean

    def usage(self, features: int) -> Floats:
        """The share of members that read each feature."""
        used = np.concatenate([member.network.features for member in self.members])
        return np.bincount(used, minlength=features) / len(self.members)


def assign_folds(target: Floats, members: int, rng: np.random.Generator) -> Indices:
    """Deal rows to folds in the order of their target, so that every fold has its share of each class."""
    rows = target.shape[1]
    order = np.lexsort((rng.random(rows), *target))
    deals = rng.permuted(np.tile(np.arange(members), (-(-rows // members), 1)), axis=1)
    fold = np.empty(rows, int)
    fold[order] = deals.ravel()[:rows]
    return fold
