"""Multiple imputation by chained equations that are compatible with the outcome's curves and products.

An empty cell takes the features of a *donor*, a row where it is filled. A donor's chance is its value's share
of the column, times the likelihood of the related columns (a Gaussian copula, or linear discriminants for
levels), times that of the outcome (Bartlett, Seaman, White and Carpenter 2015).
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy.linalg import solve_triangular

from bayesieve.arrays import Floats, Indices
from bayesieve.encoding.encoder import Gap
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import LINE, Basis, Term, normal_scores, term_features
from bayesieve.stats.clusters import Clusters
from bayesieve.stats.reductions import largest, thinning

NEIGHBOURS, ROWS_PER_NEIGHBOUR = 30, 6  # features that predict a column; about what is usual in `mice`
BIN_WIDTH = 0.15  # of normal scores, with one donor in each: what that rounds away is 0.2% of the variance
MOST_BINS = 256  # as many as a category has levels; finer ones, as of a rare number, are sampled
RIDGE = 1e-4  # of a feature's variance, so that exact copies leave the regressions solvable
UNLIKE = 2  # times the outcome's residual variance in the filled rows: more than selection on it would leave
SAMPLED_ROWS = 5000  # enough to rank the neighbours

Donors = list[Indices]  # for each gap of the problem, a row for each empty cell


def completed_basis(basis: Basis, gaps: tuple[Gap, ...], donors: Donors) -> Basis:
    basis = replace(basis, vectors=basis.vectors.copy(), _orders={})
    for gap, rows in zip(gaps, donors, strict=True):
        _copy(basis.vectors, np.unique(basis.index[:, gap.features]), gap, rows)
    return basis


def completed_problem(problem: Problem, donors: Donors) -> Problem:
    values = problem.values.copy()
    for gap, rows in zip(problem.gaps, donors, strict=True):
        _copy(values, gap.features, gap, rows)
    return replace(problem, values=values)


def _copy(vectors: Floats, which: Indices, gap: Gap, donors: Indices) -> None:
    empty = np.flatnonzero(gap.empty)[: len(donors)]
    for vector in which:
        vectors[vector, empty] = vectors[vector, donors]


@dataclass(frozen=True)
class Support:
    """The values that a column's empty cells can take, in bins."""

    filled: Indices  # rows, in order of their bins
    starts: Indices
    sizes: Indices
    features: Indices  # those that its neighbours predict

    @classmethod
    def of(cls, gap: Gap, basis: Basis, scores: Floats, rng: Generator) -> "Support":
        filled, features = np.flatnonzero(~gap.empty), gap.features
        if basis.curved[features[0]] and len(np.unique(basis.lines[features[0], filled])) > 2:
            features, keys = features[:1], np.round(scores[features[0], filled] / BIN_WIDTH)
        else:
            keys = rng.standard_normal(len(features)) @ basis.lines[np.ix_(features, filled)]
            keys = np.unique(keys.round(6), return_inverse=True)[1]
            keys //= keys.max() // MOST_BINS + 1
        order = np.argsort(keys, kind="stable")
        _, starts, sizes = np.unique(keys[order], return_index=True, return_counts=True)
        return cls(filled[order], starts, sizes, features)


