"""A p-value for every column: screen them all, test the promising ones with care, group stand-ins."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.selection.background import Background
from bayesieve.selection.combining import Combiner
from bayesieve.selection.multiplicity import q_values
from bayesieve.selection.neighbourhoods import with_neighbourhoods
from bayesieve.selection.pursuit import features_in, largest
from bayesieve.selection.screen import screen
from bayesieve.selection.stand_ins import SIZES, find_set
from bayesieve.selection.trials import look_again, try_columns

SECOND_LOOK_LEVEL = 0.5  # columns with a q-value up to this get the careful test, and a second look
SET_LEVEL = 0.1  # sets are formed, once, as finely as this false discovery rate allows


@dataclass(frozen=True)
class Findings:
    """One entry for each column; one that is not tested has no p-value."""

    p_values: Floats
    importance: Floats
    leader: Indices  # the first column of its set
    sparse: list[int] = field(default_factory=list)  # leaders whose test takes the causes to be few

    @property
    def q_values(self) -> Floats:
        """A set counts as one discovery, and as many hypotheses as it has columns."""
        leads = self.leader == np.arange(len(self.leader))
        return q_values(np.where(leads, self.p_values, 1.0))[self.leader]


def weigh_columns(
    background: Background, rng: np.random.Generator, report: Callable[[float], None]
) -> Findings:
    problem = background.problem
    p_values = screen(background)
    p_values[list(problem.untested)] = np.nan
    used = [column for column in _used_columns(background) if column not in problem.untested]
    promising = (q_values(p_values) <= SECOND_LOOK_LEVEL) | (p_values <= min(0.1, 10 / problem.columns))
    candidates = np.array(list(dict.fromkeys([*used, *np.flatnonzero(promising)])), int)

    trials = []
    for column, view in zip(candidates.tolist(), with_neighbourhoods(background, candidates), strict=True):
        trials.append(try_columns(view, [column], rng))
        report(0.7 * len(trials) / len(candidates))
    p_values[candidates] = Combiner.of(problem, trials).together(trials)
    leading = np.flatnonzero(q_values(p_values)[candidates] <= SECOND_LOOK_LEVEL)
    for index, trial in zip(leading, look_again(background, [trials[i] for i in leading], rng), strict=True):
        trials[index] = trial
    combiner = Combiner.of(problem, trials)
    p_values[candidates] = combiner.together(trials)

    findings = Findings(p_values, np.zeros(problem.columns), np.arange(problem.columns))
    findings.importance[candidates] = [trial.evidence.importance for trial in trials]
    taken = {*np.flatnonzero(findings.q_values <= SET_LEVEL).tolist(), *problem.untested}
    for sizes, single in product(SIZES, trials[: len(used)]):
        discoveries = len(set(findings.leader[list(taken)])) - len(problem.untested)
        # Benjamini and Hochberg's bar, if this set and one more were found.
        bar = SET_LEVEL * (discoveries + 2) / (problem.columns - len(problem.untested))
        if found := find_set(background, combiner, single, sizes, taken, bar, rng):
            trial, p_value = found
            findings.p_values[trial.columns] = p_value
            findings.importance[trial.columns] = trial.evidence.importance
            findings.leader[trial.columns] = trial.columns[0]
            taken.update(trial.columns)
            if trial.sparse:
                findings.sparse.append(trial.columns[0])
    return findings


def _used_columns(background: Background) -> list[int]:
    """Columns that the terms or the pruned networks predict the target from, the strongest first."""
    column = background.problem.column
    survivors = largest(background.ensemble.usage(len(column)), len(column), 0.3)[0]
    return list(dict.fromkeys(column[[*features_in(background.terms), *survivors]].tolist()))
