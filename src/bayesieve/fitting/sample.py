"""From what the user hands to `fit` to the rows that are trained on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesieve.errors import SieveError
from bayesieve.fitting.copies import original_rows
from bayesieve.io.frames import as_frequencies
from bayesieve.io.limits import check_size
from bayesieve.io.table import Table
from bayesieve.stats.clusters import Clusters

FEWEST_ROWS = 10


@dataclass(frozen=True)
class Sample:
    table: Table
    outcome: pd.DataFrame
    clusters: Clusters | None
    in_order: bool  # whether the rows still follow one another as they were given
    notes: list[str]


def training_sample(
    table: Table,
    outcome: pd.DataFrame,
    sample_weight: Any,
    cluster: Any,
    members: int,
    rng: np.random.Generator,
) -> Sample:
    """Drop copied rows and repeat weighted ones."""
    frequency, notes = as_frequencies(sample_weight, len(table), rng), []
    labels = None if cluster is None else _cluster_labels(cluster, len(table))
    if len(table) >= FEWEST_ROWS:
        columns = [column for _, column in outcome.items()]
        original = original_rows(columns if labels is None else [pd.Series(labels), *columns], table)
        if not original.all():
            notes.append(f"Dropped {np.sum(~original):,} rows that are copies of others.")
        frequency = frequency * original
    fewest = max(FEWEST_ROWS, members)
    if frequency.sum() < fewest:
        left = f"Too few rows: {frequency.sum()} sample(s), and at least {fewest} are needed."
        raise SieveError(" ".join([left, *notes]))
    check_size(int(frequency.sum()), table.shape[1], on_disk=table.on_disk)
    rows = np.repeat(np.arange(len(table)), frequency)
    if (frequency != 1).any():
        table, outcome = table.on(rows), outcome.iloc[rows]
    clusters = None if labels is None else Clusters(pd.factorize(labels[rows])[0])
    if clusters is not None and len(clusters.sizes) < fewest:
        raise SieveError(f"Too few clusters: {len(clusters.sizes)}, and at least {fewest} are needed.")
    return Sample(table, outcome, clusters, frequency.max() == 1, notes)


def _cluster_labels(cluster: Any, rows: int) -> np.ndarray:
    if np.shape(cluster) != (rows,):
        raise SieveError(f"cluster must name one column, or hold a label for each of the {rows} rows.")
    labels, _ = pd.factorize(pd.Series(np.asarray(cluster)))
    if (labels < 0).any():
        raise SieveError(
            f"The cluster is empty in {np.sum(labels < 0)} row(s), first row {labels.argmin() + 1}."
        )
    return labels
