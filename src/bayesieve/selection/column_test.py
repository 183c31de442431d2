"""The careful test of one column: is anything left in the target that only this column explains?"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtr

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.background import Background, outcome_thresholds
from bayesieve.selection.column_model import ColumnModel
from bayesieve.selection.multiplicity import simes
from bayesieve.selection.pursuit import PARTNERS, Search, features_in, largest, pursue
from bayesieve.selection.span import Span, squared_norms
from bayesieve.selection.tails import Residual
from bayesieve.selection.terms import EVEN, LINE, SHAPES, SOFT

DRAWS = 6  # draws of the column over which the network is averaged
SMOOTH_SIZES = np.array([2, 5, SHAPES])  # the smooth component tests this many leading shapes together
SMOOTH_WEIGHTS = np.array([0.25, 0.55, 0.2])
PAIR_SHAPES = ([LINE, SOFT, EVEN], [LINE, SOFT, LINE])  # the column's, and its partner's
PAIR_WEIGHTS = np.array([0.6, 0.25, 0.15])


@dataclass(frozen=True)
class Evidence:
    """P-values of one column's components, and what the test learned on the way."""

    linear: float
    smooth: float
    learned: float
    pairwise: Floats  # one for each of `partners`
    partners: Indices  # features
    importance: float  # held-out loss that the column saves


def examine(background: Background, model: ColumnModel, rng: np.random.Generator) -> Evidence:
    problem, dictionary, features = background.problem, background.dictionary, model.tested
    full = problem.likelihood.mean(background.held_out)
    draws = model.expected + np.stack([model.noise[:, rng.permutation(problem.rows)] for _ in range(DRAWS)])
    reduced = background.ensemble.mean_with(problem, background.held_out, model.hidden, draws)
    importance = problem.loss_saved(reduced, full)

    lines = dictionary.table[LINE, features]
    curves = dictionary.table[LINE + 1 :, features[dictionary.curved[features]][:1]].reshape(-1, problem.rows)
    span, target = background.adjust(model.span, reduced)
    search = Search(dictionary, model.others, outcome_thresholds(dictionary.features), problem.rows // 5, 2)
    explained = np.concatenate([target, lines[:1] * span.scale, curves[:4] * span.scale])
    span, _ = pursue(search, span, explained, model.terms)
    target = span.residual(target)

    main, kept = span.directions(np.concatenate([lines, curves]))
    # Where the other columns give the target exactly, what is left of it is rounding error.
    if len(main) == 0 or span.spare < 3 or np.mean(target**2) < 1e-10:
        return Evidence(1.0, 1.0, 1.0, np.ones(0), features[:0], importance)
    partners = _partners(background, model, main[0] * target[0])
    pairs = _pair_contrasts(background, span, features[0], partners)

    by_output = []
    for values, fitted, gain in zip(target, reduced, full - reduced, strict=True):
        residual = Residual.of(values, span, fitted)
        scores = residual.scores(main)
        joint = np.r_[1.0, residual.joint_p(main, scores)]
        linear = joint[np.searchsorted(kept, len(lines))]
        smooth = simes(joint[np.searchsorted(kept, len(lines) - 1 + SMOOTH_SIZES)], SMOOTH_WEIGHTS)
        if len(lines) > 1:  # one level of many, or one feature of a group, may carry the whole effect
            alone = simes(chdtrc(1, scores**2), np.full(len(scores), 1 / len(scores)))
            smooth = simes(np.array([smooth, alone]), np.array([0.5, 0.5]))
        pairwise = simes(
            chdtrc(1, residual.scores(pairs) ** 2).reshape(len(PAIR_WEIGHTS), -1).T, PAIR_WEIGHTS
        )
        by_output.append(np.r_[linear, smooth, _learned_p(residual, span, gain), pairwise])
    p = simes(np.transpose(by_output), np.full(len(by_output), 1 / len(by_output)))
    return Evidence(p[0], p[1], p[2], p[3:], partners, importance)


def _learned_p(residual: Residual, span: Span, gain: Floats) -> float:
    """One-sided test along what the held-out network gains from the column, whatever its shape."""
    direction = span.directions(gain[None] / span.scale**2)[0]
    if len(direction) == 0 or direction[0] @ residual.values <= 0:
        return 1.0
    # Each pair of folds meets twice, once in each role, which can double the variance.
    return float(ndtr(-residual.scores(direction)[0] / np.sqrt(2)))


def _partners(background: Background, model: ColumnModel, weighted_residual: Floats) -> Indices:
    """The features that predict the target, and the two whose product with the column looks best."""
    scores = (background.dictionary.table[LINE] @ weighted_residual.astype(np.float32)) ** 2 * model.others
    known = [feature for feature in features_in(background.terms) if model.others[feature]][: 2 * PARTNERS]
    return np.array(list(dict.fromkeys(known + largest(scores, 2)[0].tolist())), int)


def _pair_contrasts(background: Background, span: Span, feature: int, partners: Indices) -> Floats:
    table = background.dictionary.table
    own = span.residual(table[PAIR_SHAPES[0], feature] * span.scale)
    products = own[:, None] * table[np.ix_(PAIR_SHAPES[1], partners)]
    contrasts = span.residual(products.reshape(-1, len(span.scale)))
    lengths = squared_norms(contrasts)
    return contrasts * np.where(lengths > 1e-6, 1 / np.sqrt(np.maximum(lengths, 1e-6)), 0)[:, None]
