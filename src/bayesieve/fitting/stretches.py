"""Which stretches of a curve matter: a second selection, with each curve replaced by its stretches' means."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayesieve.encoding.curve import Curve
from bayesieve.encoding.encoder import Encoder, Gap
from bayesieve.io.table import Table
from bayesieve.selection.analysis import select
from bayesieve.selection.nuisance.outcome import OutcomeModel
from bayesieve.selection.problem import Plan
from bayesieve.selection.search.batches import Batches

COLUMNS = ["curve", "first", "last", "q_value", "p_value", "set"]


def stretch_tests(
    encoder: Encoder, table: Table, model: OutcomeModel, units: list[int], plan: Plan
) -> pd.DataFrame:
    """A row for each stretch of the curves among `units`. Stand-ins share a set number."""
    problem, clusters = model.problem, model.basis.clusters
    curves = [(p, p.coder) for p in encoder.parts if isinstance(p.coder, Curve) and p.unit in units]
    if not curves:
        return pd.DataFrame(columns=COLUMNS).astype({"q_value": float, "p_value": float})
    means = np.concatenate([curve.stretch_means(part.cells(table)) for part, curve in curves])
    names = [
        (encoder.labels[part.unit], *(table.names[part.places[end]] for end in points[[0, -1]]))
        for part, curve in curves
        for points in curve.stretches()
    ]
    # The stretches come first; every other column is only adjusted for.
    rest = ~np.isin(problem.column, [part.unit for part, _ in curves])
    others, renumbered = np.unique(problem.column[rest], return_inverse=True)
    place = {old: new for new, old in enumerate(others.tolist(), start=len(means))}
    feature = len(means) + rest.cumsum() - 1
    stretched = replace(
        problem,
        values=np.concatenate([means.astype(np.float32), problem.values[rest]]),
        column=np.r_[np.arange(len(means)), len(means) + renumbered],
        gaps=tuple(
            Gap(place[column], feature[values], feature[marks], empty)
            for column, values, marks, empty in problem.gaps
            if column in place
        ),
        unadjusted=(),
        kept=tuple(place[old] for old in problem.kept),
        tied=tuple(place[old] for old in problem.tied if old in place),
        untested=tuple(place.values()),
        left_out=(problem.left_out[0], 0),
    )
    batches = Batches(stretched, clusters and replace(clusters, bins=None))
    tests = select(batches, plan._replace(budget=None)).tests
    stretches = pd.DataFrame(names, columns=COLUMNS[:3])
    own = slice(len(means))
    sets = pd.factorize(tests.leader[own])[0] + 1
    return stretches.assign(q_value=tests.q_values[own], p_value=tests.p_values[own], set=sets)
