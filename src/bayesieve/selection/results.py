"""What the tests found."""

from dataclasses import dataclass, field

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.stats.multiplicity import q_values

PROMISING_LEVEL = 0.5  # a column with a q-value up to this is tested in full: above any level in use


@dataclass(frozen=True)
class TestResults:
    """One entry for each column; one that is not tested has no p-value."""

    p_values: Floats
    importance: Floats
    leader: Indices  # the first column of its set
    sparse: list[int] = field(default_factory=list)  # leaders whose test takes the causes to be few

    @classmethod
    def of(cls, p_values: Floats) -> "TestResults":
        return cls(p_values, np.zeros(len(p_values)), np.arange(len(p_values)))

    @property
    def q_values(self) -> Floats:
        """A set counts as one discovery, and as many hypotheses as it has columns."""
        leads = self.leader == np.arange(len(self.leader))
        return q_values(np.where(leads, self.p_values, 1.0))[self.leader]
