"""A p-value for every column: screen them all, test the promising ones with care, group stand-ins."""

from collections.abc import Callable, Iterator
from itertools import chain, islice, product, repeat

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.network.training import Report
from bayesieve.selection.background import Background
from bayesieve.selection.combining import Combiner
from bayesieve.selection.findings import SECOND_LOOK_LEVEL, Findings
from bayesieve.selection.multiplicity import q_values
from bayesieve.selection.neighbourhoods import with_neighbourhoods
from bayesieve.selection.pursuit import features_in, largest
from bayesieve.selection.screen import screen
from bayesieve.selection.stand_ins import SIZES, find_set
from bayesieve.selection.terms import Term
from bayesieve.selection.trials import Trial, carry_on, look_again, try_columns
from bayesieve.threads import each

SET_LEVEL = 0.1  # sets are formed, once, as finely as this false discovery rate allows
THREADED_ROWS = 2500
AT_ONCE = 8  # trials between two reports of progress

# The batches after the first, with all curves or with those that some terms need.
Later = Callable[[list[Term] | None], Iterator[Background]]


def weigh_columns(
    background: Background,
    later: Later,
    count: int,
    left_out: Floats,
    rng: np.random.Generator,
    report: Report,
) -> Findings:
    """`background` is the first of `count` batches; `left_out` has p-values for the columns that it lacks."""
    problem = background.problem
    p_values = np.minimum(screen(chain([background], later(None)), count).p_values(problem), left_out)
    p_values[list(problem.untested)] = np.nan
    used = [column for column in _used_columns(background) if column not in problem.untested]
    promising = q_values(p_values) <= SECOND_LOOK_LEVEL
    if count == 1:
        promising |= p_values <= min(0.1, 10 / problem.columns)
    inside = np.isin(np.arange(problem.columns), problem.column)
    p_values[promising & ~inside] = 1  # only a careful test may select a column
    candidates = np.array(list(dict.fromkeys([*used, *np.flatnonzero(promising & inside)])), int)

    def first_look(view: Background, index: int, own: np.random.Generator) -> Trial:
        return try_columns(view, [int(candidates[index])], own, more_to_come=count > 1)

    views = with_neighbourhoods(background, candidates)
    trials = _for_each(first_look, views, len(candidates), rng, lambda share: report(0.7 * share / count))
    p_values[candidates] = Combiner.of(problem, trials).together(trials)
    going_on = np.array([count > 1 and trial.is_open for trial in trials], bool)
    leading = np.flatnonzero((q_values(p_values)[candidates] <= SECOND_LOOK_LEVEL) | going_on)
    for index, trial in zip(leading, look_again(background, [trials[i] for i in leading], rng), strict=True):
        trials[index] = trial
    needed = background.terms + [term for trial in trials for term in trial.needs]
    _add_batches(trials, later(needed), rng, lambda done: report(0.7 * done / count))
    combiner = Combiner.of(problem, trials)
    p_values[candidates] = combiner.together(trials)

    findings = Findings(p_values, np.zeros(problem.columns), np.arange(problem.columns))
    findings.importance[candidates] = [trial.importance for trial in trials]
    _add_sets(findings, background, combiner, trials[: len(used)], rng)
    return findings


def _for_each(
    work: Callable[[Background, int, np.random.Generator], Trial],
    views: Iterator[Background],
    count: int,
    rng: np.random.Generator,
    report: Report = lambda share: None,
) -> list[Trial]:
    """Each column has its own generator, so that the number of threads changes nothing."""
    seeds, trials = rng.integers(2**63, size=count), list[Trial]()
    for start in range(0, count, AT_ONCE):
        indices = range(count)[start : start + AT_ONCE]
        some, generators = list(islice(views, len(indices))), map(np.random.default_rng, seeds[indices])
        trials += each(work, some, indices, generators, threaded=some[0].problem.rows >= THREADED_ROWS)
        report(len(trials) / count)
    return trials


def _add_batches(
    trials: list[Trial], later: Iterator[Background], rng: np.random.Generator, report: Report
) -> None:
    for done, background in enumerate(later, start=2):
        open_ = [index for index, trial in enumerate(trials) if trial.is_open]
        if not open_:
            return
        waiting = [trials[index] for index in open_]

        def further(
            view: Background, at: int, own: np.random.Generator, waiting: list[Trial] = waiting
        ) -> Trial:
            return carry_on(view, waiting[at], own)

        for index, trial in zip(open_, _for_each(further, repeat(background), len(open_), rng), strict=True):
            trials[index] = trial
        report(done)


def _add_sets(
    findings: Findings,
    background: Background,
    combiner: Combiner,
    singles: list[Trial],
    rng: np.random.Generator,
) -> None:
    problem = background.problem
    taken = {*np.flatnonzero(findings.q_values <= SET_LEVEL).tolist(), *problem.untested}
    for sizes, single in product(SIZES, singles):
        discoveries = len(set(findings.leader[list(taken)])) - len(problem.untested)
        # Benjamini and Hochberg's bar, if this set and one more were found.
        bar = SET_LEVEL * (discoveries + 2) / (problem.columns - len(problem.untested))
        if found := find_set(background, combiner, single, sizes, taken, bar, rng):
            trial, p_value = found
            findings.p_values[trial.columns] = p_value
            findings.importance[trial.columns] = trial.importance
            findings.leader[trial.columns] = trial.columns[0]
            taken.update(trial.columns)
            if trial.sparse:
                findings.sparse.append(trial.columns[0])


def _used_columns(background: Background) -> list[int]:
    """Columns that the terms or the pruned networks predict the target from, the strongest first."""
    column = background.problem.column
    survivors = largest(background.ensemble.usage(len(column)), len(column), 0.3)[0]
    return list(dict.fromkeys(column[[*features_in(background.terms), *survivors]].tolist()))
