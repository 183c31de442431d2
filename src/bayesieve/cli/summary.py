"""A fitted sieve's answer, for a person to read."""

from bayesieve.cli.output import as_text
from bayesieve.estimators.base import Sieve
from bayesieve.summaries.display import asides, chosen, headline

NOTABLE_INTERACTION = 0.01  # share of the prediction's variance
SHOWN_INTERACTIONS = 5  # the summary stays short; --show interactions has all


def summary(sieve: Sieve) -> str:
    (table, keys), stretches = chosen(sieve), sieve.stretches_.query("selected").drop(columns="selected")
    pairs = sieve.interactions_.query(f"strength >= {NOTABLE_INTERACTION}").head(SHOWN_INTERACTIONS)
    parts = [f"{headline(sieve)}\n", *([as_text(table)] if len(table) else [])]
    parts += [f"{key}\n" for key in keys]
    parts += [f"{text}\n{as_text(aside)}" for text, aside in asides(sieve).items()]
    if len(stretches):
        parts.append("Stretches that matter:\n" + as_text(stretches))
    if len(pairs):
        parts.append("Strongest interactions, as a share of the prediction's variance:\n" + as_text(pairs))
    return "\n".join(parts)
