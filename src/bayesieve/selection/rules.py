"""Three ways to read one fit. Only `test` promises an error rate."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.errors import SieveError
from bayesieve.network.pruned import Member
from bayesieve.selection.problem import Problem

RULES = ("test", "gate", "round-off")


@dataclass(frozen=True)
class GateCounts:
    """For each column, the share of members in which it survives. No input gates means no `gate`."""

    gate: Floats | None
    round_off: Floats

    @classmethod
    def of(cls, members: list[Member], problem: Problem, gated: bool) -> "GateCounts":
        def share(survivors: list[Indices]) -> Floats:
            counts = [np.bincount(problem.column[kept], minlength=problem.columns) for kept in survivors]
            return np.mean(np.array(counts) > 0, axis=0)

        gate = share([member.open_gates for member in members]) if gated else None
        return cls(gate, share([member.survives_rounding for member in members]))

    @property
    def inclusion(self) -> Floats:
        return self.round_off if self.gate is None else self.gate


def check_rule(rule: str, fdr: float, gated: bool) -> None:
    if rule not in RULES:
        raise SieveError(f"rule={rule!r} is not one of {', '.join(RULES)}.")
    if not (isinstance(fdr, Real) and 0 < fdr < 1):
        raise SieveError(f"fdr={fdr!r} must be a number between 0 and 1, such as 0.1.")
    if rule == "gate" and not gated:
        raise SieveError("rule='gate' needs gates on the inputs, and gates='neurons' has none.")


def apply_rule(rule: str, fdr: float, q_values: Floats, counts: GateCounts) -> Mask:
    check_rule(rule, fdr, counts.gate is not None)
    if rule == "test":
        return q_values <= fdr
    return (counts.inclusion if rule == "gate" else counts.round_off) > 0.5
