"""The conditional test of a column or a set: choose its rows, model the column, and score it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from bayesieve.arrays import Indices, Mask
from bayesieve.selection.nuisance.base import NuisanceModel
from bayesieve.selection.nuisance.column import ColumnModel, model_column
from bayesieve.selection.nuisance.column_network import (
    NonlinearColumn,
    bias_allowance,
    column_networks,
    nonlinear_inputs,
)
from bayesieve.selection.nuisance.gaps import GapMarks, confounding_gaps, distrusted_gaps, telling_marks
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.problem import Problem
from bayesieve.selection.search.basis import LINE, Term
from bayesieve.selection.testing.statistics import ScoreStatistics, averaged_out, score_statistics
from bayesieve.stats.reductions import distinct

FEWEST_VALUES = 10  # a column with fewer filled cells than any table has rows has no test of its values
PROMISING = 0.1  # a test with no p-value below this is not worth a nonlinear column model
SETTLED = 1e-12  # selected at any level, even among the most columns that a table may have


@dataclass(frozen=True)
class ConditionalTest:
    """The test of a set of columns along its first one: of its values, or of where they are missing."""

    columns: list[int]
    tested: Indices  # features
    statistics: ScoreStatistics
    unexplained: float  # the share of the first column that the columns outside the set leave
    nonlinear: Indices  # inputs for a nonlinear column model, if the test may be wrong without one
    distrusted: tuple[int, ...] = ()  # gaps of other columns, whose rows are left out
    learners: tuple[NuisanceModel, ...] = ()  # what was adjusted for beside terms and factors
    sparse: bool = False  # whether only the target's terms were adjusted for
    doubts: GapMarks | None = None  # to adjust for as well, if it matters what other columns' gaps stand for
    imputes: bool = True  # False if it takes the table as it was recorded

    @property
    def needs(self) -> list[Term]:
        """Terms whose features a later batch must have the curves of."""
        features = distinct(self.tested, *(component.partners for component in self.statistics.components))
        return self.statistics.terms + [(LINE, feature) for feature in features.tolist()]

    @property
    def is_open(self) -> bool:
        """Whether further batches could change the answer. Stopping at a large p-value keeps it valid."""
        smallest = self.statistics.smallest
        return smallest > SETTLED and not (len(self.nonlinear) and smallest > PROMISING)

    def rows(self, problem: Problem) -> Mask:
        return _rows(problem, self.tested, self.distrusted)

    def repeated(self, outcome_model: OutcomeModel, rng: Generator) -> ScoreStatistics | None:
        """On another batch or imputation, if that has the rows for it."""
        if (rows := self.rows(outcome_model.problem)).sum() < FEWEST_VALUES:
            return None
        view = outcome_model.on(rows)
        model = model_column(
            view, self.tested, self.columns, self.learners, self.sparse, self.statistics.terms
        )
        return score_statistics(view, model, rng, self.statistics)

    def importance(self, recorded: OutcomeModel, rng: Generator) -> float:
        """Log likelihood per held-out row. Imputed values know the target, so they have no part in it."""
        if recorded.problem.adjusters.all() and not recorded.problem.gaps:
            return self.statistics.saved / self.statistics.rows
        model = model_column(recorded, self.tested, self.columns, known=self.statistics.terms)
        return recorded.problem.loss_saved(averaged_out(recorded, model, rng), recorded.held_out)


def testable(problem: Problem, column: int) -> bool:
    """Whether it has values to test."""
    has_values = bool(problem.adjusters[problem.features_of([column])].any())
    return has_values and problem.filled(column).sum() >= FEWEST_VALUES


def _rows(problem: Problem, tested: Indices, distrusted: tuple[int, ...]) -> Mask:
    """An imputed value is no evidence of its own column's effect, and would only add its model's faults."""
    rows = (
        np.ones(problem.rows, bool) if problem.marks[tested[0]] else problem.filled(problem.column[tested[0]])
    )
    return np.logical_and.reduce([rows, *(~problem.gaps[index].empty for index in distrusted)])


def conditional_test(
    outcome_model: OutcomeModel,
    columns: list[int],
    rng: Generator,
    more_to_come: bool = False,
    of_gaps: bool = False,
    model: ColumnModel | None = None,
) -> ConditionalTest:
    """The column's `model`, if it is at hand, is on all the rows that the column fills."""
    problem = outcome_model.problem
    tested = problem.features_of(columns[:1])
    tested = tested[problem.marks[tested] == of_gaps]
    view = outcome_model.on(_rows(problem, tested, ()))
    model = model or model_column(view, tested, columns)
    confounding = confounding_gaps(view, model)
    if distrusted := distrusted_gaps(view.problem, confounding):
        model = model_column(view := outcome_model.on(_rows(problem, tested, distrusted)), tested, columns)
    scores = score_statistics(view, model, rng)
    test = ConditionalTest(columns, tested, scores, model.unexplained, tested[:0], distrusted)
    if of_gaps or not (more_to_come or scores.smallest < PROMISING):
        return test
    marks = telling_marks(view, model)
    doubts = GapMarks(marks) if len(marks) or confounding else None
    return replace(test, nonlinear=nonlinear_inputs(view, model), doubts=doubts)


def with_doubts(test: ConditionalTest, recorded: OutcomeModel, rng: Generator) -> ConditionalTest:
    """The weaker of a test and the same on the table as it was recorded.

    Imputation takes an empty cell for an unknown value. If it stands for no value at all, a column that goes
    with it would be credited with that difference, and the data cannot tell the two cases apart.
    """
    if test.doubts is None or test.statistics.smallest > PROMISING:
        return test
    other = replace(test, learners=(*test.learners, test.doubts), distrusted=(), imputes=False)
    view = recorded.on(other.rows(recorded.problem))
    scores = score_statistics(view, model_column(view, test.tested, test.columns, other.learners), rng)
    other = replace(other, statistics=replace(scores, allowance=test.statistics.allowance))
    return max(test, other, key=lambda each: each.statistics.smallest)


def with_column_networks(
    outcome_model: OutcomeModel, tests: dict[int, ConditionalTest], rng: Generator
) -> dict[int, ConditionalTest]:
    """Repeat the tests of nonlinear columns, adjusting for a network's prediction of each."""
    nonlinear, tests = {key: test for key, test in tests.items() if len(test.nonlinear)}, dict(tests)
    rows = [test.rows(outcome_model.problem) for test in nonlinear.values()]

    def views() -> Iterator[tuple[ConditionalTest, OutcomeModel]]:
        pairs = zip(nonlinear.values(), rows, strict=True)
        return ((test, outcome_model.on(own)) for test, own in pairs)

    columns = [
        NonlinearColumn.of(
            view, model_column(view, t.tested, t.columns, known=t.statistics.terms), t.nonlinear, own
        )
        for (t, view), own in zip(views(), rows, strict=True)
    ]
    for key, (test, view), network in zip(
        nonlinear, views(), column_networks(outcome_model, columns, rng), strict=True
    ):
        learners = (*test.learners, network)
        model = model_column(view, test.tested, test.columns, learners)
        statistics = replace(score_statistics(view, model, rng), allowance=bias_allowance(view, model))
        tests[key] = replace(test, statistics=statistics, learners=learners)
    return tests
