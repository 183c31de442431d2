"""Take the outcome out of a table that was read from a file, and decide what kind it is."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from bayesieve.cli.terminal import say
from bayesieve.errors import SieveError
from bayesieve.tables.names import find_column, plain, with_one_spelling


@dataclass(frozen=True)
class Task:
    X: pd.DataFrame
    y: pd.Series | pd.DataFrame
    outcome: str
    extras: dict[str, Any]  # further arguments of `fit`


def split_outcome(
    table: pd.DataFrame,
    owner: str,
    targets: tuple[str, ...],
    outcome: str,
    event: str | None,
    exposure: str | None,
) -> Task:
    """`event` is a column, or COLUMN=VALUE if only one of its values is the event."""
    if outcome == "auto" and (event or exposure):
        outcome = "survival" if event else "count"
    if (outcome == "survival") != bool(event):
        raise SieveError("--outcome survival and --event go together.")
    if exposure and outcome != "count":
        raise SieveError("--exposure goes with --outcome count.")
    names = table.attrs.pop("header")
    event, _, event_value = (event, "", "") if event is None or event in names else event.partition("=")
    wanted = [find_column(names, name, owner) for name in (*targets, event or exposure) if name is not None]
    if len(set(wanted) & set(table.columns)) < len(wanted):
        raise SieveError("A target, event or exposure is also dropped, or is named twice.")

    known = table[wanted].notna().all(axis=1)
    listed = " or ".join(f'"{name}"' for name in wanted)
    if not known.any():
        raise SieveError(f"Every row lacks {listed}.")
    if not known.all():
        say(f"Dropped {(~known).sum():,} rows with no {listed}.")
    X, columns = table[known].drop(columns=wanted), table.loc[known, wanted]
    if X.shape[1] == 0:
        raise SieveError(f"{owner} has no column besides the target.")
    y = columns.iloc[:, 0]
    if y.dtype.kind in "Mm":
        raise SieveError(f'The target "{y.name}" holds dates or durations; give it as a number.')

    if len(targets) > 1:
        if outcome not in ("auto", "continuous"):
            raise SieveError("Several targets must all be continuous.")
        return Task(X, columns, "continuous", {})
    if outcome == "survival":
        return Task(X, pd.concat([_events(columns.iloc[:, 1], event_value), y], axis=1), outcome, {})
    if outcome == "count":
        return Task(X, y, outcome, {"exposure": columns.iloc[:, 1] if exposure else None})
    return Task(X, *_classes_or_numbers(y, outcome), {})


def _classes_or_numbers(y: pd.Series, outcome: str) -> tuple[pd.Series, str]:
    numeric = y.dtype.kind in "biuf"
    if not numeric:
        y = with_one_spelling(y.astype("str"))
    if outcome == "auto":
        outcome = "binary" if y.nunique() == 2 else "continuous" if numeric else "multiclass"
        say(f'The target "{y.name}" is taken to be {outcome}.')
    if outcome == "binary" and y.nunique() > 2:
        raise SieveError(f'The target "{y.name}" has {y.nunique():,} values, so it is not binary.')
    return y.astype("str") if outcome == "multiclass" else y, outcome


def _events(column: pd.Series, value: str) -> pd.Series:
    cells = column.map(lambda cell: plain(f"{cell:g}" if isinstance(cell, float) else str(cell)))
    if value:
        return cells == plain(value)
    if not cells.isin(["0", "1", "no", "yes", "false", "true"]).all():
        raise SieveError(
            f'The event "{column.name}" holds {", ".join(cells.unique()[:5])}. '
            f"Say which value is the event, as in --event {column.name}={cells.max()}."
        )
    return cells.isin(["1", "yes", "true"])
