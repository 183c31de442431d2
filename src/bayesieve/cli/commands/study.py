"""bayesieve study."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from bayesieve.cli.cache import prepare_jax
from bayesieve.cli.files import check_free, command_line
from bayesieve.cli.options import Count, Flag, Names, Seed
from bayesieve.cli.output import Format, as_csv, write
from bayesieve.cli.reading import Reading, read_columns
from bayesieve.cli.terminal import progress_bar
from bayesieve.errors import SieveError


def study(
    *scenarios: str,
    planted: str | None = None,
    method: Names = ("sieve", "ols-bh"),
    replicates: Count = 100,
    fdr: Annotated[tuple[float, ...], Parameter(negative="")] = (0.1,),
    rows: Annotated[tuple[int, ...], Parameter(negative="", show_default=False)] = (),
    seed: Seed = 0,
    store: Path | None = None,
    jobs: int = -1,
    cluster: str | None = None,
    each: Flag = False,
    out: Path | None = None,
    overwrite: Flag = False,
    format: Format = "table",
    reading: Reading = Reading(),  # noqa: B008 (it is frozen)
) -> None:
    """Measure power and the false discovery rate over many replicates.

    Args:
        scenarios: Built-in names, or MODULE:FUNCTION for your own.
        planted: A table of yours to plant known effects in. Drop its outcome with --drop.
        method: sieve, ols, ols-bh, original, sieve:NAME=VALUE, or MODULE:SELECTOR. Repeat for more.
            Default: sieve and ols-bh.
        replicates: How many data sets to draw for each scenario and size.
        fdr: A level to select at. Repeat for more.
        rows: A sample size. Repeat for more.
        seed: The same seed gives the same table.
        store: A file that keeps finished replicates, so that a stopped study resumes.
        jobs: Worker processes; -1 is one for each core.
        cluster: The address of a Dask scheduler to run on.
        each: Print every replicate, not the means.
        out: A folder for report.html, summary.csv and replicates.csv.
        overwrite: Replace those files if they exist.
        format: How to print the table.
    """
    prepare_jax()
    files = [out / name for name in ("report.html", "summary.csv", "replicates.csv")] if out else []
    check_free(files, overwrite)
    from bayesieve import studies

    chosen = {name: _resolve(name) for name in scenarios}
    if planted is not None:
        own = read_columns(reading.open(planted, on_disk=False))[0]
        chosen["planted"] = studies.planted(own.frame(range(own.shape[1])))
    if not chosen:
        raise SieveError(f"Name a table with --planted, or a scenario: {', '.join(studies.SCENARIOS)}.")
    with progress_bar() as progress:
        table = studies.run_study(
            chosen,
            {name: _resolve(name) for name in method},
            replicates,
            levels=fdr,
            rows=rows or (None,),
            seed=seed,
            store=store,
            jobs=jobs,
            cluster=cluster,
            progress=progress,
        )
    summary = studies.summarise(table)
    write(table if each else summary, format)
    if out:
        from bayesieve.io.writing import together, write_atomically
        from bayesieve.report import write_study_report

        check_free(files, overwrite)
        out.mkdir(parents=True, exist_ok=True)
        with together():
            write_atomically(files[1], as_csv(summary).encode())
            write_atomically(files[2], as_csv(table).encode())
            write_study_report(summary, files[0], command=command_line())


def _resolve(name: str) -> Any:
    """The object that MODULE:NAME stands for; any other name is a built-in's."""
    module, _, attribute = name.partition(":")
    if not attribute or module == "sieve":
        return name
    sys.path.append(str(Path.cwd()))
    try:
        return getattr(import_module(module.removesuffix(".py")), attribute)
    except (ImportError, AttributeError) as error:
        raise SieveError(f'Cannot load "{name}": {error}.') from None
