"""Forward selection of basis terms: scan them all roughly, then choose exactly from a shortlist."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.selection.search.basis import (
    LINE,
    PRODUCTS,
    SHAPES,
    SOFT,
    Basis,
    Step,
    Term,
    features_in,
    is_line,
    product_term,
)
from bayesieve.selection.search.scan import (
    PARTNERS,
    Scan,
    scan_pairs,
    scan_products,
    scan_singles,
    scan_steps,
)
from bayesieve.stats.projection import COLLINEAR, Projection, squared_norms
from bayesieve.stats.reductions import distinct, largest
from bayesieve.stats.sweep import CrossProducts, sweep

SHORTLIST = 32  # terms of each kind that a scan passes on; a later scan finds any that it crowded out
# A rough score is too low for a term that the model partly holds, so these shares of its threshold will do.
LINE_SHARE, CURVE_SHARE, PRODUCT_SHARE = 1 / 3, 1 / 2, 0.6
RESCAN = 20  # the chi-square of a new term that earns another scan: more than chance's best of 10,000 terms
MOST_CHANCES = (1.0, 0.01, 0.002)  # that a line, curve or product enters by chance, however few the features
UNEVEN = 1.5  # a term's robust variance may be so many times its plain one, by noise, before its bar rises
STEP_PRICE = 4  # on a curve's chi-square, for having searched some seven times as many cuts as curves
GATES = 3  # steps within whose two sides further ones are sought; a rule seldom has more conditions


class Thresholds(NamedTuple):
    """The chi-square that a term of each kind must reach."""

    line: float
    curve: float
    product: float
    factor: float = 0.0  # more, for each factor of a product after the second

    @classmethod
    def admitting(cls, counts: Floats, features: int) -> "Thresholds":
        """Thresholds that let in so many lines, curves and products by chance."""
        chances = counts / np.array([features, features * (SHAPES - 1), features**2])
        return cls(*chdtri(1, np.minimum(chances, MOST_CHANCES)))

    def of(self, term: Term) -> float:
        if len(term) > 2:
            return self.of_product(len(term) // 2)
        return self.line if is_line(term) else self.curve + STEP_PRICE * isinstance(term[0], Step)

    def of_product(self, factors: int) -> float:
        return self.product + self.factor * (factors - 2)


@dataclass(frozen=True)
class Search:
    """Where forward selection looks, and when it stops."""

    basis: Basis
    allowed: Mask  # (features,)
    thresholds: Thresholds
    limit: int  # the most terms to choose
    scans: int
    product_targets: int = 1  # products are scanned against this many leading targets
    all_pairs: bool = False
    extra: tuple[Term, ...] = ()  # terms that no scan covers, always on the shortlist
    weighted: bool = False  # unevenly, which makes even a line rest on fewer rows


def forward_select(
    search: Search, projection: Projection, targets: Floats, known: list[Term]
) -> tuple[Projection, list[Term]]:
    """Extend a projection, which has the `known` terms, by those that predict any target, the best first.

    `targets` carry the projection's scale.
    """
    chosen, floor = list[Term](), COLLINEAR**2 * squared_norms(targets)
    for scan in range(search.scans):
        targets = projection.residual(targets)
        live = squared_norms(targets) > floor
        targets, floor = targets[live], floor[live]
        room = min(search.limit - len(chosen), projection.spare - projection.observations // 2)
        if room <= 0 or len(targets) == 0:
            break
        # All pairs wait for the second and third scans, when the strongest plain effects are out of the way.
        all_pairs = search.all_pairs and scan in (1, 2)
        terms = _scanned(search, targets * projection.scale, known + chosen, all_pairs)
        regressors, picks, gain = search.basis.evaluate(terms), list[int](), 0.0
        if terms:
            picks, gain = sweep(*candidates(search, projection, terms, regressors, targets), room)
        projection = projection.extended(regressors[picks])
        chosen += [terms[pick] for pick in picks]
        if gain < RESCAN and (scan > 0 or not search.all_pairs):
            break
    return projection, chosen


def _scanned(search: Search, residuals: Floats, known: list[Term], all_pairs: bool) -> list[Term]:
    """A third of the partners may be features that look promising, and the rest are the known terms'."""
    basis, singles = search.basis, scan_singles(search.basis, residuals)
    best = (singles**2).max(axis=(0, 2)) * search.allowed
    promising = largest(best, PARTNERS // 3, CURVE_SHARE * search.thresholds.curve)[0]
    partners = distinct(promising, features_in(known))[:PARTNERS]
    crossed = residuals[: search.product_targets]
    scan = Scan(singles, scan_products(basis, crossed, partners))
    terms = shortlist(search, scan, partners, scan_pairs(basis, crossed) if all_pairs else (), known)
    return terms + _steps(search, crossed, partners[(basis.curved & search.allowed)[partners]], known)


def _steps(search: Search, residuals: Floats, features: Indices, known: list[Term]) -> list[Term]:
    """Jumps in these features: in all rows, and together with each of the first known jumps."""
    if len(features) == 0:
        return []
    gates = [term for term in known if len(term) == 2 and isinstance(term[0], Step)][:GATES]
    gated = np.concatenate([residuals, search.basis.evaluate(gates) * residuals[0]])
    chi_squares, cuts = scan_steps(search.basis, gated, features)
    terms = []
    for k, j in np.argwhere(chi_squares > CURVE_SHARE * search.thresholds.curve).tolist():
        terms.append(step := (Step(cuts[k, j].item()), features[j].item()))
        if k >= len(residuals) and (gate := gates[k - len(residuals)])[1] != step[1]:
            terms.append(product_term(gate, step))
    seen = set(known)
    return [term for term in dict.fromkeys(terms) if term not in seen]


def shortlist(
    search: Search, scan: Scan, partners: Indices, pairs: Iterable[Floats], known: list[Term]
) -> list[Term]:
    """The new terms whose rough scores come near their thresholds."""
    bars, allowed = search.thresholds, search.allowed

    def best(chi_squares: Floats, count: int, bar: float) -> list[list[int]]:
        return np.transpose(largest(chi_squares, count, bar)).tolist()

    singles = (scan.singles**2).max(axis=2) * allowed
    terms: list[Term] = [(LINE, j) for (j,) in best(singles[LINE], 2 * SHORTLIST, LINE_SHARE * bars.line)]
    terms += [(shape + 1, j) for shape, j in best(singles[LINE + 1 :], SHORTLIST, CURVE_SHARE * bars.curve)]
    for scores in scan.products:
        for kind, j, k in best(scores**2 * allowed[:, None], SHORTLIST, PRODUCT_SHARE * bars.product):
            terms.append(product_term((PRODUCTS[kind][0], j), (PRODUCTS[kind][1], int(partners[k]))))
    for scores in pairs:
        found = best(scores**2 * allowed * allowed[:, None], SHORTLIST // 2, CURVE_SHARE * bars.product)
        terms += [(shape, j, shape, k) for j, k in found for shape in (LINE, SOFT)]
    seen = set(known)
    return [term for term in dict.fromkeys([*terms, *search.extra]) if term not in seen]


def candidates(
    search: Search, projection: Projection, terms: list[Term], regressors: Floats, targets: Floats
) -> tuple[CrossProducts, Floats]:
    """What a sweep needs of some terms, with the chi-square that each must reach on each target.

    A curve or product that rests on a few rows where the target is extreme faces a higher bar.
    So does any term whose rows agree within their clusters.
    """
    scaled = regressors * projection.scale
    # What a step adds to others may single out a few rows, however many lie on each side of it.
    own, steps = scaled, [any(isinstance(shape, Step) for shape in term) for term in terms]
    if any(steps):
        own = scaled.copy()
        own[steps] = projection.residual(scaled[steps])
    squares, frequency = own**2, projection.frequency
    even = squares.sum(axis=1)[:, None] * squared_norms(targets) / projection.present
    uneven = (squares @ (targets**2 / (1 if frequency is None else frequency)).T) / np.maximum(even, 1e-300)
    uneven[[is_line(term) and not search.weighted for term in terms]] = 1
    inflation = np.maximum(1, uneven / UNEVEN)
    if (clusters := search.basis.clusters) is not None:
        centred = projection.within(own - own.mean(axis=1, keepdims=True))
        clustered = [squared_norms(clusters.sums(centred * target)) for target in targets]
        inflation = np.maximum(inflation, np.transpose(clustered) / np.maximum(even, 1e-300))
    bars = np.array([search.thresholds.of(term) for term in terms])[:, None] * inflation
    return CrossProducts.of(projection, scaled, targets), bars
