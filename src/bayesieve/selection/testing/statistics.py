"""The careful test of one column: is anything left in the target that only this column explains?"""

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.nuisance.column import ColumnModel
from bayesieve.selection.nuisance.outcome import OutcomeModel, adjust, outcome_thresholds
from bayesieve.selection.search.basis import EVEN, LINE, SOFT, term_features
from bayesieve.selection.search.forward import PARTNERS, Search, features_in, forward_select, largest
from bayesieve.selection.testing.readings import Readings, Tally
from bayesieve.stats.projection import Projection, orthonormalise, squared_norms
from bayesieve.stats.scores import Residual

DRAWS = 4  # draws of the column over which the network is averaged
SET_DIRECTIONS = 4
OWN_SHAPES, PARTNER_SHAPES = np.array([[LINE, SOFT, EVEN], [LINE, SOFT, LINE]])


def score_statistics(
    outcome_model: OutcomeModel, model: ColumnModel, rng: np.random.Generator, first: Readings | None = None
) -> Readings:
    """A later batch keeps to the terms and partners of the `first` one's readings."""
    problem, basis, full = outcome_model.problem, outcome_model.basis, outcome_model.held_out

    def averaged() -> Floats:
        shuffles = np.stack([model.noise[:, rng.permutation(problem.rows)] for _ in range(DRAWS)])
        return outcome_model.ensemble.averaged_over(problem, full, model.hidden, model.expected + shuffles)

    # Twice: the noise of one set of draws, in both the residual and the gain, would pass for an effect.
    is_read = outcome_model.ensemble.usage(basis.features)[model.hidden].any()
    reduced, gains = (averaged(), full - averaged()) if is_read else (full, 0 * full)

    # Terms that the column was masking in the target, or that predict its curves, are adjusted for too.
    lines, curves = basis.lines[model.tested], model.curves
    span, target = adjust(problem, model.span, reduced)
    thresholds = outcome_thresholds(basis.searched, len(target))
    search = Search(basis, model.others, thresholds, min(problem.rows // 5, 100), scans=0 if first else 2)
    span, found = forward_select(search, span, np.concatenate([target, curves[:4] * span.scale]), model.terms)
    target = span.residual(target)

    main = _in_place(*span.directions(np.concatenate([lines, curves])), len(lines) + len(curves))
    # Where the other columns give the target exactly, what is left of it is rounding error.
    testable = bool(main.any() and span.spare >= 3 and np.mean(target**2) >= 1e-10)
    leading = main[main.any(axis=1).argmax()] * target[0]
    partners = first.partners if first else _partners(outcome_model, model, leading)
    pairs = _pair_contrasts(outcome_model, span, model.tested[0], partners)
    shared = _set_contrasts(outcome_model, model, span)

    tally = Tally([], [], [], [], [], problem.loss_saved(reduced, full) * problem.rows, problem.rows)
    for values, fitted, gain in zip(target, reduced, gains, strict=True):
        residual = Residual.of(values, span, fitted, basis.clusters)
        learned = _in_place(*span.directions(gain[None] * (np.abs(gain).max() > 1e-9)), 1)
        tally.main.append(residual.sums(main * testable, jointly=True))
        tally.pairs.append(residual.sums(pairs if testable else 0 * pairs))
        tally.learned.append(residual.sums(learned * testable))
        tally.shared.append(residual.sums(shared, jointly=True))
    if len(target) > 1:  # an effect may be spread thinly over all the outputs
        for part in _in_place(*orthonormalise(target, squared_norms(target)), len(target)):
            residual = Residual.of(part, span, part @ target.T @ reduced, basis.clusters)
            tally.whitened.append(residual.sums(main * (testable and part.any()), jointly=True))
    return Readings(tally, len(lines), model.bent, partners, model.terms + found)


def _in_place(directions: Floats, kept: Indices, count: int) -> Floats:
    """With zeros for the regressors that gave no direction."""
    placed = np.zeros((count, directions.shape[1]))
    placed[kept] = directions
    return placed


def _set_contrasts(outcome_model: OutcomeModel, model: ColumnModel, span: Projection) -> Floats:
    """The directions in which a set of stand-ins varies most, given the columns outside it."""
    column = outcome_model.problem.column[model.hidden]
    if (column == column[0]).all():
        return np.zeros((0, len(span.scale)))
    own = span.residual(outcome_model.basis.lines[model.hidden] * span.scale)
    leading = np.linalg.eigh(own @ own.T)[1][:, ::-1][:, :SET_DIRECTIONS].T @ own
    return orthonormalise(leading, np.full(len(leading), float(len(span.scale))))[0]


def _partners(outcome_model: OutcomeModel, model: ColumnModel, weighted_residual: Floats) -> Indices:
    """The features that predict the target, and the two whose product with the column looks best."""
    scores = (outcome_model.basis.lines @ weighted_residual.astype(np.float32)) ** 2 * model.others
    known = [feature for feature in features_in(outcome_model.terms) if model.others[feature]][: 2 * PARTNERS]
    own = [term for term in outcome_model.terms if model.tested[0] in term_features(term)]
    known += [feature for feature in features_in(own) if model.others[feature]][:PARTNERS]
    return np.array(list(dict.fromkeys(known + largest(scores, 2)[0].tolist())), int)


def _pair_contrasts(outcome_model: OutcomeModel, span: Projection, feature: int, partners: Indices) -> Floats:
    take = outcome_model.basis.take
    own = span.residual(take(OWN_SHAPES, feature) * span.scale)
    products = own[:, None] * take(PARTNER_SHAPES[:, None], partners)
    contrasts = span.residual(products.reshape(-1, len(span.scale)))
    lengths = squared_norms(contrasts)
    contrasts *= np.where(lengths > 1e-6, 1 / np.sqrt(np.maximum(lengths, 1e-6)), 0)[:, None]
    return contrasts
