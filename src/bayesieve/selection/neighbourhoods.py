"""In a large, wide table, each column's test searches only the features that are related to it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesieve.arrays import Indices
from bayesieve.selection.background import Background
from bayesieve.selection.pursuit import features_in, largest
from bayesieve.selection.span import Span

WIDE = 600  # features
LARGE = 4_000_000  # cells
NEIGHBOURS = 100
BATCH = 32  # columns that share one pass over the dictionary


def with_neighbourhoods(background: Background, columns: Indices) -> Iterator[Background]:
    """The background for each column in turn. A feature can only confound a column that it is related to."""
    problem, dictionary = background.problem, background.dictionary
    if dictionary.features < WIDE or dictionary.features * dictionary.rows < LARGE:
        yield from [background] * len(columns)
        return
    span = Span.of_constant(np.ones(problem.rows)).extended(background.factors)
    for batch in np.array_split(columns, len(columns) // BATCH + 1):
        blocks = [problem.features_of([column]) for column in batch]
        own = span.residual(dictionary.lines[[block[0] for block in blocks]])
        # The size of a column shows its dependence on a product, or on anything else symmetric.
        sizes = span.residual(np.abs(own))
        scores = (dictionary.single_scores(np.concatenate([own, sizes])) ** 2).max(axis=0)
        for index, block in enumerate(blocks):
            related = largest(scores[:, [index, index + len(blocks)]].max(axis=1), NEIGHBOURS)[0]
            features = np.union1d(related, features_in(background.terms)).astype(int)
            # One feature cannot speak for a category's other levels.
            yield (
                background if len(block) > 2 else replace(background, dictionary=dictionary.focused(features))
            )
