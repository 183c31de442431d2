"""The conditional test of a column or a set: choose its rows, model the column, and score it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from bayesieve.arrays import Indices, Mask
from bayesieve.selection.nuisance.base import NuisanceModel
from bayesieve.selection.nuisance.column import ColumnModel, model_column
from bayesieve.selection.nuisance.column_network import bias_allowance, column_networks, nonlinear_inputs
from bayesieve.selection.nuisance.gaps import complete_rows
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.search.basis import LINE, Term
from bayesieve.selection.testing.statistics import ScoreStatistics, score_statistics
from bayesieve.stats.reductions import distinct

FEWEST_VALUES = 10  # a numeric column with fewer filled cells than any table has rows is tested by its gaps
PROMISING = 0.1  # a test with no p-value below this is not worth a nonlinear column model
SETTLED = 1e-12  # selected at any level, even among the most columns that a table may have


@dataclass(frozen=True)
class ConditionalTest:
    """The test of a set of columns along its first one."""

    columns: list[int]
    tested: Indices  # features
    rows: Mask  # of the first batch
    statistics: ScoreStatistics
    importance: float
    unexplained: float  # the share of the first column that the columns outside the set leave
    nonlinear: Indices  # inputs for a nonlinear column model, if the test may be wrong without one
    learners: tuple[NuisanceModel, ...] = ()  # what was adjusted for beside terms and factors
    gaps: "ConditionalTest | None" = None  # the test of where the first column's cells are empty
    sparse: bool = False  # whether only the target's terms were adjusted for

    @property
    def needs(self) -> list[Term]:
        """Terms whose features a later batch must have the curves of."""
        features = distinct(self.tested, *(component.partners for component in self.statistics.components))
        own: list[Term] = [(LINE, feature) for feature in features.tolist()]
        return self.statistics.terms + own + (self.gaps.needs if self.gaps else [])

    @property
    def is_open(self) -> bool:
        """Whether further batches could change the answer. Stopping at a large p-value keeps it valid."""
        smallest = self.statistics.smallest
        return smallest > SETTLED and not (len(self.nonlinear) and smallest > PROMISING)

    def with_batch(self, outcome_model: OutcomeModel, rng: Generator) -> "ConditionalTest":
        problem = outcome_model.problem
        rows = np.ones(problem.rows, bool) if self.gaps is None else ~problem.missing[self.columns[0]]
        if rows.sum() < FEWEST_VALUES:
            return self
        view, model, _ = _modelled(outcome_model, self.columns, self.tested, rows, self)
        total = self.statistics + score_statistics(view, model, rng, self.statistics)
        gaps = self.gaps and self.gaps.with_batch(outcome_model, rng)
        importance = total.saved / total.rows * rows.mean() + (gaps.importance if gaps else 0)
        return replace(self, statistics=total, importance=importance, gaps=gaps)


def conditional_test(
    outcome_model: OutcomeModel, columns: list[int], rng: Generator, more_to_come: bool = False
) -> ConditionalTest:
    def along(tested: Indices, rows: Mask) -> ConditionalTest:
        view, model, rows = _modelled(outcome_model, columns, tested, rows, None)
        scores = score_statistics(view, model, rng)
        inputs = nonlinear_inputs(view, model) if more_to_come or scores.smallest < PROMISING else tested[:0]
        importance = scores.saved / scores.rows
        return ConditionalTest(columns, tested, rows, scores, importance, model.unexplained, inputs)

    problem = outcome_model.problem
    features, rows = problem.features_of(columns[:1]), np.ones(problem.rows, bool)
    if (gap := problem.gap_features.get(columns[0])) is None:
        return along(features, rows)
    gaps = along(np.array([gap]), rows)
    values, filled = features[features != gap], ~problem.missing[columns[0]]
    if len(values) == 0 or filled.sum() < FEWEST_VALUES:
        return gaps
    test = along(values, filled)
    return replace(test, importance=gaps.importance + test.importance * filled.mean(), gaps=gaps)


def _modelled(
    whole: OutcomeModel, columns: list[int], tested: Indices, rows: Mask, first: ConditionalTest | None
) -> tuple[OutcomeModel, ColumnModel, Mask]:
    view = whole.on(rows)
    learners, known = (first.learners, first.statistics.terms) if first else ((), None)
    model = model_column(view, tested, columns, learners, known=known)
    if (complete := complete_rows(view, model)).all():
        return view, model, rows
    rows, view = rows.copy(), view.on(complete)
    rows[rows] = complete
    return view, model_column(view, tested, columns, learners, known=known), rows


def with_column_networks(
    outcome_model: OutcomeModel, tests: dict[int, ConditionalTest], rng: Generator
) -> dict[int, ConditionalTest]:
    """Repeat the tests of nonlinear columns, adjusting for a network's prediction of each."""
    nonlinear, tests = {key: test for key, test in tests.items() if len(test.nonlinear)}, dict(tests)
    columns = [(test.tested[0], test.nonlinear, test.rows) for test in nonlinear.values()]
    networks = column_networks(outcome_model, columns, rng)
    for (key, test), network in zip(nonlinear.items(), networks, strict=True):
        view = outcome_model.on(test.rows)
        model = model_column(view, test.tested, test.columns, [network])
        statistics = replace(score_statistics(view, model, rng), allowance=bias_allowance(view, model))
        tests[key] = replace(test, statistics=statistics, learners=(network,))
    return tests
