"""The careful test of one column: is anything left in the target that only this column explains?"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtr

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.background import Background, outcome_thresholds
from bayesieve.selection.column_model import ColumnModel
from bayesieve.selection.multiplicity import fisher, simes
from bayesieve.selection.pursuit import PARTNERS, Search, features_in, largest, pursue
from bayesieve.selection.span import Span, orthonormalise, squared_norms
from bayesieve.selection.tails import Residual
from bayesieve.selection.terms import EVEN, LINE, SHAPES, SOFT

DRAWS = 4  # draws of the column over which the network is averaged
SMOOTH_SIZES = np.array([2, 5, SHAPES])  # the smooth component tests this many leading shapes together
SMOOTH_WEIGHTS = np.array([0.25, 0.55, 0.2])
SET_DIRECTIONS = 4
LEADING_LINES = np.array([2, 5, 12])  # of a curve or a category, tested beside all its lines together
OWN_SHAPES, PARTNER_SHAPES = np.array([[LINE, SOFT, EVEN], [LINE, SOFT, LINE]])
PAIR_WEIGHTS = np.array([0.6, 0.25, 0.15])


@dataclass(frozen=True)
class Evidence:
    """P-values of one column's components, and the loss that it saves."""

    linear: float
    smooth: float
    learned: float
    pairwise: Floats  # one for each of `partners`
    partners: Indices  # features
    importance: float

    @property
    def is_promising(self) -> bool:
        return min(self.linear, self.smooth, self.learned, 5 * self.pairwise.min(initial=1)) < 0.1


def examine(background: Background, model: ColumnModel, rng: np.random.Generator) -> Evidence:
    problem, dictionary, full = background.problem, background.dictionary, background.held_out
    draws = model.expected + np.stack([model.noise[:, rng.permutation(problem.rows)] for _ in range(DRAWS)])
    reduced = background.ensemble.averaged_over(problem, full, model.hidden, draws)
    importance = problem.loss_saved(reduced, full)

    # Terms that the column was masking in the target, or that predict its curves, are adjusted for too.
    lines, curves = dictionary.lines[model.tested], model.curves
    span, target = background.adjust(model.span, reduced)
    thresholds = outcome_thresholds(dictionary.features, len(target))
    search = Search(dictionary, model.others, thresholds, min(problem.rows // 5, 100), scans=2)
    span, _ = pursue(search, span, np.concatenate([target, curves[:4] * span.scale]), model.terms)
    target = span.residual(target)

    main, kept = span.directions(np.concatenate([lines, curves]))
    # Where the other columns give the target exactly, what is left of it is rounding error.
    if len(main) == 0 or span.spare < 3 or np.mean(target**2) < 1e-10:
        return Evidence(1.0, 1.0, 1.0, np.ones(0), model.tested[:0], importance)
    counts = np.searchsorted(kept, len(lines) + model.bent * np.r_[0, SMOOTH_SIZES - 1])
    partners = _partners(background, model, main[0] * target[0])
    pairs = _pair_contrasts(background, span, model.tested[0], partners)

    shared = _set_contrasts(background, model, span)

    by_output = []
    for values, fitted, gain in zip(target, reduced, full - reduced, strict=True):
        residual = Residual.of(values, span, fitted, dictionary.clusters)
        by_shape = chdtrc(1, residual.scores(pairs) ** 2).reshape(len(PAIR_WEIGHTS), -1)
        learned = _learned_p(residual, span, gain)
        linear, smooth = _main_p(residual, main, counts)
        if len(shared):
            linear = simes(np.r_[linear, residual.joint_p(shared, residual.scores(shared))[[0, -1]]])
        by_output.append(np.r_[linear, smooth, learned, simes(by_shape.T, PAIR_WEIGHTS)])
    p = simes(np.transpose(by_output))
    if len(target) > 1:  # an effect may be spread thinly over all the outputs
        parts = orthonormalise(target, squared_norms(target))[0]
        residuals = [
            Residual.of(part, span, part @ target.T @ reduced, dictionary.clusters) for part in parts
        ]
        p[0] = simes(np.array([p[0], fisher([_main_p(part, main, counts)[0] for part in residuals])]))
    return Evidence(p[0], p[1], p[2], p[3:], partners, importance)


def _main_p(residual: Residual, contrasts: Floats, counts: Indices) -> Floats:
    """The linear and smooth p-values; `counts` says where the lines and each size of smooth test end."""
    scores = residual.scores(contrasts)
    joint = np.r_[1.0, residual.joint_p(contrasts, scores)]
    linear = simes(
        joint[np.r_[np.minimum(LEADING_LINES, counts[0]), counts[0]]], np.array([0.15, 0.3, 0.25, 0.3])
    )
    smooth = simes(joint[counts[1:]], SMOOTH_WEIGHTS)
    if counts[0] > 1:  # one level of many, or one feature of a group, may carry the whole effect
        smooth = simes(np.array([smooth, simes(chdtrc(1, scores**2))]))
    return np.array([linear, smooth])


def _set_contrasts(background: Background, model: ColumnModel, span: Span) -> Floats:
    """The directions in which a set of stand-ins varies most, given the columns outside it."""
    column = background.problem.column[model.hidden]
    if (column == column[0]).all():
        return np.zeros((0, len(span.scale)))
    own = span.residual(background.dictionary.lines[model.hidden] * span.scale)
    leading = np.linalg.eigh(own @ own.T)[1][:, ::-1][:, :SET_DIRECTIONS].T @ own
    return orthonormalise(leading, np.full(len(leading), float(len(span.scale))))[0]


def _learned_p(residual: Residual, span: Span, gain: Floats) -> float:
    """One-sided test along what the held-out network gains from the column, whatever its shape."""
    direction = span.directions(gain[None])[0] if np.abs(gain).max() > 1e-9 else gain[:0]
    if len(direction) == 0 or direction[0] @ residual.values <= 0:
        return 1.0
    # Each pair of folds meets twice, once in each role, which can double the variance.
    return float(ndtr(-residual.scores(direction)[0] / np.sqrt(2)))


def _partners(background: Background, model: ColumnModel, weighted_residual: Floats) -> Indices:
    """The features that predict the target, and the two whose product with the column looks best."""
    scores = (background.dictionary.lines @ weighted_residual.astype(np.float32)) ** 2 * model.others
    known = [feature for feature in features_in(background.terms) if model.others[feature]][: 2 * PARTNERS]
    return np.array(list(dict.fromkeys(known + largest(scores, 2)[0].tolist())), int)


def _pair_contrasts(background: Background, span: Span, feature: int, partners: Indices) -> Floats:
    take = background.dictionary.take
    own = span.residual(take(OWN_SHAPES, feature) * span.scale)
    products = own[:, None] * take(PARTNER_SHAPES[:, None], partners)
    contrasts = span.residual(products.reshape(-1, len(span.scale)))
    lengths = squared_norms(contrasts)
    return contrasts * np.where(lengths > 1e-6, 1 / np.sqrt(np.maximum(lengths, 1e-6)), 0)[:, None]
