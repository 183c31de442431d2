"""A fitted sieve's answer in a sentence and a short table, for a terminal, a notebook or a report."""

from html import escape
from typing import Any

import pandas as pd

from bayesieve.text import printable, shown

STAND_INS = "Columns with the same set number cannot be told apart: at least one of them matters."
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


def chosen(sieve: Any) -> tuple[pd.DataFrame, bool]:
    """The selected rows without empty columns, and whether some are stand-ins."""
    table = readable(sieve).query("selected")
    brief = table.drop(columns=["selected", "set", "stand_in"]).dropna(axis=1, how="all")
    if (table["set"] != "").any():
        brief.insert(1, "set", table["set"])
    return brief, bool(table["stand_in"].any())


def as_html(sieve: Any) -> str:
    table, stand_ins = chosen(sieve)
    more = [f"results_ has the other {len(table) - NOTEBOOK_ROWS:,}."] * (len(table) > NOTEBOOK_ROWS)
    said = [*more, *[STAND_INS] * stand_ins, *sieve.notes_]
    notes = "".join(f"<p>{escape(printable(note))}</p>" for note in said)
    rows = table.head(NOTEBOOK_ROWS).map(shown).to_html(index=False, border=0) if len(table) else ""
    # Notebooks would typeset whatever stands between two dollar signs, unless each is an element of its own.
    text = f"<p><b>{type(sieve).__name__}</b>: {headline(sieve)}</p>{rows}{notes}"
    return f'<div class="tex2jax_ignore mathjax_ignore">{text.replace("$", "<span>$</span>")}</div>'
