"""The steps of a fit that every outcome shares."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.errors import SieveError
from bayesieve.estimators.effects import measure_effects
from bayesieve.estimators.results import Results
from bayesieve.estimators.settings import make_recipe
from bayesieve.estimators.stretches import weigh_stretches
from bayesieve.estimators.training_rows import FEWEST_ROWS, Sample
from bayesieve.network.likelihoods import Likelihood
from bayesieve.selection.analysis import analyse, search_outcome
from bayesieve.selection.background import Background, outcome_terms
from bayesieve.selection.budget import best_columns
from bayesieve.selection.clusters import Clusters
from bayesieve.selection.ensemble import assign_folds
from bayesieve.selection.evidence import SECOND_LOOK_LEVEL, Findings
from bayesieve.selection.giveaways import giveaways
from bayesieve.selection.interactions import interaction_strengths
from bayesieve.selection.problem import Problem
from bayesieve.selection.rules import Votes
from bayesieve.selection.terms import Dictionary, Term
from bayesieve.tables.encoder import Encoder
from bayesieve.tables.roles import Roles


@dataclass(frozen=True)
class Fitting:
    """One fit in progress. Its steps add to `sample.notes`."""

    sample: Sample
    roles: Roles
    encoder: Encoder
    settings: dict[str, Any]
    rng: np.random.Generator

    @classmethod
    def start(
        cls, sample: Sample, roles: Roles, named: bool, settings: dict[str, Any], rng: np.random.Generator
    ) -> "Fitting":
        roles = roles.with_twins(sample.table)
        encoder = Encoder.fit(sample.table, named, roles)
        for reason in dict.fromkeys(encoder.set_aside.values()):
            aside = [f'"{sample.table.columns[j]}"' for j, why in encoder.set_aside.items() if why == reason]
            more = f" and {len(aside) - 10:,} more" if len(aside) > 10 else ""
            sample.notes.append(f"Set aside ({reason}): {', '.join(aside[:10])}{more}.")
        if not encoder.parts:
            raise SieveError(" ".join(["No column is left to select from.", *sample.notes]))
        return cls(sample, roles, encoder, settings, rng)

    def progress(self, stage: str, share: float) -> None:
        if self.settings["progress"] is not None:
            self.settings["progress"](stage, share)

    def dictionary(self, values: Floats) -> Dictionary:
        clusters, length = self.sample.clusters, self.settings["blocks"]
        if clusters is None and length:
            if values.shape[1] < length * max(FEWEST_ROWS, self.settings["members"]):
                raise SieveError(f"blocks={length} leaves too few blocks of {values.shape[1]} rows.")
            clusters = Clusters.of_blocks(values.shape[1], length)
        return replace(Dictionary.of(values), clusters=clusters)

    def problem(self, values: Floats, target: Floats, likelihood: Likelihood) -> Problem:
        units = self.encoder.unit_of_columns(self.sample.table.shape[1])
        kept = tuple(sorted(set(units[self.roles.keep].tolist()) - {-1}))
        tied = tuple(sorted({units[places].max().item() for places in self.roles.groups.values()} - {-1}))
        missing, marks = self.encoder.gaps(self.sample.table)
        return Problem(values, self.encoder.unit, target, likelihood, missing, marks, kept, tied, kept)

    def run(self, problem: Problem, dictionary: Dictionary) -> tuple[Background, Findings, list[int]]:
        """Train and test. The list holds the columns within the budget, if there is one."""
        unknown_order = (
            self.settings["blocks"] is None and dictionary.clusters is None and self.sample.in_order
        )
        dictionary, terms, length = search_outcome(problem, dictionary, unknown_order)
        if length:
            self.sample.notes.append(
                f"Neighbouring rows are dependent, so each block of {length:,} counts as one observation."
            )
        if self.settings["budget"] is not None:
            return self._spend_budget(problem, dictionary, terms)
        return *self._analyse(problem, dictionary, terms), []

    def results(
        self,
        background: Background,
        findings: Findings,
        bought: list[int],
        predict: Callable[[Floats], Floats],
    ) -> Results:
        problem, table, members = background.problem, self.sample.table, background.ensemble.members
        self._note(
            giveaways(background),
            "The target follows exactly from {}, which hides every other column. "
            "Drop any that is only the target in another form.",
        )
        self._note(
            findings.sparse,
            "The other columns predict {} too well to adjust for them all, "
            "so those findings assume that the target has few causes.",
        )
        networks = [member.network for member in members]
        effects = np.full((3, table.shape[1]), np.nan)
        if len(problem.response) == 1:
            effects = measure_effects(self.encoder, networks, problem.values, predict, table.shape[1])
        given = np.isin(np.arange(problem.columns), [*problem.kept, *bought])
        notable = np.flatnonzero(given | (findings.q_values <= SECOND_LOOK_LEVEL))
        notable = notable[np.argsort(-findings.importance[notable], kind="stable")]

        def select(stretched: Problem) -> Findings:
            dictionary = replace(Dictionary.of(stretched.values), clusters=background.dictionary.clusters)
            return self._analyse(stretched, dictionary, outcome_terms(stretched, dictionary)[1])[1]

        return Results(
            [str(name) for name in table.columns],
            self.encoder.unit_of_columns(table.shape[1]),
            self.encoder.labels,
            findings,
            Votes.of(members, problem.column, problem.columns, self.settings["gates"] != "neurons"),
            given,
            self.settings["budget"] is None,
            effects,
            interaction_strengths(problem, networks, notable, self.rng),
            weigh_stretches(self.encoder, table, problem, notable.tolist(), select),
        )

    def _note(self, units: list[int], text: str) -> None:
        if units:
            self.sample.notes.append(text.format(" and ".join(f'"{self.encoder.labels[u]}"' for u in units)))

    def _analyse(
        self, problem: Problem, dictionary: Dictionary, terms: list[Term]
    ) -> tuple[Background, Findings]:
        recipe = make_recipe(self.settings, problem.rows, len(problem.response))
        return analyse(problem, dictionary, terms, recipe, self.settings["members"], self.rng, self.progress)

    def _spend_budget(
        self, problem: Problem, dictionary: Dictionary, terms: list[Term]
    ) -> tuple[Background, Findings, list[int]]:
        if len(problem.kept) == problem.columns:
            raise SieveError("Every column is kept, so a budget has nothing to choose from.")
        recipe = make_recipe(self.settings, problem.rows, len(problem.response))
        fold = assign_folds(problem.response, dictionary.clusters, self.settings["members"], self.rng)
        columns, saved, ensemble = best_columns(
            problem,
            dictionary,
            terms,
            fold,
            self.settings["budget"],
            recipe,
            self.rng,
            lambda share: self.progress("Narrowing", share),
        )
        findings = Findings(
            np.full(problem.columns, np.nan), np.zeros(problem.columns), np.arange(problem.columns)
        )
        findings.importance[columns] = saved
        return Background.of(problem, dictionary, ensemble, terms), findings, columns.tolist()
