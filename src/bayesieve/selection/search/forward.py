"""Forward selection of basis terms: scan them all roughly, then choose exactly from a shortlist."""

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
    Term,
    is_line,
    product_term,
    term_features,
)
from bayesieve.stats.projection import COLLINEAR, Projection, squared_norms

SHORTLIST = 32  # terms of each kind that a scan passes on
RESCAN = 20  # the chi-square that some new term must reach for another scan to follow
PARTNERS = 12  # features whose products with all others are scanned
ALL_PAIRS_WIDTH = 5000  # features past which only products with a partner are scanned
ALL_PAIRS_WORK = 2e9  # multiplications that a scan of all pairs may take, unless that leaves too few rows
ALL_PAIRS_ROWS = 1000


class Thresholds(NamedTuple):
    """The chi-square that a term of each kind must reach."""

    line: float
    curve: float
    product: float

    @classmethod
    def admitting(cls, lines: float, curves: float, products: float, features: int) -> "Thresholds":
        """Thresholds that let in so many terms of each kind by chance."""
        chances = (lines / features, curves / (features * (SHAPES - 1)), products / features**2)
        return cls(*chdtri(1, np.minimum(chances, (1.0, 0.01, 0.002))))

    def of(self, term: Term) -> float:
        return self.product if len(term) > 2 else self.line if term[0] == LINE else self.curve


@dataclass(frozen=True)
class Search:
    """Where a pursuit looks, and when it stops."""

    basis: Basis
    allowed: Mask  # (features,)
    thresholds: Thresholds
    limit: int  # the most terms to choose
    scans: int = 3
    product_targets: int = 1  # products are scanned against this many leading targets
    all_pairs: bool = False
    extra: tuple[Term, ...] = ()  # terms that no scan covers, always on the shortlist


