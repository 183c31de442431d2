"""Ridge regression with a prior variance for each block of regressors, chosen by the evidence."""

from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack

from bayesieve.arrays import Floats, Indices

ROUNDS = 8  # of MacKay's updates: a ceiling on the time, since each factorises the Gram matrix
START = 0.01  # each block's prior variance, in units of the noise's
# Of the noise's variance. A block with less is as good as gone; with more, its rows are fitted exactly.
LEAST, MOST = 1e-9, 1e4


class FoldSums(NamedTuple):
    """The normal equations of each fold."""

    grams: Floats  # (folds, regressors, regressors)
    crosses: Floats  # (folds, regressors, targets)
    squares: float  # of the targets, on average over them
    observations: float

    @classmethod
    def of(cls, regressors: Floats, targets: Floats, fold: Indices, observations: float) -> Self:
        """Both carry the roots of their rows' weights."""
        parts = [(regressors[:, fold == k], targets[:, fold == k]) for k in range(fold.max() + 1)]
        grams, crosses = np.array([x @ x.T for x, _ in parts]), np.array([x @ y.T for x, y in parts])
        return cls(grams, crosses, float(np.sum(targets**2)) / len(targets), observations)

    def variances(self, blocks: Indices, least: Floats, prices: Floats) -> Floats:
        """Each regressor's, over the noise's, by MacKay's (1992) fixed point. They stay above `least`.

        A block is shrunk as if its chi-square were divided by its regressors' `prices`.
        """
        gram, cross = self.grams.sum(axis=0), self.crosses.sum(axis=0)
        variances = np.maximum(least, START)
        for _ in range(ROUNDS):
            root = lapack.dtrtri(np.linalg.cholesky(gram + np.diag(1 / variances)), lower=True)[0]
            slopes = root.T @ (root @ cross)
            sizes, determined = np.mean(slopes**2, axis=1), 1 - np.sum(root**2, axis=0) / variances
            left = self.squares - np.sum(slopes * cross) / cross.shape[1] - np.sum(sizes / variances)
            noise = max(left, LEAST * self.squares, 1e-300) / max(self.observations - determined.sum(), 1)
            by_block = np.bincount(blocks, sizes) / np.maximum(np.bincount(blocks, determined), LEAST) / noise
            variances = np.clip(by_block[blocks] / prices, np.maximum(least, LEAST), MOST)
        return variances

    def slopes(self, variances: Floats) -> Floats:
        """(folds, targets, regressors): each without its fold. A variance of zero leaves a regressor out."""
        kept = np.flatnonzero(variances)
        grams, crosses = self.grams[:, kept[:, None], kept], self.crosses[:, kept]
        gram, cross = grams.sum(axis=0) + np.diag(1 / variances[kept]), crosses.sum(axis=0)
        slopes = np.zeros((len(grams), cross.shape[1], len(variances)))
        for out, own_gram, own_cross in zip(slopes, grams, crosses, strict=True):
            out[:, kept] = cho_solve(cho_factor(gram - own_gram, check_finite=False), cross - own_cross).T
        return slopes
