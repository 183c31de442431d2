"""From what the user hands to `fit` to the rows that are trained on."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from bayesieve.arrays import Floats, Indices
from bayesieve.encoding.kinds import ALL_ROWS, Rows
from bayesieve.encoding.roles import Roles, match_columns
from bayesieve.errors import SieveError
from bayesieve.families.base import Outcome
from bayesieve.fitting.copies import multiplicities
from bayesieve.fitting.relabelled import with_relabelled
from bayesieve.fitting.weighting import as_frequencies, as_weights, dealt_to_folds, refuse_counted_cells
from bayesieve.io.frames import unmasked, with_parsed_columns
from bayesieve.io.limits import FEWEST_ROWS, check_size
from bayesieve.io.names import find_column
from bayesieve.io.table import Table
from bayesieve.stats.clusters import Clusters
from bayesieve.stats.weights import Weights


class Sampling(NamedTuple):
    """The arguments of `fit` that describe the rows, each as values or as names of columns."""

    weight: Any
    frequency: Any
    cluster: Any


@dataclass(frozen=True)
class Sample:
    table: Table
    roles: Roles
    outcome: Outcome
    clusters: Clusters | None
    weights: Weights
    fold: Indices | None  # if rows with a frequency were split between the folds
    rows: Rows
    notes: list[str]


def training_sample(
    table: Table, outcome: Outcome, sampling: Sampling, settings: dict[str, Any], rng: Generator
) -> Sample:
    """One row stands for its copies. Those that have no weight are dropped."""
    clustering = _cluster_places(sampling.cluster, table)
    labels = _cluster_labels(table.frame(clustering) if clustering else sampling.cluster, len(table))
    table, design = (
        with_parsed_columns(table, except_for=clustering),
        dict.fromkeys(clustering, "the clusters"),
    )

    def values(given: Any, what: str) -> Any:
        if not isinstance(given, str):
            return given
        design[place := table.names.index(find_column(table.names, given, "The table", numbered=False))] = (
            what
        )
        return table.column(place)

    weight = as_weights(values(sampling.weight, "the weights"), len(table), "sample weight")
    frequency = as_frequencies(values(sampling.frequency, "the frequencies"), len(table))
    roles, notes = Roles.of(table.names, settings, design), []
    if not (kept := weight * frequency > 0).any():
        raise SieveError("The weight or frequency is zero for every row; at least one must be non-zero.")
    if not kept.all():
        notes.append(f"Dropped {np.sum(~kept):,} rows whose weight or frequency is zero.")
    columns = [column for _, column in pd.DataFrame(outcome).items()]
    if sampling.frequency is None:
        refuse_counted_cells(weight, columns, table, design)
    copies: Floats = np.ones(len(table))
    if len(table) >= FEWEST_ROWS and (frequency <= 1).all():
        columns += [pd.Series(part) for part in (labels, _unless_alike(weight)) if part is not None]
        copies = multiplicities(columns, table)
        if count := np.count_nonzero(kept & (copies == 0)):
            notes.append(
                f"{count:,} rows are copies of others. They count for prediction, but not as evidence."
            )
        kept &= copies > 0

    rows, fold, fewest = np.flatnonzero(kept), None, max(FEWEST_ROWS, settings["members"])
    counts = frequency[rows]
    if counts.sum() < fewest:
        left = f"Too few rows: {counts.sum():g} sample(s), and at least {fewest} are needed."
        raise SieveError(" ".join([left, *notes]))
    if labels is None and counts.max() > 1:
        parts, fold, counts = dealt_to_folds(counts, settings["members"], rng)
        rows = rows[parts]
    check_size(len(rows), table.shape[1], on_disk=table.on_disk)
    if not np.array_equal(rows, np.arange(len(table))):
        table, outcome = table.on(rows), outcome.iloc[rows]
    clusters = None if labels is None else Clusters(pd.factorize(labels[rows])[0])
    if clusters is not None and len(clusters.sizes) < fewest:
        raise SieveError(f"Too few clusters: {len(clusters.sizes)}, and at least {fewest} are needed.")
    # Rounding makes the fit the same for any multiple of the weights.
    relative = (weight[rows] / np.average(weight[rows], weights=counts)).astype(np.float32).astype(float)
    weights = Weights(counts if frequency.max() > 1 else None, _unless_alike(np.maximum(relative, 1e-30)))
    weights = weights._replace(copies=_unless_alike(copies[rows] / np.median(copies[rows])))
    given = ALL_ROWS
    if weights.population is not None:
        given = Rows(
            np.unique(rows, return_index=True)[1], np.arange(len(rows))[weights.typical_rows(len(rows))]
        )
    return Sample(table, with_relabelled(roles, table), outcome, clusters, weights, fold, given, notes)


def _unless_alike(weights: Floats) -> Floats | None:
    return weights if np.ptp(weights) else None


def _cluster_places(cluster: Any, table: Table) -> list[int]:
    """None, if `cluster` holds labels and not columns. A list as long as the table holds labels."""
    listed = isinstance(cluster, list | tuple) and len(cluster) < min(len(table), table.shape[1] + 1)
    return match_columns(table.names, cluster) if listed or np.isscalar(cluster) else []


def _cluster_labels(cluster: Any, rows: int) -> Indices | None:
    """Several columns are combined, as for sampling units that are numbered within strata."""
    if cluster is None:
        return None
    if np.ndim(cluster) not in (1, 2) or len(cluster) != rows:
        raise SieveError(f"cluster must name columns, or hold a label for each of the {rows} rows.")
    codes = np.array([pd.factorize(column)[0] for _, column in pd.DataFrame(unmasked(cluster)).items()])
    if (empty := (codes < 0).any(axis=0)).any():
        raise SieveError(f"The cluster is empty in {empty.sum()} row(s), first row {empty.argmax() + 1}.")
    return Clusters.crossing(codes).labels
