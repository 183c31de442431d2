"""From what the user hands to `fit` to the rows that are trained on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from bayesieve.arrays import Indices
from bayesieve.encoding.roles import Roles
from bayesieve.errors import SieveError
from bayesieve.families.base import Outcome
from bayesieve.fitting.copies import original_rows
from bayesieve.fitting.relabelled import with_relabelled
from bayesieve.io.frames import with_parsed_columns
from bayesieve.io.limits import FEWEST_ROWS, check_size
from bayesieve.io.table import Table
from bayesieve.stats.clusters import Clusters


@dataclass(frozen=True)
class Sample:
    table: Table
    roles: Roles
    outcome: Outcome
    clusters: Clusters | None
    in_order: bool  # whether the rows still follow one another as they were given
    notes: list[str]


def training_sample(
    table: Table, roles: Roles, outcome: Outcome, weights: Any, cluster: Any, members: int, rng: Generator
) -> Sample:
    """Drop copied rows and repeat weighted ones."""
    cluster = table.frame(roles.cluster).squeeze(axis=1) if roles.cluster else cluster
    table = with_parsed_columns(table, except_for=roles.cluster)
    frequency, notes = _frequencies(weights, len(table), rng), []
    labels = None if cluster is None else _cluster_labels(cluster, len(table))
    if len(table) >= FEWEST_ROWS:
        columns = [column for _, column in pd.DataFrame(outcome).items()]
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
    return Sample(table, with_relabelled(roles, table), outcome, clusters, frequency.max() == 1, notes)


def _cluster_labels(cluster: Any, rows: int) -> np.ndarray:
    if np.shape(cluster) != (rows,):
        raise SieveError(f"cluster must name one column, or hold a label for each of the {rows} rows.")
    labels, _ = pd.factorize(pd.Series(np.asarray(cluster)))
    if (labels < 0).any():
        raise SieveError(
            f"The cluster is empty in {np.sum(labels < 0)} row(s), first row {labels.argmin() + 1}."
        )
    return labels


def _frequencies(sample_weight: Any, rows: int, rng: Generator) -> Indices:
    """How many times each row counts. Fractions are rounded up or down at random, keeping the total."""
    if sample_weight is None:
        return np.ones(rows, int)
    weights = np.asarray(sample_weight, float)
    if weights.shape != (rows,):
        raise SieveError(
            f"sample_weight has shape {weights.shape}; it needs one number for each of {rows} rows."
        )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise SieveError("sample_weight is a frequency, so it cannot be negative, infinite or missing.")
    if not weights.any():
        raise SieveError("sample_weight is zero for every row; at least one weight must be non-zero.")
    check_size(int(weights.sum()), 1)
    offset = rng.random() if (weights % 1).any() else 0
    return np.diff(np.floor(np.r_[0, weights.cumsum()] + offset)).astype(int)
