"""bayesieve select."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter, validators

from bayesieve.cli.cache import use_compilation_cache
from bayesieve.cli.output import Format, as_csv, as_text, emit, write
from bayesieve.cli.reading import Reading
from bayesieve.cli.terminal import progress_bar, say
from bayesieve.errors import SieveError

if TYPE_CHECKING:
    import pandas as pd

Level = Annotated[float, Parameter(validator=validators.Number(gt=0, lt=1))]
Seed = Annotated[int, Parameter(validator=validators.Number(gte=0, lt=2**32))]
Outcome = Literal["auto", "continuous", "binary", "multiclass"]


def select(
    file: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    target: str,
    fdr: Level = 0.1,
    seed: Seed = 0,
    format: Format = "table",
    out: Path | None = None,
    prior: Literal["normal-jeffreys", "horseshoe", "lasso", "spike-and-slab"] = "normal-jeffreys",
    gates: Literal["both", "inputs", "neurons"] = "both",
    rule: Literal["test", "gate", "round-off"] = "test",
    outcome: Outcome = "auto",
    reading: Reading = Reading(),  # noqa: B008 (it is frozen)
) -> None:
    """Select the columns of a table that matter for a target.

    Parameters
    ----------
    file
        CSV, TSV, Excel or Parquet, gzipped or not; "-" reads standard input.
    target
        The outcome's column, by name or by number from 1.
    fdr
        The false discovery rate.
    seed
        The same seed gives the same answer.
    format
        "table" shows the selected columns; "csv" and "json" give every column.
    out
        A folder to write results.csv to. Nothing is overwritten.
    prior
        The prior on gates.
    gates
        Where gates sit.
    rule
        How to select. Only "test" promises an error rate.
    outcome
        "auto" reads two values as binary, text as multiclass and other numbers as continuous.
    """
    use_compilation_cache()
    if out is not None and (out / "results.csv").exists():
        raise SieveError(f"{out / 'results.csv'} exists already. Remove it, or name another folder.")
    X, y = _split(reading.read(file), target, file)
    outcome, y = _read_outcome(y, outcome)
    if out is not None:
        out.mkdir(parents=True, exist_ok=True)

    from bayesieve import SieveClassifier, SieveRegressor

    with progress_bar() as progress:
        estimator = SieveRegressor if outcome == "continuous" else SieveClassifier
        sieve = estimator(fdr, rule=rule, prior=prior, gates=gates, random_state=seed, progress=progress).fit(
            X, y
        )
    for note in sieve.notes_:
        say(note)
    results = sieve.results_
    if format == "table":
        promise = (
            f"at a false discovery rate of {fdr:g}"
            if rule == "test"
            else f"by the {rule} rule, with no error rate"
        )
        emit(_summary(results, promise))
    else:
        write(results, format)
    if out is not None:
        with (out / "results.csv").open("x", encoding="utf-8") as handle:
            handle.write(as_csv(results))


def _split(table: "pd.DataFrame", target: str, file: str) -> tuple["pd.DataFrame", "pd.Series"]:
    from bayesieve.tables.names import find_column
    from bayesieve.tables.reading import source_label

    y = table.pop(find_column(list(table.columns), target, source_label(file)))
    known = y.notna()
    if not known.any():
        raise SieveError(f'The target "{y.name}" is empty in every row.')
    if not known.all():
        say(f'Dropped {(~known).sum():,} rows with no "{y.name}".')
    return table[known], y[known]


def _read_outcome(y: "pd.Series", outcome: Outcome) -> tuple[Outcome, "pd.Series"]:
    from bayesieve.tables.names import with_one_spelling

    numeric = y.dtype.kind in "biuf"
    if y.dtype.kind in "Mm":
        raise SieveError(f'The target "{y.name}" holds dates or durations; give it as a number.')
    if not numeric:
        y = with_one_spelling(y.astype("str"))
    if outcome == "auto":
        outcome = "binary" if y.nunique() == 2 else "continuous" if numeric else "multiclass"
    if outcome == "binary" and y.nunique() > 2:
        raise SieveError(f'The target "{y.name}" has {y.nunique():,} values, so it is not binary.')
    say(f'The target "{y.name}" is {outcome}.')
    return outcome, y.astype("str") if outcome == "multiclass" else y


def _summary(results: "pd.DataFrame", promise: str) -> str:
    chosen = results[results["selected"]].sort_values(["p_value", "set"], kind="stable")
    text = f"Selected {len(chosen):,} of {len(results):,} columns {promise}.\n"
    if chosen.empty:
        return text
    shown = chosen.drop(columns=["selected", "set"])
    together = chosen["set"] != chosen["variable"]
    if together.any():
        numbers = {name: str(number) for number, name in enumerate(chosen["set"][together].unique(), start=1)}
        shown.insert(1, "set", chosen["set"].map(numbers).fillna(""))
        text += "Columns that share a set number cannot be told apart: at least one of them matters.\n"
    return f"{text}\n{as_text(shown)}"
