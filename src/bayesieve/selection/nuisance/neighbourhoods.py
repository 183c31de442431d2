"""In a large, wide table, each column's test searches only the features that are related to it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesieve.arrays import Indices
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.search.basis import features_in
from bayesieve.selection.search.scan import scan_singles
from bayesieve.stats.projection import Projection
from bayesieve.stats.reductions import largest

WIDE, LARGE = 600, 4_000_000  # features and cells from which each test's scans take most of a fit's time
NEIGHBOURS = 100  # the most related features: more than forward selection is likely to want
BATCH = 32  # columns that share one pass over the basis


def with_neighbourhoods(outcome_model: OutcomeModel, columns: Indices) -> Iterator[OutcomeModel]:
    """The outcome model for each column. A feature can confound only a column that it is related to."""
    problem, basis = outcome_model.problem, outcome_model.basis
    if basis.features < WIDE or basis.features * basis.rows < LARGE:
        yield from [outcome_model] * len(columns)
        return
    factors = Projection.of(outcome_model.factors.values)
    for batch in np.array_split(columns, len(columns) // BATCH + 1):
        blocks = [problem.features_of([column]) for column in batch]
        own = factors.residual(basis.lines[[block[0] for block in blocks]])
        # The size of a column shows its dependence on a product, or on anything else symmetric.
        sizes = factors.residual(np.abs(own))
        scores = (scan_singles(basis, np.concatenate([own, sizes])) ** 2).max(axis=0)
        for index, block in enumerate(blocks):
            related = largest(scores[:, [index, index + len(blocks)]].max(axis=1), NEIGHBOURS)[0]
            features = np.union1d(related, features_in(outcome_model.terms)).astype(int)
            # One feature cannot speak for a category's other levels.
            yield (outcome_model if len(block) > 2 else replace(outcome_model, basis=basis.focused(features)))