def forward_select(
    search: Search, span: Projection, targets: Floats, known: list[Term]
) -> tuple[Projection, list[Term]]:
    """Extend `span` with terms that predict any target; `known` terms are in it already.

    `targets` carry the span's scale. Returns the wider span and the new terms, best first.
    """
    chosen: list[Term] = []
    floor = COLLINEAR**2 * squared_norms(targets)
    all_pairs_left = 2 * search.all_pairs
    for scan in range(search.scans):
        targets = span.residual(targets)
        live = squared_norms(targets) > floor
        targets, floor = targets[live], floor[live]
        room = min(search.limit - len(chosen), span.spare - span.orthonormal.shape[1] // 2)
        if room <= 0 or len(targets) == 0:
            break
        # All pairs wait for the second scan, when the strongest plain effects are out of the way.
        all_pairs = all_pairs_left > 0 and scan > 0
        all_pairs_left -= all_pairs
        shortlist = _shortlist(search, targets * span.scale, known + chosen, all_pairs)
        regressors = search.basis.evaluate(shortlist)
        picks, gain = list[int](), 0.0
        if shortlist:
            scaled = regressors * span.scale
            bars = bars_of(search, shortlist, scaled, targets)
            picks, gain = choose(CrossProducts.of(span, scaled, targets), bars, room)
        span = span.extended(regressors[picks])
        chosen += [shortlist[pick] for pick in picks]
        # Terms that chance alone could supply leave the next scan nothing new to see.
        if gain < RESCAN and (scan > 0 or not search.all_pairs):
            break
    return span, chosen


def largest(scores: Floats, count: int, above: float = 0.0) -> tuple[Indices, ...]:
    """Coordinates of up to `count` of the largest scores, largest first."""
    flat = scores.ravel()
    top = np.flatnonzero(flat > above)
    if len(top) > count:
        top = top[np.argpartition(-flat[top], count)[:count]]
    return np.unravel_index(top[np.argsort(-flat[top], kind="stable")], scores.shape)


def features_in(terms: list[Term]) -> list[int]:
    """The terms' features, in order of first appearance."""
    return list(dict.fromkeys(feature for term in terms for feature in term_features(term)))


def _shortlist(search: Search, residuals: Floats, known: list[Term], all_pairs: bool) -> list[Term]:
    basis, allowed, bars = search.basis, search.allowed, search.thresholds
    singles = (basis.single_scores(residuals) ** 2).max(axis=2) * allowed
    terms = best_singles(singles, bars)
    promising = largest(singles.max(axis=0), PARTNERS // 3, bars.curve / 2)[0].tolist()
    partners = np.array(list(dict.fromkeys(promising + features_in(known)))[:PARTNERS], int)
    for residual in residuals[: search.product_targets]:
        terms += best_products(
            basis.product_scores(residual, partners) ** 2 * allowed[:, None], partners, bars
        )
        if all_pairs and scans_all_pairs(basis):
            terms += best_pairs(pair_scores(basis, residual) ** 2 * allowed * allowed[:, None], bars)
    seen = set(known)
    return [term for term in dict.fromkeys([*terms, *search.extra]) if term not in seen]


def best_singles(chi_squares: Floats, bars: Thresholds) -> list[Term]:
    """A rough score is too low for a term that the span partly holds, so part of the bar will do."""
    lines = largest(chi_squares[LINE], 2 * SHORTLIST, bars.line / 3)[0]
    shapes, features = largest(chi_squares[LINE + 1 :], SHORTLIST, bars.curve / 2)
    return [*((LINE, j) for j in lines.tolist()), *zip((shapes + 1).tolist(), features.tolist(), strict=True)]


def best_products(chi_squares: Floats, partners: Indices, bars: Thresholds) -> list[Term]:
    return [
        product_term((PRODUCTS[kind][0], feature), (PRODUCTS[kind][1], int(partners[partner])))
        for kind, feature, partner in np.transpose(
            largest(chi_squares, SHORTLIST, 0.6 * bars.product)
        ).tolist()
    ]


def best_pairs(chi_squares: Floats, bars: Thresholds) -> list[Term]:
    pairs = np.transpose(largest(chi_squares, SHORTLIST // 2, bars.product / 2)).tolist()
    return [(shape, j, shape, k) for j, k in pairs for shape in (LINE, SOFT)]


def scans_all_pairs(basis: Basis) -> bool:
    return basis.searched <= ALL_PAIRS_WIDTH


def pair_scores(basis: Basis, residual: Floats) -> Floats:
    rows = np.flatnonzero(residual)
    affordable = max(ALL_PAIRS_ROWS, int(ALL_PAIRS_WORK / basis.features**2))
    return basis.all_pair_scores(residual, rows[:: max(-(-len(rows) // affordable), 1)])


def bars_of(search: Search, terms: list[Term], scaled: Floats, targets: Floats) -> Floats:
    """The chi-square that each term must reach on each target, (terms, targets).

    A curve or product that rests on a few rows where the target is extreme faces a higher bar.
    So does any term whose rows agree within their clusters.
    """
    squares = scaled**2
    even = squares.mean(axis=1)[:, None] * squared_norms(targets)
    uneven = (squares @ (targets**2).T) / np.maximum(even, 1e-300)
    uneven[[is_line(term) for term in terms]] = 1
    inflation = np.maximum(1, uneven / 1.5)
    if (clusters := search.basis.clusters) is not None:
        centred = scaled - scaled.mean(axis=1, keepdims=True)
        clustered = [squared_norms(clusters.sums(centred * target)) for target in targets]
        inflation = np.maximum(inflation, np.transpose(clustered) / np.maximum(even, 1e-300))
    return np.array([search.thresholds.of(term) for term in terms])[:, None] * inflation


class CrossProducts(NamedTuple):
    """All that forward selection needs of the rows. Those of several batches add up."""

    gram: Floats  # of what the span leaves of the regressors
    cross: Floats  # (regressors, targets)
    left: Floats  # the targets' squared lengths
    sizes: Floats  # the regressors' own squared lengths
    spare: int

    @classmethod
    def of(cls, span: Projection, scaled: Floats, targets: Floats) -> "CrossProducts":
        inside, gram = scaled @ span.orthonormal.T, scaled @ scaled.T
        return cls(
            gram - inside @ inside.T, scaled @ targets.T, squared_norms(targets), np.diag(gram), span.spare
        )


def choose(products: CrossProducts, bars: Floats, room: int) -> tuple[list[int], float]:
    """Exact forward selection, by sweeping the Gram matrix. Returns the picks and the top chi-square."""
    gram, cross, left, sizes, spare = products
    cross, lengths, smallest = cross.copy(), np.diag(gram).copy(), 10 * COLLINEAR * sizes + 1e-300
    floor = left * 1e-9
    swept = np.empty((min(room, len(gram)), len(gram)))
    picks: list[int] = []
    gain = 0.0
    for step in range(len(swept)):
        shares = cross**2 / np.maximum(left, floor) / np.maximum(lengths, smallest)[:, None]
        margins = np.where(lengths > smallest, (shares * (spare - step) - bars).max(axis=1), -1.0)
        best = int(margins.argmax())
        if margins[best] < 0:
            break
        length = np.sqrt(lengths[best])
        swept[step] = (gram[best] - swept[:step, best] @ swept[:step]) / length
        explained = cross[best] / length
        cross -= swept[step][:, None] * explained
        left = left - explained**2
        lengths -= swept[step] ** 2
        picks.append(best)
        gain = max(gain, shares[best].max() * spare)
    return picks, gain
