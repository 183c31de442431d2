"""The careful test of a column or set: choose rows, model the column, examine, and perhaps look again."""

from dataclasses import dataclass, replace

import numpy as np

from bayesieve.arrays import Indices, Mask
from bayesieve.selection.background import Background
from bayesieve.selection.column_model import model_column
from bayesieve.selection.column_test import Evidence, examine
from bayesieve.selection.gaps import complete_rows
from bayesieve.selection.multiplicity import simes
from bayesieve.selection.tangles import entangled_with, learn_tangles

FEWEST_VALUES = 10  # a numeric column with fewer filled cells is tested through its gaps alone
GAP_WEIGHTS = np.array([0.8, 0.2])  # a numeric column's values, and whether they are there


@dataclass(frozen=True)
class Trial:
    """The test of a set of columns along its first one."""

    columns: list[int]
    tested: Indices  # features
    rows: Mask
    evidence: Evidence
    unexplained: float  # the share of the first column that the columns outside the set leave
    entangled: Indices  # inputs for a second look, if the first found something and may be wrong
    gap_p: float | None = None  # the evidence in where the first column's cells are empty
    sparse: bool = False  # whether only the target's terms were adjusted for

    def with_gaps(self, p_value: float) -> float:
        return p_value if self.gap_p is None else float(simes(np.array([p_value, self.gap_p]), GAP_WEIGHTS))


def try_columns(background: Background, columns: list[int], rng: np.random.Generator) -> Trial:
    problem = background.problem
    features, rows = problem.features_of(columns[:1]), np.ones(problem.rows, bool)
    gap = problem.gap_features.get(columns[0])
    if gap is None:
        return _try(background, columns, features, rows, rng)
    gaps = _try(background, columns, np.array([gap]), rows, rng)
    values, filled = features[features != gap], ~problem.missing[columns[0]]
    if len(values) == 0 or filled.sum() < FEWEST_VALUES:
        return gaps
    trial = _try(background, columns, values, filled, rng)
    evidence = replace(
        trial.evidence, importance=gaps.evidence.importance + trial.evidence.importance * filled.mean()
    )
    return replace(trial, evidence=evidence, gap_p=gaps.evidence.linear)


def _try(
    background: Background, columns: list[int], tested: Indices, rows: Mask, rng: np.random.Generator
) -> Trial:
    view = background.on(rows)
    model = model_column(view, tested, columns)
    complete = complete_rows(view, model)
    if not complete.all():
        rows = rows.copy()
        rows[rows] = complete
        view = view.on(complete)
        model = model_column(view, tested, columns)
    evidence = examine(view, model, rng)
    entangled = entangled_with(view, model) if evidence.is_promising else tested[:0]
    return Trial(columns, tested, rows, evidence, model.unexplained, entangled)


def look_again(background: Background, trials: list[Trial], rng: np.random.Generator) -> list[Trial]:
    """Repeat the trials of entangled columns, adjusting for a network's prediction of each."""
    doubtful = [index for index, trial in enumerate(trials) if len(trial.entangled)]
    suspects = [(trials[i].tested[0], trials[i].entangled, trials[i].rows) for i in doubtful]
    trials = list(trials)
    for index, tangle in zip(doubtful, learn_tangles(background, suspects, rng), strict=True):
        trial = trials[index]
        view = background.on(trial.rows)
        evidence = examine(view, model_column(view, trial.tested, trial.columns, tangle), rng)
        trials[index] = replace(trial, evidence=replace(evidence, importance=trial.evidence.importance))
    return trials
