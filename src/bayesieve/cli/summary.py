"""A fitted sieve's answer, for a person to read."""

from typing import TYPE_CHECKING

import pandas as pd

from bayesieve.cli.output import as_text

if TYPE_CHECKING:
    from bayesieve.estimators.base import Sieve

NOTABLE_INTERACTION = 0.01  # share of the prediction's variance
SHOWN_INTERACTIONS = 5


def summary(sieve: "Sieve") -> str:
    results, stretches, pairs = sieve.results_, sieve.stretches_, sieve.interactions_
    chosen = results[results["selected"]].sort_values(
        ["p_value", "importance", "set"], ascending=[True, False, True]
    )
    parts = [f"Selected {len(chosen):,} of {len(results):,} columns {_promise(sieve)}.\n"]
    if not chosen.empty:
        parts += _columns(chosen, {*(sieve.curves or ())}, {*(sieve.groups or ())})
    if stretches["selected"].any():
        parts.append(
            "Stretches that matter:\n" + as_text(stretches[stretches["selected"]].drop(columns="selected"))
        )
    pairs = pairs[pairs["strength"] >= NOTABLE_INTERACTION].head(SHOWN_INTERACTIONS)
    if not pairs.empty:
        parts.append("Strongest interactions, as a share of the prediction's variance:\n" + as_text(pairs))
    return "\n".join(parts)


def _promise(sieve: "Sieve") -> str:
    if sieve.budget is not None:
        return f"within a budget of {sieve.budget}, with no error rate"
    if sieve.rule != "test":
        return f"by the {sieve.rule} rule, with no error rate"
    return f"at a false discovery rate of {sieve.fdr:g}"


def _columns(chosen: pd.DataFrame, curves: set[str], groups: set[str]) -> list[str]:
    """A curve takes one line. Stand-ins get a number for their set, in place of its long name."""
    is_curve = chosen["set"].isin(curves)
    chosen = chosen.assign(variable=chosen["variable"].mask(is_curve, chosen["set"]))
    chosen = chosen[~(is_curve & chosen["set"].duplicated())]
    together = chosen["set"] != chosen["variable"]
    stand_ins = chosen["set"][together & ~chosen["set"].isin(groups)].unique()
    numbers = {name: str(number) for number, name in enumerate(stand_ins, start=1)}
    shown = chosen.drop(columns=["selected", "set"]).dropna(axis=1, how="all")
    if together.any():
        shown.insert(1, "set", chosen["set"].replace(numbers).where(together, ""))
    remark = "Columns with the same set number cannot be told apart: at least one of them matters.\n"
    return [as_text(shown), *([remark] if numbers else [])]
