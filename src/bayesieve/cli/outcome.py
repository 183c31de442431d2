"""Take the outcome out of a table that was read from a file, and decide what kind it is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bayesieve.cli.reading import Reading, read_columns
from bayesieve.cli.terminal import say
from bayesieve.errors import SieveError
from bayesieve.io.names import find_column, with_one_spelling
from bayesieve.io.table import Table


@dataclass(frozen=True)
class Task:
    X: Table
    y: pd.Series | pd.DataFrame
    outcome: str
    extras: dict[str, Any]  # further arguments of `fit`
    notes: list[str]  # all that was said about the file


def read_task(
    file: str, reading: Reading, targets: Sequence[str], outcome: str, event: str | None, exposure: str | None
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
    opened = reading.open(file)
    (table, notes), names, owner = read_columns(opened), opened.names, opened.label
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
    kind, (y, extras) = _outcome(columns, len(targets), outcome, event_value)
    if outcome == "auto" and len(targets) == 1:
        notes.append(f'The target "{wanted[0]}" is taken to be {kind}.')
    for note in notes[said:]:
        say(note)
    how: dict[str, Any] = {"header": names, "targets": wanted[: len(targets) + bool(event)]}
    how |= {name: getattr(reading, name) for name in ("missing", "day_first", "latest_year")}
    how |= {"exposure": exposure and wanted[-1], **X.reading}
    return Task(replace(X, reading=how), y, kind, extras, notes)


def _outcome(columns: pd.DataFrame, targets: int, outcome: str, event: str) -> tuple[str, Any]:
    """Its name, and what its family makes of the columns."""
    from bayesieve.estimators.sieves import sieve_for  # late, so that a fault in the file is told at once
    from bayesieve.families.base import infer_outcome

    y = columns.iloc[:, 0]
    if y.dtype.kind in "Mm":
        raise SieveError(f'The target "{y.name}" holds dates or durations; give it as a number.')
    if targets > 1 and outcome not in ("auto", "continuous"):
        raise SieveError("Several targets must all be continuous.")
    if y.dtype.kind not in "biuf":
        columns = pd.concat([with_one_spelling(y.astype(str)), columns.iloc[:, 1:]], axis=1)
    outcome = infer_outcome(columns) if outcome == "auto" else outcome
    return outcome, sieve_for(outcome).family.from_file(columns, outcome, event)
