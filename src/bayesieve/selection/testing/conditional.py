"""The conditional test of a column or a set."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayesieve.arrays import Indices, Mask
from bayesieve.selection.nuisance.column import ColumnModel, ColumnNetwork, model_column
from bayesieve.selection.nuisance.column_network import bias_allowance, entangled_with, learn_tangles
from bayesieve.selection.nuisance.gaps import complete_rows
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.search.basis import LINE, Term
from bayesieve.selection.testing.readings import Evidence, Readings
from bayesieve.selection.testing.statistics import score_statistics
from bayesieve.stats.multiplicity import simes

FEWEST_VALUES = 10  # a numeric column with fewer filled cells is tested through its gaps alone
GAP_WEIGHTS = np.array([0.8, 0.2])  # a numeric column's values, and whether they are there
PROMISING = 0.1
SETTLED = 1e-12


@dataclass(frozen=True)
class ConditionalTest:
    """The test of a set of columns along its first one."""

    columns: list[int]
    tested: Indices  # features
    rows: Mask  # of the first batch
    readings: Readings
    importance: float
    unexplained: float  # the share of the first column that the columns outside the set leave
    entangled: Indices  # inputs for a second look, if the first found something and may be wrong
    tangle: ColumnNetwork | None = None  # what the second look adjusted for
    gaps: "ConditionalTest | None" = None  # the evidence in where the first column's cells are empty
    sparse: bool = False  # whether only the target's terms were adjusted for

    @cached_property
    def evidence(self) -> Evidence:
        return self.readings.evidence()

    @property
    def needs(self) -> list[Term]:
        """Terms whose features a later batch must have the curves of."""
        own: list[Term] = [(LINE, j) for j in np.r_[self.tested, self.readings.partners].tolist()]
        return self.readings.terms + own + (self.gaps.needs if self.gaps else [])

    @property
    def is_open(self) -> bool:
        """Whether further batches could change the answer. Stopping at a large p-value keeps it valid."""
        smallest = self.evidence.smallest
        return smallest > SETTLED and not (len(self.entangled) and smallest > PROMISING)

    def with_gaps(self, p_value: float) -> float:
        if self.gaps is None:
            return p_value
        return float(simes(np.array([p_value, self.gaps.evidence.linear]), GAP_WEIGHTS))


def try_columns(
    outcome_model: OutcomeModel, columns: list[int], rng: np.random.Generator, more_to_come: bool = False
) -> ConditionalTest:
    problem = outcome_model.problem
    features, rows = problem.features_of(columns[:1]), np.ones(problem.rows, bool)
    gap = problem.gap_features.get(columns[0])
    if gap is None:
        return _try(outcome_model, columns, features, rows, rng, more_to_come)
    gaps = _try(outcome_model, columns, np.array([gap]), rows, rng, more_to_come)
    values, filled = features[features != gap], ~problem.missing[columns[0]]
    if len(values) == 0 or filled.sum() < FEWEST_VALUES:
        return gaps
    trial = _try(outcome_model, columns, values, filled, rng, more_to_come)
    return replace(trial, importance=gaps.importance + trial.importance * filled.mean(), gaps=gaps)


def _try(
    outcome_model: OutcomeModel,
    columns: list[int],
    tested: Indices,
    rows: Mask,
    rng: np.random.Generator,
    more_to_come: bool,
) -> ConditionalTest:
    view, model, rows = _modelled(outcome_model, columns, tested, rows, None)
    readings = score_statistics(view, model, rng)
    importance = readings.tally.saved / readings.tally.rows
    trial = ConditionalTest(columns, tested, rows, readings, importance, model.unexplained, tested[:0])
    suspect = more_to_come or trial.evidence.smallest < PROMISING
    entangled = entangled_with(view, model) if suspect else tested[:0]
    return replace(trial, entangled=entangled) if len(entangled) else trial


def _modelled(
    outcome_model: OutcomeModel,
    columns: list[int],
    tested: Indices,
    rows: Mask,
    first: ConditionalTest | None,
) -> tuple[OutcomeModel, ColumnModel, Mask]:
    view = outcome_model.on(rows)
    tangle, known = (first.tangle, first.readings.terms) if first else (None, None)
    model = model_column(view, tested, columns, tangle, known=known)
    complete = complete_rows(view, model)
    if complete.all():
        return view, model, rows
    rows = rows.copy()
    rows[rows] = complete
    view = view.on(complete)
    return view, model_column(view, tested, columns, tangle, known=known), rows


def look_again(
    outcome_model: OutcomeModel, trials: list[ConditionalTest], rng: np.random.Generator
) -> list[ConditionalTest]:
    """Repeat the trials of entangled columns, adjusting for a network's prediction of each."""
    doubtful = [index for index, trial in enumerate(trials) if len(trial.entangled)]
    suspects = [(trials[i].tested[0], trials[i].entangled, trials[i].rows) for i in doubtful]
    trials = list(trials)
    for index, tangle in zip(doubtful, learn_tangles(outcome_model, suspects, rng), strict=True):
        trial = trials[index]
        view = outcome_model.on(trial.rows)
        model = model_column(view, trial.tested, trial.columns, tangle)
        readings = replace(score_statistics(view, model, rng), doubt=bias_allowance(view, model))
        trials[index] = replace(trial, readings=readings, tangle=tangle)
    return trials


def carry_on(
    outcome_model: OutcomeModel, trial: ConditionalTest, rng: np.random.Generator
) -> ConditionalTest:
    """Add a further batch of rows to a trial."""
    problem = outcome_model.problem
    rows = np.ones(problem.rows, bool) if trial.gaps is None else ~problem.missing[trial.columns[0]]
    if rows.sum() < FEWEST_VALUES:
        return trial
    view, model, _ = _modelled(outcome_model, trial.columns, trial.tested, rows, trial)
    readings = trial.readings + score_statistics(view, model, rng, trial.readings)
    gaps = trial.gaps and carry_on(outcome_model, trial.gaps, rng)
    importance = readings.tally.saved / readings.tally.rows * rows.mean() + (gaps.importance if gaps else 0)
    return replace(trial, readings=readings, importance=importance, gaps=gaps)
