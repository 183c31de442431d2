"""The steps of a fit that every outcome shares."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.compression.pruned import PrunedNetwork
from bayesieve.encoding.encoder import Encoder
from bayesieve.encoding.roles import Roles
from bayesieve.errors import SieveError
from bayesieve.families.base import Likelihood
from bayesieve.families.continuous import Gaussian
from bayesieve.fitting.sample import FEWEST_ROWS, Sample
from bayesieve.fitting.settings import make_recipe
from bayesieve.fitting.stretches import weigh_stretches
from bayesieve.selection.analysis import Searched, analyse, search_outcome, unexplained
from bayesieve.selection.budget import best_columns
from bayesieve.selection.leakage import leaking_columns
from bayesieve.selection.nuisance.ensemble import Ensemble, assign_folds
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.problem import Problem
from bayesieve.selection.results import SECOND_LOOK_LEVEL, TestResults
from bayesieve.selection.rules import GateCounts
from bayesieve.selection.search.batches import Batches, batch_count, shuffled_order
from bayesieve.selection.search.forward import ALL_PAIRS_WIDTH
from bayesieve.stats.clusters import Clusters
from bayesieve.summaries.effects import PartialDependence, measure_effects
from bayesieve.summaries.gathering import portray
from bayesieve.summaries.interactions import interaction_strengths
from bayesieve.summaries.plots import HeldOut
from bayesieve.summaries.results import Results


class Fit(NamedTuple):
    searched: Searched
    outcome_model: OutcomeModel  # of the first batch
    findings: TestResults
    bought: list[int]  # the columns within the budget, if there is one

    @property
    def ensemble(self) -> Ensemble:
        """With its features numbered as the encoder has them."""
        features = self.searched.batches.features
        return (
            self.outcome_model.ensemble
            if features is None
            else self.outcome_model.ensemble.renumbered(features)
        )

    @property
    def networks(self) -> list[PrunedNetwork]:
        return [member.network for member in self.ensemble.members]

    def all_outputs(self) -> tuple[Floats, Floats]:
        """The outputs on all rows, and their target. Past the first batch they are the members' mean."""
        batches, networks = self.searched.batches, [m.network for m in self.outcome_model.ensemble.members]
        outputs = [self.outcome_model.held_out]
        for values in (batches.problem(index).values for index in range(1, batches.count)):
            outputs.append(np.mean([network(values[network.features]) for network in networks], axis=0))
        return np.concatenate(outputs, axis=1), batches.whole.target


