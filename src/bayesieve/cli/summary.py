"""A fitted sieve's answer, for a person to read."""

from bayesieve.cli.output import as_text
from bayesieve.estimators.base import Sieve
from bayesieve.summaries.display import STAND_INS, chosen, headline

NOTABLE_INTERACTION = 0.01  # share of the prediction's variance
SHOWN_INTERACTIONS = 5


def summary(sieve: Sieve) -> str:
    (table, stand_ins), stretches, pairs = chosen(sieve), sieve.stretches_, sieve.interactions_
    parts = [
        f"{headline(sieve)}\n",
        *([as_text(table)] if len(table) else []),
        *[f"{STAND_INS}\n"] * stand_ins,
    ]
    if stretches["selected"].any():
        parts.append(
            "Stretches that matter:\n" + as_text(stretches[stretches["selected"]].drop(columns="selected"))
        )
    pairs = pairs[pairs["strength"] >= NOTABLE_INTERACTION].head(SHOWN_INTERACTIONS)
    if not pairs.empty:
        parts.append("Strongest interactions, as a share of the prediction's variance:\n" + as_text(pairs))
    return "\n".join(parts)
