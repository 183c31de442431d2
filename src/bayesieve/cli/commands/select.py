"""bayesieve select."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from bayesieve.cli.cache import prepare_jax
from bayesieve.cli.files import check_free, command_line
from bayesieve.cli.options import Count, Flag, Level, Names, Prior, Seed
from bayesieve.cli.output import Format, as_csv, emit, write
from bayesieve.cli.reading import Reading
from bayesieve.cli.terminal import progress_bar, say
from bayesieve.errors import SieveError

if TYPE_CHECKING:
    from bayesieve.cli.outcome import Task
    from bayesieve.estimators.base import Sieve

Table = Literal["results", "interactions", "stretches"]
TABLES: tuple[Table, ...] = ("results", "interactions", "stretches")
FILES = ("report.html", "model.sieve", *(f"{name}.csv" for name in TABLES))


def _check_outcome(kind: type, outcome: str) -> None:
    if outcome != "auto":
        from bayesieve.estimators.sieves import sieve_for

        sieve_for(outcome)


def select(
    file: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    target: Names,
    fdr: Level = 0.1,
    seed: Seed = 0,
    format: Format = "table",
    show: Table = "results",
    out: Path | None = None,
    overwrite: Flag = False,
    outcome: Annotated[str, Parameter(validator=_check_outcome)] = "auto",
    event: str | None = None,
    exposure: str | None = None,
    group: Names = (),
    curve: Names = (),
    keep: Names = (),
    gaps_as_value: Names = (),
    weight: str | None = None,
    sampled: Flag = False,
    frequency: str | None = None,
    cluster: Names = (),
    units: Annotated[bool, Parameter(show_default=False)] = True,
    blocks: int | None = None,
    budget: Count | None = None,
    rule: Literal["test", "gate", "round-off"] = "test",
    prior: Prior = "normal-jeffreys",
    gates: Literal["both", "inputs", "neurons"] = "both",
    reading: Reading = Reading(),  # noqa: B008 (it is frozen)
) -> None:
    """Select the columns of a table that matter for a target.

    Args:
        file: CSV, Excel, Parquet, or a file of Stata, SPSS, SAS or R; "-" reads standard input.
        target: The outcome's column, by name or by number from 1. Repeat for several numeric targets.
        fdr: The false discovery rate.
        seed: The same seed gives the same answer.
        format: "table" shows the selected columns; "csv" and "json" give every column.
        show: The table to print.
        out: A folder for report.html, model.sieve, and the three tables as CSV.
        overwrite: Replace those files if they exist.
        outcome: continuous, binary, multiclass, count or survival. "auto" picks among the first three.
        event: For survival: the column that is 1 where the event was seen, or COLUMN=VALUE.
        exposure: For counts: the column with the time, area or population in which each row was counted.
        group: NAME=PATTERN: columns that share one gate and one test. Repeat to add columns or groups.
        curve: NAME=PATTERN: the columns of a covariate measured along a grid.
        keep: A column that is always adjusted for, and never tested. Repeat for more.
        gaps_as_value: A column in which empty is a value, such as "has none". Repeat, or use a pattern.
        weight: The column of sampling or class weights.
        sampled: Confirm that weights which look like counts are sampling weights.
        frequency: The column that says how many identical observations each row stands for.
        cluster: The column that says which rows belong to one subject. Repeat to combine several.
        units: Look for a column that names sites or subjects, and allow for them. On unless --no-units.
        blocks: Rows to a block of neighbours in time; 0 takes rows to be independent. Found out unless given.
        budget: Select the best so many columns instead of testing.
        rule: How to select. Only "test" promises an error rate.
        prior: The prior on gates.
        gates: Where gates sit.
    """
    prepare_jax()
    files = [out / name for name in FILES] if out else []
    check_free(files, overwrite)
    groups, curves = _declared("--group", group), _declared("--curve", curve)

    from bayesieve.cli.outcome import read_task

    task = read_task(file, reading, target, outcome, event, exposure)

    from bayesieve.cli.summary import summary
    from bayesieve.estimators.sieves import sieve_for

    with progress_bar() as progress:
        sieve = sieve_for(task.outcome)(
            fdr,
            rule=rule,
            groups=groups,
            curves=curves,
            keep=keep,
            budget=budget,
            blocks=blocks,
            gaps_as_value=gaps_as_value,
            units=units,
            prior=prior,
            gates=gates,
            random_state=seed,
            progress=progress,
        )
        sieve.fit(
            task.X,
            task.y,
            weight,
            cluster or None,
            frequency=frequency or (1 if sampled else None),
            **task.extras,
        )
    for note in sieve.notes_:
        say(note)
    if out:
        check_free(files, overwrite)
        _write_folder(sieve, task, out)
    if (format, show) == ("table", "results"):
        emit(summary(sieve))
    else:
        write(getattr(sieve, f"{show}_"), format)


def _write_folder(sieve: "Sieve", task: "Task", out: Path) -> None:
    from bayesieve.io.writing import together, write_atomically
    from bayesieve.report import write_report

    out.mkdir(parents=True, exist_ok=True)
    with together():
        for name in TABLES:
            write_atomically(out / f"{name}.csv", as_csv(getattr(sieve, f"{name}_")).encode())
        sieve.save(out / "model.sieve")
        write_report(sieve, out / "report.html", command=command_line(), notes=task.notes)
    say(f"Wrote {out / 'report.html'}, with the tables and the model beside it.")


def _declared(option: str, entries: tuple[str, ...]) -> dict[str, list[str]]:
    patterns: dict[str, list[str]] = {}
    for entry in entries:
        name, _, pattern = entry.partition("=")
        if not (name and pattern):
            raise SieveError(f'{option} takes NAME=PATTERN, such as "spectrum=nm*", not "{entry}".')
        patterns.setdefault(name, []).append(pattern)
    return patterns