@dataclass(frozen=True)
class Fitting:
    """One fit in progress. Its steps add to `sample.notes`."""

    sample: Sample
    roles: Roles
    encoder: Encoder
    order: Indices  # the sample's rows, as the batches have them
    settings: dict[str, Any]
    rng: np.random.Generator

    @classmethod
    def start(
        cls, sample: Sample, roles: Roles, named: bool, settings: dict[str, Any], rng: np.random.Generator
    ) -> "Fitting":
        table = sample.table
        roles = roles.with_relabelled(table)
        encoder = Encoder.fit(table, named, roles)
        sample.notes.extend(encoder.notes(table.names))
        if not encoder.parts:
            raise SieveError(" ".join(["No column is left to select from.", *sample.notes]))
        several = batch_count(table.rows, len(encoder.part)) > 1
        order = shuffled_order(table.rows, rng) if several else np.arange(table.rows)
        return cls(sample, roles, encoder, order, settings, rng)

    def progress(self, stage: str, share: float) -> None:
        if self.settings["progress"] is not None:
            self.settings["progress"](stage, share)

    @cached_property
    def _features(self) -> Batches:
        """The encoded table, still without its target."""
        table, clusters, length = self.sample.table, self.sample.clusters, self.settings["blocks"]
        if clusters is None and length:
            if table.rows < length * max(FEWEST_ROWS, self.settings["members"]):
                raise SieveError(f"blocks={length} leaves too few blocks of {table.rows} rows.")
            clusters = Clusters.of_blocks(table.rows, length)
        self.progress("Encoding", 0.0)
        units = self.encoder.unit_of_columns(table.shape[1])
        kept = tuple(sorted(set(units[self.roles.keep].tolist()) - {-1}))
        tied = tuple(sorted({units[places].max().item() for places in self.roles.groups.values()} - {-1}))
        values, missing, marks = self.encoder.encode(table, self.order)
        whole = Problem(
            values, self.encoder.unit, np.zeros((0, table.rows)), Gaussian(), missing, marks, kept, tied, kept
        )
        return Batches(whole, clusters and clusters.on(self.order))

    def _with_target(self, target: Floats, likelihood: Likelihood) -> Batches:
        whole = replace(self._features.whole, target=target.take(self.order, axis=1), likelihood=likelihood)
        return replace(self._features, whole=whole)

    def unexplained(self, targets: Floats) -> Floats:
        """The spread that a regression on terms leaves of each of these numeric targets."""
        return unexplained(self._with_target(targets, Gaussian()))

    def run(self, target: Floats, likelihood: Likelihood) -> Fit:
        """Train and test."""
        batches = self._with_target(target, likelihood)
        in_time = self.settings["blocks"] is None and batches.clusters is None and self.sample.in_order
        self.progress("Searching", 0.0)
        searched = search_outcome(batches, self.order if in_time else None)
        if searched.block:
            self.sample.notes.append(
                "Neighbouring rows are dependent, "
                f"so each block of {searched.block:,} counts as one observation."
            )
        if searched.batches.features is not None:
            self.sample.notes.append(
                f"With over {ALL_PAIRS_WIDTH:,} features, only products with a promising partner were "
                "scanned: two columns that matter only together may be missed."
            )
        if self.settings["budget"] is not None:
            return self._spend_budget(searched)
        return Fit(searched, *self._analyse(searched), [])

    def results(
        self, fit: Fit, dependence: PartialDependence, outputs: list[str], held_out: HeldOut
    ) -> Results:
        outcome_model, findings, table = fit.outcome_model, fit.findings, self.sample.table
        problem, members = outcome_model.problem, outcome_model.ensemble.members
        self._note(
            leaking_columns(outcome_model),
            "The target follows exactly from {}, which hides every other column. "
            "Drop any that is only the target in another form.",
        )
        self._note(
            findings.sparse,
            "The other columns predict {} too well to adjust for them all, "
            "so those findings assume that the target has few causes.",
        )
        effects = np.full((3, table.shape[1]), np.nan)
        if len(problem.response) == 1:
            effects = measure_effects(self.encoder, dependence, table.shape[1])
        given = np.isin(np.arange(problem.columns), [*problem.kept, *fit.bought])
        notable = np.flatnonzero(given | (findings.q_values <= SECOND_LOOK_LEVEL))
        notable = notable[np.argsort(-findings.importance[notable], kind="stable")]
        first = table if problem.rows == table.rows else table.on(self.order[: problem.rows])
        clusters = outcome_model.basis.clusters

        def select(stretched: Problem) -> TestResults:
            batches = Batches(stretched, clusters and replace(clusters, bins=None))
            return self._analyse(search_outcome(batches, None))[1]

        return Results(
            table.names,
            self.encoder.unit_of_columns(table.shape[1]),
            self.encoder.labels,
            findings,
            GateCounts.of(members, problem.column, problem.columns, self.settings["gates"] != "neurons"),
            given,
            self.settings["budget"] is None,
            effects,
            interaction_strengths(problem, [member.network for member in members], notable, self.rng),
            weigh_stretches(self.encoder, first, problem, notable.tolist(), select),
            portray(self, fit, first, dependence, notable, outputs, held_out),
        )

    def _note(self, units: list[int], text: str) -> None:
        if units:
            self.sample.notes.append(text.format(" and ".join(f'"{self.encoder.labels[u]}"' for u in units)))

    def _analyse(self, searched: Searched) -> tuple[OutcomeModel, TestResults]:
        whole = searched.batches.whole
        recipe = make_recipe(self.settings, whole.rows, len(whole.response))
        return analyse(searched, recipe, self.settings["members"], self.rng, self.progress)

    def _spend_budget(self, searched: Searched) -> Fit:
        problem, basis = searched.batches.problem(0), searched.batches.basis(0)
        if len(problem.kept) == problem.columns:
            raise SieveError("Every column is kept, so a budget has nothing to choose from.")
        columns, saved, ensemble = best_columns(
            problem,
            basis,
            searched.terms,
            assign_folds(problem.response, basis.clusters, self.settings["members"], self.rng),
            self.settings["budget"],
            make_recipe(self.settings, problem.rows, len(problem.response)),
            self.rng,
            lambda share: self.progress("Narrowing", share),
        )
        findings = TestResults(
            np.full(problem.columns, np.nan), np.zeros(problem.columns), np.arange(problem.columns)
        )
        findings.importance[columns] = saved
        return Fit(
            searched, searched.batches.outcome_model(0, ensemble, searched.terms), findings, columns.tolist()
        )
