"""bayesieve original."""

from bayesieve.cli.cache import prepare_jax
from bayesieve.cli.options import Count, Seed
from bayesieve.cli.output import Format, write
from bayesieve.cli.terminal import progress_bar

METHODS = {"OLS": "ols", "BH": "ols-bh", "Compression": "original"}


def original(*, replicates: Count = 1, seed: Seed = 0, format: Format = "table") -> None:
    """Compare the original recipe with OLS and Benjamini-Hochberg on the linear scenario.

    Args:
        replicates: With more than one, the table holds means.
        seed: The same seed gives the same table.
        format: How to print the table.
    """
    prepare_jax()
    from bayesieve.studies import run_study, summarise

    with progress_bar() as progress:
        jobs = 1 if replicates == 1 else -1
        table = summarise(run_study("linear", METHODS, replicates, seed=seed, jobs=jobs, progress=progress))
    hidden = ["scenario", "rows", "level", "set_size"]
    write(table.drop(columns=hidden).dropna(axis=1, how="all"), format)
