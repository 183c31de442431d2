"""What may mark sites or subjects: a column with many values that repeat, or rows that are nearly copies."""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from bayesieve.arrays import Indices
from bayesieve.encoding.encoder import Encoder
from bayesieve.encoding.kinds import FEWEST_UNITS, has_unit_name, is_whole, names_units
from bayesieve.fitting.sample import Sample
from bayesieve.io.names import level_key
from bayesieve.selection.nuisance.sites import Candidate
from bayesieve.stats.clusters import Clusters
from bayesieve.stats.reductions import thinning

REPEATED = 0.05  # of the rows must repeat a value; fewer could add no more than that to a variance
MOST_NUMBERS = 500  # numeric columns; in a wider table they are assays, and only named identifiers are read
# Rows are near copies if they agree in five or more of the first columns in which two rows seldom do, and in
# two fifths of them. Such pairs are sought among the rows that agree in some three.
COMPARED, SELDOM, FEWEST_ALIKE, SHARE_ALIKE, SEARCHES = 16, 0.03, 5, 0.4, 16


def candidate_units(sample: Sample, encoder: Encoder, order: Indices) -> list[Candidate]:
    """With the rows in this order. Each empty cell is a unit of its own."""
    table, roles = sample.table, sample.roles
    declared = {*roles.design}.union(*roles.curves.values())
    numbers = [place for place, kind in enumerate(table.kinds) if kind in "iuf" and place not in declared]
    kinds = "Oiuf" if len(numbers) <= MOST_NUMBERS else "O"
    places = [j for j, name in enumerate(table.names) if table.kinds[j] in kinds or has_unit_name(name)]
    places, candidates = [place for place in places if place not in declared], []
    unit = encoder.unit_of_columns(table.shape[1])

    def add(name: str, column: int, codes: Indices, is_category: bool, is_identifier: bool) -> None:
        if FEWEST_UNITS <= codes.max() + 1 <= np.count_nonzero(codes >= 0) - REPEATED * table.rows:
            labels = pd.factorize(np.where(codes < 0, -1 - np.arange(table.rows), codes)[order])[0]
            candidates.append(Candidate(name, column, Clusters(labels), is_category, is_identifier))

    for place, column in zip(places, table.of_columns(places), strict=True):
        if (is_text := column.dtype.kind == "O") or is_whole(column):
            codes, levels = pd.factorize(column)
            if is_text and len(levels) <= (1 - REPEATED) * table.rows:
                codes = np.r_[pd.factorize(np.array(list(map(level_key, levels)), object))[0], -1][codes]
            add(
                f'"{table.names[place]}"',
                unit[place].item(),
                codes,
                is_text or names_units(column),
                names_units(column),
            )
    if not any(candidate.is_identifier for candidate in candidates):
        copies = _near_copies(iter(table.of_columns(numbers[: 2 * COMPARED])), table.rows)
        # A column that groups the rows in the same way names them better.
        labels = pd.factorize(copies[order])[0]
        names = (each.name for each in candidates if np.array_equal(each.units.labels, labels))
        add(next(names, "most of their numbers"), -1, copies, False, False)
    return candidates


def _near_copies(columns: Iterator[pd.Series], rows: int) -> Indices:
    """A label for each row, as of a person in stacked imputations that have lost their numbers."""
    coded = (pd.factorize(column)[0] for column in columns)
    fine = (
        c
        for c in coded
        if (c >= 0).any() and np.sum(np.bincount(c[c >= 0]) ** 2.0) < SELDOM * np.sum(c >= 0) ** 2
    )
    repeating = [
        codes for codes in islice(fine, COMPARED) if codes.max() + 1 < np.sum(codes >= 0) - REPEATED * rows
    ]
    if len(repeating) < FEWEST_ALIKE:
        return np.arange(rows)
    codes, links = np.array(repeating), []
    trios = np.random.default_rng(0).permutation(list(combinations(range(len(codes)), 3)))
    for trio in trios[thinning(len(trios), SEARCHES)]:
        order = np.lexsort(codes[trio])
        pairs = np.array([order[:-1], order[1:]])
        pairs = pairs[:, (codes[trio][:, pairs[0]] == codes[trio][:, pairs[1]]).all(axis=0)]
        alike = ((codes[:, pairs[0]] == codes[:, pairs[1]]) & (codes[:, pairs[0]] >= 0)).sum(axis=0)
        links.append(pairs[:, alike >= max(FEWEST_ALIKE, SHARE_ALIKE * len(codes))])
    first, second = np.hstack(links)
    return connected_components(sparse.coo_array((np.ones(len(first)), (first, second)), (rows, rows)))[1]
