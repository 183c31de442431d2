"""The steps of a fit, which are the same for every family."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from bayesieve.arrays import Floats, Indices
from bayesieve.encoding.encoder import Encoder
from bayesieve.errors import SieveError
from bayesieve.families.base import CrossFit, Family, Likelihood, Outcome, average
from bayesieve.families.continuous import Gaussian
from bayesieve.fitting.refinement.refit import refined
from bayesieve.fitting.refinement.stacking import Stacked
from bayesieve.fitting.sample import Sample
from bayesieve.fitting.settings import make_recipe
from bayesieve.fitting.stretches import stretch_tests
from bayesieve.fitting.units import candidate_units
from bayesieve.io.limits import FEWEST_ROWS
from bayesieve.network.runtime import single_precision
from bayesieve.predictor import Columns, PrunedEnsemble
from bayesieve.selection.analysis import Selection, select, unexplained
from bayesieve.selection.leakage import leaking_columns
from bayesieve.selection.problem import Plan, Problem, Progress
from bayesieve.selection.results import PROMISING_LEVEL
from bayesieve.selection.rules import GateCounts
from bayesieve.selection.search.batches import Batches, batch_order
from bayesieve.selection.search.scan import ALL_PAIRS_WIDTH
from bayesieve.stats.clusters import Clusters
from bayesieve.summaries.effects import PartialDependence
from bayesieve.summaries.interactions import interaction_strengths
from bayesieve.summaries.plots import PlotSummaries, densities_of
from bayesieve.summaries.results import FittedSieve, Results


@single_precision()
def fit_sieve(
    sample: Sample, kind: type[Family], frame: bool, settings: dict[str, Any], rng: Generator
) -> FittedSieve:
    """Only a `frame` has columns that can be identifiers, and that are matched by name."""
    table, progress = sample.table, settings["progress"] or (lambda stage, share: None)
    encoder = Encoder.fit(table, frame, sample.roles, sample.rows)
    notes = sample.notes + encoder.notes(table.names)
    if not encoder.parts:
        raise SieveError(" ".join(["No column is left to select from.", *notes]))
    order = batch_order(table.rows, len(encoder.part), rng)
    encoded = cache(partial(_encoded, sample, encoder, order, settings, progress))  # once y has passed

    def batches(target: Floats, likelihood: Likelihood) -> Batches:
        whole = replace(encoded().whole, target=target.take(order, axis=1), likelihood=likelihood)
        return replace(encoded(), whole=whole)

    family, target = kind.fit(sample.outcome, lambda targets: unexplained(batches(targets, Gaussian())))
    plan = Plan(partial(make_recipe, settings), settings["members"], settings["budget"], rng, progress)
    seed = rng.spawn(1)[0]  # the predictor's, which takes nothing from the tests' draws
    single = sample.weights.frequency is None
    in_time = single and settings["blocks"] is None and sample.clusters is None
    candidates = candidate_units(sample, encoder, order) if single and settings["units"] else []
    selection = select(batches(target, family.likelihood), plan, order if in_time else None, candidates)
    notes += family.notes(sample.outcome) + _selection_notes(selection, encoder.labels)

    first = order[: selection.outcome_model.problem.rows]
    refinement = refined(selection, plan._replace(rng=seed), settings["fdr"], settings["steps"] is None)
    fit = _cross_fit(selection, refinement, sample.outcome.iloc[first])
    family = family.calibrated(fit)
    sample = sample if len(first) == table.rows else replace(sample, table=table.on(first))
    results = _results(sample, encoder, selection, refinement.ensemble, family, fit, plan, settings)
    ensemble = refinement.ensemble.renumbered(selection.batches.numbers)
    columns = Columns.of(encoder.reading(ensemble.features), table, frame)
    return FittedSieve(columns, ensemble, family, results, notes)


def _cross_fit(selection: Selection, refinement: Stacked, outcome: Outcome) -> CrossFit:
    batches, problem, (ensemble, held_out, *_) = (
        selection.batches,
        selection.outcome_model.problem,
        refinement,
    )
    rows, inputs = problem.typical_rows, problem.values[ensemble.features]

    def all_rows() -> tuple[Floats, Floats, Floats | None]:
        later = (ensemble(batches.problem(k).values[ensemble.features]) for k in range(1, batches.count))
        return (
            np.hstack([held_out, *map(average, later)]),
            batches.whole.target,
            batches.whole.weights.population,
        )

    target, own, read, *members = (
        part[:, rows] for part in (problem.target, held_out, inputs, *ensemble(inputs))
    )
    return CrossFit(outcome.iloc[rows], target, own, members, all_rows, read, np.arange(problem.rows)[rows])


def _encoded(
    sample: Sample, encoder: Encoder, order: Indices, settings: dict[str, Any], progress: Progress
) -> Batches:
    """The encoded table, still without its target."""
    table, roles, clusters, length = sample.table, sample.roles, sample.clusters, settings["blocks"]
    if clusters is None and length:
        if table.rows < length * max(FEWEST_ROWS, settings["members"]):
            raise SieveError(f"blocks={length} leaves too few blocks of {table.rows} rows.")
        clusters = Clusters.of_blocks(table.rows, length)
    progress("Encoding", 0.0)
    units = encoder.unit_of_columns(table.shape[1])
    kept = tuple(sorted(set(units[roles.keep].tolist()) - {-1}))
    tied = tuple(sorted({units[places].max().item() for places in roles.groups.values()} - {-1}))
    (values, empty), no_target = encoder.encode(table, order), np.zeros((0, table.rows))
    gaps = tuple(gap for place, gap in empty.items() if place not in roles.gaps_as_value)
    whole = Problem(values, encoder.unit, no_target, Gaussian(), gaps, kept, tied, kept)
    whole = replace(
        whole, weights=sample.weights.on(order), fold=None if sample.fold is None else sample.fold[order]
    )
    return Batches(whole, clusters and clusters.on(order))


def _selection_notes(selection: Selection, labels: list[str]) -> list[str]:
    def listed(units: list[int]) -> str:
        return " and ".join(f'"{labels[unit]}"' for unit in units)

    leaks, sparse = leaking_columns(selection.outcome_model), selection.tests.sparse
    block, units, clustered, _ = selection.design
    shared = " or ".join(f"{each.name} ({len(each.units.sizes):,} units)" for each in units)
    notes = {
        f"Rows that share {shared} belong together. The tests allow for that"
        f"{', and count each unit as one observation' * clustered}; "
        "units=False (--no-units) turns it off.": units,
        f"Neighbouring rows are dependent, so each block of {block:,} counts as one observation.": block,
        f"With over {ALL_PAIRS_WIDTH:,} features, only products with a promising partner were scanned: "
        "two columns that matter only together may be missed.": selection.batches.features is not None,
        f"The target follows exactly from {listed(leaks)}, which hides every other column. "
        "Drop any that is only the target in another form.": leaks,
        f"The other columns predict {listed(sparse)} too well to adjust for them all, "
        "so those findings assume that the target has few causes.": sparse,
    }
    return [note for note, holds in notes.items() if holds]


def _results(
    sample: Sample,
    encoder: Encoder,
    selection: Selection,
    predicting: PrunedEnsemble,
    family: Family,
    fit: CrossFit,
    plan: Plan,
    settings: dict[str, Any],
) -> Results:
    """`sample.table` has the first batch's rows."""
    (batches, model, tests, bought, design, imputations), table = selection, sample.table
    problem, names, trace = model.problem, table.names, model.ensemble.trace
    assert trace is not None
    trace = replace(trace, features=batches.numbers[trace.features])
    given = np.isin(np.arange(problem.columns), [*problem.kept, *bought])
    notable = np.flatnonzero(given | (tests.q_values <= PROMISING_LEVEL))
    notable = notable[np.argsort(-tests.importance[notable], kind="stable")]
    # Those selected at the level in use come first, so that they all have a shape.
    drawn = notable[np.argsort(tests.q_values[notable] > settings["fdr"], kind="stable")]
    read = np.concatenate([problem.features_of(notable), *(each.features for each in predicting.networks)])
    read = batches.numbers[np.intersect1d(read, predicting.features)]
    ensemble = predicting.renumbered(batches.numbers)
    dependence = PartialDependence(encoder, ensemble, fit.inputs, family.expected, read)
    outputs, held_out = family.assess(fit)
    plots = PlotSummaries(
        batches.whole.observations,
        design.block or (sample.clusters is None and settings["blocks"]) or 0,
        0 if batches.clusters is None else len(batches.clusters.sizes),
        list(map(str, pd.DataFrame(fit.outcome))),
        outputs,
        dependence.shapes(table, drawn),
        *densities_of(encoder, batches.whole, batches.rows(0), drawn),
        held_out,
        trace,
        [encoder.feature_name(feature, names) for feature in trace.features.tolist()],
        imputations,
        sample.weights.sampling is not None,
    )
    return Results(
        names,
        encoder.unit_of_columns(len(names)),
        encoder.labels,
        tests,
        GateCounts.of(model.ensemble.members, problem, settings["gates"] != "neurons"),
        given,
        plan.budget is None,
        dependence.effects(len(names)),
        interaction_strengths(problem, predicting, notable, plan.rng),
        stretch_tests(encoder, table, model, notable.tolist(), plan),
        plots,
    )
