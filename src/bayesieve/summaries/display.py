"""A fitted sieve's answer in a sentence and a short table, for a terminal, a notebook or a report."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd

from bayesieve.text import printable, shown

STAND_INS = "Columns with the same set number cannot be told apart: at least one of them matters."
SPREAD = (
    'Columns marked "spread" change how widely the outcome varies, or its tails. No effect of theirs on its '
    "mean was shown."
)
GAPS = (
    "Whether these columns are empty matters, though their values were not selected. If an empty cell means "
    '"has none", declare it with gaps_as_value (--gaps-as-value).'
)
CLOSEST = "These came closest:"
MOST_CLOSEST, NOT_CLOSE = 3, 0.5  # columns to name, and a p-value that half of all null columns beat
HINDERED = 0.7  # with less of its variance to itself, or of the rows, a column loses a sixth of its z-score
CUSTOMARY = 0.05  # the level at which a reader would judge one column alone
NOTEBOOK_ROWS = 30  # about a screen


def headline(sieve: Any) -> str:
    selected = sieve.results_["selected"]
    if sieve.budget is not None:
        promise = f"within a budget of {sieve.budget}, with no error rate"
    elif sieve.rule != "test":
        promise = f"by the {sieve.rule} rule, with no error rate"
    else:
        promise = f"at a false discovery rate of {sieve.fdr:g}"
    return f"Selected {selected.sum():,} of {len(selected):,} columns {promise}."


def readable(sieve: Any) -> pd.DataFrame:
    """`results_`, the strongest first. A curve takes one line; stand-ins get a number for their set."""
    order = {"selected": False, "p_value": True, "importance": False, "set": True}
    table = sieve.results_.sort_values(list(order), ascending=list(order.values()))
    is_curve = table["set"].isin({*(sieve.curves or ())})
    table = table.assign(variable=table["variable"].mask(is_curve, table["set"]))
    table = table[~(is_curve & table["set"].duplicated())]
    together = table["set"] != table["variable"]
    stand_ins = table["set"][together & ~table["set"].isin({*(sieve.groups or ())})].unique()
    numbers = {name: str(number) for number, name in enumerate(stand_ins, start=1)}
    sets = table["set"].map(lambda name: numbers.get(name, name)).where(together, "")
    return table.assign(set=sets, stand_in=table["set"].isin(stand_ins))


def chosen(sieve: Any) -> tuple[pd.DataFrame, list[str]]:
    """The selected rows without columns that say nothing, and sentences that explain the rest."""
    table = readable(sieve).query("selected")
    brief = table.drop(columns=["selected", "set", "stand_in", "acts_on"]).dropna(axis=1, how="all")
    if spreads := (table["acts_on"] == "spread").any():
        brief.insert(1, "acts_on", table["acts_on"])
    if (table["set"] != "").any():
        brief.insert(1, "set", table["set"])
    return brief, [text for text, holds in ((STAND_INS, table["stand_in"].any()), (SPREAD, spreads)) if holds]


def gap_findings(sieve: Any) -> pd.DataFrame:
    """The columns that pass on their gaps alone, at the sieve's level."""
    table = sieve.results_.sort_values("gap_q_value")
    passes = (table["gap_q_value"] <= sieve.fdr) & ~table["selected"] & (sieve.rule == "test")
    return table.loc[passes, ["variable", "gap_q_value"]]


def closest(sieve: Any) -> pd.DataFrame:
    """If the test selects nothing, the columns with the most evidence, and what held each back."""
    results = sieve._fitted().results
    tests, rows = results.tests, []
    units = np.argsort(tests.p_values)[
        : MOST_CLOSEST * (sieve.rule == "test" and not (tests.q_values <= sieve.fdr).any())
    ]
    for unit in units[tests.p_values[units] < NOT_CLOSE]:
        own, used, p = tests.unexplained[unit], tests.rows_used[unit], tests.p_values[unit]
        count = np.count_nonzero(~np.isnan(tests.p_values))
        reasons = {
            f"would pass alone, but is one of {count:,} columns": p < CUSTOMARY and count > 1,
            f"the other columns predict {1 - own:.0%} of it": own < HINDERED,
            f"gaps leave {used:.0%} of the rows": used < HINDERED,
        }
        why = "; ".join(reason for reason, holds in reasons.items() if holds)
        rows.append(
            (results.labels[unit], tests.q_values[unit], p, why or "any effect is too weak for these rows")
        )
    return pd.DataFrame(rows, columns=["variable", "q_value", "p_value", "why"])


def asides(sieve: Any) -> dict[str, pd.DataFrame]:
    """What else a reader should see beside the selected columns, each under its sentence."""
    return {
        text: table for text, table in ((GAPS, gap_findings(sieve)), (CLOSEST, closest(sieve))) if len(table)
    }


def as_html(sieve: Any) -> str:
    table, keys = chosen(sieve)
    more = [f"results_ has the other {len(table) - NOTEBOOK_ROWS:,}."] * (len(table) > NOTEBOOK_ROWS)
    said = [*more, *keys, *sieve.notes_]
    notes = "".join(f"<p>{escape(printable(note))}</p>" for note in said)
    rows = _html_table(table) if len(table) else ""
    rows += "".join(f"<p>{escape(text)}</p>{_html_table(aside)}" for text, aside in asides(sieve).items())
    # Notebooks would typeset whatever stands between two dollar signs, unless each is an element of its own.
    text = f"<p><b>{type(sieve).__name__}</b>: {headline(sieve)}</p>{rows}{notes}"
    return f'<div class="tex2jax_ignore mathjax_ignore">{text.replace("$", "<span>$</span>")}</div>'


def _html_table(table: pd.DataFrame) -> str:
    return table.head(NOTEBOOK_ROWS).map(shown).to_html(index=False, border=0)
