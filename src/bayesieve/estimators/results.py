"""The table of results, which any rule and level can be read from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesieve.arrays import Floats
from bayesieve.selection.evidence import Findings
from bayesieve.selection.rules import Votes, apply_rule


@dataclass(frozen=True)
class Results:
    names: list[str]  # of all the table's columns
    positions: list[int]  # of those that were tested, which the other fields follow
    findings: Findings
    votes: Votes
    effects: Floats

    def table(self, rule: str, fdr: float) -> pd.DataFrame:
        findings, q_values = self.findings, self.findings.q_values
        sets = np.array(self.names, object)
        tested = sets[self.positions]
        for leader in np.flatnonzero(np.bincount(findings.leader) > 1):
            together = findings.leader == leader
            sets[np.array(self.positions)[together]] = " | ".join(tested[together])
        return pd.DataFrame(
            {
                "variable": self.names,
                "selected": self._spread(apply_rule(rule, fdr, q_values, self.votes), False),
                "q_value": self._spread(q_values, 1.0),
                "p_value": self._spread(findings.p_values, 1.0),
                "inclusion": self._spread(self.votes.inclusion, 0.0),
                "importance": self._spread(findings.importance, 0.0),
                "set": sets,
                "effect": self._spread(self.effects[0], np.nan),
                "effect_low": self._spread(self.effects[1], np.nan),
                "effect_high": self._spread(self.effects[2], np.nan),
            }
        )

    def _spread(self, values: np.ndarray, untested: float) -> np.ndarray:
        result = np.full(len(self.names), untested)
        result[self.positions] = values
        return result
