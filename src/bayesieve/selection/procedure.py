"""A p-value for every column: screen them all, test the promising ones with care, group stand-ins."""

from collections.abc import Callable, Iterator
from itertools import chain, islice, product, repeat

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.network.training import Report
from bayesieve.selection.nuisance.neighbourhoods import with_neighbourhoods
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.results import SECOND_LOOK_LEVEL, TestResults
from bayesieve.selection.search.basis import Term
from bayesieve.selection.search.forward import features_in, largest
from bayesieve.selection.search.scan import screen
from bayesieve.selection.sets.stand_ins import SIZES, find_set
from bayesieve.selection.testing.combining import Combiner
from bayesieve.selection.testing.conditional import ConditionalTest, carry_on, look_again, try_columns
from bayesieve.stats.multiplicity import q_values
from bayesieve.threads import each

SET_LEVEL = 0.1  # sets are formed, once, as finely as this false discovery rate allows
THREADED_ROWS = 2500
AT_ONCE = 8  # trials between two reports of progress

# The batches after the first, with all curves or with those that some terms need.
Later = Callable[[list[Term] | None], Iterator[OutcomeModel]]


def weigh_columns(
    outcome_model: OutcomeModel,
    later: Later,
    count: int,
    left_out: Floats,
    rng: np.random.Generator,
    report: Report,
) -> TestResults:
    """`outcome_model` is the first of `count` batches'; `left_out` has p-values for the columns it lacks."""
    problem = outcome_model.problem
    p_values = np.minimum(screen(chain([outcome_model], later(None)), count).p_values(problem), left_out)
    p_values[list(problem.untested)] = np.nan
    used = [column for column in _used_columns(outcome_model) if column not in problem.untested]
    promising = q_values(p_values) <= SECOND_LOOK_LEVEL
    if count == 1:
        promising |= p_values <= min(0.1, 10 / problem.columns)
    inside = np.isin(np.arange(problem.columns), problem.column)
    p_values[promising & ~inside] = 1  # only a careful test may select a column
    candidates = np.array(list(dict.fromkeys([*used, *np.flatnonzero(promising & inside)])), int)

    def first_look(view: OutcomeModel, index: int, own: np.random.Generator) -> ConditionalTest:
        return try_columns(view, [int(candidates[index])], own, more_to_come=count > 1)

    views = with_neighbourhoods(outcome_model, candidates)
    trials = _for_each(first_look, views, len(candidates), rng, lambda share: report(0.7 * share / count))
    p_values[candidates] = Combiner.of(problem, trials).together(trials)
    going_on = np.array([count > 1 and trial.is_open for trial in trials], bool)
    leading = np.flatnonzero((q_values(p_values)[candidates] <= SECOND_LOOK_LEVEL) | going_on)
    for index, trial in zip(
        leading, look_again(outcome_model, [trials[i] for i in leading], rng), strict=True
    ):
        trials[index] = trial
    needed = outcome_model.terms + [term for trial in trials for term in trial.needs]
    _add_batches(trials, later(needed), rng, lambda done: report(0.7 * done / count))
    combiner = Combiner.of(problem, trials)
    p_values[candidates] = combiner.together(trials)

    findings = TestResults(p_values, np.zeros(problem.columns), np.arange(problem.columns))
    findings.importance[candidates] = [trial.importance for trial in trials]
    _add_sets(findings, outcome_model, combiner, trials[: len(used)], rng)
    return findings


def _for_each(
    work: Callable[[OutcomeModel, int, np.random.Generator], ConditionalTest],
    views: Iterator[OutcomeModel],
    count: int,
    rng: np.random.Generator,
    report: Report = lambda share: None,
) -> list[ConditionalTest]:
    """Each column has its own generator, so that the number of threads changes nothing."""
    seeds, trials = rng.integers(2**63, size=count), list[ConditionalTest]()
    for start in range(0, count, AT_ONCE):
        indices = range(count)[start : start + AT_ONCE]
        some, generators = list(islice(views, len(indices))), map(np.random.default_rng, seeds[indices])
        trials += each(work, some, indices, generators, threaded=some[0].problem.rows >= THREADED_ROWS)
        report(len(trials) / count)
    return trials


def _add_batches(
    trials: list[ConditionalTest], later: Iterator[OutcomeModel], rng: np.random.Generator, report: Report
) -> None:
    for done, outcome_model in enumerate(later, start=2):
        open_ = [index for index, trial in enumerate(trials) if trial.is_open]
        if not open_:
            return
        waiting = [trials[index] for index in open_]

        def further(
            view: OutcomeModel, at: int, own: np.random.Generator, waiting: list[ConditionalTest] = waiting
        ) -> ConditionalTest:
            return carry_on(view, waiting[at], own)

        for index, trial in zip(
            open_, _for_each(further, repeat(outcome_model), len(open_), rng), strict=True
        ):
            trials[index] = trial
        report(done)


def _add_sets(
    findings: TestResults,
    outcome_model: OutcomeModel,
    combiner: Combiner,
    singles: list[ConditionalTest],
    rng: np.random.Generator,
) -> None:
    problem = outcome_model.problem
    taken = {*np.flatnonzero(findings.q_values <= SET_LEVEL).tolist(), *problem.untested}
    for sizes, single in product(SIZES, singles):
        discoveries = len(set(findings.leader[list(taken)])) - len(problem.untested)
        # Benjamini and Hochberg's bar, if this set and one more were found.
        bar = SET_LEVEL * (discoveries + 2) / (problem.columns - len(problem.untested))
        if found := find_set(outcome_model, combiner, single, sizes, taken, bar, rng):
            trial, p_value = found
            findings.p_values[trial.columns] = p_value
            findings.importance[trial.columns] = trial.importance
            findings.leader[trial.columns] = trial.columns[0]
            taken.update(trial.columns)
            if trial.sparse:
                findings.sparse.append(trial.columns[0])


def _used_columns(outcome_model: OutcomeModel) -> list[int]:
    """Columns that the terms or the pruned networks predict the target from, the strongest first."""
    column = outcome_model.problem.column
    survivors = largest(outcome_model.ensemble.usage(len(column)), len(column), 0.3)[0]
    return list(dict.fromkeys(column[[*features_in(outcome_model.terms), *survivors]].tolist()))
