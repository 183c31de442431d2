"""Take the outcome out of a table that was read from a file, and decide what kind it is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesieve.cli.reading import Reading
from bayesieve.cli.terminal import say
from bayesieve.encoding.kinds import kind_of
from bayesieve.errors import SieveError
from bayesieve.io.names import find_column, plain, with_one_spelling
from bayesieve.io.reading import source_label
from bayesieve.io.table import Table


@dataclass(frozen=True)
class Task:
    X: Table
    y: pd.Series | pd.DataFrame
    outcome: str
    extras: dict[str, Any]  # further arguments of `fit`
    notes: list[str]  # all that was said about the file
    reading: dict[str, Any]  # what a saved model must remember of it


def read_task(
    file: str,
    reading: Reading,
    targets: tuple[str, ...],
    outcome: str,
    event: str | None,
    exposure: str | None,
) -> Task:
    """`event` is a column, or COLUMN=VALUE if only one of its values is the event."""
    if not targets:
        raise SieveError("Name the outcome's column with --target.")
    if outcome == "auto" and (event or exposure):
        outcome = "survival" if event else "count"
    if (outcome == "survival") != bool(event):
        raise SieveError("--outcome survival and --event go together.")
    if exposure and outcome != "count":
        raise SieveError("--exposure goes with --outcome count.")
    (table, names, notes), owner = reading.open(file), source_label(file)
    event, _, event_value = (event, "", "") if event is None or event in names else event.partition("=")
    wanted = [find_column(names, name, owner) for name in (*targets, event or exposure) if name is not None]
    if len(set(wanted) & set(table.names)) < len(wanted):
        raise SieveError("A target, event or exposure is also dropped, or is named twice.")
    X = table.of_columns([place for place, name in enumerate(table.names) if name not in wanted])
    if X.shape[1] == 0:
        raise SieveError(f"{owner} has no column besides the target.")

    columns, said = table.frame([table.names.index(name) for name in wanted]), len(notes)
    known, listed = columns.notna().all(axis=1), " or ".join(f'"{name}"' for name in wanted)
    if not known.any():
        raise SieveError(f"Every row lacks {listed}.")
    if not known.all():
        notes.append(f"Dropped {(~known).sum():,} rows with no {listed}.")
        X, columns = X.on(np.flatnonzero(known)), columns[known]
    y, kind = _outcome(columns, len(targets), outcome, event_value)
    if outcome == "auto" and len(targets) == 1:
        notes.append(f'The target "{wanted[0]}" is taken to be {kind}.')
    for note in notes[said:]:
        say(note)
    extras = {"exposure": columns.iloc[:, 1]} if exposure else {}
    how = {
        "header": names,
        "targets": wanted[: len(targets) + bool(event)],
        "exposure": exposure and wanted[-1],
    }
    return Task(X, y, kind, extras, notes, how | {"missing": reading.missing, "day_first": reading.day_first})


def _outcome(
    columns: pd.DataFrame, targets: int, outcome: str, event: str
) -> tuple[pd.Series | pd.DataFrame, str]:
    y = columns.iloc[:, 0]
    if y.dtype.kind in "Mm":
        raise SieveError(f'The target "{y.name}" holds dates or durations; give it as a number.')
    if targets > 1:
        if outcome not in ("auto", "continuous"):
            raise SieveError("Several targets must all be continuous.")
        return columns, "continuous"
    if outcome == "survival":
        return pd.concat([_events(columns.iloc[:, 1], event), y], axis=1), outcome
    return (y, outcome) if outcome == "count" else _classes_or_numbers(y, outcome)


def _classes_or_numbers(y: pd.Series, outcome: str) -> tuple[pd.Series, str]:
    if y.dtype.kind not in "biuf":
        y = with_one_spelling(y.astype("str"))
    outcome = kind_of(y) if outcome == "auto" else outcome
    if outcome == "binary" and y.nunique() > 2:
        raise SieveError(f'The target "{y.name}" has {y.nunique():,} values, so it is not binary.')
    if outcome == "multiclass" and y.dtype.kind == "f":
        y = y.astype(int if (y % 1 == 0).all() else "str")
    return y, outcome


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
