"""What the tests found."""

from dataclasses import dataclass, field

import numpy as np

from bayesieve.arrays import Floats, Indices
from bayesieve.stats.multiplicity import q_values

SECOND_LOOK_LEVEL = 0.5  # columns with a q-value up to this get the careful test, and a second look


@dataclass(frozen=True)
class TestResults:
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
