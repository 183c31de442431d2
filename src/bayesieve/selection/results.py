"""What the tests found."""

from dataclasses import dataclass, field

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.stats.multiplicity import adaptive_q_values, q_values

PROMISING_LEVEL = 0.5  # a column with a q-value up to this is tested in full: above any level in use


@dataclass(frozen=True)
class TestResults:
    """One entry for each column; one that is not tested has no p-value."""

    p_values: Floats
    importance: Floats
    leader: Indices  # the first column of its set
    gap_p_values: Floats  # of whether its cells are empty
    unexplained: Floats  # the share of its variance that the others leave, if it had a test of its own
    rows_used: Floats  # the share of the rows in that test
    mean_p_values: Floats  # larger where the evidence is in the spread or the tails
    sparse: list[int] = field(default_factory=list)  # leaders whose test takes the causes to be few
    adaptive: bool = True  # whether q-values allow for the share of null columns

    @classmethod
    def of(cls, p_values: Floats, gap_p_values: Floats | None = None) -> "TestResults":
        count, (none, unexplained, rows_used) = len(p_values), np.full((3, len(p_values)), np.nan)
        gaps = none if gap_p_values is None else gap_p_values
        return cls(p_values, np.zeros(count), np.arange(count), gaps, unexplained, rows_used, p_values.copy())

    def only_spread(self, fdr: float) -> Mask:
        """Those whose evidence on the mean would not pass at this level, and is not their best."""
        found = np.unique(self.leader[self.q_values <= fdr]).size
        bar = fdr * found / max(int(np.count_nonzero(~np.isnan(self.p_values))), 1)
        return self.mean_p_values > np.maximum(self.p_values, bar)

    @property
    def gap_q_values(self) -> Floats:
        """Among the columns that have gaps, so with a false discovery rate of their own."""
        return q_values(self.gap_p_values)

    @property
    def q_values(self) -> Floats:
        """A set counts as one discovery, and as many hypotheses as it has columns."""
        leads = self.leader == np.arange(len(self.leader))
        return (adaptive_q_values if self.adaptive else q_values)(np.where(leads, self.p_values, 1.0))[
            self.leader
        ]