class Chain:
    """A batch with its gaps filled in. Each sweep draws every column's anew, given all else."""

    def __init__(self, problem: Problem, basis: Basis, units: Clusters | None, rng: Generator) -> None:
        self.problem, self.units, self.rng = problem, units, rng
        # A column with no value in this batch stays as it is.
        self.live = [
            k for k, g in enumerate(problem.gaps) if len(g.features) and 0 < g.empty.sum() < len(g.empty)
        ]
        self.donors: Donors = [np.zeros(0, int)] * len(problem.gaps)
        self.scores = basis.lines.copy()
        seen = {j: ~gap.empty for gap in problem.gaps for j in gap.features.tolist()}
        for feature in np.flatnonzero(basis.curved).tolist():
            rows = seen.get(feature, slice(None))
            self.scores[feature, rows] = normal_scores(basis.lines[feature, rows][None])[0]
        self.supports = {k: Support.of(problem.gaps[k], basis, self.scores, rng) for k in self.live}
        for k, support in self.supports.items():
            self.donors[k] = rng.choice(support.filled, problem.gaps[k].empty.sum())
            _copy(self.scores, problem.gaps[k].features, problem.gaps[k], self.donors[k])
        self.basis = completed_basis(basis, problem.gaps, self.donors)
        weights = problem.weights.sampling
        self.given = (
            np.ones((1, problem.rows)) if weights is None else np.array([weights**0, np.log(weights)])
        )

    def run(self, terms: list[Term], sweeps: int) -> Donors:
        """`terms` are the outcome's. The result is the last sweep's."""
        values, neighbours, response = self.basis.evaluate(terms), self._neighbours(), self.problem.response
        users: dict[int, list[int]] = {k: [] for k in self.live}
        owner = {j: k for k in self.live for j in self.problem.gaps[k].features.tolist()}
        for index, term in enumerate(terms):
            for k in {owner[j] for j in term_features(term) if j in owner}:
                users[k].append(index)
        for _ in range(sweeps):
            design = np.concatenate([self.given[:1], values])
            slopes = _regression(design, response)[0][:, 1:]
            fitted = slopes @ values
            for k, own in users.items():
                gap, its = self.problem.gaps[k], [terms[index] for index in own]
                rest = fitted - slopes[:, own] @ values[own]
                others = np.concatenate([self.given, self.scores[neighbours[k]], rest], dtype=np.float32)
                if self.units is not None:
                    # What the rest of a unit's rows have tells of its own effects (two-level imputation).
                    alike = [
                        others[len(self.given) :],
                        self.scores[self.supports[k].features],
                        fitted,
                        response,
                    ]
                    others = np.concatenate(
                        [others, self.units.of_others(np.concatenate(alike))], dtype=np.float32
                    )
                self.donors[k] = self._draw(gap, self.supports[k], others, its)
                _copy(self.scores, gap.features, gap, self.donors[k])
                _copy(self.basis.vectors, np.unique(self.basis.index[:, gap.features]), gap, self.donors[k])
                values[own] = self.basis.evaluate(its)
                fitted = rest + slopes[:, own] @ values[own]
        self.basis = replace(self.basis, _orders={})
        return list(self.donors)

    def _neighbours(self) -> dict[int, Indices]:
        sample = self.scores[:, thinning(self.problem.rows, SAMPLED_ROWS)]
        sample, chosen = sample - sample.mean(axis=1, keepdims=True), {}
        for k, support in self.supports.items():
            closeness = np.abs(sample[support.features] @ sample.T).max(axis=0) * self.problem.adjusters
            closeness[self.problem.gaps[k].features] = 0
            chosen[k] = largest(closeness, min(NEIGHBOURS, len(support.filled) // ROWS_PER_NEIGHBOUR))[0]
        return chosen

    def _draw(self, gap: Gap, support: Support, others: Floats, terms: list[Term]) -> Indices:
        """Both regressions are fitted where the column is filled, with slopes drawn from the posterior."""
        filled, empty, rng = np.flatnonzero(~gap.empty), np.flatnonzero(gap.empty), self.rng
        donors = support.filled[support.starts + rng.integers(support.sizes)]
        seen, unseen = others.take(filled, axis=1), others.take(empty, axis=1)

        own = self.scores[support.features]
        own = own - own[:, filled].mean(axis=1, keepdims=True)
        slopes, precision = _regression(seen, own[:, filled], rng)
        alone, values = _regression(seen[:1], own[:, filled])[1], own[:, donors]
        log_shares = np.log(support.sizes) - np.sum(values * ((precision - alone) @ values), axis=0) / 2
        logits = (values.T @ precision @ slopes).astype(np.float32) @ unseen + log_shares[:, None].astype(
            np.float32
        )

        # Each term is a factor that the donor brings, times one that the row has.
        terms = list(dict.fromkeys([*((LINE, j) for j in support.features.tolist()), *terms]))
        brought, kept = np.ones((2, len(terms), self.problem.rows), np.float32)
        for index, term in enumerate(terms):
            for shape, feature in zip(term[::2], term[1::2], strict=True):
                (brought if feature in gap.features else kept)[index] *= self.basis.factor(shape, feature)
        design, response = (
            np.concatenate([seen, (brought * kept).take(filled, axis=1)]),
            self.problem.response,
        )
        slopes, precision = _regression(design, response[:, filled], rng)
        whiten = np.linalg.cholesky(precision).T
        left = whiten @ (response[:, empty] - slopes[:, : len(others)] @ unseen)
        # Where the empty rows are unlike the filled ones, as adults are unlike children, that fit says less.
        usual = whiten @ (response[:, filled] - slopes[:, : len(others)] @ seen)
        trust = min(np.sqrt(UNLIKE * usual.var(axis=1).sum() / (left.var(axis=1).sum() + 1e-300)), 1)
        for residual, effects in zip(trust * left, trust * whiten @ slopes[:, len(others) :], strict=True):
            misfit = (brought[:, donors].T * effects).astype(np.float32) @ kept.take(empty, axis=1)
            misfit -= residual.astype(np.float32)
            logits -= misfit * misfit / 2

        chances = np.exp(np.maximum(logits - logits.max(axis=0), -60)).cumsum(axis=0)
        return donors[(chances < chances[-1] * rng.random(len(empty), np.float32)).sum(axis=0)]


def _regression(design: Floats, targets: Floats, rng: Generator | None = None) -> tuple[Floats, Floats]:
    """Slopes, (targets, regressors), drawn if there is a generator; and the residuals' precision."""
    both = np.concatenate([design, targets], dtype=float)
    gram, size, count = both @ both.T, len(design), both.shape[1]
    gram[np.diag_indices(len(gram))] += RIDGE * count
    factor = np.linalg.cholesky(gram)
    spread, solved = factor[size:, size:] / np.sqrt(max(count - size, 1)), factor[size:, :size]
    if rng is not None:
        solved = solved + spread @ rng.standard_normal(solved.shape)
    slopes = solve_triangular(factor[:size, :size], solved.T, trans=1, lower=True, check_finite=False)
    return slopes.T, np.linalg.inv(spread @ spread.T)
